"""An issuer of OAuth tokens on loopback."""

import base64
import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Self


def make_token(life_s: float) -> str:
    """A JWT with no signature, which the broker's default validator takes."""
    parts = [{"alg": "none"}, {"sub": "service", "exp": round(time.time() + life_s, 3)}]
    encoded = [base64.urlsafe_b64encode(json.dumps(each).encode()).decode() for each in parts]
    return "".join(f"{each.rstrip('=')}." for each in encoded)


class Issuer(ThreadingHTTPServer):
    """Gives tokens for the client "app". Use it in a `with`."""

    secret = "hunter2"

    def __init__(self, life_s: int) -> None:
        super().__init__(("127.0.0.1", 0), IssuerHandler)
        self.life_s = life_s
        self.faults: list[int] = []  # The statuses of the next replies.
        self.requests: list[tuple[str, str]] = []

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()


class IssuerHandler(BaseHTTPRequestHandler):
    server: Issuer

    def do_POST(self) -> None:
        issuer, given = self.server, self.headers["Authorization"]
        form = self.rfile.read(int(self.headers["Content-Length"])).decode()
        issuer.requests.append((self.path, form))
        client = base64.b64decode(given.removeprefix("Basic ")).decode()
        is_known = client == f"app:{issuer.secret}"
        status = issuer.faults.pop(0) if issuer.faults else 200 if is_known else 401
        reply: dict[str, Any] = {"error": "invalid_client", "error_description": client}
        if status == 200:
            # The margin is for a machine that stalls.
            reply = {"access_token": make_token(issuer.life_s + 60), "expires_in": issuer.life_s}
        body = json.dumps(reply).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: Any) -> None:
        pass
