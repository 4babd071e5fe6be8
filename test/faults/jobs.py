"""The jobs whose allocations and file operations are made to fail. Each runs in a fresh folder."""

import gzip
import io
import json
import re
import uuid
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import envelopes
import fastavro
import visits
from certificates import authority, issue
from committed import read_topic
from launcher import Kafka
from program import ROOT
from serving import user_line

CHECKPOINTS = ROOT / "test/cli/checkpoints/1"
STORED = ROOT / "test/statements/stored"
KEPT = ["--checkpoint=checkpoint", "--to=out.json", "--workers=1"]
SERVE = [
    "serve",
    "--state-dir=state",
    "--commit-interval=20ms",
    "--workers=1",
]
TOTALS = "SELECT k, count(*) AS n, sum(v) AS total, list(id ORDER BY id) AS ids FROM t GROUP BY k"


@dataclass
class Job:
    name: str
    words: list[str]  # TRIAL stands for a name that is new in each folder.
    files: Mapping[str, bytes] = field(default_factory=dict)
    resumes: bool = False  # After a failure, the same command must end with the whole answer.
    read_sink: Callable[[str], list[str]] = lambda trial: []
    # For a server, which is stopped once this has its answer. It is given TRIAL's name.
    visit: Callable[[visits.Visitor, str], list[Any]] | None = None


def files_of(folder: Path) -> dict[str, bytes]:
    paths = (path for path in folder.rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in paths}


def sample() -> bytes:
    return (CHECKPOINTS / "t.ndjson").read_bytes()


def checkpointed() -> Iterator[Job]:
    """Each kind of state, from the start and from half-way."""
    source = {"t.ndjson": sample()}
    for folder in sorted(CHECKPOINTS.glob("*/")):
        stored = files_of(folder)
        sql = re.search(rb"SELECT[ -~]*?(?=\x08out.json|[^ -~])", stored["checkpoint/query-1"])
        assert sql is not None
        words = ["--from=t.ndjson", *KEPT, "--watermark-delay=2s", sql[0].decode()]
        yield Job(f"{folder.name}, resumed", words, {**source, **stored}, resumes=True)
        spilling = [*words, "--state-memory-mb=0", "--chunk-bytes=1500"]
        yield Job(f"{folder.name}, spilling", spilling, source, resumes=True)


def persistent() -> Iterator[Job]:
    stored = {**files_of(STORED / "1"), "script.sql": (STORED / "script.sql").read_bytes()}
    stored["fees.ndjson"] += b'{"id":1,"fee":10,"at_ms":5000}\n'
    stored["trips.ndjson"] += b'{"id":2,"port":"oslo","kg":2.0,"at_ms":5000}\n'
    words = ["run", "script.sql", "--state-dir=state", "--until-caught-up", "--workers=1"]
    yield Job("persistent, resumed", words, stored, resumes=True)
    fresh = {name: data for name, data in stored.items() if name.endswith((".sql", ".ndjson"))}
    yield Job("persistent", words, fresh, resumes=True)


def formats() -> Iterator[Job]:
    rows = [json.loads(line) for line in sample().splitlines()]
    csv = "id,k,v\n" + "".join(f'{row["id"]},"{row["k"]}",{row["v"]}\n' for row in rows)
    fields = [{"name": name, "type": kind} for name, kind in (("id", "long"), ("k", "string"))]
    fields.append({"name": "v", "type": ["null", "long"]})
    avro = io.BytesIO()
    fastavro.writer(avro, {"type": "record", "name": "R", "fields": fields}, rows, "deflate")
    messages = [bytes([7, 8, row["id"], 18, 1, ord(row["k"]), 24, row["v"]]) for row in rows]
    proto = b'syntax = "proto3"; message R { int64 id = 1; string k = 2; int64 v = 3; }'
    parts = {"t/a.json": sample(), "t/deeper/b.json.gz": gzip.compress(sample())}
    yield Job("folder", ["--from=t/**/*.json*", *KEPT, TOTALS], parts, resumes=True)
    yield Job("csv", ["--from=t.csv", "--to=out.csv", TOTALS], {"t.csv": csv.encode()})
    yield Job("avro", ["--from=t.avro", "--output=table", TOTALS], {"t.avro": avro.getvalue()})
    framed = {"t.pb": b"".join(messages), "r.proto": proto}
    yield Job("protobuf", ["--from=t.pb", "--schema=r.proto", TOTALS], framed)
    yield Job("describe", ["describe", "--from=t.json"], {"t.json": sample()})
    spoiled = {"t.json": sample().replace(b'"id": 45,', b'"id": 45;')}
    words = ["--from=t.json", *KEPT, "--dead-letter=out.bad", TOTALS]
    yield Job("dead letters", words, spoiled, resumes=True)
    words = ["--from=t.json", "--state-memory-mb=0", "--spill-dir=.", "--chunk-bytes=1500", TOTALS]
    yield Job("spilling", words, {"t.json": sample()})


def change_data() -> Iterator[Job]:
    writers = {"debezium": envelopes.wrapped, "canal": envelopes.canal}
    writers |= {"maxwell": envelopes.maxwell, "waevent": envelopes.waevent}
    for name, writer in writers.items():
        values = [value for each in envelopes.Parcels(1, 5).change(20) for _, value in writer(each)]
        text = "".join(json.dumps(value) + "\n" for value in values)
        words = ["--from=t.json", f"--envelope={name}", "--primary-key=id", *KEPT]
        words.append("SELECT region, count(*) AS n, max(id) AS last FROM t GROUP BY region")
        yield Job(name, words, {"t.json": text.encode()}, resumes=True)


def other_verbs() -> Iterator[Job]:
    cases = (ROOT / "docs/examples/cases.json").read_bytes()
    yield Job("test", ["test", "cases.json"], {"cases.json": cases})
    statements = (
        "CREATE STREAM s (k STRING, v INT) WITH (PATH='t.json'); SELECT v FROM s; SHOW TYPES;"
    )
    yield Job("shell", ["shell", "--output=table", "-e", statements], {"t.json": sample()})


def with_files() -> list[Job]:
    return [*checkpointed(), *persistent(), *formats(), *change_data()]


def servers() -> Iterator[Job]:
    words, count = [*SERVE, "--data-dir=."], len(sample().splitlines())
    files = {"t.json": sample()}
    yield Job("server", words, files, True, visit=lambda it, _: visits.every_route(it, count))
    root = authority("Root")
    with TemporaryDirectory() as folder:
        chain, key = (path.read_bytes() for path in issue("Server", root).write(Path(folder), "s"))
    files = {"ca.pem": root.chain_pem(), "chain.pem": chain, "key.pem": key}
    files["users"] = user_line("ada", "full", "key").encode()
    words = [*words, "--tls-cert=chain.pem", "--tls-key=key.pem", "--users=users"]
    yield Job("server, secured", words, files, visit=lambda it, _: visits.secured(it))


def with_kafka(kafka: Kafka) -> Iterator[Job]:
    topic = kafka.create_topic("t", 2)
    kafka.produce(topic, sample().splitlines(), {"compression.type": "zstd"})
    yield Job("from a topic", ["--from", kafka.uri(topic), *KEPT, TOTALS], resumes=True)

    def read_sink(trial: str) -> list[str]:
        return sorted(message.value().decode() for message in read_topic(kafka, trial))

    words = ["--from=t.json", "--to", kafka.uri("TRIAL"), "--checkpoint=checkpoint", TOTALS]
    yield Job("to a topic", words, {"t.json": sample()}, resumes=True, read_sink=read_sink)

    count, node = len(sample().splitlines()), [*SERVE, "--broker", kafka.address]
    node += ["-X", "session.timeout.ms=2000", "-X", "heartbeat.interval.ms=50"]

    def alone(visitor: visits.Visitor, trial: str) -> list[Any]:
        return visits.shared(visitor, topic, trial, count)

    def joined(visitor: visits.Visitor, trial: str) -> list[Any]:
        rows = alone(visitor, trial)
        return rows + visits.beside_a_peer(visitor, [*node, f"--cluster={trial}"], count)

    yield Job("node", [*node, "--cluster=TRIAL"], resumes=True, visit=alone)
    yield Job("node with a peer", [*node, "--cluster=TRIAL"], resumes=True, visit=joined)


def sql_cases() -> Iterator[Job]:
    """The queries of test/sql, which between them use every function and operator."""
    for path in sorted((ROOT / "test/sql").glob("*.test")):
        files: dict[str, bytes] = {}
        sources: list[str] = []
        blocks = r"^(input|table|stream|query|error) ?(.*)\n((?:.+\n)*)"
        for number, (kind, rest, body) in enumerate(re.findall(blocks, path.read_text(), re.M)):
            if kind == "input":
                files, sources = {rest: body.encode()}, [f"--from={rest}"]
            elif kind in ("table", "stream"):
                files = {**files, rest: body.encode()}
                sources = [*sources, f"--{kind}={rest.partition('.')[0]}={rest}"]
            elif kind == "query" and "----\n" in body and not re.search(r"now\(|random\(", body):
                words = [*sources, *rest.split(), "--", body.partition("----\n")[0]]
                yield Job(f"{path.stem} {number}", words, files)


def new_name() -> str:
    return f"t{uuid.uuid4().hex[:12]}"
