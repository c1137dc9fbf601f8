"""Choosing the comments whose placement would teach most about the others."""

from collections.abc import Sequence

from worker.results import AlignmentRecord


def most_instructive(comments: Sequence[AlignmentRecord], limit: int) -> list[AlignmentRecord]:
    """Choose among one article's comments, the best first. Corrected ones are never chosen."""
    open_ones = (c for c in comments if c.via != "editor" and c.status == "aligned")
    return sorted(open_ones, key=lambda c: (abs(c.passage_confidence - 0.5), c.comment_id))[:limit]
