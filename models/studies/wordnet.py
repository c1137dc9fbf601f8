"""WordNet 3's database files, as Debian's wordnet-base installs them."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

_PARTS = ("noun", "verb", "adj", "adv")
FILES = (*(f"data.{part}" for part in _PARTS), "index.noun", "noun.exc", "cntlist.rev")
_PLURALS = (
    ("s", ""), ("ses", "s"), ("xes", "x"), ("zes", "z"), ("ches", "ch"), ("shes", "sh"),
    ("men", "man"), ("ies", "y"),
)  # fmt: skip


class Synset(NamedTuple):
    words: list[str]
    parents: list[int]  # what it is a kind or an instance of
    gloss: str


def glosses(folder: Path) -> list[str]:
    """A text for each synset: its words, definition and examples."""
    synsets = (_synset(line) for part in _PARTS for line in _lines(folder / f"data.{part}"))
    return [f"{' '.join(s.words).replace('_', ' ')} {s.gloss}" for s in synsets]


class Nouns:
    """A lemma is in lower case, with underscores for spaces. A synset goes by its file offset."""

    def __init__(self, folder: Path) -> None:
        self._data = (folder / "data.noun").read_bytes()
        self._index = dict(line.split(" ", 1) for line in _lines(folder / "index.noun"))
        self._irregular = dict(line.split()[:2] for line in _lines(folder / "noun.exc"))
        self._as_noun: Counter[str] = Counter()
        self._as_other: Counter[str] = Counter()
        for key, _, count in map(str.split, _lines(folder / "cntlist.rev")):
            lemma, _, part = key.partition("%")
            (self._as_noun if part[0] == "1" else self._as_other)[lemma] += int(count)

    def lemma(self, word: str) -> str | None:
        """Return the most used noun among the word and its possible singulars."""
        singulars = [word.removesuffix(end) + new for end, new in _PLURALS if word.endswith(end)]
        forms = [word, self._irregular.get(word, ""), *singulars]
        return max(filter(self._index.__contains__, forms), key=self._uses, default=None)

    def is_mostly_noun(self, lemma: str) -> bool:
        """Go by the counts in WordNet's tagged texts, in place of a part-of-speech tagger."""
        return self._as_noun[lemma] >= self._as_other[lemma]

    def senses(self, lemma: str) -> list[int]:
        """Return the lemma's synsets, the commonest first."""
        fields = self._index[lemma].split()
        return list(map(int, fields[-int(fields[1]) :]))

    def synset(self, offset: int) -> Synset:
        return _synset(self._data[offset : self._data.index(b"\n", offset)].decode())

    def ancestors(self, offset: int) -> set[int]:
        """The synset, and all that it is a kind or an instance of."""
        return {offset}.union(*map(self.ancestors, self.synset(offset).parents))

    def _uses(self, lemma: str) -> int:
        return self._as_noun[lemma]


def _lines(path: Path) -> Iterator[str]:
    """Skip the licence, whose lines begin with a space."""
    return (line for line in path.read_text("utf-8").splitlines() if not line.startswith(" "))


def _synset(line: str) -> Synset:
    head, _, gloss = line.partition(" | ")
    fields = head.split()
    end = 4 + 2 * int(fields[3], 16)
    words = [word.partition("(")[0] for word in fields[4:end:2]]  # an adjective may end in "(a)"
    parents = [int(fields[n + 1]) for n in range(end, len(fields)) if fields[n] in ("@", "@i")]
    return Synset(words, parents, gloss.strip())
