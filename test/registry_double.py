"""A schema registry on loopback: as much of the REST API as serializers and weir use, and faults
on demand. Use it in a `with`. Run alone, it prints its URL and serves until interrupted."""

import base64
import contextlib
import json
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Self
from urllib.parse import unquote, urlsplit

Reply = tuple[int, Any]
ERROR_PAGE = "<html><body>Something went wrong</body></html>"


def refusal(code: int, message: str) -> Reply:
    return int(str(code)[:3]), {"error_code": code, "message": message}


class Registry:
    def __init__(
        self,
        base: str = "",
        credentials: str | None = None,
        chunked: bool = False,
        token: str | None = None,
    ):
        self.base, self.credentials, self.chunked = base, credentials, chunked
        self.token = token
        self.schemas: list[dict[str, Any]] = []
        self.subjects: dict[str, list[dict[str, Any]]] = {}
        self.gets: list[str] = []
        self.headers: dict[str, str] = {}  # Of the latest request.
        self.refusals: dict[str, Reply] = {}  # By subject: the answer to registering a schema.
        # A fault is a status to send with an error page, or 0 to hang up. These come first,
        # one for each request; then the outage, if there is one, answers every request.
        self.faults: list[int] = []
        self.outage: int | None = None
        self.server = Server(("127.0.0.1", 0), Handler)
        self.server.registry = self
        self.url = f"http://127.0.0.1:{self.server.server_port}{base}"

    def __enter__(self) -> Self:
        threading.Thread(target=self.server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.server.shutdown()
        self.server.server_close()

    def register(self, subject: str, schema: Any, **members: Any) -> int:
        return int(self.post(subject, {"schema": json.dumps(schema), **members})["id"])

    def post(self, subject: str, body: dict[str, Any]) -> dict[str, Any]:
        versions = self.subjects.setdefault(subject, [])
        for version in versions:
            if version["schema"] == body["schema"]:
                return version
        number = len(self.schemas) + 1
        guid = str(uuid.uuid5(uuid.NAMESPACE_OID, str(number)))
        entry = {**body, "id": number, "guid": guid, "subject": subject}
        entry["version"] = len(versions) + 1
        self.schemas.append(entry)
        versions.append(entry)
        return entry

    def answer(self, path: list[str], body: dict[str, Any] | None) -> Reply:
        match path, body:
            case ["schemas", "ids" | "guids" as kind, wanted], None:
                found = [each for each in self.schemas if str(each[kind[:-1]]) == wanted]
                return (200, found[0]) if found else refusal(40403, "Schema not found")
            case ["subjects", subject, "versions", wanted], None:
                versions = self.subjects.get(subject, [])
                found = [each for each in versions if wanted in ("latest", str(each["version"]))]
                return (200, found[-1]) if found else refusal(40402, "Version not found")
            case ["subjects", subject, "versions"], dict():
                return self.refusals.get(subject) or (200, self.post(subject, body or {}))
            case ["subjects", subject], {"schema": text}:
                found = [each for each in self.subjects.get(subject, []) if each["schema"] == text]
                return (200, found[0]) if found else refusal(40403, "Schema not found")
            case ["subjects", subject], {"delete": True}:
                versions = [each["version"] for each in self.subjects.pop(subject, [])]
                return (200, versions) if versions else refusal(40401, "Subject not found")
        return refusal(404, "HTTP 404 Not Found")


class Server(ThreadingHTTPServer):
    registry: Registry


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    server: Server

    def do_GET(self) -> None:
        self.server.registry.gets.append(self.path)
        self.serve(None)

    def do_POST(self) -> None:
        self.serve(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))

    def do_DELETE(self) -> None:
        self.serve({"delete": True})

    def serve(self, body: dict[str, Any] | None) -> None:
        registry, path = self.server.registry, urlsplit(self.path).path
        registry.headers = dict(self.headers)
        fault = registry.faults.pop(0) if registry.faults else registry.outage
        token = base64.b64encode((registry.credentials or "").encode()).decode()
        if fault == 0:
            self.close_connection = True
        elif fault is not None:
            self.reply(fault, ERROR_PAGE)
        elif registry.credentials and self.headers["Authorization"] != f"Basic {token}":
            self.reply(*refusal(401, f"Unauthorized: {self.headers['Authorization']}"))
        elif registry.token and self.headers["Authorization"] != f"Bearer {registry.token}":
            self.reply(*refusal(401, "Unauthorized"))
        elif not path.startswith(f"{registry.base}/"):
            self.reply(404, ERROR_PAGE)
        else:
            segments = path.removeprefix(f"{registry.base}/").split("/")
            self.reply(*registry.answer([unquote(each) for each in segments], body))

    def reply(self, status: int, content: Any) -> None:
        data = (content if isinstance(content, str) else json.dumps(content)).encode()
        self.send_response(status)
        if self.server.registry.chunked:
            self.send_header("Transfer-Encoding", "chunked")
            pieces = [*(data[at : at + 26] for at in range(0, len(data), 26)), b""]
            data = b"".join(b"%x\r\n%b\r\n" % (len(piece), piece) for piece in pieces)
        else:
            self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_: Any) -> None:
        pass


if __name__ == "__main__":
    with Registry() as served, contextlib.suppress(KeyboardInterrupt):
        print(served.url, flush=True)
        threading.Event().wait()
