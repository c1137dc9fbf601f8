"""One kernel that takes a comment from its words to its ranked sentences and topics."""

import numpy as np
from numba.typed import List

from models.arrays import Floats, Ints, Keys, compiled, subroutine
from models.interface import MAX_TOPICS
from models.ranking.article import ArticleArrays
from models.ranking.features import CommentArrays, describe
from models.ranking.quotes import UNMARKED, quoted_spans
from models.ranking.ranker import Description, WeightArrays, assess
from models.text.ngrams import Letters

LIKELY = 0.25  # a further topic is named if it has at least this probability
LIKELY_BESIDE_PASSAGE = 0.35  # it needs this much if the comment is probably about a passage

Handle = list[tuple[ArticleArrays, WeightArrays]]
TopThree = tuple[tuple[int, float], tuple[int, float], tuple[int, float]]
# The two confidences, the topics and the sentences. A place that is not filled has a score of 0.
Ranking = tuple[float, float, TopThree, TopThree]


@compiled
def make_handle(article: ArticleArrays, weights: WeightArrays) -> Handle:
    """Wrap the arrays in one pointer, since unboxing them for each call is slower than ranking."""
    handle: Handle = List()
    handle.append((article, weights))
    return handle


@compiled
def match_comment(
    handle: Handle, rows: Keys, letters: Letters, marks: tuple[bool, bool], quoted: Ints
) -> tuple[Ranking, tuple[Floats, Floats, Ints], bool]:
    """Return the ranking, the fields of a `Description`, and whether the rows hold a quote.

    `marks` tells whether it has a link and a question mark. The encoder's and the examples' inputs
    follow those of the words, and are left at 0.
    """
    article, weights = handle[0]
    comment = CommentArrays(rows, letters, marks[0], marks[1], len(quoted) > 0)
    own_features, own_signals = describe(comment, article)
    features = np.zeros((len(weights.passage), len(article.topics)))
    for number in range(len(own_features)):
        for sentence, value in enumerate(own_features[number]):
            features[number, sentence] = value
    signals = np.zeros(len(weights.confidence))
    for number in range(len(own_signals)):
        signals[number] = own_signals[number]
    ranking = _rank(Description(features, signals, quoted), article.topics, weights)
    has_quote = len(quoted_spans(rows, article.lexicon, UNMARKED)) > 0
    return ranking, (features, signals, quoted), has_quote


@compiled
def rank_description(handle: Handle, features: Floats, signals: Floats, quoted: Ints) -> Ranking:
    article, weights = handle[0]
    return _rank(Description(features, signals, quoted), article.topics, weights)


@subroutine
def _rank(description: Description, topics: Ints, weights: WeightArrays) -> Ranking:
    found = assess(description, weights)
    by_topic = np.zeros(MAX_TOPICS)
    for sentence, topic in enumerate(topics):
        by_topic[topic] += found.chances[sentence]
    sentences = _best_three(found.chances)
    least = LIKELY_BESIDE_PASSAGE if found.passage_confidence > 0.5 else LIKELY
    # Each quote takes a share, so the rest of the comment needs less to count.
    _keep_likely(by_topic, topics[sentences[0][0]], least / (1 + len(description.quoted)))
    return found.confidence, found.passage_confidence, _best_three(by_topic), sentences


@subroutine
def _keep_likely(by_topic: Floats, first: int, least: float) -> None:
    """Zero all but topic `first` and the two likeliest others that have at least `least`."""
    kept, by_topic[first] = by_topic[first], 0
    likeliest, next_likeliest, _ = _best_three(by_topic)
    for topic, chance in (likeliest, next_likeliest):
        by_topic[topic] = chance if chance >= least else 0
    by_topic[first] = kept


@subroutine
def _best_three(scores: Floats) -> TopThree:
    """Return the best positions with their scores, and zero `scores`. The earlier wins a tie."""
    first = second = third = (0, 0.0)
    for position in range(len(scores)):
        entry, scores[position] = (position, scores[position]), 0
        if entry[1] > first[1]:
            first, second, third = entry, first, second
        elif entry[1] > second[1]:
            second, third = entry, second
        elif entry[1] > third[1]:
            third = entry
    return first, second, third
