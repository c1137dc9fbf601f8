"""Going through a server's articles, and posting what the model says of their comments."""

import logging
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TypedDict

import msgspec
from rich.progress import Progress

from producers.connectors.service import ServiceError
from producers.errors import FatalError
from producers.events import text_checksum
from worker.client import Client
from worker.results import Removal
from worker.review import answers, metrics, prompts
from worker.review.chat import Chat, TooMuchError
from worker.review.choosing import LABELS, Choice, choose
from worker.review.ledger import DAY, FOR_EVER, Ledger
from worker.review.prompts import Article, Comment, Json, Numbering, Request
from worker.review.reading import read

log = logging.getLogger(__name__)

_UNTIL_PUBLISHED = 3600  # seconds. With Kafka, the server shows a correction only later.


class _Changes(TypedDict):
    changes: list[Removal]  # Its fields are those that all results have.
    cursor: str


@dataclass
class Reviewer:
    client: Client
    ledger: Ledger
    per_article: int
    per_request: int
    labels_topics: bool = False
    is_live: bool = False
    outcomes: Counter[str] = field(default_factory=Counter)
    _cursor: str = ""
    _due: dict[str, None] = field(default_factory=dict)  # articles, the last to change last

    def visit(self, task: Callable[[Article], None], progress: Progress) -> None:
        """Do the task for each article that has changed since the last visit, the latest first.

        If it fails, that article goes last in the next visit, so that it holds up no other.
        """
        self._read_changes()
        for article_id in progress.track([*reversed(self._due)], description="Articles"):
            try:
                if article := self._article(article_id):
                    task(article)
            except FatalError:
                self._due = {article_id: None} | self._due
                raise
            del self._due[article_id]

    def review(self, chat: Chat, article: Article) -> None:
        """The comments are chosen afresh for each request, as the last answers have taught."""
        if request := self._labelling(article):
            try:
                found = answers.corrections(chat.ask(request), request.numbering)
            except TooMuchError as error:
                log.warning("Article %r, its topics: %s", article.article_id, error)
                self.hold(request.numbering, DAY)
            else:
                self.post(request.numbering, found)
        points: list[str] = []
        while (choice := self._choose(article)).comments:
            points += [name for name in choice.points if name not in points]
            for asked, found, was_refused in read(
                chat, article, choice.comments[: self.per_request], points
            ):
                if found:
                    self.post(asked, found)
                else:  # A server that refused may have been given a longer context by tomorrow.
                    self.hold(asked, DAY if was_refused else FOR_EVER)
                    self.count("unanswered")

    def requests(self, article: Article) -> Iterator[Request]:
        """All that the article needs, for when no request can wait for another's answer."""
        if request := self._labelling(article):
            yield request
        comments, points = self._choose(article)
        for group in evenly(comments, self.per_request):
            yield prompts.about_comments(article, group, points)

    def post(self, asked: Numbering, corrections: list[Json]) -> None:
        """Leave out those whose sentence or topic has been cut. The server checks the comments."""
        article = self._article(asked.article_id)
        sentences = {None, *(s.id for s in article.sentences)} if article else set()
        topics = {None, *(topic.id for topic in article.topics)} if article else set()
        fitting = [
            c for c in corrections if c.get("sentence") in sentences and c.get("topic") in topics
        ]
        self.count("stale", len(corrections) - len(fitting))
        for result in self.client.post("corrections", fitting):
            outcome = result.get("outcome")
            self.count(outcome if outcome in ("stale", "rejected") else "posted")
        answered = [(c["comment_id"], c["checksum"]) for c in corrections if "comment_id" in c]
        held = msgspec.structs.replace(asked, comments=answered)
        self.hold(held, FOR_EVER if asked.topics else _UNTIL_PUBLISHED)

    def hold(self, asked: Numbering, seconds: float) -> None:
        held = [_as_held(asked)] if asked.topics else asked.comments
        self.ledger.hold(asked.article_id, held, seconds)

    def count(self, outcome: str, number: int = 1) -> None:
        if number:
            self.outcomes[outcome] += number
            metrics.outcomes.labels(outcome).inc(number)

    def _read_changes(self) -> None:
        while True:
            try:
                page = self.client.get(_Changes, "/api/changes", after=self._cursor)
            except ServiceError as error:
                if error.status != 410 or not self._cursor:
                    raise
                self._cursor = ""
                continue
            for id in filter(None, (change.article_id for change in page["changes"])):
                self._due[id] = self._due.pop(id, None)
            self._cursor = page["cursor"]
            if not page["changes"]:
                return

    def _article(self, article_id: str) -> Article | None:
        """It is None if the article is withdrawn or deleted, or has yet to come."""
        try:
            return self.client.get(Article, "/api/topics", article_id=article_id)
        except ServiceError as error:
            if error.status != 404:
                raise
            return None

    def _choose(self, article: Article) -> Choice:
        id = article.article_id
        try:
            return choose(self.client, self.ledger, id, self.per_article, is_live=self.is_live)
        except ServiceError as error:
            if error.status != 404:
                raise
            return Choice([], [])

    def _labelling(self, article: Article) -> Request | None:
        if not self.labels_topics or all(topic.via for topic in article.topics):
            return None
        request = prompts.about_topics(article)
        last = self.ledger.asked(article.article_id).get(LABELS)
        is_held = last and last.is_held and (LABELS, last.checksum) == _as_held(request.numbering)
        return None if is_held else request


def evenly(comments: Sequence[Comment], most: int) -> list[Sequence[Comment]]:
    """Divide them into the fewest groups of at most that size."""
    groups = -(-len(comments) // most)
    return [comments[start::groups] for start in range(groups)]


def _as_held(asked: Numbering) -> tuple[str, str]:
    return LABELS, text_checksum(str(asked.topics))
