"""`newsalign sync`"""

import sys
from contextlib import closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING

import click

from worker.commands.options.logs import log_options
from worker.commands.options.settings import FILE, setting, settings_file
from worker.commands.options.token import token_option
from worker.kafka.client.security import secret

if TYPE_CHECKING:
    from producers.connectors.interface import Connector
    from producers.connectors.sites import Sites

_POSITIVE = click.FloatRange(0, 10**6, min_open=True)


@click.command()
@click.argument("system", metavar="SYSTEM", type=click.Choice(["wordpress", "disqus", "coral"]))
@click.argument("url")
@setting("--server", metavar="URL", required=True, help="The `newsalign serve` to keep in step.")
@token_option
@setting(
    "--source-token-file",
    type=FILE,
    help="Holds Disqus's public key, Coral's token, or USER:PASSWORD for a closed WordPress. "
    "Or set NEWSALIGN_SOURCE_TOKEN.",
)
@setting(
    "--articles-from",
    multiple=True,
    metavar="ORIGIN",
    help="With Disqus or Coral, a site from whose pages to fetch articles; may be repeated.",
)
@setting(
    "--state-file",
    type=click.Path(dir_okay=False, path_type=Path),
    default="newsalign-sync.sqlite",
    help="Where to remember what has been sent.",
)
@click.option("--follow", is_flag=True, help="Keep on until stopped.")
@setting("--poll-seconds", type=_POSITIVE, default=15, help="The pause between polls for news.")
@setting("--compare-minutes", type=_POSITIVE, default=60, help="The pause between comparisons.")
@log_options
@settings_file
def sync(
    system: str,
    url: str,
    server: str,
    token: str | None,
    source_token_file: Path | None,
    articles_from: tuple[str, ...],
    state_file: Path,
    follow: bool,
    poll_seconds: float,
    compare_minutes: float,
) -> None:
    """Load a site's articles and comments into a server, and keep them in step.

    SYSTEM is wordpress, disqus or coral. URL is the address of the WordPress site or of Coral, or
    https://disqus.com/?forum=SHORTNAME. If it is interrupted, run it again.
    """
    from producers.connectors.sites import Sites
    from worker.client import Client
    from worker.sync import schedule
    from worker.sync.state import State
    from worker.sync.syncer import Syncer

    if not token:
        raise click.UsageError("Give the server's token in --token-file or NEWSALIGN_TOKEN.")
    source_token = secret("NEWSALIGN_SOURCE_TOKEN", source_token_file)
    with (
        closing(Sites(articles_from)) as sites,
        closing(_connector(system, url, source_token, sites)) as source,
        closing(Client(server, token, may_follow=False)) as client,
        closing(State(state_file, source.name)) as state,
    ):
        syncer = Syncer(source, client, state)
        if follow:
            with suppress(KeyboardInterrupt):
                schedule.follow(syncer, poll_seconds, compare_minutes * 60)
        else:
            schedule.once(syncer)
            sys.exit(1 if client.rejected or syncer.failures else 0)


def _connector(system: str, url: str, token: str | None, sites: "Sites") -> "Connector":
    from producers.connectors.coral import Coral
    from producers.connectors.disqus import Disqus
    from producers.connectors.wordpress import WordPress

    if system == "wordpress":
        return WordPress(url, token)
    return Disqus(url, token, sites) if system == "disqus" else Coral(url, token, sites)
