"""Mode accuracy, measured through the whole engine with the labels taken away."""

import polars as pl

from mobsim.engine.diary import record_diary
from mobsim.model.tables import LABEL_COLUMNS
from mobsim.model.vocabulary import TOLD_MODES
from mobsim.settings import Settings
from mobsim.training.modes_examples import CLASS_OF

SCORED = ("walk", "bike", "bus", "car", "rail")
AS_SCORED = {"tram": "rail", "train": "rail"}


def legs_found(fixes: pl.DataFrame, settings: Settings) -> pl.DataFrame:
    """The diary's legs, from an engine that is shown none of the labels."""
    return record_diary(fixes.drop(LABEL_COLUMNS, strict=False), settings).diary.legs


def outcomes(fixes: pl.DataFrame, settings: Settings) -> pl.DataFrame:
    """Labelled `fixes` counted by `user_id`, `true` class and the class `found`, which is null outside legs."""
    legs = legs_found(fixes, settings).select("user_id", "started_at", "finished_at", "mode")
    true = CLASS_OF.replace_strict(range(len(TOLD_MODES)), TOLD_MODES, default=None).replace(AS_SCORED)
    found = pl.when(pl.col("tracked_at") <= pl.col("finished_at")).then(pl.col("mode").cast(pl.String))
    return (
        fixes.select("user_id", "tracked_at", true=true)
        .filter(pl.col("true").is_in(SCORED))
        .join_asof(legs, left_on="tracked_at", right_on="started_at", by="user_id", check_sortedness=False)
        .group_by("user_id", "true", found=found.replace(AS_SCORED), maintain_order=True)
        .len("fixes")
    )


def scores(counts: pl.DataFrame, by: str | None = None) -> pl.DataFrame:
    """From `outcomes`: labelled `fixes`, the share `in_legs`, and the `accuracy` among those."""
    fixes = pl.col("fixes")
    in_legs = fixes.filter(pl.col("found").is_not_null()).sum()
    right = fixes.filter(pl.col("found") == pl.col("true")).sum()
    columns = fixes.sum(), (in_legs / fixes.sum()).alias("in_legs"), (right / in_legs).alias("accuracy")
    return (counts.group_by(by).agg(columns).sort(by) if by else counts.select(columns)).fill_nan(None)
