"""Knowing a cut sentence when a later edit brings it back, so that editors' corrections return too.

It gets a new id, as ids are never reused. Meanwhile only a checksum of its words is kept, since an
edit must be able to take text away for good.
"""

from collections import Counter
from hashlib import blake2b

from msgspec.structs import replace

from models.interface import NO_TOPIC
from models.text.words.verbatim import words
from producers import limits
from worker.state.values import FormerWording, StoredArticle

# The longest article can be replaced and restored, and what is stored still fits a Kafka record.
_MOST_KEPT = 2 * limits.SENTENCES


def carry_over(old: StoredArticle, new: StoredArticle) -> None:
    """Note in `new` which wordings the edit takes away, and which sentences it brings back."""
    before, after = ({s.id: s.text for s in article.sentences} for article in (old, new))
    former = old.former + [
        FormerWording(_checksum(s.text), s.id, s.id, s.topic)
        for s in old.sentences
        if after.get(s.id) != s.text
    ]
    absent: dict[bytes, list[FormerWording]] = {}
    for wording in former:
        if wording.heir not in after:
            absent.setdefault(wording.checksum, []).append(wording)

    heirs: dict[int, int] = {}
    returned = Counter[tuple[int, int]]()  # by former and present topic
    changed = [s for s in new.sentences if before.get(s.id) != s.text] if absent else []
    for sentence in reversed(changed):  # Copies of one sentence take their turns from the last.
        same = absent.get(_checksum(sentence.text), [])
        if last := next((each for each in reversed(same) if each.heir not in heirs), None):
            heirs[last.heir] = sentence.id
            returned[last.topic, sentence.topic] += 1
    new.former = [replace(w, heir=heirs.get(w.heir, w.heir)) for w in former[-_MOST_KEPT:]]
    _carry_labels(old, new, returned)


def id_for(article: StoredArticle, checksum: bytes) -> int:
    """Give the id of the sentence with that checksum. An unknown one is noted as cut."""
    ids = {wording.checksum: wording.heir for wording in article.former}
    ids |= {_checksum(sentence.text): sentence.id for sentence in article.sentences}
    if checksum not in ids:
        ids[checksum] = id = article.next_sentence_id
        article.next_sentence_id += 1
        article.former = [*article.former, FormerWording(checksum, id, id, NO_TOPIC)][-_MOST_KEPT:]
    return ids[checksum]


def _carry_labels(
    old: StoredArticle, new: StoredArticle, returned: Counter[tuple[int, int]]
) -> None:
    """The name of a topic that was cut passes to a new one that is mostly made of its sentences."""
    sizes = Counter(sentence.topic for sentence in new.sentences)
    labels = old.former_labels | old.labels
    for (past, present), count in returned.most_common():
        is_reborn = past not in sizes and present >= old.next_topic_id
        if past in labels and is_reborn and count > sizes[present] / 2:
            labels[present] = labels.pop(past)
    remembered = {wording.topic for wording in new.former} - sizes.keys()
    new.labels = {topic: label for topic, label in labels.items() if topic in sizes}
    new.reviewer_labels = {t: label for t, label in old.reviewer_labels.items() if t in sizes}
    new.former_labels = {topic: label for topic, label in labels.items() if topic in remembered}


def _checksum(sentence: str) -> bytes:
    return blake2b((" ".join(words(sentence)) or sentence).encode(), digest_size=8).digest()
