"""From a user's JSON record to a change that the processor understands, or a rejection."""

import re
from contextlib import suppress
from datetime import datetime
from typing import Any, NoReturn, TypeGuard

import orjson

from models.text.markup.plain import article_text, plain_text, tidy
from models.text.sentences.splitting import split_sentences
from models.text.words.identification import article_language
from producers import limits
from producers.errors import RejectedError
from producers.events import (
    SPLITTER,
    Article,
    ArticleDeletion,
    ArticleWithdrawal,
    Comment,
    CommentRemoval,
    Record,
)
from producers.parsing.json_records import KINDS
from producers.parsing.kept_fields import parse_kept
from producers.parsing.times import parse_time
from producers.parsing.urls import is_path, normalise_url
from producers.parsing.web_pages import body_of

_MOST_BYTES = 7  # more than any character takes as JSON, so short texts need no measuring
_LANGUAGE = re.compile(r"[a-zA-Z]{2,3}([-_][a-zA-Z0-9]{1,8}){0,4}")
_WEB_ADDRESS = re.compile(r"https?://[^\s/?#]\S*", re.IGNORECASE)
# Tables and databases spell booleans in these ways.
_FLAGS = {
    "": None,
    **dict.fromkeys(["true", "t", "yes", "y", "1", "1.0"], True),
    **dict.fromkeys(["false", "f", "no", "n", "0", "0.0"], False),
}


def parse_article(
    record: Record, *, with_related: bool = False
) -> Article | ArticleWithdrawal | ArticleDeletion:
    article_id = article_id_of(record)
    if flag(record, "deleted"):
        return ArticleDeletion(article_id)
    withdrawn = flag(record, "withdrawn")
    has_body = record.get("text") is not None or record.get("sentences") not in (None, "")
    if withdrawn or (withdrawn is False and not has_body):
        return ArticleWithdrawal(article_id, _removal_time(record), unhidden=not withdrawn)
    created_at, revision = _times(record)
    title = plain_text(_string(record, "title") or "")
    _check_size("`title`", len(orjson.dumps(title)), limits.TITLE_BYTES)
    language = _string(record, "language")
    if language and not _LANGUAGE.fullmatch(language):
        raise RejectedError("invalid_field", "`language` must be a tag such as en or pt-BR")

    given = _strings(record, "sentences")
    source = "" if given else body_of(_text(record, "`text` or `sentences`"))
    text = " ".join(given) if given else article_text(source)
    _check_size("the article's text", len(orjson.dumps(text)), limits.ARTICLE_BYTES)
    numbered, identified = _sentences(text, given, language, source)
    if not numbered:  # as in a post with only a picture
        given = []
        numbered, identified = _sentences(title, given, language)
    if not numbered:
        raise RejectedError("empty_article", "the article has no text, and no title")
    if len(numbered) > limits.SENTENCES:
        raise RejectedError(
            "too_large", f"the article has {len(numbered):,} sentences, over {limits.SENTENCES:,}"
        )
    sentences, paragraphs = [s for _, s in numbered], [paragraph for paragraph, _ in numbered]
    article = Article(article_id, title, identified, sentences, paragraphs, created_at, revision)
    article.unhidden, article.splitter = withdrawn is False, 0 if given else SPLITTER
    article.url = _link(record)
    if given and _are_paragraphs(numbers := record.get("paragraphs"), len(given)):
        article.paragraphs = numbers
    if with_related:
        article.related = _related(record, article)
    return article


def parse_comment(record: Record, *, with_extra: bool = False) -> Comment | CommentRemoval:
    comment_id = required_id(record, "id")
    if flag(record, "deleted"):
        return CommentRemoval(comment_id, _article_if_valid(record), True, None)
    if hidden := flag(record, "hidden"):
        return CommentRemoval(comment_id, _article_if_valid(record), False, _removal_time(record))
    created_at, revision = _times(record)
    article_id = _article(record) or _missing("`article_id`")
    text = plain_text(_text(record, "`text`"), mark_quotes=True)
    if len(text) * _MOST_BYTES > limits.COMMENT_BYTES:
        _check_size("the comment's text", len(orjson.dumps(text)), limits.COMMENT_BYTES)
    parent_id = _id(record, "parent_id")
    comment = Comment(
        comment_id, article_id, text, parent_id, created_at, revision, hidden is False
    )
    if with_extra:
        comment.extra = parse_kept(record["extra"])
    return comment


def required_id(record: Record, field: str) -> str:
    return _id(record, field) or _missing(f"`{field}`")


def article_id_of(record: Record) -> str:
    return _id(record, "id") or _url(record, "url") or _missing("`id`")


def is_published(article: Record) -> bool:
    return not any(flag(article, name) for name in ("deleted", "withdrawn", "hidden"))


def flag(record: Record, field: str) -> bool | None:
    value = record.get(field)
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, str | int | float) and (word := str(value).lower()) in _FLAGS:
        return _FLAGS[word]
    raise _wrong_type(field, "true or false", value)


def _sentences(
    text: str, given: list[str], language: str | None, source: str = ""
) -> tuple[list[tuple[int, str]], str]:
    """The sentences, each with the number of its paragraph, and their language."""
    if not tidy(text):
        return [], ""
    language = language or article_language(source, text)
    return [(0, sentence) for sentence in given] or split_sentences(text, language), language


def _link(article: Record) -> str | None:
    """Return the address as given, if a page can link to it. An article with an id needs none."""
    address = article.get("url")
    with suppress(ValueError):
        if isinstance(address, str) and len(address := address.strip()) <= limits.URL_CHARACTERS:
            normalised = normalise_url(address)
            is_link = _WEB_ADDRESS.fullmatch(address) and address.isprintable()
            return address if is_link else normalised
    return None


def _are_paragraphs(numbers: Any, sentences: int) -> TypeGuard[list[int]]:
    """Other systems use `paragraphs` for other things, so any other value is ignored."""
    return (
        isinstance(numbers, list)
        and len(numbers) == sentences
        and all(type(number) is int and 0 <= number < 2**31 for number in numbers)
        and numbers == sorted(numbers)
    )


def _article(comment: Record) -> str | None:
    return _id(comment, "article_id") or _url(comment, "article_url")


def _article_if_valid(comment: Record) -> str | None:
    """Ignore an invalid article id, since a removal does not need one."""
    try:
        return _article(comment)
    except RejectedError:
        return None


def _missing(what: str) -> NoReturn:
    raise RejectedError("missing_field", f"{what} is missing")


def _check_size(what: str, size: int, limit: int) -> None:
    if size > limit:
        raise RejectedError("too_large", f"{what} is over the limit of {limit:,} bytes")


def _wrong_type(field: str, wanted: str, value: object) -> RejectedError:
    found = KINDS.get(type(value), "something else")
    return RejectedError("invalid_field", f"`{field}` must be {wanted}, not {found}")


def _id(record: Record, field: str) -> str | None:
    value = record.get(field)
    if type(value) is str and len(value) * _MOST_BYTES <= limits.ID_BYTES:
        return value or None
    if type(value) is int:
        return str(value)
    if value is None:
        return None
    if not isinstance(value, str):
        # A data frame turns a column of integers into floats if it has a gap.
        if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
            return str(int(value))
        raise _wrong_type(field, "a string or an integer", value)
    _check_size(f"`{field}`", len(value.encode()), limits.ID_BYTES)
    return value


def _url(record: Record, field: str) -> str | None:
    if not (address := _string(record, field)):
        return None
    _check_size(f"`{field}`", len(address), limits.ID_BYTES * 10)  # before tracking is taken off
    try:
        url = normalise_url(address)
    except ValueError:
        detail = f"`{field}` must be an address such as https://example.com/story"
        if is_path(address):
            detail += "; for a path alone, give --site"
        raise RejectedError("invalid_field", detail) from None
    _check_size(f"`{field}`", len(url), limits.ID_BYTES)
    return url


def _string(record: Record, field: str) -> str | None:
    value = record.get(field)
    if value is None or isinstance(value, str):
        return value
    raise _wrong_type(field, "a string", value)


def _text(record: Record, wanted: str) -> str:
    if (text := _string(record, "text")) is None:
        _missing(wanted)
    return text


def _related(record: Record, article: Article) -> list[str]:
    """Return the related texts' sentences. They are stored with the article, within its limits."""
    texts = [article_text(text) for text in _strings(record, "related")]
    if not texts:
        return []
    size = len(orjson.dumps(" ".join([*article.sentences, *texts])))
    _check_size("`related`, with the article's text,", size, limits.ARTICLE_BYTES)
    related = [s for text in texts if text for _, s in split_sentences(text, article.language)]
    if len(article.sentences) + len(related) > limits.SENTENCES:
        detail = f"`related`, with the article's text, has over {limits.SENTENCES:,} sentences"
        raise RejectedError("too_large", detail)
    return related


def _strings(record: Record, field: str) -> list[str]:
    value = record.get(field)
    if value is None or value == "":
        return []
    if not isinstance(value, list) or not all(isinstance(item, str) for item in value):
        raise RejectedError("invalid_field", f"`{field}` must be a list of strings")
    return value


def _times(record: Record) -> tuple[datetime | None, datetime | None]:
    """When the record was created, and when this revision of it was."""
    created_at = _time(record, "created_at")
    return created_at, _time(record, "updated_at") or created_at


def _removal_time(record: Record) -> datetime | None:
    """`created_at` does not say when something was removed, and a bad time must not keep it up."""
    with suppress(ValueError):
        return parse_time(record.get("updated_at"))
    return None


def _time(record: Record, field: str) -> datetime | None:
    try:
        return parse_time(record.get(field))
    except ValueError:
        detail = f"`{field}` must be a time such as 2025-03-14T19:35:07Z or 1741980907"
        raise RejectedError("invalid_field", detail) from None
