"""State on disk gives the answers that state in memory does."""

import json
import random
import signal

import pytest
from test_checkpoints import Job, append, lines, read
from window_model import Window, random_log, record, stamp

ON_DISK = ["--state-memory-mb", 0]
SAMPLED = 10_000
RECENT = "RANGE INTERVAL 40 SECONDS PRECEDING"
WIDENED = {
    "groups": "SELECT k, sum(v), list(DISTINCT v) FROM stdin GROUP BY k",
    "hop": "SELECT k, HOP(ts, INTERVAL 1 HOUR, INTERVAL 2 HOURS), max(v) FROM stdin GROUP BY ALL",
    "session": "SELECT k, SESSION(ts, INTERVAL 50 SECONDS), sum(v) FROM stdin GROUP BY ALL",
    "distinct": "SELECT DISTINCT k, v FROM stdin",
    "sort": "SELECT id, v FROM stdin ORDER BY k DESC",
    "over": "SELECT id, lag(v) OVER w, sum(v) OVER w FROM stdin "
    f"WINDOW w AS (PARTITION BY k ORDER BY ts {RECENT})",
    "interval": "SELECT a.id, a.v, b.id FROM stdin a LEFT JOIN b ON a.k = b.k "
    "AND b.ts BETWEEN a.ts AND a.ts + INTERVAL 1 MINUTE",
    "asof": "SELECT a.id, b.id FROM stdin a ASOF JOIN b ON a.k = b.k AND a.ts > b.ts",
}


@pytest.mark.parametrize("timed", [[], ["--watermark-delay", "9s"]], ids=["batch", "timed"])
@pytest.mark.parametrize("name", WIDENED)
def test_state_on_disk_widens(weir, jsonl, name, timed):
    chance = random.Random(1)
    rows = [
        {"id": n, "k": chance.randrange(40), "v": n % 5, "ts": stamp(n)}
        for n in range(SAMPLED + 900)
    ]
    other = jsonl("b", rows[-2000::7])
    rows[SAMPLED + 600] |= {"k": 0.5, "v": 2.5}
    options = ["--from", "-", "--chunk-bytes", 16384, *timed]
    options += ["--stream" if name == "interval" else "--table", f"b={other}"]
    held, spilled = (
        weir(*options, *budget, WIDENED[name], stdin=lines(rows)) for budget in ([], ON_DISK)
    )
    assert held.stats["types_widened"] == spilled.stats["types_widened"] == 1
    order = sorted if name == "interval" and timed else list
    assert order(spilled.stdout.split("\n")) == order(held.stdout.split("\n"))


@pytest.mark.parametrize("seed", range(12))
def test_windows_are_the_models_across_kills(weir, tmp_path, seed):
    chance, job = random.Random(seed), Job(weir, tmp_path)
    window, log, delay = Window.random(chance), random_log(chance, 300), chance.choice([0, 3, 30])
    if seed % 2 == 0:
        window = Window("SESSION", window.size, window.size)
    ends = [*sorted(chance.sample(range(20, len(log)), 3)), len(log)]
    for first, end in zip([0, *ends], ends, strict=False):
        append(job.source, map(record, log[first:end]))
        options = ["--watermark-delay", f"{delay}s", "--workers", chance.randint(1, 3)]
        options += ["--chunk-bytes", 300, *ON_DISK * chance.randint(0, 1)]
        job.follow(window.query("t"), end, *options, by=signal.SIGKILL)
    watermark = max(row["t"] for row in log if row["t"] is not None) - delay
    assert read(job.out) == window.results(window.on_time(log, delay), watermark)[0]


@pytest.mark.parametrize("budget", [[], ON_DISK], ids=["held", "spilled"])
def test_live_totals_go_on_and_give_only_what_changed(weir, tmp_path, budget):
    sql = "SELECT k, count(DISTINCT v) AS n FROM t GROUP BY k"
    chance, job, seen, rows_in = random.Random(2), Job(weir, tmp_path), {}, 0
    for count in (3000, 5, 300):
        rows = [{"k": chance.randrange(2500), "v": chance.randrange(3)} for _ in range(count)]
        for row in rows:
            seen.setdefault(row["k"], set()).add(row["v"])
        given, rows_in = len(read(job.out)), rows_in + count
        append(job.source, rows)
        job.follow(sql, rows_in, *budget, "--chunk-bytes", 4096, "--emit-every", "1h")
        latest = {row["k"]: row["n"] for row in read(job.out)[given:]}
        assert latest == {row["k"]: len(seen[row["k"]]) for row in rows}


def test_live_totals_outgrow_memory_without_a_checkpoint(weir):
    sql = "SELECT k, sum(v) AS total FROM stdin GROUP BY k"
    live = weir.start("--from", "-", "--follow", "--emit-every", "5ms", *ON_DISK, sql)
    for wave in range(1, 4):
        live.send(*({"k": k, "v": k} for k in range(200)))
        assert {row["k"]: row["total"] for row in live.rows(200)} == {
            k: k * wave for k in range(200)
        }
    live.send({"k": 7, "v": 0.5})
    assert live.wait().rows == [{"k": 7, "total": 21.5}]


def test_an_over_on_disk_reports_a_failed_row_in_its_place(weir, jsonl):
    rows = [{"k": n % 3, "v": 2**62 if n in (100, 400) else 1} for n in range(500)]
    sql = "SELECT k, sum(v::DECIMAL(38) * 20000000000000000000) OVER w AS s FROM t "
    sql += "WINDOW w AS (PARTITION BY k ROWS UNBOUNDED PRECEDING)"
    held, spilled = (weir("--from", jsonl("t", rows), *budget, sql) for budget in ([], ON_DISK))
    assert "does not fit" in json.dumps(held.error)
    assert (spilled.error, spilled.stdout) == (held.error, held.stdout)


def test_the_spill_folder_is_touched_only_when_needed_and_left_empty(weir, jsonl, tmp_path):
    folder, sql = tmp_path / "spill", "SELECT k FROM t GROUP BY k"
    options = ["--from", jsonl("t", [{"k": n} for n in range(100)]), "--spill-dir", folder]
    assert len(weir(*options, sql).rows) == 100
    assert not folder.exists()
    assert len(weir(*options, *ON_DISK, sql).rows) == 100
    assert list(folder.iterdir()) == []
    folder.rmdir()
    folder.touch()
    error = weir(*options, *ON_DISK, sql).error
    assert str(folder) in error["message"]
    assert "--spill-dir" in error["hint"]
