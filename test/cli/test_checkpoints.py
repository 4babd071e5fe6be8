"""Stopping and resuming with --checkpoint, over files."""

import gzip
import json
import random
import resource
import shutil
import signal
import struct
import subprocess
import time
from pathlib import Path

import fastavro
import pytest
from program import PATIENCE_S, checked, environment
from window_model import stamp

SAMPLES = Path(__file__).parent / "checkpoints"
TOTALS = "SELECT k, count(*) AS n, sum(v) AS total FROM t GROUP BY k"


def events(first, end):
    chance = random.Random(first)
    return [
        {"id": i, "k": f"k{chance.randrange(7)}", "v": chance.randrange(100), "ts": stamp(i)}
        for i in range(first, end)
    ]


def lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def append(path, records):
    with path.open("a") as file:
        file.write(lines(records))


def read(path):
    text = path.read_text() if path.exists() else ""
    return [json.loads(line) for line in text.split("\n")[:-1]]


def until(condition):
    deadline = time.monotonic() + PATIENCE_S
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def contents(folder):
    return {p.name: (p.read_bytes(), p.stat().st_mtime_ns) for p in folder.iterdir()}


class Job:
    """One command over t.ndjson, with its checkpoint and its sink."""

    def __init__(self, weir, folder):
        self.weir, self.source = weir, folder / "t.ndjson"
        self.out, self.checkpoint = folder / "out.json", folder / "checkpoint"

    def words(self, sql, *options):
        ours = ["--from", self.source, "--to", self.out, "--checkpoint", self.checkpoint]
        return [*ours, *options, sql]

    def run(self, sql, *options):
        return self.weir(*self.words(sql, *options))

    def start(self, sql, *options):
        return self.weir.start(*self.words(sql, "--follow", "--commit-interval", "20ms", *options))

    def state(self):
        done = self.weir("state", self.checkpoint)
        return json.loads(done.stdout) if done.status == 0 else {}

    def follow(self, sql, rows_in, *options, by=signal.SIGTERM):
        """Runs until so many records have been committed in all."""
        live = self.start(sql, *options)
        until(lambda: live.process.poll() is not None or self.state().get("rows_in") == rows_in)
        done = live.stop(by) if live.process.poll() is None else live.wait()
        assert done.status == (0 if by == signal.SIGTERM else -by), done.stderr
        return done


@pytest.fixture
def job(weir, tmp_path):
    return Job(weir, tmp_path)


WINDOW = "TUMBLE(ts, INTERVAL 1 MINUTE)"
QUERIES = {
    "filter": "SELECT id, k FROM t WHERE v > 20",
    "groups": "SELECT k, count(DISTINCT v) AS n, list(id) AS ids FROM t GROUP BY k",
    "tumble": f"SELECT k, {WINDOW} AS w, median(v) AS m FROM t GROUP BY ALL",
    "hop": "SELECT HOP(ts, INTERVAL 20 SECONDS, INTERVAL 1 MINUTE) AS w, max(v) FROM t GROUP BY w",
    "session": "SELECT k, SESSION(ts, INTERVAL 9 SECONDS) AS w, count(*) FROM t GROUP BY ALL",
    "distinct": "SELECT DISTINCT k, v FROM t",
    "sort": "SELECT id FROM t ORDER BY v DESC, id",
    "limit": "SELECT id FROM t LIMIT 400 OFFSET 150",
    "over": "SELECT id, lag(v) OVER w, sum(v) OVER w FROM t "
    "WINDOW w AS (PARTITION BY k ORDER BY ts)",
    "interval": "SELECT a.id, b.id AS other FROM t a LEFT JOIN t b ON a.k = b.k "
    "AND b.ts BETWEEN a.ts + INTERVAL 1 SECOND AND a.ts + INTERVAL 5 SECONDS",
    "lookup": "SELECT id, name FROM t JOIN names USING (k)",
}


@pytest.mark.parametrize("timed", [[], ["--watermark-delay", "2s"]], ids=["batch", "timed"])
@pytest.mark.parametrize("name", QUERIES)
def test_every_operator_goes_on_from_its_last_commit(job, jsonl, name, timed):
    names = jsonl("names", [{"k": f"k{i}", "name": f"n{i}"} for i in range(5)])
    options = [*timed, "--table", f"names={names}", "--chunk-bytes", 700]
    text = lines(events(0, 600))
    job.source.write_text(text)
    expected = job.weir("--from", job.source, *options, QUERIES[name]).rows
    # A record that is spoiled stops the run, and the next run finds it mended.
    for spoiled in (170, 330, 520):
        job.source.write_text(text.replace(f'{{"id": {spoiled},', f'{{"id": {spoiled};'))
        failed = job.run(QUERIES[name], *options, "--commit-interval", "1ms", "--workers", 1)
        assert failed.error["message"].count(f"line {spoiled + 1}") == 1
    job.source.write_text(text)
    assert job.run(QUERIES[name], *options).status == 0
    found = read(job.out)
    if name == "interval":
        found, expected = (sorted(rows, key=str) for rows in (found, expected))
    assert found == expected


def test_a_tables_bad_records_are_kept_once(job, jsonl):
    dead, names = job.out.with_name("dead"), [{"k": "k1", "name": "a"}, '{"k": oops}']
    for start, added in enumerate([[], [], ['{"k": oops}', '{"k": again}'], []]):
        names += added
        append(job.source, events(start, start + 1))
        options = ["--table", f"names={jsonl('names', names)}", "--dead-letter", dead]
        done = job.run("SELECT id, name FROM t LEFT JOIN names USING (k)", *options)
        assert done.stats["bad_records"] == len(names) - 1
        assert [letter["record"] for letter in read(dead)] == names[1:]
    assert len(read(job.out)) == 4


def test_kills_at_any_moment_lose_and_repeat_nothing(job):
    sql = f"SELECT k, {WINDOW} AS w, sum(v) AS total FROM t GROUP BY ALL"
    side = {name: job.out.with_name(name) for name in ("dead", "late")}
    options = ["--dead-letter", side["dead"], "--late-to", side["late"], "--chunk-bytes", 512]
    chance, count = random.Random(1), 0
    for wave in range(12):
        append(job.source, [*events(wave * 200, wave * 200 + 200), "bad", events(0, 1)[0]])
        count += 202
        live = job.start(sql, *options)
        time.sleep(chance.random() * 0.15)
        live.stop(signal.SIGKILL)
    job.follow(sql, count, *options)
    whole = job.weir("--from", job.source, "--on-error", "skip", "--watermark-delay", "5s", sql)
    assert read(job.out) == [row for row in whole.rows if row["w"] < stamp(2340)]
    assert [letter["line"] for letter in read(side["dead"])] == list(range(201, count, 202))
    assert len(read(side["late"])) == 12


def test_an_unwindowed_group_keeps_its_totals(job):
    append(job.source, events(0, 100))
    job.follow(TOTALS, 100)
    append(job.source, events(100, 150))
    job.follow(TOTALS, 150)
    latest = {row["k"]: row for row in read(job.out)}
    assert sorted(latest.values(), key=str) == job.weir("--from", job.source, TOTALS).rows


def test_a_finished_job_with_no_state_takes_what_is_new(job):
    for end in (10, 10, 25):
        job.source.write_text(lines({"id": i} for i in range(end)))
        assert job.run("SELECT id FROM t").status == 0
        assert read(job.out) == [{"id": i} for i in range(end)]


def test_a_finished_job_with_state_says_so_and_changes_nothing(job):
    append(job.source, events(0, 50))
    assert job.run(TOTALS).status == 0
    append(job.source, events(50, 60))
    before = job.out.read_text(), contents(job.checkpoint)
    again = job.run(TOTALS)
    assert again.status == 0
    assert "already given its whole answer" in again.events("warning")[0]["message"]
    assert (job.out.read_text(), contents(job.checkpoint)) == before


def test_an_idle_job_writes_nothing_not_even_on_restart(job):
    append(job.source, events(0, 50))
    job.follow(TOTALS, 50)
    before = contents(job.checkpoint), job.out.stat().st_mtime_ns
    live = job.start(TOTALS, "--progress-interval", "50ms")
    for _ in range(6):
        live.event("progress")
    assert live.stop().status == 0
    assert (contents(job.checkpoint), job.out.stat().st_mtime_ns) == before


def test_a_changed_where_and_an_added_column_keep_the_state(job):
    append(job.source, [{"k": "a", "v": 1, "ok": False}] * 3)
    job.follow(TOTALS, 3)
    append(job.source, [{"k": "a", "v": 10, "ok": True}, {"k": "a", "v": 100, "ok": False}])
    edited = "SELECT k, upper(k) AS big, count(*) AS n, sum(v) AS total FROM t WHERE ok GROUP BY k"
    job.follow(edited, 5)
    assert read(job.out)[-1] == {"k": "a", "big": "A", "n": 4, "total": 13}


@pytest.mark.parametrize(
    ("other", "said"),
    [
        ("SELECT k, count(*) AS n, sum(id) AS total FROM t GROUP BY k", "in another way"),
        ("SELECT k, count(*) AS n, max(v) AS total FROM t GROUP BY k", "in another way"),
        ("SELECT v AS k, count(*) AS n, sum(v) AS total FROM t GROUP BY v", "in another way"),
        ("SELECT k, count(*) + 1 AS n, sum(v) AS total FROM t GROUP BY k", "gives a column"),
        ("SELECT k FROM t", "in another way"),
    ],
)
def test_another_query_is_refused(job, other, said):
    append(job.source, events(0, 20))
    job.follow(TOTALS, 20)
    before = contents(job.checkpoint), job.out.read_text()
    error = job.run(other, "--follow").error
    assert "belongs to another query" in error["message"]
    assert said in error["message"]
    assert "new folder" in error["hint"]
    assert (contents(job.checkpoint), job.out.read_text()) == before


def test_another_source_sink_or_name_is_refused(job):
    append(job.source, events(0, 5))
    job.run("SELECT id FROM t", "--job", "first")
    assert 'belongs to job "first"' in job.run("SELECT id FROM t", "--job", "x").error["message"]
    job.out = job.out.with_name("elsewhere.json")
    assert 'writes to "out.json"' in job.run("SELECT id FROM t").error["message"]
    job.out = job.out.with_name("out.json")
    job.source = job.source.rename(job.source.with_name("u.ndjson"))
    assert 'reads "t"' in job.run("SELECT id FROM u").error["message"]


def test_columns_are_pinned_whatever_the_source_holds_later(job):
    append(job.source, [{"v": 1.5, "note": "x"}])
    job.follow("SELECT * FROM t", 1)
    job.source.unlink()
    append(job.source, [{"v": 2}])
    job.follow("SELECT * FROM t", 2)
    assert job.out.read_text() == '{"v":1.5,"note":"x"}\n{"v":2.0,"note":null}\n'
    assert job.state()["inputs"] == [{"name": "t", "columns": {"v": "DOUBLE", "note": "VARCHAR"}}]


def test_a_type_that_widens_is_pinned_with_its_state(job):
    for count, value in enumerate((1, 0.5, 2), 1):
        append(job.source, [{"k": "a", "v": value}])
        job.follow(TOTALS, count)
    assert [row["total"] for row in read(job.out)] == [1, 1.5, 3.5]


def test_a_checkpoint_accepts_a_wider_column_and_refuses_a_narrower(job):
    append(job.source, [{"k": "a", "v": 1}])
    job.follow(TOTALS, 1)
    append(job.source, [{"k": "a", "v": 0.25}])
    job.follow(TOTALS, 2, "--column", "v=DOUBLE")
    assert read(job.out)[-1]["total"] == 1.25
    assert "new types" in job.run(TOTALS, "--follow", "--column", "v=BIGINT").error["message"]


def write_avro(path, records):
    schema = {"type": "record", "name": "r", "fields": [{"name": "id", "type": "long"}]}
    with path.open("wb") as file:
        fastavro.writer(file, schema, records, sync_interval=64)


WRITERS = {
    "t.json": lambda path, rows: path.write_text(json.dumps(rows, indent=1)),
    "t.ndjson.gz": lambda path, rows: path.write_bytes(gzip.compress(lines(rows).encode())),
    "t.csv": lambda path, rows: path.write_text("id,x\n" + "".join(f"{r['id']},y\n" for r in rows)),
    "t.txt": lambda path, rows: path.write_text(lines(rows), encoding="utf-16"),
    "t.avro": write_avro,
}


@pytest.mark.parametrize("name", WRITERS)
def test_every_kind_of_file_is_entered_in_the_middle(job, name):
    job.source = job.source.with_name(name)
    WRITERS[name](job.source, [{"id": i} for i in range(20_000)])
    sql = "SELECT id FROM t WHERE CAST(CASE WHEN id = {} THEN 'x' ELSE '1' END AS INT) = 1"
    for stop in (9000, 17_000):
        done = job.run(sql.format(stop), "--commit-interval", "1ms", "--chunk-bytes", 300)
        assert done.error["code"] == "CONVERSION_ERROR"
    done = job.run(sql.format(-1))
    assert done.stats["rows_in"] < 20_000
    assert read(job.out) == [{"id": i} for i in range(20_000)]


@pytest.mark.parametrize("ending", ["csv", "avro"])
def test_a_file_with_a_header_goes_on_under_it(job, ending):
    job.out = job.out.with_suffix(f".{ending}")
    for first in (0, 2):
        append(job.source, [{"id": first}, {"id": first + 1}])
        assert job.run("SELECT id FROM t").status == 0
    assert job.weir("--from", job.out, "SELECT id FROM out").rows == [{"id": i} for i in range(4)]
    append(job.source, [{"id": 4}])
    assert "other columns" in job.run("SELECT id, 1 AS one FROM t").error["message"]


def test_a_log_that_was_rotated_while_the_job_was_down_is_finished_first(job):
    append(job.source, [{"id": 0}])
    job.follow("SELECT id FROM t", 1, by=signal.SIGKILL)
    append(job.source, [{"id": 1}])
    job.source.rename(job.source.with_name("t.ndjson.1"))
    append(job.source, [{"id": 2}])
    job.follow("SELECT id FROM t", 3)
    assert read(job.out) == [{"id": i} for i in range(3)]


def test_half_a_line_waits_for_the_next_run(job):
    job.source.write_text('{"id": 0}\n{"id"')
    job.follow("SELECT id FROM t", 1)
    with job.source.open("a") as file:
        file.write(": 1}\n")
    job.follow("SELECT id FROM t", 2)
    assert read(job.out) == [{"id": 0}, {"id": 1}]


def test_start_latest_counts_from_the_first_run(job):
    append(job.source, [{"id": 0}])
    job.follow("SELECT id FROM t", 0, "--start", "latest", by=signal.SIGKILL)
    append(job.source, [{"id": 1}])
    job.follow("SELECT id FROM t", 1, "--start", "latest")
    assert read(job.out) == [{"id": 1}]


def test_a_file_that_is_gone_unread_is_a_gap(job):
    job.source.write_text(lines(events(0, 3)) + "spoiled\n")
    assert job.run("SELECT id FROM t").status == 1
    job.source.write_text(lines(events(5, 6)))
    error = job.run("SELECT id FROM t").error
    assert (error["code"], "--on-gap continue" in error["hint"]) == ("DATA_LOST", True)
    assert job.run("SELECT id FROM t", "--on-gap", "continue").status == 0
    assert read(job.out) == [{"id": 5}]


def test_a_sink_that_is_not_as_it_was_left_is_never_cut(job):
    append(job.source, events(0, 3))
    job.run("SELECT id FROM t")
    foreign = "somebody else's work\n" * 9
    job.out.write_text(foreign)
    append(job.source, events(3, 4))
    assert "not as the last commit left it" in job.run("SELECT id FROM t").error["message"]
    assert job.run("SELECT id FROM t", "--on-gap", "continue").status == 0
    assert job.out.read_text() == foreign + '{"id":3}\n'


def test_one_process_at_a_time_and_never_a_pipe(job):
    append(job.source, events(0, 3))
    live = job.start("SELECT id FROM t")
    until(lambda: job.state().get("rows_in") == 3)
    assert "in use by another process" in job.run("SELECT id FROM t").error["message"]
    second = job.run("SELECT id FROM t", "--checkpoint", job.out.with_name("second"))
    assert "another job is writing" in second.error["message"]
    assert live.stop().status == 0
    piped = job.weir(
        "--from", "-", "--checkpoint", job.out.with_name("c"), "FROM stdin", stdin="{}"
    )
    assert (piped.status, "pipe" in piped.error["message"]) == (2, True)


def test_the_sink_may_lie_in_a_checkpoints_new_folder(job):
    append(job.source, events(0, 1))
    job.out = job.checkpoint / "out.json"
    assert job.run("SELECT id FROM t").status == 0
    assert read(job.out) == [{"id": 0}]


def test_a_disk_that_fills_loses_nothing(job):
    append(job.source, events(0, 2000))
    sql = "SELECT id, repeat(k, 200) AS wide FROM t"
    for room in (100, 300_000, 600_000):
        full = subprocess.run(
            [job.weir.program, *map(str, job.words(sql, "--commit-interval", "1ms"))],
            preexec_fn=lambda room=room: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
            capture_output=True,
            text=True,
            env=environment({}),
            check=False,
        )
        assert "could not write to" in checked(full.returncode, "", full.stderr).error["message"]
    assert job.run(sql).status == 0
    assert [row["id"] for row in read(job.out)] == list(range(2000))


@pytest.mark.parametrize("pattern", ["manifest", "query-*", "*.run"])
@pytest.mark.parametrize("harm", ["flip", "tear", "remove"])
def test_damage_is_named_and_the_job_resumes_once_it_is_mended(job, pattern, harm):
    append(job.source, events(0, 30))
    job.follow(TOTALS, 30)
    append(job.source, events(30, 40))
    victim = next(job.checkpoint.glob(pattern))
    sound = victim.read_bytes()
    victim.unlink()
    if harm == "flip":
        victim.write_bytes(sound[:20] + bytes([sound[20] ^ 1]) + sound[21:])
    if harm == "tear":
        victim.write_bytes(sound[: len(sound) // 2])
    for done in (job.weir("state", job.checkpoint), job.run(TOTALS, "--follow")):
        assert done.error["code"] == "CHECKPOINT_ERROR"
        assert victim.name in done.error["message"]
    victim.write_bytes(sound)
    job.follow(TOTALS, 40)
    assert sum({row["k"]: row["n"] for row in read(job.out)}.values()) == 40


def test_a_torn_pending_snapshot_is_passed_over(job):
    append(job.source, events(0, 3))
    job.run("SELECT id FROM t")
    (job.checkpoint / "pending").write_bytes((job.checkpoint / "manifest").read_bytes()[:30])
    append(job.source, events(3, 5))
    assert job.run("SELECT id FROM t").status == 0
    assert read(job.out) == [{"id": i} for i in range(5)]


def crc32c(data):
    crc = 0xFFFFFFFF
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ (0x82F63B78 if crc & 1 else 0)
    return crc ^ 0xFFFFFFFF


def test_a_newer_format_is_refused_untouched(job):
    append(job.source, events(0, 3))
    job.follow(TOTALS, 3)
    newer = b"weirckpt" + struct.pack(">I", 9999) + b"who knows"
    (job.checkpoint / "manifest").write_bytes(newer + struct.pack(">I", crc32c(newer)))
    before = contents(job.checkpoint), job.out.read_text()
    assert "has format 9999" in job.run(TOTALS, "--follow").error["message"]
    assert (contents(job.checkpoint), job.out.read_text()) == before


def test_state_shows_the_checkpoint_and_changes_nothing(job):
    append(job.source, events(0, 30))
    job.follow(TOTALS, 30, "--job", "tally")
    before = contents(job.checkpoint)
    state = job.state()
    assert (state["job"], state["query"], state["finished"]) == ("tally", TOTALS, False)
    size = job.source.stat().st_size
    assert state["sources"][0]["files"] == [{"path": str(job.source), "bytes_read": size}]
    assert state["outputs"] == [{"name": str(job.out), "bytes": job.out.stat().st_size}]
    assert state["state"]["entries"] >= 7
    assert contents(job.checkpoint) == before
    assert job.weir("state", job.out.with_name("nowhere")).status != 0


@pytest.mark.parametrize("sample", sorted(SAMPLES.glob("*/*/")), ids=lambda p: p.name)
def test_a_checkpoint_of_each_format_resumes(weir, tmp_path, monkeypatch, sample):
    """Each was stopped half-way through the input that lies beside it."""
    shutil.copytree(sample, tmp_path, dirs_exist_ok=True)
    shutil.copy(sample.parent / "t.ndjson", tmp_path)
    monkeypatch.chdir(tmp_path)
    job = Job(weir, Path())
    state = job.state()
    assert (state["rows_in"] > 30, state["finished"]) == (True, False)
    assert job.run(state["query"], "--watermark-delay", "2s").status == 0
    whole = weir("--from", job.source, "--watermark-delay", "2s", state["query"])
    assert sorted(read(job.out), key=str) == sorted(whole.rows, key=str)
