"""An article's next version, in which sentences keep their ids and topics where they can."""

from models.interface import NO_TOPIC, ArticleText, Method
from producers.events import Article
from worker.engine.edits import cut_sentences
from worker.engine.edits.matching import match_sentences
from worker.state.values import StoredArticle, StoredSentence


def is_unchanged(old: StoredArticle, new: Article) -> bool:
    return (old.title, old.language, old.related) == (new.title, new.language, new.related) and [
        (sentence.paragraph, sentence.text) for sentence in old.sentences
    ] == list(zip(new.paragraphs, new.sentences, strict=True))


def next_version(old: StoredArticle, new: Article, method: Method) -> StoredArticle:
    """For an article's first version, `old` is one with no sentences."""
    pairs = match_sentences([sentence.text for sentence in old.sentences], new.sentences)
    kept = {index: old.sentences[past] for index, past in pairs.items()}

    topic_ids = sorted({sentence.topic for sentence in kept.values()})
    numbers = [NO_TOPIC] * len(new.sentences)
    for index, sentence in kept.items():
        numbers[index] = topic_ids.index(sentence.topic)
    if len(kept) < len(numbers):
        article = ArticleText(
            new.id, new.language, new.title, new.sentences, numbers, new.paragraphs, new.related
        )
        numbers = method.for_language(new.language).divide(article)
    next_topic_id = old.next_topic_id + max(numbers) + 1 - len(topic_ids)
    topic_ids += range(old.next_topic_id, next_topic_id)

    next_sentence_id = old.next_sentence_id + len(numbers) - len(kept)
    fresh = iter(range(old.next_sentence_id, next_sentence_id))
    sentences = [
        StoredSentence(
            kept[i].id if i in kept else next(fresh), topic_ids[number], new.paragraphs[i], text
        )
        for i, (number, text) in enumerate(zip(numbers, new.sentences, strict=True))
    ]
    edited = StoredArticle(
        new.id, old.version + 1, new.title, new.language, new.revision or old.revision,
        sentences, next_sentence_id, next_topic_id, new.related, new.splitter, new.url or old.url,
    )  # fmt: skip
    cut_sentences.carry_over(old, edited)
    return edited
