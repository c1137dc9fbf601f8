"""Finding the articles that are stored under release 0.1's spelling of their address."""

import msgspec
from kafka import TopicPartition
from kafka.errors import KafkaError

from producers.errors import FatalError
from producers.events import Article, Comment, CommentRemoval, EditorChange, Event, Record
from producers.parsing.urls import first_spelling
from worker.kafka.client.scan import Scanner, remaining
from worker.kafka.client.topics import TopicNames
from worker.results import TopicsRecord


class FormerIds:
    """The spellings differ only for addresses with an HTML escape or a route.

    The article may be in another worker's partition, so it is looked for in APP.topics. That is
    first read when such an address comes.
    """

    def __init__(self, scanner: Scanner, names: TopicNames) -> None:
        self._scanner = scanner
        self._is_current = False
        self._topic = names.topics
        self._read: dict[TopicPartition, int] = {}
        self._published: dict[bytes, tuple[int, int]] = {}  # Each is a partition and an offset.

    def expire(self) -> None:
        """Have the next look-up read what is new. One reading serves a whole poll's records."""
        self._is_current = False

    def apply(self, event: Event, fields: Record) -> None:
        """Give the event its article's former id, if the article is stored under that."""
        change, current = event.change, event.article_id
        # A removal goes to every partition, and a correction gives the id as it was published.
        if isinstance(change, CommentRemoval | EditorChange) or not current:
            return
        id_field, url_field = (
            ("article_id", "article_url") if isinstance(change, Comment) else ("id", "url")
        )
        if fields.get(id_field) not in (None, ""):
            return
        try:
            former = first_spelling(fields[url_field])
        except ValueError:
            return
        if former == current or (self._read and not self._only_former_exists(former, current)):
            return
        try:
            self._catch_up()
            if not self._only_former_exists(former, current):
                return
            if isinstance(change, Article) and not self._is_edit(former, change):
                return
        except FatalError as error:
            # A worker must outlast an outage, and its monitor stops it if the topic is truly gone.
            raise KafkaError(str(error)) from error
        if isinstance(change, Comment):
            change.article_id = former
        else:
            change.id = former

    def _only_former_exists(self, former: str, current: str) -> bool:
        return former.encode() in self._published and current.encode() not in self._published

    def _is_edit(self, former: str, article: Article) -> bool:
        """Compare the sentences, since a spelling that cut the address may be another article's."""
        if "amp%3B" in former:
            return True
        partition, offset = self._published[former.encode()]
        for record in self._scanner.read_at(TopicPartition(self._topic, partition), [offset]):
            stored = msgspec.json.decode(record.value, type=TopicsRecord).sentences
            given = set(article.sentences)
            return 2 * sum(sentence.text in given for sentence in stored) >= len(stored)
        return False

    def _catch_up(self) -> None:
        if self._is_current:
            return
        held = self._scanner.retained(self._topic, "--app-id")
        for record in self._scanner.read(remaining(held, self._read)):
            if record.value is None:
                self._published.pop(record.key, None)
            else:
                self._published[record.key] = record.partition, record.offset
        self._read = {partition: span.stop for partition, span in held.items()}
        self._is_current = True
