"""Functions with OVER, in SELECT and in QUALIFY."""

from differential.expressions import TIMELESS_KEY_KINDS, Column
from differential.writer import Rows, Select, Writer

FRAMES = [
    "<UNBOUNDED|3|1> PRECEDING AND <CURRENT ROW|CURRENT ROW|1 PRECEDING|2 FOLLOWING>",
    "<CURRENT ROW|1 FOLLOWING> AND <UNBOUNDED|2> FOLLOWING",
]


def over_call(writer: Writer, rows: Rows) -> Column:
    scope, time = rows.scope, writer.chance.choice(rows.times) if rows.times else None
    keys = [scope.key().sql for _ in range(writer.chance.choice([0, 1, 1, 2]))]
    if time and writer.maybe(0.25):
        keys.append(time)
    by = "PARTITION BY " + ", ".join(keys) if keys else ""
    by_time = time is not None and writer.maybe(0.6)
    # Any other time that came first would be taken for the event time, and make rows late.
    tied = time if by_time else scope.directed(scope.key(TIMELESS_KEY_KINDS).sql)
    total = f"{tied}, {scope.total_order()}"
    value = scope.column(1)
    frame = "ROWS BETWEEN " + scope.fill(writer.chance.choice(FRAMES), 0)
    summary = scope.filtered(scope.fill("<count|sum|min|max>(<int>)", 1))
    # DuckDB casts a default to the value's type, and weir both to one that holds either.
    fallback = "NULL" if value.kind == "decimal" else scope.leaf(value.kind, 0.5)
    if value.kind == "int":
        fallback = f"({fallback} % 100)::TINYINT"
    default = writer.chance.choice(["", ", 0", ", 2", f", 1, {fallback}"])
    end, nulls = scope.fill("<first|last>_value", 0), scope.fill("<|| IGNORE NULLS>", 0)
    choices = [
        ("row_number()", f"ORDER BY {total}", "int"),
        (scope.fill("ntile(<1|3|50>)", 0), f"ORDER BY {total}", "int"),
        (scope.fill("<rank|dense_rank>()", 0), f"ORDER BY {tied}", "int"),
        (scope.fill("<percent_rank|cume_dist>()", 0), f"ORDER BY {tied}", "real"),
        (f"lag({value.sql}{default})", f"ORDER BY {total}", value.kind),
        (f"lead({value.sql}{default})", f"ORDER BY {total}", value.kind),
        (f"{end}({value.sql}{nulls})", f"ORDER BY {total} {frame}", value.kind),
        (summary, f"ORDER BY {total} {frame}", "int"),
        (summary, writer.chance.choice(["", f"ORDER BY {tied}"]), "int"),
    ]
    if time:
        span = f"RANGE BETWEEN {writer.ticks(0, 1, 5)} PRECEDING AND CURRENT ROW"
        choices.append((summary, f"ORDER BY {time} {span}", "int"))
    call, order, kind = writer.chance.choice(choices)
    return Column(f"{call} OVER ({by} {order})", kind)


def over(writer: Writer, rows: Rows) -> Select:
    calls = [over_call(writer, rows) for _ in range(writer.chance.choice([1, 1, 2, 3]))]
    tail = writer.where(rows)
    if writer.maybe(0.4):
        call = over_call(writer, rows)
        tail += f" QUALIFY {call.sql} {'<= 3' if call.kind == 'int' else 'IS NOT NULL'}"
    return writer.carry(rows, tail, [*calls, rows.scope.column(0), rows.scope.column(0)])
