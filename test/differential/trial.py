"""One seed's trial: its tables and query, given to DuckDB and, in several ways, to weir."""

import json
import math
import random
import shlex
import shutil
import subprocess
from dataclasses import dataclass
from datetime import timedelta
from decimal import Decimal
from pathlib import Path
from typing import Any

import duckdb
from program import Weir

from differential import tables
from differential.queries import Query

Row = list[Any]
Answer = list[Row] | str  # The rows, or why there are none.

TICKS = [timedelta(milliseconds=250), timedelta(seconds=1), timedelta(seconds=7), timedelta(days=3)]
NUMBER_TYPES = ("DOUBLE", "FLOAT", "DECIMAL", "HUGEINT")
RESUMED_SHARE = 0.15  # Of the queries that are also stopped and resumed.
# Queries of these steps alone drop exactly the rows whose time is below the watermark.
JUDGED_BY_ROW = [["session"], ["interval_join", "project"], ["interval_join", "group"]]


def connect() -> duckdb.DuckDBPyConnection:
    database = duckdb.connect(config={"threads": 1, "autoinstall_known_extensions": False})
    database.execute("SET TimeZone = 'UTC'")
    database.execute("PRAGMA disable_optimizer")  # Some of its rewrites change the answer.
    return database


def load(database: duckdb.DuckDBPyConnection, name: str, path: Path) -> None:
    source = f"read_ndjson(?, columns = {tables.TYPES})"
    database.execute(f"CREATE OR REPLACE TABLE {name} AS FROM {source}", [str(path)])


def ask_duckdb(database: duckdb.DuckDBPyConnection, sql: str) -> Answer:
    """Numbers come as they are, and all else by way of JSON."""
    try:
        result = database.sql(sql)
        is_number = [
            str(t).split("(")[0] in NUMBER_TYPES and "[" not in str(t) for t in result.types
        ]
        items = [
            c if n else f"to_json({c})" for c, n in zip(result.columns, is_number, strict=True)
        ]
        rows = result.project(", ".join(items)).fetchall()
    except duckdb.Error as error:
        return str(error)
    return [[json.loads(v) if isinstance(v, str) else v for v in row] for row in rows]


def is_same(ours: Any, theirs: Any) -> bool:
    """Our numbers with a point are Decimals, as they were written."""
    if isinstance(theirs, float):
        if not math.isfinite(theirs):
            return bool(ours == str(theirs))
        return isinstance(ours, Decimal) and math.isclose(ours, theirs, rel_tol=1e-9, abs_tol=1e-9)
    if isinstance(theirs, Decimal):
        return isinstance(ours, Decimal | int) and str(ours) == str(theirs)
    if type(ours) is not type(theirs):
        return False
    if isinstance(theirs, dict):
        return list(ours) == list(theirs) and is_same([*ours.values()], [*theirs.values()])
    if isinstance(theirs, list):
        return len(ours) == len(theirs) and all(map(is_same, ours, theirs))
    return bool(ours == theirs)


def sort_key(row: Row) -> str:
    """What identifies a row comes first in it, so the last digits of the rest decide nothing."""
    return json.dumps(row, default=float)


def difference(ours: Answer, theirs: Answer, is_sorted: bool) -> str | None:
    if isinstance(ours, str) or isinstance(theirs, str):
        if isinstance(ours, str) and isinstance(theirs, str):
            return None
        return (
            f"only weir failed: {ours}"
            if isinstance(ours, str)
            else f"only DuckDB failed: {theirs}"
        )
    if not is_sorted:
        ours, theirs = sorted(ours, key=sort_key), sorted(theirs, key=sort_key)
    counts = f"weir gave {len(ours)} rows and DuckDB {len(theirs)}"
    for our_row, their_row in zip(ours, theirs, strict=False):
        for place, pair in enumerate(zip(our_row, their_row, strict=True), 1):
            if not is_same(*pair):
                shown = f"weir   {sort_key(our_row)}\nDuckDB {sort_key(their_row)}"
                return f"{counts}; column {place} has {pair[0]!r} for {pair[1]!r}\n{shown}"
    return None if len(ours) == len(theirs) else counts


def parse_rows(text: str) -> list[Row]:
    return [list(json.loads(line, parse_float=Decimal).values()) for line in text.split("\n")[:-1]]


@dataclass
class Outcome:
    features: list[str]
    row_count: int
    fault: str | None


class Trial:
    def __init__(self, seed: int, folder: Path) -> None:
        self.chance = chance = random.Random(seed)
        self.folder = folder
        clock = tables.Clock(chance.choice(tables.STARTS), chance.choice(TICKS))
        is_long = chance.random() < 0.02
        query = Query(chance, clock.tick, later_joins=not is_long)
        self.sql, self.features, self.is_sorted = query.sql, query.features, query.is_sorted
        count = tables.SAMPLED_ROWS * 5 // 4 if is_long else chance.choice([3, 30, 100, 250])
        ticks = max(count // chance.choice([1, 2, 8]), 1)
        counts = {"stdin": count, "others": chance.choice([count, count // 4 + 1])}
        counts["facts"] = chance.choice([1, 6] if is_long else [1, 6, 25, 90])
        self.tables = {
            name: tables.random_records(chance, clock, count, ticks)
            for name, count in counts.items()
            if f"{name} t" in self.sql.weir
        }
        for name, records in self.tables.items():
            tables.write_records(self.path(name), records, escaped=chance.random() < 0.3)

    def path(self, name: str) -> Path:
        return self.folder / f"{name}.ndjson"

    def options(self, delay: timedelta | None) -> list[str]:
        chunk_count = self.chance.choice([1, 4, 20, 60])
        chunk_bytes = self.path("stdin").stat().st_size // chunk_count + 1
        words = ["--workers", str(self.chance.choice([1, 2, 4]))]
        words += ["--chunk-bytes", str(chunk_bytes)]
        words += ["--state-memory-mb", "0"] * (self.chance.random() < 0.4)
        for name, option in (("others", "--stream"), ("facts", "--table")):
            words += [option, f"{name}={self.path(name)}"] * (name in self.tables)
        if delay is not None:
            words += ["--watermark-delay", f"{delay // timedelta(milliseconds=1)}ms"]
        return words

    def check(self, delay: timedelta | None, expected: Answer) -> str | None:
        # A pipe cannot be read again, so when a type widens, the query's state must.
        path = self.path("stdin")
        is_piped = self.sql.weir.count("stdin t") == 1 and self.chance.random() < 0.5
        options = ["--from", "-" if is_piped else str(path), *self.options(delay)]
        try:
            result = Weir()(*options, self.sql.weir, stdin=path.read_bytes() if is_piped else b"")
        except (AssertionError, subprocess.TimeoutExpired) as crash:
            fault: str | None = f"weir crashed or hung: {crash}"
        else:
            rows = parse_rows(result.stdout)
            fault = difference(result.stderr if result.status else rows, expected, self.is_sorted)
        return fault and f"{fault}\nweir {shlex.join(options)}{f' <{path}' * is_piped}"

    def check_resumed(self, delay: timedelta | None, expected: Answer) -> str | None:
        """Runs stop at records that are spoiled, and each goes on from the last one's commit."""
        path, out, state = self.path("stdin"), self.path("out"), self.folder / "checkpoint"
        options = ["--from", str(path), *self.options(delay), "--to", str(out)]
        options += ["--checkpoint", str(state), "--commit-interval", "1ms"]
        lines = path.read_bytes().split(b"\n")[:-1]
        first = tables.SAMPLED_ROWS if len(lines) > tables.SAMPLED_ROWS else len(lines) // 4
        stops = sorted(self.chance.choices(range(first, len(lines)), k=2))
        shutil.rmtree(state, ignore_errors=True)
        out.unlink(missing_ok=True)
        for stop in [*stops, None]:
            spoiled = [line[:-1] + b"]" if at == stop else line for at, line in enumerate(lines)]
            path.write_bytes(b"".join(line + b"\n" for line in spoiled))
            result = Weir()(*options, self.sql.weir)
        ours = result.stderr if result.status else parse_rows(out.read_text(encoding="utf-8"))
        fault = difference(ours, expected, self.is_sorted)
        return fault and f"{fault}\nweir {shlex.join(options)}, stopped at records {stops}"

    def check_late_rows(self, database: duckdb.DuckDBPyConnection, delay: timedelta) -> str | None:
        """DuckDB is given only the rows that are on time."""
        for name, records in self.tables.items():
            pairs = zip(records, tables.lags(records), strict=True)
            path = self.path(f"{name}-on-time")
            tables.write_records(path, [record for record, lag in pairs if lag <= delay], False)
            load(database, name, path)
        return self.check(delay, ask_duckdb(database, self.sql.duckdb))

    def run(self, database: duckdb.DuckDBPyConnection) -> Outcome:
        for name in self.tables:
            load(database, name, self.path(name))
        expected = ask_duckdb(database, self.sql.duckdb)
        # With the least delay that makes no row late, results come out while the input is read.
        streams = [records for name, records in self.tables.items() if name != "facts"]
        least_delay = max(max(tables.lags(records)) for records in streams)
        delay = self.chance.choice([least_delay] * 3 + [timedelta(days=100_000)])
        fault = self.check(None, expected) or self.check(delay, expected)
        # A checkpoint knows a file by its start, so that must lie before what is spoiled.
        can_resume = len(self.tables["stdin"]) >= 30
        if fault is None and can_resume and self.chance.random() < RESUMED_SHARE:
            fault = self.check_resumed(self.chance.choice([None, delay, delay]), expected)
        if fault is None and self.features in JUDGED_BY_ROW:
            fault = self.check_late_rows(database, least_delay // self.chance.choice([2, 10]))
        if fault is not None:
            (self.folder / "weir.sql").write_text(self.sql.weir + "\n", encoding="utf-8")
            (self.folder / "duckdb.sql").write_text(self.sql.duckdb + "\n", encoding="utf-8")
        row_count = 0 if isinstance(expected, str) else len(expected)
        return Outcome(self.features, row_count, fault and f"{fault}\n{self.sql.weir}")
