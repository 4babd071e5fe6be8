"""Counts the instructions that a row takes on the main paths, under callgrind.

`instructions.py WEIR FOLDER` fails if a count is more than 5% above instructions.json, and with
`--record` rewrites that file. A count is the difference between a long input and a short one, so it
leaves out start-up and sampling. The counts belong to one compiler, and to x86-64 with AVX2.
"""

import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from payments import FILTER, GROUPS, WINDOW, payments_file

RECORDED = Path(__file__).with_suffix(".json")
SHORT_ROWS, LONG_ROWS = 25_000, 125_000
RISE_MAX = 0.05
FLAT = "SELECT id, merchant, customer, amount, status, event_time FROM payments"
TABLE = """
CREATE STREAM payments (merchant STRING, amount DOUBLE, event_time TIMESTAMP)
  WITH (PATH='SOURCE', VALUE_FORMAT='JSON', TIMESTAMP='event_time');
CREATE TABLE totals WITH (PATH='SINK') AS SELECT merchant, COUNT(*) AS n, SUM(amount) AS total
  FROM payments WINDOW TUMBLING (SIZE 1 MINUTE) GROUP BY merchant EMIT CHANGES;"""


def convert(weir: str, events: Path, ending: str) -> Path:
    path = events.with_suffix(ending)
    subprocess.run([weir, "--from", events, "--to", path, "--quiet", FLAT], check=True)
    return path


def commands(weir: str, folder: Path, scratch: Path, rows: int) -> dict[str, list[str | Path]]:
    events, script = payments_file(folder, rows), scratch / f"{rows}.sql"
    sink = scratch / f"{rows}.ndjson"
    script.write_text(TABLE.replace("SOURCE", str(events)).replace("SINK", str(sink)))
    state = ["--state-dir", scratch / f"{rows}.state", "--commit-interval=1h"]
    return {
        "window": ["--from", events, WINDOW],
        "window, four layouts": ["--from", payments_file(folder, rows, is_varied=True), WINDOW],
        "window, Avro": ["--from", convert(weir, events, ".avro"), WINDOW],
        "window, CSV": ["--from", convert(weir, events, ".csv"), WINDOW],
        "filter": ["--from", events, FILTER],
        "groups": ["--from", events, GROUPS],
        "copy": ["--from", events, FLAT],
        "persistent window": ["run", script, "--until-caught-up", *state],
    }


def count(command: list[str | Path], scratch: Path) -> int:
    profile = scratch / "profile"
    callgrind = ["valgrind", "-q", "--tool=callgrind", f"--callgrind-out-file={profile}"]
    subprocess.run(
        [*callgrind, *command, "--workers=1", "--quiet"], stdout=subprocess.DEVNULL, check=True
    )
    return int(re.findall(r"^summary: (\d+)", profile.read_text(), re.MULTILINE)[0])


def count_all(weir: str, folder: Path) -> dict[str, int]:
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        short, long = (
            {
                path: count([weir, *arguments], scratch)
                for path, arguments in commands(weir, folder, scratch, rows).items()
            }
            for rows in (SHORT_ROWS, LONG_ROWS)
        )
    return {path: round((long[path] - short[path]) / (LONG_ROWS - SHORT_ROWS)) for path in long}


def main(weir: str, folder: Path, records: bool) -> None:
    counts = count_all(weir, folder)
    if records:
        RECORDED.write_text(json.dumps(counts, indent=2) + "\n")
    recorded = json.loads(RECORDED.read_text())
    risen = [path for path, now in counts.items() if now > recorded[path] * (1 + RISE_MAX)]
    for path, now in counts.items():
        verdict = "FAILED " if path in risen else ""
        print(f"{verdict}{path}: {now} instructions a row, {now / recorded[path] - 1:+.1%}")
    sys.exit(bool(risen))


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), "--record" in sys.argv[3:])
