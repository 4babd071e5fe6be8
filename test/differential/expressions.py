"""Random expressions of a wanted kind, over the columns in scope."""

import random
import re
from dataclasses import dataclass, field

from differential import forms

KINDS = list(forms.TYPES)
COMMON_KINDS = [*KINDS, *["int", "text"] * 3, "real", "bool", "time"]
# Equal values of the other kinds may differ in their text: 0 and -0, 1 day and 24 hours.
TIMELESS_KEY_KINDS = ["int", "text", "int", "text", "bool", "decimal", "ints", "person"]
KEY_KINDS = [*TIMELESS_KEY_KINDS, "date", "time"]


@dataclass(frozen=True)
class Column:
    sql: str
    kind: str


@dataclass
class Scope:
    chance: random.Random
    columns: list[Column]
    identity: list[str] = field(default_factory=list)  # No two rows have the same values of these.

    def named(self, kind: str) -> list[str]:
        return [column.sql for column in self.columns if column.kind == kind]

    def leaf(self, kind: str, constant_share: float) -> str:
        if self.named(kind) and self.chance.random() >= constant_share:
            return self.chance.choice(self.named(kind))
        if self.chance.random() < 0.03:
            return f"(NULL::{forms.TYPES[kind]})"
        return f"({self.fill(self.chance.choice(forms.LITERALS[kind]), 0)})"

    def expression(self, kind: str, depth: int, constant_share: float = 0.2) -> str:
        if kind == "any":
            kind = self.chance.choice(COMMON_KINDS)
        if kind in forms.HELPERS:
            return self.fill(self.chance.choice(forms.HELPERS[kind]), depth)
        if depth <= 0 or (self.named(kind) and self.chance.random() < 0.25):
            return self.leaf(kind, constant_share)
        is_general = self.chance.random() < 0.12
        form = self.chance.choice(forms.ANY_KIND if is_general else forms.FORMS[kind])
        return f"({self.fill(form.replace('<same>', f'<{kind}>'), depth - 1)})"

    def fill(self, form: str, depth: int) -> str:
        def part(match: re.Match[str]) -> str:
            word = match[1]
            if "|" in word:
                return self.chance.choice(word.split("|"))
            if word == "rows":
                return self.chance.choice(["", "", "DISTINCT"])
            if word == "order":
                return f"ORDER BY {self.total_order()}"
            if word == "rank":
                return f"row({', '.join(self.identity)})"
            return self.expression(word, depth)

        return re.sub(r"<([^<>]+)>", part, form).replace("≺", "<").replace("≻", ">")

    def column(self, depth: int, kinds: list[str] = COMMON_KINDS) -> Column:
        kind = self.chance.choice(kinds)
        return Column(self.expression(kind, depth, constant_share=0), kind)

    def key(self, kinds: list[str] = KEY_KINDS) -> Column:
        """Something to group or sort by. It is no literal, which would mean a column's number."""
        kind = self.chance.choice(kinds)
        if self.named(kind) and self.chance.random() < 0.6:
            return Column(self.chance.choice(self.named(kind)), kind)
        return Column(f"coalesce({self.expression(kind, 1)}, {self.leaf(kind, 0)})", kind)

    def condition(self) -> str:
        """One that many rows pass."""
        return self.fill("<bool> OR <bool> IS NOT <TRUE|FALSE>", self.chance.randint(1, 2))

    def directed(self, term: str) -> str:
        return term + self.fill("<| DESC><|| NULLS FIRST| NULLS LAST>", 0)

    def total_order(self) -> str:
        terms = [self.key().sql for _ in range(self.chance.randrange(3))] + self.identity
        return ", ".join(map(self.directed, terms))

    def filtered(self, call: str) -> str:
        return call + (f" FILTER (WHERE {self.condition()})" if self.chance.random() < 0.2 else "")

    def aggregate(self) -> Column:
        kind = self.chance.choice(COMMON_KINDS)
        is_general = not forms.AGGREGATES[kind] or self.chance.random() < 0.2
        form = self.chance.choice(forms.ANY_AGGREGATE if is_general else forms.AGGREGATES[kind])
        return Column(self.filtered(self.fill(form.replace("<same>", f"<{kind}>"), 1)), kind)

    def rounded_aggregate(self) -> Column:
        call = self.fill(self.chance.choice(forms.ROUNDED_AGGREGATES), 1)
        return Column(self.filtered(call), "rounded")
