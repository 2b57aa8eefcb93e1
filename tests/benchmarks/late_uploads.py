"""A study uploaded in random order, against one run.

python -m tests.benchmarks.late_uploads SOURCE [--days N] [--keep-fixes] [--seed N | --first 1 4 2 3]

SOURCE is a recording or a scenario. Each upload holds one whole week of each person, or N days.
`--first` sends the uploads of these numbers first, and the others in order.
"""

import argparse
import random
import tempfile
from pathlib import Path

import polars as pl

from mobsim.engine.diary import record_diary
from mobsim.settings import Settings
from mobsim.store import open_store
from mobsim.store.ingest import ingest
from mobsim.study import open_study
from tests.store.studies import agreement, one_run


def uploads(fixes, days):
    if days:
        number = (pl.col("tracked_at") - pl.min("tracked_at").over("user_id")).dt.total_days() // days
        return fixes.with_columns(upload=number).partition_by("upload", include_key=False)
    weeks = record_diary(fixes, Settings()).diary.weeks
    starts = weeks.select("user_id", tracked_at="started_at", upload=pl.int_range(pl.len()).over("user_id"))
    numbered = fixes.join_asof(starts, on="tracked_at", by="user_id", check_sortedness=False)
    return numbered.partition_by("upload", include_key=False)


def compare(source, days, keep_fixes, seed, folder, first=None):
    fixes = pl.concat((batch.load().fixes for batch in open_study([source], Settings()).source.batches), how="diagonal")
    parts, store, late = uploads(fixes, days), folder / "study.db", 0
    if first:
        parts = [parts[number - 1] for number in dict.fromkeys([*first, *range(1, len(parts) + 1)])]
    else:
        random.Random(seed).shuffle(parts)
    for part in parts:
        part.write_parquet(path := folder / "upload.parquet")
        settings = Settings().updated({"store": {"keep_fixes": keep_fixes}})
        late += ingest(store, [path], settings, flush=part is parts[-1], jobs=1).tally.late
    found, expected = open_store(store).tables(), one_run(fixes, folder)
    stay_f1, errors = agreement(found, expected)
    weeks = found["weeks"].join(expected["weeks"], ["user_id", "week"], "full")
    print(f"{fixes['user_id'].n_unique()} people, {len(parts)} uploads, {late / len(fixes):.0%} of the fixes late")
    print(f"Stay F1: {stay_f1:.4f}")
    print(
        f"Weekly distance: {(errors <= 0.02).sum()} of {len(errors)} weeks within 2%;"
        f" mean error {errors.mean():.2%}, largest {errors.max():.1%}"
    )
    print(f"Accepted or rejected alike: {(weeks['accepted'] == weeks['accepted_right']).sum()} of {len(weeks)} weeks")
    print(f"Equal tables: {sum(found[name].equals(table) for name, table in expected.items())} of {len(expected)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path)
    parser.add_argument("--days", type=int)
    parser.add_argument("--keep-fixes", action="store_true")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--first", type=int, nargs="+")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        compare(options.source, options.days, options.keep_fixes, options.seed, Path(scratch), options.first)
