"""Brokers for the tests. `broker` is shared by the whole session: use fresh topics on it."""

import copy
from collections.abc import Callable, Iterator
from typing import Any

import probing
import pytest
import writing
from fake import FakeBroker, Log
from launcher import Kafka, missing_tools


@pytest.fixture(scope="session")
def new_kafka(tmp_path_factory: pytest.TempPathFactory) -> Callable[..., Kafka]:
    """Makes a cluster of a test's own, to use in a `with`. It takes `Kafka`'s options."""
    if missing := missing_tools():
        pytest.skip(f"NOT TESTED AGAINST REAL KAFKA: {' and '.join(missing)} not found")

    def make(**options: Any) -> Kafka:
        return Kafka(tmp_path_factory.mktemp("kafka"), **options)

    return make


@pytest.fixture(scope="session")
def broker(new_kafka: Callable[..., Kafka]) -> Iterator[Kafka]:
    with new_kafka() as kafka:
        yield kafka


@pytest.fixture
def fake() -> Iterator[Callable[..., FakeBroker]]:
    """Starts a scripted broker with these logs as its partitions."""
    started: list[FakeBroker] = []

    def start(*logs: Log) -> FakeBroker:
        started.append(FakeBroker(*logs))
        return started[-1]

    yield start
    for each in started:
        each.close()


@pytest.fixture
def probe(weir: Any) -> Any:
    """As `weir`, for the Kafka source alone."""
    runner = copy.copy(weir)  # It shares the list of processes to end.
    runner.program = str(probing.PROGRAM)
    return runner


@pytest.fixture
def writer(weir: Any) -> Iterator[Callable[..., writing.Writer]]:
    """Starts the producer and the admin alone, on a cluster and with settings."""
    runner = copy.copy(weir)
    runner.program = str(writing.PROGRAM)
    started: list[writing.Writer] = []

    def start(kafka: Kafka, *settings: str) -> writing.Writer:
        started.append(writing.Writer(runner.start(kafka.address, 100000, *settings)))
        return started[-1]

    yield start
    for each in started:
        assert each.live.wait().status == 0
