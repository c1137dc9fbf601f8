"""Saved pages and feeds as files of articles, and a whole page as an article's text."""

import pytest

from producers.errors import FatalError
from producers.files.inputs import open_inputs
from producers.parsing import web_pages
from producers.parsing.mapping import InputFormat
from producers.parsing.parser import parse_article
from tests.commands import newsalign
from tests.producers.web_page import SENTENCES, web_page

RSS = """<?xml version="1.0" encoding="ISO-8859-1"?>
<rss version="2.0" xmlns:content="http://purl.org/rss/1.0/modules/content/"><channel>
<title>The Gazette</title>
<item><title>Fares &amp; fees</title><guid isPermaLink="false">a1</guid>
  <link>https://gazette.example/fares</link><pubDate>Tue, 04 Mar 2025 10:00:00 +0100</pubDate>
  <description>A teaser.</description>
  <content:encoded><![CDATA[<p>Fares rise.</p><p>The café closes.</p>]]></content:encoded></item>
<item><link>https://gazette.example/pool</link>
  <description>&lt;p&gt;The pool shuts.&lt;/p&gt;</description></item>
</channel></rss>"""
ATOM = """<feed xmlns="http://www.w3.org/2005/Atom"><title>The Gazette</title>
<entry><id>a1</id><title>Fares &amp; fees</title><published>2025-03-04T09:00:00Z</published>
  <link rel="replies" href="https://gazette.example/replies"/>
  <link href="https://gazette.example/fares"/><summary>A teaser.</summary>
  <content type="xhtml"><div xmlns="http://www.w3.org/1999/xhtml">
    <p>Fares rise.</p><p>The café closes.</p></div></content></entry>
<entry><link href="https://gazette.example/pool"/><content>The pool shuts.</content></entry>
</feed>"""


@pytest.fixture
def read(tmp_path):
    def articles(content):
        """Each article, or the reason for rejecting it."""
        (path := tmp_path / "saved.html").write_bytes(content)
        (comments := tmp_path / "comments.jsonl").touch()
        with open_inputs(path, comments, InputFormat()) as files:
            return [
                getattr(each, "change", None) or each.reason for each in files.articles.events()
            ]

    return articles


@pytest.mark.parametrize("feed", [RSS.encode("latin-1"), ATOM.encode()], ids=["rss", "atom"])
def test_a_feed(read, feed):
    fares, pool = read(feed)
    assert (fares.id, fares.url) == ("a1", "https://gazette.example/fares")
    assert (fares.title, fares.sentences) == ("Fares & fees", ["Fares rise.", "The café closes."])
    assert fares.created_at.isoformat() == "2025-03-04T09:00:00+00:00"
    assert (pool.id, pool.sentences) == ("https://gazette.example/pool", ["The pool shuts."])
    assert read(feed[: feed.index(b"shuts")])[-1] == "invalid_xml"
    assert read(b"\r\n" + feed) == [fares, pool]


def test_a_feed_that_declares_an_entity_is_refused(read):
    with pytest.raises(FatalError, match="declares"):
        read(RSS.replace("<rss", '<!DOCTYPE rss [<!ENTITY a "b">]><rss').encode("latin-1"))


def test_a_relative_address_gives_way_to_a_whole_one(read):
    head = '<link rel="canonical" href="/a"><meta property="og:url" content="https://g.example/a">'
    assert read(web_page(head=head).encode())[0].id == "https://g.example/a"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "windows-1252"])
def test_a_saved_page(read, encoding):
    (article,) = read(web_page(head=f'<meta charset="{encoding}">').encode(encoding))
    assert (article.id, article.title, article.sentences) == ("saved", "Fares rise", SENTENCES)


def test_a_page_with_one_sentence(read):
    assert read(web_page(SENTENCES[:1]).encode())[0].sentences == SENTENCES[:1]


def test_pages_one_after_another(read):
    link = '<link rel="canonical" href="https://www.gazette.example/{}/">'
    pages = [web_page(head=link.format(1)), "<html></html><!-- cached -->", web_page()]
    first, empty, nameless, last = read("".join([*pages, web_page(head=link.format(2))]).encode())
    assert (first.id, last.id) == ("https://gazette.example/1", "https://gazette.example/2")
    assert (empty, nameless, last.sentences) == ("empty_article", "missing_field", SENTENCES)


def test_a_whole_page_as_text_loses_its_clutter_but_a_wrapped_body_is_whole():
    assert parse_article({"id": "a", "text": web_page()}).sentences == SENTENCES
    body = "<html><body><p>Fares rise.</p><div class='comments'>Say more.</div></body></html>"
    assert parse_article({"id": "a", "text": body}).sentences == ["Fares rise.", "Say more."]


def test_without_the_extra(tmp_path, monkeypatch):
    monkeypatch.setattr(web_pages, "find_spec", lambda name: None)
    monkeypatch.setattr(web_pages, "_can_extract", web_pages._can_extract.__wrapped__)
    assert {*parse_article({"id": "a", "text": web_page()}).sentences} > {*SENTENCES}
    (comments := tmp_path / "comments.jsonl").touch()
    result = newsalign("align", "-", comments, input=web_page())
    assert (result.exit_code, "install newsalign[web]" in result.stderr) == (1, True)
