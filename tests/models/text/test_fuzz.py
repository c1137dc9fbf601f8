"""Seeded runs of markup, sentences and words over scraps that each of them treats specially."""

import random

import pytest

from models.text.markup.plain import article_text, plain_text, tidy
from models.text.sentences.splitting import split_sentences
from models.text.tokenizer import tokenizer_for
from models.text.words.identification import identify_language
from models.text.words.language import language
from models.text.words.segmentation import split_words

SCRAPS = [
    *"""< > </ /> = " ' <p> </p> <b> </b> <br> <li> <ul> </ul> <table> <td> <sup> </sup> <nav> <h2>
    <svg> </svg> <script> </script> <pre> <blockquote> </blockquote> <rt> <a <frameset> </a> <!--
    --> &# &amp; &#x ; [ ] ( ) [quote] [/quote] [a_b] [/a] [^1] ** _ ` # @ : | . ! ? … 。 ” » , -
    1 89 a B Dr U.S the http:// www. l' é İ ß ﷺ ½ ー 图 書館 の ｶﾞ 𠮷 ห้อง ำ 을 도서 ה ال ـ ि ।
    Stadtbibliothek Việt 😡""".split(),  # noqa: SIM905
    *[" "] * 12,
    *"\n\n\n\r\t\x00\xa0\u0301\u200d\u2060\u3164\uff9e\ufe0f",
    "<a href=#x>",
    "<p hidden>",
]
LANGUAGES = ["ar", "de", "en", "fr", "he", "ja", "ko", "sr", "th", "tr", "und", "vi", "zh"]


def letters(text):
    return "".join(filter(str.isalpha, text))


@pytest.mark.parametrize("tag", LANGUAGES)
def test_any_text_is_read_and_no_letter_is_lost(tag):
    chance, reader = random.Random(tag), language(tag)
    for _ in range(120):
        source = "".join(chance.choices(SCRAPS, k=chance.randrange(40)))
        for text in plain_text(source, mark_quotes=True), article_text(source):
            assert text == tidy(text, keep_indents=True)
            assert identify_language(text)

            sentences = [sentence for _, sentence in split_sentences(text, tag)]
            assert all(map(letters, sentences))
            assert letters("".join(sentences)) == letters(text)

            spans = reader.spans(text)
            edges = [edge for span in spans for edge in span]
            assert edges == sorted(edges)
            assert all(tokenizer_for(tag).word(text[start:end]) for start, end in spans)
            first, again = (tokenizer_for(tag).rows(text).tolist() for _ in range(2))
            assert first == again


def test_latin_text_is_cut_the_same_alone_and_beside_another_script():
    letters = [*map(chr, [*range(0x2FF), *range(0x2000, 0x2070)]), *"ab12'’., _" * 100]
    draw = random.Random(0)
    for _ in range(20_000):
        text = "".join(draw.choices(letters, k=6))
        assert split_words(text, "en") == split_words(f"{text} ж", "en")[:-1]
