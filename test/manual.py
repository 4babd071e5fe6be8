"""Takes the examples out of the manual, and runs its commands among the files that they name.

A `console` block is a transcript, which must match whole. Each command of an `sh` block must
succeed, and a block of text right below it is an excerpt of the last one's results. In both, `...`
stands for any text. Only addresses and absolute paths are changed, so that all stays on loopback
and in one folder.
"""

import json
import os
import re
import shlex
import signal
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from program import PATIENCE_S, PROGRAM, ROOT, environment
from serving import Client, eventually, free_port

# Their examples need root, several machines or a benchmark's data.
PAGES_NOT_RUN = {"clusters.md", "edge.md", "upgrading.md", "performance.md"}
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
PAYMENTS = (ROOT / "docs/examples/payments.ndjson").read_text().splitlines()


@dataclass
class Block:
    place: str
    language: str
    text: str
    output: str | None = None  # The block right below, if there is one.


@dataclass
class Command:
    place: str
    text: str
    output: str | None
    is_whole: bool  # Otherwise the output is an excerpt.

    @property
    def words(self) -> list[str]:
        return shlex.split(self.text.replace("\\\n", ""))

    @property
    def needs_broker(self) -> bool:
        return "kafka://" in self.text or "--broker " in self.text


def blocks_of(page: Path) -> list[Block]:
    blocks: list[Block] = []
    text, end = page.read_text(), 0
    for found in re.finditer(r"^( *)```(\w*)\n(.*?)^\1```$", text, re.MULTILINE | re.DOTALL):
        is_next = bool(blocks) and not text[end : found.start()].strip()
        if is_next and blocks[-1].language == "sh" and is_output(found[2], found[3]):
            blocks[-1].output = found[3]
        else:
            line = text.count("\n", 0, found.start()) + 1
            blocks.append(Block(f"{page.name}:{line}", found[2], found[3]))
        end = found.end()
    return blocks


def is_output(language: str, text: str) -> bool:
    return language in ("text", "json") and not text.startswith("weir> ")


def take_command(lines: list[str]) -> str:
    """Takes lines until the quotes are closed, and leaves out a comment."""
    text = lines.pop(0)
    while True:
        try:
            shlex.split(text, comments=True)
            return re.sub(r" +# .*$", "", text)
        except ValueError:
            text += "\n" + lines.pop(0)


def commands_of(page: Path) -> list[Command]:
    commands = []
    for block in blocks_of(page):
        lines = block.text.splitlines()
        while block.language == "sh" and lines:
            if text := take_command(lines):
                commands.append(Command(block.place, text, None if lines else block.output, False))
        while block.language == "console" and lines:
            text, shown = take_command(lines), ""
            assert text.startswith("$ "), block.place
            while lines and not lines[0].startswith("$ "):
                shown += lines.pop(0) + "\n"
            commands.append(Command(block.place, text[2:], shown, True))
    return commands


def line_matches(shown: str, line: str) -> bool:
    pattern = ".*".join(re.escape(part) for part in " ".join(shown.split()).split("..."))
    return re.fullmatch(pattern, " ".join(line.split())) is not None


def shows(command: Command, lines: list[str]) -> bool:
    shown = (command.output or "").splitlines()
    if command.is_whole:
        return len(shown) == len(lines) and all(map(line_matches, shown, lines))
    rest = iter(lines)
    return all(any(line_matches(each, line) for line in rest) for each in shown)


def as_on_a_terminal(log: str) -> list[str]:
    """Its errors and warnings."""
    lines = []
    for event in map(json.loads, log.splitlines()):
        for kind in {"error", "warning"} & set(event):
            lines += [f"{kind}: {event[kind]['message']}"]
            lines += [f"hint: {hint}" for hint in [event[kind].get("hint")] if hint]
    return lines


class Stage:
    """A folder in which one page's commands run, in their order."""

    def __init__(self, folder: Path, broker: str, registry: str) -> None:
        self.folder, self.client = folder, Client(free_port())
        self.addresses = {f"localhost:{self.client.port}", registry.removeprefix("http://")}
        self.functions = ""
        self.server: subprocess.Popen[bytes] | None = None
        self.started: list[subprocess.Popen[bytes]] = []
        self.changes = {
            r"kafka://(\w+)\.example\.com\S*/": rf"kafka://{broker}/\1-",  # Another cluster's.
            r"kafka://[^/ ]+": f"kafka://{broker}",
            r"(--broker |broker\.address\.map=\S+=)\S+": rf"\g<1>{broker}",
            r"http://localhost:8081": registry,
            r"0\.0\.0\.0:": "127.0.0.1:",
            r":8088\b": f":{self.client.port}",
            r" /data/": f" {folder}/in/",
            r" /(mnt|var/lib/weir)/": f" {folder}/",
            r"^curl|(?<= )curl": "curl --noproxy '*' --silent --show-error --fail-with-body",
            r"^weir user ": "weir user --iterations 1000 ",
            r" --checkpoint ": " --commit-interval 50ms --checkpoint ",
            r"^weir serve(?!.*--listen)": f"weir serve --listen {self.client.port}",
            r"^weir run(?!.*--until-caught-up)": "weir run --until-caught-up",
        }
        for name in ("build", "docs", "data", "scratch"):
            (folder / name).mkdir()
        (folder / "build/weir").symlink_to(PROGRAM)
        (folder / "docs/examples").symlink_to(ROOT / "docs/examples")

    def __enter__(self) -> "Stage":
        return self

    def __exit__(self, *_: object) -> None:
        for process in self.started:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
                process.wait()

    def write(self, files: dict[str, str | bytes]) -> None:
        for name, contents in files.items():
            path = self.folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(contents.encode() if isinstance(contents, str) else contents)

    def localize(self, text: str) -> str:
        for pattern, replacement in self.changes.items():
            text = re.sub(pattern, replacement, text)
        for address in re.findall(r"(?:https?://|(?=localhost:))([^/ ]+)", text):
            assert address in self.addresses, f"{text}: no server of the tests is at {address}"
        return text

    def start(self, text: str, stdin: str = "") -> subprocess.Popen[bytes]:
        self.write({"stdin": stdin})
        env = environment({"PATH": f"{self.folder}/build:{os.environ['PATH']}"})
        script = f"{self.functions}exec <stdin >stdout 2>stderr\n{self.localize(text)}"
        for name in ("stdout", "stderr"):
            (self.folder / name).unlink(missing_ok=True)
            (self.folder / name).touch()
        command = ["bash", "-o", "pipefail", "-c", script]
        self.started.append(subprocess.Popen(command, cwd=self.folder, env=env, process_group=0))
        return self.started[-1]

    def read(self, name: str) -> str:
        path = self.folder / name
        return path.read_text() if path.exists() else ""

    def wait_for(self, process: subprocess.Popen[bytes], look: Callable[[], object]) -> None:
        try:
            eventually(lambda: process.poll() is not None or look())
        except AssertionError as late:
            raise AssertionError(f"{process.args!r}: {self.read('stderr')}") from late
        assert process.poll() is None, (process.args, self.read("stderr"))

    def stop(self, process: subprocess.Popen[bytes]) -> None:
        os.killpg(process.pid, signal.SIGTERM)
        assert process.wait(PATIENCE_S) in (0, -signal.SIGTERM), self.read("stderr")

    def serve(self, text: str) -> None:
        if self.server is not None:
            self.stop(self.server)
            eventually(lambda: not self.client.is_listening())
        self.server = self.start(text)
        self.wait_for(self.server, self.client.is_listening)

    def run(self, command: Command, read_sink: Callable[[str], list[str]] | None = None) -> None:
        """One that never ends is stopped once it has given a result, and what the page shows."""
        words = command.words
        sink = self.localize(words[words.index("--to") + 1]) if "--to" in words else "stdout"

        def results() -> list[str]:
            if sink.startswith("kafka://") and read_sink is not None:
                return read_sink(sink.rpartition("/")[2])
            return self.read(sink).splitlines()

        if words[0].endswith("()"):
            self.functions += self.localize(command.text) + "\n"
        elif words[:2] == ["weir", "serve"]:
            self.serve(command.text)
        elif "--follow" in words or words[:2] == ["curl", "-N"]:
            process = self.start(command.text)
            self.wait_for(process, lambda: (lines := results()) and shows(command, lines))
            self.stop(process)
        else:
            stdin = "a password\n" if words[:2] == ["weir", "user"] else ""
            status = self.start(command.text, stdin).wait(PATIENCE_S)
            log = self.read("stderr")
            fails = (command.output or "").startswith("error: ")
            assert status in ((1, 2) if fails else (0,)), (command, self.read("stdout"), log)
            if command.is_whole:
                lines = self.read("stdout").splitlines() + as_on_a_terminal(log)
            else:
                lines = results()
            assert shows(command, lines), (command, lines)
