"""Keeping a stored article's sentences when a later splitter cuts the same text differently.

Otherwise, sending an article again after an upgrade would cost sentences their ids, and comments
their results.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import regex
from msgspec.structs import replace
from rapidfuzz.distance import Levenshtein

from producers.events import Article
from worker.state.values import StoredArticle

# Digits are left out, since a later release may also drop footnote marks and list numbers.
_WORD = regex.compile(r"[\p{L}\p{M}]+")
_MOST_CHANGES = 5000  # words, which bounds the time. An article with more has been rewritten


def as_stored(old: StoredArticle, new: Article) -> Article:
    """`new`, cut as `old` is wherever the two have the same words."""
    if new.splitter <= old.splitter:
        return new
    stored = [sentence.text for sentence in old.sentences]
    if _unspaced(stored) == _unspaced(new.sentences):
        paragraphs = [sentence.paragraph for sentence in old.sentences]
        return replace(new, sentences=stored, paragraphs=paragraphs, splitter=old.splitter)

    sentences, paragraphs = list(new.sentences), list(new.paragraphs)
    for past, present in reversed(list(_same_passages(stored, new.sentences))):
        kept, pieces = stored[past], new.sentences[present]
        if len(kept) == len(pieces) == 1:
            continue
        if _unspaced(kept) != _unspaced(pieces):  # the new text must stand, as it may correct one
            kept = [" ".join(pieces)] if len(kept) == 1 else pieces
        if kept != pieces:
            sentences[present] = kept
            paragraphs[present] = [new.paragraphs[present.start]] * len(kept)
    if sentences == new.sentences:
        return new
    return replace(new, sentences=sentences, paragraphs=paragraphs, splitter=old.splitter)


def _same_passages(old: Sequence[str], new: Sequence[str]) -> Iterator[tuple[slice, slice]]:
    """The shortest runs of whole sentences that have the same words in both."""
    numbers: dict[str, int] = {}
    (old_words, old_starts), (new_words, new_starts) = _words(old, numbers), _words(new, numbers)
    changes = Levenshtein.distance(old_words, new_words, score_cutoff=_MOST_CHANGES)
    if changes > _MOST_CHANGES:
        return
    opcodes = Levenshtein.opcodes(old_words, new_words, score_hint=changes)
    for past, present, size in opcodes.as_matching_blocks():
        shared = [
            (old_starts[past + step], new_starts[present + step])
            for step in range(size + 1)
            if past + step in old_starts and present + step in new_starts
        ]
        for (old_start, new_start), (old_end, new_end) in pairwise(shared):
            yield slice(old_start, old_end), slice(new_start, new_end)


def _words(sentences: Sequence[str], numbers: dict[str, int]) -> tuple[list[int], dict[int, int]]:
    """The words as numbers, and the index of the sentence that starts at each place among them."""
    words: list[int] = []
    starts: dict[int, int] = {}
    for index, sentence in enumerate(sentences):
        starts.setdefault(len(words), index)
        words += (numbers.setdefault(word, len(numbers)) for word in _WORD.findall(sentence))
    return words, starts | {len(words): len(sentences)}


def _unspaced(sentences: Sequence[str]) -> str:
    return "".join("".join(sentences).split())
