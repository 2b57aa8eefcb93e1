"""Counts in words, for summaries and the app."""

from collections import Counter


def counted(count: int, noun: str, plural: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def by_reason(counts: Counter[str]) -> str:
    """Such as `12 spike, 3 poor accuracy`: the commonest first, and none that is zero."""
    return ", ".join(f"{count:,} {reason}" for reason, count in (+counts).most_common())
