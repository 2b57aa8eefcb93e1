"""Writing a source's fixes as they were read."""

from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

import polars as pl

from mobsim.model.sources import Source, as_recorded
from mobsim.output import write_file
from mobsim.support.phrases import by_reason, counted


def convert_source(source: Source, out: Path, on_people: Callable[[int], None], force: bool = False) -> list[str]:
    """Write the `fixes` table a batch at a time, and give the lines of a summary."""
    dropped: Counter[str] = Counter()
    written: Counter[str] = Counter()

    def chunks() -> Iterator[pl.DataFrame]:
        for batch in source.batches:
            loaded = batch.load()
            dropped.update(loaded.dropped)
            fixes = as_recorded(loaded.fixes)
            written.update(fixes=fixes.height, people=fixes["user_id"].n_unique())
            yield fixes
            on_people(len(batch.user_ids))

    write_file(chunks(), out, force)
    reasons = by_reason(dropped)
    fixes, people = counted(written["fixes"], "fix", "fixes"), counted(written["people"], "person", "people")
    wrote = f"Wrote {fixes} of {people} to {out}"
    return [*source.notes, *([f"Dropped: {reasons}."] if reasons else []), wrote]
