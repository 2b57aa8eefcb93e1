"""Why the diary is as it is: what became of each fix, and the reason for each cut."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import polars as pl

from mobsim.engine.diary import Recorded, cut_batch
from mobsim.engine.diary.noise import REASONS
from mobsim.engine.diary.segment import Segments
from mobsim.engine.diary.silences import EXPLANATIONS
from mobsim.engine.diary.stays import radius_of
from mobsim.engine.diary.track import GAP, RESTING, RIDING, SEEN
from mobsim.model.diary import DiaryTables
from mobsim.model.tables import HAS_POSITION, INSTANT, table_of
from mobsim.settings import Settings

CUTS = pl.Schema({"started_at": INSTANT, "finished_at": INSTANT, "kind": pl.String(), "reason": pl.String()})
_SILENCES = {SEEN: "short silence", RESTING: "inferred stay", RIDING: "inferred ride", GAP: "gap"}


class Inspection(NamedTuple):
    fixes: pl.DataFrame  # all that were given, with `kept` and, for the others, the `reason`
    cuts: pl.DataFrame  # laid out as `CUTS`, in order of time: each stay and leg, and each silence in or between them
    diary: DiaryTables


def inspect_fixes(fixes: pl.DataFrame, settings: Settings, earlier: Recorded | None = None) -> Inspection:
    """Run the diary step on one person's fixes, and say why it decides as it does.

    Args:
        fixes: Laid out as in `sources.Loaded`. A week is judged as a whole, so give all of it even to show one day.
        settings: The engine's settings.
        earlier: The person's diary and habits up to the week before.
    """
    batch = cut_batch(fixes, settings, earlier)
    diary = batch.diary(settings)
    reasons = np.full(fixes.height, len(REASONS))
    reasons[fixes.select(HAS_POSITION).to_series().to_numpy()] = batch.dropped
    words = pl.Series([None, *REASONS[1:], "at (0, 0)"])
    cuts = table_of(CUTS, list(_cuts(batch.segments, settings)))
    is_next = pl.col("started_at") == pl.col("finished_at").shift()
    legs = diary.legs.select(
        "started_at",
        "finished_at",
        kind=pl.lit("leg"),
        reason=pl.when(is_next)
        .then(pl.format("the mode changes from {} to {}", pl.col("mode").shift(), "mode"))
        .otherwise(pl.lit("the fixes move on, and keep to no spot for long enough to be a stay")),
    )
    cuts = pl.concat([cuts, legs]).sort("started_at", maintain_order=True)
    return Inspection(fixes.with_columns(kept=reasons == 0, reason=words.gather(reasons)), cuts, diary)


def _cuts(segments: Segments, settings: Settings) -> Iterator[tuple[float, float, str, str]]:
    week_starts, rules = np.array([each.week.start for each in segments.weeks]), settings.stays
    for stay in segments.stays[segments.stays["finished_at"] > week_starts[segments.stays["week"]]]:
        radius_m = radius_of(stay, rules)
        reason = f"the person keeps within {radius_m:.0f} m of one spot for {rules.min_duration_s / 60:g} min or more"
        if radius_m > rules.radius_m:
            reason += "; the radius is widened, as the fixes scatter here"
        yield max(stay.started_at, week_starts[stay.week]), stay.finished_at, "stay", reason
    for silence in segments.silences:
        kind, reason = EXPLANATIONS[silence["explanation"]]
        since = max(silence["started_at"], week_starts[silence["week"]])
        if silence["is_gap"] and (until := silence["started_at"] + silence["asleep_s"]) > since:
            yield since, until, _SILENCES[RESTING], "this phone falls silent at rest, though not for all of this time"
            since = until
        if silence["is_gap"] or silence["is_inferred"]:
            yield since, silence["finished_at"], _SILENCES[kind], reason
