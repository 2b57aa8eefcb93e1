"""From the diary to places, trips, completeness and features, for all people and weeks of a batch at once."""

import polars as pl

from mobsim.engine.measures.activities import classify_stays
from mobsim.engine.measures.calendar import DURATION_S, Calendar
from mobsim.engine.measures.columns import summable
from mobsim.engine.measures.completeness import measure_days, measure_weeks
from mobsim.engine.measures.corrections import DiarySpans, correct_modes, ignore_periods
from mobsim.engine.measures.emissions import with_emissions
from mobsim.engine.measures.features import compute_features, feature_rows
from mobsim.engine.measures.trips import join_trips, sum_flows
from mobsim.engine.measures.visits import visit_places
from mobsim.model.diary import DiaryTables
from mobsim.model.frames.week import Arrival
from mobsim.model.measures import Measures
from mobsim.settings import Settings


def measure(diary: DiaryTables, settings: Settings) -> Measures:
    """Apply the corrections to people's whole diaries, and find their activities, places, trips and features."""
    calendar = Calendar(diary.weeks)
    spans = DiarySpans(*map(calendar.placed, (diary.stays, diary.legs, diary.gaps, diary.inferred)))
    stays, legs, gaps, inferred = ignore_periods(spans, calendar.weeks, settings.corrections.ignored)
    legs = correct_modes(legs, calendar.weeks, settings.corrections.modes)
    legs = legs.with_columns(summable(pl.col("distance_m", "inferred_m")))
    gaps = gaps.with_columns(summable(pl.col("distance_m")))
    stays, legs = (calendar.dated(spans).with_columns(duration_s=DURATION_S) for spans in (stays, legs))
    stays = classify_stays(stays, legs, gaps, inferred, settings.stays)
    stays, places = visit_places(stays, calendar.weeks, settings)
    legs, trips = join_trips(stays, with_emissions(legs, settings.co2), gaps)
    trips = calendar.dated(trips)
    days = measure_days(calendar, gaps, inferred)
    activities = stays.filter("is_activity")
    rows = feature_rows(legs, trips, activities, places)
    return Measures(
        weeks=measure_weeks(calendar, days, gaps, legs),
        days=days,
        stays=stays,
        legs=legs,
        trips=trips,
        gaps=gaps,
        inferred=inferred,
        dropped=calendar.placed(diary.dropped),
        places=places,
        place_days=calendar.split_by_day(activities, "place_id")
        .group_by("day_row", "place_id", maintain_order=True)
        .agg(pl.sum("duration_s")),
        arrivals=activities.filter(pl.col("arrived_at") == pl.col("started_at")).select("day_row", *Arrival._fields),
        flows=sum_flows(trips, calendar.weeks),
        week_features=compute_features("week", len(calendar.weeks), rows, settings.completeness),
        day_features=compute_features("day", len(days), rows, settings.completeness),
    )
