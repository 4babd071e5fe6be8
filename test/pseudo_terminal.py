"""Runs the program in a pseudo-terminal, and shows what it draws on an emulated screen."""

import os
import select
import subprocess
import termios
import time
from collections.abc import Callable, Mapping

import pyte
from program import PATIENCE_S, PROGRAM, environment


class Terminal:
    def __init__(
        self, *arguments: object, env: Mapping[str, str], columns: int = 80, rows: int = 40
    ) -> None:
        self.master, slave = os.openpty()
        self.screen = pyte.Screen(columns, rows)
        self.stream = pyte.ByteStream(self.screen)
        self.written = b""
        self.resize(columns, rows)
        self.process = subprocess.Popen(
            ["setsid", "--ctty", PROGRAM, *map(str, arguments)],
            stdin=slave,
            stdout=slave,
            stderr=slave,
            env=environment({"TERM": "xterm", **env}),
        )
        os.close(slave)

    def resize(self, columns: int, rows: int) -> None:
        termios.tcsetwinsize(self.master, (rows, columns))
        self.screen.resize(rows, columns)

    @property
    def lines(self) -> list[str]:
        return "\n".join(line.rstrip() for line in self.screen.display).rstrip().split("\n")

    @property
    def text(self) -> str:
        return "\n".join(self.lines)

    @property
    def echoes(self) -> bool:
        return bool(termios.tcgetattr(self.master)[3] & termios.ECHO)

    def until(self, holds: Callable[[], object]) -> None:
        deadline = time.monotonic() + PATIENCE_S
        while not holds():
            assert time.monotonic() < deadline, f"the screen stayed so:\n{self.text}"
            if select.select([self.master], [], [], 0.02)[0]:
                try:
                    piece = os.read(self.master, 65536)
                except OSError:  # The program has gone.
                    continue
                self.written += piece
                self.stream.feed(piece)

    def type(self, keys: str, ending: str | None = None) -> None:
        """Waits, if an ending is given, until the screen's text has it."""
        os.write(self.master, keys.encode())
        if ending is not None:
            self.until(lambda: self.text.endswith(ending))

    def enter(self, statement: str) -> list[str]:
        """Clears the screen, and returns the lines between the statement and the next prompt."""
        self.type("\f")
        self.until(lambda: self.lines == ["weir>"])
        self.type(statement + "\r", "\nweir>")
        return self.lines[len(f"weir> {statement}") // (self.screen.columns - 1) + 1 : -1]

    def wait(self) -> int:
        self.until(lambda: self.process.poll() is not None)
        return self.process.returncode

    def close(self) -> None:
        self.process.kill()
        self.process.wait()
        os.close(self.master)
