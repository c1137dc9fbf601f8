"""`from models import align`: one call that gives texts alone. `newsalign.align` gives more."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from models.arguments import as_list, check_language, check_method, check_threshold
from models.interface import NO_TOPIC, ArticleText, UserThresholds
from models.methods import DEFAULT_METHOD, load_method


@dataclass(frozen=True)
class Alignment:
    """What one comment is about. `topics` and `sentences` are empty if it is about nothing."""

    confidence: float
    topics: tuple[str, ...]
    """Up to three topic labels, best first."""
    sentences: tuple[str, ...]
    """Up to three of the article's sentences, best first."""


def align(
    article: str | Sequence[str],
    comments: Iterable[str],
    *,
    language: str | None = None,
    method: str = DEFAULT_METHOD,
    min_confidence: float | None = None,
) -> list[Alignment]:
    """Fit a model to an article (text, HTML or sentences) and all its comments, and align each."""
    # Imported here because the command line's --help imports this package.
    from models.placement import place
    from models.text.markup.plain import article_text, plain_text
    from models.text.sentences.splitting import split_sentences
    from models.text.words.identification import article_language
    from models.text.words.prose import has_words
    from models.topics.labels import describe_topics

    if not isinstance(article, str):
        article = as_list("article", article, str, "a string")
    comments = as_list("comments", comments, str, "a string")
    check_language(language)
    check_method(method)
    check_threshold("min_confidence", min_confidence)

    text = article_text(article) if isinstance(article, str) else " ".join(article)
    language = language or article_language(article if isinstance(article, str) else "", text)
    if isinstance(article, str):
        article = [sentence for _, sentence in split_sentences(text, language)]
    if not (article and text.strip()):
        raise ValueError("the article has no text")
    texts = [plain_text(comment, mark_quotes=True) for comment in comments]

    chosen = load_method(method).for_language(language)
    thresholds = UserThresholds(min_confidence).over(chosen.thresholds)
    divided = ArticleText("", language, "", article, [NO_TOPIC] * len(article))
    divided = replace(divided, topics=chosen.divide(divided))
    model = chosen.load(divided, chosen.fit(divided, list(filter(has_words, texts))))
    labels = [topic.label for topic in describe_topics(divided)]

    matches = [place(model, comment, None, thresholds).match for comment in texts]
    return [
        Alignment(
            match.confidence,
            tuple(labels[topic] for topic, _ in match.topics),
            tuple(article[index] for index, _ in match.sentences),
        )
        for match in matches
    ]
