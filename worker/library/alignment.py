"""`align` and `fit`. Both drive the processor, so they answer as the commands do."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import fields
from typing import Any

from msgspec.structs import asdict, replace

from models.arguments import check_method, wrong_type
from models.interface import DEFAULT_ENCODER, UserThresholds
from models.methods import DEFAULT_METHOD, load_method
from models.methods.default import Default, DefaultModel
from models.placement import place
from models.ranking.explanation import score_shares, shared_words
from models.text.markup.mail import without_mail_parts
from producers import limits
from producers.events import Article, Comment, Event
from producers.outcomes import DeadLetter
from worker.engine import offline
from worker.engine.model_cache import LoadedArticle, ModelCache
from worker.engine.outputs import ArticleOutput, CommentOutput, Output, article_output
from worker.engine.processor import Processor
from worker.library import inputs, settings
from worker.library.display import model_as_html, model_as_text
from worker.library.inputs import GivenArticle, GivenComments, GivenRecord
from worker.library.settings import FilePath
from worker.library.values import (
    AlignedComment,
    ArticleSentence,
    ArticleTopic,
    Explanation,
    FeatureShare,
    SentenceMatch,
    TopicMatch,
)
from worker.results import AlignmentRecord, ScoredSentence, TopicsRecord
from worker.state.store import Store
from worker.state.values import Examples, StoredModel

_CACHE_BYTES = 64 * 2**20


def align(
    articles: GivenArticle | Iterable[GivenRecord],
    comments: GivenComments,
    *,
    examples: Iterable[GivenRecord] = (),
    language: str | None = None,
    method: str = DEFAULT_METHOD,
    encoder: FilePath = DEFAULT_ENCODER,
    weights: FilePath | None = None,
    min_confidence: float | None = None,
    min_passage_confidence: float | None = None,
    hindsight: bool = False,
) -> list[AlignedComment]:
    """Align comments in order, as `newsalign align` does, and give the last result of each.

    `articles` is one article, as text, HTML, a list of sentences or a record, or else a list of
    records. `comments` is a list of strings or records. An article's model is refitted as its
    comments come in, or with `hindsight` is fitted on them all first.

    `examples` gives the true places of some of the comments, and the others learn from them. Each
    has a `comment_id`, a `scope` and, for a passage, the id of a `sentence`. It may give `kinds` or
    a `point` as well, or instead.
    """
    settings.check_flags(hindsight=hindsight)
    models = load_models(method, encoder, weights, min_confidence, min_passage_confidence)
    stories, replies = inputs.read_discussions("articles", articles, comments, language)
    run = offline.align_with_hindsight if hindsight else offline.align_live
    corrections = inputs.read_examples(examples, replies)
    return _last_results(replies, run(stories, replies, models, corrections))


def fit(
    article: GivenArticle,
    comments: GivenComments = (),
    *,
    examples: Iterable[GivenRecord] = (),
    language: str | None = None,
    method: str = DEFAULT_METHOD,
    encoder: FilePath = DEFAULT_ENCODER,
    weights: FilePath | None = None,
    min_confidence: float | None = None,
    min_passage_confidence: float | None = None,
) -> "Model":
    """Fit a model to one article, and to any comments that it already has.

    `article` is text, HTML, a list of sentences or a record. `comments` is a list of strings or
    records. `examples` gives the true places of some of those comments, as in `align`.
    """
    models = load_models(method, encoder, weights, min_confidence, min_passage_confidence)
    stories, replies = inputs.read_discussions("article", article, comments, language)
    if len(stories) != 1 or not isinstance(story := stories[0].change, Article):
        raise ValueError("`article` must be one article, which is not withdrawn or deleted")
    _check_article(replies, story.id)
    corrections = inputs.read_examples(examples, replies)
    with closing(Store()) as store:
        processor = Processor(store, models, hindsight=True)
        list(checked(offline.process_all(processor, replies)))
        for event in [*stories, *corrections]:  # These fit the model, and align nothing yet.
            list(checked(processor.process(event)))
        loaded, stored = models.get(store, story.id), store.get(StoredModel, story.id)
    assert loaded
    assert stored
    return Model(models, loaded, stored)


class Model:
    """One article's topics and sentences, and what was learnt from its comments. `fit` makes it.

    It never changes, whatever it is asked to align.
    """

    def __init__(self, models: ModelCache, loaded: LoadedArticle, stored: StoredModel) -> None:
        self._models, self._loaded, self._stored = models, loaded, stored
        # These ids are longer than a caller's can be, so no comment is taken for an example.
        prefix = "-" * limits.ID_BYTES
        examples = loaded.examples | {c.id: c for c in loaded.kind_examples}
        self._examples = [replace(c, id=prefix + c.id) for c in examples.values()]
        models.clear()
        self._published = article_output(loaded.article)
        record = self._published.record
        assert record
        self.article_id: str = record.article_id
        self.title: str = record.title
        self.language: str = record.language
        self.sentences: tuple[ArticleSentence, ...] = tuple(
            ArticleSentence(s.id, s.topic, s.paragraph, s.text) for s in record.sentences
        )
        self.topics: tuple[ArticleTopic, ...] = tuple(
            ArticleTopic(
                topic.id,
                topic.label,
                tuple(topic.keywords),
                topic.headline,
                tuple(s.id for s in self.sentences if s.topic == topic.id),
            )
            for topic in record.topics
        )

    def align(self, comments: GivenComments) -> list[AlignedComment]:
        """Align a list of strings or records, without fitting again."""
        events = inputs.read_comments(comments, self.article_id)
        _check_article(events, self.article_id)
        with closing(Store()) as store:
            listed = Examples(self.article_id, [example.id for example in self._examples])
            for value in (self._loaded.article, self._stored, listed, *self._examples):
                store.put(value)
            outputs = offline.process_all(Processor(store, self._models, hindsight=True), events)
            return _last_results(events, [self._published, *outputs])

    def explain(self, comment: str) -> Explanation:
        """Why the comment's best sentence has its score, even if the comment is off topic."""
        if not isinstance(comment, str):
            raise wrong_type("comment", "a string", comment)
        (result,) = self.align([comment])
        method, model = self._loaded.method, self._loaded.taught_model
        ranked = place(model, result.text, None, UserThresholds(0).over(method.thresholds))
        if not ranked.match.sentences:
            raise ValueError("`comment` has no words, so there is nothing to explain")
        index, score = ranked.match.sentences[0]
        shares = {"cosine": score}  # which is all that the paper's method scores a sentence by
        if isinstance(method, Default) and isinstance(model, DefaultModel):
            weights = method.weights.arrays(method.family, method.inputs)
            description = model.describe(without_mail_parts(result.text))
            shares = score_shares(description, weights, method.inputs.features, index)
        sentence = self.sentences[index]
        return Explanation(
            result,
            SentenceMatch(sentence.id, sentence.topic, sentence.text, score),
            tuple(shared_words(result.text, sentence.text, self.language)),
            tuple(FeatureShare(*pair) for pair in sorted(shares.items(), key=lambda p: -p[1])),
        )

    def __repr__(self) -> str:
        return model_as_text(self._caption(), self.topics)

    def _repr_html_(self) -> str:
        return model_as_html(self._caption(), self.topics, self.sentences)

    def _caption(self) -> str:
        name = self.title or self.article_id
        return f"Model of “{name}” ({self.language}, {self._loaded.method.name})"


def load_models(
    method: str = DEFAULT_METHOD,
    encoder: FilePath = DEFAULT_ENCODER,
    weights: FilePath | None = None,
    min_confidence: float | None = None,
    min_passage_confidence: float | None = None,
) -> ModelCache:
    check_method(method)
    thresholds = settings.as_thresholds(min_confidence, min_passage_confidence)
    with settings.blaming("weights" if weights else "method"):
        loaded = load_method(method, settings.as_options(weights, encoder))
    return ModelCache(loaded, _CACHE_BYTES, thresholds)


def _check_article(comments: list[Event], article_id: str) -> None:
    for event in comments:
        if event.article_id not in (article_id, None):
            detail = f"its `article_id` is {event.article_id!r}, but the article is {article_id!r}"
            raise inputs.rejection(DeadLetter(event.origin, "invalid_field", detail))


def checked(outputs: Iterable[Output]) -> Iterator[Output]:
    for output in outputs:
        if isinstance(output, DeadLetter):
            raise inputs.rejection(output)
        yield output


def _last_results(comments: list[Event], outputs: Iterable[Output]) -> list[AlignedComment]:
    """In the order in which the comments were given. One that has been removed has none."""
    articles: dict[str, TopicsRecord | None] = {}
    records: dict[str, AlignmentRecord | None] = dict.fromkeys(
        event.change.id for event in comments if isinstance(event.change, Comment)
    )
    for output in checked(outputs):
        if isinstance(output, ArticleOutput):
            articles[output.article_id] = output.record
        elif isinstance(output, CommentOutput):
            records[output.comment.id] = output.record
    return [_with_texts(r, articles.get(r.article_id)) for r in records.values() if r]


def _with_texts(record: AlignmentRecord, article: TopicsRecord | None) -> AlignedComment:
    topics: tuple[TopicMatch, ...] = ()
    sentences: tuple[SentenceMatch, ...] = ()
    if article:
        labels = {topic.id: topic.label for topic in article.topics}
        topics = tuple(TopicMatch(t.id, labels[t.id], t.score) for t in record.topics)
        sentences = tuple(
            SentenceMatch(s.id, s.topic, _text_of(s, article), s.score) for s in record.sentences
        )
    values: dict[str, Any] = asdict(record) | {
        "topic": topics[0].label if topics else None,
        "sentence": sentences[0].text if sentences else None,
        "topics": topics,
        "sentences": sentences,
        "moved": record.moved is True,
        "kinds": tuple(record.kinds),
        "point": record.point or None,
    }
    return AlignedComment(*(values[field.name] for field in fields(AlignedComment)))


def _text_of(named: ScoredSentence, article: TopicsRecord) -> str:
    """The result may be of an earlier version of the article, so its index is no guide."""
    return next(sentence.text for sentence in article.sentences if sentence.id == named.id)
