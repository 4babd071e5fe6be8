"""The examples of README.md and docs/. Those that need a broker run in kafka/test_manual_topics."""

import contextlib
import gzip
import json
import re
import subprocess

import pytest
from certificates import authority, issue
from manual import PAGES, PAGES_NOT_RUN, PAYMENTS, Stage, blocks_of, commands_of
from program import PROGRAM, ROOT
from pseudo_terminal import Terminal

RUN = [page for page in PAGES if page.name not in PAGES_NOT_RUN]
BLOCKS = [block for page in RUN for block in blocks_of(page)]
COMMANDS = [command for page in RUN for command in commands_of(page)]
SHOWN_ONLY = {"text", "json", "ini", "properties"}  # Grammars, layouts, replies and settings.
OTHERS_TOOLS = {"keytool", "openssl"}  # They convert a keystore, and ask for its passwords.

[CASE] = json.loads((ROOT / "docs/examples/cases.json").read_text())["tests"]
CLICK = '{"visitor":"v","path":"/","ts":"2026-07-18 10:00:00"}\n'
FILES = {
    "clicks.ndjson": CLICK,
    "logs/a.json": '{"level":"error"}\n',
    "fleet.proto": 'syntax="proto3"; message Hull {int32 tons=1;} message Ship {Hull hull=1;}',
    "ships.bin.gz": gzip.compress(bytes.fromhex("04 0a02 0807")),
    "setup.sql": "SHOW TABLES;",
    "app.sql": "\n".join(CASE["statements"]),
    "inputs.json": json.dumps({"inputs": CASE["inputs"]}),
    "outputs.json": json.dumps({"outputs": CASE["outputs"]}),
}
# What the SQL reads: a record under standard rules, and columns under ksqlDB's.
RECORDS = {
    "payments": PAYMENTS[0],
    "clicks": CLICK,
    "orders": '{"order_id":1,"items":[{"name":"pen"}],"tags":["new"]}',
}
STREAMS = {
    "orders": "id INT KEY, customer STRING, region STRING, amount DOUBLE",
    "payments": "order_id INT KEY, merchant STRING, amount DOUBLE",
}
ACTIVITY = 'syntax="proto3"; message Activity {string last_name=1; string activity=2;}'


def each(items):
    return pytest.mark.parametrize("item", items, ids=[item.place for item in items])


def runs_here(command):
    return not command.needs_broker and command.words[0] not in {"make", *OTHERS_TOOLS}


def test_no_example_is_of_a_kind_that_nothing_runs():
    known = {"sh", "console", "sql", *SHOWN_ONLY}
    assert [block.place for block in BLOCKS if block.language not in known] == []
    shown = [block for block in BLOCKS if block.language in SHOWN_ONLY]
    example = re.compile(r"^(\$ |(build/)?weir -.* [\"']|(SELECT|CREATE) .*;$)", re.MULTILINE)
    disguised = [block for block in shown if not block.text.startswith("weir> ")]
    assert [
        b.place for b in disguised if example.search(b.text) and "[options]" not in b.text
    ] == []
    fences = sum(len(re.findall("^ *(?:```|~~~)", page.read_text(), re.MULTILINE)) for page in RUN)
    assert fences == 2 * sum(1 + (block.output is not None) for block in BLOCKS)


def test_the_readme_lists_every_page_and_links_lead_somewhere():
    readme = (ROOT / "README.md").read_text()
    assert [page.name for page in RUN[1:] if f"(docs/{page.name})" not in readme] == []
    broken = []
    for page in RUN:
        prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.DOTALL)
        for path, anchor in re.findall(r"\]\(([^):#]*)#?([^):]*)\)", prose):
            target = page.parent / path if path else page
            anchor = "" if target.name in PAGES_NOT_RUN else anchor
            titles = re.findall("^#+ (.*)", target.read_text(), re.M) if anchor else []
            anchors = [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles]
            if not target.exists() or (anchor and anchor not in anchors):
                broken.append((page.name, path, anchor))
    assert broken == []


@pytest.mark.parametrize(
    "page", [page for page in RUN if any(map(runs_here, commands_of(page)))], ids=lambda p: p.name
)
def test_commands_give_what_the_page_shows(page, tmp_path):
    with Stage(tmp_path, broker="", registry="") as stage:
        root = authority("root")
        issue("server", root).write(tmp_path, "server")
        stage.write({**FILES, "ca.pem": root.chain_pem()})
        for command in filter(runs_here, commands_of(page)):
            if "localhost:8088" in command.text and stage.server is None:
                stage.serve("weir serve docs/examples/totals.sql --state-dir served")
            stage.run(command)


@each([command for command in COMMANDS if command.needs_broker])
def test_commands_for_a_broker_have_real_options(weir, item, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in (word for word in item.words if word.endswith(".properties")):
        (tmp_path / name).touch()
    result = weir(*item.words[1:], "--help")
    assert result.status == 0, result.stderr


@each([command for command in COMMANDS if command.words[0] == "make"])
def test_make_has_the_target(item):
    rules = "".join(path.read_text() for path in [ROOT / "Makefile", *ROOT.glob("cmd/*/*.mk")])
    assert re.search(f"^{item.words[1]}:", rules, re.MULTILINE)


def test_the_demo_gives_rows():
    recipe = re.search(r"^demo:.*\n((?:\t.*\n)+)", (ROOT / "Makefile").read_text(), re.MULTILINE)
    command = recipe[1].replace("build/weir", PROGRAM)
    rows = subprocess.check_output(command, shell=True, cwd=ROOT).splitlines()
    assert sum(json.loads(row)["n"] for row in rows) == len(PAYMENTS)


@each([block for block in BLOCKS if block.text.startswith("weir> ")])
def test_the_shell_gives_what_the_page_shows(item, monkeypatch, tmp_path):
    monkeypatch.chdir(ROOT)
    lines = item.text.splitlines()
    with contextlib.closing(Terminal("shell", env={"HOME": str(tmp_path)})) as terminal:
        terminal.until(lambda: terminal.text.endswith("weir>"))
        terminal.type("\f")
        for at, line in enumerate(lines):
            if line.startswith(("weir> ", "   -> ")):
                terminal.until(lambda at=at: terminal.lines == [*lines[:at], lines[at][:5]])
                terminal.type(line[6:] + "\r")
        terminal.until(lambda: terminal.lines == [*lines, "", "weir>"])


@each([block for block in BLOCKS if block.language == "sql"])
def test_sql_binds(weir, jsonl, tmp_path, item):
    statements = [each.strip() for each in re.findall(r"(?:'[^']*'|[^;])+", item.text.strip())]
    if not re.search("CREATE |EMIT CHANGES", item.text):
        for query in statements:
            name = re.search(r"FROM (\w+)", query)[1]
            assert weir("--from", jsonl(name, [RECORDS[name]]), query).rows
        return
    sources = [
        f"CREATE STREAM {name} ({columns}) WITH (KAFKA_TOPIC='{name}', VALUE_FORMAT='JSON')"
        for name, columns in STREAMS.items()
    ]
    statements = [re.sub("^SELECT", "EXPLAIN SELECT", each) for each in statements]
    topic = {"name": "user_activity", "valueFormat": "PROTOBUF", "valueSchema": ACTIVITY}
    case = {"name": item.place, "statements": [f"{each};" for each in sources + statements]}
    case |= {"topics": [topic], "inputs": [], "outputs": []}
    (tmp_path / "case.json").write_text(json.dumps({"tests": [case]}))
    result = weir("test", tmp_path / "case.json")
    assert result.status == 0, result.stdout + result.stderr
