"""Runs mixed queries on a topic that is being written, among broker restarts: soak.py WEIR MINUTES

Each process's memory, handles, threads and disk use must be no higher in the last third of the run
than in the middle third, and the copy of the topic must hold each record once.
"""

import json
import random
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

from committed import read_values
from launcher import Kafka, wait_until
from serving import Client, free_port

ROWS_A_SECOND, SAMPLES, RESTART_EVERY_S = 500, 90, 120
# Event time runs this much faster than the clock, so that windows open and close all the while.
HASTE = 60
QUERIES = {
    "copy": "SELECT id FROM events",
    "tumble": "SELECT k, TUMBLE(ts, INTERVAL 1 MINUTE) w, count(DISTINCT v), median(v) FROM events "
    "GROUP BY ALL",
    "hop": "SELECT k, HOP(ts, INTERVAL 1 MINUTE, INTERVAL 3 MINUTES) w, sum(v) FROM events "
    "GROUP BY ALL",
    "session": "SELECT id // 50 AS visit, SESSION(ts, INTERVAL 30 SECONDS) w, count(*) FROM events "
    "GROUP BY ALL",
    "groups": "SELECT k, count(*), max(v) FROM events GROUP BY k",
    "over": "SELECT id, lag(v) OVER (PARTITION BY k ORDER BY ts) FROM events",
    "join": "SELECT a.id, b.id AS other FROM events a JOIN events b ON a.k = b.k AND a.v = b.v "
    "AND b.ts BETWEEN a.ts + INTERVAL 1 SECOND AND a.ts + INTERVAL 1 MINUTE",
}
STATEMENTS = """
CREATE STREAM events (id BIGINT, k STRING, v INT, at_ms BIGINT)
  WITH (KAFKA_TOPIC='events', VALUE_FORMAT='JSON', TIMESTAMP='at_ms');
CREATE TABLE totals AS SELECT k, SUM(v) AS total FROM events GROUP BY k;
CREATE TABLE minutes AS SELECT k, COUNT(*) AS n FROM events
  WINDOW TUMBLING (SIZE 1 MINUTE, RETENTION 3 MINUTES, GRACE PERIOD 1 MINUTE) GROUP BY k;
"""
# What may be added to the middle third's figure and a tenth of it.
SLACK = {"resident KiB": 1024, "handles": 2, "threads": 1, "disk KiB": 256}


class Traffic(threading.Thread):
    def __init__(self, kafka: Kafka) -> None:
        super().__init__(daemon=True)
        self.producer = kafka.producer({"enable.idempotence": True})
        self.count, self.ended = 0, threading.Event()

    def run(self) -> None:
        chance = random.Random(1)
        while not self.ended.wait(0.1):
            for _ in range(ROWS_A_SECOND // 10):
                at_ms = 1_600_000_000_000 + self.count * 1000 * HASTE // ROWS_A_SECOND
                stamp = time.strftime("%Y-%m-%d %H:%M:%S", time.gmtime(at_ms // 1000))
                row = {"id": self.count, "k": f"k{chance.randrange(200)}", "v": chance.randrange(9)}
                value = json.dumps({**row, "ts": stamp, "at_ms": at_ms})
                self.producer.produce("events", value, partition=self.count % 3)
                self.count += 1
            self.producer.poll(0)
        assert self.producer.flush(120) == 0


class Watched:
    def __init__(self, folder: Path, command: list[str]) -> None:
        self.folder, self.log = folder, folder.with_suffix(".log")
        with self.log.open("w") as log:
            self.process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=log)
        self.samples: dict[str, list[int]] = {name: [] for name in SLACK}

    def sample(self) -> None:
        assert self.process.poll() is None, f"{self.folder.name} ended: {self.log.read_text()}"
        own = Path(f"/proc/{self.process.pid}")
        status = dict(line.split(":", 1) for line in (own / "status").read_text().splitlines())
        usage = subprocess.run(["du", "-sk", self.folder], capture_output=True, check=False).stdout
        self.samples["resident KiB"].append(int(status["VmRSS"].split()[0]))
        self.samples["handles"].append(len(list((own / "fd").iterdir())))
        self.samples["threads"].append(int(status["Threads"]))
        self.samples["disk KiB"].append(int((usage or b"0").split()[0]))

    def report(self) -> bool:
        """Whether all stayed flat."""
        is_flat, parts = True, []
        for name, samples in self.samples.items():
            third = len(samples) // 3
            middle, last = (
                statistics.median(samples[third:-third]),
                statistics.median(samples[-third:]),
            )
            has_grown = last > middle * 1.1 + SLACK[name]
            parts.append(f"{name} {middle:.0f} to {last:.0f}{' GREW' if has_grown else ''}")
            is_flat &= not has_grown
        print(f"{self.folder.name}: {', '.join(parts)}")
        return is_flat


def start_all(weir: str, kafka: Kafka, scratch: Path, port: int) -> list[Watched]:
    watched = []
    for name, sql in QUERIES.items():
        places = ["--from", kafka.uri("events"), "--to", kafka.uri(name)]
        command = [weir, *places, "--follow", "--checkpoint", str(scratch / name), sql]
        watched.append(Watched(scratch / name, command))
    (scratch / "script.sql").write_text(STATEMENTS)
    command = [weir, "serve", str(scratch / "script.sql"), "--broker", kafka.address]
    command += ["--listen", f"127.0.0.1:{port}", "--state-dir", str(scratch / "server")]
    return [*watched, Watched(scratch / "server", command)]


def ask_server(client: Client) -> None:
    """A pull query, a push query that its client leaves, and the metrics."""
    client.pull("SELECT * FROM totals WHERE k = 'k1';")
    with client.open("/query-stream", {"sql": "SELECT id FROM events EMIT CHANGES;"}) as push:
        assert push.status == 200 and push.readline() and push.readline()
    assert client.ask("/metrics").status == 200


def soak(kafka: Kafka, watched: list[Watched], client: Client, duration_s: float) -> None:
    restarts, every_s = 0, min(RESTART_EVERY_S, duration_s / 3)
    start = time.monotonic()
    for number in range(1, SAMPLES + 1):
        time.sleep(duration_s / SAMPLES)
        for each in watched:
            each.sample()
        if number % 3 == 0:
            ask_server(client)
        if number * duration_s / SAMPLES > (restarts + 0.5) * every_s:
            kafka.nodes[0].kill()
            kafka.nodes[0].start()
            restarts += 1
    print(f"{time.monotonic() - start:.0f} s, with {restarts} restarts of the broker")


def main(weir: str, minutes: float) -> int:
    with tempfile.TemporaryDirectory() as folder, Kafka(Path(folder)) as kafka:
        kafka.create_topic("events", 3)
        traffic, client = Traffic(kafka), Client(free_port())
        traffic.start()
        watched = start_all(weir, kafka, Path(folder), client.port)
        try:
            wait_until(client.is_listening, "the server")
            soak(kafka, watched, client, minutes * 60)
            traffic.ended.set()
            traffic.join()
            wait_until(lambda: len(read_values(kafka, "copy")) >= traffic.count, "the copy")
            copied = sorted(row["id"] for row in read_values(kafka, "copy"))
            assert copied == list(range(traffic.count)), "the copy lost or repeated records"
            assert all(read_values(kafka, name) for name in ("tumble", "hop", "session", "join"))
            print(f"each of {traffic.count:,} records was copied once")
            return int(not all([each.report() for each in watched]))
        finally:
            for each in watched:
                each.process.kill()


if __name__ == "__main__":
    sys.exit(main(sys.argv[1], float(sys.argv[2])))
