"""An editor's corrections, from Chromium to a real `serve --data` and back."""

from playwright.sync_api import expect

from tests.worker.archive.results import COMMENTS, RAISING, REPORTS, SENTENCES
from tests.worker.page.axe import serious_faults
from tests.worker.scene import TEXT
from tests.worker.served import TOKEN, Served


def test_moving_renaming_and_undoing(page, tmp_path):
    def press(name, within=page):
        within.get_by_role("button", name=name, exact=True).click()

    with Served(tmp_path / "serve.log", "--data", tmp_path / "data") as server:
        server.wait_until_ready()
        text = "Bus fares rise in May. The library closes."
        server.post("articles", {"id": "a", "language": "en", "text": text})
        server.post("comments", {"id": "c", "article_id": "a", "text": "👍"})
        page.goto(f"http://127.0.0.1:{server.port}/article?id=a#comment=c")
        dialog, line = page.get_by_role("dialog"), expect(page.locator("#sum"))
        expect(page.locator(".words")).to_be_visible()
        expect(page.locator(".move")).to_be_hidden()

        press("Sign in")
        dialog.locator("input").fill("wrong")
        press("Sign in", dialog)
        expect(dialog.get_by_role("alert")).to_contain_text("not the token")
        dialog.locator("input").fill(TOKEN)
        press("Sign in", dialog)

        for place, counts in [
            ("The whole story", "0 on a passage, 1 on the story"),
            ("The library closes.", "1 on a passage, 0 on the story"),
        ]:
            press("Move")
            assert not serious_faults(page)
            press(place, dialog)
            line.to_contain_text(counts)
        expect(page.locator("[data-count]")).to_have_text("The library closes.")
        press("Undo", page.locator("#saved"))
        line.to_contain_text("0 on a passage, 1 on the story")
        press("Undo", page.locator("#comments"))
        line.to_contain_text("1 on neither")

        label = page.locator(".topics .label").first
        found_label = label.inner_text()
        label.click()
        press("Rename this topic")
        dialog.locator("input").fill("<b>Cuts</b>, mostly")
        press("Save", dialog)
        expect(label).to_have_text("<b>Cuts</b>, mostly")
        press("Undo the renaming")
        expect(label).to_have_text(found_label)
        press("Undo", page.locator("#saved"))
        expect(label).to_have_text("<b>Cuts</b>, mostly")
        press("Undo the renaming")
        expect(label).to_have_text(found_label)
        press("Sign out")
        expect(page.locator("#name")).to_be_hidden()


def test_errors_abuse_points_and_overruling_the_reviewer(page, tmp_path):
    def press(name, within):
        page.locator(within).get_by_role("button", name=name, exact=True).click()

    comments = [*COMMENTS, *RAISING, *REPORTS]
    reviewed = [{"comment_id": c["comment_id"], "kinds": c["kinds"]} for c in comments]
    reviewed.append({"comment_id": "spam", "scope": "story"})
    with Served(tmp_path / "serve.log", "--data", tmp_path / "data") as server:
        server.wait_until_ready()
        server.post("articles", {"id": "a", "language": "en", "text": " ".join(SENTENCES)})
        posted = [{"id": c["comment_id"], "article_id": "a", "text": c["text"]} for c in comments]
        server.post("comments", posted)
        server.post("corrections", [r | {"article_id": "a", "by": "reviewer"} for r in reviewed])
        page.add_init_script(f"sessionStorage.setItem('newsalign token', '{TOKEN}')")
        page.goto(f"http://127.0.0.1:{server.port}/article?id=a#kind=error")
        tags = expect(page.locator("#comments .tag"))

        press("Dealt with", ".errors")
        tags.to_have_text(["Error dealt with"] * 2)
        expect(page.locator(".errors")).to_have_count(0)
        press("Undo", "#saved")
        expect(page.locator(".errors .count")).to_have_text("2")
        quote = page.locator(".errors .label").inner_text()
        press("Mark this quote as abusive", ".errors")
        expect(page.locator("#comments li:has(.reveal) .tag")).to_have_count(2)
        expect(page.locator("main")).not_to_contain_text(quote)

        page.get_by_role("button", name="1 comment placed by the reviewing model").click()
        notes, point = page.locator(".corrected"), page.locator(".points li", has_text="stadium")
        expect(notes.first).to_have_text("Placed by the reviewing model")
        press("Tag", "#comments")
        page.get_by_label("own experience").check()
        offered = page.locator("#point-names option[label*=stadium]")
        name, sentence = offered.get_attribute("value"), offered.get_attribute("label")
        assert sentence == point.locator(".label").inner_text()
        assert not any(name in c["text"] for c in comments)  # It would outlive their erasure.
        page.get_by_label("The point that it makes").fill(name)
        press("Save", "#labels")
        tags.to_have_text(["Experience"])
        expect(point.locator(".count")).to_have_text("6")
        press("Undo", "#comments")
        expect(notes).to_contain_text(["the reviewing model"] * 2)
        press("Move", "#comments")
        press("Neither", "#picker")
        expect(page.locator(".placed").first).to_contain_text("1 comment placed by an editor")


def test_a_correction_whose_sentence_is_cut_is_listed_and_can_be_undone(page, tmp_path):
    ids = {"comment_id": "c", "article_id": "a"}
    with Served(tmp_path / "serve.log", "--data", tmp_path / "data") as server:
        server.wait_until_ready()
        server.post("articles", {"id": "a", "language": "en", "text": TEXT})
        server.post("comments", {"id": "c", "article_id": "a", "text": "Sad."})
        server.post("corrections", ids | {"scope": "passage", "sentence": 0})
        server.post("articles", {"id": "a", "language": "en", "text": TEXT.partition(". ")[2]})
        page.add_init_script(f"sessionStorage.setItem('newsalign token', '{TOKEN}')")
        page.goto(f"http://127.0.0.1:{server.port}/article?id=a#placed_by=editor")
        expect(page.locator("#comments li")).to_contain_text("a sentence that has been cut")
        page.locator("#comments .undo").click()
        expect(page.locator("#headline .placed .link")).to_have_count(0)


def test_answers_move_other_comments_until_they_are_undone(page, tmp_path):
    children = ["son", "daughter", "nephew", "niece", "grandson", "neighbour", "pupil", "friend"]
    comments = [
        {"id": child, "article_id": "a", "text": f"My {child} does homework there. Sad for June."}
        for child in children
    ]
    with Served(tmp_path / "serve.log", "--data", tmp_path / "data") as server:
        server.wait_until_ready()
        server.post("articles", {"id": "a", "language": "en", "text": TEXT})
        server.post("comments", comments)
        page.add_init_script(f"sessionStorage.setItem('newsalign token', '{TOKEN}')")
        page.goto(f"http://127.0.0.1:{server.port}/article?id=a")
        page.locator("#review").click()
        for _ in range(5):
            page.locator("#sentence-search").fill("depot")
            page.locator(".offered").click()
        expect(page.locator("#headline")).to_contain_text("5 comments placed by an editor")
        page.locator("#others-moved button").click()
        expect(page.locator("#comments li").first).to_contain_text("Moved by")

        page.locator("#review").click()
        for _ in range(5):
            page.locator("#review-undo").click()
        expect(page.locator("#headline .placed .link")).to_have_count(0)
        expect(page.locator("#others-moved")).to_have_text("No others have moved")


def test_a_comment_with_no_date_is_listed_as_new(page, tmp_path):
    with Served(tmp_path / "serve.log", "--data", tmp_path / "data") as server:
        server.wait_until_ready()
        server.post("articles", {"id": "a", "language": "en", "text": TEXT})
        for id, date in [("1", "2025-03-04T10:00:00Z"), ("2", None), ("3", None)]:
            server.post(
                "comments",
                {"id": id, "article_id": "a", "text": "👍" * int(id), "created_at": date},
            )
        page.goto(f"http://127.0.0.1:{server.port}/article?id=a#scope=none")
        expect(page.locator("#comments .words")).to_have_text(["👍👍👍", "👍👍", "👍"])
        expect(page.locator("#order")).to_have_text("3 comments · Newest first")
