"""ksqlDB's functions: the manual's examples, and Java's own answers for patterns and URLs."""

import json
import random
import re
import subprocess
from pathlib import Path

import pytest
from program import ROOT


def select(weir, tmp_path, items, rows):
    source = tmp_path / "t.ndjson"
    source.write_text("".join(json.dumps(row) + "\n" for row in rows))
    text_columns = [
        f"--column={name}=VARCHAR" for name, value in rows[0].items() if isinstance(value, str)
    ]
    done = weir("--from", source, "--rules", "ksql", *text_columns, f"SELECT {items} FROM t")
    return [list(json.loads(line).values()) for line in done.stdout.split("\n") if line]


def test_each_example_gives_what_the_manual_says(weir, tmp_path):
    page = (ROOT / "docs/ksql-functions.md").read_text()
    scalars, tables = (
        [
            (e.replace("\\|", "|"), g)
            for e, g in re.findall(r"\| `([^`]*)` \| `([^`]*)` \|$", part, re.MULTILINE)
        ]
        for part in page.split("## Table functions")
    )
    assert len(scalars) > 140
    assert len(tables) == 2
    items = ", ".join(f"IFNULL(CAST(({example}) AS STRING), 'NULL')" for example, _ in scalars)
    [values] = select(weir, tmp_path, items, [{"n": 1}])
    assert [
        (example, value) for (example, _), value in zip(scalars, values, strict=True)
    ] == scalars
    for example, gives in tables:
        assert [value for [value] in select(weir, tmp_path, example, [{"n": 1}])] == json.loads(
            gives
        )


PATTERNS = [
    "yyyy-MM-dd'T'HH:mm:ss.SSSXXX",
    "yyyyMMddHHmmssSSSZ",
    "EEE, d MMM uuuu H:m:s x",
    "EEEE MMMM dd yyyy G hh:mm a O",
    "yy/M/d kk.mm.ss.SSSSSS OOOO",
    "yyyy-DDD KK:mm a VV",
    "YYYY-'W'ww-e HH 'o''clock'",
    "yyyy-MM-dd[ HH:mm[:ss]] ZZZZZ",
    "ppd LLL y A xxx",
    "g N X",
]
WRITTEN_ONLY = [
    "QQQ QQQQ q W c ccc MMMMM EEEEE GGGG n D DD ''",
    "z zzzz",
    "yyy yyyyy XX XXXX xxxxx ZZZZ",
]
ZONES = [
    "UTC",
    "+05:30",
    "-03:00",
    "America/Chicago",
    "Europe/Oslo",
    "Australia/Sydney",
    "Asia/Tokyo",
]
URL_PIECES = [
    "http:",
    "//",
    "//",
    "a.example",
    "10.0.0.1",
    "[::1]",
    "b_c",
    "me@",
    ":81",
    ":",
    "/",
    "/x%20y",
    "?",
]
URL_PIECES += ["k=v&", "#", "top", "%", "%C3%A9", "é", " ", "+", "1", ".", "-", "[", "|"]


def pattern_questions(rng):
    for _ in range(1500):
        pattern = rng.choice(PATTERNS + WRITTEN_ONLY)
        yield {
            "ms": rng.randrange(10**12, 2 * 10**12),
            "pattern": pattern,
            "zone": rng.choice(ZONES),
        }


@pytest.fixture(scope="module")
def java():
    """Questions, each with the answers of the JDK's classes."""
    rng = random.Random(7)
    times = list(pattern_questions(rng))
    urls = [
        {"url": start + "".join(rng.choices(URL_PIECES, k=rng.randint(1, 5)))}
        for start in ["", "ftp://"] * 2000
    ]
    lines = "".join("\t".join(map(str, question.values())) + "\n" for question in times + urls)
    oracle = Path(__file__).with_name("JavaAnswers.java")
    printed = subprocess.check_output(
        ["java", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Dfile.encoding=UTF-8", oracle],
        input=lines,
        text=True,
    )
    answers = [
        [None if part == "\\N" else part for part in line.split("\t")]
        for line in printed.splitlines()
    ]
    return list(zip(times + urls, answers, strict=True))


def disagreements(weir, tmp_path, items, cases):
    ours = select(weir, tmp_path, items, [question for question, _ in cases])
    return [
        (question, theirs, own)
        for (question, theirs), own in zip(cases, ours, strict=True)
        if own != theirs
    ]


def test_times_are_written_as_java_writes_them(weir, tmp_path, java):
    cases = [(question, answers[:1]) for question, answers in java if "ms" in question]
    assert disagreements(weir, tmp_path, "TIMESTAMPTOSTRING(ms, pattern, zone)", cases) == []


def test_times_are_read_as_java_reads_them(weir, tmp_path, java):
    cases = [
        ({**q, "text": answers[0]}, answers[1:])
        for q, answers in java
        if q.get("pattern") in PATTERNS
    ]
    assert all(answers != [None] for _, answers in cases)
    assert (
        disagreements(
            weir, tmp_path, "CAST(STRINGTOTIMESTAMP(text, pattern, zone) AS STRING)", cases
        )
        == []
    )


def test_urls_are_divided_as_java_divides_them(weir, tmp_path, java):
    parts = ["PROTOCOL", "HOST", "PORT", "PATH", "QUERY", "FRAGMENT"]
    items = [f"CAST(URL_EXTRACT_{part}(url) AS STRING)" for part in parts] + [
        "URL_ENCODE_PARAM(url)"
    ]
    cases = [(question, answers) for question, answers in java if "url" in question]
    assert sum(answers[1] is not None for _, answers in cases) > 20
    assert disagreements(weir, tmp_path, ", ".join(items), cases) == []
