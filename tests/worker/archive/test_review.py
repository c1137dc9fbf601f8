"""Which comments an editor is asked about."""

import msgspec

from tests.worker.archive.results import comment
from worker.archive.review import most_instructive
from worker.results import AlignmentRecord


def chosen(*records, limit=10):
    comments = msgspec.convert(records, list[AlignmentRecord])
    return [each.comment_id for each in most_instructive(comments, limit)]


def on(sentence, id, chance, **fields):
    return comment(id, "Words.", {sentence: 0.9}, passage_confidence=chance, **fields)


def test_doubtful_pins_on_crowded_sentences_come_first():
    crowd = [on(10, "sure", 0.99), on(10, "doubtful", 0.5), on(10, "likely", 0.9)]
    others = [on(12, "alone", 0.5), comment("off", "Spam."), comment("empty", "", status="empty")]
    assert chosen(*crowd, *others) == ["doubtful", "alone", "likely", "sure", "off"]
    assert chosen(*others[::-1], *crowd[::-1], limit=2) == ["doubtful", "alone"]


def test_a_sentence_that_has_examples_gives_way():
    open_ones = [on(10, "a", 0.55), on(12, "b", 0.45)]
    assert chosen(*open_ones) == ["a", "b"]
    assert chosen(*open_ones, on(10, "corrected", 1, via="editor")) == ["b", "a"]
