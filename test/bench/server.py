"""Pull queries beside nginx, and a crowd of push clients: server.py WEIR FOLDER [SECONDS [KEYS]]"""

import json
import random
import re
import resource
import selectors
import socket
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from serving import Client, eventually, free_port

ROUNDS, UPDATES_PER_SECOND = 3, 10_000
CLIENTS, PUSHED_ROWS, BURST_ROWS = 1000, 20_000, 200
SETUP = """
CREATE STREAM events (id BIGINT KEY, amount BIGINT) WITH (PATH='events.json');
CREATE TABLE totals WITH (PATH='totals.json') AS
  SELECT id, COUNT(*) AS n, SUM(amount) AS total FROM events GROUP BY id;"""
# Both servers get a request that a script has chosen, so that wrk does the same work for each.
LOAD = """
local requests, count = {}, 100000
function init()
  for at = 1, count do
    local id = math.random(0, KEYS - 1)
    requests[at] = FORMAT
  end
end
function request() return requests[math.random(count)] end"""
PULL = """wrk.format("POST", "/query-stream", nil,
      '{"sql":"SELECT * FROM totals WHERE id = ' .. id .. ';"}')"""
GET = """wrk.format("GET", "/row.json?id=" .. id)"""
NGINX = """
daemon off; master_process on; worker_processes auto; pid {0}/nginx.pid;
events {{ worker_connections 1024; }}
http {{ access_log off; keepalive_requests 100000000;
  client_body_temp_path {0}; proxy_temp_path {0}; fastcgi_temp_path {0};
  uwsgi_temp_path {0}; scgi_temp_path {0};
  server {{ listen 127.0.0.1:{1}; root {0}; }} }}"""


@contextmanager
def running(command: Sequence[object], client: Client) -> Iterator[int]:
    with subprocess.Popen([str(word) for word in command]) as child:
        try:
            eventually(client.is_listening)
            yield child.pid
        finally:
            child.terminate()


@contextmanager
def serving(weir: str, scratch: Path) -> Iterator[tuple[Client, int]]:
    client = Client(free_port())
    places = ["--data-dir", scratch, "--state-dir", scratch / "state", "--listen", client.port]
    (scratch / "events.json").touch()
    with running([weir, "serve", *places, "--quiet"], client) as pid:
        client.run(SETUP)
        yield client, pid


def append_events(scratch: Path, ids: Sequence[int]) -> None:
    with (scratch / "events.json").open("a") as events:
        events.write("".join(f'{{"id":{each},"amount":7}}\n' for each in ids))


@contextmanager
def updating(scratch: Path, keys: int) -> Iterator[None]:
    done = threading.Event()

    def update() -> None:
        while not done.wait(0.1):
            append_events(scratch, random.choices(range(keys), k=UPDATES_PER_SECOND // 10))

    thread = threading.Thread(target=update)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


def load(client: Client, script: Path, seconds: int) -> tuple[float, float]:
    """Requests a second, and the 99th percentile in milliseconds."""
    command = ["wrk", "-t1", "-c64", f"-d{seconds}s", "--latency", "-s", str(script), client.url]
    text = subprocess.check_output(command, text=True)
    assert "Non-2xx" not in text and "Socket errors" not in text, text
    [rate] = re.findall(r"Requests/sec:\s+([\d.]+)", text)
    [(latency, unit)] = re.findall(r" 99%\s+([\d.]+)(\w+)", text)
    return float(rate), float(latency) * {"us": 0.001, "ms": 1, "s": 1000}[unit]


def measure_pulls(weir: str, scratch: Path, seconds: int, keys: int) -> None:
    nginx = Client(free_port())
    scratch.chmod(0o755)  # Started by root, nginx reads as nobody.
    (scratch / "nginx.conf").write_text(NGINX.format(scratch, nginx.port))
    for name, request in [("weir", PULL), ("nginx", GET)]:
        script = LOAD.replace("KEYS", str(keys)).replace("FORMAT", request)
        (scratch / f"{name}.lua").write_text(script)
    last = f"SELECT * FROM totals WHERE id = {keys - 1};"
    with (
        serving(weir, scratch) as (client, _),
        running(["nginx", "-e", "stderr", "-c", scratch / "nginx.conf"], nginx),
    ):
        append_events(scratch, range(keys))
        eventually(lambda: client.ask("/query-stream", {"sql": last}).text.endswith(",1,7]\n"))
        (scratch / "row.json").write_text(client.ask("/query-stream", {"sql": last}).text)
        ours, theirs = [], []
        for _ in range(ROUNDS):
            with updating(scratch, keys):
                ours.append(load(client, scratch / "weir.lua", seconds))
            time.sleep(2)  # So that nginx has the machine to itself.
            theirs.append(load(nginx, scratch / "nginx.lua", seconds))
    rate, latency_ms = map(statistics.median, zip(*ours, strict=True))
    their_rate, their_latency_ms = map(statistics.median, zip(*theirs, strict=True))
    print(
        f"pull by key, {keys:,} keys, {UPDATES_PER_SECOND:,} updates/s: {rate:,.0f} requests/s"
        f" (99% in {latency_ms:.1f} ms), which is {rate / their_rate:.0%} of nginx's"
        f" {their_rate:,.0f} (99% in {their_latency_ms:.1f} ms)"
    )


class Listener:
    """A push client. It speaks HTTP/1.0, so its rows come with no chunks around them."""

    def __init__(self, client: Client) -> None:
        properties = {"auto.offset.reset": "latest"}
        body = json.dumps({"sql": "SELECT * FROM events EMIT CHANGES;", "properties": properties})
        self.socket = client.connect()
        head = f"POST /query-stream HTTP/1.0\r\nContent-Length: {len(body)}\r\n\r\n"
        self.socket.sendall((head + body).encode())
        start = b""
        while not start.endswith(b"]}\n"):
            start += (piece := self.socket.recv(4096))
            assert piece, start
        self.received = 0

    def receive(self, expected: bytes) -> None:
        piece = self.socket.recv(1 << 20, socket.MSG_DONTWAIT)
        assert piece and expected.startswith(piece, self.received), piece[-300:]
        self.received += len(piece)


def measure_pushes(weir: str, scratch: Path) -> None:
    expected = "".join(f"[{each},7]\n" for each in range(PUSHED_ROWS)).encode()
    with serving(weir, scratch) as (client, pid), selectors.DefaultSelector() as selector:
        for listener in [Listener(client) for _ in range(CLIENTS)]:
            selector.register(listener.socket, selectors.EVENT_READ, listener)
        start_s = time.monotonic()
        bursts = iter(range(0, PUSHED_ROWS, BURST_ROWS))
        while selector.get_map():
            if (first := next(bursts, None)) is not None:
                append_events(scratch, range(first, first + BURST_ROWS))
            ready = selector.select(timeout=60)
            assert ready, "the rows have stopped"
            for key, _ in ready:
                key.data.receive(expected)
                if key.data.received == len(expected):
                    selector.unregister(key.fileobj)
                    key.data.socket.close()
        spent_s = time.monotonic() - start_s
        [peak_kib] = re.findall(r"VmHWM:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())
    print(
        f"push, {CLIENTS:,} clients: each got all {PUSHED_ROWS:,} rows in {spent_s:.1f} s,"
        f" and the server's peak was {int(peak_kib) / 1024:.0f} MiB"
    )


def main(weir: str, _folder: str, seconds: str = "10", keys: str = "1000000") -> None:
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    with tempfile.TemporaryDirectory() as scratch:
        measure_pulls(weir, Path(scratch), int(seconds), int(keys))
    with tempfile.TemporaryDirectory() as scratch:
        measure_pushes(weir, Path(scratch))


if __name__ == "__main__":
    main(*sys.argv[1:])
