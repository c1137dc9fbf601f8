"""Applies the thresholds to a model's ranking, which gives a comment its status and scope."""

from typing import Literal, NamedTuple

from models.interface import Match, Model, Thresholds
from models.text.markup.mail import without_mail_parts
from models.text.words.prose import has_words

_SCALE = 10_000  # scores have four decimal places


class Placement(NamedTuple):
    status: Literal["aligned", "off_topic", "empty"]
    scope: Literal["passage", "story"] | None
    match: Match  # it names topics and sentences only if the comment is aligned


def place(model: Model, comment: str, parent: Match | None, thresholds: Thresholds) -> Placement:
    comment = without_mail_parts(comment)
    if not has_words(comment):
        return Placement("empty", None, Match(0.0, [], []))
    match = model.match(comment, parent)
    confidence = round(match.confidence * _SCALE) / _SCALE
    if confidence < thresholds.min_confidence:
        return Placement("off_topic", None, Match(confidence, [], []))
    topics = [(topic, round(score * _SCALE) / _SCALE) for topic, score in match.topics]
    sentences = [(index, round(score * _SCALE) / _SCALE) for index, score in match.sentences]
    passage_confidence = round(match.passage_confidence * _SCALE) / _SCALE
    # A method gives 0 to what must never be pinned.
    is_pinned = passage_confidence >= thresholds.min_passage_confidence and passage_confidence > 0
    return Placement(
        "aligned",
        "passage" if is_pinned else "story",
        Match(confidence, topics, sentences, match.via, passage_confidence),
    )
