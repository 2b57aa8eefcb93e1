"""The page of `mobsim report`: a study, or single people."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import date
from itertools import cycle
from typing import Any, NamedTuple

import polars as pl

from mobsim.charts import effects as effect_words
from mobsim.charts import wording
from mobsim.charts.travel import weekly_mean
from mobsim.evaluation.effects import effect_tables
from mobsim.model.frames import WeekFrame
from mobsim.model.studies import NOT_DISMISSED
from mobsim.model.tables import Tables
from mobsim.report import plots
from mobsim.report.alarms import alarm_cards
from mobsim.report.page import render
from mobsim.report.person import PersonSection, mode_chart, person_section
from mobsim.report.strips import Strip, calendar_of, strip_of
from mobsim.support.errors import InputError, suggest
from mobsim.support.phrases import counted

MOST_SECTIONS = 12
"""A study of up to this many people also has a section for each."""
_MOST_CHARTED_GROUPS = 6
_MOST_NAMES = 40


class StudyArm(NamedTuple):
    """People who are shown together."""

    title: str
    colour: str
    starts: dict[str, date | None]  # by person


def people_in_detail(user_ids: Sequence[str], asked: Collection[str]) -> list[str]:
    """Who gets a section of their own: those asked for, or everyone in a small study."""
    for name in asked:
        if name not in user_ids:
            raise InputError(f"--person {name}: there is nobody of this name. {suggest(name, user_ids)}")
    if len(set(asked)) > MOST_SECTIONS:
        raise InputError(f"--person: the limit is {MOST_SECTIONS} people on a page. Write several pages.")
    return list(dict.fromkeys(asked or (user_ids if len(user_ids) <= MOST_SECTIONS else ())))


def people_page(
    title: str | None,
    tables: Tables,
    frames: Iterable[WeekFrame],
    user_ids: Sequence[str],
    people: pl.DataFrame | None,
    with_places: bool,
) -> str:
    """A page that holds nothing of anyone but `user_ids`."""
    sections = _sections(user_ids, _without_dismissed(tables), frames, people, with_places)
    absent = [name for name in user_ids if name not in {section.user_id for section in sections}]
    title = title or ", ".join(user_ids)
    return render("people", title=title, sections=sections, absent=absent, with_places=with_places)


def study_page(
    title: str | None,
    tables: Tables,
    frames: Iterable[WeekFrame],
    user_ids: Sequence[str],
    people: pl.DataFrame | None,
    with_places: bool,
) -> str:
    """The whole study.

    Args:
        title: The heading.
        tables: Those of `run`.
        frames: Those of `people_in_detail`, for the bands of their features.
        user_ids: Everyone, also those with no usable fix.
        people: The people table, for groups and effects.
        with_places: Whether to name places and say where they are.
    """
    tables = _without_dismissed(tables)
    calendar, arms = calendar_of(tables["weeks"]["week"].unique()), _arms(user_ids, people)
    features = {arm.title: tables["features"].filter(pl.col("user_id").is_in(list(arm.starts))) for arm in arms}
    charted = arms[:_MOST_CHARTED_GROUPS]
    unlisted = len(user_ids) - people.height if people is not None else 0
    return render(
        "study",
        title=title or f"A study of {counted(len(user_ids), 'person', 'people')}",
        mondays=list(calendar.values()),
        facts=_facts(tables, len(user_ids)),
        effects=_effects(effect_tables(tables, people), unlisted) if people is not None else None,
        over_time=[
            chart for name in ("co2_kg", "distance_m", "trips") for chart in _trend(name, charted, features, calendar)
        ],
        modes=[chart for arm in charted for chart in mode_chart(arm.title, features[arm.title], calendar)],
        without_co2=tables["features"].filter(feature="co2_kg")["value"].is_null().mean(),
        uncharted=len(arms) - len(charted),
        strips=_strips(tables, arms, calendar) if calendar else {},
        kinds=tables["changes"].group_by("kind").len().sort("len", "kind", descending=[True, False]).rows(),
        alarms=alarm_cards(tables, with_places),
        sections=_sections(people_in_detail(user_ids, ()), tables, frames, people, with_places),
        with_places=with_places,
    )


def _without_dismissed(tables: Tables) -> Tables:
    return tables | {"changes": tables["changes"].filter(NOT_DISMISSED)}


def _sections(
    user_ids: Sequence[str], tables: Tables, frames: Iterable[WeekFrame], people: pl.DataFrame | None, with_places: bool
) -> list[PersonSection]:
    own, recorded = defaultdict(list), set(tables["weeks"]["user_id"].unique())
    for frame in frames:
        own[frame.user_id].append(frame)
    starts = dict(people.select("user_id", "starts_on").rows()) if people is not None else {}
    return [
        person_section(name, tables, own[name], starts.get(name), with_places) for name in user_ids if name in recorded
    ]


def _arms(user_ids: Sequence[str], people: pl.DataFrame | None) -> list[StudyArm]:
    if people is None:
        return [StudyArm("Everyone", plots.COLOURS[0], dict.fromkeys(user_ids))]
    members: dict[tuple[bool, str], dict[str, date | None]] = defaultdict(dict)
    for user_id, group, start in people.iter_rows():
        members[start is None, group][user_id] = start
    colours = cycle(plots.COLOURS)
    arms = [
        StudyArm(effect_words.group_title(group, is_control), plots.GREY if is_control else next(colours), starts)
        for (is_control, group), starts in sorted(members.items(), key=lambda item: item[0][0])
    ]
    listed = set(people["user_id"])
    unlisted: dict[str, date | None] = {name: None for name in user_ids if name not in listed}
    return arms + [StudyArm("Not in the people file", next(colours), unlisted)] * bool(unlisted)


def _facts(tables: Tables, people: int) -> list[tuple[str, str]]:
    accepted = tables["weeks"]["accepted"]
    facts = [(f"{people:,}", "people"), (f"{accepted.mean() or 0:.0%}", f"of {len(accepted):,} weeks accepted")]  # type: ignore[str-bytes-safe]
    for name, words in (("distance_m", "a week per person"), ("co2_kg", "CO2 a week per person")):
        if mean := tables["features"].filter(feature=name).select(pl.mean("value")).item():
            facts.append((wording.feature(name).amount(mean), words))
    return [*facts, (f"{tables['changes'].height:,}", "alarm" if tables["changes"].height == 1 else "alarms")]


def _effects(effects: Tables, unlisted: int) -> dict[str, Any]:
    by_group, groups = effect_words.rows_by_group(effects), []
    for group, rows in by_group.items():
        charted = [row.feature for row in rows if row.is_headline and row.feature not in ("trips", "duration_s")][
            : None if len(by_group) <= _MOST_CHARTED_GROUPS else 1
        ]
        weeks = effects["effects_by_week"].filter(group=group)
        charts = [
            plots.effect_by_week(
                name, weeks.filter(feature=name).select("weeks_since_start", "estimate", "low", "high").rows()
            )
            for name in charted
        ]
        groups.append({"name": group, "rows": rows, "by_chance": effect_words.by_chance(rows), "charts": charts})
    return {
        "method": effect_words.method(effects),
        "cautions": list(effect_words.cautions(effects, unlisted)),
        "table": effect_words.group_rows(effects),
        "groups": groups,
        "dropped_out": list(effect_words.dropped_out(effects, _MOST_NAMES)),
    }


def _trend(
    name: str, arms: Sequence[StudyArm], features: Mapping[str, pl.DataFrame], calendar: Mapping[str, date]
) -> list[plots.Chart]:
    """A list with the chart of a feature's weekly means, or an empty one if it is always unknown or zero."""
    means = [(arm, weekly_mean(features[arm.title], name)) for arm in arms]
    lines = [
        plots.Line(arm.title, arm.colour, range(len(calendar)), [by_week.get(week) for week in calendar])
        for arm, by_week in means
        if by_week
    ]
    return [plots.weekly_lines(name, list(calendar.values()), lines)] if any(any(line.y) for line in lines) else []


def _strips(tables: Tables, arms: Sequence[StudyArm], calendar: Mapping[str, date]) -> dict[str, list[Strip]]:
    weeks = tables["weeks"].select("user_id", "week", "fixes", "accepted").rows_by_key("user_id")
    alarms = tables["changes"].select("user_id", "week", "kind").rows_by_key("user_id")
    return {
        arm.title: [
            strip_of(name, calendar, weeks.get(name, []), alarms.get(name, []), start)
            for name, start in sorted(arm.starts.items(), key=lambda item: (item[1] or date.min, item[0]))
        ]
        for arm in arms
    }
