"""A processor driven by records as users write them."""

import json
from types import SimpleNamespace

from models.interface import UserThresholds
from models.methods import load_method
from producers.events import ArticleWithdrawal, Event, Origin
from producers.outcomes import DeadLetter
from producers.parsing import parser
from producers.parsing.corrections import parse_correction
from producers.parsing.times import parse_time
from worker.engine.model_cache import ModelCache
from worker.engine.processor import Processor
from worker.results import DeadLetterRecord, to_json
from worker.state.store import Store

TEXT = (
    "Bus fares rise in May. A bus ticket will cost more. Fares on the night bus double.\n\n"
    "The library closes in June. Library books go to the depot. The counsil blames library costs."
)


def event(change, logged=0, partition=0, offset=0, retried=False):
    return Event(change, Origin("test", partition, offset), logged=logged, retried=retried)


def article(text=TEXT, logged=0, **fields):
    record = {"id": "a", "language": "en", "text": text} | fields
    return event(parser.parse_article(record), logged)


def comment(id="c", text="Double at night? Cruel.", logged=0, **fields):
    record = {"id": id, "article_id": "a", "text": text} | fields
    return event(parser.parse_comment(record, with_extra="extra" in fields), logged)


def removal(id="c", how="deleted", **fields):
    """A deletion or a hiding, by id alone."""
    return event(parser.parse_comment({"id": id, how: True} | fields))


def withdrawal(id="a", unhidden=False, updated_at=None):
    return event(ArticleWithdrawal(id, parse_time(updated_at), unhidden))


def move(scope, sentence=None, id="c", article_id="a"):
    return correct(id, article_id, scope=scope, sentence=sentence)


def correct(id="c", article_id="a", **fields):
    return event(parse_correction({"comment_id": id, "article_id": article_id} | fields))


def rename(label, topic=0, **fields):
    return event(parse_correction({"article_id": "a", "topic": topic, "label": label} | fields))


def at(hour):
    return f"2030-01-01T{hour:02}:00:00Z"


def published(output):
    """The output's JSON, as a consumer would read it."""
    record = DeadLetterRecord.of(output) if isinstance(output, DeadLetter) else output.record
    return json.loads(to_json(record))


class Scene:
    def __init__(
        self, method=None, cache_bytes=2**26, min_confidence=None, store=None, learns=True
    ):
        self.store = store or Store()
        self.models = ModelCache(
            method or load_method(), cache_bytes, UserThresholds(min_confidence), learns
        )

    def send(self, *events):
        processor, outputs = Processor(self.store, self.models), []
        for event in [None, *events]:  # first, whatever was left unfinished
            outputs += processor.process(event) if event else []
            while processor.busy:
                outputs += processor.resume()
        return outputs

    def outcomes(self, *events):
        return [output.outcome for output in self.send(*events)]

    def record(self, event):
        """The one record that the event publishes."""
        (output,) = self.send(event)
        return published(output)


class Faulty:
    """The default method, but for texts with a given word, on which the named step raises."""

    def __init__(self, step, error=ZeroDivisionError, word="poison"):
        self._method, self._step, self._error, self._word = load_method(), step, error, word

    def __getattr__(self, name):
        return getattr(self._method, name)

    def for_language(self, language):
        return self

    def divide(self, article):
        self._check("divide", *article.sentences)
        return self._method.divide(article)

    def fit(self, article, comments):
        self._check("fit", *article.sentences, *comments)
        return self._method.fit(article, comments)

    def load(self, article, fitted):
        model = self._method.load(article, fitted)

        def match(comment, *arguments):
            self._check("match", comment)
            return model.match(comment, *arguments)

        def learn(examples):
            self._check("learn", *(example.text for example in examples))
            return model.learn(examples)

        return SimpleNamespace(nbytes=model.nbytes, match=match, learn=learn)

    def _check(self, step, *texts):
        if step == self._step and any(self._word in text for text in texts):
            raise self._error(texts)
