"""weir shell: at a terminal and in scripts, with a server and with an engine of its own."""

import signal
import ssl
import subprocess

import pytest
from ksqldb_double import replying
from limiting import KIB, padded
from pseudo_terminal import Terminal
from serving import Served, eventually, free_port, user_line
from wcwidth import wcswidth

UP, DOWN, RIGHT, LEFT = (f"\x1b[{letter}" for letter in "ABCD")
TRIPS = [
    {"id": 1, "city": "Oslo", "fare": 12.5},
    {"id": 9007199254740993, "city": "東京", "fare": None},
    {"id": 3, "city": "=1+1\x1b[2J\n", "fare": 4.0},
]


@pytest.fixture
def declare(jsonl):
    return (
        "CREATE STREAM trips (id BIGINT, city STRING, fare DOUBLE) "
        f"WITH (PATH='{jsonl('trips', TRIPS)}', VALUE_FORMAT='JSON');"
    )


@pytest.fixture
def shell(tmp_path):
    opened = []

    def start(*arguments, greeting="weir>", env=None, **size):
        opened.append(
            Terminal("shell", *arguments, env={"HOME": str(tmp_path), **(env or {})}, **size)
        )
        opened[-1].type("", greeting)
        return opened[-1]

    yield start
    for terminal in opened:
        terminal.close()


@pytest.fixture(params=["own engine", "server"])
def where(request, weir, tmp_path):
    return [] if request.param == "own engine" else [Served(weir, "--data-dir", tmp_path).url]


def test_keys_edit_wide_and_accented_text(shell):
    terminal = shell()
    terminal.type("one 東京e\u0301 three" + LEFT * 7 + "\x7f", "weir> one 東é three")
    terminal.until(lambda: terminal.screen.cursor.x == len("weir> one ") + 2)
    terminal.type("\x01\x1bd\x05 \x19", "weir>  東é three one")
    terminal.type("\x17\x17ab\x14", "weir>  東é ba")
    terminal.type("\x1bb\x0b\x01\x1b[3~", "weir> 東é")
    terminal.type("\x03", "weir> 東é ^C\nweir>")
    terminal.type("\x04")
    assert terminal.wait() == 0
    assert terminal.echoes


def test_a_long_line_wraps_and_unwraps(shell):
    terminal = shell(columns=20)
    terminal.type("\f" + "a" * 12 + "東" * 12, "\n" + "東" * 3)
    assert terminal.lines == ["weir> " + "a" * 12, "東" * 9, "東" * 3]
    terminal.type("\x7f" * 13 + "!", "!")
    assert terminal.lines == ["weir> " + "a" * 11 + "!"]


def test_a_statement_goes_on_until_a_semicolon_outside_quotes(shell):
    terminal = shell()
    terminal.type("DEFINE v = 'a;\r", "'a;\n   ->")
    terminal.type("b' -- c;\r;" + UP + "\x01x\r", "-> ;\nweir>")
    assert "V    | a;\\nxb" in terminal.enter("SHOW VARIABLES;")


def test_a_paste_is_text_until_enter(shell):
    terminal = shell()
    terminal.type("\f\x1b[200~SHOW\tTYPES;\r\n\x03\x1b[Aexit\x1b[201~", "exit")
    assert terminal.lines == ["weir> SHOW    TYPES;", "   -> exit"]
    terminal.type(";\r")
    assert terminal.wait() == 0
    terminal.until(lambda: b"\x1b[?2004l" in terminal.written)


def test_history_outlives_the_shell_in_a_private_file(shell, tmp_path):
    first = shell()
    for entry in ["SHOW TYPES;", " SHOW TABLES;", "DEFINE password='tiger';"]:
        first.enter(entry)
    first.type("SHOW\rQUERIES;\r", "\n\nweir>")
    first.process.terminate()
    assert first.wait() == -signal.SIGTERM
    assert first.echoes
    file = tmp_path / ".weir_history"
    assert file.read_text() == '"SHOW TYPES;"\n"SHOW\\nQUERIES;"\n'
    assert file.stat().st_mode & 0o777 == 0o600
    second = shell()
    second.type("draft" + UP, "weir> SHOW\n   -> QUERIES;")
    second.type(DOWN, "weir> draft")
    second.type("\x12typ", "search 'typ'> SHOW TYPES;")
    second.type(RIGHT, "weir> SHOW TYPES;")


def test_a_history_of_two_mib_loses_its_older_half(shell, tmp_path):
    file, line = tmp_path / ".weir_history", '"' + "x" * 1021 + '"\n'
    for count, kept in ((2047, 2047), (2049, 1023)):
        file.write_text(line * count)
        shell().enter("SHOW TYPES;")
        assert file.read_text() == line * kept + '"SHOW TYPES;"\n'


def test_an_entry_of_more_than_64_kib_stays_out_of_the_history(shell, tmp_path):
    terminal, file = shell(), tmp_path / ".weir_history"
    entries = [padded("SHOW", size, "TYPES;") for size in (64 * KIB + 1, 64 * KIB)]
    for entry in entries:
        terminal.type(f"\x1b[200~{entry}\x1b[201~\r", "\n\nweir>")
        terminal.type("\f")
        terminal.until(lambda: terminal.lines == ["weir>"])
    assert file.read_text() == f'"{entries[1]}"\n'


def test_a_file_that_is_no_history_is_left_alone(shell, tmp_path):
    notes = tmp_path / "notes"
    notes.write_text("buy milk\n")
    notes.chmod(0o644)
    terminal = shell("--history", notes)
    assert "is not a history" in terminal.text.replace("\n", "")
    terminal.enter("SHOW TYPES;")
    assert (notes.read_text(), notes.stat().st_mode & 0o777) == ("buy milk\n", 0o644)


def test_tab_completes_keywords_and_names(shell, declare, where, tmp_path):
    terminal = shell(*where)
    terminal.enter(declare)
    terminal.enter(f"CREATE STREAM `tri-ps` (fate INT) WITH (PATH='{tmp_path}/b', FORMAT='JSON');")
    terminal.type("\fsel\tucas\tci\t) from trip\t", "weir> select ucase(city ) from trips")
    terminal.type("WHE\tRE FA\t", "FALSE  FARE\nweir> select ucase(city ) from trips WHERE FA")
    terminal.type("\x15DESCRIBE `tri-\t", "weir> DESCRIBE `tri-ps`")


def test_a_table_is_aligned_and_its_data_stays_text(shell, declare, where):
    terminal = shell(*where)
    assert terminal.enter(declare) == ["Stream created"]
    assert terminal.enter("SELECT * FROM trips;") == [
        "ID               | CITY          | FARE",
        "-----------------+---------------+-----",
        "               1 | Oslo          | 12.5",
        "9007199254740993 | 東京          | NULL",
        "               3 | =1+1\\x1b[2J\\n |  4.0",
        "(3 rows)",
        "",
    ]


def test_a_table_fits_the_terminal_and_loses_nothing(shell, declare):
    terminal = shell()
    terminal.enter(declare)
    terminal.enter(f"DEFINE long='{'語' * 30}';")
    terminal.resize(30, 40)
    lines = terminal.enter("SELECT id, '${long}' AS t FROM trips LIMIT 1;")
    assert [line[2:5] for line in lines[2:-2]] == [" | "] * 3
    assert "".join(lines).count("語") == 30
    assert max(map(wcswidth, lines)) < 30
    lines = terminal.enter("SELECT *, id AS a, id AS b FROM trips WHERE id > 3;")
    assert lines[:3] == ["-- row 1", "ID   | 9007199254740993", "CITY | 東京"]


def test_rows_stream_until_ctrl_c(shell, declare, where, tmp_path):
    terminal = shell(*where)
    terminal.enter(declare)
    terminal.type("SELECT id FROM trips EMIT CHANGES; SHOW TYPES;\r", " 3")
    with (tmp_path / "trips.ndjson").open("a") as file:
        file.write('{"id":44}\n')
    terminal.type("", " 44")
    terminal.type("\x03", " 44\n(stopped after 4 rows)\n\nweir>")
    eventually(lambda: "transient" not in "".join(terminal.enter("SHOW QUERIES;")).lower())
    assert terminal.enter("SELECT id FROM trips LIMIT 1;")[-2] == "(1 row)"


def test_a_mistake_has_a_caret(shell, declare, where):
    terminal = shell(*where)
    terminal.enter(declare)
    lines = terminal.enter("SHOW TYPES; SELECT '東', citi FROM trips;")
    at = lines.index("       SELECT '東', citi FROM trips;")
    assert lines[at - 1].startswith("error: ")
    assert lines[at + 1] == " " * 20 + "^^^^"
    assert lines[at + 2].startswith("hint: ") and "CITY" in lines[at + 2]


def test_the_engines_warnings_go_above_the_line_being_typed(shell, declare, tmp_path):
    terminal = shell()
    terminal.enter(declare)
    terminal.enter(f"CREATE STREAM copy WITH (PATH='{tmp_path}/c.jsonl') AS SELECT * FROM trips;")
    terminal.type("half typed", "weir> half typed")
    with (tmp_path / "trips.ndjson").open("a") as file:
        file.write('{"id":"none"}\n')
    terminal.until(lambda: "\nwarning: " in terminal.text and terminal.text.endswith("half typed"))
    assert terminal.text.count("half typed") == 1


def test_a_dumb_terminal_gets_no_escapes(shell):
    terminal = shell(env={"TERM": "dumb"})
    terminal.type("SHOW\r", "->")
    terminal.type("TYPES;\r", "-----+-----\n\nweir>")
    terminal.type("\x04")
    assert terminal.wait() == 0
    assert b"\x1b" not in terminal.written


def test_scripts_run_in_order_and_share_a_session(weir, declare, where, tmp_path):
    (tmp_path / "s.sql").write_text("DEFINE least='3';\n-- the end")
    query = "SELECT id, city FROM trips WHERE id >= ${least}"
    result = weir("shell", *where, "-e", declare, "-f", tmp_path / "s.sql", "-e", query)
    assert result.rows == [{"ID": trip["id"], "CITY": trip["city"]} for trip in TRIPS[1:]]
    assert result.events("statement") == [{"message": "Stream created"}]


def test_standard_input_is_a_script_and_csv_runs_no_formula(weir, declare):
    result = weir("shell", "--output", "csv", "--quiet", stdin=declare + "SELECT * FROM trips;")
    assert (result.status, result.stderr) == (0, "")
    assert result.stdout == (
        'ID,CITY,FARE\n1,Oslo,12.5\n9007199254740993,東京,\n3,"\'=1+1\x1b[2J\n",4.0\n'
    )


def test_listings_are_rows(weir, declare):
    def rows(sql):
        return weir("shell", "-e", declare, "-e", sql).rows

    assert [row["name"] for row in rows("SHOW STREAMS")] == ["TRIPS"]
    assert rows("DESCRIBE trips")[2] == {"column": "FARE", "type": "DOUBLE", "part": ""}
    nested = "STRUCT<A ARRAY<DECIMAL(4, 2)>, B MAP<STRING, BIGINT>>"
    assert rows(f"CREATE TYPE t AS {nested}; SHOW TYPES") == [{"name": "T", "type": nested}]
    assert "UCASE" in [row["name"] for row in rows("SHOW FUNCTIONS")]
    assert rows("SELECT id AS `a``b, c` FROM trips LIMIT 1") == [{"a`b, c": 1}]


def test_a_script_can_wait_for_its_queries(weir, declare, tmp_path):
    create = (
        f"CREATE TABLE n WITH (PATH='{tmp_path}/n.jsonl') AS "
        "SELECT city, COUNT(*) AS n FROM trips GROUP BY city;"
    )
    script = declare + create + "SELECT n FROM n WHERE city = 'Oslo';"
    assert weir("shell", "--until-caught-up", "-e", script).rows == [{"N": 1}]


def test_a_script_stops_at_its_first_mistake(weir, declare, where):
    result = weir("shell", *where, stdin=f"{declare}\n  SELECT nope FROM trips;\nSHOW STREAMS;")
    assert (result.status, result.stdout) == (2, "")
    assert result.error["code"] == "BIND_ERROR"
    assert result.error["message"].endswith("(line 2, column 10)")


def test_a_script_that_is_cut_short_does_not_succeed(weir, declare, tmp_path):
    server = Served(weir, "--data-dir", tmp_path)
    server.run(declare)
    interrupted, abandoned = (
        weir.start("shell", server.url, "-e", "SELECT id FROM trips EMIT CHANGES") for _ in range(2)
    )
    assert interrupted.rows(3) == abandoned.rows(3)
    assert interrupted.stop(signal.SIGINT).status == -signal.SIGINT
    server.live.stop(signal.SIGKILL)
    result = abandoned.wait()
    assert (result.status, result.error["code"]) == (1, "NETWORK_ERROR")


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        (["ann:tiger@127.0.0.1:PORT"], 1, "could not use the server at 127.0.0.1:"),
        (["ftp://ann:tiger@127.0.0.1:PORT"], 2, "could not use the server's URL"),
        (["127.0.0.1:PORT", "ann:tiger@127.0.0.1:PORT"], 2, "at most one URL"),
        (["127.0.0.1:PORT", "--state-dir", "s"], 2, "--state-dir is for a shell with an engine"),
        (["-f", "missing.sql"], 2, "missing.sql"),
    ],
)
def test_refusals(weir, arguments, status, words):
    port = str(free_port())
    result = weir("shell", *(word.replace("PORT", port) for word in arguments))
    assert result.status == status
    assert words in result.error["message"]
    assert "tiger" not in result.stderr


def test_credentials_are_sent_and_never_shown(weir, shell, tmp_path):
    (tmp_path / "users").write_text(user_line("ann", "full", "ti@ger"))
    url = Served(weir, "--users", tmp_path / "users").url
    assert weir("shell", url.replace("//", "//ann:ti@ger@"), stdin="SHOW TYPES").status == 0
    assert weir("shell", url, "--user", "ann", env={"WEIR_PASSWORD": "ti@ger"}).status == 0
    assert weir("shell", url).error["hint"] == "add --user NAME"
    wrong = weir("shell", url.replace("//", "//ann:lion@"))
    assert (wrong.status, wrong.error["code"]) == (1, "ACCESS_DENIED")
    assert "lion" not in wrong.stderr
    terminal = shell(url, "--user", "ann", greeting="Password:")
    terminal.type("ti@ger\r", "weir>")
    assert b"ti@ger" not in terminal.written


# A tombstone, a blank line and a late failure, framed as ksqlDB does.
OTHERS_REPLY = (
    '[{"header":{"queryId":"q","schema":"`K` STRING, `V` STRUCT<`A` INT, `B` INT>"}},\n\n'
    '{"row":{"columns":["}",{"A":1,"B":2}]}},\n'
    '{"row":{"columns":["}",null],"tombstone":true}},\n'
    '{"errorMessage":{"@type":"generic_error","error_code":50000,"message":"it broke"}}]'
)


def test_https_checks_the_certificate(weir, tmp_path):
    certificate, key = tmp_path / "certificate.pem", tmp_path / "key.pem"
    make = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
    names = ["-addext", "subjectAltName=IP:127.0.0.1", "-out", certificate, "-keyout", key]
    subprocess.run([*make.split(), *names], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    with replying(OTHERS_REPLY, context) as url:
        command = ["shell", url, "-e", "SELECT * FROM t"]
        untrusted, trusted = weir(*command), weir(*command, "--server-ca", certificate)
    assert (untrusted.status, untrusted.error["code"]) == (1, "ACCESS_DENIED")
    assert (trusted.status, trusted.error["message"]) == (1, "it broke")
    assert trusted.stdout == '{"K":"}","V":{"A":1,"B":2}}\n{"K":"}","V":null,"__deleted":true}\n'
