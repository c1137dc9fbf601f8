"""`sync` and the plugin, on a real WordPress."""

import re
import threading

import httpx2
import pytest

from producers.files.inputs import open_inputs
from producers.parsing.mapping import InputFormat
from producers.parsing.parser import parse_article
from tests.mock_server import answer
from tests.worker.kafka.local import wait_for
from tests.worker.served import TOKEN
from tests.worker.sync.wordpress import PASSWORD, WordPress

BODY = "The council bought a 4x4 with Wordpress money :D\n\nThe library closes in June."
SENTENCES = ["The council bought a 4×4 with WordPress money 😀", "The library closes in June."]


@pytest.fixture(scope="module")
def installation(tmp_path_factory):
    with WordPress(tmp_path_factory.mktemp("wordpress")) as started:
        started.copy_plugin()
        yield started


@pytest.fixture
def site(installation):
    """With no posts, no comments and no plugin."""
    installation.php("""
        deactivate_plugins('newsalign/newsalign.php');
        global $wpdb;
        $wpdb->query("DELETE FROM $wpdb->comments");
        $wpdb->query("DELETE FROM $wpdb->posts");
        delete_option('newsalign');
    """)
    yield installation
    assert not re.search(r"PHP .*plugins/newsalign", installation.log())


def publish(site, **fields):
    post = {"post_title": "Cuts", "post_content": BODY, "post_status": "publish"} | fields
    return site.php("return (string) wp_insert_post($post);", post=post)


def say(site, post, *texts, **fields):
    comment = {"comment_post_ID": post, "comment_author": "Ann"} | fields
    code = "return array_map(fn ($text) => (string) wp_insert_comment($comment + ['comment_content' => $text]), $texts);"  # noqa: E501
    return site.php(code, comment=comment, texts=texts)


def public_comments(site):
    """WordPress's own word on what a reader sees, for texts that it renders unchanged."""
    found = site.php("""
        $query = ['status' => 'approve', 'type' => 'comment', 'post_status' => 'publish'];
        $is_open = fn ($comment) => !post_password_required($comment->comment_post_ID);
        return array_values(array_filter(get_comments($query), $is_open));
    """)
    return {
        each["comment_ID"]: (each["comment_author"].replace("&amp;", "&"), each["comment_content"])
        for each in found
    }


def erase(site, email):
    site.php("wp_comments_personal_data_eraser($email);", email=email)


def activate(site, server):
    settings = {"server": server.url, "token": TOKEN, "script": f"{server.url}/embed.js"}
    code = "activate_plugin('newsalign/newsalign.php'); update_option('newsalign', $settings);"
    site.php(code, settings=settings)


def deliver(site):
    """Run what cron runs, until the plugin's queue is empty."""
    code = "do_action('newsalign_retry'); return !Newsalign\\queued('', 1);"
    wait_for(lambda: site.php(code), "the plugin's queue")


def sync(site, server, **options):
    result = server.sync("wordpress", site.url, **options)
    assert result.exit_code == 0, result.stderr


def test_sync_loads_the_history_and_then_finds_what_nothing_announced(site, server):
    post, closed, doomed = publish(site), publish(site), publish(site, post_content="Zebras roam.")
    page = publish(site, post_type="page", post_content="We are a paper.")
    edited, spam, trashed, deleted = say(site, post, "Libary", "Pills", "Rude", "Quokka")
    named = {"comment_author": "Xan &amp; Thippe", "comment_author_email": "xan@mail.example"}
    (erased,) = say(site, post, "Keep the library", **named)
    (held,) = say(site, post, "Held at first", comment_approved=0)
    say(site, post, "A pingback", comment_type="pingback")
    say(site, closed, "Wombat")
    say(site, doomed, "Stripes")
    say(site, page, "Good paper")
    # These fill a whole page of the listing, which WordPress then gives empty.
    private = publish(site, post_status="private")
    say(site, private, *(f"Secret {n}" for n in range(100)))

    sync(site, server)
    assert server.articles().keys() == {post, closed, doomed, page}
    assert server.articles()[post] == SENTENCES
    assert server.comments() == public_comments(site)
    assert (len(server.comments()), server.comments()[erased][0]) == (8, "Xan & Thippe")
    sync(site, server)
    assert server.posted == []

    erase(site, "xan@mail.example")
    site.php(
        """wp_update_comment(['comment_ID' => $ids[0], 'comment_content' => 'Library']);
        wp_spam_comment($ids[1]); wp_trash_comment($ids[2]); wp_delete_comment($ids[3], true);
        wp_set_comment_status($ids[4], 'approve');
        wp_update_post(['ID' => $posts[0], 'post_content' => 'The pool closes.']);
        wp_update_post(['ID' => $posts[1], 'post_password' => 'secret']);
        wp_trash_post($posts[2]);""",
        ids=[edited, spam, trashed, deleted, held],
        posts=[post, closed, doomed],
    )
    sync(site, server)
    assert server.articles() == {post: ["The pool closes."], page: ["We are a paper."]}
    assert server.comments() == public_comments(site)
    assert len(server.comments()) == 4
    assert not re.search(rb"Thippe|Quokka|Wombat|Stripes", server.on_disk())
    assert not re.search(rb"Library|Held|Ann", (server.folder / "state").read_bytes())

    site.php(
        """wp_unspam_comment($ids[0]); wp_untrash_comment($ids[1]); wp_delete_post($posts[1], true);
        wp_update_post(['ID' => $posts[0], 'post_password' => '']);""",
        ids=[spam, trashed],
        posts=[closed, doomed],
    )
    sync(site, server)
    assert server.comments() == public_comments(site)
    assert len(server.comments()) == 7
    assert b"Zebras" not in server.on_disk()


def test_sync_reconciles_what_others_sent_and_leaves_what_is_not_its_own(site, server):
    post, unlisted = publish(site), publish(site, post_type="recipe")
    kept, spam = say(site, post, "Kept", "Pills")
    (outside,) = say(site, unlisted, "Tasty")
    site.php("wp_spam_comment($id);", id=spam)
    (recipes := site.site / "wp-content/mu-plugins/recipes.php").write_text(
        "<?php add_action('init', fn () => register_post_type('recipe', ['public' => true]));"
    )
    articles = [post, unlisted, "9999", "other"]
    server.client.post("articles", [{"id": id, "text": "Old words."} for id in articles])
    held = [(kept, post), (spam, post), ("8888", post), (outside, unlisted), ("c1", "other")]
    records = [{"id": id, "article_id": article, "text": "Old"} for id, article in held]
    server.client.post("comments", records)
    sync(site, server)
    recipes.unlink()
    assert server.articles().keys() == {post, unlisted, "other"}
    assert server.comments() == {kept: ("Ann", "Kept"), outside: (None, "Old"), "c1": (None, "Old")}

    # This is what restoring a backup does.
    server.client.post("articles", [{"id": post, "text": "Old words."}])
    server.client.post("comments", [{"id": kept, "hidden": True}])
    sync(site, server)
    assert (server.articles()[post], server.comments()[kept]) == (SENTENCES, ("Ann", "Kept"))


def test_pages_that_the_api_refuses_are_not_taken_for_deleted(site, server):
    page, quiet = publish(site, post_type="page"), publish(site, post_type="page")
    doomed = publish(site)
    say(site, page, "Good paper")
    sync(site, server)
    site.php("wp_delete_post($id, true);", id=doomed)
    (guard := site.site / "wp-content/mu-plugins/guard.php").write_text(
        """<?php add_filter('rest_pre_dispatch', fn ($result, $_, $request) =>
            strpos($request->get_route(), '/wp/v2/pages') === 0
                ? new WP_Error('closed', 'Closed.', ['status' => 403]) : $result, 10, 3);"""
    )
    sync(site, server)
    guard.unlink()
    assert (server.articles().keys(), server.comments()) == ({page}, public_comments(site))
    sync(site, server)
    assert server.articles().keys() == {page, quiet}


def test_a_login_shows_nothing_that_is_not_public(site, server):
    post, private = publish(site), publish(site, post_status="private")
    say(site, post, "Shown")
    say(site, post, "Held", comment_approved=0)
    say(site, private, "Secret")
    code = (
        "return WP_Application_Passwords::create_new_application_password(1, ['name' => 'n'])[0];"
    )
    login = f"admin:{site.php(code)}"
    sync(site, server, source_token=login)
    assert (server.articles().keys(), server.comments()) == ({post}, public_comments(site))
    wrong = server.sync("wordpress", f"{site.url}/wp-login.php")
    assert (wrong.exit_code, "Give another --state-file" in wrong.stderr) == (1, True)


def test_the_plugin_sends_each_change(site, server):
    private = publish(site, post_status="private", post_content="The pool closes.")
    say(site, private, "From before the plugin")
    activate(site, server)
    post = publish(site)
    named = {"comment_author": "Tom &amp; Jerry", "comment_author_email": "tom@mail.example"}
    (erased,) = say(site, post, "Keep the library", **named)
    ids = say(site, post, "Libary", "Pills", "Rude", "Quokka")
    deliver(site)
    assert server.articles() == {post: SENTENCES}
    assert server.comments() == public_comments(site)
    assert server.comments()[erased][0] == "Tom & Jerry"

    erase(site, "tom@mail.example")
    site.php(
        """wp_update_comment(['comment_ID' => $ids[0], 'comment_content' => 'Library']);
        wp_spam_comment($ids[1]); wp_trash_comment($ids[2]); wp_delete_comment($ids[3], true);
        wp_publish_post($post);""",
        ids=ids,
        post=private,
    )
    deliver(site)
    assert server.comments() == public_comments(site)
    assert len(server.comments()) == 3
    assert not re.search(rb"Jerry|Quokka", server.on_disk())

    # The two make the same records, so that neither undoes the other's work.
    say(site, post, "A <b>4x4</b> :D &amp; <blockquote>so</blockquote> www.example.org")
    deliver(site)
    before = list(server.client.changes())
    sync(site, server)
    assert list(server.client.changes()) == before

    site.php("wp_trash_post($a); wp_delete_post($b, true);", a=private, b=post)
    deliver(site)
    assert (server.articles(), server.comments()) == ({}, {})
    assert not re.search(rb"library|From before", server.on_disk())


def test_a_scheduled_post_of_an_export_can_be_published_early(site, server):
    post = publish(site, post_status="future", post_date="2099-01-01 09:00:00")
    code = """require ABSPATH . 'wp-admin/includes/export.php';
              ob_start(); export_wp(); return ob_get_clean();"""
    (export := server.folder / "export.xml").write_text(site.php(code))
    with open_inputs(export, None, InputFormat()) as files:
        server.client.post("articles", [record for _, record in files.articles.rows()])
    activate(site, server)
    now = {"post_status": "publish", "post_date": "2020-01-01 09:00:00"}
    site.php("wp_update_post($post);", post=now | {"ID": post, "post_date_gmt": now["post_date"]})
    deliver(site)
    assert server.articles() == {post: SENTENCES}


def test_nobody_waits_for_a_stalled_server(site, server):
    activate(site, server)
    ids = say(site, publish(site), "One", "Two", "Three", "Four")
    deliver(site)
    asked, released = threading.Event(), threading.Event()

    def stall(request):
        asked.set()
        released.wait(60)
        return answer({"error": "the disk is full"}, 503)

    server.failure = stall
    # A lock that an earlier run of cron still holds would put this one off.
    wait_for(lambda: not site.php("return get_transient('doing_cron');"), "cron to end")
    code = "array_map('wp_spam_comment', $ids);"
    site.php(code, ids=ids[:3])
    assert asked.wait(60)
    assert "will try again" not in site.log()  # The request has ended, and cron is still waiting.
    released.set()
    wait_for(lambda: "answered 503: the disk is full" in site.log(), "the failure")
    server.failure = None
    deliver(site)
    assert server.comments().keys() == {ids[3]}


def test_the_settings_page_and_the_script(site, server):
    site.php("activate_plugin('newsalign/newsalign.php');")
    with httpx2.Client(base_url=site.url, follow_redirects=True, timeout=60) as browser:
        to_settings = {"redirect_to": "/wp-admin/options-general.php?page=newsalign"}
        page = browser.post("wp-login.php", data={"log": "admin", "pwd": PASSWORD} | to_settings)

        def save(token):
            form = dict(
                re.findall(r"""name=.(_wp\w+|option_page|action). value=.([^"']*)""", page.text)
            )
            given = {"server": f"{server.url}/", "token": token, "script": "https://g.example/e.js"}
            given["button"] = 'main > [class="byline"]'
            form |= {f"newsalign[{name}]": value for name, value in given.items()}
            return browser.post("wp-admin/options.php", data=form).text

        assert "answered 401: the `Authorization` header is wrong" in save("wrong")
        assert TOKEN not in save(TOKEN)
        assert "The server is connected." in save("")
    post, locked = publish(site), publish(site, post_password="secret")
    tag = f'src="https://g.example/e.js" async data-article="{post}" data-comment-box="#comment"'
    pages = [httpx2.get(f"{site.url}/?p={id}", follow_redirects=True) for id in (post, locked)]
    assert f'{tag} data-button="main &gt; [class=&quot;byline&quot;]"' in pages[0].text
    assert parse_article({"id": post, "text": pages[0].text}).sentences == SENTENCES
    assert ("Protected" in pages[1].text, "g.example" in pages[1].text) == (True, False)
    deliver(site)
