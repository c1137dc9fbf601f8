"""Reading back the files that `align` writes."""

import sqlite3
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from rich.progress import Progress

from producers.errors import FatalError, RejectedError
from producers.files.source import read_lines
from worker.archive.archive import Archive
from worker.archive.discussion import count_orphans, discussions, totals
from worker.results import AlignmentRecord, Result, TopicsRecord, parse_result

_HOPELESS = 20  # bad lines before any good one


def load_results(archive: Archive, alignments: Path, topics: Path, progress: Progress) -> int:
    """Returns the number of bad lines. Files that do not belong together are refused."""
    files = ResultFiles(progress)
    archive.apply(files.read(topics, TopicsRecord))
    archive.apply(files.read(alignments, AlignmentRecord))
    with archive.reading() as db:
        if cause := _mismatch(db):
            raise FatalError(
                f"{alignments} does not go with {topics}: {cause}. "
                "Give the --output and the --topics-output of the same run of `newsalign align`."
            )
    return files.rejected


def _mismatch(db: sqlite3.Connection) -> str | None:
    if count_orphans(db) and not totals(db)[1]:
        return "none of its comments is on an article there"
    # Two sets may use the same ids for different articles.
    query = """SELECT sentence, topic, count(*) FROM comments
               WHERE article = ? AND scope = 'passage' GROUP BY sentence, topic"""
    fitting = Counter[bool]()
    for discussion in discussions(db):
        places = {(sentence.id, sentence.topic) for sentence in discussion.article.sentences}
        for sentence, topic, count in db.execute(query, [discussion.id]):
            fitting[(sentence, topic) in places] += count
    if fitting[False] > fitting[True]:
        return "most of its comments are pinned to sentences that are not there"
    return None


class ResultFiles:
    """Names each bad line on standard error, counts it and goes on."""

    def __init__(self, progress: Progress) -> None:
        self.rejected = 0
        self._progress = progress

    def read(
        self, path: Path, kind: type[TopicsRecord] | type[AlignmentRecord]
    ) -> Iterator[Result]:
        """A file with nothing but bad lines is the wrong file, and stops the command."""
        faults: list[str] = []
        any_good = any_json = False
        for number, line in read_lines(path, self._progress):
            try:
                yield parse_result(line, kind)
                any_good = True
            except RejectedError as error:
                self.rejected += 1
                any_json |= error.reason != "invalid_json"
                faults.append(f"{path}, line {number}: {error.detail}")
            while any_good and faults:
                print(faults.pop(0), file=sys.stderr)
            if len(faults) == _HOPELESS:
                break
        if faults and not any_json:
            raise FatalError(
                f"{faults[0]}. JSON Lines are needed, not a table: run `newsalign align` with "
                "an --output and a --topics-output whose names end in .jsonl."
            )
        if faults:
            raise FatalError(
                f"{faults[0]}. Give the files that `newsalign align` wrote: "
                "first its --output, then its --topics-output."
            )
