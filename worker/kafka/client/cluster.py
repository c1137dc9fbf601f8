"""How to reach Kafka. Every client is made here."""

import time
from dataclasses import dataclass, field
from typing import Any

from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer
from kafka.errors import KafkaError

from producers.errors import FatalError
from worker.kafka.client.failures import LOGIN
from worker.kafka.client.internals import connection_error
from worker.kafka.client.tuning import Tuning, client_options

_CONNECT_MS = 10_000


@dataclass(frozen=True)
class Cluster:
    bootstrap_servers: str
    security: dict[str, Any] = field(default_factory=dict, repr=False)  # These are client options.
    tuning: Tuning = field(default_factory=dict)

    def admin(self) -> KafkaAdminClient:
        """Connect. Commands call this first, so it explains an absent or refusing broker."""
        deadline = time.monotonic() + _CONNECT_MS / 1000
        while (error := self.connection_error()) and time.monotonic() < deadline:
            time.sleep(1)
        if not error:
            try:
                # The client cannot reach a restarted broker until it refreshes its metadata.
                return KafkaAdminClient(
                    **self._options(KafkaAdminClient) | {"metadata_max_age_ms": 3000}
                )
            except KafkaError as failure:
                error = failure
        raise FatalError(
            f"No Kafka broker answers at {self.bootstrap_servers} ({error}). "
            "Check --bootstrap-servers and --security-protocol, "
            f"or start a local one with deploy/kafka/start.{self._refusal_hint()}"
        )

    def connection_error(self) -> Exception | None:
        """Return the error if no bootstrap server can be reached. A refusal raises FatalError."""
        return connection_error(self._options(KafkaAdminClient), _CONNECT_MS)

    def consumer(self, **options: Any) -> KafkaConsumer:
        """Make a consumer that reads committed records as bytes, and never commits by itself."""
        ours = {
            "isolation_level": "read_committed",
            "enable_auto_commit": False,
            "auto_offset_reset": "earliest",
            "allow_auto_create_topics": False,
            "metrics_enabled": False,
        }
        return KafkaConsumer(**self._options(KafkaConsumer, ours | options))

    def producer(self, kind: type[KafkaProducer] = KafkaProducer, **options: Any) -> KafkaProducer:
        ours = {
            "linger_ms": 50,
            "batch_size": 256 * 1024,
            "allow_auto_create_topics": False,
            "metrics_enabled": False,
        }
        return kind(**self._options(kind, ours | options))

    def _refusal_hint(self) -> str:
        """A broker disconnects a client that it refuses, and kafka-python can miss the reason."""
        protocol = self.security.get("security_protocol", "")
        suspects = [LOGIN] * ("SASL" in protocol)
        suspects += ["--ssl-cert-file"] * protocol.endswith("SSL")
        return f" It may have refused us. Check {', and '.join(suspects)}." if suspects else ""

    def _options(self, kind: Any, defaults: dict[str, Any] | None = None) -> dict[str, Any]:
        servers = [server.strip() for server in self.bootstrap_servers.split(",")]
        ours = {"client_id": "newsalign", "bootstrap_timeout_ms": _CONNECT_MS, **(defaults or {})}
        tuning = client_options(self.tuning, kind.DEFAULT_CONFIG)
        return {"bootstrap_servers": servers, **ours, **tuning, **self.security}
