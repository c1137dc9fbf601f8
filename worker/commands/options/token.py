"""The token that writes and private reads need. It is never a flag, which any user could read."""

import re
from pathlib import Path

import click

from worker.commands.options.settings import FILE, bundle, setting
from worker.kafka.client.security import secret


@bundle(
    "token",
    setting("--token-file", type=FILE, help="Holds the server's token. Or set NEWSALIGN_TOKEN."),
)
def token_option(token_file: Path | None) -> str | None:
    token = secret("NEWSALIGN_TOKEN", token_file)
    if (token or token_file) and not re.fullmatch(r"[\w.~+/-]{16,1000}=*", token or "", re.ASCII):
        raise click.UsageError(
            "The token must be 16 or more letters, digits or . _ ~ + / - characters. "
            "`openssl rand -hex 32` makes one."
        )
    return token or None
