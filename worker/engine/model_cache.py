"""Articles' models: fitted into the store, and held in memory up to a limit in bytes."""

from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from zlib import crc32

from cachetools import LRUCache

from models.discussion.kinds import KindClassifier, load_kinds
from models.interface import Example, Fitted, Method, Model, UserThresholds
from models.text.markup.mail import without_mail_parts
from producers import limits
from producers.errors import RejectedError, Rejecting
from producers.events import Article
from worker.engine.drafts import Draft, draft_all
from worker.state import codec
from worker.state.store import Store
from worker.state.values import Examples, StoredArticle, StoredComment, StoredModel, prevailing

SAMPLE = 1024  # a fit reads an article's first comments, up to this many
# An article learns from the beginnings of its latest examples, which bounds the time and memory.
# An editor's count as later than the reviewer's.
MOST_EXAMPLES = 256
_EXAMPLE_CHARACTERS = 5000
_BYTES_PER_SENTENCE = 300
_EXAMPLE_BYTES_PER_CHARACTER = 20
_METHODS_OWN = UserThresholds()

model_errors = Rejecting("model_error", "the model")


class LoadedArticle:
    """An article with its model, and the maps between the model's numbers and lasting ids."""

    def __init__(
        self,
        article: StoredArticle,
        method: Method,
        stored: StoredModel,
        thresholds: UserThresholds,
        kinds: KindClassifier,
    ) -> None:
        self.article = article
        self.kinds = kinds
        self.method = method
        self.thresholds = thresholds.over(method.thresholds)
        self.model = method.load(article.for_model(), stored.fitted())
        self.topic_ids = article.topic_ids()
        self.indexes = {sentence.id: index for index, sentence in enumerate(article.sentences)}
        self.heirs = article.heirs
        text = sum(2 * len(sentence.text) + _BYTES_PER_SENTENCE for sentence in article.sentences)
        self._own_bytes = self.model.nbytes + text + _BYTES_PER_SENTENCE * len(article.former)
        self.examples: dict[str, StoredComment] = {}
        self._for_model: list[Example] = []
        self.kind_examples: list[StoredComment] = []

    @property
    def nbytes(self) -> int:
        characters = sum(len(c.text) for c in (*self.examples.values(), *self.kind_examples))
        return self._own_bytes + _EXAMPLE_BYTES_PER_CHARACTER * characters

    def read_examples(self, store: Store) -> None:
        listed = _listed(store, self.article.id)
        labelled = sorted(
            (c for c in listed if c.given_kinds), key=lambda c: "editor" in c.given_kinds
        )
        self.kind_examples = sorted(labelled[-MOST_EXAMPLES:], key=lambda c: c.id)
        vars(self).pop("taught_kinds", None)
        usable = [
            (c, c.correction) for c in listed if c.correction and c.correction.fits(self.indexes)
        ]
        usable = sorted(usable, key=lambda pair: pair[1].by == "editor")[-MOST_EXAMPLES:]
        self.examples = {comment.id: comment for comment, _ in usable}
        for_model = [
            Example(
                _example_text(comment),
                correction.scope,
                None if correction.sentence is None else self.indexes[correction.sentence],
            )
            # They are sorted, so that the order of correcting has no say.
            for comment, correction in sorted(usable, key=lambda pair: pair[0].id)
        ]
        if for_model != self._for_model:
            self._for_model = for_model
            vars(self).pop("taught_model", None)

    @property
    def is_taught(self) -> bool:
        """Whether `taught_model` is there without further work."""
        return not self._for_model or "taught_model" in vars(self)

    @cached_property
    def taught_model(self) -> Model:
        """It is made when it is needed and never stored, so no stored model has examples' words."""
        return self.model.learn(self._for_model) if self._for_model else self.model

    @cached_property
    def taught_kinds(self) -> KindClassifier:
        return self.kinds.taught(
            [(c.text, prevailing(c.given_kinds)[1]) for c in self.kind_examples]
        )


class ModelCache:
    """One is shared by all of a worker's partitions."""

    def __init__(
        self,
        method: Method,
        max_bytes: int,
        thresholds: UserThresholds = _METHODS_OWN,
        learns: bool = True,
        kinds: KindClassifier | None = None,
    ) -> None:
        self.kinds = kinds or load_kinds()
        self.method = method
        self.thresholds = thresholds
        self.learns = learns  # whether corrected comments are examples
        self.max_bytes = max_bytes
        self.counts: Counter[str] = Counter()  # of hits, misses and fits
        self._scored: dict[str, dict[str, float]] = {}  # by text
        self.drafts: dict[str, Draft] = {}  # by article
        # A model over the limit counts as the limit: it is then the only one held.
        self._loaded: LRUCache[str, LoadedArticle] = LRUCache(
            max_bytes, getsizeof=lambda loaded: min(loaded.nbytes, max_bytes)
        )

    @property
    def nbytes(self) -> int:
        return int(self._loaded.currsize)

    @cached_property
    def kind_weights(self) -> str | None:
        """A checksum of the user's own weights for kinds, if there are any."""
        return (
            None
            if self.kinds is load_kinds()
            else f"{crc32(self.kinds.weights.values.tobytes()):08x}"
        )

    def score_ahead(self, texts: Iterable[str]) -> None:
        """Score coming comments' kinds in a row, which keeps the weights in the CPU's caches."""
        self._scored = {text: self.kind_scores(text) for text in texts}

    def draft_ahead(self, store: Store, articles: Sequence[Article]) -> None:
        """Draft those of the coming articles that are new. An error recurs in its own event."""
        new = {a.id: a for a in reversed(articles) if not store.get(StoredArticle, a.id)}
        with suppress(RejectedError), model_errors:
            self.drafts = {} if self.method.is_slow else draft_all([*new.values()], self.method)

    def load_ahead(self, store: Store, article_ids: Iterable[str]) -> None:
        """Load coming comments' models in a row, but not so many that they evict each other."""
        room = self.max_bytes // 2
        for article_id in dict.fromkeys(article_ids):
            with suppress(RejectedError), model_errors:
                if (loaded := self.get(store, article_id)) and (room := room - loaded.nbytes) < 0:
                    return

    def kind_scores(self, text: str) -> dict[str, float]:
        return self._scored.pop(text, None) or self.kinds.scores(text)

    def peek(self, article_id: str) -> LoadedArticle | None:
        """The article, if it is in memory. Unlike `get`, this never fits a model."""
        return self._loaded.get(article_id)

    def get(self, store: Store, article_id: str) -> LoadedArticle | None:
        if loaded := self._loaded.get(article_id):
            self.counts["hit"] += 1
            return loaded
        if (article := store.get(StoredArticle, article_id)) is None:
            return None
        self.counts["miss"] += 1
        method = self.method.for_language(article.language)
        stored = store.get(StoredModel, article_id)
        if stored and stored.method == method.fit_name:
            with suppress(RejectedError), model_errors:
                loaded = LoadedArticle(article, method, stored, self.thresholds, self.kinds)
        # A model of another version, or one that no longer loads, is fitted from the stored text.
        if loaded is None:
            self.fit(store, article, sample(store, article_id))
        else:
            self._hold(store, loaded)
        return self._loaded[article_id]

    def fit(
        self,
        store: Store,
        article: StoredArticle,
        comments: Sequence[str],
        *,
        load: bool = True,
        fitted: "Fitted | None" = None,
    ) -> None:
        """Fit and store a new model. If that fails, nothing has changed.

        Without `load`, the model is loaded only when a comment needs it. A draft's is `fitted`.
        """
        method = self.method.for_language(article.language)
        with model_errors:
            fitted = fitted or method.fit(article.for_model(), comments)
            stored = StoredModel.of(article.id, method.fit_name, fitted)
            # It is loaded from what is stored, so that a reload gives the same answers.
            loaded = (
                LoadedArticle(article, method, stored, self.thresholds, self.kinds)
                if load
                else None
            )
        if len(codec.encode(stored)) > limits.STORED_BYTES:
            raise RejectedError("too_large", "the article's model does not fit a Kafka record")
        store.put(stored)
        self.counts["fit"] += 1
        self.evict(article.id)
        if loaded:
            self._hold(store, loaded)

    def reload_examples(self, store: Store, article_id: str) -> None:
        if loaded := self._loaded.get(article_id):
            self._hold(store, loaded)

    def _hold(self, store: Store, loaded: LoadedArticle) -> None:
        if self.learns:
            loaded.read_examples(store)
        self._loaded[loaded.article.id] = loaded

    def delete(self, store: Store, article_id: str) -> None:
        """Remove an article and its model, from the store and from memory."""
        for kind in (StoredArticle, StoredModel, Examples):
            store.delete(kind, article_id)
        self.evict(article_id)

    def evict(self, article_id: str) -> None:
        self._loaded.pop(article_id, None)

    def clear(self) -> None:
        self._loaded.clear()


def example_texts(store: Store, article_id: str) -> list[str]:
    """The texts that the article may learn from, with the latest example first."""
    return [_example_text(comment) for comment in _listed(store, article_id) if comment.correction][
        ::-1
    ]


def _example_text(comment: StoredComment) -> str:
    return without_mail_parts(comment.text)[:_EXAMPLE_CHARACTERS]


def _listed(store: Store, article_id: str) -> list[StoredComment]:
    listed = store.get(Examples, article_id)
    comments = (store.get(StoredComment, id) for id in (listed.comment_ids if listed else ()))
    return [comment for comment in comments if comment and comment.visible]


def sample(store: Store, article_id: str) -> list[str]:
    """The texts that a fit learns from. A waiting comment is not among them until its turn."""
    comments = store.comments(article_id, limit=SAMPLE)
    return [without_mail_parts(c.text) for c in comments if c.status in ("aligned", "off_topic")]
