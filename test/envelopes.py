"""A table that changes at random, its changes in each envelope, and its aggregates."""

import base64
import json
import math
import random
import statistics
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

Row = dict[str, Any]
Message = tuple[Any, Any]  # A key and a value, as JSON would have them.

TOTALS = (
    "SELECT region, count(*) AS n, sum(kg) AS kg, min(kg) AS least, max(note) AS note, "
    "count(DISTINCT kg) AS weights, median(kg) AS middle, sum(volume) AS volume, "
    "count(*) FILTER (WHERE kg > 10) AS heavy FROM {} WHERE kg IS DISTINCT FROM 7 GROUP BY region"
)


@dataclass
class Change:
    before: Row | None
    after: Row | None

    @property
    def row(self) -> Row:
        return self.after or self.before or {}

    def say(self, insert: str, update: str, delete: str) -> str:
        return insert if self.before is None else delete if self.after is None else update

    @property
    def old(self) -> Row | None:
        if self.before is None or self.after is None:
            return None
        return {name: value for name, value in self.before.items() if self.after[name] != value}

    def split(self) -> list["Change"]:
        """As Debezium sends a change of key."""
        if "id" in (self.old or {}):
            return [Change(self.before, None), Change(None, self.after)]
        return [self]


class Parcels:
    def __init__(self, seed: int, ids: int = 60) -> None:
        self.random, self.ids = random.Random(seed), ids
        self.rows: dict[int, Row] = {}

    def make_row(self, number: int) -> Row:
        pick = self.random.choice
        return {
            "id": number,
            "region": pick(["eu", "eu", "us", "ap", None, f"rare{self.random.randrange(20)}"]),
            "kg": pick([None, *range(20)]),
            "note": pick([None, "", 'a "b"\n', "é", "12", "007", "zebra"]),
            "volume": pick([0.1, 0.25, -3.3, 9e15, None]),
        }

    def change(self, count: int) -> Iterator[Change]:
        for _ in range(count):
            number, other = self.random.randrange(self.ids), self.random.randrange(self.ids)
            before, luck = self.rows.pop(number, None), self.random.random()
            after = self.make_row(other if luck > 0.9 and other not in self.rows else number)
            if before is not None and luck < 0.35:
                yield Change(before, None)
                continue
            if before is not None and luck < 0.6:
                after = {**before, "kg": after["kg"]}
            self.rows[after["id"]] = after
            yield Change(before, after)

    def totals(self) -> dict[Any, Row]:
        """What TOTALS gives, by region."""
        rows = [row for row in self.rows.values() if row["kg"] != 7]
        result = {}
        for region in {row["region"] for row in rows}:
            group = [row for row in rows if row["region"] == region]
            kg, notes, volumes = (
                [row[name] for row in group if row[name] is not None]
                for name in ("kg", "note", "volume")
            )
            result[region] = {
                "region": region,
                "n": len(group),
                "kg": sum(kg) if kg else None,
                "least": min(kg, default=None),
                "note": max(notes, default=None),
                "weights": len(set(kg)),
                "middle": statistics.median(kg) if kg else None,
                "volume": math.fsum(volumes) if volumes else None,
                "heavy": sum(weight > 10 for weight in kg),
            }
        return result


def settle(rows: Iterable[Row], key: str = "region") -> dict[Any, Row]:
    """The table that a query's updates and deletions leave."""
    table = {}
    for row in rows:
        table[row[key]] = row
        if row.get("__deleted"):
            del table[row[key]]
    return table


def debezium(change: Change, connector: str = "mysql", table: str = "parcel") -> list[Message]:
    source = {"connector": connector, "ts_ms": 1772352000000, "db": "shop", "table": table}
    messages: list[Message] = []
    for part in change.split():
        key = {"id": part.row["id"]}
        images = {"before": part.before, "after": part.after}
        messages.append((key, {**images, "source": source, "op": part.say("c", "u", "d")}))
    return messages


def postgresql(change: Change) -> list[Message]:
    """An update has no before-image, and a delete's has only the key."""
    messages = debezium(change, "postgresql")
    for key, value in messages:
        value["before"] = {**dict.fromkeys(change.row), **key} if value["op"] == "d" else None
    return messages


def wrap(value: Row, fields: list[Row]) -> Row:
    images = [{"type": "struct", "fields": fields, "field": name} for name in ("before", "after")]
    return {"schema": {"type": "struct", "fields": images}, "payload": value}


def wrapped(change: Change) -> list[Message]:
    types = zip(change.row, ["int64", "string", "int32", "string", "double"], strict=True)
    fields = [{"type": kind, "optional": True, "field": name} for name, kind in types]
    return [
        ({"schema": {"type": "struct", "fields": fields[:1]}, "payload": key}, wrap(value, fields))
        for key, value in debezium(change)
    ]


def maxwell(change: Change) -> list[Message]:
    table = {"database": "shop", "table": "parcel"}
    value = {**table, "type": change.say("insert", "update", "delete"), "ts": 1772352000}
    old = {} if change.old is None else {"old": change.old}
    return [({**table, "pk.id": change.row["id"]}, {**value, "data": change.row, **old})]


def texts(row: Row | None) -> Row | None:
    return row and {name: value if value is None else str(value) for name, value in row.items()}


def canal(change: Change) -> list[Message]:
    types = {"id": "bigint(20)", "kg": "int(11)", "volume": "double"}
    value = {
        "data": [texts(change.row)],
        "database": "shop",
        "es": 1772352000000,
        "isDdl": False,
        "mysqlType": {name: types.get(name, "varchar(9)") for name in change.row},
        "old": None if change.old is None else [texts(change.old)],
        "pkNames": ["id"],
        "table": "parcel",
        "type": change.say("INSERT", "UPDATE", "DELETE"),
    }
    return [(None, value)]


def waevent(change: Change) -> list[Message]:
    operation = change.say("INSERT", "UPDATE", "DELETE")
    key = texts({"id": change.row["id"]})
    value = {
        "metadata": {"TableName": "shop.parcel", "OperationName": operation, "TxnID": "88"},
        "data": texts(change.after) or key,
        "before": texts(change.before) if operation == "UPDATE" else None,
        "userdata": None,
    }
    return [(key, value)]


# By name: the envelope, and what writes it.
WRITERS: dict[str, tuple[str, Callable[[Change], list[Message]]]] = {
    "mysql": ("debezium", debezium),
    "postgresql": ("debezium", postgresql),
    "wrapped": ("debezium", wrapped),
    "maxwell": ("maxwell", maxwell),
    "canal": ("canal", canal),
    "waevent": ("waevent", waevent),
}


def unscaled(number: int) -> str:
    return base64.b64encode(number.to_bytes(number.bit_length() // 8 + 1, signed=True)).decode()


def encode(part: Any) -> str | None:
    return None if part is None else json.dumps(part)
