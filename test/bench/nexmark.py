"""Nexmark from topic to topic, exactly once, beside Flink SQL: nexmark.py WEIR FOLDER [QUERY...]

Needs kcat and GNU time. It fails unless the two give the same rows.
"""

import argparse
import statistics
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from auctions.engines import Job, flink_command, weir_command
from auctions.events import Events
from auctions.queries import QUERIES, Query
from launcher import Kafka
from usage import run_metered, topic_digest

PARTITIONS, WEIR_ROUNDS = 4, 3
# Flink's snapshots of the heap are whole, so it is let take fewer.
WEIR_COMMIT_INTERVAL_MS, FLINK_COMMIT_INTERVAL_MS = 1000, 10_000
# Each record picks its partition, so that all of them advance through time together.
LOADING_SETTINGS = ["enable.idempotence=true", "sticky.partitioning.linger.ms=0", "linger.ms=20"]


def load(kafka: Kafka, events: Events, kind: str, folder: Path) -> str:
    topic = f"{kind}_{events.count}"
    if topic not in kafka.topics():
        kafka.create_topic(topic, PARTITIONS)
        events.write(kind, lines := folder / f"{topic}.ndjson")
        producer = ["kcat", "-P", "-b", kafka.address, "-t", topic, "-l", lines]
        subprocess.check_call([*producer, *(f"-X{setting}" for setting in LOADING_SETTINGS)])
        lines.unlink()
    return topic


@dataclass
class Outcome:
    cpu_s: float
    resident_mib: float
    rows: int
    digest: int


@dataclass
class Trial:
    kafka: Kafka
    query: Query
    count: int
    folder: Path

    def events(self) -> Events:
        """People and auctions are so few that a query of them alone is given more events."""
        return Events(self.count if "bid" in self.query.reads else 5 * self.count)

    def prepare(self, events: Events, commit_interval_ms: int) -> Job:
        topics = {kind: load(self.kafka, events, kind, self.folder) for kind in self.query.reads}
        sink = self.kafka.create_topic(partitions=PARTITIONS)
        return Job(self.query, self.kafka, topics, sink, self.folder, commit_interval_ms)

    def read_back(self, jobs: list[Job]) -> tuple[int, int]:
        """The last job's results."""
        digest = topic_digest(self.kafka, jobs[-1].sink, self.folder, self.query.compared)
        for job in jobs:
            self.kafka.delete_topic(job.sink)
        return digest

    def run_weir(self, weir: str) -> Outcome:
        jobs = [self.prepare(self.events(), WEIR_COMMIT_INTERVAL_MS) for _ in range(WEIR_ROUNDS)]
        usages = [run_metered(weir_command(weir, job)) for job in jobs]
        cpu_s = statistics.median(usage.cpu_s for usage in usages)
        return Outcome(cpu_s, max(usage.resident_mib for usage in usages), *self.read_back(jobs))

    def run_flink(self) -> Outcome:
        """A first job, a tenth the size, starts and warms the JVM. Compiling is not counted."""
        sizes = Events(self.events().count // 10), self.events()
        jobs = [self.prepare(events, FLINK_COMMIT_INTERVAL_MS) for events in sizes]
        usage = run_metered(flink_command(*jobs))
        cpu_s, compiling_s = map(float, usage.output.split()[-2:])
        return Outcome(cpu_s - compiling_s, usage.resident_mib, *self.read_back(jobs))

    def judge(self, ours: Outcome, theirs: Outcome) -> str:
        if (ours.rows, ours.digest) != (theirs.rows, theirs.digest) or ours.rows == 0:
            raise RuntimeError(f"weir's {ours.rows:,} rows are not Flink's {theirs.rows:,}")
        rows = sum(self.events().count_of(kind) for kind in self.query.reads)
        return (
            f"{rows:,} rows in, {ours.rows:,} out: {rows / ours.cpu_s:,.0f} a CPU second in"
            f" {ours.resident_mib:.0f} MiB; Flink {rows / theirs.cpu_s:,.0f} in"
            f" {theirs.resident_mib:.0f} MiB; {theirs.cpu_s / ours.cpu_s:.1f} times the speed in"
            f" 1/{theirs.resident_mib / ours.resident_mib:.0f} of the memory"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("weir")
    parser.add_argument("folder", type=Path)
    parser.add_argument("queries", nargs="*", default=list(QUERIES))
    parser.add_argument("--events", type=int, default=5_000_000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=options.folder) as scratch:
        folder = Path(scratch).resolve()
        with Kafka(folder) as kafka:
            for name in options.queries:
                trial = Trial(kafka, QUERIES[name], options.events, folder)
                verdict = trial.judge(trial.run_weir(options.weir), trial.run_flink())
                print(f"{name}, {verdict}", flush=True)


if __name__ == "__main__":
    main()
