"""The glyphs and inks of modes, purposes and a week's marks."""

from typing import NamedTuple

from mobsim.charts.marks import SIGNS, MarkKind
from mobsim.model.frames.spans import Place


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
_MARK_INKS: dict[MarkKind, str] = {
    "accepted": "good",
    "rejected": "bad bold",
    "alarm": "warn bold",
    "false": "bad bold",
    "true": "violet",
    "missed": "bad bold",
    "gap": "violet",
}
MARKS = {kind: Look(SIGNS[kind].glyph, ink) for kind, ink in _MARK_INKS.items()}
_PURPOSE_INKS = {"home": "blue", "work": "violet", "errand": "yellow", "leisure": "pink"}


def mode_look(mode: str) -> Look:
    return _MODES.get(mode, Look("?", "grey"))


def leg_bar(mode: str, width: int, is_seen: bool = True) -> Look:
    """A leg along a row of time: the mode's name if it fits, else its letter. One that was seen is shaded."""
    glyph, ink = mode_look(mode)
    text = mode.center(width) if width >= len(mode) else glyph * width
    return Look(text, f"{ink} bold on-{ink}" if is_seen else f"{ink} italic")


def purpose_ink(purpose: str) -> str:
    return _PURPOSE_INKS.get(purpose, "grey")


def place_ink(place: Place | None) -> str:
    return purpose_ink(place.purpose if place else "")
