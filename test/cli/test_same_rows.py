"""A result depends on the log alone: not on the chunk size, the workers or the memory."""

import json
import math
import random

import pytest
from window_model import Window, random_log, record

SHAPES = [(1, 1 << 20), (2, 1), (3, 200), (8, 3000), (2, 700, 0)]


def shaped(workers, chunk_bytes, memory_mb=1000):
    return ["--workers", workers, "--chunk-bytes", chunk_bytes, "--state-memory-mb", memory_mb]


@pytest.mark.parametrize("seed", range(30))
def test_windows_and_late_rows_are_the_models(weir, jsonl, tmp_path, seed):
    chance = random.Random(seed)
    window, log = Window.random(chance), random_log(chance, 400)
    delay = chance.choice([0, 1, 3, 10, math.inf])
    kept = window.on_time(log, delay)
    closed, rest = window.results(kept, max(r["t"] for r in log if r["t"] is not None) - delay)
    source = ["--from", jsonl("t", map(record, log))]
    if delay != math.inf:
        source += ["--watermark-delay", f"{delay}s"]
    for shape in SHAPES:
        late = tmp_path / f"late-{shape}"
        result = weir(*source, *shaped(*shape), "--late-to", late, window.query("t"))
        assert result.rows == closed + rest
        assert result.stats["late_dropped"] == len(log) - len(kept)
        assert result.stats["rows_folded"] == len(kept)
        late_rows = [json.loads(line) for line in late.read_text().splitlines()]
        assert late_rows == [record(row) for row in log if row not in kept]


def test_more_groups_than_a_batch_are_sorted_and_complete(weir, jsonl):
    chance = random.Random(1)
    rows = [{"k": chance.randrange(-9000, 9000), "v": chance.randrange(9)} for _ in range(30_000)]
    totals = {}
    for row in rows:
        totals[row["k"]] = totals.get(row["k"], 0) + row["v"]
    by_value = sorted(rows, key=lambda row: -row["v"])
    path = jsonl("t", rows)
    for shape in [(1, 1 << 20), (4, 5000), (3, 2000, 0), (2, 50_000, 1)]:
        source = ["--from", path, *shaped(*shape)]
        grouped = weir(*source, "SELECT k, sum(v) AS v FROM t GROUP BY k").rows
        assert grouped == [{"k": k, "v": v} for k, v in sorted(totals.items())]
        assert weir(*source, "FROM t WHERE v > 3").rows == [r for r in rows if r["v"] > 3]
        assert weir(*source, "FROM t ORDER BY v DESC").rows == by_value
        assert weir(*source, "FROM t ORDER BY v DESC LIMIT 9 OFFSET 3").rows == by_value[3:12]


def test_workers_that_share_large_tables_count_each_row_once(weir, tmp_path):
    keys, path = 140_001, tmp_path / "t.csv"
    path.write_text("k,v\n" + "".join(f"{n % keys},{n // keys}\n" for n in range(3 * keys)))
    totals = "SELECT k, count(*) AS n, sum(v) FILTER (WHERE v > 0) AS v FROM t GROUP BY k"
    for shape in [(2, 20_000), (3, 20_000), (2, 20_000, 24)]:
        query = f"SELECT n, v, count(*) AS keys FROM ({totals}) GROUP BY n, v"
        assert weir("--from", path, *shaped(*shape), query).rows == [{"n": 3, "v": 3, "keys": keys}]
