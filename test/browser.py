"""Headless Chromium, driven over its DevTools pipe."""

import base64
import json
import os
import select
import socket
import subprocess
import time
from pathlib import Path
from typing import Any

from program import PATIENCE_S

# Only the tests' own server can be reached. The sandbox needs privileges that a container lacks.
FLAGS = [
    "--headless",
    "--no-sandbox",
    "--disable-gpu",
    "--disable-dev-shm-usage",
    "--disable-background-networking",
    "--disable-component-update",
    "--no-first-run",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--remote-debugging-pipe",
]


class Browser:
    def __init__(self, profile: Path) -> None:
        self.pipe, far = socket.socketpair()
        with far:
            self.process = subprocess.Popen(
                ["sh", "-c", 'exec chromium "$@" 3<&0 4<&0 </dev/null', "sh", *FLAGS],
                stdin=far,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                env={**os.environ, "XDG_CONFIG_HOME": str(profile)},
            )
        self.received, self.serial = b"", 0
        self.session: dict[str, str] = {}
        self.events: list[dict[str, Any]] = []
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", **target, flatten=True)
        for domain in ("Runtime", "Log", "Network"):
            self.call(f"{domain}.enable")

    def call(self, method: str, **params: Any) -> Any:
        self.serial += 1
        request = {"id": self.serial, "method": method, "params": params, **self.session}
        self.pipe.sendall(json.dumps(request).encode() + b"\0")
        while True:
            while b"\0" not in self.received:
                assert select.select([self.pipe], [], [], PATIENCE_S)[0], f"no answer to {method}"
                piece = self.pipe.recv(1 << 20)
                assert piece, "Chromium has gone"
                self.received += piece
            text, self.received = self.received.split(b"\0", 1)
            message = json.loads(text)
            if message.get("id") == self.serial:
                assert "error" not in message, message
                return message["result"]
            self.events.append(message)

    def value(self, expression: str) -> Any:
        reply = self.call("Runtime.evaluate", expression=expression, returnByValue=True)
        assert "exceptionDetails" not in reply, reply
        return reply["result"].get("value")

    def texts(self, selector: str) -> list[str]:
        """Of the elements that can be seen."""
        return self.value(
            f"[...document.querySelectorAll({json.dumps(selector)})]"
            ".filter((node) => node.checkVisibility()).map((node) => node.textContent)"
        )

    def until(self, selector: str, wanted: list[str] | str) -> None:
        """Waits for exactly these texts, or for one that holds this."""
        deadline = time.monotonic() + PATIENCE_S
        while True:
            found = self.texts(selector)
            if found == wanted or (isinstance(wanted, str) and any(wanted in t for t in found)):
                return
            assert time.monotonic() < deadline, (found, self.texts("#results"), self.complaints)
            time.sleep(0.02)

    def open(self, url: str, width: int = 1100, height: int = 800) -> None:
        size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.call("Emulation.setDeviceMetricsOverride", **size)
        self.call("Page.navigate", url=url)

    def click(self, selector: str) -> None:
        x, y = self.value(
            f"{{ const node = document.querySelector({json.dumps(selector)});"
            "node.scrollIntoView({block: 'nearest'}); const box = node.getBoundingClientRect();"
            "[box.x + box.width / 2, box.y + box.height / 2] }"
        )
        for kind in ("mousePressed", "mouseReleased"):
            self.call("Input.dispatchMouseEvent", type=kind, x=x, y=y, button="left", clickCount=1)

    def run(self, sql: str) -> None:
        """Types in place of what the SQL box holds, and presses Ctrl+Enter."""
        self.value("{ const box = document.getElementById('sql'); box.focus(); box.select() }")
        self.call("Input.insertText", text=sql)
        self.call("Input.dispatchKeyEvent", type="rawKeyDown", key="Enter", modifiers=2)

    def screenshot(self) -> bytes:
        return base64.b64decode(self.call("Page.captureScreenshot")["data"])

    def heard(self, method: str) -> list[Any]:
        return [event["params"] for event in self.events if event.get("method") == method]

    @property
    def complaints(self) -> list[Any]:
        """Exceptions, and all that was logged but for failed requests."""
        logged = [each["entry"] for each in self.heard("Log.entryAdded")]
        thrown = self.heard("Runtime.exceptionThrown")
        return thrown + [entry for entry in logged if entry["source"] != "network"]

    def close(self) -> None:
        self.pipe.close()  # Chromium ends with its pipe.
        self.process.wait(PATIENCE_S)
