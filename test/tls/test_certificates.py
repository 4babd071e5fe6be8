"""Which servers are trusted, and which files make a configuration."""

import base64
import dataclasses
import subprocess

import pytest
from certificates import PEM, authority, general_name, issue, make_key
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.serialization import pkcs12
from dialing import dial, finish_dial, server_context, start_dial

TRUSTED = None
UNKNOWN = x509.UnrecognizedExtension(x509.ObjectIdentifier("1.2.3.400"), b"\5\0")
FOR_CLIENTS = x509.ExtendedKeyUsage([x509.ExtendedKeyUsageOID.CLIENT_AUTH])
FOR_SERVERS = x509.ExtendedKeyUsage([x509.ExtendedKeyUsageOID.SERVER_AUTH])


def usage(signs=False, certifies=False):
    return x509.KeyUsage(signs, False, True, False, False, certifies, False, False, False)


def under(root, permitted=(), excluded=(), **options):
    lists = [
        [general_name(n) if isinstance(n, str) else n for n in names] or None
        for names in (permitted, excluded)
    ]
    return issue(
        options.pop("name", "Broker"),
        authority("Team", root, extensions=[x509.NameConstraints(*lists)]),
        **options,
    )


def nested(root, count):
    for depth in range(count):
        root = authority(f"Level {depth}", root)
    return issue("Broker", root)


def directory(name):
    return x509.DirectoryName(x509.Name.from_rfc4514_string(name))


def with_chain(identity, rearrange):
    return dataclasses.replace(identity, intermediates=rearrange(identity.intermediates))


def expect(outcome, said):
    if said is TRUSTED:
        assert "certificate CN=" in outcome.summary
    else:
        assert said in outcome.fault and outcome.fault.startswith("ACCESS_DENIED")


@pytest.mark.parametrize(
    ("make", "said"),
    [
        (lambda r: issue("Broker", r, days=(-9, -1)), "CN=Broker expired at 20"),
        (lambda r: issue("Broker", r, days=(1, 9)), "this host's clock says 20"),
        (lambda r: issue("Broker", r, days=(-15000, 15000)), TRUSTED),
        (lambda r: issue("Broker", authority("Team", r, days=(-9, -1))), "CN=Team expired"),
        (lambda r: issue("Broker"), "CN=Broker is self-signed"),
        (lambda r: issue("Broker", authority("Other")), "from CN=Other, which is not trusted"),
        (lambda r: issue("Broker", authority("Root")), "is not that of CN=Root"),
        (lambda r: issue("Bro\x1bker\n", authority("Other")), "CN=Bro?ker? is from"),
        (lambda r: with_chain(nested(r, 2), lambda c: c[:1]), "from CN=Level 0, which is not"),
        (
            lambda r: with_chain(nested(r, 3), lambda c: [issue("Stray").certificate, *c[::-1]]),
            TRUSTED,
        ),
        (lambda r: nested(r, 8), TRUSTED),
        (lambda r: nested(r, 9), "too long a chain"),
        (
            lambda r: issue("Broker", issue("Leaf", r)),
            "CN=Leaf has signed another, but is not a CA",
        ),
        (
            lambda r: issue(
                "Broker", issue("Leaf", r, extensions=[x509.BasicConstraints(False, None)])
            ),
            "is not a CA",
        ),
        (lambda r: nested(authority("Team", r, path_length=1), 1), TRUSTED),
        (lambda r: nested(authority("Team", r, path_length=1), 2), "than its path length allows"),
        (
            lambda r: issue("Broker", authority("Team", r, extensions=[usage(signs=True)])),
            "usage forbids",
        ),
        (
            lambda r: issue("Broker", authority("Team", r, extensions=[usage(certifies=True)])),
            TRUSTED,
        ),
        (lambda r: issue("Broker", r, extensions=[usage()]), "may not sign a handshake"),
        (lambda r: issue("Broker", r, extensions=[usage(signs=True), FOR_SERVERS]), TRUSTED),
        (lambda r: issue("Broker", r, extensions=[FOR_CLIENTS]), "CN=Broker is not for servers"),
        (
            lambda r: issue("Broker", authority("Team", r, extensions=[FOR_CLIENTS])),
            "CN=Team is not for",
        ),
        (lambda r: issue("Broker", r, extensions=[UNKNOWN]), "critical extension 1.2.3.400"),
        (
            lambda r: issue("Broker", authority("Team", r, extensions=[UNKNOWN])),
            "CN=Team has the unknown",
        ),
        (lambda r: issue("Broker", r, key="rsa1024"), "has a key that is not RSA of 2048"),
        (lambda r: issue("Broker", authority("Team", r, key="rsa1024")), "CN=Team has a key that"),
        (lambda r: issue("Broker", r, digest=hashes.SHA224()), "algorithm 1.2.840.10045.4.3.1"),
        (
            lambda r: issue("Broker", authority("Team", r, key="p384"), digest=hashes.SHA512()),
            TRUSTED,
        ),
        (
            lambda r: issue("Broker", authority("Team", r, key="rsa2048"), digest=hashes.SHA384()),
            TRUSTED,
        ),
        (lambda r: issue("Broker", authority("Team", r, key="rsa2048"), pss=True), TRUSTED),
        (lambda r: under(r, ["localhost", "127.0.0.0/8"]), TRUSTED),
        (lambda r: under(r, ["host"]), "constraints of CN=Team do not allow localhost"),
        (lambda r: under(r, ["10.0.0.0/8"]), "do not allow 127.0.0.1"),
        (lambda r: under(r, ["::/0"]), "do not allow 127.0.0.1"),
        (lambda r: under(r, [], ["LOCALHOST"]), "do not allow localhost"),
        (
            lambda r: under(r, [], ["a.test"], hosts=["localhost", "x.a.test"]),
            "do not allow x.a.test",
        ),
        (
            lambda r: under(r, [], ["x.a.test"], hosts=["localhost", "*.a.test"]),
            "do not allow *.a.test",
        ),
        (lambda r: under(r, ["a.test"], name="localhost", hosts=[]), "do not allow localhost"),
        (lambda r: under(r, [directory("CN=Broker")]), TRUSTED),
        (lambda r: under(r, [directory("CN=Other")]), "do not allow CN=Broker"),
    ],
)
def test_chains(tmp_path, root, ca, make, said):
    expect(dial(server_context(tmp_path, make(root)), ca=ca), said)


@pytest.mark.parametrize(
    ("name", "hosts", "host", "said"),
    [
        ("x", ["a.test", "10.0.0.1"], "b.test", "for a.test, 10.0.0.1, not for the host b.test"),
        ("x", ["a.test", "B.test"], "b.TEST", TRUSTED),
        ("x", ["*.a.test"], "b.a.test", TRUSTED),
        ("x", ["*.a.test"], "c.b.a.test", "not for the host"),
        ("x", ["*.a.test"], "a.test", "not for the host"),
        ("x", ["*.test"], "a.test", "not for the host"),
        ("x", ["b*.a.test"], "bb.a.test", "not for the host"),
        ("x", ["a.test\0.b.test"], "a.test", "for a.test?.b.test, not"),
        ("x", ["::1"], "0:0::1%lo", TRUSTED),
        ("x", ["*.0.0.1"], "127.0.0.1", "not for the address"),
        ("a.test", [], "a.test", TRUSTED),
        ("a.test", ["b.test"], "a.test", "is for b.test, not"),
        ("127.0.0.1", [], "127.0.0.1", "for no host, not for the address"),
    ],
)
def test_hosts(tmp_path, root, ca, name, hosts, host, said):
    expect(dial(server_context(tmp_path, issue(name, root, hosts=hosts)), ca=ca, host=host), said)


def test_a_key_that_is_hashed_too_often_is_refused_at_once(tmp_path, leaf, ca):
    chain, plain = leaf.write(tmp_path, "client")
    command = ["openssl", "pkcs8", "-topk8", "-iter", "2048", "-in", plain, "-passout", "pass:a"]
    text = subprocess.check_output(command)
    # The count takes two bytes more, and the salt gives them up.
    der = base64.b64decode(b"".join(text.splitlines()[1:-1]))
    end = der.index(b"\2\2\x08\0")
    size = 8 if der[end - 10 : end - 8] == b"\4\x08" else 16
    count = b"\2\4" + (10_000_001).to_bytes(4)
    der = der[: end - size - 1] + bytes([size - 2]) + bytes(size - 2) + count + der[end + 4 :]
    first, *_, last = text.splitlines(keepends=True)
    plain.write_bytes(first + base64.encodebytes(der) + last)
    assert (
        "more than 10000000 times" in load(ca=ca, certificate=chain, key=plain, password="a").fault
    )


def test_names_times_constraints_are_bounded(tmp_path, root, ca):
    """Each list takes 16,384 bytes, but for the one byte that is added."""

    def outcome(more):
        names = [f"{at:062}" for at in range(255)] + ["localhost", "a" * (51 + more)]
        excluded = [f"x{at:059}" for at in range(256)]
        identity = under(root, excluded=excluded, hosts=names)
        return dial(server_context(tmp_path, identity), ca=ca)

    assert outcome(0).status == 0
    assert "too many name constraints" in outcome(1).fault


def test_the_checks_can_be_turned_off(tmp_path, root, ca):
    misnamed = server_context(tmp_path, issue("Broker", root, hosts=["a.test"]))
    assert "(host not checked)" in dial(misnamed, ca=ca, checks="chain").summary
    foreign = server_context(tmp_path, issue("Broker"))
    assert "self-signed" in dial(foreign, ca=ca, checks="chain").fault
    assert "(not checked)" in dial(foreign, checks="none").summary


def test_what_may_be_trusted(tmp_path, root, leaf):
    def trusting(identity, *trusted):
        text = b"".join(each.certificate.public_bytes(PEM) for each in trusted).decode()
        return dial(server_context(tmp_path, identity), ca_text=text.replace("\n", " "))

    own, team = issue("Broker"), authority("Team", root)
    expect(trusting(own, own), TRUSTED)
    expect(trusting(issue("Broker"), own), "is not that of CN=Broker")
    expect(trusting(issue("Other", own), own), "but is not a CA")
    expect(trusting(issue("Broker", team), team), TRUSTED)
    expect(trusting(leaf, authority("Root"), root), TRUSTED)
    expired = authority("Old", days=(-9, -1))
    expect(trusting(issue("Broker", expired), expired), "CN=Old expired")
    crossed = [authority("Root", expired, key=root.key).certificate]
    expect(trusting(with_chain(leaf, lambda _: crossed), expired, root), TRUSTED)


def test_a_web_of_issuers_is_not_searched_for_ever(tmp_path, ca):
    key = make_key("p256")
    web = [authority("Web", key=key) for _ in range(20)]
    identity = with_chain(issue("Broker", web[0]), lambda _: [each.certificate for each in web])
    expect(dial(server_context(tmp_path, identity), ca=ca), "too long a chain")


def test_a_folder_of_cas_and_the_systems_bundle(tmp_path, leaf, ca):
    context = server_context(tmp_path, leaf)
    expect(dial(context, ca=ca.parent), TRUSTED)
    expect(dial(context), "from CN=Root, which is not trusted")
    assert load(ca="/etc/ssl/certs/ca-certificates.crt").status == 0  # Each of them is read.


def load(**settings):
    return finish_dial(start_dial(0, **settings))


@pytest.mark.parametrize("kind", ["rsa2048", "p256", "p384"])
def test_forms_of_key(tmp_path, root, ca, kind):
    identity = issue("App", root, key=kind)
    chain, key = identity.write(tmp_path, "client")
    old = identity.key.private_bytes(
        PEM, serialization.PrivateFormat.TraditionalOpenSSL, serialization.NoEncryption()
    )
    key.write_bytes(old.replace(b"\n", b"\r\n") + b"Bag Attributes\n" + chain.read_bytes())
    assert load(ca=ca, certificate=key).status == 0
    key.write_bytes(issue("Other", key=kind).key_pem())
    assert "not the key of the certificate CN=App" in load(ca=ca, certificate=chain, key=key).fault


@pytest.mark.parametrize(
    ("options", "password", "said"),
    [
        ("pkcs8 -topk8 -v2 aes-256-cbc", "sesame", None),
        ("pkcs8 -topk8 -v2 aes-128-cbc -v2prf hmacWithSHA1", "sesame", None),
        ("pkcs8 -topk8 -v2 aes-192-cbc -v2prf hmacWithSHA512", "sesame", None),
        ("pkcs8 -topk8 -v2 aes-256-cbc", "barley", "password is wrong"),
        ("pkcs8 -topk8 -v2 aes-256-cbc", None, "no password was given"),
        ("pkcs8 -topk8 -v2 des3", "sesame", "convert it: openssl pkcs8"),
        ("pkcs8 -topk8 -scrypt", "sesame", "convert it: openssl pkcs8"),
        ("ec -aes128", "sesame", "convert it: openssl pkcs8"),
    ],
)
def test_encrypted_keys(tmp_path, leaf, ca, options, password, said):
    chain, plain = leaf.write(tmp_path, "client")
    key = tmp_path / "locked.key"
    command = ["openssl", *options.split(), "-in", plain, "-out", key, "-passout", "pass:sesame"]
    subprocess.run(command, check=True, capture_output=True)
    outcome = load(
        ca=ca, certificate=chain, key=key, **({"password": password} if password else {})
    )
    assert outcome.summary == "" if said is None else said in outcome.fault
    assert "sesame" not in outcome.said and "barley" not in outcome.said


def test_files_that_are_not_what_they_should_be(tmp_path, leaf):
    store = pkcs12.serialize_key_and_certificates(
        b"a", leaf.key, leaf.certificate, [], serialization.NoEncryption()
    )
    for contents, said in [
        (b"\xfe\xed\xfe\xed\0\0\0\2", "keytool -importkeystore"),
        (store, "openssl pkcs12 -in"),
        (leaf.certificate.public_bytes(serialization.Encoding.DER), "openssl x509 -inform DER"),
        (leaf.key_pem(), 'no "BEGIN CERTIFICATE" block'),
        (leaf.chain_pem() + leaf.chain_pem()[:200], "certificate 2 is damaged"),
    ]:
        (tmp_path / "file").write_bytes(contents)
        assert said in load(ca=tmp_path / "file").fault
    assert "No such file" in load(ca=tmp_path / "absent").fault
    chain, key = issue("App", key="p521").write(tmp_path, "client")
    assert "the key is not RSA of" in load(certificate=chain, key=key).fault
