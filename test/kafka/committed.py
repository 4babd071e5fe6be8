"""Reads topics with librdkafka, as a consumer of weir's results would."""

import json
import time
from typing import Any

from confluent_kafka import OFFSET_BEGINNING, Consumer, KafkaError, Message, TopicPartition
from launcher import PATIENCE_S, Kafka


def read_topic(kafka: Kafka, topic: str, isolation: str = "read_committed") -> list[Message]:
    """All that can be read now, partition by partition."""
    consumer = Consumer(
        {
            "bootstrap.servers": kafka.address,
            "group.id": "unused",
            "enable.auto.commit": False,
            "enable.partition.eof": True,
            "fetch.wait.max.ms": 10,
            "check.crcs": True,
            "isolation.level": isolation,
            "log_level": 0,
        }
    )
    found = consumer.list_topics(timeout=PATIENCE_S).topics.get(topic)
    unread = set(found.partitions) if found else set()
    consumer.assign([TopicPartition(topic, p, OFFSET_BEGINNING) for p in unread])
    messages, deadline = [], time.monotonic() + PATIENCE_S
    while unread:
        if time.monotonic() > deadline:
            raise TimeoutError(f"could not read {topic} to its end")
        for message in consumer.consume(10_000, 0.02):
            if message.error() is None:
                messages.append(message)
            elif message.error().code() == KafkaError._PARTITION_EOF:
                unread.discard(message.partition())
    consumer.close()
    return sorted(messages, key=lambda message: (message.partition(), message.offset()))


def read_values(kafka: Kafka, topic: str, isolation: str = "read_committed") -> list[Any]:
    return [json.loads(message.value()) for message in read_topic(kafka, topic, isolation)]
