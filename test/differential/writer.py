"""The pieces that a query is written from, for both engines at once."""

import itertools
import random
from dataclasses import dataclass, field
from datetime import timedelta

from differential.expressions import Column, Scope

TABLE_COLUMNS = {
    "int": ["id", "g", "n", "g"],
    "real": ["x", "wide::DOUBLE"],
    "decimal": ["x::DECIMAL(9, 3)"],
    "text": ["k", "note", "k", "who.name"],
    "bool": ["ok"],
    "time": ["ts"],
    "date": ["born"],
    "ints": ["nums"],
    "texts": ["tags"],
    "person": ["who"],
    "json": ["doc::JSON"],
}


@dataclass(frozen=True)
class Sql:
    """A piece of a query, as each engine is given it."""

    weir: str
    duckdb: str

    def within(self, before: str, after: str = "") -> "Sql":
        return Sql(before + self.weir + after, before + self.duckdb + after)

    def then(self, between: str, other: "Sql") -> "Sql":
        return Sql(self.weir + between + other.weir, self.duckdb + between + other.duckdb)


@dataclass
class Rows:
    """What can follow FROM."""

    sql: Sql
    scope: Scope
    times: list[str]  # Event times that a watermark can follow.
    alias: str | None  # None for a join.


@dataclass
class Select:
    source: Sql  # FROM's argument, and the clauses after it.
    columns: list[Column]
    identity: list[Column]  # These are selected first, and `times` last.
    times: list[str] = field(default_factory=list)
    distinct: bool = False
    is_sorted: bool = False
    last_columns: list[Column] = field(default_factory=list)  # Only for the outermost SELECT.


class Writer:
    """What the parts of one query share."""

    def __init__(self, chance: random.Random, tick: timedelta) -> None:
        self.chance, self.tick = chance, tick
        self.numbers = itertools.count()
        self.common_tables: list[Sql] = []

    def maybe(self, share: float) -> bool:
        return self.chance.random() < share

    def name(self, prefix: str) -> str:
        return f"{prefix}{next(self.numbers)}"

    def ticks(self, *counts: int) -> str:
        return f"INTERVAL '{(self.chance.choice(counts) * self.tick).total_seconds()} seconds'"

    def where(self, rows: Rows, share: float = 0.35) -> str:
        return f" WHERE {rows.scope.condition()}" if self.maybe(share) else ""

    def table(self, name: str) -> Rows:
        alias = self.name("t")
        columns = [Column(f"({alias}.{c})", k) for k, own in TABLE_COLUMNS.items() for c in own]
        scope = Scope(self.chance, columns, [f"{alias}.id"])
        return Rows(Sql(f"{name} {alias}", f"{name} {alias}"), scope, [f"{alias}.ts"], alias)

    def spell(self, select: Select) -> tuple[Sql, dict[str, str]]:
        """The SELECT, and the name that it gives each expression."""
        wanted = [column.sql for column in select.identity + select.columns] + select.times
        names = {sql: self.name("c") for sql in dict.fromkeys(wanted)}
        items = ", ".join(f"{sql} AS {name}" for sql, name in names.items())
        return select.source.within(f"SELECT {'DISTINCT ' * select.distinct}{items}\nFROM "), names

    def statement(self, select: Select) -> Sql:
        sql, _ = self.spell(select)
        for place, table in enumerate(reversed(self.common_tables)):
            sql = table.then(",\n" if place else "\n", sql)
        return sql.within("WITH " if self.common_tables else "")

    def subquery(self, select: Select) -> Rows:
        (sql, names), alias = self.spell(select), self.name("q")
        if self.maybe(0.3):
            self.common_tables.append(sql.within(f"{alias} AS (", ")"))
            sql = Sql(alias, alias)
        else:
            sql = sql.within("(", f") {alias}")
        inner = select.identity + select.columns
        columns = [Column(f"({alias}.{names[column.sql]})", column.kind) for column in inner]
        identity = [f"{alias}.{names[column.sql]}" for column in select.identity]
        times = [f"{alias}.{names[time]}" for time in select.times]
        return Rows(sql, Scope(self.chance, columns, identity or ["(1 + 0)"]), times, alias)

    def carry(self, rows: Rows, tail: str, columns: list[Column]) -> Select:
        """A SELECT that keeps what identifies the rows, and their times."""
        identity = [Column(sql, "identity") for sql in rows.scope.identity]
        return Select(rows.sql.within("", tail), columns, identity, rows.times)

    def single(self, rows: Rows) -> Rows:
        """The same rows under one alias."""
        return rows if rows.alias else self.subquery(self.carry(rows, "", rows.scope.columns))
