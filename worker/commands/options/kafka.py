"""Options that say where Kafka and the topics are."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from worker.commands.options.logs import log_options
from worker.commands.options.settings import FILE, Command, bundle, setting

if TYPE_CHECKING:
    from worker.kafka.client.cluster import Cluster
    from worker.kafka.client.topics import TopicNames


def topic_name(context: click.Context, parameter: click.Parameter, name: str) -> str:
    """Apply Kafka's rule for names, which also keeps an app id inside the state folder."""
    if not re.fullmatch(r"\w[\w.-]{0,199}", name, re.ASCII):
        raise click.BadParameter("use up to 200 letters, digits, dots, hyphens and underscores")
    return name


def _servers(context: click.Context, parameter: click.Parameter, servers: str) -> str:
    server = r"\s*(?:[\w.-]+|\[[\w:.%]+\])(?::\d{1,5})?\s*"
    if not re.fullmatch(f"{server}(?:,{server})*", servers):
        raise click.BadParameter("use HOST:PORT, with commas between and no scheme")
    return servers


def _pairs(
    context: click.Context, parameter: click.Parameter, pairs: tuple[str, ...]
) -> dict[str, str]:
    if not all(re.fullmatch(r"[\w.]+=.+", pair) for pair in pairs):
        raise click.BadParameter("use NAME=VALUE")
    return dict(pair.split("=", 1) for pair in pairs)


def _url(context: click.Context, parameter: click.Parameter, url: str | None) -> str | None:
    if url and not re.fullmatch(r"https?://[\w.:\[\]-]+(/[!-~]*)?", url, re.ASCII):
        raise click.BadParameter("use https://HOST/PATH, with no user name or password")
    return url


_PAIRS = {"multiple": True, "metavar": "NAME=VALUE", "callback": _pairs}
_MECHANISMS = ["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512", "OAUTHBEARER", "AWS_MSK_IAM"]


@bundle(
    "cluster",
    setting(
        "--bootstrap-servers",
        default="127.0.0.1:9092",
        callback=_servers,
        help="HOST:PORT, with commas between.",
    ),
    setting(
        "--security-protocol",
        type=click.Choice(["PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL"], case_sensitive=False),
        default="PLAINTEXT",
        help="As the brokers' listener has it.",
    ),
    setting("--ssl-ca-file", type=FILE, help="Trust these PEM certificates, not the system's."),
    setting("--ssl-cert-file", type=FILE, help="This client's PEM certificate, for mutual TLS."),
    setting("--ssl-key-file", type=FILE, help="Its key, unless that is in the same file."),
    setting(
        "--ssl-key-password-file",
        type=FILE,
        help="Holds the key's password. Or set NEWSALIGN_SSL_KEY_PASSWORD.",
    ),
    setting(
        "--sasl-mechanism",
        type=click.Choice(_MECHANISMS, case_sensitive=False),
        default="PLAIN",
        help="How to log in.",
    ),
    setting("--sasl-username", help="Whom to log in as."),
    setting(
        "--sasl-password-file",
        type=FILE,
        help="Holds the password. Or set NEWSALIGN_SASL_PASSWORD.",
    ),
    setting(
        "--sasl-token-url",
        callback=_url,
        help="For OAUTHBEARER: where to get a token, with the user name and password as the "
        "client's id and secret.",
    ),
    setting("--sasl-scope", help="The scope to ask for there."),
    setting("--sasl-token-file", type=FILE, help="Or a file with a token, read at each login."),
    setting("--sasl-extension", **_PAIRS, help="Sent with the token; may be repeated."),
    setting("--kafka-setting", **_PAIRS, help="Another setting of the client; may be repeated."),
)
def cluster_options(
    bootstrap_servers: str,
    security_protocol: str,
    ssl_ca_file: Path | None,
    ssl_cert_file: Path | None,
    ssl_key_file: Path | None,
    ssl_key_password_file: Path | None,
    kafka_setting: dict[str, str],
    sasl_mechanism: str,
    **sasl: Any,
) -> "Cluster":
    from worker.kafka.client import security
    from worker.kafka.client.cluster import Cluster
    from worker.kafka.client.tuning import parse_tuning

    options: dict[str, object] = {"security_protocol": security_protocol}
    # A setting that is silently unused would leave its user believing the connection secure.
    if security_protocol.endswith("SSL"):
        if ssl_key_file and not ssl_cert_file:
            raise click.UsageError("--ssl-key-file needs --ssl-cert-file.")
        password = security.secret("NEWSALIGN_SSL_KEY_PASSWORD", ssl_key_password_file)
        options["ssl_context"] = security.tls(ssl_ca_file, ssl_cert_file, ssl_key_file, password)
    elif ssl_ca_file or ssl_cert_file or ssl_key_file or ssl_key_password_file:
        raise click.UsageError("The --ssl settings need --security-protocol SSL or SASL_SSL.")
    if security_protocol.startswith("SASL"):
        if sasl_mechanism == "AWS_MSK_IAM" and security_protocol != "SASL_SSL":
            raise click.UsageError("AWS_MSK_IAM needs --security-protocol SASL_SSL.")
        options |= {"sasl_mechanism": sasl_mechanism, **_login(sasl_mechanism, sasl)}
    elif any(sasl.values()) or sasl_mechanism in ("OAUTHBEARER", "AWS_MSK_IAM"):
        raise click.UsageError(
            "The --sasl settings need --security-protocol SASL_SSL or SASL_PLAINTEXT."
        )
    return Cluster(bootstrap_servers, options, parse_tuning(kafka_setting))


def _login(mechanism: str, sasl: dict[str, Any]) -> dict[str, object]:
    """Return kafka-python's options, and remove each setting that is used from `sasl`."""
    from worker.kafka.client import logins

    options: dict[str, object] = {}
    if mechanism == "AWS_MSK_IAM":
        logins.aws_credentials()
    elif mechanism == "OAUTHBEARER":
        source: logins.TokenEndpoint | logins.TokenFile
        if url := sasl.pop("sasl_token_url"):
            source = logins.TokenEndpoint(url, *_name_and_password(sasl), sasl.pop("sasl_scope"))
        elif path := sasl.pop("sasl_token_file"):
            source = logins.TokenFile(path)
        else:
            raise click.UsageError("OAUTHBEARER needs --sasl-token-url or --sasl-token-file.")
        provider = logins.TokenProvider(source, sasl.pop("sasl_extension"))
        options["sasl_oauth_token_provider"] = provider
    else:
        options["sasl_plain_username"], options["sasl_plain_password"] = _name_and_password(sasl)
    if unused := [f"--{name.replace('_', '-')}" for name, value in sasl.items() if value]:
        raise click.UsageError(f"This login with {mechanism} would not use {', '.join(unused)}.")
    return options


def _name_and_password(sasl: dict[str, Any]) -> tuple[str, str]:
    from worker.kafka.client.security import secret

    name = sasl.pop("sasl_username")
    password = secret("NEWSALIGN_SASL_PASSWORD", sasl.pop("sasl_password_file"))
    if not (name and password):
        raise click.UsageError(
            "SASL needs --sasl-username, and NEWSALIGN_SASL_PASSWORD or --sasl-password-file."
        )
    return name, password


@bundle(
    "names",
    setting(
        "--app-id",
        default="newsalign",
        callback=topic_name,
        help="Names the consumer group, and begins the names of the worker's topics.",
    ),
    setting(
        "--articles-topic", default="articles", callback=topic_name, help="Where articles arrive."
    ),
    setting(
        "--comments-topic", default="comments", callback=topic_name, help="Where comments arrive."
    ),
)
def topic_options(app_id: str, articles_topic: str, comments_topic: str) -> "TopicNames":
    from worker.kafka.client.topics import TopicNames

    if articles_topic == comments_topic:
        raise click.UsageError("Articles and comments need a topic each.")
    return TopicNames(app_id, articles_topic, comments_topic)


def kafka_options(command: Command) -> Command:
    """Passes `cluster` and `names`. Every command that uses Kafka also keeps a log."""
    return cluster_options(topic_options(log_options(command)))
