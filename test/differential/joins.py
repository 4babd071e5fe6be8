"""Joins of some rows to the table `facts`, to the streams `others` and `stdin`, or to a list."""

from dataclasses import replace

from differential.expressions import Column, Scope
from differential.writer import Rows, Writer


def join_side(writer: Writer, name: str) -> Rows:
    rows = writer.table(name)
    if writer.maybe(0.75):
        return rows
    tail = " WHERE false" if writer.maybe(0.1) else writer.where(rows, 1)
    return writer.subquery(writer.carry(rows, tail, rows.scope.columns))


def join_keys(writer: Writer, left: Rows, right: Rows, least: int) -> list[str]:
    terms = []
    for _ in range(writer.chance.choice([least, 1, 1, 1, 2])):
        kind = writer.chance.choice(["int", "int", "text", "text", "bool", "real", "decimal"])
        other = "int" if kind in ("real", "decimal") and writer.maybe(0.5) else kind
        if left.scope.named(kind):
            sides = [left.scope.leaf(kind, 0), right.scope.leaf(other, 0)]
            terms.append(" = ".join(writer.chance.sample(sides, 2)))
    return terms


def joined(writer: Writer, left: Rows, how: str, right: Rows, terms: list[str]) -> Rows:
    scope = Scope(
        writer.chance,
        left.scope.columns + right.scope.columns,
        left.scope.identity + right.scope.identity,
    )
    if "ASOF" not in how and writer.maybe(0.35):
        terms = [*terms, f"({scope.condition()})"]
    on = " AND ".join(writer.chance.sample(terms, len(terms))) or "true"
    sql = left.sql.then(f"\n{how} JOIN ", right.sql).within("", f" ON {on}")
    return Rows(sql, left.scope if how in ("SEMI", "ANTI") else scope, left.times, None)


def lookup_join(writer: Writer, left: Rows) -> Rows:
    how = writer.chance.choice(["INNER", "INNER", "LEFT", "LEFT", "RIGHT", "FULL", "SEMI", "ANTI"])
    right = join_side(writer, "facts")
    return joined(writer, left, how, right, join_keys(writer, left, right, 0))


def asof_join(writer: Writer, left: Rows) -> Rows:
    # Of rows with one time, either engine may take any.
    facts = writer.table("facts")
    first = f" WHERE {facts.alias}.id IN (SELECT min(id) FROM facts GROUP BY ts)"
    right = writer.subquery(writer.carry(facts, first, facts.scope.columns))
    comparison = writer.chance.choice([">=", ">=", ">", "<=", "<"])
    bound = f"{writer.chance.choice(left.times)} {comparison} {right.times[0]}"
    how = writer.chance.choice(["ASOF", "ASOF LEFT"])
    return joined(writer, left, how, right, [*join_keys(writer, left, right, 0), bound])


def interval_join(writer: Writer, left: Rows) -> Rows:
    right = join_side(writer, writer.chance.choice(["others", "others", "stdin"]))
    ours, theirs = writer.chance.sample([writer.chance.choice(left.times), right.times[0]], 2)
    early, late = writer.ticks(-3, 0, 0, 1, 4), writer.ticks(0, 1, 3, 5, 12)
    bounds = writer.chance.choice(
        [
            f"{theirs} BETWEEN {ours} - {early} AND {ours} + {late}",
            f"{theirs} <≻|≻=> {ours} - {early} AND {theirs} <≺|≺=> {ours} + {late}",
            f"{theirs} + {early} <≻|≻=> {ours} AND {theirs} - {ours} <≺|≺=> {late}",
        ]
    )
    how = writer.chance.choice(["INNER", "LEFT", "RIGHT", "FULL"])
    terms = [*join_keys(writer, left, right, 0), left.scope.fill(bounds, 0)]
    return replace(joined(writer, left, how, right, terms), times=[ours, theirs])


def lateral_unnest(writer: Writer, left: Rows) -> Rows:
    kind, alias = writer.chance.choice(["int", "text"]), writer.name("u")
    call = f"unnest({left.scope.expression(kind + 's', 1)}) WITH ORDINALITY {alias}(v, place)"
    tail = f" CROSS JOIN {call}" if writer.maybe(0.6) else f" LEFT JOIN {call} ON true"
    columns = left.scope.columns + [Column(f"({alias}.v)", kind)] * 3
    scope = Scope(writer.chance, columns, [*left.scope.identity, f"{alias}.place"])
    return Rows(left.sql.within("", tail), scope, left.times, None)
