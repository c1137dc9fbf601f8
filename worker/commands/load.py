"""`newsalign load`"""

from collections import Counter
from contextlib import closing
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

import click

from worker.commands.options.inputs import (
    INPUT,
    corrections_option,
    data_option,
    encoding_option,
    mapping_options,
)
from worker.commands.options.model import model_options
from worker.commands.options.settings import settings_file

if TYPE_CHECKING:
    from producers.parsing.mapping import InputFormat
    from worker.engine.model_cache import ModelCache


@click.command()
@click.argument("first", metavar="[ARTICLES]", type=INPUT)
@click.argument("comments", metavar="COMMENTS", type=INPUT, required=False)
@data_option(required=True, help="The data folder, which is made if need be.")
@corrections_option
@mapping_options
@encoding_option
@model_options
@settings_file
def load(
    first: Path,
    comments: Path | None,
    data: Path,
    corrections: Path | None,
    input_format: "InputFormat",
    encoding: str,
    models: "ModelCache",
) -> None:
    """Align files into a data folder, for `serve --data`.

    It reads the files that `align` does. A file that is given alone holds comments, unless it is a
    WordPress export. If it is interrupted, run it again.
    """
    from producers.files.corrections import open_corrections
    from producers.files.inputs import open_files
    from worker.commands.progress import count_outcome, exit_with_summary, progress_bars
    from worker.folder.data_folder import DataFolder

    outcomes: Counter[str] = Counter()
    with (
        progress_bars() as bars,
        open_files(first, comments, input_format, encoding, bars, may_be_comments=True) as files,
        open_corrections(corrections, bars) as examples,
        closing(DataFolder(data, models)) as folder,
    ):
        for output in folder.load(chain(*(file.events() for file in files), examples)):
            count_outcome(outcomes, output)

    exit_with_summary(outcomes)
