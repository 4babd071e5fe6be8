"""Runs libFuzzer programs in slices, until each has had its seconds of CPU.

Each target has a folder under the campaign's home: its grown `corpus`, its `findings`, the `log` of
its last slice, and the `tally.json` of all its slices. So a campaign can be stopped and taken up
again, and a busy machine makes it take longer but never makes it do less.
"""

import argparse
import json
import os
import re
import resource
import signal
import subprocess
import sys
import time
from dataclasses import asdict, dataclass
from pathlib import Path

import borrowed

FUZZ = Path(__file__).parent
SLICE_SECONDS = 120
INPUT_SECONDS_MAX = 10  # Of CPU. libFuzzer's own time-out is by the clock, so it only nominates.
INPUT_CLOCK_SECONDS_MAX = 60
# Deep stacks for each allocation, and a large quarantine, would cost many executions.
FAST_ASAN = {"ASAN_OPTIONS": "malloc_context_size=2:quarantine_size_mb=32"}


@dataclass
class Tally:
    cpu_seconds: float = 0
    executions: int = 0
    edges: int = 0
    new_edges: int = 0  # In the last slice.


class Target:
    def __init__(self, name: str, home: Path) -> None:
        self.name = name
        self.folder = home / name
        self.seeds = FUZZ / "corpus" / name
        self.corpus = self.folder / "corpus"
        self.findings = self.folder / "findings"
        self.log = self.folder / "log"
        self.tally_file = self.folder / "tally.json"
        saved = json.loads(self.tally_file.read_text()) if self.tally_file.exists() else {}
        self.tally = Tally(**saved)

    def prepare(self) -> None:
        self.corpus.mkdir(parents=True, exist_ok=True)
        self.findings.mkdir(exist_ok=True)
        for number, seed in enumerate(borrowed.seeds_of(self.name)):
            (self.corpus / f"borrowed-{number}").write_text(seed)

    def add_slice(self, cpu_seconds: float) -> None:
        log = self.log.read_text(errors="replace")
        edges = [int(count) for count in re.findall(r"(?:INITED|NEW) +cov: (\d+)", log)]
        self.tally.cpu_seconds += cpu_seconds
        self.tally.executions += sum(map(int, re.findall(r"executed_units: (\d+)", log)))
        if edges:
            self.tally.edges, self.tally.new_edges = edges[-1], edges[-1] - edges[0]
        draft = self.tally_file.with_suffix(".draft")
        draft.write_text(json.dumps(asdict(self.tally)))
        draft.replace(self.tally_file)

    def __str__(self) -> str:
        tally = self.tally
        return (
            f"{self.name:16} {tally.cpu_seconds / 60:5.1f} CPU minutes {tally.executions:11,} runs "
            f"{tally.edges:6} edges, {tally.new_edges} of them new in the last slice"
        )


def dictionary_of(name: str) -> str:
    """Joins the dictionaries whose comments name the target."""
    texts = [path.read_text() for path in sorted(FUZZ.glob("dictionaries/*.dict"))]
    own = [text for text in texts if re.search(rf"^# For:.* {name}\b", text, re.M)]
    return "".join(own + [f'"{token}"\n' for token in borrowed.tokens_of(name)])


def still_fails(program: Path, finding: Path) -> bool:
    with subprocess.Popen([program, "-timeout=0", finding], stderr=subprocess.DEVNULL) as replay:
        resource.prlimit(replay.pid, resource.RLIMIT_CPU, (INPUT_SECONDS_MAX, INPUT_SECONDS_MAX))
    return replay.returncode != 0


def open_findings(program: Path, target: Target) -> list[Path]:
    """Those that fail alone. The others were mended or only starved, and join the corpus."""
    for finding in list(target.findings.iterdir()):
        if not still_fails(program, finding):
            finding.replace(target.corpus / finding.name)
    return sorted(target.findings.iterdir())


class Slice:
    def __init__(self, program: Path, target: Target, cpu_seconds: float) -> None:
        self.target = target
        self.cpu_seconds = cpu_seconds
        options = [f"-artifact_prefix={target.findings}/", "-print_final_stats=1", "-print_funcs=0"]
        options += [
            f"-{name}={INPUT_CLOCK_SECONDS_MAX}" for name in ("timeout", "report_slow_units")
        ]
        if tokens := dictionary_of(target.name):
            (target.folder / "dict").write_text(tokens)
            options.append(f"-dict={target.folder / 'dict'}")
        with target.log.open("w") as log:
            command = [program, *options, target.corpus, target.seeds]
            self.process = subprocess.Popen(command, stderr=log, env=FAST_ASAN | dict(os.environ))

    def cpu_seconds_so_far(self) -> float:
        fields = Path(f"/proc/{self.process.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def has_ended(self, is_stopping: bool) -> bool:
        if is_stopping or self.cpu_seconds_so_far() >= self.cpu_seconds:
            os.kill(self.process.pid, signal.SIGUSR1)  # libFuzzer ends after the input in hand.
        pid, status, usage = os.wait4(self.process.pid, os.WNOHANG)
        if pid != 0:
            self.process.returncode = os.waitstatus_to_exitcode(status)
            self.target.add_slice(usage.ru_utime + usage.ru_stime)
        return pid != 0


class Campaign:
    def __init__(self, programs: dict[Target, Path], cpu_seconds: float) -> None:
        self.programs = programs
        self.cpu_seconds = cpu_seconds
        self.failures: dict[Target, list[Path]] = {}
        self.slices: list[Slice] = []
        self.is_stopping = False

    def stop(self, *_: object) -> None:
        self.is_stopping = True

    def waiting(self) -> list[Target]:
        """The targets that are owed time and can use it, the least served first."""
        apart = {*self.failures, *(each.target for each in self.slices)}
        owed = [each for each in self.programs if each.tally.cpu_seconds < self.cpu_seconds]
        return sorted(set(owed) - apart, key=lambda each: (each.tally.cpu_seconds, each.name))

    def judge(self, target: Target, has_failed: bool = False) -> None:
        """`has_failed` stands even if no input repeats the failure."""
        findings = open_findings(self.programs[target], target)
        if findings or has_failed:
            self.failures[target] = findings
            print(f"FAILED {target.name}: see {target.log}", *findings, sep="\n  ", flush=True)

    def reap(self) -> None:
        for ended in [each for each in self.slices if each.has_ended(self.is_stopping)]:
            self.slices.remove(ended)
            print(ended.target, flush=True)
            is_timeout = any(ended.target.findings.glob("timeout-*"))
            has_failed = ended.process.returncode != 0 and not is_timeout and not self.is_stopping
            self.judge(ended.target, has_failed)

    def run(self, jobs: int) -> None:
        for target in self.programs:
            target.prepare()
            self.judge(target)
        while self.slices or (self.waiting() and not self.is_stopping):
            for target in [] if self.is_stopping else self.waiting()[: jobs - len(self.slices)]:
                owed = self.cpu_seconds - target.tally.cpu_seconds
                seconds = min(max(owed, 1), SLICE_SECONDS)
                self.slices.append(Slice(self.programs[target], target, seconds))
            time.sleep(0.25)
            self.reap()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--home", type=Path, required=True)
    parser.add_argument("--seconds", type=float, required=True)
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("programs", type=Path, nargs="+", metavar="fuzz-NAME")
    options = parser.parse_args()
    programs = {
        Target(program.name.removeprefix("fuzz-"), options.home): program
        for program in options.programs
    }
    campaign = Campaign(programs, options.seconds)
    signal.signal(signal.SIGINT, campaign.stop)
    signal.signal(signal.SIGTERM, campaign.stop)
    campaign.run(options.jobs)
    short = [each for each in programs if each.tally.cpu_seconds < options.seconds]
    print(f"{len(programs) - len(short)} of {len(programs)} have had {options.seconds:g} s of CPU")
    for target in campaign.failures:
        print(f"FAILED {target.name}")
    return 1 if short or campaign.failures else 0


if __name__ == "__main__":
    sys.exit(main())
