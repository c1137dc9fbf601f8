"""The words by which comments that match nothing are summed up."""

import functools

import stopwordsiso

from models.text.words.language import language

_EVERYDAY = 4.5e-4  # of all words written: above this, a word would head every article's list


def terms(text: str, tag: str) -> dict[str, str]:
    """Each telling word of the text, by its stem."""
    rules = language(tag)
    fillers = _fillers(rules.code)
    return {
        rules.stem(word): word.removesuffix("'s")
        for word in dict.fromkeys(rules.words(text))
        if len(word) > 1
        and word[0].isalpha()
        and word.lower() not in fillers
        and rules.frequency(word) < _EVERYDAY
    }


@functools.lru_cache(maxsize=64)
def _fillers(code: str) -> frozenset[str]:
    """The whole list. The models keep its rarer words, such as "maybe", which sum up nothing."""
    return frozenset(stopwordsiso.stopwords(code))
