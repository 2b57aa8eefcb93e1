"""The real command in a pseudo-terminal, with the screen that a user would see."""

import os
import pty
import select
import signal
import subprocess
import sys
import termios
import time

import pyte


class Terminal:
    def __init__(self, *args, size=(80, 24), env=None):
        self._master, slave = pty.openpty()
        termios.tcsetwinsize(slave, size[::-1])
        self._screen = pyte.Screen(*size)
        self._stream = pyte.ByteStream(self._screen)
        self.output, self._shown = bytearray(), 0  # bytes would be copied whole at each read, and slow the app down
        inherited = {name: value for name, value in os.environ.items() if name not in ("COLUMNS", "LINES")}
        self.started_at = time.perf_counter()
        self.process = subprocess.Popen(
            [sys.executable, "-m", "mobsim", *map(str, args)],
            stdin=slave,
            stdout=slave,
            stderr=slave,
            env={**inherited, "TERM": "xterm-256color", "COLORTERM": "truecolor", **(env or {})},
            start_new_session=True,
        )
        os.close(slave)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.press("\x03")
        try:
            self.exit_code(10)
        finally:
            self.process.kill()
            os.close(self._master)

    def press(self, keys):
        if self.process.poll() is None:
            os.write(self._master, keys.encode())

    def resize(self, size):
        termios.tcsetwinsize(self._master, size[::-1])
        self._screen.resize(*size[::-1])
        self.process.send_signal(signal.SIGWINCH)

    def read(self, timeout_s):
        """Whether anything came."""
        if not select.select([self._master], [], [], timeout_s)[0]:
            return False
        try:
            data = os.read(self._master, 1 << 16)
        except OSError:  # the other end is closed
            return False
        self.output += data
        return bool(data)

    @property
    def text(self):
        self._stream.feed(bytes(self.output[self._shown :]))
        self._shown = len(self.output)
        return "\n".join(self._screen.display)

    def wait_for(self, text, timeout_s=120):
        """Seconds from the launch until the text was first written."""
        while text.encode() not in self.output:
            assert self.read(0.2) or self.process.poll() is None, self.output[-2000:]
            assert time.perf_counter() < self.started_at + timeout_s, self.text
        return time.perf_counter() - self.started_at

    def exit_code(self, timeout_s=120):
        deadline = time.perf_counter() + timeout_s
        while self.read(0.05) or self.process.poll() is None:
            assert time.perf_counter() < deadline, self.text
        return self.process.returncode
