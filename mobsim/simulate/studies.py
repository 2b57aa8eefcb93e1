"""A scenario as a study: its groups and starts, what its intervention truly did, and other sizes of it."""

from typing import NamedTuple

import polars as pl

from mobsim.model.studies import PEOPLE
from mobsim.model.tables import Tables
from mobsim.model.zones import utc_offsets
from mobsim.simulate.checking import EVENTS
from mobsim.simulate.loading import parse_scenario, scenario_values
from mobsim.simulate.participants import participants_of
from mobsim.simulate.scenario import Scenario
from mobsim.simulate.source import truth_of

_PERSON_WEEK = ("user_id", "week")


class TrueEffects(NamedTuple):
    """Features with the intervention, less those of the same people without it."""

    groups: pl.DataFrame  # group, feature, effect, people: the mean over the person-weeks of `weeks`
    weeks: pl.DataFrame  # user_id, week, feature, effect: each whole week from the start until a withdrawal


def people_table(scenario: Scenario) -> pl.DataFrame:
    """`user_id, group, starts_on`, as `mobsim effect` reads it. Controls have no start. Nothing is simulated."""
    rows = [
        (who.name, who.group, who.calendar.date_of(7 * (who.start_week - 1)) if who.start_week else None)
        for who in participants_of(scenario)
    ]
    return pl.DataFrame(rows, PEOPLE, orient="row")


def resized(scenario: Scenario, people: int | None = None, weeks: int | None = None) -> Scenario:
    """The scenario with other numbers of people and weeks, and without notes or expectations.

    Args:
        scenario: The study as planned.
        people: Members of all populations together, shared out as before. Each keeps at least one.
        weeks: Weeks are added or cut at the end. What would happen in those cut is left out, but an
            intervention's start must not be.
    """
    values = {key: value for key, value in scenario_values(scenario).items() if key not in ("notes", "expect")}
    if people is not None:
        members, before, given = sum(one.count for one in scenario.populations), 0, 0
        for population in values.get("populations", ()):
            before += population["count"]
            population["count"] = max(1, round(people * before / members) - given)
            given += population["count"]
    if weeks is not None:
        values["weeks"] = weeks
        for key in values.keys() & EVENTS:
            kept = []
            for event in values[key]:
                week = event.get("week", 1)
                first, last = week if isinstance(week, list) else (week, week)
                if event.get("intervention") or last <= weeks:
                    kept.append(event)
                elif first <= weeks:
                    kept.append(event | {"week": [first, weeks]})
            values[key] = kept
    return parse_scenario(values, f"the scenario with {values['weeks']} weeks")


def true_features(truth: Tables, zone: str) -> pl.DataFrame:
    """`user_id, week, feature, value` of what was lived, for the features that are sums. Those of 0 have no row.

    Args:
        truth: Tables as `truth_of` gives them.
        zone: The scenario's time zone. A leg or trip counts in the week in which it starts.
    """
    local = pl.col("started_at").map_batches(lambda instants: _on_clock(instants, zone), pl.Datetime("us"))
    when = {
        "week": local.dt.strftime("%G-W%V"),
        "part_of_week": pl.when(local.dt.weekday() > 5).then(pl.lit("weekend")).otherwise(pl.lit("weekdays")),
    }
    legs = (
        truth["triplegs"]
        .join(truth["trips"].select("user_id", "purpose", trip_id="id"), on=["user_id", "trip_id"])
        .with_columns(**when, duration_s=(pl.col("finished_at") - pl.col("started_at")).dt.total_milliseconds() / 1e3)
    )
    trips = truth["trips"].with_columns(**when, trips=1.0)
    splits = ("mode", "purpose", "part_of_week")
    rows = [
        table.select(*_PERSON_WEEK, feature=feature, value=name)
        for table, name, parts in (
            (trips, "trips", ("part_of_week",)),
            (legs, "distance_m", splits),
            (legs, "duration_s", splits),
            (legs, "co2_kg", ()),
        )
        for feature in (pl.lit(name), *(f"{name}." + pl.col(part) for part in parts))
    ]
    return pl.concat(rows).group_by(*_PERSON_WEEK, "feature").agg(pl.sum("value")).sort(*_PERSON_WEEK, "feature")


def _on_clock(instants: pl.Series, zone: str) -> pl.Series:
    time_us = instants.dt.epoch("us").to_numpy()
    return pl.Series(time_us + utc_offsets(time_us, zone)).cast(pl.Datetime("us"))


def true_effects(scenario: Scenario) -> TrueEffects:
    """What the intervention did to each of `true_features`, for all simulated people who were offered it.

    Their lives are lived twice, with the intervention and without. No fix is made.
    """
    offered = [who for who in participants_of(scenario) if who.start_week and not who.recording]
    truth = truth_of(scenario, [who.name for who in offered])
    changed = [who.name for who in offered if any(onset.change.intervention for onset in who.onsets)]
    lived = true_features(truth, scenario.timezone)
    otherwise = true_features(truth_of(scenario.without_intervention(), changed), scenario.timezone)
    signed = pl.concat([lived.filter(pl.col("user_id").is_in(changed)), otherwise.with_columns(-pl.col("value"))])
    differences = signed.group_by(*_PERSON_WEEK, "feature").agg(effect=pl.sum("value"))

    left = truth["gaps"].filter(cause="withdrawal").group_by("user_id").agg(pl.min("started_at").dt.epoch("s"))
    left_at, calendar = dict(left.iter_rows()), scenario.calendar
    counted = [
        (who.name, calendar.label(week), who.group)
        for who in offered
        for week in range(who.start_week or 1, scenario.weeks + 1)
        if who.name not in left_at or calendar.week_starts[week] <= left_at[who.name]
    ]
    weeks = (
        pl.DataFrame(counted, dict.fromkeys((*_PERSON_WEEK, "group"), pl.String), orient="row")
        .join(pl.concat([lived, otherwise]).select("feature").unique(), how="cross")
        .join(differences, on=[*_PERSON_WEEK, "feature"], how="left")
        .with_columns(pl.col("effect").fill_null(0.0))
        .sort(*_PERSON_WEEK, "feature")
    )
    groups = weeks.group_by("group", "feature").agg(pl.mean("effect"), people=pl.n_unique("user_id").cast(pl.Int64))
    return TrueEffects(groups.sort("group", "feature"), weeks.drop("group"))
