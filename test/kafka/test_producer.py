"""The producer and the admin on real Kafka, checked with librdkafka and with Java's tools."""

import itertools
import random
import uuid

import pytest
from confluent_kafka import Consumer, TopicPartition
from confluent_kafka.admin import ConfigResource
from launcher import wait_until
from writing import RefusedError, read, read_values

CODECS = ["none", "gzip", "snappy", "lz4", "zstd"]


def fresh():
    return f"n{uuid.uuid4().hex[:12]}"


def test_librdkafka_and_javas_console_consumer_read_every_codec(broker, writer):
    topic, chance, written = broker.create_topic(), random.Random(5), []
    for codec in CODECS:
        rows = [f'{{"{codec}":{n},"city":"Łódź {chance.random()}"}}' for n in range(4000)]
        rows += [chance.randbytes(40000).hex(), "x" * 200000]
        producing = writer(broker, f"compression.type={codec}")
        producing("open")
        for part in (rows, *([row] for row in rows[:20])):  # Sealed pieces, then loose ones.
            producing.send(topic, [row.encode() for row in part])
            written += part
        producing("flush")
    assert [value.decode() for value in read_values(broker, topic, len(written))] == written
    arguments = ["--topic", topic, "--partition", "0", "--offset", "earliest"]
    arguments += ["--max-messages", str(len(written))]
    assert broker.run_tool("consumer.ConsoleConsumer", *arguments).splitlines() == written


def test_keys_go_where_javas_console_producer_sends_them(broker, writer):
    ours, javas = broker.create_topic(partitions=7), broker.create_topic(partitions=7)
    keys = ["", *("ké€y"[: n % 5] + str(n * 7919) for n in range(300))]
    lines = "".join(f"{key}\tv\n" for key in keys)
    broker.run_tool(
        "ConsoleProducer", "--topic", javas, "--property", "parse.key=true", stdin=lines
    )
    producing = writer(broker)
    producing("open")
    producing.send(ours, [{"key": key.encode(), "value": b"v"} for key in keys])
    # Nothing is flushed: messages leave by themselves.
    places = [[(m.partition(), m.key()) for m in read(broker, t, len(keys))] for t in (ours, javas)]
    assert places[0] == places[1]


def test_nulls_headers_times_and_partitions_arrive_as_given(broker, writer):
    topic, kinds = broker.create_topic(partitions=3), [None, b"", b"\x00\xff"]
    messages = [
        {"key": key, "value": value, "headers": [("h", key), ("h", b"2")][:count]}
        | {"time": 10**12 - 10**7 * n, "partition": 2}
        for n, (key, value, count) in enumerate(itertools.product(kinds, kinds, range(3)))
    ]
    producing = writer(broker)
    producing("open")
    for message in messages:
        producing.send(topic, [message])
    assert messages == [
        {"key": m.key(), "value": m.value(), "headers": m.headers() or []}
        | {"time": m.timestamp()[1], "partition": m.partition()}
        for m in read(broker, topic, len(messages))
    ]


@pytest.mark.parametrize("codec", ["none", "zstd"])
def test_a_batch_that_is_too_large_is_halved_and_a_message_is_refused(broker, writer, codec):
    topic, chance = broker.create_topic(config={"max.message.bytes": "2000"}), random.Random(1)
    values = [chance.randbytes(200) for _ in range(600)]
    producing = writer(broker, f"compression.type={codec}", "batch.size=20000")
    producing("open", fresh(), topic)
    producing.send(topic, values)
    producing("commit", 1)
    producing.send(topic, [b"aborted", chance.randbytes(3000)])
    with pytest.raises(RefusedError, match=r"SINK_ERROR.*too large.*max.message.bytes"):
        producing("commit", 2)
    assert read_values(broker, topic, len(values)) == values


@pytest.mark.parametrize(
    ("config", "message", "reason"),
    [
        ({"cleanup.policy": "compact"}, {"value": b"v"}, "without key"),
        ({}, {"value": b"v", "time": 2**42}, "INVALID_TIMESTAMP.*clock"),
    ],
)
def test_what_a_topic_will_never_take_is_a_clear_error(broker, writer, config, message, reason):
    topic, producing = broker.create_topic(config=config), writer(broker)
    producing("open")
    producing.send(topic, [message])
    with pytest.raises(RefusedError, match=f"SINK_ERROR.*{topic}.*{reason}"):
        producing("flush")


def test_a_newer_copy_fences_the_older_whose_output_stays_invisible(broker, writer):
    topic, other, job = broker.create_topic(), broker.create_topic(partitions=2), fresh()
    older, newer = writer(broker), writer(broker)
    assert older("open", job, topic) == ""
    for n in range(30):
        older.send(topic, [b"%d" % n])
        older.send(other, [{"value": b"%d" % n, "partition": n % 2}])
        older("commit", n)
    older.send(topic, [b"aborted"])
    older("flush")
    assert newer("open", job, topic) == "29"
    newer.send(topic, [b"30"])
    newer("flush")
    for command in (["commit", "stolen"], ["open", job, topic]):
        with pytest.raises(RefusedError, match=r"FENCED.*a newer copy"):
            older(*command)
    newer("commit", 30)
    assert read_values(broker, topic, 31) == [b"%d" % n for n in range(31)]
    assert len(read(broker, topic, 32, "read_uncommitted")) == 32
    assert len(read(broker, other, 30)) == 30


def test_a_transaction_that_timed_out_is_replayed(broker, writer):
    topic, job = broker.create_topic(), fresh()
    producing = writer(broker, "transaction.timeout.ms=1500")
    producing("open", job, topic)
    producing("commit", "nothing")
    producing.send(topic, [b"late"])
    broker.wait_for_offset(topic, 2)  # The abort's marker.
    with pytest.raises(RefusedError, match=r"NETWORK.*transaction.timeout.ms=1500"):
        producing("commit", "late")
    assert producing("open", job, topic) == "nothing"
    producing.send(topic, [b"again"])
    producing("commit", "again")
    assert read_values(broker, topic, 1) == [b"again"]


def test_topics_are_created_listed_and_deleted(broker, writer):
    admin, topic = writer(broker), fresh()
    assert admin("create", topic, 3, 0, "cleanup.policy", "compact") == [3, 1]
    assert admin("create", topic, 5, 0) == [3, 1]
    [configs] = broker.admin.describe_configs([ConfigResource("topic", topic)]).values()
    assert configs.result()["cleanup.policy"].value == "compact"
    assert admin("list")[topic] == 3
    admin("delete", topic)
    admin("delete", topic)
    assert topic not in admin("list")
    for words, reason in [
        ([topic, 1, 3], "INVALID_REPLICATION_FACTOR"),
        ([topic, 1, 1, "retention.ms", "soon"], "INVALID_CONFIG.*soon"),
        (["no/slash", 1, 1], "INVALID_TOPIC"),
    ]:
        with pytest.raises(RefusedError, match=reason):
            admin("create", *words)


def test_offsets_are_shared_with_other_clients(broker, writer):
    admin, topic, group = writer(broker), broker.create_topic(partitions=3), fresh()
    broker.produce(topic, [{"value": "v", "partition": 1}] * 4)
    assert [admin("offsets", edge, topic, 3) for edge in ("earliest", "latest")] == [
        [0, 0, 0],
        [0, 4, 0],
    ]
    admin("store", group, topic, 0, 3, -1)
    consumer = Consumer({"bootstrap.servers": broker.address, "group.id": group})
    found = consumer.committed([TopicPartition(topic, p) for p in range(2)])
    assert [partition.offset for partition in found] == [0, 3]
    consumer.commit(offsets=[TopicPartition(topic, 2, 9)], asynchronous=False)
    assert admin("offsets", group, topic, 3) == [0, 3, 9]
    consumer.subscribe([topic])
    wait_until(lambda: consumer.poll(0.05) or consumer.assignment(), "the group to form")
    with pytest.raises(RefusedError, match="live members"):
        admin("store", group, topic, 1)
    consumer.close()
