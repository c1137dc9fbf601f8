"""What lets the script find a sentence in a page without being told its text."""

import unicodedata
import zlib
from collections import Counter
from collections.abc import Mapping, Sequence

import msgspec
import regex

from worker.results import Sentence

# Sites change spaces, quotation marks, dashes and emoji as they render a text, so only words count.
_WORD = regex.compile(r"[\p{L}\p{Nd}][\p{L}\p{M}\p{Nd}]*")
# What a publishing system may show as a picture or a sign, or drop. The script is sent it too.
SYMBOL = "|".join(
    [
        r"\p{Extended_Pictographic}|[0-9]\ufe0f?\u20e3",  # an emoji, which may become an image
        # An emoticon, or an emoji's name between colons.
        r"(?<![\p{L}\p{N}])(?:[:;]-?[A-Za-z]|8-?O|8-\)|<3|:[a-z0-9_+-]{1,40}:)(?![\p{L}\p{N}])",
        r"\((?:[cCrR]|tm|TM)\)",  # ©, ® and ™ as they are typed
        r"(?<=\p{P})(?:[⁰¹²³⁴-⁹]+|\[[0-9]{1,3}\])",  # a footnote's mark
    ]
)
_SYMBOL = regex.compile(SYMBOL)


class Pin(msgspec.Struct):
    """A sentence that has comments pinned to it. Its neighbours tell it from copies of itself."""

    id: int
    comments: int
    fingerprint: str
    before: str | None
    after: str | None
    repeated: bool  # the article itself has the sentence more than once


def folded(sentence: str) -> str:
    """The same for a sentence as it was written and as a site renders it, as with 4x4 and 4×4."""
    return unicodedata.normalize("NFKD", _SYMBOL.sub(" ", sentence)).upper().replace("×", "X")


def fingerprint(sentence: str) -> str:
    """The length and checksum of its letters and digits, as script/sentences.js works them out.

    The checksum is short on purpose. It tells apart the sentences of one page, but 32 bits are too
    few to say which of all possible sentences this is.
    """
    letters = "".join(unicodedata.normalize("NFD", word) for word in _WORD.findall(sentence))
    units = letters.encode("utf-16-le")
    return f"{len(units) // 2}-{zlib.crc32(units):x}"


def fingerprints(sentences: Sequence[Sentence], *, fold: bool) -> list[str]:
    """Copies of the released script, which sites may have kept, do not `fold` the page's text."""
    return [fingerprint(folded(each.text) if fold else each.text) for each in sentences]


def pins(sentences: Sequence[Sentence], prints: list[str], counts: Mapping[int, int]) -> list[Pin]:
    """`counts` are those of the pinned comments, by sentence id."""
    copies = Counter(prints)
    return [
        Pin(sentence.id, counts[sentence.id], own, before, after, copies[own] > 1)
        for sentence, own, before, after in zip(
            sentences, prints, [None, *prints[:-1]], [*prints[1:], None], strict=True
        )
        if counts.get(sentence.id)
    ]
