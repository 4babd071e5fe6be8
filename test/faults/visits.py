"""What clients ask of a server whose calls are made to fail. A visit can be paid again."""

import http.client
import json
import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from tempfile import TemporaryDirectory
from typing import Any

from program import PATIENCE_S, ROOT, environment
from serving import Client, eventually, free_port, login

EARLIEST = {"auto.offset.reset": "earliest"}
LOOKS = ["/", "/info", "/healthcheck", "/clusterStatus", "/status", "/metrics", "/overview", "/ui"]
LOOKS += ["/is_valid_property/auto.offset.reset", "/v1/metadata", "/v1/metadata/id"]
LISTS = "SHOW STREAMS; SHOW TABLES EXTENDED; SHOW QUERIES EXTENDED; SHOW PROPERTIES; SHOW TYPES;"
LISTS += "SHOW FUNCTIONS; DESCRIBE FUNCTION sum; DESCRIBE s EXTENDED; EXPLAIN SELECT k FROM s;"


class TurnedAwayError(Exception):
    """Its text is what the server said. It has none if the server hung up."""


@dataclass
class Visitor:
    client: Client
    has_failed: Callable[[], bool]  # The server whose calls fail has said so, or has ended.

    def ask(self, path: str, body: object = None) -> str:
        try:
            answer = self.client.ask(path, body, login("ada", "key"))
        except TimeoutError:
            raise
        except (OSError, http.client.HTTPException):
            raise TurnedAwayError from None
        if answer.status >= 400 or '"error_code"' in answer.text and "/ui" not in path:
            raise TurnedAwayError(answer.text)
        return answer.text

    def ask_in_http2(self, path: str, body: object) -> str:
        authority = self.client.authority
        words = ["--cacert", authority] if authority else ["--http2-prior-knowledge"]
        text = body if isinstance(body, str) else json.dumps(body)
        words += ["-u", "ada:key", "-d", text, self.client.url + path]
        done = subprocess.run(
            ["curl", "-s", *words], capture_output=True, text=True, timeout=PATIENCE_S, check=False
        )
        if done.returncode != 0 or '"error_code"' in done.stdout:
            raise TurnedAwayError(done.stdout if '"error_code"' in done.stdout else "")
        return done.stdout

    def execute(self, statements: str) -> None:
        self.ask("/ksql", {"ksql": statements, "streamsProperties": EARLIEST})

    def rows(self, sql: str, ask: Callable[[str, object], str] | None = None) -> list[Any]:
        answer = (ask or self.ask)("/query-stream", {"sql": sql, "properties": EARLIEST})
        return [json.loads(line) for line in answer.splitlines()[1:]]

    def await_true(self, look: Callable[[], Any]) -> Any:
        def look_or_leave() -> Any:
            if not (found := look()) and self.has_failed():
                raise TurnedAwayError
            return found

        return eventually(look_or_leave)

    def await_count(self, count: int) -> list[Any]:
        """The table `totals`, once its query has counted so many rows."""

        def look() -> list[Any]:
            rows = self.rows("SELECT * FROM totals;")
            return rows if sum(row[1] for row in rows) >= count else []

        return self.await_true(look)

    def await_nodes(self, count: int) -> None:
        """Until so many have tasks."""

        def look() -> bool:
            [answer] = json.loads(self.ask("/ksql", {"ksql": "SHOW QUERIES;"}))
            return sum(any(share["stages"]) for share in answer["shares"]) == count

        self.await_true(look)


def totals_in(place: str) -> str:
    return f"""CREATE TABLE IF NOT EXISTS totals WITH ({place})
        AS SELECT k, COUNT(*) AS n, SUM(v) AS total FROM s GROUP BY k;"""


def every_route(visitor: Visitor, count: int) -> list[Any]:
    visitor.execute(f"""CREATE STREAM IF NOT EXISTS s (k STRING, v INT) WITH (PATH='t.json');
        CREATE STREAM IF NOT EXISTS notes (n INT) WITH (PATH='notes.json');
        {totals_in("PATH='totals.json'")}""")
    rows = visitor.await_count(count)
    rows += visitor.rows("SELECT * FROM totals WHERE k = 'a';", visitor.ask_in_http2)
    rows += visitor.rows("SELECT v FROM s WHERE k = 'b';")
    rows += visitor.rows("SELECT v FROM s EMIT CHANGES LIMIT 3;")
    older = json.loads(visitor.ask("/query", {"ksql": "SELECT n FROM totals;"}))
    rows += [each["row"] for each in older if "row" in each]
    rows.append(visitor.ask_in_http2("/inserts-stream", '{"target":"notes"}\n{"n":1}\n'))
    visitor.execute(LISTS + "INSERT INTO notes VALUES (2);")
    for path in LOOKS:
        visitor.ask(path)
    return rows


def secured(visitor: Visitor) -> list[Any]:
    streams = json.loads(visitor.ask_in_http2("/ksql", {"ksql": "SHOW STREAMS;"}))[0]["streams"]
    return [streams, json.loads(visitor.ask("/info"))["KsqlServerInfo"]["serverStatus"]]


def shared(visitor: Visitor, topic: str, sink: str, count: int) -> list[Any]:
    """The topic has no keys, so the query has two stages, and a changelog."""
    visitor.execute(f"""CREATE STREAM IF NOT EXISTS s (k STRING, v INT)
        WITH (KAFKA_TOPIC='{topic}', VALUE_FORMAT='JSON'); {totals_in(f"KAFKA_TOPIC='{sink}'")}""")
    rows = visitor.await_count(count)
    visitor.ask("/clusterStatus")
    visitor.ask("/overview")
    return rows


@contextmanager
def peer_of(visitor: Visitor, words: list[str]) -> Iterator[Visitor]:
    """Another node, none of whose calls fail."""
    peer = Visitor(Client(free_port()), visitor.has_failed)
    words = [str(ROOT / "build/weir"), *words, f"--listen=127.0.0.1:{peer.client.port}"]
    with TemporaryDirectory() as folder:
        node = subprocess.Popen(words, cwd=folder, env=environment({}), stderr=subprocess.DEVNULL)
        try:
            eventually(peer.client.is_listening)
            yield peer
        finally:
            node.terminate()
            assert node.wait(PATIENCE_S) == 0


def beside_a_peer(visitor: Visitor, words: list[str], count: int) -> list[Any]:
    """Tasks go to a peer, each node asks the other for rows, and the tasks come back."""
    with peer_of(visitor, words) as peer:
        visitor.await_nodes(2)
        rows = visitor.await_count(count)
        for key, *_ in list(rows):
            rows += visitor.rows(f"SELECT n FROM totals WHERE k = '{key}';")
        try:
            rows += peer.await_count(count)
        except TurnedAwayError:
            raise TurnedAwayError from None  # What a peer says is not this node's report.
    visitor.await_nodes(1)
    return rows + visitor.await_count(count)
