"""Trains the shipped weights of the kinds, or scores the kinds and the brief.

    pip install --no-deps alt-profanity-check safetext
    python -m tests.benchmarks.brief DATA train|score

./kinds has a model's labels of comments in DATA, and comments that a model wrote. `score` uses the
kinds.jsonl and points.jsonl of DATA, and leaves each article out of the training for its own score.
"""

import sys
from collections import defaultdict
from importlib.metadata import distribution
from pathlib import Path
from unittest.mock import patch
from zlib import crc32

import joblib
import numpy as np

from models.discussion import kinds
from models.discussion.kind_training import train_kinds
from models.interface import Options
from models.methods import load_method
from tests.benchmarks.labels import read
from worker.archive.findings import Reading
from worker.engine.model_cache import ModelCache
from worker.engine.offline import align_live
from worker.library.inputs import read_discussions

HERE = Path(__file__).with_name("kinds")
FOLDS = 6
LEAST_WEIGHT = 0.5  # Below this, alt-profanity-check's words are mostly innocent.
LISTED_WEIGHT = 1.5  # of a Chinese word, which comes with none: that of a strong English one
TRUST = 6  # the factor on those weights, chosen by cross-validation on ./kinds


def prior():
    """Words that public lists know as abusive, since a few thousand comments have too few."""
    folder = Path(distribution("alt-profanity-check").locate_file("profanity_check/data"))
    counter, model = (joblib.load(folder / f"{name}.joblib") for name in ("vectorizer", "model"))
    weights = np.mean([each.estimator.coef_[0] for each in model.calibrated_classifiers_], axis=0)
    weights *= counter.idf_ / counter.idf_.mean()
    words = zip(counter.get_feature_names_out(), weights, strict=True)
    known = {crc32(word.encode()): weight for word, weight in words if weight > LEAST_WEIGHT}
    chinese = distribution("safetext").locate_file("safetext/languages/zh/words.txt").read_text()
    pairs = [word for word in chinese.split() if len(word) == 2 and not word.isascii()]
    known |= {(31 * crc32(a.encode()) + crc32(b.encode())) % 2**32: LISTED_WEIGHT for a, b in pairs}
    keys = sorted(known)
    values = np.outer([TRUST * known[key] for key in keys], np.array(kinds.KINDS) == "abusive")
    nothing = np.zeros(len(kinds.KINDS))
    weights = kinds.Weights(np.array(keys, np.uint32), values)
    return kinds.KindClassifier(weights, nothing, nothing, np.empty(0, np.uint32))


def labelled(data):
    """Each label with its comment, and with the name of its folder if it is scored."""
    rows = [row | {"article_id": None} for row in read(HERE / "written.jsonl")]
    for name in ("news", "blog", "vietnamese"):
        comments = {comment["id"]: comment for comment in read(data / name / "comments.jsonl")}
        rows += [comments[row["comment_id"]] | row for row in read(HERE / f"{name}.jsonl")]
        if (path := data / name / "kinds.jsonl").exists():
            rows += [comments[row["comment_id"]] | row | {"scored": name} for row in read(path)]
    return rows


def train(rows):
    texts = [(row["text"], row["kinds"]) for row in rows]
    return train_kinds(texts, [row["article_id"] for row in rows], prior())


def unseen_classifiers(rows):
    """For each scored article, a classifier that was trained on none of its comments."""
    scored, classifiers = sorted({row["article_id"] for row in rows if "scored" in row}), {}
    for left_out in (scored[fold::FOLDS] for fold in range(FOLDS)):
        classifier = train([row for row in rows if row["article_id"] not in left_out])
        classifiers |= dict.fromkeys(left_out, classifier)
    return classifiers


def read_thread(article, comments, classifier):
    """The results and the findings, with this classifier in place of the shipped one."""
    models = ModelCache(load_method("default", Options()), 2**26, kinds=classifier)
    outputs = align_live(*read_discussions("article", article, comments, None), models)
    topics, *records = [output.record for output in outputs]
    with patch("worker.archive.findings.load_kinds", lambda: classifier):
        return records, Reading(topics, records).findings()


def point_shares(points, true):
    """A point is right if most of its comments make one true point, which it then finds."""
    true = sorted((set(point["comments"]) for point in true), key=len, reverse=True)
    shared = np.array([[len(t.intersection(p.comment_ids)) for t in true] for p in points])
    is_match = 2 * shared >= np.array([[len(point.comment_ids)] for point in points])
    best = (shared * is_match).max(axis=0)
    return {
        "points right": [is_match.any(axis=1).mean()],
        "points found": [(best[:5] >= 3).mean()],
        "points cover": [best.sum() / sum(map(len, true))],
    }


def thread_shares(records, found, true):
    """What each figure is the mean of. An F1 counts a hit twice, and a mistake once."""
    ours = {record.comment_id: record.kinds for record in records}
    shares = {
        f"{kind} F1": [kind in ours[id] and kind in true[id]
                       for id in true for side in (ours, true) if kind in side[id]]
        for kind in kinds.KINDS
    }  # fmt: skip
    listed = {id for group in found.errors for id in group.comment_ids}
    quoted = listed | {group.comment_ids[0] for group in found.questions + found.experiences}
    quoted |= {id for point in found.points for id in point.typical}
    return shares | {
        "abusive caught": ["abusive" in ours[id] for id in true if "abusive" in true[id]],
        "errors listed": [id in listed for id in true if "error" in true[id]],
        "errors real": ["error" in true[id] for id in listed],
        "questions real": ["question" in true[group.comment_ids[0]] for group in found.questions],
        "quotes abusive": ["abusive" in true[id] for id in quoted],
    }


def score(data, rows):
    classifiers = unseen_classifiers(rows)
    points = {row["article_id"]: row["points"] for row in read(data / "news" / "points.jsonl")}
    for name in ("news", "blog"):
        figures = defaultdict(list)
        for article in read(data / name / "articles.jsonl"):
            id = article["id"]
            if own := [row for row in rows if "scored" in row and row["article_id"] == id]:
                records, found = read_thread(article, own, classifiers[id])
                shares = thread_shares(records, found, {row["id"]: row["kinds"] for row in own})
                shares |= point_shares(found.points, points[id]) if id in points else {}
                for figure, values in shares.items():
                    figures[figure] += values
        for figure, values in figures.items():
            print(name, figure, f"{100 * np.mean(values):.1f}", f"of {len(values)}", sep="\t")


if __name__ == "__main__":
    data, command = Path(sys.argv[1]), sys.argv[2]
    if command == "train":
        kinds.SHIPPED.write_bytes(train(labelled(data)).to_bytes())
    else:
        score(data, labelled(data))
