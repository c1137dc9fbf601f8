"""Field mapping, and the presets' corners that their fixtures do not reach."""

from unittest.mock import Mock

import pytest

from producers.errors import RejectedError
from producers.events import Article, ArticleDeletion, ArticleWithdrawal, Comment, CommentRemoval
from producers.outcomes import Skipped
from producers.parsing import parser
from producers.parsing.mapping import InputFormat, Tombstone
from producers.parsing.urls import normalise_url
from tests.commands import newsalign
from tests.producers.samples import ARTICLES, COMMENTS, reading

COMMENT = {"id": "c", "article_id": "a", "text": "Hello"}


def rejection(read, *arguments):
    with pytest.raises(RejectedError) as caught:
        read(*arguments)
    return str(caught.value)


def test_paths_reach_inside_and_other_fields_keep_their_names():
    fields = {"text": "versions[-1].html", "article_id": "story.id", "hidden": "state != 'live'"}
    record = {"id": 1, "story": {"id": 7}, "versions": [{"html": "Old"}, {"html": "New"}]}
    read = reading(InputFormat(comment_fields=fields).comments)
    comment = read(record | {"state": "live"})
    assert (comment.id, comment.article_id, comment.text, comment.unhidden) == (
        "1",
        "7",
        "New",
        True,
    )
    assert read(record | {"state": "held"}) == CommentRemoval("1", "7", False, None)


def test_a_path_overrides_the_preset():
    read = reading(InputFormat(preset="wordpress", comment_fields={"text": "content.raw"}).comments)
    assert read({"id": 1, "post": 2, "content": {"raw": "Raw", "rendered": "Other"}}).text == "Raw"


def test_parent_0_is_none_only_where_it_is_mapped():
    record = COMMENT | {"parent_id": 0}
    assert reading(InputFormat().comments)(record).parent_id == "0"
    assert (
        reading(InputFormat(comment_fields={"parent_id": "parent_id"}).comments)(record).parent_id
        is None
    )


def test_an_error_names_the_path_and_never_the_value():
    read = reading(
        InputFormat(comment_fields={"text": "join(' ', parts)", "id": "meta.id"}).comments
    )
    assert rejection(read, COMMENT | {"parts": []}) == (
        "missing_field: `id` is missing; its path is meta.id"
    )
    message = rejection(read, COMMENT | {"parts": "private words"})
    assert "join(' ', parts)" in message
    assert "private" not in message
    assert read({"meta": {"id": "c"}, "deleted": True}).final, "a deletion needs no other path"


def test_a_draft_is_not_read_but_can_be_deleted():
    read = reading(InputFormat().articles)
    assert read({"id": "a", "text": "Embargoed.", "hidden": True}) == Skipped("unpublished")
    assert read({"id": "a", "hidden": True, "deleted": True}) == ArticleDeletion("a")


def test_a_reddit_link_is_its_title():
    post = {"id": "x", "title": "Fares &amp; wages", "selftext": ""}
    assert reading(InputFormat(preset="reddit").articles)(post).sentences == ["Fares & wages"]
    too_long = post | {"selftext": "*" * 100_001}
    assert rejection(reading(InputFormat(preset="reddit").articles), too_long).startswith(
        "too_large"
    )


def test_tombstones():
    assert "--keys-are-ids" in rejection(reading(InputFormat().comments), Tombstone(b"c", False))
    assert reading(InputFormat().comments)(Tombstone(b"c", True)) == CommentRemoval(
        "c", None, True, None
    )
    by_url = InputFormat(preset="reddit", join_by_url=True).articles
    assert reading(by_url)(Tombstone(b"http://a.example/x/", True)).id == "https://a.example/x"
    for key in (None, b"", b"\xff", (42).to_bytes(4)):
        assert "not an id" in rejection(reading(InputFormat().comments), Tombstone(key, True))


@pytest.mark.parametrize(
    ("fields", "kind"),
    [
        ({}, Article),
        ({"selftext": " \n"}, Article),
        ({"removed_by_category": "reddit", "_meta": {"was_initially_deleted": True}}, Article),
        ({"selftext": "[removed]"}, ArticleWithdrawal),
        ({"title": "[ Removed by moderator ]"}, ArticleWithdrawal),
        ({"selftext": "[ Removed by Reddit in response to a notice. ]"}, ArticleWithdrawal),
        ({"removed_by_category": "automod_filtered"}, ArticleWithdrawal),
        ({"_meta": {"was_deleted_later": True}}, ArticleWithdrawal),
        ({"removed_by_category": "deleted"}, ArticleDeletion),
        ({"_meta": {"was_deleted_later": True, "removal_type": "author"}}, ArticleDeletion),
    ],
)
def test_what_reddit_has_removed(fields, kind):
    post = {"id": "x", "title": "Tolls go up", "selftext": "", "removed_by_category": None}
    assert type(reading(InputFormat(preset="reddit").articles)(post | fields)) is kind


def test_comments_that_reddit_has_removed():
    def read(**fields):
        comment = {"id": "c", "link_id": "t3_x", "body": "Hi", "created_utc": 1741089600}
        return reading(InputFormat(preset="reddit").comments)(comment | fields)

    hidden, deleted = CommentRemoval("c", "x", False, None), CommentRemoval("c", None, True, None)
    assert read(body="[removed]", edited=False) == read(body="[ Removed by Reddit ]") == hidden
    assert read(_meta={"was_deleted_later": True, "removal_type": "removed"}) == hidden
    assert read(_meta={"was_deleted_later": True, "removal_type": "deleted"}) == deleted
    assert type(read(_meta={"was_initially_deleted": True, "removal_type": "removed"})) is Comment


def test_wordpress_withdraws_what_is_not_published():
    post = {"id": 5, "link": "https://a.example/5", "content": {"rendered": "Tolls go up."}}
    read = reading(InputFormat(preset="wordpress").articles)
    assert read(post | {"status": "trash"}) == ArticleWithdrawal("5", None)
    assert read(post | {"status": "publish"}).unhidden
    assert read(post | {"id": 0}).id == "https://a.example/5"
    own_rule = InputFormat(preset="wordpress", article_fields={"hidden": "status == 'draft'"})
    assert type(reading(own_rule.articles)(post | {"status": "private"})) is Article


def test_only_an_error_of_the_record_rejects_it(monkeypatch):
    def read(error):
        monkeypatch.setattr(parser, "plain_text", Mock(side_effect=error))
        return reading(InputFormat().comments)(COMMENT)

    panic = type("PanicException", (BaseException,), {})
    for kind in (ValueError, RecursionError, panic):
        assert rejection(read, kind("private")) == (
            f"internal_error: reading the record failed with {kind.__name__}"
        )
    for kind in (OSError, MemoryError, KeyboardInterrupt):
        with pytest.raises(kind):
            read(kind())


def test_a_path_is_on_the_site():
    record = {"id": "c", "article_url": "/news/1/?a=1&amp;b=2", "text": "Hi"}
    assert "--site" in rejection(reading(InputFormat(join_by_url=True).comments), record)
    read = reading(InputFormat(join_by_url=True, site="http://www.a.example/").comments)
    assert read(record).article_id == "https://a.example/news/1?a=1&b=2"


@pytest.mark.parametrize(
    ("address", "url"),
    [
        ("HTTP://WWW.Paper.example:80/News/1/#comments", "https://paper.example/News/1"),
        (" //user@paper.example./ ", "https://paper.example"),
        ("https://paper.example/?utm_source=x&p=12&fbclid=y&a=", "https://paper.example?a=&p=12"),
        (
            "https://paper.example:8443/caf%c3%a9/a%2Fb",
            "https://paper.example:8443/caf%C3%A9/a%2Fb",
        ),
        ("paper.example/news/1/", "https://paper.example/news/1"),
        ("https://paper.example/?p=7&amp;amp;a=1&#038;b=2", "https://paper.example?a=1&b=2&p=7"),
        ("https://paper.example/?p=7&copy=1", "https://paper.example?copy=1&p=7"),
        ("https://paper.example/#/news/1/?utm_term=x#top", "https://paper.example#/news/1"),
        ("https://paper.example/app#!news/1", "https://paper.example/app#/news/1"),
        ("https://paper.example/#news/1", "https://paper.example#/news/1"),
        ("https://paper.example/news/1#!", "https://paper.example/news/1"),
        ("https://paper.example/news/1#/comments", "https://paper.example/news/1"),
        ("https://bücher.example/café?q=%E9", "https://xn--bcher-kva.example/caf%C3%A9?q=%E9"),
    ],
)
def test_addresses(address, url):
    assert normalise_url(address) == normalise_url(url) == url


@pytest.mark.parametrize(
    "address", ["/news/1", "12", "mailto:a@b.example", "https://a:b/", "http://["]
)
def test_what_is_not_an_address(address):
    read = reading(InputFormat(join_by_url=True).comments)
    assert "must be an address" in rejection(read, COMMENT | {"article_id": address})
    assert read(COMMENT | {"article_id": address, "hidden": True}).article_id is None


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--comment-fields", "id=x"], "write it as TOML"),
        (["--comment-fields", 'body = "x"'], "body is not one of the fields: id, article_id"),
        (["--article-fields", "id = 1"], "must be in quotes"),
        (["--article-fields", 'id = "a..b"'], "the path of id is not JMESPath"),
        (["--article-fields", 'id = "lower(a)"'], "no function lower()"),
        (["--encoding", "excel"], "excel is not an encoding"),
    ],
)
def test_a_bad_mapping_is_wrong_usage(flags, message):
    result = newsalign("check", ARTICLES, COMMENTS, *flags)
    assert result.exit_code == 2
    assert message in result.stderr
