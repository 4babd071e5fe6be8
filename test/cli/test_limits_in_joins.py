"""A LIMIT ends the reading that leads to it, and no other."""

import datetime

import pytest

ROWS = 3000
NEAR = "ON x.k = y.k AND y.ts BETWEEN x.ts AND x.ts + INTERVAL 1 SECOND"


@pytest.fixture(params=[[], ["--watermark-delay", "1s"]], ids=["in_turn", "side_by_side"])
def count(request, weir, jsonl):
    start = datetime.datetime(2026, 1, 1)
    rows = [{"k": n, "ts": str(start + datetime.timedelta(seconds=n))} for n in range(ROWS)]
    sources = ["--from", jsonl("a", rows), "--stream", f"b={jsonl('b', rows)}"]

    def run(relation):
        options = [*request.param, "--workers", "3", "--chunk-bytes", "1024"]
        result = weir(*sources, *options, f"SELECT count(*) AS n FROM {relation}")
        return [row["n"] for row in result.rows]

    return run


def test_the_other_side_of_a_join_is_read_to_its_end(count):
    assert count(f"(FROM a LIMIT 10) x JOIN b y {NEAR}") == [10]
    assert count(f"(FROM a LIMIT 10) x RIGHT JOIN b y {NEAR}") == [ROWS]
    assert count(f"a x LEFT JOIN (FROM b LIMIT 10) y {NEAR}") == [ROWS]
    assert count(f"(FROM a LIMIT 10) x FULL JOIN (FROM b LIMIT 500) y {NEAR}") == [500]


@pytest.mark.parametrize("limit", [0, 7])
def test_what_follows_a_limit_on_a_join_finishes_once(count, limit):
    assert count(f"(SELECT y.ts FROM a x JOIN b y {NEAR} LIMIT {limit})") == [limit]
