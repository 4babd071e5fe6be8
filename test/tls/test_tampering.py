"""A handshake or a record that was changed on its way is refused, and the message says why."""

import itertools

import pytest
from dialing import (
    ALERT,
    CHANGE_CIPHER,
    DATA,
    HANDSHAKE,
    Keys,
    dial,
    message,
    record,
    server_context,
    split_records,
)


def flip(data, at):
    at %= len(data)
    return data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :]


def cut(whole):
    return message(whole[0], whole[4:-1])


def swell(whole):
    return message(whole[0], whole[4:] + b"\0")


def in_records(whole):
    return [whole[at : at + 16000] for at in range(0, len(whole), 16000)]


def repeat_certificate(whole, times):
    return in_records(message(11, (times * len(whole[8:])).to_bytes(4) + times * whole[8:]))


@pytest.fixture
def with_messages(tmp_path, leaf, ca):
    """Dials with the server's first messages rewritten, and encrypted again where they were."""

    def run(version, rewrite, **settings):
        context = server_context(tmp_path, leaf, version)
        context.keylog_filename = log = tmp_path / "keys.log"

        def change(turn, sent):
            if turn > 0:
                return sent
            records = [each for each in split_records(sent) if each[0] != CHANGE_CIPHER]
            if version == "1.2":
                messages = rewrite(*(each[5:] for each in records))
                return b"".join(record(HANDSHAKE, each) for each in messages)
            keys = Keys(log, "SERVER_HANDSHAKE_TRAFFIC_SECRET")
            hello, *rest = rewrite(
                records[0][5:], *itertools.starmap(keys.open, enumerate(records[1:]))
            )
            return record(HANDSHAKE, hello) + b"".join(
                keys.seal(n, each + b"\x16") for n, each in enumerate(rest)
            )

        return dial(context, change=change, ca=ca, **settings)

    return run


# ServerHello, EncryptedExtensions, Certificate, CertificateVerify, Finished.
NEW = [
    (lambda h, e, c, v, f: [flip(h, 10), e, c, v, f], "does not decrypt"),
    (lambda h, e, c, v, f: [flip(h, 40), e, c, v, f], "did not echo our session id"),
    (
        lambda h, e, c, v, f: [flip(h, 71), e, c, v, f],
        "cipher suite 0x1202, which we did not offer",
    ),
    (lambda h, e, c, v, f: [h[:-32] + bytes(32), e, c, v, f], "not a sound point of X25519"),
    (lambda h, e, c, v, f: [flip(h, -35), e, c, v, f], "another group than ours"),
    (lambda h, e, c, v, f: [cut(h), e, c, v, f], "malformed ServerHello"),
    (lambda h, e, c, v, f: [h + e, c, v, f], "more after its ServerHello under the old keys"),
    (lambda h, e, c, v, f: [h, h, e, c, v, f], "ServerHello where EncryptedExtensions was due"),
    (lambda h, e, c, v, f: [h, c, e, v, f], "Certificate where EncryptedExtensions was due"),
    (lambda h, e, c, v, f: [h, swell(e), c, v, f], "malformed EncryptedExtensions"),
    (lambda h, e, c, v, f: [h, message(8, b"\0\4\0\x2a\0\0"), c, v, f], "that we did not ask for"),
    (
        lambda h, e, c, v, f: [h, message(8, b"\0\x08\0\x10\0\4\0\2\1x"), c],
        "protocol that we did not",
    ),
    (
        lambda h, e, c, v, f: [h, message(8, b"\0\x08" + bytes(8)), c],
        "malformed EncryptedExtensions",
    ),
    (
        lambda h, e, c, v, f: [h, message(8, b"\0\4" + bytes(4)), c, v, f],
        "whose signature is wrong",
    ),
    (lambda h, e, c, v, f: [h, e, f], "Finished where Certificate was due"),
    (lambda h, e, c, v, f: [h, e, c, f], "Finished where CertificateVerify was due"),
    (lambda h, e, c, v, f: [h, e, c, c, v, f], "Certificate where CertificateVerify was due"),
    (lambda h, e, c, v, f: [h, e, cut(c), v, f], "malformed Certificate"),
    (lambda h, e, c, v, f: [h, e, message(11, bytes(4)), v, f], "sent no certificate"),
    (lambda h, e, c, v, f: [h, e, flip(c, 11), v, f], "malformed certificate (number 1)"),
    (lambda h, e, c, v, f: [h, e, flip(c, -5), v, f], "signature on the certificate CN=Broker"),
    (lambda h, e, c, v, f: [h, e, *repeat_certificate(c, 32), v], "whose signature is wrong"),
    (lambda h, e, c, v, f: [h, e, *repeat_certificate(c, 33)], "more than 32 certificates"),
    (lambda h, e, c, v, f: [h, e, *in_records(message(11, bytes(262140)))], "malformed Cert"),
    (lambda h, e, c, v, f: [h, e, b"\x0b\3\xff\xfd"], "Certificate of more than 262144 bytes"),
    (lambda h, e, c, v, f: [h, e, c, flip(v, -1), f], "CertificateVerify whose signature is wrong"),
    (
        lambda h, e, c, v, f: [h, e, c, flip(v, 4), f],
        "scheme 0x0503, which was not offered for its",
    ),
    (lambda h, e, c, v, f: [h, e, c, cut(v), f], "malformed CertificateVerify"),
    (lambda h, e, c, v, f: [h, e, c, v, flip(f, -1)], "wrong Finished"),
    (lambda h, e, c, v, f: [h, e, c, v, cut(f)], "wrong Finished"),
    (lambda h, e, c, v, f: [h, e, c, v, f + f], "more after its Finished under the old keys"),
    (lambda h, e, c, v, f: [h, e, c, v, message(24, b"\0")], "KeyUpdate where Finished was due"),
]

# ServerHello, Certificate, ServerKeyExchange, ServerHelloDone.
OLD = [
    (lambda h, c, k, d: [flip(h, 10), c, k, d], "ServerKeyExchange whose signature is wrong"),
    (lambda h, c, k, d: [flip(h, 5), c, k, d], "a version older than TLS 1.2"),
    (lambda h, c, k, d: [h[:30] + b"DOWNGRD\1" + h[38:], c, k, d], "forced a downgrade"),
    (lambda h, c, k, d: [h.replace(b"\xc0\x2c\0", b"\xc0\x30\0"), c, k, d], "another kind of key"),
    (
        lambda h, c, k, d: [h.replace(b"\xc0\x2c\0", b"\x13\x01\0"), c, k, d],
        "which we did not offer",
    ),
    (
        lambda h, c, k, d: [h.replace(b"\xc0\x2c\0", b"\xc0\x2c\1"), c, k, d],
        "malformed ServerHello",
    ),
    (
        lambda h, c, k, d: [h.replace(b"\xff\1\0\1\0", b"\xff\1\0\1\1"), c, k, d],
        "for a renegotiation",
    ),
    (lambda h, c, k, d: [h, k, c, d], "ServerKeyExchange where Certificate was due"),
    (lambda h, c, k, d: [h, c, d], "ServerHelloDone where ServerKeyExchange was due"),
    (lambda h, c, k, d: [h, c, k, k, d], "ServerKeyExchange where ServerHelloDone was due"),
    (lambda h, c, k, d: [h, c, flip(k, 12), d], "ServerKeyExchange whose signature is wrong"),
    (lambda h, c, k, d: [h, c, cut(k), d], "malformed ServerKeyExchange"),
    (lambda h, c, k, d: [h, c, k, swell(d)], "malformed ServerHelloDone"),
    (lambda h, c, k, d: [h, c, k, d, message(20, bytes(12))], "where ChangeCipherSpec was due"),
]
MESSAGES = [("1.3", *case) for case in NEW] + [("1.2", *case) for case in OLD]


@pytest.mark.parametrize(("version", "rewrite", "said"), MESSAGES)
def test_changed_messages(with_messages, version, rewrite, said):
    outcome = with_messages(version, rewrite)
    assert said in outcome.fault and outcome.reply == b""


def test_messages_may_be_framed_in_any_way(with_messages):
    assert (
        "TLS 1.3"
        in with_messages("1.3", lambda h, *rest: [h, *(bytes([b]) for b in b"".join(rest))]).summary
    )
    assert "TLS 1.2" in with_messages("1.2", lambda *messages: [b"".join(messages)]).summary


def test_trusting_anyone_still_needs_the_key(with_messages):
    outcome = with_messages("1.3", lambda h, e, c, v, f: [h, e, c, flip(v, -1), f], checks="none")
    assert "signature is wrong" in outcome.fault


def test_a_hello_stripped_of_tls_13_is_found_out(tmp_path, leaf, ca):
    def strip(received):
        return received.replace(b"\4\3\4\3\3", b"\4\3\3\3\3")

    assert "forced a downgrade" in dial(server_context(tmp_path, leaf), hear=strip, ca=ca).fault


def cookie(size):
    return b"\0\x2c" + (size + 2).to_bytes(2) + size.to_bytes(2) + b"c" * size


@pytest.mark.parametrize(
    ("extensions", "times", "said"),
    [
        (cookie(7), 2, "a second HelloRetryRequest"),
        pytest.param(cookie(32768), 2, "a second HelloRetryRequest", id="longest cookie"),
        pytest.param(cookie(32769), 1, "too long a cookie", id="too long a cookie"),
        (b"\0\x33\0\2\0\x1d", 1, "a key share that we cannot add"),
        (b"\0\x33\0\2\0\x19", 1, "a key share that we cannot add"),
        (b"", 1, "HelloRetryRequest that changes nothing"),
    ],
)
def test_retries(tmp_path, leaf, ca, extensions, times, said):
    context, heard = server_context(tmp_path, leaf), []
    context.set_ecdh_curve("secp384r1")
    block = b"\0\x2b\0\2\3\4" + extensions

    def rewrite(retry, *_):
        hello = message(2, retry[9:79] + len(block).to_bytes(2) + block)
        return [record(HANDSHAKE, each) for each in in_records(hello)] * times

    outcome = dial(context, change=at_turn(0, rewrite), hear=lambda b: heard.append(b) or b, ca=ca)
    assert said in outcome.fault
    assert times == 1 or extensions[:99] in b"".join(heard)  # The cookie came back.


def at_turn(wanted, rewrite):
    return lambda turn, sent: b"".join(rewrite(*split_records(sent))) if turn == wanted else sent


SWITCH = record(CHANGE_CIPHER, b"\1")


@pytest.mark.parametrize(
    ("version", "change", "said"),
    [
        ("1.3", at_turn(0, lambda *_: [b"HTTP/1.1 400 Bad Request\r\n"]), "does not speak TLS"),
        ("1.3", at_turn(0, lambda *_: [record(HANDSHAKE, bytes(16385))]), "longer than TLS allows"),
        ("1.3", at_turn(0, lambda *_: [record(HANDSHAKE, b"")]), "empty handshake record"),
        (
            "1.3",
            at_turn(0, lambda *r: [record(ALERT, b"\1\x70")] * 64 + [record(HANDSHAKE, b"")]),
            "empty handshake record",
        ),
        ("1.3", at_turn(0, lambda *r: [record(ALERT, b"\1\x70")] * 65), "64 records in a row"),
        ("1.3", at_turn(0, lambda h, s, *r: [h, s, s, *r]), "sent ChangeCipherSpec where"),
        ("1.3", at_turn(0, lambda h, s, e, *r: [h, s, e, e, *r]), "does not decrypt"),
        ("1.3", at_turn(0, lambda h, s, *r: [h, s, h]), "should be encrypted"),
        ("1.3", at_turn(0, lambda h, *r: [h, record(ALERT, b"\1\0")]), "left the handshake"),
        (
            "1.2",
            at_turn(0, lambda h, *r: [h, SWITCH, *r]),
            "ChangeCipherSpec where Certificate was",
        ),
        ("1.2", at_turn(0, lambda h, *r: [h, record(DATA, b"x"), *r]), "data before the handshake"),
        (
            "1.2",
            at_turn(0, lambda h, c, *r: [h, record(HANDSHAKE, c[5:99]), SWITCH]),
            "cut its Cert",
        ),
        ("1.2", at_turn(1, lambda s, f: [s, flip(f, -1)]), "does not decrypt"),
        ("1.2", at_turn(1, lambda s, f: [s, s, f]), "does not decrypt"),
    ],
)
def test_changed_handshake_records(tmp_path, leaf, ca, version, change, said):
    assert said in dial(server_context(tmp_path, leaf, version), change=change, ca=ca).fault


@pytest.mark.parametrize("version", ["1.2", "1.3"])
@pytest.mark.parametrize(
    ("rewrite", "size", "said"),
    [
        (lambda a, b, end: [a, flip(b, 20), end], 16384, "does not decrypt"),
        (lambda a, b, end: [a, a, b, end], 16384, "does not decrypt"),
        (lambda a, b, end: [b, a, end], 0, "does not decrypt"),
        (lambda a, b, end: [a, end], 16384, "does not decrypt"),
        (lambda a, b, end: [a, record(ALERT, b"\1\0")], 16384, "sent a record that"),
        (lambda a, b, end: [a, b[:-1]], 16384, "with no notice"),
        (lambda a, b, end: [a, b], 20000, "with no notice"),
    ],
)
def test_changed_data_is_never_delivered(tmp_path, leaf, ca, version, rewrite, size, said):
    context = server_context(tmp_path, leaf, version)
    context.num_tickets = 0
    request = bytes(range(250)) * 80
    outcome = dial(context, request, at_turn(2 if version == "1.2" else 1, rewrite), ca=ca)
    assert said in outcome.fault and outcome.reply == request[:size]
