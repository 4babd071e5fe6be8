"""SELECTs that know nothing of time."""

from dataclasses import replace

from differential import forms
from differential.expressions import Column, Scope
from differential.writer import Rows, Select, Sql, Writer


def project(writer: Writer, rows: Rows) -> Select:
    columns = [rows.scope.column(writer.chance.randint(0, 3)) for _ in range(6)]
    return writer.carry(rows, writer.where(rows, 0.5), columns)


def fallible(writer: Writer, rows: Rows) -> Select:
    form = writer.chance.choice(forms.FALLIBLE)
    return writer.carry(rows, "", [Column(rows.scope.fill(form, 0), "any")])


def membership(writer: Writer, rows: Rows) -> Select:
    facts, kind = writer.table("facts"), writer.chance.choice(["int", "text"])
    value, source = facts.scope.leaf(kind, 0), f"FROM {facts.sql.weir}{writer.where(facts)}"
    tests = [f"{word} IN (SELECT {value} {source})" for word in ("", "NOT")]
    tests += [f"= (SELECT max({value}) {source})", f"> (SELECT min({value}) {source})"]
    term = f"({rows.scope.leaf(kind, 0)} {writer.chance.choice(tests)})"
    if writer.maybe(0.5):
        return writer.carry(rows, f" WHERE {term}", rows.scope.columns)
    return writer.carry(rows, "", [Column(term, "bool"), rows.scope.column(1)])


def unnest(writer: Writer, rows: Rows) -> Select:
    lists = [rows.scope.column(1, ["ints", "texts"]) for _ in range(writer.chance.randint(1, 2))]
    columns = [Column(f"unnest({column.sql})", column.kind[:-1]) for column in lists]
    return writer.carry(rows, writer.where(rows), columns)


def distinct(writer: Writer, rows: Rows) -> Select:
    keys = [rows.scope.key() for _ in range(writer.chance.randint(1, 3))]
    return Select(rows.sql.within("", writer.where(rows)), [], keys, distinct=True)


def top(writer: Writer, rows: Rows) -> Select:
    tail = f"{writer.where(rows)} ORDER BY {rows.scope.total_order()}"
    if writer.maybe(0.75):
        tail += rows.scope.fill(" LIMIT <1|5|40|3000><||| OFFSET 1| OFFSET 7>", 0)
    select = writer.carry(rows, tail, [rows.scope.column(1) for _ in range(4)])
    return replace(select, is_sorted=True)


def group_results(writer: Writer, scope: Scope, keys: list[Column]) -> tuple[Select, str]:
    """What to select of each group, as yet from no source, and perhaps a HAVING."""
    calls = [scope.aggregate() for _ in range(writer.chance.randint(1, 4))]
    plain_keys = [key for key in keys if key.sql in scope.named(key.kind)]
    after = Scope(writer.chance, [Column(f"({c.sql})", c.kind) for c in calls] + plain_keys)
    columns = [*calls, after.column(1), Column("count(*)", "int")]
    rounded = [scope.rounded_aggregate() for _ in range(writer.chance.randrange(3))]
    having = f" HAVING {after.condition()}" if writer.maybe(0.25) else ""
    return Select(Sql("", ""), columns, keys, last_columns=rounded), having


def group(writer: Writer, rows: Rows) -> Select:
    keys = [rows.scope.key() for _ in range(writer.chance.randrange(3))]
    select, having = group_results(writer, rows.scope, keys)
    by = " GROUP BY " + ", ".join(key.sql for key in keys) if keys else ""
    return replace(select, source=rows.sql.within("", writer.where(rows) + by + having))
