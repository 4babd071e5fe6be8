"""Real brokers for the tests. `broker` is shared by the whole session: use fresh topics on it."""

import os
from collections.abc import Callable, Iterator
from typing import Any

import pytest
from launcher import Kafka, missing_tools


@pytest.fixture(scope="session")
def new_kafka(tmp_path_factory: pytest.TempPathFactory) -> Callable[..., Kafka]:
    """Makes a cluster of a test's own, to use in a `with`. It takes `Kafka`'s options."""
    if missing := missing_tools():
        reason = f"NOT TESTED AGAINST REAL KAFKA: {' and '.join(missing)} not found"
        if os.environ.get("CI") == "true":
            pytest.fail(reason)
        pytest.skip(reason)

    def make(**options: Any) -> Kafka:
        return Kafka(tmp_path_factory.mktemp("kafka"), **options)

    return make


@pytest.fixture(scope="session")
def broker(new_kafka: Callable[..., Kafka]) -> Iterator[Kafka]:
    with new_kafka() as kafka:
        yield kafka
