"""`newsalign serve`"""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import click

from producers import limits
from worker.commands.options.inputs import data_option, posting_options
from worker.commands.options.kafka import kafka_options
from worker.commands.options.model import lazy_model_options
from worker.commands.options.settings import setting, settings_file
from worker.commands.options.token import token_option

if TYPE_CHECKING:
    from producers.parsing.mapping import InputFormat
    from worker.engine.model_cache import ModelCache
    from worker.kafka.client.cluster import Cluster
    from worker.kafka.client.topics import TopicNames

_ORIGIN = re.compile(r"(https?)://([\w.-]+|\[[0-9a-f:]+\])(?::([0-9]{1,5}))?/?")
_DEFAULT_PORTS = {"http": "80", "https": "443"}


def _origins(
    context: click.Context, parameter: click.Parameter, given: tuple[str, ...]
) -> list[str]:
    return [origin if origin == "*" else _as_browsers_send(origin) for origin in given]


def _as_browsers_send(origin: str) -> str:
    if parts := _ORIGIN.fullmatch(origin.lower()):
        scheme, host, port = parts.groups()
        end = "" if port in (None, _DEFAULT_PORTS[scheme]) else f":{port}"
        with suppress(UnicodeError):
            return f"{scheme}://{host.encode('idna').decode()}{end}"
    raise click.BadParameter("write it as https://example.com, with no path")


@click.command()
@data_option(help="Keep everything in this folder, and use no Kafka.")
@setting("--host", default="127.0.0.1", help="Where the server listens.")
@setting("--port", type=click.IntRange(0, 65535), default=8080, help="0 takes a free port.")
@token_option
@setting("--private", is_flag=True, help="Only the script and the health checks need no token.")
@setting(
    "--allow-origin",
    multiple=True,
    metavar="URL",
    callback=_origins,
    help="A site whose pages may use the script, or * for any; may be repeated.",
)
@setting(
    "--write-rate",
    type=click.IntRange(1),
    default=limits.REQUESTS_A_SECOND,
    help="The most requests a second that may post records or read changes.",
)
@posting_options
@lazy_model_options
@kafka_options
@settings_file
def serve(
    data: Path | None,
    host: str,
    port: int,
    token: str | None,
    private: bool,
    allow_origin: list[str],
    write_rate: int,
    input_format: "InputFormat",
    load_models: Callable[[], "ModelCache"],
    cluster: "Cluster",
    names: "TopicNames",
) -> None:
    """Serve the page, the API and the script. With a token, take records too.

    With --data, this one command is the whole of newsalign. Without it, records go to Kafka and
    results come from there, and the method's settings are left to `newsalign run`.
    """
    # The matrices are small, and idle threads would take half a second of the start.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from worker.commands.serving import serve_folder, serve_kafka
    from worker.server.access import Endpoint

    if private and not token:
        raise click.UsageError("--private needs --token-file or NEWSALIGN_TOKEN.")
    endpoint = Endpoint(host, port, token, private, allow_origin, write_rate)
    if data:
        serve_folder(data, load_models, input_format, endpoint)
    else:
        serve_kafka(cluster, names, input_format, endpoint)
