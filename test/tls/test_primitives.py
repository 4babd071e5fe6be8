"""Every primitive, against published vectors and against the cryptography package.

The same questions go to the sanitized build, to both kinds of ARM under qemu, and to the optimised
build under valgrind, which reports each branch or index that depends on a secret.
"""

import functools
import hashlib
import hmac
import random
import shutil
import subprocess

import pytest
from certificates import rsa_key
from cryptography.hazmat.primitives import hashes, poly1305, serialization
from cryptography.hazmat.primitives.asymmetric import ec, padding, rsa, utils, x25519
from cryptography.hazmat.primitives.ciphers import Cipher, aead, algorithms, modes
from cryptography.hazmat.primitives.kdf.hkdf import HKDFExpand
from program import ROOT

H = bytes.fromhex
YES, NO = b"", None
SHA256, SHA384, SHA512 = 2, 3, 4
DIGESTS = {SHA256: hashes.SHA256(), SHA384: hashes.SHA384(), SHA512: hashes.SHA512()}
CIPHERS = [(aead.AESGCM, 16), (aead.AESGCM, 32), (aead.ChaCha20Poly1305, 32)]
X25519, P256, P384 = range(3)
CURVES = {P256: ec.SECP256R1(), P384: ec.SECP384R1()}


class Secret(bytes):
    pass


def big(number, size=None):
    return number.to_bytes(size or (number.bit_length() + 7) // 8)


def flip(rng, data):
    return big(int.from_bytes(data) ^ 1 << rng.randrange(8 * len(data)), len(data))


def published(_rng):
    # FIPS 180-4's example; RFC 4231, case 2; RFC 7914, section 11; RFC 5869, A.1.
    yield (
        ("digest", SHA384, b"abc"),
        H(
            "cb00753f45a35e8bb5a03d699ac65007272c32ab0eded1631a8b605a43ff5bed"
            "8086072ba1e7cc2358baeca134c825a7"
        ),
    )
    yield (
        ("hmac", SHA256, b"Jefe", b"what do ya want for nothing?"),
        H("5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843"),
    )
    yield (
        ("pbkdf2", SHA256, 1, 32, b"passwd", b"salt"),
        H("55ac046e56e3089fec1691c22544b605f94185216dde0465e68b9d57c20dacbc"),
    )
    key = H("077709362c2e32df0ddc3f0dc47bba6390b6c73bb50f9c3122ec844ad7c2b3e5")
    yield ("hmac", SHA256, bytes(range(13)), b"\x0b" * 22), key
    yield (
        ("hkdf", SHA256, 42, key, bytes(range(0xF0, 0xFA))),
        H("3cb25f25faacd57a90434f64d0362f2a2d2d0a90cf1a5a4c5db02d56ecc4c5bf34007208d5b887185865"),
    )

    # FIPS 197, appendix C.
    plain = H("00112233445566778899aabbccddeeff") * 4
    yield ("aes", 1, bytes(range(16)), plain), H("69c4e0d86a7b0430d8cdb78070b4c55a") * 4
    yield ("aes", 1, bytes(range(24)), plain), H("dda97ca4864cdfe06eaf70a0ec0d7191") * 4
    yield ("aes", 1, bytes(range(32)), plain), H("8ea2b7ca516745bfeafc49904b496089") * 4

    # McGrew and Viega's specification of GCM for NIST, cases 1, 2, 13 and 14.
    for cipher, size, sealed in [
        (0, 0, "58e2fccefa7e3061367f1d57a4e7455a"),
        (0, 16, "0388dace60b6a392f328c2b971b2fe78ab6e47d42cec13bdf53a67b21257bddf"),
        (1, 0, "530f8afbc74536b9a963b4f1c4cb738b"),
        (1, 16, "cea7403d4d606b6e074ec5d3baf39d18d0d1c8a799996bf0265b98b5d48ab919"),
    ]:
        for scalar in 0, 1:
            key = bytes(CIPHERS[cipher][1])
            yield ("seal", cipher, scalar, 0, key, bytes(12), b"", bytes(size)), H(sealed)

    # RFC 8439, section 2.8.2.
    text = (
        b"Ladies and Gentlemen of the class of '99: If I could offer you only one tip for the"
        b" future, sunscreen would be it."
    )
    nonce, header = H("070000004041424344454647"), H("50515253c0c1c2c3c4c5c6c7")
    yield (
        ("seal", 2, 0, 0, bytes(range(0x80, 0xA0)), nonce, header, text),
        H(
            "d31a8d34648e60db7b86afbc53ef7ec2a4aded51296e08fea9e2b5a736ee62d63dbea45e8ca96712"
            "82fafb69da92728b1a71de0a9e060b2905d6a5b67ecd3b3692ddbd7f2d778b8c9803aee328091b58"
            "fab324e4fad675945585808b4831d7bc3ff4def08e4b7a9de576d26586cec64b6116"
            "1ae10b594f09e26a7e902ecbd0600691"
        ),
    )

    # RFC 7748, section 6.1.
    alice = H("77076d0a7318a57d3c16c17251b26645df4c2f87ebc0992ab177fba51db92c2a")
    bob = H("de9edb7d7b7dc1b4d35b61c2ece435373f8343c85b78674dadfc7e146f882b4f")
    yield (
        ("public", X25519, alice),
        H("8520f0098930a754748b7ddcb43ef75a0dbf3a0d26381af4eba4a98eaa9b4e6a"),
    )
    yield (
        ("agree", X25519, alice, bob),
        H("4a5d9d5ba4ce2de1728e3bf480350f25e07e21c947d19e3376f09b3c1e161742"),
    )

    # RFC 6979, appendix A.2.5.
    key = H("c9afa9d845ba75166b5c215767b1d6934e50c3db36e89b127b8a622b120f6721")
    yield (
        ("ecdsa_sign", P256, SHA256, key, hashlib.sha256(b"sample").digest()),
        H(
            "efd48b2aacb6a8fd1140dd9cd45e81d69d2c877b56aaf991c34d0ea84eaf3716"
            "f7cb1c942d657c41d436c7a1b6e29f65f3e900dbb9aff4064dc4ab2f843acda8"
        ),
    )


def digests(rng):
    for kind, algorithm in DIGESTS.items():
        name = algorithm.name
        for size in range(260):
            data = Secret(rng.randbytes(size))
            yield ("digest", kind, data), hashlib.new(name, data).digest()
        for size in 0, 20, 64, 65, 128, 129, 300:
            key, data = Secret(rng.randbytes(size)), rng.randbytes(rng.randrange(200))
            yield ("hmac", kind, key, data), hmac.digest(key, data, name)
            rounds, length = rng.randrange(1, 20), rng.randrange(1, 200)
            yield (
                ("pbkdf2", kind, rounds, length, key, data),
                hashlib.pbkdf2_hmac(name, key, data, rounds, length),
            )
            key = Secret(rng.randbytes(algorithm.digest_size))
            yield ("hkdf", kind, length, key, data), HKDFExpand(algorithm, length, data).derive(key)


def ciphers(rng):
    for size in (16, 24, 32) * 3:
        key, plain = Secret(rng.randbytes(size)), Secret(rng.randbytes(64))
        hidden = Cipher(algorithms.AES(key), modes.ECB()).encryptor().update(plain)
        yield ("aes", 1, key, plain), hidden
        yield ("aes", 0, key, hidden), plain
    sizes = [*range(34), 63, 64, 65, 127, 128, 129, 255, 256, 257, 383, 384, 400, 1023, 16385]
    for kind, scalar in (0, 0), (0, 1), (1, 0), (1, 1), (2, 0):
        for size in sizes:
            cipher, key_size = CIPHERS[kind]
            key, plain = Secret(rng.randbytes(key_size)), Secret(rng.randbytes(size))
            nonce, header = rng.randbytes(12), rng.randbytes(rng.randrange(1, 40))
            sealed = cipher(key).encrypt(nonce, plain, header)
            common = kind, scalar, rng.randrange(2), key, nonce
            yield ("seal", *common, header, plain), sealed
            yield ("open", *common, header, sealed), plain
            spoiled = (header, flip(rng, sealed)) if size % 2 else (flip(rng, header), sealed)
            yield ("open", *common, *spoiled), NO
        yield ("open", *common, header, bytes(15)), NO
    # With a key of 1 the sum is that of the blocks, which these take across the prime.
    blocks = [(2**128 - (32 << 64) - n).to_bytes(16, "little") for n in range(-2, 9)]
    cases = [(b"\1" + bytes(15), block + bytes(16)) for block in blocks]
    for factor, data in [*cases, *((b"\xff" * 16, b"\xff" * 16 * n) for n in range(1, 20))]:
        key = Secret(factor + b"\xff" * 16)
        sizes_block = bytes(8) + len(data).to_bytes(8, "little")
        yield ("poly1305", key, data), poly1305.Poly1305.generate_tag(key, data + sizes_block)


def montgomery_curve(rng):
    prime = 2**255 - 19
    for peer in [*(rng.randbytes(32) for _ in range(6)), b"\xff" * 32]:
        secret = Secret(rng.randbytes(32))
        key = x25519.X25519PrivateKey.from_private_bytes(secret)
        yield ("public", X25519, secret), key.public_key().public_bytes_raw()
        yield (
            ("agree", X25519, secret, peer),
            key.exchange(x25519.X25519PublicKey.from_public_bytes(peer)),
        )
    for small in 0, 1, prime - 1, prime, prime + 1:
        yield ("agree", X25519, secret, small.to_bytes(32, "little")), NO
    yield ("agree", X25519, secret, peer[1:]), NO


def point_of(key):
    form = serialization.PublicFormat.UncompressedPoint
    return key.public_key().public_bytes(serialization.Encoding.X962, form)


def nist_curves(rng):
    for number, curve in CURVES.items():
        size, order = curve.key_size // 8, curve.group_order
        for scalar, kind in zip([1, order - 1, rng.randrange(1, order)], DIGESTS, strict=True):
            key, secret = ec.derive_private_key(scalar, curve), Secret(big(scalar, size))
            peer = ec.derive_private_key(rng.randrange(1, order), curve)
            yield ("public", number, secret), point_of(key)
            yield (
                ("agree", number, secret, point_of(peer)),
                key.exchange(ec.ECDH(), peer.public_key()),
            )
            digest = rng.randbytes(DIGESTS[kind].digest_size)
            method = ec.ECDSA(utils.Prehashed(DIGESTS[kind]), deterministic_signing=True)
            r, s = utils.decode_dss_signature(key.sign(digest, method))
            yield ("ecdsa_sign", number, kind, secret, digest), big(r, size) + big(s, size)
            yield ("ecdsa_verify", number, point_of(key), digest, big(r), big(s)), YES
        for wrong_r, wrong_s in (r ^ 1, s), (r, s ^ 1), (0, 0), (r, 0), (r + order, s), (r, order):
            yield ("ecdsa_verify", number, point_of(key), digest, big(wrong_r), big(wrong_s)), NO
        yield ("ecdsa_verify", number, point_of(peer), digest, big(r), big(s)), NO
        for wrong in 0, order, 256**size - 1:
            yield ("public", number, Secret(big(wrong, size))), NO
        sound = point_of(peer)
        for wrong in (
            b"\0",
            b"\4" + bytes(2 * size),
            b"\4" + flip(rng, sound[1:]),
            b"\2" + sound[1:],
        ):
            yield ("agree", number, secret, wrong), NO


def rsa_signatures(rng):
    # At 2049 bits, PSS's encoding is a byte shorter than the signature.
    for bits, kind in (2048, SHA256), (2049, SHA384), (3072, SHA512):
        key = rsa_key(bits) if bits % 2 == 0 else odd_rsa_key()
        n, algorithm = key.private_numbers(), DIGESTS[kind]
        public, size = (big(n.public_numbers.n), big(65537)), (key.key_size + 7) // 8
        secrets = [Secret(big(each)) for each in (n.p, n.q, n.dmp1, n.dmq1, n.iqmp)]
        digest, given = rng.randbytes(algorithm.digest_size), utils.Prehashed(algorithm)
        for is_pss, scheme in enumerate(
            [padding.PKCS1v15(), padding.PSS(padding.MGF1(algorithm), 0)]
        ):
            signature = key.sign(digest, scheme, given)
            yield ("rsa_sign", kind, is_pss, *public, digest, b"", *secrets), signature
            yield ("rsa_verify", kind, is_pss, 0, *public, digest, signature), YES
            yield ("rsa_verify", kind, 1 - is_pss, 0, *public, digest, signature), NO
            yield ("rsa_verify", kind, is_pss, 0, *public, flip(rng, digest), signature), NO
            yield ("rsa_verify", kind, is_pss, 0, *public, digest, b"\0" + signature), NO
            # The true root of an encoding with one wrong bit, in each of its parts.
            encoded = pow(int.from_bytes(signature), 65537, n.public_numbers.n)
            for place in 0, 8 * len(digest) + 9, 1000, key.key_size - 12:
                forged = big(pow(encoded ^ 1 << place, n.d, n.public_numbers.n), size)
                yield ("rsa_verify", kind, is_pss, 0, *public, digest, forged), NO
        signature = key.sign(digest, padding.PSS(padding.MGF1(algorithm), 40), given)
        for salt_size in 40, 39, size:
            yield (
                ("rsa_verify", kind, 1, salt_size, *public, digest, signature),
                YES if salt_size == 40 else NO,
            )
    secrets[2] = Secret(flip(rng, secrets[2]))
    yield ("rsa_sign", kind, 0, *public, digest, b"", *secrets), NO


def odd_rsa_key():
    """Of 2049 bits, which OpenSSL does not make, and with primes of unequal sizes."""
    for role in range(100):
        p, q = rsa_key(1026, role).private_numbers().p, rsa_key(3072).private_numbers().q
        if (p * q).bit_length() == 2049:
            d = rsa.rsa_recover_private_exponent(65537, p, q)
            public = rsa.RSAPublicNumbers(65537, p * q)
            numbers = rsa.RSAPrivateNumbers(
                p, q, d, d % (p - 1), d % (q - 1), pow(q, -1, p), public
            )
            return numbers.private_key()
    raise AssertionError("no such primes")


@functools.cache
def questions():
    topics = published, digests, ciphers, montgomery_curve, nist_curves, rsa_signatures
    return [case for topic in topics for case in topic(random.Random(topic.__name__))]


def spell(word):
    if isinstance(word, bytes):
        return ("!" if isinstance(word, Secret) else ":") + word.hex()
    return word if isinstance(word, str) else f"={word}"


def ask(command, cases):
    text = "".join(" ".join(map(spell, question)) + "\n" for question, _ in cases)
    return subprocess.run(
        command, input=text, capture_output=True, text=True, cwd=ROOT, check=False
    )


def check(command, cases):
    result = ask(command, cases)
    assert (result.returncode, result.stderr) == (0, "")
    for (question, expected), line in zip(cases, result.stdout.splitlines(), strict=True):
        assert (NO if line == "no" else H(line)) == expected, question


def build(flavour, *tools):
    for tool in tools:
        if shutil.which(tool) is None:
            pytest.skip(f"needs {tool}")
    program = f"build/{flavour}/tls-calculator"
    subprocess.check_call(["make", "-s", "-j2", program], cwd=ROOT)
    return program


def test_on_this_processor():
    check([build("sanitize")], questions())


def test_on_64_bit_arm():
    program = build("arm64", "aarch64-linux-gnu-gcc", "qemu-aarch64")
    check(["qemu-aarch64", "-cpu", "cortex-a72", program], [(("has_kernel",), YES), *questions()])


def test_on_32_bit_arm():
    check(["qemu-arm", build("arm32", "arm-linux-gnueabihf-gcc", "qemu-arm")], questions())


def test_no_secret_chooses_a_branch_or_an_index():
    command = ["valgrind", "--quiet", "--error-exitcode=9", build("secrets", "valgrind")]
    check(command, [case for case in questions() if any(type(word) is Secret for word in case[0])])
    assert ask(command, [(("leak", Secret(b"\7")), YES)]).returncode == 9
