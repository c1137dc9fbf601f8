"""What a comment's writer says, without the quotes and the code that the comment also holds."""

import re
from collections.abc import Iterable

from models.text.markup.mail import without_mail_parts
from models.text.sentences.splitting import split_sentences
from models.text.words.prose import prose

LONGEST = 5000  # characters of a comment that are read

_QUOTED = 40  # bytes of letters that make a quote: about eight words, in any script
_CODE = re.compile(r"[{}]|\S[=<]\S| = |[a-z]\(\S{0,80}\)[;.]|[!-~];$")
_NOT_LETTERS = re.compile(r"\W+")


def own_text(comment: str) -> str:
    lines = without_mail_parts(comment[:LONGEST]).split("\n")
    return "\n".join("" if line.startswith(">") else line for line in lines)


def own_sentences(comment: str, language: str, *, with_code: bool = False) -> list[str]:
    sentences = split_sentences(own_text(comment), language)
    return [text for _, text in sentences if with_code or not _CODE.search(prose(text))]


class SeenSentences:
    """Recognises unmarked quotes and copies, which begin or end as an earlier sentence does."""

    def __init__(self, sentences: Iterable[str]) -> None:
        self._ends: set[bytes] = set()
        for sentence in sentences:
            self.add(sentence)

    def __contains__(self, sentence: str) -> bool:
        return not self._ends.isdisjoint(_ends(sentence))

    def add(self, sentence: str) -> bool:
        """Remember the sentence, and return whether it is new."""
        is_new = sentence not in self
        self._ends.update(_ends(sentence))
        return is_new


def _ends(sentence: str) -> tuple[bytes, bytes]:
    letters = _NOT_LETTERS.sub("", sentence).lower().encode()
    return letters[:_QUOTED], letters[-_QUOTED:]
