"""The server's writes over Kafka."""

from producers.outcomes import Posted
from producers.parsing.mapping import InputFormat
from tests.commands import newsalign, write_lines
from tests.worker.kafka.local import wait_for
from tests.worker.scene import TEXT, correct
from tests.worker.served import Served
from worker.kafka.client.cluster import Cluster
from worker.kafka.serving.relay import Relay

KEEP = "--keep-fields", "by.name"
MAPPED = "--comment-fields", 'text = "body"', *KEEP


def says(id):
    return {"id": id, "article_id": "a", "body": "Night bus fares!", "by": {"name": "R", "ip": "?"}}


def test_posted_records_and_corrections_reach_the_worker(app, tmp_path):
    with Served(tmp_path / "serve.log", *app.flags, *MAPPED) as server:
        file = write_lines(tmp_path / "comments.jsonl", [says("filed")])
        assert newsalign("produce", file, *app.flags, *MAPPED).exit_code == 0
        app.start_worker(*KEEP, "--no-learning")  # or the correction would change `filed` too
        server.wait_until_ready()

        accepted = {"outcome": "accepted"}
        assert server.post("articles", {"id": "a", "text": TEXT}, 202) == [accepted]
        answers = server.post("comments", [says("c"), {"id": "bad"}, says("gone")], 202)
        assert [answer["outcome"] for answer in answers] == ["accepted", "rejected", "accepted"]
        assert not any(b"ip" in record.value for record in app.read(app.names.comments))

        def result(id):
            return server.ask(f"/api/comment?id={id}")[1]

        ids = "filed", "c", "gone"
        wait_for(lambda: all(result(id).get("status") == "aligned" for id in ids), "the results")
        assert result("c")["extra"] == result("filed")["extra"] == {"by.name": "R"}
        changes, cursor = server.changes()
        assert result("c") in changes

        move = {"comment_id": "c", "article_id": "a", "scope": "passage", "sentence": 4}
        label = {"article_id": "a", "topic": 0, "label": "Fares"}
        assert server.post("corrections", [move, label], 202) == [accepted] * 2
        server.post("comments", {"id": "gone", "deleted": True}, 202)
        wait_for(lambda: len(server.changes(cursor)[0]) == 3, "the changes")
        topics, *others = server.changes(cursor)[0]
        assert topics["topics"][0]["label"] == "Fares"
        by_id = {change["comment_id"]: change for change in others}
        assert (by_id["c"]["via"], by_id["c"]["sentences"][0]["id"]) == ("editor", 4)
        assert (by_id["gone"]["status"], by_id["gone"]["article_id"]) == ("removed", "a")
        assert server.ask("/api/changes?after=nonsense")[0] == 410
        assert newsalign("check", *app.flags).exit_code == 0


def test_corrections_of_a_comment_share_a_partition_but_not_a_key(app):
    app.create_inputs(1, 8)
    given = [
        {"scope": None},
        {"kinds": []},
        {"kinds": [], "point": ""},
        {"kinds": [], "by": "reviewer"},
    ]
    relay = Relay(Cluster(app.address), app.names, InputFormat(keys_are_ids=True))
    relay.write([Posted(b"{}", correct(**fields), fields) for fields in given])
    records = app.read(app.names.comments)
    assert (len({r.key for r in records}), len({r.partition for r in records})) == (4, 1)
