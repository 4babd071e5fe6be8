"""Change data on real Kafka: keys that name the primary key, Avro, and patterns of topics."""

import io
import json
import signal
import uuid

import fastavro
import pytest
from committed import read_topic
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


@pytest.mark.parametrize("in_headers", [(), ("key",), ("key", "value")], ids=str)
def test_debezium_in_avro(weir, broker, in_headers):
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

        def message(**parts):
            made = {"headers": []}
            for name, datum in parts.items():
                body, schema_id = io.BytesIO(), b"\0" + ids[name].to_bytes(4)
                fastavro.schemaless_writer(body, schemas[name], datum)
                if name in in_headers:
                    made["headers"].append((f"__{name}_schema_id", schema_id))
                prefix = b"" if name in in_headers else schema_id
                made["key" if name == "key" else "value"] = prefix + body.getvalue()
            return made

        messages = [message(beat={"ts_ms": 1})]
        for change in table.change(600):
            for key, value in postgresql(change):
                after = value["after"] and {**value["after"], "day": 20513, "price": b"\x07\xcb"}
                messages.append(message(key=key, value={**value, "after": after}))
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


def test_a_topic_gets_a_tombstone_for_a_group_that_empties(weir, broker):
    source, sink = broker.create_topic(), broker.create_topic()
    row = {"id": 1, "region": "eu", "kg": 2}
    give(broker, source, postgresql, [Change(None, row)])
    words = ["--from", broker.uri(source), "--to", broker.uri(sink), "--envelope", "debezium"]
    sql = f"SELECT region, max(kg) AS kg FROM {source} GROUP BY region"
    weir.start(*words, "--follow", "--emit-every", "10ms", "--commit-interval", "20ms", sql)
    wait_until(lambda: read_topic(broker, sink), "the group")
    give(broker, source, postgresql, [Change(row, None)])
    wait_until(lambda: len(read_topic(broker, sink)) == 2, "its tombstone")
    group, gone = read_topic(broker, sink)
    assert json.loads(group.value()) == {"region": "eu", "kg": 2}
    assert (gone.key(), gone.value()) == (group.key(), None)


@pytest.mark.parametrize(("kind", "key"), [("TABLE", "PRIMARY KEY"), ("STREAM", "")])
def test_a_persistent_query_reads_an_envelope_and_resumes(weir, broker, tmp_path, kind, key):
    table, source, script = Parcels(8), broker.create_topic(partitions=2), tmp_path / "job.sql"
    script.write_text(
        f"CREATE {kind} parcel (id BIGINT {key}, region STRING, kg INT) "
        f"WITH (KAFKA_TOPIC='{source}', VALUE_FORMAT='JSON', ENVELOPE='debezium');"
        f"CREATE TABLE loads WITH (KAFKA_TOPIC='{source}-out') AS "
        "SELECT region, MAX(kg) AS kg FROM parcel WHERE kg IS NOT NULL GROUP BY region;"
    )
    words = ["--broker", broker.address, "--state-dir", tmp_path / "state", "--until-caught-up"]

    def results():
        last = {json.loads(m.key()): m.value() for m in read_topic(broker, f"{source}-out")}
        return {region: json.loads(value)["KG"] for region, value in last.items() if value}

    def wanted():
        rows = [row for row in table.rows.values() if None not in (row["kg"], row["region"])]
        return {row["region"]: row["kg"] for row in sorted(rows, key=lambda row: row["kg"])}

    for _ in range(2):
        give(broker, source, postgresql, table.change(300))
        result = weir("run", *words, script)
        assert result.status == 0, result.stderr
        wait_until(lambda: results() == wanted(), "the table")
