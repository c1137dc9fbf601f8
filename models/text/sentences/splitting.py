"""An article's paragraphs and sentences.

Quotation marks are never paired. So each sentence of a quotation stands alone, and a stray mark
changes nothing.
"""

from collections.abc import Iterator
from itertools import pairwise

import regex

from models.text.sentences.abbreviations import (
    DAYS_AND_MONTHS,
    Abbreviations,
    abbreviations,
    ends_clause,
)
from models.text.words.identification import base_language

_CJK = r"\p{Han}\p{Hiragana}\p{Katakana}"
_THAI = r"\p{Thai}\p{Lao}"
# Unicode's sentence marks, the bar that is typed for a danda, and the Greek question mark.
_STOP = r"""(?:[\p{Sentence_Terminal}…|;]
    (?<![^\p{Devanagari}\p{Bengali}\p{Gurmukhi}\p{Oriya}| ]\||[\x00-\x7f][ ]\||\P{Greek};))"""
_CLOSER = r"""(?:["'”’»›\p{Pe}]|[“‘«‹](?!\w)|[ ][»›](?!\w))"""
_END = regex.compile(rf"(?P<stop>{_STOP}++)(?P<closers>{_CLOSER}*+)(?P<gap>\s*+)", regex.VERBOSE)
_ENDED = regex.compile(rf"(?r){_STOP}{_CLOSER}{{0,4}}$", regex.VERBOSE)
_WORD_BEFORE = regex.compile(r"(?r)(?P<number>\d[ ])?(?P<word>[\w.:/-]{0,30}+)")
_WORD_AFTER = regex.compile(r"[^\w]{0,4}+(?P<word>\w{0,30}+\.?)")
_LOWER_CASE = regex.compile(r"[^\w]{0,4}+(?!\p{Georgian})\p{Ll}(?!\p{Lu})")  # and not "iPhone"
_GOES_ON = regex.compile(r"[,;:，、]|(?<=[」』）])(?:と(?!ころ|ても)|って|など|[のをがはに])")
_UNSPACED = regex.compile(rf"[{_CJK}{_THAI}、，。]")
# A space is lost after a full stop when the tags are stripped from paragraphs.
_NEW_SENTENCE = regex.compile(
    r"“?(?!(?:Com|Net|Org)\b)(?:\p{Lu}\p{Ll}++|[AI])(?:[,:]? |[!?]|['’-]\p{L})"
)
_LOST_SPACE = regex.compile(r" \p{Ll}{2,30}+[.!?]\p{Lu}\p{Ll}++ ")
_LAST_WORD = regex.compile(r"\p{L}[\p{L}-]*\p{Ll}|\d+")
_CODE = regex.compile(r"[{}=]|\w\(")
_NEARBY = 300  # characters, which is a sentence or two
_LETTER = regex.compile(r"\p{L}")
# Thai has no full stop. A space parts sentences, but also names, numbers and clauses.
_THAI_LETTER = regex.compile(f"[{_THAI}]")
_THAI_END = regex.compile(
    rf"(?<=[{_THAI}])(?<![ๆฯ]|ว่า|คือ|เช่น|ได้แก่|และ|หรือ)[ ]"
    rf"(?!และ|หรือ|ซึ่ง|ที่|ของ|เพื่อ(?!น)|ว่า|เพราะ|เนื่องจาก|จึง)(?=[{_THAI}]{{12}})"
)
_SHORTEST_THAI = 20  # characters in a sentence

_LIST_ITEM = regex.compile(r"(?:[-*•–—]|\d{1,2}[.)]|\p{L}\))[ ]")
_RUNS_ON = regex.compile(r"(?r)(?:[,，、]|[ ](?:the|an?|of|and|to|for|with|by|at|from))$")
_WIDE = regex.compile(rf"[{_CJK}\p{{Hangul}}]")
_MID_SENTENCE = regex.compile(r"\n\p{Ll}{2}|(?:,| \p{Ll}{1,2})\n|(?:[.!?।؟] |。)[^\n.!?।؟。]++\n")
_NARROWEST, _WIDEST = 40, 132  # columns at which text is commonly wrapped
_LONG_HEADING = 60  # of two lines narrower than this, the first is likelier a heading
_FULL = 0.9  # a line is full if the next word would take it past this share of the longest


def split_sentences(text: str, language: str) -> list[tuple[int, str]]:
    """Each sentence of plain text that has a letter, with the number of its paragraph."""
    rules = abbreviations(base_language(language))
    paragraphs = (
        [sentence for line in lines for sentence in _sentences(line, rules)]
        for lines in _paragraphs(text, rules)
    )
    return [(n, s) for n, sentences in enumerate(filter(None, paragraphs)) for s in sentences]


def _sentences(line: str, rules: Abbreviations) -> Iterator[str]:
    start = 0
    for end in _END.finditer(line):
        if end.end() < len(line) and _is_end(end, start, rules):
            yield from _thai_sentences(line[start : end.end()])
            start = end.end()
    yield from _thai_sentences(line[start:])


def _is_end(end: regex.Match[str], start: int, rules: Abbreviations) -> bool:
    """Tell if the sentence that began at `start` ends at this mark."""
    line, stop, after = end.string, end["stop"], end.end()
    if _GOES_ON.match(line, after):
        return False
    if not (end["gap"] or _lost_its_space(end, start, rules)):  # as in "3.5", "a.org/?q", "３．５"
        if stop[-1] in ".．…":
            return stop == "．" and bool(_UNSPACED.match(line, after))
        return stop[-1] not in "!?;" or bool(_UNSPACED.match(line, after))
    # The next sentence may start in lower case only if this one did.
    if _LOWER_CASE.match(line, after) and (end["closers"] or not _LOWER_CASE.match(line, start)):
        return False
    before, following = (
        _WORD_BEFORE.match(line, start, end.start()),
        _WORD_AFTER.match(line, after),
    )
    if stop != "." or end["closers"] or not before or not following:
        return before is None or before["word"] != "Yahoo"
    word = before["word"]
    is_list_number = word.isdigit() and len(word) < 3 and (
        before.start() == start or line.endswith(": ", start, before.start())
    )  # fmt: skip
    if is_list_number or _THAI_LETTER.match(word[-1:]):
        return False
    if ends_clause(word, line[start : min(after, start + _NEARBY)], line[after : after + _NEARBY]):
        return True
    return not rules.continues(word, following["word"], after_number=bool(before["number"]))


def _lost_its_space(end: regex.Match[str], start: int, rules: Abbreviations) -> bool:
    """Tell "in winter.Parking is" from a host's name, and from code such as "System.Console"."""
    line, after = end.string, end.end()
    if end["stop"] not in (".", "!", "?") or not (following := _NEW_SENTENCE.match(line, after)):
        return False
    before = _WORD_BEFORE.match(line, start, end.start())
    nearby = line[max(after - _NEARBY, 0) : after + _NEARBY]
    if not before or not _LAST_WORD.fullmatch(word := before["word"]) or _CODE.search(nearby):
        return False
    return (
        end["stop"] != "."
        or not word[0].isupper()
        or word in DAYS_AND_MONTHS
        or following[0].strip("“,:!? ") in rules.starters
        or bool(_LOST_SPACE.search(nearby))
    )


def _thai_sentences(text: str) -> Iterator[str]:
    start = 0
    for gap in () if text.isascii() else _THAI_END.finditer(text):
        if gap.start() - start >= _SHORTEST_THAI:
            yield text[start : gap.start()].strip()
            start = gap.end()
    if _LETTER.search(text, start):
        yield text[start:].strip()


def _paragraphs(text: str, rules: Abbreviations) -> Iterator[list[str]]:
    """The lines of each paragraph.

    Blank lines part paragraphs. In a text with none, each line is one. So is a line that does not
    end as a sentence does, such as a subheading.
    """
    blocks = text.split("\n\n")
    for block in blocks:
        paragraph: list[str] = []
        for line in _unwrapped(block, rules):
            if paragraph and not (
                len(blocks) > 1 and _ENDED.match(paragraph[-1]) and _ENDED.match(line)
            ):
                yield paragraph
                paragraph = []
            paragraph.append(line)
        yield paragraph


def _unwrapped(block: str, rules: Abbreviations) -> list[str]:
    """The block's lines, joined where a sentence runs from one into the next."""
    lines = [line for line in block.split("\n") if line]
    if len(lines) < 2:
        return lines
    width = max(map(_columns, lines))
    # A list of short lines is as even as wrapped text, but has no sentence that visibly runs on.
    is_wrapped = width <= _WIDEST and _MID_SENTENCE.search(block)
    narrowest = _NARROWEST if len(lines) > 2 else _LONG_HEADING
    may_be_wrapped = is_wrapped or (narrowest <= width <= _WIDEST and _ENDED.match(lines[-1]))
    parts = [lines[0]]
    for line, following in pairwise(lines):
        is_unspaced = _UNSPACED.match(line[-1]) and _UNSPACED.match(following)
        word = following[0] if is_unspaced else following.partition(" ")[0]
        is_full = may_be_wrapped and _columns(f"{line} {word}") > _FULL * width
        was_cut = is_full and (is_wrapped if _ENDED.match(line) else word not in rules.starters)
        has_title = line.endswith(".") and line[:-1].rpartition(" ")[2] in rules.titles
        runs_on = was_cut or has_title or _RUNS_ON.match(line) or _LOWER_CASE.match(following)
        if runs_on and not _LIST_ITEM.match(following):
            parts += "" if is_unspaced else " ", following
        else:
            parts += "\n", following
    return "".join(parts).split("\n")


def _columns(line: str) -> int:
    return len(line) if line.isascii() else len(line) + len(_WIDE.findall(line))
