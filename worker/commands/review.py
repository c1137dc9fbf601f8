"""`newsalign review`"""

import logging
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from functools import partial
from pathlib import Path
from time import sleep
from typing import TYPE_CHECKING

import click

from models.interface import Options
from models.methods import DEFAULT_METHOD, load_method
from producers.errors import FatalError
from worker.commands.options.logs import log_options
from worker.commands.options.model import FOLDER, METHOD, method_options
from worker.commands.options.settings import FILE, setting, settings_file
from worker.commands.options.token import token_option
from worker.kafka.client.security import secret

if TYPE_CHECKING:
    from worker.review.check import Check
    from worker.review.prompts import Article
    from worker.review.reviewer import Reviewer

log = logging.getLogger(__name__)

_COUNT = click.IntRange(1)
_NEW_FILE = click.Path(dir_okay=False, path_type=Path)
# A live request must fit a local model's context. In a batch, names agree only within a request.
_PER_REQUEST, _PER_BATCH_REQUEST = 30, 200
_FOLLOW_SECONDS = 300  # Every request pays for the article, so comments are left to gather.


@click.command()
@setting("--server", metavar="URL", help="The `newsalign serve` whose comments are read.")
@token_option
@setting("--llm-url", metavar="URL", help="Its chat API, such as http://127.0.0.1:11434/v1.")
@setting("--llm-model", metavar="NAME", help="The language model.")
@setting("--llm-key-file", type=FILE, help="Holds the API's key. Or set NEWSALIGN_LLM_KEY.")
@setting("--llm-timeout", type=click.FloatRange(0, min_open=True), default=600, help="In seconds.")
@setting("--per-article", type=_COUNT, default=30, help="The most comments to read of each.")
@setting(
    "--per-request",
    type=_COUNT,
    help=f"The most comments in one. Default: {_PER_REQUEST}, or {_PER_BATCH_REQUEST} in a file.",
)
@setting("--daily-tokens", type=_COUNT, default=1_000_000, help="The budget for a day in UTC.")
@setting("--topic-labels", is_flag=True, help="Have it name the topics too, in another request.")
@click.option(  # As a setting it has a longer name, since `sync` must not share the file.
    "--state-file",
    "review_state_file",
    envvar="NEWSALIGN_REVIEW_STATE_FILE",
    show_default=True,
    type=_NEW_FILE,
    default="newsalign-review.sqlite",
    help="Remembers the tokens spent and what was asked.",
)
@click.option("--follow", is_flag=True, help="Keep up with new comments and edits.")
@setting("--metrics-host", default="127.0.0.1", help="Where /metrics listens.")
@setting("--metrics-port", type=click.IntRange(1, 65535), help="With --follow, serve /metrics.")
@click.option("--dry-run", is_flag=True, help="Say what would be sent, and send nothing.")
@click.option("--write-requests", type=_NEW_FILE, help="Write a new file for the Batch API.")
@click.option("--read-answers", type=FILE, help="Post the answers to such a file.")
@click.option("--check", type=FOLDER, help="Score the model on a labelled folder, with no server.")
@setting("--method", type=METHOD, default=DEFAULT_METHOD, help="For --check to compare it with.")
@method_options
@log_options
@settings_file
def review(
    server: str | None,
    token: str | None,
    llm_url: str | None,
    llm_model: str | None,
    llm_key_file: Path | None,
    llm_timeout: float,
    per_article: int,
    per_request: int | None,
    daily_tokens: int,
    topic_labels: bool,
    review_state_file: Path,
    follow: bool,
    metrics_host: str,
    metrics_port: int | None,
    dry_run: bool,
    write_requests: Path | None,
    read_answers: Path | None,
    check: Path | None,
    method: str,
    options: Options,
) -> None:
    """Have a language model read some comments of each article, and post its corrections.

    This sends the text of articles and comments to the model that you name.
    """
    from prometheus_client import start_http_server

    from worker.client import Client
    from worker.commands.progress import exit_with_summary
    from worker.evaluation.trials import Trial
    from worker.review import batches, metrics
    from worker.review.chat import Chat
    from worker.review.check import Check
    from worker.review.ledger import Ledger
    from worker.review.reviewer import Reviewer

    if sum(map(bool, (follow, dry_run, write_requests, read_answers, check))) > 1:
        raise click.UsageError(
            "Give one of --follow, --dry-run, --write-requests, --read-answers and --check."
        )
    is_live = not (dry_run or write_requests or read_answers)
    for flag, is_missing in {
        "--server": not (server or check),
        "--llm-url": is_live and not llm_url,
        "--llm-model": not (llm_model or dry_run or read_answers),
    }.items():
        if is_missing:
            raise click.UsageError(f"Give {flag}.")
    per_request = per_request or (_PER_BATCH_REQUEST if write_requests else _PER_REQUEST)

    with ExitStack() as stack:
        path = None if dry_run and not review_state_file.exists() else review_state_file
        ledger = stack.enter_context(closing(Ledger(path, daily_tokens)))
        if is_live:
            key = secret("NEWSALIGN_LLM_KEY", llm_key_file)
            chat = Chat(llm_url or "", llm_model or "", key, llm_timeout, ledger)
            stack.callback(chat.close)
        if check:
            _check(
                Check(chat, Trial(load_method(method, options)), per_article, per_request), check
            )
            return
        client = stack.enter_context(closing(Client(server or "", token, may_follow=False)))
        reviewer = Reviewer(client, ledger, per_article, per_request, topic_labels, follow)
        if dry_run:
            _visit(reviewer, partial(_describe, reviewer))
        elif read_answers:
            batches.read_answers(reviewer, read_answers)
        elif write_requests:
            file = stack.enter_context(write_requests.open("xb"))
            _visit(reviewer, partial(batches.write_requests, reviewer, llm_model or "", file))
        elif follow:
            if metrics_port:
                start_http_server(metrics_port, metrics_host, metrics.registry)
            with suppress(KeyboardInterrupt):
                _follow(reviewer, partial(reviewer.review, chat))
        else:
            _visit(reviewer, partial(reviewer.review, chat))
            reviewer.outcomes["tokens"] = chat.tokens
    reviewer.outcomes["dead_letter"] = reviewer.outcomes.pop("rejected", 0)
    exit_with_summary(reviewer.outcomes)


def _visit(reviewer: "Reviewer", task: Callable[["Article"], None]) -> None:
    from worker.commands.progress import progress_bars

    with progress_bars() as progress:
        reviewer.visit(task, progress)


def _follow(reviewer: "Reviewer", task: Callable[["Article"], None]) -> None:
    """Only a refusal of the token, the key or the address ends it."""
    while True:
        try:
            _visit(reviewer, task)
        except FatalError as error:
            if getattr(error, "is_refusal", False):
                raise
            log.warning("%s", error)
        sleep(_FOLLOW_SECONDS)


def _describe(reviewer: "Reviewer", article: "Article") -> None:
    for request in reviewer.requests(article):
        comments, tokens = len(request.numbering.comments), request.likely_tokens
        reviewer.outcomes.update(requests=1, comments=comments, tokens=tokens)
        asked = f"{comments} comments" if comments else "its topics"
        sent = f"{len(article.sentences)} sentences and {asked}"
        click.echo(f"Article {article.article_id!r}: {sent}, about {tokens:,} tokens")


def _check(check: "Check", folder: Path) -> None:
    from worker.commands.progress import progress_bars
    from worker.evaluation.folders import read_folders

    if not (articles := [each for each in read_folders([folder]) if each.judgements]):
        raise FatalError(f"{folder} has no judgements.jsonl, which --check needs.")
    with progress_bars() as progress:
        for labelled in progress.track(articles, description="Articles"):
            check.add(labelled)
    click.echo(check.report())
