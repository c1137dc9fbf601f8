"""Choosing the comments whose placement would teach most about the others."""

import heapq
from collections import defaultdict
from collections.abc import Sequence

from worker.results import AlignmentRecord


def most_instructive(comments: Sequence[AlignmentRecord], limit: int) -> list[AlignmentRecord]:
    """Choose among one article's comments, the best first. Corrected ones are never chosen.

    A comment teaches most if its pin is in doubt, many others may be about the same sentence, and
    few comments have been placed or chosen there yet.
    """
    answered = defaultdict[int | None, int](int)
    by_sentence = defaultdict[int | None, list[AlignmentRecord]](list)
    for comment in comments:
        sentence = comment.sentences[0].id if comment.sentences else None
        if comment.via in ("editor", "reviewer"):
            answered[sentence] += 1
        elif comment.status != "empty":
            by_sentence[sentence].append(comment)

    scored = []
    for sentence, own in by_sentence.items():
        crowd = sum(comment.passage_confidence for comment in own)
        own.sort(key=lambda comment: (-_doubt(comment), comment.comment_id))
        for place, comment in enumerate(own, 1 + answered[sentence]):
            scored.append((-_doubt(comment) * crowd / place, comment.comment_id, comment))
    return [comment for *_, comment in heapq.nsmallest(limit, scored)]


def _doubt(comment: AlignmentRecord) -> float:
    return comment.passage_confidence * (1 - comment.passage_confidence)
