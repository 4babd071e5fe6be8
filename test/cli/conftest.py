"""Servers for the tests."""

import pytest
from serving import Served


@pytest.fixture
def data(tmp_path):
    (tmp_path / "data").mkdir()
    return tmp_path / "data"


@pytest.fixture
def serve(weir, tmp_path, data):
    """Starts `weir serve` over files. One that is left running must then stop cleanly."""
    started = []

    def start(*arguments):
        places = ["--data-dir", data, "--state-dir", tmp_path / "state"]
        started.append(Served(weir, *places, "--commit-interval", "20ms", *arguments))
        return started[-1]

    yield start
    for server in started:
        if server.live.process.poll() is None:
            result = server.live.stop()
            assert result.status == 0, result.stderr
