import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st

from models.text.tokenizer import Tokenizer, tokenizer_for
from models.text.tokens import KEY, PIECE, STOP, WORD, key_of
from models.text.words.language import language
from models.text.words.prose import has_words


def keys(tag, text, kind=WORD):
    return [key for key in tokenizer_for(tag).rows(text)[:, KEY].tolist() if key & 3 == kind]


@pytest.mark.parametrize(
    ("tag", "text", "stems"),
    [
        (
            "en-GB",
            "The council’s fares rose 3.5% https://x.example/bus",
            ["council", "fare", "rose", "3.5"],
        ),
        ("zh", "地铁的票价上涨了", ["地铁", "票价", "上涨"]),
        ("ja", "家賃を凍結した。バスは減便", ["家賃", "凍結", "バス", "減", "便"]),
        ("de", "Die Brücken und die Brücke", ["bruck", "bruck"]),
        ("fr", "L'école et les écoles", ["ecol", "ecol"]),
        ("hi", "किराया", ["किर"]),
        ("xx", "Two Words", ["two", "words"]),
    ],
)
def test_stems(tag, text, stems):
    assert keys(tag, text) == list(map(key_of, stems))


def test_thai_without_spaces_still_matches():
    assert set(keys("th", "ค่าโดยสารแพงมาก")) & set(keys("th", "ขึ้นค่าโดยสารรถเมล์"))


def test_only_common_words_are_stop_words():
    assert keys("en", "The fire cost millions") == [key_of(s) for s in ("fire", "cost", "million")]
    assert keys("en", "The fire", STOP) == [key_of("the", STOP)]


def test_related_words_share_a_piece():
    assert keys("en", "librarian", PIECE) == keys("en", "library", PIECE) != []
    assert set(keys("zh", "票价", PIECE)) & set(keys("zh", "涨价", PIECE))


@given(st.sampled_from(["en", "fr", "zh"]), st.text("aB'’l..,-3:/w#+&é票价“ \n", max_size=30))
def test_the_tokenizers_short_cuts_change_no_word(tag, text):
    reader = language(tag)
    words = reader.words(text.lower())
    stems = [reader.stem(part) for word in words for part in (word, *reader.parts(word))]
    tokenizer_for(tag).rows(text.swapcase())  # so that the kernel knows the chunks
    rows = tokenizer_for(tag).rows(text)
    assert [key >> 2 for key in rows[:, KEY] if key & 3 != PIECE] == [key_of(s) >> 2 for s in stems]


def test_what_a_tokenizer_remembers_changes_no_row(monkeypatch):
    text = " ".join(f"Bus{n % 30} a it's x'y b,7 — {n % 9}.5 café票" for n in range(90))
    fresh = Tokenizer(language("en"))
    first = fresh.rows(text).tolist()
    monkeypatch.setattr("models.text.tokenizer._CACHE_SLOTS", 8)
    small = Tokenizer(language("en"))
    assert [each.rows(text).tolist() for each in (fresh, small, small)] == [first] * 3


@pytest.mark.parametrize("count", [0, 1, 700])
def test_texts_that_are_read_together_have_the_rows_that_each_has_alone(count):
    reader = Tokenizer(language("en"))
    texts = (["Plan B.", "5 in C", "++ F", "", "-35 ÿ\ud800", "Bus fares double"] * 120)[:count]
    rows, starts = reader.texts(texts, 4)
    together = [rows[starts[n] : starts[n + 1]].tolist() for n in range(len(starts) - 1)]
    assert together == [reader.rows(text)[:4].tolist() for text in texts]


def test_many_long_texts_take_no_more_memory_than_a_few():
    reader, text = Tokenizer(language("en")), "Bus fares double. " * 2000
    reader.texts([text], 4)

    def peak(count):
        tracemalloc.start()
        reader.texts([text] * count, 4)
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    assert peak(40) < 2 * peak(2)


@pytest.mark.parametrize(
    "text",
    ["😡😡", ":+1: :smile::cat:", "@ann", "", "https://example.com/a?b=c", "?!", "www.example.com"],
)
def test_nothing_to_read(text):
    assert not has_words(text)
    assert has_words(text + " no")


@pytest.mark.parametrize(
    ("tag", "written", "typed"),
    [
        ("fr", "hôpital fermé", "hopital ferme"),
        ("es", "estación", "ESTACION"),
        ("pl", "Łódź", "lodz"),
        ("vi", "đường sắt", "duong sat"),
        ("el", "γέφυρα", "ΓΕΦΥΡΑ"),
        ("ru", "самолёт", "самолет"),
        ("tr", "İstanbul ışık", "istanbul IŞIK"),
        ("tr", "Ankara'da", "ankara"),
        ("zh", "铁路桥梁", "鐵路橋樑"),
        ("sr", "Ђорђе железница", "Djordje zeleznica"),
        ("fa", "کتاب", "كتاب"),
        ("ko", "병원은 학생들에게", "병원을 학생이"),
        ("he", "רכבת", "והרכבת"),
        ("ar", "جسر مدرسة", "والجسر للمدرسة"),
        ("en", "the N.H.S. and the U.K.", "the nhs and the UK"),
        ("en", "U.S.", "US"),
        ("en", "U.S.A.", "US"),
        ("fr", "l'O.N.U.", "ONU"),
        ("en", "$1,200,000.50", "1200000.50"),
        ("hi", "2,50,000", "250000"),
        ("de", "1.200.000,5", "1200000.5"),
        ("fr", "1 200 000", "1200000"),
        ("en", "Covid-19", "covid19"),
        ("en", "C♯", "c#"),
        ("en", "firemen children's mice feet", "fireman child mouse foot"),
        ("en", "wolves knives gases crises criteria", "wolf knife gas crisis criterion"),
        ("en", "bridge", "ｂｒｉ\u2060dge"),
    ],
)
def test_other_ways_to_write_a_word(tag, written, typed):
    assert keys(tag, written) == keys(tag, typed) != []


@pytest.mark.parametrize(
    ("tag", "whole", "part"),
    [
        ("de", "Eisenbahnbrücke", "Brücke"),
        ("nl", "stadsbibliotheek", "bibliotheek"),
        ("sv", "kommunbiblioteket", "bibliotek"),
        ("ja", "市立病院前", "病院"),
        ("ko", "시립병원에서", "병원"),
        ("en", "B-52s", "B52"),
        ("zh", "一架B-52轰炸机", "b52"),
        ("en", "Covid-19", "covid"),
        ("en", "C# and C++17", "(c#)"),
        ("en", "C# and C++17", "C++"),
        ("en", "M&S shops", "m&s"),
        ("en", "#FixTheBridge", "bridge"),
        ("en", "#fixthebridge", "bridge"),
        ("en", "#fix_the_bridge", "bridge"),
    ],
)
def test_a_word_is_found_inside_another(tag, whole, part):
    assert set(keys(tag, whole)) > set(keys(tag, part)) != set()


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("C#", "C++"), ("C#", "F#"), ("US", "HELP US"), ("U.S.", "us"), ("1.500", "1500"),
        ("3.5", "35"), ("bases", "basis"), ("leaves", "leaf"), ("doses", "dos"), ("omen", "Oman"),
    ],
)  # fmt: skip
def test_words_that_only_look_alike(one, other):
    assert keys("en", one)
    assert set(keys("en", one)).isdisjoint(keys("en", other))


def test_vietnamese_gets_its_accents_back():
    typed, written = "benh vien, cua hang dong cua!", "bệnh viện, cửa hàng đóng cửa!"
    assert tokenizer_for("vi").rows(typed).tolist() == tokenizer_for("vi").rows(written).tolist()


def test_both_scripts_of_a_language_get_the_same_rows():
    for tag, one, other in [
        ("zh", "我们没有时间", "我們沒有時間"),
        ("sr", "to je most", "то је мост"),
    ]:
        assert tokenizer_for(tag).rows(one).tolist() == tokenizer_for(tag).rows(other).tolist()


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("@toll_payer:disqus @Ann.b @ann@social.example u/ann yes", "yes"),
        ("@张三：yes:bridge: <:toll:12> :cat::dog:", "yes"),
        ("[this](/toll-news_(2)) ![](/toll.png)[that](https://a.example/1)--too", "this that too"),
        ('[this][toll] too\n\n[toll]: /toll-news "Tolls"\n[2]: ../a [3]: toll.html', "this too"),
        ("[Edit]: tolls rose [b][i]again[/i][/b]", "Edit tolls rose again"),
        ("[url=/toll-news]this[/url]", "this"),
        ("ann@town at 10:30:45, std::vector::size", "ann town at 10 30 45 std vector size"),
    ],
)
def test_names_codes_and_targets_are_not_words(text, words):
    assert language("en").words(text) == words.split()


@pytest.mark.parametrize(
    ("tag", "text", "words"),
    [
        ("fr", "L’école, à https://a.example/b 3,5 km", "école|à|3,5|km"),
        ("zh", "鐵路票價上漲", "鐵路|票價|上漲"),
        ("ja", "𠮷、病院の予算", "𠮷|病院|の|予算"),
        ("th", "ตำรวจปิดถนน", "ตำรวจ|ปิด|ถนน"),
        ("vi", "Bệnh viện ở Đà Nẵng rất hoà bình", "Bệnh viện|ở|Đà Nẵng|rất|hoà bình"),
    ],
)
def test_spans_are_whole_words(tag, text, words):
    assert [text[start:end] for start, end in language(tag).spans(text)] == words.split("|")
