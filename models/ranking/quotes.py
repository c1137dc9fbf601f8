"""Finding where a comment quotes its article."""

from itertools import groupby

import numpy as np

from models.arrays import Ints, Keys, compiled, subroutine
from models.interface import MAX_NAMED
from models.text.hash_table import ABSENT, find
from models.text.index import Index
from models.text.tokenizer import Tokenizer
from models.text.tokens import KEY, PIECE, WORD, kind, pair_key

# A quote needs this many words in a row: first for part of a sentence, then for a whole one.
UNMARKED = (8, 4)
MARKED = (3, 2)
LEAST_QUOTED = 0.8  # a marked line with less of its text in the article quotes someone else
_SHORT = 20  # words. A longer line has room within LEAST_QUOTED for a few that differ.


def split_quotes(comment: str, tokenizer: Tokenizer, index: Index) -> tuple[Ints, Keys]:
    """The first few sentences that are quoted, and the rows of the rest of the comment.

    Lines that start with ">" are marked as quotes. One marked twice quotes a reader's quote. What
    another reader wrote is part of the rest only if the writer's own words are not in the article.
    """
    quoted: dict[int, None] = {}
    own, reader_quotes = [np.empty((0, 2), np.int64)], []
    for depth, lines in groupby(comment.split("\n"), _depth):
        for passage in lines if depth else [" ".join(lines)]:
            rows = tokenizer.rows(passage)
            kept = np.ones(len(rows), bool)
            spans = _spans(rows, index, MARKED if depth else UNMARKED)
            for _, start, stop in spans:
                kept[start:stop] = False
            if not depth or (depth == 1 and kept.sum() <= (1 - LEAST_QUOTED) * len(rows)):
                quoted.update(dict.fromkeys(spans[:, 0].tolist()))
                own.append(rows[kept])
            elif depth == 1 and (sentence := _near_copy(rows, index)) is not None:
                quoted[sentence] = None
            else:
                reader_quotes.append(rows)
    rest = np.concatenate(own)
    if reader_quotes and not quoted and not _shares_a_word(rest, index):
        rest = np.concatenate([rest, *reader_quotes])
    return np.array(list(quoted)[:MAX_NAMED], np.int32), rest


def own_words(comment: str) -> str:
    """The comment without its marked quotes."""
    return "\n".join(line for line in comment.split("\n") if not _depth(line))


def _near_copy(rows: Keys, index: Index) -> int | None:
    """The sentence that a line is, but for a few words, as when a site shows "4x4" as "4×4"."""
    words = rows[kind(rows[:, KEY]) != PIECE, KEY]
    if not MARKED[0] < len(words) <= _SHORT:
        return None
    terms = index.terms.find_all(np.asarray(pair_key(words[:-1], words[1:]))).tolist()
    shared = np.zeros((len(index.lengths), len(words)), bool)
    for term in set(terms) - {ABSENT}:
        having = index.sentences[index.starts[term] : index.starts[term + 1]]
        shared[having, terms.index(term) : terms.index(term) + 2] = True
    shares = 2 * shared.sum(axis=1) / (index.lengths + len(words))
    return int(shares.argmax()) if shares.max() >= LEAST_QUOTED else None


def _shares_a_word(rows: Keys, index: Index) -> bool:
    keys = rows[:, KEY]
    return bool((index.terms.find_all(keys[kind(keys) == WORD]) != ABSENT).any())


def _depth(line: str) -> int:
    return line[: len(line) - len(line.lstrip("> "))].count(">")


@subroutine
def quoted_spans(rows: Keys, index: Index, shortest: tuple[int, int]) -> Ints:
    """Find each long run of words that a sentence has too, as the sentence and a range of rows."""
    size = len(index.lengths)
    # For each sentence: its run's words and first row, and the word at which the run last grew.
    words, firsts, lasts = np.zeros(size, np.int32), np.zeros(size, np.int32), np.full(size, -2)
    spans, found, found_words = np.empty((len(rows), 3), np.int32), 0, 0
    previous, number = -1, 0
    for row in range(len(rows)):
        if kind(rows[row, KEY]) == PIECE:
            if found and spans[found - 1, 2] == row:
                spans[found - 1, 2] += 1
            continue
        term = ABSENT
        if previous >= 0:
            term = find(index.terms, pair_key(rows[previous, KEY], rows[row, KEY]))
        for at in range(index.starts[term], index.starts[term + 1] if term != ABSENT else 0):
            s = index.sentences[at]
            if lasts[s] != number - 1:
                words[s], firsts[s] = 1, previous
            words[s], lasts[s] = words[s] + 1, number
            if words[s] < min(shortest[0], max(index.lengths[s], shortest[1])):
                continue
            # Of two runs over the same words, the longer one stands.
            overlaps = found > 0 and firsts[s] < spans[found - 1, 2] and (
                spans[found - 1, 2] >= row or firsts[s] <= spans[found - 1, 1]
            )  # fmt: skip
            if not overlaps or words[s] > found_words:
                found, found_words = found + (not overlaps), words[s]
                span = spans[found - 1]
                span[0], span[1], span[2] = s, firsts[s], row + 1
        previous, number = row, number + 1
    return spans[:found]


@compiled
def _spans(rows: Keys, index: Index, shortest: tuple[int, int]) -> Ints:
    return quoted_spans(rows, index, shortest)
