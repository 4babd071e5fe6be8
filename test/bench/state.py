"""Measures spilling, commits and restarts: python3 test/bench/state.py build/weir FOLDER

It needs 3 GB in the folder, and keeps its inputs there for the next time.
"""

import hashlib
import json
import os
import random
import shutil
import subprocess
import sys
import time
from collections.abc import Iterable
from pathlib import Path

SQL = "SELECT k, count(*) AS n, sum(v) AS total FROM t GROUP BY k"
MIB = 1 << 20


def records(numbers: Iterable[int]) -> str:
    """Each number has a key of its own, and they come in no order."""
    return "".join(f'{{"k":"user-{n * 2654435761 % 2**32}","v":{n % 1000}}}\n' for n in numbers)


def make_input(path: Path, count: int) -> Path:
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.with_suffix(".part").open("w") as file:
            for first in range(0, count, 100_000):
                file.write(records(range(first, first + 100_000)))
        path.with_suffix(".part").rename(path)
    return path


def measure_spilling(weir: str, folder: Path) -> None:
    source, out = make_input(folder / "20m" / "t.ndjson", 20_000_000), folder / "out.ndjson"
    digests = set()
    for budget_mb in (100_000, 64):
        options = ["--state-memory-mb", str(budget_mb), "--spill-dir", str(folder), "--quiet"]
        with out.open("w") as file:
            start = time.monotonic()
            child = subprocess.Popen([weir, "--from", source, *options, SQL], stdout=file)
            _, status, usage = os.wait4(child.pid, 0)
            wall_s = time.monotonic() - start
        assert status == 0
        with out.open("rb") as written:
            digests.add(hashlib.file_digest(written, "sha256").digest())
        print(
            f"20 million groups in {budget_mb} MiB: {wall_s:.1f} s,"
            f" {usage.ru_utime + usage.ru_stime:.1f} s of CPU, {usage.ru_maxrss >> 10} MiB resident"
        )
    out.unlink()
    assert len(digests) == 1, "the answers differ"


class Job:
    def __init__(self, weir: str, folder: Path) -> None:
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        self.weir, self.source = weir, folder / "t.ndjson"
        self.out, self.checkpoint = folder / "out.ndjson", folder / "checkpoint"

    def start(self) -> subprocess.Popen[bytes]:
        places = ["--from", self.source, "--to", self.out, "--checkpoint", self.checkpoint]
        return subprocess.Popen([self.weir, *map(str, places), "--follow", "--quiet", SQL])

    def append(self, numbers: Iterable[int]) -> None:
        with self.source.open("a") as file:
            file.write(records(numbers))

    def wait_for_commit(self, rows_in: int) -> None:
        while True:
            state = subprocess.run(
                [self.weir, "state", self.checkpoint], capture_output=True, check=False
            )
            if state.returncode == 0 and json.loads(state.stdout)["rows_in"] == rows_in:
                return
            time.sleep(0.2)

    def state_bytes_written(self, pid: int) -> int:
        counts = dict(line.split(": ") for line in Path(f"/proc/{pid}/io").read_text().splitlines())
        return int(counts["wchar"]) - self.out.stat().st_size


def measure_commits(weir: str, folder: Path) -> None:
    groups, rounds, chance = 5_000_000, 120, random.Random(1)
    job = Job(weir, folder / "job")
    shutil.copy(make_input(folder / "5m" / "t.ndjson", groups), job.source)
    with job.start() as child:
        job.wait_for_commit(groups)
        time.sleep(10)  # For the last results and compactions.
        state_bytes = sum(path.stat().st_size for path in job.checkpoint.iterdir())
        marks = [job.state_bytes_written(child.pid)]
        for done in range(1, rounds + 1):
            job.append(chance.sample(range(groups), groups // 100))
            job.wait_for_commit(groups + done * groups // 100)
            marks.append(job.state_bytes_written(child.pid))
        time.sleep(10)
        last = job.state_bytes_written(child.pid)
        time.sleep(5)
        idle_bytes = job.state_bytes_written(child.pid) - last
        child.kill()
    costs = sorted(later - earlier for earlier, later in zip(marks, marks[1:], strict=False))
    print(
        f"5 million groups are {state_bytes / MIB:.0f} MiB. A commit of 1% writes"
        f" {costs[rounds // 2] / state_bytes:.1%} at the median, and"
        f" {(last - marks[0]) / rounds / state_bytes:.1%} on average with compaction."
        f" Five idle seconds write {idle_bytes} bytes"
    )
    job.append([12345])
    size, start = job.out.stat().st_size, time.monotonic()
    with job.start() as child:
        while job.out.stat().st_size <= size:
            time.sleep(0.001)
        print(f"After a kill, the first result comes in {time.monotonic() - start:.2f} s")
        child.kill()
    shutil.rmtree(job.source.parent)


if __name__ == "__main__":
    measure_spilling(sys.argv[1], Path(sys.argv[2]))
    measure_commits(sys.argv[1], Path(sys.argv[2]))
