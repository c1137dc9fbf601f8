"""A comparison's figures in percent: as JSON, and as text."""

import math
from collections.abc import Collection, Iterator, Sequence
from statistics import fmean
from typing import Any

from models import judgements, measures
from models.ranking.training import FEWEST_LABELS
from worker.evaluation.comparison import CrossValidation, MethodScores
from worker.evaluation.trials import ArticleScores

_THRESHOLDS = [tenths / 10 for tenths in range(10)]
_ABLATION_FIGURES = (
    "pin right", "pin found", "passage@1", "topics right", "scope F1", "hit@1", "hit@3", "F1",
    "cover", "refused",
)  # fmt: skip

_ADVICE = {
    "for_pin_precision": "--min-passage-confidence {min_passage_confidence} pins {pinned}% of the "
    "judged comments, and {pin_right}% of those pins are right.",
    "for_precision": "--min-confidence {min_confidence} gives a precision of {precision}%, and "
    "answers {coverage}% of the labelled comments.",
}
_NO_THRESHOLD = f"no threshold gives that precision on {measures.FEWEST_ANSWERS} comments or more."
_TABLES = {
    "passage": "the passage ranker",
    "story": "the story ranker",
    "scope": "the scope",
    "confidence": "`confidence`",
    "pin": "`passage_confidence`",
}

Summary = dict[str, Any]


def summarise(
    column: MethodScores, precision: float | None, pin_precision: float | None
) -> Summary:
    answers = [answer for article in column.links for answer in article.answers]
    verdicts = [verdict for article in column.articles for verdict in article.verdicts]
    bounds = measures.intervals(column.articles, _measure)
    summary = {
        "method": column.method,
        "group": column.group,
        "articles": len(column.articles),
        "labelled": len(answers),
        "judged": len(verdicts),
        "figures": {name: percent(value) for name, value in _measure(column.articles).items()},
        "intervals": {name: list(map(percent, pair)) for name, pair in bounds.items()},
        "thresholds": [_point(measures.at_threshold(answers, t)) for t in _THRESHOLDS if answers],
        "pin_thresholds": [
            _point(judgements.pins_at(verdicts, t)) for t in _THRESHOLDS if verdicts
        ],
    }
    if precision is not None and answers:
        summary["for_precision"] = _point(measures.reaching(answers, precision))
    if pin_precision is not None and verdicts:
        summary["for_pin_precision"] = _point(judgements.pins_reaching(verdicts, pin_precision))
    return summary


def percent(share: float) -> float | None:
    return None if math.isnan(share) else round(100 * share, 1)


def _measure(articles: Sequence[ArticleScores]) -> dict[str, float]:
    """The figures for each kind of label that the articles have."""
    figures: dict[str, float] = {}
    if verdicts := [verdict for article in articles for verdict in article.verdicts]:
        figures |= judgements.comment_figures(verdicts)
    if outlines := [article.outline for article in articles if article.outline]:
        figures |= {name: fmean(outline[name] for outline in outlines) for name in outlines[0]}
    if links := [article.links for article in articles if article.links]:
        figures |= measures.figures(links)
    return figures


def _point(point: measures.Point | judgements.PinPoint | None) -> dict[str, float | None] | None:
    """Give the point's shares in percent, but leave its first field, the threshold, as it is."""
    if point is None:
        return None
    shares = {name: percent(share) for name, share in point._asdict().items()}
    return shares | {point._fields[0]: point[0]}


def as_text(methods: Sequence[Summary], ablations: Sequence[Summary]) -> Iterator[str]:
    for group in dict.fromkeys(summary["group"] for summary in methods):
        columns = [summary for summary in methods if summary["group"] == group]
        counts = {"articles": "articles", "labelled": "labels", "judged": "judgements"}
        sizes = (f"{columns[0][key]:,} {name}" for key, name in counts.items() if columns[0][key])
        yield f"{group}: {', '.join(sizes)}\n"
        yield _figures(columns)
        if columns[0]["judged"]:
            heads = {"pinned": "pinned", "pin_right": "pin right"}
            yield _thresholds(columns, "pin_thresholds", "--min-passage-confidence", heads)
        if columns[0]["labelled"]:
            heads = {
                "coverage": "coverage",
                "precision": "P",
                "sentence_precision": "P of sentence",
            }
            yield _thresholds(columns, "thresholds", "--min-confidence", heads)
        for column in columns:
            for key in [key for key in _ADVICE if key in column]:
                advice = _ADVICE[key].format(**column[key]) if column[key] else _NO_THRESHOLD
                yield f"{column['method']}: {advice}\n"
        if parts := [summary for summary in ablations if summary["group"] == group]:
            names = [name for name in _ABLATION_FIGURES if name in columns[0]["figures"]]
            rows = [[s["method"], *(s["figures"][n] for n in names)] for s in [*columns, *parts]]
            yield format_table([["", *names], *rows])


def _figures(columns: Sequence[Summary]) -> str:
    def cell(column: Summary, name: str) -> str | None:
        (low, high), value = column["intervals"][name], column["figures"][name]
        return None if value is None else f"{value} {f'({low}–{high})':>13}"

    rows = [[name, *(cell(column, name) for column in columns)] for name in columns[0]["figures"]]
    return format_table([["percent (95% interval)", *(c["method"] for c in columns)], *rows])


def _thresholds(columns: Sequence[Summary], key: str, flag: str, heads: dict[str, str]) -> str:
    first, *others = heads.values()
    head = [cell for column in columns for cell in (f"{column['method']}: {first}", *others)]
    rows = [
        [threshold, *(column[key][n][name] for column in columns for name in heads)]
        for n, threshold in enumerate(_THRESHOLDS)
    ]
    return format_table([[flag, *head], *rows])


def describe_training(kept: Collection[str], checked: CrossValidation | None) -> str:
    """`kept` names the tables of weights that the labels could not move."""
    parts = [part for table, part in _TABLES.items() if table in kept]
    if not parts:
        return _describe_check(checked)
    is_all = len(parts) == len(_TABLES)
    what = "all the weights" if is_all else f"the weights of {', '.join(parts)}"
    warning = (
        f"The labels are too few or too one-sided, so {what} stay as shipped. Training needs "
        f"{FEWEST_LABELS} labels of each outcome, among them comments that were placed rightly."
    )
    return warning if is_all else f"{warning}\n{_describe_check(checked)}"


def _describe_check(checked: CrossValidation | None) -> str:
    if checked is None:
        return (
            "Fewer than two articles have labels that name a sentence, so the new weights could "
            "not be checked on another."
        )
    comments, shipped, trained = checked
    verdict = "did better" if trained > shipped else "did no better, so keep the shipped ones"
    return (
        f"On articles left out of their training, the new weights put a right sentence first for "
        f"{trained / comments:.1%} of {comments:,} comments, and the shipped weights for "
        f"{shipped / comments:.1%}. The new weights {verdict}."
    )


def format_table(rows: Sequence[Sequence[object]]) -> str:
    """Align the first column to the left and the others to the right. None is shown as a dash."""
    cells = [["-" if cell is None else str(cell) for cell in row] for row in rows]
    first, *widths = (max(map(len, column)) for column in zip(*cells, strict=True))
    lines = ("   ".join([row[0].ljust(first), *map(str.rjust, row[1:], widths)]) for row in cells)
    return "".join(f"  {line}\n" for line in lines)
