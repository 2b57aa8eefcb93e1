"""Rows that cannot be read. A few are skipped and reported; many mean that the file is misread, so it is refused."""

from dataclasses import dataclass, field
from pathlib import PurePath
from typing import NamedTuple

from mobsim.support.errors import InputError
from mobsim.support.phrases import counted

DAMAGED = "damaged"
MOST_EXAMPLES = 10
_ALWAYS_TOLERATED = 3
_TOLERATED_SHARE = 0.05


def is_tolerated(damaged_rows: int, total_rows: float) -> bool:
    """Whether so few rows are damaged that they are skipped, and the file is not refused."""
    return damaged_rows <= max(_ALWAYS_TOLERATED, _TOLERATED_SHARE * total_rows)


class Fault(NamedTuple):
    position: int
    place: str  # such as `line 21`
    cause: str
    remedy: str


@dataclass
class Damage:
    """The damaged rows of one file."""

    rows: int = 0
    examples: list[Fault] = field(default_factory=list)  # the first few

    def add(self, fault: Fault, rows: int = 1) -> None:
        self.rows += rows
        self.examples = sorted([*self.examples, fault])[:MOST_EXAMPLES]

    def check(self, name: PurePath, total_rows: float, strict: bool) -> None:
        """Refuses the file if too many of its `total_rows` are damaged; with `strict`, if any is."""
        if not is_tolerated(self.rows, total_rows):
            raise self.refusal(name, f" {self.rows:,} rows are damaged, which is over {_TOLERATED_SHARE:.0%}.")
        if self.rows and strict:
            raise self.refusal(name, " Without --strict, a few damaged rows are skipped.")

    def refusal(self, name: PurePath, why: str = "") -> InputError:
        first = self.examples[0]
        return InputError(f"{name}, {first.place}: {first.cause}. {first.remedy}{why}")

    def note(self, name: PurePath) -> str:
        """A sentence for the summary."""
        listed = "; ".join(f"{fault.place}: {fault.cause}" for fault in self.examples)
        more = "; ..." if self.rows > len(self.examples) else ""
        return f"Skipped {counted(self.rows, 'damaged row')} of {name}, {listed}{more}."
