"""HTTP/1.1 and HTTP/2 themselves: framing, flow control and limits."""

import contextlib
import email.utils
import json
import random
import socket
import subprocess
import time
import urllib.request

import h2.config
import h2.connection
import h2.events
import hpack
import pytest
from h2.errors import ErrorCodes
from h2.settings import SettingCodes
from serving import eventually

SHOW = b'{"ksql":"SHOW STREAMS;"}'
INFO = b"GET /info HTTP/1.1\r\nHost: localhost\r\n\r\n"
POST = b"POST /ksql HTTP/1.1\r\nHost: localhost\r\n"


def read_response(stream):
    status = int(stream.readline().split()[1])
    headers = dict(line.rstrip().split(b": ", 1) for line in iter(stream.readline, b"\r\n"))
    return status, stream.read(int(headers.get(b"content-length", 0)))


def converse(server, request):
    """The one response, after which the server must close."""
    with server.connect() as connection, connection.makefile("rb") as stream:
        connection.sendall(request)
        status, body = read_response(stream)
        assert stream.read() == b""
        return status, json.loads(body)


def test_pipelined_requests_are_answered_in_order_however_they_are_cut(serve):
    sized = POST + b"Content-Length: %d\r\n\r\n" % len(SHOW) + SHOW
    chunked = POST + b"Transfer-Encoding: chunked\r\n\r\n"
    chunked += b"5;a=b\r\n%s\r\n%x\r\n%s\r\n0\r\nx: y\r\n\r\n" % (SHOW[:5], len(SHOW) - 5, SHOW[5:])
    chance = random.Random(1)
    requests = chance.choices([INFO, sized, chunked], k=400)
    with serve().connect() as connection, connection.makefile("rb") as stream:
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        rest = b"".join(requests)
        while rest:
            rest = rest[connection.send(rest[: chance.choice([1, 7, 3000])]) :]
        connection.shutdown(socket.SHUT_WR)
        for request in requests:
            status, body = read_response(stream)
            assert (status, b"KsqlServerInfo" in body) == (200, request == INFO)
        assert stream.read() == b""


def test_a_response_is_dated(serve):
    before = int(time.time())
    with urllib.request.urlopen(f"{serve().url}/info") as reply:
        seconds = range(before, int(time.time()) + 1)
        assert reply.headers["date"] in [email.utils.formatdate(at, usegmt=True) for at in seconds]


def test_a_client_that_expects_continue_hears_it_or_the_refusal(serve):
    server = serve("--max-request-bytes", 100)
    head = POST + b"Expect: 100-continue\r\nContent-Length: %d\r\n\r\n"
    with server.connect() as connection, connection.makefile("rb") as stream:
        connection.sendall(head % len(SHOW))
        assert read_response(stream) == (100, b"")
        connection.sendall(SHOW)
        assert read_response(stream)[0] == 200
    assert converse(server, head % 101)[1]["message"].endswith("larger than 100 bytes")


def test_head_has_no_body_and_an_old_client_gets_no_chunks(serve, data):
    server = serve()
    (data / "s.json").write_text('{"n":1}\n')
    server.run("CREATE STREAM s (n INT) WITH (PATH='s.json');")
    query = b'{"sql":"SELECT * FROM s;"}'
    with server.connect() as connection, connection.makefile("rb") as stream:
        connection.sendall(INFO.replace(b"GET", b"HEAD"))
        connection.sendall(b"POST /query-stream HTTP/1.0\r\nContent-Length: 26\r\n\r\n" + query)
        first, second, body = stream.read().split(b"\r\n\r\n")
    assert (first[:12], second[:12]) == (b"HTTP/1.1 200",) * 2
    assert body.splitlines()[1:] == [b"[1]"]


def test_what_is_malformed_or_too_large_is_refused_with_its_reason(serve):
    server = serve("--max-request-bytes", 1000)
    chunked = POST + b"Transfer-Encoding: chunked\r\n\r\n"
    for request, status, reason in [
        (b"hello\r\n\r\n", 400, "not HTTP/1.1"),
        (b"\x16\x03\x01", 400, "TLS"),
        (b"GET / HTTP/3.0\r\n\r\n", 505, "not HTTP/1.1"),
        (b"GET /info HTTP/1.1\r\n\r\n", 400, "no Host"),
        (b"GET /info HTTP/1.1\nHost: localhost\n\n", 400, "CR and LF"),
        (POST + b"Host: other\r\n\r\n", 400, "repeated"),
        (POST + b"Content-Length : 0\r\n\r\n", 400, "malformed"),
        (POST + b"Content-Length: 1\r\nContent-Length: 2\r\n\r\n", 400, "one number"),
        (POST + b"Content-Length: 1\r\nTransfer-Encoding: chunked\r\n\r\n", 400, "chunks need"),
        (POST + b"Transfer-Encoding: gzip\r\n\r\n", 501, "chunked"),
        (POST + b"Expect: more\r\n\r\n", 417, "100-continue"),
        (POST + b"X: " + b"y" * 40000 + b"\r\n\r\n", 431, "32 KiB"),
        (POST + b"Content-Length: 500000\r\n\r\n" + b" " * 500000, 413, "1000 bytes"),
        (chunked + (b"200\r\n" + b" " * 512 + b"\r\n") * 2, 413, "1000 bytes"),
        (chunked + b"1\r\nxx\r\n", 400, "chunks"),
        (chunked + b"f" * 17 + b"\r\n", 400, "chunks"),
    ]:
        found, body = converse(server, request)
        assert (found, body["error_code"]) == (status, status * 100), request[:99]
        assert reason in body["message"]


def test_slow_requests_are_refused(serve):
    server = serve("--request-timeout", "1s")
    with server.connect() as silent, server.connect() as slow_body:
        slow_body.sendall(POST + b"Content-Length: 9\r\n\r\n{")
        assert converse(server, POST)[0] == 408
        assert slow_body.recv(99).startswith(b"HTTP/1.1 408")
        assert silent.recv(1) == b""


def test_a_connection_past_the_limit_is_told_so(serve):
    server = serve("--max-connections", 1)
    with server.connect() as first:
        first.sendall(INFO)
        assert first.recv(999).startswith(b"HTTP/1.1 200")
        status, body = converse(server, INFO)
        assert (status, "connections" in body["message"]) == (503, True)
    eventually(lambda: server.ask("/info").status == 200)


def test_curl_and_nghttp(serve, tmp_path):
    url = serve().url
    body = tmp_path / "body.json"
    body.write_bytes(SHOW + b" " * 2_000_000)  # Past both windows, and enough for curl to expect.
    for command in [
        ["curl", "-s", "--data-binary", f"@{body}"],
        ["curl", "-s", "--data-binary", f"@{body}", "-H", "Transfer-Encoding: chunked"],
        ["curl", "-s", "--data-binary", f"@{body}", "--http2"],
        ["curl", "-s", "--data-binary", f"@{body}", "--http2-prior-knowledge"],
        ["nghttp", "-d", body, "--continuation", "--padding=9", "--window-bits=4"],
        ["nghttp", "-d", body, "--trailer", "x: y", "--header-table-size=0", "--expect-continue"],
    ]:
        text = subprocess.check_output([*command, f"{url}/ksql"], timeout=60)
        assert json.loads(text)[0]["streams"] == [], command
    many = subprocess.check_output(["nghttp", "-m", "300", f"{url}/info"], timeout=60)
    assert many.count(b"KsqlServerInfo") == 300


class Http2:
    def __init__(self, server, window=65535):
        self.socket = server.connect()
        loose = {"validate_outbound_headers": False, "normalize_outbound_headers": False}
        self.peer = h2.connection.H2Connection(h2.config.H2Configuration(**loose))
        self.peer.initiate_connection()
        self.peer.update_settings({SettingCodes.INITIAL_WINDOW_SIZE: window})
        self.events = []

    def begin(self, path, body=None, extra=(), ends=True):
        number = self.peer.get_next_available_stream_id()
        head = [(":method", "GET" if body is None else "POST"), (":path", path)]
        head += [(":scheme", "http"), (":authority", "localhost"), *extra]
        self.peer.send_headers(number, head, end_stream=body is None)
        if body is not None:
            self.peer.send_data(number, body, end_stream=ends)
        return number

    def next(self, kind, number=None):
        while True:
            for event in self.events:
                if isinstance(event, kind) and number in (None, getattr(event, "stream_id", 0)):
                    self.events.remove(event)
                    return event
            self.socket.sendall(self.peer.data_to_send())
            received = self.socket.recv(65536)
            assert received, self.events
            self.events += self.peer.receive_data(received)

    def status(self, number):
        return int(dict(self.next(h2.events.ResponseReceived, number).headers)[b":status"])

    def data(self, number):
        event = self.next(h2.events.DataReceived, number)
        self.peer.acknowledge_received_data(event.flow_controlled_length, number)
        return event.data


@pytest.fixture
def http2():
    opened = []

    def connect(*arguments, **options):
        opened.append(Http2(*arguments, **options))
        return opened[-1]

    yield connect
    for client in opened:
        client.socket.close()


def test_headers_of_every_byte_come_through_a_table_that_turns_over(serve, http2):
    client = http2(serve())
    chance = random.Random(2)
    origins = ["o" + "".join(chr(chance.randrange(33, 127)) for _ in range(150)) for _ in range(40)]
    every_byte = bytes(range(32, 127)) + bytes(range(128, 256))
    for turn in range(300):
        if turn % 50 == 49:
            client.peer.encoder.header_table_size = chance.choice([0, 300, 4096])
        origin = chance.choice(origins)
        number = client.begin("/info", extra=[("x", every_byte), ("origin", origin)])
        assert f'"{origin}"' in json.loads(client.data(number))["message"]


def test_a_stream_with_no_window_holds_up_no_other(serve, http2):
    client = http2(serve(), window=0)
    held, free = client.begin("/metrics"), client.begin("/info")
    assert client.status(held) == 200
    client.peer.increment_flow_control_window(10, free)
    assert client.next(h2.events.DataReceived).data == b'{"KsqlServ'
    client.peer.update_settings({SettingCodes.INITIAL_WINDOW_SIZE: 60000})
    assert client.data(held).startswith(b"# HELP")


def test_a_bad_request_ends_only_its_own_stream(serve, http2):
    client = http2(serve("--max-request-bytes", 100))
    assert client.status(client.begin("/info", extra=[("Upper", "x")])) == 400
    assert client.status(client.begin("/info", extra=[("connection", "close")])) == 400
    assert client.status(client.begin("/info", extra=[("x", "\n")])) == 400
    assert client.status(client.begin("/info", extra=[("x", "y" * 1000)] * 40)) == 431
    assert client.status(client.begin("/ksql", b" " * 101, ends=False)) == 413
    short = client.begin("/ksql", SHOW, extra=[("content-length", "99")])
    assert client.next(h2.events.StreamReset, short).error_code == ErrorCodes.PROTOCOL_ERROR
    assert client.status(client.begin("/ksql", SHOW)) == 200


def frame(kind, flags, number, payload=b""):
    return len(payload).to_bytes(3) + bytes([kind, flags]) + number.to_bytes(4) + payload


def test_one_stream_past_the_limit_is_refused(serve):
    head = hpack.Encoder().encode([(":method", "POST"), (":path", "/ksql"), (":scheme", "http")])
    heads = b"".join(frame(1, 4, 2 * n + 1, head) for n in range(129))
    with serve().connect() as connection, connection.makefile("rb") as stream:
        connection.sendall(b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n" + frame(4, 0, 0) + heads)
        while (start := stream.read(9))[3] != 3:
            stream.read(int.from_bytes(start[:3]))
        assert int.from_bytes(start[5:]) == 2 * 128 + 1
        assert int.from_bytes(stream.read(4)) == ErrorCodes.REFUSED_STREAM


def test_floods_and_broken_frames_end_the_connection(serve):
    server = serve()
    fields = [(":method", "POST"), (":path", "/ksql"), (":scheme", "http")]
    head = hpack.Encoder().encode(fields)
    resets = [frame(1, 4, n, head) + frame(3, 0, n, bytes(4)) for n in range(1, 4000, 2)]
    calm = ErrorCodes.ENHANCE_YOUR_CALM
    for frames, code in [
        (b"".join(resets), calm),
        (b"".join(frame(1, 4, n, head) for n in range(1, 4000, 2)), calm),
        (frame(6, 0, 0, bytes(8)) * 2000, calm),
        (frame(4, 0, 0) * 2000, calm),
        (frame(1, 4, 1, head) + frame(0, 0, 1) * 2000, calm),
        (frame(1, 0, 1, head) + frame(9, 0, 1) * 40, calm),
        (frame(1, 4, 1, b"\xff\x7f"), ErrorCodes.COMPRESSION_ERROR),
        (frame(1, 4, 2, head), ErrorCodes.PROTOCOL_ERROR),
        (frame(0, 0, 7, b"x"), ErrorCodes.PROTOCOL_ERROR),
        (frame(0, 0, 1, bytes(20000)), ErrorCodes.FRAME_SIZE_ERROR),
        (frame(8, 0, 0, b"\x7f\xff\xff\xff"), ErrorCodes.FLOW_CONTROL_ERROR),
    ]:
        with server.connect() as connection, connection.makefile("rb") as stream:
            connection.sendall(b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n" + frame(4, 0, 0) + frames)
            while start := stream.read(9):
                kind, payload = start[3], stream.read(int.from_bytes(start[:3]))
        assert (kind, int.from_bytes(payload[4:8])) == (7, code), frames[:30]


def test_many_small_requests_count_towards_the_limit_of_all(serve):
    server = serve()
    head = hpack.Encoder().encode([(":method", "POST"), (":path", "/ksql"), (":scheme", "http")])
    unfinished = [frame(1, 4, n, head) + frame(0, 0, n, bytes(16000)) for n in range(1, 256, 2)]
    preface = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n" + frame(4, 0, 0)
    sent, heard = b"".join([preface, *unfinished, frame(6, 0, 0, b"the  end")]), b""
    with contextlib.ExitStack() as stack:
        for _ in range(140):  # 256 MiB and a little more.
            connection, heard = stack.enter_context(server.connect()), b""
            connection.sendall(sent)
            while b"the  end" not in heard:
                heard += (piece := connection.recv(65536))
                assert piece
        assert b"holds as many requests as it may" in heard
        assert server.run("SHOW STREAMS;")[0]["streams"] == []


def test_inserts_are_acknowledged_while_the_request_goes_on(serve, http2, data):
    server = serve()
    server.run("CREATE STREAM s (n INT) WITH (PATH='s.json');")
    client = http2(server)
    push = client.begin("/query-stream", b'{"sql":"SELECT n FROM s EMIT CHANGES;"}')
    assert json.loads(client.data(push))["columnNames"] == ["N"]
    inserts = client.begin("/inserts-stream", b'{"target":"s"}\n{"n"', ends=False)
    for number in range(3):
        client.peer.send_data(inserts, b':%d}\n{"n"' % number)
        assert json.loads(client.data(inserts)) == {"status": "ok", "seq": number}
        assert len((data / "s.json").read_text().splitlines()) == number + 1
        assert json.loads(client.data(push)) == [number]
    client.peer.reset_stream(push)
    client.peer.reset_stream(inserts)
    assert client.status(client.begin("/info")) == 200
    eventually(lambda: server.ask("/overview").json["pushQueries"] == [])
