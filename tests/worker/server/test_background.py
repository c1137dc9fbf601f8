"""The process that does the server's long work."""

import subprocess
import sys

import pytest

# In a process of its own, since pytest's has threads. The pipe stays open until both have ended.
PROGRAM = """
import os
from functools import partial
from worker.server.background import Background
run = Background().run
try:
    run(partial(int, "x"))
except ValueError:
    print(run(os.getpid) != os.getpid(), run(partial(os.nice, 0)) > os.nice(0), flush=True)
"""


@pytest.mark.parametrize("end", ["", "os.kill(os.getpid(), 9)"])
def test_it_gives_results_and_errors_and_ends_with_the_server(end):
    done = subprocess.run([sys.executable, "-c", PROGRAM + end], capture_output=True, timeout=60)
    assert (done.stdout, done.stderr) == (b"True True\n", b"")
