"""What the benchmarks share: payment events in a file and on a topic, and queries over them."""

import statistics
from collections.abc import Callable
from pathlib import Path
from typing import Any

import duckdb
from launcher import Kafka
from usage import Usage, run_metered

ROUNDS = 5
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


def avro_record(name: str, **fields: Any) -> dict[str, Any]:
    listed = [{"name": field, "type": kind} for field, kind in fields.items()]
    return {"type": "record", "name": name, "fields": listed}


AVRO_SCHEMA = avro_record(
    "Payment",
    id="long",
    merchant="string",
    customer="long",
    amount="double",
    country="string",
    status="string",
    card=avro_record("Card", brand="string", last4="string"),
    tags={"type": "array", "items": "string"},
    note=["null", "string"],
    event_time="string",
)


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
        run_metered([weir, "--from", str(payments_file(folder, rows)), *options, "FROM payments"])


def weigh_options(
    weir: str, kafka: Kafka, sql: str, shared: list[str], options: Callable[[str], list[str]]
) -> str:
    """Runs a query from topic to topic, in turn without and with the options for a new sink."""
    runs: dict[bool, list[Usage]] = {False: [], True: []}
    for has_options in [False, True] * (1 + ROUNDS):
        sink = kafka.create_topic(partitions=4)
        command = [weir, "--from", kafka.uri("payments"), "--to", kafka.uri(sink), sql, "--quiet"]
        runs[has_options].append(run_metered(command + shared + options(sink) * has_options))
        kafka.delete_topic(sink)
    plain_s, given_s = (statistics.median(run.wall_s for run in of[1:]) for of in runs.values())
    plain_cpu, given_cpu = (statistics.median(run.cpu_s for run in of[1:]) for of in runs.values())
    return (
        f"{plain_s:.2f} s without and {given_s:.2f} s with, which is {plain_s / given_s:.0%} of"
        f" the speed, for {given_cpu / plain_cpu - 1:+.0%} CPU"
    )
