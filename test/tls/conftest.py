"""A CA that the client trusts, and a server's certificate from it."""

import pytest
from certificates import authority, issue


@pytest.fixture(scope="session")
def root():
    return authority("Root")


@pytest.fixture(scope="session")
def ca(root, tmp_path_factory):
    return root.write(tmp_path_factory.mktemp("ca"), "ca")[0]


@pytest.fixture(scope="session")
def leaf(root):
    return issue("Broker", root)
