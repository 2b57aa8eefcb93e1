"""The speeds of legs on years of travel-only logging. Usage: GEOLIFE_DATA_FOLDER"""

import sys

import polars as pl

import mobsim
from mobsim.engine.diary import record_diary
from mobsim.model.vocabulary import MAX_SPEED_MPS
from mobsim.settings import Settings

SPEED_MPS = pl.col("distance_m") / (pl.col("finished_at") - pl.col("started_at")).dt.total_microseconds() * 1e6

if __name__ == "__main__":
    fixes = mobsim.read_fixes(sys.argv[1]).drop("mode", strict=False)
    legs = record_diary(fixes, Settings()).diary.legs.with_columns(speed_mps=SPEED_MPS)
    too_fast = legs.filter(pl.col("speed_mps") > pl.col("mode").replace_strict(MAX_SPEED_MPS))
    print(f"legs too fast for their mode: {too_fast.height} of {legs.height:,}")
    print(f"walks above 14 km/h: {legs.filter(pl.col('mode') == 'walk', pl.col('speed_mps') > 14 / 3.6).height}")
    print(legs.group_by("mode").agg(pl.len(), top_kmh=(pl.max("speed_mps") * 3.6).round()).sort("top_kmh"))
