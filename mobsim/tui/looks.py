"""The glyphs and inks of modes and purposes, and shares as percentages."""

from typing import NamedTuple


class Look(NamedTuple):
    """Each has a glyph of its own, so that colour is never the only difference."""

    glyph: str
    ink: str


_MODES = {  # public transport has capitals
    "walk": Look("w", "green"),
    "bike": Look("b", "teal"),
    "ebike": Look("e", "teal"),
    "car": Look("c", "orange"),
    "ecar": Look("v", "orange"),
    "bus": Look("B", "yellow"),
    "tram": Look("T", "pink"),
    "subway": Look("S", "pink"),
    "train": Look("R", "violet"),
    "ferry": Look("F", "blue"),
    "plane": Look("P", "blue"),
    "motorised": Look("m", "orange"),
}
_PURPOSE_INKS = {"home": "blue", "work": "violet", "errand": "yellow", "leisure": "pink"}


def mode_look(mode: str) -> Look:
    return _MODES.get(mode, Look("?", "grey"))


def purpose_ink(purpose: str | None) -> str:
    return _PURPOSE_INKS.get(purpose or "", "grey")


def percent_against(share: float, limit: float) -> str:
    """Such as `43% > 25%`, with a decimal where the two would look equal and are not."""
    digits = int(share > limit and f"{share:.0%}" == f"{limit:.0%}")
    return f"{share:.{digits}%} {'>' if share > limit else '≤'} {limit:.0%}"
