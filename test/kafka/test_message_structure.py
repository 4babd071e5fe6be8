"""Headers, keys, partitions, payloads and topics, on real Kafka. librdkafka reads them back."""

import csv
import io
import json
import signal
import struct
import uuid
from collections import defaultdict
from xml.etree import ElementTree

import fastavro
import pytest
from committed import read_topic
from launcher import wait_until
from registry_double import Registry

FORMATS = ["json", "avro", "dsv", "xml"]
XML = '<?xml version="1.0" encoding="UTF-8"?>'
CHANGES = ["--envelope", "debezium"]
BY_PRIMARY_KEY = [*CHANGES, "--message-key", "PrimaryKey"]


def change(op, row, before=None, key=("id",), table="parcel", connector="mysql"):
    """A Debezium event, as a record to produce. A delete's row is its `before`."""
    source = {"connector": connector, "db": "shop", "table": table, "ts_ms": 1772352000000}
    images = {"before": row, "after": None} if op == "d" else {"before": before, "after": row}
    return {
        "key": json.dumps({name: row[name] for name in key}) if key else None,
        "value": json.dumps({**images, "source": source, "op": op}),
    }


def alter(statement, key, columns, table="parcel"):
    described = [{"name": name, "jdbcType": 12, "typeName": "VARCHAR"} for name in columns]
    now = {"primaryKeyColumnNames": key, "columns": described}
    event = {
        "source": {"connector": "mysql", "db": "shop", "table": table, "ts_ms": 1772352009000},
        "databaseName": "shop",
        "ddl": statement,
        "tableChanges": [{"type": "ALTER", "id": f'"shop"."{table}"', "table": now}],
    }
    return {"key": '{"databaseName":"shop"}', "value": json.dumps(event)}


def parcel(number, region="eu", kg=2, **more):
    return {"id": number, "region": region, "kg": kg, **more}


class Job:
    def __init__(self, weir, broker, registry, folder):
        self.weir, self.broker, self.registry, self.folder = weir, broker, registry, folder
        self.name = broker.create_topic()
        self.source, self.sink = broker.uri(self.name), f"{self.name}-out"

    def give(self, *records):
        raw = [r if "value" in r else {"value": json.dumps(r)} for r in records]
        self.broker.produce(self.name, raw)

    def words(self, options, sql):
        ends = ["--from", self.source, "--to", self.broker.uri(self.sink)]
        return [*ends, "--schema-registry", self.registry.url, *options, sql.format(self.name)]

    def run(self, *options, sql="SELECT * FROM {}"):
        return self.weir(*self.words(options, sql))

    def write(self, *options, sql="SELECT * FROM {}"):
        result = self.run(*options, sql=sql)
        assert result.status == 0, result.stderr
        return self.read()

    def read(self, topic=None):
        return read_topic(self.broker, topic or self.sink)

    def survive(self, options, give_first, give_rest, count, topics=None):
        """Kills the job while Kafka holds messages that it has not committed, and resumes it."""
        topics = topics or [self.sink]
        kept = [*options, "--partitions", 4, "--checkpoint", self.folder / "job", "--follow"]

        def found(isolation="read_committed"):
            return [m for topic in topics for m in read_topic(self.broker, topic, isolation)]

        def start(interval):
            return self.weir.start(*self.words([*kept, "--commit-interval", interval], "FROM {}"))

        give_first()
        live = start("50ms")
        wait_until(found, "the first commit")
        assert live.stop().status == 0
        live = start("30s")
        give_rest()
        wait_until(lambda: len(found("read_uncommitted")) >= count, "an open transaction")
        live.stop(signal.SIGKILL)
        assert len(found()) < count
        live = start("50ms")
        wait_until(lambda: len(found()) >= count, "the rest")
        self.last = live.stop()
        return found()

    def schema(self, data):
        return self.registry.schemas[int.from_bytes(data[1:5]) - 1]

    def decode(self, kind, data):
        """A key or a value as a list of texts, by a parser that is not ours."""
        if kind == "dsv":
            return next(csv.reader(io.StringIO(data.decode(), newline="")))
        if kind == "xml":
            return [element.text or "" for element in ElementTree.fromstring(data)]
        record = json.loads(data) if kind == "json" else self.avro(data)
        return [str(value) for value in record.values()]

    def avro(self, data):
        assert data[0] == 0
        schema = json.loads(self.schema(data)["schema"])
        return fastavro.schemaless_reader(io.BytesIO(data[5:]), schema)


@pytest.fixture
def job(weir, broker, tmp_path):
    with Registry() as registry:
        yield Job(weir, broker, registry, tmp_path)


def pairs(messages):
    return [(m.key() and m.key().decode(), m.value() and json.loads(m.value())) for m in messages]


def by_key(messages):
    """Each key's messages in their order, once it is seen that they share a partition."""
    found = defaultdict(list)
    for message in messages:
        found[message.key()].append(message)
    assert all(len({m.partition() for m in each}) == 1 for each in found.values())
    return found


def librdkafka_partitions(broker, keys, partitioner, count):
    topic = broker.create_topic(partitions=count)
    broker.produce(topic, [{"key": key} for key in keys], {"partitioner": partitioner})
    return {message.key(): message.partition() for message in read_topic(broker, topic)}


def test_change_data_keyed_by_table_and_operation_survives_a_kill(job):
    def events(numbers):
        for number in numbers:
            table, row = ["parcel", "depot"][number % 2], parcel(number)
            yield change("c", row, table=table)
            yield change("u", parcel(number, kg=3), row, table=table)
            yield change("d", parcel(number, kg=3), table=table)

    options = [
        *(*CHANGES, "--message-key", "Custom", "--partition-key", "UseMessageKey"),
        *("--custom-message-key", "@metadata(TableName),@metadata(OperationName)"),
        *("--message-header", "Table=@metadata(TableName);Operation=@metadata(OperationName)"),
    ]
    halves = [lambda: job.give(*events(range(20))), lambda: job.give(*events(range(20, 40)))]
    found = by_key(job.survive(options, *halves, 120))
    assert len(found) == 6
    for first, table in enumerate(["shop.parcel", "shop.depot"]):
        for operation, kg in [("INSERT", 2), ("UPDATE", 3), ("DELETE", 3)]:
            messages = found[f'{{"TableName":"{table}","OperationName":"{operation}"}}'.encode()]
            rows = [parcel(number, kg=kg) for number in range(first, 40, 2)]
            assert [json.loads(m.value()) for m in messages] == rows
            headers = [("Table", table.encode()), ("Operation", operation.encode())]
            assert all(m.headers() == headers for m in messages)


def test_a_folder_keyed_by_directory_and_file_survives_a_kill(job):
    folder = job.folder / "scans"
    folder.mkdir()
    job.source, job.name = folder, "scans"

    def add(names, numbers):
        for name in names:
            with (folder / name).open("a") as file:
                file.writelines(f'{{"n":{number:3}}}\n'.replace(" ", "1") for number in numbers)

    options = [
        *("--message-key", "Custom", "--partition-key", "UseMessageKey"),
        *("--custom-message-key", "@metadata(directory);@metadata(FileName)"),
        *("--message-header", "at=@metadata(FileOffset)"),
    ]

    def add_rest():
        add(["a.json", "b.json"], range(110, 120))
        add(["c.json"], range(100, 120))

    messages = job.survive(
        options, lambda: add(["a.json", "b.json"], range(100, 110)), add_rest, 60
    )
    found = by_key(messages)
    assert len(found) == 3
    for name in ["a.json", "b.json", "c.json"]:
        own = found[f'{{"directory":"{folder}","FileName":"{name}"}}'.encode()]
        assert [json.loads(m.value())["n"] for m in own] == list(range(100, 120))
        assert [int(m.headers()[0][1]) for m in own] == list(range(0, 200, 10))


@pytest.mark.parametrize("kind", FORMATS)
def test_primary_keys_composite_missing_and_redefined_survive_a_kill(job, kind):
    statement = "ALTER TABLE parcel DROP PRIMARY KEY, ADD PRIMARY KEY (region, id), ADD note TEXT"
    bay, scan = {"site": "osaka", "bay": 4, "free": 1}, {"gate": "g1", "n": 1}
    first = [
        change("c", parcel(7342)),
        change("c", bay, key=("bay", "site"), table="bay"),
        change("c", scan, key=(), table="scan"),
    ]
    rest = [
        change("u", parcel(7342, kg=3), parcel(7342)),
        change("u", {**bay, "free": 0}, bay, key=("bay", "site"), table="bay"),
        change("u", {**scan, "n": 2}, scan, key=(), table="scan"),
        alter(statement, ["region", "id"], ["id", "region", "kg", "note"]),
        change("c", parcel(9, note="glass"), key=("region", "id")),
        change("d", parcel(9, note="glass"), key=("region", "id")),
    ]
    options = [*BY_PRIMARY_KEY, "--partition-key", "UseMessageKey", "--key-format", kind]
    messages = job.survive(options, lambda: job.give(*first), lambda: job.give(*rest), 10)
    found = {
        tuple(job.decode(kind, key)): [m.value() and json.loads(m.value()) for m in own]
        for key, own in by_key(messages).items()
    }
    ddl = {"OperationName": "ALTER", "TimeStamp": "2026-03-01 08:00:09", "DDL": statement}
    assert found == {
        ("7342",): [parcel(7342), parcel(7342, kg=3)],
        ("4", "osaka"): [bay, {**bay, "free": 0}],
        ("g1", "1"): [scan, None],
        ("g1", "2"): [{**scan, "n": 2}],
        ("shop.parcel",): [{"TableName": "shop.parcel", **ddl}],
        ("eu", "9"): [parcel(9, note="glass"), None],
    }
    warned = [each for each in job.last.events("warning") if "primary key" in each["message"]]
    assert len(warned) == 1
    assert "shop.scan" in warned[0]["message"]
    subjects = {f"{job.sink}-key", f"{job.sink}-DDLKey"} if kind == "avro" else set()
    assert set(job.registry.subjects) == subjects


@pytest.mark.parametrize("source", ["file", "topic"])
def test_a_primary_key_with_no_structured_schema_halts_before_anything_is_written(job, source):
    job.give(parcel(1))
    if source == "file":
        job.source = job.folder / f"{job.name}.json"
        job.source.write_text(json.dumps(parcel(1)))
    result = job.run("--message-key", "PrimaryKey", "--value-format", "avro")
    assert result.status == 2
    assert "no structured schema" in result.error["message"]
    assert job.sink not in job.broker.topics()
    assert job.registry.schemas == []


@pytest.mark.parametrize(
    ("options", "key"),
    [
        (["--key-format", "json"], b'{"id":7342,"region":"eu"}'),
        (["--like", "striim"], b'{"id":"7342","region":"eu"}'),
        (["--value-format", "dsv"], b"7342,eu"),
        (
            ["--key-format", "xml"],
            f"{XML}<messageKey><id>7342</id><region>eu</region></messageKey>".encode(),
        ),
        (["--key-format", "avro"], bytes.fromhex("00 00000001 02dc72 02046575")),
        (
            ["--key-format", "avro", "--serializer", "Striim"],
            bytes.fromhex("0000000b 00000001 02dc72 02046575"),
        ),
    ],
)
def test_key_bytes_are_fixed(job, options, key):
    job.give(change("c", parcel(7342), key=("id", "region")))
    assert [m.key() for m in job.write(*BY_PRIMARY_KEY, *options)] == [key]


@pytest.mark.parametrize("kind", FORMATS)
def test_text_stays_text(job, kind):
    texts = ['a,"b"', "</k><x>&amp;]]>", "line\r\nfeed\t", " é😀 ", "=1+1", "'=1+1", "", "\\"]
    job.give(*({"k": text, "n": 1} for text in texts))
    messages = job.write("--custom-message-key", "k;the n=n", "--value-format", kind)
    assert [job.decode(kind, m.key()) for m in messages] == [[text, "1"] for text in texts]
    assert [job.decode(kind, m.value()) for m in messages] == [[text, "1"] for text in texts]


def test_xml_has_a_spelling_for_what_it_cannot_hold(job):
    job.give({"1 <a>": "\x01_x0001_", "nested": {"list": [1, None]}})
    (message,) = job.write("--value-format", "xml")
    name = "_x0031__x0020__x003C_a_x003E_"
    nested = '<nested><list><item>1</item><item null="true"/></list></nested>'
    text = "_x0001__x005F_x0001_"
    assert message.value().decode() == f"{XML}<row><{name}>{text}</{name}>{nested}</row>"


def test_an_avro_key_of_other_sources_has_strings(job):
    job.give(parcel(7))
    (message,) = job.write("--custom-message-key", "id", "--value-format", "avro")
    assert (job.avro(message.key()), job.avro(message.value())) == ({"id": "7"}, parcel(7))
    assert set(job.registry.subjects) == {f"{job.sink}-key", f"{job.sink}-value"}


def test_headers(job):
    came = [("trace", b"\xff"), ("__key_schema_id", b"\x00\x00\x00\x00\x01"), ("none", None)]
    job.give({"value": '{"region":"EU","card":{"brand":"visa"},"gone":null}', "headers": came})
    listed = 'Cluster name="a;""b"""; card.brand, t=@UserData(tenant);gone;@metadata(offset);'
    options = ["--keep-headers", "--message-header", listed, "--userdata", "tenant=lower(region)"]
    (message,) = job.write(*options, sql="SELECT 1 AS one FROM {}")
    assert message.headers() == [
        *(came[0], came[2], ("Cluster name", b'a;"b"'), ("brand", b"visa")),
        *(("t", b"eu"), ("gone", None), ("offset", b"0")),
    ]
    assert (message.key(), message.value()) == (None, b'{"one":1}')


def test_partitions_are_those_that_librdkafka_would_choose(job):
    job.give(*(parcel(number, f"r{number % 7}") for number in range(40)))
    regions = [f"r{number}".encode() for number in range(7)]
    keyed = ["--partitions", 5, "--key-format", "kafka", "--custom-message-key"]
    for options, partitioner in [
        ([*keyed, "region"], "murmur2_random"),
        ([*keyed, "region", "--partitioner", "crc32"], "consistent_random"),
        ([*keyed, "id", "--custom-partition-key", "region"], "murmur2_random"),
    ]:
        job.sink += "x"
        found = {
            (json.loads(m.value())["region"].encode(), m.partition()) for m in job.write(*options)
        }
        assert found == set(librdkafka_partitions(job.broker, regions, partitioner, 5).items())
    for options in (["--partition-key", "None"], ["--like", "striim"]):
        job.sink += "x"
        assert [m.partition() for m in job.write(*keyed, "id", *options)] == [0] * 40


def test_updates_and_deletes(job):
    job.give(
        change("c", parcel(1)),
        change("u", parcel(1, kg=3), parcel(1)),
        change("u", parcel(2, kg=3), parcel(1, kg=3)),
        change("u", parcel(2, "us"), parcel(2, kg=3)),
        change("u", parcel(2), parcel(2, "us")),
        change("d", parcel(2)),
    )
    sql = "SELECT kg FROM {} WHERE region = 'eu'"
    one, two = '{"id":1}', '{"id":2}'
    start = [(one, {"kg": 2}), (one, {"kg": 3}), (one, None), (two, {"kg": 3}), (two, None)]
    start.append((two, {"kg": 2}))
    assert pairs(job.write(*BY_PRIMARY_KEY, sql=sql)) == [*start, (two, None)]
    job.sink += "x"
    found = pairs(job.write(*BY_PRIMARY_KEY, "--on-delete", "row", sql=sql))
    assert found == [*start, (two, {"kg": 2})]
    job.sink += "x"
    assert pairs(job.write(*CHANGES, sql=sql)) == [(None, {"kg": kg}) for kg in (2, 3, 3, 2, 2)]


def test_a_truncate_retires_the_keys_of_remembered_rows(job):
    rows = [change("c", parcel(n), connector="postgresql") for n in (1, 2)]
    truncate = {"op": "t", "source": json.loads(rows[0]["value"])["source"]}
    job.give(*rows, truncate)
    found = pairs(job.write(*BY_PRIMARY_KEY))
    assert found[2:4] == [('{"id":1}', None), ('{"id":2}', None)]
    assert [value["OperationName"] for _, value in found[4:]] == ["TRUNCATE"]


def test_a_row_that_a_second_snapshot_takes_out_of_the_where_is_not_written_again(job):
    job.give(*(change("r", parcel(1, region), connector="postgresql") for region in ("eu", "us")))
    found = pairs(job.write(*CHANGES, sql="FROM {} WHERE region = 'eu'"))
    assert found == [(None, parcel(1))]


def test_a_waevent_with_some_columns_gives_a_whole_row_and_no_new_schema(job):
    def event(operation, data):
        metadata = {"TableName": "shop.parcel", "OperationName": operation}
        return {"key": '{"id":"1"}', "value": json.dumps({"metadata": metadata, "data": data})}

    job.give(
        event("INSERT", parcel(1)), event("UPDATE", {"id": 1, "kg": 3}), event("DELETE", {"id": 1})
    )
    options = ["--envelope", "waevent", "--message-key", "PrimaryKey", "--on-delete", "row"]
    messages = job.write(*options, "--value-format", "avro")
    assert [job.avro(m.value()) for m in messages] == [parcel(1), *[parcel(1, kg=3)] * 2]
    assert len(job.registry.subjects[f"{job.sink}-value"]) == 1


def test_ddl_events_go_with_their_tables_rows_under_subjects_of_their_own(job):
    statement = "ALTER TABLE {} ADD payload TEXT"
    for table in ("parcel", "depot"):
        ddl = alter(statement.format(table), ["id"], ["id", "payload"], table)
        job.give(change("c", parcel(1), table=table), ddl)
    options = [*BY_PRIMARY_KEY, "--value-format", "avro", "--topic-key", "@metadata(TableName)"]
    options += ["--topics", f"shop.%,{job.sink}-%"]
    options += ["--message-header", "op=@metadata(OperationName)"]
    sql = "FROM {} WHERE region IS NOT NULL AND @metadata(TableName) = 'shop.parcel'"
    assert job.write(*options, sql=sql) == []
    row, ddl = job.read(f"{job.sink}-parcel")
    assert (job.avro(row.value()), ddl.headers()) == (parcel(1), [("op", b"ALTER")])
    assert job.avro(ddl.key()) == {"TableName": "shop.parcel"}
    assert job.avro(ddl.value())["DDL"] == statement.format("parcel")
    sides = ("key", "value", "DDLKey", "DDLRecord")
    assert set(job.registry.subjects) == {f"{job.sink}-parcel-{side}" for side in sides}


def test_the_default_layout_has_striims_one_schema_for_all_tables(job):
    job.give(change("c", parcel(1)), change("d", {"gate": "g1"}, key=(), table="scan"))
    insert, delete = job.write(*CHANGES, "--layout", "Default", "--value-format", "avro")
    (registered,) = job.registry.schemas
    schema = fastavro.parse_schema(json.loads(registered["schema"]))
    texts = ["null", {"type": "map", "values": ["null", "string"]}]
    assert schema["name"] == "WAEvent.avro.WAEvent"
    assert [(field["name"], field["type"]) for field in schema["fields"]] == [
        (name, texts) for name in ("metadata", "data", "before", "userdata")
    ]
    assert job.avro(insert.value())["data"] == {"id": "1", "region": "eu", "kg": "2"}
    deleted = job.avro(delete.value())
    assert (deleted["data"], deleted["before"]) == ({"gate": "g1"}, None)


def test_members_and_layouts(job):
    job.give(change("c", parcel(1)), change("u", parcel(1, kg=3), parcel(1)))
    sql, more = "SELECT id, kg FROM {}", [*CHANGES, "--userdata", "tenant=upper(region)"]
    members = "data, before, op=@metadata(OperationName), region"
    assert [value for _, value in pairs(job.write(*more, "--members", members, sql=sql))] == [
        {"data": {"id": 1, "kg": 2}, "before": None, "op": "INSERT", "region": "eu"},
        {"data": {"id": 1, "kg": 3}, "before": {"id": 1, "kg": 2}, "op": "UPDATE", "region": "eu"},
    ]
    metadata = {"TableName": "shop.parcel", "OperationName": "UPDATE", "TxnID": None}
    event = {"metadata": {**metadata, "TimeStamp": "2026-03-01 08:00:00"}}
    event["userdata"] = {"tenant": "EU"}
    present = dict.fromkeys(["datapresenceinfo", "beforepresenceinfo"], {"id": True, "kg": True})
    for layout, images in [
        ("Default", {"data": {"id": "1", "kg": "3"}, "before": {"id": "1", "kg": "2"}}),
        ("Native", {"data": {"id": 1, "kg": 3}, "before": {"id": 1, "kg": 2}, **present}),
    ]:
        job.sink += "x"
        messages = job.write(*more, "--layout", layout, "--value-format", "avro", sql=sql)
        assert job.avro(messages[1].value()) == {**event, **images}


def test_a_topic_per_table_shares_one_transaction(job):
    def give(numbers):
        tables = ["parcel", "depot", "bay 7"]
        job.give(*(change("c", {"id": n, tables[n % 3]: n}, table=tables[n % 3]) for n in numbers))

    topics = [f"{job.sink}-parcels", f"{job.sink}-all.depot", f"{job.sink}-all.bay_7"]
    routes = f"shop.parcel,{topics[0]}; shop.%,{job.sink}-all.%"
    options = [*BY_PRIMARY_KEY, "--topic-key", "@metadata(TableName)", "--topics", routes]
    options += ["--value-format", "avro"]
    messages = job.survive(options, lambda: give(range(9)), lambda: give(range(9, 30)), 30, topics)
    for first, (topic, column) in enumerate(zip(topics, ["parcel", "depot", "bay_7"], strict=True)):
        rows = [job.avro(m.value()) for m in messages if m.topic() == topic]
        assert sorted(rows, key=lambda row: row["id"]) == [
            {"id": n, column: n} for n in range(first, 30, 3)
        ]
    assert set(job.registry.subjects) == {
        f"{t}-{side}" for t in topics for side in ("key", "value")
    }
    assert job.read() == []


def test_a_value_that_cannot_name_a_topic_is_a_bad_record(job):
    job.give({"to": "__ours"}, {"to": None}, {"to": "x" * 250})
    result = job.run("--topic-key", "to", "--on-error", "skip")
    assert result.stats["bad_records"] == 2
    assert pairs(job.read()) == [(None, {"to": None})]
    assert "which the query reads" in job.run("--topic-key", "@metadata(topic)").error["message"]


def test_a_topic_that_the_sources_pattern_would_find_is_refused(job):
    job.give({"to": f"{job.name}.copy"})
    job.source += "*"
    assert "which the query reads" in job.run("--topic-key", "to").error["message"]


@pytest.mark.parametrize(
    ("strategy", "base"), [("Record", "shop.parcel"), ("TopicRecord", "{}-shop.parcel")]
)
def test_new_columns_register_a_new_schema_under_the_strategys_subject(job, strategy, base):
    job.give(change("c", parcel(1)), change("c", parcel(2, note="glass")))
    options = ["--value-format", "avro", "--subject-name-strategy", strategy]
    messages = job.write(*BY_PRIMARY_KEY, *options)
    assert [job.avro(m.value()) for m in messages] == [parcel(1), parcel(2, note="glass")]
    base = base.format(job.sink)
    versions = {subject: len(each) for subject, each in job.registry.subjects.items()}
    assert versions == {base: 2, f"{base}-key": 1}


def test_schema_evolution(job):
    ddl = alter(
        "ALTER TABLE parcel ADD note TEXT", ["region", "id"], ["id", "region", "kg", "note"]
    )
    later = change("c", parcel(2, note="glass"), key=("region", "id"))
    first, ignoring = ('{"id":1}', parcel(1)), [*BY_PRIMARY_KEY, "--schema-evolution", "Ignore"]
    ignoring += ["--checkpoint", job.folder / "job", "--follow", "--commit-interval", "50ms"]
    for count, events in enumerate([[change("c", parcel(1))], [ddl, later]]):
        job.give(*events)
        live = job.weir.start(*job.words(ignoring, "FROM {}"))
        wait_until(lambda count=count: len(job.read()) > count, "the run's commit")
        assert live.stop().status == 0
    assert pairs(job.read()) == [first, ('{"id":2}', parcel(2))]
    job.sink += "x"
    found = pairs(job.write(*BY_PRIMARY_KEY, "--persist-schema", "Off"))
    assert found == [first, ('{"region":"eu","id":2}', parcel(2, note="glass"))]
    job.sink += "x"
    result = job.run(*BY_PRIMARY_KEY, "--schema-evolution", "Halt", "--on-error", "skip")
    assert result.status == 1
    assert "ADD note" in result.error["message"]
    assert pairs(job.read()) == [first]


def test_striims_frames_are_read_though_a_message_holds_several(job):
    schema = {"type": "record", "name": "r", "fields": [{"name": "n", "type": "long"}]}
    number = job.registry.register("any", schema)

    def frame(n):
        return struct.pack(">IIB", 5, number, 2 * n)

    job.give({"value": frame(1)}, {"value": frame(2) + frame(3)}, {"value": frame(4)})
    sql = "SELECT n, @metadata(offset) AS o FROM {}"
    found = pairs(job.write("--serializer", "Striim", sql=sql))
    assert [(row["n"], row["o"]) for _, row in found] == [(1, 0), (2, 1), (3, 1), (4, 2)]


def test_a_compacted_topic_needs_a_key(job):
    job.give(parcel(1))
    job.sink = job.broker.create_topic(config={"cleanup.policy": "compact"})
    result = job.run()
    assert (result.status, "is compacted" in result.error["message"]) == (2, True)
    assert pairs(job.write("--custom-message-key", "id")) == [('{"id":1}', parcel(1))]


def test_an_aggregates_references_are_its_columns_and_its_groups(job):
    job.give(parcel(1), parcel(2))
    sql = "SELECT sum(kg) AS total FROM {} GROUP BY region"
    (message,) = job.write("--key-format", "xml", "--message-header", "total;region", sql=sql)
    assert message.key().decode() == f"{XML}<messageKey><region>eu</region></messageKey>"
    assert message.headers() == [("total", b"4"), ("region", b"eu")]


def test_the_settings_are_properties_of_with(job):
    job.give({"key": "k1", "value": json.dumps(parcel(7, "EU")), "headers": [("trace", b"1")]})
    again = f"again-{uuid.uuid4().hex[:8]}"
    script = job.folder / "job.sql"
    script.write_text(f"""
        CREATE STREAM parcels (k STRING KEY, id BIGINT, region STRING)
          WITH (KAFKA_TOPIC='{job.name}', VALUE_FORMAT='JSON');
        CREATE STREAM keyed WITH (KAFKA_TOPIC='{job.sink}', VALUE_FORMAT='AVRO', KEY_FORMAT='DSV',
          Serializer='Striim', MessageHeader='t=@userdata(tenant)', USERDATA='tenant=LCASE(region)',
          MESSAGE_KEY='Custom', CUSTOM_MESSAGE_KEY='k;region')
          AS SELECT id, @metadata(offset) AS place FROM parcels;
    """)
    run = ["run", script, "--broker", job.broker.address, "--until-caught-up"]
    run += ["--schema-registry", job.registry.url, "--state-dir", job.folder / "state"]
    result = job.weir(*run)
    assert result.status == 0, result.stderr
    wait_until(job.read, "the commit")
    (message,) = job.read()
    assert (message.key(), message.headers()) == (b"k1,EU", [("trace", b"1"), ("t", b"eu")])
    assert int.from_bytes(message.value()[:4]) == len(message.value()) - 4
    with script.open("a") as file:
        file.write(
            f"CREATE STREAM again WITH (KAFKA_TOPIC='{again}', FORMAT='JSON')"
            " AS SELECT * FROM keyed;"
        )
    result = job.weir(*run)
    assert result.status == 0, result.stderr
    wait_until(lambda: job.read(again), "the commit")
    assert pairs(job.read(again)) == [(None, {"ID": 7, "PLACE": 0})]


def test_a_declared_stream_of_change_data_is_keyed_by_its_primary_key(job):
    statement = "ALTER TABLE parcel DROP PRIMARY KEY, ADD PRIMARY KEY (region, id)"
    job.give(
        change("c", parcel(1)),
        change("u", parcel(2, kg=3), parcel(1)),
        change("d", parcel(2, kg=3)),
        alter(statement, ["region", "id"], ["id", "region", "kg"]),
        change("c", parcel(3), key=("region", "id")),
    )
    script = job.folder / "job.sql"
    script.write_text(f"""
        CREATE STREAM parcels (id BIGINT, region STRING, kg INT)
          WITH (KAFKA_TOPIC='{job.name}', VALUE_FORMAT='JSON', ENVELOPE='debezium');
        CREATE STREAM keyed WITH (KAFKA_TOPIC='{job.sink}', MESSAGE_KEY='PrimaryKey')
          AS SELECT kg FROM parcels;
    """)
    result = job.weir("run", script, "--broker", job.broker.address, "--until-caught-up")
    assert result.status == 0, result.stderr
    one, two = '{"id":1}', '{"id":2}'
    found = pairs(job.read())
    assert found[:4] == [(one, {"KG": 2}), (one, None), (two, {"KG": 3}), (two, None)]
    assert found[4][1]["DDL"] == statement
    assert found[5:] == [('{"region":"eu","id":3}', {"KG": 2})]


def test_a_query_writes_only_so_many_shapes(job, jsonl):
    def run(count):
        events = [change("c", {"id": 1}, table=f"t{at}")["value"] for at in range(count)]
        job.source, job.name = jsonl("t", events), "t"
        return job.run(*BY_PRIMARY_KEY, "--primary-key", "id")

    assert run(10_000).stats["rows_out"] == 10_000
    assert "more than 10000 pairs" in run(10_001).error["message"]
