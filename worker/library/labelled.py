"""`evaluate` and `train`, on labelled folders."""

from collections.abc import Iterable
from os import PathLike

from rich.progress import Progress

from models.arguments import as_list, check_method
from models.interface import DEFAULT_ENCODER
from models.methods import DEFAULT_METHOD
from worker.evaluation import runs
from worker.evaluation.comparison import Comparison
from worker.evaluation.folders import read_folders
from worker.evaluation.summary import percent, summarise
from worker.library import settings
from worker.library.settings import FilePath
from worker.library.values import Figure, TrainingReport


def evaluate(
    folders: FilePath | Iterable[FilePath],
    *,
    method: str | Iterable[str] = DEFAULT_METHOD,
    encoder: FilePath = DEFAULT_ENCODER,
    weights: FilePath | None = None,
    min_confidence: float | None = None,
    min_passage_confidence: float | None = None,
    hindsight: bool = False,
    leave_one_out: bool = False,
    ablation: bool = False,
) -> list[Figure]:
    """Score one method or several on labelled folders, as `newsalign evaluate` does.

    With `leave_one_out`, each article is scored by weights trained afresh on the others.
    `ablation` does that, and then again without each group of features.
    """
    settings.check_flags(hindsight=hindsight, leave_one_out=leave_one_out, ablation=ablation)
    thresholds = settings.as_thresholds(min_confidence, min_passage_confidence)
    names = [method] if isinstance(method, str) else as_list("method", method, str, "a name")
    for name in names or [names]:
        check_method(name)
    options, leave_out = settings.as_options(weights, encoder), leave_one_out or ablation
    with settings.blaming("weights" if weights else "method"):
        trials = runs.make_trials(
            names, options, thresholds, hindsight=hindsight, leave_out=leave_out
        )
    with settings.blaming("folders"):
        comparison = _comparison(folders)
        columns = comparison.score_all(trials, leave_out=leave_out)
        columns += comparison.ablate(trials) if ablation else []
    return [
        Figure(summary["method"], summary["group"], name, value, *summary["intervals"][name])
        for summary in (summarise(column, None, None) for column in columns)
        for name, value in summary["figures"].items()
    ]


def train(
    folders: FilePath | Iterable[FilePath],
    output: FilePath,
    *,
    method: str = DEFAULT_METHOD,
    encoder: FilePath = DEFAULT_ENCODER,
    from_scratch: bool = False,
) -> TrainingReport:
    """Fit a method's weights to labelled folders and write them, as `newsalign train` does.

    The other functions take the file `output` as their `weights`.
    """
    settings.check_flags(from_scratch=from_scratch)
    check_method(method)
    path = settings.as_path("output", output)
    if path.is_dir() or not path.parent.is_dir():
        raise ValueError(f"`output` must be a file in a folder that exists, not {path}")
    with settings.blaming("method"):
        chosen = runs.trainable_method(method, settings.as_options(None, encoder))
    with settings.blaming("folders"):
        comparison = _comparison(folders)
        weights, checked, verdict = runs.train_and_check(
            comparison, chosen, from_scratch=from_scratch
        )
    path.write_bytes(weights.to_json())
    if checked is None:
        return TrainingReport(path, 0, None, None, verdict)
    comments, shipped, trained = checked
    return TrainingReport(
        path, comments, percent(shipped / comments), percent(trained / comments), verdict
    )


def _comparison(folders: object) -> Comparison:
    given = [folders] if isinstance(folders, str | PathLike) else folders
    items = as_list("folders", given, (str, PathLike), "a path")
    if not items:
        raise ValueError("`folders` is empty")
    paths = [settings.as_path("folders", item) for item in items]
    return Comparison(read_folders(paths), Progress(disable=True))
