import pytest

from models.text.sentences.splitting import split_sentences
from models.text.words.identification import identify_language

# A language, and a paragraph with ¦ between its sentences.
PARAGRAPHS = """\
en Gov. Ruiz met U.S. Treasury staff on Feb. 3.¦Talks failed.¦30 people left.
en Sen. Will Hart spoke at 3 p.m. on Friday.¦Dr. J. K. Lee moved to the U.S.¦The rest stayed.
en Tolls rise in May.¦Unions said no.¦Buses on route No. 5 stop.¦iPhones sold out.
en In the '70s it flooded.¦A 12" pipe burst.¦The miners' hall fell.¦A 9" pipe held.
en “It is late," he said.¦Nobody moved.¦“Go home.¦Come back tomorrow.”¦They went.
en "Why now?" she asked.¦It rained (a lot.¦Yahoo! News said so at a.example/?Q=1 today.
en The vote closed at 10 p.m.¦Counting began.¦It was sold to Ruiz Ltd.¦Workers were told.
en On Monday at 9 a.m. Ruiz spoke.¦It opens at 9 a.m. Friday and shuts at 5 p.m. Moscow time.
en He wrote to Ruiz Corp. Chairman Al Lee.¦Use System.Console or java.util.List at Shop.Com now.
en the bridge is shut.¦nobody told us.
en 1. Tolls double.¦2. Ferries stop.
de Im 19. Jahrhundert kostete es ca. 3 Mio. Mark.¦Das war 1874.¦Sie ist erst 17.¦Die Zeit drängt.
tr Doç. Dr. Can 2. Dünya Savaşı'nı anlattı.¦Herkes dinledi.
fr « Nous partons.¦Il pleut ! »¦M. Roy est resté.¦Pourquoi ?¦Nul ne sait.
es La Dra. Ruiz viajó a EE. UU. ayer.¦¿Por qué?
nl Dat zei o.a. mevr. De Wit.¦Het regende.
pl Most stoi od 1960 r. przy ul. Długiej.¦Kosztował 5 tys. zł.¦To dużo.
uk Міст у м. Київ закрили.¦Люди проти.
vi PGS. TS. An sống ở TP. Huế.¦Ông đã nghỉ.
el Ο κ. Παπάς έφυγε.¦Γιατί;¦Κανείς δεν ξέρει.
hi प्रो. वर्मा और ए. के. सिंह आए|¦पुल बंद है |¦सब खुश हैं।
ar وصل د. سمير أمس.¦لماذا؟¦لا أحد يعرف.
ko 다리가 닫혔다.¦"곧 연다"고 말했다.
ja 「なぜ？」と市民は聞いた。¦橋は３．５キロある。
zh 他说：“很好。¦不错。”¦市长走了！¦“是吗？”
th ตำรวจปิดถนนสายหลักตั้งแต่เช้าวันนี้¦ชาวบ้านต้องเดินทางด้วยเรือไปยัง อ.เมือง ในวันที่ 2 ก.พ. นี้
xx One thing.¦Another thing."""


@pytest.mark.parametrize("line", PARAGRAPHS.split("\n"), ids=lambda line: ascii(line[:20]))
def test_sentences(line):
    tag, marked = line.split(" ", 1)
    text = marked.replace("¦", "" if tag in ("ja", "zh") else " ")
    assert split_sentences(text, tag) == [(0, sentence) for sentence in marked.split("¦")]


@pytest.mark.parametrize(
    "text",
    [
        "The bridge over the river\nis closed.",
        "She thanked Dr.\nLee.",
        "Engineers say that traffic using Harbour\nBridge will be sent round through Upper\nMill.",
        "Engineers closed the bridge to\nNorth Quay for the first time since\n1988 last night.",
        "Engineers closed the old swing bridge between Harbour Street and North\nQuay last night.",
    ],
)
def test_a_wrapped_sentence_stays_whole(text):
    assert split_sentences(text, "en") == [(0, text.replace("\n", " "))]


@pytest.mark.parametrize(
    "marked",
    [
        "Tolls rise in autumn.¦Drivers blame Leeds.¦Unions agree.¦Why?¦Nobody asked Dr.Lee then.",
        "It shut in May.¦Repairs began in 2019.¦“We waited.”¦A ferry ran from toll.example daily.",
        "Мост закрыт.¦Люди ждут.",
    ],
)
def test_a_sentence_ends_though_the_space_is_lost(marked):
    found = split_sentences(marked.replace("¦", ""), "en")
    assert [sentence for _, sentence in found] == marked.split("¦")


def test_wrapped_chinese_gains_no_space():
    assert split_sentences("大桥今天关闭，\n明天开放。", "zh") == [(0, "大桥今天关闭，明天开放。")]


@pytest.mark.parametrize(
    "text",
    [
        "A heading\nThe bridge is closed.",
        "Tolls double for lorries next spring\nFerries stop running after dark\nBuses are free.",
        "What to bring:\na) boots\nb) a coat",
        "Engineers closed the old swing bridge between two quays last night.\nFew minded.",
    ],
)
def test_other_lines_are_paragraphs(text):
    assert split_sentences(text, "en") == list(enumerate(text.split("\n")))


def test_blank_lines_part_paragraphs_and_a_subheading_has_its_own():
    found = split_sentences("It rained.\nIt hailed.\n\n* * *\n\n4.\n\nLater\nIt snowed.", "en")
    assert found == [(0, "It rained."), (0, "It hailed."), (1, "Later"), (2, "It snowed.")]


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("The bridge is closed.", "en"),
        ("Ford cuts jobs in Europe", "en"),
        ("市长宣布票价上涨。", "zh"),
        ("Samsung 发布 Galaxy S25 Ultra 手机", "zh"),
        ("市は家賃を凍結した。バスは減便される。", "ja"),
        ("県知事選挙", "ja"),
        ("Die Brücke bleibt bis Mai gesperrt.", "de"),
        ("Taxi", "und"),
        ("12345", "und"),
    ],
)
def test_language_is_identified(text, code):
    assert identify_language(text) == code
