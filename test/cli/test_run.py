"""`weir run` on streams of files, with no broker."""

import json
import shutil
import signal
import time
from pathlib import Path

import pytest
from program import PATIENCE_S, ROOT

SALES = (
    "CREATE STREAM sales (shop STRING KEY, n INT) WITH (PATH='sales.jsonl', VALUE_FORMAT='JSON');"
)
BIG = "CREATE STREAM big WITH (PATH='big.jsonl') AS SELECT * FROM sales WHERE n > 1;"
TOTALS = """CREATE TABLE totals WITH (PATH='out/totals.jsonl') AS
    SELECT shop, SUM(n) AS total FROM big GROUP BY shop;"""
INSERT = "INSERT INTO sales VALUES ('quay', 5);"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("sales.jsonl").touch()


@pytest.fixture
def run(weir):
    def catch_up(*statements, options=(), status=0):
        Path("app.sql").write_text("\n".join(statements))
        result = weir("run", "app.sql", "--state-dir", "state", "--until-caught-up", *options)
        assert result.status == status, result.stderr
        return result

    return catch_up


def sell(*pairs):
    with Path("sales.jsonl").open("a") as file:
        file.writelines(json.dumps({"shop": shop, "n": n}) + "\n" for shop, n in pairs)


def lines(path):
    return [json.loads(line) for line in Path(path).read_text().split("\n")[:-1]]


def totals():
    return {row["SHOP"]: row["TOTAL"] for row in lines("out/totals.jsonl")}


def outcomes(result):
    return [event["message"] for event in result.events("statement")]


def wait_for(condition):
    deadline = time.monotonic() + PATIENCE_S
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_chained_queries_catch_up_and_go_on_in_the_next_run(run):
    sell(("quay", 2), ("mill", 1), ("quay", 3))
    first = run(SALES, BIG, TOTALS)
    assert totals() == {"quay": 5}
    assert first.events("query")[0]["message"] == "reads SALES from its earliest records"
    sell(("mill", 7), ("quay", 4))
    second = run(SALES, BIG, TOTALS)
    assert totals() == {"quay": 9, "mill": 7}
    assert [row["N"] for row in lines("big.jsonl")] == [2, 3, 7, 4]
    assert outcomes(second) == []
    assert second.events("query")[0]["message"] == "goes on from its last commit"


@pytest.mark.parametrize("path", ["mid", "mid/", "./mid/big.jsonl", "mid/*.jsonl", "**/big.*"])
def test_a_query_catches_up_after_the_writer_of_any_file_that_it_reads(run, path):
    sell(("quay", 2), ("quay", 3))
    mid = f"CREATE STREAM mid (shop STRING KEY, n INT) WITH (PATH='{path}', FORMAT='JSON');"
    reader = TOTALS.replace("FROM big", "FROM mid")
    result = run(SALES, mid, reader, BIG.replace("big.jsonl", "mid/big.jsonl"))
    assert [event["id"] for event in result.events("query")][:2] == ["CSAS_BIG_1"] * 2
    assert totals() == {"quay": 5}


def test_inserts_and_drops_are_not_repeated(run):
    script = ["DROP STREAM IF EXISTS big;", SALES, BIG, INSERT, INSERT]
    run(*script)
    assert outcomes(run(*script)) == []
    assert outcomes(run(*script, INSERT)) == ["wrote a row to the stream SALES"]
    assert lines("big.jsonl") == [{"SHOP": "quay", "N": 5}] * 3


def test_layout_and_comments_do_not_make_a_statement_new(run):
    run(SALES, BIG, INSERT)
    laid_out = "create or replace stream BIG with(path = 'big.jsonl') -- Why not;\n as select *"
    again = run(SALES, laid_out, "/* ; */ from sales where n>1 ;", INSERT)
    assert (outcomes(again), again.events("warning")) == ([], [])


def test_a_variables_value_is_part_of_a_statement(run):
    insert = "INSERT INTO sales VALUES ('${shop}', 1);"
    for shop in ("quay", "quay", "mill"):
        run(SALES, f"DEFINE shop = '{shop}';", insert)
    assert [row["SHOP"] for row in lines("sales.jsonl")] == ["quay", "mill"]


def test_an_edit_needs_or_replace_and_keeps_the_querys_place(run):
    sell(("quay", 2))
    run(SALES, BIG)
    edited = BIG.replace("n > 1", "n > 5")
    assert "OR REPLACE" in run(SALES, edited, status=2).error["hint"]
    for statement in (edited, BIG, BIG):
        sell(("quay", 3), ("mill", 9))
        run(SALES, statement.replace("CREATE", "CREATE OR REPLACE"))
    assert [row["N"] for row in lines("big.jsonl")] == [2, 9, 3, 9, 3, 9]


def test_a_removed_statement_is_reported_and_its_query_goes_on_until_dropped(run):
    run(SALES, BIG)
    sell(("quay", 2))
    [warning] = run(SALES).events("warning")
    assert "CSAS_BIG_" in warning["message"]
    assert len(lines("big.jsonl")) == 1
    assert run(SALES, "DROP STREAM big;").events("warning") == []
    Path("big.jsonl").unlink()
    assert list(Path("state/queries").iterdir()) == []
    run(SALES, BIG)
    assert len(lines("big.jsonl")) == 1


def test_a_paused_query_waits_for_resume_and_a_terminated_one_is_gone(run):
    sell(("quay", 2))
    script = [SALES, BIG, "PAUSE ALL;"]
    for _ in range(2):
        assert [event["state"] for event in run(*script).events("query")] == ["paused"]
    assert lines("big.jsonl") == []
    run(*script, "RESUME ALL;")
    sell(("quay", 3))
    assert run(*script, "RESUME ALL;", "TERMINATE ALL;", "SHOW QUERIES;").rows == []
    assert lines("big.jsonl") == [{"SHOP": "quay", "N": 2}]


def test_a_mistake_anywhere_in_the_file_changes_nothing(run):
    error = run(SALES, INSERT, BIG.replace("n > 1", "m > 1"), status=2).error
    assert "(line 3, column 72)" in error["message"]
    assert lines("sales.jsonl") == []
    assert run("SHOW STREAMS;").rows == []


@pytest.mark.parametrize(
    ("statement", "words"),
    [
        ("SELECT * FROM sales EMIT CHANGES;", "nowhere to send rows"),
        ("INSERT INTO big SELECT * FROM sales;", 'writes the file "big.jsonl"'),
        ("INSERT INTO big VALUES ('quay', 1);", 'writes the file "big.jsonl"'),
        ("CREATE STREAM k (n INT) WITH (KAFKA_TOPIC='k', FORMAT='JSON');", "no broker"),
    ],
)
def test_what_cannot_be_done_is_refused(run, statement, words):
    assert words in run(SALES, BIG, statement, status=2).error["message"]


def test_a_statement_that_meets_a_fault_of_the_run_is_no_mistake(run):
    """A service manager does not start a program again after the status 2."""
    Path("out").touch()
    assert "(line 3, column 1)" in run(SALES, BIG, TOTALS, status=1).error["message"]
    Path("out").unlink()
    run(SALES, BIG, TOTALS)


def test_statements_that_ask_give_rows(run):
    asked = run(
        "CREATE TYPE spot AS STRUCT<x INT>; SET 'auto.offset.reset' = 'earliest';",
        "DEFINE who = 'ana';",
        *(SALES, BIG, TOTALS),
        "SHOW TABLES; SHOW TYPES; SHOW PROPERTIES; SHOW VARIABLES; DESCRIBE big;",
    )
    assert [list(row.values()) for row in asked.rows] == [
        ["TOTALS", "table", "out/totals.jsonl", "JSON", "JSON", ""],
        ["SPOT", "STRUCT<`X` INTEGER>"],
        ["auto.offset.reset", "earliest"],
        ["WHO", "ana"],
        ["BIG", "SHOP", "STRING", "key"],
        ["BIG", "N", "INTEGER", "value"],
    ]
    queries = run("SHOW QUERIES;").rows
    assert [(row["sink"], row["statement"]) for row in queries] == [
        ("BIG", BIG),
        ("TOTALS", TOTALS),
    ]
    steps = run(f"EXPLAIN {queries[1]['id']};").rows
    assert (steps[0]["from"], "aggregate" in [step["does"] for step in steps]) == ("BIG", True)
    assert [row["kind"] for row in run("DESCRIBE FUNCTION topk;").rows] == ["aggregate"]


def test_a_query_that_fails_stops_no_other(run):
    sell(("quay", 2))
    Path("torn.jsonl").write_text('{"n": "many"}\n')
    result = run(
        "CREATE STREAM torn (n INT) WITH (PATH='torn.jsonl', VALUE_FORMAT='JSON');",
        "CREATE STREAM copies WITH (PATH='copies.jsonl') AS SELECT * FROM torn;",
        *(SALES, BIG, TOTALS),
        options=("--on-error", "fail"),
        status=1,
    )
    first, last = result.events("error")
    assert first["message"].startswith("CSAS_COPIES_")
    assert last["message"] == "1 of 3 queries failed"
    assert totals() == {"quay": 2}


def test_each_query_keeps_its_own_dead_letters(run):
    sell(("quay", "many"), ("quay", 2))
    assert run(SALES, BIG, options=("--dead-letter", "bad")).stats["bad_records"] == 1
    assert [letter["line"] for letter in lines("bad/CSAS_BIG_0.jsonl")] == [1]
    assert len(lines("big.jsonl")) == 1


def test_queries_with_backlogs_share_the_workers_and_keep_their_order(run):
    sell(*((f"shop{n % 5}", n) for n in range(20000)))
    copy = "CREATE STREAM copy{0} WITH (PATH='copy{0}.jsonl') AS SELECT * FROM sales;"
    options = ("--workers", 4, "--chunk-bytes", 2000, "--commit-interval", "20ms")
    run(SALES, BIG, TOTALS, *map(copy.format, range(3)), options=options)
    for number in range(3):
        assert [row["N"] for row in lines(f"copy{number}.jsonl")] == list(range(20000))
    assert sum(totals().values()) == sum(range(2, 20000))


def test_a_join_reads_its_sources_side_by_side_on_the_shared_workers(run):
    sell(*((f"shop{n}", n) for n in range(5000)))
    Path("shops.jsonl").write_text("".join(f'{{"id":"shop{n}","m":{n}}}\n' for n in range(5000)))
    run(
        SALES,
        """CREATE TABLE shops (id STRING PRIMARY KEY, m INT)
            WITH (PATH='shops.jsonl', VALUE_FORMAT='JSON');""",
        """CREATE STREAM matched WITH (PATH='matched.jsonl') AS
            SELECT shop, n, m FROM sales JOIN shops ON shop = id;""",
        options=("--workers", 4, "--chunk-bytes", 2000, "--commit-interval", "20ms"),
    )
    assert [(row["N"], row["M"]) for row in lines("matched.jsonl")] == [(n, n) for n in range(5000)]


def test_queries_in_a_ring_catch_up_when_it_runs_dry(run):
    sell(("quay", 1))
    again = "CREATE STREAM again WITH (PATH='again.jsonl') AS SELECT * FROM sales WHERE n < 4;"
    run(SALES, again, "INSERT INTO sales SELECT shop, n + 1 AS n FROM again;")
    assert [row["N"] for row in lines("again.jsonl")] == [1, 2, 3]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_run_that_follows_goes_on_after_any_signal(weir, run, number):
    run(SALES, BIG, TOTALS)
    live = weir.start("run", "app.sql", "--state-dir", "state", "--commit-interval", "20ms")
    sell(("quay", 2))
    wait_for(lambda: totals() == {"quay": 2})
    assert "another process" in run(SALES, status=1).error["message"]
    sell(("quay", 3))
    stopped = live.stop(number)
    if number != signal.SIGKILL:
        assert (stopped.status, stopped.events("status")) == (0, [{"state": "stopped"}])
    run(SALES, BIG, TOTALS)
    assert ([row["N"] for row in lines("big.jsonl")], totals()) == ([2, 3], {"quay": 5})


@pytest.mark.parametrize("pauses", [False, True])
def test_a_query_reads_only_what_the_writer_of_its_file_has_committed(weir, run, pauses):
    """TOTALS commits at once and BIG never, so the kill takes back rows that TOTALS could see."""
    both = "CREATE STREAM both_ (shop STRING KEY, n INT) WITH (PATH='b*.jsonl', FORMAT='JSON');"
    script = [SALES, "SET 'commit.interval.ms'='3600000';", BIG, "SET 'commit.interval.ms'='1';"]
    script += [both, TOTALS.replace("FROM big", "FROM both_")]
    run(*script)
    live = weir.start("run", "app.sql", "--state-dir", "state")
    sell(("quay", 2))
    wait_for(lambda: lines("big.jsonl"))
    Path("by-hand.jsonl").write_text('{"shop":"mill","n":1}\n')
    wait_for(lambda: "mill" in totals())
    assert totals() == {"mill": 1}
    live.stop(signal.SIGKILL)
    if pauses:
        run(*script, "PAUSE CSAS_BIG_0;")
        assert totals() == {"mill": 1}
        script += ["PAUSE CSAS_BIG_0;", "RESUME CSAS_BIG_0;"]
    run(*script)
    assert totals() == {"mill": 1, "quay": 2}


def test_a_catalog_of_version_1_is_understood(run):
    shutil.copytree(ROOT / "test/statements/state", "state")
    sell(("quay", 2), ("mill", 1))
    script = (ROOT / "test/statements/state.sql").read_text()
    assert outcomes(run(script)) == []
    assert lines("big.jsonl") == [{"SHOP": "quay", "N": 2}]


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda text: text.replace("n > 1", "n > 2"), "line 4 is damaged"),
        (lambda text: text[:-9], "line 4 is damaged or missing"),
        (lambda text: text.replace("catalog 1", "catalog 2"), "of version 2"),
        (lambda text: "some other file", "does not begin as a catalog"),
    ],
)
def test_a_damaged_catalog_is_refused_and_left_alone(run, spoil, words):
    run(SALES, BIG)
    catalog = Path("state/catalog")
    catalog.write_text(spoiled := spoil(catalog.read_text()))
    assert words in run(SALES, BIG, status=1).error["message"]
    assert catalog.read_text() == spoiled


def test_options_of_other_commands_are_refused(weir):
    assert weir("run", "app.sql", "--follow").error["message"].endswith("apply to weir run")
    assert weir("--until-caught-up", "SELECT 1").status == 2
    assert weir("run").status == weir("run", "absent.sql").status == 2
