"""The script on awkward pages, in Chromium and Firefox, with pages and server behind one nginx."""

import socket
import subprocess
from contextlib import closing
from pathlib import Path

import pytest

from tests.worker.kafka.local import free_port, require, wait_for
from tests.worker.page.embed.browsers import Chromium, firefox
from tests.worker.page.embed.publisher import BRIDGE, FERRY, embed, listening, said, story
from worker.archive.archive import Archive

# Each sentence as it was posted, and as rendered.html shows it if that differs.
RENDERED = {
    "Rangers get a 4x4 and a Wordpress blog.": "Rangers get a 4×4 and a WordPress blog.",
    "Walkers cheered :D all day.": "Walkers cheered 😀 all day.",
    "The warden winked :wink: and left :mrgreen: .": "The warden winked and left .",
    "TrailMap (tm) is (c) the park, and costs 1/2 as much.": (
        "TrailMap™ is © the park, and costs ½ as much."
    ),
    "Ask at the ℹ️ desk ;-D today.": "Ask at the desk ;-D today.",
    "Dogs need leads in spring.": None,
    "The bothy sleeps six at most.": None,
    "The was rebuilt.": "The cairn was rebuilt.",
    "North car park Open daily": None,
    "South car park Shut.": None,
    "Use the bus.": None,
}
CROWDED = [FERRY[n] for n in (0, 1, 3, 5, 6)]
NGINX = """
daemon off; master_process off; pid pid; events {}
http {
    access_log off; gzip on; gzip_types text/javascript; types { text/html html; text/css css; }
    client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .;
    scgi_temp_path .;
    server {
        listen 127.0.0.1:%d; root %s;
        location ~ \\.js$ { expires max; }
        location ^~ /newsalign/embed { proxy_pass %s/embed; }
    }
}"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    require("nginx")
    folder, port = tmp_path_factory.mktemp("nginx"), free_port()

    def is_listening():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with closing(Archive()) as archive, listening(embed(archive)) as server:
        archive.apply(
            [
                story("rendered", list(RENDERED)),
                *(said(f"r{n}", "Oh.", 10 + n, "rendered") for n in range(len(RENDERED))),
                story("ferry", FERRY),
                *(said(f"on{id}", f"On {id}.", id) for id in range(10, 17) if id != 12),
                said("stray", "Eh?", status="off_topic", scope=None, topics=[], sentences=[]),
                story("bridge", BRIDGE),
                said("lane", "At last.", 11, "bridge"),
            ]
        )
        (folder / "conf").write_text(NGINX % (port, Path(__file__).with_name("pages"), server))
        with subprocess.Popen(["nginx", "-p", folder, "-c", "conf", "-e", "stderr"]) as nginx:
            try:
                wait_for(is_listening, "nginx")
                yield f"http://127.0.0.1:{port}"
            finally:
                nginx.terminate()


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def tab(request, browser, tmp_path_factory):
    if request.param == "chromium":
        with browser.new_page() as page:
            yield Chromium(page)
    else:
        with firefox(tmp_path_factory.mktemp("firefox")) as tab:
            yield tab


@pytest.fixture
def crowded(tab, site):
    tab.resize(1280)
    tab.open(f"{site}/crowded.html?ref=home")
    tab.expect("sentences()", CROWDED)
    return tab


def test_sentences_are_found_however_they_are_rendered(tab, site):
    tab.resize(1280)
    tab.open(f"{site}/rendered.html")
    tab.expect("sentences()", [shown or posted for posted, shown in RENDERED.items()])
    assert tab.run("faults()") == []


def test_nothing_of_the_page_is_covered(crowded):
    for width in (500, 768, 1280):
        crowded.resize(width)
        crowded.expect("[faults(), sentences()]", [[], CROWDED])
    crowded.run("scrollBy(0, middle($('#lead'))[1] - 30)")
    crowded.expect("[faults(), sentences().length < 5]", [[], True])
    crowded.run("scrollTo(0, 0)")
    is_level = "Math.abs(middle($('.count'))[1] - middle($('#lead'))[1]) < 3"
    crowded.expect(is_level, True)
    zoom = "document.documentElement.style.zoom = 1.25; dispatchEvent(new Event('resize'))"
    assert crowded.run(f"{zoom}; {is_level}")  # at once, and not only after the next search
    crowded.expect("[faults(), sentences()[0]]", [[], FERRY[0]])


def test_an_article_in_a_modal_dialog(crowded):
    crowded.run("$('dialog').append($('article')); $('dialog').showModal()")
    crowded.expect("!!$('dialog newsalign-comments')", True)
    crowded.expect("[faults($('dialog')), sentences()]", [[], CROWDED])
    crowded.click(".count")
    crowded.expect("texts('.words')", ["On 10."])
    crowded.press("Escape")
    crowded.expect("[texts('.words'), $('dialog').open]", [[], True])


def test_a_tidied_address_a_translation_and_a_swapped_body(crowded):
    asked = "performance.getEntriesByType('resource').filter(({ name }) => /article/.test(name))"
    crowded.run("performance.clearResourceTimings(); history.replaceState(null, '', '?photo=2')")
    crowded.expect(f"/url=.*id=ferry/.test({asked}.map(({{ name }}) => name))", True)
    crowded.run("$('#lead').textContent = 'Le bac ne circulera plus le dimanche.'")
    crowded.expect("sentences()", CROWDED[1:])
    # These include those on sentences that the page lacks, and the one that we call off topic.
    crowded.click(".all")
    crowded.expect("texts('.words')", [*(f"On {id}." for id in (10, 11, 13, 14, 15, 16)), "Eh?"])

    crowded.run(f"""history.pushState(null, '', '/next');
        const body = document.createElement('body');
        body.innerHTML = `<p style=margin:20px>{" ".join(BRIDGE)}</p><div id=place></div>
            <script src=/newsalign/embed.js data-article=bridge data-button=#place></script>`;
        document.body.replaceWith(body)""")
    crowded.expect("[sentences(), texts('.all'), texts('.words')]", [BRIDGE[1:], ["1 comment"], []])
    assert crowded.run("$('#place').contains($('.all').getRootNode().host)")


def test_tab_meets_each_count_at_its_sentence(crowded):
    first, second = (f"1 comment: {sentence}" for sentence in FERRY[:2])
    crowded.run("$('#home').focus()")
    for key, focused in [("Tab", first), ("Tab", "owner"), ("Tab", second)]:
        crowded.press(key)
        assert crowded.run("focused()") == focused
    for focused in ("owner", first, "home"):
        crowded.press("Shift+Tab")
        assert crowded.run("focused()") == focused
    crowded.expect("!$('newsalign-stop')", True)


def test_on_a_tablet_the_panel_leaves_the_sentence_in_sight_and_closes_at_a_tap(crowded):
    crowded.resize(768)
    crowded.expect("[innerWidth, faults()]", [768, []])
    crowded.click(".count")
    crowded.expect("texts('.words')", ["On 10."])
    assert crowded.run("$('.panel').getBoundingClientRect().top > 0.6 * innerHeight")
    crowded.click("h1")
    crowded.expect("texts('.panel')", [])


def test_a_passage_is_quoted_into_the_sites_own_box(crowded):
    crowded.run("""$('textarea').value = 'Well.';
        $('textarea').oninput = () => (document.title = 'heard');
        const text = $('#lead').firstChild;
        getSelection().setBaseAndExtent(text, 13, text, 18)""")
    crowded.click(".quote")
    draft = f"Well.\n\n> {FERRY[0]}\n\n"
    crowded.expect("[document.activeElement.value, document.title]", [draft, "heard"])
    crowded.click(".count:nth-child(2)")
    crowded.expect("texts('.words')", ["On 11."])
    crowded.click(".reply")
    crowded.expect("document.activeElement.value", f"{draft}> {FERRY[1]}\n\n")
