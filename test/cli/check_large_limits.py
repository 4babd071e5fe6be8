"""Limits whose edges take too much time or memory for `make test`. `make limits` runs them."""

import json
import os

import pytest
from ksqldb_double import replying
from limiting import GIB, KIB, MIB, Limits, capped, padded, reading

limit = Limits(memory_bytes=12 * GIB, cpu_seconds=120)
vast_limit = Limits(memory_bytes=20 * GIB, cpu_seconds=600)


@limit("Values that `COLLECT_LIST`", 1024 * MIB, "1024 MiB")
def collected_values(n):
    """Each of the 17 values has 18 bytes besides its text."""
    sizes = [(n + at) // 17 - 18 for at in range(17)]
    lines = "".join(f'{{"g":1,"size":{size}}}\n' for size in sizes)
    collected = "COLLECT_LIST(LPAD('', CAST(size AS INT), 'x'))"
    sql = f"SELECT g, ARRAY_LENGTH({collected}) AS n FROM t GROUP BY g"
    return reading("t.json", lines, "--rules=ksql", sql=sql)


@limit("Values that a list or an exact", 2047 * MIB, "2047 MiB for one group", step=2 * KIB)
def listed_values(n):
    """The 32 values have less than 1 KiB between them besides their text."""
    lines = f'{{"size":{(n - KIB) // 32}}}\n' * 32
    sql = "SELECT len(list(repeat('x', size))) FROM t"
    return reading("t.json", lines, "--state-memory-mb=8000", sql=sql)


@limit("One key with its state", GIB, "limit of 1 GiB", step=2 * KIB)
def key_with_its_state(n):
    """Its 32 texts have less than 1 KiB around them, with the count."""
    key = "list_transform(range(32), lambda i: repeat('x', size))"
    sql = f"SELECT count(*) FROM t GROUP BY {key}"
    return reading("t.json", f'{{"size":{(n - KIB) // 32}}}\n', "--state-memory-mb=0", sql=sql)


@limit("A checkpoint's `manifest`", GIB, "query-1 would pass the limit of 1024 MiB", step=KIB)
def file_of_the_query(n):
    """It keeps each record that brought a column, and less than 1 KiB besides."""
    lines = "".join(f'{{"c{at}":"{"x" * ((n - KIB) // 17)}"}}\n' for at in range(17))
    return reading("t.json", lines, "--checkpoint", f"job-{n}")


@limit("The schemas of change data", 256 * MIB, "one more schema.*262144 KiB", step=48 * MIB)
def schemas_of_change_data(n):
    """Each schema takes about 2 KiB, and what holds it up to a sixth more."""

    def event(number):
        row = {"type": "struct", "field": "after", "fields": [{"field": "id", "type": "int32"}]}
        schema = {"type": "struct", "fields": [row], "doc": padded(str(number), 2 * KIB - 128)}
        return json.dumps({"schema": schema, "payload": {"op": "c", "after": {"id": number}}})

    lines = "".join(event(number) + "\n" for number in range((n - 40 * MIB) // (2 * KIB)))
    return reading("t.json", lines, "--envelope=debezium", "--workers=1")


@vast_limit("Distinct values in one group", 805_306_368, "805306368 distinct values")
def distinct_values(n):
    lines = "".join(f'{{"first":{first}}}\n' for first in range(0, n, 1_000_000))
    numbers = f"SELECT first + i AS n FROM t, unnest(range(1000000)) u(i) WHERE n < {n}"
    sql = f"SELECT count(DISTINCT n) FROM ({numbers})"
    return reading("t.json", lines, "--workers=1", "--state-memory-mb=20000", sql=sql)


test_a_limit_is_where_the_manual_says = limit.test()
test_a_vast_limit_is_where_the_manual_says = vast_limit.test()


def test_a_folder_may_hold_a_million_files(tmp_path):
    for at in range(1_000_000):
        path = f"{tmp_path}/t/{at // 1000}/{at % 1000}.json"
        if at % 1000 == 0:
            os.makedirs(os.path.dirname(first := path))
            with open(first, "w") as file:
                file.write('{"a":1}\n')
        else:
            os.link(first, path)
    words = ["--from", "t/**/*.json", "SELECT sum(a) AS n FROM t"]
    assert capped(tmp_path, words, {}, cpu_seconds=120).rows == [{"n": 1_000_000}]
    assert "1000000 files" in capped(tmp_path, words, {"t/z.json": "{}\n"}).error["message"]


def test_a_case_may_make_a_million_messages(tmp_path):
    def run(count):
        statements = [
            "CREATE STREAM s (n INT) WITH (KAFKA_TOPIC='s', VALUE_FORMAT='JSON');",
            "CREATE STREAM u AS SELECT EXPLODE(GENERATE_SERIES(2, n)) AS n FROM s;",
            "CREATE STREAM v AS SELECT n FROM u WHERE n < 0;",
        ]
        case = {"name": "many", "statements": statements, "outputs": []}
        case["inputs"] = [{"topic": "s", "value": {"n": count}}]
        files = {"t.json": json.dumps({"tests": [case]})}
        return capped(tmp_path, ["test", "t.json"], files, cpu_seconds=120)

    assert run(1_000_000).status == 0
    assert "over 1000000 messages" in run(1_000_001).stderr


def rows_of(size):
    row = padded('{"row":{"columns":[1]}', size, "}")
    return f'[{{"header":{{"queryId":"q","schema":"`K` INT"}}}},{row}]'


@pytest.mark.parametrize(
    ("sql", "reply_of"),
    [("SELECT * FROM t", rows_of), ("SHOW TYPES", lambda size: padded("[", size, "]"))],
)
def test_the_shell_takes_64_mib_at_once(tmp_path, sql, reply_of):
    results = []
    for size in (64 * MIB, 64 * MIB + 1):
        with replying(reply_of(size)) as url:
            results.append(capped(tmp_path, ["shell", url, "-e", sql], {}))
    assert results[0].status == 0, results[0].stderr
    assert "64 MiB" in results[1].error["message"]
