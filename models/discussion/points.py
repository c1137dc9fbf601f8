"""Points: groups of comments that say one thing, each named by a sentence of theirs.

docs/how-it-works/brief.md explains the steps. The constants of grouping were chosen on comments
other than those that are scored.
"""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.sparse import csr_array
from scipy.spatial.distance import squareform

from models.discussion.kinds import Floats
from models.discussion.vectors import (
    PIECE,
    Terms,
    cosine,
    term_matrix,
    terms_of,
    unit_vectors,
    word_terms,
)
from models.text.sentences.own_sentences import SeenSentences, own_sentences, own_text
from models.text.words.language import Language

MOST_POINTS = 8
FEWEST_COMMENTS = 3
MOST_CLUSTERED = 800  # The cost grows with the cube of this. Other comments then join the groups.

_CUT = 1.7  # Groups merge while their likeness is this many standard deviations above the mean.
# The mean cosine of two members, times the root of their number, must reach this. Below it, most
# groups are made by chance.
_COHESION = 0.22
_SAME = 0.55  # the cosine of two groups' words. Distinct points reached 0.5 at most.
_NAMED_FROM = 12  # comments, the most typical
_TYPICAL = 0.5  # A sentence with less than this share of the best one's score is a poor example.
_KEYWORDS = 5
_KNOWN = 0.25  # A point is new if the article has less than this share of its keywords' weight.
_NAME_BYTES = 30, 90  # A sentence of this size can stand alone, and is read at a glance.
_CLAUSE = re.compile(r"[^，；\s](?:[^，；\s]|(?<=[!-~])\s)*")
_EMOTICON = re.compile(r"\[\w{1,8}\]|(?<!\w):\w+:")  # as comment systems spell them


class Remark(NamedTuple):
    text: str
    is_quotable: bool
    point: str | None = None  # the name that an editor or the reviewer gave it


class Point(NamedTuple):
    name: str
    members: list[int]  # the most typical first
    excerpts: dict[int, str]  # a sentence from each of the typical members that can be quoted
    keywords: Terms
    is_new: bool


def find_points(
    article: Sequence[str], remarks: Sequence[Remark], language: Language
) -> list[Point]:
    """The largest comes first."""
    texts = (_EMOTICON.sub(" ", own_text(remark.text)) for remark in remarks)
    terms, columns = term_matrix(terms_of(text, language) for text in texts)
    if np.count_nonzero(np.diff(terms.indptr)) < FEWEST_COMMENTS:
        return []
    vectors = unit_vectors(terms)
    known, points = terms_of(" ".join(article), language), []
    for name, members in _with_given_names(_merged(_clusters(vectors), terms), remarks):
        centre, typicality = _centre(vectors[members])
        members = [members[place] for place in np.argsort(-typicality, kind="stable")]
        weights = {columns[column]: float(centre[column]) for column in centre.nonzero()[0]}
        typical = [index for index in members if remarks[index].is_quotable][:_NAMED_FROM]
        gist = weights | terms_of(name or "", language)  # A given name's words weigh the most.
        said = _best_sentences({i: remarks[i].text for i in typical}, gist, article, language)
        if name := name or next(iter(said.values()), None):
            keywords: Terms = dict(Counter(_stems(weights)).most_common(_KEYWORDS))
            shared = sum(weight**2 for stem, weight in keywords.items() if stem in known)
            is_new = shared < _KNOWN * sum(weight**2 for weight in keywords.values())
            points.append(Point(name, members, said, keywords, is_new))
        if len(points) == MOST_POINTS:
            break
    return sorted(points, key=lambda point: -len(point.members))


def spellings(point: Point, language: Language) -> list[str]:
    """Its keywords as its excerpts spell them, the weightiest first."""
    words = (word for text in point.excerpts.values() for word in language.words(text))
    spelt = {terms[0][0]: word for word in words if (terms := word_terms(word, language))}
    return [spelt[stem] for stem in point.keywords if stem in spelt]


def _clusters(vectors: csr_array) -> list[list[int]]:
    """Groups by average linkage, the largest and closest first."""
    worded = np.flatnonzero(np.diff(vectors.indptr))
    sample = worded[:: math.ceil(len(worded) / MOST_CLUSTERED)]
    likeness = _likeness(vectors[sample])
    top = likeness.max() + _CUT
    tree = linkage(top - squareform(likeness, checks=False), "average")
    labels = fcluster(tree, top - _CUT, "distance")

    scored = []
    for label in np.flatnonzero(np.bincount(labels) >= FEWEST_COMMENTS):
        own = labels == label
        cohesion = squareform(_cosines(vectors[sample[own]]), checks=False).mean()
        if cohesion * math.sqrt(own.sum()) >= _COHESION:
            closeness = squareform(likeness[np.ix_(own, own)], checks=False).mean()
            scored.append((-own.sum() * math.sqrt(closeness), sample[own].tolist()))
    groups = [members for _, members in sorted(scored)]
    return _joined(groups, np.setdiff1d(worded, sample).tolist(), vectors)


def _cosines(vectors: csr_array) -> Floats:
    cosines: Floats = (vectors @ vectors.T).toarray()
    return cosines


def _likeness(vectors: csr_array) -> Floats:
    """Two comments are also alike if the same others are like them, whatever words they share."""
    likeness = _standardise(_cosines(vectors))
    neighbours = np.maximum(likeness, 0)
    np.fill_diagonal(neighbours, likeness.max(axis=1) + 1e-9)
    neighbours /= np.linalg.norm(neighbours, axis=1, keepdims=True)
    neighbours = neighbours @ neighbours.T
    likeness += _standardise(neighbours)
    return _standardise(likeness)


def _standardise(similarities: Floats) -> Floats:
    """Take out what is due to either comment being like everything, and scale to deviations.

    It works in place, since the matrices are most of the brief's memory.
    """
    np.fill_diagonal(similarities, 0)
    means = similarities.sum(axis=1) / (len(similarities) - 1)
    for part in (means, means[:, None], -means.mean()):
        similarities -= part
    np.fill_diagonal(similarities, 0)
    similarities /= similarities.std() or 1
    return similarities


def _merged(groups: list[list[int]], terms: csr_array) -> list[list[int]]:
    """What most comments say makes none of them unusually alike, so it is split on trifles."""
    kept: list[list[int]] = []
    totals: list[Floats] = []  # of the first groups that are kept, at length 1
    for members in groups:
        total = terms[members].sum(axis=0)
        total /= np.linalg.norm(total)
        same = (own for other, own in zip(totals, kept, strict=False) if total @ other >= _SAME)
        if first := next(same, None):
            first += members
        else:
            kept.append(members)
            totals = [*totals, total][:MOST_POINTS]
    return kept


def _joined(groups: list[list[int]], others: list[int], vectors: csr_array) -> list[list[int]]:
    """Another comment joins the nearest group, if it is as near as a middling member."""
    if groups and others:
        rest, centres = vectors[others], (_centre(vectors[own]) for own in groups)
        nearness = np.array([rest @ centre / np.median(typical) for centre, typical in centres]).T
        for index, row in zip(others, nearness, strict=True):
            if row.max() >= 1:
                groups[row.argmax()].append(index)
    return groups


def _centre(rows: csr_array) -> tuple[Floats, Floats]:
    """The mean of what two or more rows have, and each row's mean cosine with the others."""
    total = rows.sum(axis=0) * (rows.sign().sum(axis=0) > 1)
    own = rows.multiply(rows) @ (total > 0)
    return total / rows.shape[0], (rows @ total - own) / (rows.shape[0] - 1)


def _with_given_names(
    groups: list[list[int]], remarks: Sequence[Remark]
) -> list[tuple[str | None, list[int]]]:
    """A comment with a name makes that point, and so does a group in which it is the commonest."""
    named: defaultdict[str, list[int]] = defaultdict(list)
    for index, remark in enumerate(remarks):
        if remark.point:
            named[remark.point].append(index)
    unnamed: list[tuple[str | None, list[int]]] = []
    for group in groups:
        others = [index for index in group if not remarks[index].point]
        if names := Counter(name for index in group if (name := remarks[index].point)):
            named[names.most_common(1)[0][0]] += others
        else:
            unnamed.append((None, others))
    given = sorted(named.items(), key=lambda pair: -len(pair[1]))
    return [*(pair for pair in given if len(pair[1]) >= FEWEST_COMMENTS), *unnamed]


def _best_sentences(
    comments: dict[int, str], centre: Terms, article: Sequence[str], language: Language
) -> dict[int, str]:
    """The sentence of each comment that would best name the point, with the best of all first."""
    seen, scored = SeenSentences(article), []
    for index, text in comments.items():
        for place, sentence in enumerate(filter(seen.add, _statements(text, language))):
            size, is_question = len(sentence.encode()), sentence.endswith(("?", "？"))
            fit = min(size / _NAME_BYTES[0], 1, _NAME_BYTES[1] / size)
            # A later sentence often leans on the one before it.
            fit *= (0.8 if place else 1) * (0.5 if is_question else 1)
            if likeness := cosine(terms_of(sentence, language), centre):
                scored.append((likeness * fit, index, sentence))
    best: dict[int, str] = {}
    for score, index, sentence in (ranked := sorted(scored, reverse=True)):
        if score >= _TYPICAL * ranked[0][0]:
            best.setdefault(index, sentence)
    return best


def _statements(comment: str, language: Language) -> Iterator[str]:
    """Chinese runs statements together with commas, so a long sentence gives pairs of clauses."""
    for sentence in own_sentences(comment, language.code):
        clauses = [*_CLAUSE.finditer(sentence)]
        if len(clauses) > 2 and len(sentence.encode()) > _NAME_BYTES[1]:
            yield from (sentence[a.start() : b.end()] for a, b in pairwise(clauses))
        else:
            yield sentence


def _stems(terms: Terms) -> Terms:
    return {term: weight for term, weight in terms.items() if not term.startswith(PIECE)}
