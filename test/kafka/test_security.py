"""TLS and SASL against one real broker, HTTPS registries, and `weir check`."""

import json
import ssl
import subprocess
import time

import pytest
from committed import read_values
from confluent_kafka.admin import (
    AclBinding,
    AclOperation,
    AclPermissionType,
    ResourcePatternType,
    ResourceType,
)
from issuer_double import Issuer, make_token
from launcher import wait_until
from program import open_files
from registry_double import Registry
from secured import (
    CIPHERS,
    KEYS,
    MODULES,
    PASSWORD,
    PLAIN_PASSWORD,
    PLAIN_USER,
    SESSION_S,
    USER,
    issue_all,
    secured_kafka,
    set_password,
)

ROWS = [{"n": n} for n in range(3)]
MECHANISMS = ["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512", "OAUTHBEARER"]
NOBODY_GIVES_UP = ["--follow", "--broker-timeout", "1h"]


@pytest.fixture(scope="module")
def keys(tmp_path_factory):
    return issue_all(tmp_path_factory.mktemp("keys"))


@pytest.fixture(scope="module")
def kafka(new_kafka, keys):
    with secured_kafka(new_kafka, keys) as cluster:
        cluster.produce(cluster.create_topic("t"), map(json.dumps, ROWS))
        yield cluster


def uri(kafka, listener, topic="t"):
    return f"kafka://{kafka.listeners[listener]}/{topic}"


def options(settings, flag="-X"):
    return [word for name, value in settings.items() for word in (flag, f"{name}={value}")]


def read(weir, kafka, listener, settings, *more):
    result = weir("--from", uri(kafka, listener), *options(settings), *more, "FROM t")
    assert "nter2" not in result.stdout + result.stderr
    return result


def check(weir, address, settings):
    result = weir("check", address, *options(settings))
    return result, [json.loads(line) for line in result.stdout.splitlines()]


def tls(keys, protocol="SSL"):
    return {"security.protocol": protocol, "ssl.ca.location": keys / "ca.crt"}


def login(mechanism, folder=None):
    settings = {"security.protocol": "SASL_PLAINTEXT", "sasl.mechanisms": mechanism}
    if mechanism == "OAUTHBEARER":
        (folder / "token").write_text(make_token(600) + "\n")
        return settings | {"sasl.oauthbearer.token.endpoint.url": f"file://{folder}/token"}
    user, password = (PLAIN_USER, PLAIN_PASSWORD) if mechanism == "PLAIN" else (USER, PASSWORD)
    return settings | {"sasl.username": user, "sasl.password": password}


def serve_tls(server, keys, wants_client=False):
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=keys / "ca.crt")
    context.load_cert_chain(keys / "rsa.pem")
    context.verify_mode = ssl.CERT_REQUIRED if wants_client else ssl.CERT_NONE
    server.socket = context.wrap_socket(server.socket, server_side=True)
    return f"https://127.0.0.1:{server.server_port}"


def assert_denied(result, words):
    assert result.status == 1 and result.error["code"] == "ACCESS_DENIED", result.stderr
    assert words in json.dumps(result.error), result.stderr


@pytest.mark.parametrize("mechanism", MECHANISMS)
def test_each_mechanism_logs_in_or_is_refused_at_once(weir, kafka, tmp_path, mechanism):
    settings = login(mechanism, tmp_path)
    assert read(weir, kafka, "SASL", settings).rows == ROWS
    if mechanism == "OAUTHBEARER":
        (tmp_path / "token").write_text(make_token(-60))
    else:
        settings["sasl.password"] = "hunter2, but wrong"
    assert_denied(read(weir, kafka, "SASL", settings, *NOBODY_GIVES_UP), "was refused")
    sink = ["--to", uri(kafka, "SASL", "out"), *options(settings, "--to-X")]
    assert_denied(weir("--from", kafka.uri("t"), *sink, *NOBODY_GIVES_UP, "FROM t"), "was refused")


def sockets(live):
    return {name for name in open_files(live.process) if "socket:" in name}


def test_sessions_are_renewed_on_the_same_connections(weir, kafka, keys, tmp_path):
    source, sink = kafka.create_topic(), kafka.create_topic()
    set_password(kafka, "brief", "first")
    brief = login("SCRAM-SHA-256") | {"sasl.username": "brief", "sasl.password": "first"}
    with Issuer(life_s=1) as issuer:
        issued = login("OAUTHBEARER", tmp_path) | {
            "sasl.oauthbearer.token.endpoint.url": f"http://127.0.0.1:{issuer.server_port}/token",
            "sasl.oauthbearer.client.id": "app",
            "sasl.oauthbearer.client.secret": issuer.secret,
        }
        query = ["--from", uri(kafka, "SASL", source), "--follow", f"FROM {source}"]
        kafka.produce(source, ['{"n":0}'])
        every = [login("PLAIN"), login("OAUTHBEARER", tmp_path), issued, brief]
        readers = [weir.start(*query, *options(settings)) for settings in every]
        writing = ["--to", uri(kafka, "SASL", sink), "--checkpoint", tmp_path / "state"]
        copier = weir.start(*query, *options(login("SCRAM-SHA-512")), *writing)
        assert [each.row() for each in readers] == [{"n": 0}] * len(readers)
        before, count, end = list(map(sockets, readers)), 1, time.monotonic() + 1.3 * SESSION_S
        while time.monotonic() < end or len(issuer.requests) < 2:
            kafka.produce(source, [json.dumps({"n": count})])
            assert [each.row() for each in readers] == [{"n": count}] * len(readers)
            count += 1
        assert all(held & sockets(each) for held, each in zip(before, readers, strict=True))
    # Each login reads the file again, and proves the password again.
    (tmp_path / "token").write_text(make_token(-60))
    set_password(kafka, "brief", "second")
    wait_until(lambda: len(read_values(kafka, sink)) >= count, "the copy")
    assert copier.stop().status == 0
    assert read_values(kafka, sink) == [{"n": n} for n in range(count)]
    for reader in (readers[1], readers[3]):
        assert_denied(reader.wait(), "was refused")


def test_tokens_from_an_issuer_with_javas_settings(weir, kafka, keys, tmp_path):
    issuer, file = Issuer(life_s=600), tmp_path / "client.properties"
    url = serve_tls(issuer, keys).replace(":", "\\:")
    file.write_text(
        f"security.protocol=SASL_SSL\nssl.truststore.type=PEM\nssl.truststore.location={keys}/ca.crt\n"
        f"sasl.mechanism=OAUTHBEARER\nsasl.oauthbearer.token.endpoint.url={url}/v1/token?p=x\n"
        f"sasl.login.callback.handler.class={MODULES}.oauthbearer.OAuthBearerLoginCallbackHandler\n"
        f"sasl.jaas.config={MODULES}.oauthbearer.OAuthBearerLoginModule required \\\n"
        f"  clientId='app' clientSecret='hunter2' scope='a b' extension_logicalCluster='c-1' \\\n"
        f"  ssl.truststore.location='{keys}/ca.crt';\n"
    )
    with issuer:
        issuer.faults = [503]
        assert read(weir, kafka, "SECURE", {}, "-F", file, "--broker-timeout", "1m").rows == ROWS
        assert (
            issuer.requests == [("/v1/token?p=x", "grant_type=client_credentials&scope=a%20b")] * 2
        )
        issuer.secret = "another"
        result = read(weir, kafka, "SECURE", {}, "-F", file, *NOBODY_GIVES_UP)
        assert_denied(result, "HTTP 401: invalid_client")
        assert len(issuer.requests) == 3


@pytest.mark.parametrize("version", ["1.2", "1.3"])
@pytest.mark.parametrize("listener", CIPHERS)
def test_each_version_key_and_cipher(weir, kafka, keys, listener, version):
    settings = tls(keys) | {"ssl.enabled.protocols": f"TLSv{version}"}
    assert read(weir, kafka, listener, settings).rows == ROWS
    _, steps = check(weir, uri(kafka, listener), settings)
    assert steps[2]["detail"].startswith(f"TLS {version}, {CIPHERS[listener][2]}")


@pytest.mark.parametrize("version", ["1.2", "1.3"])
def test_client_certificates(weir, kafka, keys, version):
    settings = tls(keys) | {"ssl.protocol": f"TLSv{version}"}
    for key in KEYS:
        own = {"ssl.certificate.location": keys / f"{key}.crt"}
        own["ssl.key.location"] = keys / f"{key}.key"
        assert read(weir, kafka, "MUTUAL", settings | own).rows == ROWS
    for own in ({}, {"ssl.keystore.location": keys / "stranger.pem"}):
        assert_denied(read(weir, kafka, "MUTUAL", settings | own, *NOBODY_GIVES_UP), "certificate")
        assert check(weir, uri(kafka, "MUTUAL"), settings | own)[1][-1]["step"] == "TLS"


def test_inline_pem_and_stores_as_java_has_them(weir, kafka, keys, tmp_path):
    def openssl(*words):
        command = ["openssl", *map(str, words), "-passout", "pass:hunter2"]
        return subprocess.check_output(command, text=True)

    locked = openssl("pkcs8", "-topk8", "-in", keys / "rsa.key").replace("\n", " \\\n  ")
    chain = (keys / "rsa.crt").read_text().replace("\n", "\\\n")
    authority = (keys / "ca.crt").read_text().replace("\n", "\\n")
    file = tmp_path / "client.properties"
    file.write_text(
        f"security.protocol=SSL\nssl.keystore.type=PEM\nssl.key.password=hunter2\n"
        f"ssl.keystore.key={locked}\nssl.keystore.certificate.chain={chain}\n"
        f"ssl.truststore.certificates={authority}\n"
    )
    assert read(weir, kafka, "MUTUAL", {}, "-F", file).rows == ROWS
    openssl("pkcs12", "-export", "-in", keys / "rsa.pem", "-out", tmp_path / "client.p12")
    store = {"ssl.keystore.location": tmp_path / "client.p12", "ssl.keystore.password": "hunter2"}
    result = read(weir, kafka, "MUTUAL", tls(keys) | store)
    assert result.status == 2 and "openssl pkcs12" in result.error["hint"]


def test_a_broker_that_cannot_be_trusted(weir, kafka, keys):
    stranger = tls(keys) | {"ssl.ca.location": keys / "stranger.crt"}
    assert_denied(read(weir, kafka, "RSA", stranger, *NOBODY_GIVES_UP), "certificate")
    result = read(weir, kafka, "RSA", stranger | {"enable.ssl.certificate.verification": "false"})
    assert result.rows == ROWS and "not checked" in result.events("warning")[0]["message"]
    query = ["--from", uri(kafka, "RSA").replace("127.0.0.1", "localhost"), "FROM t"]
    assert_denied(weir(*query, *options(tls(keys)), *NOBODY_GIVES_UP), "localhost")
    unnamed = tls(keys) | {"ssl.endpoint.identification.algorithm": ""}
    assert weir(*query, *options(unnamed)).rows == ROWS


def test_a_mapped_broker_proves_its_advertised_name(weir, kafka, keys):
    actual = kafka.listeners["MOVED"]
    result, steps = check(weir, f"kafka://{actual.replace('127.0.0.1', 'localhost')}", tls(keys))
    assert (steps[-1]["step"], steps[-1]["ok"]) == ("advertised address", False)
    assert "advertised.listeners" in result.error["hint"]
    mapped = {"broker.address.map": f"{steps[-1]['subject']}={actual}"}
    assert read(weir, kafka, "MOVED", tls(keys) | mapped).rows == ROWS


def test_exactly_once_between_listeners_through_kills(weir, kafka, keys, tmp_path):
    source, sink, file = kafka.create_topic(partitions=2), kafka.create_topic(), tmp_path / "sink"
    secure = login("SCRAM-SHA-512") | tls(keys, "SASL_SSL")
    file.write_text("".join(f"{name}={value}\n" for name, value in secure.items()))
    query = ["--from", uri(kafka, "SASL", source), *options(login("PLAIN")), f"FROM {source}"]
    query += ["--to", uri(kafka, "SECURE", sink), "--to-F", file, "--follow"]
    query += ["--checkpoint", tmp_path / "state", "--commit-interval", "100ms"]
    for count in (1000, 2000, 3000):
        kafka.produce(source, [json.dumps({"n": n}) for n in range(count - 1000, count - 500)])
        live = weir.start(*query)
        wait_until(lambda least=count - 500: len(read_values(kafka, sink)) >= least, "a commit")
        kafka.produce(source, [json.dumps({"n": n}) for n in range(count - 500, count)])
        if count < 3000:
            live.process.kill()
            live.process.wait()
    wait_until(lambda: len(read_values(kafka, sink)) >= 3000, "the rest")
    assert live.stop().status == 0
    assert sorted(row["n"] for row in read_values(kafka, sink)) == list(range(3000))
    kept = [path.read_bytes() for path in (tmp_path / "state").rglob("*") if path.is_file()]
    assert kept and not any(b"nter2" in each for each in kept)


def test_persistent_queries_share_secured_connections(weir, kafka, keys, tmp_path):
    script = tmp_path / "copy.sql"
    script.write_text(
        "CREATE STREAM t (n INT) WITH (KAFKA_TOPIC='t', VALUE_FORMAT='JSON');"
        "CREATE STREAM copied AS SELECT * FROM t;"
    )
    command = ["run", script, "--broker", kafka.listeners["SECURE"], "--until-caught-up"]
    command += ["--state-dir", tmp_path / "state", *options(login("PLAIN") | tls(keys, "SASL_SSL"))]
    assert weir(*command).rows == []
    assert read_values(kafka, "COPIED") == [{"N": n} for n in range(3)]
    kept = [path.read_bytes() for path in (tmp_path / "state").rglob("*") if path.is_file()]
    assert kept and not any(b"nter2" in each for each in kept)


def test_check_walks_every_step(weir, kafka, keys):
    result, steps = check(weir, uri(kafka, "SECURE"), login("PLAIN") | tls(keys, "SASL_SSL"))
    assert result.status == 0 and all(step["ok"] for step in steps)
    assert ", ".join(step["step"] for step in steps) == (
        "name lookup, connection, TLS, Kafka protocol, SASL, metadata, advertised address, topic, "
        "permissions"
    )
    assert steps[-1]["detail"] == "may read and write it"


def test_check_names_the_step_and_the_cure(weir, kafka, keys):
    secure = tls(keys, "SASL_SSL")
    for address, settings, step, cure in [
        (uri(kafka, "RSA"), {}, "Kafka protocol", "SSL or SASL_SSL"),
        (kafka.uri("t"), tls(keys), "TLS", "PLAINTEXT"),
        (uri(kafka, "SECURE"), tls(keys), "SASL", "security.protocol=SASL_SSL"),
        (uri(kafka, "RSA"), login("PLAIN") | secure, "SASL", "has no SASL"),
        (uri(kafka, "SECURE"), login("SCRAM-SHA-256") | secure, "SASL", "SCRAM-SHA-512"),
        (uri(kafka, "SASL"), login("PLAIN") | {"sasl.username": "bo"}, "SASL", "the password"),
        (kafka.uri("missing"), {}, "topic", "check its name"),
    ]:
        result, steps = check(weir, address, settings)
        assert [each["step"] for each in steps if not each["ok"]] == [step], result.stdout
        assert result.status == 1 and cure in result.error["hint"], result.stderr


def test_check_tells_a_topics_permissions(weir, kafka):
    topic = kafka.create_topic()
    for operation, user, status, words in [
        (AclOperation.ALL, "bo", 1, "TOPIC_AUTHORIZATION_FAILED"),
        (AclOperation.DESCRIBE, PLAIN_USER, 1, "neither read nor write"),
        (AclOperation.READ, PLAIN_USER, 0, "may read it, but not write it"),
    ]:
        subject = (ResourceType.TOPIC, topic, ResourcePatternType.LITERAL)
        rule = AclBinding(*subject, f"User:{user}", "*", operation, AclPermissionType.ALLOW)
        kafka.admin.create_acls([rule])[rule].result()

        def attempt():
            return check(weir, uri(kafka, "SASL", topic), login("PLAIN"))

        wait_until(lambda said=words: said in attempt()[0].stdout, words)
        result, steps = attempt()
        assert (result.status, steps[-1]["step"]) == (status, "permissions")


def test_each_registry_has_its_own_access(weir, kafka, keys, tmp_path):
    first, second = kafka.create_topic(), kafka.create_topic()
    basic, bearer = Registry(credentials="me:hunter2"), Registry(token="hunter2.token")
    basic_url, bearer_url = serve_tls(basic.server, keys), serve_tls(bearer.server, keys, True)
    file = tmp_path / "client.properties"
    file.write_text(
        f"schema.registry.url={basic_url}\nbasic.auth.credentials.source=USER_INFO\n"
        f"basic.auth.user.info=me:hunter2\nschema.registry.ssl.ca.location={keys}/ca.crt\n"
    )
    env = {
        "WEIR_SCHEMA_REGISTRY_USER": "me",
        "WEIR_SCHEMA_REGISTRY_PASSWORD": "hunter2",
        "UBIK_SCHEMA_REGISTRY_CA": str(keys / "ca.crt"),
        "WEIR_TO_SCHEMA_REGISTRY_TOKEN": "hunter2.token",
        "WEIR_TO_SCHEMA_REGISTRY_CERT": str(keys / "p256.crt"),
        "WEIR_TO_SCHEMA_REGISTRY_KEY": str(keys / "p256.key"),
    }
    with basic, bearer:
        to_first = ["--to", kafka.uri(first), "--output", "avro", "-F", file]
        assert weir("--from", kafka.uri("t"), *to_first, "FROM t").rows == []
        copy = ["--from", kafka.uri(first), "--schema-registry", basic_url, f"FROM {first}"]
        copy += ["--to", kafka.uri(second), "--output", "avro", "--to-schema-registry", bearer_url]
        assert weir(*copy, env=env).stats["rows_out"] == 3
        assert list(bearer.subjects) == [f"{second}-value"]
        assert "has a schema" in weir("check", kafka.uri(first), "-F", file).rows[-1]["detail"]
        for wrong, words in [
            ({"UBIK_SCHEMA_REGISTRY_CA": str(keys / "stranger.crt")}, "certificate"),
            ({"WEIR_TO_SCHEMA_REGISTRY_TOKEN": "hunter2"}, "WEIR_TO_SCHEMA_REGISTRY_TOKEN"),
            ({"WEIR_TO_SCHEMA_REGISTRY_CERT": "", "WEIR_TO_SCHEMA_REGISTRY_KEY": ""}, "_CERT"),
        ]:
            result = weir(*copy, "--broker-timeout", "1h", env=env | wrong)
            assert_denied(result, words)
            assert "nter2" not in result.stderr
