"""`serve --data` as a process: crashes, a full disk, erasure, backups and a second process."""

import os
import random
import resource
import signal
from concurrent.futures import ThreadPoolExecutor

from tests.commands import newsalign, write_lines
from tests.worker.folder.crash import post_through_a_kill
from tests.worker.scene import TEXT
from tests.worker.served import TOKEN, Served

ARTICLE = {"id": "a", "url": "https://gazette.example/cuts/", "text": TEXT}


def says(id, text="Night bus fares double? Cruel.", **fields):
    return {"id": id, "article_id": "a", "text": text} | fields


def on_disk(folder):
    return b"".join(path.read_bytes() for path in folder.iterdir()).lower()


def test_a_kill_loses_and_doubles_nothing(tmp_path):
    rng, words = random.Random(1), TEXT.split()
    comments = []
    for n in range(320):  # each article is refitted at 16 and at 64
        text, about = " ".join(rng.sample(words, 5)), f"a{n % 4}"
        comments.append(says(n, text, article_id=about, parent_id=n - 4 if n % 5 == 0 else None))
        if n % 9 == 8:
            comments.append(says(n - 8, text, article_id=about, deleted=n % 2 == 0))
    articles = write_lines(tmp_path / "a.jsonl", [ARTICLE | {"id": f"a{n}"} for n in range(4)])
    comments = write_lines(tmp_path / "c.jsonl", comments)
    assert post_through_a_kill(articles, comments, tmp_path)[0] == 320


def test_a_server_and_its_folder(tmp_path):
    data, log = tmp_path / "data", tmp_path / "log"
    with Served(log, "--data", data, "--keep-fields", "author.name") as server:
        server.wait_until_ready()
        assert server.post("articles", ARTICLE)[0]["url"] == ARTICLE["url"]
        gone = says("gone", "Ask Zebedee about bus fares.", author={"name": "Xanthippe"})
        first, _, again = server.post("comments", [gone, says("kept"), gone])
        assert (first["extra"], again) == ({"author.name": "Xanthippe"}, {"outcome": "duplicate"})
        assert server.ask("/api/comment?id=gone") == (200, first)
        assert b"zebedee" in on_disk(data)
        assert 'newsalign_records_total{outcome="duplicate"} 1' in server.ask("/metrics")[1]
        too_long = server.ask("/api/comments", [], **{"Content-Length": "10000001"})
        assert too_long[0] == 413

        refused = newsalign("load", write_lines(tmp_path / "none", []), "--data", data)
        assert (refused.exit_code, "Another newsalign uses" in refused.stderr) == (1, True)

        _, before_deletion = server.changes()
        removal = {"schema": 1, "comment_id": "gone", "article_id": "a", "status": "removed"}
        assert server.post("comments", {"id": "gone", "deleted": True}) == [removal]
        assert b"zebedee" not in on_disk(data)
        assert b"xanthippe" not in on_disk(data)
        assert server.ask("/api/comment?id=gone")[0] == 404

        backup = tmp_path / "backup"
        assert newsalign("backup", backup, "--data", data).exit_code == 0

        # No file may grow past this, as on a full disk.
        limit = resource.RLIMIT_FSIZE
        usual = resource.prlimit(server.process.pid, limit)
        resource.prlimit(server.process.pid, limit, (200_000, usual[1]))
        burst = [says(f"long{n}", "The bus is late again. " * 200) for n in range(100)]
        status, answer = server.ask("/api/comments", burst)
        assert (status, "Nothing was stored" in answer["error"]) == (503, True)
        assert server.ask("/api/comment?id=kept")[0] == 200
        assert server.changes(before_deletion)[0] == [removal]
        resource.prlimit(server.process.pid, limit, usual)
        assert all("status" in answer for answer in server.post("comments", burst))
        _, after_backup = server.changes()

        server.process.terminate()
        assert server.process.wait(30) == 0
        assert not [*data.glob("*-wal")]

    with Served(log, "--data", data) as server:  # It takes longer than this to reach the folder.
        resource.prlimit(server.process.pid, limit, (log.stat().st_size + 3000, usual[1]))
        server.wait_until_ready()
        assert "The disk is full" in log.read_text()
        assert server.ask("/api/comments?article_id=a&q=late")[1]["total"] == 100
        assert server.changes(after_backup)[0] == []
        assert server.ask("/api/comments", burst[0] | {"id": "more"})[0] == 503
        resource.prlimit(server.process.pid, limit, usual)
        assert len(server.post("comments", says("more"))) == len(server.changes(after_backup)[0])

    with Served(log, "--data", backup) as server:
        server.wait_until_ready()
        assert server.ask("/api/articles")[1]["articles"][0]["comments"] == 1
        assert server.changes(before_deletion)[0] == [removal]
        server.post("comments", [says(n) for n in range(200)])
        assert server.ask(f"/api/changes?after={after_backup}")[0] == 410
    assert not any(secret in log.read_text() for secret in (TOKEN, "Zebedee", "Traceback"))


def test_its_processes_work_as_one(tmp_path):
    data, log = tmp_path / "data", tmp_path / "log"
    with Served(log, "--data", data) as server, ThreadPoolExecutor() as pool:
        writer, answerer, background = server.wait_until_ready().pids()
        server.post("articles", ARTICLE)
        asked = "Does anyone know when the night bus fares will double?"
        server.post("comments", [says(id, f"I am {id}. {asked}") for id in ("q1", "q2")])
        server.post(
            "corrections",
            [{"comment_id": id, "article_id": "a", "kinds": ["question"]} for id in ("q1", "q2")],
        )

        def askers():
            comments = server.ask("/api/comments?article_id=a&question=q1")[1]["comments"]
            return {each["comment_id"] for each in comments}

        os.kill(writer, signal.SIGSTOP)  # as a long fit would
        deletion = pool.submit(server.post, "comments", says("none", deleted=True))
        assert (askers(), deletion.done()) == ({"q1", "q2"}, False)
        os.kill(writer, signal.SIGCONT)
        server.post("comments", says("q1", deleted=True))
        assert askers() == {"q2"}  # The writer has been told who else asked.

        for pid in (answerer, background):
            os.kill(pid, signal.SIGTERM)  # A service manager may send it to all.
        server.post("comments", says("q3", asked))
        assert server.ask("/api/brief?article_id=a")[0] == 200

        os.kill(background, signal.SIGKILL)
        assert server.process.wait(30) == 1
    assert sorted(path.name for path in data.iterdir()) == ["lock", "newsalign.sqlite"]
    assert "background process has ended" in log.read_text()
    assert "processes has ended" in log.read_text()
    assert "Traceback" not in log.read_text()
