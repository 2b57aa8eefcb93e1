"""The specimen of each format version: a small store that every later release must open.

python -m tests.store.formats              saves the specimen of a new version
python -m tests.store.formats --replace    saves it again; only for a version that was never released
"""

import lzma
import sys
import tempfile
from pathlib import Path

import polars as pl
from sqlalchemy.dialects import postgresql
from sqlalchemy.schema import CreateIndex, CreateTable

from mobsim.settings import Settings
from mobsim.store import schema
from mobsim.store.ingest import ingest
from mobsim.store.versions import FORMAT_VERSION
from tests.engine.tracks import DAY, HOUR, WEEK, Life
from tests.store.studies import ICELAND, days

SPECIMENS = Path(__file__).with_name("specimens")


def shape():
    """The tables, with the polars types of their columns, as text that changes when they do."""
    lines = []
    for _, table in sorted(schema.metadata.tables.items()):
        statements = [CreateTable(table), *map(CreateIndex, sorted(table.indexes, key=lambda index: index.name))]
        lines += [" ".join(str(each.compile(dialect=postgresql.dialect())).split()) for each in statements]
        lists = {name: dtype for name, dtype in table.info.get("schema", {}).items() if dtype.is_nested()}
        lines += [f"{table.name}.{name} is the JSON of {dtype}" for name, dtype in lists.items()]
    return "\n".join(lines) + "\n"


def life():
    """Nine weeks of commuting, with the phone off in the second and a new workplace from the seventh."""
    diary = Life(ICELAND)
    for number in range(63):
        if number % 7 < 5:
            work = (3000, 4000) if number < 42 else (-9000, 0)
            diary.until(number * DAY + 8 * HOUR).go(work).until(number * DAY + 17 * HOUR).go((0, 0))
    return diary.until(9 * WEEK).record(120, 1200, off=[(8 * DAY, 11 * DAY)], user_id="007")


def save(folder):
    """Eight weeks, waiting fixes, one with a wrong date and an undelivered message; and the fixes that follow."""
    fixes = life()
    wrong_year = fixes.head(1).with_columns(pl.col("tracked_at").dt.offset_by("-20y"))
    with tempfile.TemporaryDirectory() as scratch:
        store, chunk, failing = (Path(scratch, name) for name in ("store.db", "chunk.parquet", "failing.py"))
        failing.write_text("def react(message):\n    raise OSError('down')\n")
        settings = Settings().updated({"reactions": {"note": {"on": "rejected_week", "call": f"{failing}:react"}}})
        for part in (days(fixes, 0, 16), days(fixes, 16, 58), wrong_year):
            part.write_parquet(chunk)
            ingest(store, [chunk], settings)
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "store.db.xz").write_bytes(lzma.compress(store.read_bytes()))
    days(fixes, 55, 63).write_parquet(folder / "next.parquet")
    (folder / "shape.txt").write_text(shape())


if __name__ == "__main__":
    specimen = SPECIMENS / str(FORMAT_VERSION)
    if specimen.exists() and sys.argv[1:] != ["--replace"]:
        sys.exit(f"Version {FORMAT_VERSION} has its specimen.\n\n{__doc__}")
    save(specimen)
