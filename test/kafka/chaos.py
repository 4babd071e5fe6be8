"""Kills weir again and again on a three-broker cluster, and checks every id that it was given.

Two jobs read one topic while it is written: one copies it, and one lists each window's ids and
sends late and bad records to topics. Meanwhile brokers are killed, leaders move, and the jobs are
paused past their transactions' timeout. As a program: `chaos.py KILLS [SEED]`.
"""

import contextlib
import json
import random
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from committed import read_topic, read_values
from confluent_kafka import ElectionType, KafkaException
from launcher import Kafka, wait_until
from program import PROGRAM, environment
from window_model import stamp

TIMEOUT_S = 2  # Of a transaction.
PARTITIONS = 3
SETTINGS = {
    "broker.session.timeout.ms": "3000",
    "broker.heartbeat.interval.ms": "300",
    "replica.lag.time.max.ms": "3000",
    "default.replication.factor": "3",
    "min.insync.replicas": "2",
    "offsets.topic.replication.factor": "3",
    "offsets.topic.num.partitions": "3",
    "transaction.state.log.replication.factor": "3",
    "transaction.state.log.min.isr": "2",
    "transaction.state.log.num.partitions": "3",
    "transaction.abort.timed.out.transaction.cleanup.interval.ms": "300",
}


class Job:
    def __init__(self, kafka: Kafka, source: str, folder: Path, name: str, sql: str) -> None:
        self.topics = {kind: f"{source}-{name}-{kind}" for kind in ("to", "dead-letter", "late-to")}
        self.checkpoint, self.log = folder / name, folder / f"{name}.log"
        brokers = ",".join(node.address for node in kafka.nodes)
        self.command = [
            *(PROGRAM, "--from", f"kafka://{brokers}/{source}", "--follow", "--quiet"),
            *(f"--{kind}=kafka://{brokers}/{topic}" for kind, topic in self.topics.items()),
            *("--partitions=3", "--checkpoint", str(self.checkpoint), "--commit-interval=40ms"),
            *("--to-X", f"transaction.timeout.ms={TIMEOUT_S * 1000}", "--broker-timeout=10m"),
            *("--column=id=BIGINT", "--column=ts=TIMESTAMP", sql.format(f'"{source}"')),
        ]

    def start(self) -> subprocess.Popen[bytes]:
        with self.log.open("a") as log:
            # In its parent's process group, a stopped process can draw a SIGHUP from the kernel.
            return subprocess.Popen(
                self.command, stderr=log, env=environment({}), start_new_session=True
            )

    def check_alive(self, process: subprocess.Popen[bytes]) -> None:
        if process.poll() is not None:
            ending = self.log.read_text()[-3000:]
            raise AssertionError(f"weir ended by itself with {process.returncode}:\n{ending}")

    def state(self) -> dict[str, int]:
        done = subprocess.run([PROGRAM, "state", self.checkpoint], capture_output=True, check=False)
        return json.loads(done.stdout or "{}")


class Chaos:
    def __init__(self, kafka: Kafka, folder: Path, seed: int) -> None:
        self.kafka, self.seed = kafka, seed
        self.source = kafka.create_topic(replicas=[[0, 1, 2], [1, 2, 0], [2, 0, 1]])
        windows = "SELECT list(id) AS ids FROM {} GROUP BY id % 5, TUMBLE(ts, INTERVAL 20 SECONDS)"
        self.jobs = [
            Job(kafka, self.source, folder, "copy", "SELECT [id] AS ids FROM {}"),
            Job(kafka, self.source, folder, "windows", windows),
        ]
        self.calm = threading.Event()
        self.tally: Counter[str] = Counter()

    def feed(self) -> None:
        """Some records are late, some are bad, and those with negative ids are aborted."""
        producer = self.kafka.producer({"enable.idempotence": True})
        number = 0
        while not self.calm.wait(0.02):
            for _ in range(20):
                number += 1
                second = 0 if number % 89 == 0 else 1000 + number // 20
                record = {"id": number, "ts": stamp(second)}
                value = f"bad {number}" if number % 97 == 0 else json.dumps(record)
                producer.produce(self.source, value, partition=number % PARTITIONS)
            producer.poll(0)
        for partition in range(PARTITIONS):
            end = json.dumps({"id": 0, "ts": stamp(10**7)})
            producer.produce(self.source, end, partition=partition)
        assert producer.flush(120) == 0

    def feed_aborted(self) -> None:
        settings = {"transactional.id": f"{self.source}-aborts", "transaction.timeout.ms": 3000}
        while not self.calm.wait(2):
            with contextlib.suppress(KafkaException):
                producer = self.kafka.producer(settings)
                producer.init_transactions(10)
                producer.begin_transaction()
                producer.produce(self.source, json.dumps({"id": -1, "ts": stamp(10**7)}))
                producer.flush(10)
                producer.abort_transaction(10)

    def upset_brokers(self) -> None:
        chance = random.Random(self.seed)
        while not self.calm.wait(chance.uniform(1, 5)):
            node = chance.choice(self.kafka.nodes[1:])
            node.kill()
            self.tally["broker_kills"] += 1
            time.sleep(chance.uniform(1, 5))
            node.start()
            wait_until(self.is_in_sync, "the replicas to catch up")
            with contextlib.suppress(KafkaException):
                moved = self.kafka.admin.elect_leaders(ElectionType.PREFERRED).result(30)
                self.tally["leader_moves"] += sum(fault is None for fault in moved.values())

    def is_in_sync(self) -> bool:
        topics = self.kafka.topics().values()
        return all(len(p.isrs) == len(p.replicas) for t in topics for p in t.partitions.values())

    def torment(self, job: Job, kills: int) -> None:
        chance = random.Random(f"{self.seed} {job.checkpoint.name}")
        for number in range(kills):
            with job.start() as process:
                try:
                    if number % 20 == 5:
                        self.pause(job, process, chance)
                    time.sleep(chance.uniform(0, 0.8))
                    job.check_alive(process)
                finally:
                    process.kill()
            self.tally["kills"] += 1

    def pause(self, job: Job, process: subprocess.Popen[bytes], chance: random.Random) -> None:
        """It must then go on by itself."""
        for pauses in (True, False):
            before = job.state().get("snapshot", 0)
            self.await_state(job, process, lambda state, n=before: state.get("snapshot", 0) > n + 2)
            if pauses:
                time.sleep(chance.uniform(0, 0.05))
                process.send_signal(signal.SIGSTOP)
                time.sleep(TIMEOUT_S + 1)
                process.send_signal(signal.SIGCONT)
                self.tally["pauses"] += 1

    @staticmethod
    def await_state(
        job: Job, process: subprocess.Popen[bytes], holds: Callable[[dict[str, int]], bool]
    ) -> None:
        wait_until(lambda: job.check_alive(process) or holds(job.state()), "the job to go on")

    def judge(self, job: Job, given: list[int]) -> None:
        with job.start() as process:
            try:
                self.await_state(job, process, lambda state: state["rows_in"] >= len(given))
            finally:
                process.terminate()
        assert process.returncode == 0, job.log.read_text()[-3000:]
        self.tally["commits"] += job.state()["snapshot"]
        time.sleep(1)  # A commit returns before its markers are written.
        results, bad, late = (read_values(self.kafka, topic) for topic in job.topics.values())
        found = Counter(number for row in results for number in row["ids"])
        found.update(int(letter["record"].split()[1]) for letter in bad)
        found.update(record["id"] for record in late)
        del found[0]
        expected = Counter(number for number in given if number != 0)
        self.tally["lost"] += (expected - found).total()
        self.tally["repeated"] += sum(found[number] > 1 for number in expected)
        self.tally["aborted_but_visible"] += sum(number not in expected for number in found)
        everything = read_topic(self.kafka, job.topics["to"], "read_uncommitted")
        self.tally["aborted_results"] += len(everything) - len(results)

    def run(self, kills: int) -> Counter[str]:
        with ThreadPoolExecutor(5) as pool:
            weather = [pool.submit(f) for f in (self.feed, self.feed_aborted, self.upset_brokers)]
            try:
                for each in [pool.submit(self.torment, job, kills // 2) for job in self.jobs]:
                    each.result()
            finally:
                self.calm.set()
            for each in weather:
                each.result()

        def read_source() -> list[bytes]:
            return [message.value() for message in read_topic(self.kafka, self.source)]

        wait_until(lambda: sum(b'"id": 0' in v for v in read_source()) == PARTITIONS, "the source")
        given = [int(v[4:]) if v.startswith(b"bad") else json.loads(v)["id"] for v in read_source()]
        self.tally["ids"] = len(given) - PARTITIONS
        for job in self.jobs:
            self.judge(job, given)
        return self.tally


def is_exact(tally: Counter[str]) -> bool:
    return tally["lost"] == tally["repeated"] == tally["aborted_but_visible"] == 0


def main() -> None:
    kills, seed = int(sys.argv[1]), int(sys.argv[2]) if len(sys.argv) > 2 else 0
    with (
        tempfile.TemporaryDirectory() as folder,
        Kafka(Path(folder), size=3, settings=SETTINGS) as kafka,
    ):
        tally = Chaos(kafka, Path(folder), seed).run(kills)
    print(json.dumps(tally))
    sys.exit(not is_exact(tally))


if __name__ == "__main__":
    main()
