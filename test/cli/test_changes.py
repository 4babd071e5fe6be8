"""Tables, their aggregates and joins, beside a model: update by update, and then with updates
coalesced, state on disk and the query stopped and resumed."""

import json
import random
from dataclasses import replace

import change_model as model
import pytest
from change_model import OUTER, Message, Tally, compacted, random_log

COLUMNS = "id INT, g INT, v INT, t BIGINT"
WINDOWS = ["", "TUMBLING", "HOPPING", "SESSION"]
PAIR = "a.id AS a_id, b.id AS b_id"


def declare(kind, name, where):
    key = "PRIMARY KEY" if kind == "TABLE" else "KEY"
    return f"CREATE {kind} {name} (k INT {key}, {COLUMNS}) WITH ({where}, FORMAT='JSON');"


def streams_query(join, reach, grace):
    key = "ROWKEY" if join == "FULL JOIN" else "a.g"
    within = f"WITHIN ({reach[0]} MILLISECONDS, {reach[1]} MILLISECONDS)"
    within += f" GRACE PERIOD {grace} MILLISECONDS" * (grace is not None)
    return f"SELECT {key} AS g, {PAIR} FROM a {join} b {within} ON a.g = b.g"


def tables_query(join):
    key = "ROWKEY" if join == "FULL JOIN" else "a.k"
    return f"SELECT {key} AS g, {PAIR} FROM a {join} b ON a.k = b.k"


def case(sources, kind, query, log, expected, window_type="time"):
    def record(message):
        written = {"topic": message.topic, "key": message.key, "value": message.value}
        if message.window is not None:
            start, end = message.window
            written["window"] = {"start": start, "end": end, "type": window_type}
        return {**written, "timestamp": message.time}

    assert expected
    statements = [declare(k, n, f"KAFKA_TOPIC='{n}'") for k, n in zip(sources, "ab", strict=False)]
    return {
        "name": query,
        "statements": [*statements, f"CREATE {kind} o WITH (KAFKA_TOPIC='out') AS {query};"],
        "inputs": [record(message) for message in log],
        "outputs": [record(message) for message in expected],
    }


@pytest.fixture
def check(weir, tmp_path):
    def run(cases):
        path = tmp_path / "cases.json"
        path.write_text(json.dumps({"tests": cases}))
        result = weir("test", path)
        assert result.status == 0, result.stdout + result.stderr

    return run


@pytest.mark.parametrize("kind", WINDOWS)
def test_each_update_of_a_streams_aggregate(check, kind):
    cases = []
    for seed in range(8):
        chance = random.Random(seed)
        tally, log = Tally.random(chance, kind), random_log(chance, 120)
        expected = model.tally_stream(tally, log)
        window_type = "session" if kind == "SESSION" else "time"
        cases.append(case(["STREAM"], "TABLE", tally.sql("a"), log, expected, window_type))
    check(cases)


def test_each_update_of_a_table(check):
    cases = []
    for seed in range(4):
        chance = random.Random(seed)
        tally, log = Tally.random(chance, ""), random_log(chance, 120, keys=6)
        cases.append(case(["TABLE"], "TABLE", tally.sql("a"), log, model.tally_table(tally, log)))
        expected = model.filter_table(lambda row: row["V"] > 2, log)
        cases.append(case(["TABLE"], "TABLE", "SELECT * FROM a WHERE v > 2", log, expected))
    check(cases)


@pytest.mark.parametrize("join", OUTER)
def test_each_result_of_a_join(check, join):
    chance, outer = random.Random(join), OUTER[join]
    log = random_log(chance, 150, "ab")
    cases = [case(["TABLE"] * 2, "TABLE", tables_query(join), log, model.join_tables(outer, log))]
    for reach, grace in [((4, 4), None), ((2, 6), 0), ((5, 0), 4), ((3, 3), 30)]:
        expected = model.join_streams(outer, reach, grace, log)
        query = streams_query(join, reach, grace)
        cases.append(case(["STREAM"] * 2, "STREAM", query, log, expected))
    if "b" not in outer:
        query = f"SELECT a.g, {PAIR} FROM a {join} b ON a.g = b.k"
        expected = model.join_stream_table(outer, log)
        cases.append(case(["STREAM", "TABLE"], "STREAM", query, log, expected))
    check(cases)


def test_a_foreign_key_moves_and_loses_its_row(check):
    def row(topic, key, time, number=None, foreign=None):
        return Message(key, number and {"ID": number, "G": foreign}, time, topic=topic)

    def result(key, time, *ids):
        return Message(key, dict(zip(["A_ID", "B_ID"], ids, strict=False)) or None, time)

    log = [row("a", 1, 1, 10, 7), row("b", 7, 5, 70), row("a", 2, 2, 20, 7), row("a", 1, 6, 11, 8)]
    log += [row("b", 7, 7), row("a", 2, 8, 21), row("a", 2, 9), row("a", 3, 10)]
    inner = [result(1, 5, 10, 70), result(2, 5, 20, 70), result(1, 6), result(2, 7), result(2, 8)]
    left = [result(1, 1, 10, None), *inner[:2], result(1, 6, 11, None), result(2, 7, 20, None)]
    left += [result(2, 8, 21, None), result(2, 9)]
    query = f"SELECT a.k, {PAIR} FROM a {{}} b ON a.g = b.k"
    both = {"JOIN": inner, "LEFT JOIN": left}
    check([case(["TABLE"] * 2, "TABLE", query.format(join), log, both[join]) for join in both])


def test_a_join_on_two_columns_of_a_key(check):
    statements = [
        "CREATE STREAM s (shop INT, sku STRING, n INT) WITH (KAFKA_TOPIC='s', FORMAT='JSON');",
        "CREATE TABLE p (sku STRING PRIMARY KEY, shop INT PRIMARY KEY, price INT)"
        " WITH (KAFKA_TOPIC='p', FORMAT='JSON');",
        "CREATE STREAM o AS SELECT s.shop AS shop, p.sku AS sku, n * price AS due"
        " FROM s LEFT JOIN p ON s.shop = p.shop AND p.sku = s.sku;",
    ]
    inputs = [{"topic": "p", "key": {"SKU": "x", "SHOP": 1}, "value": {"PRICE": 5}}]
    inputs += [{"topic": "s", "value": {"SHOP": shop, "SKU": "x", "N": 3}} for shop in (1, 2)]
    outputs = [
        {"topic": "O", "key": {"SKU": "x", "SHOP": shop}, "value": {"DUE": due}}
        for shop, due in [(1, 15), (2, None)]
    ]
    check([{"name": "two", "statements": statements, "inputs": inputs, "outputs": outputs}])


def test_windowed_streams_are_matched_by_their_starts(check):
    sizes = {"a": "'HOPPING', WINDOW_SIZE='6 SECONDS'", "b": "'TUMBLING', WINDOW_SIZE='3 SECONDS'"}
    windows = [("a", 3000, 9000), ("b", 0, 3000), ("b", 3000, 6000)]
    log = [Message(1, {"ID": at}, at, window[1:], window[0]) for at, window in enumerate(windows)]
    query = f"SELECT a.k, {PAIR}, b.WINDOWEND AS e FROM a JOIN b WITHIN 1 SECOND ON a.k = b.k"
    expected = [Message(1, {"A_ID": 0, "B_ID": 2, "E": 6000}, 2, (3000, 9000))]
    joined = case(["STREAM"] * 2, "STREAM", query, log, expected)
    joined["statements"][:2] = [
        declare("STREAM", name, f"KAFKA_TOPIC='{name}', WINDOW_TYPE={size}")
        for name, size in sizes.items()
    ]
    check([joined])


def test_a_result_has_the_headers_of_the_record_that_caused_it(check):
    log = [Message(1, {"ID": 1, "G": 1}, 0, topic=topic) for topic in "ab"]
    queries = {
        tables_query("LEFT JOIN"): [{"A_ID": 1, "B_ID": None}, {"A_ID": 1, "B_ID": 1}],
        "SELECT g, COUNT(*) AS n FROM a GROUP BY g": [{"N": 1}],
    }
    cases = []
    for query, values in queries.items():
        cases.append(case(["TABLE"] * 2, "TABLE", query, log, [Message(1, v, 0) for v in values]))
        for records in (cases[-1]["inputs"], cases[-1]["outputs"]):
            for record, name in zip(records, "xy", strict=False):
                record["headers"] = [{"KEY": name, "VALUE": "AQ=="}, {"KEY": "n", "VALUE": None}]
    check(cases)


REFUSED_JOINS = {
    "a JOIN b ON a.k = b.k": "needs WITHIN",
    "a JOIN t WITHIN 1 SECOND ON a.k = t.k": "only for a join of two streams",
    "a JOIN a z WITHIN 1 SECOND ON a.k = z.k": "cannot be joined to itself",
    "a JOIN t a ON a.k = a.k": "the name A twice",
    "t JOIN a ON a.k = t.k": "a table cannot be joined to a stream",
    "a RIGHT JOIN t ON a.k = t.k": "only with JOIN or LEFT JOIN",
    "t FULL JOIN u ON t.g = u.k": "only with JOIN or LEFT JOIN",
    "a JOIN t ON a.k = t.g": "whole primary key",
    "a JOIN t ON a.k = AS_VALUE(t.k)": "whole primary key",
    "a JOIN t ON a.t = t.k": "not BIGINT with INTEGER",
    "a JOIN t ON a.k < t.k": "only equalities",
    "a JOIN t ON a.k = 1": "exactly one stream or table",
    "a JOIN t ON a.k = t.k JOIN u ON a.k = t.k": "must read U",
    "t JOIN u ON t.k = u.k JOIN w ON t.g = w.k": "only on the result's key",
}


def test_joins_that_cannot_run_are_refused(weir, tmp_path):
    kinds = {"a": "STREAM", "b": "STREAM", "t": "TABLE", "u": "TABLE", "w": "TABLE"}
    statements = [declare(kind, name, f"KAFKA_TOPIC='{name}'") for name, kind in kinds.items()]
    for join, reason in REFUSED_JOINS.items():
        query = f"CREATE STREAM o AS SELECT * FROM {join};"
        path = tmp_path / "refused.json"
        path.write_text(json.dumps({"tests": [{"name": "", "statements": [*statements, query]}]}))
        result = weir("test", path)
        assert result.status != 0 and reason in result.stdout + result.stderr, join


class Resumed:
    """A query over files, which is run again each time that they have grown."""

    def __init__(self, weir, folder):
        self.weir, self.folder = weir, folder

    def append(self, log):
        for topic in "ab":
            with (self.folder / f"{topic}.ndjson").open("a") as file:
                for message in (message for message in log if message.topic == topic):
                    value = message.value if message.value is not None else {"__deleted": True}
                    print(json.dumps({"K": message.key, **value, **model.PADDING}), file=file)

    def __call__(self, sources, kind, query, log, runs=3):
        statements = [
            declare(source, name, f"PATH='{self.folder}/{name}.ndjson', TIMESTAMP='t'")
            for source, name in zip(sources, "ab", strict=False)
        ]
        output, script = self.folder / "out.ndjson", self.folder / "query.sql"
        statements.append(f"CREATE {kind} o WITH (PATH='{output}') AS {query};")
        script.write_text("\n".join(statements))
        for run in range(runs):
            self.append(log[len(log) * run // runs : len(log) * (run + 1) // runs])
            options = ["--state-dir", self.folder / "state", "--workers", 3 - run]
            result = self.weir("run", script, "--until-caught-up", "--state-memory-mb", 1, *options)
            assert result.status == 0, result.stderr
        return [self.read(json.loads(line)) for line in output.read_text().splitlines()]

    @staticmethod
    def read(line):
        key = line.pop("G")
        window = (line.pop("WINDOWSTART"), line.pop("WINDOWEND")) if "WINDOWEND" in line else None
        return Message(key, None if line.get("__deleted") else line, 0, window)


@pytest.fixture
def resumed(weir, tmp_path):
    return Resumed(weir, tmp_path)


@pytest.mark.parametrize("has_list", [False, True])
@pytest.mark.parametrize("is_final", [False, True])
@pytest.mark.parametrize("kind", WINDOWS[1:])
def test_windows_across_commits(resumed, kind, is_final, has_list):
    chance = random.Random(f"{kind}{is_final}{has_list}")
    tally = replace(Tally.random(chance, kind), is_final=is_final, has_list=has_list)
    # Some rows come again for more than a chunk: only the chunks before show that they are late.
    log = random_log(chance, 1000)
    log[900:900] = log[400:900]
    written = resumed(["STREAM"], "TABLE", tally.sql("a"), log, runs=2)
    expected = model.tally_stream(tally, log)
    assert compacted(written) == compacted(expected)
    assert len(written) == len(expected) if is_final else len(written) < len(expected)


@pytest.mark.parametrize("source", ["STREAM", "TABLE"])
def test_groups_across_commits(resumed, source):
    tally, log = Tally(has_having=True), random_log(random.Random(source), 6000, keys=3000)
    expected = (model.tally_table if source == "TABLE" else model.tally_stream)(tally, log)
    assert compacted(resumed([source], "TABLE", tally.sql("a"), log)) == compacted(expected)


def test_a_join_of_tables_across_commits(resumed):
    log = random_log(random.Random(1), 2000, "ab", keys=300)
    written = resumed(["TABLE"] * 2, "TABLE", tables_query("FULL JOIN"), log)
    assert compacted(written) == compacted(model.join_tables("ab", log))


@pytest.mark.parametrize("join", ["JOIN", "LEFT JOIN"])
def test_a_foreign_key_across_commits(resumed, join):
    log = random_log(random.Random(join), 2000, "ab", keys=200)
    query = f"SELECT a.k AS g, {PAIR} FROM a {join} b ON a.g = b.k"
    written = resumed(["TABLE"] * 2, "TABLE", query, log)
    assert compacted(written) == model.join_foreign(OUTER[join], log)


def test_an_aggregate_takes_back_the_rows_of_a_join(resumed):
    log = random_log(random.Random(2), 1500, "ab", keys=60)
    query = "SELECT b.id AS g, COUNT(*) AS n FROM a JOIN b ON a.g = b.k GROUP BY b.id"
    written = resumed(["TABLE"] * 2, "TABLE", f"{query} HAVING COUNT(*) > 0", log)
    ids = [row["B_ID"] for row in model.join_foreign("", log).values()]
    assert compacted(written) == {(each, None): {"N": ids.count(each)} for each in ids}


def test_a_table_is_read_before_its_stream(resumed):
    log = random_log(random.Random(3), 3000, "ab", keys=500)
    query = f"SELECT a.g AS g, {PAIR} FROM a LEFT JOIN b ON a.g = b.k"
    written = resumed(["STREAM", "TABLE"], "STREAM", query, log, runs=1)
    expected = model.join_stream_table("a", sorted(log, key=lambda m: m.topic == "a"))
    assert [message.value for message in written] == [message.value for message in expected]


def test_a_backlog_in_one_stream_loses_no_match(resumed):
    chance = random.Random(4)
    log = sorted(random_log(chance, 5000, "aaab", keys=8), key=lambda message: message.time)
    written = resumed(["STREAM"] * 2, "STREAM", streams_query("FULL JOIN", (3, 2), 1), log, runs=2)
    expected = model.join_streams("ab", (3, 2), 1, log)
    assert sorted(json.dumps(m.value) for m in written) == sorted(
        json.dumps(m.value) for m in expected
    )
