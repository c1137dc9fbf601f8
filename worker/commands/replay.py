"""`newsalign replay`"""

import logging
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

import click
from click.core import ParameterSource

from producers.errors import FatalError
from producers.parsing.times import parse_time
from worker.commands.options.inputs import input_options
from worker.commands.options.kafka import kafka_options
from worker.commands.options.model import model_options
from worker.commands.options.settings import setting, settings_file

if TYPE_CHECKING:
    from producers.parsing.mapping import InputFormat
    from worker.engine.model_cache import ModelCache
    from worker.kafka.client.cluster import Cluster
    from worker.kafka.client.topics import TopicNames

log = logging.getLogger(__name__)


def _time(context: click.Context, parameter: click.Parameter, value: object) -> datetime | None:
    try:
        return parse_time(value)
    except ValueError:
        raise click.BadParameter("give a time such as 2025-03-14 or 2025-03-14T19:35:07Z") from None


_TIME = {"type": click.UNPROCESSED, "metavar": "TIME", "callback": _time}


@click.command()
@setting("--from", **_TIME, help="Publish comments created at or after this. Default: all.")
@setting("--to", **_TIME, help="And before this. A time with no zone is in UTC.")
@setting(
    "--keep-days",
    type=click.FloatRange(1, 36_500),
    default=7,
    help="How long the replay's topics keep their records.",
)
@kafka_options
@input_options
@model_options
@setting("--partitions", type=click.IntRange(1), default=6, help="For the replay's topics.")
@setting(
    "--replication-factor",
    type=click.IntRange(1),
    help="For the replay's topics. Default: the broker's.",
)
@settings_file
def replay(
    keep_days: float,
    cluster: "Cluster",
    names: "TopicNames",
    input_format: "InputFormat",
    models: "ModelCache",
    partitions: int,
    replication_factor: int | None,
    **times: datetime | None,  # `from` cannot be a parameter's name
) -> None:
    """Align a time range of the input topics under another app id, then exit.

    It needs an --app-id of its own. Run the same command again to resume it.
    """
    from worker.commands.progress import progress_bars
    from worker.kafka.client.scan import open_scanner
    from worker.kafka.live.service import open_worker, stop_on_signals
    from worker.kafka.tools import replay_plan
    from worker.kafka.tools.replay import ReplayProgress
    from worker.monitoring.health import Health

    if click.get_current_context().get_parameter_source("app_id") != ParameterSource.COMMANDLINE:
        raise click.UsageError("Give --app-id as a flag, with a name that no live worker has.")
    start, end = times["from"], times["to"]
    if start and end and start >= end:
        raise click.UsageError("--from must be before --to.")
    settings = f"{models.method.name} {models.thresholds.min_confidence} {input_format.summary()}"
    if (least := models.thresholds.min_passage_confidence) is not None:
        settings += f" {least}"
    if not models.learns:
        settings += " no-learning"
    if models.kind_weights:
        settings += f" kinds {models.kind_weights}"
    request = replay_plan.Request(start, end, names.articles, names.comments, settings)

    with open_scanner(cluster) as scanner:
        earlier = replay_plan.find_plan(scanner, names, request)
        plan = earlier or replay_plan.begin_plan(
            cluster, scanner, names, request, keep_days, replication_factor
        )
        log.info(
            "%s %s", "Resuming" if earlier else "Replaying", replay_plan.describe_range(request)
        )
        for gap in replay_plan.gaps(scanner, names, input_format, plan):
            log.warning("%s", gap)

        stop, spans = stop_on_signals(), plan.spans()
        specs = plan.topics(names, partitions, replication_factor)
        folder = TemporaryDirectory(prefix="newsalign-")
        opening = open_worker(
            cluster, names, specs, Path(folder.name), models, Health(), input_format,
            request.publishes, spans=spans,
        )  # fmt: skip
        with folder, opening as worker, progress_bars() as progress:
            replay_progress = ReplayProgress(worker, scanner, spans, stop, progress)
            worker.run(stop, replay_progress)
    if not replay_progress.finished:
        raise FatalError("Stopped before the end. Run the same command again to resume.")
    log.info("Done. %s keeps the results for %g days", names.alignments, plan.keep_days)
