"""Alarms with their evidence, worded so that they name no place unless that was asked for."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import TYPE_CHECKING, Any, NamedTuple

import polars as pl

from mobsim.charts import wording
from mobsim.model.frames.spans import title_of_place
from mobsim.model.tables import Tables
from mobsim.settings import Settings

if TYPE_CHECKING:
    from mobsim.evaluation.compare_report import Incident
    from mobsim.evaluation.suite_report import EvidenceReport
    from mobsim.simulate import Scenario

MOST_ALARMS = 1_500
_MOST_EVIDENCE = 5
_EVIDENCE_HEADINGS = ("Evidence", "Before", "After", "Score, limit")
_ANOMALY_HEADINGS = ("Stood out", "Expected", "That week", "Score")  # for a detector that gives no evidence
_COORDINATE = re.compile(r"-?\b\d{1,3}\.\d{4,}|-?\b\d{1,2}\.\d{2,}°?[NS]?[,;/ ]+-?\d{1,3}\.\d{2,}°?[EW]?")


class EvidenceRow(NamedTuple):
    what: str
    before: str
    after: str
    score: str


class AlarmCard(NamedTuple):
    user_id: str
    week: str
    onset_week: str
    kind: str
    explanation: str
    headings: tuple[str, ...]
    evidence: list[EvidenceRow]


def place_title(place: dict[str, Any], with_name: bool) -> str:
    """What a page calls a row of `places`. Its own name is used only `with_name`."""
    return title_of_place(place["id"], place["purpose"], place["name"] if with_name else None)


def without_coordinates(text: str) -> str:
    """The text with anything like a position left out. A plug-in's explanation may hold one."""
    return _COORDINATE.sub("…", text)


def with_named_places(scenarios: Iterable["Scenario"], settings: Settings) -> set[str]:
    """The people of scenarios whose places may have names: from a recording, or from a correction."""
    recorded = {name for scenario in scenarios for name in scenario.recorded_names}
    return recorded | {place.person for place in settings.corrections.places}


def incident_row(
    incident: "Incident | EvidenceReport", private: Collection[str], prefix: str = ""
) -> tuple[str, str, str]:
    """Where, what, and how to replay it. For a `private` person, without the sentence, which could name a place."""
    text = incident.text.partition(": ")[0] if incident.person in private else without_coordinates(incident.text)
    where = f"{prefix}{incident.person}, week {incident.week_number} ({incident.week}), seed {incident.seed}"
    return where, text, incident.replay


def alarm_cards(tables: Tables, with_places: bool) -> list[AlarmCard]:
    """The latest `MOST_ALARMS`, by person and week.

    A sentence names a place as it was called at the time, which no table keeps. So for someone with any named place,
    the sentence is left out, and the evidence is worded from the place's id.
    """
    changes = tables["changes"].sort("week", "user_id").tail(MOST_ALARMS).sort("user_id", "week")
    named: dict[str, dict[int, dict[str, Any]]] = defaultdict(dict)
    if not with_places:
        for place in tables["places"].drop_nulls("name").iter_rows(named=True):
            named[place["user_id"]][place["id"]] = place
    evidence, anomalies = (_by_alarm(tables[name], changes) for name in ("evidence", "anomalies"))
    cards = []
    for user_id, week, onset, kind, text in changes.select(
        "user_id", "week", "onset_week", "kind", "explanation"
    ).rows():
        rows = [_evidence(row, named[user_id]) for row in evidence[user_id, week]]
        headings = _EVIDENCE_HEADINGS if rows else _ANOMALY_HEADINGS
        rows = rows or [_anomaly(row) for row in anomalies[user_id, week]]
        if not with_places:
            text = "" if named[user_id] else without_coordinates(text or "")
            rows = [row._replace(what=_unnamed(without_coordinates(row.what), named[user_id])) for row in rows]
        cards.append(AlarmCard(user_id, week, onset, wording.sentence_case(kind), text, headings, rows))
    return cards


def _by_alarm(table: pl.DataFrame, changes: pl.DataFrame) -> dict[tuple[str, str], list[dict[str, Any]]]:
    rows = defaultdict(list)
    wanted = table.join(changes, on=["user_id", "week"], how="semi", maintain_order="left")
    for row in wanted.group_by("user_id", "week", maintain_order=True).head(_MOST_EVIDENCE).iter_rows(named=True):
        rows[row["user_id"], row["week"]].append(row)
    return rows


def _evidence(row: dict[str, Any], named: dict[int, dict[str, Any]]) -> EvidenceRow:
    what, unit, place = row["subject"], row["unit"] or "", named.get(row["place_id"])
    is_distance = unit == "km"  # between two places: it has no before, and its subject names neither
    if place and not is_distance and place["name"] not in what:
        what = f"{row['test']}: {place_title(place, with_name=False)}"

    def amount(value: float | None) -> str:
        if value is None:
            return "–"
        return wording.clock(value % 24 * 3600) if unit == "hour of day" else wording.number(value)

    what = what if what.startswith(unit) or unit == "hour of day" else f"{what}, {unit}"
    score = "–" if None in (row["score"], row["threshold"]) else wording.against(row["score"], row["threshold"])
    before = amount(None if is_distance and not row["before"] else row["before"])
    return EvidenceRow(wording.capitalised(what), before, amount(row["after"]), score)


def _anomaly(row: dict[str, Any]) -> EvidenceRow:
    feature = wording.feature(row["feature"])
    before, after = ("–" if row[name] is None else feature.amount(row[name]) for name in ("expected", "value"))
    score = "–" if row["score"] is None else f"{wording.number(row['score'])} σ"
    return EvidenceRow(feature.title, before, after, score)


def _unnamed(text: str, named: dict[int, dict[str, Any]]) -> str:
    titles = {place["name"].lower(): place_title(place, with_name=False) for place in named.values()}
    names = "|".join(map(re.escape, sorted(titles, key=len, reverse=True)))
    return (
        re.sub(rf"(?i)(?<!\w)(?:{names})(?!\w)", lambda hit: titles.get(hit[0].lower(), "…"), text) if names else text
    )
