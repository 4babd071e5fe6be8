"""The manual's commands that need a broker. The topics have the names that the pages give them."""

import json
import re

import pytest
from committed import read_topic
from confluent_kafka import Consumer, TopicPartition
from manual import PAGES, PAGES_NOT_RUN, Stage, blocks_of, commands_of
from registry_double import Registry
from test_message_structure import alter, change, parcel

ACTIVITY = 'syntax="proto3"; message Activity {string last_name=1; string activity=2;}'
SHIP = 'syntax="proto3"; message Ship {int32 tons=1;}'
APPLICATION = """
    CREATE STREAM sales (shop STRING KEY, n INT) WITH (KAFKA_TOPIC='sales', VALUE_FORMAT='JSON');
    CREATE STREAM big_sales AS SELECT * FROM sales WHERE n > 9;
    CREATE TABLE totals AS SELECT shop, SUM(n) FROM sales GROUP BY shop;
"""


def timed(name, *rows):
    """A later one follows, which closes their window."""
    times = [*["10:00:01"] * len(rows), "10:05:00"]
    pairs = zip([*rows, rows[0]], times, strict=True)
    return [json.dumps({**row, name: f"2026-07-18 {time}"}) for row, time in pairs]


def payments():
    amounts = [("acme", 10.0)] * 3 + [("globex", 3.5)] * 2
    rows = [{"merchant": merchant, "amount": amount} for merchant, amount in amounts]
    return timed("event_time", *rows)


TOPICS = {
    "payments": payments(),
    "orders": ['{"region":"eu"}'],
    "clicks": timed("ts", {"page": "home"}),
    "readings": timed("ts", {"device": "d", "sensor": "s", "value": 1.5}),
    "eu1.shop.parcel": [change("c", parcel(1))],
    "changes": [
        change("c", parcel(7342)),
        change("u", parcel(7342, kg=3), parcel(7342)),
        change("c", {"site": "osaka", "bay": 4, "free": 1}, key=("bay", "site"), table="bay"),
        change("c", {"gate": "g1", "n": 1}, key=(), table="scan"),
        alter("ALTER TABLE parcel ADD note TEXT", ["region", "id"], ["id", "region", "note"]),
        change("c", parcel(9, note="glass"), key=("region", "id")),
    ],
    "ships": [bytes.fromhex("00 00000001 00 0807")],
    "user_activity": [],
    "sales": [{"key": "a", "value": '{"n":10}'}],
}


@pytest.fixture(scope="module")
def registry(broker):
    for topic, records in TOPICS.items():
        broker.produce(broker.create_topic(topic), records)
    with Registry() as registry:
        for topic, schema in [("ships", SHIP), ("user_activity", ACTIVITY)]:
            registry.post(f"{topic}-value", {"schema": schema, "schemaType": "PROTOBUF"})
        yield registry


def for_a_broker(page):
    return [command for command in commands_of(page) if command.needs_broker]


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if page.name not in PAGES_NOT_RUN and for_a_broker(page)],
    ids=lambda page: page.name,
)
def test_commands_give_what_the_page_shows(broker, registry, page, tmp_path):
    def read_sink(topic):
        parts = [(m.key() or b"") + b" " + (m.value() or b"") for m in read_topic(broker, topic)]
        return [line.decode().replace(f"{tmp_path}/in", "/data") for line in parts]

    with Stage(tmp_path, broker.address, registry.url) as stage:
        stage.write({f"{name}.properties": "client.id=c\n" for name in ("client", "a", "b", "hq")})
        stage.write({"in/scans/a.json": '{"n":100}\n', "scans.json": '{"n":100}\n'})
        sql = "".join(block.text for block in blocks_of(page) if block.language == "sql")
        stage.write({"app.sql": APPLICATION, "activity.sql": sql})
        for command in for_a_broker(page):
            for group in re.findall(r"--adopt \w+=(\S+)", command.text):
                consumer = Consumer({"bootstrap.servers": broker.address, "group.id": group})
                consumer.commit(offsets=[TopicPartition("sales", 0, 1)], asynchronous=False)
                consumer.close()
            stage.run(command, read_sink)
