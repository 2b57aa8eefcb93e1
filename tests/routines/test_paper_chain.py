import numpy as np
import polars as pl
import pytest

from mobsim.engine import advance
from tests.engine.tracks import (
    DAY,
    HOUR,
    MINUTE,
    MONDAY,
    WEEK,
    Life,
    commuter,
    frames_of,
    seconds,
    settings_of,
    tables_of,
)
from tests.routines.scoring import PAPER_CHAIN

POI = {"method": "poi"}


def errand(minutes):
    return Life().until(10 * HOUR).go((3000, 0)).stay(minutes * MINUTE).go((0, 0)).until(DAY)


def test_the_whole_chain_finds_a_commuters_routine():
    tables = tables_of(commuter(4).record(60, 600, noise_m=10, spikes=0.005), **PAPER_CHAIN)
    assert tables["places"]["purpose"].to_list() == ["home", "work"]
    assert tables["timeslots"]["weekdays"].to_list() == ["Mon Tue Wed Thu Fri Sat Sun", "Mon Tue Wed Thu Fri"]
    assert tables["trips"].height == 40
    assert tables["staypoints"].height == 41  # neither midnight nor the week's end splits a visit


@pytest.mark.parametrize(("minutes", "min_points", "places"), [(90, 40, 2), (70, 40, 1), (70, 10, 2)])
def test_a_poi_needs_40_points_of_120_s_in_one_day(minutes, min_points, places):
    assert tables_of(errand(minutes).record(), places={**POI, "poi_min_points": min_points})["places"].height == places


@pytest.mark.parametrize(("interpolate", "places"), [(True, 2), (False, 1)])
def test_interpolation_makes_up_for_sparse_fixes(interpolate, places):
    tables = tables_of(errand(120).record(600, 600), places={**POI, "poi_interpolate": interpolate})
    assert tables["places"].height == places


def test_nothing_is_interpolated_across_a_spatio_temporal_gap():
    life = Life().until(3 * HOUR).go((400, 0)).until(DAY)
    tables = tables_of(life.record(off=[(2 * HOUR, 20 * HOUR)]), places=POI)
    stays = tables["staypoints"]
    assert seconds(stays, "finished_at")[0] == pytest.approx(2 * HOUR, abs=120)
    assert seconds(stays, "started_at")[1] == pytest.approx(20 * HOUR, abs=120)
    assert tables["places"]["longitude"].to_list() == pytest.approx(life.degrees([0, 400], [0, 0])[1], abs=1e-5)


def test_a_sleeping_logger_and_an_empty_week():
    fixes = commuter(4).record(still_s=None, off=[(WEEK + 12 * HOUR, 3 * WEEK + 12 * HOUR)])
    tables = tables_of(fixes, **PAPER_CHAIN)
    assert tables["weeks"]["accepted"].to_list()[:3] == [True, False, False]
    assert tables["places"].height == 2


def test_the_forest_drops_spikes_and_keeps_the_travel():
    life = commuter(1)
    clean, spiky = (life.record(noise_m=5, spikes=share) for share in (0, 0.003))
    spikes = np.count_nonzero(clean["latitude"] != spiky["latitude"])
    (frame,) = frames_of(spiky, filter={"method": "isolation_forest"})
    assert 0.8 * spikes <= frame.diary.dropped["isolated by the forest"] <= 2 * spikes
    assert frame.week.features["distance_m"] == pytest.approx(70_000, rel=0.05)


def test_the_chain_does_not_look_ahead():
    fixes, settings = commuter(2).record(60, 600, noise_m=10), settings_of(**PAPER_CHAIN)
    is_first = pl.col("tracked_at").dt.epoch("s") < MONDAY + WEEK
    first = advance(None, fixes.filter(is_first), settings)
    apart = first.frames + advance(first.states, fixes.filter(~is_first), settings).frames
    together = advance(None, fixes, settings).frames
    assert [(f.diary.stays, f.routines) for f in apart] == [(f.diary.stays, f.routines) for f in together]
