"""The default method's topics: sentences that share rare words and stand together.

DCTM alone scatters a topic across an article of a few hundred words, and differently for each seed.
So the topics are found by clustering, and DCTM is then fitted to them.
"""

import math

import numpy as np

from models.arrays import Floats, Ints, compiled
from models.interface import MAX_TOPICS, NO_TOPIC, ArticleText
from models.text.index import Index
from models.topics.analysis import analyse
from models.topics.assignment import renumber, topic_count

TOPICS_PER_ROOT = 0.8  # times the square root of the number of sentences
MOST_TOPICS = 8  # unless the article has more subheadings
LONGEST_SECTION = 12  # A section with up to this many sentences is never divided.
# These are added to the cosine of two sentences.
NEIGHBOUR = 0.5
NEIGHBOUR_DECAY = 4  # the bonus falls by a factor of e over this many sentences
SAME_PARAGRAPH = 0.2
OTHER_SECTION = -100  # so that sections join only when there are too many
_REACH = 20
_MOST_GROUPS = 200  # a longer article starts from runs of sentences, which bounds the time


def divide_into_sections(article: ArticleText) -> list[int]:
    analysis = analyse(article)
    furniture, subheadings = analysis.furniture, analysis.subheadings
    sections = subheadings.cumsum()
    sections = np.maximum(sections, sections[furniture.argmin()])  # a byline alone is no section
    topics = np.array(article.topics, np.int32)
    known, new = int(topics.max()) + 1, topics == NO_TOPIC

    # A group is a run of new sentences that will share a topic whatever else happens.
    sizes = np.bincount(sections, ~furniture)
    is_whole = (sizes <= LONGEST_SECTION) & (len(sizes) > 1)
    opens = ~(is_whole[sections] | furniture)
    opens[1:] &= ~subheadings[:-1]
    opens[furniture.argmin()], opens[0] = False, True
    opens[1:] |= (sections[1:] != sections[:-1]) | ~new[:-1]
    opens &= new
    run = math.ceil(np.count_nonzero(opens) / _MOST_GROUPS) or 1
    groups = np.where(new, known + (opens.cumsum() - 1) // run, topics).astype(np.int32)

    wanted = _usual_topic_count(sizes.sum())
    if len(sizes) > 1:
        shares = np.where(is_whole, 1, np.maximum(np.round(wanted * sizes / sizes.sum()), 2))
        wanted = min(int(shares[sizes > 0].sum()), MAX_TOPICS)
    wanted = topic_count(article.topics, wanted)
    if not analysis.lexicon.specificities.any():
        wanted = max(known, 1)

    paragraphs = np.array(article.paragraphs or [0] * len(topics), np.int32)
    if not paragraphs.any():
        paragraphs = np.arange(len(topics), dtype=np.int32)
    similarity = _similarity(analysis.lexicon, paragraphs, groups)
    members = np.bincount(groups).astype(float)
    group_sections = np.empty(len(members), np.int32)
    group_sections[groups[::-1]] = sections[::-1]  # that of each group's first sentence
    merged = _merge(similarity, members, group_sections, known, wanted)
    return renumber(merged[groups].tolist(), known)


def _usual_topic_count(sentences: float) -> int:
    """Return about as many topics as an editor finds. A short article has one for 4 sentences."""
    usual = round(TOPICS_PER_ROOT * math.sqrt(sentences))
    return min(max(usual, min(math.ceil(sentences / 4), 3)), MOST_TOPICS)


@compiled
def _similarity(index: Index, paragraphs: Ints, groups: Ints) -> Floats:
    """Return, for each two groups, the sum of the similarities between their sentences."""
    size, specificities = groups.max() + 1, index.specificities
    squares = np.full(len(groups), 1e-12)
    for term in range(len(index.idf)):
        for at in range(index.starts[term], index.starts[term + 1]):
            squares[index.sentences[at]] += (specificities[term] * index.unit[at]) ** 2

    similarity, weights = np.zeros((size, size)), np.zeros(size)
    for term in range(len(index.idf)):
        start, stop = index.starts[term], index.starts[term + 1]
        if specificities[term] and stop - start > 1:
            for at in range(start, stop):
                sentence = index.sentences[at]
                length = math.sqrt(squares[sentence])
                weights[groups[sentence]] += specificities[term] * index.unit[at] / length
            for group in range(size):
                for other in range(size if weights[group] else 0):
                    similarity[group, other] += weights[group] * weights[other]
            weights[:] = 0

    for sentence, group in enumerate(groups):
        for later in range(sentence + 1, min(sentence + _REACH, len(groups))):
            proximity = NEIGHBOUR * math.exp((sentence + 1 - later) / NEIGHBOUR_DECAY)
            proximity += SAME_PARAGRAPH * (paragraphs[sentence] == paragraphs[later])
            similarity[group, groups[later]] += proximity
            similarity[groups[later], group] += proximity
    return similarity


@compiled
def _merge(similarity: Floats, sizes: Floats, sections: Ints, known: int, wanted: int) -> Ints:
    """Average-link clustering that favours small groups. The first `known` never join each other.

    Given each group's section, it returns the group that each is merged into.
    """
    merged = np.arange(len(sizes), dtype=np.int32)
    for _ in range(len(sizes) - wanted):
        best, first, second = -np.inf, 0, 0
        for a in range(len(sizes)):
            if merged[a] != a:
                continue
            for b in range(max(a + 1, known), len(sizes)):
                if merged[b] == b:
                    damping = math.sqrt(math.sqrt(sizes[a] + sizes[b]))
                    score = similarity[a, b] / (sizes[a] * sizes[b] * damping)
                    score += OTHER_SECTION * (sections[a] != sections[b])
                    if score > best:
                        best, first, second = score, a, b
        sizes[first] += sizes[second]
        for other in range(len(sizes)):
            similarity[first, other] += similarity[second, other]
            similarity[other, first] = similarity[first, other]
            if merged[other] == second:
                merged[other] = first
    return merged
