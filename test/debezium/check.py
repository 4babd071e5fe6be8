"""Holds weir's aggregate against PostgreSQL's and MariaDB's own, through a real Debezium.

Each database is changed at random while weir follows its topics, and weir is killed between
rounds. Takes the program, and perhaps one database's name. Needs Debian's postgresql and
mariadb-server, Java and Maven.
"""

import contextlib
import getpass
import json
import os
import random
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import Any

from envelopes import settle
from launcher import JAVA, PATIENCE_S, Kafka, fetch_jars, free_ports, wait_until

VERSION = "3.7.1.Final"
PARTS = ("embedded", "connector-postgres", "connector-mariadb")
ROUNDS, STATEMENTS = 4, 300
TABLE = (
    "CREATE TABLE parcel (id INT PRIMARY KEY, region VARCHAR(9) NOT NULL, kg INT, "
    "price DECIMAL(10,2) NOT NULL, sent DATE NOT NULL)"
)
TOTALS = (
    "SELECT region, count(*) AS n, coalesce(sum(kg), 0) AS kg, sum(price) AS price, "
    "min(price) AS cheapest, max(sent) AS sent, count(DISTINCT kg) AS weights "
    "FROM {} GROUP BY region"
)


@dataclass
class Database:
    client: list[str]
    connector: dict[str, Any]

    def run(self, sql: str) -> list[list[str]]:
        output = subprocess.check_output(self.client, input=sql, text=True)
        return [line.split("\t") for line in output.splitlines()]

    def answers(self) -> bool:
        done = subprocess.run(self.client, input=b"SELECT 1;", capture_output=True, check=False)
        return done.returncode == 0


@contextlib.contextmanager
def running(command: list[Any], log: Path, **options: Any) -> Iterator[subprocess.Popen[bytes]]:
    with log.open("a") as output:
        process = subprocess.Popen(list(map(str, command)), stdout=output, stderr=output, **options)
    try:
        yield process
    finally:
        process.terminate()
        process.wait()


@contextlib.contextmanager
def postgresql(folder: Path, port: int) -> Iterator[Database]:
    """With the default replica identity, so that no update has a before-image."""
    tools, data = max(Path("/usr/lib/postgresql").glob("*/bin")), folder / "data"
    folder.chmod(0o777)
    owner: dict[str, Any] = {"cwd": folder, "user": "postgres" if os.geteuid() == 0 else None}
    setup = [tools / "initdb", "-A", "trust", "-U", "weir", "--no-sync", data]
    subprocess.run(setup, check=True, capture_output=True, **owner)
    server = [tools / "postgres", "-D", data, "-p", port, "-h", "127.0.0.1", "-k", folder, "-F"]
    with running([*server, "-c", "wal_level=logical"], folder / "server.log", **owner):
        client = ["psql", "-qAt", "-F", "\t", "-v", "ON_ERROR_STOP=1", "-h", "127.0.0.1"]
        database = Database(
            [*client, "-p", str(port), "-U", "weir", "postgres"],
            {
                "connector.class": "io.debezium.connector.postgresql.PostgresConnector",
                "plugin.name": "pgoutput",
                "database.user": "weir",
                "database.dbname": "postgres",
            },
        )
        wait_until(database.answers, "PostgreSQL")
        yield database


@contextlib.contextmanager
def mariadb(folder: Path, port: int) -> Iterator[Database]:
    shared = ["--no-defaults", f"--datadir={folder / 'data'}", f"--user={getpass.getuser()}"]
    setup = ["mariadb-install-db", *shared, "--auth-root-authentication-method=normal"]
    subprocess.run(setup, check=True, capture_output=True)
    server = ["/usr/sbin/mariadbd", *shared, f"--port={port}", "--bind-address=127.0.0.1"]
    server += [f"--socket={folder / 'socket'}", "--log-bin=log", "--binlog-format=ROW"]
    with running([*server, "--innodb-flush-log-at-trx-commit=0"], folder / "server.log"):
        database = Database(
            ["mariadb", "--no-defaults", "-NB", "-h127.0.0.1", f"-P{port}", "-uroot", "test"],
            {
                "connector.class": "io.debezium.connector.mariadb.MariaDbConnector",
                "database.user": "root",
                "database.server.id": 7,
                "database.include.list": "test",
                "schema.history.internal": "io.debezium.relational.history.MemorySchemaHistory",
            },
        )
        wait_until(database.answers, "MariaDB")
        yield database


def statements(luck: random.Random, count: int) -> Iterator[str]:
    for _ in range(count):
        number, other = luck.randrange(200), luck.randrange(200)
        region = luck.choice(["eu", "us", "ap", f"rare{luck.randrange(30)}"])
        kg, price = luck.choice(["NULL", *range(30)]), Decimal(luck.randrange(-999, 99999)) / 100
        insert = (
            f"DELETE FROM parcel WHERE id = {number}; "
            f"INSERT INTO parcel (id, region, kg, price, sent) "
            f"VALUES ({number}, '{region}', {kg}, {price}, '2026-03-{luck.randint(1, 28):02}')"
        )
        others = [
            f"UPDATE parcel SET region = '{region}', price = {price} WHERE id = {number}",
            f"UPDATE parcel SET kg = kg + 1 WHERE id % 23 = {number % 23}",
            f"DELETE FROM parcel WHERE id = {number}",
            f"DELETE FROM parcel WHERE id = {other} AND id <> {number}; "
            f"UPDATE parcel SET id = {other} WHERE id = {number}",
        ]
        yield luck.choice([insert] * 3 + others) + ";\n"


def texts(rows: Any) -> list[list[str]]:
    return sorted([str(value) for value in row.values()] for row in rows)


def follow(program: str, kafka: Kafka, database: Database, prefix: str, folder: Path) -> None:
    luck, sink, log = random.Random(2), folder / "totals.ndjson", folder / "weir.log"
    source = [program, "--from", kafka.uri(f"{prefix}*"), "--envelope", "debezium"]
    kept = ["--follow", "--to", sink, "--checkpoint", folder / "kept", "--emit-every", "50ms"]

    def results() -> list[list[str]]:
        lines = sink.read_text().split("\n")[:-1] if sink.exists() else []
        return texts(settle(json.loads(line, parse_float=str) for line in lines).values())

    for number in range(ROUNDS):
        with running([*source, *kept, TOTALS.format(prefix)], log) as weir:
            if number == 2:
                database.run("ALTER TABLE parcel ADD COLUMN note VARCHAR(9);")
            database.run("".join(statements(luck, STATEMENTS)))
            wanted = sorted(database.run(TOTALS.format("parcel") + ";"))
            deadline = time.monotonic() + PATIENCE_S
            while results() != wanted:
                if weir.poll() is not None or time.monotonic() > deadline:
                    logs = "".join(path.read_text()[-2000:] for path in folder.glob("*.log"))
                    sys.exit(f"{logs}\nweir has {results()}\nthe database has {wanted}")
                time.sleep(0.1)
            weir.kill()
    lines = subprocess.check_output([*source, "--quiet", TOTALS.format(prefix)], text=True)
    if texts(json.loads(line, parse_float=str) for line in lines.splitlines()) != wanted:
        sys.exit(f"a bounded query gave\n{lines}the database has {wanted}")
    print(f"{prefix}: {len(wanted)} groups agree, live across {ROUNDS} kills and bounded")


def check(program: str, kafka: Kafka, start: Any, jars: str) -> None:
    [port], prefix = free_ports(1), f"{start.__name__}_{uuid.uuid4().hex[:6]}"
    with tempfile.TemporaryDirectory() as name, start(Path(name), port) as database:
        folder = Path(name)
        database.run(TABLE + ";" + "".join(statements(random.Random(1), STATEMENTS)))
        settings = {
            **database.connector,
            "name": prefix,
            "topic.prefix": prefix,
            "database.hostname": "127.0.0.1",
            "database.port": port,
            "offset.storage": "org.apache.kafka.connect.storage.MemoryOffsetBackingStore",
            "provide.transaction.metadata": "true",
        }
        (folder / "settings").write_text("".join(f"{k}={v}\n" for k, v in settings.items()))
        capture = [*JAVA, "-cp", jars, Path(__file__).with_name("Capture.java"), kafka.address]
        with running([*capture, folder / "settings"], folder / "debezium.log") as connector:
            follow(program, kafka, database, prefix, folder)
            connector.kill()


def main() -> None:
    artifacts = [("io.debezium", f"debezium-{part}", VERSION) for part in PARTS]
    jars = fetch_jars(f"debezium-{VERSION}", artifacts)
    settings = {"auto.create.topics.enable": "true", "num.partitions": "3"}
    with tempfile.TemporaryDirectory() as name, Kafka(Path(name), settings=settings) as kafka:
        for start in (postgresql, mariadb):
            if sys.argv[2:] in ([], [start.__name__]):
                check(sys.argv[1], kafka, start, jars)


if __name__ == "__main__":
    main()
