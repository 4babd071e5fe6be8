"""Checks of what `make dist` and `make install` give. `make test` leaves them out."""

import subprocess

import pytest
from program import ROOT


@pytest.fixture(scope="session")
def installed(tmp_path_factory):
    """The prefix of the ordinary build, staged under DESTDIR."""
    stage = tmp_path_factory.mktemp("stage")
    subprocess.run(
        ["make", "-s", "install", f"DESTDIR={stage}", "PREFIX=/opt/w"], cwd=ROOT, check=True
    )
    return stage / "opt/w"
