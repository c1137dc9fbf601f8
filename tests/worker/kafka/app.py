"""One app id on a broker: its input topics, its worker processes and what they publish."""

import json
import re
import subprocess
import urllib.error
import urllib.request
import uuid
from contextlib import closing, contextmanager
from pathlib import Path

from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer, TopicPartition
from prometheus_client.parser import text_string_to_metric_families

from tests.commands import NEWSALIGN, newsalign
from tests.worker.kafka.local import free_port, wait_for
from worker.kafka.client.topics import TopicNames

ROOT = Path(__file__).parents[3]


class App:
    def __init__(self, address, folder):
        self.address, self.folder = address, folder
        app_id = f"test-{uuid.uuid4().hex[:8]}"
        self.names = TopicNames(app_id, f"{app_id}-articles", f"{app_id}-comments")
        self.flags = ["--bootstrap-servers", address, "--app-id", app_id]
        self.flags += ["--articles-topic", self.names.articles]
        self.flags += ["--comments-topic", self.names.comments]
        # Until its next refresh, it cannot reach a broker that has come back.
        self.admin = KafkaAdminClient(bootstrap_servers=address.split(","), metadata_max_age_ms=999)
        self.workers, self._readers = [], {}

    def create_inputs(self, articles=2, comments=3):
        counts = {self.names.articles: articles, self.names.comments: comments}
        topics = {topic: {"num_partitions": count} for topic, count in counts.items()}
        self.admin.create_topics(topics, wait_for_metadata=True)

    def produce(self, articles, comments):
        result = newsalign("produce", articles, comments, *self.flags)
        assert result.exit_code == 0, result.stderr

    def send(self, topic, *records, key=None, partition=0):
        """Publish dicts as JSON, and bytes or None as they are."""
        with closing(KafkaProducer(bootstrap_servers=self.address)) as producer:
            values = [json.dumps(r).encode() if isinstance(r, dict) else r for r in records]
            for future in [producer.send(topic, v, key, partition=partition) for v in values]:
                future.get(30)

    @contextmanager
    def open_transaction(self, topic, value=None):
        """Another program's, which the caller must commit or abort."""
        producer = KafkaProducer(
            bootstrap_servers=self.address.split(","),
            transactional_id=uuid.uuid4().hex,
            transaction_timeout_ms=600_000,
        )
        with closing(producer):
            producer.init_transactions()
            producer.begin_transaction()
            producer.send(topic, value, b"held", partition=0).get(30)
            yield producer

    def start_worker(self, *flags, state="state", program=(NEWSALIGN,)):
        log = self.folder / f"worker-{len(self.workers)}.log"
        flags = [*self.flags, "--partitions", "4", "--state-dir", self.folder / state, *flags]
        self.workers.append(WorkerProcess(flags, log, program))
        return self.workers[-1]

    def read(self, topic):
        """Every committed record of the topic so far."""
        if topic not in self._readers:
            if topic not in self.admin.list_topics():
                return []
            consumer = KafkaConsumer(
                bootstrap_servers=self.address.split(","),
                isolation_level="read_committed",
                auto_offset_reset="earliest",
                fetch_max_wait_ms=50,
            )
            self.admin.wait_for_topics([topic])
            consumer.assign(
                [TopicPartition(topic, p) for p in consumer.partitions_for_topic(topic)]
            )
            self._readers[topic] = consumer, []
        consumer, records = self._readers[topic]
        while polled := consumer.poll(200, max_records=10_000):
            records += [record for batch in polled.values() for record in batch]
        return records

    def last(self, topic):
        """Each key's last value."""
        return {r.key.decode(): r.value and json.loads(r.value) for r in self.read(topic)}

    def wait_for_results(self, expected, seconds=120):
        try:
            wait_for(lambda: self.last(self.names.alignments) == expected, "results", seconds)
        except AssertionError:
            found = self.last(self.names.alignments)
            wrong = [key for key in expected | found if found.get(key, 0) != expected.get(key, 0)]
            assert not wrong, (len(wrong), found.get(wrong[0]), expected.get(wrong[0]))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for worker in self.workers:
            worker.kill()
            print(worker.log.read_text())  # pytest shows this if the test failed
        for consumer, _ in self._readers.values():
            consumer.close()
        self.admin.close()


class WorkerProcess:
    def __init__(self, flags, log, program=(NEWSALIGN,)):
        self.port, self.log = free_port(), log
        with log.open("w") as file:
            command = [*program, "run", "--metrics-port", str(self.port), *flags]
            self.process = subprocess.Popen(command, stdout=file, stderr=file, cwd=ROOT)

    def get(self, path):
        """The status and body of the worker's answer; status 0 if it gives none."""
        try:
            with urllib.request.urlopen(f"http://127.0.0.1:{self.port}{path}", timeout=10) as reply:
                return reply.status, reply.read().decode()
        except urllib.error.HTTPError as error:
            return error.code, error.read().decode()
        except OSError:
            return 0, ""

    def metric(self, name, **labels):
        """The sum of the samples that have these labels; None if there are none."""
        values = [
            sample.value
            for family in text_string_to_metric_families(self.get("/metrics")[1])
            for sample in family.samples
            if sample.name == name and labels.items() <= sample.labels.items()
        ]
        return sum(values) if values else None

    def events_partitions(self):
        """How many it owns, going by its gauges of lag."""
        return len(re.findall(r'^newsalign_lag.*\.events"} ', self.get("/metrics")[1], re.M))

    def wait_until_ready(self):
        def is_ready():
            assert self.process.poll() is None, self.log.read_text()
            return self.get("/readyz")[0] == 200

        wait_for(is_ready, "the worker to be ready", 240)  # A release must first compile.
        return self

    def refusal(self):
        """What the worker says as it gives up, which must be no crash."""
        assert self.process.wait(90) == 1, self.log.read_text()
        assert "Traceback" not in self.log.read_text()
        return self.log.read_text().splitlines()[-1]

    def stop(self):
        self.process.terminate()
        return self.process.wait(30)

    def kill(self):
        self.process.kill()
        self.process.wait()
