"""Our client against OpenSSL's server, with the chance to change what the server sends."""

import contextlib
import socket
import ssl
import subprocess
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from certificates import Identity
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.kdf.hkdf import HKDFExpand
from program import PATIENCE_S, ROOT

CHANGE_CIPHER, ALERT, HANDSHAKE, DATA = 20, 21, 22, 23
VERSIONS = {"1.2": ssl.TLSVersion.TLSv1_2, "1.3": ssl.TLSVersion.TLSv1_3}


@dataclass
class Outcome:
    status: int
    reply: bytes
    said: str

    @property
    def summary(self) -> str:
        assert self.status == 0, self.said
        return self.said

    @property
    def fault(self) -> str:
        assert self.status == 3, self.said
        return self.said


def start_dial(port: int, **settings: object) -> subprocess.Popen:
    command = [ROOT / "build/sanitize/tls-dial", str(port)]
    command += [f"{name}={value}" for name, value in settings.items()]
    pipe = subprocess.PIPE
    return subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe)


def finish_dial(process: subprocess.Popen, request: bytes = b"") -> Outcome:
    reply, said = process.communicate(request, timeout=PATIENCE_S)
    return Outcome(process.returncode, reply, said.decode())


def server_context(folder: Path, identity: Identity, version: str = "1.3") -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.set_ciphers("ECDHE+AESGCM:ECDHE+CHACHA20:@SECLEVEL=0")
    context.maximum_version = VERSIONS[version]
    context.load_cert_chain(*identity.write(folder, "server"))
    return context


def record(kind: int, body: bytes) -> bytes:
    return bytes([kind, 3, 3]) + len(body).to_bytes(2) + body


def message(kind: int, body: bytes) -> bytes:
    return bytes([kind]) + len(body).to_bytes(3) + body


def split_records(data: bytes) -> Iterator[bytes]:
    while data:
        size = 5 + int.from_bytes(data[3:5])
        yield data[:size]
        data = data[size:]


class Keys:
    """One direction of TLS_AES_256_GCM_SHA384, which is what OpenSSL prefers."""

    def __init__(self, log: Path, label: str) -> None:
        [secret] = [line.split()[2] for line in log.read_text().splitlines() if label in line]

        def expand(name: bytes, size: int) -> bytes:
            info = size.to_bytes(2) + bytes([6 + len(name)]) + b"tls13 " + name + b"\0"
            return HKDFExpand(hashes.SHA384(), size, info).derive(bytes.fromhex(secret))

        self.cipher, self.nonce = AESGCM(expand(b"key", 32)), int.from_bytes(expand(b"iv", 12))

    def open(self, number: int, sealed: bytes) -> bytes:
        return self.cipher.decrypt((self.nonce ^ number).to_bytes(12), sealed[5:], sealed[:5])[:-1]

    def seal(self, number: int, inner: bytes) -> bytes:
        header = record(DATA, bytes(len(inner) + 16))[:5]
        return header + self.cipher.encrypt((self.nonce ^ number).to_bytes(12), inner, header)


Change = Callable[[int, bytes], bytes]  # Of the bytes of one turn, by its number.


def converse(
    connection: socket.socket,
    context: ssl.SSLContext,
    size: int,
    change: Change,
    hear: Callable[[bytes], bytes],
) -> None:
    """Sends back the first `size` bytes that come, and closes."""
    incoming, outgoing = ssl.MemoryBIO(), ssl.MemoryBIO()
    server = context.wrap_bio(incoming, outgoing, server_side=True)
    request, turn, is_over = b"", 0, False
    while not is_over and (received := connection.recv(1 << 16)):
        incoming.write(hear(received))
        try:
            while len(request) < size and (part := server.read(1 << 16)):
                request += part
            is_over = True
            server.write(request)
            server.unwrap()
        except ssl.SSLWantReadError:
            pass
        except ssl.SSLError:
            is_over = True
        if sent := outgoing.read():
            connection.sendall(change(turn, sent))
            turn += 1
    connection.shutdown(socket.SHUT_WR)
    while connection.recv(1 << 16):
        pass


def dial(
    context: ssl.SSLContext,
    request: bytes = b"hello",
    change: Change = lambda _, sent: sent,
    hear: Callable[[bytes], bytes] = lambda received: received,
    **settings: object,
) -> Outcome:
    with socket.create_server(("127.0.0.1", 0)) as listener, ThreadPoolExecutor(1) as pool:
        listener.settimeout(PATIENCE_S)
        process = start_dial(listener.getsockname()[1], **settings)
        outcome = pool.submit(finish_dial, process, request)
        with listener.accept()[0] as connection, contextlib.suppress(OSError):
            connection.settimeout(PATIENCE_S)
            converse(connection, context, len(request), change, hear)
    assert outcome.result().status != 0 or outcome.result().reply == request
    return outcome.result()
