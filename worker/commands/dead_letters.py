"""`newsalign dead-letters`"""

import sys
from collections import Counter
from typing import TYPE_CHECKING

import click

from worker.commands.options.inputs import input_options
from worker.commands.options.kafka import kafka_options
from worker.commands.options.settings import settings_file

if TYPE_CHECKING:
    from producers.parsing.mapping import InputFormat
    from worker.kafka.client.cluster import Cluster
    from worker.kafka.client.topics import TopicNames


@click.command("dead-letters")
# This is not a setting, because a line of a shared file must not turn a listing into a write.
@click.option("--retry", is_flag=True, help="Send those that now parse through the worker again.")
@input_options
@kafka_options
@settings_file
def dead_letters(
    retry: bool, input_format: "InputFormat", cluster: "Cluster", names: "TopicNames"
) -> None:
    """List the records that the worker rejected, or retry them.

    Each is read again from its input topic, and parsed with the settings given now.
    """
    from worker.kafka.client.publisher import open_publisher
    from worker.kafka.client.scan import open_scanner
    from worker.kafka.live.former_ids import FormerIds
    from worker.kafka.tools.dead_letters import DeadLetters
    from worker.results import to_json

    counts: Counter[str] = Counter()
    with open_scanner(cluster) as scanner:
        letters = DeadLetters(scanner, names, input_format)
        if retry:
            # The look-ups come in the middle of other reads, so they need their own scanner.
            with open_publisher(cluster) as publisher, open_scanner(cluster) as second:
                counts = letters.retry(publisher, FormerIds(second, names))
        else:
            for entry in letters.listing():
                counts[entry["now"]] += 1
                sys.stdout.buffer.write(to_json(entry) + b"\n")
    summary = ", ".join(f"{outcome}: {count:,}" for outcome, count in counts.items())
    print(summary or "No dead letters.", file=sys.stderr)
    sys.exit(1 if retry and (counts["rejected"] or counts["gone"]) else 0)
