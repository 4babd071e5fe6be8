"""Runs the program for tests. WEIR_PROGRAM names it; the default is the sanitized build."""

import contextlib
import json
import os
import queue
import signal
import subprocess
import threading
import time
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PROGRAM = str(ROOT / os.environ.get("WEIR_PROGRAM", "build/sanitize/weir"))
PATIENCE_S = 60  # Only a hang waits this long; no test passes by being quick.
SANITIZER_STATUS = 99


def environment(extra):
    names = {k: v for k, v in os.environ.items() if not k.startswith(("WEIR_", "UBIK_"))}
    names |= extra
    for options in ("ASAN_OPTIONS", "UBSAN_OPTIONS", "TSAN_OPTIONS"):
        names[options] = f"exitcode={SANITIZER_STATUS}:{names.get(options, '')}"
    return names


def open_files(process):
    """What its descriptors lead to. Those that close meanwhile are left out."""
    names = []
    for link in Path(f"/proc/{process.pid}/fd").iterdir():
        with contextlib.suppress(FileNotFoundError):
            names.append(os.readlink(link))
    return names


@dataclass
class Result:
    status: int
    stdout: str
    stderr: str

    @property
    def rows(self):
        assert self.status == 0, self.stderr
        return [json.loads(line) for line in self.stdout.split("\n") if line]

    def events(self, kind):
        """The lines of standard error of one kind: status, stats, warning, progress or error."""
        lines = [json.loads(line) for line in self.stderr.split("\n") if line]
        return [line[kind] for line in lines if kind in line]

    @property
    def stats(self):
        return self.events("stats")[-1]

    @property
    def error(self):
        assert self.status != 0, self.stdout
        return self.events("error")[-1]


def checked(status, stdout, stderr):
    crashes = (SANITIZER_STATUS, -signal.SIGABRT, -signal.SIGSEGV)
    assert status not in crashes, stderr
    return Result(status, stdout, stderr)


class Live:
    """A running query, whose lines are read as they come."""

    def __init__(self, command, env):
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, env=env)
        self.output, self.log, self.log_so_far = queue.Queue(), queue.Queue(), []
        self.readers = [
            threading.Thread(target=self.pump, args=pair, daemon=True)
            for pair in ((self.process.stdout, self.output), (self.process.stderr, self.log))
        ]
        for reader in self.readers:
            reader.start()

    @staticmethod
    def pump(stream, lines):
        with stream:
            for line in stream:
                lines.put(line.decode())
        lines.put("")

    def send(self, *records):
        self.process.stdin.write("".join(json.dumps(r) + "\n" for r in records).encode())
        self.process.stdin.flush()

    def row(self):
        line = self.output.get(timeout=PATIENCE_S)
        assert line, f"the query ended: {self.wait().stderr}"
        return json.loads(line)

    def rows(self, count):
        return [self.row() for _ in range(count)]

    def event(self, kind):
        """Waits for the next line of this kind on standard error."""
        while line := self.log.get(timeout=PATIENCE_S):
            self.log_so_far.append(line)
            if kind in (event := json.loads(line)):
                return event[kind]
        raise AssertionError(f"the query ended with no {kind}: {''.join(self.log_so_far)}")

    def wait(self):
        """Ends standard input. The result has the rows not yet taken, and all of standard error."""
        self.process.stdin.close()
        status = self.process.wait(timeout=PATIENCE_S)
        for reader in self.readers:
            reader.join()
        log = "".join([*self.log_so_far, *self.log.queue])
        return checked(status, "".join(self.output.queue), log)

    def catches(self, number):
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.partition("SigCgt:")[2].split()[0], 16) >> (number - 1) & 1

    def stop(self, number=signal.SIGTERM):
        """Waits for a new process to set its handler, without which the signal would kill it."""
        deadline = time.monotonic() + PATIENCE_S
        while number != signal.SIGKILL and self.process.poll() is None and not self.catches(number):
            assert time.monotonic() < deadline, "it never set its handler"
            time.sleep(0.002)
        self.process.send_signal(number)
        self.process.wait(timeout=PATIENCE_S)
        return self.wait()


class Weir:
    program = PROGRAM

    def __init__(self):
        self.started = []

    def __call__(self, *arguments, stdin=b"", env=None, timeout=PATIENCE_S):
        """Runs the program to its end."""
        done = subprocess.run(
            [self.program, *map(str, arguments)],
            input=stdin.encode() if isinstance(stdin, str) else stdin,
            capture_output=True,
            env=environment(env or {}),
            timeout=timeout,
            check=False,
        )
        return checked(done.returncode, done.stdout.decode(), done.stderr.decode())

    def start(self, *arguments, env=None):
        self.started.append(Live([self.program, *map(str, arguments)], environment(env or {})))
        return self.started[-1]
