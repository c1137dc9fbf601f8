"""`newsalign export`"""

import sys
from pathlib import Path

import click

from models.interface import Options
from models.methods import DEFAULT_METHOD, load_method
from worker.commands.options.inputs import data_option
from worker.commands.options.model import METHOD, method_options
from worker.commands.options.settings import setting, settings_file


@click.command()
@click.argument("output", type=click.Path(file_okay=False, path_type=Path))
@data_option(required=True, help="The data folder. A server may be using it.")
@setting(
    "--labelled",
    is_flag=True,
    help="Write the corrections as a labelled folder, for `evaluate` and `train`.",
)
@setting("--method", type=METHOD, default=DEFAULT_METHOD, help="That will align the files.")
@method_options
@settings_file
def export(output: Path, data: Path, labelled: bool, method: str, options: Options) -> None:
    """Write a data folder out as files that `produce`, `load` and `align` take.

    OUTPUT is a new folder. It gets articles.jsonl, comments.jsonl and corrections.jsonl.
    """
    from worker.folder.export import export_folder

    counts = export_folder(data, output, load_method(method, options), labelled=labelled)
    print(", ".join(f"{name}: {count:,}" for name, count in counts.items()), file=sys.stderr)
