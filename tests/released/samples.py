"""Opens the samples that `write_state` has written."""

import shutil
from base64 import b64decode
from contextlib import closing, contextmanager

from tests.commands import read_lines
from worker.kafka.live.state_folder import StateFolder


def values(path):
    """Return each record's key and value. A tombstone's value is None."""
    lines = read_lines(path.read_text())
    return [(line.get("key"), line["value"] and b64decode(line["value"])) for line in lines]


@contextmanager
def opened(sample, source, scratch):
    """Open a store on the sample's SQLite file, or restore one from its changelog."""
    if source == "sqlite":
        shutil.copy(sample / "0.sqlite", scratch)
    with closing(StateFolder(scratch)) as folder, closing(folder.open(0, bool)) as store:
        if source == "changelog":
            for key, value in values(sample / "state.jsonl"):
                store.restore(key.encode(), value)
        yield store
