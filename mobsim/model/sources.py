"""What the engine is fed from. Recordings and scenarios are both sources."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

import polars as pl

BATCH_FIXES = 2_000_000


@dataclass(frozen=True)
class Loaded:
    """The `fixes` table of a batch, with any of `tables.LABEL_COLUMNS`, and the rows left out, by reason.

    Each person's rows are together and in strictly rising time. Only accuracy and labels may be null.
    """

    fixes: pl.DataFrame
    dropped: Mapping[str, int] = field(default_factory=dict)


def as_recorded(fixes: pl.DataFrame) -> pl.DataFrame:
    """The fixes less those that were filled into visits and journeys. Reading fills them in again from `given_mps`."""
    return fixes.remove(is_filled=True).drop("is_filled") if "is_filled" in fixes else fixes


class Batch(Protocol):
    """A few whole people, about `BATCH_FIXES` at most unless one person has more.

    It can be pickled, so that another process loads its own part.
    """

    @property
    def user_ids(self) -> Sequence[str]: ...

    def load(self) -> Loaded: ...

    def of(self, user_ids: Collection[str]) -> "Batch":
        """Those of its people who are named, at least one. Loading it costs only their share."""


class Source(Protocol):
    """People to replay, in batches."""

    @property
    def batches(self) -> Sequence[Batch]: ...

    @property
    def estimated_fixes(self) -> int: ...

    @property
    def notes(self) -> Sequence[str]:
        """Sentences for the summary: what was read, what was skipped and why."""
