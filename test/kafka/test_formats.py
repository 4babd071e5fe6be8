"""Declared formats on a real broker, between confluent-kafka's serializers and deserializers."""

import datetime
import json
import struct
from decimal import Decimal

import pytest
from confluent_kafka import Consumer, KafkaError, TopicPartition
from confluent_kafka.schema_registry import SchemaRegistryClient, header_schema_id_serializer
from confluent_kafka.schema_registry.avro import AvroDeserializer, AvroSerializer
from confluent_kafka.schema_registry.json_schema import JSONDeserializer, JSONSerializer
from confluent_kafka.serialization import MessageField, SerializationContext
from program import PATIENCE_S
from registry_double import Registry, refusal
from test_avro_topics import record, srfake

KEY, VALUE = MessageField.KEY, MessageField.VALUE
MOMENT = datetime.datetime(2026, 3, 1, 10, 0, 0, 250000, datetime.UTC)
MOMENT_MS = 1772359200250


@pytest.fixture
def registry():
    with Registry() as served:
        yield served


@pytest.fixture
def source(broker):
    return broker.create_topic()


@pytest.fixture
def sink(source):
    return f"{source}-out"


@pytest.fixture
def run(weir, broker, tmp_path):
    def until_caught_up(url, sql):
        (tmp_path / "job.sql").write_text(sql)
        places = ("--broker", broker.address, "--state-dir", tmp_path / "state")
        return weir(
            "run", *places, "--schema-registry", url, "--until-caught-up", tmp_path / "job.sql"
        )

    return until_caught_up


def messages(broker, topic):
    settings = {
        "bootstrap.servers": broker.address,
        "group.id": topic,
        "enable.partition.eof": True,
    }
    with Consumer(settings) as consumer:
        consumer.assign([TopicPartition(topic, 0, 0)])
        found = []
        while not (message := consumer.poll(PATIENCE_S)).error():
            found.append((message.key(), message.value()))
        assert message.error().code() == KafkaError._PARTITION_EOF
        return found


def decoded(broker, topic, read_key, read_value):
    return [
        (
            read_key(key, SerializationContext(topic, KEY)),
            read_value(value, SerializationContext(topic, VALUE)),
        )
        for key, value in messages(broker, topic)
    ]


@pytest.mark.parametrize("server", ["double", "srfake"])
def test_avro_is_inferred_and_written_again(broker, source, sink, run, tmp_path, server):
    parcel = record(
        "Parcel",
        price={"type": "bytes", "logicalType": "decimal", "precision": 6, "scale": 2},
        sent={"type": "long", "logicalType": "timestamp-millis"},
        tags={"type": "map", "values": "int"},
        to=["null", record("Place", city="string")],
    )
    value = {"price": Decimal("-1.25"), "sent": MOMENT, "tags": {"k": 1}, "to": {"city": "Åre"}}
    serving = srfake(tmp_path, "me:pw") if server == "srfake" else Registry(credentials="me:pw")
    with serving as served:
        url = served if server == "srfake" else served.url
        client = SchemaRegistryClient({"url": url, "basic.auth.user.info": "me:pw"})
        key = AvroSerializer(client, '"long"')(7, SerializationContext(source, KEY))
        framed = AvroSerializer(client, json.dumps(parcel))(
            value, SerializationContext(source, VALUE)
        )
        broker.produce(source, [{"key": key, "value": framed}, {"key": key, "value": None}])
        result = run(
            url.replace("//", "//me:pw@"),
            f"""CREATE STREAM parcels WITH (KAFKA_TOPIC='{source}', FORMAT='AVRO');
            CREATE STREAM copied WITH (KAFKA_TOPIC='{sink}') AS SELECT * FROM parcels;""",
        )
        assert result.status == 0, result.stderr
        expected = {
            "PRICE": Decimal("-1.25"),
            "SENT": MOMENT,
            "TAGS": [{"key": "k", "value": 1}],
            "TO": {"CITY": "Åre"},
        }
        read = AvroDeserializer(client)
        assert decoded(broker, sink, read, read) == [(7, expected), (7, None)]


def test_json_with_a_schema_passes_its_own_validation(broker, registry, source, sink, run):
    client = SchemaRegistryClient({"url": registry.url})
    properties = {"n": {"type": "integer"}, "marks": {"additionalProperties": {"type": "number"}}}
    schema = json.dumps({"title": "Score", "type": "object", "properties": properties})
    value = JSONSerializer(schema, client)(
        {"n": 1, "marks": {"a": 0.5}}, SerializationContext(source, VALUE)
    )
    broker.produce(source, [{"key": struct.pack(">i", -3), "value": value}])
    result = run(
        registry.url,
        f"""CREATE STREAM scores (id INT KEY) WITH (KAFKA_TOPIC='{source}', VALUE_FORMAT='JSON_SR');
        CREATE STREAM copied WITH (KAFKA_TOPIC='{sink}', KEY_FORMAT='JSON_SR') AS
        SELECT id, marks, CAST(n AS DECIMAL(3,1)) AS n, ARRAY[FROM_UNIXTIME({MOMENT_MS})] AS times
        FROM scores;""",
    )
    assert result.status == 0, result.stderr
    read = JSONDeserializer(None, schema_registry_client=client)
    expected = {"MARKS": [{"key": "a", "value": 0.5}], "N": 1.0, "TIMES": [MOMENT_MS]}
    assert decoded(broker, sink, read, read) == [(-3, expected)]


def test_ids_in_headers_serve_keys_and_values(broker, registry, source, sink, run):
    client = SchemaRegistryClient({"url": registry.url})
    conf, headers = {"schema.id.serializer": header_schema_id_serializer}, []
    key = AvroSerializer(client, '"string"', conf=conf)(
        "k", SerializationContext(source, KEY, headers)
    )
    value = AvroSerializer(client, json.dumps(record(n="int")), conf=conf)(
        {"n": 5}, SerializationContext(source, VALUE, headers)
    )
    broker.produce(source, [{"key": key, "value": value, "headers": headers}])
    result = run(
        registry.url,
        f"""CREATE STREAM s (k STRING KEY, n INT) WITH (KAFKA_TOPIC='{source}', FORMAT='AVRO');
        CREATE STREAM copied WITH (KAFKA_TOPIC='{sink}', FORMAT='DELIMITED') AS SELECT * FROM s;""",
    )
    assert result.status == 0, result.stderr
    assert messages(broker, sink) == [(b"k", b"5")]


@pytest.fixture
def copy(weir, broker, registry, jsonl, sink):
    """Writes one row to the sink as Avro."""
    options = ("--to", broker.uri(sink), "--output", "avro", "--schema-registry", registry.url)
    return lambda: weir("--from", jsonl("t", [{"n": 1}]), *options, "SELECT n FROM t")


def test_a_schema_that_is_there_needs_no_right_to_register(broker, registry, sink, copy):
    registry.faults = [503, 0]
    assert copy().status == 0
    registry.refusals[f"{sink}-value"] = refusal(40301, "User is denied operation Write")
    assert copy().status == 0
    read = AvroDeserializer(SchemaRegistryClient({"url": registry.url}))
    assert decoded(broker, sink, read, read) == [(None, {"n": 1})] * 2


def test_an_incompatible_schema_is_refused_with_the_registrys_reason(registry, sink, copy):
    details = "[{errorType:'TYPE_MISMATCH', description:'Field n was a string', additionalInfo:''}]"
    registry.refusals[f"{sink}-value"] = refusal(40901, f"{'Boilerplate. ' * 30}details: {details}")
    error = copy().error
    assert error["code"] == "SCHEMA_ERROR"
    assert f'subject "{sink}-value"' in error["message"]
    assert error["message"].endswith("earlier schemas: Field n was a string")
    assert "compatibility level" in error["hint"]
