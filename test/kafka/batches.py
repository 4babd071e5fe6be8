"""Writes the bytes of a Kafka log, including what no real producer would."""

import gzip
import struct
import zlib
from collections.abc import Sequence
from dataclasses import dataclass

GZIP, APPEND_TIME, TRANSACTIONAL, CONTROL = 1, 8, 16, 32
ABORT, COMMIT = 0, 1


@dataclass
class Batch:
    last_offset: int
    data: bytes


def _crc32c_row(value: int) -> int:
    for _ in range(8):
        value = value >> 1 ^ (0x82F63B78 if value & 1 else 0)
    return value


CRC32C_TABLE = [_crc32c_row(byte) for byte in range(256)]


def crc32c(data: bytes) -> int:
    crc = 0xFFFFFFFF
    for byte in data:
        crc = CRC32C_TABLE[(crc ^ byte) & 0xFF] ^ crc >> 8
    return crc ^ 0xFFFFFFFF


def varint(value: int) -> bytes:
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + varint(value >> 7)


def zigzag(value: int) -> bytes:
    return varint(value << 1 ^ value >> 63)


def _field(data: bytes | None) -> bytes:
    return zigzag(-1) if data is None else zigzag(len(data)) + data


def record(
    delta: int,
    value: bytes | None,
    key: bytes | None = None,
    time_delta: int = 0,
    headers: Sequence[tuple[bytes, bytes | None]] = (),
) -> bytes:
    body = b"\0" + zigzag(time_delta) + zigzag(delta) + _field(key) + _field(value)
    body += zigzag(len(headers)) + b"".join(_field(k) + _field(v) for k, v in headers)
    return zigzag(len(body)) + body


def batch(
    base: int,
    records: Sequence[bytes],
    last_delta: int | None = None,
    attributes: int = 0,
    producer: int = -1,
    epoch: int = 0,
    time: int = 1000,
) -> Batch:
    last_delta = len(records) - 1 if last_delta is None else last_delta
    body = b"".join(records)
    if attributes & GZIP and records:
        body = gzip.compress(body, mtime=0)
    head = (attributes, last_delta, time, time, producer, -1, -1, len(records))
    covered = struct.pack(">hiqqqhii", *head) + body
    prefix = struct.pack(">qiibI", base, len(covered) + 9, epoch, 2, crc32c(covered))
    return Batch(base + last_delta, prefix + covered)


def counting(base: int, count: int, **options: int) -> Batch:
    """A batch whose values are their own offsets."""
    return batch(base, [record(n, b"%d" % (base + n)) for n in range(count)], **options)


def marker(offset: int, producer: int, kind: int) -> Batch:
    only = record(0, bytes(6), key=struct.pack(">hh", 0, kind))
    return batch(offset, [only], attributes=TRANSACTIONAL | CONTROL, producer=producer)


def message(
    offset: int, magic: int, value: bytes | None, key: bytes | None = None, attributes: int = 0
) -> Batch:
    """In the formats before Kafka 0.11. Magic 1 is stamped with 1000 plus its offset."""
    body = bytes([magic, attributes]) + (struct.pack(">q", 1000 + offset) if magic else b"")
    for part in (key, value):
        body += struct.pack(">i", -1) if part is None else struct.pack(">i", len(part)) + part
    return Batch(offset, struct.pack(">qiI", offset, len(body) + 4, zlib.crc32(body)) + body)


def wrapper(offsets: Sequence[int], magic: int) -> Batch:
    """An old compressed message, whose values are their own offsets."""
    origin = offsets[0] if magic else 0
    inner = b"".join(message(n - origin, magic, b"%d" % n).data for n in offsets)
    return message(offsets[-1], magic, gzip.compress(inner, mtime=0), attributes=GZIP)
