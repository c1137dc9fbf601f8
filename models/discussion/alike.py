"""Groups short texts that say nearly the same, such as one question asked by several readers."""

from collections.abc import Sequence

from models.discussion.vectors import PIECE, Terms, cosine, terms_of
from models.text.words.language import Language
from models.text.words.phrases import find_phrases

_SHARED_WORDS = 2  # One word in common is a subject, and not yet the same thing said of it.
_SHARED_WEIGHT = 0.5  # So most of what each says, the other says too.


def group_alike(texts: Sequence[str], language: Language) -> list[list[int]]:
    """Each text joins the first group whose first text it is like, so no chain forms."""
    groups: list[list[int]] = []
    terms = [terms_of(text, language) for text in texts]
    said = [_without_names(text, own, language) for text, own in zip(texts, terms, strict=True)]

    def is_like(one: int, other: int) -> bool:
        if terms[one] and terms[one].keys() == terms[other].keys():
            return True
        return len(said[one] & said[other]) >= _SHARED_WORDS and (
            cosine(terms[one], terms[other]) >= _SHARED_WEIGHT
        )

    for index in range(len(texts)):
        if (group := next((g for g in groups if is_like(g[0], index)), None)) is None:
            groups.append(group := [])
        group.append(index)
    return groups


def _without_names(text: str, terms: Terms, language: Language) -> set[str]:
    names = {stem for p in find_phrases(text, language) if p.is_name for stem in p.stems}
    return {term for term in terms if not term.startswith(PIECE)} - names
