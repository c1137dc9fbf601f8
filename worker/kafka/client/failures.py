"""Kafka's permanent errors, and the remedy for each."""

from producers.errors import FatalError

LOGIN = "--sasl-username, the password or token, and --sasl-mechanism"
_ACLS = "Grant the ACLs that docs/guides/kafka-security.md lists."
_SIZE = "Raise max.message.bytes on the worker's topics to 1048588."
_CERTIFICATE = "Check --ssl-cert-file: the broker wants a client certificate that it trusts."

# Errors are matched by their text, because kafka-python wraps one in another as a string.
_REMEDIES = {
    "SaslAuthenticationFailed": f"Check {LOGIN}.",
    "UnsupportedSaslMechanism": "Choose a --sasl-mechanism that the broker has enabled.",
    "IllegalSaslState": "Check --security-protocol: this listener does not use SASL.",
    "token: <urlopen error [SSL": "Name the certificates to trust in the variable SSL_CERT_FILE.",
    "CERTIFICATE_VERIFY_FAILED": "Check --ssl-ca-file, and the names in the broker's certificate.",
    "ALERT_BAD_CERTIFICATE": _CERTIFICATE,
    "ALERT_CERTIFICATE": _CERTIFICATE,
    "ALERT_UNKNOWN_CA": _CERTIFICATE,
    "AuthorizationFailed": _ACLS,
    "MessageSizeTooLarge": _SIZE,
    "RecordListTooLarge": _SIZE,
    "InvalidSessionTimeout": "Choose a --session-timeout-seconds that the broker allows.",
    "InvalidTransactionTimeout": "Lower --session-timeout-seconds or request_timeout_ms.",
}


def raise_if_permanent(error: Exception) -> None:
    text = str(error)
    for word, remedy in _REMEDIES.items():
        if word in text:
            raise FatalError(f"Cannot use Kafka: {text.rstrip('.')}. {remedy}") from error
