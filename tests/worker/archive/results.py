"""Made-up output records, so that the page's tests depend on no method."""

from models.discussion.kinds import KINDS
from tests.commands import newsalign, write_lines

SENTENCES = ["Bus fares rise in May.", "Passes cost more.", "The library closes.", "Nobody minds."]


def article(id="a", title="Fares rise", sentences=SENTENCES, language="en"):
    """Two sentences to a topic. Sentence ids begin at 10, so that none is also an index."""
    return {
        "schema": 1, "article_id": id, "article_version": 1, "title": title, "language": language,
        "topics": [
            {"id": 0, "label": "fares, bus", "keywords": ["fares", "bus"]},
            {"id": 1, "label": "library", "keywords": ["library"], "headline": 13},
        ],
        "sentences": [
            {"id": 10 + i, "index": i, "topic": i // 2, "paragraph": i // 2, "text": text}
            for i, text in enumerate(sentences)
        ],
    }  # fmt: skip


def comment(id, text, scores=None, *, hour=None, article_id="a", kinds=(), **fields):
    """`scores` are by sentence id, best first. Without them it is off topic."""
    sentences = [
        {"id": s, "index": s - 10, "topic": (s - 10) // 2, "score": score}
        for s, score in (scores or {}).items()
    ]
    topics = {}
    for sentence in sentences:
        topics.setdefault(sentence["topic"], {"id": sentence["topic"], "score": sentence["score"]})
    return {
        "schema": 1, "comment_id": id, "article_id": article_id, "article_version": 1,
        "status": "aligned" if scores else "off_topic", "via": "text", "confidence": 0.5,
        "topics": list(topics.values()), "sentences": sentences, "model": "made-up/1",
        "text": text, "parent_id": None, "kinds": list(kinds),
        "kind_scores": {kind: float(kind in kinds) for kind in KINDS},
        "created_at": None if hour is None else f"2025-03-04T{hour:02}:30:00Z",
    } | fields  # fmt: skip


def removal(comment_id=None, article_id="a"):
    named = {"comment_id": comment_id} if comment_id else {}
    return {"schema": 1, "article_id": article_id, "status": "removed", **named}


COMMENTS = [
    comment("fair", "Fair enough.", {10: 0.4}, hour=7),
    comment("dear", "Far too dear.", {10: 0.9, 11: 0.3}, hour=8),
    comment("both", "No bus to any library.", {12: 0.7, 10: 0.2, 13: 0.1}, hour=9),  # 13 is weak
    comment("reply", "Agreed.", {10: 0.3}, hour=10, parent_id="dear"),
    comment("pool", "What about the pool? Pools and fares, maybe!", hour=11),
    comment("pools", "Reopen both pools, never mind fares, maybe.", hour=12),
    comment("spam", "Cheap watches", hour=13),
]
STORY = comment("story", "A sad day for Évry.", {11: 0.2}, hour=14, scope="story")
# Enough, among other comments, for a point that the article lacks and for a question.
RAISING = [
    comment(f"t{number}", text, {10: 0.1}, scope="story")
    for number, text in enumerate([
        "The new football stadium swallowed the money, thanks to the developers.",
        "Blame the football stadium and its developers.",
        "Developers got their football stadium, and we got the bill.",
        "Nobody wanted a football stadium except the developers.",
        "Sell the football stadium back to the developers.",
    ])
] + [
    comment("q1", "Where will the library books go?", {12: 0.9}, kinds=["question"]),
    comment("q2", "So where will all the library books go?", {12: 0.8}, kinds=["question"]),
]  # fmt: skip
REPORTS = [
    comment("e1", 'It says "in May", but that should be June.', kinds=["error"]),
    comment("e2", 'You have the wrong month with "rise in May".', kinds=["error"]),
]


def report(folder, articles, comments):
    """Run `newsalign report`, into the folder's `site`."""
    alignments = write_lines(folder / "alignments.jsonl", comments)
    topics = write_lines(folder / "topics.jsonl", articles)
    return newsalign("report", alignments, topics, "--output", folder / "site")
