"""What the benchmarks share: payment events on a topic, and a way to time the program."""

import os
import subprocess
import tempfile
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


# The same values as four producers would write them.
VARIED = """
SELECT CASE hash(id, 10) % 4
  WHEN 0 THEN to_json(event)::TEXT
  WHEN 1 THEN replace(replace(to_json({amount: amount, card: card, country: country,
      customer: customer, event_time: event_time, id: id, merchant: merchant, note: note,
      status: status, tags: tags})::TEXT, '":', '": '), ',"', ', "')
  WHEN 2 THEN '{"trace":{"merchant":"gateway","hops":[1,2]},' || (to_json(event)::TEXT)[2:]
  ELSE replace(to_json({event_time: event_time, note: note, tags: tags, card: card,
      status: status, country: country, amount: amount, customer: customer, merchant: merchant,
      id: id})::TEXT, '"note":null,', '')
END FROM (EVENTS) AS event
""".replace("EVENTS", EVENTS)
WINDOW = """
SELECT merchant, TUMBLE(CAST(event_time AS TIMESTAMP), INTERVAL '1 MINUTE') AS w,
       count(*) AS n, sum(amount) AS total FROM payments GROUP BY merchant, w"""
FILTER = """
SELECT id, merchant, card.brand AS brand, amount * 1.1 AS gross
FROM payments WHERE status = 'declined' AND amount > 100"""
GROUPS = "SELECT customer, count(*) AS n, sum(amount) AS total FROM payments GROUP BY customer"


def payments_file(folder: Path, rows: int, is_varied: bool = False) -> Path:
    """About 230 bytes each, a millisecond apart and up to two seconds out of order."""
    path = folder / f"{'varied' if is_varied else 'payments'}-{rows}" / "payments.ndjson"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        part = path.with_suffix(".part")
        events = (VARIED if is_varied else EVENTS).replace("ROWS", str(rows))
        style = "FORMAT csv, HEADER false, QUOTE '', ESCAPE ''" if is_varied else "FORMAT json"
        duckdb.sql(f"COPY ({events}) TO '{part}' ({style})")
        part.rename(path)
    return path


def load_payments(weir: str, kafka: Kafka, folder: Path, rows: int, times: int = 1) -> None:
    """Writes them, so many times over, to the topic "payments" of four partitions."""
    options = ["--to", kafka.uri("payments"), "--partitions", "4", "--quiet"]
    options += ["--to-X", "compression.type=lz4", "--column", "event_time=VARCHAR"]
    for _ in range(times):
        measure([weir, "--from", str(payments_file(folder, rows)), *options, "FROM payments"])


@dataclass(order=True)
class Measure:
    wall_s: float
    resident_mib: int


def measure(command: Sequence[str], output: Path = Path(os.devnull)) -> Measure:
    """Through GNU time, since a child of this process would count this one's memory too."""
    with output.open("wb") as rows, tempfile.NamedTemporaryFile("r") as usage:
        start = time.monotonic()
        subprocess.run(["time", "-f", "%M", "-o", usage.name, *command], stdout=rows, check=True)
        return Measure(time.monotonic() - start, int(usage.read()) >> 10)
