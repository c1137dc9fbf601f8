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
@click.option(
    "--kinds", is_flag=True, help="Train the kinds on kinds.jsonl, for use with --kind-weights."
)
@model_options.encoder_options
@settings_file
def train(
    folders: tuple[Path, ...],
    file: BinaryIO,
    method: str,
    from_scratch: bool,
    kinds: bool,
    options: Options,
) -> None:
    """Fit the weights to labelled folders, for use with --weights.

    A folder has articles.jsonl and comments.jsonl, with judgements.jsonl or links.jsonl. Few or
    one-sided labels leave the shipped weights as they are.
    """
    from worker.commands.progress import progress_bars
    from worker.evaluation.comparison import Comparison
    from worker.evaluation.folders import read_folders
    from worker.evaluation.runs import train_and_check, trainable_method

    if kinds:
        if from_scratch:
            raise click.UsageError("--kinds always builds on the shipped weights.")
        _train_kinds(folders, file)
        return
    chosen = trainable_method(method, options)
    with progress_bars() as progress:
        comparison = Comparison(read_folders(folders), progress)
        weights, _, verdict = train_and_check(comparison, chosen, from_scratch=from_scratch)
    file.write(weights.to_json())
    click.echo(verdict, err=True)


def _train_kinds(folders: tuple[Path, ...], file: BinaryIO) -> None:
    from models.discussion.kind_training import FEWEST_LABELS, train_kinds
    from models.discussion.kinds import KINDS, load_kinds
    from worker.evaluation.folders import read_kinds

    rows = [row for folder in folders for row in read_kinds(folder)]
    if not rows:
        raise click.ClickException("The folders' kinds.jsonl label no comment.")
    labelled = [(comment.text, kinds) for comment, kinds in rows]
    file.write(train_kinds(labelled, [c.article_id for c, _ in rows], load_kinds()).to_bytes())
    counts = ", ".join(f"{sum(kind in kinds for _, kinds in rows):,} {kind}" for kind in KINDS)
    click.echo(
        f"Trained on {len(rows):,} comments: {counts}. A kind keeps the shipped weights unless "
        f"{FEWEST_LABELS} comments have it and {FEWEST_LABELS} lack it.",
        err=True,
    )
