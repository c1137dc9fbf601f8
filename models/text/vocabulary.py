"""Which words a topic model knows, and texts as arrays of their numbers."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np

from models.arrays import Floats, Ints, Keys, Sparse, SparseRows
from models.text.counting import count_keys
from models.text.hash_table import ABSENT, HashTable
from models.text.tokens import KEY, WORD, Texts, kind

# A word from outside the article needs this many distinct comments. That drops noise, as the
# paper's filter does, and keeps one reader's words out of a model that outlives their comment.
MIN_COMMENTS = 3
MAX_WORDS = 8000  # this keeps a model inside one Kafka record


def choose_words(sentences: Texts, comments: Texts | None = None) -> HashTable:
    """Every word of the article, then those that enough comments share; commonest first."""
    keys = sentences.rows[:, KEY]
    words = _commonest(keys[kind(keys) == WORD], 1)
    if comments and comments.size:
        keys, spans = comments.rows[:, KEY], pairwise(comments.starts.tolist())
        # Copies of a comment count once.
        firsts = list({keys[a:b].tobytes(): text for text, (a, b) in enumerate(spans)}.values())
        owners = comments.owners()
        used = (kind(keys) == WORD) & (np.bincount(firsts, minlength=comments.size) > 0)[owners]
        used &= HashTable.of(words).find_all(keys) == ABSENT
        uses, _ = count_keys(keys[used] * comments.size + owners[used])
        words = np.append(words, _commonest(uses // comments.size, MIN_COMMENTS))
    return HashTable.of(words[:MAX_WORDS])


def _commonest(keys: Keys, fewest: int) -> Keys:
    distinct, counts = count_keys(keys)
    return distinct[(-counts).argsort(kind="stable")[: np.count_nonzero(counts >= fewest)]]


@dataclass(frozen=True)
class Corpus:
    """Texts end to end: text d is `words[starts[d] : starts[d + 1]]`."""

    words: Ints
    starts: Ints
    vocabulary_size: int

    @classmethod
    def known(cls, texts: Texts, vocabulary: HashTable) -> Self:
        """The words of each text that are in the vocabulary."""
        numbers = vocabulary.find_all(texts.rows[:, KEY])
        known = (numbers != ABSENT).nonzero()[0]
        starts = known.searchsorted(texts.starts).astype(np.int32)
        return cls(numbers[known], starts, len(vocabulary.keys))

    def __add__(self, other: "Corpus") -> "Corpus":
        words = np.concatenate([self.words, other.words])
        starts = np.concatenate([self.starts[:-1], other.starts + len(self.words)])
        return Corpus(words, starts, self.vocabulary_size)

    def __len__(self) -> int:
        return len(self.starts) - 1

    @cached_property
    def lengths(self) -> Ints:
        return self.starts[1:] - self.starts[:-1]

    def counts(self) -> Sparse:
        """Texts by words."""
        texts, words, counts = self.cells
        starts = texts.searchsorted(np.arange(len(self) + 1)).astype(np.int32)
        shape = len(self), self.vocabulary_size
        return SparseRows(counts.astype(float), words.astype(np.int32), starts, shape).for_scipy()

    @cached_property
    def cells(self) -> tuple[Keys, Keys, Keys]:
        """The entries of `counts`, as texts, words and counts."""
        width = max(self.vocabulary_size, 1)
        cells = (np.arange(len(self)) * width).repeat(self.lengths) + self.words
        cells, counts = count_keys(cells)
        return cells // width, cells % width, counts

    def document_frequency(self) -> Floats:
        return np.bincount(self.cells[1], minlength=self.vocabulary_size).astype(float)
