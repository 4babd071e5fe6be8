"""What windowed queries must give, worked out row by row, for property tests to compare with."""

import math
import random
from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

ORIGIN = datetime(2000, 1, 3)  # Times here are whole seconds from this Monday.
Row = dict[str, Any]


def stamp(second: int | None) -> str | None:
    return None if second is None else str(ORIGIN + timedelta(seconds=second))


def random_log(chance: random.Random, count: int, first_id: int = 0) -> list[Row]:
    """One partition's rows: mostly in order, with stragglers, silences and missing times."""
    now, rows = chance.randrange(-200, 200), []
    for number in range(first_id, first_id + count):
        now += chance.choice([0, 0, 1, 1, 2, 3, 40 * (chance.random() < 0.1)])
        second = now - chance.choice([0, 0, 0, 1, 2, 5, 25])
        known = number == first_id or chance.random() > 0.02
        rows.append({"id": number, "k": chance.choice("abc"), "t": second if known else None})
    return rows


def record(row: Row) -> Row:
    return {"id": row["id"], "k": row["k"], "ts": stamp(row["t"])}


@dataclass
class Window:
    kind: str
    size: int  # For a session, the gap.
    slide: int

    @staticmethod
    def random(chance: random.Random) -> "Window":
        kind, size = chance.choice(["TUMBLE", "HOP", "SESSION"]), chance.randint(1, 12)
        return Window(kind, size, chance.randint(1, 12) if kind == "HOP" else size)

    def query(self, source: str) -> str:
        slide = f"INTERVAL {self.slide} SECOND, " if self.kind == "HOP" else ""
        return f"""SELECT k, window_start, window_end, list(id) AS ids FROM {source}
            GROUP BY k, {self.kind}(ts, {slide}INTERVAL {self.size} SECOND)"""

    def is_late(self, second: int, watermark: float) -> bool:
        pane = math.gcd(self.size, self.slide)
        if self.kind == "SESSION":
            return second < watermark
        return second // pane * pane + pane <= watermark

    def on_time(self, log: list[Row], delay: float) -> list[Row]:
        """The rows of one partition that its own watermark lets in."""
        watermark, kept = -math.inf, []
        for row in log:
            if row["t"] is None or not self.is_late(row["t"], watermark):
                kept.append(row)
            if row["t"] is not None:
                watermark = max(watermark, row["t"] - delay)
        return kept

    def spans(self, times: list[int]) -> list[tuple[int, int, int]]:
        """The windows of one key's sorted times: start, end, and the last time that belongs."""
        if self.kind != "SESSION":
            starts = {s for t in times for s in range(t - self.size + 1, t + 1)}
            return [(s, s + self.size, s + self.size - 1) for s in starts if s % self.slide == 0]
        sessions: list[tuple[int, int, int]] = []
        for time in times:
            start = sessions.pop()[0] if sessions and time <= sessions[-1][1] else time
            sessions.append((start, time + self.size, time))
        return sessions

    def results(self, rows: list[Row], watermark: float) -> tuple[list[Row], list[Row]]:
        """The windows that the watermark closes, in order, and the rest as they come at the end.

        Ids must ascend by partition and then by offset.
        """
        by_key = defaultdict(list)
        for row in sorted(rows, key=lambda r: (r["t"] is None, r["t"] or 0, r["id"])):
            by_key[row["k"]].append(row)
        closed, rest = [], []
        for key, own in sorted(by_key.items()):
            timed = [row for row in own if row["t"] is not None]
            for start, end, last in sorted(self.spans([row["t"] for row in timed])):
                ids = [row["id"] for row in timed if start <= row["t"] <= last]
                result = {"k": key, "window_start": stamp(start), "window_end": stamp(end)}
                is_closed = end + (self.kind == "SESSION") <= watermark
                (closed if is_closed else rest).append({**result, "ids": ids})
            if ids := [row["id"] for row in own if row["t"] is None]:
                rest.append({"k": key, "window_start": None, "window_end": None, "ids": ids})
        return sorted(closed, key=lambda r: (r["window_end"], r["k"])), rest
