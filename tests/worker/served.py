"""`newsalign serve` as a process, and a client of it."""

import json
import os
import subprocess
import urllib.error
import urllib.request
from contextlib import suppress
from pathlib import Path

from tests.commands import NEWSALIGN
from tests.worker.kafka.local import free_port, wait_for

TOKEN = "a-token-for-the-tests"


class Served:
    def __init__(self, log, *flags):
        self.port, self.log = free_port(), log
        command = [NEWSALIGN, "serve", "--port", str(self.port), *map(str, flags)]
        with log.open("a") as file:
            environment = os.environ | {"NEWSALIGN_TOKEN": TOKEN}
            self.process = subprocess.Popen(command, stdout=file, stderr=file, env=environment)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        print(self.log.read_text())  # pytest shows this if the test failed

    def wait_until_ready(self):
        def is_ready():
            assert self.process.poll() is None, self.log.read_text()
            with suppress(OSError):
                return self.ask("/readyz")[0] == 200

        wait_for(is_ready, "the server to be ready", 240)
        return self

    def pids(self):
        """Those of the processes that write, answer HTTP and work in the background."""
        pids = [self.process.pid]
        for pid in pids:
            pids += map(int, Path(f"/proc/{pid}/task/{pid}/children").read_text().split())
        return pids

    def ask(self, path, body=None, **headers):
        """The answer's status and its body, which is parsed if it is JSON."""
        data = None if body is None else json.dumps(body).encode()
        headers["Authorization"] = f"Bearer {TOKEN}"
        request = urllib.request.Request(f"http://127.0.0.1:{self.port}{path}", data, headers)
        try:
            reply = urllib.request.urlopen(request, timeout=900)
        except urllib.error.HTTPError as error:
            reply = error
        with reply:
            is_json = reply.headers.get_content_type() == "application/json"
            return reply.status, json.load(reply) if is_json else reply.read().decode()

    def post(self, kind, body, status=200):
        found, answer = self.ask(f"/api/{kind}", body)
        assert found == status, answer
        return answer["results"]

    def changes(self, cursor=""):
        """Every change since the cursor, and the next cursor."""
        changes = []
        while True:
            status, page = self.ask(f"/api/changes?after={cursor}")
            assert status == 200, page
            changes, cursor = changes + page["changes"], page["cursor"]
            if not page["changes"]:
                return changes, cursor
