"""What a key and two headers cost from topic to topic: structure.py WEIR FOLDER"""

import itertools
import sys
import tempfile
from pathlib import Path

from launcher import Kafka
from payments import load_payments, weigh_options

ROWS, TIMES = 3_000_000, 2
COLUMNS = {"four columns": "id, merchant, amount, event_time", "whole rows": "*"}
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
        for (name, columns), codec in itertools.product(COLUMNS.items(), ("lz4", "none")):
            sql, shared = f"SELECT {columns} FROM payments", ["--to-X", f"compression.type={codec}"]
            verdict = weigh_options(weir, kafka, sql, shared, lambda _: STRUCTURE)
            print(f"a key and two headers, {name}, codec {codec}: {verdict}", flush=True)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
