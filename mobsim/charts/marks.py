"""The marks on a strip of weeks, which are the same in the app and on the pages."""

from typing import Literal, NamedTuple

MarkKind = Literal["accepted", "rejected", "alarm", "false", "true", "missed", "gap"]


class WeekSign(NamedTuple):
    glyph: str
    meaning: str

    def __str__(self) -> str:
        """As a legend has it."""
        return f"{self.glyph} {self.meaning}"


SIGNS: dict[MarkKind, WeekSign] = {
    "accepted": WeekSign("✓", "accepted"),
    "rejected": WeekSign("✗", "rejected"),
    "alarm": WeekSign("▲", "alarm"),
    "false": WeekSign("△", "false alarm"),
    "true": WeekSign("◆", "true change"),
    "missed": WeekSign("◇", "missed change"),
    "gap": WeekSign("░", "injected gap"),
}
