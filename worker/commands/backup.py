"""`newsalign backup`"""

from pathlib import Path

import click

from worker.commands.options.inputs import data_option
from worker.commands.options.settings import settings_file


@click.command()
@click.argument("output", type=click.Path(file_okay=False, path_type=Path))
@data_option(required=True, help="The data folder. A server may be using it.")
@settings_file
def backup(output: Path, data: Path) -> None:
    """Copy a data folder, and check the copy.

    OUTPUT is a new folder, which only you can read. To restore it, give it to `serve` as --data.
    """
    from worker.folder.backup import back_up

    back_up(data, output)
