"""`newsalign produce`"""

from collections import Counter
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

import click

from worker.commands.options.inputs import INPUT, encoding_option, mapping_options
from worker.commands.options.kafka import kafka_options
from worker.commands.options.settings import setting, settings_file

if TYPE_CHECKING:
    from producers.parsing.mapping import InputFormat
    from worker.kafka.client.cluster import Cluster
    from worker.kafka.client.topics import TopicNames

_POSITIVE = click.FloatRange(0.001)


@click.command()
@click.argument("first", metavar="[ARTICLES]", type=INPUT)
@click.argument("comments", metavar="COMMENTS", type=INPUT, required=False)
@setting("--rate", type=_POSITIVE, help="Records a second. Default: as fast as Kafka takes them.")
@setting("--speed", type=_POSITIVE, help="Times the original pace: 60 plays an hour in a minute.")
@mapping_options
@encoding_option
@kafka_options
@settings_file
def produce(
    first: Path,
    comments: Path | None,
    rate: float | None,
    speed: float | None,
    input_format: "InputFormat",
    encoding: str,
    cluster: "Cluster",
    names: "TopicNames",
) -> None:
    """Publish files to the input topics, merged by time.

    It reads the files that `align` does, and creates the topics if need be. A file that is given
    alone holds comments, unless it is a WordPress export.
    """
    from producers.files.inputs import open_files
    from worker.commands.progress import count_outcome, exit_with_summary, progress_bars
    from worker.kafka.client.publisher import open_publisher
    from worker.kafka.client.topics import create_missing
    from worker.kafka.tools.produce import OutgoingRecord, merged, paced

    if rate and speed:
        raise click.UsageError("Give --rate or --speed, not both.")
    counts = Counter(published=0)
    with (
        progress_bars() as bars,
        open_files(first, comments, input_format, encoding, bars, may_be_comments=True) as files,
    ):
        with closing(cluster.admin()) as admin:
            create_missing(admin, {names.articles: {}, names.comments: {}})
        with open_publisher(cluster) as publisher:
            for item in paced(merged(files, names), rate, speed):
                if isinstance(item, OutgoingRecord):
                    publisher.send(*item)
                    counts["published"] += 1
                else:
                    count_outcome(counts, item)

    exit_with_summary(counts)
