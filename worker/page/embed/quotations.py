"""Leaving out of a comment what it copies from a paid article, even if that has been edited."""

import threading
from collections.abc import Iterable, Iterator
from itertools import accumulate, groupby, product

from cachetools import LRUCache, cached

from models.text.words import verbatim

OMISSION = "[…]"

_SHORTEST = 36  # bytes of letters in UTF-8: about eight English words, or twelve Chinese characters
# A changed word counts as a third of that at most, so another third lies whole on one side of it.
_THIRD = _SHORTEST // 3
# These are the words that a change may take from each side. One Chinese word can be four of them.
_CHANGES = sorted(product(range(5), repeat=2), key=sum)[1:]
_MOST_PLACES = 3  # in the article at which one phrase is tried, which bounds the time


class Quotations:
    """The stretches of an article's words that are long enough to give some of it away."""

    def __init__(self, sentences: Iterable[str]) -> None:
        by_sentence = [verbatim.words(sentence) for sentence in sentences]
        words = [word.encode() for sentence in by_sentence for word in sentence]
        self._hashes = [hash(word) for word in words]
        self._boundaries = {0, *accumulate(map(len, by_sentence))}
        self._stretches = {key for _, key in _stretches(words, _SHORTEST)}
        self._places: dict[int, list[int]] = {}
        for numbers, key in _stretches(words, _THIRD):
            if len(places := self._places.setdefault(key, [])) < _MOST_PLACES:
                places.append(numbers.start)

    def omitted_from(self, comment: str) -> str:
        words = list(verbatim.WORD.finditer(comment))
        quoted = self._quoted([verbatim.folded(word[0]).encode() for word in words])
        kept, start = [], 0
        for is_quoted, run in groupby(range(len(words)), quoted.__contains__):
            if is_quoted:
                numbers = list(run)
                kept.append(comment[start : words[numbers[0]].start()])
                start = words[numbers[-1]].end()
        return OMISSION.join([*kept, comment[start:]])

    def _quoted(self, words: list[bytes]) -> set[int]:
        stretches = _stretches(words, _SHORTEST)
        exact = {n for numbers, key in stretches if key in self._stretches for n in numbers}
        quoted = set(exact)
        for numbers, key in _stretches(words, _THIRD):
            if not exact.issuperset(range(numbers.start - 1, numbers.stop + 1)):
                for place in self._places.get(key, ()):
                    quoted.update(self._across_a_change(words, numbers.start, place))
        return quoted

    def _across_a_change(self, words: list[bytes], own: int, place: int) -> Iterator[int]:
        """Find the words that are a quotation but for one change, given a place where both agree.

        As many words must agree beyond the change as it takes, or chance would often bridge it.
        """
        after = self._agreeing(words, own, place, 1)
        before = self._agreeing(words, own - 1, place - 1, -1)
        if not after:  # Only the letters agree, and they are spaced differently.
            return
        run, shift = range(own - before, own + after), place - own
        size = sum(len(words[n]) for n in run)
        for step, edge in (1, run.stop), (-1, run.start - 1):
            # A sentence's first or last word, if changed or cut, has nothing beyond it to agree.
            is_outermost = not self._boundaries.isdisjoint((edge + shift, edge + shift + 1))
            changed = len(words[edge]) if is_outermost and 0 <= edge < len(words) else 0
            if size + min(changed, _THIRD) >= _SHORTEST:
                yield from run
            for ours, theirs in _CHANGES:
                resumed = edge + step * ours
                more = self._agreeing(words, resumed, edge + shift + step * theirs, step)
                if more >= max(ours, theirs):
                    beyond = range(edge, resumed + step * more, step)
                    sizes = [len(words[n]) for n in beyond]
                    if size + min(sum(sizes[:ours]), _THIRD) + sum(sizes[ours:]) >= _SHORTEST:
                        yield from (*run, *beyond)
                        break

    def _agreeing(self, words: list[bytes], own: int, place: int, step: int) -> int:
        """Count the words that the comment and the article share from there on, or backwards."""
        count, hashes = 0, self._hashes
        while 0 <= own < len(words) and 0 <= place < len(hashes):
            if hash(words[own]) != hashes[place]:
                break
            own, place, count = own + step, place + step, count + 1
        return count


@cached(LRUCache(32), key=hash, lock=threading.Lock())
def quotations(sentences: tuple[str, ...]) -> Quotations:
    """Only hashes are kept, so no text of a deleted article stays in memory."""
    return Quotations(sentences)


def _stretches(words: list[bytes], least: int) -> Iterator[tuple[range, int]]:
    """From each word on, the fewest words that have that many bytes: their numbers and a hash."""
    end = size = 0
    for start, first in enumerate(words):
        while size < least:
            if end == len(words):
                return
            size += len(words[end])
            end += 1
        yield range(start, end), hash(b"".join(words[start:end]))
        size -= len(first)
