from datetime import UTC, datetime

import pytest

from producers import limits
from producers.errors import RejectedError
from producers.events import ArticleWithdrawal
from producers.parsing import parser
from producers.parsing.json_records import parse_json

COMMENT = {"id": "c", "article_id": "a", "text": "Hello"}


def rejection(parse, record):
    with pytest.raises(RejectedError) as caught:
        parse(record)
    return str(caught.value)


@pytest.mark.parametrize("data", [b"", b"{", b"[]", b"null", b"\xff", b"[" * 5000, b'{"a": NaN}'])
def test_not_an_object(data):
    assert rejection(parse_json, data).startswith("invalid_json")


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"id": None}, "missing_field: `id` is missing"),
        ({"article_id": ""}, "missing_field: `article_id` is missing"),
        ({"text": None}, "missing_field: `text` is missing"),
        ({"id": True}, "invalid_field: `id` must be a string or an integer, not a boolean"),
        ({"id": 1.5}, "invalid_field: `id` must be a string or an integer"),
        ({"text": ["Hello"]}, "invalid_field: `text` must be a string, not a list"),
        ({"created_at": "yesterday"}, "invalid_field: `created_at` must be a time"),
        ({"created_at": "0001-01-01T00:00:00+01:00"}, "invalid_field: `created_at`"),
        ({"created_at": 20250304}, "invalid_field: `created_at`"),
        ({"created_at": "202503041200"}, "invalid_field: `created_at`"),
        ({"created_at": "Tue, 04 Mar 2025 13:00:00 CET"}, "invalid_field: `created_at`"),
        ({"created_at": "4 Mar 2025 8:00 PM"}, "invalid_field: `created_at`"),
        ({"created_at": True}, "invalid_field: `created_at`"),
        ({"hidden": "maybe"}, "invalid_field: `hidden` must be true or false"),
        ({"id": 2.0**60}, "invalid_field: `id`"),
        ({"id": "x" * 1001}, "too_large: `id`"),
        ({"text": "x" * limits.COMMENT_BYTES}, "too_large: the comment's text"),
    ],
)
def test_bad_comments(fields, message):
    assert rejection(parser.parse_comment, COMMENT | fields).startswith(message)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({}, "missing_field: `text` or `sentences` is missing"),
        ({"text": "<p> </p>"}, "empty_article"),
        ({"sentences": ["", " "]}, "empty_article"),
        ({"sentences": "One."}, "invalid_field: `sentences`"),
        ({"text": "One.", "language": "../en"}, "invalid_field: `language`"),
        ({"sentences": ["One."] * 5001, "language": "en"}, "too_large"),
    ],
)
def test_bad_articles(fields, message):
    assert rejection(parser.parse_article, {"id": "a"} | fields).startswith(message)


def test_sentences_are_taken_as_given():
    given = ["One. Two.", "<b>", ""]
    assert (
        parser.parse_article({"id": "a", "language": "en", "sentences": given}).sentences == given
    )


@pytest.mark.parametrize(
    "time",
    [
        "2025-03-04T12:00:00Z", "2025-03-04 12:00:00", "2025-03-04T13:00+01:00",
        "2025/03/04 12:00:00",
        "2025-03-04 12:00:00 UTC", 1741089600, 1741089600.0, "1741089600", 1741089600_000,
        "1741089600000", "Tue, 04 Mar 2025 13:00:00 +0100", "4 Mar 2025 07:00 EST",
        "Tue, 04 Mar 2025 12:00:00 GMT", "Tue, 04 Mar 2025 12:00:00 -0000",
        "4 Mar 2025 13:00 +01:00", "Tue Mar 04 12:00:00 +0000 2025",
        "Tue Mar 04 2025 13:00:00 GMT+0100 (Central European Time)",
        1741089600_000_000, 1741089600_000_000_000,
    ],
)  # fmt: skip
def test_times_become_utc(time):
    parsed = parser.parse_comment(COMMENT | {"created_at": time, "author": "ignored"})
    assert parsed.created_at.isoformat() == datetime(2025, 3, 4, 12, tzinfo=UTC).isoformat()


@pytest.mark.parametrize(
    "time",
    [
        "", 0, "0000-00-00", "0000-00-00 00:00:00.000000", "0000-00-00T00:00:00Z", "0000/00/00",
        "-0001-11-30T00:00:00", "-001-11-30T00:00:00+00:00", "-000001-11-30T00:00:00.000Z",
        "Wed, 30 Nov -0001 00:00:00 +0000", "0001-01-01T00:00:00Z", -62169984000, "00000000000000",
    ],
)  # fmt: skip
def test_the_zero_date_is_no_time(time):
    assert parser.parse_comment(COMMENT | {"created_at": time}).created_at is None


@pytest.mark.parametrize("body", ["", " \n", '<figure><img src="flood.jpg"></figure>'])
def test_an_article_with_no_words_is_its_title(body):
    article = parser.parse_article({"id": "a", "title": "The quay floods", "text": body})
    assert article.sentences == ["The quay floods"]


@pytest.mark.parametrize(
    ("times", "revision"),
    [
        ({"created_at": 1741089600}, None),
        ({"created_at": "soon", "updated_at": "later"}, None),
        ({"updated_at": 1741089600}, datetime(2025, 3, 4, 12, tzinfo=UTC)),
    ],
)
def test_a_removal_is_dated_by_updated_at_alone(times, revision):
    assert parser.parse_comment(COMMENT | times | {"hidden": True}).revision == revision
    withdrawal = parser.parse_article({"id": "a", "withdrawn": True, "text": 7} | times)
    assert withdrawal == ArticleWithdrawal("a", revision)


def test_an_article_comes_back_with_or_without_its_text():
    record = {"id": "a", "withdrawn": False}
    assert parser.parse_article(record) == ArticleWithdrawal("a", None, unhidden=True)
    assert parser.parse_article(record | {"text": "Fares rise."}).unhidden
    assert not parser.parse_article({"id": "a", "text": "Fares rise."}).unhidden


def test_a_count_keeps_its_microseconds():
    parsed = parser.parse_comment(COMMENT | {"created_at": 1741089600_123_457})
    assert parsed.created_at == datetime(2025, 3, 4, 12, 0, 0, 123_457, tzinfo=UTC)


@pytest.mark.parametrize(
    ("value", "meaning"),
    [("TRUE", True), (1, True), ("t", True), ("No", False), (0, False), ("", None)],
)
def test_flags_as_tables_spell_them(value, meaning):
    assert parser.flag({"hidden": value}, "hidden") is meaning


LOOP = "# count the words that are in each of the lines\nfor line in lines:\n  total += words\n" * 9
BRACES = "// count the words that are in each of the lines\nif (line) {\ntotal = words;\n}\n" * 9


@pytest.mark.parametrize("listing", [f"<pre>{LOOP}</pre>", f"```python\n{LOOP}```", BRACES])
def test_the_language_is_that_of_the_prose_and_not_of_a_listing(listing):
    text = f"Ce programme compte les mots du fichier.\n\n{listing}\n\nIl est très rapide."
    assert parser.parse_article({"id": "a", "text": text}).language == "fr"
