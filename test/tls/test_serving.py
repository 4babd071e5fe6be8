"""`weir serve --tls-cert`, against OpenSSL's clients and `weir shell`."""

import http.client
import json
import ssl
import subprocess

import pytest
from certificates import authority, issue
from program import PATIENCE_S
from serving import Client, eventually, free_port

REQUEST = b"GET /info HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n"


@pytest.fixture
def serve(weir, tmp_path):
    def start(identity):
        chain, key = identity.write(tmp_path, "server")
        client = Client(free_port())
        options = ["--state-dir", tmp_path / "state", "--tls-cert", chain, "--tls-key", key]
        weir.start("serve", "--listen", f"127.0.0.1:{client.port}", *options)
        eventually(client.is_listening)
        return client

    yield start
    for live in weir.started:
        assert live.stop().status == 0


def s_client(client, ca, *options):
    command = ["openssl", "s_client", "-connect", f"127.0.0.1:{client.port}", "-CAfile", ca]
    command += ["-verify_return_error", *options]
    pipe = subprocess.PIPE
    return subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.STDOUT, bufsize=0)


def ask(client, ca, *options, request=REQUEST):
    return s_client(client, ca, *options).communicate(request, PATIENCE_S)[0].decode("latin-1")


@pytest.mark.parametrize("key", ["rsa2048", "p256", "p384"])
def test_each_suite_curve_and_key(serve, root, ca, key):
    client = serve(issue("Server", authority("Team", root), key=key))
    for suite, groups in [
        ("TLS_AES_128_GCM_SHA256", "X25519"),
        ("TLS_AES_256_GCM_SHA384", "P-521:P-384"),  # It takes a HelloRetryRequest.
        ("TLS_CHACHA20_POLY1305_SHA256", "P-256"),
    ]:
        said = ask(client, ca, "-ign_eof", "-ciphersuites", suite, "-groups", groups)
        assert suite in said and "HTTP/1.1 200" in said and "unexpected eof" not in said


def test_what_is_agreed_and_refused(serve, leaf, ca):
    client = serve(leaf)
    for options, said in [
        ("-alpn http/1.1,h2", "ALPN protocol: h2"),
        ("-alpn http/1.1", "ALPN protocol: http/1.1"),
        ("-alpn smtp", "no application protocol"),
        ("-tls1_2", "alert protocol version"),
        ("-groups P-521", "alert handshake failure"),
        ("-sigalgs RSA-PSS+SHA256", "alert handshake failure"),
    ]:
        assert said in ask(client, ca, *options.split(), request=b"")
    with pytest.raises((http.client.HTTPException, ConnectionError)):
        client.ask("/info")


def test_a_request_for_new_keys_is_answered(serve, leaf, ca):
    with s_client(serve(leaf), ca, "-msg") as process:
        process.stdin.write(b"K\n")
        assert any(b"KEYUPDATE" in line for line in process.stdout)
        process.stdin.write(REQUEST)
        assert any(line.startswith(b"<<<") and b"KeyUpdate" in line for line in process.stdout)
        assert any(b"HTTP/1.1 200" in line for line in process.stdout)


def test_long_requests_and_replies_on_one_connection(serve, leaf, ca):
    context = ssl.create_default_context(cafile=ca)
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    connection = http.client.HTTPSConnection(
        "127.0.0.1", serve(leaf).port, timeout=PATIENCE_S, context=context
    )
    sql = "SHOW" + " " * 300_000 + "STREAMS;"
    for _ in range(2):
        connection.request("POST", "/ksql", json.dumps({"ksql": sql}))
        assert json.load(connection.getresponse())[0]["statementText"] == sql
    connection.close()


def test_a_key_that_is_not_the_certificates(weir, tmp_path, leaf, root):
    chain, key = leaf.write(tmp_path, "a")[0], root.write(tmp_path, "b")[1]
    options = ["--listen", f"127.0.0.1:{free_port()}", "--state-dir", tmp_path / "state"]
    result = weir("serve", *options, "--tls-cert", chain, "--tls-key", key)
    assert result.status == 2 and "not the key of the certificate CN=Broker" in result.stderr
    assert "needs --tls-cert" in weir("serve", *options, "--tls-key", key).stderr


def test_the_shell_checks_the_servers_certificate(weir, serve, leaf, ca):
    url = f"https://localhost:{serve(leaf).port}"
    assert weir("shell", url, "--server-ca", ca, stdin=b"SHOW STREAMS;\n").status == 0
    refused = weir("shell", url, stdin=b"SHOW STREAMS;\n")
    assert refused.status != 0 and "from CN=Root, which is not trusted" in refused.stderr
