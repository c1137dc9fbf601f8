"""The names of the tables of `evaluate --papers`."""

from collections.abc import Sequence
from pathlib import Path

from threadpoolctl import threadpool_limits

from models.studies import wordnet
from models.studies.case import Sources
from producers.errors import FatalError
from worker.evaluation.folders import read_concepts
from worker.evaluation.hou_tables import HouTables
from worker.evaluation.sil_tables import SilTables
from worker.evaluation.study_runner import PaperTable, StudyRunner


def make_tables(names: Sequence[str], runner: StudyRunner) -> dict[str, PaperTable]:
    hou, sil = HouTables(runner), SilTables(runner)
    makers = {
        "hou-4": hou.overall,
        "hou-5": hou.by_article,
        "hou-6": hou.extensions,
        "hou-7": hou.similar_news,
        "hou-8": hou.radii,
        "hou-topics": hou.topic_counts,
        "sil-1": sil.matchers,
        "sil-2": sil.features,
    }
    with threadpool_limits(1):  # sums across threads differ in their last bits
        return {name: make() for name, make in makers.items() if name in names or "all" in names}


def find_sources(folder: Path, concepts: Path | None, *, required: bool) -> Sources:
    """Unless WordNet is `required`, the rows that need it stay empty where it is absent."""
    missing = [name for name in wordnet.FILES if not (folder / name).is_file()]
    if missing and required:
        raise FatalError(f"{folder} does not hold WordNet 3: it has no {', '.join(missing)}.")
    return Sources(None if missing else folder, read_concepts(concepts) if concepts else ())
