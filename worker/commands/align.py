"""`newsalign align`"""

import sys
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING

import click

from worker.commands.options.inputs import (
    INPUT,
    corrections_option,
    encoding_option,
    mapping_options,
)
from worker.commands.options.model import hindsight, model_options
from worker.commands.options.settings import setting, settings_file

if TYPE_CHECKING:
    from producers.parsing.mapping import InputFormat
    from worker.engine.model_cache import ModelCache

_OUTPUT = click.Path(dir_okay=False, path_type=Path)


@click.command()
@click.argument("articles", type=INPUT)
@click.argument("comments", type=INPUT, required=False)
@setting(
    "--output",
    type=_OUTPUT,
    help="Where alignments go; as a table if it ends in .csv. Default: standard output.",
)
@setting("--topics-output", type=_OUTPUT, help="Where each article's topics and sentences go.")
@corrections_option
@mapping_options
@encoding_option
@model_options
@hindsight
@setting(
    "--jobs",
    type=click.IntRange(1),
    default=1,
    help="Processes that share the articles. The output is the same.",
)
@settings_file
def align(
    articles: Path,
    comments: Path | None,
    output: Path | None,
    topics_output: Path | None,
    corrections: Path | None,
    input_format: "InputFormat",
    encoding: str,
    models: "ModelCache",
    hindsight: bool,
    jobs: int,
) -> None:
    """Align files, as the live worker would.

    They are JSON Lines, JSON, CSV, TSV, .xlsx or a Disqus export, plain or in gzip or zstd; - is
    standard input. A WordPress export needs no COMMENTS.
    """
    from producers.files.corrections import open_corrections
    from producers.files.inputs import open_inputs
    from worker.batch import parallel
    from worker.batch.file_outputs import open_outputs
    from worker.commands.progress import count_outcome, exit_with_summary, progress_bars
    from worker.engine import offline
    from worker.engine.outputs import ArticleOutput, CommentOutput

    output = None if output == Path("-") else output
    read = {path.resolve() for path in (articles, comments, corrections) if path}
    written = [path.resolve() for path in (output, topics_output) if path]
    if len(set(written) - read) < len(written):
        raise click.UsageError("Each output needs a file of its own, which is not an input.")

    outcomes: Counter[str] = Counter()
    if hindsight and jobs > 1:
        raise click.UsageError("--hindsight runs in one process, so it takes no --jobs.")
    if corrections and jobs > 1:
        raise click.UsageError("--corrections are applied in one process, so leave out --jobs.")
    with (
        progress_bars(hidden=not output and sys.stdout.isatty()) as progress,
        open_inputs(articles, comments, input_format, encoding, progress) as inputs,
        open_corrections(corrections, progress) as examples,
        open_outputs(output, topics_output, at_once=inputs.comments.is_pipe) as write,
    ):
        arguments = inputs.articles.events(), inputs.comments.events(), models
        if hindsight:
            results = offline.align_with_hindsight(*arguments, examples)
        elif jobs > 1:
            results = parallel.align_in_parallel(*arguments, jobs)
        else:
            results = offline.align_live(*arguments, examples, at_once=inputs.comments.is_pipe)
        for result in results:
            count_outcome(outcomes, result)
            if isinstance(result, CommentOutput | ArticleOutput):
                write(result)

    exit_with_summary(outcomes)
