"""How often an edit would pass one real sentence for another, and keep a reworded one's id.

python -m tests.benchmarks.rewording FOLDER...

Each sentence of a folder's first 300 articles is replaced by the next, which is the likeliest to
resemble it. It is also cut while each of the next five appears elsewhere, and reworded by rule.
"""

import sys
from collections import defaultdict
from pathlib import Path

from models.text.words.verbatim import words
from producers.parsing import parser
from tests.commands import read_lines
from worker.engine.edits.matching import match_sentences


def in_place(old, new):
    return bool(match_sentences([old], [new]))


def moved(old, new):
    return 2 in match_sentences([old, "1", "2"], ["1", "2", new])


def trials(sentence, following):
    own = words(sentence)
    others = [other for other in following if words(other) != own]
    yield from (("confused in place", in_place(sentence, other)) for other in others[:1])
    yield from (("confused elsewhere", moved(sentence, other)) for other in others)
    yield "kept if extended", in_place(sentence, f"{sentence}, the operator said on Monday")
    yield "kept if halved", in_place(sentence, " ".join(own[: (len(own) + 1) // 2]))
    changed = " ".join("other" if n % 4 == 3 else word for n, word in enumerate(own))
    yield "kept if every fourth word changes", in_place(sentence, changed)


def main(*folders):
    for folder in folders:
        outcomes = defaultdict(list)
        for record in read_lines(Path(folder, "articles.jsonl").read_text())[:300]:
            sentences = parser.parse_article(record).sentences
            for n, sentence in enumerate(sentences):
                for name, outcome in trials(sentence, sentences[n + 1 : n + 6]):
                    outcomes[name].append(outcome)
        for name, each in outcomes.items():
            print(f"{folder}: {name}: {sum(each):,} of {len(each):,}, {sum(each) / len(each):.2%}")


if __name__ == "__main__":
    main(*sys.argv[1:])
