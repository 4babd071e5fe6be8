"""Limits of statements, plans and functions."""

import pytest
from limiting import MIB, STREAM, Limits, capped, reading, select, statements

limit = Limits()
LIST = "Elements of a list that"


def ksql(items, end=""):
    return reading("t.json", '{"a":1}\n', "--rules=ksql", sql=f"SELECT {items} FROM t {end}")


@limit(LIST, 1_000_000, "1000000 elements")
def repeated_list(n):
    return select(f"repeat([true], {n})")


@limit(LIST, 1_000_000, "1000000 elements")
def resized_list(n):
    return select(f"list_resize([true], {n})")


@limit(LIST, 1_000_000, "1000000 elements")
def joined_lists(n):
    return select(f"list_concat(range(9), range({n - 9}))")


@limit(LIST, 1_000_000, "1000000 elements")
def flattened_lists(n):
    return select(f"flatten([range(9), range({n - 9})])")


@limit(LIST, 1_000_000, "1000000 elements", warns=True)
def ksql_series(n):
    return ksql(f"ARRAY_LENGTH(GENERATE_SERIES(a, {n})) AS n")


@limit(LIST, 1_000_000, "1000000 elements", warns=True)
def ksql_joined_arrays(n):
    return ksql(
        f"ARRAY_LENGTH(ARRAY_CONCAT(ARRAY[a], GENERATE_SERIES(CAST(2 AS BIGINT), {n}))) AS n"
    )


@limit("A text that a function makes", 64 * MIB, "64 MiB")
def aggregated_text(n):
    texts = f"unnest(list_resize([repeat('x', {n % MIB})], 65, '')) AS u(text)"
    return [f"SELECT strlen(string_agg(text, repeat('-', {MIB}))) AS n FROM {texts}"], {}


@limit("A text that a function makes", 64 * MIB, "64 MiB")
def list_as_text(n):
    return select(f"[repeat('x', {n - 2})]::VARCHAR")


@limit("Pairs of items", 100_000_000, "100000000 pairs", step=10_000)
def contained_items(n):
    # Each item of the part is found only in the last of 10,000.
    value, part = (
        "'[' || repeat('0,', 9999) || '1]'",
        f"'[' || repeat('1,', {n // 10_000 - 1}) || '1]'",
    )
    return select(f"json_contains({value}, {part})")


@limit("A JSON path", 1_000_000, "more than 1000000 values")
def wildcard_matches(n):
    return select(f"json_extract('[' || repeat('0,', {n - 1}) || '0]', '$[*]')")


@limit("A regular expression", 100_000, "100000 steps")
def pattern_steps(n):
    letters = n - 1  # The last step says that it matches.
    return select(f"regexp_matches('a', '(?:b{{1000}}){{{letters // 1000}}}c{{{letters % 1000}}}')")


@limit("A regular expression", 200_000, "200000 ranges")
def pattern_ranges(n):
    # \W counts 14: the four ranges of \w, the five around them, and a copy of those.
    return select(rf"regexp_matches('a', repeat('\W', {n // 14}) || repeat('a', {n % 14}))")


@limit("A Java date pattern", 100, "100 parts")
def java_pattern_parts(n):
    return ksql(f"FORMAT_TIMESTAMP(FROM_UNIXTIME(a), '{('Hm' * n)[:n]}') AS at")


@limit("A Java date pattern", 200_000, "does not fit the pattern", warns=True)
def java_pattern_years(n):
    return ksql(f"PARSE_TIMESTAMP('{n}-' + CAST(a AS STRING), 'u-M') IS NULL AS nothing")


@limit("The `n` or `k` of `TOPK`", 999_999, "999999")
def latest_by_offset(n):
    return ksql(f"a, LATEST_BY_OFFSET(a, {n}) AS latest", "GROUP BY a")


@limit("The width of a `bar`", 1000, "1000")
def bar_width(n):
    return select(f"bar(1, 0, 2, {n})")


@limit("Texts that `levenshtein`", 1_000_000, "1000000")
def jaccard_text(n):
    return select(f"jaccard(repeat('a', {n}), 'b')")


@limit("Texts that `levenshtein`", 100_000_000, "100000000", step=200)
def jaro_texts(n):
    return select(f"jaro_similarity(repeat('a', {n // 200}), repeat('a', 200))")


@limit("Text of a query or a statement", MIB, "with its variables written in")
def statement_with_variables(n):
    start, end = "CREATE STREAM u WITH (PATH='u.json') AS SELECT LEN('${v}') AS n", "FROM t;"
    value = "x" * (n // 2)
    filler = " " * (n - len(start.replace("${v}", value)) - len(end))
    return statements(f"{STREAM} DEFINE v = '{value}';{start}{filler}{end}")


@limit("The types in one statement", 100_000, "100000 parts")
def type_parts(n):
    fields = ",".join(f"f{at} INT" for at in range(999))
    kinds = ["wide"] * (n // 1000) + ["INT"] * (n % 1000)
    columns = ",".join(f"c{at} {kind}" for at, kind in enumerate(kinds))
    return statements(f"CREATE TYPE wide AS STRUCT<{fields}>;" + STREAM.replace("a INT", columns))


@limit("A query with its aliases", 500, "500 deep", step=2)
def bound_depth(n):
    # The last SELECT and its FROM are two levels, as is each CTE.
    count = n // 2 - 1
    chain = "".join(f", c{at} AS (FROM c{at - 1})" for at in range(1, count))
    return [f"WITH c0 AS (SELECT 1 AS a){chain} FROM c{count - 1}"], {}


@limit("A query with its aliases", 1000, "1000 steps")
def plan_steps(n):
    # Each subquery takes six steps, and the rest three with one for each further SELECT.
    subqueries = ",".join(f"(SELECT {at})" for at in range(160))
    more = n - 6 * 160 - 3
    rows = "SELECT a + 1 AS a FROM (" * more + "SELECT 1 AS a" + ")" * more
    return [f"SELECT coalesce({subqueries}) FROM ({rows})"], {}


@limit("A query with its aliases", 1_000_000, "1000000 terms", step=20_000)
def bound_terms(n):
    # A subquery counts twice. All else is under 2% of the limit.
    items = ",".join("1" * (n // 200 - 100))
    uses = ",".join(["(FROM c)"] * 100)
    return [f"WITH c AS (SELECT coalesce({items}) AS a) SELECT coalesce({uses}) AS a"], {}


test_a_limit_is_where_the_manual_says = limit.test()


@pytest.mark.parametrize(
    "use",
    ["x::VARCHAR", "x::JSON", "to_json(x)", "json_array(1, x)", "json_object('a', x)"]
    + ["x -> '$[0]'", "format('{}', x)", "concat('', x)"],
)
def test_a_list_of_shared_texts_is_refused_before_it_is_written_out(tmp_path, use):
    vast = "[repeat([repeat('x', 1000000)], 100000)]"
    refused = capped(tmp_path, [f"SELECT ({use}) IS NULL FROM (SELECT {vast} AS x)"], {})
    assert "64 MiB" in refused.error["message"]


@pytest.mark.parametrize("use", ["CAST({} AS STRING)", "TO_JSON_STRING({})"])
def test_so_it_is_under_ksqldbs_rules(tmp_path, use):
    vast = "TRANSFORM(GENERATE_SERIES(1, 100000), n => LPAD('', 1000000, 'x'))"
    done = capped(tmp_path, *ksql(f"{use.format(vast)} AS text"))
    assert done.rows == [{"TEXT": None}]


def test_a_histogram_keeps_its_first_1000_keys(tmp_path):
    lines = "".join(f'{{"g":1,"a":"{at}"}}\n' for at in range(1001))
    sql = "SELECT g, HISTOGRAM(a) AS counts FROM t GROUP BY g"
    done = capped(tmp_path, *reading("t.json", lines, "--rules=ksql", sql=sql))
    assert done.rows[-1]["COUNTS"] == {str(at): 1 for at in range(1000)}


@pytest.mark.parametrize(
    ("rules", "sql"),
    [
        ("standard", "SELECT count(*) AS n FROM t, unnest(range(size))"),
        ("standard", "SELECT count(*) AS n FROM t, unnest(range(500))"),
        ("standard", "SELECT count(*) AS n FROM t, unnest(if(size > 0, range(size), []))"),
        ("standard", "SELECT count(*) AS n FROM t, unnest(range(day, day + size, INTERVAL 1 DAY))"),
        ("standard", "SELECT count(*) AS n FROM t, range(500)"),
        ("ksql", "SELECT EXPLODE(GENERATE_SERIES(1, size)) AS i FROM t"),
    ],
)
def test_rows_that_a_series_makes_are_not_all_held_at_once(tmp_path, rules, sql):
    lines = '{"size":500,"day":"2026-01-01"}\n' * 20_000
    words = [f"--rules={rules}", *(["--to=out.json"] if rules == "ksql" else [])]
    done = capped(tmp_path, *reading("t.json", lines, *words, sql=sql), memory_bytes=100 * MIB)
    assert (done.rows[0]["n"] if done.rows else done.stats["rows_out"]) == 10_000_000


def test_a_batch_with_too_many_list_elements_is_refused_before_they_are_copied(tmp_path):
    # The 269 rows share one constant list of a million.
    sql = "SELECT len(list_transform(range(1000000), lambda x: x + a)) FROM unnest(range(269)) u(a)"
    assert "268435456" in capped(tmp_path, [sql], {}).error["message"]
