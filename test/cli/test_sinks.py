"""--to with a file, and no checkpoint."""

import json

import fastavro
import pytest

ROWS = [{"id": 1, "name": "a,b", "kg": 1.5}, {"id": 2, "name": None, "kg": 2.0}]


def test_a_files_ending_chooses_its_format(weir, jsonl, tmp_path):
    source = jsonl("t", ROWS)
    for name in ("out.json", "out.csv", "out.tsv", "out.avro"):
        assert weir("--from", source, "--to", tmp_path / name, "SELECT * FROM t").stdout == ""
    assert [json.loads(line) for line in (tmp_path / "out.json").open()] == ROWS
    assert (tmp_path / "out.csv").read_text() == 'id,name,kg\n1,"a,b",1.5\n2,,2.0\n'
    assert (tmp_path / "out.tsv").read_text() == 'id\tname\tkg\n1\t"a,b"\t1.5\n2\t\t2.0\n'
    assert weir("--from", tmp_path / "out.tsv", "FROM out").rows == ROWS
    with (tmp_path / "out.avro").open("rb") as file:
        assert list(fastavro.reader(file)) == ROWS


def test_output_overrides_the_ending(weir, jsonl, tmp_path):
    out = tmp_path / "out.json"
    weir("--from", jsonl("t", ROWS), "--to", f"file://{out}", "--output", "csv", "SELECT id FROM t")
    assert out.read_text() == "id\n1\n2\n"


def test_a_bounded_query_replaces_the_file_but_a_mistake_leaves_it(weir, jsonl, tmp_path):
    source, out = jsonl("t", ROWS), tmp_path / "out.json"
    out.write_text("older\n")
    assert weir("--from", source, "--to", out, "SELECT nothing FROM t").status == 2
    assert out.read_text() == "older\n"
    assert weir("--from", source, "--to", out, "SELECT id FROM t").status == 0
    assert out.read_text() == '{"id":1}\n{"id":2}\n'


def test_following_adds_to_the_file_under_one_header_and_warns(weir, jsonl, tmp_path):
    source, out = jsonl("t", ROWS), tmp_path / "out.csv"
    for _ in range(2):
        done = weir("--from", source, "--follow", "--to", out, "SELECT id FROM t LIMIT 2")
        assert "a restart repeats rows" in done.events("warning")[0]["message"]
    assert out.read_text() == "id\n1\n2\n1\n2\n"
    other = weir("--from", source, "--follow", "--to", out, "SELECT kg FROM t LIMIT 2")
    assert "has other columns" in other.error["message"]
    assert out.read_text() == "id\n1\n2\n1\n2\n"


def test_an_avro_file_with_no_rows_still_has_its_schema(weir, jsonl, tmp_path):
    out = tmp_path / "out.avro"
    weir("--from", jsonl("t", ROWS), "--to", out, "SELECT id FROM t WHERE id > 5")
    with out.open("rb") as file:
        reader = fastavro.reader(file)
        assert [field["name"] for field in reader.writer_schema["fields"]] == ["id"]
        assert list(reader) == []


def test_the_source_is_never_the_sink(weir, jsonl):
    source = jsonl("t", ROWS)
    before = source.read_text()
    assert (
        "also reads" in weir("--from", source, "--to", source, "SELECT 1 FROM t").error["message"]
    )
    assert source.read_text() == before


@pytest.mark.parametrize(
    ("options", "said"),
    [
        (["--to", "s3://user:secret@bucket/x"], "cannot write to s3://"),
        (["--to", "out.json.gz"], "does not compress"),
        (["--to", "kafka://localhost:1"], "sink names no topic"),
        (["--to", "kafka://localhost:1/x", "--output", "avro"], "need a registry"),
        (["--to", "kafka://localhost:1/x", "--output", "table"], "cannot hold a table"),
        (["--to", "kafka://localhost:1/x", "--late-to", "kafka://localhost:2/y"], "different"),
        (["--follow", "--stream=s=kafka://localhost:1/x", "--to=kafka://localhost:1/x"], "its own"),
        (["--partitions", "3"], "describe a topic"),
        (["--job", "two words"], "letters, digits"),
        (["--to-X", "acks"], "--to-X"),
    ],
)
def test_mistakes_in_the_sinks_options(weir, jsonl, options, said):
    done = weir("--from", jsonl("t", ROWS), *options, "SELECT id FROM t")
    assert (done.status, said in done.stderr, "secret" in done.stderr) == (2, True, False)
