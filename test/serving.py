"""A running `weir serve`, and the plainest ways to ask it things."""

import base64
import hashlib
import http.client
import json
import socket
import ssl
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from program import PATIENCE_S, Weir


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def eventually(look: Callable[[], Any]) -> Any:
    deadline = time.monotonic() + PATIENCE_S
    while not (found := look()):
        assert time.monotonic() < deadline, "it never came about"
        time.sleep(0.02)
    return found


def user_line(name: str, role: str, password: str) -> str:
    """With few iterations, to be quick."""
    salt = name.encode().ljust(16, b".")
    hashed = hashlib.pbkdf2_hmac("sha256", password.encode(), salt, 1000)
    encoded = [base64.b64encode(part).decode() for part in (salt, hashed)]
    return ":".join([name, role, "pbkdf2-sha256", "1000", *encoded]) + "\n"


def login(name: str, password: str) -> dict[str, str]:
    return {"Authorization": "Basic " + base64.b64encode(f"{name}:{password}".encode()).decode()}


@dataclass
class Answer:
    status: int
    headers: http.client.HTTPMessage
    text: str

    @property
    def json(self) -> Any:
        return json.loads(self.text)

    @property
    def code(self) -> int:
        assert self.json["error_code"] // 100 == self.status
        return self.json["error_code"]


@dataclass
class Client:
    port: int
    authority: str | None = None  # The path of the certificate to trust, for HTTPS.

    @property
    def url(self) -> str:
        return f"{'https://localhost' if self.authority else 'http://127.0.0.1'}:{self.port}"

    def connect(self) -> socket.socket:
        return socket.create_connection(("127.0.0.1", self.port), PATIENCE_S)

    def is_listening(self) -> bool:
        try:
            self.connect().close()
        except ConnectionRefusedError:
            return False
        return True

    def open(
        self, path: str, body: Any = None, headers: Mapping[str, str] | None = None
    ) -> http.client.HTTPResponse:
        """A POST if there is a body. Closing the response closes its connection."""
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE_S)
        if self.authority is not None:
            trust = ssl.create_default_context(cafile=self.authority)
            connection = http.client.HTTPSConnection(
                "localhost", self.port, timeout=PATIENCE_S, context=trust
            )
        text = body if body is None or isinstance(body, str) else json.dumps(body)
        fields = {"Connection": "close", **(headers or {})}
        connection.request("GET" if body is None else "POST", path, text, fields)
        return connection.getresponse()

    def ask(self, path: str, body: Any = None, headers: Mapping[str, str] | None = None) -> Answer:
        with self.open(path, body, headers) as response:
            return Answer(response.status, response.headers, response.read().decode())

    def attempt(self, sql: str, headers: Mapping[str, str] | None = None, **members: Any) -> Answer:
        return self.ask("/ksql", {"ksql": sql, **members}, headers)

    def run(self, sql: str, headers: Mapping[str, str] | None = None, **members: Any) -> Any:
        answer = self.attempt(sql, headers, **members)
        assert answer.status == 200, answer.text
        return answer.json

    def pull(self, sql: str) -> list[Any]:
        answer = self.ask("/query-stream", {"sql": sql})
        assert answer.status == 200, answer.text
        return [json.loads(line) for line in answer.text.splitlines()[1:]]


class Served(Client):
    def __init__(self, weir: Weir, *arguments: object) -> None:
        super().__init__(free_port())
        self.live = weir.start("serve", "--listen", f"127.0.0.1:{self.port}", *arguments)
        self.live.event("server")
