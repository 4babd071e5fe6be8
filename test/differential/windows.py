"""TUMBLE, HOP and SESSION. DuckDB is given the batch query that defines each: the same rows, each
beside the `window_start` and `window_end` of a window that holds it, and grouped by those.
"""

from dataclasses import replace

from differential.expressions import Column
from differential.selects import group_results
from differential.writer import Rows, Select, Sql, Writer

EDGES = ["window_start", "window_end"]


class Grouping:
    """All of a windowed GROUP BY but its window."""

    def __init__(self, writer: Writer, rows: Rows) -> None:
        self.writer, self.rows = writer, writer.single(rows)
        self.time = writer.chance.choice(self.rows.times)
        self.keys = [self.rows.scope.key() for _ in range(writer.chance.choice([0, 1, 1, 2]))]
        self.source = self.rows.sql.within("", writer.where(self.rows))

    def select(self, call: str, batch: str) -> Select:
        select, having = group_results(self.writer, self.rows.scope, self.keys)
        terms = [key.sql for key in self.keys]
        shuffled = self.writer.chance.sample([*terms, call], len(terms) + 1)
        source = Sql(
            f"{self.source.weir}\nGROUP BY {', '.join(shuffled)}{having}",
            f"({batch}) {self.rows.alias}\nGROUP BY {', '.join(terms + EDGES)}{having}",
        )
        identity = self.keys + [Column(edge, "time") for edge in EDGES]
        return replace(select, source=source, identity=identity, times=EDGES)


def width(writer: Writer, in_months: bool) -> str:
    """No width is more than 25 times another."""
    if in_months:
        return f"INTERVAL {writer.chance.choice([1, 2, 3, 5, 12])} MONTH"
    return writer.ticks(1, 2, 3, 4, 6, 10, 25)


def tumble(writer: Writer, rows: Rows) -> Select:
    grouping, size = Grouping(writer, rows), width(writer, writer.maybe(0.15))
    return grouping.select(
        f"TUMBLE({grouping.time}, {size})",
        f"""SELECT *, time_bucket({size}, {grouping.time}) AS window_start,
            window_start + {size} AS window_end FROM {grouping.source.duckdb}""",
    )


def hop(writer: Writer, rows: Rows) -> Select:
    grouping, in_months = Grouping(writer, rows), writer.maybe(0.15)
    time, slide, size = grouping.time, width(writer, in_months), width(writer, in_months)
    starts = f"[time_bucket({slide}, {time}) - {slide} * back FOR back IN range(25)]"
    return grouping.select(
        f"HOP({time}, {slide}, {size})",
        f"""SELECT *, window_start + {size} AS window_end FROM (
            SELECT *, unnest(if({time} IS NULL, [NULL], {starts})) AS window_start
            FROM {grouping.source.duckdb}
        ) {grouping.rows.alias} WHERE {time} IS NULL OR {time} < window_start + {size}""",
    )


def session(writer: Writer, rows: Rows) -> Select:
    grouping, gap = Grouping(writer, rows), width(writer, False)
    time, alias = grouping.time, grouping.rows.alias
    by = "PARTITION BY " + ", ".join([*(key.sql for key in grouping.keys), f"{time} IS NULL"])
    return grouping.select(
        f"SESSION({time}, {gap})",
        f"""SELECT *, min({time}) OVER ({by}, breaks) AS window_start,
            max({time}) OVER ({by}, breaks) + {gap} AS window_end FROM (
            SELECT *, count(*) FILTER (is_break) OVER ({by} ORDER BY {time}) AS breaks FROM (
                SELECT *, {time} > lag({time}) OVER ({by} ORDER BY {time}) + {gap} AS is_break
                FROM {grouping.source.duckdb}) {alias}) {alias}""",
    )
