"""The limits of files, change data, clients and `weir test`."""

import json
import os

from limiting import GIB, MIB, STREAM, Limits, capped, padded, reading, statements
from program import ROOT
from querying import Client
from test_limits_of_formats import avro_long, container, record

limit = Limits()
SCHEMA = json.dumps(record("int"))


def changes(envelope, event):
    sql = "SELECT count(*) FROM t"
    return reading("t.json", json.dumps(event) + "\n", "--envelope", envelope, sql=sql)


def canal(kind, rows, **members):
    return changes("canal", {"type": kind, "table": "a", "data": rows, **members})


def zstd_block(kind, size, content, is_last=False):
    return (size << 3 | kind << 1 | is_last).to_bytes(3, "little") + content


@limit("A block of an Avro", 1 << 24, "16777216 records")
def block_records(n):
    return reading("t.avro", container(SCHEMA, (n, bytes(n))), sql="SELECT sum(f0) FROM t")


@limit("A block of an Avro", 256 * MIB, "268435456|256 MiB")
def unpacked_block(n):
    length = avro_long(n - 5)
    runs, rest = divmod(n - len(length), 1 << 17)
    frame = b"\x28\xb5\x2f\xfd\0\x38" + zstd_block(0, len(length), length)
    frame += zstd_block(1, 1 << 17, b"\0") * runs + zstd_block(1, rest, b"\0", is_last=True)
    plain = container(json.dumps(record("bytes")), (1, frame))
    return reading("t.avro", plain.replace(b"Obj\1\2", b"Obj\1\4\x14avro.codec\x12zstandard"))


@limit("A message of change data", 2048, "2048 rows")
def inserted_rows(n):
    return canal("INSERT", [{"id": "1"}] * n)


@limit("A message of change data", 1024, "1024 rows")
def updated_rows(n):
    return canal("UPDATE", [{"id": "1"}] * n, old=[{"id": "2"}] * n)


@limit("A message of change data", 2048, "2048 tables")
def altered_tables(n):
    return changes("debezium", {"tableChanges": [{"type": "ALTER", "id": "a"}] * n})


@limit("A message of change data", 256, "256 columns")
def key_columns(n):
    row = {f"c{at}": "1" for at in range(n)}
    return canal("INSERT", [row], pkNames=list(row))


test_a_limit_is_where_the_manual_says = limit.test()


def test_a_block_is_judged_by_the_size_that_it_declares(tmp_path):
    def complaint(size):
        start = container(SCHEMA) + avro_long(1) + avro_long(size)
        return capped(tmp_path, *reading("t.avro", start)).error["message"]

    assert "ends inside a block" in complaint(256 * MIB)
    assert "256 MiB" in complaint(256 * MIB + 1)


def test_files_have_only_so_many_headers(tmp_path):
    words = ["--from", "t", "SELECT count(*) AS n FROM t"]
    (tmp_path / "t").mkdir()
    for at in range(10_000):
        (tmp_path / f"t/{at}.csv").write_text(f"a{at % 100},b{at // 100}\n1,2\n")
    assert capped(tmp_path, words, {}).rows == [{"n": 10_000}]
    refused = capped(tmp_path, words, {"t/z.csv": "z\n1\n"})
    assert "10000 different headers" in refused.error["message"]


def test_a_file_of_cases_is_read_up_to_its_limit(tmp_path):
    def run(size):
        cases = padded('{"tests":[{"enabled":false}]', size, "}")
        return capped(tmp_path, ["test", "t.json"], {"t.json": cases})

    assert run(64 * MIB).status == 0
    assert "67108864" in run(64 * MIB + 1).stderr


def test_a_catalog_is_read_up_to_its_limit(tmp_path):
    """The zeros are as a write that a crash has cut short."""
    words, files = statements(STREAM)
    words += ["--state-dir", "state"]
    assert capped(tmp_path, words, files).status == 0
    os.truncate(tmp_path / "state/catalog", 256 * MIB)
    assert capped(tmp_path, words, files).status == 0
    os.truncate(tmp_path / "state/catalog", 256 * MIB + 1)
    assert "256 MiB" in capped(tmp_path, words, files).error["message"]


def test_a_checkpoints_file_past_its_limit_is_damaged_and_is_not_read(tmp_path):
    words, files = reading("t.json", '{"a":1}\n', "--checkpoint", "job")
    assert capped(tmp_path, words, files).status == 0
    os.truncate(tmp_path / "job/query-1", GIB + 1)
    assert "damaged" in capped(tmp_path, words, files).error["message"]


def test_past_their_limit_a_tables_dead_letters_are_kept_again(tmp_path):
    table, sql = '{"a":1}\n' + '{"a":?}\n' * 10_001, "SELECT a FROM t JOIN u USING (a)"
    words = ["--from", "t.json", "--table", "u=u.json", "--dead-letter", "dead"]
    for _ in range(2):
        files = {"t.json": '{"a":1}\n', "u.json": table}
        assert capped(tmp_path, [*words, "--checkpoint", "job", sql], files).status == 0
    lines = [json.loads(line)["line"] for line in (tmp_path / "dead").read_text().splitlines()]
    assert lines == [*range(2, 10_003), 10_002]


def test_only_so_many_readings_serve_clients(weir, tmp_path):
    (tmp_path / "t.json").write_text('{"a":1}\n')
    weir.program = str(ROOT / "build/weir")
    client = Client(weir, "--data-dir", tmp_path)
    client.execute(STREAM)
    sql = "SELECT a + {} AS b FROM t EMIT CHANGES;"
    readings = [client.push(sql.format(at)) for at in range(128)]
    assert [rows.take(1) for rows in readings] == [[[at + 1]] for at in range(128)]
    assert "128 queries" in client.refusal(sql.format(128))
    for rows in readings:
        rows.close()
    client.stop()
