"""Runs real Apache Kafka on loopback, from its Maven artifacts. Needs Java 17 and Maven.

As a program, `launcher.py [VERSION]` prints a broker's address and runs it until interrupted.
"""

import base64
import contextlib
import fcntl
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, Self

from confluent_kafka import KafkaError, KafkaException, Producer, TopicPartition
from confluent_kafka.admin import (
    AclBinding,
    AclBindingFilter,
    AclOperation,
    AclPermissionType,
    AdminClient,
    NewTopic,
    OffsetSpec,
    ResourcePatternType,
    ResourceType,
    TopicMetadata,
)

VERSION = "4.4.0"
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "weir"
# A JVM that starts quickly and stays small.
JAVA = ["java", "-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"]
PATIENCE_S = 120

SETTINGS = {
    "controller.listener.names": "CONTROLLER",
    "inter.broker.listener.name": "PLAINTEXT",
    "listener.security.protocol.map": "PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT",
    "offsets.topic.replication.factor": "1",
    "offsets.topic.num.partitions": "1",
    "transaction.state.log.replication.factor": "1",
    "transaction.state.log.min.isr": "1",
    "transaction.state.log.num.partitions": "1",
    "transaction.abort.timed.out.transaction.cleanup.interval.ms": "500",
    "group.initial.rebalance.delay.ms": "0",
    "group.min.session.timeout.ms": "1000",
    "log.retention.ms": "-1",
    "quota.window.num": "3",
    "log.cleaner.backoff.ms": "200",
    "log.cleaner.dedupe.buffer.size": "4194304",
}


def missing_tools() -> list[str]:
    return [tool for tool in ("java", "mvn") if shutil.which(tool) is None]


def classpath(version: str, artifact: str = "kafka_2.13") -> str:
    """Of a release's broker, or its tools."""
    name = f"{artifact.partition('_')[0]}-{version}"
    return fetch_jars(name, [("org.apache.kafka", artifact, version)])


def fetch_jars(folder: str, wanted: list[tuple[str, str, str]]) -> str:
    """Fetches these artifacts and all that they need, once, and gives their class path."""
    jars = CACHE / folder
    jars.mkdir(parents=True, exist_ok=True)
    with (jars / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (jars / "complete").exists():
            artifacts = [*wanted, ("org.slf4j", "slf4j-simple", "1.7.36")]
            dependencies = "".join(
                f"<dependency><groupId>{group}</groupId><artifactId>{name}</artifactId>"
                f"<version>{release}</version></dependency>"
                for group, name, release in artifacts
            )
            (jars / "pom.xml").write_text(
                "<project><modelVersion>4.0.0</modelVersion><groupId>local</groupId>"
                "<artifactId>jars</artifactId><version>1</version>"
                f"<dependencies>{dependencies}</dependencies></project>"
            )
            goal = ["dependency:copy-dependencies", "-DoutputDirectory=."]
            names = {**os.environ, "MAVEN_OPTS": " ".join([*JAVA[1:], os.getenv("MAVEN_OPTS", "")])}
            maven = ["mvn", "--quiet", "--batch-mode", *goal]
            subprocess.run(maven, cwd=jars, env=names, check=True)
            (jars / "complete").touch()
    return f"{jars}/*"


def free_ports(count: int) -> list[int]:
    with contextlib.ExitStack() as stack:
        held = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [listener.getsockname()[1] for listener in held]


def wait_until(condition: Callable[[], object], what: str) -> None:
    deadline = time.monotonic() + PATIENCE_S
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"gave up waiting for {what}")
        time.sleep(0.02)


class Node:
    """One Kafka process. Its data outlives a restart."""

    def __init__(self, directory: Path, jars: str, port: int, settings: Mapping[str, str]) -> None:
        directory.mkdir(parents=True)
        self.address = f"127.0.0.1:{port}"
        self.java = [*JAVA, "-cp", jars]
        self.log = directory / "log"
        self.properties = directory / "server.properties"
        everything = {**settings, "log.dirs": directory / "data"}
        self.properties.write_text("".join(f"{k}={v}\n" for k, v in everything.items()))
        self.process: subprocess.Popen[bytes] | None = None

    def format(self, cluster_id: str) -> None:
        tool = ["kafka.tools.StorageTool", "format", "-c", str(self.properties), "-t", cluster_id]
        subprocess.run([*self.java, *tool], check=True, capture_output=True)

    def launch(self) -> None:
        with self.log.open("w") as log:
            command = [*self.java, "kafka.Kafka", str(self.properties)]
            self.process = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )

    def wait(self) -> None:
        def started() -> bool:
            if self.process is None or self.process.poll() is not None:
                raise RuntimeError(f"Kafka did not start:\n{self.log.read_text()[-4000:]}")
            return "Kafka Server started" in self.log.read_text()

        wait_until(started, f"Kafka to start; see {self.log}")

    def start(self) -> None:
        self.launch()
        self.wait()

    def kill(self) -> None:
        if self.process is not None:
            self.process.kill()
            self.process.wait()
            self.process = None


class Kafka:
    """A cluster, as a context manager. Node 0 is also the only controller, so leave it running.

    `extra_listeners` maps the name of a further listener on node 0 to its security protocol, and
    `listeners` then has its address.
    """

    def __init__(
        self,
        directory: Path,
        version: str = VERSION,
        size: int = 1,
        settings: Mapping[str, str] | None = None,
        extra_listeners: Mapping[str, str] | None = None,
    ) -> None:
        self.classpath = classpath(version)
        extra = extra_listeners or {}
        controller, *ports = free_ports(1 + size + len(extra))
        self.listeners = {
            name: f"127.0.0.1:{port}" for name, port in zip(extra, ports[size:], strict=True)
        }
        shared = {**SETTINGS, "controller.quorum.voters": f"0@127.0.0.1:{controller}"}
        shared["listener.security.protocol.map"] += "".join(f",{k}:{v}" for k, v in extra.items())
        self.nodes = []
        for number, port in enumerate(ports[:size]):
            offered = f"PLAINTEXT://127.0.0.1:{port}"
            own = {"node.id": str(number), "process.roles": "broker", "listeners": offered}
            if number == 0:
                offered += "".join(f",{k}://{v}" for k, v in self.listeners.items())
                own["process.roles"] = "broker,controller"
                own["listeners"] = f"{offered},CONTROLLER://127.0.0.1:{controller}"
            own = {**shared, **own, "advertised.listeners": offered, **(settings or {})}
            self.nodes.append(Node(directory / f"node{number}", self.classpath, port, own))
        self.address = self.nodes[0].address

    def advertise(self, listener: str, address: str) -> None:
        """Before the start: has one of the further listeners name another address as its own."""
        file, true = self.nodes[0].properties, f"{listener}://{self.listeners[listener]}"
        before, key, after = file.read_text().partition("advertised.listeners=")
        file.write_text(before + key + after.replace(true, f"{listener}://{address}", 1))

    def at_full_speed(self) -> Self:
        """Before the start: a JVM that optimizes as in production, for benchmarks."""
        for node in self.nodes:
            node.java = ["java", "-Xmx1g", "-cp", self.classpath]
        return self

    def __enter__(self) -> Self:
        cluster_id = base64.urlsafe_b64encode(b"weir" + os.urandom(12)).decode().rstrip("=")
        try:
            for node in self.nodes:
                node.format(cluster_id)
                node.launch()
            for node in self.nodes:
                node.wait()
            wait_until(self.connect, "every broker to be listed")
        except BaseException:
            self.__exit__()
            raise
        return self

    def connect(self) -> bool:
        """With a new client each time: one that has seen no controller goes on waiting for one."""
        self.admin = AdminClient({"bootstrap.servers": self.address, "log_level": 0})
        try:
            cluster = self.admin.list_topics(timeout=2)
        except KafkaException:
            return False
        return len(cluster.brokers) == len(self.nodes) and cluster.controller_id in cluster.brokers

    def __exit__(self, *_: object) -> None:
        for node in self.nodes:
            node.kill()

    def uri(self, topic: str) -> str:
        return f"kafka://{self.address}/{topic}"

    def topics(self) -> dict[str, TopicMetadata]:
        """librdkafka stays with the broker that it first asked, even a dead one, so ask again."""
        deadline = time.monotonic() + PATIENCE_S
        while True:
            try:
                return self.admin.list_topics(timeout=3).topics
            except KafkaException:
                if time.monotonic() > deadline:
                    raise

    def create_topic(
        self,
        name: str | None = None,
        partitions: int = 1,
        config: Mapping[str, str] | None = None,
        replicas: list[list[int]] | None = None,
    ) -> str:
        """Returns the name, fresh unless one is given, once every partition can be read."""
        name = name or f"t{uuid.uuid4().hex[:12]}"
        count = len(replicas) if replicas else partitions
        placement: dict[str, Any] = {"replica_assignment": replicas} if replicas else {}
        topic = NewTopic(name, count, config=dict(config or {}), **placement)
        for tries_left in (2, 1, 0):  # A broker may close an idle connection under the request.
            try:
                self.admin.create_topics([topic])[name].result()
                break
            except KafkaException as fault:
                if tries_left < 2 and fault.args[0].code() == KafkaError.TOPIC_ALREADY_EXISTS:
                    break
                if tries_left == 0 or fault.args[0].code() != KafkaError._TRANSPORT:
                    raise
        self.wait_for_topic(name, count)
        return name

    def wait_for_topic(self, topic: str, partitions: int) -> None:
        def ready() -> bool:
            found = self.topics().get(topic)
            if found is None or len(found.partitions) < partitions:
                return False
            ends = {TopicPartition(topic, p): OffsetSpec.latest() for p in range(partitions)}
            try:
                return all(end.result() for end in self.admin.list_offsets(ends).values())
            except KafkaException:
                return False

        wait_until(ready, f"topic {topic}")

    def wait_for_offset(self, topic: str, offset: int) -> None:
        """Until partition 0 ends here. A commit returns before its marker is written."""
        partition = TopicPartition(topic, 0)

        def ready() -> bool:
            answers = self.admin.list_offsets({partition: OffsetSpec.latest()})
            return all(answer.result().offset >= offset for answer in answers.values())

        wait_until(ready, f"offset {offset} of {topic}")

    def delete_topic(self, topic: str) -> None:
        self.admin.delete_topics([topic])[topic].result()
        wait_until(lambda: topic not in self.topics(), f"{topic} to go")

    @contextlib.contextmanager
    def denying_writes(self, topic: str) -> Iterator[None]:
        """The cluster needs an authorizer."""
        subject = (ResourceType.TOPIC, topic, ResourcePatternType.LITERAL)
        rules = [
            AclBinding(*subject, "User:*", "*", AclOperation.ALL, AclPermissionType.ALLOW),
            AclBinding(*subject, "User:*", "*", AclOperation.WRITE, AclPermissionType.DENY),
        ]
        every = AclBindingFilter(*subject, None, None, AclOperation.ANY, AclPermissionType.ANY)
        self.admin.create_acls(rules)
        wait_until(lambda: len(self.admin.describe_acls(every).result()) == 2, "the rules")
        yield
        self.admin.delete_acls([every])
        wait_until(lambda: not self.admin.describe_acls(every).result(), "the rules to go")

    def run_java(self, source: str, *arguments: str, stdin: str = "") -> None:
        """Runs a program in this folder on Java's client, with our address as first argument."""
        program = ["-cp", self.classpath, str(Path(__file__).with_name(source)), self.address]
        subprocess.run([*JAVA, *program, *arguments], input=stdin, text=True, check=True)

    def run_tool(self, name: str, *arguments: str, stdin: str = "") -> str:
        """Runs one of Kafka's own command-line tools on this cluster, and returns its output."""
        tool = ["-cp", classpath(VERSION, "kafka-tools"), f"org.apache.kafka.tools.{name}"]
        command = [*JAVA, "-Dfile.encoding=UTF-8", *tool, "--bootstrap-server", self.address]
        return subprocess.check_output(
            [*command, *arguments], input=stdin, encoding="utf-8", timeout=PATIENCE_S
        )

    def producer(self, settings: Mapping[str, Any] | None = None) -> Producer:
        return Producer({"bootstrap.servers": self.address, "log_level": 0, **(settings or {})})

    def produce(
        self,
        topic: str,
        records: Iterable[bytes | str | Mapping[str, Any] | None],
        settings: Mapping[str, Any] | None = None,
    ) -> None:
        """Writes values, or mappings of `Producer.produce`'s arguments, and waits for them."""
        faults: list[object] = []
        producer = self.producer({"enable.idempotence": False, **(settings or {})})
        producer.list_topics(topic, PATIENCE_S)
        for record in records:
            arguments = record if isinstance(record, Mapping) else {"value": record}
            producer.produce(topic, on_delivery=lambda fault, _: faults.append(fault), **arguments)
        if producer.flush(PATIENCE_S) or any(faults):
            raise RuntimeError(f"could not write to {topic}: {set(map(str, faults))}")


def main() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    version = sys.argv[1] if len(sys.argv) > 1 else VERSION
    with tempfile.TemporaryDirectory() as directory, Kafka(Path(directory), version) as kafka:
        print(kafka.address, flush=True)
        with contextlib.suppress(KeyboardInterrupt):
            signal.pause()


if __name__ == "__main__":
    main()
