"""What exactly-once costs from topic to topic: delivery.py WEIR FOLDER"""

import statistics
import sys
import tempfile
from pathlib import Path

from launcher import Kafka
from payments import load_payments, measure

ROWS, TIMES, ROUNDS = 3_000_000, 3, 5
QUERIES = {
    "copy": "SELECT id, merchant, amount, event_time FROM payments",
    "window": "SELECT merchant, TUMBLE(event_time, INTERVAL 1 MINUTE) AS w, count(*) AS n, "
    "sum(amount) AS total FROM payments GROUP BY merchant, w",
}


def main(weir: str, folder: Path) -> None:
    with tempfile.TemporaryDirectory(dir=folder) as scratch, Kafka(Path(scratch)) as kafka:
        load_payments(weir, kafka, folder, ROWS, TIMES)
        for name, sql in QUERIES.items():
            times: dict[bool, list[float]] = {False: [], True: []}
            for number in range(2 * ROUNDS + 2):
                is_kept, sink = number % 2 == 1, kafka.create_topic(partitions=4)
                command = [weir, "--from", kafka.uri("payments"), "--to", kafka.uri(sink), sql]
                kept = ["--checkpoint", f"{scratch}/{sink}"] if is_kept else []
                times[is_kept].append(measure([*command, *kept, "--quiet"]).wall_s)
                kafka.delete_topic(sink)
            plain_s, kept_s = (statistics.median(each[1:]) for each in times.values())
            print(
                f"{name}, {ROWS * TIMES:,} rows: {plain_s:.2f} s with no checkpoint, {kept_s:.2f} s"
                f" exactly once, which is {plain_s / kept_s:.0%} of the speed"
            )


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
