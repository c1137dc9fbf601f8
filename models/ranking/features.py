"""What the ranker knows of a comment: features of each sentence, and signals of the whole.

Each is declared once, as a field. Its name is the one in weights files, and its annotation names
the part of the method that an ablation takes away with it.
docs/how-it-works/ranking.md explains each.
"""

import math
from typing import Annotated, NamedTuple

import numpy as np

from models.arrays import Floats, Keys, subroutine
from models.ranking.article import ArticleArrays
from models.ranking.cues import count_cues
from models.text.hash_table import ABSENT, find
from models.text.index import overlap, specificity
from models.text.ngrams import Letters, ngram_similarity
from models.text.tokens import KEY, PIECE, RARITY, WORD, kind
from models.topics.topic_model import score_topics

STORY_ONLY = "story only"  # marks a feature that has no weight for comments about a passage

VAGUENESS = 4  # how quickly a good cosine silences position and popularity
NEIGHBOUR = math.exp(-0.5)  # what is left of a score one sentence further on
# Few labelled comments are shorter. Without this floor, brevity alone would make "First!" on topic.
FEWEST_WORDS = 5
_LOG_PER_RARITY = math.log(10) / 100


class Features(NamedTuple):
    """Each feature has a value for every sentence."""

    bm25: Annotated[Floats, "word scores"]
    opening: Annotated[Floats, "word scores"]
    neighbours: Annotated[Floats, "word scores"]
    shared_words: Annotated[Floats, "word scores"]
    coverage: Annotated[Floats, "word scores"]
    pieces: Annotated[Floats, "pieces and pairs"]
    pairs: Annotated[Floats, "pieces and pairs"]
    ngrams: Annotated[Floats, "n-grams"]
    affinity: Annotated[Floats, "DCTM"]
    margin: Annotated[Floats, "classifiers"]
    ties: Annotated[Floats, "earlier comments"]
    title: Annotated[Floats, "kind of sentence"]
    subheading: Annotated[Floats, "kind of sentence"]
    furniture: Annotated[Floats, "kind of sentence"]
    length: Annotated[Floats, "kind of sentence"]
    generality: Annotated[Floats, "kind of sentence"]
    novelty: Annotated[Floats, "position", STORY_ONLY]
    depth: Annotated[Floats, "position", STORY_ONLY]
    position: Annotated[Floats, "position", STORY_ONLY]
    popularity: Annotated[Floats, "earlier comments", STORY_ONLY]


class Signals(NamedTuple):
    """Each signal has one value for the whole comment."""

    intercept: float
    words: Annotated[float, "kind of comment"]
    rarity: Annotated[float, "kind of comment"]
    question: Annotated[float, "kind of comment"]
    quote: Annotated[float, "kind of comment"]
    thanks: Annotated[float, "cues"]
    brief_thanks: Annotated[float, "cues"]
    address: Annotated[float, "cues"]
    insult: Annotated[float, "cues"]
    quarrel: Annotated[float, "cues"]
    advert: Annotated[float, "cues"]
    cosine: Annotated[float, "word scores"]
    best_opening: Annotated[float, "word scores"]
    related_pieces: Annotated[float, "pieces and pairs"]
    best_pairs: Annotated[float, "pieces and pairs"]
    best_ngrams: Annotated[float, "n-grams"]
    coin: Annotated[float, "DCTM"]
    best_margin: Annotated[float, "classifiers"]
    salience: Annotated[float, "salience and lead"]
    lead: Annotated[float, "salience and lead"]
    beyond_lead: Annotated[float, "salience and lead"]
    association: Annotated[float, "earlier comments"]
    best_ties: Annotated[float, "earlier comments"]


class CommentArrays(NamedTuple):
    rows: Keys
    letters: Letters
    has_link: bool
    has_question: bool
    has_quote: bool


@subroutine
def describe(comment: CommentArrays, article: ArticleArrays) -> tuple[Features, Signals]:
    shared, facts = overlap(comment.rows, article.lexicon), article.facts
    topics = score_topics(comment.rows, article.topic_model)
    words = _weigh_words(comment.rows, article)
    cues = count_cues(comment.rows, article.cues, article.lexicon)
    cosine, per_word = shared.cosine.max(), 1 / math.sqrt(shared.words + 1)
    features = Features(
        bm25=shared.bm25 * per_word,
        opening=np.log1p(shared.opening),
        neighbours=_neighbour_scores(shared.bm25),
        shared_words=np.log1p(words.shared),
        coverage=words.covered / (words.specificity + 1),
        pieces=shared.pieces * per_word,
        pairs=np.log1p(shared.pairs),
        ngrams=ngram_similarity(comment.letters, article.ngrams),
        affinity=topics.affinities,
        margin=topics.margins[article.topics],
        ties=np.log1p(words.ties),
        title=facts.title,
        subheading=facts.subheading,
        furniture=facts.furniture,
        length=facts.length,
        generality=facts.generality,
        novelty=facts.novelty,
        depth=facts.depth,
        position=facts.depth * vagueness(cosine),
        popularity=article.audience.popularity * vagueness(cosine),
    )
    signals = Signals(
        intercept=1.0,
        words=math.log1p(max(words.distinct, FEWEST_WORDS)),
        rarity=(words.specificity + 1) / (words.distinct + 2),
        question=1.0 * comment.has_question,
        quote=1.0 * comment.has_quote,
        thanks=1.0 * (cues.thanks > cues.not_thanks),
        brief_thanks=per_word * (cues.thanks > cues.not_thanks),
        address=1.0 * (cues.address > 0),
        insult=per_word * (cues.insult * cues.address > 0),
        quarrel=per_word * cues.quarrel,
        advert=per_word * max(cues.advert + comment.has_link - 1, 0),  # One alone is innocent.
        cosine=cosine,
        best_opening=features.opening.max(),
        related_pieces=math.log1p(words.pieces),
        best_pairs=features.pairs.max(),
        best_ngrams=features.ngrams.max(),
        coin=topics.theta.sum(),
        best_margin=topics.margins.max(),
        salience=math.log1p(words.salience),
        lead=math.log1p(words.in_lead),
        beyond_lead=math.log1p(words.beyond_lead),
        association=math.asinh(words.association),
        best_ties=features.ties.max(),
    )
    return features, signals


@subroutine
def vagueness(cosine: float) -> float:
    """Return 1 for a comment that shares no word with the article, and near 0 for a good match."""
    return math.exp(-VAGUENESS * cosine)


@subroutine
def _neighbour_scores(scores: Floats) -> Floats:
    """Average the scores around each sentence, nearer ones counting more, over the best score."""
    size = len(scores)
    sums, weights = np.zeros(size), np.full(size, 1e-12)
    for order in (range(size), range(size - 1, -1, -1)):
        total = weight = 0.0
        for sentence in order:
            sums[sentence] += total
            weights[sentence] += weight
            total, weight = NEIGHBOUR * (total + scores[sentence]), NEIGHBOUR * (weight + 1)
    best = max(scores.max(), 1e-12)
    for sentence in range(size):
        sums[sentence] /= weights[sentence] * best
    return sums


class _WordSums(NamedTuple):
    """Sums over a comment's distinct words."""

    distinct: int
    specificity: float
    in_lead: float  # the specificity of those in the title or the first sentences
    beyond_lead: float  # the specificity of those elsewhere in the article
    salience: float  # squared logs of how much commoner each is here than in the language
    association: float  # the association of those that the article lacks
    pieces: float  # the pieces that the article has of words that it lacks
    ties: Floats  # by sentence
    shared: Floats  # by sentence: how many of them it has
    covered: Floats  # by sentence: the specificity of those


@subroutine
def _weigh_words(rows: Keys, article: ArticleArrays) -> _WordSums:
    index, audience, vocabulary = article.lexicon, article.audience, article.topic_model.vocabulary
    seen, ties = np.zeros(len(vocabulary.keys), np.bool_), np.zeros(len(article.topics))
    shared, covered = np.zeros(len(ties)), np.zeros(len(ties))
    distinct, is_novel = 0, False  # whether the article lacks the last word
    total = in_lead = beyond_lead = salience = association = pieces = 0.0
    for row in range(len(rows)):
        key, rarity = rows[row, KEY], rows[row, RARITY]
        term = find(index.terms, key) if kind(key) == PIECE and is_novel else ABSENT
        if term != ABSENT:
            pieces += math.log1p(index.starts[term + 1] - index.starts[term])
        if kind(key) != WORD:
            continue
        word, is_novel = find(vocabulary, key), False
        if word != ABSENT and seen[word]:
            continue
        term, weight = find(index.terms, key), specificity(rarity)
        distinct, is_novel, total = distinct + 1, term == ABSENT, total + weight
        for at in range(index.starts[term], 0 if is_novel else index.starts[term + 1]):
            shared[index.sentences[at]] += 1
            covered[index.sentences[at]] += weight
        if find(article.lead, key) != ABSENT:
            in_lead += weight
        elif not is_novel:
            beyond_lead += weight
        if word != ABSENT:
            seen[word] = True
            salience += max(audience.usage[word] + _LOG_PER_RARITY * rarity, 0) ** 2
            association += is_novel * audience.association[word]
            for at in range(audience.tie_starts[word], audience.tie_starts[word + 1]):
                ties[audience.tie_sentences[at]] += weight * audience.tie_strengths[at]
    return _WordSums(
        distinct, total, in_lead, beyond_lead, salience, association, pieces, ties, shared, covered
    )
