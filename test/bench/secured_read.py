"""Reading a topic over TLS, beside kcat throwing it away: secured_read.py WEIR FOLDER"""

import statistics
import sys
import tempfile
from pathlib import Path

from launcher import Kafka
from payments import load_payments
from secured import issue_all, tls_settings
from usage import run_metered

ROWS, TIMES, ROUNDS = 3_000_000, 1, 5
QUERY = "SELECT merchant, count(*) AS n, sum(amount) AS total FROM payments GROUP BY merchant"
# By default kcat sleeps for a second when its queue is full, and waits half a second at the end.
KCAT = ["-C", "-t", "payments", "-e", "-q", "-f", "", "-X", "check.crcs=true"]
KCAT += ["-X", "queued.min.messages=10000000", "-X", "queued.max.messages.kbytes=1000000"]
KCAT += ["-X", "fetch.wait.max.ms=10", "-X", "max.partition.fetch.bytes=8388608"]


def main(weir: str, folder: Path) -> None:
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        keys = issue_all(Path(scratch).resolve())
        settings = tls_settings("TLS", keys / "rsa.pem")
        with Kafka(
            keys, settings=settings, extra_listeners={"TLS": "SSL"}
        ).at_full_speed() as kafka:
            load_payments(weir, kafka, folder, ROWS, TIMES)
            address = kafka.listeners["TLS"]
            secure = ["-X", "security.protocol=SSL", "-X", f"ssl.ca.location={keys}/ca.crt"]
            query = [weir, "--quiet", QUERY, "--from"]
            commands = {
                "weir, grouping with no TLS": [*query, kafka.uri("payments")],
                "weir, grouping over TLS": [*query, f"kafka://{address}/payments", *secure],
                "kcat, discarding over TLS": ["kcat", "-b", address, *KCAT, *secure],
            }
            rounds = [
                [run_metered(each).wall_s for each in commands.values()] for _ in range(ROUNDS + 1)
            ]
    for name, times in zip(commands, zip(*rounds[1:], strict=True), strict=True):
        print(f"{name}, {ROWS * TIMES:,} rows: {statistics.median(times):.2f} s")


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
