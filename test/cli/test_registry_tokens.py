"""A registry's tokens, where they do not stay the same."""

import itertools

import pytest
from issuer_double import Issuer
from registry_double import Registry
from serving import eventually

SCHEMA = {"type": "record", "name": "R", "fields": [{"name": "n", "type": "int"}]}


@pytest.fixture
def registry():
    with Registry() as started:
        yield started


@pytest.fixture
def start(serve, registry):
    """Starts a server, and gives a way to have it ask the registry for something new."""

    def start(settings):
        words = [word for pair in settings.items() for word in ("-X", "=".join(pair))]
        server, numbers = serve("--schema-registry", registry.url, *words), itertools.count()

        def ask():
            name = f"t{next(numbers)}"
            registry.register(f"{name}-value", SCHEMA)
            registry.headers = {}
            return server.attempt(
                f"CREATE STREAM {name} WITH (KAFKA_TOPIC='{name}', VALUE_FORMAT='AVRO');"
            )

        return ask

    return start


def test_a_token_is_renewed_as_it_runs_out(start, registry):
    with Issuer(life_s=1) as issuer:
        ask = start(
            {
                "bearer.auth.credentials.source": "OAUTHBEARER",
                "bearer.auth.issuer.endpoint.url": f"http://127.0.0.1:{issuer.server_port}/token",
                "bearer.auth.client.id": "app",
                "bearer.auth.client.secret": issuer.secret,
                "bearer.auth.scope": "schemas",
                "bearer.auth.logical.cluster": "lsrc-1",
                "schema.registry.bearer.auth.identity.pool.id": "pool-2",
            }
        )
        ask()
        first = registry.headers
        assert first["Authorization"].startswith("Bearer ey")
        assert first["target-sr-cluster"] == "lsrc-1"
        assert first["Confluent-Identity-Pool-Id"] == "pool-2"
        assert issuer.requests[0] == ("/token", "grant_type=client_credentials&scope=schemas")
        eventually(lambda: ask() and registry.headers["Authorization"] != first["Authorization"])
        issuer.secret = "another"
        # The last token may run out between two of one statement's requests, so ask once more.
        eventually(lambda: "invalid_client" in ask().text)
        refusal = ask().text
        assert "invalid_client" in refusal
        assert ("hunter2" in refusal, registry.headers) == (False, {})


@pytest.mark.parametrize("source", ["OAUTHBEARER", "SASL_OAUTHBEARER_INHERIT"])
def test_a_tokens_file_is_read_for_each_request(start, registry, tmp_path, source):
    file = tmp_path / "token"
    file.write_text("hunter1\n")
    settings = {"bearer.auth.issuer.endpoint.url": f"file:{file}"}
    if source != "OAUTHBEARER":
        settings = {"sasl.oauthbearer.token.endpoint.url": f"file:{file}"}
        settings |= {"security.protocol": "SASL_PLAINTEXT", "sasl.mechanism": "OAUTHBEARER"}
    registry.token = "hunter2"
    ask = start(settings | {"bearer.auth.credentials.source": source})
    refusal = ask().text
    assert ("refused the token" in refusal, "hunter" in refusal) == (True, False)
    file.write_text("hunter2\n")
    assert "refused" not in ask().text
    assert registry.headers["Authorization"] == "Bearer hunter2"
