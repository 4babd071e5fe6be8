"""Three nodes share queries on three brokers while their sources are written.

Nodes join, leave, are killed with their state and are paused past their sessions. What they commit
must be what one process makes of the same topics. As a program: `shared_nodes.py FAULTS [SEED]`.
"""

import io
import json
import random
import shutil
import signal
import socket
import struct
import subprocess
import sys
import tempfile
import threading
import time
import uuid
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, Self

import chaos
from committed import read_topic
from confluent_kafka import IsolationLevel, TopicPartition
from confluent_kafka.admin import NewTopic, OffsetSpec
from launcher import Kafka, wait_until
from program import PATIENCE_S, PROGRAM, environment

PARTITIONS, PEOPLE, START_MS = 3, 300, 1_700_000_000_000
SOURCES = """
SET 'auto.offset.reset'='earliest';
CREATE STREAM orders (shop STRING KEY, id BIGINT, person STRING, amount BIGINT, ts BIGINT)
  WITH (KAFKA_TOPIC='{0}-orders', VALUE_FORMAT='JSON', TIMESTAMP='ts');
CREATE STREAM payments (id BIGINT, paid BIGINT, ts BIGINT)
  WITH (KAFKA_TOPIC='{0}-payments', VALUE_FORMAT='JSON', TIMESTAMP='ts');
CREATE TABLE people (person STRING PRIMARY KEY, region STRING)
  WITH (KAFKA_TOPIC='{0}-people', VALUE_FORMAT='JSON');
CREATE TABLE cards (person STRING PRIMARY KEY, friend STRING, credit BIGINT)
  WITH (KAFKA_TOPIC='{0}-cards', VALUE_FORMAT='JSON');
"""
WINDOW = "WINDOW TUMBLING (SIZE 10 SECONDS, RETENTION 20 SECONDS, GRACE PERIOD 2 SECONDS)"
PAIRS = "JOIN payments p WITHIN {} SECONDS GRACE PERIOD 1 HOUR ON o.id = p.id"
# A table's last rows are compared; of what is final, and of a stream, every message.
QUERIES = {
    "SHOPS": "TABLE SELECT shop, COUNT(*) AS n, SUM(amount) AS total FROM orders GROUP BY shop",
    "BUYERS": "TABLE SELECT person, COUNT(*) AS n, SUM(amount) AS t FROM orders GROUP BY person",
    "WINDOWS": f"""TABLE SELECT person, COUNT(*) AS n, MAX(amount) AS most FROM orders {WINDOW}
        GROUP BY person EMIT FINAL""",
    "PAID": f"STREAM SELECT o.id, amount, paid FROM orders o {PAIRS.format(5)}",
    "UNPAID": f"STREAM SELECT o.id, amount, paid FROM orders o LEFT {PAIRS.format(200)}",
    "LISTS": f"""TABLE SELECT shop, COLLECT_LIST(id) AS ids FROM orders {WINDOW}
        GROUP BY shop EMIT FINAL""",
    "HOPS": """TABLE SELECT person, COUNT(*) AS n FROM orders
        WINDOW HOPPING (SIZE 20 SECONDS, ADVANCE BY 10 SECONDS, GRACE PERIOD 2 SECONDS)
        GROUP BY person""",
    "REGIONS": f"""TABLE SELECT region, COUNT(*) AS n FROM orders o
        JOIN people p ON o.person = p.person {WINDOW} GROUP BY region EMIT FINAL""",
    "CREDIT": "TABLE SELECT friend, SUM(credit) AS total FROM cards GROUP BY friend",
    "HOLDERS": """TABLE SELECT p.person, region, credit FROM people p
        JOIN cards c ON p.person = c.person""",
    "FRIENDS": "TABLE SELECT c.person, region FROM cards c JOIN people p ON c.friend = p.person",
    "LARGE": "STREAM SELECT * FROM orders WHERE amount > 50",
}
CORE = ["SHOPS", "BUYERS", "WINDOWS", "PAID"]


def script(run: str, side: str, names: Iterable[str]) -> str:
    statements = (
        "CREATE {} {name} WITH (KAFKA_TOPIC='{topic}') AS {};\n".format(
            *QUERIES[name].split(" ", 1), name=name, topic=f"{run}-{side}-{name}"
        )
        for name in names
    )
    return SOURCES.format(run) + "".join(statements)


def is_updated(name: str) -> bool:
    return QUERIES[name].startswith("TABLE") and "FINAL" not in QUERIES[name]


def has_partitions(assignment: bytes) -> bool:
    rest = io.BytesIO(assignment[2:])
    for _ in range(int.from_bytes(rest.read(4))):
        rest.read(int.from_bytes(rest.read(2)))
        if any(rest.read(4)):
            return True
    return False


def describe_group(address: str, group: str) -> list[bool]:
    """Whether each member has partitions, if the group is stable and this is its coordinator.

    librdkafka's own call can abort the process while a coordinator is loading.
    """
    request = struct.pack(">hhihih", 15, 0, 1, -1, 1, len(group)) + group.encode()
    host, port = address.split(":")
    with socket.create_connection((host, int(port)), PATIENCE_S) as link:
        link.sendall(struct.pack(">i", len(request)) + request)
        with link.makefile("rb") as replies:
            reply = io.BytesIO(replies.read(int.from_bytes(replies.read(4))))

    def field(width: int) -> bytes:
        return reply.read(int.from_bytes(reply.read(width)))

    reply.seek(10)
    _, state, _, _ = (field(2) for _ in range(4))
    count = int.from_bytes(reply.read(4))
    members = [[field(width) for width in (2, 2, 2, 4, 4)] for _ in range(count)]
    return [has_partitions(member[-1]) for member in members if state == b"Stable"]


class Load:
    """Orders a tenth of a second apart, a little out of order, and now and then far too late."""

    def __init__(self, kafka: Kafka, run: str, seed: int) -> None:
        self.run, self.random, self.count = run, random.Random(seed), 0
        for topic in ("orders", "payments", "people", "cards"):
            kafka.create_topic(f"{run}-{topic}", PARTITIONS)
        self.producer = kafka.producer({"enable.idempotence": True})
        self.ends = threading.Event()
        self.thread = threading.Thread(target=self.keep_writing, daemon=True)
        for person in range(PEOPLE):
            self.send("people", {"region": f"r{person % 7}"}, key=f"p{person}")
        self.flush()

    def send(self, topic: str, row: dict[str, Any] | None, **place: Any) -> None:
        self.producer.produce(f"{self.run}-{topic}", row and json.dumps(row), **place)

    def flush(self) -> None:
        if self.producer.flush(PATIENCE_S):
            raise TimeoutError("could not write the load")

    def order(self, shop: int, ts: int) -> None:
        self.count += 1
        person, amount = f"p{self.random.randrange(PEOPLE)}", self.random.randrange(100)
        row = {"id": self.count, "person": person, "amount": amount, "ts": ts}
        self.send("orders", row, key=f"s{shop}", partition=shop % PARTITIONS)

    def write(self, count: int) -> None:
        pick = self.random.randrange
        for _ in range(count):
            is_late = self.count > 1000 and pick(50) == 0
            ts = START_MS + 100 * self.count - (60_000 if is_late else pick(1500))
            self.order(pick(30), ts)
            if pick(4) > 0:
                payment = {"id": self.count, "paid": pick(100), "ts": ts + pick(7000)}
                self.send("payments", payment, partition=pick(PARTITIONS))
            if pick(10) == 0:
                card = {"friend": f"p{pick(PEOPLE)}", "credit": pick(1000)}
                self.send("cards", card if pick(8) > 0 else None, key=f"p{pick(PEOPLE)}")

    def keep_writing(self) -> None:
        while not self.ends.wait(0.05):
            self.write(50)
            self.producer.poll(0)

    def end(self) -> None:
        """Takes every partition past all windows, so that both sides close the same ones."""
        self.ends.set()
        if self.thread.is_alive():
            self.thread.join()
        ts = START_MS + 100 * self.count + 3 * 3_600_000
        for partition in range(PARTITIONS):
            self.order(partition, ts)
            self.send("payments", {"id": -1, "paid": 0, "ts": ts}, partition=partition)
        self.flush()


class Nodes:
    """A cluster and its load, as a context manager."""

    def __init__(self, kafka: Kafka, folder: Path, names: Sequence[str], seed: int = 1) -> None:
        self.kafka, self.folder, self.names = kafka, folder, names
        self.run = f"c{uuid.uuid4().hex[:8]}"
        self.options = ["--commit-interval", "500ms", "-X", "heartbeat.interval.ms=200"]
        self.options += ["-X", "session.timeout.ms=2000"]
        self.load = Load(kafka, self.run, seed)
        self.running: dict[int, subprocess.Popen[bytes]] = {}
        for side in ("shared", "alone"):
            (folder / f"{side}.sql").write_text(script(self.run, side, names))
        # Made by weir, they would take the windows' retention, and lose these old results.
        sinks = [f"{self.run}-{side}-{name}" for side in ("shared", "alone") for name in names]
        for made in kafka.admin.create_topics([NewTopic(each, 2) for each in sinks]).values():
            made.result()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.load.ends.set()
        for process in self.running.values():
            process.kill()
            process.wait()

    def command(self, side: str, state: str) -> list[str]:
        places = ["--broker", self.kafka.address, "--state-dir", str(self.folder / state)]
        return [PROGRAM, "run", str(self.folder / f"{side}.sql"), *places]

    def run_alone(self, side: str, state: str) -> None:
        self.load.flush()
        command = [*self.command(side, state), "--until-caught-up"]
        done = subprocess.run(command, capture_output=True, env=environment({}), check=False)
        assert done.returncode == 0, done.stderr.decode()

    def start(self, node: int) -> None:
        options = ["--cluster", self.run, *self.options]
        with (self.folder / f"node{node}.log").open("a") as log:
            command = [*self.command("shared", f"node{node}"), *options]
            self.running[node] = subprocess.Popen(command, stderr=log, env=environment({}))

    def log(self, node: int) -> str:
        return (self.folder / f"node{node}.log").read_text()

    def stop(self, node: int) -> None:
        self.running[node].terminate()
        assert self.running[node].wait(PATIENCE_S) == 0, self.log(node)
        del self.running[node]

    def kill(self, node: int, keeps_state: bool = False) -> None:
        process = self.running.pop(node)
        process.kill()
        assert process.wait() == -signal.SIGKILL, self.log(node)
        if not keeps_state:
            shutil.rmtree(self.folder / f"node{node}")

    def pause(self, node: int) -> None:
        """Until the others have its tasks, and have committed."""
        self.running[node].send_signal(signal.SIGSTOP)
        self.settle(len(self.running) - 1)
        self.running[node].send_signal(signal.SIGCONT)

    def group(self, name: str) -> str:
        kind = "CTAS" if QUERIES[name].startswith("TABLE") else "CSAS"
        return f"_weir-{self.run}-{kind}_{name}_{self.names.index(name)}"

    def topics(self, name: str) -> dict[str, Any]:
        """The query's own, by the ends of their names."""
        start, listed = f"{self.group(name)}-", self.kafka.topics()
        return {k.removeprefix(start): v for k, v in listed.items() if k.startswith(start)}

    def check_health(self) -> None:
        for node, process in self.running.items():
            assert process.poll() is None, self.log(node)
            assert '"failed"' not in self.log(node), self.log(node)

    def is_dealt(self, name: str, count: int) -> bool:
        self.check_health()
        time.sleep(0.05)
        answers = (describe_group(node.address, self.group(name)) for node in self.kafka.nodes)
        members = next(filter(None, answers), [])
        return len(members) == count and sum(members) == (1 if name == "FRIENDS" else count)

    def settle(self, count: int | None = None) -> None:
        """Until so many nodes share every query, and have had time to commit."""
        for name in self.names:
            wanted = count or len(self.running)
            wait_until(lambda n=name, w=wanted: self.is_dealt(n, w), f"{wanted} nodes in {name}")
        time.sleep(0.8)

    def results(self, side: str, name: str) -> Any:
        messages = read_topic(self.kafka, f"{self.run}-{side}-{name}")
        if not is_updated(name):
            return Counter((message.key(), message.value()) for message in messages)
        last = {message.key(): message.value() for message in messages}
        return {key: value for key, value in last.items() if value is not None}

    def final_results(self, side: str, name: str) -> Any:
        """A commit returns before its messages can be read."""
        ends = {TopicPartition(f"{self.run}-{side}-{name}", p): OffsetSpec.latest() for p in (0, 1)}

        def find(level: IsolationLevel) -> int:
            answers = self.kafka.admin.list_offsets(ends, isolation_level=level)
            return sum(answer.result().offset for answer in answers.values())

        written = find(IsolationLevel.READ_UNCOMMITTED)
        wait_until(lambda: find(IsolationLevel.READ_COMMITTED) >= written, f"commits to {name}")
        return self.results(side, name)

    def check_counts_rise(self, name: str) -> None:
        """An update that was committed twice, or made of older state, would not."""
        counts: Counter[bytes] = Counter()
        for message in read_topic(self.kafka, f"{self.run}-shared-{name}"):
            count = json.loads(message.value())["N"]
            assert count > counts[message.key()], (name, message.key(), count)
            counts[message.key()] = count

    def catch_up(self) -> dict[str, Any]:
        """Ends the load, and gives the nodes time to reach what one process makes of it."""
        self.load.end()
        self.run_alone("alone", "alone")
        expected = {name: self.final_results("alone", name) for name in self.names}
        deadline = time.monotonic() + PATIENCE_S
        for name in self.names:
            while self.results("shared", name) != expected[name] and time.monotonic() < deadline:
                self.check_health()
                time.sleep(0.2)
        return expected

    def check(self, expected: dict[str, Any]) -> None:
        """Stops the nodes first, so that nothing can follow."""
        for node in list(self.running):
            self.stop(node)
        for name in self.names:
            ours, theirs = self.final_results("shared", name).items(), expected[name].items()
            assert theirs, name
            assert ours == theirs, (name, sorted(ours - theirs)[:5], sorted(theirs - ours)[:5])
            if name in ("SHOPS", "BUYERS", "HOPS"):
                self.check_counts_rise(name)
            for topic in self.topics(name).values():
                counts = {len(partition.replicas) for partition in topic.partitions.values()}
                assert counts == {len(self.kafka.nodes)}, topic


def endure(nodes: Nodes, fault_count: int, seed: int) -> Counter[str]:
    """One fault in three comes while tasks are still moving after the last."""
    chance, faults = random.Random(seed), Counter[str]()
    for node in range(3):
        nodes.start(node)
    nodes.settle()
    nodes.load.thread.start()
    while faults.total() < fault_count:
        absent = [node for node in range(3) if node not in nodes.running]
        node = chance.choice(sorted(nodes.running))
        fault = chance.choice(["leave", "kill", "kill and keep the state", "pause"])
        if len(absent) > chance.randrange(2):
            fault = "join"
            nodes.start(absent[0])
            time.sleep(0.5)  # For it to make its folder and set its signals.
        elif fault == "leave":
            nodes.stop(node)
        elif fault == "pause":
            nodes.pause(node)
        else:
            nodes.kill(node, keeps_state=fault != "kill")
        faults[fault] += 1
        print(f"{faults.total()}: {fault}", file=sys.stderr)
        if chance.randrange(3) > 0:
            nodes.settle()
        time.sleep(chance.random())
    return faults


def main() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    fault_count, seed = int(sys.argv[1]), int(sys.argv[2]) if len(sys.argv) > 2 else 0
    with (
        tempfile.TemporaryDirectory() as folder,
        Kafka(Path(folder) / "kafka", size=3, settings=chaos.SETTINGS) as kafka,
        Nodes(kafka, Path(folder), list(QUERIES), seed) as nodes,
    ):
        nodes.options.clear()
        faults = endure(nodes, fault_count, seed)
        expected = nodes.catch_up()
        nodes.check(expected)
    results = {name: len(rows) for name, rows in expected.items()}
    print(json.dumps({"faults": faults, "orders": nodes.load.count, "equal_results": results}))


if __name__ == "__main__":
    main()
