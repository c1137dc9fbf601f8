"""The fault run: feed workers on three brokers while things break, then audit the topics.

python -m tests.faults.run [--seed N] [--comments N] [--faults N] [--mutation NAME]
"""

import json
import logging
import math
import random
import statistics
import sys
import tempfile
import threading
import time
from contextlib import closing, redirect_stdout
from io import StringIO
from pathlib import Path

import click
from kafka import KafkaProducer

from models.methods import DEFAULT_METHOD, METHODS, load_method, warm_up
from producers.parsing.corrections import CORRECTION
from tests.faults.audit import audit
from tests.faults.harm import FAULTS, Fleet, Member
from tests.faults.rigged import MUTATIONS
from tests.faults.workload import workload
from tests.worker.kafka.app import App
from tests.worker.kafka.local import three_brokers, wait_for

PARTITIONS = 6
RETENTION_SECONDS = 20
_LAST_TURN = "newsalign_last_turn_timestamp_seconds"


class Feed(threading.Thread):
    """Spreads the records over the faults that are left, so that each strikes work in hand."""

    def __init__(self, app, records, faults):
        super().__init__(daemon=True)
        self.app, self.records, self.faults_left = app, list(records), faults
        self.futures, self._seconds = [], [20]
        self._began = time.monotonic()
        self.readable = {}  # when Kafka acknowledged each record, in ms

    def run(self):
        servers, names = self.app.address.split(","), self.app.names
        with closing(KafkaProducer(bootstrap_servers=servers, linger_ms=50)) as producer:
            while (left := len(self.records) - len(self.futures)) or self.faults_left:
                if not left:  # the faults are slower than foreseen, and need work to strike
                    number = len(self.records)
                    about = f"a{number % 20}"
                    filler = {"id": f"x{number}", "article_id": about, "text": "Bus fares again."}
                    self.records.append(("comments", about, filler))
                    continue
                seconds_left = self.faults_left * statistics.median(self._seconds)
                share = math.ceil(left * 0.2 / max(seconds_left, 0.2))
                for kind, key, record in self.records[len(self.futures) :][:share]:
                    value = json.dumps(record).encode() if isinstance(record, dict) else record
                    topic = names.articles if kind == "articles" else names.comments
                    headers = [CORRECTION] if kind == "corrections" else []
                    self.futures.append(producer.send(topic, value, key.encode(), headers))
                    self.futures[-1].add_callback(self._note)
                time.sleep(0.2)

    def _note(self, sent):
        self.readable[sent.topic, sent.partition, sent.offset] = time.time() * 1000

    def fault_is_over(self):
        self._seconds.append(time.monotonic() - self._began)
        self._began = time.monotonic()
        self.faults_left -= 1

    def finish(self):
        self.faults_left = 0
        self.join()
        assert len([future.get(0) for future in self.futures]) == len(self.records)


def fault_run(folder, seed, comments, faults, workers, method=DEFAULT_METHOD, mutation="none"):
    """The audit's counts and problems."""
    warm_up(load_method(method))
    started = time.monotonic()
    with three_brokers(folder) as brokers, App(",".join(b.address for b in brokers), folder) as app:
        app.create_inputs(articles=2, comments=5)
        flags = ["--keep-events", "--partitions", str(PARTITIONS), "--method", method]
        expiring = [
            *flags,
            "--waiting-retention-days",
            str(RETENTION_SECONDS / 86_400),
            "--cache-mb",
            "1",
        ]
        members = [Member(app, f"state-{n}", expiring, mutation) for n in range(workers)]
        fleet = Fleet(app, brokers, members, PARTITIONS, random.Random(seed))
        feed = Feed(app, workload(seed, comments), len(faults) + 1)
        feed.start()
        fleet.recover()
        for number, name in enumerate(faults, 1):
            elapsed = time.monotonic() - started
            click.echo(f"{elapsed:4.0f} s, {len(feed.futures):7,} sent: {number}. {name}", err=True)
            FAULTS[name](fleet)
            fleet.recover()
            feed.fault_is_over()
        feed.finish()

        # Expiry would go on adding to the log, so a worker without it has the last word.
        for member in members:
            member.stop()
        members[0].flags = flags
        members[0].start()
        wait_for(lambda: _is_finished(members[0].worker), "the last record", 900)
        members[0].stop()
        deadlines = {origin: at - RETENTION_SECONDS * 1000 for origin, at in feed.readable.items()}
        return audit(app, PARTITIONS, method, deadlines)


def _is_finished(worker):
    """No lag, and no commit for a while. If that misleads, the audit fails."""
    commits, turn = worker.metric("newsalign_transactions_total"), worker.metric(_LAST_TURN)
    if worker.metric("newsalign_lag_records") != 0:
        assert worker.process.poll() is None, worker.log.read_text()
        return False
    wait_for(lambda: worker.metric(_LAST_TURN) > turn + 3, "some turns")
    return (
        worker.metric("newsalign_transactions_total") == commits
        and worker.metric("newsalign_lag_records") == 0
        and worker.get("/readyz")[0] == 200
    )


@click.command(context_settings={"show_default": True})
@click.option("--seed", default=1, help="Fixes the records and the faults, but not their timing.")
@click.option("--comments", default=100_000)
@click.option("--faults", default=2 * len(FAULTS))
@click.option("--only", type=click.Choice(list(FAULTS)), multiple=True, help="Kinds of fault.")
@click.option("--workers", type=click.IntRange(2, PARTITIONS), default=3)
@click.option("--method", type=click.Choice(list(METHODS)), default=DEFAULT_METHOD)
@click.option("--mutation", type=click.Choice(list(MUTATIONS)), default="none")
def main(seed, comments, faults, only, workers, method, mutation):
    logging.getLogger("kafka").setLevel(logging.CRITICAL)
    plan = (list(only or FAULTS) * faults)[:faults]
    random.Random(seed).shuffle(plan)
    folder = Path(tempfile.mkdtemp(prefix="newsalign-faults-"))
    click.echo(f"Logs and data are in {folder}", err=True)
    with redirect_stdout(StringIO()):  # the workers' logs
        counts, problems = fault_run(folder, seed, comments, plan, workers, method, mutation)
    click.echo("Checked " + ", ".join(f"{count:,} {what}" for what, count in counts.items()))
    click.echo("\n".join(problems) or "Nothing lost, nothing doubled.")
    sys.exit(bool(problems))


if __name__ == "__main__":
    main()
