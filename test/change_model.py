"""The messages that persistent queries must write, worked out one record at a time."""

import random
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

Row = dict[str, Any]
Span = tuple[int, int]
PADDING = {"PAD": "x" * 900}  # With this in each record, a few hundred of them fill a chunk.


@dataclass
class Message:
    key: int | None
    value: Row | None
    time: int
    window: Span | None = None
    topic: str = "out"


def random_log(
    chance: random.Random, count: int, topics: str = "a", keys: int = 4
) -> list[Message]:
    """Mostly in order, with stragglers, silences, null keys and tombstones."""
    now, log = 0, []
    for number in range(count):
        now += chance.choice([0, 0, 1, 1, 2, 3, 40 * (chance.random() < 0.1)])
        time = max(now - chance.choice([0, 0, 0, 1, 2, 5, 25]), 0)
        key = chance.randrange(keys) if chance.random() > 0.03 else None
        group = chance.randrange(keys) if chance.random() > 0.05 else None
        value = {"ID": number, "G": group, "V": chance.randrange(-5, 10), "T": time}
        deletes = chance.random() < 0.15
        log.append(Message(key, None if deletes else value, time, topic=chance.choice(topics)))
    return log


def compacted(messages: Iterable[Message]) -> dict[tuple, Row]:
    last = {(message.key, message.window): message.value for message in messages}
    return {key: value for key, value in last.items() if value is not None}


@dataclass
class Tally:
    """SELECT g, COUNT(*), SUM(v) and perhaps COLLECT_LIST(id) ... WHERE v > -4 GROUP BY g."""

    kind: str = ""
    size: int = 0
    advance: int = 0
    grace: int = 0
    is_final: bool = False
    has_having: bool = False
    has_list: bool = False

    @staticmethod
    def random(chance: random.Random, kind: str) -> "Tally":
        size = chance.choice([3, 10, 12])
        advance = chance.randint(1, size) if kind == "HOPPING" else size
        is_final = kind != "" and chance.random() < 0.4
        flags = chance.random() < 0.5, chance.random() < 0.5
        return Tally(kind, size, advance, chance.choice([0, 3, 30]), is_final, *flags)

    def sql(self, source: str) -> str:
        measure = {
            "TUMBLING": f"SIZE {self.size} MILLISECONDS",
            "HOPPING": f"SIZE {self.size} MILLISECONDS, ADVANCE BY {self.advance} MILLISECONDS",
            "SESSION": f"{self.size} MILLISECONDS",
        }.get(self.kind)
        window = f"WINDOW {self.kind} ({measure}, GRACE PERIOD {self.grace} MILLISECONDS)"
        ids = ", COLLECT_LIST(id) AS ids" * self.has_list
        return (
            f"SELECT g, COUNT(*) AS n, SUM(v) AS total {ids}"
            f" FROM {source} {window if measure else ''} WHERE v > -4 GROUP BY g"
            f" {'HAVING SUM(v) % 3 <> 0' * self.has_having} {'EMIT FINAL' * self.is_final}"
        )

    def result(self, rows: list[Row]) -> Row | None:
        total = sum(row["V"] for row in rows)
        if self.has_having and total % 3 == 0:
            return None
        ids = {"IDS": [row["ID"] for row in rows]} if self.has_list else {}
        return {"N": len(rows), "TOTAL": total, **ids}

    def is_closed(self, window: Span | None, now: int) -> bool:
        wait = self.grace + (self.size + 1 if self.kind == "SESSION" else 0)
        return window is not None and window[1] + wait <= now

    def windows(self, time: int) -> list[Span | None]:
        if not self.kind:
            return [None]
        starts = range(
            time // self.advance * self.advance, max(time - self.size, -1), -self.advance
        )
        return [(start, start + self.size) for start in reversed(starts)]


def counts(row: Row | None) -> bool:
    return row is not None and row["V"] > -4 and row["G"] is not None


class Groups:
    """A tally's groups, and the messages that tell of them."""

    def __init__(self, tally: Tally) -> None:
        self.tally = tally
        self.rows: dict[tuple, list[Row]] = defaultdict(list)
        self.times: dict[tuple, int] = defaultdict(int)
        self.shown: set[tuple] = set()
        self.messages: list[Message] = []

    def tell(self, group: tuple, value: Row | None) -> None:
        if value is not None or group in self.shown:
            self.messages.append(Message(group[0], value, self.times[group], group[1]))
        (self.shown.discard if value is None else self.shown.add)(group)

    def touch(self, group: tuple, time: int) -> None:
        self.times[group] = max(self.times[group], time)
        if not self.tally.is_final:
            self.tell(group, self.tally.result(self.rows[group]))

    def add_to_session(self, row: Row, time: int, now: int) -> None:
        gap = self.tally.size
        joined = sorted(
            window
            for key, window in self.rows
            if key == row["G"] and window[0] - gap <= time <= window[1] + gap
            if not self.tally.is_closed(window, now)
        )
        edges = [time, *(edge for window in joined for edge in window)]
        merged = (min(edges), max(edges))
        if self.tally.is_closed(merged, now):
            return
        rows = [each for window in joined for each in self.rows.pop((row["G"], window))]
        for window in joined if merged[0] != merged[1] else []:
            self.tell((row["G"], window), None)
        self.rows[row["G"], merged] = [*rows, row]
        self.touch((row["G"], merged), merged[1])

    def add(self, row: Row, time: int, now: int) -> None:
        if self.tally.kind == "SESSION":
            self.add_to_session(row, time, now)
            return
        for window in self.tally.windows(time):
            if not self.tally.is_closed(window, now):
                self.rows[row["G"], window].append(row)
                self.touch((row["G"], window), time)

    def close(self, now: int) -> None:
        closed = [group for group in self.rows if self.tally.is_closed(group[1], now)]
        for group in sorted(closed, key=lambda group: (group[1][1], group[0])):
            rows = self.rows.pop(group)
            if self.tally.is_final:
                self.tell(group, self.tally.result(rows))


def tally_stream(tally: Tally, log: list[Message]) -> list[Message]:
    groups, now = Groups(tally), 0
    for message in log:
        if counts(message.value):
            now, earlier = max(now, message.time), now
            groups.add(message.value, message.time, now)
            if tally.kind and now > earlier:
                groups.close(now)
    return groups.messages


def upserts(log: Iterable[Message]) -> Iterator[tuple[Message, Row | None]]:
    """Each message that has a key, with the row that it replaces."""
    rows: dict[int, Row | None] = {}
    for message in log:
        if message.key is not None:
            yield message, rows.get(message.key)
            rows[message.key] = message.value


def tally_table(tally: Tally, log: list[Message]) -> list[Message]:
    groups = Groups(tally)
    for message, old in upserts(log):
        changed = [(row["G"], None) for row in (old, message.value) if counts(row)]
        if counts(old):
            groups.rows[changed[0]].remove(old)
        if counts(message.value):
            groups.rows[changed[-1]].append(message.value)
        for group in dict.fromkeys(changed):
            groups.touch(group, message.time)
    return groups.messages


def filter_table(passes: Callable[[Row], bool], log: list[Message]) -> list[Message]:
    messages = []
    for message, old in upserts(log):
        new = message.value if message.value is not None and passes(message.value) else None
        if new is not None or (old is not None and passes(old)):
            messages.append(Message(message.key, new, message.time))
    return messages


# Joins of topic "a" with topic "b". `outer` has the topics whose rows need no match.
OUTER = {"JOIN": "", "LEFT JOIN": "a", "RIGHT JOIN": "b", "FULL JOIN": "ab"}


def paired(outer: str, rows: dict[str, Row | None]) -> Row | None:
    present = "".join(topic for topic in "ab" if rows.get(topic) is not None)
    if present != "ab" and (present == "" or present not in outer):
        return None
    return {f"{topic.upper()}_ID": (rows.get(topic) or {}).get("ID") for topic in "ab"}


def join_stream_table(outer: str, log: list[Message]) -> list[Message]:
    """ON a.g = b.k"""
    table: dict[int | None, Row | None] = {}
    messages = []
    for message in log:
        if message.topic == "b":
            table[message.key] = message.value if message.key is not None else None
        elif message.value is not None:
            key = message.value["G"]
            if value := paired(outer, {"a": message.value, "b": table.get(key)}):
                messages.append(Message(key, value, message.time))
    return messages


def join_tables(outer: str, log: list[Message]) -> list[Message]:
    """ON a.k = b.k"""
    held: dict[int, dict[str, Message]] = defaultdict(dict)
    messages = []
    for message in (message for message in log if message.key is not None):
        sides = held[message.key]
        before = paired(outer, {topic: side.value for topic, side in sides.items()})
        sides.pop(message.topic, None)
        others = [side.time for side in sides.values()]
        if message.value is not None:
            sides[message.topic] = message
        after = paired(outer, {topic: side.value for topic, side in sides.items()})
        if before or after or others:
            messages.append(Message(message.key, after, max([message.time, *others])))
    return messages


def join_foreign(outer: str, log: list[Message]) -> dict[tuple, Row]:
    """ON a.g = b.k, as a table at the end."""
    left, right = (compacted(m for m in log if m.topic == t and m.key is not None) for t in "ab")
    rows = {key: paired(outer, {"a": a, "b": right.get((a["G"], None))}) for key, a in left.items()}
    return {key: row for key, row in rows.items() if row is not None}


def join_streams(outer: str, reach: Span, grace: int | None, log: list[Message]) -> list[Message]:
    """ON a.g = b.g, where b's time is from `reach[0]` before a's to `reach[1]` after it."""
    kept = sum(reach) + grace if grace is not None else 24 * 60 * 60 * 1000
    ahead = {"a": reach[1], "b": reach[0]}
    now: dict[str, int] = Counter()
    held: list[Message] = []
    waiting: list[Message] = []
    messages = []

    def give(time: int, *parts: Message) -> None:
        value = paired(outer, {part.topic: part.value for part in parts})
        messages.append(Message(parts[0].value["G"], value, time))

    for own in (message for message in log if message.value is not None):
        now[own.topic] = max(now[own.topic], own.time)
        latest = max(now.values())
        for lone in sorted(waiting, key=lambda m: (m.time + ahead[m.topic], m.topic == "a")):
            if lone.time + ahead[lone.topic] + grace < latest:
                waiting.remove(lone)
                give(lone.time, lone)
        held = [other for other in held if other.time > now[other.topic] - kept]
        matches = [
            other
            for other in held
            if other.topic != own.topic and other.value["G"] == own.value["G"]
            if -ahead[other.topic] <= other.time - own.time <= ahead[own.topic]
        ]
        for other in sorted(matches, key=lambda m: m.time):
            give(max(own.time, other.time), own, other)
        waiting = [lone for lone in waiting if lone not in matches]
        has_key = own.value["G"] is not None
        held += [own] * has_key
        if not matches and own.topic in outer:
            if grace is not None and has_key and own.time + ahead[own.topic] >= latest:
                waiting.append(own)
            else:
                give(own.time, own)
    return messages
