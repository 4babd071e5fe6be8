"""What clients ask of a server whose calls are made to fail. A visit can be paid again."""

import http.client
import json
import ssl
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from program import PATIENCE_S
from serving import eventually, login

EARLIEST = {"auto.offset.reset": "earliest"}
LOOKS = ["/", "/info", "/healthcheck", "/clusterStatus", "/status", "/metrics", "/overview", "/ui"]
LOOKS += ["/is_valid_property/auto.offset.reset", "/v1/metadata", "/v1/metadata/id"]
LISTS = "SHOW STREAMS; SHOW TABLES EXTENDED; SHOW QUERIES EXTENDED; SHOW PROPERTIES; SHOW TYPES;"
LISTS += "SHOW FUNCTIONS; DESCRIBE FUNCTION sum; DESCRIBE s EXTENDED; EXPLAIN SELECT k FROM s;"


class TurnedAwayError(Exception):
    """Its text is what the server said. It has none if the server hung up."""


def text_of(body: object) -> str:
    return body if isinstance(body, str) else json.dumps(body)


@dataclass
class Visitor:
    port: int
    authority: str | None  # The path of the certificate to trust, if the server speaks HTTPS.
    has_failed: Callable[[], bool]  # By its log.

    def ask(self, path: str, body: object = None) -> str:
        address = {"host": "localhost", "port": self.port, "timeout": PATIENCE_S}
        connection = http.client.HTTPConnection(**address)
        if self.authority is not None:
            context = ssl.create_default_context(cafile=self.authority)
            connection = http.client.HTTPSConnection(**address, context=context)
        text = None if body is None else text_of(body)
        try:
            connection.request("GET" if body is None else "POST", path, text, login("ada", "key"))
            response = connection.getresponse()
            answer = response.read().decode()
        except TimeoutError:
            raise
        except (OSError, http.client.HTTPException):
            raise TurnedAwayError from None
        finally:
            connection.close()
        if response.status >= 400 or '"error_code"' in answer and "/ui" not in path:
            raise TurnedAwayError(answer)
        return answer

    def ask_in_http2(self, path: str, body: object) -> str:
        scheme = "http" if self.authority is None else "https"
        words = ["--cacert", self.authority] if self.authority else ["--http2-prior-knowledge"]
        words += [
            "-u",
            "ada:key",
            "-d",
            text_of(body),
            f"{scheme}://localhost:{self.port}{path}",
        ]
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

    def await_count(self, count: int) -> list[Any]:
        """The table `totals`, once its query has counted so many rows."""

        def look() -> list[Any]:
            rows = self.rows("SELECT * FROM totals;")
            if sum(row[1] for row in rows) >= count:
                return rows
            if self.has_failed():
                raise TurnedAwayError
            return []

        return eventually(look)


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
