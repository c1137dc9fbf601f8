"""The sentences of an article that are not its prose: subheadings, and furniture.

Furniture is what editors call bylines, credits, links to other stories and calls to subscribe.
Both are told from the plain text, so that HTML, plain text and a list of sentences are read alike.
"""

import functools
import re
from collections.abc import Sequence

import numpy as np
import regex

from models.arrays import Mask

_LONGEST_FURNITURE = 200  # characters
_LONGEST_HEADING = 80
_NAME = r"\p{Lu}[\w.'’-]*+(?:\ \p{Lu}[\w.'’-]*+){1,3}"
_NAMES = rf"{_NAME}(?:(?:,|\ [-–&]|\ and|\ und|\ et|\ y)\ {_NAME})*"
_FURNITURE = regex.compile(
    rf"""[(\[（【]?(?:
    # A credit or a link to another story, which a colon or a slash follows.
    (?i:photos?|photographs?|image|picture|illustration|video|source|credits?|related|tags
      |(?:photo|image|picture)\ (?:credit|source)|related\ (?:stories|articles?|posts?|links)
      |(?:read|see)\ (?:more|also|next)|also\ read|more\ on\ this|technorati\ tags|filed\ under
      |foto|bild|quelle|lesen\ sie\ auch|crédit|(?:à\ )?lire\ aussi|fuente|lee\ también|fonte
      |ảnh|nguồn|xem\ thêm|đồ\ họa|фото|источник|图|图片|摄影|来源|编辑|责任编辑|责编|原标题|写真
    )\ ?[:：/]
    | (?i:by|von|par|por|di|door|(?:photo(?:graph)?|written|words|posted)\ by)\ {_NAMES}
      # What follows the names is a role or a date. With a full stop, it must not be a clause.
      (?:\.?$|\ ?[,|(]\ ?(?=[\p{{Lu}}\d])(?:[^.!?]*+$|(?:[\p{{Lu}}\d][\w:]*+\W*+)++$))
    | (?i:(?:additional\ )?reporting\ by|editing\ by|©|copyright\ (?:©|\(c\)|\d)|advertisement\W*$
      |ảnh\ minh\ họa|(?:please\ )?(?:subscribe|sign\ up)
        \ (?:(?:now|here|today)(?=\W*$|\ (?:to|for|and)\b)
        |(?:to|for)\ .{{0,60}}\b(?:our|newsletters?|briefing|inbox|podcast|alerts|updates|feed)\b)
      |follow\ .{{1,40}}\ on\ (?:twitter|x|facebook|instagram|bluesky|mastodon)\b|click\ here\b
      |support\ (?:our|independent|local)\ journalism|become\ a\ (?:member|subscriber)\b
      |share\ this\ (?:article|story|post)|jetzt\ abonnieren|abonnez-vous|suscríbete
      |(?:hi|hello|hey)(?:\ all|\ everyone|\ folks)?\W*$|(?:cheers|regards|sincerely)(?:,|\W*$))
    | (?:本报)?记者\ ?\p{{Han}}{{2,3}}(?:\ ?(?:报道|摄))?\W*$
    )""",
    regex.VERBOSE,
)
_FURNITURE_ANYWHERE = re.compile(
    r"contributed (?:to this (?:report|story|article)|reporting)|all rights reserved"
    r"|(?:subscribe|sign up) (?:to|for) our\b|can be reached at \S+@"
)
_SIGNATURE = regex.compile(_NAMES, regex.VERBOSE)
_ENDED = regex.compile(r"""[\p{Sentence_Terminal}:;,…"”’»)）」]$""")
_NOT_A_HEADING = regex.compile(r"^[\p{Ll}\W]|[=/{}]|: |[.!:;,…。！]\W*$")


def find_furniture(sentences: Sequence[str]) -> Mask:
    """Mark the furniture. If every sentence looks like furniture, none is marked."""
    sentences = [sentence.strip() for sentence in sentences]
    found = np.array([len(s) <= _LONGEST_FURNITURE and _is_furniture(s) for s in sentences])
    found[-1] |= bool(_SIGNATURE.fullmatch(sentences[-1])) and not _is_end(sentences[-1][-1:])
    return found if not found.all() else ~found


def _is_furniture(sentence: str) -> bool:
    is_quoting = '"' in sentence or "“" in sentence
    return bool(
        (_may_open_furniture(sentence[:3]) and _FURNITURE.match(sentence))
        or (not is_quoting and _FURNITURE_ANYWHERE.search(sentence.lower()))
    )


@functools.lru_cache(maxsize=2**12)
def _may_open_furniture(opening: str) -> bool:
    """The pattern is slow, and a sentence's first letters nearly always rule it out."""
    return bool(_FURNITURE.match(opening, partial=True))


@functools.lru_cache(maxsize=2**8)
def _is_end(character: str) -> bool:
    return bool(_ENDED.match(character))


def find_subheadings(sentences: Sequence[str], paragraphs: Sequence[int], furniture: Mask) -> Mask:
    """A subheading is a short line with no full stop, which follows prose and leads into more.

    Where the paragraphs are known it must be one by itself, and may then be a question.
    """
    sentences = [sentence.strip() for sentence in sentences]
    ended = [_is_end(sentence[-1:]) for sentence in sentences]
    found = np.zeros(len(sentences), bool)
    if 2 * sum(ended) < len(sentences):  # a list, or a language with no full stops
        return found
    has_paragraphs = any(paragraphs)
    for n in range(1, len(sentences) - 1):
        before, line, after = sentences[n - 1 : n + 2]
        if has_paragraphs:
            stands_apart = paragraphs[n - 1] != paragraphs[n] != paragraphs[n + 1]
            stands_apart &= not ended[n] or line[-1] in "?？"
        else:
            stands_apart = not ended[n] and len(line.split()) <= 8 and len(line) < len(after)
        found[n] = (
            stands_apart
            and 0 < len(line) <= _LONGEST_HEADING
            and not (furniture[n] or _NOT_A_HEADING.search(line))
            and (ended[n - 1] or furniture[n - 1])
            and not before.endswith(":")
            and ended[n + 1]
        )
    return found
