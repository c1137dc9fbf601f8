"""`--method neural`: the default method, with a sentence encoder's cosines as further features."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Annotated, NamedTuple

import numpy as np

from models.arrays import Floats, Ints, count_bytes
from models.interface import ArticleText, Fitted, Options, Step
from models.methods.default import Default, DefaultModel
from models.ranking.article import LEAD_SENTENCES
from models.ranking.encoder import Encoder
from models.ranking.examples import ExampleFeatures, ExampleSignals
from models.ranking.features import STORY_ONLY, Features, Signals
from models.ranking.matching import Ranking, rank_description
from models.ranking.ranker import WeightArrays
from models.ranking.token_votes import SentenceTokens
from models.ranking.training_data import Recipe
from models.ranking.weights import Inputs
from models.text.words.identification import base_language


class EncoderFeatures(NamedTuple):
    encoder: Annotated[Floats, "encoder"]
    encoder_neighbours: Annotated[Floats, "encoder"]
    encoder_votes: Annotated[Floats, "token votes"]
    encoder_typical: Annotated[Floats, "encoder"]
    encoder_popularity: Annotated[Floats, "encoder", STORY_ONLY]
    encoder_alone: Annotated[Floats, "encoder against words"]
    confirmed_words: Annotated[Floats, "encoder against words"]
    no_word: Annotated[Floats, "encoder against words"]
    encoder_no_word: Annotated[Floats, "encoder against words"]
    encoder_position: Annotated[Floats, "encoder against words", STORY_ONLY]


class EncoderSignals(NamedTuple):
    encoder_article: Annotated[float, "encoder"]
    encoder_sentence: Annotated[float, "encoder"]
    encoder_audience: Annotated[float, "encoder"]
    encoder_contrast: Annotated[float, "encoder"]
    best_votes: Annotated[float, "token votes"]
    encoder_dissent: Annotated[float, "encoder against words"]
    encoder_beyond_lead: Annotated[float, "encoder against words"]


# These bound the time of a fit, and the size of a model.
MOST_SENTENCES = 512
MOST_COMMENTS = 256
SHARPNESS = 15  # turns a comment's cosines into shares of its attention
PRIOR_COMMENTS = 8
CONFIRMATION = 8  # Shared words count for half in a sentence whose cosine is 0.09 below the best.
LEAST_VOTE = 0.01  # so that a sentence with no votes is not ruled out
_INT8_SCALE = 127
# These are the languages on the multilingual encoder's model card, with "no" beside its "nb".
_MULTILINGUAL = """ar bg ca cs da de el en es et fa fi fr gl gu he hi hr hu hy id it ja ka ko ku lt
lv mk mn mr ms my nb nl no pl pt ro ru sk sl sq sr sv th tr uk ur vi zh"""


class Neural(Default):
    family = "neural"
    is_slow = True
    inputs = Inputs.declared(
        [Features, EncoderFeatures, ExampleFeatures], [Signals, EncoderSignals, ExampleSignals]
    )
    # The encoder makes the passage ranker good enough to be trusted twice as readily, and a sole
    # shared word is no longer all that there is to go on. Comments invented in a reader's own words
    # are on a passage far more often than real ones, so at full weight they would cause wrong pins.
    recipe = Recipe(passage_weight=2, made_up_weight=0.3, sole_match_first=False)

    def __init__(self, options: Options) -> None:
        self._encoder = encoder = Encoder(options.encoder)
        is_multilingual = encoder.name == "multilingual"
        super().__init__(options, "neural-multilingual" if is_multilingual else "neural")
        own_languages = _MULTILINGUAL.split() if is_multilingual else ["en"]
        self._languages = set(map(base_language, options.encoder_languages or own_languages))
        self._fallback = Default(replace(options, weights=None))
        # Stored vectors belong to their encoder, so another one must refit.
        if encoder.name != "english":
            self._encoder_name = f"+{encoder.name or encoder.checksum}"
        self.fit_name = f"neural/3{self._encoder_name}"

    def for_language(self, language: str) -> Default:
        return self if base_language(language) in self._languages else self._fallback

    def prepare(self, sentences: Sequence[str], comments: Sequence[str]) -> list[Step]:
        texts = chain(*_to_encode(sentences, comments))
        return [partial(self._encoder.encode, t) for t in texts if not self._encoder.is_cached(t)]

    def fit(self, article: ArticleText, comments: Sequence[str]) -> Fitted:
        sentences, distinct = _to_encode(article.sentences, comments)
        encodings = [self._encoder.encode(sentence) for sentence in sentences]
        vectors = np.array([encoding.vector for encoding in encodings])
        attention = np.full(len(vectors), PRIOR_COMMENTS / len(vectors))
        audience = PRIOR_COMMENTS * vectors.mean(axis=0)
        for comment in distinct:
            vector = self._encoder.encode(comment).vector
            shares = np.exp(SHARPNESS * _cosines(vectors, vector))
            attention += shares / shares.sum()
            audience += vector
        learnt = {
            "vectors": (vectors * _INT8_SCALE / abs(vectors).max()).round().astype(np.int8),
            "encoder_popularity": np.log(attention / attention.mean()).astype(np.float16),
            "encoder_audience": _unit(audience).astype(np.float16),
        }
        tokens = SentenceTokens.of([encoding.tokens for encoding in encodings])
        return super().fit(article, comments) | learnt | tokens._asdict()

    def load(self, article: ArticleText, fitted: Fitted) -> "NeuralModel":
        return NeuralModel(article, fitted, self._arrays, self._encoder)


class NeuralModel(DefaultModel):
    def __init__(
        self, article: ArticleText, fitted: Fitted, weights: WeightArrays, encoder: Encoder
    ):
        super().__init__(article, fitted, weights)
        self._encoder, self._size = encoder, len(article.sentences)
        self._vectors = _unit(fitted["vectors"].astype(np.float32))
        self._centres = np.array(
            [_unit(self._vectors.mean(axis=0)), fitted["encoder_audience"]], float
        )
        self._popularity = self._padded(fitted["encoder_popularity"].astype(float))
        # A sentence that is like the average comment has a high cosine with any.
        self._typical = self._padded(_cosines(self._vectors, self._centres[1]))
        self._tokens = SentenceTokens(*(fitted[name] for name in SentenceTokens._fields))
        self.nbytes += count_bytes((self._vectors, self._tokens))

    def _match_by_text(self, comment: str) -> tuple[Ranking, tuple[Floats, Floats, Ints]]:
        _, (features, signals, quoted) = super()._match_by_text(comment)
        count = len(Features._fields)
        more_features, more_signals = self._compare(comment, Features(*features[:count]))
        features[count:][: len(more_features)] = more_features
        signals[len(Signals._fields) :][: len(more_signals)] = more_signals
        described = features, signals, quoted
        return rank_description(self._handle, *described), described

    def _compare(self, comment: str, words: Features) -> tuple[EncoderFeatures, EncoderSignals]:
        vector, tokens = self._encoder.encode(comment)
        cosines = self._padded(_cosines(self._vectors, vector))
        votes = self._padded(self._tokens.votes(tokens))
        edged, shortfall = np.pad(cosines, 1, mode="edge"), cosines.max() - cosines
        article, audience = _cosines(self._centres, vector)
        signals = EncoderSignals(
            encoder_article=article,
            encoder_sentence=cosines.max(),
            encoder_audience=audience,
            encoder_contrast=shortfall.mean(),
            best_votes=np.log(votes.max() * len(votes)),
            encoder_dissent=shortfall[words.bm25.argmax()],
            encoder_beyond_lead=shortfall[:LEAD_SENTENCES].min(),
        )
        no_word = 1.0 * (words.bm25 == 0)
        features = EncoderFeatures(
            encoder=cosines,
            encoder_neighbours=(edged[:-2] + edged[2:]) / 2,
            encoder_votes=np.log(votes + LEAST_VOTE),
            encoder_typical=self._typical,
            encoder_popularity=self._popularity,
            encoder_alone=cosines * np.exp(-words.opening.max()),
            confirmed_words=words.opening * np.exp(-CONFIRMATION * shortfall),
            no_word=no_word,
            encoder_no_word=no_word * shortfall,
            encoder_position=words.depth * signals.encoder_beyond_lead,
        )
        return features, signals

    def _padded(self, values: Floats) -> Floats:
        """Give the sentences that were not encoded the mean value."""
        return np.append(values, np.full(self._size - len(values), values.mean()))


def _to_encode(
    sentences: Sequence[str], comments: Sequence[str]
) -> tuple[Sequence[str], Sequence[str]]:
    return sentences[:MOST_SENTENCES], list(dict.fromkeys(comments))[:MOST_COMMENTS]


def _cosines(vectors: Floats, vector: Floats) -> Floats:
    """BLAS is avoided, because its sums depend on the number of threads."""
    products: Floats = (vectors * vector).sum(axis=1)
    return products


def _unit(vectors: Floats) -> Floats:
    scaled: Floats = vectors / np.sqrt((vectors * vectors).sum(axis=-1, keepdims=True))
    return scaled
