"""The fixtures that every suite has."""

import json
import os

import pytest
from program import Weir


@pytest.fixture
def weir():
    runner = Weir()
    yield runner
    for live in runner.started:
        live.process.kill()
        live.process.wait()


@pytest.fixture
def jsonl(tmp_path):
    """Writes records to NAME.ndjson and returns the path. Text is written as it is."""

    def write(name, records):
        path = tmp_path / f"{name}.ndjson"
        path.write_text(
            "".join((r if isinstance(r, str) else json.dumps(r)) + "\n" for r in records)
        )
        return path

    return write


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI") == "true":
        report.outcome = "failed"
        report.longrepr = f"a skip is a failure under CI=true: {report.longrepr}"
    return report
