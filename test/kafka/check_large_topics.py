"""Kafka's limits whose edges take too much for `make test`. `make limits` runs them."""

import uuid

import pytest
from batches import GZIP, batch, record
from confluent_kafka.admin import NewTopic
from fake import Log
from launcher import wait_until
from limiting import GIB, MIB, capped, padded, reading
from registry_double import Registry
from sharing import owners
from writing import RefusedError

ROOMY = {"max.message.bytes": str(100 * MIB)}


def test_a_batch_may_unpack_to_64_mib(fake, tmp_path):
    def read(size):
        only = record(0, padded('{"a":1', size - 13, "}").encode())
        assert len(only) == size
        uri = fake(Log([batch(0, [only], attributes=GZIP)])).uri
        return capped(tmp_path, ["--from", uri, "FROM t"], {})

    assert read(64 * MIB).rows == [{"a": 1}]
    assert "decompressed.batch.max.bytes" in read(64 * MIB + 1).error["hint"]


def test_a_message_may_have_64_mib(broker, tmp_path):
    uri = broker.uri(broker.create_topic(config=ROOMY))

    def write(size):
        sql = f"SELECT repeat('x', {size - 8}) AS a FROM t"
        return capped(tmp_path, *reading("t.json", '{"a":1}\n', "--to", uri, sql=sql))

    assert write(64 * MIB).status == 0
    assert "exceeds the limit of 67108864" in write(64 * MIB + 1).error["message"]
    words = ["--from", uri, "-X", f"decompressed.batch.max.bytes={65 * MIB}"]
    sql = f"SELECT strlen(a) AS size FROM {uri.rpartition('/')[2]}"
    assert capped(tmp_path, [*words, sql], {}).rows == [{"size": 64 * MIB - 8}]


@pytest.mark.parametrize(("form", "most"), [("JSON", 4 * GIB), ("PROTOBUF", 2 * GIB)])
def test_the_messages_of_one_batch_have_a_limit(broker, tmp_path, form, most):
    """The 128 rows share their text, so only their messages are large."""
    uri = broker.uri(broker.create_topic(config=ROOMY))

    def write(size):
        words = ["--to", uri, "--value-format", form, "--schema-registry", registry.url]
        words += ["-X", "compression.type=zstd"]
        run = reading(
            "t.json", '{"a":1}\n' * 128, *words, sql=f"SELECT repeat('x', {size}) AS a FROM t"
        )
        return capped(tmp_path, *run, memory_bytes=18 * GIB, cpu_seconds=120)

    with Registry() as registry:
        below = write(most // 128 - 16)
        assert below.status == 0, below.stderr
        assert f"{most // GIB} GiB" in write(most // 128).error["message"]


def test_a_pattern_may_match_1000_topics(new_kafka, tmp_path):
    with new_kafka() as kafka:
        topics = [NewTopic(f"t.{at}", 1) for at in range(999)]
        for made in kafka.admin.create_topics(topics).values():
            made.result()
        kafka.produce(kafka.create_topic("t.999"), ['{"a":1}'])
        words = ["--from", kafka.uri("t.*"), "FROM t"]
        assert capped(tmp_path, words, {}).rows == [{"a": 1}]
        kafka.create_topic("t.1000")
        assert "more than 1000 topics" in capped(tmp_path, words, {}).error["message"]


def test_a_group_may_have_256_members(writer, broker):
    group, topic = uuid.uuid4().hex, broker.create_topic()
    members = [writer(broker, "heartbeat.interval.ms=1000") for _ in range(257)]

    def join(member):
        member("join", group, topic, 1, "a")

    def count_refused():
        refused = 0
        for member in members:
            try:
                owners(member)
            except RefusedError as refusal:
                assert "more than 256 members" in str(refusal)
                refused += 1
        return refused

    def count_seated():
        described = broker.admin.describe_consumer_groups([group])[group].result()
        return len(described.members) if described.state.name == "STABLE" else 0

    for member in members[:256]:
        join(member)
    wait_until(lambda: count_seated() == 256, "256 members")
    assert all(owners(member) == "a" for member in members[:256])
    join(members[256])
    wait_until(count_refused, "a refusal")
    assert count_refused() == 1
