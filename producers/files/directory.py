"""Finding a comment's article in a file of articles, when the comment lacks its exact address."""

import re
import sqlite3
from collections.abc import Iterable
from contextlib import suppress

from producers.errors import RejectedError
from producers.events import Record
from producers.parsing import urls
from producers.parsing.mapping import Mapping
from producers.parsing.parser import is_published

# Disqus's plugin for WordPress names a thread by the post's id and its permanent address.
_WORDPRESS_THREAD = re.compile(r"([0-9]+) https?://\S+")


class ArticleDirectory:
    """The ids and addresses of the articles. They are read when a comment first needs them."""

    def __init__(self, records: Iterable[Record], articles: Mapping, comments: Mapping) -> None:
        """`records` are the articles under our names, not yet joined."""
        self._unread = iter(records)
        self._articles, self._comments = articles, comments
        self._db = sqlite3.connect("")  # a temporary file, since the table grows with the input
        self._db.executescript("""
            CREATE TABLE article (id TEXT, url TEXT, host TEXT, page TEXT, UNIQUE (url, id));
            CREATE TABLE owner (url TEXT PRIMARY KEY, name TEXT) WITHOUT ROWID;
            CREATE INDEX by_id ON article (id);
            CREATE INDEX by_page ON article (page);
        """)

    def close(self) -> None:
        self._db.close()

    def join_article(self, article: Record) -> Record:
        """Reject an article that would replace another, since their addresses normalise alike."""
        joined, address = self._articles.joined(article), article.get("url")
        url = _normalised(joined.get("url"))
        has_text = article.get("text") or article.get("sentences")
        if url and isinstance(address, str) and has_text and is_published(article):
            name = str(article.get("id") or ("" if "#" in url else address.partition("#")[2]))
            if name:
                self._db.execute("INSERT OR IGNORE INTO owner VALUES (?, ?)", (url, name))
                if (name,) not in self._db.execute("SELECT name FROM owner WHERE url = ?", (url,)):
                    detail = f"`url` stands for {url[:200]}, which another article has already"
                    raise RejectedError("invalid_field", detail)
        return joined

    def join_article_of_threads(self, article: Record) -> Record:
        """An article with no address keeps its id, by which a thread of Disqus can find it."""
        joined = self.join_article(article)
        return joined if article.get("url") or _normalised(joined.get("url")) else article

    def join_comment(self, comment: Record) -> Record:
        """Make the comment name its article as the article's own record does, if that is found."""
        comment = self._comments.joined(comment)
        address = comment.get("article_url")
        if not isinstance(address, str):
            return comment
        if urls.is_path(address):
            url = _normalised(urls.on_site("https://site.invalid", address))
            found = self._select("page = ?", urls.page_of(url)[1]) if url else []
            if len(found) > 1:
                detail = "`article_url` is a path that several articles have: give --site"
                raise RejectedError("invalid_field", detail)
            return comment | _reference(found)
        if (url := _normalised(address)) and "#" in url:
            # Where no article has a route, a route is only a place on the article's page.
            page = url.partition("#")[0]
            if not self._select("url > ? AND url < ?", f"{page}#", f"{page}$"):
                return comment | _reference(self._select("url = ?", page))
        return comment

    def join_thread(self, comment: Record) -> Record:
        """Find the article by the thread's link, or its identifier, or the page of that link."""
        identifier = comment.get("article_id") or ""
        link = _normalised(comment.get("article_url"))
        post = _WORDPRESS_THREAD.fullmatch(identifier)
        found = (
            self._select("url = ?", link)
            or self._select("id = ?", post[1] if post else identifier)
            or self._select("url = ?", _normalised(identifier))
            or (self._select("host = ? AND page = ?", *urls.page_of(link)) if link else [])
        )
        if len(found) == 1:
            return comment | _reference(found)
        return self.join_comment(comment) if comment.get("article_url") else comment

    def _select(self, condition: str, *values: str | None) -> list[tuple[str | None, str | None]]:
        """The id and address of up to two articles."""
        for article in self._unread:
            url = _normalised(self._articles.joined(article).get("url"))
            name = article.get("id") if isinstance(article.get("id"), str | int) else None
            self._db.execute(
                "INSERT OR IGNORE INTO article VALUES (?, ?, ?, ?)",
                (str(name or "") or None, url, *(urls.page_of(url) if url else (None, None))),
            )
        columns = "CASE WHEN url IS NULL THEN id END, url"
        query = f"SELECT DISTINCT {columns} FROM article WHERE {condition} LIMIT 2"
        return self._db.execute(query, values).fetchall()


def _reference(found: list[tuple[str | None, str | None]]) -> Record:
    return dict(zip(("article_id", "article_url"), found[0], strict=True)) if found else {}


def _normalised(address: object) -> str | None:
    with suppress(ValueError):
        return urls.normalise_url(address) if isinstance(address, str) else None
    return None
