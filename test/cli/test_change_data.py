"""--envelope and ENVELOPE= over files, against a model of the table."""

import json
import signal
import time

import pytest
from envelopes import (
    TOTALS,
    WRITERS,
    Change,
    Parcels,
    canal,
    debezium,
    postgresql,
    settle,
    unscaled,
    wrap,
)
from program import PATIENCE_S

KEY = ["--primary-key", "id"]


def values(writer, changes):
    return [value for change in changes for _, value in writer(change)]


def events(*pairs, writer=debezium):
    return values(writer, [Change(*pair) for pair in pairs])


@pytest.fixture
def query(weir, jsonl):
    def run(records, sql, *options, envelope="debezium"):
        return weir("--from", jsonl("parcel", records), "--envelope", envelope, *options, sql)

    return run


@pytest.mark.parametrize("name", WRITERS)
def test_an_aggregate_equals_the_tables_own(query, name):
    envelope, writer = WRITERS[name]
    table = Parcels(1)
    records = values(writer, table.change(2500))
    rows = query(records, TOTALS.format("parcel"), *KEY, envelope=envelope).rows
    assert len(rows) == len(table.totals())
    assert settle(rows) == table.totals()


@pytest.mark.parametrize("name", WRITERS)
def test_a_live_aggregate_is_right_across_kills_while_it_spills(weir, tmp_path, name):
    envelope, writer = WRITERS[name]
    table, source, sink = Parcels(2), tmp_path / "parcel.ndjson", tmp_path / "out.ndjson"
    words = ["--from", source, "--envelope", envelope, *KEY, "--follow", "--to", sink]
    words += ["--checkpoint", tmp_path / "kept", "--commit-interval", "20ms"]
    words += ["--emit-every", "20ms", "--state-memory-mb", "0", TOTALS.format("parcel")]

    def give(count):
        with source.open("a") as file:
            file.writelines(json.dumps(each) + "\n" for each in values(writer, table.change(count)))

    def results():
        lines = sink.read_text().split("\n")[:-1] if sink.exists() else []
        return settle(map(json.loads, lines))

    for _ in range(3):
        give(300)
        live, deadline = weir.start(*words), time.monotonic() + PATIENCE_S
        while results() != table.totals() and time.monotonic() < deadline:
            assert live.process.poll() is None, live.wait().stderr
            time.sleep(0.02)
        assert results() == table.totals()
        give(100)
        time.sleep(table.random.random() / 10)
        live.stop(signal.SIGKILL)


@pytest.mark.parametrize("name", WRITERS)
def test_a_filters_changes_leave_the_rows_that_pass(query, name):
    envelope, writer = WRITERS[name]
    table = Parcels(3)
    changes = [part for change in table.change(500) for part in change.split()]
    sql = "SELECT id, region, kg FROM parcel WHERE kg > 9"
    rows = query(values(writer, changes), sql, *KEY, envelope=envelope).rows
    assert settle(rows, "id") == {
        number: {name: row[name] for name in ("id", "region", "kg")}
        for number, row in table.rows.items()
        if (row["kg"] or 0) > 9
    }


def extremes(table):
    return {
        region: {"REGION": region, "N": row["n"], "LEAST": row["least"]}
        for region, row in table.totals().items()
        if region is not None
    }


EXTREMES = (
    "SELECT region, COUNT(*) AS n, MIN(kg) AS `LEAST` FROM parcel "
    "WHERE kg IS NULL OR kg <> 7 GROUP BY region"
)


def test_ksql_rules_retract_too(query):
    table = Parcels(4)
    rows = query(values(postgresql, table.change(800)), EXTREMES, *KEY, "--rules", "ksql").rows
    assert settle(rows, "REGION") == extremes(table)


@pytest.mark.parametrize(
    ("kind", "key", "name"), [("TABLE", "PRIMARY KEY", "postgresql"), ("STREAM", "", "canal")]
)
def test_a_declared_source_has_an_envelope(weir, jsonl, tmp_path, kind, key, name):
    envelope, writer = WRITERS[name]
    table, sink, script = Parcels(5), tmp_path / "out.ndjson", tmp_path / "job.sql"
    source = jsonl("parcel", values(writer, table.change(800)))
    script.write_text(
        f"CREATE {kind} parcel (id BIGINT {key}, region STRING, kg INT) "
        f"WITH (PATH='{source}', ENVELOPE='{envelope}');"
        f"CREATE TABLE totals WITH (PATH='{sink}') AS {EXTREMES};"
    )
    result = weir("run", "--until-caught-up", "--state-dir", tmp_path / "state", script)
    assert result.status == 0, result.stderr
    assert settle(map(json.loads, sink.read_text().splitlines()), "REGION") == extremes(table)


A, B = {"id": 1, "region": "eu", "kg": 2}, {"id": 2, "region": "us", "kg": 5}
SUM = "SELECT count(*) AS n, sum(kg) AS kg FROM parcel"


def test_repeated_events_and_unknown_rows_change_nothing(query):
    records = events((None, A), (None, A), (B, None), (A, {**A, "kg": 3}), (A, {**A, "kg": 3}))
    assert query(records, SUM, *KEY).rows == [{"n": 1, "kg": 3}]


def test_a_table_with_no_key_needs_whole_before_images(query):
    pairs = (None, A), (None, A), (None, B), (A, None), (B, {**B, "kg": 1})
    assert query(events(*pairs), SUM).rows == [{"n": 2, "kg": 3}]
    for last in ((A, None), (A, {**A, "kg": 1})):
        error = query(events((None, A), last, writer=postgresql), SUM).error
        assert "line 2" in error["message"]
        assert "--primary-key" in error["hint"]


def test_a_mistyped_key_is_refused(query):
    error = query(events((None, A)), SUM, "--primary-key", "id,regoin").error
    assert '--primary-key names "regoin"' in error["message"]


def test_tables_of_one_name_on_two_servers_are_apart(query):
    [one] = events((None, A))
    other = {**one, "source": {**one["source"], "name": "shard2"}}
    assert query([one, other], SUM, *KEY).rows == [{"n": 2, "kg": 4}]


@pytest.mark.parametrize("key", [KEY, []])
def test_a_truncate_takes_back_its_own_tables_rows(query, key):
    records = events(*[(None, {**A, "id": number}) for number in range(2500)])
    records += events((None, B), writer=lambda change: debezium(change, table="depot"))
    records += [{"op": "t", "source": records[0]["source"]}, *events((None, A))]
    assert query(records, SUM, *key).rows == [{"n": 2, "kg": 7}]


def test_a_key_may_be_redefined(query):
    records = events((None, A), (None, B), (A, {**A, "kg": 4}), (B, None), writer=canal)
    for record in records[2:]:
        record["pkNames"] = ["id", "region"]
    assert query(records, SUM, envelope="canal").rows == [{"n": 1, "kg": 4}]


def test_a_value_that_postgresql_left_out_comes_from_state(query):
    later = {**A, "kg": 9, "region": "__debezium_unavailable_value"}
    rows = query(
        events((None, A), (A, later), writer=postgresql), "SELECT * FROM parcel", *KEY
    ).rows
    assert rows == [A, {**A, "kg": 9}]


def test_a_column_that_a_waevent_leaves_out_is_not_null(query):
    def event(operation, data, before=None):
        metadata = {"TableName": "shop.parcel", "OperationName": operation}
        return {"metadata": metadata, "data": data, "before": before}

    records = [
        event("INSERT", A),
        event("INSERT", B),
        event("INSERT", {"id": 3, "kg": 1}),
        event("UPDATE", {"id": 1, "kg": 3}, {"id": 1, "kg": 2}),
        event("UPDATE", {"id": 1, "kg": 4}),
        event("UPDATE", {"id": 2, "region": None}),
    ]
    sql = "SELECT region, sum(kg) AS kg FROM parcel GROUP BY region"
    totals = query(records, sql, *KEY, envelope="waevent").rows
    assert totals == [{"region": "eu", "kg": 4}, {"region": None, "kg": 6}]
    rows = query(records, "FROM parcel", *KEY, envelope="waevent").rows
    assert rows[3:] == [{**A, "kg": 3}, {**A, "kg": 4}, {**B, "region": None}]


def test_only_a_member_named_payload_makes_a_wrapper(query):
    records = [*events((None, A)), {"schema": None, "payload": None}, {"column": "payload"}]
    assert "line 3" in query(records, SUM, *KEY).error["message"]


def test_a_group_that_ceases_to_pass_having_is_deleted(weir):
    sql = "SELECT region, sum(kg) AS kg FROM stdin GROUP BY region HAVING sum(kg) > 1"
    live = weir.start(
        "--from", "-", "--envelope", "debezium", "--follow", "--emit-every", "10ms", sql
    )
    live.send(*events((None, A)))
    assert live.row() == {"region": "eu", "kg": 2}
    live.send(*events((A, {**A, "kg": 1})))
    assert live.row() == {"region": "eu", "kg": 1, "__deleted": True}
    live.send(*events((None, {**B, "kg": 2.5}), (None, {**A, "id": 3, "kg": 0.5})))
    assert settle(live.rows(2)) == {
        "eu": {"region": "eu", "kg": 1.5},
        "us": {"region": "us", "kg": 2.5},
    }


def test_csv_marks_deletes_in_a_column(query):
    result = query(events((None, A), (A, None)), "SELECT id FROM parcel", "--output", "csv")
    assert result.stdout == "id,__deleted\n1,false\n1,true\n"


def test_lookups_and_windows_retract(query, jsonl):
    first, second = ({**A, "at": f"2026-03-0{day} 08:00:00"} for day in (1, 2))
    table = jsonl("names", [{"code": "eu", "name": "Europe"}])
    sql = (
        "SELECT name, window_start AS day, sum(kg) AS kg FROM parcel JOIN names ON code = region "
        'GROUP BY name, TUMBLE("at", INTERVAL 1 DAY)'
    )
    rows = query(events((None, first), (first, second)), sql, "--table", f"names={table}").rows
    assert rows == [{"name": "Europe", "day": "2026-03-02 00:00:00", "kg": 2}]


def logical(kind, name, **parameters):
    return {"type": kind, "name": name, "parameters": parameters}


DECIMAL = logical("bytes", "org.apache.kafka.connect.data.Decimal", scale="2")
SCALED = [{"type": "int32", "field": "scale"}, {"type": "bytes", "field": "value"}]
LOGICAL = {  # The schema, what is written, and what comes out.
    "price": (DECIMAL, unscaled(-1995), -19.95),
    "prices": ({"type": "array", "items": DECIMAL}, [unscaled(5), None], [0.05, None]),
    "ratio": (
        {**logical("struct", "io.debezium.data.VariableScaleDecimal"), "fields": SCALED},
        {"scale": 3, "value": unscaled(1250)},
        1.25,
    ),
    "day": (logical("int32", "io.debezium.time.Date"), 20513, "2026-03-01"),
    "clock": (logical("int64", "io.debezium.time.MicroTime"), 3600000001, "01:00:00.000001"),
    "ms": (logical("int64", "io.debezium.time.Timestamp"), 1772352000500, "2026-03-01 08:00:00.5"),
    "ns": (logical("int64", "io.debezium.time.NanoTimestamp"), -1, "1969-12-31 23:59:59.999999"),
    "zoned": (
        logical("string", "io.debezium.time.ZonedTimestamp"),
        "2026-03-01T09:00:00+01:00",
        "2026-03-01 08:00:00",
    ),
    "raw": ({"type": "bytes"}, "aGk=", "hi"),
}


def test_logical_types_are_decoded_by_the_schema_or_a_declared_type(query):
    [event] = events((None, {"id": 1} | {name: each[1] for name, each in LOGICAL.items()}))
    fields = [{**each[0], "field": name} for name, each in LOGICAL.items()]
    wanted = {name: each[2] for name, each in LOGICAL.items()}
    assert query([wrap(event, fields)], "SELECT * FROM parcel").rows == [wanted]
    types = {"price": "DECIMAL(9,2)", "day": "DATE", "ms": "TIMESTAMP", "raw": "BLOB"}
    options = [word for name, kind in types.items() for word in ("--column", f"{name}={kind}")]
    rows = query([event], f"SELECT {', '.join(types)} FROM parcel", *options).rows
    assert rows == [{name: wanted[name] for name in types}]


def test_a_later_schema_adds_and_widens_columns(weir):
    def event(row, **types):
        return wrap(events((None, row))[0], [{"field": n, "type": t} for n, t in types.items()])

    live = weir.start("--from", "-", "--envelope", "debezium", "--follow", "SELECT * FROM stdin")
    live.send(event({"id": 1}, id="int32"))
    assert live.row() == {"id": 1}
    live.send(
        event({"id": 2**40, "tag": "x"}, id="int64", tag="string"), event({"id": 3}, id="int32")
    )
    assert live.rows(2) == [{"id": 2**40, "tag": "x"}, {"id": 3, "tag": None}]


def test_a_canal_message_has_many_rows_up_to_a_limit(query):
    [message] = events((None, A), writer=canal)

    def many(first, count):
        return {**message, "data": [{"id": str(first + at), "kg": "1"} for at in range(count)]}

    records = [many(0, 1500), many(1500, 2048)]
    assert query(records, SUM, envelope="canal").rows == [{"n": 3548, "kg": 3548}]
    assert (
        "more than 2048 rows"
        in query([message, many(0, 2049)], SUM, envelope="canal").error["message"]
    )


def test_a_bad_canal_message_gives_none_of_its_rows_wherever_a_batch_ends(query):
    [message] = events((None, A), writer=canal)
    rows = [{"id": str(n), "kg": "1"} for n in range(8 * 600)]
    records = [{**message, "data": rows[at : at + 8]} for at in range(0, len(rows), 8)]
    sql = "SELECT sum(if(id > 7 AND id % 8 = 7, 'x', '1')::INT) AS n FROM parcel"
    result = query(records, sql, "--on-error=skip", envelope="canal")
    assert (result.rows, result.stats["bad_records"]) == ([{"n": 8}], 599)


def test_other_events_are_passed_over_and_strangers_are_bad(query):
    others = [{"ts_ms": 1}, {"status": "BEGIN", "id": "7"}, {"schema": None, "payload": None}]
    others += [{"ddl": "DROP TABLE x", "tableChanges": [{"type": "DROP", "id": '"a"."x"'}]}]
    records = [*others, *events((None, A))]
    assert query(records, "SELECT * FROM parcel").rows == [A]
    bad = [A, '{"op":', {"op": "x"}, {"op": "c", "after": None}, {"op": "c", "after": 3}]
    result = query([*bad, *records], SUM, "--on-error", "skip")
    assert (result.rows, result.stats["bad_records"]) == ([{"n": 1, "kg": 2}], len(bad))
    assert "expected a debezium event" in query([A, *records], SUM).error["message"]


@pytest.mark.parametrize(
    ("sql", "reason"),
    [
        ("SELECT DISTINCT region FROM parcel", "DISTINCT cannot take back"),
        ("SELECT id FROM parcel ORDER BY id", "ORDER BY cannot take back"),
        ("SELECT row_number() OVER () FROM parcel", "OVER cannot take back"),
        ("SELECT last(kg) FROM parcel", "last depends on the order"),
        ("SELECT sum(kg) FROM (SELECT kg FROM parcel LIMIT 3)", "LIMIT cannot take back"),
        ("SELECT a.id FROM parcel a JOIN parcel b ON a.id = b.kg", "join cannot take back"),
    ],
)
def test_what_cannot_retract_is_refused(query, sql, reason):
    result = query(events((None, A)), sql)
    assert (result.status, result.stdout) == (2, "")
    assert reason in result.error["message"]
