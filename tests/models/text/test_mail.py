import pytest

from models.text.markup.mail import without_mail_parts
from models.text.sentences.own_sentences import own_sentences
from newsalign import align

OWN, QUOTE = "Tolls are too high.", "> The bridge is shut."


@pytest.mark.parametrize(
    "added",
    [
        "--\nAnn Lee\nSecretary, Ferry Users' Club\n\n0123 456 789",
        "Sent from my Galaxy phone",
        "Von meinem iPad gesendet",
        "发自我的 iPhone",
        "On Mon, 3 Feb 2025 at 09:10, Ann Lee <ann@town.example>\nwrote:",
        "Am 03.02.2025 um 09:10 schrieb Ann Lee:",
        "2025年2月3日(月) 9:10 Ann <ann@town.example>:",
        "--\nAnn L.\n\nGet Outlook for iOS\n\nLe 3 févr. 2025, Bo a écrit :",
    ],
)
def test_what_a_mail_program_adds_is_dropped_and_the_quote_stays(added):
    assert without_mail_parts(f"{OWN}\n\n{added}\n{QUOTE}").split() == f"{OWN} {QUOTE}".split()


@pytest.mark.parametrize(
    "headers", ["-----Original Message-----\nFrom: Ann", "From: Ann\nSent: Monday\nTo: Bo"]
)
def test_an_unmarked_earlier_mail_is_dropped(headers):
    assert own_sentences(f"{OWN}\n\n{headers}\n\nThe bridge is shut.", "en") == [OWN]


@pytest.mark.parametrize(
    "more",
    [
        "--\nAnd the ferry is slow.",
        "--\nFerries\n" + "They are slow and dear. " * 6,
        "Sent from my school, the letter never came.",
        f"The mayor wrote:\n{QUOTE}",
        f"They doubled in 2019. Then the mayor wrote:\n{QUOTE}",
        "In 2019 the mayor wrote:\nno more tolls",
    ],
)
def test_the_writers_own_lines_stay(more):
    assert without_mail_parts(f"{OWN}\n{more}") == f"{OWN}\n{more}"


def test_a_signature_does_not_place_a_comment():
    article = {"id": "a", "language": "en", "text": "Tolls will rise. The ferry club has closed."}
    texts = [OWN, f"{OWN}\n\n-- \nAnn Lee\nThe Ferry Club"]
    comments = [{"id": n, "article_id": "a", "text": text} for n, text in enumerate(texts)]
    plain, signed = align([article], comments)
    assert signed.sentences == plain.sentences
    assert signed.text.endswith("Ferry Club")


def test_a_signature_teaches_no_fit_and_no_example():
    sentences = ["Bus fares rise in May.", "The library closes.", "Phone masts go up on the hill."]
    texts = [f"The library matters, says reader {n}" for n in range(20)] + ["Phone masts?"]

    def last(footer):
        comments = [{"id": n, "text": text + footer} for n, text in enumerate(texts)]
        examples = [{"comment_id": 0, "scope": "passage", "sentence": 1}]
        result = align(sentences, comments, examples=examples, language="en")[-1]
        return result.sentences, result.confidence

    assert last("\n\nSent from my phone") == last("")
