"""`mobsim run` beside the preprocessing of fastmob and trackintel, as whole processes on the same files."""

import argparse
import os
import sys
import tempfile
from pathlib import Path
from unittest.mock import patch

import polars as pl

from tests.benchmarks.processes import MOBSIM, cost_of, median_cost

HERE = Path(__file__).parent
SHARES = {"a tenth": 14, "a fifth": 28, "all": 139}  # people; trackintel needs too much memory for more than a fifth
SLOWEST_PEER_SHARE = "a fifth"


def stays_in(path):
    """Stays of 15 minutes or more, in seconds."""
    stays = pl.read_parquet(path).select("user_id", pl.col("started_at", "finished_at").dt.epoch("s"))
    return stays.filter(pl.col("finished_at") - pl.col("started_at") >= 900).sort("user_id", "started_at")


def agreement(ours, theirs):
    """F1 where stays match if they overlap for half of each, and the share of their stays' time that is in ours."""
    start, end = pl.col("started_at"), pl.col("finished_at")
    pairs = theirs.with_columns(middle=(start + end) // 2).join_asof(
        ours, left_on="middle", right_on="started_at", by="user_id", suffix="_ours", check_sortedness=False
    )
    our_start, our_end = pl.col("started_at_ours"), pl.col("finished_at_ours")
    overlap = (pl.min_horizontal(end, our_end) - pl.max_horizontal(start, our_start)).clip(0)
    matches = (2 * overlap >= pl.max_horizontal(end - start, our_end - our_start)).sum()
    return pairs.select(f1=2 * matches / (ours.height + theirs.height), time=overlap.sum() / (end - start).sum()).row(0)


def compare(folder, peers_python, runs):
    study = folder / "study"
    if not (study / "fixes.parquet").exists():
        cost_of(MOBSIM, "simulate", HERE / "study.toml", "--out", study)
    with tempfile.TemporaryDirectory() as cache, patch.dict(os.environ, NUMBA_CACHE_DIR=cache):
        print("all, with nothing compiled:", cost_of(MOBSIM, "run", study / "fixes.parquet", "--out", folder / "out"))
    cost_of(MOBSIM, "run", study / "fixes.parquet", "--out", folder / "out")  # compiles, once per installation
    for share, people in SHARES.items():
        path, last = study / "fixes.parquet", f"person-{people:03}"
        if share != "all":
            path = folder / f"{people}.parquet"
            pl.scan_parquet(study / "fixes.parquet").filter(pl.col("user_id") <= last).sink_parquet(path)
        print(f"{share}: {people} people, {pl.scan_parquet(path).select(pl.len()).collect().item():,} fixes")
        ours = median_cost(MOBSIM, "run", path, "--out", folder / "out", runs=runs)
        our_stays = stays_in(folder / "out/staypoints.parquet")
        truth = stays_in(study / "truth/staypoints.parquet").filter(pl.col("user_id") <= last)
        print(f"  {'mobsim':11}{ours}  stay F1 {agreement(our_stays, truth)[0]:.3f}", flush=True)
        for peer in ("fastmob", "trackintel")[: 1 + (share == SLOWEST_PEER_SHARE)]:
            command = (peers_python, "-W", "ignore", HERE / "peers.py", peer, path, folder / "peer.parquet")
            cost = median_cost(*command, runs=runs if peer == "fastmob" else 1)
            theirs = stays_in(folder / "peer.parquet")
            shared = agreement(our_stays, theirs)[1]
            print(
                f"  {peer:11}{cost}  stay F1 {agreement(theirs, truth)[0]:.3f}"
                f"  {shared:.1%} of its stay time is in ours  {cost.seconds / ours.seconds:.1f} times our time",
                flush=True,
            )
            if shared < 0.95:
                raise SystemExit(f"The stays of mobsim and {peer} disagree.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, help="keeps the simulated study for the next time")
    parser.add_argument("--peers-python", default=sys.executable, help="the Python that has the peers installed")
    parser.add_argument("--runs", type=int, default=3, help="the median of this many is shown")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        compare(arguments.folder or Path(scratch), arguments.peers_python, arguments.runs)
