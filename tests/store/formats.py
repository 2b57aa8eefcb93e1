"""The specimen of each format version: a small store that every later release must open.

python -m tests.store.formats              saves the specimen of a new version
python -m tests.store.formats --replace    saves it again; only for a version that was never released
"""

import lzma
import re
import sys
import tempfile
from dataclasses import is_dataclass
from pathlib import Path
from typing import get_args, get_origin, get_type_hints

import numpy as np
import polars as pl
from sqlalchemy.dialects import postgresql
from sqlalchemy.schema import CreateIndex, CreateTable

from mobsim.model.frames import WeekFrame
from mobsim.settings import Settings
from mobsim.store import schema
from mobsim.store.codec import SavedDevices, SavedState
from mobsim.store.ingest import ingest
from mobsim.store.versions import FORMAT_VERSION
from tests.engine.tracks import DAY, HOUR, WEEK, Life
from tests.store.studies import ICELAND, days

SPECIMENS = Path(__file__).with_name("specimens")


def shape():
    """The tables and the saved classes, as text that changes when they do."""
    lines = []
    for _, table in sorted(schema.metadata.tables.items()):
        statements = [CreateTable(table), *map(CreateIndex, sorted(table.indexes, key=lambda index: index.name))]
        lines += [" ".join(str(each.compile(dialect=postgresql.dialect())).split()) for each in statements]
    classes = {}
    for root in (SavedState, SavedDevices, WeekFrame):
        _spelled(root, classes)
    return "\n".join([*lines, *sorted(classes.values())]) + "\n"


def _spelled(hint, classes):
    origin = get_origin(hint)
    if np.ndarray in (hint, origin) or "NDArray" in getattr(origin, "__name__", ""):
        return "array"
    if origin:
        name = re.sub("UnionType", "Union", origin.__name__)
        return f"{name}[{', '.join(_spelled(part, classes) for part in get_args(hint))}]"
    if (is_dataclass(hint) or hasattr(hint, "_fields")) and hint not in classes:
        classes[hint] = ""
        fields = ", ".join(f"{name}: {_spelled(each, classes)}" for name, each in get_type_hints(hint).items())
        classes[hint] = f"{hint.__name__}({fields})" if hasattr(hint, "_fields") else f"{hint.__name__}{{{fields}}}"
    return getattr(hint, "__name__", repr(hint))


def life():
    """Nine weeks of commuting, with the phone off in the second and a new workplace from the seventh."""
    diary = Life(ICELAND)
    for number in range(63):
        if number % 7 < 5:
            work = (3000, 4000) if number < 42 else (-9000, 0)
            diary.until(number * DAY + 8 * HOUR).go(work).until(number * DAY + 17 * HOUR).go((0, 0))
    return diary.until(9 * WEEK).record(120, 1200, off=[(8 * DAY, 11 * DAY)], user_id="007")


def save(folder):
    """Eight processed weeks, waiting and late fixes and an undelivered message; and the fixes that follow."""
    fixes = life()
    with tempfile.TemporaryDirectory() as scratch:
        store, chunk, failing = (Path(scratch, name) for name in ("store.db", "chunk.parquet", "failing.py"))
        failing.write_text("def react(message):\n    raise OSError('down')\n")
        settings = Settings().updated({"reactions": {"note": {"on": "rejected_week", "call": f"{failing}:react"}}})
        for part in (pl.concat([days(fixes, 0, 2), days(fixes, 2.05, 58)]), days(fixes, 2, 2.05)):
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
