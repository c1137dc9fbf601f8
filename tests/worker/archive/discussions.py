"""A made-up discussion with one point and one common question."""

from tests.worker.archive.results import article, comment

STORY = article()
FERRY = [
    "The study was paid for by Northern Ferry Holdings, which lobbies for the harbour contract.",
    "No word on Northern Ferry Holdings and its harbour contract.",
    "Ask who lobbies for Northern Ferry Holdings at the town hall.",
    "Of course the NFH lobbies hard, with a contract at stake.",
    "Follow the money to NFH and the harbour.",
]
CHATTER = [
    "My rent doubled last winter.",
    "Drivers deserve better wages.",
    "I walk everywhere these days.",
    "Pensioners will suffer most.",
    "The timetable is a joke.",
    "Students cannot afford lunch.",
    "Parking is impossible downtown.",
    "Our mayor never listens.",
    "Potholes wrecked my bicycle.",
    "Nurses work night shifts.",
    "Groceries keep getting dearer.",
    "Tourists crowd the pavements.",
]
ASKS = {"kinds": ["question"]}
POOL = [
    comment("q0", "Sad news. When will the library reopen?", {12: 0.9}, hour=7, **ASKS),
    comment("q1", "Will the library ever reopen?", {12: 0.8}, hour=8, **ASKS),
    comment(
        "q2", "So is the library reopening?! We need it.", {12: 0.5}, hour=9, scope="story", **ASKS
    ),
]


def discussion(texts, **fields):
    """Comments about the story, whose ids count from 0."""
    return [comment(str(n), t, {10: 0.5}, scope="story", **fields) for n, t in enumerate(texts)]
