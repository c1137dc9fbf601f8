import unicodedata

import pytest

from models.text.markup.plain import article_text, plain_text


@pytest.mark.parametrize(
    ("source", "text"),
    [
        ("Pay &lt; rent, rent &gt; hope", "Pay < rent, rent > hope"),
        ("I <3 buses but fares > wages", "I <3 buses but fares > wages"),
        ("if a<b and c>d, use List<String>", "if a<b and c>d, use List<String>"),
        ("<b>Use</b> List<String>", "Use List<String>"),
        ("see ?a=1&copy=2", "see ?a=1&copy=2"),
        ("<p>One\ntwo</p><p>three<br>four</p>", "One two\n\nthree\nfour"),
        ("<em>One</em>\n\ntwo", "One\n\ntwo"),
        ("un<b>believ</b>able", "unbelievable"),
        ('<a href="/x?a>b" title="it\'s">link</a>', "link"),
        ("<!-- wp:paragraph --><p>Hi</p><!-- /wp:paragraph -->", "Hi"),
        ("<p>Hi</p><script>if (a<b) go()</script><style>p{}</style>there", "Hi\n\nthere"),
        ("<table><tr><td>bus</td><td>fare</td></tr></table>", "bus fare"),
        ("Why does my <script> tag fail?", "Why does my <script> tag fail?"),
        ("<b>Why</b> does my <title> tag fail?", "Why does my <title> tag fail?"),
        ("a\x00b\u200b  c\r\nd", "ab c\nd"),
        ("<p>&nbsp;</p>", ""),
        ("when costs<income and x=y then a>b", "when costs<income and x=y then a>b"),
        ("if pay<time spent and tips>0", "if pay<time spent and tips>0"),
        ("<i>So</i> costs<income", "So costs<income"),
        ("<ruby>橋<rt>はし</ruby>を渡る", "橋を渡る"),
        ("<head><title>Site</title><p>One<p>Two", "One\n\nTwo"),
        ("<select><option>Sort</select><ul><li>One<li>Two</ul>", "One\n\nTwo"),
        ("<p>One<p hidden>Thanks<p>Two", "One\n\nTwo"),
        ("One <b style='color:red; DISPLAY: none'>pay <i>now</i></b>two", "One two"),
        ('One<span class="sr-only"> (opens a tab)</span>', "One"),
        ('<p class="hidden md:block">One</p>', "One"),
        ("<audio src=a.ogg>No sound here.</audio>One", "One"),
        ('<iframe src="https://player.example/1">One', "One"),
        ("<b>x</b> &#" + "7" * 5000 + ";", "x \ufffd"),
        ("cafe\u0301", "café"),
    ],
    ids=lambda value: value[:30],
)
def test_plain_text(source, text):
    assert plain_text(source) == text


def test_blockquotes_are_marked_on_request():
    source = "<blockquote><p>Fares rise.</p></blockquote><p>Why?</p>"
    assert plain_text(source, mark_quotes=True) == "> Fares rise.\n\nWhy?"
    assert plain_text(source) == "Fares rise.\n\nWhy?"


@pytest.mark.parametrize(
    "unit",
    ["<div>", "<a ", '<a b="', 'x="<a " ', "<p><b x=1>", "<!--", "<", "&", "<script>", "[a "],
)
def test_long_runs_of_markup_do_not_hang(unit):
    assert article_text("<a " + unit * 30_000 + " fares").endswith("fares")


def test_a_long_run_of_accents_is_cut_short():
    assert len(unicodedata.normalize("NFD", plain_text("a" + "\u0301\u0316" * 60_000))) == 31


@pytest.mark.parametrize(
    ("source", "text"),
    [
        ("[quote]Tolls double.[/quote] Why?", "> Tolls double.\nWhy?"),
        ('[QUOTE="a, post: 1"][quote]One[/quote]Two[/QUOTE]Three', "> > One\n> Two\nThree"),
        ("<blockquote><blockquote>One</blockquote>Two</blockquote>", "> > One\n\n> Two"),
        ("How does [quote] work?", "How does [quote] work?"),
    ],
)
def test_each_level_of_a_quote_is_marked(source, text):
    assert [line for line in plain_text(source, mark_quotes=True).split("\n") if line] == [
        line for line in text.split("\n") if line
    ]


@pytest.mark.parametrize(
    "extra",
    [
        "<nav>Sections: <a href=/a>Arts</a></nav>",
        "<div role=navigation>Menu</div>",
        "<aside><h3>Elsewhere</h3><a href=/a>Otters return to the river.</a></aside>",
        "<div class=related-posts><a href=/a>Otters return</a> They left in 1970.</div>",
        "<h2>More news</h2><ul><li><a href=/a>Otters return</a><li><a href=/b>Fair opens</a></ul>",
        "<div><a href=/a>Arts</a> | <a href=/b>Weather</a></div>",
        "<p><b>Read more:</b> <a href=/a>Otters return</a></p>",
        "<figure><div>\nhttps://player.example/1\n</div></figure>",
        "<p>iv.</p><p>{{< player 1 >}}</p>",
        "<p>[embed]https://player.example/1[/embed]</p>",
        "<p>[fusion_row][gallery][player https://player.example/1][form id=”3″][ad /]</p>",
    ],
)
def test_what_is_not_the_story_is_dropped(extra):
    assert article_text(f"<p>Tolls double.</p>{extra}<p>Few mind.</p>") == (
        "Tolls double.\n\nFew mind."
    )


@pytest.mark.parametrize(
    ("source", "text"),
    [
        ("<p>Up.<sup>1, b</sup> Down<sup><a href=#n>2</a></sup>.<a href=#m>[3]</a>", "Up. Down."),
        ("Up.[1][2] Down.² Out.[^a]", "Up. Down. Out."),
        ("<p>It has 5 m<sup>2</sup> and rows[1].", "It has 5 m2 and rows[1]."),
        ("<p>See <a href=/r>the whole report</a>", "See the whole report"),
        ("<p>One.<h2><a href=#two>Two</a></h2>", "One.\n\nTwo"),
        ("<p>One.<aside>The bridge is old.</aside>", "One.\n\nThe bridge is old."),
        ("<ul><li><a href=/a>Only links</a></ul>", "Only links"),
        ("[box]He [the mayor] sayed [sic] so.[/box]", "He [the mayor] sayed [sic] so."),
        ("[tab]One.[/tab][tab]Two.[/tab]", "One.\n\nTwo."),
        (
            "## Tolls\n\nThey **double** in [May](/may).\n\n- Cars",
            "Tolls\n\nThey double in May.\n\nCars",
        ),
        ("5 * 3 * 2 is max_row_count", "5 * 3 * 2 is max_row_count"),
        ('<img src="bridge.jpg" alt="A bridge">', ""),
        ("![A bridge](bridge.jpg)", ""),
    ],
)
def test_article_text(source, text):
    assert article_text(source) == text


@pytest.mark.parametrize(
    ("source", "text"),
    [
        (
            'See <a href="https://x.example/é b">this</a>.',
            "See this (https://x.example/%C3%A9%20b).",
        ),
        ('<a href="https://x.example/">https://x.example</a>', "https://x.example"),
        ('<a href="javascript:go()">Go</a> <a href="/b">on</a>', "Go on"),
        ('<p><a href="http://x.example">A<p>B', "A (http://x.example)\n\nB"),
        ("<pre>if a:\n    b  = 1\n\tc</pre>", "if a:\n    b = 1\n\tc"),
        ("Try:\n  this \n one\n   \n  > Quoted", "Try:\n  this\none\n\n> Quoted"),
        ("<p>One</p>\n  <p>\n    <img><b>Two</b> too<br>\n  Three</p>", "One\n\nTwo too\nThree"),
    ],
)
def test_a_comment_keeps_its_links_addresses_and_its_indentation(source, text):
    assert plain_text(source, mark_quotes=True) == text
    assert plain_text(text, mark_quotes=True) == text
