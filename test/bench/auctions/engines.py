"""One run of a query from topics to a topic, exactly once, as a command for weir or for Flink."""

import subprocess
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from auctions.queries import WATERMARK_DELAY_S, Query
from launcher import Kafka, fetch_jars

FLINK_VERSION = "2.2.1"
FLINK_PARTS = ["clients", "connector-base", "connector-files", "json", "table-api-java-bridge"]
FLINK_PARTS += ["table-planner-loader", "table-runtime"]
# The collector that costs the least CPU, and state on the heap, which is Flink's fastest.
JAVA = ["java", "-Xmx1g", "-XX:+UseParallelGC", "-Dorg.slf4j.simpleLogger.defaultLogLevel=error"]
JAVA.append("-XX:-UseDynamicNumberOfCompilerThreads")
FLINK_SETTINGS = [
    "parallelism.default=2",
    "pipeline.object-reuse=true",
    "state.backend.type=hashmap",
    "execution.checkpointing.mode=EXACTLY_ONCE",
    "restart-strategy.type=none",
]
# Only the columns that some query reads.
FLINK_COLUMNS = {
    "person": "id BIGINT, name STRING, city STRING, state STRING",
    "auction": "id BIGINT, expires TIMESTAMP(3), seller BIGINT, category BIGINT",
    "bid": "auction BIGINT, bidder BIGINT, price BIGINT, extra STRING",
}


@dataclass
class Job:
    query: Query
    kafka: Kafka
    topics: Mapping[str, str]  # By the kind of event.
    sink: str
    folder: Path
    commit_interval_ms: int


def weir_command(weir: str, job: Job) -> list[str]:
    first, *others = (job.topics[kind] for kind in job.query.reads)
    command = [weir, "--from", job.kafka.uri(first), "--to", job.kafka.uri(job.sink), "--quiet"]
    command += [f"--stream={topic}={job.kafka.uri(topic)}" for topic in others]
    command += [f"--watermark-delay={WATERMARK_DELAY_S}s", f"--checkpoint={job.folder / job.sink}"]
    command += [f"--commit-interval={job.commit_interval_ms}ms"]
    return [*command, job.query.weir.format_map(job.topics)]


def flink_table(name: str, columns: str, job: Job, options: Mapping[str, str]) -> str:
    every = {"topic": name, "properties.bootstrap.servers": job.kafka.address, **options}
    listed = ", ".join(f"'{option}' = '{value}'" for option, value in every.items())
    return f"CREATE TABLE {name} ({columns}) WITH ({listed})"


def flink_source(kind: str, job: Job) -> str:
    time = "`dateTime` TIMESTAMP(3), WATERMARK FOR `dateTime` AS `dateTime`"
    columns = f"{FLINK_COLUMNS[kind]}, {time} - INTERVAL '{WATERMARK_DELAY_S}' SECOND"
    options = {"connector": "kafka", "format": "json", "scan.startup.mode": "earliest-offset"}
    options["scan.bounded.mode"] = "latest-offset"
    return flink_table(job.topics[kind], columns, job, options)


def flink_sink(job: Job) -> str:
    columns = job.query.columns
    options = {
        "connector": "kafka",
        "value.format": "json",
        "value.json.encode.decimal-as-plain-number": "true",
        "sink.delivery-guarantee": "exactly-once",
        "sink.transactional-id-prefix": job.sink,
        "properties.transaction.timeout.ms": "600000",
        "properties.batch.size": "1000000",  # As large as weir's.
    }
    if job.query.key:
        columns += f", PRIMARY KEY ({job.query.key}) NOT ENFORCED"
        options |= {"connector": "upsert-kafka", "key.format": "json"}
    return flink_table(job.sink, columns, job, options)


def flink_script(job: Job) -> str:
    select = (job.query.flink or job.query.weir).format_map(job.topics)
    parts = [
        *FLINK_SETTINGS,
        f"execution.checkpointing.interval={job.commit_interval_ms}ms",
        f"execution.checkpointing.dir={(job.folder / job.sink).as_uri()}",
        *(flink_source(kind, job) for kind in job.query.reads),
        flink_sink(job),
        f"INSERT INTO {job.sink} {select}",
    ]
    return ";".join(parts)


def flink_command(*jobs: Job) -> list[str]:
    """It prints a line for each job: its seconds of CPU, and the JIT compiler's part of them."""
    artifacts = [("org.apache.flink", f"flink-{part}", FLINK_VERSION) for part in FLINK_PARTS]
    artifacts.append(("org.apache.flink", "flink-sql-connector-kafka", "5.0.0-2.2"))
    jars, folder = fetch_jars(f"flink-{FLINK_VERSION}", artifacts), jobs[0].folder
    if not (folder / "Jobs.class").exists():
        source = Path(__file__).with_name("Jobs.java")
        subprocess.check_call(["javac", "-proc:none", "-cp", jars, "-d", folder, source])
    # Its two servers would otherwise listen on every address.
    local = "rest.bind-address=127.0.0.1;jobmanager.bind-host=127.0.0.1;"
    local += "taskmanager.bind-host=127.0.0.1;"
    return [*JAVA, "-cp", f"{jars}:{folder}", "Jobs", *(local + flink_script(job) for job in jobs)]
