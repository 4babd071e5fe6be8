"""What matters on a small machine: edge.py WEIR FOLDER. It also measures what `make dist` left."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from launcher import Kafka
from payments import FILTER, GROUPS, WINDOW, load_payments, payments_file
from program import ROOT
from usage import run_metered

ROWS, ROUNDS, STARTS, QUIET_S = 3_000_000, 21, 200, 3
DIST = ROOT / "build/dist"
SMALL = ROOT / "docs/examples/payments.ndjson"


def start_ms(command: list[str]) -> float:
    times = []
    for _ in range(STARTS):
        start = time.monotonic()
        subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
        times.append(time.monotonic() - start)
    return 1000 * statistics.median(times)


def quiet_mib(weir: str, source: str, name: str) -> float:
    """The most that a windowed query has held, once it has read a little and waited."""
    command = [weir, "--from", source, "--follow", WINDOW.replace("payments", name)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as child:
        time.sleep(QUIET_S)
        status = Path(f"/proc/{child.pid}/status").read_text()
        child.terminate()
    return int(status.partition("VmHWM:")[2].split()[0]) / 1024


def race(programs: list[str], name: str, source: str, sql: str) -> None:
    """The programs take turns, so that a slow moment costs each alike."""
    rounds = [
        [run_metered([weir, "--from", source, "--quiet", sql]).wall_s for weir in programs]
        for _ in range(ROUNDS)
    ]
    ordinary, static = (min(times) for times in zip(*rounds, strict=True))
    print(f"{name}: {ordinary:.3f} s, static {static:.3f} s ({static / ordinary - 1:+.0%})")


def main(weir: str, folder: Path) -> None:
    for path in sorted(DIST.glob("weir*")):
        print(f"{path.name}: {path.stat().st_size:,} bytes")
    programs = [weir, *map(str, DIST.glob(f"weir-linux-{os.uname().machine}"))]
    print(f"jq: {start_ms(['jq', '-c', 'select(.amount > 10) | {merchant}', str(SMALL)]):.1f} ms")
    small = ["--from", str(SMALL), "--quiet", "SELECT merchant FROM payments WHERE amount > 10"]
    file = str(payments_file(folder, ROWS))
    with tempfile.TemporaryDirectory() as scratch, Kafka(Path(scratch)) as kafka:
        load_payments(weir, kafka, folder, ROWS)
        topic, little = kafka.uri("payments"), Path(scratch, "payments.ndjson")
        little.write_bytes(SMALL.read_bytes())
        kafka.produce(kafka.create_topic("quiet", 3), SMALL.read_text().splitlines())
        for each in programs:
            one_worker = [each, "--workers=1", "--quiet", WINDOW, "--from"]
            held = [run_metered([*one_worker, source]).resident_mib for source in (file, topic)]
            print(
                f"{each}: starts and answers in {start_ms([each, *small]):.1f} ms;"
                f" quiet, it holds {quiet_mib(each, str(little), 'payments'):.1f} MiB on a file"
                f" and {quiet_mib(each, kafka.uri('quiet'), 'quiet'):.1f} on a topic;"
                f" one worker's window takes {held[0]:.0f} MiB and {held[1]:.0f}"
            )
        if len(programs) > 1:
            for name, sql in {"window": WINDOW, "filter": FILTER, "groups": GROUPS}.items():
                race(programs, f"{name}, file", file, sql)
            race(programs, "window, topic", topic, WINDOW)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
