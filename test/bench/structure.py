"""What a key and two headers cost from topic to topic: structure.py WEIR FOLDER"""

import sys
import tempfile
from pathlib import Path

from launcher import Kafka
from payments import load_payments, weigh_options

ROWS, TIMES = 3_000_000, 2
QUERY = "SELECT id, merchant, amount, event_time FROM payments"
STRUCTURE = [
    *("--custom-message-key", "id", "--partition-key", "UseMessageKey"),
    *("--message-header", 'site="osaka";source=@metadata(topic)'),
]


def main(weir: str, folder: Path) -> None:
    with (
        tempfile.TemporaryDirectory(dir=folder) as scratch,
        Kafka(Path(scratch)).at_full_speed() as kafka,
    ):
        load_payments(weir, kafka, folder, ROWS, TIMES)
        for codec in ("lz4", "none"):
            shared = ["--to-X", f"compression.type={codec}"]
            verdict = weigh_options(weir, kafka, QUERY, shared, lambda _: STRUCTURE)
            print(
                f"a key and two headers, codec {codec}, {ROWS * TIMES:,} rows: {verdict}",
                flush=True,
            )


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
