"""The comments that are offered for review, and the lists of what came of it."""

from contextlib import closing

import pytest

from tests.worker.archive.results import COMMENTS, article, comment, removal
from tests.worker.served import TOKEN
from tests.worker.server.filled_site import FilledSite
from worker.archive.archive import Archive
from worker.server import api

CORRECTED = comment("corrected", "Yes.", {11: 1}, hour=1, via="editor")


@pytest.fixture
def site():
    with closing(Archive()) as archive:
        served = FilledSite(archive, token=TOKEN)
        served.put(article(), CORRECTED, *COMMENTS)
        yield served


def review(site, **query):
    query, headers = {"article_id": "a"} | query, {"Authorization": f"Bearer {TOKEN}"}
    return site.client.get("/api/review", query_string=query, headers=headers)


def test_a_comment_comes_with_its_parent_and_every_sentence(site):
    comments = review(site).json["comments"]
    offered = {each["comment_id"]: each for each in comments}
    assert "corrected" not in offered
    assert [each["id"] for each in offered["both"]["sentences"]] == [12, 10, 13]
    assert offered["reply"]["parent_text"] == "Far too dear."
    assert review(site, offset=1, limit=2).json["comments"] == comments[1:3]
    assert review(site, offset=2**53).json == review(site, limit=0).json == {"comments": []}
    assert review(site, limit=101).status_code == 400
    assert review(site, article_id="other").status_code == 404


def test_the_choice_is_bounded_and_leaves_the_archive_free(site, monkeypatch):
    def choose(comments, limit):
        comments = sorted(comments, key=lambda each: each.comment_id)
        assert [each.comment_id for each in comments] == ["corrected", "pool", "pools", "spam"]
        site.put(removal("spam"), comment("pools", "Placed meanwhile.", via="editor"))
        return comments[1:]

    monkeypatch.setattr(api, "REVIEW_CANDIDATES", 3)
    monkeypatch.setattr(api, "most_instructive", choose)
    assert [each["comment_id"] for each in review(site).json["comments"]] == ["pool"]


def test_lists_of_corrected_and_moved_comments(site):
    site.put(COMMENTS[0] | {"moved": True}, COMMENTS[1] | {"moved": True})
    assert site.ids(placed_by="editor") == ["corrected"]
    assert site.ids(placed_by="examples") == ["dear", "fair"]
    site.put(COMMENTS[0], COMMENTS[1] | {"moved": True, "via": "editor"})
    assert site.ids(placed_by="editor") == ["dear", "corrected"]
    assert site.ids(placed_by="examples") == []
    assert "editor, reviewer, examples" in site.api("comments", placed_by="anyone")["error"]
