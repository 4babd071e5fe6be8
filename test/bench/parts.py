"""The decoders and the producer, each beside the best-known library: parts.py WEIR FOLDER

Needs Debian's libsimdjson-dev, liblz4-dev, libsnappy-dev, libzstd-dev, zlib1g-dev, libavro-dev,
libprotobuf-c-dev, protobuf-c-compiler and kcat. The decoders' drivers are in parts/.
"""

import importlib
import io
import json
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import fastavro
from grpc_tools import protoc
from launcher import Kafka
from payments import AVRO_SCHEMA, payments_file
from program import ROOT
from usage import Usage, run_metered, topic_digest

DECODED_ROWS, PRODUCED_ROWS, ROUNDS = 200_000, 3_000_000, 3
PROTO = Path(__file__).parent / "parts" / "payment.proto"
# Both wait for every replica and are idempotent. The rest lets kcat fill large batches too.
KCAT_SETTINGS = [
    "enable.idempotence=true",
    "linger.ms=50",
    "queue.buffering.max.messages=1000000",
    "sticky.partitioning.linger.ms=10",
]


def write_sized(path: Path, records: Iterable[bytes]) -> None:
    path.write_bytes(b"".join(len(record).to_bytes(4) + record for record in records))


def write_inputs(folder: Path, inputs: Path) -> None:
    """The same payments in each format, encoded by fastavro and by Google's protobuf."""
    lines = Path(shutil.copy(payments_file(folder, DECODED_ROWS), inputs / "payments.ndjson"))
    payments = [json.loads(line) for line in lines.read_text().splitlines()]
    (inputs / "payment.avsc").write_text(json.dumps(AVRO_SCHEMA))
    schema = fastavro.parse_schema(AVRO_SCHEMA)

    def as_avro(payment: dict[str, Any]) -> bytes:
        fastavro.schemaless_writer(datum := io.BytesIO(), schema, payment)
        return datum.getvalue()

    write_sized(inputs / "payments.avro", map(as_avro, payments))
    shutil.copy(PROTO, inputs)
    if protoc.main(["protoc", f"-I{inputs}", f"--python_out={inputs}", PROTO.name]) != 0:
        raise RuntimeError(f"could not compile {PROTO}")
    sys.path.append(str(inputs))
    message = importlib.import_module("payment_pb2").Payment
    write_sized(inputs / "payments.pb", (message(**each).SerializeToString() for each in payments))


def measure_decoders(folder: Path) -> None:
    inputs = folder / "parts"
    inputs.mkdir(exist_ok=True)
    write_inputs(folder, inputs)
    subprocess.check_call(["make", "-s", "build/parts/parts"], cwd=ROOT)
    subprocess.check_call([ROOT / "build/parts/parts", inputs])


def measure_producing(weir: str, kafka: Kafka, lines: Path, codec: str) -> None:
    """kcat sends each line as it is. weir decodes it and writes it out again."""
    runs: dict[str, list[Usage]] = {"weir": [], "kcat": []}
    digests = set()
    for number in range(ROUNDS):
        for name, usages in runs.items():
            topic, setting = kafka.create_topic(partitions=4), f"compression.type={codec}"
            if name == "weir":
                command = [weir, "--from", str(lines), "--to", kafka.uri(topic), "--quiet"]
                command += ["--to-X", setting, "--column", "event_time=VARCHAR", "FROM payments"]
            else:
                command = ["kcat", "-P", "-b", kafka.address, "-t", topic, "-l", str(lines)]
                command += [f"-X{each}" for each in (*KCAT_SETTINGS, setting)]
            usages.append(run_metered(command))
            if number == 0:
                digests.add(topic_digest(kafka, topic, lines.parent, "SELECT * FROM result"))
            kafka.delete_topic(topic)
    if len(digests) != 1:
        raise RuntimeError("weir and kcat wrote different records")
    ours, theirs = (min(usages, key=lambda usage: usage.wall_s) for usages in runs.values())
    print(
        f"producing {PRODUCED_ROWS:,} records, compression {codec}: {ours.wall_s:.2f} s and"
        f" {ours.cpu_s:.2f} s of CPU, where kcat takes {theirs.wall_s:.2f} s and"
        f" {theirs.cpu_s:.2f} s",
        flush=True,
    )


def main(weir: str, folder: Path) -> None:
    measure_decoders(folder)
    lines = payments_file(folder, PRODUCED_ROWS)
    with tempfile.TemporaryDirectory(dir=folder) as scratch, Kafka(Path(scratch)) as kafka:
        for codec in "none", "lz4":
            measure_producing(weir, kafka, lines, codec)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]).resolve())
