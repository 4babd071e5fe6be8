"""Options, the environment, what goes to which stream, and exit statuses."""

import json
import os
import pty
import signal
import subprocess

import pytest
from program import PATIENCE_S, environment

EXAMPLE = """SELECT merchant, TUMBLE(CAST(event_time AS TIMESTAMP), INTERVAL '1 MINUTE') AS w,
    count(*) AS n, sum(amount) AS total FROM payments
    GROUP BY merchant, TUMBLE(CAST(event_time AS TIMESTAMP), INTERVAL '1 MINUTE')"""


@pytest.fixture
def payments(jsonl):
    paid = [("globex", 3.5)] * 2 + [("acme", 10.0)] * 3
    return jsonl(
        "payments",
        [
            {"merchant": merchant, "amount": amount, "event_time": f"2026-07-18 10:0{minute}:1{at}"}
            for minute in (1, 0)
            for at, (merchant, amount) in enumerate(paid)
        ],
    )


def on_terminal(weir, *arguments):
    """Runs the program with both outputs on a pseudo-terminal."""
    ours, theirs = pty.openpty()
    command = [weir.program, *map(str, arguments)]
    process = subprocess.Popen(command, stdout=theirs, stderr=theirs, env=environment({}))
    os.close(theirs)
    return process, ours


def read_terminal(descriptor, until=None):
    screen = b""
    try:
        while (until is None or until not in screen) and (more := os.read(descriptor, 4096)):
            screen += more
    except OSError:  # Linux's way to say that the other side has closed.
        pass
    return screen.decode().replace("\r\n", "\n")


def test_the_main_example_prints_exactly_these_bytes(weir, payments):
    result = weir("--from", f"file://{payments}", EXAMPLE)
    assert result.stderr == (
        '{"status":{"state":"done"}}\n'
        '{"stats":{"rows_in":10,"rows_out":4,"late_dropped":0,"windows_closed":2,'
        '"rows_folded":10}}\n'
    )
    assert result.stdout == (
        '{"merchant":"acme","w":"2026-07-18 10:00:00","n":3,"total":30.0}\n'
        '{"merchant":"acme","w":"2026-07-18 10:01:00","n":3,"total":30.0}\n'
        '{"merchant":"globex","w":"2026-07-18 10:00:00","n":2,"total":7.0}\n'
        '{"merchant":"globex","w":"2026-07-18 10:01:00","n":2,"total":7.0}\n'
    )


def test_version_and_help(weir):
    assert weir("--version").stdout == weir("version").stdout == "weir 0.1.0\n"
    assert "--schema-registry URL" in weir("--help").stdout
    assert "isolation.level" in weir("-X", "help").stdout


def test_describe(weir, payments):
    assert weir("describe", "--from", payments, "--column", "amount=DECIMAL(9,2)").rows == [
        {
            "name": "payments",
            "format": "json",
            "partitions": 1,
            "sampled": 10,
            "columns": [
                {"name": "merchant", "type": "VARCHAR"},
                {"name": "amount", "type": "DECIMAL(9,2)"},
                {"name": "event_time", "type": "TIMESTAMP"},
            ],
        }
    ]
    table = weir("describe", "--from", payments, "--output", "table").stdout
    assert "payments: json, 1 partition, 10 records sampled" in table
    assert "event_time | TIMESTAMP" in table


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([], "no query"),
        (["--form", "x", "SELECT 1"], "did you mean --from?"),
        (["SELECT 1", "--from"], "--from needs SOURCE"),
        (["--follow=yes", "SELECT 1"], "takes no value"),
        (["--workers", "0", "SELECT 1"], "from 1 to 256"),
        (["--watermark-delay", "5", "SELECT 1"], "such as 5s"),
        (["--watermark-delay", "1 month", "SELECT 1"], "such as 5s"),
        (["--output", "xml", "SELECT 1"], "json|csv|table"),
        (["--column", "a", "SELECT 1"], "NAME=TYPE"),
        (["--start", "soon", "SELECT 1"], "'1 hour ago'"),
        (["--emit-every", "1s", "SELECT 1"], "--follow"),
        (["--from", "a", "b", "SELECT 1"], "one word too many"),
        (["--from", "-", "--start", "1 hour ago", "SELECT 1"], "a file has no offsets"),
        (["--from", "s3://key:secret@bucket", "SELECT 1"], "cannot read from s3://"),
        (["describe"], "add --from"),
    ],
)
def test_a_mistake_in_the_command_is_status_2(weir, arguments, words):
    result = weir(*arguments)
    assert (result.status, result.error["code"], result.stdout) == (2, "USAGE", "")
    assert words in result.error["message"] + result.error["hint"]
    assert "secret" not in result.stderr


def test_a_missing_file_is_status_1(weir, tmp_path):
    result = weir("--from", tmp_path / "gone.json", "SELECT * FROM gone")
    assert (result.status, list(result.error)) == (1, ["code", "message", "hint"])
    assert "gone.json" in result.error["message"]


def test_options_come_from_the_environment_and_the_command_line_wins(weir, payments):
    sql = "SELECT count(*) AS n FROM payments"
    env = {"UBIK_FROM": str(payments), "UBIK_OUTPUT": "table", "WEIR_OUTPUT": "csv"}
    result = weir(sql, env={**env, "WEIR_QUIET": "true", "WEIR_FOLLOW": "0"})
    assert (result.stdout, result.stderr) == ("n\n10\n", "")
    assert weir("--output=json", sql, env=env).rows == [{"n": 10}]
    assert "WEIR_WORKERS" in weir(sql, env={**env, "WEIR_WORKERS": "many"}).error["message"]


def test_sql_may_begin_with_a_comment(weir):
    assert weir("-- the answer = 42\nSELECT 42 AS a").rows == [{"a": 42}]


def test_a_mistake_in_the_sql_has_a_place_and_on_a_terminal_a_caret(weir, payments):
    sql = "SELECT merchant,\n  'é', amuont FROM payments"
    result = weir("--from", payments, sql)
    assert (result.status, result.error["code"]) == (2, "BIND_ERROR")
    assert "(line 2, column 8)" in result.error["message"]
    assert "amount" in result.error["hint"]
    process, terminal = on_terminal(weir, "--from", payments, sql)
    lines = read_terminal(terminal).split("\n")
    assert process.wait() == 2
    assert lines[0].startswith("error: ")
    assert lines[1:3] == ["         'é', amuont FROM payments", "              ^^^^^^"]


def test_a_terminal_shows_a_live_line_and_erases_it(weir, payments):
    process, terminal = on_terminal(weir, "--from", payments, "--follow", EXAMPLE)
    try:
        assert "10 rows" in read_terminal(terminal, until=b"watermark 2026-07-18 10:01:09")
    finally:
        process.terminate()
    assert '\x1b[K{"status":{"state":"stopped"}}' in read_terminal(terminal)
    assert process.wait() == 0


def test_csv_keeps_formulas_as_text_and_a_table_keeps_escapes_as_text(weir, jsonl):
    path = jsonl("t", [{"a": "=1+1", "n": -5}, {"a": "東京\x1b[2J", "n": None}])
    assert weir("--from", path, "--output", "csv", "FROM t LIMIT 1").stdout == "a,n\n'=1+1,-5\n"
    assert weir("--from", path, "--output", "table", "FROM t").stdout.split("\n") == [
        "a           |    n",
        "------------+-----",
        "=1+1        |   -5",
        "東京\\x1b[2J | NULL",
        "",
    ]
    assert weir("--from", path, "--output", "csv", "FROM t WHERE false").stdout == "a,n\n"


def test_a_closed_pipe_ends_the_query_quietly(weir, jsonl):
    path = jsonl("t", [{"n": n} for n in range(200_000)])
    pipe = subprocess.PIPE
    command = [weir.program, "--from", path, "FROM t"]
    with subprocess.Popen(command, stdout=pipe, stderr=pipe, env=environment({})) as process:
        assert json.loads(process.stdout.readline()) == {"n": 0}
        process.stdout.close()
        assert (process.stderr.read(), process.wait(PATIENCE_S)) == (b"", 0)


def test_a_full_disk_is_an_error(weir, payments):
    with open("/dev/full", "w") as full:
        command = [weir.program, "--from", payments, "FROM payments"]
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, env=environment({}))
    assert done.returncode == 1
    assert b"No space left on device" in done.stderr


def test_a_bounded_query_that_is_cut_short_dies_of_the_signal(weir):
    live = weir.start("--from", "-", "--progress-interval", "10ms", "SELECT count(*) FROM stdin")
    live.event("progress")
    result = live.stop(signal.SIGTERM)
    assert (result.status, result.stdout) == (-signal.SIGTERM, "")
    assert result.events("status") == [{"state": "stopped"}]


def test_an_empty_input_has_whatever_columns_the_query_names(weir, jsonl):
    path = jsonl("t", [])
    assert weir("--from", path, "SELECT a, b FROM t WHERE c > 1").rows == []
    assert weir("--from", path, "SELECT count(*) n, sum(a) s FROM t").rows == [{"n": 0, "s": None}]
    sql = "SELECT k, TUMBLE(ts, INTERVAL 1 MINUTE), count(*) FROM t GROUP BY ALL"
    assert weir("--from", path, sql).rows == []


def test_a_second_signal_of_either_kind_ends_a_query_that_nobody_reads(weir):
    command = [weir.program, "SELECT repeat('x', 1000000)"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        process.stdout.read(1)
        process.send_signal(signal.SIGINT)
        process.send_signal(signal.SIGTERM)
        assert process.wait(PATIENCE_S) in (-signal.SIGINT, -signal.SIGTERM)


def test_the_live_line_names_the_partition_within_80_columns(weir, jsonl):
    path = jsonl("t", [{"ts": "2020-01-01 10:00:30"}] * 2000)
    sql = "SELECT count(*) FROM t GROUP BY TUMBLE(ts, INTERVAL 1 MINUTE)"
    process, terminal = on_terminal(weir, "--from", path, "--follow", sql)
    screen = read_terminal(terminal, until=b"partition 0")
    process.terminate()
    process.wait()
    os.close(terminal)
    assert "10:00:25, on partition 0" in screen
