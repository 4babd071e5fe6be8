"""Limits of Avro, Protobuf and compressed files."""

import io
import json

import fastavro
from limiting import MIB, Limits, capped, padded, reading
from protobuf_model import delimited

limit = Limits()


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


@limit("Window of a zstd file", 128 * MIB, "exceeds the limit")
def zstd_window(n):
    descriptor = 17 << 3 | (n > 128 * MIB)  # The next size that a frame can state.
    return reading("t.json.zst", b"\x28\xb5\x2f\xfd\0%c\x41\0\0" % descriptor + b'{"a":1}\n')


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


@limit("An Avro schema", 10_000, "10000 fields in one record")
def avro_fields(n):
    return avro_schema(record(record(*["int"] * n, name="Inner")))


@limit("Fields and branches in an Avro row", 100_000, "100000", step=2)
def avro_places(n):
    """A field with its branch takes two places, and each use of `Wide` 2,000."""
    wide = record(*["int"] * 999, name="Wide")
    return avro_schema(record(wide, *["Wide"] * 48, *["int"] * ((n - 98_000) // 2)))


@limit("Nesting of an Avro value", 500, "500")
def avro_depth(n):
    datum = b"\2" * (n - 1) + b"\0"
    return reading("t.avro", container(json.dumps(record(["null", "R"])), (1, datum)), sql="FROM t")


@limit("An Avro container's header", 64 * MIB, "64 MiB", step=MIB)
def avro_header(n):
    plain = container(json.dumps(record("int")), (1, b"\0"))
    size = n - len(plain) - 8
    note = b"\2\2x" + avro_long(size) + bytes(size)
    return reading("t.avro", plain[:4] + note + plain[4:])


def test_many_references_in_an_avro_schema_cost_little(tmp_path):
    """A search or a copy for each of them would exceed the caps."""
    fixed = [{"type": "fixed", "name": f"F{at}", "size": 1} for at in range(9000)]
    schema = {**record(*fixed, *[["F0"] * 1000] * 1000), "namespace": "n" * 1000}
    assert capped(tmp_path, *avro_schema(schema)).status == 0


def test_an_avro_default_past_its_limits_is_none(tmp_path):
    def default_of(kind, value):
        newer = record("int", kind)
        newer["fields"][1]["default"] = value
        files = {
            "t/a.avro": container(json.dumps(record("int")), (1, b"\0")),
            "t/b.avro": container(json.dumps(newer)),
        }
        words = ["--from", "t", "SELECT f1 IS NOT NULL AS given FROM t"]
        return capped(tmp_path, words, files).rows[0]["given"]

    numbers = {"type": "array", "items": "int"}
    assert [default_of(numbers, [0] * (n - 1)) for n in (100_000, 100_001)] == [True, False]
    tree = record({"type": "array", "items": "Tree"}, name="Tree")
    deepest = json.loads('{"f0":[' * 64 + "]}" * 64)
    assert default_of(tree, deepest)
    assert not default_of({"type": "array", "items": tree}, [deepest])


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
        body = b"\n" + delimited([body])
    return proto("message R { R inner = 1; }", delimited([body]), "FROM t")


@limit("Nesting of a recursive Protobuf", 100, "100")
def protobuf_groups(n):
    body = b"\x13" * n + b"\x14" * n
    return proto("message R { int32 a = 1; }", delimited([body]), "FROM t")


@limit("A Protobuf schema", 2000, "2000")
def protobuf_imports(n):
    imports = "".join(f'import "{at}.proto";' for at in range(n))
    return proto(imports + "message R { int32 a = 1; }")


@limit("A Protobuf schema", 100_000, "100000")
def protobuf_types(n):
    others = "".join(f"message M{at} {{}}" for at in range(n - 1))
    return proto("message R { int32 a = 1; }" + others)


def fields(*types):
    return "".join(f"{kind} f{at} = {at};" for at, kind in enumerate(types, 1))


@limit("A Protobuf schema", 10_000, "10000")
def protobuf_fields(n):
    return proto(f"message R {{ int32 a = 1; }} message Other {{ {fields(*['int32'] * n)} }}")


WIDE = f"message Wide {{ {fields(*['int32'] * 999)} }}"


@limit("Fields in a Protobuf row", 100_000, "100000")
def protobuf_places(n):
    return proto(WIDE + f"message R {{ {fields(*['Wide'] * 99, *['int32'] * (n - 99_000))} }}")


@limit("Values that the absent fields", 100_000, "100000", step=1000)
def protobuf_absent_values(n):
    """An empty item stands for a thousand values, of which its two bytes pay for 512."""
    body = b"\n\0" * (n // (1000 - 512))
    schema = WIDE + "message R { repeated Wide items = 1; }"
    return proto(schema, delimited([body]), "FROM t")


test_a_limit_is_where_the_manual_says = limit.test()
