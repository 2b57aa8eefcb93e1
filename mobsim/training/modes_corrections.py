"""People's corrections as labels to learn from."""

from datetime import UTC, datetime

import polars as pl

from mobsim.engine.diary import record_diary
from mobsim.settings import Settings
from mobsim.settings.corrections import instant_s


def with_corrected_modes(fixes: pl.DataFrame, settings: Settings) -> pl.DataFrame:
    """One person's fixes, with a `mode` column that holds the mode of each leg that they corrected.

    Later rides to which a correction carries over are not labelled, as nobody has vouched for them.
    """
    label = pl.col("mode").cast(pl.String) if "mode" in fixes.columns else pl.lit(None, pl.String)
    fixes = fixes.with_columns(mode=label)
    if not (corrections := [each for each in settings.corrections.modes if each.person == fixes["user_id"][0]]):
        return fixes
    diary, modes = record_diary(fixes, settings).diary, fixes["mode"].to_numpy().copy()
    for correction in corrections:
        roughly = datetime.fromtimestamp(instant_s(correction.at, "UTC"), UTC)
        for zone in diary.weeks.filter(pl.col("finished_at") > roughly)["zone"].head(1):
            at = datetime.fromtimestamp(instant_s(correction.at, zone), UTC)
            under_way = diary.legs.filter(pl.lit(at).is_between("started_at", "finished_at")).tail(1)
            for started_at, finished_at in under_way["started_at", "finished_at"].rows():
                modes[fixes["tracked_at"].is_between(started_at, finished_at).to_numpy()] = correction.mode
    return fixes.with_columns(mode=pl.Series(modes.tolist(), dtype=pl.String))
