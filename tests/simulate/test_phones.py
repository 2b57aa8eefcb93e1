"""Each preset does to the fixes what its name says, judged against the truth."""

import hashlib

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from mobsim.simulate import PRESETS, Logger, parse_scenario, simulate_person
from mobsim.support.errors import InputError
from tests.simulate.helpers import EXACT, SECONDS, ann, metres, steps_m

AT_WEEK = pl.col("tracked_at").dt.convert_time_zone("Europe/Zurich").dt.week()
STEP_S = pl.col("tracked_at").diff().dt.total_milliseconds() / 1000
SINCE_S = (pl.col("tracked_at") - pl.col("started_at")).dt.total_milliseconds() / 1000


def recorded(preset, **keys):
    return ann("transit_commuter", weeks=3, logger={"preset": preset, **keys})


def during(fixes, spans):
    """Fixes beside the span that each falls in."""
    joined = fixes.join_asof(spans, left_on="tracked_at", right_on="started_at", suffix="_true")
    return joined.filter(pl.col("tracked_at") < pl.col("finished_at"))


def at_rest(fixes, truth):
    rows = during(fixes, truth["staypoints"].filter("is_activity"))
    return rows.with_columns(off_m=metres(rows, rows["latitude_true"], rows["longitude_true"]))


def test_a_phone_that_reports_on_movement_has_one_fix_for_each_stay():
    fixes, truth = recorded("reports_on_movement", **EXACT)
    resting = at_rest(fixes, truth)
    assert resting["id"].to_list() == truth["staypoints"].filter("is_activity")["id"].to_list()
    moving = fixes.with_columns(step_s=STEP_S, step_m=np.append(0, steps_m(fixes))).join(
        resting, on="tracked_at", how="anti"
    )
    assert moving["step_s"].min() >= 300
    assert moving["step_m"].min() > 480  # it measures as if speeds were steady


def test_a_travel_only_logger_starts_cold():
    fixes, truth = recorded("travel_only")
    assert at_rest(fixes, truth).select(SINCE_S.max()).item() < 180
    lost_s = during(fixes, truth["trips"]).group_by("id").agg(lost_s=SINCE_S.min())["lost_s"]
    assert lost_s.mean() == pytest.approx(90, abs=20)


def test_a_dozing_phone_thins_out_to_hours():
    steps = at_rest(*recorded("dozes")).select(since_s=SINCE_S, step_s=STEP_S.over("id"))
    assert steps.filter(pl.col("since_s") < 600)["step_s"].max() < 150
    assert steps.filter(pl.col("since_s") > 8 * 3600)["step_s"].is_between(7000, 14_500).all()


def test_silences_are_where_the_preset_says():
    assert set(at_rest(*recorded("silent_indoors"))["purpose"]) == {"home", "leisure"}
    fixes, truth = recorded("underground")
    lived, seen = set(truth["triplegs"]["mode"]), set(during(fixes, truth["triplegs"])["mode"])
    assert seen == lived - {"bus", "tram", "train"} != lived


def test_some_buildings_scatter_without_saying_so():
    fixes, truth = recorded("scatters_indoors", spike_share=0)
    errors = at_rest(fixes, truth).group_by("place_id").agg(pl.median("off_m"))["off_m"]
    assert 0.15 < (errors > 35).mean() < 0.65
    assert fixes["accuracy_m"].is_null().all()


def test_masts_are_a_few_fixed_spots_far_away():
    resting = at_rest(*recorded("masts", **EXACT)).filter(purpose="home").with_columns(is_far=pl.col("off_m") > 1)
    far = resting.filter("is_far")
    assert far["latitude"].n_unique() == 2
    assert far["off_m"].min() > 400
    days = resting.unique("id").select(SECONDS.sum()).item() / 86_400
    assert resting["is_far"].rle_id().max() / 2 / days == pytest.approx(4, rel=0.35)


def test_a_frozen_phone_repeats_itself_and_jumps():
    fixes, truth = recorded("freezes", freeze_share=1)
    rides = during(fixes.with_columns(step_m=np.append(1, steps_m(fixes))), truth["triplegs"])
    rides = rides.filter(~pl.col("mode").is_in(["walk", "bike"]))
    assert (rides["step_m"] == 0).mean() == pytest.approx(0.6, abs=0.08)
    assert rides["step_m"].max() > 1000


def test_a_duty_cycle_is_on_for_one_minute_in_eleven():
    steps = recorded("duty_cycle").fixes.select(STEP_S).to_series().drop_nulls()
    assert (steps.is_between(15, 600) | (steps > 625)).sum() == 0
    assert (steps > 600).sum() == pytest.approx(21 * 86_400 / 660 - 1, abs=1)


def test_presets_combine_and_keys_win():
    logger = Logger.model_validate({"preset": ["Dozes", "masts"], "masts_per_day": 9})
    assert (logger.preset, logger.doze_interval_s, logger.masts_per_day) == ("dozes+masts", 10_800, 9)
    with pytest.raises(InputError, match=r"logger.*Did you mean.*masts"):
        ann(logger="dozes+mast")


@pytest.mark.parametrize("preset", [*PRESETS, "dozes+masts+freezes"])
def test_a_later_change_alters_no_earlier_fix(preset):
    plain = ann(weeks=2, logger=preset).fixes.filter(AT_WEEK == 1)
    moved = ann(weeks=2, logger=preset, changes=[{"kind": "relocation", "week": 2}]).fixes
    assert_frame_equal(moved.filter(AT_WEEK == 1), plain)
    assert moved["tracked_at"].diff().min().total_seconds() > 0


def test_a_change_of_phone_is_no_change_of_life():
    plain = ann(weeks=4)
    fixes, truth = ann(weeks=4, phone_changes=[{"week": 3, "logger": "sparse"}])
    assert_frame_equal(fixes.filter(AT_WEEK < 3), plain.fixes.filter(AT_WEEK < 3))
    assert len(fixes.filter(AT_WEEK >= 3)) == pytest.approx(14 * 96, abs=2)
    assert_frame_equal(truth["triplegs"], plain.truth["triplegs"])
    assert truth["changes"].is_empty()
    assert truth["phones"]["logger"].to_list() == ["standard", "sparse"]


# Count and digest of the fixes that version 0.1 makes. Never update these: published scenarios depend on them.
RELEASED = {
    "standard": (204841, "18fb246fede481ed"),
    "dense": (777446, "f6d0504d835a6a0d"),
    "sleeping": (63005, "553e0ca4a963cb62"),
    "sparse": (19679, "f42c97d2b7bff877"),
    "noisy": (204841, "c1911902623d1396"),
}
CHANGES = ["mode_shift", "relocation", "job_change", "remote_work", "new_routine", "dropped_routine", "travel_volume"]
GAPS = ["phone_off", "left_at_home", "dead_battery", "tunnel", "dropout", "missed_trips", "flight_mode"]


def released_digest(logger):
    """Of every profile, change and gap of version 0.1. Rounding hides the last bits of a machine's arithmetic."""
    changes = [{"person": "busy", "kind": kind, "week": [2, 3], "ramp_weeks": 1} for kind in (*CHANGES, "other")]
    values = {
        "seed": 11,
        "weeks": 5,
        "logger": logger,
        "populations": [{"count": 7}, {"name": "busy", "count": 1, "profiles": ["car_commuter"]}],
        "changes": [*changes, {"kind": "holiday", "week": 4, "duration_weeks": 1}],
        "gaps": [{"kind": kind, "weekly_chance": 0.3} for kind in GAPS],
    }
    scenario = parse_scenario(values)
    fixes = pl.concat([simulate_person(scenario, name).fixes for name in scenario.names])
    sums = fixes.group_by("user_id", pl.col("tracked_at").dt.date(), maintain_order=True).agg(
        ms=pl.col("tracked_at").dt.epoch("ms").mod(86_400_000).mean().round(),
        latitude=pl.mean("latitude").round(6),
        longitude=pl.mean("longitude").round(6),
        accuracy_m=pl.mean("accuracy_m").mul(np.pi).round(2),  # so that no mean lies on a rounding edge
    )
    return len(fixes), hashlib.sha256(repr(sums.rows()).encode()).hexdigest()[:16]


@pytest.mark.parametrize("logger", RELEASED)
def test_a_scenario_of_the_first_release_gives_the_same_fixes(logger):
    assert released_digest(logger) == RELEASED[logger]
