"""A recording gives the same rows all at once, week by week, cut short, and beside other people."""

import numpy as np
import polars as pl
from hypothesis import example, given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from mobsim.engine import advance
from mobsim.model.frames.tabulate import tabulate
from mobsim.model.vocabulary import MAX_SPEED_MPS
from mobsim.settings import Settings
from tests.engine.tracks import DAY, HOUR, MINUTE, MONDAY, WEEK, Life, fixes_at, seconds, tables_of, wanderer

WEEKS = 8
DEFAULTS = Settings().updated({"time": {"zone": "UTC"}})
NEVER_REVISED = ("weeks", "days", "features", "anomalies", "changes", "predictions", "triplegs", "gaps", "place_weeks")


@st.composite
def recordings(draw):
    seed = draw(st.integers(0, 10_000))
    moving_s, still_s = draw(st.sampled_from([(20, 240), (20, None), (120, 120), (1200, 1200)]))
    # Outages cluster around the ends of weeks, where look-ahead would show.
    starts = st.builds(lambda week, s: week * WEEK + s, st.integers(1, WEEKS - 1), st.integers(-4 * HOUR, HOUR))
    lengths = st.sampled_from([20 * MINUTE, 3 * HOUR, DAY, 4 * DAY, 9 * DAY])
    off = [(start, start + length) for start, length in draw(st.lists(st.tuples(starts, lengths), max_size=3))]
    return wanderer(WEEKS, seed).record(moving_s, still_s, noise_m=15, spikes=0.01, seed=seed, off=off)


@st.composite
def scribbles(draw):
    """A few fixes that make no sense: any silence with any jump, around the end of a week."""
    silences = st.sampled_from([1, 10, 120, 290, 700, 1300, 3 * HOUR, 80 * HOUR, WEEK])
    jumps = st.sampled_from([0, 0, 0, 20, -60, 120, -120, 300, -300, 2000, -2000, 400_000])
    steps = np.array(draw(st.lists(st.tuples(silences, jumps), min_size=1, max_size=40))).cumsum(axis=0)
    time_s = steps[:, 0] - draw(st.sampled_from(steps[:, 0].tolist())) + draw(st.sampled_from([-200, -1, 0, 5]))
    return fixes_at(MONDAY + time_s, 47.0, (8 + steps[:, 1] / 76_000 + 180) % 360 - 180)


def week_of(fixes):
    return pl.Series(seconds(fixes, "tracked_at")) // WEEK


def at_once(fixes, chosen=DEFAULTS):
    return tabulate(advance({}, fixes, chosen).frames)


def week_by_week(fixes, chosen=DEFAULTS):
    states, frames = {}, []
    for chunk in fixes.with_columns(week=week_of(fixes)).partition_by("week", include_key=False):
        states, new, _ = advance(states, chunk, chosen)
        frames += new
    return tabulate(frames)


def assert_same(tables, expected):
    for name, table in expected.items():
        assert_frame_equal(tables[name], table, check_exact=True)


@settings(max_examples=15)
@given(recordings())
def test_week_by_week_equals_all_at_once(fixes):
    assert_same(week_by_week(fixes), at_once(fixes))


@settings(max_examples=15)
@given(recordings(), st.integers(1, WEEKS - 1))
def test_later_weeks_revise_nothing(fixes, weeks):
    whole, short = at_once(fixes), at_once(fixes.filter(week_of(fixes) < weeks))
    assert 0 < short["weeks"].height <= weeks
    for name in NEVER_REVISED:
        assert_frame_equal(short[name], whole[name].head(short[name].height), check_exact=True)
    for name in ("staypoints", "trips"):
        closed = short[name].head(-1)
        assert_frame_equal(closed, whole[name].head(closed.height), check_exact=True)


def test_other_people_in_the_batch_change_nothing():
    people = [wanderer(2, seed).record(noise_m=10, user_id=f"p{seed}") for seed in range(3)]
    together = at_once(pl.concat(people))
    assert_same({name: table.filter(user_id="p1") for name, table in together.items()}, at_once(people[1]))


def test_a_mode_that_one_source_brings_gives_nobody_else_a_feature():
    sparse = wanderer(2, 0).record(1200, 1200, user_id="sparse").with_columns(mode=pl.lit(None, pl.String))
    rider = wanderer(2, 1).record(user_id="rider").with_columns(mode=pl.lit("rickshaw"))
    together = at_once(pl.concat([sparse, rider]))
    for name in ("features", "days"):
        assert together[name].filter(user_id="sparse", feature="distance_m.car")["value"].has_nulls()
        assert set(together[name].filter(feature="distance_m.rickshaw")["user_id"]) == {"rider"}


@settings(max_examples=100)
@given(scribbles(), st.sampled_from(["auto", "sleeps"]))
@example(fixes_at(MONDAY + np.array([-200, 90, 380]), 47.0, [8.0, 8.00158, 8.00079]), "auto")
def test_any_fixes_give_sound_tables(fixes, logger):
    chosen = DEFAULTS.updated({"gaps": {"logger": logger}})
    tables = at_once(fixes, chosen)
    assert_sound(tables)
    assert_same(week_by_week(fixes, chosen), tables)


@settings(max_examples=15)
@given(recordings())
def test_recordings_give_sound_tables(fixes):
    assert_sound(at_once(fixes))


def assert_sound(tables):
    """Spans never overlap, ids count up, and every number is one."""
    assert tables["weeks"]["gdur"].is_between(0, 1).all()
    for name in ("staypoints", "triplegs", "places", "features", "days"):
        assert all(column.is_finite().all() for column in tables[name].select(pl.selectors.float()))
    spans = pl.concat(tables[name].select("started_at", "finished_at") for name in ("staypoints", "triplegs", "gaps"))
    spans = spans.sort("started_at", "finished_at")
    assert (spans["started_at"] <= spans["finished_at"]).all()
    assert (spans["started_at"].tail(-1) >= spans["finished_at"].head(-1)).all()
    legs = tables["triplegs"].with_columns(duration=pl.col("finished_at") - pl.col("started_at"))
    for mode, distance_m, inferred_m, duration in legs["mode", "distance_m", "inferred_m", "duration"].rows():
        assert inferred_m - 1e-3 <= distance_m <= MAX_SPEED_MPS[mode] * duration.total_seconds() + 1e-3
    for name in ("staypoints", "triplegs", "trips", "places"):
        assert tables[name]["id"].to_list() == list(range(tables[name].height))
    assert tables["staypoints"]["place_id"].drop_nulls().unique(maintain_order=True).is_sorted()


def test_a_trip_across_sunday_midnight_is_one_trip_with_a_leg_in_each_week():
    life = Life().until(WEEK - 5 * MINUTE).go((13_000, 0)).until(WEEK + DAY)
    tables = tables_of(life.record())
    assert tables["triplegs"]["trip_id"].to_list() == [0, 0]
    assert [round(metres, -2) for metres in tables["triplegs"]["distance_m"]] == [3800, 9200]
    assert [round(metres) for metres in tables["trips"]["distance_m"]] == [13_000]
    assert tables["days"].filter(feature="trips")["value"].sum() == 1


def test_a_stay_across_sunday_midnight_is_one_activity_though_each_part_is_too_short():
    life = Life().until(WEEK - 20 * MINUTE).go((7800, 0)).stay(20 * MINUTE).go((0, 0)).until(WEEK + DAY)
    tables = tables_of(life.record())
    assert tables["staypoints"].select("is_activity", "place_id").rows() == [(True, 0), (True, 1), (True, 0)]
    assert tables["trips"]["purpose"].to_list() == ["errand", "home"]
