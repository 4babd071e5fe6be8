"""What a key and two headers cost from topic to topic: structure.py WEIR FOLDER"""

import statistics
import sys
import tempfile
from pathlib import Path

from launcher import Kafka
from payments import load_payments, measure

ROWS, TIMES, ROUNDS = 3_000_000, 3, 5
QUERIES = {
    "copy": "SELECT id, merchant, amount, event_time FROM payments",
    "whole": "SELECT * FROM payments",
}
STRUCTURE = [
    *("--custom-message-key", "id", "--partition-key", "UseMessageKey"),
    *("--message-header", 'site="osaka";source=@metadata(topic)'),
]


def main(weir: str, folder: Path) -> None:
    with tempfile.TemporaryDirectory(dir=folder) as scratch, Kafka(Path(scratch)) as kafka:
        load_payments(weir, kafka, folder, ROWS, TIMES)
        for name, sql in QUERIES.items():
            times: dict[bool, list[float]] = {False: [], True: []}
            for number in range(2 * ROUNDS + 2):
                is_keyed, sink = number % 2 == 1, kafka.create_topic(partitions=4)
                command = [weir, "--from", kafka.uri("payments"), "--to", kafka.uri(sink), sql]
                options = STRUCTURE if is_keyed else []
                times[is_keyed].append(measure([*command, *options, "--quiet"]).wall_s)
                kafka.delete_topic(sink)
            plain_s, keyed_s = (statistics.median(each[1:]) for each in times.values())
            print(
                f"{name}, {ROWS * TIMES:,} rows: {plain_s:.2f} s with no key, {keyed_s:.2f} s with"
                f" a key and two headers, which is {plain_s / keyed_s:.0%} of the speed"
            )


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
