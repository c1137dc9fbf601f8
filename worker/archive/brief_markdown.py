"""The brief as Markdown, for a mail or a chat."""

from collections.abc import Iterator
from datetime import datetime

import regex

from worker.archive.brief import ArticleBrief, Brief
from worker.archive.discussion import excerpt

# Chat services share no way of escaping, and most make links of bare addresses. So a character
# that could mean something to one of them gives way to another that looks like it.
_LOOKALIKES = str.maketrans("\\`*_~|[]<>@#&$.:/", "＼ˋ∗＿∼∣［］‹›＠＃＆＄․∶∕")
_ACTIVE = regex.compile(
    r"""[\\`*_~|\[\]<>@\#]
    | &(?=[\w\#])  # an entity
    | \$(?=\S[^$]*(?<=\S)\$|\$)  # a formula
    | (?<=\S)\.(?=\p{L})|(?<=www|\d\.\d{1,3})\.  # a host
    | :(?=[\w+/-])(?<!\d:(?=\d\d(?![\w:])))|/(?=/)|(?<=\b[ru])/  # an emoji, a scheme or a forum
    """,
    regex.VERBOSE | regex.IGNORECASE,
)
_UNSEEN = regex.compile(r"[\s\p{Cc}\u202a-\u202e\u2066-\u2069]+")  # the last change the direction
_PLAIN_URL = regex.compile(r"https?://[\w.:/?#%&=+~,;@!-]+")


def as_text(text: str) -> str:
    """One line that holds no markup, link or mention. It must not begin a line of the document."""
    line = _UNSEEN.sub(" ", text).strip()
    return _ACTIVE.sub(lambda match: match[0].translate(_LOOKALIKES), line)


def markdown(brief: Brief) -> str:
    return "\n\n".join(_blocks(brief)) + "\n"


def _blocks(brief: Brief) -> Iterator[str]:
    yield "# What readers are saying"
    bounds = [("from", brief.since), ("before", brief.until)]
    if span := " and ".join(f"{word} {_time(moment)}" for word, moment in bounds if moment):
        yield f"This covers the comments written {span}."
    if not brief.total:
        yield "There are no comments."
    elif brief.total > len(brief.articles):
        yield f"It has the {len(brief.articles)} most discussed of {brief.total:,} articles."
    for article in brief.articles:
        yield from _article_blocks(article)


def _article_blocks(article: ArticleBrief) -> Iterator[str]:
    yield f"## {as_text(article.title)}"
    has_link = article.url and _PLAIN_URL.fullmatch(article.url)
    yield _comments(article.comments) + (f": <{article.url}>" if has_link else "")
    sections = {
        "Most discussed": [
            f"- {_quoted(passage.text)} ({_comments(passage.comments)})"
            for passage in article.passages
        ],
        "Beyond the article": [
            f"- **{as_text(theme.phrase)}** ({_comments(theme.comments)})"
            + "".join(f"\n  - {_quoted(comment.excerpt)}" for comment in theme.typical)
            for theme in article.themes
        ],
        "Questions": [
            f"- {_quoted(question.text)}"
            + (f" ({_comments(question.comments)})" if question.comments > 1 else "")
            + (f"\n  - On {_quoted(excerpt(question.passage.text))}" if question.passage else "")
            for question in article.questions
        ],
    }
    for heading, items in sections.items():
        if items:
            yield f"### {heading}"
            yield "\n".join(items)


def _quoted(text: str) -> str:
    return f"“{as_text(text)}”"


def _comments(count: int) -> str:
    return f"{count:,} comment{'s' * (count != 1)}"


def _time(moment: datetime) -> str:
    return f"{moment:%Y-%m-%d %H:%M} UTC"
