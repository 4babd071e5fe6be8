"""From a record's arrival to its result, at 100,000 a second: nexmark_latency.py WEIR FOLDER

The events' times are real: each bid is sent when the clock reaches its time. A result is due at its
bid's time, or for a session when the bid that moves the watermark past its end is sent.
"""

import json
import multiprocessing
import statistics
import subprocess
import sys
import tempfile
import time
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path

from auctions.engines import Job, weir_command
from auctions.events import Events
from auctions.queries import QUERIES, WATERMARK_DELAY_S
from confluent_kafka import OFFSET_BEGINNING, Consumer, Producer, TopicPartition
from launcher import Kafka

BIDS_PER_SECOND, COMMIT_INTERVAL_MS = 100_000, 100
PREPARING_S, WARMING_S, MEASURED_S = 8, 16, 12
# For each query: the column that says when a result was due, how long before, and one in how many
# results is looked at.
WATCHED = {"q0": ("dateTime", 0, 101), "q11": ("ended", WATERMARK_DELAY_S, 1)}


def send_bids(address: str, topic: str, events: Events, lines: Path) -> None:
    producer = Producer({"bootstrap.servers": address, "linger.ms": 1})
    producer.list_topics(topic)
    with lines.open("rb") as bids:
        for tick_ms in range(events.count * 1000 // events.per_second):
            time.sleep(max(0, (events.start_ms + tick_ms + 1) / 1000 - time.time()))
            for bid in islice(bids, BIDS_PER_SECOND // 1000):
                producer.produce(topic, bid)
            producer.poll(0)
    producer.flush()


def watch(job: Job, name: str, start_s: float) -> tuple[list[float], list[float]]:
    """The milliseconds until the broker had each result, and until it could be read committed."""
    column, delay_s, stride = WATCHED[name]
    settings = {"group.id": "unused", "isolation.level": "read_committed", "fetch.wait.max.ms": 5}
    consumer = Consumer({"bootstrap.servers": job.kafka.address, **settings})
    consumer.assign([TopicPartition(job.sink, 0, OFFSET_BEGINNING)])
    written, committed, due_s, seen = [], [], 0.0, 0
    while due_s < start_s + MEASURED_S:
        messages, now_s = consumer.consume(10_000, 0.002), time.time()
        if now_s > start_s + 10 * MEASURED_S:
            raise TimeoutError("the results do not keep up")
        for message in messages[-seen % stride :: stride]:
            stamp = datetime.fromisoformat(json.loads(message.value())[column])
            due_s = stamp.replace(tzinfo=UTC).timestamp() + delay_s
            if due_s >= start_s:
                written.append(message.timestamp()[1] - 1000 * due_s)
                committed.append(1000 * (now_s - due_s))
        seen += len(messages)
    consumer.close()
    return written, committed


def describe(times_ms: list[float]) -> str:
    percentiles = statistics.quantiles(times_ms, n=100)
    return f"median {percentiles[49]:.0f} ms, 99th percentile {percentiles[98]:.0f} ms"


def measure(weir: str, kafka: Kafka, name: str, folder: Path) -> str:
    per_second = round(BIDS_PER_SECOND * 50 / 46)
    count = per_second * (WARMING_S + MEASURED_S + 2)
    topic = kafka.create_topic()
    sink = kafka.create_topic(config={"message.timestamp.type": "LogAppendTime"})
    job = Job(QUERIES[name], kafka, {"bid": topic}, sink, folder, COMMIT_INTERVAL_MS)
    with subprocess.Popen([*weir_command(weir, job), "--follow"]) as engine:
        events = Events(count, per_second, 1000 * (int(time.time()) + PREPARING_S))
        arguments = kafka.address, topic, events, folder / "bids.ndjson"
        sender = multiprocessing.get_context("spawn").Process(
            target=send_bids, args=arguments, daemon=True
        )
        try:
            events.write("bid", arguments[-1])
            sender.start()
            written, committed = watch(job, name, events.start_ms / 1000 + WARMING_S)
            sender.join()
        finally:
            engine.kill()
    kafka.delete_topic(topic)
    kafka.delete_topic(sink)
    return f"written: {describe(written)}; committed: {describe(committed)}"


def main(weir: str, folder: Path) -> None:
    with tempfile.TemporaryDirectory(dir=folder) as scratch, Kafka(Path(scratch)) as kafka:
        for name in WATCHED:
            print(f"{name}, {measure(weir, kafka, name, Path(scratch))}", flush=True)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]).resolve())
