"""What an article's readers say: their points, reports of errors, questions and experiences."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import islice
from typing import Literal, NamedTuple

import msgspec

from models.discussion.alike import group_alike
from models.discussion.kinds import load_kinds
from models.discussion.points import Remark, find_points, spellings
from models.discussion.vectors import Terms, cosine, terms_of
from models.text.sentences.own_sentences import LONGEST, SeenSentences, own_sentences
from models.text.words.language import language
from worker.archive.excerpts import excerpt
from worker.archive.search import fold
from worker.results import AlignmentRecord, TopicsRecord

MOST_COMMENTS = 5000  # Only the latest are read, which bounds the time and memory that it takes.
MOST_ERRORS = 10
_MOST_QUESTIONS, _MOST_EXPERIENCES = 5, 3
_TYPICAL = 3  # comments that are shown for a point
_CANDIDATES = 100  # of a kind, the likeliest, whose sentences are read
_CITATIONS = 20  # of a report, the first, each of which is looked for in every sentence
_EXCERPT = 280  # characters
_SHORT = 40  # bytes, or about eight words
# Only a comment under this probability of abuse is quoted. In cross-validation, that left 39% of
# a rough discussion to choose from, and under 1% of those were abusive.
_SAFE = 0.02
# A word with a sign in place of a letter, which is how abuse gets past lists of words.
_DISGUISED = re.compile(r"(?<!\S)[A-Za-z][a-z]*[01345@$*]+[a-z]+\b")
_LIKELY_EXPERIENCE = 0.3  # Above this probability, most were real in cross-validation.
_CITED = re.compile(r"""(?<!\w)["“'‘「]([^"“”「」\n]{3,80}?)["”'’」](?!\w)|“([^“”\n]{2,80})”""")

Addressed = Literal["point", "question"]  # Each is known by the id of any of its comments.


class Point(msgspec.Struct):
    name: str
    comment_ids: list[str]  # the most typical first
    typical: dict[str, str]  # excerpts by their comments' ids, the most typical first
    sentence: int | None  # the id of its passage, if it has one
    is_new: bool
    keywords: Terms
    words: list[str]  # its main keywords, as readers spell them


class Group(msgspec.Struct):
    """Comments that ask one question, report one error or tell one experience."""

    comment_ids: list[str]
    excerpts: list[str]  # one from each
    sentence: int | None
    sureness: float  # of them all together


class Findings(msgspec.Struct):
    points: list[Point]
    errors: list[Group]
    questions: list[Group]
    experiences: list[Group]

    def groups(self, kind: Addressed) -> list[list[str]]:
        found: Sequence[Point | Group] = self.points if kind == "point" else self.questions
        return [each.comment_ids for each in found]

    def nearest_point(self, text: str, tag: str) -> list[str]:
        """The comments of the point that has this name, or else the most of its words."""
        terms = terms_of(text[:LONGEST], language(tag))
        scored = [
            ((p.name == text) + cosine(terms, p.keywords), p.comment_ids) for p in self.points
        ]
        return max((pair for pair in scored if pair[0]), default=(0, []))[1]


class _Saying(NamedTuple):
    comment: AlignmentRecord
    sentence: str  # the one that has the kind
    text: str  # that sentence in its context
    sureness: float


class Reading:
    """What it finds depends on these records alone, and not on their order."""

    def __init__(self, article: TopicsRecord, comments: Sequence[AlignmentRecord]) -> None:
        self._article, self._language = article, language(article.language)
        self._sentences = [article.title, *(sentence.text for sentence in article.sentences)]
        # Ids that count up are in order too. A double post counts once.
        ordered = sorted(comments, key=lambda c: (_time(c), len(c.comment_id), c.comment_id))
        firsts: dict[str, AlignmentRecord] = {}
        for comment in ordered:
            firsts.setdefault(" ".join(comment.text.lower().split()), comment)
        self._comments = [*map(_with_kinds, firsts.values())]

    def findings(self) -> Findings:
        return Findings(self.points(), self.errors(), self.questions(), self.experiences())

    def points(self) -> list[Point]:
        # A correction may say that a comment makes no point.
        comments = [c for c in self._comments if c.point or not c.point_by]
        barred = {c.point for c in comments if self._is_named_by_abuse(c)}
        remarks = [
            Remark(c.text, is_quotable(c), c.point if c.point and c.point not in barred else None)
            for c in comments
        ]
        points = []
        for point in find_points(self._sentences, remarks, self._language):
            members = [comments[index] for index in point.members]
            typical = [*point.excerpts.items()][:_TYPICAL]
            sentence = _shared_pin(members)
            points.append(
                Point(
                    name=excerpt(point.name, _EXCERPT),
                    comment_ids=[comment.comment_id for comment in members],
                    typical={comments[i].comment_id: excerpt(s, _EXCERPT) for i, s in typical},
                    sentence=sentence,
                    is_new=point.is_new and sentence is None,
                    keywords=point.keywords,
                    words=spellings(point, self._language),
                )
            )
        return points

    def errors(self) -> list[Group]:
        """Reports on one sentence are one group, and others go together if they are alike."""
        merged: dict[int | str, tuple[int | None, list[_Saying]]] = {}
        for group in self._alike(self._sayings("error")):
            cited = (self._cited_sentence(each.comment.text) for each in group)
            sentence = next((id for id in cited if id is not None), None)
            sentence = _shared_pin(c for c, *_ in group) if sentence is None else sentence
            key = group[0].comment.comment_id if sentence is None else sentence
            merged.setdefault(key, (sentence, []))[1].extend(group)
        return _foremost(MOST_ERRORS, (_group(own, sentence) for sentence, own in merged.values()))

    def questions(self) -> list[Group]:
        groups = self._alike(
            [s for s in self._sayings("question") if "error" not in s.comment.kinds]
        )
        return _foremost(
            _MOST_QUESTIONS, (_group(g, _shared_pin(c for c, *_ in g)) for g in groups)
        )

    def experiences(self) -> list[Group]:
        """An experience is a story, so it is told from its beginning."""
        likeliest = self._likeliest("experience")[:_MOST_EXPERIENCES]
        tellers = [c for c in likeliest if c.kind_scores["experience"] >= _LIKELY_EXPERIENCE]
        texts = (_joined(own_sentences(c.text, self._language.code)) for c in tellers)
        return [
            _group([_Saying(comment, text, text, 1)], _shared_pin([comment]))
            for comment, text in zip(tellers, texts, strict=True)
            if text
        ]

    def _is_named_by_abuse(self, comment: AlignmentRecord) -> bool:
        """A name that was given to several comments may be a sentence of one of them."""
        if not (comment.point and "abusive" in comment.kinds):
            return False
        return comment.point in own_sentences(comment.text, self._language.code)

    def _likeliest(self, kind: str) -> list[AlignmentRecord]:
        pending = (c for c in self._comments if not (kind == "error" and c.resolved))
        having = [c for c in pending if kind in c.kinds and is_quotable(c)]
        return sorted(having, key=lambda comment: -comment.kind_scores[kind])[:_CANDIDATES]

    def _sayings(self, kind: str) -> list[_Saying]:
        sayings, classifier = [], load_kinds()
        for comment in self._likeliest(kind):
            sentences = own_sentences(comment.text, self._language.code, with_code=kind == "error")
            own = [text for text in sentences if text not in self._quoted]
            if scores := [classifier.scores(text)[kind] for text in own]:
                best = scores.index(max(scores))
                sureness = comment.kind_scores[kind] * (1 if comment.kinds_by else scores[best])
                text = _in_context(own, best, kind)
                sayings.append(_Saying(comment, own[best], text, sureness))
        return sorted(sayings, key=lambda saying: -saying.sureness)

    @cached_property
    def _quoted(self) -> SeenSentences:
        return SeenSentences(self._sentences)

    @cached_property
    def _folded(self) -> dict[int, str]:
        return {sentence.id: fold(sentence.text) for sentence in self._article.sentences}

    def _alike(self, sayings: list[_Saying]) -> list[list[_Saying]]:
        groups = group_alike([saying.sentence for saying in sayings], self._language)
        return [[sayings[index] for index in group] for group in groups]

    def _cited_sentence(self, report: str) -> int | None:
        """The only sentence that has some words which the report puts in quotation marks."""
        for match in islice(_CITED.finditer(report[:LONGEST]), _CITATIONS):
            words = fold(match[1] or match[2])
            cited = rf"(?<![a-z]){re.escape(words)}(?![a-z])"
            having = [id for id, s in self._folded.items() if words in s and re.search(cited, s)]
            if len(having) == 1:
                return having[0]
        return None


def is_quotable(comment: AlignmentRecord) -> bool:
    if "abusive" in comment.kinds or comment.kind_scores.get("abusive", 0) >= _SAFE:
        return False
    # A report of an error often spells out code or a typo.
    return bool(comment.kinds_by) or "error" in comment.kinds or not _DISGUISED.search(comment.text)


def _with_kinds(comment: AlignmentRecord) -> AlignmentRecord:
    """A record from before there were kinds gets them here."""
    if comment.kind_scores:
        return comment
    scores = load_kinds().scores(comment.text)
    return msgspec.structs.replace(comment, kinds=load_kinds().kinds(scores), kind_scores=scores)


def _time(comment: AlignmentRecord) -> float:
    return comment.created_at.timestamp() if comment.created_at else float("-inf")


def _in_context(sentences: list[str], best: int, kind: str) -> str:
    """A report goes on with what follows it. A short question needs the sentence before."""
    if kind == "error":
        return _joined(sentences[best:])
    longer = _joined(sentences[max(best - 1, 0) : best + 1])
    is_short = len(sentences[best].encode()) < _SHORT
    return longer if is_short and len(longer) <= _EXCERPT else sentences[best]


def _joined(sentences: list[str]) -> str:
    return re.sub("(?<=[。！？]) ", "", " ".join(sentences))


def _group(sayings: list[_Saying], sentence: int | None) -> Group:
    ids = [saying.comment.comment_id for saying in sayings]
    excerpts = [excerpt(saying.text, _EXCERPT) for saying in sayings]
    return Group(ids, excerpts, sentence, sum(saying.sureness for saying in sayings))


def _foremost(most: int, groups: Iterable[Group]) -> list[Group]:
    return sorted(groups, key=lambda group: (-len(group.comment_ids), -group.sureness))[:most]


def _shared_pin(comments: Iterable[AlignmentRecord]) -> int | None:
    """The sentence to which most of them are pinned, if at least a third are."""
    pins = [c.sentences[0].id if c.scope == "passage" and c.sentences else None for c in comments]
    commonest = Counter(id for id in pins if id is not None).most_common(1)
    return next((id for id, count in commonest if 3 * count >= len(pins)), None)
