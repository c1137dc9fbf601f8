import pytest

from models.ranking.quotes import split_quotes
from models.text.index import build_index
from models.text.markup.plain import plain_text
from models.text.tokenizer import tokenizer_for

SENTENCES = ["Tolls on the bridge will double in spring.", "The night ferry will stop running."]
READER = "> Nobody I know would ever pay those tolls\n"


def split(source, sentences=SENTENCES):
    tokenizer = tokenizer_for("en")
    index = build_index(tokenizer.texts(sentences))
    quoted, rest = split_quotes(plain_text(source, mark_quotes=True), tokenizer, index)
    return quoted.tolist(), rest.tolist()


def rows(text):
    return tokenizer_for("en").rows(text).tolist()


@pytest.mark.parametrize("form", ["> {}\n", "[quote=Ann]{}[/quote]", "<blockquote>{}</blockquote>"])
def test_each_way_to_mark_a_quote(form):
    assert split(form.format("will double in spring") + "Madness") == ([0], rows("Madness"))


@pytest.mark.parametrize(
    "form",
    [
        "> > {}\n> Good.\n",
        "[quote][quote]{}[/quote]Good.[/quote]",
        "<blockquote><blockquote>{}</blockquote>Good.</blockquote>",
    ],
)
def test_a_quote_in_a_quote_is_a_readers(form):
    assert split(form.format(SENTENCES[0]) + "Keep the ferry") == ([], rows("Keep the ferry"))


def test_the_writers_words_outrank_a_readers():
    assert split(READER + "I need the ferry") == ([], rows("I need the ferry"))


def test_a_readers_words_count_if_the_writers_are_not_in_the_article():
    assert split(READER + "Quite right") == ([], rows("Quite right " + READER))


@pytest.mark.parametrize(
    ("line", "quoted"),
    [
        ("Rangers get a 4×4 and a WordPress blog.", [0]),
        ("Walkers cheered 😀 all day.", [1]),
        ("Walkers cheered for no reason.", []),
    ],
)
def test_a_marked_sentence_may_differ_as_a_site_shows_it(line, quoted):
    posted = ["Rangers get a 4x4 and a Wordpress blog.", "Walkers cheered :D all day."]
    assert split(f"> {line}\nWhy a blog?", posted) == (quoted, rows("Why a blog?"))
