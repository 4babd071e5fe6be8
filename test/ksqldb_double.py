"""A server that says it is ksqlDB, and gives every statement the same reply."""

import contextlib
import http.server
import json
import ssl
import threading
from collections.abc import Iterator


@contextlib.contextmanager
def replying(reply: str, context: ssl.SSLContext | None = None) -> Iterator[str]:
    """Gives its URL. Replies that stream state no length, nor do these unless they are in TLS."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def answer(self, text: str) -> None:
            self.send_response(200)
            if context is not None:
                self.send_header("Content-Length", str(len(text)))
            self.end_headers()
            self.wfile.write(text.encode())

        def do_GET(self) -> None:
            self.answer('{"KsqlServerInfo":{"version":"7.6.0"}}')

        def do_POST(self) -> None:
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            assert request["ksql"].endswith(";")
            self.answer(reply)

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        if context is not None:
            server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield f"{'http' if context is None else 'https'}://127.0.0.1:{server.server_port}"
        server.shutdown()
