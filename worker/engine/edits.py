"""An article's next version, in which sentences keep their ids and topics where they can."""

from collections import defaultdict, deque
from collections.abc import Sequence

import numpy as np
from rapidfuzz import fuzz, process
from rapidfuzz.distance import Indel

from models.interface import NO_TOPIC, ArticleText, Method
from producers.events import Article
from worker.state.values import StoredArticle, StoredSentence

CORRECTION = 80  # percent of characters that a lightly corrected sentence shares with its past self
_COMPARED = 1000  # characters of each sentence, which bounds the time
_PAIRS = 30_000  # of changed sentences that one edit compares, or thereabouts
_LEAST_COMPARED = 6  # old sentences that each new one is compared with, however many have changed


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
    return StoredArticle(
        new.id, old.version + 1, new.title, new.language, new.revision or old.revision,
        sentences, next_sentence_id, next_topic_id, new.related, new.splitter, new.url or old.url,
        {topic: label for topic, label in old.labels.items() if topic in topic_ids},
    )  # fmt: skip


def match_sentences(old: Sequence[str], new: Sequence[str]) -> dict[int, int]:
    """For each new sentence that is an old one, perhaps moved or corrected: the old one's index.

    A correction must stand where the old sentence stood, between the same unchanged ones. Else a
    dropped sentence would pass its id to a look-alike elsewhere.
    """
    numbers = {text: number for number, text in enumerate([*old, *new])}
    blocks = Indel.opcodes([numbers[text] for text in old], [numbers[text] for text in new])
    pairs: dict[int, int] = {}
    gaps: list[tuple[list[int], list[int]]] = [([], [])]
    for block in blocks:
        pasts = range(block.src_start, block.src_end)
        presents = range(block.dest_start, block.dest_end)
        if block.tag == "equal":
            pairs.update(zip(presents, pasts, strict=True))
            gaps.append(([], []))
        else:
            gaps[-1][0].extend(pasts)
            gaps[-1][1].extend(presents)

    displaced: defaultdict[str, deque[int]] = defaultdict(deque)
    for past in sorted(set(range(len(old))) - set(pairs.values())):
        displaced[old[past]].append(past)
    for index, text in enumerate(new):
        if index not in pairs and displaced[text]:
            pairs[index] = displaced[text].popleft()

    taken = set(pairs.values())
    compared = max(_PAIRS // max(len(new) - len(pairs), 1), _LEAST_COMPARED)
    for gone, come in gaps:
        before = {past: old[past][:_COMPARED] for past in gone if past not in taken}
        after = {index: new[index][:_COMPARED] for index in come if index not in pairs}
        if before and after:
            pairs.update(_corrections(before, after, compared))
    return pairs


def _corrections(old: dict[int, str], new: dict[int, str], compared: int) -> dict[int, int]:
    """Pair the sentences of one gap, the most alike first.

    Each new one is compared with the old ones nearest to its place, counting from the gap's start
    and from its end. Comparing all with all would take quadratic time.
    """
    pasts, presents, width = list(old), list(new), min(compared, len(old))
    candidates: set[tuple[int, int]] = set()
    for row in range(len(new)):
        for place in (row, row + len(old) - len(new)):
            first = min(max(place - width // 2, 0), len(old) - width)
            candidates.update((row, column) for column in range(first, first + width))
    rows, columns = np.array(sorted(candidates)).T
    scores = process.cpdist(
        [new[presents[row]] for row in rows], [old[pasts[column]] for column in columns],
        scorer=fuzz.ratio, score_cutoff=CORRECTION,
    )  # fmt: skip
    pairs: dict[int, int] = {}
    taken = set()
    for best in np.lexsort((abs(rows - columns), -scores))[: np.count_nonzero(scores)]:
        present, past = presents[rows[best]], pasts[columns[best]]
        if present not in pairs and past not in taken:
            pairs[present] = past
            taken.add(past)
    return pairs
