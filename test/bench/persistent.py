"""What a persistent query costs, at work and idle: persistent.py WEIR FOLDER"""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from launcher import Kafka
from payments import WINDOW, load_payments
from usage import run_metered

ROWS, TIMES, ROUNDS, IDLE_QUERIES = 3_000_000, 5, 5, 100
STREAM = """
CREATE STREAM payments (merchant STRING, amount DOUBLE, event_time STRING)
  WITH (KAFKA_TOPIC='{}', VALUE_FORMAT='JSON',
        TIMESTAMP='event_time', TIMESTAMP_FORMAT='yyyy-MM-dd HH:mm:ss.SSS');"""
TABLE = """
CREATE TABLE {} AS SELECT merchant, COUNT(*) AS n, SUM(amount) AS total
  FROM payments WINDOW TUMBLING (SIZE 1 MINUTE) GROUP BY merchant EMIT CHANGES;"""


def run_command(weir: str, kafka: Kafka, folder: Path, script: str) -> list[str]:
    folder.mkdir()
    (folder / "script.sql").write_text(script)
    places = ["--broker", kafka.address, "--state-dir", str(folder / "state")]
    return [weir, "run", str(folder / "script.sql"), *places, "--quiet"]


def measure_speed(weir: str, kafka: Kafka, scratch: Path) -> None:
    alone, persistent = [], []
    for number in range(ROUNDS + 1):
        alone.append(run_metered([weir, "--from", kafka.uri("payments"), "--quiet", WINDOW]).wall_s)
        script = STREAM.format("payments") + TABLE.format(f"totals{number}")
        command = run_command(weir, kafka, scratch / f"totals{number}", script)
        persistent.append(run_metered([*command, "--until-caught-up"]).wall_s)
    alone_s, persistent_s = statistics.median(alone[1:]), statistics.median(persistent[1:])
    print(
        f"window, {ROWS * TIMES:,} rows: {alone_s:.2f} s with --from, {persistent_s:.2f} s as"
        f" CREATE TABLE AS, which is {alone_s / persistent_s:.0%} of the speed"
    )


def process_status(pid: int) -> dict[str, int]:
    lines = (line.split() for line in Path(f"/proc/{pid}/status").read_text().splitlines())
    return {words[0][:-1]: int(words[1]) for words in lines if words[1:] and words[1].isdigit()}


def process_cpu_s(pid: int) -> float:
    return sum(map(int, Path(f"/proc/{pid}/stat").read_text().split()[13:15])) / 100


def measure_idling(weir: str, kafka: Kafka, scratch: Path) -> None:
    """Each query has worked, so that it holds what a job that has gone quiet does."""
    topic = kafka.create_topic()
    event = '{"merchant":"m%d","amount":1.5,"event_time":"2026-07-18 10:00:00.000"}'
    kafka.produce(topic, [event % (number % 10) for number in range(1000)])
    script = "SET 'auto.offset.reset'='earliest';" + STREAM.format(topic)
    script += "".join(TABLE.format(f"idle{number}") for number in range(IDLE_QUERIES))
    with subprocess.Popen(run_command(weir, kafka, scratch / "idle", script)) as child:
        try:
            for number in range(IDLE_QUERIES):
                kafka.wait_for_topic(f"IDLE{number}", 1)
                kafka.wait_for_offset(f"IDLE{number}", 11)
            time.sleep(5)
            before_s = process_cpu_s(child.pid)
            time.sleep(10)
            status, cpu_s = process_status(child.pid), process_cpu_s(child.pid) - before_s
            descriptors = len(list(Path(f"/proc/{child.pid}/fd").iterdir()))
        finally:
            child.terminate()
    print(
        f"{IDLE_QUERIES} idle queries: {status['VmRSS'] >> 10} MiB resident, {status['Threads']}"
        f" threads, {descriptors} descriptors, {cpu_s / 10:.1%} of a core"
    )


def main(weir: str, folder: Path) -> None:
    with (
        tempfile.TemporaryDirectory(dir=folder) as scratch,
        Kafka(Path(scratch)).at_full_speed() as kafka,
    ):
        load_payments(weir, kafka, folder, ROWS, TIMES)
        measure_speed(weir, kafka, Path(scratch))
        measure_idling(weir, kafka, Path(scratch))


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
