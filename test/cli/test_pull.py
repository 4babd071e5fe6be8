"""Pull queries on tables over files, through `weir serve`."""

import json
import operator
import random
import signal

import pytest
from querying import Client, eventually

EVENTS = "CREATE STREAM events (who STRING, n INT, ms BIGINT) WITH (PATH='events.ndjson', {});"
TOTALS = """CREATE TABLE totals WITH (PATH='totals.ndjson') AS
    SELECT who, COUNT(*) AS times{} FROM events GROUP BY who;"""
TESTS = {"=": operator.eq, "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


@pytest.fixture
def append(tmp_path):
    def write(records, name="events"):
        with (tmp_path / f"{name}.ndjson").open("a") as file:
            file.write("".join(json.dumps(record) + "\n" for record in records))

    write([])
    return write


@pytest.fixture
def serve(weir, tmp_path, append):
    def start(*, is_durable=True, is_new=True):
        state = ("--state-dir", tmp_path.with_name(tmp_path.name + "-state")) if is_durable else ()
        client = Client(weir, "--data-dir", tmp_path, *state)
        if is_new:
            client.execute(EVENTS.format("VALUE_FORMAT='JSON', TIMESTAMP='ms'"))
        return client

    return start


def event(who, n=0, ms=0):
    return {"who": who, "n": n, "ms": ms}


def literal(value):
    return "'" + value.replace("'", "''") + "'" if isinstance(value, str) else str(value)


def condition(rng, columns, depth):
    """A WHERE, and the same as a function of a row."""
    if depth > 0 and rng.random() < 0.7:
        word, join = rng.choice([("AND", all), ("AND", all), ("OR", any)])
        parts = [condition(rng, columns, depth - 1) for _ in range(rng.randint(2, 3))]
        text = f" {word} ".join(text for text, _ in parts)
        return f"({text})", lambda row: join(test(row) for _, test in parts)
    at = rng.randrange(len(columns))
    name, values = columns[at]
    one, other = rng.choices(values, k=2)
    sign = rng.choice(["=", "=", "=", *TESTS])
    return rng.choice(
        [
            (f"{name} {sign} {literal(one)}", lambda row: TESTS[sign](row[at], one)),
            (f"{literal(one)} {sign} {name}", lambda row: TESTS[sign](one, row[at])),
            (f"{name} IN ({literal(one)}, {literal(other)})", lambda row: row[at] in (one, other)),
            (
                f"{name} BETWEEN {literal(one)} AND {literal(other)}",
                lambda row: one <= row[at] <= other,
            ),
            (f"{name} <> {literal(one)}", lambda row: row[at] != one),
        ]
    )


@pytest.mark.parametrize("keys", ["who", "n", "who, n", "n, who"])
def test_any_condition_gives_the_rows_that_pass_it_in_the_order_of_keys(serve, append, keys):
    rng = random.Random(keys)
    domains = {"who": ["", "a", "ab", "b", "o'k", "é", "12"], "n": [-(2**31), -7, 0, 1, 12, 300]}
    client = serve()
    client.execute(f"""CREATE TABLE t WITH (PATH='t.ndjson', KEY_FORMAT='JSON') AS
        SELECT {keys}, COUNT(*) AS times FROM events WINDOW TUMBLING (SIZE 1 SECOND)
        GROUP BY {keys};
        CREATE TABLE u WITH (PATH='u.ndjson', KEY_FORMAT='JSON') AS
        SELECT {keys}, COUNT(*) AS times FROM events GROUP BY {keys};""")
    for _ in range(3):  # So that the rows lie in several runs.
        append(
            event(rng.choice(domains["who"][:-1]), rng.choice(domains["n"][:-1]), ms)
            for ms in range(0, 4000, 200)
        )
        for table in "tu":
            eventually(
                lambda t=table: sum(n for (n,) in client.pull(f"SELECT times FROM {t};")) % 20 == 0
            )
    columns = [(name, domains[name]) for name in keys.split(", ")]
    for table, more in ("u", []), ("t", [("WINDOWSTART", [0, 1000, 1500, 3000])]):
        select = f"SELECT {', '.join(name for name, _ in columns + more)}, times FROM {table}"
        eventually(lambda s=select: sum(row[-1] for row in client.pull(f"{s};")) == 60)
        rows = client.pull(f"{select};")
        assert rows == sorted(rows)
        for _ in range(60):
            text, test = condition(rng, [*columns, *more, ("times", [1, 2, 3])], 2)
            assert client.pull(f"{select} WHERE {text};") == list(filter(test, rows)), text
        for _ in range(40):  # These differ only in their literals, so they share a plan.
            key = [rng.choice(values) for _, values in columns]
            terms = [f"{name} = {literal(v)}" for (name, _), v in zip(columns, key, strict=True)]
            text = " AND ".join(["times < 9", *reversed(terms)])
            wanted = [row for row in rows if row[: len(key)] == key and row[-1] < 9]
            assert client.pull(f"{select} WHERE {text};") == wanted, text
    client.stop()


@pytest.mark.parametrize("is_durable", [True, False])
def test_a_scan_sees_one_moment_while_rows_come_and_runs_are_merged(serve, append, is_durable):
    """Keys take turns, so at any one moment their counts step down once at most."""
    client = serve(is_durable=is_durable)
    client.execute(TOTALS.format(""))
    written = seen = 0
    for _ in range(25):
        append(event(f"{number % 1500:04}") for number in range(written, written + 1100))
        written += 1100
        counts = [times for (times,) in client.pull("SELECT times FROM totals;")]
        whole, part = divmod(sum(counts), 1500)
        assert counts == [whole + 1] * part + [whole] * (1500 - part if whole else 0)
        assert sum(counts) >= seen
        seen = sum(counts)
    eventually(lambda: client.pull("SELECT times FROM totals WHERE who = '0499';") == [[19]])
    client.stop()


def test_rows_outlast_a_kill_a_pause_and_a_new_column_but_not_a_drop(serve, append):
    both = "SELECT * FROM totals WHERE who IN ('bo', 'al', 'bo', 'cy');"
    client = serve()
    client.execute(TOTALS.format(""))
    append([event("al"), event("bo"), event("al")])
    eventually(lambda: client.pull(both) == [["al", 2], ["bo", 1]])
    client.live.stop(signal.SIGKILL)

    client = serve(is_new=False)
    assert client.pull(both) == [["al", 2], ["bo", 1]]
    client.execute("PAUSE ALL;")
    append([event("bo")])
    assert client.pull(both) == [["al", 2], ["bo", 1]]
    client.execute("RESUME ALL;")
    eventually(lambda: client.pull(both) == [["al", 2], ["bo", 2]])

    client.execute(TOTALS.format(", LEN(who) AS size").replace("CREATE", "CREATE OR REPLACE"))
    append([event("cy")])
    eventually(lambda: client.pull(both) == [["al", 2, None], ["bo", 2, None], ["cy", 1, 2]])
    client.execute("DROP TABLE totals;")
    assert "no stream or table" in client.refusal(both)
    client.execute("""CREATE TABLE totals WITH (PATH='other.ndjson') AS
        SELECT who, MAX(n) AS most FROM events WHERE who = 'cy' GROUP BY who;""")
    eventually(lambda: client.pull(both) == [["cy", 0]])
    client.stop()


def test_a_source_table_is_whole_at_the_first_pull_and_follows_deletions(serve, append):
    append(({"id": number % 5000, "v": number} for number in range(15000)), "stock")
    client = serve()
    client.execute("""CREATE SOURCE TABLE stock (id BIGINT PRIMARY KEY, v INT)
        WITH (PATH='stock.ndjson', FORMAT='JSON');""")
    assert client.pull("SELECT v FROM stock WHERE id >= 4998;") == [[14998], [14999]]
    assert client.pull("SELECT id FROM stock WHERE v % 1000 = 1 LIMIT 2;") == [[1], [1001]]
    append([{"id": 4998, "__deleted": True}], "stock")
    eventually(lambda: client.pull("SELECT v FROM stock WHERE id >= 4998;") == [[14999]])
    client.execute("DROP TABLE stock;")
    client.stop()


def test_windows_go_after_their_retention_and_merged_sessions_at_once(serve, append):
    client = serve()
    client.execute("""
        CREATE TABLE hours WITH (PATH='hours.ndjson') AS SELECT who, COUNT(*) AS times FROM events
          WINDOW TUMBLING (SIZE 1 SECOND, RETENTION 5 SECONDS, GRACE PERIOD 2 SECONDS) GROUP BY who;
        CREATE TABLE stays WITH (PATH='stays.ndjson') AS SELECT who, COUNT(*) AS times FROM events
          WINDOW SESSION (3 SECONDS) GROUP BY who;""")
    hours, stays = (
        f"SELECT WINDOWSTART, times FROM {t} WHERE who = 'a';" for t in ("hours", "stays")
    )
    append([event("a", ms=0), event("a", ms=4000)])
    eventually(lambda: client.pull(hours) == client.pull(stays) == [[0, 1], [4000, 1]])
    append([event("a", ms=2000), event("b", ms=8000)])
    eventually(lambda: client.pull(hours) == [[4000, 1]] and client.pull(stays) == [[0, 3]])
    client.stop()


def test_refusals_say_what_to_do(serve):
    client = serve(is_durable=False)
    client.execute(TOTALS.format(""))
    client.execute("CREATE TABLE raw (id INT PRIMARY KEY, v INT) WITH (PATH='r', FORMAT='JSON');")
    for sql, words in {
        "SELECT * FROM raw;": "CREATE SOURCE TABLE",
        "SELECT COUNT(*) FROM totals;": "cannot aggregate",
        "SELECT * FROM events e JOIN totals t ON e.who = t.who;": "cannot join",
        "SELECT ROWOFFSET FROM totals;": "cannot read ROWPARTITION or ROWOFFSET",
        "SELECT * FROM totals WHERE who IN ('a', NULL);": "WHO cannot be NULL",
        "SELECT * FROM totals LIMIT 1.5;": "whole number",
        "SHOW TABLES;": "only a SELECT or a PRINT",
    }.items():
        assert words in client.refusal(sql)
    scan = "SELECT * FROM totals WHERE times > 1;"
    assert client.pull(scan) == []
    assert "needs a scan" in client.refusal(scan, ksql_query_pull_table_scan_enabled="false")
    client.stop()
