"""Reading from real Kafka what other clients wrote."""

import itertools
import random
import subprocess
import time

import pytest
from confluent_kafka import TopicPartition
from confluent_kafka.admin import (
    AlterConfigOpType,
    ConfigEntry,
    ConfigResource,
    NewPartitions,
)
from launcher import wait_until
from probing import offsets, records, until, values

CODECS = ["none", "gzip", "snappy", "lz4", "zstd"]


def numbers(start, end, **arguments):
    return [{"value": str(n), **arguments} for n in range(start, end)]


def texts(count):
    """Partly compressible, and far more than one 64 KB block."""
    generator = random.Random(count)
    return [f"{n} {'la' * (n % 50)} {generator.randbytes(20).hex()}" for n in range(count)]


def transactional(broker, name):
    producer = broker.producer({"transactional.id": name})
    producer.init_transactions()
    return producer


def write(producer, topic, value):
    producer.produce(topic, value, partition=0)
    producer.flush()


@pytest.mark.parametrize("codec", CODECS)
def test_librdkafka_codecs(probe, broker, codec):
    topic, written = broker.create_topic(), texts(5000)
    broker.produce(topic, written, {"compression.type": codec, "linger.ms": 200})
    assert values(probe(broker.uri(topic)).rows) == written
    assert values(probe(broker.uri(topic), "start=0:50", "end=0:70").rows) == written[50:70]


def test_java_codecs_in_one_log(probe, broker):
    """Java frames snappy as xerial does, and gives zstd frames no size."""
    topic, written = broker.create_topic(), texts(3000)
    broker.run_java("Produce.java", topic, *CODECS, stdin="\n".join(written))
    assert values(probe(broker.uri(topic)).rows) == written * len(CODECS)


def test_the_topics_codec_may_change(probe, broker):
    topic = broker.create_topic()
    for codec in CODECS[1:]:
        change = ConfigEntry("compression.type", codec, incremental_operation=AlterConfigOpType.SET)
        resource = ConfigResource("topic", topic, incremental_configs=[change])
        broker.admin.incremental_alter_configs([resource])[resource].result()
        broker.produce(topic, texts(100))
    assert values(probe(broker.uri(topic)).rows) == texts(100) * 4


def test_a_batch_that_expands_past_the_cap_is_named(probe, broker):
    topic = broker.create_topic()
    settings = {"compression.type": "zstd", "message.max.bytes": 200_000_000}
    broker.produce(topic, ["a" * 999_000], settings)
    broker.produce(topic, ["a" * 100_000_000], settings)
    error = probe(broker.uri(topic)).error
    assert error["code"] == "LIMIT_EXCEEDED" and "partition 0, offset 1" in error["message"]
    assert "decompressed.batch.max.bytes" in error["hint"]
    lines = probe(broker.uri(topic), "end=0:1", "decompressed.batch.max.bytes=999020").rows
    assert values(lines) == ["a" * 999_000]


def test_null_is_not_empty(probe, broker):
    topic = broker.create_topic()
    headers = [("a", b"1"), ("b", None), ("a", b""), ("__value_schema_id", b"\x01id")]
    written = list(itertools.product([None, "", "k"], [None, "", "v"], [[], headers]))
    broker.produce(topic, [{"key": k, "value": v, "headers": h} for k, v, h in written])
    shown = [[name, value if value is None else value.decode()] for name, value in headers]
    expected = [(k, v or "", shown if h else [], "\x01id" if h else "") for k, v, h in written]

    def read(*options):
        lines = records(probe(broker.uri(topic), *options).rows)
        assert {line["topic"] for line in lines} == {topic}
        return [(r["key"], r["value"], r["headers"], r.get("schema_id", "")) for r in lines]

    assert read("tombstones") == expected
    # Under a schema's id, an empty value is a Protobuf message of zeros.
    kept = [value or (value == "" and named) for _, value, named in written]
    assert read() == list(itertools.compress(expected, kept))


def test_append_time_replaces_the_producers(probe, broker):
    topic = broker.create_topic(config={"message.timestamp.type": "LogAppendTime"})
    before = int(time.time() * 1000)
    broker.produce(topic, numbers(0, 3, timestamp=1000))
    assert [r["time"] >= before for r in records(probe(broker.uri(topic)).rows)] == [True] * 3


def test_small_limits_and_a_huge_record(probe, broker):
    topic = broker.create_topic(partitions=5, config={"max.message.bytes": "6000000"})
    for partition in range(4):
        broker.produce(topic, numbers(0, 2000, partition=partition), {"batch.num.messages": 30})
    broker.produce(
        topic, [{"value": "x" * 5_000_000, "partition": 4}], {"message.max.bytes": 6_000_000}
    )
    limits = ("max.partition.fetch.bytes=1000", "fetch.max.bytes=1500")
    lines = records(probe(broker.uri(topic), *limits).rows)
    assert [offsets(lines, p) for p in range(5)] == [list(range(2000))] * 4 + [[0]]
    assert [line["partition"] for line in lines].index(4) < 2000, "it must not wait for the others"


def test_many_partitions_read_twice(probe, broker):
    topic = broker.create_topic(partitions=100)
    broker.produce(topic, [{"value": str(n), "partition": n % 97} for n in range(5000)])
    lines = probe(broker.uri(topic), "sample=1000", "twice").rows
    assert sorted(map(int, values(lines))) == sorted([*range(5000)] * 2)
    assert len(set(values(lines, "sample"))) == 1000
    assert {line["partition"] for line in records(lines, "sample")} == set(range(97))
    assert sum(line["last"] for line in records(lines, "news")) == 200


def test_a_compacted_topic(probe, broker):
    config = {"cleanup.policy": "compact", "segment.ms": "100", "min.cleanable.dirty.ratio": "0.01"}
    topic = broker.create_topic(config=config)
    idempotent = {"enable.idempotence": True, "linger.ms": 200}
    broker.produce(topic, [{"key": key, "value": "old"} for key in "abcde"], idempotent)
    broker.produce(topic, [{"key": key, "value": "old"} for key in "fg"], idempotent)
    broker.produce(topic, [{"key": key, "value": "new"} for key in "bdefg"])

    def compacted():
        broker.produce(topic, [{"key": "roll", "value": None}])
        return offsets(probe(broker.uri(topic), "max.partition.fetch.bytes=1").rows) == [
            0,
            2,
            *range(7, 12),
        ]

    wait_until(compacted, "compaction")
    assert offsets(probe(broker.uri(topic), "start=0:3", "end=0:7").rows) == []


def test_transactions_from_every_offset(probe, broker):
    topic = broker.create_topic()
    first, second = transactional(broker, topic + "a"), transactional(broker, topic + "b")
    for turn, commits in enumerate([True, False, True]):
        for producer in (first, second):
            producer.begin_transaction()
        for producer in (first, second, first):
            write(producer, topic, "kept" if commits == (producer is first) else "aborted")
        for producer in (first, second):
            end = (
                producer.commit_transaction
                if commits == (producer is first)
                else producer.abort_transaction
            )
            end()
        broker.wait_for_offset(topic, 5 * turn + 5)
    kept = [0, 2, 6, 10, 12]
    for start in range(17):
        lines = probe(broker.uri(topic), f"start=0:{start}").rows
        assert offsets(lines) == [n for n in kept if n >= start] and "aborted" not in values(lines)
    assert offsets(probe(broker.uri(topic), "max.partition.fetch.bytes=1").rows) == kept
    assert len(offsets(probe(broker.uri(topic), "isolation.level=read_uncommitted").rows)) == 9


def test_an_open_transaction_ends_a_bounded_read_and_is_not_idleness(probe, broker):
    topic = broker.create_topic()
    broker.produce(topic, ["before"])
    live = probe.start(broker.uri(topic), "follow")
    until(live, caught_up=1)
    producer = transactional(broker, topic)
    producer.begin_transaction()
    write(producer, topic, "inside")
    broker.produce(topic, ["after"])
    assert values(probe(broker.uri(topic)).rows) == ["before"]
    assert not any(line["caught_up"] for line in until(live, backlog=2))
    producer.commit_transaction()
    assert values(until(live, caught_up=1)) == ["inside", "after"]


@pytest.fixture(scope="module")
def stamped(broker):
    """Two partitions whose record n is stamped n + 1 seconds, and an empty one."""
    topic = broker.create_topic(partitions=3)
    for partition, count in enumerate([10, 5]):
        rows = [
            {"value": "x", "partition": partition, "timestamp": 1000 * (n + 1)}
            for n in range(count)
        ]
        broker.produce(topic, rows)
    return broker.uri(topic)


@pytest.mark.parametrize(
    ("options", "first", "second"),
    [
        ("start=earliest end=latest", range(10), range(5)),
        ("start=latest", [], []),
        ("start=0:7", range(7, 10), range(5)),
        ("start=0:2,1:4 end=0:4,1:999", range(2, 4), [4]),
        ("start=0:6,1:999 end=0:3", [], []),
        ("start=@4000", range(3, 10), range(3, 5)),
        ("start=@6500", range(6, 10), []),
        ("start=@-2 end=@-1", [], []),
        ("start=@2000 end=@8000", range(1, 7), range(1, 5)),
        ("follow end=@3000", range(2), range(2)),
        ("follow end=0:1,1:2,2:0", range(1), range(2)),
    ],
)
def test_starts_and_ends(probe, stamped, options, first, second):
    lines = probe(stamped, "sample=100", *options.split()).rows
    assert (offsets(lines, 0), offsets(lines, 1)) == (list(first), list(second))
    assert len(records(lines, "sample")) == len(first) + len(second)
    assert sorted(n["partition"] for n in records(lines, "news") if n["last"]) == [0, 1, 2]


def test_a_partition_that_does_not_exist_is_a_mistake(probe, stamped):
    error = probe(stamped, "start=3:0").error
    assert error["code"] == "USAGE" and "names partition 3" in error["message"]


def test_a_start_beyond_the_log_is_named_when_following(probe, stamped):
    error = probe(stamped, "follow", "start=1:8").error
    assert error["code"] == "DATA_LOST" and "ends at offset 5, 3 short" in error["message"]


def test_following_waits_for_an_end_that_has_not_come(probe, broker):
    topic, end_ms = broker.create_topic(), int(time.time() * 1000) + 600_000
    runs = [probe.start(broker.uri(topic), "follow", end) for end in ("end=0:2", f"end=@{end_ms}")]
    for live in runs:
        until(live, caught_up=1)
    rows = [{"value": "x", "timestamp": end_ms + n} for n in range(-2, 2)]
    broker.produce(topic, rows, {"linger.ms": 200})
    assert [offsets(live.wait().rows) for live in runs] == [[0, 1], [0, 1]]
    soon = f"end=@{int(time.time() * 1000) + 1000}"
    assert offsets(probe(broker.uri(broker.create_topic()), "follow", soon).rows) == []


def test_the_end_is_fixed_at_the_start(probe, broker):
    topic = broker.create_topic()
    broker.produce(topic, texts(20000), {"batch.num.messages": 100})
    command = [probe.program, broker.uri(topic), "max.partition.fetch.bytes=1", "twice"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as stalled:  # On its full pipe.
        stalled.stdout.readline()
        broker.produce(topic, texts(100))
        assert stalled.stdout.read().count(b'"record"') == 2 * 20000
    assert stalled.returncode == 0


def test_deleted_records(probe, broker):
    topic = broker.create_topic(partitions=2)
    broker.produce(topic, numbers(0, 10, partition=0) + numbers(0, 10, partition=1))
    cuts = [TopicPartition(topic, 0, 6), TopicPartition(topic, 1, 10)]
    for deletion in broker.admin.delete_records(cuts).values():
        deletion.result()
    assert values(probe(broker.uri(topic)).rows) == list("6789")
    text = "partition 0 now starts at offset 6, so the 4 offsets from 2 were deleted unread"
    error = probe(broker.uri(topic), "start=0:2").error
    assert error["code"] == "DATA_LOST" and text in error["message"] and "--on-gap" in error["hint"]
    result = probe(broker.uri(topic), "start=0:2", "continue", "sample=2")
    assert values(result.rows) == list("6789")
    assert [text in warning["message"] for warning in result.events("warning")] == [True]


def test_a_missing_topic_is_refused_and_not_created(probe, broker):
    error = probe(broker.uri("misspelt"), "follow", "timeout=600000").error
    assert 'topic "misspelt" does not exist' in error["message"]
    broker.create_topic()  # Anything asked of the controller before this has been done.
    assert "misspelt" not in broker.topics()


def test_following_an_empty_topic_samples_its_first_record(probe, broker):
    topic = broker.create_topic(partitions=3)
    live = probe.start(broker.uri(topic), "follow", "sample=10000", "fetch.wait.max.ms=600000")
    until(live, kind="open")
    broker.produce(topic, [{"value": "first", "partition": 1}])
    lines = until(live, kind="record")
    assert values(lines, "sample") == values(lines) == ["first"]
    for partition in (2, 0, 1):  # The fetch would wait ten minutes for any that it left out.
        broker.produce(topic, [{"value": "next", "partition": partition}])
        assert until(live, kind="record")[-1]["partition"] == partition
    assert live.stop().status == 0


def test_added_partitions_are_read_from_their_beginning(probe, broker):
    topic = broker.create_topic(partitions=2)
    broker.produce(topic, ["old"])
    live = probe.start(broker.uri(topic), "follow", "start=latest")
    until(live, kind="open")
    broker.admin.create_partitions([NewPartitions(topic, 4)])[topic].result()
    broker.wait_for_topic(topic, 4)
    broker.produce(topic, [{"value": str(p), "partition": p} for p in range(4)])
    assert sorted(until(live, kind="record")[-1]["value"] for _ in range(4)) == list("0123")


def test_a_topic_that_is_created_again(probe, broker):
    topic = broker.create_topic()
    broker.produce(topic, numbers(0, 5))
    stopping = probe.start(broker.uri(topic), "follow")
    going = probe.start(broker.uri(topic), "follow", "continue")
    for live in (stopping, going):
        until(live, caught_up=1)
    broker.delete_topic(topic)
    broker.create_topic(topic)
    broker.produce(topic, numbers(100, 110))
    result = stopping.wait()
    assert result.error["code"] == "DATA_LOST" and "created again" in result.error["message"]
    assert '"record"' not in result.stdout
    assert values(until(going, value="109")) == [str(n) for n in range(100, 110)]


def test_a_quota_slows_the_read_and_is_no_outage(probe, broker):
    topic = broker.create_topic()
    broker.run_java("Quota.java", topic, "10240")
    written = texts(400)  # Twice what the quota allows at once.
    broker.produce(topic, written, {"batch.num.messages": 40})
    limits = ("max.partition.fetch.bytes=10000", "request.timeout.ms=1000")
    result = probe(broker.uri(topic), f"client.id={topic}", *limits)
    assert values(result.rows) == written
    assert ["quota" in warning["message"] for warning in result.events("warning")] == [True]
