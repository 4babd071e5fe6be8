"""--to a topic, and --checkpoint, on real Kafka. librdkafka reads the results."""

import json
import shutil
import signal
import uuid

import chaos
import pytest
from committed import read_topic, read_values
from confluent_kafka import ConsumerGroupTopicPartitions, TopicPartition
from confluent_kafka.admin import (
    AlterConfigOpType,
    ConfigEntry,
    ConfigResource,
    NewPartitions,
    ResourceType,
)
from confluent_kafka.schema_registry import SchemaRegistryClient
from confluent_kafka.schema_registry.avro import AvroDeserializer
from confluent_kafka.serialization import MessageField, SerializationContext
from launcher import wait_until
from registry_double import Registry
from window_model import stamp

COPY = "SELECT id FROM {}"


def ids(first, end):
    return [{"id": number} for number in range(first, end)]


class Job:
    def __init__(self, weir, broker, folder, partitions=1):
        self.weir, self.broker, self.checkpoint = weir, broker, folder / "checkpoint"
        self.source = broker.create_topic(partitions=partitions)
        self.sink, self.name = f"{self.source}-out", f"job-{uuid.uuid4().hex[:8]}"

    def give(self, records, **placement):
        values = (r if isinstance(r, str) else json.dumps(r) for r in records)
        self.broker.produce(self.source, [{"value": value, **placement} for value in values])

    def words(self, sql, *options):
        ends = ["--from", self.broker.uri(self.source), "--to", self.broker.uri(self.sink)]
        kept = ["--checkpoint", self.checkpoint, "--job", self.name] if self.checkpoint else []
        return [*ends, *kept, *options, sql.format(f'"{self.source}"')]

    def run(self, sql=COPY, *options):
        return self.weir(*self.words(sql, *options))

    def start(self, sql=COPY, *options):
        return self.weir.start(*self.words(sql, "--follow", "--commit-interval", "50ms", *options))

    def state(self):
        return json.loads(self.weir("state", self.checkpoint).stdout or "{}")

    def results(self, count, topic=None):
        """A commit returns before its markers are written, so this waits for so many."""
        topic = topic or self.sink
        wait_until(lambda: len(read_topic(self.broker, topic)) >= count, "the results")
        return read_values(self.broker, topic)


@pytest.fixture
def job(weir, broker, tmp_path):
    return Job(weir, broker, tmp_path)


def topic_config(broker, topic):
    resource = ConfigResource(ResourceType.TOPIC, topic)
    return broker.admin.describe_configs([resource])[resource].result()


def test_an_aggregates_key_is_its_group_by_values_selected_or_not(job):
    job.checkpoint = None
    job.give([{"k": "é", "ts": stamp(1)}, {"k": None, "ts": stamp(2)}])
    sql = "SELECT count(*) AS n FROM {} GROUP BY k, TUMBLE(ts, INTERVAL 1 MINUTE) ORDER BY n"
    assert job.run(sql, "--partitions", 3, "--cleanup-policy", "compact").status == 0
    found = {m.key().decode(): m.value() for m in read_topic(job.broker, job.sink)}
    assert found == {f'["é","{stamp(0)}"]': b'{"n":1}', f'[null,"{stamp(0)}"]': b'{"n":1}'}
    assert len(job.broker.topics()[job.sink].partitions) == 3
    assert topic_config(job.broker, job.sink)["cleanup.policy"].value == "compact"


@pytest.mark.parametrize(
    ("sql", "options", "key", "value"),
    [
        (COPY, [], None, b'{"id":7}'),
        ("SELECT id, 'a,b' FROM {}", ["--output", "csv"], None, b'7,"a,b"'),
        ("SELECT count(*) AS n FROM {}", [], b"[]", b'{"n":1}'),
        (
            "SELECT n FROM (SELECT count(*) n FROM {} GROUP BY id) WHERE n > 0",
            [],
            b"[7]",
            b'{"n":1}',
        ),
    ],
)
def test_messages(job, sql, options, key, value):
    job.checkpoint = None
    job.give(ids(7, 8))
    assert job.run(sql, *options).status == 0
    assert [(m.key(), m.value()) for m in read_topic(job.broker, job.sink)] == [(key, value)]


def test_avro_is_registered_and_a_wider_value_then_needs_a_column(job):
    with Registry() as registry:
        options = ["--output", "avro", "--to-schema-registry", registry.url]
        job.give(ids(0, 2))
        assert job.run(COPY, *options).status == 0
        job.give([{"id": 2.5}])
        error = job.run(COPY, *options).error
        assert "schema has been registered" in error["message"]
        assert "--column 'id=DOUBLE'" in error["hint"]
        assert job.run(COPY, *options, "--column", "id=DOUBLE").status == 0
        wait_until(lambda: len(read_topic(job.broker, job.sink)) == 3, "the results")
        read = AvroDeserializer(SchemaRegistryClient({"url": registry.url}))
        context = SerializationContext(job.sink, MessageField.VALUE)
        found = [read(m.value(), context) for m in read_topic(job.broker, job.sink)]
    assert found == [*ids(0, 2), {"id": 2.5}]


def test_results_dead_letters_and_late_rows_share_a_transaction(job):
    sides = {kind: f"{job.source}-{kind}" for kind in ("dead-letter", "late-to")}
    options = [f"--{kind}={job.broker.uri(topic)}" for kind, topic in sides.items()]
    sql = "SELECT count(*) AS n FROM {} GROUP BY TUMBLE(ts, INTERVAL 1 MINUTE)"
    job.give([{"ts": stamp(1)}, "bad", {"ts": stamp(100)}, {"ts": stamp(2)}])
    topics = [job.sink, *sides.values()]

    live = job.start(sql, *options, "--commit-interval", "1h")
    wait_until(lambda: all(read_topic(job.broker, t, "read_uncommitted") for t in topics), "rows")
    live.stop(signal.SIGKILL)
    assert [read_topic(job.broker, topic) for topic in topics] == [[], [], []]

    live = job.start(sql, *options, "--commit-interval", "1h", "--progress-interval", "20ms")
    while live.event("progress")["rows_in"] < 4:
        pass
    assert live.stop().status == 0
    results, bad, late = (job.results(1, topic) for topic in topics)
    assert (results, late) == ([{"n": 1}], [{"ts": stamp(2)}])
    assert [(letter["offset"], letter["record"]) for letter in bad] == [(1, "bad")]


def test_lag_monitors_see_the_offsets_and_new_partitions_are_read_whole(job):
    job.give(ids(0, 5))
    assert job.run(COPY, "--start", "0:2").status == 0
    job.broker.admin.create_partitions([NewPartitions(job.source, 2)])[job.source].result()
    job.broker.wait_for_topic(job.source, 2)
    job.give(ids(5, 7), partition=1)
    assert job.run(COPY, "--start", "0:2").status == 0
    assert job.results(5) == ids(2, 7)
    asked = job.broker.admin.list_consumer_group_offsets([ConsumerGroupTopicPartitions(job.name)])
    offsets = {p.partition: p.offset for p in asked[job.name].result().topic_partitions}
    assert offsets == {0: 5, 1: 2}
    assert job.state()["sources"][0]["offsets"] == [5, 2]


def test_latest_is_fixed_before_the_first_record_comes(job):
    job.give(ids(0, 3))
    live = job.start(COPY, "--start", "latest")
    wait_until(job.state, "the first snapshot")
    live.stop(signal.SIGKILL)
    job.give(ids(3, 5))
    live = job.start(COPY, "--start", "latest")
    assert job.results(2) == ids(3, 5)
    assert live.stop().status == 0


def test_gateways_with_one_command_do_not_disturb_each_other(job, weir, tmp_path):
    job.give(ids(0, 1))
    command = ["--from", job.broker.uri(job.source), "--to", job.broker.uri(job.sink), "--follow"]
    sql = COPY.format(f'"{job.source}"')
    gateways = [weir.start(*command, "--checkpoint", tmp_path / str(n), sql) for n in range(8)]
    job.results(8)
    job.give(ids(1, 2))
    assert job.results(16) == [{"id": 0}] * 8 + [{"id": 1}] * 8
    assert [(done.status, done.events("warning")) for done in (g.stop() for g in gateways)] == [
        (0, [])
    ] * 8


def test_of_two_copies_the_older_is_fenced_and_cannot_come_back(job, tmp_path):
    job.give(ids(0, 1))
    older, older_folder = job.start(), job.checkpoint
    job.results(1)
    job.checkpoint = tmp_path / "second"
    newer = job.start()
    assert "takes the job over" in newer.event("warning")["message"]
    job.results(2)
    job.give(ids(1, 2))
    assert older.wait().status == 3
    job.checkpoint = older_folder
    assert job.run(COPY, "--follow").status == 3
    job.give(ids(2, 3))
    assert job.results(4) == [{"id": 0}, *ids(0, 3)]
    assert newer.stop().status == 0


def test_an_old_copy_of_the_folder_is_refused(job, tmp_path):
    job.give(ids(0, 1))
    job.run()
    backup = shutil.copytree(job.checkpoint, tmp_path / "backup")
    job.give(ids(1, 2))
    job.run()
    job.results(2)
    job.checkpoint = backup
    assert "an old copy" in job.run().error["message"]
    assert job.results(2) == ids(0, 2)


def stop_between_commit_and_rename(job):
    """Leaves the folder as a kill would, just after Kafka had committed the second record."""
    job.give(ids(0, 1))
    live = job.start()
    wait_until(lambda: job.state().get("rows_out") == 1, "the first commit")
    earlier = (job.checkpoint / "manifest").read_bytes()
    job.give(ids(1, 2))
    wait_until(lambda: job.state()["rows_out"] == 2, "the second commit")
    live.stop(signal.SIGKILL)
    (job.checkpoint / "manifest").rename(job.checkpoint / "pending")
    (job.checkpoint / "manifest").write_bytes(earlier)
    job.results(2)


def test_kafka_settles_a_snapshot_that_is_in_doubt(job):
    stop_between_commit_and_rename(job)
    assert job.state()["snapshot_in_doubt"] == job.state()["snapshot"] + 1
    job.give(ids(2, 3))
    assert job.run().status == 0
    assert job.results(3) == ids(0, 3)


def test_a_doubt_that_kafka_has_forgotten_stops_the_run(job):
    stop_between_commit_and_rename(job)
    group = f"{job.name}.commits"
    job.broker.admin.delete_consumer_groups([group])[group].result()
    error = job.run().error
    assert "Kafka no longer says" in error["message"]
    assert "--on-gap continue" in error["hint"]
    assert job.run(COPY, "--on-gap", "continue").status == 0
    assert job.results(3) == [*ids(0, 2), {"id": 1}]


def test_a_forgotten_marker_is_no_matter_after_a_clean_stop(job):
    job.give(ids(0, 1))
    job.run()
    job.results(1)
    group = f"{job.name}.commits"
    job.broker.admin.delete_consumer_groups([group])[group].result()
    job.give(ids(1, 2))
    assert job.run().status == 0
    assert job.results(2) == ids(0, 2)


@pytest.mark.parametrize("which", ["source", "sink"])
def test_a_topic_that_was_created_again_stops_the_run(job, which):
    job.give(ids(0, 2))
    job.run()
    job.results(2)
    job.broker.delete_topic(getattr(job, which))
    job.broker.create_topic(getattr(job, which))
    job.give(ids(2, 5))
    error = job.run().error
    assert (error["code"], "is not the one" in error["message"]) == ("DATA_LOST", True)
    assert "--on-gap continue" in error["hint"]
    assert job.run(COPY, "--on-gap", "continue").status == 0
    expected = ids(0 if which == "source" else 2, 5)
    assert job.results(len(expected)) == expected


def test_offsets_lost_to_retention_stop_the_run(job):
    job.give(ids(0, 2))
    job.run()
    job.give(ids(2, 6))
    for deleted in job.broker.admin.delete_records([TopicPartition(job.source, 0, 4)]).values():
        deleted.result()
    assert "the 2 offsets from 2 were deleted unread" in job.run().error["message"]
    assert job.run(COPY, "--on-gap", "continue").status == 0
    assert job.results(4) == [*ids(0, 2), *ids(4, 6)]


def test_an_oversized_message_waits_until_the_topic_takes_it(job):
    job.broker.create_topic(job.sink, config={"max.message.bytes": "2000"})
    records = [{"id": n, "text": "x" * (5000 if n == 50 else 50)} for n in range(100)]
    job.give(records)
    sql, plain = "SELECT * FROM {}", ["--to-X", "compression.type=none"]
    assert "max.message.bytes" in json.dumps(job.run(sql, *plain).error)
    entry = ConfigEntry("max.message.bytes", "9000", incremental_operation=AlterConfigOpType.SET)
    resource = ConfigResource(ResourceType.TOPIC, job.sink, incremental_configs=[entry])
    job.broker.admin.incremental_alter_configs([resource])[resource].result()
    wait_until(lambda: topic_config(job.broker, job.sink)[entry.name].value == "9000", "the limit")
    assert job.run(sql, *plain).status == 0
    assert job.results(100) == records


def test_a_sink_on_another_cluster_its_outages_and_its_refusals(job, new_kafka):
    """The source is on the shared broker."""
    authorizer = "org.apache.kafka.metadata.authorizer.StandardAuthorizer"
    settings = {"authorizer.class.name": authorizer, "allow.everyone.if.no.acl.found": "true"}
    with new_kafka(settings=settings) as other:
        to = ["--to", other.uri(job.sink)]
        job.give(ids(0, 1))
        live = job.start(COPY, *to)
        wait_until(lambda: read_topic(other, job.sink), "the first result")
        other.nodes[0].kill()
        job.give(ids(1, 2))
        assert "waiting for the cluster" in live.event("warning")["message"]
        other.nodes[0].start()
        wait_until(lambda: len(read_topic(other, job.sink)) == 2, "the second result")
        assert live.stop().status == 0

        job.give(ids(2, 3))
        with other.denying_writes(job.sink):
            error = job.run(COPY, *to).error
        assert (error["code"], job.sink in error["message"]) == ("ACCESS_DENIED", True)
        assert job.run(COPY, *to).status == 0
        wait_until(lambda: len(read_topic(other, job.sink)) == 3, "the third result")
        assert read_values(other, job.sink) == ids(0, 3)
    assert job.run(COPY, *to, "--broker-timeout", "300ms").error["code"] == "BROKER_LOST"


def test_kills_pauses_and_failing_brokers_lose_and_repeat_nothing(new_kafka, tmp_path):
    with new_kafka(size=3, settings=chaos.SETTINGS) as kafka:
        tally = chaos.Chaos(kafka, tmp_path, seed=1).run(kills=40)
    assert chaos.is_exact(tally), tally
    assert min(tally[kind] for kind in ("ids", "broker_kills", "pauses")) > 0, tally
