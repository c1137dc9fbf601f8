"""An imagined editor, who corrects some of each article's judged comments before it is scored."""

import random
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from worker.evaluation.folders import LabelledArticle


class Editor(NamedTuple):
    examples: int = 0  # judged comments of each article that the editor looks at
    mistakes: bool = False  # whether only the misplaced ones among them are corrected
    seed: int = 0

    def draw(self, articles: Sequence[LabelledArticle]) -> list[LabelledArticle]:
        """Set those comments apart, so that only the others are scored. Links are left out."""
        if not self.examples:
            return list(articles)
        generators = defaultdict[Path, random.Random](lambda: random.Random(self.seed))
        drawn = []
        for labelled in sorted(articles, key=lambda each: (each.folder, each.article.id)):
            judged = list(labelled.judgements.items())
            generators[labelled.folder].shuffle(judged)
            seen, others = dict(judged[: self.examples]), dict(judged[self.examples :])
            if others:
                drawn.append(replace(labelled, links={}, judgements=others, examples=seen))
        return drawn
