"""The error that a user can put right, and help with wording it."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(Exception):
    """Bad input or usage. The message names the file, the cause and what to do; commands exit 2."""


def suggest(given: str, choices: Iterable[str]) -> str:
    """A sentence with the valid choice nearest to a mistyped one, or with all of them."""
    valid = list(choices)
    if nearest := get_close_matches(given.lower(), valid, n=1):
        return f"Did you mean {nearest[0]!r}?"
    return f"Choose from: {', '.join(valid[:30])}{', ...' if len(valid) > 30 else ''}."
