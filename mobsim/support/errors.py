"""The error that a user can put right, and help with wording it."""

import re
import signal
from collections.abc import Iterable
from difflib import get_close_matches

# Signals that end a process without tidying up, unless it handles them. Windows has only the first.
ENDING_SIGNALS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP", "SIGQUIT") if hasattr(signal, name)]


class InputError(Exception):
    """Bad input or usage. The message names the file, the cause and what to do; commands exit 2."""


def without_urls(text: str) -> str:
    """The text with each URL cut to its scheme, as any other part can be a secret."""
    return re.sub(r"(\w\w:/+)\S+", r"\1***", text)


def suggest(given: str, choices: Iterable[str]) -> str:
    """A sentence with the valid choice nearest to a mistyped one, or with all of them."""
    valid = list(choices)
    if nearest := get_close_matches(given.lower(), valid, n=1):
        return f"Did you mean {nearest[0]!r}?"
    return f"Choose from: {', '.join(valid[:30])}{', ...' if len(valid) > 30 else ''}."
