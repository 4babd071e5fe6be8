"""Keys and certificates for tests, sound or with any fault, made by the cryptography package."""

import datetime
import functools
import ipaddress
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, padding, rsa

Key = rsa.RSAPrivateKey | ec.EllipticCurvePrivateKey
CURVES = {"p256": ec.SECP256R1(), "p384": ec.SECP384R1(), "p521": ec.SECP521R1()}
PEM = serialization.Encoding.PEM


@functools.cache
def rsa_key(bits: int, _role: object = None) -> rsa.RSAPrivateKey:
    """They are slow to make, so each role has one."""
    return rsa.generate_private_key(65537, bits)


def make_key(kind: str, role: object = None) -> Key:
    """The kind is "p256", "p384", "p521", or such as "rsa2048"."""
    return ec.generate_private_key(CURVES[kind]) if kind in CURVES else rsa_key(int(kind[3:]), role)


def general_name(host: str) -> x509.GeneralName:
    try:
        parse = ipaddress.ip_network if "/" in host else ipaddress.ip_address
        return x509.IPAddress(parse(host))
    except ValueError:
        return x509.DNSName(host)


@dataclass
class Identity:
    key: Key
    certificate: x509.Certificate
    intermediates: list[x509.Certificate]

    def chain_pem(self) -> bytes:
        return b"".join(each.public_bytes(PEM) for each in [self.certificate, *self.intermediates])

    def key_pem(self) -> bytes:
        form = serialization.PrivateFormat.PKCS8
        return self.key.private_bytes(PEM, form, serialization.NoEncryption())

    def write(self, folder: Path, stem: str) -> tuple[Path, Path]:
        """Returns the paths of the chain and of the key."""
        paths = folder / f"{stem}.pem", folder / f"{stem}.key"
        paths[0].write_bytes(self.chain_pem())
        paths[1].write_bytes(self.key_pem())
        return paths


def issue(
    name: str,
    issuer: Identity | None = None,
    *,
    key: str | Key = "p256",
    hosts: Sequence[str] = ("localhost", "127.0.0.1"),
    days: tuple[int, int] = (-1, 30),
    extensions: Iterable[x509.ExtensionType] = (),
    digest: hashes.HashAlgorithm | None = None,
    pss: bool = False,
) -> Identity:
    """With no issuer it is self-signed. Days count from now, and extensions are critical."""
    own_key = make_key(key, issuer is None) if isinstance(key, str) else key
    subject = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, name)])
    now = datetime.datetime.now(datetime.UTC)
    builder = x509.CertificateBuilder(
        issuer.certificate.subject if issuer else subject,
        subject,
        own_key.public_key(),
        x509.random_serial_number(),
        *(now.replace(tzinfo=None) + datetime.timedelta(day) for day in days),
    )
    if hosts:
        names = x509.SubjectAlternativeName([general_name(host) for host in hosts])
        builder = builder.add_extension(names, critical=False)
    for extension in extensions:
        builder = builder.add_extension(extension, critical=True)
    digest = digest or hashes.SHA256()
    scheme = padding.PSS(padding.MGF1(digest), padding.PSS.MAX_LENGTH) if pss else None
    certificate = builder.sign(issuer.key if issuer else own_key, digest, rsa_padding=scheme)
    is_direct = issuer is None or issuer.certificate.issuer == issuer.certificate.subject
    above = [] if is_direct else [issuer.certificate, *issuer.intermediates]
    return Identity(own_key, certificate, above)


def authority(
    name: str,
    issuer: Identity | None = None,
    *,
    path_length: int | None = None,
    extensions: Iterable[x509.ExtensionType] = (),
    **options: object,
) -> Identity:
    constraints = x509.BasicConstraints(ca=True, path_length=path_length)
    return issue(name, issuer, hosts=(), extensions=[constraints, *extensions], **options)
