"""Container files written by fastavro: random schemas, and schemas that change between files."""

import datetime
import decimal
import io
import json
import random
import uuid

import fastavro
import pytest

EPOCH = datetime.datetime(1970, 1, 1)
MICROSECOND = datetime.timedelta(microseconds=1)


def record(*fields, name="R"):
    members = [{"name": each[0], "type": each[1], **dict(*each[2:])} for each in fields]
    return {"type": "record", "name": name, "fields": members}


def write(path, schema, rows):
    with path.open("wb") as file:
        fastavro.writer(file, schema, rows)
    return path


def same(value):
    return value, value


def trimmed(moment):
    text = str(moment)
    return text.rstrip("0") if "." in text else text


class Maker:
    """Makes a type: its schema, and a function that draws (a value, what weir prints for it)."""

    def __init__(self, seed):
        self.chance, self.names = random.Random(seed), 0

    def name(self):
        self.names += 1
        return f"N{self.names}"

    def integer(self, bits):
        return self.chance.randrange(-(2**bits), 2**bits) >> self.chance.randrange(bits)

    def text(self):
        return "".join(self.chance.choices('abc "\\\n\0é☃😀', k=self.chance.choice([0, 3, 9, 80])))

    def blob(self, size):
        data = bytes(self.chance.choices(b"az\x00\x80\xff", k=size))
        return data, "".join(chr(b) if chr(b) in "az" else f"\\x{b:02X}" for b in data)

    def timestamp(self, unit_us):
        count = self.integer(54) // unit_us
        return count, trimmed(EPOCH + count * unit_us * MICROSECOND)

    def time(self, unit_us):
        count = self.chance.randrange(86_400_000_000 // unit_us)
        return count, trimmed((EPOCH + count * unit_us * MICROSECOND).time())

    def date(self):
        days = self.integer(18)
        return days, str((EPOCH + datetime.timedelta(days)).date())

    def decimal(self, kind):
        digits = self.chance.choice([1, 9, 18, 19, 38, 60])
        scale = self.chance.randrange(digits + 1)
        schema = {"type": kind, "logicalType": "decimal", "precision": digits, "scale": scale}
        if kind == "fixed":
            schema |= {"name": self.name(), "size": 30}

        def draw():
            unscaled = self.chance.randrange(1 - 10**digits, 10**digits)
            return unscaled.to_bytes(30, signed=True), decimal.Decimal(f"{unscaled}e-{scale}")

        return schema, draw

    def scalar(self):
        def logical(kind, name, draw):
            return {"type": kind, "logicalType": name}, draw

        chance = self.chance
        return chance.choice(
            [
                ("boolean", lambda: same(chance.random() < 0.5)),
                ("int", lambda: same(self.integer(31))),
                ("long", lambda: same(self.integer(63))),
                ("float", lambda: same(chance.randrange(-999, 999) / 8)),
                ("double", lambda: (x := chance.gauss(0, 1e9), decimal.Decimal(repr(x)))),
                ("string", lambda: same(self.text())),
                ("bytes", lambda: self.blob(chance.choice([0, 5, 70]))),
                ({"type": "fixed", "name": self.name(), "size": 3}, lambda: self.blob(3)),
                (
                    {"type": "enum", "name": self.name(), "symbols": [f"s{n}" for n in range(70)]},
                    lambda: same(f"s{chance.randrange(70)}"),
                ),
                logical(
                    "string", "uuid", lambda: same(str(uuid.UUID(int=chance.getrandbits(128))))
                ),
                logical("int", "date", self.date),
                logical("int", "time-millis", lambda: self.time(1000)),
                logical("long", "time-micros", lambda: self.time(1)),
                logical("long", "timestamp-millis", lambda: self.timestamp(1000)),
                logical("long", "local-timestamp-micros", lambda: self.timestamp(1)),
                self.decimal("bytes"),
                self.decimal("fixed"),
            ]
        )

    def record(self, depth):
        fields = {f"f{at}": self.any(depth) for at in range(self.chance.randint(1, 7))}

        def draw():
            drawn = {name: field[1]() for name, field in fields.items()}
            return tuple({name: pair[side] for name, pair in drawn.items()} for side in (0, 1))

        members = [(name, field[0]) for name, field in fields.items()]
        return record(*members, name=self.name()), draw

    def collection(self, depth):
        items, draw_item = self.any(depth)
        keyed = self.chance.random() < 0.5

        def draw():
            pairs = [draw_item() for _ in range(self.chance.choice([0, 1, 4]))]
            sides = [[pair[side] for pair in pairs] for side in (0, 1)]
            return [{f"k{n}": v for n, v in enumerate(side)} for side in sides] if keyed else sides

        return {"type": "map", "values": items} if keyed else {
            "type": "array",
            "items": items,
        }, draw

    def wide_union(self, depth):
        first, second = self.record(depth), self.record(depth)
        branches = {first[0]["name"]: first, second[0]["name"]: second}
        branches["string"] = ("string", lambda: same(self.text()))

        def draw():
            label = self.chance.choice(list(branches))
            value, shown = branches[label][1]()
            return (label, value), dict.fromkeys(branches) | {label: shown}

        return [branch[0] for branch in branches.values()], draw

    def any(self, depth):
        nested = depth > 0 and self.chance.random() < 0.45
        kinds = [self.record, self.collection, self.collection, self.wide_union]
        schema, draw = self.chance.choice(kinds)(depth - 1) if nested else self.scalar()
        if self.chance.random() < 0.6:
            return schema, draw
        branches = schema if isinstance(schema, list) else [schema]
        branches.insert(self.chance.randint(0, len(branches)), "null")
        return branches, lambda: same(None) if self.chance.random() < 0.3 else draw()


def exact_rows(result):
    assert result.status == 0, result.stderr
    return [json.loads(line, parse_float=decimal.Decimal) for line in result.stdout.splitlines()]


@pytest.mark.parametrize("seed", range(25))
def test_random_schemas_read_back_whole_and_in_part(weir, tmp_path, seed):
    maker = Maker(seed)
    schema, draw = maker.record(3)
    written, expected = zip(*(draw() for _ in range(300)), strict=True)
    path = write(tmp_path / "t.avro", schema, written)
    assert exact_rows(weir("--from", path, "SELECT * FROM t")) == list(expected)
    name = maker.chance.choice(schema["fields"])["name"]
    part = exact_rows(weir("--from", path, f"SELECT {name} FROM t"))
    assert part == [{name: row[name]} for row in expected]


FIRST = record(("id", "int"), ("cust", "string"), ("at", record(("x", "float"), name="P")))
LATEST = record(
    ("id", "long"),
    ("customer", "string", {"aliases": ["cust"]}),
    ("at", record(("x", "double"), ("y", "double", {"default": 0.5}), name="P")),
    ("tags", {"type": "array", "items": "string"}, {"default": ["none"]}),
)


def test_files_of_several_versions_read_as_the_latest_schema_resolves_them(weir, tmp_path):
    (folder := tmp_path / "t").mkdir()
    write(folder / "1.avro", FIRST, [{"id": 1, "cust": "a", "at": {"x": 0.25}}])
    row = {"id": 2**40, "customer": "b", "at": {"x": 0.1, "y": 2.0}, "tags": []}
    write(folder / "2.avro", LATEST, [row])
    files = [io.BytesIO(path.read_bytes()) for path in sorted(folder.iterdir())]
    expected = [row for file in files for row in fastavro.reader(file, LATEST)]
    assert weir("--from", folder, "SELECT * FROM t").rows == expected


def test_unions_and_recursion_can_be_queried(weir, tmp_path):
    schema = record(("v", ["null", "long", "string"]), ("next", ["null", "R"]))
    rows = [{"v": 2, "next": {"v": "deep", "next": None}}, {"v": "x", "next": None}]
    path = write(tmp_path / "t.avro", schema, rows)
    assert weir("--from", path, "SELECT v.long AS n, v.string AS s, next FROM t").rows == [
        {"n": 2, "s": None, "next": {"v": "deep", "next": None}},
        {"n": None, "s": "x", "next": None},
    ]


def test_a_declared_column_converts_or_names_the_record(weir, tmp_path):
    path = write(tmp_path / "t.avro", record(("n", "string")), [{"n": "12"}, {"n": "1.5"}])
    query = ("--from", path, "--column", "n=BIGINT", "SELECT n + 1 AS m FROM t")
    assert weir(*query, "--on-error", "skip").rows == [{"m": 13}]
    message = weir(*query).error["message"]
    assert 'field "n"' in message and "1.5" in message


def test_a_schema_file_is_the_reader_of_a_container(weir, tmp_path):
    path = write(tmp_path / "t.avro", FIRST, [{"id": 1, "cust": "a", "at": {"x": 0.25}}])
    (reader := tmp_path / "latest.avsc").write_text(json.dumps(LATEST))
    expected = list(fastavro.reader(io.BytesIO(path.read_bytes()), LATEST))
    assert weir("--from", path, "--schema", reader, "SELECT * FROM t").rows == expected


def written_as_avro(weir, tmp_path, source, query):
    """The file, and fastavro's reading of it."""
    path = tmp_path / "out.avro"
    result = weir("--from", source, "--to", path, "--output", "avro", query)
    assert result.status == 0, result.stderr
    with path.open("rb") as file:
        return path, list(fastavro.reader(file))


@pytest.mark.parametrize("seed", range(8))
def test_random_rows_are_written_as_they_were_read(weir, tmp_path, seed):
    schema, draw = Maker(seed).record(3)
    written, expected = zip(*(draw() for _ in range(100)), strict=True)
    source = write(tmp_path / "t.avro", schema, written)
    path, theirs = written_as_avro(weir, tmp_path, source, "SELECT * FROM t")
    assert len(theirs) == len(expected)
    assert exact_rows(weir("--from", path, "SELECT * FROM out")) == list(expected)


def test_fastavro_reads_each_type_that_is_written(weir, tmp_path, jsonl):
    query = """SELECT 1::TINYINT AS "1st", sum(n), 2 AS "sum-n-", -1.50::DECIMAL(5,2) AS price,
        0.5::FLOAT AS half, DATE '1969-12-31' AS day, TIME '01:02:03.000004' AS clock,
        TIMESTAMP '2026-01-02 03:04:05.000006' AS moment, INTERVAL 90 MINUTE AS span,
        'é'::VARCHAR AS text, '\\xFF'::BLOB AS blob, '[1]'::JSON AS json, NULL AS nothing,
        [{'a': 1}, NULL] AS list, MAP(['k'], [true]) AS map, MAP([7], ['v']) AS pairs FROM t"""
    _, rows = written_as_avro(weir, tmp_path, jsonl("t", [{"n": 2**62}] * 4), query)
    moment = datetime.datetime(2026, 1, 2, 3, 4, 5, 6, datetime.UTC)
    assert rows == [
        {
            "_1st": 1,
            "sum_n_": 2**64,
            "sum_n__2": 2,
            "price": decimal.Decimal("-1.50"),
            "half": 0.5,
            "day": datetime.date(1969, 12, 31),
            "clock": datetime.time(1, 2, 3, 4),
            "moment": moment,
            "span": "01:30:00",
            "text": "é",
            "blob": b"\xff",
            "json": "[1]",
            "nothing": None,
            "list": [{"a": 1}, None],
            "map": {"k": True},
            "pairs": [{"key": 7, "value": "v"}],
        }
    ]


def test_a_huge_block_goes_through_in_parts_that_keep_their_order(weir, tmp_path):
    """Each run of equal times is longer than a part."""
    path, run, sync = tmp_path / "t.avro", 270_000, b"0123456789abcdef"
    with path.open("wb") as file:
        fastavro.writer(file, record(("s", "int")), [], sync_marker=sync)
        for seconds in ([1] * run + [21] * run + [2], [3, 41]):
            fastavro.schemaless_writer(file, "long", len(seconds))
            fastavro.schemaless_writer(file, "bytes", bytes(2 * each for each in seconds))
            file.write(sync)

    def ask(sql, *words):
        return weir("--from", path, "--workers", 2, *words, sql)

    sql = "SELECT count(*) AS n FROM t GROUP BY TUMBLE(to_timestamp(s), INTERVAL 10 SECOND)"
    windows = ask(sql, "--watermark-delay", "1s")
    assert windows.rows == [{"n": run}, {"n": run}, {"n": 1}]
    assert (windows.stats["rows_in"], windows.stats["late_dropped"]) == (2 * run + 3, 2)
    assert ask(f"SELECT s FROM t LIMIT 2 OFFSET {run - 1}").rows == [{"s": 1}, {"s": 21}]
    failed = ask("SELECT s FROM t WHERE (s * 10)::TINYINT > 10")
    assert f"line {run + 1}:" in failed.error["message"]
