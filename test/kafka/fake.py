"""A scripted broker with one topic, "t", for what a real one cannot be made to do.

A test changes its attributes, also while it runs. It checks each request to its last byte, and
`close` raises whatever it found wrong.
"""

import contextlib
import socket
import struct
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from batches import Batch, varint

FETCH, LIST_OFFSETS, METADATA, API_VERSIONS, EPOCH_END = 1, 2, 3, 18, 23
MODERN = {
    FETCH: (4, 17),
    LIST_OFFSETS: (1, 10),
    METADATA: (0, 13),
    API_VERSIONS: (0, 4),
    EPOCH_END: (2, 4),
}


class Wire:
    """One request being read, and the encodings of its reply."""

    def __init__(self, data: bytes) -> None:
        self.data, self.flexible = data, False
        self.api, self.version, self.correlation = self.take("hhi")
        self.client_id = self.take_string()
        self.flexible = self.api == METADATA and self.version >= 9
        self.take_tags()

    def take(self, layout: str) -> tuple[Any, ...]:
        values = struct.unpack_from(">" + layout, self.data)
        self.data = self.data[struct.calcsize(">" + layout) :]
        return values

    def take_since(self, version: int, layout: str, otherwise: Any) -> Any:
        return self.take(layout)[0] if self.version >= version else otherwise

    def take_count(self, layout: str = "i") -> int:
        return self.take("B")[0] - 1 if self.flexible else self.take(layout)[0]

    def take_string(self) -> bytes:
        return self.take(f"{self.take_count('h')}s")[0]

    def take_tags(self) -> None:
        assert not self.flexible or self.take("B") == (0,)

    def take_topic(self) -> range:
        assert (self.take_count(), self.take_string()) == (1, b"t")
        return range(self.take_count())

    def put(self, layout: str, *values: Any, since: int = 0) -> bytes:
        return struct.pack(">" + layout, *values) if self.version >= since else b""

    def string(self, text: bytes) -> bytes:
        return (varint(len(text) + 1) if self.flexible else self.put("h", len(text))) + text

    def array(self, items: list[bytes]) -> bytes:
        count = varint(len(items) + 1) if self.flexible else self.put("i", len(items))
        return count + b"".join(items)

    def tags(self) -> bytes:
        """Two that no version defines."""
        return b"\x02\x63\x03abc\xc8\x01\x00" if self.flexible else b""

    def topic(self, partitions: list[bytes]) -> bytes:
        return self.array([self.string(b"t") + self.array(partitions)] if partitions else [])


@dataclass
class Log:
    batches: list[Batch] = field(default_factory=list)
    aborted: list[tuple[int, int]] = field(default_factory=list)  # Producer and first offset.
    start: int = 0
    end: int | None = None  # Where it claims to end, if not after its last batch.
    epoch: int = 0
    epoch_ends: dict[int, int] = field(default_factory=dict)
    codes: dict[int, list[int]] = field(default_factory=dict)  # Errors to give next, by API.
    has_leader: bool = True

    @property
    def latest(self) -> int:
        if self.end is not None:
            return self.end
        return self.batches[-1].last_offset + 1 if self.batches else self.start

    def code(self, api: int, epoch: int) -> int:
        if self.codes.get(api):
            return self.codes[api].pop(0)
        return 0 if epoch in (-1, self.epoch) else 74 if epoch < self.epoch else 75


class FakeBroker:
    def __init__(self, *logs: Log) -> None:
        self.logs = list(logs)
        self.versions = dict(MODERN)
        self.cluster_id, self.topic_id, self.topic_code = b"first", b"\x01" * 16, 0
        self.throttle_ms = 0  # While set, Fetch replies have no topics.
        self.cut: Callable[[bytes], bytes] = lambda records: records
        # Has the last word on each frame. None hangs up.
        self.tamper: Callable[[Wire, bytes], bytes | None] = lambda request, frame: frame
        self.piece = 1 << 30  # How many bytes are sent at a time.
        self.fetches: list[dict[str, Any]] = []
        self.requests: list[Wire] = []
        self.faults: list[BaseException] = []
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.port = self.listener.getsockname()[1]
        self.advertised = (b"127.0.0.1", self.port)
        self.uri = f"kafka://127.0.0.1:{self.port}/t"
        threading.Thread(target=self.accept, daemon=True).start()

    def close(self) -> None:
        self.listener.shutdown(socket.SHUT_RDWR)
        self.listener.close()
        if self.faults:
            raise self.faults[0]

    def accept(self) -> None:
        with contextlib.suppress(OSError):
            while True:
                connection = self.listener.accept()[0]
                threading.Thread(target=self.serve, args=(connection,), daemon=True).start()

    def serve(self, connection: socket.socket) -> None:
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        with connection, connection.makefile("rb") as stream, contextlib.suppress(OSError):
            while len(size := stream.read(4)) == 4:
                try:
                    request = Wire(stream.read(int.from_bytes(size)))
                    honest = self.answer(request)  # A test may set `tamper` while this waits.
                    frame = self.tamper(request, honest)
                except (AssertionError, struct.error) as fault:
                    self.faults.append(fault)
                    return
                if frame is None:
                    return
                for at in range(0, len(frame), self.piece):
                    connection.sendall(frame[at : at + self.piece])
                    if self.piece < len(frame):
                        time.sleep(0.0002)

    def answer(self, wire: Wire) -> bytes:
        self.requests.append(wire)
        oldest, newest = self.versions[wire.api]
        assert wire.api == API_VERSIONS or oldest <= wire.version <= newest
        handlers = {
            API_VERSIONS: self.api_versions,
            METADATA: self.metadata,
            LIST_OFFSETS: self.list_offsets,
            EPOCH_END: self.epoch_end,
            FETCH: self.fetch,
        }
        reply = wire.put("i", wire.correlation) + wire.tags() + handlers[wire.api](wire)
        assert wire.data == b""
        return wire.put("i", len(reply)) + reply

    def api_versions(self, wire: Wire) -> bytes:
        if wire.version > self.versions[API_VERSIONS][1]:
            return wire.put("hi", 35, 0)
        ranges = [wire.put("hhh", api, *span) for api, span in self.versions.items()]
        return wire.put("h", 0) + wire.array(ranges) + wire.put("i", 0, since=1)

    def metadata(self, wire: Wire) -> bytes:
        if (count := wire.take_count()) != -1:  # Which asks for all topics.
            assert count == 1
            assert wire.take_since(10, "16s", bytes(16)) == bytes(16)
            assert wire.take_string() == b"t"
            wire.take_tags()
        flags = 1 + (8 <= wire.version <= 10) + (wire.version >= 8)
        assert wire.take(f"{flags}s") == (bytes(flags),), "nothing may be created"
        wire.take_tags()
        host, port = self.advertised
        broker = wire.put("i", 7) + wire.string(host) + wire.put("i", port) + wire.string(b"")
        partitions = [
            wire.put("hii", 0 if log.has_leader else 5, index, 7 if log.has_leader else -1)
            + wire.put("i", log.epoch, since=7)
            + wire.array([wire.put("i", 7)]) * (3 if wire.version >= 5 else 2)
            + wire.tags()
            for index, log in reversed(list(enumerate(self.logs)))
        ]
        topic = wire.put("h", self.topic_code) + wire.string(b"t")
        topic += wire.put("16s", self.topic_id, since=10) + b"\0"
        topic += wire.array([] if self.topic_code else partitions) + wire.put("i", 0, since=8)
        reply = wire.put("i", 0) + wire.array([broker + wire.tags()]) + wire.string(self.cluster_id)
        reply += wire.put("i", 7) + wire.array([topic + wire.tags()])
        return reply + (wire.put("i", 0) if 8 <= wire.version <= 10 else b"") + wire.tags()

    def list_offsets(self, wire: Wire) -> bytes:
        assert wire.take("ib")[0] == -1
        answers = []
        for _ in wire.take_topic():
            (index,), epoch, (when,) = wire.take("i"), wire.take_since(4, "i", -1), wire.take("q")
            log = self.logs[index]
            offset = {-1: log.latest, -2: log.start}.get(when, -1)
            answer = wire.put("ihqq", index, log.code(LIST_OFFSETS, epoch), -1, offset)
            answers.append(answer + wire.put("i", log.epoch, since=4))
        return wire.put("i", 0) + wire.topic(answers)

    def epoch_end(self, wire: Wire) -> bytes:
        assert wire.take_since(3, "i", -1) == -1
        answers = []
        for _ in wire.take_topic():
            index, epoch, earlier = wire.take("iii")
            log = self.logs[index]
            end = log.epoch_ends.get(earlier, -1)
            answers.append(wire.put("hiiq", log.code(EPOCH_END, epoch), index, earlier, end))
        return wire.put("i", 0) + wire.topic(answers)

    def fetch(self, wire: Wire) -> bytes:
        replica, wait_ms, _, room, _ = wire.take("iiiib")
        assert (replica, wire.take_since(7, "i", 0), wire.take_since(7, "i", -1)) == (-1, 0, -1)
        items = []
        for _ in wire.take_topic():
            (index,), epoch, (offset,) = wire.take("i"), wire.take_since(9, "i", -1), wire.take("q")
            wire.take_since(5, "q", -1)
            items.append((index, epoch, offset, wire.take("i")[0]))
        assert (wire.take_since(7, "i", 0), wire.take_since(11, "h", 0)) == (0, 0)
        self.fetches.append({"wait_ms": wait_ms, "items": items})

        deadline = time.monotonic() + wait_ms / 1000
        while time.monotonic() < deadline and all(self.logs[i].latest == o for i, _, o, _ in items):
            time.sleep(0.002)
        throttle_ms, shares, is_first = self.throttle_ms, [], True
        for index, epoch, offset, limit in [] if throttle_ms else items:
            log = self.logs[index]
            code = log.code(FETCH, epoch) or int(not log.start <= offset <= log.latest)
            found = [] if code else [b.data for b in log.batches if b.last_offset >= offset]
            size = max(min(limit, room), len(found[0]) if found and is_first else 0)
            records = self.cut(b"".join(found)[:size]) if found else b""
            room, is_first = max(room - len(records), 0), is_first and not records
            share = wire.put("ihqq", index, code, log.latest, log.latest)
            share += wire.put("q", log.start, since=5)
            share += wire.array([wire.put("qq", *pair) for pair in log.aborted])
            shares.append(
                share + wire.put("i", -1, since=11) + wire.put("i", len(records)) + records
            )
        return wire.put("i", throttle_ms) + wire.put("hi", 0, 0, since=7) + wire.topic(shares)
