"""Fails each allocation and each file operation of many jobs in turn.

    trials.py [--repeats] [PART OF A NAME]

Calls are told apart by their site, which is their innermost callers. A site that is called again
and again fails at a few of its turns; with --repeats, a file operation fails at every one.

A trial passes if the run gives the whole answer all the same, or exits with status 1 and an error
that gives the reason. The sanitizers must find nothing, and a job with a checkpoint, run again,
must end with each result exactly once. A server may instead tell the reason to its client or its
log and go on; with no memory for a reply, it may hang up.
"""

import argparse
import collections
import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import jobs
from jobs import Job
from launcher import Kafka
from program import PATIENCE_S, ROOT, environment
from serving import Client, eventually, free_port
from visits import TurnedAwayError, Visitor

PROGRAM = ROOT / "build/sanitize/weir-with-faults"
REASONS = {
    "memory": "out of memory|Cannot allocate memory|it hung up",
    "file": "Input/output error",
}
COMPLAINT = r'^(?:{"error"|FAIL .*\n)'  # The second is how `weir test` reports a case.
ANY_REASON = "|".join(REASONS.values())
LISTENING = '{"server":|OUT_OF_MEMORY'  # The second stands in for a line that could not be made.


@dataclass(frozen=True)
class Fault:
    kind: str
    site: str
    turn: int
    lasts: bool = False

    def __str__(self) -> str:
        return f"{self.site} {self.turn} {'on' if self.lasts else 'once'}"


class Bench:
    """A job's files in a folder of their own, as a context manager."""

    def __init__(self, job: Job) -> None:
        self.job, self.name, self.scratch = job, jobs.new_name(), tempfile.TemporaryDirectory()
        self.folder, self.log = Path(self.scratch.name, "job"), Path(self.scratch.name, "log")
        self.folder.mkdir()
        for name, data in job.files.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_bytes(data)

    def __enter__(self) -> "Bench":
        return self

    def __exit__(self, *_: object) -> None:
        self.scratch.cleanup()

    def run(self, **variables: object) -> subprocess.CompletedProcess[str]:
        words = [PROGRAM, *(word.replace("TRIAL", self.name) for word in self.job.words)]
        variables["ASAN_OPTIONS"] = "report_globals=0"  # Fencing those takes longer than the job.
        names = environment({name: str(value) for name, value in variables.items()})
        options = {"capture_output": True, "errors": "replace", "timeout": PATIENCE_S}
        try:
            if self.job.visit is not None:
                return self.serve(words, names)
            return subprocess.run(words, cwd=self.folder, env=names, check=False, **options)
        except subprocess.TimeoutExpired as hang:
            return subprocess.CompletedProcess(words, -1, "", f"it hung: {hang.stderr!r}")

    def serve(self, words: list[str], names: dict[str, str]) -> subprocess.CompletedProcess[str]:
        """A server that turns its visitor away counts as having ended with what it said."""
        log, rows, refusal = Path(self.scratch.name, "stderr"), [], None
        port = free_port()
        words = [*words, f"--listen=127.0.0.1:{port}"]
        with log.open("w") as stream:
            server = subprocess.Popen(words, cwd=self.folder, env=names, stderr=stream)

        def find(pattern: str) -> re.Match[str] | None:
            return re.search(pattern, log.read_text(errors="replace"))

        try:
            eventually(lambda: find(LISTENING) or server.poll() is not None)
            if find(LISTENING):
                authority = str(self.folder / "ca.pem") if "ca.pem" in self.job.files else None
                visitor = Visitor(
                    Client(port, authority),
                    lambda: bool(find(ANY_REASON)) or server.poll() is not None,
                )
                try:
                    rows = self.job.visit(visitor, self.name)
                except TurnedAwayError as fault:
                    refusal = str(fault)
            server.terminate()
            status = server.wait(PATIENCE_S)
        except (AssertionError, TimeoutError, subprocess.TimeoutExpired):
            server.kill()
            server.wait()
            raise subprocess.TimeoutExpired(words, PATIENCE_S, stderr=log.read_text()) from None
        said = log.read_text(errors="replace")
        if refusal is not None and status in (0, 1):
            told = refusal or (match[0] if (match := find(ANY_REASON)) else "it hung up")
            status, said = 1, f"{said}{json.dumps({'error': told})}\n"
        return subprocess.CompletedProcess(words, status, "\n".join(map(json.dumps, rows)), said)

    def answer(self, output: str) -> list[list[str]]:
        sinks = sorted([*self.folder.glob("out.*"), *self.folder.glob("*.out")])
        texts = [output, *(path.read_text(errors="replace") for path in sinks)]
        return [*(sorted(text.splitlines()) for text in texts), self.job.read_sink(self.name)]


class Subject:
    """A job, with its answer and the number of calls from each site when nothing fails."""

    def __init__(self, job: Job) -> None:
        self.job = job
        with Bench(job) as bench:
            done = bench.run(FAULT_LOG=bench.log)
            assert done.returncode == 0, f"{job.name}: {done.stderr}"
            self.answer = bench.answer(done.stdout)
            self.calls = collections.Counter(bench.log.read_text().splitlines())

    def faults(self, tried: set[str], repeats: bool) -> Iterator[Fault]:
        """What other jobs have `tried` is left out, unless it may damage this one's checkpoint."""
        for line, count in sorted(self.calls.items()):
            kind, site = line.split()
            is_new, middle = line not in tried, (count + 1) // 2
            if kind == "memory" and is_new:
                yield Fault(kind, site, 1)
                if count > 1 or repeats:
                    yield Fault(kind, site, count, lasts=True)
            elif kind == "file" and (is_new or self.job.resumes):
                if is_new or repeats:
                    yield Fault(kind, site, 1, lasts=True)
                few = sorted({1, middle, count}) if is_new else [middle]
                for turn in range(1, count + 1) if repeats else few:
                    yield Fault(kind, site, turn)

    def judge(self, fault: Fault) -> str:
        """Gives "missed" if the call never came, "borne", "reported", or else what went wrong."""
        with Bench(self.job) as bench:
            done = bench.run(FAULT=fault, FAULT_LOG=bench.log)
            if done.returncode == 0:
                if bench.answer(done.stdout) != self.answer:
                    return f"status 0 with another answer\n{done.stdout[:500]}{done.stderr}"
                return "borne" if bench.log.read_text() else "missed"
            told = re.search(f"{COMPLAINT}.*({REASONS[fault.kind]})", done.stderr, re.MULTILINE)
            if done.returncode != 1 or not told:
                return f"status {done.returncode}\n{done.stderr}"
            if self.job.resumes and jobs.files_of(bench.folder) != self.job.files:
                again = bench.run()
                if again.returncode != 0 or bench.answer(again.stdout) != self.answer:
                    return f"not the whole answer when run again\n{done.stderr}{again.stderr}"
            return "reported"


def plan(every_job: Iterable[Job], repeats: bool = False) -> Iterator[tuple[Subject, Fault]]:
    tried: set[str] = set()
    for job in every_job:
        subject = Subject(job)
        for fault in subject.faults(tried, repeats):
            yield subject, fault
        tried |= subject.calls.keys()


def attempt(trial: tuple[Subject, Fault]) -> str:
    subject, fault = trial
    outcome = subject.judge(fault)
    if outcome in ("missed", "borne", "reported"):
        return outcome
    print(f"FAILED {subject.job.name}, {fault.kind}, FAULT='{fault}': {outcome}", flush=True)
    return "failed"


def hold(trials: Iterable[tuple[Subject, Fault]]) -> collections.Counter[str]:
    with ThreadPoolExecutor(2 * (os.cpu_count() or 1)) as pool:  # Servers mostly wait.
        return collections.Counter(pool.map(attempt, trials))


def main(only: str, repeats: bool) -> int:
    with tempfile.TemporaryDirectory() as folder, Kafka(Path(folder)) as kafka:
        every_job = [*jobs.with_files(), *jobs.other_verbs(), *jobs.servers()]
        every_job += [*jobs.with_kafka(kafka), *jobs.sql_cases()]
        trials = list(plan((job for job in every_job if only in job.name), repeats))
        sites = collections.Counter(kind for kind, _ in {(f.kind, f.site) for _, f in trials})
        print(f"{sites['memory']} sites that allocate, {sites['file']} that use files", flush=True)
        outcomes = hold(trials)
    print(
        ", ".join(f"{outcomes[each]} {each}" for each in ("reported", "borne", "missed", "failed"))
    )
    return int(outcomes["failed"] > 0 or outcomes["reported"] == 0)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("only", nargs="?", default="")
    parser.add_argument("--repeats", action="store_true")
    sys.exit(main(**vars(parser.parse_args())))
