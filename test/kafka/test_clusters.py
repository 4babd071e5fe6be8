"""Real Kafka in other shapes: older releases, other listeners, and three brokers that fail."""

import pytest
import sharing
from confluent_kafka import ElectionType, TopicPartition
from confluent_kafka.admin import (
    AclBinding,
    AclOperation,
    AclPermissionType,
    ResourcePatternType,
    ResourceType,
)
from launcher import wait_until
from probing import offsets, records, until, values
from writing import RefusedError, read, read_values


@pytest.mark.parametrize("version", ["3.9.1", "2.8.2"])
def test_older_releases(probe, writer, new_kafka, version):
    with new_kafka(version=version) as kafka:
        topic, written = kafka.create_topic(partitions=2), []
        for codec in ["none", "gzip", "snappy", "lz4", "zstd"]:
            batch = [f"{codec} {n}" for n in range(500)]
            kafka.produce(
                topic, [{"value": v, "partition": 1} for v in batch], {"compression.type": codec}
            )
            written += batch
        assert values(probe(kafka.uri(topic), "sample=100", "start=@0").rows) == written
        live = probe.start(kafka.uri(topic), "follow", "start=latest")
        until(live, kind="open")
        kafka.produce(topic, ["live"])
        assert values(until(live, kind="record")) == ["live"]

        older, newer = writer(kafka, "compression.type=zstd"), writer(kafka)
        assert older("create", "out", 2, 0) == [2, 1]
        sharing.check_handover(writer, kafka, commits=version != "2.8.2")
        if version == "2.8.2":  # Without ZooKeeper, that release gives no producer ids.
            with pytest.raises(RefusedError, match=r"enable\.idempotence=false"):
                older("open")
            plain = writer(kafka, "enable.idempotence=false", "compression.type=zstd")
            plain("open")
            plain.send("out", [b"plain"])
            assert read_values(kafka, "out", 1) == [b"plain"]
            return
        older("open", "job", "out")
        older.send("out", [b"committed"])
        older("commit", 1)
        older.send("out", [b"aborted"])
        assert newer("open", "job", "out") == "1"
        with pytest.raises(RefusedError, match="FENCED"):
            older("commit", 2)
        assert read_values(kafka, "out", 1) == [b"committed"]


def allow_only(kafka, kind, name, operation):
    allow = AclPermissionType.ALLOW
    rule = AclBinding(kind, name, ResourcePatternType.LITERAL, "User:*", "*", operation, allow)
    kafka.admin.create_acls([rule])[rule].result()


def test_a_strict_broker(probe, writer, new_kafka):
    settings = {
        "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
        "allow.everyone.if.no.acl.found": "true",
        "connections.max.idle.ms": "1000",
        "sasl.enabled.mechanisms": "PLAIN",
        "listener.name.sasl.plain.sasl.jaas.config": (
            "org.apache.kafka.common.security.plain.PlainLoginModule required;"
        ),
    }
    listeners = {"SASL": "SASL_PLAINTEXT", "TLS": "SSL"}
    with new_kafka(settings=settings, extra_listeners=listeners) as kafka:
        topic = kafka.create_topic()
        live = probe.start(kafka.uri(topic), "follow", "metadata.max.age.ms=1500")
        producing, closed = writer(kafka), kafka.create_topic()
        allow_only(kafka, ResourceType.TOPIC, closed, AclOperation.READ)
        allow_only(kafka, ResourceType.TRANSACTIONAL_ID, "theirs", AclOperation.DESCRIBE)
        producing("open")
        for name, address in kafka.listeners.items():
            assert name in probe(f"kafka://{address}/{topic}").error["hint"]
        # That took five seconds, in which the broker has closed the idle connections.
        kafka.produce(topic, ["after"])
        assert values(until(live, kind="record")) == ["after"]
        assert live.stop().stderr == ""
        for opening in ([], ["ours", topic]):
            producing("open", *opening)
            producing.send(closed, [b"v"])
            with pytest.raises(RefusedError, match=f"DENIED.*{closed}.*Write on the topic"):
                producing("flush")
        with pytest.raises(RefusedError, match=r"DENIED.*Write on the transactional id"):
            producing("open", "theirs", topic)


@pytest.fixture(scope="module")
def trio(new_kafka):
    settings = {
        "broker.session.timeout.ms": "3000",
        "broker.heartbeat.interval.ms": "300",
        "auto.leader.rebalance.enable": "false",
    }
    with new_kafka(size=3, settings=settings) as kafka:
        yield kafka


def wait_for_state(kafka, topic, leaders, in_sync):
    def reached():
        found = kafka.topics()[topic].partitions
        states = [(found[p].leader, len(found[p].isrs)) for p in sorted(found)]
        return states == list(zip(leaders, in_sync, strict=True))

    wait_until(reached, f"leaders {leaders} with {in_sync} in sync")


def test_leaders_that_die_and_move_lose_and_repeat_nothing(probe, writer, trio):
    topic = trio.create_topic(replicas=[[0, 1, 2], [1, 2, 0], [2, 0, 1]])
    live = probe.start(trio.uri(topic), "follow")
    producer, count = trio.producer({"enable.idempotence": True}), 0

    ours, producing = trio.create_topic(replicas=[[0, 1, 2], [1, 2, 0], [2, 0, 1]]), writer(trio)
    producing("open")

    def load():
        nonlocal count
        for start in range(count, count + 3000, 100):
            numbers = range(start, start + 100)
            producing.send(ours, [{"value": b"%d" % n, "partition": n % 3} for n in numbers])
        for n in range(count, count + 3000):
            producer.produce(topic, str(n), partition=n % 3)
        count += 3000

    load()
    lines = until(live, kind="record")
    trio.nodes[1].kill()
    load()
    wait_for_state(trio, topic, [0, 2, 2], [2, 2, 2])
    load()
    trio.nodes[1].start()
    wait_for_state(trio, topic, [0, 2, 2], [3, 3, 3])
    load()
    trio.admin.elect_leaders(ElectionType.PREFERRED, [TopicPartition(topic, 1)]).result()
    load()
    wait_for_state(trio, topic, [0, 1, 2], [3, 3, 3])
    load()
    assert producer.flush(60) == 0
    producing("flush")
    written = [int(message.value()) for message in read(trio, ours, count)]
    assert written == sorted(range(count), key=lambda n: n % 3)
    assert producing("offsets", "latest", ours, 3) == [count // 3] * 3
    for _ in range(count - 1):
        lines += until(live, kind="record")
    for seen in (records(lines), records(probe(trio.uri(topic), "timeout=50000").rows)):
        for partition in range(3):
            found = [int(line["value"]) for line in seen if line["partition"] == partition]
            assert found == list(range(partition, count, 3))


def test_an_unclean_election_is_lost_data(probe, trio):
    topic = trio.create_topic(replicas=[[1, 2]], config={"unclean.leader.election.enable": "true"})
    trio.produce(topic, ["shared"] * 5)
    trio.nodes[2].kill()
    wait_for_state(trio, topic, [1], [1])
    trio.produce(topic, ["doomed"] * 5)
    live = probe.start(trio.uri(topic), "follow", "timeout=100000")
    assert offsets(until(live, caught_up=1)) == list(range(10))
    trio.nodes[1].kill()
    trio.nodes[2].start()
    error = live.wait().error
    trio.nodes[1].start()
    assert error["code"] == "DATA_LOST" and "cut back to offset 5" in error["message"]
