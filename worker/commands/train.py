"""`newsalign train`"""

from pathlib import Path
from typing import BinaryIO

import click

from models.interface import Options
from models.methods import DEFAULT_METHOD
from worker.commands.options import model as model_options
from worker.commands.options.settings import setting, settings_file


@click.command()
@click.argument("folders", nargs=-1, required=True, type=model_options.FOLDER)
# This is not a setting, because the `output` of a settings file is where alignments go.
@click.option(
    "--output",
    "file",
    type=click.File("wb", lazy=True, atomic=True),
    default="-",
    help="Where the weights go. Default: standard output.",
)
@setting("--method", type=model_options.METHOD, default=DEFAULT_METHOD, help="What to train.")
@click.option(
    "--from-scratch",
    is_flag=True,
    help="Take nothing from the shipped weights. This needs thousands of labels.",
)
@model_options.encoder_options
@settings_file
def train(
    folders: tuple[Path, ...], file: BinaryIO, method: str, from_scratch: bool, options: Options
) -> None:
    """Fit the weights to labelled folders, for use with --weights.

    A folder has articles.jsonl and comments.jsonl, with judgements.jsonl or links.jsonl. Few or
    one-sided labels leave the shipped weights as they are.
    """
    from worker.commands.progress import progress_bars
    from worker.evaluation.comparison import Comparison
    from worker.evaluation.folders import read_folders
    from worker.evaluation.runs import train_and_check, trainable_method

    chosen = trainable_method(method, options)
    with progress_bars() as progress:
        comparison = Comparison(read_folders(folders), progress)
        weights, _, verdict = train_and_check(comparison, chosen, from_scratch=from_scratch)
    file.write(weights.to_json())
    click.echo(verdict, err=True)
