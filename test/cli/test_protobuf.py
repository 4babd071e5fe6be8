"""Files of Protobuf messages, whose schemas protoc compiled and which Google's library wrote."""

import gzip
import json

import pytest
from google.protobuf import json_format
from protobuf_model import compile_schema, delimited, random_trial, row_of

PROTO3 = 'syntax = "proto3";\n'


@pytest.fixture
def schema(tmp_path):
    return tmp_path / "schema.proto"


@pytest.fixture
def query(weir, schema):
    return lambda messages, *options, select="*": weir(
        *("--from", "-", "--schema", schema, *options, f"SELECT {select} FROM stdin"),
        stdin=delimited(messages),
    )


def reason(result):
    return result.error["message"]


@pytest.mark.parametrize("seed", range(8))
def test_random_schemas_are_read_as_the_library_reads_them(query, schema, seed):
    kind, messages = random_trial(seed, schema, 70)
    # Two messages in a row are one, which tries repeats of every kind of field.
    records = [each.SerializeToString() for each in messages]
    records += [records[at] + records[at + 1] for at in range(30)]
    expected = [row_of(kind.FromString(record)) for record in records]
    assert query(records, "--schema-message", "M2").rows == expected
    names = [field.name for field in kind.DESCRIPTOR.fields][seed % 2 :: 3]
    some = query(records, "--schema-message", "trial.M2", select=", ".join(names))
    assert some.rows == [{name: row[name] for name in names} for row in expected]


KNOWN = """
import "google/protobuf/duration.proto"; import "google/protobuf/struct.proto";
import "google/type/date.proto"; import "google/type/timeofday.proto";
import "google/type/money.proto";
import "confluent/meta.proto"; import "confluent/type/decimal.proto";
message Voyage {
  google.protobuf.Duration length = 1; google.protobuf.Struct notes = 2;
  google.type.Date day = 3; google.type.TimeOfDay at = 4; google.type.Money fare = 5;
  confluent.type.Decimal toll = 6 [(confluent.field_meta) = {
    params: [{ key: "precision", value: "6" }, { key: "scale", value: "2" }] }];
  confluent.type.Decimal loose = 7;
  repeated Voyage legs = 8;
}"""


def test_known_types_become_sql_types_and_recursion_json(weir, query, schema):
    voyage = compile_schema(schema, PROTO3 + KNOWN)("Voyage")
    notes = {"crew": [1.5, None, True, {"cook": "Ng"}]}
    given = {
        "length": "-90.5s",
        "notes": notes,
        "day": {"year": 2024, "month": 2, "day": 29},
        "at": {"hours": 23, "seconds": 7, "nanos": 250000999},
        "fare": {"currencyCode": "NOK", "units": 4},
        "toll": {"value": "hQ==", "scale": 1},
        "loose": {"value": "BNI=", "scale": 3},
        "legs": [{"day": {"year": 1, "month": 1, "day": 1}, "legs": [{}]}],
    }
    assert query([json_format.ParseDict(given, voyage())]).rows == [
        {
            "length": "-00:01:30.5",
            "notes": notes,
            "day": "2024-02-29",
            "at": "23:00:07.25",
            "fare": {"currency_code": "NOK", "units": 4, "nanos": 0},
            "toll": -12.3,
            "loose": "1.234",
            "legs": [{"day": "0001-01-01", "legs": [{"legs": []}]}],
        }
    ]
    described = weir("describe", "--from", "-", "--schema", schema).stdout
    assert all(word in described for word in ("protobuf", "INTERVAL", "DECIMAL(6,2)", "JSON[]"))
    assert "DECIMAL(6,2), but found 0.001" in reason(
        query([voyage(toll={"value": b"\1", "scale": 3})])
    )
    assert "a whole date" in reason(query([voyage(day={"year": 2020})]))


def test_extensions_defaults_and_editions(query, schema):
    compile_schema(
        schema,
        r"""syntax = "proto2"; package port;
        message Berth { required int32 id = 1; extensions 10 to max; reserved 3, 5 to 7;
          optional string name = 2 [default = "\x41\101" 'é\n']; reserved "gone";
          optional Use use = 4 [default = BULK]; optional double depth = 8 [default = -1e1];
          enum Use { option allow_alias = true; FERRY = 1; BULK = 2; ORE = 2; } }
        extend Berth { optional bool lit = 10; }
        service Port { rpc Find(Berth) returns (stream Berth) { option deprecated = true; } }""",
    )
    row = {"id": 1, "name": "AAé\n", "use": "BULK", "depth": -10.0, "lit": True}
    assert query([b"\x08\1\x50\1", b"\x08\1\x50\1\x20\x09"]).rows == [row, {**row, "use": "9"}]
    assert 'field "id": it is required' in reason(query([b""]))
    buoy = compile_schema(
        schema,
        """edition = "2023"; message Buoy { int32 a = 1;
          int32 b = 2 [features.field_presence = IMPLICIT]; message Lamp { int32 c = 1; }
          Lamp lamp = 3 [features.message_encoding = DELIMITED]; }""",
    )("Buoy")
    assert query([buoy(lamp={"c": 4})]).rows == [{"a": None, "b": 0, "lamp": {"c": 4}}]


def test_imports_are_found_above_the_file_and_the_outer_message_is_chosen(weir, tmp_path):
    (tmp_path / "sea/v1").mkdir(parents=True)
    (tmp_path / "sea/place.proto").write_text(
        PROTO3 + "package sea; message Place { int32 x = 1; }"
    )
    main = tmp_path / "sea/v1/ship.proto"
    head = PROTO3 + 'package sea.v1; import "sea/place.proto"; import "lint/rules.proto";'
    main.write_text(head + "message Hull { Place at = 1; } message Ship { Hull hull = 1; }")
    (tmp_path / "ships.gz").write_bytes(gzip.compress(delimited([b"\n\4\n\2\x08\7"] * 50000)))
    arguments = ("--from", tmp_path / "ships.gz", "--schema", main)
    total = "SELECT sum(hull.at.x) AS x FROM ships"
    assert weir(*arguments, total).rows == [{"x": 350000}]
    assert "did you mean Ship" in weir(*arguments, "--schema-message", "Shp", total).error["hint"]
    main.write_text(head + "message Hull {} message Ship {}")
    assert "--schema-message, such as Hull or Ship" in weir(*arguments, total).error["hint"]
    main.write_text(head + "message Ship {\n lint.Rule rule = 1; }")
    error = weir(*arguments, total).error
    assert 'line 3: field "rule": its type lint.Rule is not defined' in error["message"]
    assert "lint/rules.proto" in error["hint"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("package .p; message A { int32 a = 1; }", "line 2: a package cannot start with a dot"),
        ("message A { int32 a = 1 }", 'line 2: expected ";", but found "}"'),
        ("message A { int32 a = 0; }", "expected a number from 1 to 536870911"),
        ("message A { int32 a = 1; bool b = 1; }", "A has two fields numbered 1"),
        ("message A { map<float, A> a = 1; }", "a map's key must be"),
        ("message A {} enum A { Z = 0; }", "A is defined twice"),
        ("message A { int32 a = 1 [default = 3000000000]; }", "not a value of int32"),
        ("message A {" * 40, "nested more than 32 deep"),
        ("/* open", "a comment is not closed"),
    ],
)
def test_a_bad_schema_is_refused_with_its_place(query, schema, text, expected):
    schema.write_text(PROTO3 + text)
    assert expected in reason(query([b""]))


SMALL = PROTO3 + "message A { string s = 1; repeated fixed32 r = 2; A a = 3; int64 n = 4; }"


def nested(depth):
    return b"\x1a" + delimited([nested(depth - 1)]) if depth else b""


@pytest.mark.parametrize(
    ("record", "expected"),
    [
        (b"\n\5ab", 'field "s": expected 5 bytes, but found only 2 before the end'),
        (b"\n\1\xff", 'field "s": expected UTF-8, but found 0xff'),
        (b"\x08\1", 'field "s": expected string, but found a varint'),
        (b"\x12\3abc", 'field "r": expected packed values of fixed32'),
        (b"\x20" + b"\x80" * 11, "a number of more than 10 bytes"),
        (b"\x4b\x54", "field number 9: expected a group that ends"),
        (b"\0\0", "expected a field's tag"),
        (nested(101), "messages lie more than 100 deep"),
    ],
    ids=range(8),
)
def test_a_bad_record_is_named_and_can_be_skipped(query, schema, record, expected):
    schema.write_text(SMALL)
    records = [b"\x20\1", record, b"\x20\2"]
    assert expected in reason(query(records))
    skipping = query(records, "--on-error", "skip")
    assert [row["n"] for row in skipping.rows] == [1, 2]
    assert skipping.stats["bad_records"] == 1


def test_a_file_that_is_cut_short_or_has_no_lengths(weir, schema):
    schema.write_text(SMALL)
    arguments = ("--from", "-", "--schema", schema, "SELECT n FROM stdin")
    assert "ends before the message does" in reason(weir(*arguments, stdin=b"\2\x20\1\5\x20"))
    assert "led by its length" in weir(*arguments, stdin=b"\xff" * 20).error["hint"]


def test_a_declared_column_converts_what_it_exactly_can(query, schema):
    schema.write_text(SMALL)
    columns = ["s=BIGINT", "r=VARCHAR", "N=DOUBLE", "a=STRUCT(n INTEGER)", "absent=DATE"]
    options = [word for column in columns for word in ("--column", column)]
    [row] = query([b"\n\00212\x15\1\0\0\0\x20\3\x1a\2\x20\4"], *options).rows
    assert json.dumps(row) == '{"s": 12, "r": "[1]", "a": {"n": 4}, "n": 3.0, "absent": null}'
    assert 'field "s"' in reason(query([b"\n\1x"], *options))


def test_empty_messages_cannot_stand_for_endless_values(query, schema):
    fields = "".join(f"int32 f{number} = {number};" for number in range(1, 3001))
    schema.write_text(PROTO3 + f"message A {{ repeated B b = 1; message B {{ {fields} }} }}")
    assert "the record stands for more than" in reason(query([b"\n\0" * 100]))


@pytest.fixture
def rehearse(weir, tmp_path):
    """Copies values through `weir test`, from a stream of this registered schema."""

    def rehearse(text, columns, given, expected, sink="VALUE_FORMAT='JSON'", source="PROTOBUF"):
        case = {
            "name": "copy",
            "statements": [
                f"CREATE STREAM a {columns} WITH (KAFKA_TOPIC='a', VALUE_FORMAT='{source}');",
                f"CREATE STREAM b WITH (KAFKA_TOPIC='b', {sink}) AS SELECT * FROM a;",
            ],
            "topics": [{"name": "a", "valueFormat": "PROTOBUF", "valueSchema": PROTO3 + text}],
            "inputs": [{"topic": "a", "value": value} for value in given],
            "outputs": [{"topic": "b", "value": value} for value in expected],
        }
        if not text:
            del case["topics"]
        (tmp_path / "case.json").write_text(json.dumps({"tests": [case]}))
        return weir("test", tmp_path / "case.json")

    return rehearse


def test_in_a_stream_a_oneof_is_a_struct(rehearse):
    text = "message A { uint64 n = 1; oneof pay { string card = 2; int32 cash = 3; } }"
    given = [{"n": -1, "pay_0": {"cash": 0}}, {}]
    expected = [{"PAY_0": {"CARD": None, "CASH": 0}, "N": -1}, {"PAY_0": None, "N": 0}]
    result = rehearse(text, "", given, expected)
    assert result.status == 0, result.stderr


def test_a_stream_converts_fields_to_its_declared_columns(rehearse):
    text = """import "google/protobuf/timestamp.proto";
        message A { int32 a = 1; double b = 2; google.protobuf.Timestamp c = 3; int64 d = 4; }"""
    given = [{"a": 1, "b": 1e10, "c": 1500, "d": 7}]
    expected = [{"A": 1, "B": "1.0E10", "C": 1500, "D": 7, "E": None}]
    result = rehearse(text, "(a BIGINT, b STRING, c BIGINT, d TIMESTAMP, e INT)", given, expected)
    assert result.status == 0, result.stderr
    narrowed = rehearse(text, "(d INT)", given, [{"D": 7}])
    assert narrowed.status == 1
    assert "expected INTEGER, but found Protobuf's int64" in narrowed.stderr


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ("(v ARRAY<ARRAY<INT>>)", "Protobuf has no type for"),
        ("(`v w` INT)", "is not a name that Protobuf allows"),
        ("(v ARRAY<INT>)", "a repeated field cannot hold NULL"),
    ],
)
def test_what_cannot_be_written_is_explained(rehearse, columns, expected):
    value = [{"V": [None]}]
    result = rehearse("", columns, value, value, "VALUE_FORMAT='PROTOBUF'", "JSON")
    assert result.status == 1
    assert expected in result.stderr
