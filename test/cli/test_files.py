"""Files as they really come: every packing, encoding and layout gives the same rows."""

import codecs
import gzip
import io
import json
import struct
import zlib

import fastavro
import pytest

ROWS = [{"id": n, "name": f"Zoë 😀 {n}", "price": n + 0.5} for n in range(1, 3001)]
SCHEMA = {
    "type": "record",
    "name": "Row",
    "fields": [
        {"name": "id", "type": "long"},
        {"name": "name", "type": "string"},
        {"name": "price", "type": "double"},
    ],
}
LINES = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in ROWS)
TABLE = "id,name,price\n" + "".join("{id},{name},{price}\n".format(**row) for row in ROWS)
ALL = "SELECT * FROM data"


def zstd(data):
    """A frame of raw blocks, as RFC 8878 lays it out."""
    frame, step = b"\x28\xb5\x2f\xfd\x00\x38", 50_000
    for at in range(0, len(data), step):
        block = data[at : at + step]
        frame += (len(block) << 3 | (at + step >= len(data))).to_bytes(3, "little") + block
    return frame


def snappy(data):
    """One literal, and the checksum that Avro adds."""
    size = b"".join(bytes([len(data) >> shift & 127 | 128]) for shift in (0, 7))
    literal = b"\xf8" + (len(data) - 1).to_bytes(3, "little") + data
    return size + bytes([len(data) >> 14]) + literal + struct.pack(">I", zlib.crc32(data))


def avro(schema, *values):
    out = io.BytesIO()
    for value in values:
        fastavro.schemaless_writer(out, schema, value)
    return out.getvalue()


def container(codec, rows=ROWS):
    out = io.BytesIO()
    fastavro.writer(out, SCHEMA, rows, codec=codec, sync_interval=4000)
    return out.getvalue()


def container_packed_by(codec, pack):
    sync = b"0123456789abcdef"
    about = {"avro.schema": json.dumps(SCHEMA).encode(), "avro.codec": codec.encode()}
    blocks = [ROWS[:1000], ROWS[1000:]]
    return b"".join(
        [b"Obj\x01", avro({"type": "map", "values": "bytes"}, about), sync]
        + [avro("long", len(b)) + avro("bytes", pack(avro(SCHEMA, *b))) + sync for b in blocks]
    )


SAVINGS = {
    "plain": str.encode,
    "bom": lambda text: text.encode("utf-8-sig"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "blank lines": lambda text: ("\n" + text.replace("\n", "\n\n  \n")).encode(),
    "no last line end": lambda text: text.rstrip().encode(),
    "utf-16 le": lambda text: codecs.BOM_UTF16_LE + text.encode("utf-16-le"),
    "utf-16 be, no bom": lambda text: text.encode("utf-16-be"),
    "gzip members": lambda text: b"".join(map(gzip.compress, text.encode().partition(b"777"))),
    "zstd of utf-16": lambda text: zstd(text.encode("utf-16")),
}
FORMS = {
    **{f"json, {name}": save(LINES) for name, save in SAVINGS.items()},
    **{f"csv, {name}": save(TABLE) for name, save in SAVINGS.items()},
    "pretty": "".join(json.dumps(row, indent=2) for row in ROWS).encode(),
    "concatenated": LINES.replace("\n", "").encode(),
    "joined late": LINES.replace('}\n{"id": 2000', '}{"id": 2000').encode(),
    "array": json.dumps(ROWS).encode(),
    "pretty array": json.dumps(ROWS, indent=1).encode(),
    "tabs": TABLE.replace(",", "\t").encode(),
    "decimal commas": ("Prices\n\n" + TABLE.replace(",", ";").replace(".", ",")).encode(),
    "avro": container("null"),
    "avro deflate": container("deflate"),
    "avro snappy": container_packed_by("snappy", snappy),
    "avro zstandard": container_packed_by("zstandard", zstd),
    "gzip of avro": gzip.compress(container("null")),
}


@pytest.fixture
def saved(tmp_path):
    def save(content, name="data"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_rows(weir, saved, form):
    assert weir("--from", saved(FORMS[form]), ALL).rows == ROWS
    assert weir("--from", "-", "SELECT * FROM stdin", stdin=FORMS[form]).rows == ROWS


def test_bare_avro_needs_its_schema(weir, saved):
    data = saved(avro(SCHEMA, *ROWS))
    assert "--schema" in weir("--from", data, ALL).error["hint"]
    schema = saved(json.dumps(SCHEMA), "row.avsc")
    rows = weir("--from", data, "--schema", schema, "SELECT *, _line FROM data").rows
    assert rows == [{**row, "_line": row["id"]} for row in ROWS]


@pytest.mark.parametrize("content", [b"", b" \n", b"[]", b"a,b\n", container("null", [])])
def test_a_file_with_no_records_has_no_rows(weir, saved, content):
    assert weir("--from", saved(content), "SELECT count(*) AS n FROM data").rows == [{"n": 0}]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"PAR1\x15\x04\x15\x00\x00\x00", "Parquet"),
        (b"PK\x03\x04\x14\x00\x06\x00", "workbook"),
        (b"<!DOCTYPE html>\n<title>404</title>\n", "HTML"),
        (bytes(range(256)) * 4, "binary"),
        (LINES.encode("utf-32"), "UTF-32"),
        (gzip.compress(LINES.encode())[:-100], "gzip"),
        (container("deflate")[:-20], "cut off"),
        (container_packed_by("null", bytes)[:-1] + b"?", "sync marker"),
        (container("bzip2"), "bzip2"),
        (json.dumps(ROWS)[:-1].encode(), "before its array"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_read_is_named(weir, saved, content, cause):
    path = saved(content)
    message = weir("--from", path, "--on-error", "skip", ALL).error["message"]
    assert cause in message
    assert str(path) in message


def test_a_cut_off_line_costs_only_itself(weir, saved):
    lines = LINES.splitlines()
    for at, size in enumerate(range(1, len(lines[0]) - 1)):
        lines[100 + 60 * at] = lines[100 + 60 * at][:size]
    path = saved("\n".join(lines))
    assert "line 101" in weir("--from", path, ALL).error["message"]
    rows = weir("--from", path, "--on-error", "skip", "SELECT _line FROM data").rows
    assert [row["_line"] for row in rows] == [n for n, s in enumerate(lines, 1) if s[-1] == "}"]


def test_a_record_may_be_huge_but_has_a_limit(weir, saved):
    size = "SELECT length(a) AS n FROM data"
    rows = weir("--from", saved('{"a":"x"}\n{"a":"%s"}\n{"a":""}' % ("x" * 20_000_000)), size).rows
    assert rows == [{"n": 1}, {"n": 20_000_000}, {"n": 0}]
    unclosed = 'a,b\nx,1\n"' + ("x" * 99 + "\n") * 680_000
    message = weir("--from", saved(unclosed), size).error["message"]
    assert "line 3" in message
    assert "64 MiB" in message


def test_the_files_of_a_glob_are_matched_by_column_name(weir, saved, tmp_path):
    saved("id,price\n1,2\n", "data/a.csv")
    saved(gzip.compress(b"Price;note;id\n2,5;Zo\xeb;2\n"), "data/b.csv.gz")
    result = weir("--from", tmp_path / "data/*.csv*", "SELECT id, price, note FROM data")
    assert [tuple(row.values()) for row in result.rows] == [(1, 2.0, None), (2, 2.5, "Zoë")]
    assert "Windows-1252" in result.events("warning")[0]["message"]
    saved("{}", "data/c.json")
    assert 'c.json": it holds JSON' in weir("--from", tmp_path / "data", ALL).error["message"]
    assert "no file matches" in weir("--from", tmp_path / "data/*.tsv", ALL).error["message"]


def test_a_csv_column_widens_long_after_the_sample(weir, saved):
    path = saved("n,zip\n" + "1,12345\n" * 100_000 + "2.5,01234\n")
    rows = weir("--from", path, "SELECT sum(n) AS n, min(zip) AS zip FROM data").rows
    assert rows == [{"n": 100_002.5, "zip": "01234"}]


@pytest.mark.parametrize(
    ("cell", "option", "value"),
    [
        ("03/04/2026", ("--date-order", "dmy"), "2026-04-03"),
        ("03/04/2026", ("--date-order", "mdy"), "2026-03-04"),
        ("1.234", ("--decimal-mark", ","), 1234),
        ("1.234", ("--decimal-mark", "."), 1.234),
    ],
)
def test_an_ambiguous_cell_names_its_option(weir, saved, cell, option, value):
    path = saved(f"id;x\n1;{cell}\n")
    assert " ".join(option) in weir("--from", path, ALL).error["hint"]
    assert weir("--from", path, "SELECT id FROM data").rows == [{"id": 1}]
    assert weir("--from", path, *option, ALL).rows == [{"id": 1, "x": value}]


def test_options_override_what_is_found(weir, saved):
    path = saved("a,b,c\nx:y\n")
    options = ("--skip-lines", 1, "--delimiter", ":", "--header", "no")
    assert weir("--from", path, *options, ALL).rows == [{"column0": "x", "column1": "y"}]


@pytest.mark.parametrize(("last", "warning"), [("c,n/a", 'holds "n/a"'), ("Total,3", "line 4 of")])
def test_an_odd_row_is_kept_and_warned_of(weir, saved, last, warning):
    result = weir("--from", saved(f"name,n\na,1\nb,2\n{last}\n"), ALL)
    assert len(result.rows) == 3
    [event] = result.events("warning")
    assert warning in event["message"]


def test_a_file_of_one_cell_is_warned_of(weir, saved):
    [event] = weir("--from", saved("Not Found\n"), ALL).events("warning")
    assert '"Not Found"' in event["message"]


def test_csv_output_reads_back_the_same(weir, saved):
    rows = [{"n": -1, "s": s} for s in ["", None, " a ", 'x,"y"\r\nz', "a;b"]]
    source = saved("".join(json.dumps(row) + "\n" for row in rows))
    written = weir("--from", source, "--output", "csv", ALL).stdout
    assert weir("--from", saved(written, "data.csv"), ALL).rows == rows


def append(path, text):
    with path.open("a") as file:
        file.write(text)


def test_a_followed_file_may_start_empty_and_be_rotated(weir, saved):
    path = saved("", "data.log")
    live = weir.start("--from", path, "--follow", "SELECT n, _line FROM data")
    append(path, '{"n":1}\n{"n"')
    assert live.row() == {"n": 1, "_line": 1}
    append(path, ":2}\n")
    path.rename(path.with_suffix(".old"))
    append(path, '{"n":3}\n')
    assert live.rows(2) == [{"n": 2, "_line": 2}, {"n": 3, "_line": 1}]
    path.write_text('{"n":4}\n')
    assert live.row() == {"n": 4, "_line": 1}
    assert live.stop().rows == []


def test_a_followed_folder_takes_new_files(weir, tmp_path):
    folder = tmp_path / "data"
    folder.mkdir()
    live = weir.start("--from", folder, "--follow", ALL)
    append(folder / "b.csv", "n,s\n1,x\n")
    assert live.row() == {"n": 1, "s": "x"}
    (folder / "a.csv.gz").write_bytes(gzip.compress(b"s,n\ny,2\n"))
    assert live.row() == {"n": 2, "s": "y"}
    append(folder / "b.csv", "3,z\n")
    assert live.row() == {"n": 3, "s": "z"}
    assert live.stop().rows == []


def test_a_followed_pipe_hands_on_each_csv_row(weir):
    live = weir.start("--from", "-", "--follow", "SELECT n FROM stdin")
    for n, text in enumerate(["n,s\n0,x\n1,", "y\n"]):
        live.process.stdin.write(text.encode())
        live.process.stdin.flush()
        assert live.row() == {"n": n}
    assert live.wait().rows == []
