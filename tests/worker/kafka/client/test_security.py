"""TLS, mutual TLS, SASL and ACLs, against a broker that demands them."""

import base64
import json
import logging
import re
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import trustme
from cryptography.hazmat.primitives import serialization as pem
from kafka import OffsetSpec, TopicPartition
from kafka.admin import (
    ACL,
    ACLOperation,
    ACLPermissionType,
    ACLResourcePatternType,
    ResourcePattern,
    ResourceType,
    UserScramCredentialUpsertion,
)
from kafka.net.sasl import get_sasl_mechanism

from producers.errors import FatalError
from tests.commands import newsalign, write_lines
from tests.worker.kafka.app import ROOT, App
from tests.worker.kafka.local import Broker, free_port, require, wait_for
from tests.worker.kafka.stepped import ARTICLE, COMMENT, stepped
from worker.kafka.client.cluster import Cluster

PASSWORD, KEY_PASSWORD = "correct horse, bättery=", "staple"
PROTOCOLS = {"TLS": "SSL", "MUTUAL": "SSL", "LOGIN": "SASL_SSL", "BARE": "SASL_PLAINTEXT"}


def write_key(path, leaf, password=None):
    key = pem.load_pem_private_key(leaf.private_key_pem.bytes(), None)
    lock = pem.BestAvailableEncryption(password.encode()) if password else pem.NoEncryption()
    path.write_bytes(key.private_bytes(pem.Encoding.PEM, pem.PrivateFormat.PKCS8, lock))


def encoded(data):
    return base64.urlsafe_b64encode(json.dumps(data).encode()).decode().rstrip("=")


def token(seconds):
    """Unsigned, which is what Kafka's own validator for trials takes."""
    claims = {"sub": "admin", "iat": time.time() - 100, "exp": time.time() + seconds}
    return f"{encoded({'alg': 'none'})}.{encoded(claims)}."


class Issuer(BaseHTTPRequestHandler):
    """A token endpoint whose tokens last four seconds."""

    def do_POST(self):
        form = self.rfile.read(int(self.headers["Content-Length"])).decode()
        login = base64.b64decode(self.headers["Authorization"].removeprefix("Basic "))
        if login != b"admin:correct+horse%2C+b%C3%A4ttery%3D":
            return self.send_error(401)
        if self.server.outages:
            return self.send_error(self.server.outages.pop())
        self.server.forms.append(form)
        self.send_response(200)
        self.end_headers()
        return self.wfile.write(json.dumps({"access_token": token(4), "expires_in": 4}).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def issuer():
    with ThreadingHTTPServer(("127.0.0.1", 0), Issuer) as server:
        server.forms, server.outages = [], []
        server.flags = f"{OAUTH} --sasl-token-url http://127.0.0.1:{server.server_port}/token"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder, authority, other = tmp_path_factory.mktemp("keys"), trustme.CA(), trustme.CA()
    authority.cert_pem.write_to_path(folder / "ca.pem")
    other.cert_pem.write_to_path(folder / "other-ca.pem")
    other.issue_cert("client").private_key_and_cert_chain_pem.write_to_path(folder / "stranger.pem")
    server, client = authority.issue_cert("127.0.0.1"), authority.issue_cert("client")
    write_key(folder / "server.pem", server)
    server.cert_chain_pems[0].write_to_path(folder / "server.pem", append=True)
    write_key(folder / "client.key", client, KEY_PASSWORD)
    client.cert_chain_pems[0].write_to_path(folder / "client.pem")
    (folder / "password").write_text(f"{PASSWORD}\r\n", "utf-8-sig")  # as Notepad saves it
    (folder / "key-password").write_text(f"{KEY_PASSWORD}\n")
    (folder / "wrong").write_text("not-the-password\n")
    (folder / "token").write_text(token(3600) + "\n")
    (folder / "old-token").write_text(token(-60))
    write_lines(folder / "articles.jsonl", [ARTICLE])
    write_lines(folder / "comments.jsonl", [COMMENT])
    return folder


@pytest.fixture(scope="module")
def guarded(files, tmp_path_factory):
    """All but the user `limited` may do anything."""
    require("java", "mvn")
    broker = Broker(tmp_path_factory.mktemp("guarded"))
    broker.ports = {name: free_port() for name in PROTOCOLS}
    ports = broker.ports | {"PLAINTEXT": broker.port, "CONTROLLER": broker.controller_port}
    module = "org.apache.kafka.common.security.{} required {};"
    users = f'user_admin="{PASSWORD}" user_limited="{PASSWORD}"'.replace("ä", r"\u00e4")
    broker.properties = [
        "listeners=" + ",".join(f"{name}://127.0.0.1:{port}" for name, port in ports.items()),
        "listener.security.protocol.map="
        + ",".join(f"{name}:{PROTOCOLS.get(name, 'PLAINTEXT')}" for name in ports),
        "ssl.keystore.type=PEM",
        f"ssl.keystore.location={files / 'server.pem'}",
        "ssl.truststore.type=PEM",
        f"ssl.truststore.location={files / 'ca.pem'}",
        "ssl.principal.mapping.rules=RULE:^.+$/admin/",
        "listener.name.mutual.ssl.client.auth=required",
        "listener.name.bare.sasl.enabled.mechanisms=PLAIN",
        "listener.name.login.sasl.enabled.mechanisms=PLAIN,SCRAM-SHA-256,SCRAM-SHA-512,OAUTHBEARER",
        "listener.name.login.oauthbearer.sasl.jaas.config="
        + module.format("oauthbearer.OAuthBearerLoginModule", 'unsecuredLoginStringClaim_sub="x"'),
        "listener.name.login.oauthbearer.connections.max.reauth.ms=60000",
        *(
            f"listener.name.{name}.plain.sasl.jaas.config="
            + module.format("plain.PlainLoginModule", users)
            for name in ("login", "bare")
        ),
        *(
            f"listener.name.login.scram-sha-{bits}.sasl.jaas.config="
            + module.format("scram.ScramLoginModule", "")
            for bits in (256, 512)
        ),
        "authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer",
        "super.users=User:ANONYMOUS;User:admin",
    ]
    with broker, App(broker.address, broker.folder) as app:
        mechanisms = ["SCRAM-SHA-256", "SCRAM-SHA-512"]
        for mechanism in mechanisms:
            credential = UserScramCredentialUpsertion("admin", mechanism, PASSWORD)
            app.admin.alter_user_scram_credentials([credential])
        yield broker


@pytest.fixture
def app(guarded, tmp_path):
    with App(guarded.address, tmp_path) as created:
        yield created


@pytest.fixture
def flags(guarded, files):
    def expand(listener, words=""):
        flags = ["--bootstrap-servers", f"127.0.0.1:{guarded.ports[listener]}"]
        flags += ["--security-protocol", PROTOCOLS[listener].lower()]
        flags += [] if listener == "BARE" else ["--ssl-ca-file", files / "ca.pem"]
        return flags + [files / w[1:] if w.startswith("@") else w for w in words.split()]

    return expand


def produce(app, files, *flags, **options):
    inputs = files / "articles.jsonl", files / "comments.jsonl"
    return newsalign("produce", *inputs, *app.flags, *flags, **options)


CERTIFICATE = "--ssl-cert-file @client.pem --ssl-key-file @client.key"
LOGIN = "--sasl-username admin --sasl-password-file @password"
OAUTH = "--sasl-mechanism OAUTHBEARER"


@pytest.mark.parametrize(
    ("listener", "words"),
    [
        ("TLS", ""),
        ("MUTUAL", f"{CERTIFICATE} --ssl-key-password-file @key-password"),
        ("BARE", LOGIN),
        ("LOGIN", LOGIN),
        ("LOGIN", f"{LOGIN} --sasl-mechanism SCRAM-SHA-256"),
        ("LOGIN", f"{OAUTH} --sasl-token-file @token --sasl-extension logicalCluster=lkc-1"),
    ],
)
def test_each_way_in(app, files, flags, listener, words, caplog):
    caplog.set_level(logging.DEBUG)
    result = produce(app, files, *flags(listener, words))
    assert result.exit_code == 0, result.stderr
    wait_for(lambda: app.read(app.names.comments), "the comment")
    assert not re.search("horse|staple", caplog.text + result.output)


def test_the_worker_over_tls_with_a_password_from_the_environment(app, flags, monkeypatch):
    monkeypatch.setenv("NEWSALIGN_SASL_PASSWORD", PASSWORD)
    app.create_inputs(1, 1)
    app.send(app.names.articles, ARTICLE)
    app.send(app.names.comments, COMMENT)
    worker = app.start_worker(
        *flags("LOGIN", "--sasl-username admin --sasl-mechanism scram-sha-512")
    )
    wait_for(lambda: app.last(app.names.alignments).get("c", {}).get("sentences"), "the result")
    assert "horse" not in worker.get("/metrics")[1]
    assert worker.stop() == 0
    assert "horse" not in worker.log.read_text()


@pytest.mark.parametrize(
    ("listener", "words", "advice"),
    [
        ("LOGIN", f"{LOGIN} --sasl-password-file @wrong", "Check --sasl-username"),
        ("LOGIN", f"{LOGIN} --sasl-username x --sasl-mechanism SCRAM-SHA-512", "the password"),
        ("BARE", f"{LOGIN} --sasl-mechanism SCRAM-SHA-256", "--sasl-mechanism"),
        ("TLS", f"{LOGIN} --security-protocol SASL_SSL", "--security-protocol"),
        ("TLS", "--ssl-ca-file @other-ca.pem", "Check --ssl-ca-file"),
        ("TLS", "--ssl-ca-file @wrong", "holds no PEM certificate"),
        ("MUTUAL", "", "--ssl-cert-file"),
        ("MUTUAL", "--ssl-cert-file @stranger.pem", "--ssl-cert-file"),
        ("MUTUAL", CERTIFICATE, "needs its password"),
        ("TLS", "--security-protocol PLAINTEXT", "need --security-protocol SSL"),
        ("TLS", LOGIN, "need --security-protocol SASL_SSL"),
        ("LOGIN", "--sasl-username admin", "NEWSALIGN_SASL_PASSWORD"),
        ("LOGIN", f"{OAUTH} --sasl-token-file @old-token", "the password or token"),
        ("LOGIN", OAUTH, "needs --sasl-token-url or --sasl-token-file"),
        ("LOGIN", f"{OAUTH} --sasl-token-url file:///token", "use https://HOST/PATH"),
        ("LOGIN", f"{LOGIN} --sasl-token-file @token", "would not use --sasl-token-file"),
        ("LOGIN", "--sasl-mechanism AWS_MSK_IAM", "AWS_ACCESS_KEY_ID"),
        ("BARE", "--sasl-mechanism AWS_MSK_IAM", "needs --security-protocol SASL_SSL"),
    ],
)
def test_a_refusal_says_what_to_do(app, files, flags, listener, words, advice):
    result = produce(app, files, *flags(listener, words))
    assert result.exit_code in (1, 2)
    assert advice in result.stderr
    assert not re.search("horse|not-the-password", result.output)


def test_the_worker_outlives_its_tokens_and_an_outage_of_their_issuer(app, flags, issuer):
    app.create_inputs(1, 1)
    issuer.outages.append(503)
    words = f"{LOGIN} {issuer.flags} --sasl-scope kafka"
    worker = app.start_worker(*flags("LOGIN", words)).wait_until_ready()
    issuer.outages.append(503)
    issued = len(issuer.forms)
    wait_for(lambda: len(issuer.forms) >= issued + 3, "the tokens to be renewed")
    app.send(app.names.articles, ARTICLE)
    wait_for(lambda: app.last(app.names.topics), "the result")
    assert set(issuer.forms) == {"grant_type=client_credentials&scope=kafka"}
    assert worker.stop() == 0
    assert not re.search("horse|eyJ", worker.log.read_text())


def test_a_client_secret_that_is_refused(app, files, flags, issuer):
    words = f"{LOGIN} {issuer.flags} --sasl-password-file @wrong"
    result = produce(app, files, *flags("LOGIN", words))
    assert "--sasl-token-url gave no token: HTTP Error 401" in result.stderr


def test_msk_iam_signs_with_the_environments_keys(app, files, flags, monkeypatch):
    """Only MSK accepts this login, so the local broker can do no more than turn it down."""
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "MADEUP")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "made-up-secret")
    monkeypatch.setenv("AWS_SESSION_TOKEN", "made-up-session")
    monkeypatch.setenv("AWS_REGION", "eu-west-1")
    monkeypatch.setitem(sys.modules, "botocore", None)  # it would search for other credentials
    result = produce(app, files, *flags("LOGIN", "--sasl-mechanism AWS_MSK_IAM"))
    assert "--sasl-mechanism" in result.stderr

    login = get_sasl_mechanism("AWS_MSK_IAM")(host="127.0.0.1")
    message = json.loads(login.auth_bytes())
    assert re.fullmatch(r"MADEUP/\d+/eu-west-1/kafka-cluster/.+", message["x-amz-credential"])
    assert (message["host"], message["x-amz-security-token"]) == ("127.0.0.1", "made-up-session")
    assert "made-up-secret" not in str(message)
    login.receive(b"{}")
    assert login.is_authenticated()


def test_the_brokers_name_is_checked(app, files, flags, guarded):
    elsewhere = f"--bootstrap-servers localhost:{guarded.ports['TLS']}"
    assert "Hostname mismatch" in produce(app, files, *flags("TLS", elsewhere)).stderr


def documented_acls(names):
    """The rows of the worker's table in docs/guides/kafka-security.md."""
    page = (ROOT / "docs/guides/kafka-security.md").read_text().partition("### The worker")[2]
    kinds = {"Topic": "TOPIC", "Group": "GROUP", "Transactional id": "TRANSACTIONAL_ID"}
    rows = re.findall(rf"^\| ({'|'.join(kinds)}) \| (.+?) \| (.+?) \|", page.split("###")[0], re.M)
    for kind, resources, operations in rows:
        for name in re.findall("`(.+?)`", resources):
            name = getattr(names, name, name).replace("APP", names.app_id)
            pattern = ACLResourcePatternType["PREFIXED" if name.endswith("*") else "LITERAL"]
            resource = ResourcePattern(ResourceType[kinds[kind]], name.rstrip("*"), pattern)
            for operation in operations.replace("Configs", "_Configs").upper().split(", "):
                allow = ACLOperation[operation], ACLPermissionType.ALLOW
                yield ACL("User:limited", "*", *allow, resource)


def test_the_documented_acls_are_enough_and_a_missing_one_is_explained(app, guarded):
    login = {"sasl_plain_username": "limited", "sasl_plain_password": PASSWORD}
    security = {"security_protocol": "SASL_PLAINTEXT", "sasl_mechanism": "PLAIN", **login}
    cluster = Cluster(f"127.0.0.1:{guarded.ports['BARE']}", security)
    app.create_inputs(1, 1)
    app.send(app.names.articles, ARTICLE)
    app.send(app.names.comments, b"bad", COMMENT)

    acls = list(documented_acls(app.names))
    writes = [acl for acl in acls if acl.operation == ACLOperation.WRITE]
    for granted in [[acl for acl in acls if acl not in writes], *([acl] for acl in writes)]:
        with pytest.raises(FatalError, match="Grant the ACLs"), stepped(app, cluster=cluster) as w:
            w.until(lambda: False, seconds=30)
        assert not app.admin.create_acls(granted)["failed"]
        wait_for(lambda acl=granted[-1]: app.admin.describe_acls(acl)[0], "the ACLs")

    with stepped(app, cluster=cluster) as worker:
        worker.until_aligned("c")
    starts = app.admin.list_partition_offsets(
        {TopicPartition(app.names.events, n): OffsetSpec.EARLIEST for n in (0, 1)}
    )
    assert any(start.offset for start in starts.values())
