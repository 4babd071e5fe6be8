"""Drives writer.c, which runs the producer and the admin, and reads back with librdkafka."""

import uuid
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from confluent_kafka import OFFSET_BEGINNING, Consumer, KafkaError, Message, TopicPartition
from launcher import PATIENCE_S, Kafka

PROGRAM = Path(__file__).resolve().parents[2] / "build/sanitize/kafka-writer"
NOW = -(2**63)


class RefusedError(Exception):
    """Its text is the error's code, message and hint."""


def sized(data: bytes | None) -> bytes:
    """As a record holds a short header name or value."""
    return b"\x01" if data is None else bytes([2 * len(data)]) + data


class Writer:
    def __init__(self, live: Any) -> None:
        self.live = live

    def say(self, *words: object) -> None:
        self.live.process.stdin.write(" ".join(map(str, words)).encode() + b"\n")

    def __call__(self, *words: object) -> Any:
        self.say(*words)
        self.live.process.stdin.flush()
        line = self.live.row()
        if "code" in line:
            raise RefusedError(f"{line['code']} {line['text']}")
        return line["answer"]

    def send(self, topic: str, messages: Iterable[bytes | Mapping[str, Any]]) -> None:
        """Takes values, or mappings of key, value, headers, partition and time."""
        for given in messages:
            message = given if isinstance(given, Mapping) else {"value": given}
            headers = message.get("headers", [])
            packed = b"".join(sized(name.encode()) + sized(value) for name, value in headers)
            packed = bytes([2 * len(headers)]) + packed if headers else b""
            parts = [message.get("key"), message.get("value"), packed]
            words = ["-" if part is None else part.hex() for part in parts]
            self.say("add", message.get("time", NOW), message.get("partition", -1), *words)
        self("send", topic)


def read(kafka: Kafka, topic: str, count: int, isolation: str = "read_committed") -> list[Message]:
    """Each partition's messages in turn, to its end, once there are at least `count` in all."""
    consumer = Consumer(
        {
            "bootstrap.servers": kafka.address,
            "group.id": uuid.uuid4().hex,
            "enable.auto.commit": False,
            "enable.partition.eof": True,
            "check.crcs": True,
            "fetch.wait.max.ms": 10,
            "isolation.level": isolation,
            "log_level": 0,
        }
    )
    unfinished = set(consumer.list_topics(topic, PATIENCE_S).topics[topic].partitions)
    consumer.assign([TopicPartition(topic, p, OFFSET_BEGINNING) for p in unfinished])
    messages: list[Message] = []
    while unfinished or len(messages) < count:
        message = consumer.poll(PATIENCE_S)
        assert message is not None, f"only {len(messages)} messages came"
        if (error := message.error()) is None:
            messages.append(message)
            unfinished.add(message.partition())
        else:
            assert error.code() == KafkaError._PARTITION_EOF, error
            unfinished.discard(message.partition())
    consumer.close()
    return sorted(messages, key=lambda message: (message.partition(), message.offset()))


def read_values(kafka: Kafka, topic: str, count: int) -> list[bytes | None]:
    return [message.value() for message in read(kafka, topic, count)]
