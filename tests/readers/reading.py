"""Reading a recording as the engine's workers do."""

import pickle
from collections import Counter
from datetime import UTC, datetime
from typing import NamedTuple

import polars as pl

from mobsim.readers import open_recording
from mobsim.settings import Settings


class Read(NamedTuple):
    table: pl.DataFrame
    dropped: dict
    notes: str

    @property
    def fixes(self):
        return self.table.select("tracked_at", "latitude", "longitude").rows()

    @property
    def times(self):
        return self.table["tracked_at"].to_list()

    @property
    def people(self):
        return self.table["user_id"].unique(maintain_order=True).to_list()


def read(*paths, zone=None, filled=False, **reading):
    source = open_recording(paths, Settings().updated({"reading": reading, "time": {"zone": zone}}))
    loaded = [pickle.loads(pickle.dumps(batch)).load() for batch in source.batches]
    dropped = sum((Counter(part.dropped) for part in loaded), Counter())
    table = pl.concat([part.fixes for part in loaded], how="diagonal")
    if "is_filled" in table and not filled:
        table = table.remove(is_filled=True).drop("is_filled")
    return Read(table, dict(dropped), " ".join(source.notes))


def utc(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC)
