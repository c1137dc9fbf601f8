"""The real command line, with traps that can be sprung at exact points of the loop.

    python -m tests.faults.rigged TRAP_FILE MUTATION run ...

When TRAP_FILE holds "POINT SIGNAL", the worker takes the file away and sends itself that signal on
next reaching that point. A MUTATION other than "none" breaks the worker, to test the audit.
"""

import os
import signal
import sys
import time
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from worker.cli import main
from worker.kafka.client import stalls, transactions
from worker.kafka.client.internals import Producer
from worker.kafka.client.transactions import TransactionWriter
from worker.kafka.live.cluster_monitor import ClusterMonitor
from worker.kafka.live.inbox import Inbox
from worker.kafka.live.shards import Shard, Shards

# The call before which each trap lies, and when it counts.
POINTS = {
    "before-sending": (TransactionWriter, "commit", lambda writer: True),
    "before-offsets": (Producer, "send_offsets_to_transaction", lambda producer: True),
    "before-commit": (Producer, "commit_transaction", lambda producer: True),
    "before-sqlite": (Shard, "commit", lambda shard: shard.scheduler),
    "in-restore": (Shard, "commit", lambda shard: not shard.scheduler),
}
ENDLESS_RESTORE = "endless-restore"


def before(owner, name, action):
    original = getattr(owner, name)

    def call(self, *arguments, **options):
        action(self)
        return original(self, *arguments, **options)

    setattr(owner, name, call)


def lay_traps(file):
    def take(point):
        with suppress(FileNotFoundError):
            if (words := file.read_text().split())[:1] == [point]:
                file.unlink()
                return words
        return None

    for point, (owner, name, counts) in POINTS.items():

        def spring(self, point=point, counts=counts):
            if counts(self) and (words := take(point)):
                os.kill(os.getpid(), signal.Signals[words[1]])

        before(owner, name, spring)

    def prolong(shards):
        """Only a rebalance will end this restore."""
        if shards.restoring and take(ENDLESS_RESTORE):
            for shard in shards.restoring.values():
                shard.end += 10**9

    before(Shards, "restore", prolong)


def ignore_send_futures():
    confirm = transactions.confirm
    transactions.confirm = lambda futures: defaultdict(
        int, confirm([future for future in futures if future.succeeded()])
    )


def commit_offsets_outside():
    inboxes = set()
    before(Inbox, "rewind", inboxes.add)

    def commit(producer, offsets, membership):
        next(iter(inboxes))._consumer.commit(offsets, timeout_ms=5000)

    Producer.send_offsets_to_transaction = commit


def expire_by_the_clock():
    ClusterMonitor.routed_until = property(lambda _: int(time.time() * 1000), lambda *_: None)


MUTATIONS = {
    "none": lambda: None,
    "ignore-send-futures": ignore_send_futures,
    "offsets-outside": commit_offsets_outside,
    "expire-by-the-clock": expire_by_the_clock,
}

if __name__ == "__main__":
    stalls.OPEN_SECONDS = 0  # which leaves twice the transactions' timeout
    MUTATIONS[sys.argv[2]]()
    lay_traps(Path(sys.argv[1]))
    main(sys.argv[3:])
