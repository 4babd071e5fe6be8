"""Random tables with the faults of real data: NULLs, missing members, ties and stragglers."""

import json
import random
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

Record = dict[str, Any]

SAMPLED_ROWS = 10_000  # weir chooses its types from this many records.
STARTS = [datetime(2024, 2, 29, 23, 50), datetime(1999, 12, 31, 23, 58), datetime(1969, 12, 31, 23)]
KEYS = ["acme", "Acme", "globex", "", "é", "日本", "a long key that shares a prefix", "a long key"]
WORDS = [
    *KEYS,
    *["a", "b", "ab", "abc abc", " padded ", "a,b,,c", "x_y%z", "it's", 'say "hi"', "back\\slash"],
    *["line\nbreak", "tab\t", "Straße", "ÀÉÎõü", "Ωμέγα", "😀 ok", "12", "-7", "3.50", "true"],
]


def random_document(chance: random.Random, depth: int = 2) -> Any:
    """Any JSON value."""
    shape = chance.randrange(4 if depth else 2)
    if shape == 2:
        return [random_document(chance, depth - 1) for _ in range(chance.randrange(4))]
    if shape == 3:
        names = chance.sample("abc", chance.randrange(4))
        return {name: random_document(chance, depth - 1) for name in names}
    return chance.choice([None, True, False, 0, 7, -12, 2.5, chance.choice(WORDS)])


def some(chance: random.Random, choices: list[Any]) -> list[Any]:
    return [chance.choice([*choices, None]) for _ in range(chance.randrange(5))]


@dataclass
class Field:
    type: str
    typical: Any  # The first record's value, which settles the sampled type.
    make: Callable[[random.Random], Any]


# Doubles are eighths, so that their sums are the same in any order.
FIELDS = {
    "k": Field("VARCHAR", "acme", lambda c: c.choice(KEYS)),
    "g": Field("BIGINT", 1, lambda c: c.randrange(-1, 4)),
    "n": Field("BIGINT", 7, lambda c: c.randrange(-1000, 1000) // c.choice([1, 10, 100])),
    "x": Field("DOUBLE", 2.5, lambda c: c.randrange(-800, 800) // c.choice([1, 50]) / 8),
    "ok": Field("BOOLEAN", True, lambda c: c.random() < 0.6),
    "note": Field("VARCHAR", "abc", lambda c: " ".join(c.choices(WORDS, k=c.choice([1, 1, 3])))),
    "born": Field(
        "DATE",
        "2024-01-31",
        lambda c: str(c.choice(STARTS).date() + timedelta(c.randrange(-400, 400))),
    ),
    "nums": Field("BIGINT[]", [1, 2], lambda c: some(c, [-3, 0, 1, 2, 3, 50])),
    "tags": Field("VARCHAR[]", ["a"], lambda c: some(c, KEYS)),
    "who": Field(
        "STRUCT(name VARCHAR, age BIGINT)",
        {"name": "b", "age": 3},
        lambda c: {"name": c.choice([*WORDS, None]), "age": c.choice([1, 30, 77, None])},
    ),
    "doc": Field("VARCHAR", "{}", lambda c: json.dumps({"a": random_document(c), "b": [1, "x"]})),
}
TYPES = {"id": "BIGINT", "ts": "TIMESTAMP", "wide": "DOUBLE"} | {
    name: field.type for name, field in FIELDS.items()
}


@dataclass
class Clock:
    """What the tables of one case share, so that their times meet."""

    start: datetime
    tick: timedelta


def random_members(chance: random.Random, gaps: float) -> Record:
    """This share of the members is NULL or missing."""
    record = {name: field.make(chance) for name, field in FIELDS.items()}
    for name in [name for name in record if chance.random() < gaps]:
        record[name] = None
        if chance.random() < 0.5:
            del record[name]
    return record


def random_records(chance: random.Random, clock: Clock, count: int, ticks: int) -> list[Record]:
    """Records that span about so many ticks. `wide` holds whole numbers until past the sample."""
    gaps, disorder = chance.choice([0, 0.05, 0.3]), chance.choice([0, 2, 30])
    pool = [random_members(chance, gaps) for _ in range(min(count, 80))]
    typical = {name: field.typical for name, field in FIELDS.items()}
    now, records = 0.0, []
    for number in range(count):
        now += chance.choice([0, 1, 2]) * ticks / count + 20 * (chance.random() < 3 / count)
        tick = int(now) - chance.choice([0, 0, chance.randint(0, disorder)])
        time = None if number and chance.random() < gaps / 3 else clock.start + tick * clock.tick
        wide = number % 9 + (0.5 if number > SAMPLED_ROWS * 1.1 else 0)
        members = chance.choice(pool) if number else typical
        records.append({"id": number, "ts": time and str(time), "wide": wide, **members})
    return records


def lags(records: list[Record]) -> list[timedelta]:
    """How far each record's time is behind the greatest before it."""
    greatest, found = datetime.min, []
    for record in records:
        time = datetime.fromisoformat(record["ts"]) if record["ts"] else None
        greatest = max(greatest, time or greatest)
        found.append(greatest - (time or greatest))
    return found


def write_records(path: Path, records: list[Record], escaped: bool) -> None:
    encode = json.JSONEncoder(ensure_ascii=escaped).encode
    path.write_text("".join(encode(record) + "\n" for record in records), encoding="utf-8")
