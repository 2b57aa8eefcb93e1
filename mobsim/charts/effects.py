"""A study's effects in words and rows, for the terminal, the app and the page."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from mobsim.charts import wording
from mobsim.charts.features import HEADLINE_FEATURES, headline_first
from mobsim.support.phrases import counted, listed

if TYPE_CHECKING:
    from mobsim.model.tables import Tables

_FEW_PEOPLE = 10
_MOSTLY = 0.9
_RARE_MODE = 0.01  # of the distance
_NO_INTERVAL = "too few people"


class EffectRow(NamedTuple):
    """A row of `effects` as it is shown."""

    feature: str
    title: str
    change: str  # with its unit
    interval: str
    percent: str  # of what the weeks would have been without the effect
    people: int
    stands_out: bool
    moved_before: bool  # the placebo stands out
    positions: tuple[int, ...]  # of low, estimate and high, on a scale of 100 with zero in its middle
    is_headline: bool = False


def effect_row(row: Mapping[str, Any]) -> EffectRow:
    """From a row of `effects` or of `effects_by_week`."""
    feature, estimate, without = wording.feature(row["feature"]), row["estimate"], row.get("counterfactual", 0)
    values = [estimate if row[name] is None else row[name] for name in ("low", "estimate", "high")]
    has_scale = not feature.is_clock and without > abs(estimate) / 10
    return EffectRow(
        row["feature"],
        feature.title,
        f"{feature.change(estimate)} {feature.change_unit}".rstrip(),
        _NO_INTERVAL if row["low"] is None else f"{feature.change(row['low'])} to {feature.change(row['high'])}",
        f"{estimate / without:+z.0%}".replace("-", "−").replace("+0%", "0%") if has_scale else "",
        row["people"],
        leaves_out_zero(row["low"], row["high"]),
        leaves_out_zero(row.get("placebo_low"), row.get("placebo_high")),
        tuple(round(50 + 47 * value / (max(map(abs, values)) or 1)) for value in values),
    )


def leaves_out_zero(low: float | None, high: float | None) -> bool:
    return low is not None and high is not None and not low <= 0 <= high


def rows_by_group(effects: "Tables") -> dict[str, list[EffectRow]]:
    """Headline features first. A feature that never moves, such as a mode that nobody uses, is left out."""
    order = {name: place for place, name in enumerate(headline_first(effects["effects"]["feature"]))}
    shown: dict[str, list[EffectRow]] = {name: [] for name in effects["groups"].filter(is_control=False)["group"]}
    levels = {
        (row["group"], row["feature"]): row["counterfactual"] + max(0, row["estimate"])
        for row in effects["effects"].iter_rows(named=True)
    }
    for row in sorted(effects["effects"].iter_rows(named=True), key=lambda row: order[row["feature"]]):
        if row["estimate"] or row["low"]:
            group, name = row["group"], row["feature"]
            is_rare = "." in name and levels[group, name] < _RARE_MODE * levels.get((group, "distance_m"), 0)
            shown[group].append(effect_row(row)._replace(is_headline=name in HEADLINE_FEATURES and not is_rare))
    return shown


def by_chance(rows: list[EffectRow]) -> str:
    """How many of a group's features stand out, beside how many would with no effect."""
    if not rows:
        return "Nothing can be estimated: nobody has accepted weeks both before and since the start that compare."
    if not (tested := sum(row.interval != _NO_INTERVAL for row in rows)):
        return "An interval needs two people with a start and, if there are controls, two of those."
    return (
        f"The interval leaves out zero for {sum(row.stands_out for row in rows)} of {counted(tested, 'feature')}. "
        f"With no effect it would for about {0.05 * tested:.1f} by chance, so trust a feature named in advance. "
        f"In the weeks before the start, where there is no effect, it does for {sum(row.moved_before for row in rows)}."
    )


def group_rows(effects: "Tables") -> list[tuple[str, ...]]:
    """The table `groups`, with its headings first."""
    rows: list[tuple[str, ...]] = [("Group", "People", "Compared", "Dropped out", "With an alarm", "Since the start")]
    for group, is_control, people, compared, dropped, alarmed, alarmed_since in effects["groups"].iter_rows():
        counts = f"{people:,}", f"{compared:,}", f"{dropped:,} ({dropped / people:.0%})"
        rows.append((group_title(group, is_control), *counts, f"{alarmed:.0%}", f"{alarmed_since:.0%}"))
    return rows


def dropped_out(effects: "Tables", most: int) -> Iterator[str]:
    """A sentence for each group that lost people, with up to `most` names."""
    gone: dict[str, list[str]] = {}
    for user_id, group, starts_on, *_ in effects["participants"].filter("dropped_out").iter_rows():
        gone.setdefault(group_title(group, starts_on is None), []).append(user_id)
    for group, names in gone.items():
        yield f"Dropped out of {group}: {listed(names, most)}."


def group_title(group: str, is_control: bool) -> str:
    return f"{group} (controls)" if is_control and "control" not in group.lower() else group


def method(effects: "Tables") -> str:
    """What the estimates are, and without controls, what they cannot show."""
    if effects["groups"]["is_control"].any():
        return (
            "The change per person and week since each person's start, against the controls in the same calendar "
            "weeks (the imputation estimator of Borusyak, Jaravel and Spiess), with 95% intervals over people."
        )
    return (
        "There are no controls, so this is before against after, per person and week, with 95% intervals over people. "
        "It cannot tell the intervention from the season, holidays, or anything else that moved everyone."
    )


def cautions(effects: "Tables", unlisted: int = 0) -> Iterator[str]:
    """What a reader must know about who is behind the estimates. `unlisted` people are not in the people file."""
    groups = effects["groups"]
    if unlisted:
        yield f"Left out, as the people file does not list them: {counted(unlisted, 'person', 'people')}."
    treated = groups.filter(is_control=False)
    if lacking := sum(treated["people"] - treated["compared"]):
        yield f"Left out, with no accepted week on one side of their start: {counted(lacking, 'person', 'people')}."
    every_week, with_co2 = (
        sum(effects["effects"].filter(feature=name)["person_weeks"]) for name in ("trips", "co2_kg")
    )
    if with_co2 < _MOSTLY * every_week:
        yield (
            f"CO2 is unknown in {1 - with_co2 / every_week:.0%} of the weeks compared, where modes could not be told. "
            "It, and the distance of each mode, rest on the other weeks."
        )
    if (treated["compared"] < _FEW_PEOPLE).any():
        yield f"With fewer than {_FEW_PEOPLE} people in a group, an effect that only a few take up is easily missed."
