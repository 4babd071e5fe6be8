"""`weir test`: what passes, and that each kind of wrong expectation fails and is shown."""

import copy
import json

import pytest
from program import ROOT

SOURCE = """CREATE STREAM s (k STRING KEY, n INT, d DECIMAL(4,2))
    WITH (KAFKA_TOPIC='s', VALUE_FORMAT='JSON');"""
WINDOW = {"start": 0, "end": 1000, "type": "time"}
CASE = {
    "name": "sums",
    "statements": [
        SOURCE,
        """CREATE TABLE t AS SELECT k, SUM(n) AS n, MAX(d) AS d
            FROM s WINDOW TUMBLING (SIZE 1 SECOND) GROUP BY k;""",
    ],
    "inputs": [{"topic": "s", "key": "a", "value": {"n": 2, "d": 1.25}, "timestamp": 5}],
    "outputs": [
        {"topic": "T", "key": "a", "value": {"n": 2, "D": "1.25"}, "timestamp": 5, "window": WINDOW}
    ],
    "post": {"sources": [{"name": "T", "schema": "K STRING KEY, N INT, D DECIMAL(4,2)"}]},
}


@pytest.fixture
def rehearse(weir, tmp_path):
    def run(*cases):
        (tmp_path / "cases.json").write_text(json.dumps({"tests": cases}))
        return weir("test", tmp_path / "cases.json")

    return run


def test_a_case_with_no_name_has_its_line(rehearse):
    nameless = {member: value for member, value in CASE.items() if member != "name"}
    assert rehearse(nameless).stdout.startswith("ok   a case with no name\n")


def test_the_projects_cases_pass(weir):
    result = weir(
        "test",
        ROOT / "docs/examples/cases.json",
        *sorted((ROOT / "test/statements").glob("*.json")),
    )
    assert (result.status, result.stderr) == (0, "")
    assert "ok   keys, values and timestamps pass through a filter - PROTOBUF\n" in result.stdout
    assert result.stdout.endswith(" passed, 0 failed, 1 skipped\n")


@pytest.mark.parametrize(
    ("member", "wrong", "words"),
    [
        ("key", "b", "has another key"),
        ("key", None, "has another key"),
        ("value", {"N": 3, "D": 1.25}, "has another value"),
        ("value", {"N": 2.5, "D": 1.25}, "has another value"),
        ("value", {"N": 2, "D": "1.250"}, "has another value"),
        ("value", {"N": 2}, "has another value"),
        ("value", None, "has another value"),
        ("timestamp", 0, "has another timestamp"),
        ("window", {**WINDOW, "end": 2000}, "has another window"),
        ("window", {**WINDOW, "type": "session"}, "has another window"),
        ("window", None, "has another window"),
        ("headers", [{"KEY": "h", "VALUE": None}], "has other headers"),
    ],
)
def test_a_wrong_record_is_shown_beside_the_actual_one(rehearse, member, wrong, words):
    case = copy.deepcopy(CASE)
    case["outputs"][0][member] = wrong
    result = rehearse(CASE, case)
    assert (result.status, result.stdout) == (1, "ok   sums\n1 passed, 1 failed, 0 skipped\n")
    name, reason, expected, actual = [line.strip() for line in result.stderr.splitlines()]
    assert (name, reason) == ("FAIL sums", f'record 1 of "T" {words}')
    assert json.loads(expected.removeprefix("expected:")) == case["outputs"][0]
    right = {**CASE["outputs"][0], "value": {"N": 2, "D": 1.25}}
    assert json.loads(actual.removeprefix("actual:")) == right


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"outputs": CASE["outputs"] * 2}, 'record 2 of "T" is missing'),
        ({"inputs": CASE["inputs"] * 2}, 'record 2 of "T" was not expected'),
        ({"inputs": [{"topic": "z", "value": 1}]}, 'no stream or table is on the topic "z"'),
        ({"outputs": [{"topic": "z", "value": 1}]}, 'no stream or table is on the topic "z"'),
        ({"inputs": [{"topic": "s", "value": {"n": "x"}}]}, "log: CTAS_T_"),
        ({"expectedException": {}}, "expected an error, but there was none"),
        ({"expectedException": {}, "statements": ["DROP STREAM z;", SOURCE]}, "in:   DROP"),
        ({"post": {"sources": [{"name": "T", "type": "stream"}]}}, "T differs in its type"),
        ({"post": {"sources": [{"name": "S", "schema": "K STRING"}]}}, "differs in its columns"),
        ({"post": {"sources": [{"name": "S", "valueFormat": "AVRO"}]}}, "in its value format"),
        ({"post": {"sources": [{"name": "Z"}]}}, "but there is none"),
        ({"statements": []}, 'it has no "statements"'),
        ({"outputs": {}}, 'its "outputs" is not an array'),
        ({"name": "\x1b[2J", "outputs": 1}, "FAIL \\x1b[2J"),
    ],
)
def test_other_faults_fail_with_their_reason(rehearse, change, words):
    result = rehearse({**CASE, **change})
    assert result.status == 1
    assert words in result.stderr


def test_internal_topics_are_not_checked(rehearse):
    internal = {"topic": "_confluent-ksql-x-changelog", "value": 1}
    assert rehearse({**CASE, "outputs": [internal, *CASE["outputs"]]}).status == 0


def test_it_takes_the_three_files_of_ksql_test_runner(weir, tmp_path):
    sql, inputs, outputs = (tmp_path / name for name in ("q.sql", "in.json", "out.json"))
    sql.write_text(f"""{SOURCE}
        CREATE STREAM twice AS SELECT k, n * 2 AS n FROM s; -- A comment; with a semicolon.
        INSERT INTO s (k, n) VALUES ('first', 4);""")
    inputs.write_text(json.dumps({"inputs": CASE["inputs"]}))
    rows = [{"topic": "TWICE", "key": k, "value": {"N": n}} for k, n in (("first", 8), ("a", 4))]
    outputs.write_text(json.dumps({"outputs": rows}))
    passed = weir("test", "-s", sql, "-i", inputs, "-o", outputs)
    assert (passed.status, passed.stdout) == (0, "\t >>> Test passed!\n")
    failed = weir("test", "--sql-file", sql, "--output-file", outputs)
    assert failed.status == 1
    assert failed.stderr.startswith('\t>>>>> Test failed: record 2 of "TWICE" is missing')
    assert weir("test", "-s", sql, "-o", tmp_path / "none.json").status == 1
    assert weir("test", "-s", sql).status == 2
    assert "Java" in weir("test", "-s", sql, "-o", outputs, "-e", tmp_path).error["message"]


@pytest.mark.parametrize("text", ["", "{}", '{"tests":[]}', '{"tests":[/* ]}', '{"tests":[1]}'])
def test_a_file_with_no_sound_case_does_not_pass(weir, tmp_path, text):
    (tmp_path / "cases.json").write_text(text)
    assert weir("test", tmp_path / "cases.json").status == 1


HEADER = {"header": {"schema": "`K` STRING KEY, `N` INTEGER", "queryId|starts_with": "query_"}}
ROWS = [{"row": {"columns": ["b", 3]}}, {"row": {"columns": ["a", 2]}}]
ASKING = {
    "name": "pulls",
    "statements": [
        SOURCE,
        "CREATE TABLE t AS SELECT k, SUM(n) AS n FROM s GROUP BY k;",
        "SELECT * FROM t;",
    ],
    "inputs": [{"topic": "s", "key": k, "value": {"n": n}} for k, n in (("a", 2), ("b", 3))],
}


def asking(query, **more):
    status = {"admin": {"@type": "currentStatus"}}
    return {**ASKING, "responses": [status, status, {"query": query}], **more}


def test_responses_are_compared_as_far_as_they_are_written(rehearse):
    push = "SELECT n FROM s WHERE n > 2 EMIT CHANGES;"
    refused = [*ASKING["statements"], "SELECT ROWOFFSET FROM t;"]
    result = rehearse(
        asking([HEADER, *ROWS]),
        asking(
            [{"header": {}}, {"row": {"columns": [3]}}],
            statements=[*ASKING["statements"][:2], push],
            properties={"auto.offset.reset": "latest"},
            inputConditions={"waitForActivePushQuery": True},
        ),
        {**ASKING, "statements": refused, "expectedError": {"status": 400}},
    )
    assert result.stdout.endswith("3 passed, 0 failed, 0 skipped\n"), result.stderr


@pytest.mark.parametrize(
    "case",
    [
        asking([HEADER, ROWS[0]]),
        asking([HEADER, ROWS[0], ROWS[0]]),
        asking([HEADER, ROWS[0], {"row": {"columns": ["a", 2], "tombstone": True}}]),
        asking([HEADER, *ROWS], outputConditions={"verifyOrder": True}),
        asking([{"header": {"queryId|starts_with": "transient"}}, *ROWS]),
        {**ASKING, "responses": [{"admin": {"@type": "streams"}}]},
        {**ASKING, "expectedError": {}},
        {**ASKING, "statements": ["SELECT * FROM t;"], "expectedError": {"status": 404}},
        {**ASKING, "statements": ["DROP TABLE t;", "SELECT * FROM t;"], "expectedError": {}},
    ],
)
def test_a_wrong_response_fails(rehearse, case):
    assert rehearse(case).stdout.endswith("0 passed, 1 failed, 0 skipped\n")
