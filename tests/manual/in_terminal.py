"""Opens the app or its server as an example says, waits until it shows something, and leaves."""

import sys

from tests.tui.terminal import Terminal

if __name__ == "__main__":
    with Terminal(*sys.argv[1:]) as terminal:
        if sys.argv[1:2] == ["serve"]:
            terminal.wait_for("Serving on")
            terminal.process.terminate()
        else:
            terminal.wait_for("Mon 1 Jan" if "inspector" in sys.argv else "2024-W")
            terminal.press("q")
            sys.exit(terminal.exit_code())
