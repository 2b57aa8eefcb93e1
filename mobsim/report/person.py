"""The part of a report that is about one person."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import date, timedelta
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from mobsim.charts.features import HEADLINE_FEATURES, Point, point_of
from mobsim.charts.travel import BeforeAfter, before_after, modal_split
from mobsim.model.frames import WeekFrame
from mobsim.model.geodesy import DEGREE_M, wrapped
from mobsim.model.tables import Tables
from mobsim.model.weeks import week_label
from mobsim.report import plots
from mobsim.report.alarms import AlarmCard, alarm_cards, place_title
from mobsim.report.strips import Strip, calendar_of, strip_of

_MOST_CHARTS = 8
_MOST_TURNS = 6
_WEEKS_COMPARED = 8  # on each side of an alarm's onset
_MOST_PLACES = 15
_MAP_RADIUS_KM = 50  # one holiday would shrink the town to a dot


class PersonSection(NamedTuple):
    user_id: str
    mondays: list[date]
    strip: Strip
    rejected: list[tuple[str, str]]  # week and reason
    charts: list[plots.Chart]
    has_bands: bool
    alarms: list[AlarmCard]
    turns: dict[str, list[BeforeAfter]]  # by title
    routines: list[dict[str, Any]]  # rows of `timeslots`, each with its place's `title`
    places: list[dict[str, Any]]  # only if asked for
    map: plots.Chart | None


def person_section(
    user_id: str, everyone: Tables, frames: Sequence[WeekFrame], starts_on: date | None, with_places: bool
) -> PersonSection:
    """One person's part of a page, from the tables of `everyone`. Without `frames`, features have no bands."""
    tables = {name: table.filter(user_id=user_id) for name, table in everyone.items() if "user_id" in table}
    weeks, features = tables["weeks"], tables["features"]
    calendar = calendar_of(weeks["week"])
    mondays, alarms = list(calendar.values()), alarm_cards(tables, with_places)
    marks = [(alarm.week, alarm.kind) for alarm in alarms]
    used = set(features.filter(pl.col("value") > 0)["feature"])
    names = [name for name in HEADLINE_FEATURES if name in used][:_MOST_CHARTS]
    charts = [plots.feature_with_band(name, mondays, _points(name, tables, frames, calendar)) for name in names]
    charts += mode_chart("Distance by mode", features, calendar)
    titles = {place["id"]: place_title(place, with_places) for place in tables["places"].iter_rows(named=True)}
    routines = tables["timeslots"].filter(pl.col("weekdays").str.len_chars() > 0).sort("probability", descending=True)
    places = _most_used(tables) if with_places else []
    return PersonSection(
        user_id,
        mondays,
        strip_of(user_id, calendar, weeks.select("week", "fixes", "accepted").rows(), marks, starts_on),
        weeks.filter(~pl.col("accepted"), pl.col("fixes") > 0).select("week", "reason").rows(),
        charts,
        any(frame.verdict.bands for frame in frames),
        alarms,
        {title: rows for title, rows in _turns(features, alarms, calendar, starts_on) if rows},
        [row | {"title": titles.get(row["place_id"], "Varying places")} for row in routines.iter_rows(named=True)],
        [place | {"title": titles[place["id"]]} for place in places],
        _map(places) if places else None,
    )


def mode_chart(title: str, features: pl.DataFrame, calendar: Mapping[str, date]) -> list[plots.Chart]:
    """A list with the chart of each mode's share by week, or an empty one if no mode is known."""
    split = modal_split(features)
    shares = {mode: [by_week.get(week, 0.0) for week in calendar] for mode, by_week in split.items()}
    return [plots.mode_shares(title, list(calendar.values()), shares)] if split.keys() - {"unknown"} else []


def _points(name: str, tables: Tables, frames: Sequence[WeekFrame], calendar: Mapping[str, date]) -> list[Point]:
    values = dict(tables["features"].filter(feature=name).select("week", "value").rows())
    accepted = set(tables["weeks"].filter("accepted")["week"])
    judged = {frame.week.label: point_of(frame, name) for frame in frames}
    return [judged.get(week) or Point(values.get(week), is_rejected=week not in accepted) for week in calendar]


def _turns(
    features: pl.DataFrame, alarms: Sequence[AlarmCard], calendar: Mapping[str, date], starts_on: date | None
) -> Iterator[tuple[str, list[BeforeAfter]]]:
    """Around the start and each alarm's onset; with neither, the first half of the recording and the second."""
    week, labels = pl.col("week"), list(calendar)
    if starts_on:
        first_whole = week_label(starts_on + timedelta(days=6))
        yield f"The start on {starts_on}", before_after(features, week < week_label(starts_on), week >= first_whole)
    kinds = {alarm.onset_week: alarm.kind for alarm in alarms if alarm.onset_week in calendar}
    bounds = [0, *sorted(map(labels.index, kinds)), len(labels)]
    for previous, onset, following in list(zip(bounds, bounds[1:], bounds[2:], strict=False))[-_MOST_TURNS:]:
        before, after = labels[previous:onset][-_WEEKS_COMPARED:], labels[onset:following][:_WEEKS_COMPARED]
        title = f"{kinds[labels[onset]]} from {labels[onset]}"
        yield title, before_after(features, week.is_in(before), week.is_in(after))
    if not (starts_on or kinds):
        middle = labels[len(labels) // 2]
        yield f"No change was found. Before and from {middle}", before_after(features, week < middle, week >= middle)


def _most_used(tables: Tables) -> list[dict[str, Any]]:
    time = tables["place_weeks"].group_by(id="place_id").agg(pl.sum("visits"), pl.sum("duration_s"))
    return tables["places"].join(time, on="id").sort("duration_s", "id", descending=True).head(_MOST_PLACES).to_dicts()


def _map(places: Sequence[dict[str, Any]]) -> plots.Chart:
    ids, latitude, longitude, duration_s = (
        np.array([place[name] for place in places]) for name in ("id", "latitude", "longitude", "duration_s")
    )
    east_km = wrapped(longitude - longitude[0]) * np.cos(np.radians(latitude[0])) * DEGREE_M / 1000
    north_km, shares = (latitude - latitude[0]) * DEGREE_M / 1000, duration_s / (duration_s.sum() or 1)
    near = np.hypot(east_km, north_km) <= _MAP_RADIUS_KM
    return plots.place_map(ids[near], east_km[near], north_km[near], shares[near])
