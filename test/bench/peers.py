"""weir beside DuckDB on files, and beside kcat on topics: peers.py WEIR FOLDER

DuckDB is timed without its start-up and keeps its result in memory. kcat runs no query: it fetches
the records and discards them. weir is timed as a whole process, and its rows must equal DuckDB's.
"""

import io
import json
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import duckdb
import fastavro
from launcher import Kafka
from payments import AVRO_SCHEMA, FILTER, GROUPS, WINDOW, payments_file
from usage import Usage, run_metered

ROWS, ROUNDS, PARTITIONS = 3_000_000, 3, 4
KCAT = [
    "kcat",
    "-C",
    "-e",
    "-q",
    "-f",
    "",
    "-Xqueued.min.messages=1000000",
    "-Xfetch.wait.max.ms=10",
]


def time_duckdb(sql: str, events: Path) -> float:
    """Leaves the rows in the table `expected`."""
    bucket = "time_bucket(INTERVAL 1 MINUTE, CAST(event_time AS TIMESTAMP))"
    sql = sql.replace("TUMBLE(CAST(event_time AS TIMESTAMP), INTERVAL '1 MINUTE')", bucket)
    sql = sql.replace("FROM payments", f"FROM read_ndjson('{events}')")
    start = time.monotonic()
    duckdb.sql(f"CREATE OR REPLACE TABLE expected AS {sql}")
    return time.monotonic() - start


def check_rows(output: Path) -> None:
    kinds = dict(duckdb.sql("SELECT column_name, column_type FROM (DESCRIBE expected)").fetchall())
    columns = ", ".join(f"round({n}, 3)" if kind == "DOUBLE" else n for n, kind in kinds.items())
    found = f"SELECT {columns} FROM read_ndjson('{output}', columns = {kinds})"
    wanted = f"SELECT {columns} FROM expected"
    for more, less in ((found, wanted), (wanted, found)):
        if duckdb.sql(f"{more} EXCEPT ALL {less} LIMIT 1").fetchall():
            raise AssertionError("weir's rows are not DuckDB's")


def time_weir(command: list[str], scratch: Path) -> Usage:
    runs, output = [], scratch / "rows.ndjson"
    for _ in range(ROUNDS):
        with output.open("wb") as rows:
            runs.append(run_metered([*command, "--quiet"], rows))
    check_rows(output)
    return min(runs)


def report(name: str, ours: Usage, peer: str, peer_s: float) -> None:
    print(
        f"{name}: {ours.wall_s:.3f} s in {ours.resident_mib:.0f} MiB, {peer} {peer_s:.2f} s,"
        f" a lead of {peer_s / ours.wall_s:.1f}x"
    )


def race_on_files(weir: str, folder: Path, scratch: Path) -> None:
    plain, varied = payments_file(folder, ROWS), payments_file(folder, ROWS, is_varied=True)
    for name, sql, events in (
        ("window, four layouts", WINDOW, varied),
        ("filter", FILTER, plain),
        ("groups", GROUPS, plain),
        ("window", WINDOW, plain),
    ):
        peer_s = min(time_duckdb(sql, events) for _ in range(ROUNDS))
        report(name, time_weir([weir, "--from", str(events), sql], scratch), "DuckDB", peer_s)
    one, two = (
        time_weir([weir, "--from", str(plain), f"--workers={count}", WINDOW], scratch)
        for count in (1, 2)
    )
    print(
        f"window, one worker: {one.wall_s:.3f} s in {one.resident_mib:.0f} MiB;"
        f" two are {one.wall_s / two.wall_s:.2f} times as fast"
    )


def read_messages(events: Path, is_avro: bool) -> Iterator[bytes]:
    schema = fastavro.parse_schema(AVRO_SCHEMA)
    with events.open("rb") as lines:
        for line in lines:
            if is_avro:
                fastavro.schemaless_writer(datum := io.BytesIO(), schema, json.loads(line))
            yield datum.getvalue() if is_avro else line.rstrip()


def fill_topic(kafka: Kafka, messages: Iterator[bytes], codec: str) -> str:
    topic = kafka.create_topic(partitions=PARTITIONS)
    producer = kafka.producer({"compression.type": codec, "linger.ms": 50})
    for number, message in enumerate(messages, 1):
        producer.produce(topic, message, partition=number % PARTITIONS)
        if number % (1000 * PARTITIONS) == 0:
            producer.flush()
    producer.flush()
    return topic


def race_on_topics(weir: str, folder: Path, scratch: Path) -> None:
    events, schema = payments_file(folder, ROWS), scratch / "payment.avsc"
    schema.write_text(json.dumps(AVRO_SCHEMA))
    time_duckdb(WINDOW, events)
    with Kafka(scratch).at_full_speed() as kafka:
        for kind, codec in (("JSON", "none"), ("JSON", "lz4"), ("JSON", "zstd"), ("Avro", "none")):
            topic = fill_topic(kafka, read_messages(events, kind == "Avro"), codec)
            peer = min(
                run_metered([*KCAT, "-b", kafka.address, "-t", topic]) for _ in range(ROUNDS)
            )
            command = [weir, "--from", kafka.uri(topic), WINDOW.replace("payments", topic)]
            ours = time_weir(command + ["--schema", str(schema)] * (kind == "Avro"), scratch)
            report(f"window, {kind} topic, codec {codec}", ours, "kcat", peer.wall_s)
            kafka.delete_topic(topic)


def main(weir: str, folder: Path) -> None:
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        race_on_files(weir, folder, Path(scratch))
        race_on_topics(weir, folder, Path(scratch))


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
