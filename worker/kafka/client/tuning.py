"""The settings of kafka-python that a user may change: those on which no guarantee rests."""

import socket
from typing import Any

from producers.errors import UsageError

Tuning = dict[str, int | str]

_BYTES = range(1, 2**31)
# The ranges keep each setting consistent with the others, and with the largest record.
_ALLOWED: dict[str, range | tuple[str, ...] | None] = {
    "batch_size": range(1, 1_000_001),
    "client_dns_lookup": ("use_all_dns_ips", "resolve_canonical_bootstrap_servers_only"),
    "client_id": None,
    "client_rack": None,
    "compression_type": ("gzip", "snappy", "lz4", "zstd"),
    "connections_max_idle_ms": range(61_000, 2**31),
    "fetch_max_bytes": _BYTES,
    "linger_ms": range(501),
    "max_partition_fetch_bytes": _BYTES,
    "max_request_size": range(1_010_000, 2**31),
    "metadata_max_age_ms": range(1000, 2**31),
    "receive_buffer_bytes": _BYTES,
    "reconnect_backoff_max_ms": range(1, 60_001),
    "reconnect_backoff_ms": range(1, 60_001),
    "request_timeout_ms": range(1000, 60_001),
    "send_buffer_bytes": _BYTES,
}
_BUFFERS = {"receive_buffer_bytes": socket.SO_RCVBUF, "send_buffer_bytes": socket.SO_SNDBUF}


def parse_tuning(given: dict[str, str]) -> Tuning:
    """A name may have dots, as in Kafka's documentation, or kafka-python's underscores."""
    named = {name.replace(".", "_"): text for name, text in given.items()}
    return {name: _value(name, text) for name, text in named.items()}


def client_options(tuning: Tuning, defaults: dict[str, Any]) -> dict[str, Any]:
    """Choose the settings that a client with these defaults takes."""
    options: dict[str, Any] = {name: value for name, value in tuning.items() if name in defaults}
    # kafka-python accepts the sizes of the buffers, but never applies them.
    if sizes := [(socket.SOL_SOCKET, _BUFFERS[n], tuning[n]) for n in _BUFFERS if n in tuning]:
        options["socket_options"] = [*defaults["socket_options"], *sizes]
    return options


def _value(name: str, text: str) -> int | str:
    if name not in _ALLOWED:
        raise UsageError(
            f"--kafka-setting cannot set {name}. It takes only the settings that cannot lose or "
            f"double records, or weaken a login: {', '.join(_ALLOWED)}."
        )
    match _ALLOWED[name]:
        case range() as numbers:
            if text.isdecimal() and len(text) <= 10 and int(text) in numbers:
                return int(text)
            wanted = f"a whole number from {numbers[0]} to {numbers[-1]}"
        case tuple() as words if text not in words:
            wanted = f"one of {', '.join(words)}"
        case _:
            return text
    raise UsageError(f"--kafka-setting {name} must be {wanted}.")
