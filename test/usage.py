"""For benchmarks beside other programs: what a process used, and which rows it wrote."""

import subprocess
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import duckdb
from launcher import Kafka


@dataclass(order=True)
class Usage:
    wall_s: float
    cpu_s: float
    resident_mib: float
    output: str


def run_metered(command: Sequence[str], into: IO[bytes] | None = None) -> Usage:
    """Through GNU time, since a child of this process would inherit its peak of memory.

    Standard output is returned, unless it goes `into` a file.
    """
    with tempfile.NamedTemporaryFile("r") as report:
        meter = ["time", "--format=%U %S %M", f"--output={report.name}"]
        start = time.monotonic()
        done = subprocess.run([*meter, *command], stdout=into or subprocess.PIPE, check=True)
        wall_s, output = time.monotonic() - start, (done.stdout or b"").decode()
        user_s, system_s, resident_kib = map(float, report.read().split())
    return Usage(wall_s, user_s + system_s, resident_kib / 1024, output)


def topic_digest(kafka: Kafka, topic: str, folder: Path, query: str) -> tuple[int, int]:
    """The number of rows that a query gives, and a hash of them in any order.

    Its table `result` is the topic's committed records, as kcat reads them.
    """
    with tempfile.NamedTemporaryFile(dir=folder) as dump:
        reader = ["kcat", "-C", "-b", kafka.address, "-t", topic, "-e", "-q"]
        settings = ["-Xisolation.level=read_committed", "-Xqueued.min.messages=1000000"]
        subprocess.check_call([*reader, *settings], stdout=dump)
        table = f"WITH result AS (FROM read_ndjson('{dump.name}'))"
        rows = f"{table} SELECT count(*), sum(hash(each)) FROM ({query}) AS each"
        [(count, digest)] = duckdb.sql(rows).fetchall()
    return count, digest
