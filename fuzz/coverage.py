"""Replays the seeds and a campaign's corpora, and prints each decoder's line coverage as Markdown.

A decoder's lines count only when its own targets reach them. Given names of targets, it prints
only their decoders, each with a table of its functions.
"""

import argparse
import json
import os
import subprocess
from pathlib import Path

from campaign import FUZZ, Target

# Each decoder's targets, and its files as patterns less their ".c".
DECODERS = {
    "JSON records": (
        "json_decode json_split",
        "json/coerce json/convert json/decode json/fill json/follow json/layout json/names "
        "json/parse json/sample json/scan json/split* json/target json/token json/walk",
    ),
    "JSON trees and paths": ("json_tree json_path", "json/tree json/path json/restyle"),
    "JSON Schema": ("json_schema", "json/schema_*"),
    "Avro": ("avro_data avro_declared avro_header avro_schema", "avro/*"),
    "Protobuf": ("protobuf_data protobuf_schema", "protobuf/* protobuf/*/*"),
    "CSV and DSV": ("csv delimited", "text/csv_[cdsv]* text/delimited"),
    "Files": (
        "file",
        "text/encoding engine/file/container engine/file/guess engine/file/head engine/file/load",
    ),
    "Change data": ("envelope", "engine/envelope/*"),
    "gzip": ("gzip", "base/compress/gzip_decode base/compress/inflate"),
    "snappy": ("snappy", "base/compress/snappy_decode"),
    "LZ4": ("lz4", "base/compress/lz4_decode"),
    "zstd": ("zstd", "base/compress/zstd_[dls]* base/compress/fse base/compress/huffman"),
    "The compressors": ("compress", "base/compress/*encode"),
    "Kafka's batches": ("kafka_batches", "kproto/log/*"),
    "Kafka's replies": ("kafka_reply kafka_letters", "kproto/wire/* kproto/group/letters"),
    "Kafka's settings and logins": (
        "kafka_settings sasl",
        "kproto/bound kproto/properties kproto/settings kproto/security/jaas kproto/security/sasl",
    ),
    "SQL": ("sql", "sql/parse/* sql/bind/* sql/statement/*"),
    "Functions and casts": (
        "expression cast ksql_function java_pattern java_uri template time_pattern wildcard",
        "sql/function/* sql/cast/* sql/ksql/*",
    ),
    "Regular expressions": ("regex", "sql/regex/*"),
    "Message structure": ("references", "sql/structure/references sql/structure/structure"),
    "Values as text": ("value_text", "base/value/*_parse base/value/numeral base/base64"),
    "Time zones": ("zone", "base/value/zone"),
    "Checkpoints": (
        "checkpoint",
        "engine/commit/manifest engine/commit/pinned engine/commit/snapshot",
    ),
    "Runs": ("run", "window/disk/run window/disk/cursor"),
    "Aggregates' states": ("aggregate_state", "sql/aggregate/*"),
    "The catalog": ("catalog_journal", "engine/service/entry engine/service/journal"),
    "Between nodes": ("shipment relay_reply", "engine/cluster/shipment engine/pull/relay"),
    "HTTP/1.1": ("http1 http_response url", "net/server/http1 net/http_response net/url"),
    "HTTP/2": ("http2 hpack", "net/server/http2_* net/server/hpack"),
    "Users": ("users", "cmd/api/users"),
    "Certificates and keys": ("x509 pem", "net/x509/*"),
    "TLS": ("tls_handshake tls_record", "net/tls/*"),
    "The shell": (
        "shell_keys shell_reply",
        "cmd/shell/entity cmd/shell/grid cmd/shell/keys cmd/shell/line cmd/shell/rows "
        "cmd/shell/vocabulary",
    ),
}
INPUTS_AT_ONCE = 2000


def files_of(patterns: str) -> list[Path]:
    found = {each: sorted(FUZZ.parent.glob(f"{each}.c")) for each in patterns.split()}
    assert all(found.values()), f"no file matches {[each for each in found if not found[each]]}"
    return [path for paths in found.values() for path in paths]


def replay(targets: list[Target], build: Path) -> Path:
    for old in build.glob("*.profraw"):
        old.unlink()
    environment = os.environ | {"LLVM_PROFILE_FILE": str(build / "%m.profraw")}
    for target in targets:
        inputs = [*target.seeds.iterdir(), *target.corpus.glob("*")]
        for first in range(0, len(inputs), INPUTS_AT_ONCE):
            command = [build / f"replay-{target.name}", *inputs[first : first + INPUTS_AT_ONCE]]
            subprocess.run(command, env=environment, check=True)
    profile = build / f"{targets[0].name}.profdata"
    parts = build.glob("*.profraw")
    subprocess.run(["llvm-profdata", "merge", "-sparse", "-o", profile, *parts], check=True)
    return profile


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--home", type=Path, required=True)
    parser.add_argument("program", type=Path, help="weir, with the replay programs beside it")
    parser.add_argument("only", nargs="*")
    options = parser.parse_args()
    listed = sorted(name for names, _ in DECODERS.values() for name in names.split())
    assert listed == sorted(path.name for path in FUZZ.glob("corpus/*")), "list each target once"
    print("| Decoder | Targets, with their CPU minutes | Lines | Reached |\n|---|---|--:|--:|")
    for decoder, (names, patterns) in DECODERS.items():
        if options.only and not set(options.only) & set(names.split()):
            continue
        targets = [Target(name, options.home) for name in names.split()]
        profile = replay(targets, options.program.parent)
        scope = [options.program, f"-instr-profile={profile}", *files_of(patterns)]
        summary = subprocess.check_output(["llvm-cov", "export", "-summary-only", *scope])
        lines = json.loads(summary)["data"][0]["totals"]["lines"]
        times = ", ".join(f"`{each.name}` {each.tally.cpu_seconds // 6 / 10}" for each in targets)
        print(f"| {decoder} | {times} | {lines['count']:,} | {lines['percent']:.0f}% |", flush=True)
        if options.only:
            subprocess.run(["llvm-cov", "report", "-show-functions", *scope], check=True)


if __name__ == "__main__":
    main()
