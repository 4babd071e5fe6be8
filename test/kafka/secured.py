"""One real broker with a listener for each kind of security, and what its clients need."""

import contextlib
import socket
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from confluent_kafka.admin import ScramCredentialInfo, ScramMechanism, UserScramCredentialUpsertion
from launcher import Kafka, wait_until

MODULES = "org.apache.kafka.common.security"
USER, PASSWORD = "a,b=c", 'hünter2 \\"='
PLAIN_USER, PLAIN_PASSWORD = "ana", "hunter2"
SESSION_S = 2.5
KEYS = {
    "rsa": ["rsa:2048"],
    "p256": ["ec", "-pkeyopt", "ec_paramgen_curve:P-256"],
    "p384": ["ec", "-pkeyopt", "ec_paramgen_curve:P-384"],
}
# By listener: its key, and the one cipher that it has, as Java and as weir name it.
CIPHERS = {
    "RSA": ("rsa", "AES_128_GCM_SHA256", "AES-128-GCM"),
    "P256": ("p256", "CHACHA20_POLY1305_SHA256", "ChaCha20"),
    "P384": ("p384", "AES_256_GCM_SHA384", "AES-256-GCM"),
}


def issue(
    folder: Path, name: str, key: str, issuer: str | None, host: str = "IP:127.0.0.1"
) -> None:
    """Writes NAME.key, NAME.crt, and both as NAME.pem. With no issuer it is an authority."""
    command = ["openssl", "req", "-x509", "-nodes", "-days", "2", "-subj", f"/CN={name}"]
    command += ["-newkey", *KEYS[key], "-keyout", f"{name}.key", "-out", f"{name}.crt"]
    if issuer is not None:
        command += ["-CA", f"{issuer}.crt", "-CAkey", f"{issuer}.key"]
        command += ["-addext", "basicConstraints=CA:FALSE", "-addext", f"subjectAltName={host}"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    parts = [(folder / f"{name}.{ending}").read_text() for ending in ("key", "crt")]
    (folder / f"{name}.pem").write_text("".join(parts))


def issue_all(folder: Path) -> Path:
    issue(folder, "ca", "p256", None)
    issue(folder, "stranger", "p256", None)
    issue(folder, "named", "p256", "ca", "DNS:localhost")
    for key in KEYS:
        issue(folder, key, key, "ca")
    return folder


def tls_settings(listener: str, store: Path) -> dict[str, str]:
    prefix = f"listener.name.{listener.lower()}.ssl"
    return {f"{prefix}.keystore.type": "PEM", f"{prefix}.keystore.location": str(store)}


def sasl_settings(listener: str) -> dict[str, str]:
    logins = {
        "plain": f'plain.PlainLoginModule required user_{PLAIN_USER}="{PLAIN_PASSWORD}"',
        "scram-sha-256": "scram.ScramLoginModule required",
        "scram-sha-512": "scram.ScramLoginModule required",
        "oauthbearer": "oauthbearer.OAuthBearerLoginModule required "
        'unsecuredLoginStringClaim_sub="broker"',
    }
    return {
        f"listener.name.{listener.lower()}.{mechanism}.sasl.jaas.config": f"{MODULES}.{login};"
        for mechanism, login in logins.items()
    }


def set_password(kafka: Kafka, user: str, password: str) -> None:
    mechanisms = (ScramMechanism.SCRAM_SHA_256, ScramMechanism.SCRAM_SHA_512)
    for mechanism in mechanisms:
        change = UserScramCredentialUpsertion(
            user, ScramCredentialInfo(mechanism, 4096), password.encode()
        )
        kafka.admin.alter_user_scram_credentials([change])[user].result()

    def is_known() -> bool:
        answer = kafka.admin.describe_user_scram_credentials([user])[user]
        return not answer.exception() and len(answer.result().scram_credential_infos) == 2

    wait_until(is_known, "the user")


@contextlib.contextmanager
def secured_kafka(new_kafka: Any, keys: Path) -> Iterator[Kafka]:
    """The listener MOVED advertises a port of localhost on which nothing listens."""
    settings = {
        "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
        "allow.everyone.if.no.acl.found": "true",
        "sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-256,SCRAM-SHA-512,OAUTHBEARER",
        "listener.name.secure.sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-512,OAUTHBEARER",
        "connections.max.reauth.ms": str(int(SESSION_S * 1000)),
        "ssl.truststore.type": "PEM",
        "ssl.truststore.location": str(keys / "ca.crt"),
        "listener.name.mutual.ssl.client.auth": "required",
        "listener.name.p384.ssl.client.auth": "requested",
        **sasl_settings("SASL"),
        **sasl_settings("SECURE"),
        **tls_settings("SECURE", keys / "rsa.pem"),
        **tls_settings("MUTUAL", keys / "p256.pem"),
        **tls_settings("MOVED", keys / "named.pem"),
    }
    for name, (key, cipher, _) in CIPHERS.items():
        settings |= tls_settings(name, keys / f"{key}.pem")
        older = f"TLS_ECDHE_{'RSA' if key == 'rsa' else 'ECDSA'}_WITH_{cipher}"
        settings[f"listener.name.{name.lower()}.ssl.cipher.suites"] = f"TLS_{cipher},{older}"
    listeners = dict.fromkeys([*CIPHERS, "MUTUAL", "MOVED"], "SSL")
    listeners |= {"SASL": "SASL_PLAINTEXT", "SECURE": "SASL_SSL"}
    kafka = new_kafka(settings=settings, extra_listeners=listeners)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        kafka.advertise("MOVED", f"localhost:{deaf.getsockname()[1]}")
        with kafka:
            set_password(kafka, USER, PASSWORD)
            yield kafka
