"""`newsalign run`"""

import logging
from pathlib import Path
from typing import TYPE_CHECKING

import click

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

_DAYS = click.FloatRange(0, 36_500, min_open=True)


@click.command()
@kafka_options
@input_options
@model_options
@setting(
    "--state-dir",
    type=click.Path(file_okay=False, path_type=Path),
    default="newsalign-state",
    help="Where this worker keeps its copy of the state.",
)
@setting(
    "--partitions",
    type=click.IntRange(1),
    default=6,
    help="For the worker's topics when it creates them: the most workers that can share the job.",
)
@setting(
    "--replication-factor",
    type=click.IntRange(1),
    help="For the worker's topics when it creates them. Default: the broker's.",
)
@setting(
    "--article-retention-days",
    type=_DAYS,
    help="Forget an article, its comments and their results after this long with no edit or new "
    "comment. Default: never.",
)
@setting(
    "--waiting-retention-days",
    type=_DAYS,
    help="Forget a comment that has waited this long for its article. Default: never.",
)
@setting(
    "--keep-events",
    is_flag=True,
    help="Leave processed records in APP.events, for an audit. Deleted text then stays there.",
)
@setting(
    "--allow-mixed-settings",
    is_flag=True,
    help="Join workers that have other settings, to change those one worker at a time.",
)
@setting(
    "--session-timeout-seconds",
    type=click.IntRange(2, 300),
    default=10,
    help="How long a worker may be silent before the others take its partitions.",
)
@setting("--metrics-host", default="127.0.0.1", help="Where /metrics, /healthz and /readyz listen.")
@setting("--metrics-port", type=click.IntRange(0, 65535), default=9464, help="0 takes a free port.")
@settings_file
def run(
    cluster: "Cluster",
    names: "TopicNames",
    input_format: "InputFormat",
    models: "ModelCache",
    state_dir: Path,
    partitions: int,
    replication_factor: int | None,
    article_retention_days: float | None,
    waiting_retention_days: float | None,
    keep_events: bool,
    allow_mixed_settings: bool,
    session_timeout_seconds: int,
    metrics_host: str,
    metrics_port: int,
) -> None:
    """Align the comments in Kafka, until stopped."""
    from worker.engine.expiry import Retention
    from worker.kafka.client.topics import own_topics
    from worker.kafka.live.group import group_settings
    from worker.kafka.live.service import open_worker, stop_on_signals
    from worker.monitoring.health import Health, serve_health, watchdog

    stop, health = stop_on_signals(), Health()
    server = serve_health(health, metrics_host, metrics_port)
    log.info("Metrics at http://%s:%d/metrics", metrics_host, server.server_port)
    specs = own_topics(names, partitions, replication_factor)
    retention = Retention(article_retention_days, waiting_retention_days)
    settings = group_settings(names, models, input_format, retention)
    with watchdog(health), open_worker(
        cluster, names, specs, state_dir, models, health, input_format,
        retention=retention,
        group_settings=None if allow_mixed_settings else settings,
        keep_events=keep_events,
        session_timeout_ms=session_timeout_seconds * 1000,
    ) as worker:  # fmt: skip
        worker.run(stop)
    log.info("Stopped")
