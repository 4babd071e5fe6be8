"""Everything that we offer, against OpenSSL's server."""

import contextlib
import random
import ssl
import subprocess

import pytest
from certificates import authority, issue
from dialing import dial, finish_dial, server_context, start_dial

CIPHERS = {
    "AES-128-GCM": ("TLS_AES_128_GCM_SHA256", "AES128-GCM-SHA256"),
    "AES-256-GCM": ("TLS_AES_256_GCM_SHA384", "AES256-GCM-SHA384"),
    "ChaCha20-Poly1305": ("TLS_CHACHA20_POLY1305_SHA256", "CHACHA20-POLY1305"),
}
CURVES = ["X25519", "P-256", "P-384"]
KEYS = ["rsa2048", "p256", "p384"]


@contextlib.contextmanager
def openssl_server(folder, identity, *options):
    chain, key = identity.write(folder, "server")
    command = ["openssl", "s_server", "-accept", "127.0.0.1:0", "-cert", chain, "-key", key]
    pipe = subprocess.PIPE
    with subprocess.Popen(
        [*command, *options], stdin=pipe, stdout=pipe, stderr=subprocess.STDOUT, bufsize=0
    ) as server:
        try:
            yield server, int(await_line(server, b"ACCEPT").split(b":")[-1])
        finally:
            server.kill()


def await_line(process, text):
    return next(line for line in process.stdout if text in line)


def reverse(port, **settings):
    outcome = finish_dial(start_dial(port, **settings), b"stressed\nCLOSE\n")
    assert outcome.status != 0 or outcome.reply == b"desserts\n"
    return outcome


@pytest.mark.parametrize("key", KEYS)
@pytest.mark.parametrize("cipher", CIPHERS)
def test_each_version_suite_curve_and_key(tmp_path, root, ca, cipher, key):
    """Any curve but X25519 takes a HelloRetryRequest."""
    curve = CURVES[(KEYS.index(key) + list(CIPHERS).index(cipher)) % 3]
    new, old = CIPHERS[cipher]
    old = f"ECDHE-{'RSA' if key == 'rsa2048' else 'ECDSA'}-{old}"
    options = ["-rev", "-ciphersuites", new, "-cipher", old, "-groups", curve]
    with openssl_server(tmp_path, issue("Broker", root, key=key), *options) as (_, port):
        for version in "1.2", "1.3":
            summary = reverse(port, ca=ca, version=version).summary
            assert (
                f"TLS {version}, {cipher}, {curve}; certificate CN=Broker, from CN=Root" in summary
            )


@pytest.mark.parametrize("digest", ["SHA256", "SHA384", "SHA512"])
@pytest.mark.parametrize("scheme", ["RSA", "RSA-PSS"])
def test_each_rsa_scheme_both_ways(tmp_path, root, ca, scheme, digest):
    identity, method = issue("Both", root, key="rsa2048"), f"{scheme}+{digest}"
    chain, key = identity.write(tmp_path, "client")
    options = ["-rev", "-sigalgs", f"{method}:ECDSA+SHA256", "-client_sigalgs", method]
    options += ["-Verify", "1", "-verify_return_error", "-CAfile", ca]
    with openssl_server(tmp_path, identity, *options) as (_, port):
        for version in ["1.2"] if scheme == "RSA" else ["1.2", "1.3"]:
            assert (
                version in reverse(port, ca=ca, version=version, certificate=chain, key=key).summary
            )


@pytest.mark.parametrize(
    ("options", "said"),
    [
        (["-tls1_2", "-cipher", "ECDHE-ECDSA-AES128-SHA256"], "refused the handshake"),
        (["-tls1_1", "-cipher", "ALL:@SECLEVEL=0"], "no version of TLS that we offered"),
        (["-groups", "P-521"], "refused the handshake"),
    ],
)
def test_nothing_in_common(tmp_path, leaf, ca, options, said):
    with openssl_server(tmp_path, leaf, "-rev", *options) as (_, port):
        fault = reverse(port, ca=ca).fault
    assert said in fault and "weir speaks TLS 1.2 and 1.3 with" in fault


@pytest.mark.parametrize(
    "options",
    [
        ["-max_send_frag", "512"],
        ["-record_padding", "4096"],
        ["-no_middlebox"],
        ["-num_tickets", "9"],
    ],
)
def test_ways_of_framing(tmp_path, leaf, ca, options):
    with openssl_server(tmp_path, leaf, "-rev", *options) as (_, port):
        assert "TLS 1.3" in reverse(port, ca=ca).summary


@pytest.mark.parametrize("extended", [True, False])
def test_tls_12_with_and_without_the_extended_master_secret(tmp_path, leaf, ca, extended):
    context = server_context(tmp_path, leaf, "1.2")
    context.options |= 0 if extended else 1  # SSL_OP_NO_EXTENDED_MASTER_SECRET
    turns = []
    outcome = dial(context, change=lambda _, sent: turns.append(sent) or sent, ca=ca)
    assert "TLS 1.2" in outcome.summary
    assert (b"\0\x17\0\0" in turns[0][43:120]) == extended


@pytest.mark.parametrize("version", ["1.2", "1.3"])
class TestEachVersion:
    def test_more_than_the_sockets_hold(self, tmp_path, leaf, ca, version):
        request = random.Random(1).randbytes(6_000_000)
        assert dial(server_context(tmp_path, leaf, version), request, ca=ca).reply == request

    def test_the_name_and_protocol_are_sent(self, tmp_path, leaf, ca, version):
        context, names = server_context(tmp_path, leaf, version), []
        context.sni_callback = lambda _, name, __: names.append(name)
        context.set_alpn_protocols(["other", "two"])
        for host in "localhost.", "127.0.0.1":
            assert "[two]" in dial(context, ca=ca, host=host, protocols="one,two").summary
        assert names == ["localhost", None]

    @pytest.mark.parametrize("key", KEYS)
    def test_a_client_certificate_with_an_intermediate(
        self, tmp_path, root, leaf, ca, version, key
    ):
        context = server_context(tmp_path, leaf, version)
        context.verify_mode = ssl.CERT_REQUIRED
        context.load_verify_locations(ca)
        chain, secret = issue("App", authority("Team", root), key=key).write(tmp_path, "client")
        assert version in dial(context, ca=ca, certificate=chain, key=secret).summary

    def test_a_missing_or_foreign_client_certificate(self, tmp_path, leaf, ca, version):
        context = server_context(tmp_path, leaf, version)
        context.load_verify_locations(ca)
        context.verify_mode = ssl.CERT_OPTIONAL
        assert version in dial(context, ca=ca).summary
        context.verify_mode = ssl.CERT_REQUIRED
        assert "asked for a client certificate, and we have none" in dial(context, ca=ca).fault
        chain, key = issue("App", authority("Other")).write(tmp_path, "client")
        fault = dial(context, ca=ca, certificate=chain, key=key).fault
        assert "does not trust our certificate's CA" in fault and "CN=App" in fault


def test_a_list_of_cas_longer_than_a_record(tmp_path, leaf, ca):
    many = tmp_path / "many.pem"
    many.write_bytes(b"".join(authority(f"{n:060}").chain_pem() for n in range(250)))
    with openssl_server(tmp_path, leaf, "-rev", "-verify", "1", "-CAfile", many) as (_, port):
        for version in "1.2", "1.3":
            assert version in reverse(port, ca=ca, version=version).summary
