"""Push queries, pull queries and PRINT on a real broker."""

import json
import signal
import struct
import uuid

import pytest
from querying import Client, eventually
from registry_double import Registry


@pytest.fixture
def serve(weir, broker, tmp_path):
    return lambda: Client(weir, "--broker", broker.address, "--state-dir", tmp_path / "state")


def send(broker, topic, pairs):
    producer = broker.producer()
    for key, value in pairs:
        encoded = value if value is None or isinstance(value, bytes) else json.dumps(value)
        producer.produce(topic, key=key, value=encoded, timestamp=1709967900000)
    assert producer.flush(60) == 0


def test_rows_come_from_topics_and_a_table_is_exact_across_a_sigkill(broker, serve):
    orders, people = broker.create_topic(partitions=3), broker.create_topic(partitions=3)
    send(broker, people, [("al", {"town": "Oslo"}), ("bo", {"town": "Rome"}), ("bo", None)])
    send(broker, orders, [("al", {"n": 100})])
    client = serve()
    client.execute(f"""
        CREATE STREAM orders (who STRING KEY, n INT)
          WITH (KAFKA_TOPIC='{orders}', VALUE_FORMAT='JSON');
        CREATE SOURCE TABLE people (who STRING PRIMARY KEY, town STRING)
          WITH (KAFKA_TOPIC='{people}', VALUE_FORMAT='JSON');
        CREATE TABLE sums WITH (KAFKA_TOPIC='s{uuid.uuid4().hex}') AS
          SELECT who, SUM(n) AS n FROM orders GROUP BY who;""")
    assert client.pull("SELECT *, ROWTIME FROM people;") == [["al", "Oslo", 1709967900000]]
    plain = client.push("SELECT who, n FROM orders EMIT CHANGES LIMIT 3;")
    joined = client.push("""SELECT town, n FROM orders o JOIN people p ON o.who = p.who
        EMIT CHANGES LIMIT 2;""")
    changes = client.push("SELECT n FROM sums WHERE who = 'bo' EMIT CHANGES LIMIT 1;")
    send(broker, orders, [("al", {"n": 1}), ("bo", {"n": 2}), ("al", None), ("al", {"n": 4})])
    assert sorted(plain.rest()) == [["al", 1], ["al", 4], ["bo", 2]]
    assert joined.rest() == [["Oslo", 1], ["Oslo", 4]]
    assert changes.rest() == [[2]]
    assert sorted(client.pull("SELECT n FROM orders;")) == [[1], [2], [4], [100]]

    send(broker, orders, [("bo", {"n": 1})] * 500)
    client.live.stop(signal.SIGKILL)
    client = serve()
    assert client.pull("SELECT n FROM sums WHERE who = 'bo';")[0][0] <= 502
    eventually(lambda: client.pull("SELECT * FROM sums;") == [["al", 5], ["bo", 502]])
    client.stop()


def test_print_shows_each_message_and_announces_its_formats(broker, serve):
    topic = broker.create_topic()
    send(broker, topic, [("a", {"n": 1}), (struct.pack(">q", 7), b"\xff\\\n"), (None, None)])
    client = serve()
    start = "rowtime: 2024/03/09 07:05:00.000 Z, key:"
    assert client.ask(f"PRINT '{topic}' FROM BEGINNING LIMIT 3;").lines() == [
        "Key format: KAFKA_STRING",
        "Value format: JSON or KAFKA_STRING",
        f'{start} a, value: {{"n":1}}, partition: 0',
        "Key format: KAFKA_BIGINT",
        "Value format: unknown",
        f"{start} 7, value: \\xFF\\x5C\\x0A, partition: 0",
        f"{start} <null>, value: <null>, partition: 0",
    ]
    client.execute(f"""CREATE STREAM s (k DOUBLE KEY, n INT)
        WITH (KAFKA_TOPIC='{topic}', VALUE_FORMAT='JSON');""")
    sampled = client.ask(f"PRINT '{topic}' INTERVAL 2 LIMIT 2;")
    send(broker, topic, [(struct.pack(">d", n / 2), {"n": n}) for n in range(4)])
    assert sampled.lines()[2:] == [
        f'{start} 0.0, value: {{"n":0}}, partition: 0',
        f'{start} 1.0, value: {{"n":2}}, partition: 0',
    ]
    assert "nowhere" in client.refusal("PRINT 'nowhere';")
    client.stop()


@pytest.mark.parametrize("kind", ["AVRO", "PROTOBUF", "JSON_SR"])
def test_print_finds_the_schema_of_a_topic_that_nothing_declares(weir, broker, kind):
    topic = broker.create_topic()
    with Registry() as registry:
        client = Client(weir, "--broker", broker.address, "--schema-registry", registry.url)
        client.execute(f"""CREATE STREAM s (n INT, t STRING)
            WITH (KAFKA_TOPIC='{topic}', VALUE_FORMAT='{kind}');
            INSERT INTO s VALUES (1, 'x'); DROP STREAM s;""")
        heading, line = client.ask(f"PRINT '{topic}' FROM BEGINNING LIMIT 1;").lines()
        assert heading == f"Value format: {kind}"
        assert line.endswith('key: <null>, value: {"N":1,"T":"x"}, partition: 0')
        client.stop()
