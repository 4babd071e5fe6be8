"""Nothing is lost silently: bad records stop the run, or are counted and kept."""

import base64
import json

import pytest

SHAPES = [["--workers", "1"], ["--workers", "4", "--chunk-bytes", "64"]]


@pytest.fixture
def orders(jsonl):
    records = [{"id": n, "code": str(n)} for n in range(1, 101)]
    records[39] = '{"id": 40, "code": '
    records[59]["code"] = "sixty"
    return jsonl("orders", records)


def lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


@pytest.mark.parametrize("shape", SHAPES)
def test_the_first_bad_record_stops_the_run_after_the_rows_before_it(weir, orders, shape):
    result = weir("--from", orders, *shape, "SELECT code::INT AS n FROM orders")
    assert (result.status, result.error["code"]) == (1, "DECODE_ERROR")
    assert f'file "{orders}", line 40' in result.error["message"]
    assert "--on-error skip" in result.error["hint"]
    assert result.stdout == "".join(f'{{"n":{n}}}\n' for n in range(1, 40))


@pytest.mark.parametrize("shape", SHAPES)
def test_a_record_that_cannot_be_computed_is_named_before_a_later_one(weir, orders, shape):
    sql = "SELECT sum(9223372036854775807 - 30 + id) FROM orders"
    result = weir("--from", orders, *shape, sql)
    assert (result.error["code"], result.stdout) == ("OUT_OF_RANGE", "")
    assert "line 31" in result.error["message"]


@pytest.mark.parametrize("shape", SHAPES)
def test_a_limit_ends_the_query_before_a_later_bad_record(weir, orders, shape):
    assert len(weir("--from", orders, *shape, "SELECT id FROM orders LIMIT 39").rows) == 39
    assert weir("--from", orders, *shape, "SELECT id FROM orders LIMIT 40").status == 1


@pytest.mark.parametrize("shape", SHAPES)
def test_dead_letters_keep_the_bytes_the_place_and_the_reason(weir, orders, tmp_path, shape):
    dead = tmp_path / "dead.ndjson"
    dead.write_text('{"kept":"from before"}\n')
    sql = "SELECT count(*) AS n, sum(code::INT) AS total FROM orders"
    result = weir("--from", orders, *shape, "--dead-letter", dead, sql)
    assert result.rows == [{"n": 98, "total": 5050 - 40 - 60}]
    assert (result.stats["rows_in"], result.stats["bad_records"]) == (100, 2)
    assert len(result.events("warning")) == 2
    before, cut, word = lines(dead)
    assert before == {"kept": "from before"}
    assert (cut["file"], cut["line"], cut["code"]) == (str(orders), 40, "DECODE_ERROR")
    assert cut["record"].startswith('{"id": 40, "code":')
    assert (word["line"], json.loads(word["record"])) == (60, {"id": 60, "code": "sixty"})
    assert "sixty" in word["reason"]


FIVE = ["1", "1", "x", "1", "1"]
SEVERAL_ROWS = {
    "unnest": "t, unnest(five) u(s)",
    "series": "(SELECT id, five[place] AS s FROM t, unnest(range(1, len(five) + 1)) u(place))",
    "lookup": "t JOIN five USING (k)",
    "both": "(SELECT id, k, unnest(five) AS own FROM t) JOIN five ON five.k = 1 AND s = 'x'",
}


@pytest.mark.parametrize("memory_mb", [0, 100])
@pytest.mark.parametrize("way", SEVERAL_ROWS)
def test_a_bad_record_gives_none_of_its_rows_wherever_a_batch_ends(weir, jsonl, way, memory_mb):
    source = jsonl("t", [{"id": n, "k": 1, "five": FIVE} for n in range(3000)])
    other = jsonl("five", [{"k": 1, "s": s} for s in FIVE])
    words = ["--from", source, f"--table=five={other}"]
    value = f"if(id % 3 = 0, '1', {'own' if way == 'both' else 's'})::INT"
    sql = f"SELECT sum({value}) AS n FROM {SEVERAL_ROWS[way]}"
    result = weir(*words, "--on-error=skip", f"--state-memory-mb={memory_mb}", sql)
    assert (result.rows, result.stats["bad_records"]) == ([{"n": 5000}], 2000)


def test_nor_does_one_that_changes_many_rows_of_a_joined_table(weir, jsonl, tmp_path):
    left = jsonl("a", [{"id": n, "k": n // 5} for n in range(3000)])
    script, sink = tmp_path / "s.sql", tmp_path / "c.json"
    script.write_text(f"""
        CREATE TABLE a (id INT PRIMARY KEY, k INT) WITH (PATH='{left}');
        CREATE TABLE b (k INT PRIMARY KEY, v BIGINT) WITH (PATH='{jsonl("b", [])}');
        CREATE TABLE c WITH (PATH='{sink}', TIMESTAMP='stamp') AS
          SELECT id, CASE WHEN id % 5 = 2 THEN v ELSE ABS(v) END AS stamp
          FROM a JOIN b ON a.k = b.k;""")
    words = ["run", script, "--until-caught-up", "--state-dir", tmp_path / "state"]
    assert weir(*words).status == 0
    with (tmp_path / "b.ndjson").open("a") as file:
        file.writelines(json.dumps({"k": k, "v": -1 if k % 3 else 1}) + "\n" for k in range(600))
    assert weir(*words).stats["bad_records"] == 400
    assert len(lines(sink)) == 1000


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("delay", [[], ["--watermark-delay=1s"]])
def test_a_pair_from_two_streams_fails_alone_whichever_side_came_first(weir, jsonl, shape, delay):
    times = [f"2026-01-01 00:{minute:02}:00" for minute in range(60)]
    left = jsonl("a", [{"k": 1, "ts": ts, "s": s} for ts in times for s in FIVE])
    right = jsonl("b", [{"k": 1, "ts": ts, "s": s} for ts in times for s in FIVE])
    sql = """SELECT sum(a.s::INT * b.s::INT) AS n FROM a
             JOIN b ON a.k = b.k AND a.ts BETWEEN b.ts AND b.ts + INTERVAL 1 SECOND"""
    result = weir("--from", left, f"--stream=b={right}", "--on-error=skip", *delay, *shape, sql)
    assert result.rows == [{"n": 60 * 4 * 4}]
    assert result.stats["bad_records"] >= 60


def test_so_does_one_in_a_persistent_query(weir, jsonl, tmp_path):
    left = jsonl("a", [{"k": 1, "v": v, "ts": 5} for v in (1, 1, -1, 1, 1)])
    script, sink = tmp_path / "s.sql", tmp_path / "c.json"
    script.write_text(f"""
        CREATE STREAM a (k INT, v BIGINT, ts BIGINT) WITH (PATH='{left}', TIMESTAMP='ts');
        CREATE STREAM b (k INT, v BIGINT, ts BIGINT) WITH (PATH='{left}', TIMESTAMP='ts');
        CREATE STREAM c WITH (PATH='{sink}', TIMESTAMP='stamp') AS
          SELECT a.k, LEAST(a.v, b.v) AS stamp FROM a JOIN b WITHIN 1 HOUR ON a.k = b.k;""")
    assert weir("run", script, "--until-caught-up").stats["bad_records"] == 5
    assert len(lines(sink)) == 4 * 4


def test_the_run_stops_before_all_rows_of_a_bad_record(weir, jsonl):
    source = jsonl("t", [{"five": ["1"] * 5}] * 409 + [{"five": ["1"] * 4 + ["x"]}])
    result = weir("--from", source, "SELECT s::INT AS n FROM t, unnest(five) u(s)")
    assert (result.status, result.stdout) == (1, '{"n":1}\n' * 409 * 5)


def test_a_record_of_many_batches_is_cut_at_the_same_rows_whatever_comes_before(weir, jsonl):
    for before in (0, 7):
        source = jsonl("t", [{"l": ["0"] * before}, {"l": ["1"] * 5000 + ["x"]}])
        sql = "SELECT sum(s::INT) AS n FROM t, unnest(l) u(s)"
        assert weir("--from", source, "--on-error=skip", sql).rows == [{"n": 4096}]


def test_bytes_that_are_not_text_are_kept_as_base64(weir, tmp_path):
    dead, bad = tmp_path / "dead", b'{"a":"\xff\xfe"}'
    data = b'{"a":"\xc3\xa9"}\n' * 3 + bad + b"\n"
    assert len(weir("--from", "-", "--dead-letter", dead, "FROM stdin", stdin=data).rows) == 3
    assert base64.b64decode(lines(dead)[0]["record_base64"]) == bad


def test_skipping_logs_only_a_sample(weir, jsonl):
    path = jsonl("t", [{"a": 1}] + ["{oops"] * 500)
    result = weir("--from", path, "--on-error", "skip", "FROM t")
    assert (result.rows, result.stats["bad_records"]) == ([{"a": 1}], 500)
    assert 1 <= len(result.events("warning")) < 20


def test_a_dead_letter_file_that_cannot_be_written_stops_the_run(weir, orders):
    result = weir("--from", orders, "--dead-letter", "/dev/full", "FROM orders")
    assert (result.status, result.error["code"]) == (1, "SINK_ERROR")


def test_a_window_does_not_come_out_without_its_failed_record(weir, jsonl):
    rows = [("00:10", "1"), ("00:20", "x"), ("05:00", "1")]
    path = jsonl("t", [{"ts": f"2026-01-01 00:{time}", "v": v} for time, v in rows])
    sql = "SELECT TUMBLE(ts, INTERVAL 1 MINUTE), sum(v::INT) FROM t GROUP BY 1"
    result = weir("--from", path, "--watermark-delay", "0", sql)
    assert (result.status, result.stdout) == (1, "")


@pytest.mark.parametrize("option", ["--dead-letter", "--late-to"])
def test_records_are_not_set_aside_into_the_source(weir, orders, option):
    before = orders.read_bytes()
    for source, aside in [(orders, orders), (orders.parent, orders.parent / "aside.json")]:
        result = weir("--from", source, option, aside, "SELECT 1")
        assert (result.status, "also reads" in result.error["message"]) == (2, True)
    assert orders.read_bytes() == before
