"""What the benchmarks share: payment events on a topic, and a way to time the program."""

import os
import subprocess
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import duckdb
from launcher import Kafka

EVENTS = """
SELECT 7000000000 + n AS id,
       'merchant-' || (1000 * pow(hash(n) % 10000 / 10000, 2))::INT AS merchant,
       (hash(n, 1) % 1000000)::BIGINT AS customer,
       (50 + hash(n, 2) % 49950) / 100 AS amount,
       ['FR', 'DE', 'US', 'GB', 'JP', 'BR', 'IN', 'NL'][1 + (hash(n, 3) % 8)::INT] AS country,
       CASE hash(n, 4) % 10 WHEN 0 THEN 'declined' ELSE 'captured' END AS status,
       {'brand': ['visa', 'mastercard', 'amex'][1 + (hash(n, 5) % 3)::INT],
        'last4': lpad((hash(n, 6) % 10000)::TEXT, 4, '0')} AS card,
       ['web', '3ds', 'promo'][:(hash(n, 7) % 4)::INT] AS tags,
       CASE hash(n, 8) % 3 WHEN 0 THEN 'second attempt' END AS note,
       strftime(TIMESTAMP '2026-07-18 10:00:02' + to_milliseconds(n - (hash(n, 9) % 2000)::INT),
                '%Y-%m-%d %H:%M:%S.%g') AS event_time
FROM range(ROWS) AS numbers(n)
"""


def payments_file(folder: Path, rows: int) -> Path:
    """About 230 bytes each, a millisecond apart and up to two seconds out of order."""
    path = folder / f"payments-{rows}" / "payments.ndjson"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        part = path.with_suffix(".part")
        duckdb.sql(f"COPY ({EVENTS.replace('ROWS', str(rows))}) TO '{part}' (FORMAT json)")
        part.rename(path)
    return path


def load_payments(weir: str, kafka: Kafka, folder: Path, rows: int, times: int = 1) -> None:
    """Writes them, so many times over, to the topic "payments" of four partitions."""
    options = ["--to", kafka.uri("payments"), "--partitions", "4", "--quiet"]
    options += ["--to-X", "compression.type=lz4"]
    for _ in range(times):
        measure([weir, "--from", str(payments_file(folder, rows)), *options, "FROM payments"])


@dataclass(order=True)
class Measure:
    wall_s: float
    resident_mib: int


def measure(command: Sequence[str]) -> Measure:
    start = time.monotonic()
    child = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    if status != 0:
        raise RuntimeError(f"{command} ended with {status}")
    return Measure(time.monotonic() - start, usage.ru_maxrss >> 10)
