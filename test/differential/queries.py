"""Random queries: a stream, perhaps joined, under a few SELECTs, each over the one before.

Every query has one right answer, since whatever depends on order is given a total one.
"""

import random
from collections.abc import Callable
from dataclasses import replace
from datetime import timedelta

from differential.joins import asof_join, interval_join, lateral_unnest, lookup_join
from differential.over import over
from differential.selects import distinct, fallible, group, membership, project, top, unnest
from differential.windows import hop, session, tumble
from differential.writer import Rows, Select, Writer

Step = Callable[[Writer, Rows], Select]

# A step that is listed more often is chosen more often.
JOINS = [lookup_join, lookup_join, lateral_unnest]
TIMED_JOINS = [asof_join, interval_join, interval_join, interval_join]
SELECTS: list[Step] = [*[project, over] * 3, group, group, top, distinct, membership]
TIMED_SELECTS: list[Step] = [tumble, hop, session] * 2
OUTERMOST_SELECTS: list[Step] = [unnest]
LONE_SELECTS: list[Step] = [fallible, fallible, *[project] * 4]
FEATURES = {
    step.__name__
    for steps in (JOINS, TIMED_JOINS, SELECTS, TIMED_SELECTS, OUTERMOST_SELECTS, LONE_SELECTS)
    for step in steps
}


class Query:
    def __init__(self, chance: random.Random, tick: timedelta, later_joins: bool) -> None:
        self.writer = writer = Writer(chance, tick)
        self.features: list[str] = []
        rows = self.join(writer.table("stdin"), 0.45)
        for _ in range(chance.choice([0, 0, 0, 1, 1, 2])):
            rows = self.join(writer.subquery(self.select(rows, SELECTS)), 0.15 * later_joins)
        steps = SELECTS + OUTERMOST_SELECTS + ([] if self.features else LONE_SELECTS)
        select = self.select(rows, steps)
        self.is_sorted = select.is_sorted
        self.sql = writer.statement(replace(select, columns=select.columns + select.last_columns))

    def join(self, rows: Rows, share: float) -> Rows:
        if not self.writer.maybe(share):
            return rows
        step = self.writer.chance.choice(JOINS + TIMED_JOINS if rows.times else JOINS)
        self.features.append(step.__name__)
        return step(self.writer, rows)

    def select(self, rows: Rows, steps: list[Step]) -> Select:
        step = self.writer.chance.choice(steps + TIMED_SELECTS if rows.times else steps)
        self.features.append(step.__name__)
        return step(self.writer, rows)
