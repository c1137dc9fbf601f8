"""`newsalign.brief`, on the demo's sample."""

from datetime import date

import pytest

import newsalign
from producers import sample
from tests import commands

ARTICLES, COMMENTS = (
    commands.read_lines(p.read_text()) for p in (sample.ARTICLES, sample.COMMENTS)
)


def test_it_agrees_with_the_commands_and_the_sample_shows_every_part(tmp_path):
    files = tmp_path / "a.jsonl", tmp_path / "t.jsonl"
    outputs = "--output", files[0], "--topics-output", files[1]
    commands.newsalign("align", sample.ARTICLES, sample.COMMENTS, *outputs)
    text = newsalign.brief(ARTICLES, COMMENTS)
    assert text == commands.newsalign("brief", *files, "--format", "text").stdout
    for heading in ("Possible errors", "Main points", "Questions", "Readers’ experiences"):
        assert f"\n{heading}:\n" in text


def test_a_span_and_examples():
    comments = [{"id": n, "text": f"Hm {n}.", "created_at": f"2025-03-0{n}"} for n in (1, 2)]
    examples = [{"comment_id": n, "kinds": ["error"]} for n in (1, 2)]
    made = newsalign.brief(
        "Bus fares rise.", comments, examples=examples, since=date(2025, 3, 2), format="json"
    )
    assert [error["excerpt"] for error in made["articles"][0]["errors"]] == ["Hm 2."]


@pytest.mark.parametrize("wrong", [{"format": "pdf"}, {"limit": 0}, {"since": "soon"}])
def test_a_wrong_argument_is_named(wrong):
    with pytest.raises(ValueError, match=f"`{next(iter(wrong))}`"):
        newsalign.brief("Bus fares rise.", [], **wrong)
