"""The log, on standard error."""

import json
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime

import click

from producers.errors import FatalError, UsageError
from worker.commands.options.settings import bundle, setting


class JsonFormatter(logging.Formatter):
    """Writes each record as one line of JSON, tracebacks included."""

    def format(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        line = {
            "time": time.replace("+00:00", "Z"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
        }
        if record.exc_info:
            line["exception"] = self.formatException(record.exc_info)
        return json.dumps(line)


_FORMATS = {
    "text": logging.Formatter("%(asctime)s %(levelname)s %(message)s"),
    "json": JsonFormatter(),
}


@bundle(
    None,
    setting("--log-format", type=click.Choice(list(_FORMATS)), default="text", help="Of the log."),
)
def log_options(log_format: str) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_FORMATS[log_format])
    logging.basicConfig(level=logging.INFO, handlers=[handler])
    logging.captureWarnings(True)
    # kafka-python writes a dozen errors for each lost connection, which we report in one line.
    # At DEBUG it logs the records themselves.
    logging.getLogger("kafka").setLevel(logging.CRITICAL)
    if log_format == "json":
        click.get_current_context().with_resource(_logging_failure())


@contextmanager
def _logging_failure() -> Iterator[None]:
    """Write the error that ends the command to the log, not as a bare message or a traceback."""
    try:
        yield
    except (click.ClickException, click.exceptions.Exit, click.Abort, UsageError):
        raise
    except Exception as error:
        expected = isinstance(error, FatalError | OSError)
        logging.getLogger(__name__).critical("%s", error, exc_info=not expected)
        raise SystemExit(1) from error
