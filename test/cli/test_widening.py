"""A sampled type is a guess. Values that come after the sample still give the right answer."""

import json
import re

import pytest
from program import PATIENCE_S

AFTER = 20_000  # Past the sample.


def records(late):
    return [{"k": n % 2, "v": 1} for n in range(AFTER)] + late + [{"k": 0, "v": 1}] * 10


def text(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


@pytest.fixture(params=["file", "pipe"])
def ask(request, weir, jsonl):
    """A file can be read again; a pipe cannot, so the query's state must widen."""

    def run(rows, sql, *options):
        options = [*options, "--workers", "3", "--chunk-bytes", "4096", sql]
        if request.param == "file":
            return weir("--from", jsonl("stdin", rows), *options)
        return weir("--from", "-", *options, stdin=text(rows))

    return run


def test_a_stateless_query_goes_on_from_that_record(ask):
    lines = ask(records([{"k": 0, "v": 2.5}]), "SELECT v FROM stdin").stdout.splitlines()
    assert lines == ['{"v":1}'] * AFTER + ['{"v":2.5}'] + ['{"v":1.0}'] * 10


def test_aggregates_and_their_keys_widen(ask):
    rows = records([{"k": 0.5, "v": 2.5}])
    result = ask(rows, "SELECT k, sum(v) s, max(v) m, count(*) n FROM stdin GROUP BY k")
    assert result.stdout.splitlines() == [
        '{"k":0.0,"s":10010.0,"m":1.0,"n":10010}',
        '{"k":0.5,"s":2.5,"m":2.5,"n":1}',
        '{"k":1.0,"s":10000.0,"m":1.0,"n":10000}',
    ]
    assert (result.stats["rows_in"], result.stats["types_widened"]) == (len(rows), 1)


def test_sorts_limits_and_distinct_widen(ask):
    rows = records([{"k": 7, "v": 2.5}, {"k": 8, "v": 0.5}])
    assert ask(rows, "SELECT k, v FROM stdin ORDER BY v DESC LIMIT 2").rows == [
        {"k": 7, "v": 2.5},
        {"k": 0, "v": 1.0},
    ]
    assert sorted(r["v"] for r in ask(rows, "SELECT DISTINCT v FROM stdin").rows) == [0.5, 1, 2.5]
    assert ask(rows, f"SELECT v FROM stdin LIMIT 2 OFFSET {AFTER - 1}").rows == [
        {"v": 1},
        {"v": 2.5},
    ]


def test_held_rows_widen_when_a_cast_of_their_column_falls_away(ask):
    rows = records([{"k": 7, "v": 2.5}])
    sql = "SELECT k FROM (SELECT k, v::DOUBLE AS v FROM stdin) ORDER BY v DESC LIMIT 1"
    assert ask(rows, sql).rows == [{"k": 7}]


def test_a_lookup_table_widens_its_keys_and_values(weir, jsonl):
    table = [{"k": n, "w": n} for n in range(AFTER)] + [{"k": 0.5, "w": 2.5}]
    source = ["--from", jsonl("t", [{"k": 0.5}, {"k": 3}]), "--chunk-bytes", "4096"]
    sql = "SELECT w FROM t JOIN prices USING (k)"
    for result in (
        weir(*source, "--table", f"prices={jsonl('prices', table)}", sql),
        weir(*source, "--table", "prices=-", sql, stdin=text(table)),
    ):
        assert result.stdout.splitlines() == ['{"w":2.5}', '{"w":3.0}']
        assert result.stats["types_widened"] > 0


def test_a_joins_stream_widens_after_its_table_was_read(ask, jsonl):
    table = jsonl("names", [{"v": 1, "name": "one"}, {"v": 2, "name": "two"}])
    sql = "SELECT name, count(*) AS n FROM stdin LEFT JOIN names USING (v) GROUP BY name"
    rows = records([{"k": 0, "v": 2.5}, {"k": 0, "v": 2.0}])
    assert ask(rows, sql, "--table", f"names={table}").rows == [
        {"name": "one", "n": AFTER + 10},
        {"name": "two", "n": 1},
        {"name": None, "n": 1},
    ]


def test_an_interval_join_widens_the_rows_that_it_holds(ask, jsonl):
    rows = [{"k": n, "t": n} for n in range(AFTER)] + [{"k": 0.5, "t": AFTER}]
    others = [{"k": 7, "t": 7}, {"k": -1, "t": 9}, {"k": AFTER - 1, "t": AFTER}]
    sql = """SELECT count(a.k) AS ours, count(b.k) AS theirs, count(*) AS n, min(a.k % 1 = 0) whole
        FROM stdin a FULL JOIN b ON a.k = b.k
        AND epoch_ms(b.t) BETWEEN epoch_ms(a.t) AND epoch_ms(a.t) + INTERVAL 1 SECOND"""
    result = ask(rows, sql, "--stream", f"b={jsonl('b', others)}", "--watermark-delay", "0s")
    assert result.rows == [{"ours": AFTER + 1, "theirs": 3, "n": AFTER + 2, "whole": False}]


@pytest.mark.parametrize(("early", "late"), [(-7, "n/a"), (True, 1), ("eu-1", 5)])
def test_keys_and_distinct_sets_widen_to_mixed_kinds(ask, early, late):
    rows = [{"v": early}] * AFTER + [{"v": late}, {"v": early}]
    groups = ask(rows, "SELECT v, count(*) AS n FROM stdin GROUP BY v ORDER BY n").stdout
    assert groups == text([{"v": late, "n": 1}, {"v": early, "n": AFTER + 1}]).replace(" ", "")
    assert ask(rows, "SELECT count(DISTINCT v) AS n FROM stdin").rows == [{"n": 2}]


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT k FROM stdin ORDER BY {} DESC LIMIT 4",
        "SELECT unnest(list(k ORDER BY {} DESC)[:4]) AS k FROM stdin",
        "SELECT unnest(arg_max(k, {}, 4)) AS k FROM stdin",
        "SELECT k FROM stdin QUALIFY row_number() OVER (ORDER BY {} DESC) <= 4 ORDER BY -k",
    ],
)
@pytest.mark.parametrize("key", ["v", "[v]", "{'a': v}", "MAP {'a': v}"])
def test_sort_keys_widen_to_mixed_kinds(ask, sql, key):
    rows = [{"k": 1, "v": 9}, {"k": 3, "v": 100}] + [{"k": 0, "v": -5}] * AFTER
    rows += [{"k": 4, "v": "n/a"}, {"k": 2, "v": "10"}]
    assert [row["k"] for row in ask(rows, sql.format(key)).rows] == [4, 3, 2, 1]


@pytest.mark.parametrize(
    ("early", "held"), [("9", "VARCHAR"), (2**53, "BIGINT"), ({"a": 1, "b": 2}, "STRUCT")]
)
def test_a_sort_key_whose_order_would_change_does_not_widen(weir, early, held):
    data = text([{"k": 0, "v": early}] * AFTER + [{"k": 1, "v": True}])
    sql = "SELECT k FROM stdin ORDER BY v LIMIT 1"
    error = weir("--from", "-", "--chunk-bytes", "4096", sql, stdin=data).error
    assert re.search(f"holds as {held}.* cannot become JSON", error["message"])
    assert error["hint"] == "add --column 'v=JSON'"


def test_text_that_may_have_been_escaped_does_not_widen_to_mixed_kinds(weir):
    data = text([{"v": "é"}] * AFTER + [{"v": 1}])
    result = weir(
        "--from", "-", "--chunk-bytes", "4096", "SELECT DISTINCT v FROM stdin", stdin=data
    )
    assert result.error["hint"] == "add --column 'v=JSON'"


def test_an_unsigned_id_stays_exact(ask):
    rows = records([{"k": 0, "v": 2**64 - 1}])
    assert ask(rows, "SELECT max(v) AS v FROM stdin").rows == [{"v": 2**64 - 1}]


def test_a_field_first_seen_late_is_found_by_name_and_by_star(ask):
    rows = records([{"k": 0, "v": 1, "Note": {"by": "x"}}])
    assert ask(rows, "SELECT note.by FROM stdin WHERE note IS NOT NULL").rows == [{"by": "x"}]
    everything = ask(rows, "SELECT * FROM stdin").rows
    assert (len(everything), everything[AFTER]["Note"]) == (len(rows), {"by": "x"})
    assert ask(rows, "SELECT notes FROM stdin").error["code"] == "BIND_ERROR"


def test_many_widenings_count_each_record_once(ask, tmp_path):
    rows = records([{"k": 0, "v": 1, f"f{n}": n} for n in range(8)] + ["junk"])
    rows.insert(5, "junk")
    rows = [row if row != "junk" else [row] for row in rows]
    dead = tmp_path / "dead"
    result = ask(rows, "SELECT * FROM stdin ORDER BY k DESC", "--dead-letter", dead)
    assert (len(result.rows), len(result.rows[0])) == (len(rows) - 2, 10)
    assert (result.stats["rows_in"], result.stats["bad_records"]) == (len(rows), 2)
    assert len(dead.read_text().splitlines()) == 2


def test_a_type_that_the_query_cannot_follow_makes_bad_records_and_others_still_widen(ask):
    day = {"ts": "2026-01-01 10:00:00", "v": 1}
    rows = [day] * AFTER + [{"ts": "soon", "v": 1}] * 3 + [{**day, "v": 0.5}]
    sql = "SELECT sum(v) AS v FROM stdin WHERE year(ts) = 2026"
    error = ask(rows, sql).error
    assert f"line {AFTER + 1}" in error["message"]
    assert "soon" in error["message"]
    result = ask(rows, sql, "--on-error", "skip")
    assert (result.rows, result.stats["bad_records"]) == ([{"v": AFTER + 0.5}], 3)


def test_state_that_cannot_widen_exactly_gives_the_column_to_declare(weir):
    data = text([{"at": "2026-01-01T10:00:00Z"}] * AFTER + [{"at": "never"}])
    sql = 'SELECT "at", count(*) AS n FROM stdin GROUP BY 1'
    error = weir("--from", "-", sql, stdin=data).error
    assert (error["code"], error["hint"]) == ("TYPE_MISMATCH", "add --column 'at=VARCHAR'")
    assert weir("--from", "-", "--column", "at=VARCHAR", sql, stdin=data).rows == [
        {"at": "2026-01-01T10:00:00Z", "n": AFTER},
        {"at": "never", "n": 1},
    ]


def test_a_csv_header_has_every_column_of_a_file_and_never_changes_on_a_pipe(weir, jsonl):
    rows = records([{"k": 0, "v": 1, "late": "x"}])
    lines = weir("--from", jsonl("t", rows), "--output", "csv", "FROM t").stdout.splitlines()
    assert (lines[0], lines[AFTER + 1]) == ("k,v,late", "0,1,x")
    error = weir("--from", "-", "--output", "csv", "FROM stdin", stdin=text(rows)).error
    assert "CSV header" in error["message"]
    assert "late=VARCHAR" in error["hint"]


def test_a_column_is_not_refused_for_the_fault_of_another_in_its_record(ask):
    day = {"v": 1, "ts": "2026-01-01 10:00:00"}
    bad = [{"v": n + 0.5, "ts": "soon"} for n in range(3)]
    rows = [day] * AFTER + bad + [day] * 500 + [{**day, "v": 0.5}] + bad
    result = ask(rows, "SELECT sum(v) AS v FROM stdin WHERE year(ts) = 2026", "--on-error", "skip")
    assert (result.rows, result.stats["bad_records"]) == ([{"v": AFTER + 500.5}], 6)


def test_refusals_have_a_limit(weir, tmp_path):
    dead = tmp_path / "dead.ndjson"
    live = weir.start(
        *("--from", "-", "--follow", "--output", "csv", "--on-error", "skip"),
        *("--dead-letter", dead, "FROM stdin"),
    )
    live.send({"v": 1})
    assert live.output.get(timeout=PATIENCE_S) == "v\n"
    live.send(*({f"new{n}": 1} for n in range(1001)), {"v": 2})
    assert live.wait().stdout == "1\n2\n"
    reasons = [json.loads(line)["reason"] for line in dead.read_text().splitlines()]
    assert ["CSV header" in reason for reason in reasons] == [True] * 1000 + [False]
    assert "1000 other widenings have been refused" in reasons[-1]


@pytest.mark.parametrize("limit", [AFTER + 100, 10**6])
def test_two_streams_widen_at_the_same_moment(weir, jsonl, limit):
    def stream(name):
        return jsonl(
            name,
            [
                {"k": 0.5 if n == AFTER + 7 else n, "v": 0.5 if n == AFTER else 1, "ms": 100 * n}
                for n in range(AFTER + 1000)
            ],
        )

    timed = "SELECT k, v, epoch_ms(ms) AS ts FROM"
    sql = f"""SELECT x.v + y.v AS v FROM ({timed} a LIMIT {limit}) x RIGHT JOIN ({timed} b) y
        ON x.k = y.k AND y.ts BETWEEN x.ts AND x.ts + INTERVAL 1 SECOND"""
    options = ["--watermark-delay", "1s", "--workers", "3", "--chunk-bytes", "4096"]
    result = weir("--from", stream("a"), "--stream", f"b={stream('b')}", *options, sql)
    values = [row["v"] for row in result.rows]
    matched = min(limit, AFTER + 1000)
    assert (len(values), values.count(2), values.count(1)) == (AFTER + 1000, matched - 1, 1)
    assert result.stats["types_widened"] == 4


def test_one_number_among_strings_changes_no_other_row(ask):
    rows = [{"v": "a"}] * AFTER + [{"v": 5}, {"v": "b"}]
    result = ask(rows, "SELECT upper(v) AS v FROM stdin WHERE v <> 'a'")
    assert result.rows == [{"v": "5"}, {"v": "B"}]


def test_a_late_name_that_differs_only_in_case_is_its_own_field(weir, jsonl):
    path = jsonl("t", [{"id": 1, "o": {"a": 1}}] * AFTER + [{"id": 1, "ID": 2, "o": {"A": 5}}])
    sql = 'SELECT sum("ID") AS p, sum(id) AS q, sum(o."A") AS r, sum(o.a) AS s FROM t'
    assert weir("--from", path, sql).rows == [{"p": 2, "q": AFTER + 1, "r": 5, "s": AFTER}]


def test_a_followed_stream_can_name_fields_that_are_yet_to_come(weir, jsonl):
    path = jsonl("t", [{"user": {"id": 1}, "items": [{"sku": "a"}]}])
    sql = "SELECT Note AS n, user.Country AS c, items[1].quantity AS q FROM t"
    live = weir.start("--from", path, "--follow", sql)
    assert live.row() == {"n": None, "c": None, "q": None}
    with path.open("a") as file:
        file.write(text([{"note": "x", "user": {"country": "NZ"}, "items": [{"quantity": 2}]}]))
    assert live.row() == {"n": "x", "c": "NZ", "q": 2}
    assert len(live.stop().events("warning")) == 3


def test_a_word_among_numbers_leaves_their_order_alone(ask):
    rows = records([{"k": 0, "v": v} for v in ("oops", 10, 9)])
    result = ask(rows, "SELECT sum(v) AS s, max(v) AS m FROM stdin", "--on-error", "skip")
    assert (result.rows, result.stats["bad_records"]) == ([{"s": AFTER + 29, "m": 10}], 1)


def test_the_greatest_of_nothing_widens_to_mixed_kinds(ask):
    rows = [{"v": None}] * AFTER + [{"v": [10, "a"]}, {"v": [9]}]
    assert ask(rows, "SELECT max(v[1]) AS v FROM stdin").rows == [{"v": 10}]
