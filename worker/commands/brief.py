"""`newsalign brief`"""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from producers.errors import FatalError
from worker.commands.options.settings import FILE, setting, settings_file
from worker.commands.options.token import token_option

if TYPE_CHECKING:
    from worker.archive.brief.records import Brief
    from worker.archive.span import Span


@click.command()
@click.argument("alignments", type=FILE, required=False)
@click.argument("topics", type=FILE, required=False)
@setting("--server", metavar="URL", help="Ask this `newsalign serve`, in place of the two files.")
@token_option
@click.option("--article", metavar="ID", help="One article. Default: the most discussed.")
@click.option("--since", metavar="DATE", help="Comments from this day or time, in UTC by default.")
@click.option("--until", metavar="DATE", help="Comments up to the end of this day, or this time.")
@click.option("--days", type=int, help="Comments of this many days, up to --until or now.")
@click.option(
    "--limit", type=click.IntRange(1, 100), default=10, show_default=True, help="The most articles."
)
@click.option(
    "--format",
    "form",
    type=click.Choice(["markdown", "text", "html", "json"]),
    default="markdown",
    show_default=True,
)
@settings_file
def brief(
    alignments: Path | None,
    topics: Path | None,
    server: str | None,
    token: str | None,
    article: str | None,
    since: str | None,
    until: str | None,
    days: int | None,
    limit: int,
    form: str,
) -> None:
    """Print readers' errors, points and questions, from the two outputs of `align` or a server."""
    from worker.archive.brief.writing import write_brief
    from worker.archive.span import Span
    from worker.results import to_json

    try:
        span = Span.parse(since, until, days)
    except ValueError as error:
        raise click.UsageError(str(error)) from error
    if alignments and topics:
        found, rejected = _from_files(alignments, topics, article, span, limit)
    elif server and not alignments:
        found, rejected = _from_server(server, token, article, span, limit), 0
    else:
        raise click.UsageError("Give the two files that `newsalign align` wrote, or --server.")
    document = to_json(found) + b"\n" if form == "json" else write_brief(found, form).encode()
    click.echo(document, nl=False)
    sys.exit(1 if rejected else 0)


def _from_files(
    alignments: Path, topics: Path, article: str | None, span: "Span", limit: int
) -> tuple["Brief", int]:
    """The brief, and the number of bad lines."""
    from contextlib import closing

    from worker.archive.archive import Archive
    from worker.archive.brief.making import make_brief
    from worker.archive.result_files import load_results
    from worker.commands.progress import progress_bars

    with closing(Archive()) as archive:
        with progress_bars() as progress:
            rejected = load_results(archive, alignments, topics, progress)
        if not (found := make_brief(archive, article, span, limit)):
            raise FatalError(f"{topics} has no article with the id {article!r}.")
    return found, rejected


def _from_server(
    server: str, token: str | None, article: str | None, span: "Span", limit: int
) -> "Brief":
    from contextlib import closing

    from worker.archive.brief.records import Brief
    from worker.client import Client

    with closing(Client(server, token)) as client:
        return client.get(Brief, "/api/brief", article_id=article, limit=limit, **span._asdict())
