import numpy as np
import polars as pl
import pytest
from scipy import stats

from mobsim.evaluation.effects import effect_tables, effects_by_week, estimate_effects
from tests.studies.tables import features_of, label, monday, people_of


def effect(series, starts, **options):
    return estimate_effects(features_of(series), people_of(starts), **options).row(0, named=True)


def test_two_periods_give_welchs_interval_on_the_changes():
    treated, controls = [2, 5, 8, 3, 7], [-3, 0, 3, 1, -1, 0]  # neither is skewed
    series = {f"p{i}": [10 * i, 10 * i + change] for i, change in enumerate(treated + controls)}
    row = effect(series, {name: 1 if i < len(treated) else None for i, name in enumerate(series)})
    welch = stats.ttest_ind(treated, controls, equal_var=False).confidence_interval()
    assert (row["estimate"], row["low"], row["high"], row["people"]) == pytest.approx((5, *welch, 5))


def test_staggered_starts_seasons_holes_and_a_growing_effect():
    season, starts = [0, 9, 4, 20, 31, 17, 2], {"a": 2, "b": 4, "c": None, "d": None, "e": None}
    series = {
        name: [100 * i + level - (week - start + 1) * (week >= start) for week, level in enumerate(season)]
        for i, (name, start) in enumerate((name, start or 99) for name, start in starts.items())
    }
    series["a"][3] = series["b"][0] = series["c"][0] = None
    series["e"][4:] = [None] * 3
    row = effect(series, starts)
    assert row["estimate"] == pytest.approx(-(1 + 3 + 4 + 5 + 1 + 2 + 3) / 7)
    assert (row["people"], row["person_weeks"], row["placebo"]) == (2, 7, 0)
    assert effect(series, starts, until=label(4))["estimate"] == pytest.approx(-(1 + 3 + 1) / 3)
    by_week = effects_by_week(features_of(series), people_of(starts))
    assert by_week["weeks_since_start"].to_list() == list(range(-3, 5))
    assert by_week["estimate"].to_list() == pytest.approx([0, 0, 0, -1, -2, -3, -4, -5])


def test_a_trend_before_the_start_shows_in_the_placebo():
    series = {"a": [0, 1, 2, 3, 4], "b": [5, 6, 7, 8, 9], "c": [1] * 5, "d": [2] * 5}
    assert effect(series, {"a": 4, "b": 4, "c": None, "d": None})["placebo"] == pytest.approx(2)


def test_the_week_of_a_start_on_wednesday_is_left_out():
    people = people_of({"a": 1, "b": 1}).with_columns(pl.col("starts_on").dt.offset_by("2d"))
    row = estimate_effects(features_of({"a": [10, 999, 4], "b": [20, 999, 16]}), people).row(0, named=True)
    assert (row["estimate"], row["person_weeks"], row["counterfactual"]) == pytest.approx((-5, 2, 15))


def test_weeks_that_no_control_joins_are_not_compared():
    series = {"a": [1, 3, 50, 70], "spring": [1, 2, None, None], "autumn": [None, None, 7, 9]}
    row = effect(series, {"a": 1, "spring": None, "autumn": None})
    assert (row["estimate"], row["person_weeks"]) == pytest.approx((1, 1))
    assert row["low"] is None  # one person gives no interval


def test_a_feature_that_never_moves_has_no_effect():
    row = effect({f"p{i}": [0.1 * i + 1 / 3] * 7 for i in range(6)}, {f"p{i}": i % 2 * 3 or None for i in range(6)})
    assert (row["estimate"], row["low"], row["high"]) == (0, 0, 0)


def test_a_sources_own_mode_is_zero_when_unused_and_unknown_when_modes_are():
    bike = features_of({"a": [1, 1, None, 1], "b": [1, 1, 1, 1]}, "distance_m.bike")
    ebike = features_of({"a": [None, 6, None, 6], "b": [None, 3, 3, None]}, "distance_m.ebike")
    nulls = features_of({"a": [None, None, 0]}, "distance_m.bike").with_columns(value=pl.lit(None, pl.Float64))
    table = estimate_effects(pl.concat([bike, ebike, nulls]), people_of({"a": 1, "b": 1}), ["distance_m.ebike"])
    assert table.select("estimate", "person_weeks").row(0) == pytest.approx((18 / 5, 5))


@pytest.mark.parametrize("true_effect", [0, -0.4])
def test_small_skewed_studies_are_covered(true_effect):
    """Each of 400 features is a study of its own, on the same 9 + 8 people with holes and staggered starts."""
    random, people, weeks, studies = np.random.default_rng(1), 17, 10, 400
    starts = {f"p{i}": int(random.integers(3, 7)) if i < 9 else None for i in range(people)}
    level = random.lognormal(0, 0.5, (people, 1, studies))
    values = level * random.lognormal(0, 0.4, (people, weeks, studies)) + np.sin(np.arange(weeks))[:, None]
    for i, start in enumerate(list(starts.values())[:9]):
        values[i, start:] += true_effect * 2 * random.integers(0, 2, studies)
    rows = [
        (name, label(week), list(map(str, range(studies))), values[i, week].tolist())
        for i, name in enumerate(starts)
        for week in range(weeks)
        if random.random() > 0.2
    ]
    features = pl.DataFrame(rows, ["user_id", "week", "feature", "value"], orient="row").explode("feature", "value")
    table = estimate_effects(features, people_of(starts))
    assert 0.92 <= ((table["low"] <= true_effect) & (true_effect <= table["high"])).mean() <= 0.98
    assert table["estimate"].mean() == pytest.approx(true_effect, abs=0.03)


def test_drop_outs_and_alarms_by_group():
    recorded = {"stays": 8, "leaves": 4, "lingers": 30, "c1": 8, "c2": 7}
    weeks = [(name, label(week), 100, week != 1) for name, count in recorded.items() for week in range(count)]
    alarms = [
        ("stays", label(5), "confirmed"),
        ("leaves", label(3), None),
        ("c1", label(6), None),
        ("c2", label(6), "dismissed"),
    ]
    tables = {
        "weeks": pl.DataFrame(weeks, ["user_id", "week", "fixes", "accepted"], orient="row"),
        "changes": pl.DataFrame(alarms, ["user_id", "week", "review"], orient="row"),
        "features": features_of({"stays": [1] * 8}),
    }
    result = effect_tables(tables, people_of({"c1": None, "c2": None, "stays": 4, "leaves": 4, "lingers": 4, "no": 4}))
    assert result["participants"].filter("dropped_out")["user_id"].to_list() == ["leaves", "no"]
    assert result["participants"].row(2) == ("stays", "nudged", monday(4), label(7), False, 3, 4, 1, 1, 1)
    assert result["groups"].rows() == [("nudged", False, 4, 2, 2, 0.5, 0.25), ("control", True, 2, 2, 0, 0.5, 0.5)]
