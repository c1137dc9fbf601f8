"""Brokers and services that offer less than Apache Kafka 4 does, or need other client settings."""

import socket
from contextlib import closing

import pytest

from producers.errors import FatalError
from tests.commands import newsalign
from tests.worker.kafka.local import wait_for
from tests.worker.kafka.stepped import ARTICLE, COMMENT, stepped, with_one_result
from worker.kafka.client import topic_settings
from worker.kafka.client.cluster import Cluster
from worker.kafka.client.topics import create_missing, describe, own_topics


def test_metadata_without_topic_ids(app):
    """The real broker, spoken to in the protocol of Kafka 2.7. It is upgraded half way."""
    old = Cluster(app.address, {"api_version": (2, 7)})
    with_one_result(app, cluster=old)
    with closing(old.admin()) as admin:
        assert "topic_id" not in describe(admin, [app.names.state])[app.names.state]
    for id, cluster in ("d", old), ("e", None):
        app.send(app.names.comments, COMMENT | {"id": id})
        with stepped(app, cluster=cluster) as worker:
            worker.until_aligned(id)
    assert [record.key for record in app.read(app.names.alignments)].count(b"d") == 1

    app.admin.delete_topics([app.names.state])
    wait_for(lambda: app.names.state not in app.admin.list_topics(), "the deletion")
    with pytest.raises(FatalError, match="state has been deleted"), stepped(app, cluster=old):
        pass


def test_topic_settings_that_are_refused(app, caplog):
    """Apache Kafka refuses these values as a service would refuse any."""
    names, specs = app.names, own_topics(app.names, 1, None)
    specs[names.state]["configs"] |= {"segment.ms": "-5", "max.compaction.lag.ms": "-5"}
    with_one_result(app, specs=specs)
    settings = topic_settings.read(app.admin, [names.state])[names.state]
    assert settings["cleanup.policy"] == "compact"
    assert settings["delete.retention.ms"] == specs[names.state]["configs"]["delete.retention.ms"]
    assert f"create {names.state} without segment.ms" in caplog.text
    assert f"{names.state} may keep deleted text for months" in caplog.text

    needed = {"configs": specs[names.events]["configs"] | {"retention.ms": "-5"}}
    with pytest.raises(FatalError, match=r"Cannot create topic .*retention\.ms"):
        create_missing(app.admin, {f"{names.app_id}.other": needed})


def test_client_settings_reach_every_client(app):
    """Those that Event Hubs asks for, on topics that take only the smaller requests."""
    specs = own_topics(app.names, 1, None)
    for spec in specs.values():
        spec["configs"]["max.message.bytes"] = "1046528"
    create_missing(app.admin, specs)
    app.create_inputs(1, 1)
    app.send(app.names.articles, ARTICLE)
    settings = ["request.timeout.ms=60000", "max_request_size=1046528", "client_id=desk"]
    settings += ["compression_type=gzip", "linger_ms=500", "fetch_max_bytes=1000"]
    app.start_worker(*(f"--kafka-setting={setting}" for setting in settings))
    wait_for(lambda: app.last(app.names.topics), "the result")
    (group,) = app.admin.describe_groups([app.names.app_id]).values()
    assert [member["client_id"] for member in group["members"]] == ["desk"]


@pytest.mark.parametrize("kind", ["admin", "consumer", "producer"])
def test_the_sizes_of_buffers_reach_the_sockets(broker, monkeypatch, kind):
    given, set_option = set(), socket.socket.setsockopt

    def note(self, *option):
        given.add(option[1:])
        set_option(self, *option)

    monkeypatch.setattr(socket.socket, "setsockopt", note)
    cluster = Cluster(
        broker.address, tuning={"send_buffer_bytes": 9000, "receive_buffer_bytes": 8000}
    )
    getattr(cluster, kind)().close()
    assert given >= {(socket.SO_SNDBUF, 9000), (socket.SO_RCVBUF, 8000), (socket.TCP_NODELAY, 1)}


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("isolation.level=read_uncommitted", "cannot set isolation_level"),
        ("enable_auto_commit=true", "cannot set enable_auto_commit"),
        ("acks=1", "cannot set acks"),
        ("transactional_id=shared", "cannot set transactional_id"),
        ("group_instance_id=a", "cannot set group_instance_id"),
        ("ssl_check_hostname=false", "cannot set ssl_check_hostname"),
        ("max_request_size=100000", "a whole number from 1010000"),
        ("linger_ms=soon", "a whole number from 0 to 500"),
        ("compression_type=zip", "one of gzip"),
        ("linger_ms", "use NAME=VALUE"),
    ],
)
def test_a_client_setting_that_is_refused(app, setting, message):
    result = newsalign("dead-letters", *app.flags, "--kafka-setting", setting)
    assert result.exit_code == 2
    assert message in result.stderr
