"""Printing. People's names and scenarios' titles pass through here, so a terminal never obeys what is in them."""

from collections.abc import Iterable
from typing import Any

from rich.console import Console
from rich.segment import Segment

from mobsim.cli.exits import discard
from mobsim.support.phrases import without_controls


class ResultConsole(Console):
    """A console for results on stdout."""

    def render(self, *args: Any, **kwargs: Any) -> Iterable[Segment]:
        for segment in super().render(*args, **kwargs):
            yield segment if segment.control else segment._replace(text=without_controls(segment.text))

    def on_broken_pipe(self) -> None:
        """Go on in silence once the reader has left, as `head` does, so that reports and the exit code stay true."""
        self.quiet = True
        discard(self.file.fileno())  # or Python's last flush would fail


def say(*lines: str) -> None:
    """Print plain lines as they are, unwrapped."""
    ResultConsole().out(*lines, sep="\n", highlight=False)
