"""A state folder that an earlier weir left goes on as one of today's does.

To record a new format's sample, copy what `run_first_half` leaves to a new numbered folder.
"""

import json
import shutil
from pathlib import Path

import pytest

STORED = Path(__file__).parent.parent / "statements" / "stored"
FIRST = {
    "trips": [{"id": 1, "port": "oslo", "kg": 1.5}, {"id": 2, "port": "oslo", "kg": 4.0}],
    "fees": [{"id": 2, "fee": 20}],
    "ships": [{"id": 1, "port": "oslo"}, {"id": 2, "port": "oslo"}],
    "ports": [{"port": "oslo", "land": "NO"}],
}
SECOND = {
    "trips": [{"id": 2, "port": "oslo", "kg": 2.0}],
    "fees": [{"id": 1, "fee": 10}],
    "ships": [{"id": 1, "port": "kiel"}],
    "ports": [],
}


def run(weir, records, at_ms):
    for name, rows in records.items():
        with Path(f"{name}.ndjson").open("a") as file:
            file.writelines(json.dumps({**row, "at_ms": at_ms}) + "\n" for row in rows)
    done = weir("run", STORED / "script.sql", "--state-dir", "state", "--until-caught-up")
    assert done.status == 0, done.stderr
    return {path.name: sorted(path.read_text().splitlines()) for path in Path().glob("*.out")}


def run_first_half(weir):
    return run(weir, FIRST, 1000)


@pytest.mark.parametrize("sample", sorted(STORED.glob("*/")), ids=lambda path: path.name)
def test_each_formats_queries_keep_their_state(weir, tmp_path, monkeypatch, sample):
    (tmp_path / "today").mkdir()
    monkeypatch.chdir(tmp_path / "today")
    half = run_first_half(weir)
    expected = run(weir, SECOND, 5000)
    assert len(expected) == 6
    assert all(len(expected[name]) > len(half[name]) for name in expected)
    monkeypatch.chdir(shutil.copytree(sample, tmp_path / "earlier"))
    assert run(weir, SECOND, 5000) == expected
