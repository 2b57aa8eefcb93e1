"""Whether another checkout of mobsim gives the same tables, for changes that users should not see.

python -m tests.benchmarks.same_tables OTHER/.venv/bin/mobsim SOURCE...
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import polars as pl
import polars.selectors as cs
from polars.testing import assert_frame_equal

import mobsim


def differences(theirs, ours):
    """Columns and tables that only ours have are new, and no difference."""
    for name, expected in theirs.items():
        pair = [expected, ours[name].select(expected.columns)]
        if "feature" in expected.columns:
            pair = [table.sort(expected.columns[:3]) for table in pair]
        try:
            assert_frame_equal(*(table.drop(cs.datetime()) for table in pair), rel_tol=1e-6, abs_tol=1e-5)
            micros = (table.select(cs.datetime().dt.epoch("us").cast(pl.Float64)) for table in pair)
            assert_frame_equal(*micros, rel_tol=0, abs_tol=100)
        except AssertionError as error:
            yield f"{name}: {error}"


if __name__ == "__main__":
    other, *sources = sys.argv[1:]
    failed = False
    for source in sources:
        with tempfile.TemporaryDirectory() as out:
            subprocess.run([other, "run", source, "--out", out], check=True, capture_output=True)
            theirs = {path.stem: pl.read_parquet(path) for path in Path(out).glob("*.parquet")}
        found = list(differences(theirs, mobsim.run(source)))
        print(source, *found or [f"{len(theirs)} tables are equal"], sep="\n  ")
        failed |= bool(found)
    sys.exit(failed)
