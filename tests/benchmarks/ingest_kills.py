"""A study in ten-day chunks, with `mobsim ingest` killed at random moments, against one `mobsim run`.

python -m tests.benchmarks.ingest_kills [SOURCE] [--store URL]

SOURCE is any recording; by default, six simulated people over ten weeks. URL is an empty PostgreSQL database.
"""

import argparse
import random
import subprocess
import sys
import tempfile
from pathlib import Path

import polars as pl

from tests.benchmarks.ingest import mobsim, simulated, timed
from tests.store.studies import ten_day_chunks

KILLS_PER_CHUNK = 3


def was_killed(args, after_s):
    command = [sys.executable, "-m", "mobsim", *map(str, args)]
    try:
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL, timeout=after_s)  # sends SIGKILL
    except subprocess.TimeoutExpired:
        return True
    return False


def compare(source, store, folder):
    source = source or simulated(folder, 6, 10, '"dense"') / "fixes.parquet"
    mobsim("convert", source, "--out", folder / "whole.parquet")
    mobsim("run", source, "--out", folder / "run")
    chunks = ten_day_chunks(pl.read_parquet(folder / "whole.parquet"), folder)
    usual_s, _ = timed(lambda: mobsim("ingest", chunks[0], "--store", folder / "trial.db"))
    draws, kills = random.Random(1), 0
    for chunk in chunks:
        args = ["ingest", chunk, "--store", store, *["--flush"] * (chunk == chunks[-1])]
        # The first half of a short ingest is start-up, where a kill proves nothing.
        moments_s = sorted(draws.uniform(0.5, 1) * usual_s for _ in range(KILLS_PER_CHUNK))
        kills += sum(was_killed(args, after_s) for after_s in moments_s)
        mobsim(*args)
    mobsim("export", "--store", store, "--out", folder / "export")
    names = sorted(path.name for path in (folder / "run").iterdir())
    different = [
        name
        for name in names
        if not pl.read_parquet(folder / "run" / name).equals(pl.read_parquet(folder / "export" / name))
    ]
    print(
        f"{len(chunks)} chunks, {kills} kills: {len(names) - len(different)} of {len(names)} tables equal", *different
    )
    return bool(different)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", nargs="?", type=Path)
    parser.add_argument("--store")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(compare(options.source, options.store or Path(scratch, "study.db"), Path(scratch)))
