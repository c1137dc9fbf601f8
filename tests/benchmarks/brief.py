"""Trains the shipped weights of the kinds, or scores the kinds and the brief.

    pip install --no-deps alt-profanity-check safetext
    python -m tests.benchmarks.brief DATA train|score

./kinds has a model's labels of comments in DATA, and comments that a model wrote. `score` uses the
kinds.jsonl and points.jsonl of DATA, and leaves each article out of the training for its own score.
"""

import sys
from importlib.metadata import distribution
from pathlib import Path
from zlib import crc32

import joblib
import numpy as np

from models.discussion import kinds
from models.discussion.kind_training import train_kinds
from tests.benchmarks.labels import read

HERE = Path(__file__).with_name("kinds")
FOLDS = 6
LEAST_WEIGHT = 0.5  # Below this, alt-profanity-check's words are mostly innocent.
LISTED_WEIGHT = 1.5  # of a Chinese word, which comes with none: that of a strong English one
TRUST = 4  # the factor on those weights, chosen by cross-validation on ./kinds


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


if __name__ == "__main__":
    rows = labelled(Path(sys.argv[1]))
    kinds.SHIPPED.write_bytes(train(rows).to_bytes())
