"""What each of Sil et al.'s features would add to a ranker over the default method's features.

    python -m tests.benchmarks.paper_features FOLDER...

One ranker is trained on the links. Each article is ranked by weights trained without it, with the
feature as one more row. SS-PLSA sees all of an article's comments at once, which flatters it.
"""

import sys
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from models.methods import load_method
from models.ranking.regression import Rankings
from models.studies.similarities import FEATURES, similarity
from models.text.words.prose import has_words
from worker.commands.evaluate import WORDNET
from worker.evaluation.folders import read_folders
from worker.evaluation.papers import find_sources
from worker.evaluation.strays import StraySampler
from worker.evaluation.study_runner import as_case
from worker.evaluation.summary import format_table
from worker.evaluation.trials import gather_examples

CANDIDATES = [name for name in FEATURES if name != "eLDA"]
FOLDS = 12  # a folder with more articles has several left out at once


def widened(method, labelled, strays, sources):
    """Each linked comment's features and links, with a row for each candidate: zeros if absent."""
    case = as_case(labelled)
    nothing = np.zeros((len(case.comments), len(case.article.sentences)))
    found = (similarity(name, case, sources) for name in CANDIDATES)
    scores = np.stack([nothing if each is None else each for each in found], axis=1)
    linked = [n for n, links in case.links.items() if links and has_words(case.comments[n])]
    examples = [example for example in gather_examples(method, labelled, strays) if example.links]
    for position, example in zip(linked, examples, strict=True):
        assert example.links == case.links[position]
        yield np.vstack([example.description.features, scores[position]]), sorted(example.links)


def ranks(features, links, groups, folds, added):
    """By group, the place of each comment's best link. The groups count equally in training."""
    rankings, size = Rankings(features, links), len(features[0])
    free = np.append(np.ones(size - len(CANDIDATES), bool), np.isin(CANDIDATES, added))
    names, numbers, counts = np.unique(groups, return_inverse=True, return_counts=True)
    balance, places = len(groups) / len(names) / counts[numbers], np.zeros(len(groups))
    weights = np.zeros(size)
    for fold in range(FOLDS):
        weights = rankings.fit(balance * (folds != fold), np.zeros(size), free, weights)
        for n in np.flatnonzero(folds == fold):
            order = np.argsort(-weights @ features[n], kind="stable")
            places[n] = np.isin(order, links[n]).argmax()
    return {name: places[numbers == n] for n, name in enumerate(names)}


def main(folders):
    method, articles = load_method(), [each for each in read_folders(folders) if each.links]
    strays, sources = StraySampler(articles), find_sources(WORDNET, None, required=True)
    examples = [
        (*example, labelled.group, n % FOLDS)
        for n, labelled in enumerate(articles)
        for example in widened(method, labelled, strays, sources)
    ]
    *columns, folds = zip(*examples, strict=True)
    base = ranks(*columns, np.array(folds), [])
    rows = [["", *(f"{group} hit@{k}" for group in base for k in (1, 3))]]
    rows.append(["None", *(f"{100 * (p < k).mean():.1f}" for p in base.values() for k in (1, 3))])
    for name, added in ({name: [name] for name in CANDIDATES} | {"All": CANDIDATES}).items():
        places = ranks(*columns, np.array(folds), added)
        gains = (100.0 * (places[g] < k) - 100.0 * (base[g] < k) for g in base for k in (1, 3))
        rows.append(
            [f"+ {name}", *(f"{g.mean():+.1f} ± {g.std() / len(g) ** 0.5:.1f}" for g in gains)]
        )
    print(format_table(rows), "± is the gain's standard error over comments.", sep="")


if __name__ == "__main__":
    with threadpool_limits(1):
        main(list(map(Path, sys.argv[1:])))
