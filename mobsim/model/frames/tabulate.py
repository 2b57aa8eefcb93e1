"""Week frames as the result tables."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import timedelta
from functools import cache
from itertools import groupby, pairwise

import numpy as np
import polars as pl

from mobsim.model.frames import WeekFrame
from mobsim.model.frames.diary import WeekDiary
from mobsim.model.frames.routines import Timeslot, timeslot_of
from mobsim.model.frames.week import Week
from mobsim.model.measures import Measures
from mobsim.model.routines import RoutineTables
from mobsim.model.tables import RESULTS, Tables, table_of, time_of_day
from mobsim.model.weeks import monday_of, week_label
from mobsim.support.compiled import Flags, Floats

_MEASURED = (
    "staypoints",
    "triplegs",
    "routes",
    "trips",
    "gaps",
    "weeks",
    "features",
    "days",
    "places",
    "place_weeks",
    "origin_destination",
)


def tabulate(frames: Iterable[WeekFrame]) -> Tables:
    """Every result table. Each person's frames must be together and in time order."""
    frames = list(frames)
    parts = {name: [pl.DataFrame(schema=RESULTS[name])] for name in ("timeslots", "predictions", "outcomes")}
    is_last = [one.user_id != other.user_id for one, other in pairwise(frames)] + [True] * bool(frames)
    for routines, group in groupby(zip(frames, is_last, strict=True), lambda pair: pair[0].routines.tables):
        for name, table in _of_routines(routines, list(group)) if routines else ():
            parts[name].append(table[RESULTS[name].names()])
    tables = {name: pl.concat(each) for name, each in parts.items()} | _of_verdicts(frames)
    tables |= tabulate_weeks([(frame.diary, frame.week) for frame in frames])
    return {name: tables[name] for name in RESULTS}


def tabulate_weeks(weeks: Sequence[tuple[WeekDiary, Week]]) -> Tables:
    """The tables that need no detector or routines. A stay, trip or place is taken from the latest of the weeks."""
    parts: dict[str, list[pl.DataFrame]] = {name: [pl.DataFrame(schema=RESULTS[name])] for name in _MEASURED}
    for measures, group in groupby(weeks, lambda pair: pair[0].measures):
        for name, table in _measured(measures, {diary.week_row: week for diary, week in group}):
            parts[name].append(table[RESULTS[name].names()])
    tables = {name: pl.concat(each) for name, each in parts.items()}
    for name in ("staypoints", "trips", "places"):
        tables[name] = _latest(tables[name])
    return tables


def concatenate(parts: Sequence[Tables]) -> Tables:
    """The tables of several batches as one set."""
    return {name: pl.concat([part[name] for part in parts]) for name in parts[0]} if parts else tabulate(())


def _latest(table: pl.DataFrame) -> pl.DataFrame:
    """The last row of each person and id, in the order of their first."""
    return table[table.with_row_index().group_by("user_id", "id", maintain_order=True).agg(pl.last("index"))["index"]]


def _measured(measures: Measures, weeks: dict[int, Week]) -> Iterator[tuple[str, pl.DataFrame]]:
    """The rows of these weeks, which are given by their row in the measures."""
    week_rows = np.array(list(weeks))

    def chosen(table: pl.DataFrame) -> pl.DataFrame:
        is_all = np.array_equal(week_rows, np.arange(len(measures.weeks)))
        order = pl.DataFrame({"week_row": week_rows})
        return table if is_all else order.join(table, "week_row", maintain_order="left_right")

    legs, summaries = chosen(measures.legs), chosen(measures.weeks)
    yield "staypoints", chosen(measures.stays).with_columns(started_at="arrived_at")
    yield "triplegs", legs.with_columns(is_matched=pl.col("route").is_not_null())
    if legs["route"].null_count() < len(legs):
        yield "routes", _routes(legs)
    yield "trips", chosen(measures.trips)
    yield "origin_destination", chosen(measures.flows)
    yield "gaps", chosen(measures.gaps)
    accepted = np.array([week.accepted for week in weeks.values()])
    reasons = pl.Series([week.reason for week in weeks.values()], dtype=pl.String)
    yield "weeks", summaries.with_columns(accepted=accepted, reason=reasons)
    yield "place_weeks", chosen(measures.places).filter(pl.col("visits") > 0)
    last_weeks = summaries.group_by("person", maintain_order=True).agg(last_row=pl.max("week_row"))
    places = last_weeks.join(measures.places, "person", maintain_order="left_right")
    yield "places", places.filter(pl.col("week_row") <= pl.col("last_row")).rename({"place_id": "id"})

    matrix = measures.week_features
    values = np.column_stack(
        [matrix.values[week_rows], [week.features.get("place_anomalies", np.nan) for week in weeks.values()]]
    )
    shown = (~np.isnan(values) | np.pad(matrix.unknown[week_rows], ((0, 0), (0, 1)))) & accepted[:, None]
    yield "features", _long(summaries["user_id", "week"], [*matrix.columns, "place_anomalies"], values, shown)

    days, matrix = chosen(measures.days), measures.day_features
    day_rows, observed_s = days["day_row"].to_numpy(), days["observed_s"].to_numpy()
    values = np.column_stack([observed_s, days["inferred_s"], matrix.values[day_rows]])
    # Nothing is known of a day without a record, so its travel is absent and not zero.
    shown = (~np.isnan(values) | np.pad(matrix.unknown[day_rows], ((0, 0), (2, 0)))) & (observed_s > 0)[:, None]
    shown[:, 0] = True
    yield "days", _long(days["user_id", "date"], ["observed_s", "inferred_s", *matrix.columns], values, shown)


def _long(periods: pl.DataFrame, features: list[str], values: Floats, shown: Flags) -> pl.DataFrame:
    """A row of period, feature and value for each cell of a matrix that is shown."""
    period, feature = np.nonzero(shown)
    return periods[period].with_columns(
        feature=pl.Series(features).gather(feature), value=pl.Series(values[shown], nan_to_null=True)
    )


def _routes(legs: pl.DataFrame) -> pl.DataFrame:
    matched = legs.filter(pl.col("route").list.len() > 0).select("user_id", "route", tripleg_id="id")
    nodes = matched.with_columns(position=pl.int_ranges(pl.col("route").list.len())).explode("route", "position")
    pairs = nodes.with_columns(seq=pl.col("position") // 2, from_node="route", to_node=pl.col("route").shift(-1))
    return pairs.gather_every(2)


def _of_verdicts(frames: Sequence[WeekFrame]) -> Tables:
    alarms = [(frame, alarm) for frame in frames if (alarm := frame.verdict.change)]
    rows: dict[str, Sequence[Sequence[object]]] = {
        "anomalies": [(frame.user_id, frame.week.label, *each) for frame in frames for each in frame.verdict.anomalies],
        "changes": [
            (frame.user_id, alarm.week, alarm.onset_week, alarm.kind, alarm.explanation, frame.verdict.review)
            for frame, alarm in alarms
        ],
        "evidence": [(frame.user_id, frame.week.label, *each) for frame, alarm in alarms for each in alarm.evidence],
    }
    return {name: table_of(RESULTS[name], its_rows) for name, its_rows in rows.items()}


def _of_routines(
    routines: RoutineTables, frames: Sequence[tuple[WeekFrame, bool]]
) -> Iterator[tuple[str, pl.DataFrame]]:
    """The rows of frames that share these routines. Each comes with whether it is its person's last."""
    weeks = pl.DataFrame(
        [
            (frame.routines.week_row, frame.user_id, frame.week.label, _label_before(frame.week.label), is_last)
            for frame, is_last in frames
        ],
        ["week_row", "user_id", "week", "week_before", "is_last"],
        orient="row",
    )

    def chosen(weeks: pl.DataFrame, table: pl.DataFrame) -> pl.DataFrame:
        table = weeks.join(table, "week_row", maintain_order="left_right")
        return table.with_columns(arrival=time_of_day(table["arrival_s"]))

    yield "predictions", chosen(weeks, routines.predictions)
    yield "outcomes", chosen(weeks, routines.outcomes).with_columns(week="week_before", outcome="result")
    timeslots = chosen(weeks.filter("is_last"), routines.timeslots)
    slots = list(map(timeslot_of, timeslots[routines.timeslots.columns].iter_rows()))
    sundays = (monday_of(week) + timedelta(days=6) for week in timeslots["week"])
    next_dates = list(map(Timeslot.next_due, slots, sundays))
    weekdays = pl.Series([slot.weekday_names for slot in slots], dtype=pl.String)
    yield "timeslots", timeslots.with_columns(weekdays=weekdays, next_date=pl.Series(next_dates, dtype=pl.Date))


@cache
def _label_before(label: str) -> str:
    return week_label(monday_of(label) - timedelta(weeks=1))
