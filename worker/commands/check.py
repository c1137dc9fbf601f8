"""`newsalign check`"""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from worker.commands.options.inputs import INPUT, encoding_option, input_options
from worker.commands.options.kafka import kafka_options
from worker.commands.options.settings import setting, settings_file

if TYPE_CHECKING:
    from producers.parsing.mapping import InputFormat
    from worker.kafka.client.cluster import Cluster
    from worker.kafka.client.topics import TopicNames


@click.command()
@click.argument("articles", type=INPUT, required=False)
@click.argument("comments", type=INPUT, required=False)
@input_options
@encoding_option
@setting(
    "--sample",
    type=click.IntRange(1),
    default=1000,
    help="With no files: how many of each topic's newest records to read.",
)
@kafka_options
@settings_file
def check(
    articles: Path | None,
    comments: Path | None,
    input_format: "InputFormat",
    encoding: str,
    sample: int,
    cluster: "Cluster",
    names: "TopicNames",
) -> None:
    """Say what parses, what does not, and why. Nothing is written.

    It reads the files that `align` does or, with none, a sample of the input topics.
    """
    from producers.check import check_files
    from producers.files.inputs import open_inputs
    from worker.commands.progress import progress_bars
    from worker.kafka.client.scan import open_scanner
    from worker.kafka.tools.check import check_topics

    with progress_bars() as progress:
        if articles:
            with open_inputs(articles, comments, input_format, encoding, progress) as inputs:
                report = check_files(inputs)
        else:
            with open_scanner(cluster) as scanner:
                report = check_topics(scanner, names, input_format, sample, progress)
    click.echo("\n".join(report.lines()))
    sys.exit(0 if report.is_sound else 1)
