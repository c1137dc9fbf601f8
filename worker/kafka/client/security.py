"""Secrets and certificates. No secret is a flag, since any user can read a command line."""

import os
import ssl
from pathlib import Path

from producers.errors import FatalError


def secret(variable: str, file: Path | None) -> str | None:
    """Read the file without the line end that an editor adds. With no file, read the variable."""
    if file is None:
        return os.environ.get(variable)
    try:
        return file.read_text("utf-8-sig").rstrip("\r\n")
    except UnicodeDecodeError:
        raise FatalError(f"{file} must hold a password in UTF-8.") from None


def tls(
    ca_file: Path | None, cert_file: Path | None, key_file: Path | None, password: str | None
) -> ssl.SSLContext:
    """Make a context that checks each broker's certificate and host name."""
    try:
        context = ssl.create_default_context(cafile=ca_file)
    except ssl.SSLError as error:
        raise FatalError(f"{ca_file} holds no PEM certificate. Check --ssl-ca-file.") from error
    if ca_file:
        # From Python 3.13 on, this demands extensions that Strimzi's certificates have lacked.
        context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    if cert_file:
        try:
            # Given no password at all, OpenSSL would stop to ask for one.
            context.load_cert_chain(cert_file, key_file, password or "")
        except ssl.SSLError as error:
            raise FatalError(
                f"Cannot use {cert_file} with the key in {key_file or cert_file}. They must be a "
                "pair in PEM, and an encrypted key needs its password in "
                "NEWSALIGN_SSL_KEY_PASSWORD or --ssl-key-password-file."
            ) from error
    return context
