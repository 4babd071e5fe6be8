"""Functions with OVER give DuckDB's answers: bounded, under a watermark, and live."""

import json
import random
from datetime import UTC, datetime, timedelta

import duckdb
import pytest

SHAPES = [(1, 1 << 20), (2, 1), (4, 3000)]
COLUMNS = {
    "id": "BIGINT",
    "ts": "TIMESTAMP",
    "k": "VARCHAR",
    "n": "BIGINT",
    "x": "DOUBLE",
    "s": "VARCHAR",
    "l": "BIGINT[]",
    "o": "STRUCT(a BIGINT, b VARCHAR)",
}
NUMBERINGS = ["rank()", "dense_rank()"]
SHARES = ["percent_rank()", "cume_dist()"]
# The doubles are quarters, so that their sums are exact in any order.
AGGREGATES = [
    "count(*)",
    "count(s)",
    "sum(n)",
    "sum(x)",
    "avg(x)",
    "min(s)",
    "max(n)",
    "max(l)",
    "bool_and(n > 0)",
    "median(x)",
    "count(DISTINCT n)",
    "sum(DISTINCT n)",
    "arg_max(s, id)",
]
# These need the peers in an order.
PICKS = ["first_value(s)", "last_value(n)", "first_value(l)", "last_value(o)"]
PICKS += ["nth_value(n, 3)", "nth_value(s, 1)", "last_value(s IGNORE NULLS)", "list(n)"]
PICKS += ["first_value(n IGNORE NULLS)", "nth_value(x, 2 IGNORE NULLS)", "string_agg(s, '-')"]


def stamp(seconds):
    time = datetime(2020, 1, 1, tzinfo=UTC) + timedelta(seconds=seconds)
    return time.strftime("%Y-%m-%d %H:%M:%S")


def random_rows(chance, count):
    def maybe(value):
        return None if chance.random() < 0.1 else value

    keys, step = chance.choice([1, 3, 40]), chance.choice([0.1, 1, 3])
    return [
        {
            "id": number,
            "ts": maybe(stamp(int(number * step) + chance.randrange(8))),
            "k": maybe(f"key {chance.randrange(keys)}"),
            "n": maybe(chance.randrange(-9, 30)),
            "x": maybe(chance.randrange(-400, 400) / 4),
            "s": maybe("abc"[chance.randrange(3)] * chance.randrange(20)),
            "l": maybe([chance.randrange(5) for _ in range(chance.randrange(3))]),
            "o": maybe({"a": maybe(number), "b": maybe(f"b{number}")}),
        }
        for number in range(count)
    ]


def random_frame(chance, unit, spell, ahead):
    """`spell` writes a distance; without it the edges are unbounded or the current row."""
    sizes = [0, 1, 2, 5, 17] if spell else []
    before = [f"{spell(size)} PRECEDING" for size in sizes]
    after = [f"{spell(size)} FOLLOWING" for size in sizes if ahead]
    starts = [["UNBOUNDED PRECEDING"], before, before, ["CURRENT ROW"], after]
    ends = [[], before, before, ["CURRENT ROW"], after + ["UNBOUNDED FOLLOWING"] * 2 * ahead]
    first = chance.choice([at for at, edges in enumerate(starts) if edges])
    last = chance.choice([at for at, edges in enumerate(ends) if edges and at >= first])
    return f"{unit} BETWEEN {chance.choice(starts[first])} AND {chance.choice(ends[last])}"


def random_call(chance, partition, key, ahead):
    """`ahead` lets it look at later rows."""
    shifts = [f"lag(s, {chance.randrange(4)})", "lag(n)", "lag(x, 2, n)", "lag(l)", "row_number()"]
    shifts += ["lag(n IGNORE NULLS)", "lag(s, 3, 'none' IGNORE NULLS)", "lag(o)"]
    shifts += ["lead(x, 2 IGNORE NULLS)"] * ahead
    shifts += ["lead(s)", "lead(n, 3, -1)", "lag(x, -2)", "ntile(4)"] * ahead
    aggregate = chance.choice(AGGREGATES) + chance.choice(["", "", " FILTER (n % 3 = 0)"])
    spell = (lambda size: f"INTERVAL {size} SECOND") if key.startswith("ts") else str
    function, order, frame = chance.choice(
        [
            (chance.choice(NUMBERINGS + SHARES * ahead), key, ""),
            (chance.choice(shifts), f"{key}, id", ""),
            (aggregate, key, ""),
            (aggregate, key, random_frame(chance, "RANGE", spell, ahead)),
            (aggregate, f"{key}, s DESC", random_frame(chance, "RANGE", None, ahead)),
            (aggregate, f"{key}, id", random_frame(chance, "ROWS", str, ahead)),
            (chance.choice(PICKS), f"{key}, id", random_frame(chance, "ROWS", str, ahead)),
        ]
    )
    return f"{function} OVER ({partition} ORDER BY {order} {frame})"


def random_query(chance, key, ahead):
    partition = chance.choice(["", "PARTITION BY k", "PARTITION BY k", "PARTITION BY k, n > 9"])
    calls = [f"{random_call(chance, partition, key, ahead)} AS c{at}" for at in range(6)]
    return f"SELECT id, {', '.join(calls)} FROM t"


def duckdb_rows(path, sql):
    with duckdb.connect() as database:
        database.execute("CREATE TABLE t AS FROM read_json(?, columns = ?)", [str(path), COLUMNS])
        found = database.execute(f"SELECT to_json(result) FROM ({sql}) result").fetchall()
    return [json.loads(text) for (text,) in found]


def shapes_for(count):
    shapes = SHAPES if count < 1000 else [(1, 1 << 20), (3, 20_000)]
    return [["--workers", workers, "--chunk-bytes", size] for workers, size in shapes]


@pytest.mark.parametrize("seed", range(24))
def test_a_bounded_query_gives_duckdbs_rows_in_the_order_they_came(weir, jsonl, seed):
    chance = random.Random(seed)
    count = 5000 if seed % 11 == 0 else 200
    path = jsonl("t", random_rows(chance, count))
    key = chance.choice(["ts", "n"]) + chance.choice(["", " DESC", " NULLS FIRST"])
    sql = random_query(chance, key, ahead=seed % 3 > 0)
    expected = duckdb_rows(path, f"{sql} ORDER BY id")
    for shape in shapes_for(count):
        assert weir("--from", path, *shape, sql).rows == expected, sql


def on_time(rows, delay):
    kept, latest = [], None
    for row in rows:
        time = row["ts"] and datetime.fromisoformat(row["ts"])
        if time is None or latest is None or time >= latest - timedelta(seconds=delay):
            kept.append(row)
        latest = max(filter(None, [latest, time]), default=None)
    return kept


def times_of(results, rows):
    return [rows[result["id"]]["ts"] or "never" for result in results]


@pytest.mark.parametrize("seed", range(24))
def test_under_a_watermark_the_rows_on_time_come_out_in_time_order(weir, jsonl, seed):
    chance = random.Random(seed)
    count = 5000 if seed % 11 == 0 else 200
    rows, delay = random_rows(chance, count), chance.choice([0, 3, 10, 1000])
    kept, sql = on_time(rows, delay), random_query(chance, "ts", ahead=False)
    expected = duckdb_rows(jsonl("kept", kept), f"{sql} ORDER BY id")
    source = ["--from", jsonl("t", rows), "--watermark-delay", f"{delay}s"]
    first, *others = [weir(*source, *shape, sql) for shape in shapes_for(count)]
    assert sorted(first.rows, key=lambda row: row["id"]) == expected, sql
    assert times_of(first.rows, rows) == sorted(times_of(expected, rows))
    assert first.stats["late_dropped"] == len(rows) - len(kept)
    for other in others:
        assert (other.rows, other.stats) == (first.rows, first.stats), sql


@pytest.mark.parametrize("timing", [[], ["--watermark-delay", "10s"]])
def test_state_survives_being_moved_many_times(weir, jsonl, timing):
    path = jsonl("t", [row for row in random_rows(random.Random(5), 20_000) if row["ts"]])
    sql = """SELECT id, lag(s, 2) OVER w AS a, first_value(s) OVER w AS b,
        nth_value(s, 3) OVER (w ROWS 9 PRECEDING) AS c, sum(x) OVER w AS d,
        count(DISTINCT s) OVER (w ROWS 30 PRECEDING) AS e,
        max(s) OVER (PARTITION BY id // 100 ORDER BY ts RANGE INTERVAL 9 SECOND PRECEDING) AS f
        FROM t WINDOW w AS (PARTITION BY k ORDER BY ts, id)"""
    rows = weir("--from", path, *timing, "--chunk-bytes", 100_000, sql).rows
    assert sorted(rows, key=lambda row: row["id"]) == duckdb_rows(path, f"{sql} ORDER BY id")


@pytest.mark.parametrize("timing", [[], ["--watermark-delay", "10s"]])
def test_the_top_rows_of_each_window(weir, jsonl, timing):
    path = jsonl("t", random_rows(random.Random(7), 900))
    sql = """SELECT {} AS w, n, count(*) AS c, lead(n) OVER top AS next FROM t GROUP BY w, n
        WINDOW top AS (PARTITION BY w ORDER BY c DESC, n) QUALIFY row_number() OVER top <= 3"""
    expected = duckdb_rows(
        path, sql.format("time_bucket(INTERVAL 20 SECOND, ts)") + " ORDER BY w, n"
    )
    for shape in shapes_for(900):
        query = sql.format("TUMBLE(ts, INTERVAL 20 SECOND)")
        assert weir("--from", path, *timing, *shape, query).rows == expected


def at(seconds, k="a", v=1):
    return {"ts": stamp(seconds), "k": k, "v": v}


def follow(weir, sql, *options):
    return weir.start("--from", "-", "--follow", "--watermark-delay", "5s", *options, sql)


def test_a_live_row_waits_until_the_watermark_has_passed_it(weir, tmp_path):
    late = tmp_path / "late"
    sql = "SELECT v, lag(v) OVER (PARTITION BY k ORDER BY ts, v) AS before FROM stdin"
    live = follow(weir, sql, "--late-to", late)
    live.send(at(9, v=1), at(10, v=3), {"ts": None, "k": "a", "v": 9}, at(15, "b", 5))
    assert live.row() == {"v": 1, "before": None}
    live.send(at(10, v=2), at(9, v=100), at(16, v=6))
    assert live.rows(2) == [{"v": 2, "before": 1}, {"v": 3, "before": 2}]
    result = live.wait()
    assert [tuple(row.values()) for row in result.rows] == [(5, None), (6, 3), (9, 6)]
    assert result.stats["late_dropped"] == 1
    assert json.loads(late.read_text()) == at(9, v=100)


def test_a_live_window_over_rows_without_their_duplicates(weir):
    sql = """SELECT TUMBLE(ts, INTERVAL 1 MINUTE) AS w, sum(v) AS v FROM
        (FROM stdin QUALIFY row_number() OVER (PARTITION BY k ORDER BY ts) = 1) GROUP BY w"""
    live = follow(weir, sql)
    live.send(at(20, "a", 100), at(18, "a", 1), at(64, "c", 4), at(59, "b", 2), at(65, "b", 100))
    assert live.row() == {"w": stamp(0), "v": 3}
    result = live.wait()
    assert (result.rows, result.stats["late_dropped"]) == ([{"w": stamp(60), "v": 4}], 0)


def test_the_top_row_of_a_live_window_comes_out_as_it_closes(weir):
    sql = """SELECT k, sum(v) AS v FROM stdin GROUP BY k, TUMBLE(ts, INTERVAL 1 MINUTE)
        QUALIFY row_number() OVER (PARTITION BY window_start ORDER BY sum(v) DESC) = 1"""
    live = follow(weir, sql)
    live.send(at(1, "a", 2), at(2, "b", 2), at(3, "b", 1), at(65, "c"))
    assert live.row() == {"k": "b", "v": 3}
    live.send(at(70, "a", 1.5), at(125))
    assert live.row() == {"k": "a", "v": 1.5}


def test_a_live_query_widens_its_history_and_its_waiting_rows(weir):
    sql = """SELECT v, lag(v) OVER w AS a, sum(v) OVER w AS b, max(v) OVER (w ROWS 2 PRECEDING) AS c
        FROM stdin WINDOW w AS (PARTITION BY k ORDER BY ts, v DESC)"""
    live = follow(weir, sql)
    live.send(at(1, 7, 9), at(2, 7, 8), at(3, 7, 2), at(4, 7, 1), at(20, 7, 3))
    assert [row["c"] for row in live.rows(4)] == [9, 9, 9, 8]
    live.send(at(20, 7, 3.5), at(21, 7.5, 1), at(30, 7))
    assert [tuple(row.values()) for row in live.rows(3)] == [
        (3.5, 1, 23.5, 3.5),
        (3, 3.5, 26.5, 3.5),
        (1, None, 1, 1),
    ]


def test_waiting_rows_gain_a_column_that_is_first_seen_late(weir):
    live = follow(weir, "SELECT *, lag(v) OVER (ORDER BY ts) AS before FROM stdin")
    live.send(at(1, v=1), at(10, v=2))
    assert live.row() == {**at(1, v=1), "before": None}
    live.send({**at(11, v=3), "note": "new"})
    assert live.wait().rows == [
        {**at(10, v=2), "note": None, "before": 1},
        {**at(11, v=3), "note": "new", "before": 2},
    ]


def test_a_live_window_is_compared_with_the_one_before(weir):
    sql = """SELECT sum(v) - lag(sum(v)) OVER (PARTITION BY k ORDER BY window_start) AS change
        FROM stdin GROUP BY k, TUMBLE(ts, INTERVAL 1 MINUTE)"""
    live = follow(weir, sql)
    live.send(at(1, v=2), at(61, v=3), at(62, v=4), at(125))
    assert live.rows(2) == [{"change": None}, {"change": 5}]


def test_partitions_that_widening_would_join_are_not_mixed(weir):
    live = follow(weir, "SELECT row_number() OVER (PARTITION BY k ORDER BY ts) AS n FROM stdin")
    live.send(at(1, 2**60), at(2, 2**60 + 1), at(30, 1))
    assert live.rows(2) == [{"n": 1}, {"n": 1}]
    live.send(at(31, 0.5))
    assert "two partitions of an OVER would become one" in json.dumps(live.event("error"))


def test_an_argument_that_fails_names_its_record(weir, jsonl):
    path = jsonl("t", [at(1, "1"), at(2, "x"), at(3, "2")])
    sql = "SELECT sum(k::INTEGER) OVER (ORDER BY ts) AS total FROM t"
    assert "line 2" in weir("--from", path, sql).error["message"]
    assert weir("--from", path, "--on-error", "skip", sql).rows == [{"total": 1}, {"total": 3}]
