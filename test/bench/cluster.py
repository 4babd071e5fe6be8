"""What a cluster costs beside one process, and how soon it recovers: cluster.py WEIR FOLDER"""

import contextlib
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Callable, Iterator
from pathlib import Path

from confluent_kafka import OFFSET_BEGINNING, Consumer, Message, TopicPartition
from launcher import PATIENCE_S, Kafka
from payments import load_payments, measure

ROWS, TIMES, ROUNDS, PARTITIONS = 3_000_000, 5, 3, 4
GROUPS, PROBES = 1_000_000, 100
# Kafka's own default, so that nodes which start together share the backlog from its start.
SETTINGS = {"group.initial.rebalance.delay.ms": "3000"}
WINDOW = """
SET 'auto.offset.reset'='earliest';
CREATE STREAM payments (merchant STRING, amount DOUBLE, event_time STRING)
  WITH (KAFKA_TOPIC='payments', VALUE_FORMAT='JSON',
        TIMESTAMP='event_time', TIMESTAMP_FORMAT='yyyy-MM-dd HH:mm:ss.SSS');
CREATE TABLE totals WITH (KAFKA_TOPIC='{}') AS SELECT merchant, COUNT(*) AS n, SUM(amount) AS total
  FROM payments WINDOW TUMBLING (SIZE 1 MINUTE) GROUP BY merchant EMIT CHANGES;"""
# The second cannot be combined before its repartition topic.
COSTS = {
    "window": (WINDOW, range(5)),
    "window in order": (WINDOW.replace("SUM(", "LATEST_BY_OFFSET("), (0, 4)),
}
VISITS = """
SET 'auto.offset.reset'='earliest';
CREATE STREAM visits (visitor STRING) WITH (KAFKA_TOPIC='visits', VALUE_FORMAT='JSON');
CREATE TABLE totals WITH (KAFKA_TOPIC='{}') AS SELECT visitor, COUNT(*) AS n
  FROM visits GROUP BY visitor EMIT CHANGES;"""


class Trial:
    """One query on so many nodes, or with no cluster if that is 0, and a reader of its results."""

    def __init__(self, weir: str, kafka: Kafka, scratch: Path, script: str, count: int) -> None:
        self.name = f"b{uuid.uuid4().hex[:8]}"
        kafka.create_topic(self.name, PARTITIONS)
        (scratch / "script.sql").write_text(script.format(self.name))
        command = [weir, "run", str(scratch / "script.sql"), "--broker", kafka.address, "--quiet"]
        command += ["--cluster", self.name] if count > 0 else []
        self.nodes = [
            subprocess.Popen([*command, "--state-dir", str(scratch / f"{self.name}-{node}")])
            for node in range(max(count, 1))
        ]
        settings = {"group.id": "unused", "enable.auto.commit": False, "fetch.wait.max.ms": 50}
        self.reader = Consumer({"bootstrap.servers": kafka.address, "log_level": 0, **settings})
        self.reader.assign(
            [TopicPartition(self.name, p, OFFSET_BEGINNING) for p in range(PARTITIONS)]
        )

    def read_until(self, is_last: Callable[[Message], bool]) -> None:
        deadline = time.monotonic() + PATIENCE_S
        while sum(map(is_last, self.reader.consume(10_000, 0.05))) == 0:
            if time.monotonic() > deadline:
                raise TimeoutError("the results did not come")

    def await_rows(self, total: int) -> None:
        counts: dict[bytes, int] = {}
        counted = 0

        def count(message: Message) -> bool:
            nonlocal counted
            rows = json.loads(message.value())["N"]
            counted += rows - counts.get(message.key(), 0)
            counts[message.key()] = rows
            return counted >= total

        self.read_until(count)
        if counted != total:
            raise RuntimeError(f"the results count {counted} rows of {total}")

    def stop(self) -> float:
        """Returns the CPU seconds of all the nodes."""
        nodes, self.nodes = self.nodes, []
        for node in nodes:
            node.terminate()
        usages = [os.wait4(node.pid, 0)[2] for node in nodes]
        return sum(usage.ru_utime + usage.ru_stime for usage in usages)


@contextlib.contextmanager
def running(weir: str, kafka: Kafka, scratch: Path, script: str, count: int) -> Iterator[Trial]:
    trial = Trial(weir, kafka, scratch, script, count)
    try:
        yield trial
    finally:
        trial.stop()
        trial.reader.close()


def measure_cost(weir: str, kafka: Kafka, scratch: Path, name: str) -> None:
    millions, alone_s = ROWS * TIMES / 1e6, 0.0
    script, counts = COSTS[name]
    for count in counts:
        costs, sizes = [], []
        for _ in range(ROUNDS):
            with running(weir, kafka, scratch, script, count) as trial:
                trial.await_rows(ROWS * TIMES)
                costs.append(trial.stop() / millions)
            logs = scratch.glob(f"node0/data/_weir-{trial.name}-CTAS*/*.log")
            sizes.append(sum(log.stat().st_size for log in logs) / millions)
            for topic in kafka.topics():
                if trial.name in topic:
                    kafka.delete_topic(topic)
        cost_s = statistics.median(costs)
        alone_s = alone_s or cost_s
        print(
            f"{name}, {f'a cluster of {count}' if count else 'alone'}: {cost_s:.3f} CPU s a million"
            f" rows ({min(costs):.3f} to {max(costs):.3f}), {cost_s / alone_s:.2f} times one"
            f" process's, and {statistics.median(sizes) / 1e6:.2f} MB to its own topics",
            flush=True,
        )


def measure_recovery(weir: str, kafka: Kafka, scratch: Path) -> None:
    """The probes are new keys in every partition, so all come out only once every task runs."""
    path = scratch / "visits.ndjson"
    path.write_text("".join(f'{{"visitor":"visitor-{n}"}}\n' for n in range(GROUPS)))
    sink = ["--to", kafka.uri("visits"), "--partitions", str(PARTITIONS), "--quiet"]
    measure([weir, "--from", str(path), *sink, "FROM visits"])
    for round_ in range(ROUNDS):
        with running(weir, kafka, scratch, VISITS, 2) as trial:
            trial.await_rows(GROUPS + round_ * PROBES)
            unseen = {f"probe-{round_}-{n}".encode() for n in range(PROBES)}
            probes = [
                {"value": json.dumps({"visitor": key.decode()}), "partition": n % PARTITIONS}
                for n, key in enumerate(unseen)
            ]
            victim, start = trial.nodes.pop(), time.monotonic()
            victim.kill()
            victim.wait()
            kafka.produce("visits", probes)
            trial.read_until(lambda message, keys=unseen: keys.discard(message.key()) or not keys)
            print(
                f"{GROUPS:,} groups on 2 nodes: {time.monotonic() - start:.1f} s from one's death"
                " to new results of all its tasks",
                flush=True,
            )


def main(weir: str, folder: Path) -> None:
    with (
        tempfile.TemporaryDirectory(dir=folder) as scratch,
        Kafka(Path(scratch), settings=SETTINGS) as kafka,
    ):
        load_payments(weir, kafka, folder, ROWS, TIMES)
        for name in COSTS:
            measure_cost(weir, kafka, Path(scratch), name)
        measure_recovery(weir, kafka, Path(scratch))


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
