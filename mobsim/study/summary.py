"""What a run found, for a person to read."""

from collections.abc import Iterator

import polars as pl
from rich.console import Group
from rich.table import Table
from rich.text import Text

from mobsim.model.tables import Tables
from mobsim.settings.corrections import Corrections, instant_s
from mobsim.settings.emissions import Co2
from mobsim.study import Study
from mobsim.study.run import Results
from mobsim.study.spool import SpooledResults
from mobsim.support.errors import suggest
from mobsim.support.phrases import by_reason, counted, listed

_MOST_PEOPLE = 20
_MOST_ALARMS = 10
_MOST_ZONES = 5
_NEEDED = {
    "weeks": pl.all(),
    "changes": pl.all(),
    "triplegs": pl.exclude("id", "trip_id", "inferred_m", "mode_probability", "geometry"),
    "trips": pl.col("id"),
    "places": pl.col("user_id"),
}


def summarise_run(study: Study, spooled: SpooledResults) -> Group:
    """The summary that `mobsim run` prints. All of it is `Text`, so a name such as `[/x]` is never read as markup."""
    tables = {name: spooled.tables[name].select(columns).collect() for name, columns in _NEEDED.items()}
    results = Results(tables, spooled.dropped)
    totals = Table.grid(padding=(0, 2))
    totals.add_column(style="bold")
    totals.add_column(overflow="fold")
    for name, sentence in _totals(study, results):
        totals.add_row(name, Text(sentence))
    return Group(totals, *_people(results), *_alarms(results.tables["changes"]))


def _totals(study: Study, results: Results) -> Iterator[tuple[str, str]]:
    tables = results.tables
    weeks, legs = tables["weeks"], tables["triplegs"]
    for i, note in enumerate(study.source.notes):
        yield "" if i else "Source", note
    unseen = sorted(set(study.user_ids) - set(weeks["user_id"].unique()))
    without = f", and {len(unseen):,} with no usable fix: {', '.join(unseen[:_MOST_PEOPLE])}" if unseen else ""
    yield "People", f"{weeks['user_id'].n_unique():,}{without}"
    accepted = weeks["accepted"].sum()
    yield "Weeks", f"{accepted:,} of {weeks.height:,} accepted ({accepted / max(1, weeks.height):.0%})"
    reasons = by_reason(results.dropped)
    zones = weeks["zone"].value_counts(sort=True).sort("count", "zone", descending=[True, False])
    if zones.height:
        yield "Zones", listed([f"{zone} ({counted(count, 'week')})" for zone, count in zones.rows()], _MOST_ZONES)
    yield "Fixes", f"{weeks['fixes'].sum():,} used, {results.dropped.total():,} dropped{': ' * bool(reasons)}{reasons}"
    unknown_km = float(legs.filter(pl.col("co2_kg").is_null())["distance_m"].sum()) / 1000
    apart = f" (none counted for {unknown_km:,.0f} km whose mode is unknown or has no factor)" if unknown_km else ""
    is_told = legs["co2_kg"].null_count() < legs.height or not legs.height
    co2 = f"{legs['co2_kg'].sum():,.1f} kg CO2{apart}" if is_told else "CO2 unknown, as modes cannot be told"
    distance_km = float(legs["distance_m"].sum()) / 1000
    yield "Travel", f"{counted(tables['trips'].height, 'trip')}, {distance_km:,.0f} km, {co2}"
    if factors := _train_factors(legs, study.settings.co2):
        yield "", factors
    if study.settings.roads.network:
        matched = legs["is_matched"].sum()
        yield "Roads", f"{matched:,} of {legs.height:,} legs matched, {legs.height - matched:,} unmatched"
    for sentence in _idle_corrections(study.settings.corrections, tables):
        yield "Unused", sentence
    yield "Alarms", f"{tables['changes'].height:,} from {study.settings.detector.name}"


def _train_factors(legs: pl.DataFrame, factors: Co2) -> str | None:
    names = legs.filter(mode="train")["co2_factor"].unique()
    if countries := sorted({country for name in names for country in name.split()[1:]}):
        return "Trains, in g of CO2 a km: " + ", ".join(
            f"{one} {factors.g_per_km('train', one):g}" for one in countries
        )
    return None


def _idle_corrections(corrections: Corrections, tables: Tables) -> Iterator[str]:
    """A sentence for each of the first corrections that found nothing to correct."""
    zones = dict(tables["weeks"]["user_id", "zone"].rows()) if corrections.people else {}
    for person in sorted(corrections.people - zones.keys())[:_MOST_ALARMS]:
        yield f"Nobody is named {person!r}, who has corrections. {suggest(person, zones)}"
    start_s, end_s = (pl.col(name).dt.epoch("s") for name in ("started_at", "finished_at"))
    for one in corrections.of(*zones).modes:
        at_s = instant_s(one.at, zones[one.person])
        if tables["triplegs"].filter(start_s <= at_s, end_s >= at_s, user_id=one.person).is_empty():
            yield f"No leg of {one.person} is under way at {one.at}, where a mode is corrected."


def _people(results: Results) -> Iterator[Table | Text]:
    people = results.tables["weeks"].group_by("user_id", maintain_order=True)
    rows = people.agg(first=pl.first("week"), weeks=pl.len(), accepted=pl.sum("accepted"), fixes=pl.sum("fixes"))
    places, alarms = (dict(results.tables[name]["user_id"].value_counts().rows()) for name in ("places", "changes"))
    table = Table("Person", "From", box=None, pad_edge=False)
    for heading in ("Weeks", "Accepted", "Fixes", "Places", "Alarms"):
        table.add_column(heading, justify="right")
    for user_id, first, *counts in rows.head(_MOST_PEOPLE).iter_rows():
        counts += [places.get(user_id, 0), alarms.get(user_id, 0)]
        table.add_row(Text(user_id), first, *(f"{count:,}" for count in counts))
    if rows.height:
        yield from (Text(), table)
    if rows.height > _MOST_PEOPLE:
        yield Text(f"... and {rows.height - _MOST_PEOPLE:,} more in the table `weeks`")


def _alarms(changes: pl.DataFrame) -> Iterator[Table | Text]:
    table = Table("Person", "Week", "Kind", "Evidence", box=None, pad_edge=False)
    for row in changes.head(_MOST_ALARMS).select("user_id", "week", "kind", "explanation").iter_rows():
        table.add_row(*map(Text, row))
    if changes.height:
        yield from (Text(), table)
    if changes.height > _MOST_ALARMS:
        yield Text(f"... and {changes.height - _MOST_ALARMS:,} more in the table `changes`")
