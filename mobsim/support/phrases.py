"""Text for summaries and the app."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import PurePath

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """Such as `1 week` or `1,200 weeks`. `plural` is for nouns that do not take an s."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def listed(names: Sequence[PurePath | str], most: int = 3) -> str:
    """The first few, and how many more there are."""
    return ", ".join(map(str, names[:most])) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def by_reason(counts: Counter[str]) -> str:
    """Such as `12 spike, 3 poor accuracy`: the commonest first, and none that is zero."""
    return ", ".join(f"{count:,} {reason}" for reason, count in (+counts).most_common())


def without_controls(text: str) -> str:
    """Without the characters that a terminal would obey, or that would turn a line around. Line breaks stay."""
    return _CONTROLS.sub("\ufffd", text)
