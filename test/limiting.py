"""Tries limits of docs/limits.md, each at its last value that works and its first that is refused.

Each run has a cap on memory and on processor time. The sanitizers cannot work under the first, so
this is the release build.
"""

import re
import resource
import subprocess

import pytest
from program import PATIENCE_S, ROOT, checked, environment

KIB, MIB, GIB = 1 << 10, 1 << 20, 1 << 30
STREAM = "CREATE STREAM t (a INT) WITH (PATH='t.json', VALUE_FORMAT='JSON');"


class Limits:
    """A decorator for functions that give the words and the files of a run of some size."""

    def __init__(self, **caps):
        self.cases, self.caps = [], caps

    def __call__(self, row, most, refusal, step=1, warns=False):
        """`row` starts the limit's row in the manual. Past one that `warns`, the run goes on."""

        def note(make):
            self.cases.append(pytest.param(row, most, refusal, step, warns, make, id=make.__name__))

        return note

    def test(self):
        @pytest.mark.parametrize(("row", "most", "refusal", "step", "warns", "make"), self.cases)
        def run(tmp_path, row, most, refusal, step, warns, make):
            manual = (ROOT / "docs/limits.md").read_text().splitlines()
            [line] = [line for line in manual if line.startswith(f"| {row}")]
            units = {"KiB": KIB, "MiB": MIB, "GiB": GIB}
            sizes = [f"{most:,}", *(f"{most / unit:,g} {name}" for name, unit in units.items())]
            assert any(size in line for size in sizes)
            below = capped(tmp_path, *make(most), **self.caps)
            assert below.status == 0 and not (warns and below.events("warning")), below.stderr
            above = capped(tmp_path, *make(most + step), **self.caps)
            [complaint] = above.events("warning") if warns else [above.error]
            assert re.search(refusal, complaint["message"])

        return run


def capped(folder, words, files, memory_bytes=GIB, cpu_seconds=20):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (memory_bytes, memory_bytes))
        resource.setrlimit(resource.RLIMIT_CPU, (cpu_seconds, cpu_seconds))

    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data.encode() if isinstance(data, str) else data)
    done = subprocess.run(
        [ROOT / "build/weir", *words],
        cwd=folder,
        env=environment({"WEIR_WORKERS": "2"}),
        preexec_fn=cap,
        capture_output=True,
        timeout=PATIENCE_S + 2 * cpu_seconds,
        check=False,
    )
    for name in files:
        (folder / name).unlink()
    return checked(done.returncode, done.stdout.decode(), done.stderr.decode())


def select(expression):
    return [f"SELECT ({expression}) IS NULL AS nothing"], {}


def reading(name, data, *words, sql="SELECT count(*) FROM t", **others):
    return ["--from", name, *words, sql], {name: data, **others}


def statements(text):
    return ["run", "s.sql", "--until-caught-up"], {"s.sql": text, "t.json": '{"a":1}\n'}


def padded(start, size, end=""):
    return start + " " * (size - len(start) - len(end)) + end
