"""Topics of Avro and framed messages, written by confluent-kafka and its serializers."""

import base64
import contextlib
import io
import json
import shutil
import subprocess
import uuid
from pathlib import Path

import fastavro
import pytest
from confluent_kafka.schema_registry import (
    Schema,
    SchemaReference,
    SchemaRegistryClient,
    header_schema_id_serializer,
)
from confluent_kafka.schema_registry.avro import AvroSerializer
from confluent_kafka.schema_registry.json_schema import JSONSerializer
from confluent_kafka.serialization import MessageField, SerializationContext
from registry_double import Registry


def record(name="R", **fields):
    members = [{"name": field, "type": kind} for field, kind in fields.items()]
    return {"type": "record", "name": name, "fields": members}


def bare(schema, value):
    fastavro.schemaless_writer(data := io.BytesIO(), schema, value)
    return data.getvalue()


def frame(number, datum):
    return b"\0" + number.to_bytes(4) + datum


def context(topic, headers=None):
    return SerializationContext(topic, MessageField.VALUE, headers)


@pytest.fixture
def registry():
    with Registry() as served:
        yield served


@pytest.fixture
def topic(broker):
    return broker.create_topic()


@pytest.fixture
def arguments(broker, topic):
    """Those of a query over the topic."""
    return lambda *options, select="*": (
        *("--from", broker.uri(topic)),
        *options,
        f'SELECT {select} FROM "{topic}"',
    )


@pytest.fixture
def query(weir, arguments):
    return lambda *options, select="*", env=None: weir(*arguments(*options, select=select), env=env)


PAYMENT = record("payment", merchant="string", amount="double", event_time="string")
PAYMENTS = [
    {"merchant": merchant, "amount": amount, "event_time": f"2026-07-18 10:0{minute}:{second}"}
    for minute in (0, 1)
    for merchant, amount, seconds in (("acme", 10.0, (10, 30, 50)), ("globex", 3.5, (20, 40)))
    for second in seconds
]
WINDOW = "TUMBLE(CAST(event_time AS TIMESTAMP), INTERVAL '1 MINUTE')"
TOTALS = """\
{"merchant":"acme","w":"2026-07-18 10:00:00","n":3,"total":30.0}
{"merchant":"acme","w":"2026-07-18 10:01:00","n":3,"total":30.0}
{"merchant":"globex","w":"2026-07-18 10:00:00","n":2,"total":7.0}
{"merchant":"globex","w":"2026-07-18 10:01:00","n":2,"total":7.0}
"""
ENDING = """\
{"status":{"state":"done"}}
{"stats":{"rows_in":10,"rows_out":4,"late_dropped":0,"windows_closed":2,"rows_folded":10}}
"""


@pytest.mark.parametrize("codec", ["none", "gzip", "snappy", "lz4", "zstd"])
@pytest.mark.parametrize("form", ["json", "framed-json", "framed-avro", "bare-avro"])
def test_every_wire_form_gives_the_same_bytes(weir, broker, registry, tmp_path, form, codec):
    topic = broker.create_topic(partitions=3)
    client = SchemaRegistryClient({"url": registry.url})
    (schema_file := tmp_path / "payment.avsc").write_text(json.dumps(PAYMENT))
    serialize, options = {
        "json": (lambda value, _: json.dumps(value), []),
        "framed-json": (JSONSerializer('{"title":"payment","type":"object"}', client), []),
        "framed-avro": (
            AvroSerializer(client, json.dumps(PAYMENT)),
            ["--schema-registry", registry.url],
        ),
        "bare-avro": (lambda value, _: bare(PAYMENT, value), ["--schema", schema_file]),
    }[form]
    # The producer compresses only a batch that it makes smaller, which the key ensures.
    messages = [
        {"value": serialize(payment, context(topic)), "partition": at % 3, "key": "k" * 200}
        for at, payment in enumerate(PAYMENTS)
    ]
    broker.produce(topic, messages, {"compression.type": codec})
    result = weir(
        *("--from", broker.uri(topic), *options),
        f"SELECT merchant, {WINDOW} AS w, count(*) AS n, sum(amount) AS total "
        f'FROM "{topic}" GROUP BY merchant, {WINDOW}',
    )
    assert (result.stdout, result.stderr) == (TOTALS, ENDING)


FIRST = record(n="int", cust="string")
SECOND = record(n="long", customer="string", country="string")
SECOND["fields"][1]["aliases"] = ["cust"]
SECOND["fields"][2]["default"] = "FR"
OLD, NEW = {"n": 1, "cust": "a"}, {"n": 2**40, "customer": "b", "country": "DE"}


@pytest.fixture
def versions(registry):
    """A message of each version."""
    pairs = ((FIRST, OLD), (SECOND, NEW))
    return [frame(registry.register("s", schema), bare(schema, value)) for schema, value in pairs]


def test_interleaved_versions_resolve_into_one_row(broker, topic, registry, versions, query):
    broker.produce(topic, [versions[1], None, versions[0]] * 1500)
    rows = query("--schema-registry", registry.url, "--workers", 4).rows
    assert rows == [NEW, {"n": 1, "customer": "a", "country": "FR"}] * 1500
    assert sorted(registry.gets) == ["/schemas/ids/1", "/schemas/ids/2"]


def test_a_version_past_the_sample_widens_the_row(broker, topic, registry, versions, query):
    broker.produce(topic, [versions[0]] * 60_000 + [versions[1]])
    options = ("--schema-registry", registry.url)
    assert query(*options, select="sum(n) AS n").rows == [{"n": 60_000 + 2**40}]
    assert query(*options, select="min(country) AS c").rows == [{"c": "DE"}]


def test_a_live_query_waits_out_an_outage(weir, broker, topic, registry, versions, arguments):
    broker.produce(topic, versions[:1])
    live = weir.start(*arguments("--schema-registry", registry.url, "--follow", select="cust"))
    assert live.row() == {"cust": "a"}
    registry.outage = 503
    broker.produce(topic, versions[1:])
    assert "waiting for the schema registry" in live.event("warning")["message"]
    registry.outage = None
    assert live.row() == {"cust": "b"}
    registry.outage = 0
    broker.produce(topic, [frame(3, b"")])
    live.event("warning")
    assert live.stop().events("error") == []


def test_an_outage_is_retried_and_then_fails_the_run(broker, topic, registry, versions, query):
    broker.produce(topic, versions[:1])
    options = ("--schema-registry", registry.url, "--on-error", "skip")
    registry.faults = [0, 502, 429]
    assert query(*options).rows == [OLD]
    registry.outage = 500
    result = query(*options, "--broker-timeout", "1s")
    assert (result.status, result.error["code"]) == (1, "SOURCE_ERROR")
    assert "HTTP 500" in result.error["message"] and "<html>" not in result.stderr


def test_an_unknown_id_is_a_bad_record_asked_for_once(broker, topic, registry, versions, query):
    broker.produce(topic, [versions[0], frame(77, b"\0")] * 50)
    result = query("--schema-registry", registry.url, "--on-error", "skip")
    assert result.rows == [OLD] * 50 and result.stats["bad_records"] == 50
    assert registry.gets.count("/schemas/ids/77") == 1
    message = query("--schema-registry", registry.url).error["message"]
    assert "offset 1" in message and "schema 77" in message


def test_a_wrong_path_is_not_taken_for_unknown_ids(broker, topic, registry, versions, query):
    broker.produce(topic, versions)
    error = query("--schema-registry", f"{registry.url}/nowhere", "--on-error", "skip").error
    assert error["code"] == "SOURCE_ERROR" and "URL" in error["hint"]


def test_credentials_are_sent_and_never_printed(broker, topic, query):
    with Registry("/apis/ccompat/v7", "me:s3/cr+t@", chunked=True) as registry:
        broker.produce(topic, [frame(registry.register("s", FIRST), bare(FIRST, OLD))])
        for prefix in ("WEIR_SCHEMA_REGISTRY", "UBIK_SCHEMA_REGISTRY"):
            env = {f"{prefix}_USER": "me", f"{prefix}_PASSWORD": "s3/cr+t@"}
            assert query("--schema-registry", f"{registry.url}/", env=env).rows == [OLD]
        url = registry.url.replace("//", "//me:s3%2Fcr+t%40@")
        assert query("--schema-registry", url).rows == [OLD]
        wrong = url.replace("t%40", "t")
        for bad, code in (
            (wrong, "ACCESS_DENIED"),
            (url.replace("http", "ftp"), "USAGE"),
        ):
            result = query("--schema-registry", bad)
            assert result.error["code"] == code
            assert "cr+t" not in result.stderr and "Basic" not in result.stderr


@pytest.mark.parametrize(
    ("members", "reason"),
    [
        ({"schemaType": "PROTOBUF"}, "registered as PROTOBUF"),
        ({"schemaType": "JSON"}, "registered as JSON"),
        ({"ruleSet": {"domainRules": [{"type": "ENCRYPT"}]}}, "encrypt"),
        ({"references": [{"name": "G", "subject": "gone", "version": 2}]}, 'subject "gone"'),
    ],
)
def test_a_schema_that_cannot_be_used_is_explained(broker, topic, registry, query, members, reason):
    broker.produce(topic, [frame(registry.register("s", FIRST, **members), bare(FIRST, OLD))])
    assert reason in query("--schema-registry", registry.url, "--format", "avro").error["message"]


def test_the_id_may_be_in_a_header(broker, topic, registry, query):
    client, by_guid = SchemaRegistryClient({"url": registry.url}), []
    settings = {"schema.id.serializer": header_schema_id_serializer}
    datum = AvroSerializer(client, json.dumps(FIRST), conf=settings)(OLD, context(topic, by_guid))
    by_number = {"__value_schema_id": frame(1, b"")}
    headed = [{"value": datum, "headers": headers} for headers in (by_guid, by_number)]
    broker.produce(topic, [*headed, frame(1, datum), by_guid[0][1] + datum])
    assert query("--schema-registry", registry.url).rows == [OLD] * 4


def test_a_schema_of_bytes_is_framed_without_a_length(broker, topic, registry, query):
    serialize = AvroSerializer(SchemaRegistryClient({"url": registry.url}), '"bytes"')
    broker.produce(topic, [serialize(value, context(topic)) for value in (b"abc\xff", b"")])
    rows = query("--schema-registry", registry.url).rows
    assert rows == [{"value": "abc\\xFF"}, {"value": ""}]


def test_a_schema_file_always_means_bare(broker, topic, query, tmp_path):
    schema = record(a="int", b="int", c="int", d="int", e="int")
    (path := tmp_path / "s.avsc").write_text(json.dumps(schema))
    broker.produce(topic, [bytes(5)])
    assert query("--schema", path).rows == [dict.fromkeys("abcde", 0)]
    assert "--schema" in query().error["hint"]
    broker.produce(topic, [b"\2\2", frame(1, bytes(5))])
    error = query("--schema", path).error
    assert 'field "c": expected an int' in error["message"]
    assert "--schema-registry" not in error.get("hint", "")
    assert "--schema-registry" in query("--schema", path, "--start", "0:2").error["hint"]


@contextlib.contextmanager
def srfake(folder, credentials):
    if shutil.which("go") is None:
        pytest.skip("NOT TESTED AGAINST AN INDEPENDENT REGISTRY: go not found")
    source = Path(__file__).parent.parent / "srfake"
    quickly = ["env", "CGO_ENABLED=0", "GOGC=400", "go", "build", "-gcflags=all=-N -l -dwarf=false"]
    subprocess.run([*quickly, "-buildvcs=false", "-o", folder], cwd=source, check=True)
    command = [folder / "srfake", f"Basic {base64.b64encode(credentials.encode()).decode()}"]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True) as process:
        yield process.stdout.readline().strip()


@pytest.mark.parametrize("server", ["double", "srfake"])
def test_references_and_guids_on_two_registries(broker, topic, query, tmp_path, server):
    with contextlib.ExitStack() as stack:
        if server == "srfake":
            url = stack.enter_context(srfake(tmp_path, "me:secret"))
        else:
            url = stack.enter_context(Registry(credentials="me:secret")).url
        client = SchemaRegistryClient({"url": url, "basic.auth.user.info": "me:secret"})

        def schema(definition, *needs):
            references = [SchemaReference(name, f"geo {name}", 1) for name in needs]
            return Schema(json.dumps(definition), "AVRO", references)

        client.register_schema("geo g.Point", schema(record("g.Point", x="int")))
        client.register_schema("geo g.Line", schema(record("g.Line", to="g.Point"), "g.Point"))
        trip = schema(record(leg="g.Line", end="g.Point"), "g.Line", "g.Point")
        value = {"leg": {"to": {"x": 1}}, "end": {"x": 2}}
        prefixed = AvroSerializer(client, trip)(value, context(topic))
        guid = uuid.UUID(client.get_version(f"{topic}-value", 1).guid).bytes
        headed = {"value": prefixed[5:], "headers": {"__value_schema_id": b"\1" + guid}}
        broker.produce(topic, [prefixed, headed, frame(999, b"")])
        url = url.replace("//", "//me:secret@")
        result = query("--schema-registry", url, "--on-error", "skip")
        assert result.rows == [value, value] and result.stats["bad_records"] == 1
