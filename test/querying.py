"""A client of `weir serve` for tests of push and pull queries."""

import http.client
import json
import socket
import time
from collections.abc import Callable
from typing import Any

from program import PATIENCE_S, open_files


def eventually(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + PATIENCE_S
    while not condition():
        assert time.monotonic() < deadline, "it never came about"
        time.sleep(0.01)


class Rows:
    """A response of /query-stream, read as it comes."""

    def __init__(self, port: int, sql: str, properties: dict[str, str]) -> None:
        self.connection = http.client.HTTPConnection("127.0.0.1", port, timeout=PATIENCE_S)
        body = json.dumps({"sql": sql, "properties": properties})
        self.connection.request("POST", "/query-stream", body)
        self.response = self.connection.getresponse()

    def take(self, count: int) -> list[Any]:
        return [json.loads(self.response.readline()) for _ in range(count)]

    def lines(self) -> list[str]:
        lines = self.response.read().decode().splitlines()
        self.close()
        return lines

    def rest(self) -> list[Any]:
        return [json.loads(line) for line in self.lines()]

    def close(self) -> None:
        self.connection.close()


class Client:
    def __init__(self, weir: Any, *options: object) -> None:
        with socket.create_server(("127.0.0.1", 0)) as spare:
            self.port = spare.getsockname()[1]
        listen = ("--listen", f"127.0.0.1:{self.port}", "--commit-interval", "20ms")
        self.live = weir.start("serve", *listen, *options)
        eventually(self.is_listening)

    def is_listening(self) -> bool:
        assert self.live.process.poll() is None, self.live.wait().stderr
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def execute(self, statements: str) -> None:
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE_S)
        connection.request("POST", "/ksql", json.dumps({"ksql": statements}))
        response = connection.getresponse()
        assert response.status == 200, response.read()
        connection.close()

    def ask(self, sql: str, **properties: str) -> Rows:
        """The properties' names have underscores for dots."""
        return Rows(self.port, sql, {k.replace("_", "."): v for k, v in properties.items()})

    def push(self, sql: str, **properties: str) -> Rows:
        rows = self.ask(sql, **properties)
        assert rows.response.status == 200, rows.rest()
        rows.take(1)
        return rows

    def pull(self, sql: str, **properties: str) -> list[Any]:
        return self.push(sql, **properties).rest()

    def refusal(self, sql: str, **properties: str) -> str:
        rows = self.ask(sql, **properties)
        assert rows.response.status >= 400, rows.rest()
        return rows.rest()[0]["message"]

    def count_readings(self, name: str) -> int:
        """How many times the server has the file of this name open."""
        return sum(path.endswith(f"/{name}") for path in open_files(self.live.process))

    def stop(self) -> None:
        result = self.live.stop()
        assert result.status == 0, result.stderr
