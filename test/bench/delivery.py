"""What exactly-once costs from topic to topic: delivery.py WEIR FOLDER"""

import sys
import tempfile
from pathlib import Path

from launcher import Kafka
from payments import WINDOW, load_payments, weigh_options

ROWS, TIMES = 3_000_000, 3
LZ4 = ["--to-X", "compression.type=lz4"]
QUERIES = {
    "copy": "SELECT id, merchant, amount, event_time FROM payments",
    "window": WINDOW,
}


def main(weir: str, folder: Path) -> None:
    with (
        tempfile.TemporaryDirectory(dir=folder) as scratch,
        Kafka(Path(scratch)).at_full_speed() as kafka,
    ):
        load_payments(weir, kafka, folder, ROWS, TIMES)
        for name, sql in QUERIES.items():
            verdict = weigh_options(
                weir, kafka, sql, LZ4, lambda sink: ["--checkpoint", f"{scratch}/{sink}"]
            )
            print(f"a checkpoint, {name}, {ROWS * TIMES:,} rows: {verdict}", flush=True)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
