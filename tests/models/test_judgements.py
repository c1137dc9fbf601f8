"""The figures on judgements and outlines, worked out by hand."""

import pytest
from sklearn.metrics import adjusted_rand_score

from models.judgements import Subject, Verdict, comment_figures, outline_figures, pins_reaching

VERDICTS = [
    Verdict("passage", "passage", 0.95, True, [True, False]),
    Verdict("passage", "story", 0.35, True, [True]),
    Verdict("passage", "none", 0, False, []),
    Verdict("story", "passage", 0.65, False, [False]),
    Verdict("none", "none", 0, False, []),
]


def test_figures_of_comments():
    assert comment_figures(VERDICTS) == pytest.approx(
        {
            "pinned": 2 / 5, "pin right": 1 / 2, "pin found": 1 / 3, "passage@1": 2 / 3,
            "topics right": 1 / 3, "scope F1": (2 / 5 + 0 + 2 / 3) / 3, "none F1": 2 / 3,
            "not refused": 3 / 4, "pin calibration error": (0.05 + 0.65 + 0.65) / 3,
        }
    )  # fmt: skip
    assert pins_reaching(VERDICTS * 20, 0.9) == (0.66, 1 / 5, 1)
    assert pins_reaching(VERDICTS * 19, 0.9) is None  # too few pins to tell


def test_figures_of_an_outline():
    subjects = [
        Subject([0, 1, 2], ["Higher bus fares"]),
        Subject([3, 4], ["市立图书馆", "closure"]),
    ]
    labels = {0: "bus fare, us, closure", 1: "图书馆, closures"}
    assert outline_figures([0, 0, 1, 1, 1, 1], labels, subjects) == pytest.approx(
        {"sections": adjusted_rand_score([0, 0, 1, 1, 1], [0, 0, 0, 1, 1]), "label terms": 3 / 5}
    )
