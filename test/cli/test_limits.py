"""Limits of types, functions, queries and files."""

import json

from limiting import KIB, MIB, STREAM, Limits, padded, reading, select, statements

limit = Limits()


@limit("Nesting of a type |", 64, "nested more than 64")
def type_depth(n):
    return select("NULL::INT" + "[]" * n)


@limit("Columns, or fields", 10_000, "10000")
def json_columns(n):
    return reading("t.json", json.dumps({f"c{at}": at for at in range(n - 2)}), sql="FROM t")


@limit("Columns, or fields", 10_000, "10000")
def csv_columns(n):
    lines = [",".join(f"{prefix}{at}" for at in range(n - 2)) for prefix in ("c", "")]
    return reading("t.csv", "\n".join(lines), sql="FROM t")


@limit("Columns, or fields", 10_000, "10000")
def selected_columns(n):
    return ["SELECT " + ",".join("1" * n)], {}


@limit("Digits of a DECIMAL", 300, "300")
def decimal_digits(n):
    return statements(STREAM.replace("INT", f"DECIMAL({n}, 2)"))


@limit("A text that a function makes", 64 * MIB, "64 MiB")
def made_text(n):
    return select(f"repeat('x', {n})")


@limit("Nesting of JSON text", 512, "512")
def json_depth(n):
    return reading("t.json", '{"a":' * n + "1" + "}" * n + "\n")


@limit("A `strftime`", 4096, "4096")
def time_format(n):
    return select(f"strftime(DATE '2026-01-01', '{'x' * n}')")


@limit("Elements of a list", 1_000_000, "1000000")
def made_list(n):
    return select(f"range({n})")


@limit("A JSON path", 512, "512")
def json_path(n):
    return select(f"json_extract('1', '${'.a' * n}')")


@limit("Times in one", 1_000_000, "1,000,000")
def made_times(n):
    return select(f"range(TIMESTAMP '1970-01-01', epoch_ms({n}000), INTERVAL 1 SECOND)")


@limit("One record of a file", 64 * MIB, "64 MiB", step=4 * MIB)
def record_size(n):
    return reading("t.json", '{"a":1}\n' + padded('{"a":2', n, "}\n"))


@limit("Files that a glob", 64, "64")
def folder_depth(n):
    return ["--from", "t/**/*.json", "FROM t"], {"t/" + "d/" * (n - 1) + "a.json": '{"a":1}\n'}


@limit("The `n` of `min`", 999_999, "999999|1000000")
def top_count(n):
    return select(f"min(1, {n})")


@limit("Bins of a `histogram`", 10_000, "10000")
def bins(n):
    return select(f"histogram(1, range({n}))")


@limit("Text of a query", MIB, "1048576")
def statement_size(n):
    return statements(padded(STREAM[:-1], n, ";"))


@limit("A file of statements", 16 * MIB, "16777216")
def script_size(n):
    return statements(padded(STREAM, n))


@limit("Brackets, calls", 200, "200")
def brackets(n):
    """The query and its item are the first two levels."""
    return ["SELECT " + "(" * (n - 2) + "1" + ")" * (n - 2)], {}


@limit("Nesting of an expression", 500, "500")
def expression_depth(n):
    return reading("t.json", '{"a":1}\n', sql="SELECT " + "+".join("a" * (n - 1)) + " FROM t")


@limit("Width of a window", 10_000, "10000|10,000")
def window_width(n):
    sql = f"SELECT count(*) FROM t GROUP BY TUMBLE(at, INTERVAL {n} YEARS)"
    return reading("t.json", '{"at":"2026-01-01 00:00:00"}\n', sql=sql)


@limit("HOP windows", 1_000_000, "1000000")
def hops(n):
    sql = (
        f"SELECT count(*) FROM t GROUP BY HOP(at, INTERVAL 1 SECOND, INTERVAL {n} SECONDS) LIMIT 1"
    )
    return reading("t.json", '{"at":"2026-01-01 00:00:00"}\n', sql=sql)


@limit("A regular expression", 64 * KIB, "65536|64 KiB")
def pattern_size(n):
    return select(f"regexp_matches('a', '{'a' * n}')")


@limit("A regular expression", 250, "250")
def pattern_depth(n):
    return select(f"regexp_matches('a', '{'(' * n}a{')' * n}')")


@limit("A regular expression", 1000, "repeats too often")
def pattern_repeats(n):
    return select(f"regexp_matches('a', 'a{{{n}}}')")


@limit("The last group", 100, "100")
def extracted_group(n):
    return select(f"regexp_extract('a', '{'(a?)' * 200}', {n})")


@limit("A width or precision", 1_000_000, "1000000")
def printed_width(n):
    return select(f"printf('%{n}d', 1)")


@limit("Texts that `levenshtein`", 1_000_000, "1000000")
def compared_text(n):
    return select(f"levenshtein(repeat('a', {n}), 'b')")


@limit("Texts that `levenshtein`", 100_000_000, "100000000", step=10_000)
def compared_texts(n):
    return select(f"levenshtein(repeat('a', {n // 10_000}), repeat('b', 10000))")


@limit("The `n` or `k` of `TOPK`", 999_999, "999999|999,999")
def top_k(n):
    sql = f"SELECT a, TOPK(a, {n}) AS top FROM t GROUP BY a"
    return reading("t.json", '{"a":1}\n', "--rules=ksql", sql=sql)


@limit("Elements given to `CUBE_EXPLODE`", 16, "16", warns=True)
def cube(n):
    """Under ksqlDB's rules, a function that fails gives NULL and a warning."""
    sql = f"SELECT CUBE_EXPLODE(ARRAY[{','.join('a' * n)}]) AS c FROM t LIMIT 1"
    return reading("t.json", '{"a":1}\n', "--rules=ksql", sql=sql)


test_a_limit_is_where_the_manual_says = limit.test()
