import json
import socket
import subprocess
import sys
from datetime import datetime

from tests.commands import NEWSALIGN

CRASH = """
import click, logging
from worker.commands.options.logs import log_options

@click.command()
@log_options
def command():
    logging.info('two\\nlines, "quoted"')
    raise KeyError("surprise")

command(["--log-format", "json"])
"""


def logged(*command):
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert result.returncode == 1
    return [json.loads(line) for line in result.stderr.splitlines()]


def test_every_line_is_json_even_a_crash():
    info, crash = logged(sys.executable, "-c", CRASH)
    assert (info["level"], info["message"]) == ("info", 'two\nlines, "quoted"')
    assert datetime.fromisoformat(info["time"]).tzinfo
    assert crash["level"] == "critical"
    assert crash["exception"].endswith("KeyError: 'surprise'")


def test_an_expected_failure_has_no_traceback():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        (line,) = logged(NEWSALIGN, "serve", "--port", port, "--log-format", "json")
    assert "Choose another --host or --port" in line["message"]
    assert "exception" not in line
