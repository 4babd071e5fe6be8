"""Change data on real Kafka: keys that name the primary key, Avro, and patterns of topics."""

import io
import json
import signal
import uuid

import fastavro
import pytest
from envelopes import TOTALS, WRITERS, Change, Parcels, debezium, encode, postgresql, settle
from launcher import wait_until
from registry_double import Registry


def give(broker, topic, writer, changes):
    """Each delete is followed by a tombstone."""
    messages = []
    for change in changes:
        for key, value in writer(change):
            messages.append({"key": encode(key), "value": encode(value)})
        if change.after is None:
            messages.append({"key": messages[-1]["key"], "value": None})
    broker.produce(topic, messages)


@pytest.mark.parametrize("name", WRITERS)
def test_records_name_their_own_keys(weir, broker, name):
    envelope, writer = WRITERS[name]
    table, topic = Parcels(6), broker.create_topic()
    changes = list(table.change(400))
    give(broker, topic, writer, changes + changes[-30:])  # A connector that restarts repeats some.
    rows = weir("--from", broker.uri(topic), "--envelope", envelope, TOTALS.format(topic)).rows
    assert settle(rows) == table.totals()


def record(name, **fields):
    members = [{"name": field, "type": kind} for field, kind in fields.items()]
    return {"type": "record", "name": name, "fields": members}


def test_debezium_in_avro(weir, broker):
    def maybe(kind):
        return ["null", kind]

    day = {"type": "int", "connect.name": "io.debezium.time.Date"}
    price = {"type": "bytes", "logicalType": "decimal", "precision": 9, "scale": 2}
    columns = {"region": "string", "kg": "int", "note": "string", "volume": "double"}
    columns |= {"day": day, "price": price}
    row = record("Value", id="long", **{name: maybe(kind) for name, kind in columns.items()})
    source = record("Source", connector="string", ts_ms="long", db="string", table="string")
    schemas = {
        "key": record("Key", id="long"),
        "value": record(
            "Envelope", before=maybe(row), after=maybe("Value"), source=source, op="string"
        ),
        "beat": record("Heartbeat", ts_ms="long"),
    }
    table, topic = Parcels(7), broker.create_topic(partitions=3)
    with Registry() as registry:
        ids = {name: registry.register(name, schema) for name, schema in schemas.items()}

        def frame(name, datum):
            body = io.BytesIO()
            fastavro.schemaless_writer(body, schemas[name], datum)
            return b"\0" + ids[name].to_bytes(4) + body.getvalue()

        messages = [{"value": frame("beat", {"ts_ms": 1})}]
        for change in table.change(600):
            for key, value in postgresql(change):
                after = value["after"] and {**value["after"], "day": 20513, "price": b"\x07\xcb"}
                messages.append(
                    {"key": frame("key", key), "value": frame("value", {**value, "after": after})}
                )
        broker.produce(topic, messages)
        words = [
            "--from",
            broker.uri(topic),
            "--schema-registry",
            registry.url,
            "--envelope",
            "debezium",
        ]
        assert settle(weir(*words, TOTALS.format(topic)).rows) == table.totals()
        rows = weir(*words, f"SELECT min(day) AS day, max(price) AS price FROM {topic}").rows
        assert rows == [{"day": "2026-03-01", "price": 19.95}]


def test_a_pattern_finds_later_topics_and_resumes(weir, broker, tmp_path):
    prefix, sink = f"p{uuid.uuid4().hex[:8]}", tmp_path / "out.ndjson"
    sql = f"SELECT _topic AS topic, count(*) AS n, sum(kg) AS kg FROM {prefix} GROUP BY _topic"
    words = ["--from", broker.uri(f"{prefix},{prefix}.shop.*"), "--envelope", "debezium"]
    kept = ["--follow", "--to", sink, "--checkpoint", tmp_path / "kept"]
    kept += ["--commit-interval", "20ms", "--emit-every", "20ms"]
    tables = {}

    def change(name):
        topic = f"{prefix}.shop.{name}"
        if topic not in tables:
            tables[broker.create_topic(topic, partitions=2)] = Parcels(len(tables))
        give(broker, topic, lambda each: debezium(each, table=name), tables[topic].change(200))

    def wanted():
        return {
            topic: {
                "topic": topic,
                "n": len(each.rows),
                "kg": sum(row["kg"] or 0 for row in each.rows.values()),
            }
            for topic, each in tables.items()
        }

    def results():
        lines = sink.read_text().split("\n")[:-1] if sink.exists() else []
        return settle(map(json.loads, lines), "topic")

    def await_results():
        wait_until(lambda: results() == wanted() or live.process.poll() is not None, "the totals")
        assert live.process.poll() is None, live.wait().stderr

    ddl = {
        "ddl": "CREATE TABLE b (id INT)",
        "tableChanges": [{"type": "CREATE", "id": '"shop"."b"'}],
    }
    broker.produce(broker.create_topic(prefix), [encode(ddl)])
    stranger = broker.create_topic(f"{prefix}.other")
    give(broker, stranger, debezium, [Change(None, {"id": 1, "kg": 1})])
    change("b")
    live = weir.start(*words, *kept, sql)
    await_results()
    change("c")
    await_results()
    change("b")
    live.stop(signal.SIGKILL)
    change("a")
    change("c")
    live = weir.start(*words, *kept, sql)
    await_results()
    live.stop()
    state = weir("state", tmp_path / "kept").stdout
    assert all(topic in state for topic in tables)
    assert json.loads(state)
    assert settle(weir(*words, sql).rows, "topic") == wanted()


def test_a_pattern_must_match_when_bounded(weir, broker):
    error = weir("--from", broker.uri("nothing-*-at-all"), "SELECT 1 FROM nothing").error
    assert 'no topic matches "nothing-*-at-all"' in error["message"]
