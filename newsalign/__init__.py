"""Tell which topics and sentences of a news article each reader comment is about.

    import newsalign

    results = newsalign.align("Bus fares rise in May. The library closes.", ["Another fare rise?"])

`align` aligns comments as the command does. `fit` gives one article's `Model`, which can be read,
and which aligns and explains further comments. `brief` sums comments up for an editor. `evaluate`
and `train` take labelled folders.
Results are dataclasses, so `pandas.DataFrame(results)` makes a table of them.

Only the names in `__all__` are public. docs/guides/python.md is the guide.
"""

from newsalign import _hidden_packages  # noqa: F401  (it must come before the packages it checks)
from worker.library.alignment import Model, align, fit
from worker.library.brief import brief
from worker.library.labelled import evaluate, train
from worker.library.values import (
    AlignedComment,
    ArticleSentence,
    ArticleTopic,
    Explanation,
    FeatureShare,
    Figure,
    SentenceMatch,
    TopicMatch,
    TrainingReport,
)

__all__ = [
    "AlignedComment",
    "ArticleSentence",
    "ArticleTopic",
    "Explanation",
    "FeatureShare",
    "Figure",
    "Model",
    "SentenceMatch",
    "TopicMatch",
    "TrainingReport",
    "align",
    "brief",
    "evaluate",
    "fit",
    "train",
]
