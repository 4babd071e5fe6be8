"""Runs probe.c, which prints all that the Kafka source yields."""

from pathlib import Path
from typing import Any

PROGRAM = Path(__file__).resolve().parents[2] / "build/sanitize/kafka-probe"
Line = dict[str, Any]


def offsets(lines: list[Line], partition: int = 0) -> list[int]:
    return [line["offset"] for line in records(lines) if line["partition"] == partition]


def records(lines: list[Line], kind: str = "record") -> list[Line]:
    return [line for line in lines if line["kind"] == kind]


def values(lines: list[Line], kind: str = "record") -> list[str]:
    return [line["value"] for line in records(lines, kind)]


def until(live: Any, **wanted: object) -> list[Line]:
    """A running probe's lines, up to the first that has these members."""
    lines = [live.row()]
    while not wanted.items() <= lines[-1].items():
        lines.append(live.row())
    return lines
