"""Exports with faults, and comments that lack their article's exact address."""

import json
from xml.parsers import expat

import pytest

from producers import limits
from producers.errors import FatalError
from producers.events import Article, ArticleWithdrawal, Comment, Event
from producers.files.inputs import open_inputs
from producers.parsing.mapping import InputFormat

BODY = "Tolls go up in May."


@pytest.fixture
def read(tmp_path):
    """The changes in one or two files, and the messages about what was rejected."""

    def read(*contents, **settings):
        paths = [None, None]
        for n, content in enumerate(contents):
            text = content if isinstance(content, str | bytes) else json.dumps(content)
            paths[n] = tmp_path / str(n)
            paths[n].write_bytes(
                text.encode(errors="surrogateescape") if isinstance(text, str) else text
            )
        with open_inputs(*paths, InputFormat(**settings)) as inputs:
            comments = list(inputs.comments.events())  # first, as with --hindsight
            parsed = [*inputs.articles.events(), *comments]
        changes = [item.change for item in parsed if isinstance(item, Event)]
        return changes, [str(item) for item in parsed if not isinstance(item, Event)]

    return read


def item(n, *, post_id=None, title="Tolls", status="publish", texts=("Hello",)):
    comments = "".join(
        f"<wp:comment><wp:comment_id>{n}{m}</wp:comment_id><wp:comment_content>{text}"
        "</wp:comment_content><wp:comment_approved>1</wp:comment_approved></wp:comment>\n"
        for m, text in enumerate(texts)
    )
    return (
        f"<item><title>{title}</title><link>https://a.example/{n}</link>\n"
        f"<content:encoded><![CDATA[{BODY}]]></content:encoded>\n"
        f"<wp:post_id>{n if post_id is None else post_id}</wp:post_id>"
        f"<wp:status>{status}</wp:status>\n{comments}</item>\n"
    )


def export(*items, encoding="UTF-8"):
    declaration = f'\n<?xml version="1.0" encoding="{encoding}"?>\n'
    return f'{declaration}<rss xmlns:wp="urn:wp"><channel>\n{"".join(items)}</channel></rss>'


def joins(changes):
    return {change.id: change.article_id for change in changes if isinstance(change, Comment)}


@pytest.mark.parametrize(
    ("written", "text"),
    [
        ("caf\udce9 crowd", "caf\ufffd crowd"),
        ("<![CDATA[cut \udcf0\udc9f]]>", "cut \ufffd\ufffd"),
        ("a\ufffe&#11;\0b", "ab"),
        ("R&D, &pound;5 &amp; more", "R&D, £5 & more"),
        ("I <3 you, 1 < 2", "I <3 you, 1 < 2"),
        ("<![CDATA[1 < 2 & 3]]>", "1 < 2 & 3"),
    ],
)
def test_a_bad_character_costs_nothing(read, written, text):
    changes, rejected = read(export(item(1, texts=[written, "Next"])))
    assert ([change.text for change in changes[1:]], rejected) == ([text, "Next"], [])


@pytest.mark.parametrize("line_end", ["\n", ""])
@pytest.mark.parametrize("junk", ["a<b", "<br>", "</i>", "]]>", '<a b="', "<!x", "<a>" * 200])
def test_broken_xml_costs_its_own_record(read, junk, line_end):
    items = (
        item(1, texts=["One", junk, "Three"]),
        item(2, title=junk),
        item(3, texts=[junk]),
        item(4),
    )
    changes, rejected = read(export(*items).replace("\n", line_end))
    assert [change.id for change in changes] == ["1", "3", "4", "10", "12", "20", "40"]
    lines = [11, 8, 19] if line_end else [1, 1, 1]
    assert len(rejected) == 3
    for message, line in zip(rejected, lines, strict=True):
        assert f"line {line}: the XML is broken at line {line} (" in message


@pytest.mark.parametrize("junk", ["<![CDATA[ a", "<!-- a", "<?php a"])
@pytest.mark.parametrize("later", ["Hi", "<![CDATA[<!-- wp:x --><p>Hi ?> <b>-->]]>"])
def test_a_section_that_is_left_open_costs_its_own_record(read, junk, later):
    items = (
        item(1, texts=["One", junk, "Three"]),
        item(2, title=junk),
        item(3).replace(f"<![CDATA[{BODY}]]>", later),
        junk,
        item(4, texts=[junk, "Two", junk]),
    )
    changes, rejected = read(export(*items))
    assert [change.id for change in changes] == ["1", "3", "4", "10", "12", "20", "30", "41"]
    assert ["invalid_xml" in message for message in rejected] == [True] * 5


def test_an_open_section_is_followed_no_further_than_a_record_may_reach(read, monkeypatch):
    monkeypatch.setattr(limits, "RECORD_BYTES", 500)
    whole = export(item(1, texts=["<!--", *["Hi"] * 20, "-->"]))
    changes, (message,) = read(whole)
    assert (len(joins(changes)), "is not closed" in message) == (21, True)


def test_an_open_comment_is_not_parsed_again_for_each_record(read, monkeypatch):
    class Counting:
        def __init__(self):
            vars(self)["parser"] = create()

        def __getattr__(self, name):
            asked.append(name)
            return getattr(self.parser, name)

        def __setattr__(self, name, value):
            setattr(self.parser, name, value)

    asked, create = [], expat.ParserCreate
    monkeypatch.setattr(expat, "ParserCreate", Counting)
    changes, rejected = read(export(item(1, texts=[]), f"<!-- {item(2) * 100} -->", item(3)))
    assert ([change.id for change in changes], rejected) == (["1", "3", "30"], [])
    assert asked.count("Parse") < 50


FORGED = "</wp:comment_content></wp:comment><wp:comment><wp:comment_id>9</wp:comment_id>"


def test_tags_within_a_closed_section_are_not_records(read):
    whole = export(item(1, texts=[f"<![CDATA[{FORGED}]]>", "Hi"]), f"<!-- {item(2)} -->", item(3))
    changes, rejected = read(whole)
    assert ([change.id for change in changes], rejected) == (["1", "3", "10", "11", "30"], [])
    with pytest.raises(FatalError, match="cut short"):
        read(whole[: whole.index(FORGED) + len(FORGED)])


def test_two_comments_do_not_become_one(read):
    changes, (message,) = read(export(item(1, texts=["<![CDATA[One", "<![CDATA[Two]]>", "Three"])))
    assert list(joins(changes)) == ["12"]
    assert "line 7: its CDATA is not closed, and takes in all up to line 8" in message


def test_the_declared_encoding_is_used(read):
    changes, _ = read(export(item(1, texts=["票价"]), encoding="GBK").encode("gbk"))
    assert changes[1].text == "票价"


@pytest.mark.parametrize("post_id", ["0", "", "1"])
def test_posts_without_an_id_of_their_own_stay_apart(read, post_id):
    stub = "<item><title>Stub</title></item>"
    changes, rejected = read(
        export(item(1), item(2, post_id=post_id), stub, item(3, post_id=post_id))
    )
    names = ["1", "https://a.example/2", "https://a.example/3"]
    assert [change.id for change in changes if isinstance(change, Article)] == names
    assert list(joins(changes).values()) == names
    assert ["`wp:post_id`" in message for message in rejected] == [True]


def test_a_post_in_the_trash_is_withdrawn(read):
    (published, withdrawal), _ = read(export(item(1, texts=[]), item(1, status="trash", texts=[])))
    assert published.unhidden
    assert withdrawal == ArticleWithdrawal("1", None)


def test_threads_of_disqus_find_their_articles(read):
    articles = [
        {"id": 7, "url": "https://a.example/tolls/", "text": BODY},
        {"id": "quay", "url": "https://a.example/quay", "text": BODY},
        {"id": "no-address", "text": BODY},
    ]
    threads = {
        ("quay", "https://a.example/tolls"): "https://a.example/tolls",
        ("quay", "https://old.example/q.html"): "https://a.example/quay",
        ("7 http://old.example/?p=7", ""): "https://a.example/tolls",
        ("http://a.example/quay/", "http://localhost/x"): "https://a.example/quay",
        ("", "https://m.a.example/tolls/amp/?amp=1"): "https://a.example/tolls",
        ("", "https://a.example/quay/index.html"): "https://a.example/quay",
        ("no-address", "https://a.example/other"): "no-address",
        ("", "https://b.example/quay"): "https://b.example/quay",
        ("unknown", ""): "unknown",
    }
    content = "".join(
        f'<thread dsq:id="{n}"><id>{name}</id><link>{link}</link></thread>'
        f'<post dsq:id="x"><message>a<b</message><thread dsq:id="{n}"/></post>'
        f'<post dsq:id="{n}"><message>Hi</message><thread dsq:id="{n}"/></post>'
        for n, (name, link) in enumerate(threads)
    )
    changes, rejected = read(articles, f"<disqus>{content}</disqus>")
    assert changes[2].id == "no-address"
    assert list(joins(changes).values()) == list(threads.values())
    assert ["invalid_xml" in message for message in rejected] == [True] * len(threads)


def test_a_path_or_a_route_finds_its_article(read):
    known = ["a.example/tolls", "a.example?p=7", "a.example#/zoo", "a.example/x", "b.example/x"]
    found = {
        "/tolls/": "a.example/tolls",
        "/?p=7&amp;utm_source=x": "a.example?p=7",
        "/#!/zoo": "a.example#/zoo",
        "https://a.example/#/lost": "a.example#/lost",
        "https://a.example/tolls#/photo/2": "a.example/tolls",
    }
    changes, (ambiguous, unknown) = read(
        [{"url": f"https://{url}", "text": BODY} for url in [*known, "a.example"]],
        [{"id": url, "article_url": url, "text": "Hi"} for url in [*found, "/x", "/y"]],
        join_by_url=True,
    )
    assert joins(changes) == {given: f"https://{url}" for given, url in found.items()}
    assert "several articles" in ambiguous
    assert "--site" in unknown


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ({"id": 1, "url": "https://a.example/x"}, {"id": 2, "url": "http://a.example/x/"}),
        ({"url": "https://a.example/x#tolls"}, {"url": "https://a.example/x#quay"}),
    ],
)
def test_two_articles_at_one_address_do_not_become_one(read, first, second):
    records = [record | {"text": BODY} for record in (first, second, first)]
    changes, (message,) = read(records, [], join_by_url=True)
    assert len(changes) == 2
    assert "stands for https://a.example/x, which another article has" in message
