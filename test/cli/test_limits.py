"""Limits of docs/limits.md, each at its last value that works and its first that is refused.

Each run has a cap on memory and on processor time. The sanitizers cannot work under the first, so
this is the release build.
"""

import io
import json
import re
import resource
import subprocess

import fastavro
import pytest
from program import PATIENCE_S, ROOT, checked, environment

KIB, MIB = 1 << 10, 1 << 20
MEMORY_BYTES, CPU_SECONDS = 1024 * MIB, 20
LIMITS = []


def limit(row, most, refusal, step=1):
    """`row` starts the limit's row in the manual. The function gives a run's words and files."""

    def note(make):
        LIMITS.append(pytest.param(row, most, refusal, step, make, id=make.__name__))

    return note


def cap():
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))


def capped(folder, words, files):
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data.encode() if isinstance(data, str) else data)
    done = subprocess.run(
        [ROOT / "build/weir", *words],
        cwd=folder,
        env=environment({"WEIR_WORKERS": "2"}),
        preexec_fn=cap,
        capture_output=True,
        timeout=PATIENCE_S,
        check=False,
    )
    for name in files:
        (folder / name).unlink()
    return checked(done.returncode, done.stdout.decode(), done.stderr.decode())


def select(expression):
    return [f"SELECT ({expression}) IS NULL AS nothing"], {}


def reading(name, data, *words, sql="SELECT count(*) FROM t", **others):
    return ["--from", name, *words, sql], {name: data, **others}


def statements(text):
    return ["run", "s.sql", "--until-caught-up"], {"s.sql": text, "t.json": '{"a":1}\n'}


def padded(start, size, end=""):
    return start + " " * (size - len(start) - len(end)) + end


def record(*types, name="R"):
    fields = [{"name": f"f{at}", "type": kind} for at, kind in enumerate(types)]
    return {"type": "record", "name": name, "fields": fields}


def avro_schema(schema):
    text = schema if isinstance(schema, str) else json.dumps(schema)
    return ["describe", "--from", "t.avro"], {"t.avro": container(text)}


def avro_long(value):
    stream = io.BytesIO()
    fastavro.schemaless_writer(stream, "long", value)
    return stream.getvalue()


def container(schema, *blocks):
    """Each block is a count and its bytes."""
    sync = b"0123456789abcdef"
    head = b"Obj\1\2\x16avro.schema" + avro_long(len(schema)) + schema.encode() + b"\0" + sync
    return head + b"".join(avro_long(n) + avro_long(len(data)) + data + sync for n, data in blocks)


def proto(text, message=b"\0", sql="SELECT count(*) FROM t"):
    schema = {"r.proto": 'syntax = "proto3";' + text}
    return reading("t.pb", message, "--schema", "r.proto", "--schema-message=R", sql=sql, **schema)


def varint(value):
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + varint(value >> 7)


STREAM = "CREATE STREAM t (a INT) WITH (PATH='t.json', VALUE_FORMAT='JSON');"


@limit("Nesting of a type |", 64, "nested more than 64")
def type_depth(n):
    return select("NULL::INT" + "[]" * n)


@limit("Columns, or fields", 10_000, "10000")
def json_columns(n):
    return reading("t.json", json.dumps({f"c{at}": at for at in range(n - 2)}), sql="FROM t")


@limit("Columns, or fields", 10_000, "10000")
def csv_columns(n):
    lines = [",".join(f"{prefix}{at}" for at in range(n - 2)) for prefix in ("c", "")]
    return reading("t.csv", "\n".join(lines), sql="FROM t")


@limit("Columns, or fields", 10_000, "10000")
def selected_columns(n):
    return ["SELECT " + ",".join("1" * n)], {}


@limit("Digits of a DECIMAL", 300, "300")
def decimal_digits(n):
    return statements(STREAM.replace("INT", f"DECIMAL({n}, 2)"))


@limit("Window of a zstd file", 128 * MIB, "exceeds the limit")
def zstd_window(n):
    descriptor = 17 << 3 | (n > 128 * MIB)  # The next size that a frame can state.
    return reading("t.json.zst", b"\x28\xb5\x2f\xfd\0%c\x41\0\0" % descriptor + b'{"a":1}\n')


@limit("A text that a function makes", 64 * MIB, "64 MiB")
def made_text(n):
    return select(f"repeat('x', {n})")


@limit("Nesting of JSON text", 512, "512")
def json_depth(n):
    return reading("t.json", '{"a":' * n + "1" + "}" * n + "\n")


@limit("A `strftime`", 4096, "4096")
def time_format(n):
    return select(f"strftime(DATE '2026-01-01', '{'x' * n}')")


@limit("Elements of a list", 1_000_000, "1000000")
def made_list(n):
    return select(f"range({n})")


@limit("A JSON path", 512, "512")
def json_path(n):
    return select(f"json_extract('1', '${'.a' * n}')")


@limit("Times in one", 1_000_000, "1,000,000")
def made_times(n):
    return select(f"range(TIMESTAMP '1970-01-01', epoch_ms({n}000), INTERVAL 1 SECOND)")


@limit("An Avro schema", 16 * MIB, "16 MiB")
def avro_schema_size(n):
    return avro_schema(padded(json.dumps(record("int"))[:-1], n, "}"))


@limit("An Avro schema", 10_000, "10000")
def avro_named_types(n):
    fixed = ({"type": "fixed", "name": f"F{at}", "size": 1} for at in range(n - 1))
    return avro_schema(record(*fixed))


@limit("An Avro schema", 1000, "1000")
def avro_branches(n):
    return avro_schema(record([{"type": "fixed", "name": f"F{at}", "size": 1} for at in range(n)]))


@limit("An Avro schema", 1000, "1000")
def avro_aliases(n):
    return avro_schema({**record("int"), "aliases": [f"A{at}" for at in range(n)]})


@limit("An Avro schema", 1024, "1024")
def avro_name(n):
    return avro_schema({**record("int", name="R" * (n - 2)), "namespace": "a"})


@limit("Values that take no bytes", 10_000, "10000")
def avro_empty_values(n):
    schema = json.dumps(record({"type": "array", "items": "null"}))
    return reading("t.avro", container(schema, (1, avro_long(n) + b"\0")), sql="FROM t")


@limit("A Protobuf schema", 16 * MIB, "16")
def protobuf_schema_size(n):
    return proto(padded("message R { int32 a = 1; }", n - len('syntax = "proto3";')))


@limit("A Protobuf schema", 32, "32")
def protobuf_declarations(n):
    return proto("message R { int32 a = 1;" * n + "}" * n)


@limit("A Protobuf schema", 1000, "1000")
def protobuf_name(n):
    return proto(f"message R {{ int32 a = 1; message {'N' * (n - 2)} {{}} }}")


@limit("Nesting of a recursive Protobuf", 100, "100")
def protobuf_depth(n):
    body = b""
    for _ in range(n):
        body = b"\n" + varint(len(body)) + body
    return proto("message R { R inner = 1; }", varint(len(body)) + body, "FROM t")


@limit("A file of Kafka settings", MIB, "1048576")
def kafka_settings(n):
    return ["-F", "k.conf", "SELECT 1"], {"k.conf": padded("#", n)}


@limit("`client.id`", 255, "255")
def client_id(n):
    return ["-X", "client.id=" + "c" * n, "SELECT 1"], {}


@limit("One record of a file", 64 * MIB, "64 MiB", step=4 * MIB)
def record_size(n):
    return reading("t.json", '{"a":1}\n' + padded('{"a":2', n, "}\n"))


@limit("Files that a glob", 64, "64")
def folder_depth(n):
    return ["--from", "t/**/*.json", "FROM t"], {"t/" + "d/" * (n - 1) + "a.json": '{"a":1}\n'}


@limit("The `n` of `min`", 999_999, "999999|1000000")
def top_count(n):
    return select(f"min(1, {n})")


@limit("Bins of a `histogram`", 10_000, "10000")
def bins(n):
    return select(f"histogram(1, range({n}))")


@limit("Text of a query", MIB, "1048576")
def statement_size(n):
    return statements(padded(STREAM[:-1], n, ";"))


@limit("A file of statements", 16 * MIB, "16777216")
def script_size(n):
    return statements(padded(STREAM, n))


@limit("Brackets, calls", 200, "200")
def brackets(n):
    """The query and its item are the first two levels."""
    return ["SELECT " + "(" * (n - 2) + "1" + ")" * (n - 2)], {}


@limit("Nesting of an expression", 500, "500")
def expression_depth(n):
    return reading("t.json", '{"a":1}\n', sql="SELECT " + "+".join("a" * (n - 1)) + " FROM t")


@limit("Width of a window", 10_000, "10000|10,000")
def window_width(n):
    sql = f"SELECT count(*) FROM t GROUP BY TUMBLE(at, INTERVAL {n} YEARS)"
    return reading("t.json", '{"at":"2026-01-01 00:00:00"}\n', sql=sql)


@limit("HOP windows", 1_000_000, "1000000")
def hops(n):
    sql = (
        f"SELECT count(*) FROM t GROUP BY HOP(at, INTERVAL 1 SECOND, INTERVAL {n} SECONDS) LIMIT 1"
    )
    return reading("t.json", '{"at":"2026-01-01 00:00:00"}\n', sql=sql)


@limit("A regular expression", 64 * KIB, "65536|64 KiB")
def pattern_size(n):
    return select(f"regexp_matches('a', '{'a' * n}')")


@limit("A regular expression", 250, "250")
def pattern_depth(n):
    return select(f"regexp_matches('a', '{'(' * n}a{')' * n}')")


@limit("A regular expression", 1000, "repeats too often")
def pattern_repeats(n):
    return select(f"regexp_matches('a', 'a{{{n}}}')")


@limit("The last group", 100, "100")
def extracted_group(n):
    return select(f"regexp_extract('a', '{'(a?)' * 200}', {n})")


@limit("A width or precision", 1_000_000, "1000000")
def printed_width(n):
    return select(f"printf('%{n}d', 1)")


@limit("Texts that `levenshtein`", 1_000_000, "1000000")
def compared_text(n):
    return select(f"levenshtein(repeat('a', {n}), 'b')")


@limit("Texts that `levenshtein`", 100_000_000, "100000000", step=10_000)
def compared_texts(n):
    return select(f"levenshtein(repeat('a', {n // 10_000}), repeat('b', 10000))")


@limit("The `n` or `k` of `TOPK`", 999_999, "999999|999,999")
def top_k(n):
    sql = f"SELECT a, TOPK(a, {n}) AS top FROM t GROUP BY a"
    return reading("t.json", '{"a":1}\n', "--rules=ksql", sql=sql)


@limit("Elements given to `CUBE_EXPLODE`", 16, "16")
def cube(n):
    sql = f"SELECT CUBE_EXPLODE(ARRAY[{','.join('a' * n)}]) AS c FROM t LIMIT 1"
    return reading("t.json", '{"a":1}\n', "--rules=ksql", sql=sql)


@pytest.mark.parametrize(("row", "most", "refusal", "step", "make"), LIMITS)
def test_a_limit_is_where_the_manual_says(tmp_path, row, most, refusal, step, make):
    manual = (ROOT / "docs/limits.md").read_text().splitlines()
    [line] = [line for line in manual if line.startswith(f"| {row}")]
    assert any(size in line for size in (f"{most:,}", f"{most / KIB:g} KiB", f"{most / MIB:g} MiB"))
    below = capped(tmp_path, *make(most))
    assert below.status == 0, below.stderr
    above = capped(tmp_path, *make(most + step))
    # Under ksqlDB's rules, a function that fails gives NULL and a warning.
    [complaint] = above.events("warning") if make.__name__ == "cube" else [above.error]
    assert re.search(refusal, complaint["message"])
