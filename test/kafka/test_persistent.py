"""`weir run` on a real broker, read and written by confluent-kafka."""

import json
import signal
import struct
import uuid
from collections import Counter

import pytest
from confluent_kafka import Consumer, KafkaError, TopicPartition
from confluent_kafka.admin import ConfigResource
from confluent_kafka.schema_registry import SchemaRegistryClient
from confluent_kafka.schema_registry.protobuf import ProtobufDeserializer, ProtobufSerializer
from confluent_kafka.serialization import MessageField, SerializationContext
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory
from launcher import wait_until
from program import PATIENCE_S
from registry_double import Registry

FIELD = descriptor_pb2.FieldDescriptorProto


def message_class(name, **fields):
    file = descriptor_pb2.FileDescriptorProto(name=f"{name}.proto", syntax="proto3")
    message = file.message_type.add(name=name)
    for number, (field, kind) in enumerate(fields.items(), 1):
        message.field.add(name=field, number=number, type=kind, label=FIELD.LABEL_OPTIONAL)
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName(name))


def consumer(broker, group="reader"):
    settings = {"group.id": group, "enable.partition.eof": True, "enable.auto.commit": False}
    return Consumer({"bootstrap.servers": broker.address, "fetch.wait.max.ms": 10, **settings})


def committed_messages(broker, topic):
    reader = consumer(broker)
    ends = set(reader.list_topics(topic, PATIENCE_S).topics[topic].partitions)
    reader.assign([TopicPartition(topic, partition, -2) for partition in ends])
    messages = []
    while ends:
        message = reader.poll(PATIENCE_S)
        if message.error():
            assert message.error().code() == KafkaError._PARTITION_EOF
            ends.discard(message.partition())
        else:
            messages.append(message)
    reader.close()
    return messages


def values(broker, topic, count):
    """A commit returns a moment before its messages can be read."""
    wait_until(lambda: len(committed_messages(broker, topic)) >= count, f"messages in {topic}")
    return [json.loads(message.value()) for message in committed_messages(broker, topic)]


def config(broker, topic, name):
    answers = broker.admin.describe_configs([ConfigResource("topic", topic)])
    return next(iter(answers.values())).result()[name].value


@pytest.fixture
def sink():
    return f"s{uuid.uuid4().hex[:12]}"


@pytest.fixture
def command(broker, tmp_path):
    def write(script, *options):
        (tmp_path / "app.sql").write_text(script)
        state = ("--state-dir", tmp_path / "state", "--commit-interval", "50ms")
        return "run", tmp_path / "app.sql", "--broker", broker.address, *state, *options

    return write


def test_protobuf_counts_are_exact_across_a_sigkill(weir, broker, command, sink):
    activity = message_class("Activity", last_name=FIELD.TYPE_STRING, activity=FIELD.TYPE_STRING)
    count = message_class("ConnectDefault1", ACTIVITY_COUNT=FIELD.TYPE_INT64)
    topic, expected = broker.create_topic(partitions=3), Counter()
    with Registry() as registry:
        client = SchemaRegistryClient({"url": registry.url})
        serialize = ProtobufSerializer(activity, client)
        deserialize = ProtobufDeserializer(count)
        context = SerializationContext(topic, MessageField.VALUE)

        def act(times):
            names = [f"name{number % 7}" for number in range(times)]
            expected.update(names)
            rows = [activity(last_name=name, activity="login") for name in names]
            broker.produce(topic, [serialize(row, context) for row in rows])

        def history():
            found = {}
            for message in committed_messages(broker, sink):
                row = deserialize(message.value(), SerializationContext(sink, MessageField.VALUE))
                found.setdefault(message.key().decode(), []).append(row.ACTIVITY_COUNT)
            return found

        def is_current():
            return {name: counts[-1] for name, counts in history().items()} == expected

        # This record lies before the query's start. A real registry turns the descriptor that the
        # serializer gives it into text.
        broker.produce(topic, [serialize(activity(last_name="early", activity="x"), context)])
        registry.schemas[0]["schema"] = """syntax = "proto3";
            message Activity { string last_name = 1; string activity = 2; }"""
        arguments = command(
            f"""CREATE STREAM user_activity WITH (KAFKA_TOPIC='{topic}', VALUE_FORMAT='PROTOBUF');
            CREATE TABLE activity_count WITH (KAFKA_TOPIC='{sink}') AS
              SELECT last_name, COUNT(activity) AS ACTIVITY_COUNT
              FROM user_activity GROUP BY last_name EMIT CHANGES;""",
            *("--schema-registry", registry.url),
        )
        live = weir.start(*arguments)
        assert "reads USER_ACTIVITY from its latest offsets" in live.event("query")["message"]
        act(500)
        wait_until(is_current, "the first counts")
        act(3000)
        live.stop(signal.SIGKILL)
        act(500)
        live = weir.start(*arguments)
        wait_until(is_current, "the counts after the kill")
        assert live.stop().status == 0
        assert all(counts == sorted(set(counts)) for counts in history().values())
        assert "int64 ACTIVITY_COUNT = 1;" in registry.subjects[f"{sink}-value"][0]["schema"]
    assert len(broker.topics()[sink].partitions) == 3
    assert config(broker, sink, "cleanup.policy") == "compact"


def test_chained_queries_catch_up_and_inserts_are_written_once(weir, broker, command, sink):
    broker.create_topic(f"{sink}a", config={"retention.ms": "-1"})
    script = f"""
        CREATE STREAM a (k INT KEY, n INT) WITH (KAFKA_TOPIC='{sink}a', VALUE_FORMAT='JSON');
        CREATE STREAM b WITH (KAFKA_TOPIC='{sink}b') AS SELECT k, n * 2 AS n FROM a;
        CREATE STREAM c WITH (KAFKA_TOPIC='{sink}c') AS SELECT k, n + 1 AS n FROM b;
        INSERT INTO a VALUES (1, 10);"""
    assert weir(*command(script, "--until-caught-up")).status == 0
    assert values(broker, f"{sink}c", 1) == [{"N": 21}]
    assert config(broker, f"{sink}c", "retention.ms") == "-1"
    script += "INSERT INTO a VALUES (2, 20); SHOW TOPICS;"
    listed = weir(*command(script, "--until-caught-up")).rows
    assert {"name": f"{sink}b", "partitions": 1, "replicas": 1} in listed
    assert values(broker, f"{sink}c", 2) == [{"N": 21}, {"N": 41}]
    assert [m.key() for m in committed_messages(broker, f"{sink}c")] == [
        struct.pack(">i", key) for key in (1, 2)
    ]
    assert weir(*command(script + "DROP STREAM c DELETE TOPIC;", "--until-caught-up")).status == 0
    wait_until(lambda: f"{sink}c" not in broker.topics(), "the topic to go")


def test_an_insert_whose_outcome_was_not_recorded_is_not_repeated(
    weir, broker, command, sink, tmp_path
):
    script = f"""
        CREATE STREAM a (n INT) WITH (KAFKA_TOPIC='{sink}', VALUE_FORMAT='JSON', PARTITIONS=1);
        INSERT INTO a VALUES (1);"""
    assert weir(*command(script)).status == 0
    # As a kill after the transaction would leave it: the first line is from before any record.
    catalog = tmp_path / "state/catalog"
    _, *records, settled = catalog.read_text().splitlines(keepends=True)
    assert '"settled"' in settled
    catalog.write_text("".join([f"weir catalog 1 {0:016x} {0:08x}\n", *records]))
    assert weir(*command(script + "INSERT INTO a VALUES (2);")).status == 0
    assert values(broker, sink, 2) == [{"N": 1}, {"N": 2}]


def test_an_insert_goes_to_a_topic_that_was_dropped_and_made_again(weir, broker, command, sink):
    create = f"CREATE STREAM a (k INT KEY, n INT) WITH (KAFKA_TOPIC='{sink}', FORMAT='JSON', "
    inserts = "".join(f"INSERT INTO a VALUES ({k}, {k});" for k in range(4))
    script = f"""{create} PARTITIONS=4); {inserts} DROP STREAM a DELETE TOPIC;
        {create} PARTITIONS=1); {inserts}"""
    result = weir(*command(script))
    assert result.status == 0, result.stderr
    assert values(broker, sink, 4) == [{"N": n} for n in range(4)]


@pytest.fixture
def adoptable(broker, sink):
    """Five records, of which a group has consumed three."""
    topic = broker.create_topic()
    broker.produce(topic, [{"key": "k", "value": json.dumps({"n": n})} for n in (1, 2, 3, 4, 5)])
    member = consumer(broker, f"{topic}-group")
    member.commit(offsets=[TopicPartition(topic, 0, 3)], asynchronous=False)
    member.close()
    script = f"""
        SET 'cache.max.bytes.buffering' = '0';
        CREATE STREAM s (k STRING KEY, n INT) WITH (KAFKA_TOPIC='{topic}', VALUE_FORMAT='JSON');
        CREATE STREAM copies WITH (KAFKA_TOPIC='{sink}c') AS SELECT * FROM s;
        CREATE TABLE sums WITH (KAFKA_TOPIC='{sink}') AS SELECT k, SUM(n) AS n FROM s GROUP BY k;"""
    return topic, script


def test_adopted_queries_go_on_from_the_groups_offsets(weir, broker, command, sink, adoptable):
    topic, script = adoptable
    adoptions = [f"--adopt={name}={topic}-group" for name in ("copies", "SUMS")]
    for _ in range(2):
        result = weir(*command(script, "--until-caught-up", *adoptions))
        assert (result.status, result.events("warning")) == (0, [])
    assert values(broker, f"{sink}c", 2) == [{"N": 4}, {"N": 5}]
    assert values(broker, sink, 2) == [{"N": 10}, {"N": 15}]


def test_an_adopted_query_rebuilds_its_state_across_kills(weir, broker, command, sink, tmp_path):
    topic, count = broker.create_topic(), 8_000
    records = [{"key": "k", "value": '{"n":1}'}] * (count + 2)
    broker.produce(topic, records, settings={"batch.num.messages": 100})
    member = consumer(broker, f"{topic}-group")
    member.commit(offsets=[TopicPartition(topic, 0, count)], asynchronous=False)
    member.close()
    script = f"""
        SET 'cache.max.bytes.buffering' = '0'; SET 'commit.interval.ms' = '1';
        CREATE STREAM s (k STRING KEY, n INT) WITH (KAFKA_TOPIC='{topic}', VALUE_FORMAT='JSON');
        CREATE TABLE sums WITH (KAFKA_TOPIC='{sink}') AS SELECT k, SUM(n) AS n FROM s GROUP BY k;"""
    arguments = command(script, f"--adopt=sums={topic}-group", "--until-caught-up")
    folder = tmp_path / "state/queries/CTAS_SUMS_0"
    slow = ("-X", "max.partition.fetch.bytes=2000")

    def committed_count():
        shown = weir("state", folder)
        return json.loads(shown.stdout)["rows_in"] if shown.status == 0 else 0

    for least in (1, count // 4):
        live = weir.start(*arguments, *slow)
        wait_until(lambda least=least: committed_count() >= least, "a commit of the rebuilding")
        live.stop(signal.SIGKILL)
    assert weir(*arguments).status == 0
    assert values(broker, sink, 2) == [{"N": count + 1}, {"N": count + 2}]


def test_adoption_is_refused_without_the_history_or_the_offsets(weir, broker, command, adoptable):
    topic, script = adoptable
    for deletion in broker.admin.delete_records([TopicPartition(topic, 0, 2)]).values():
        deletion.result()
    gone = weir(*command(script, f"--adopt=copies={topic}-group", f"--adopt=sums={topic}-group"))
    assert "from offset 0, but it now begins at 2" in gone.error["message"]
    assert "CTAS_SUMS_" in gone.error["message"]
    assert "no offsets" in weir(*command(script, "--adopt=sums=nobody")).error["message"]
    assert "no query's id" in weir(*command(script, "--adopt=summs=x")).error["message"]
