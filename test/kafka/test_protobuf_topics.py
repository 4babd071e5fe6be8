"""Topics of Protobuf, written and read by confluent-kafka's serializers and Google's library."""

import json

import pytest
from confluent_kafka import Consumer, TopicPartition
from confluent_kafka.schema_registry import SchemaRegistryClient, header_schema_id_serializer
from confluent_kafka.schema_registry.protobuf import ProtobufDeserializer, ProtobufSerializer
from confluent_kafka.serialization import MessageField, SerializationContext
from google.protobuf import json_format
from program import PATIENCE_S
from protobuf_model import compile_schema, random_trial, row_of
from registry_double import Registry

PROTO3 = 'syntax = "proto3";\n'


@pytest.fixture
def registry():
    with Registry() as served:
        yield served


@pytest.fixture
def topic(broker):
    return broker.create_topic()


@pytest.fixture
def schema(tmp_path):
    return tmp_path / "schema.proto"


@pytest.fixture
def query(weir, broker, topic):
    return lambda *options, select="*": weir(
        "--from", broker.uri(topic), *options, f'SELECT {select} FROM "{topic}"'
    )


def publish(registry, subject, text, **members):
    return registry.post(subject, {"schema": text, "schemaType": "PROTOBUF", **members})["id"]


def serialize(registry, topic, messages, texts, **settings):
    """Records for `produce`. The client registers descriptors, which a registry serves as text."""
    client = SchemaRegistryClient({"url": registry.url})
    records, serializers = [], {}
    for message in messages:
        kind, context = type(message), SerializationContext(topic, MessageField.VALUE, [])
        serializers.setdefault(kind, ProtobufSerializer(kind, client, settings))
        records.append({"value": serializers[kind](message, context), "headers": context.headers})
    for entry in registry.schemas:
        entry["schema"] = texts.get(entry["subject"], entry["schema"])
    return records


def frame(number, body, indexes=b"\0"):
    return b"\0" + number.to_bytes(4) + indexes + body


@pytest.mark.parametrize("in_header", [False, True])
def test_a_random_schema_by_the_registry(broker, registry, topic, schema, query, in_header):
    _, messages = random_trial(100 + in_header, schema, 150)
    messages.append(type(messages[0])())  # With its id in a header, its value has no bytes.
    settings = {"schema.id.serializer": header_schema_id_serializer} if in_header else {}
    texts = {f"{topic}-value": schema.read_text()}
    broker.produce(topic, [*serialize(registry, topic, messages, texts, **settings), None])
    assert query("--schema-registry", registry.url).rows == [row_of(each) for each in messages]
    assert "--schema-registry" in query().error["hint"]


def test_references_and_several_types(weir, broker, registry, topic, schema, query):
    place = PROTO3 + "package sea; message Place { sint32 x = 1; }"
    main = """syntax = "proto3"; import "place.proto"; enum Unused { NONE = 0; }
        message Sailed { string ship = 1; sea.Place from = 2; }
        message Log { map<string, bool> flags = 1;
            message Docked { string ship = 1; bool late = 2; } }"""
    schema.with_name("place.proto").write_text(place)
    kind = compile_schema(schema, main)
    messages = [kind("Log.Docked")(ship="Fram"), kind("Sailed")(ship="Gjoa", **{"from": {"x": -4}})]
    texts = {f"{topic}-value": main, "place.proto": place}
    broker.produce(topic, serialize(registry, topic, messages * 2, texts))
    assert query("--schema-registry", registry.url).rows == 2 * [
        {"ship": "Fram", "from": None, "late": False},
        {"ship": "Gjoa", "from": {"x": -4}, "late": None},
    ]
    described = weir("describe", "--from", broker.uri(topic), "--schema-registry", registry.url)
    assert "confluent-protobuf" in described.stdout


def test_a_version_that_comes_later_widens_the_row(weir, broker, registry, topic):
    first = publish(registry, "s", PROTO3 + "message A { int32 n = 1; }")
    second = publish(registry, "s", PROTO3 + "message A { int64 n = 1; string s = 2; }")
    broker.produce(topic, [frame(first, b"\x08\1")])
    source = ("--from", broker.uri(topic), "--schema-registry", registry.url)
    live = weir.start(*source, "--follow", f'SELECT * FROM "{topic}"')
    assert live.row() == {"n": 1}
    broker.produce(topic, [frame(second, b"\x08\x80\x80\x80\x80\x10\x12\1a"), frame(first, b"")])
    assert live.rows(2) == [{"n": 2**32, "s": "a"}, {"n": 0, "s": None}]


def test_bad_frames_are_bad_records(broker, registry, topic, query, tmp_path):
    good = publish(registry, "s", PROTO3 + "message A { int32 n = 1; }")
    broken = publish(registry, "t", "message {")
    bad = {
        frame(good, b"", b"\2\2"): "one of the 1 messages in the schema, but found 1",
        frame(good, b"", b"\x7f"): "expected message indexes",
        frame(broken, b""): "could not use schema 2: line 1: expected a name",
        frame(registry.register("u", "int"), b""): "registered as AVRO",
        b"\x08\1": "does not begin with a zero byte",
    }
    broker.produce(topic, [frame(good, b"\x08\1"), frame(good, b"\x08\2", b"\2\0"), *bad])
    result = query("--schema-registry", registry.url, "--dead-letter", tmp_path / "dead")
    assert result.rows == [{"n": 1}, {"n": 2}]
    letters = (tmp_path / "dead").read_text().splitlines()
    assert all(words in letter for words, letter in zip(bad.values(), letters, strict=True))


def test_bare_messages_of_which_an_empty_one_is_zeros(broker, topic, schema, query):
    schema.write_text(PROTO3 + "message A { int32 n = 1; }")
    broker.produce(topic, [b"\x08\7", b"", None])
    assert query("--schema", schema).rows == [{"n": 7}, {"n": 0}]
    broker.produce(topic, [frame(1, b"")])
    assert "--schema-registry" in query("--schema", schema).error["hint"]


def consume(broker, topic, count):
    consumer = Consumer({"bootstrap.servers": broker.address, "group.id": topic, "log_level": 0})
    consumer.assign([TopicPartition(topic, 0, 0)])
    records = consumer.consume(count, PATIENCE_S)
    consumer.close()
    return records


@pytest.fixture
def run(weir, broker, registry, tmp_path):
    def run(statements):
        (tmp_path / "script.sql").write_text(statements)
        options = ("--broker", broker.address, "--schema-registry", registry.url)
        result = weir("run", tmp_path / "script.sql", *options, "--until-caught-up")
        assert result.status == 0, result.stderr

    return run


@pytest.mark.parametrize("seed", range(3))
def test_writing_by_a_schema_id_gives_the_same_messages(broker, registry, topic, schema, run, seed):
    kind, messages = random_trial(200 + seed, schema, 100, keys=["string"])
    texts = {f"{topic}-value": schema.read_text()}
    records = serialize(registry, topic, messages, texts)
    broker.produce(topic, records)
    number = registry.subjects[f"{topic}-value"][0]["id"]
    by_id = f"VALUE_FORMAT='PROTOBUF', VALUE_SCHEMA_ID={number}, VALUE_SCHEMA_FULL_NAME='trial.M2'"
    run(f"""CREATE STREAM given WITH (KAFKA_TOPIC='{topic}', {by_id});
        CREATE STREAM copied WITH (KAFKA_TOPIC='{topic}2', {by_id}) AS SELECT * FROM given;""")
    written = [record.value() for record in consume(broker, f"{topic}2", len(messages))]
    assert {value[:7] for value in written} == {records[0]["value"][:7]}
    assert [kind.FromString(value[7:]) for value in written] == messages


@pytest.mark.parametrize("nulls", ["", "OPTIONAL", "WRAPPER"])
def test_a_derived_schema_serves_protoc_and_the_deserializer(
    broker, registry, topic, schema, run, nulls
):
    hold = {"tons": [3, -4], "marks": {"port": "red"}}
    full = {"n": -5, "s": "", "fee": -1.5, "at": -1, "day": 19782, "hour": 1500, "hold": hold}
    broker.produce(topic, [json.dumps(full), "{}"])
    representation = f", VALUE_PROTOBUF_NULLABLE_REPRESENTATION='{nulls}'" * bool(nulls)
    run(f"""CREATE STREAM given (n INT, s STRING, fee DECIMAL(20,2), `at` TIMESTAMP, `day` DATE,
            `hour` TIME, hold STRUCT<tons ARRAY<BIGINT>, marks MAP<STRING, STRING>>)
        WITH (KAFKA_TOPIC='{topic}', VALUE_FORMAT='JSON');
        CREATE STREAM copied WITH (KAFKA_TOPIC='{topic}2', VALUE_FORMAT='PROTOBUF' {representation})
        AS SELECT * FROM given;""")
    [entry] = registry.subjects[f"{topic}2-value"]
    assert "repeated ConnectDefault3Entry MARKS = 2;" in entry["schema"]
    kind = compile_schema(schema, entry["schema"])("ConnectDefault1")
    deserialize = ProtobufDeserializer(kind)
    context = SerializationContext(f"{topic}2", MessageField.VALUE)
    read = [deserialize(record.value(), context) for record in consume(broker, f"{topic}2", 2)]
    assert [json_format.MessageToDict(message) for message in read] == [
        {
            "N": -5,
            **({"S": ""} if nulls else {}),
            "FEE": {"value": "/2o=", "precision": 3, "scale": 2},
            "at": "1969-12-31T23:59:59.999Z",
            "day": {"year": 2024, "month": 2, "day": 29},
            "hour": {"seconds": 1, "nanos": 500000000},
            "HOLD": {"TONS": ["3", "-4"], "MARKS": [{"key": "port", "value": "red"}]},
        },
        {},
    ]


def test_unframed_keys_and_values_have_the_library_s_bytes(broker, topic, schema, run):
    text = "message Key { string k = 1; } message Value { int64 n = 1; repeated double d = 2; }"
    kind = compile_schema(schema, PROTO3 + text)
    key, value = kind("Key")(k="Fram"), kind("Value")(n=-2, d=[0, 1.5])
    record = {"key": key.SerializeToString(), "value": value.SerializeToString()}
    broker.produce(topic, [record, {"key": b"", "value": b""}])
    run(f"""CREATE STREAM given (k STRING KEY, n BIGINT, d ARRAY<DOUBLE>)
        WITH (KAFKA_TOPIC='{topic}', FORMAT='PROTOBUF_NOSR');
        CREATE STREAM copied WITH (KAFKA_TOPIC='{topic}2')
        AS SELECT k, n + LEN(k) AS n, d FROM given;""")
    value.n = 2
    written = [(each.key(), each.value()) for each in consume(broker, f"{topic}2", 2)]
    assert written == [(record["key"], value.SerializeToString()), (b"", b"")]
