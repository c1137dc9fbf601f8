"""What an article's readers raise: the themes that it lacks, and their questions."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice

import msgspec

from models.discussion.questions import find_questions
from models.discussion.themes import Group, find_themes
from models.text.words.language import language
from worker.results import AlignmentRecord, TopicsRecord

TYPICAL = 3  # comments that are shown for a theme
MOST_QUESTIONS = 10
MOST_COMMENTS = 5000  # Only the latest are read, which bounds the time and memory that it takes.
_LONGEST_EXCERPT = 280  # characters


class Theme(msgspec.Struct):
    phrase: str
    comment_ids: list[str]  # the most typical first
    excerpts: list[str] = []  # of the typical comments: the sentence that has the phrase


class Question(msgspec.Struct):
    text: str  # in the words of the first comment
    sentence: int | None  # the id of its passage, if it has one
    comment_ids: list[str]


class ThemesAndQuestions(msgspec.Struct):
    themes: list[Theme]
    questions: list[Question]


def find_themes_and_questions(
    article: TopicsRecord, comments: Sequence[AlignmentRecord]
) -> ThemesAndQuestions:
    """It depends on these records alone, and not on their order."""
    rules = language(article.language)
    sentences = [article.title, *(sentence.text for sentence in article.sentences)]
    # Ids that count up are in order too.
    comments = sorted(comments, key=lambda c: (_time(c), len(c.comment_id), c.comment_id))
    texts = [comment.text for comment in comments]
    themes = [_theme(group, comments) for group in find_themes(sentences, texts, rules)]
    questions = _questions(find_questions(sentences, texts, rules), comments)
    return ThemesAndQuestions(themes, list(islice(questions, MOST_QUESTIONS)))


def _time(comment: AlignmentRecord) -> float:
    return comment.created_at.timestamp() if comment.created_at else float("-inf")


def _theme(group: Group, comments: Sequence[AlignmentRecord]) -> Theme:
    typical = islice(group.members.values(), TYPICAL)
    return Theme(
        phrase=group.text,
        comment_ids=[comments[index].comment_id for index in group.members],
        excerpts=[_around(group.text, sentence) for sentence in typical],
    )


def _around(phrase: str, sentence: str) -> str:
    """The sentence, or the part of a long one that has the phrase."""
    spare = _LONGEST_EXCERPT // 4
    start = 0
    if (place := sentence.lower().find(phrase.lower())) > _LONGEST_EXCERPT - spare:
        start = sentence.find(" ", place - spare, place) + 1 or place - spare
    end = start + _LONGEST_EXCERPT
    if end < len(sentence):
        end = sentence.rfind(" ", end - spare // 4, end) + 1 or end
    return "…" * (start > 0) + sentence[start:end].rstrip() + "…" * (end < len(sentence))


def _questions(groups: list[Group], comments: Sequence[AlignmentRecord]) -> Iterator[Question]:
    """The most asked first. Then those put to the article and not to a reader, surest first."""

    def rank(group: Group) -> tuple[int, bool, float]:
        first = comments[next(iter(group.members))]
        return -len(group.members), first.parent_id is not None, -first.passage_confidence

    listed: set[int] = set()
    for group in sorted(groups, key=rank):
        askers = [comments[index] for index in group.members]
        # Spam asks questions too, but in the same words each time.
        is_wanted = any(c.status == "aligned" for c in askers) or len({*group.members.values()}) > 1
        if is_wanted and not listed.issuperset(group.members):
            listed.update(group.members)
            yield Question(group.text, _passage(askers), [c.comment_id for c in askers])


def _passage(askers: list[AlignmentRecord]) -> int | None:
    """The sentence to which most of them are pinned, if at least a third are."""
    pins = Counter(c.sentences[0].id for c in askers if c.scope == "passage" and c.sentences)
    return next((id for id, count in pins.most_common(1) if 3 * count >= len(askers)), None)
