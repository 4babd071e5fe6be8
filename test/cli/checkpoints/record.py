"""Records a sample of today's checkpoint format for each kind of state: record.py WEIR FOLDER

Give a new folder for each format, and never change an earlier one: every later weir must resume it.
"""

import json
import shutil
import subprocess
import sys
from pathlib import Path

AGGREGATES = (
    "count(*), sum(v), avg(v / 4), min(k), max(ts), first(id), list(v), count(DISTINCT v), "
    "median(v), stddev(v)::DECIMAL(9,3), approx_count_distinct(v), mode(v % 2 * 0), arg_max(id, id)"
)
QUERIES = {
    "filter": "SELECT id FROM t WHERE v > 3",
    "groups": f"SELECT k, {AGGREGATES} FROM t GROUP BY k",
    "hop": "SELECT HOP(ts, INTERVAL 10 SECONDS, INTERVAL 30 SECONDS) w, sum(v) FROM t GROUP BY w",
    "session": "SELECT v, SESSION(ts, INTERVAL 14 SECONDS) AS w, count(*) FROM t GROUP BY ALL",
    "sorted": "SELECT * FROM (SELECT DISTINCT k, v FROM t LIMIT 30) ORDER BY v, k",
    "over": "SELECT id, lag(v) OVER w, sum(v) OVER w FROM t "
    "WINDOW w AS (PARTITION BY k ORDER BY ts)",
    "interval": "SELECT a.id, b.id AS other FROM t a LEFT JOIN t b ON a.v = b.v "
    "AND b.ts BETWEEN a.ts + INTERVAL 1 SECOND AND a.ts + INTERVAL 15 SECONDS",
}
TEXT = "".join(
    json.dumps({"id": n, "k": "abc"[n % 3], "v": n * n % 11, "ts": f"2026-01-01 00:00:{n:02}"})
    + "\n"
    for n in range(60)
)


def record(weir: Path, folder: Path, sql: str) -> bool:
    """A spoiled record stops the run. False if that came before a commit of enough rows."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    (folder / "t.ndjson").write_text(TEXT.replace('"id": 45,', '"id": 45;'))
    options = ["--from=t.ndjson", "--to=out.json", "--checkpoint=checkpoint", "--job=sample"]
    options += ["--watermark-delay=2s", "--commit-interval=1ms", "--chunk-bytes=2", "--workers=1"]
    subprocess.run([weir, *options, sql], cwd=folder, capture_output=True, check=False)
    (folder / "t.ndjson").unlink()
    state = json.loads(subprocess.check_output([weir, "state", folder / "checkpoint"]))
    return bool(state["rows_in"] > 30)


def main(weir: Path, folder: Path) -> None:
    for name, sql in QUERIES.items():
        assert any(record(weir, folder / name, sql) for _ in range(20)), name
    (folder / "t.ndjson").write_text(TEXT)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), Path(sys.argv[2]))
