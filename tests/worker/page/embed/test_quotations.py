"""A quotation stays masked when the article is lightly edited, or unseen characters come in."""

import pytest

from worker.page.embed.quotations import Quotations

BEFORE, AFTER = "Storms are due.", "Nobody was consulted."
SENTENCE = "The harbour ferry stops sailing this October"  # It is only just long enough to mask.
CHINESE = "渡轮从十月起周日停航船东称燃油太贵"


def shown(comment, sentence=SENTENCE):
    return Quotations([BEFORE, f"{sentence}.", AFTER]).omitted_from(comment)


@pytest.mark.parametrize("place", range(7))
@pytest.mark.parametrize("change", ["new", "", "{} old"], ids=["replaced", "cut", "added"])
def test_changing_any_one_word_unmasks_no_other(place, change):
    words = SENTENCE.split()
    changed = words[place]
    words[place] = change.format(changed)
    expected = ["So: “[…]”? Why?"]
    if place in (0, 6):  # That word is no longer the article's, and nothing shows that it was.
        expected += [f"So: “{changed} […]”? Why?", f"So: “[…] {changed}”? Why?"]
    assert shown(f"So: “{SENTENCE}”? Why?", " ".join(words)) in expected


def test_a_chinese_word_is_several_characters():
    assert shown(f"说什么{CHINESE}，呵呵", CHINESE.replace("周日", "星期天")) == "说什么[…]，呵呵"


def test_several_changes_are_each_bridged():
    quoted = f"{SENTENCE} because diesel costs more than tickets bring in"
    edited = quoted.replace("sailing", "running").replace("more", "less")
    assert shown(f"{quoted}, they say.", edited) == "[…], they say."


@pytest.mark.parametrize("unseen", ["\u200d", "\u200c", "\u00ad", "\u2060", "\ufe0f", "\u3164"])
@pytest.mark.parametrize("sentence", [SENTENCE, CHINESE])
def test_unseen_characters_on_either_side_hide_no_quotation(sentence, unseen):
    marked = unseen.join(sentence)
    assert shown(f"Ha, {marked}!", sentence) == shown(f"Ha, {sentence}!", marked) == "Ha, […]!"


@pytest.mark.parametrize(
    "comment",
    [
        "The harbour ferry is the only thing that stops us from sailing away this October.",
        "So it stops sailing this October? Outrageous!",
    ],
)
def test_a_readers_own_words_stay(comment):
    assert shown(comment) == comment
