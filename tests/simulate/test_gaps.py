from datetime import UTC, datetime

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from mobsim.simulate import GAPS, parse_scenario, truth_of
from tests.simulate.helpers import LOCAL, SECONDS, WEEK, ann, metres, within

FLIGHT = [{"kind": "holiday", "week": 3, "duration_weeks": 1, "mode": "plane"}]


def spans(table):
    return table.select("started_at", "finished_at").rows()


def gapped(kind, **keys):
    return ann(weeks=4, gaps=[{"kind": kind, "week": 2, **keys}])


@pytest.mark.parametrize("kind", GAPS)
def test_a_gap_leaves_everything_else_as_it_was(kind):
    plain, (fixes, truth) = ann(weeks=4, changes=FLIGHT), ann(weeks=4, changes=FLIGHT, gaps=[{"kind": kind, "week": 3}])
    gaps = truth.pop("gaps")
    assert set(gaps["cause"]) == {kind}
    assert gaps.select(WEEK.unique()).item() == 3
    is_lost = pl.any_horizontal(pl.col("tracked_at").is_between(*span, closed="left") for span in spans(gaps))
    assert_frame_equal(fixes.filter(~is_lost), plain.fixes.filter(~is_lost))
    assert fixes.filter(is_lost).is_empty() == (kind != "left_at_home")
    assert all(table.equals(plain.truth[name]) for name, table in truth.items())


def test_a_phone_is_off_from_the_named_day():
    assert spans(gapped("phone_off", day="wednesday", days=2.5).truth["gaps"]) == [
        (datetime(2024, 1, 9, 23, tzinfo=UTC), datetime(2024, 1, 12, 11, tzinfo=UTC))
    ]


def test_a_phone_left_at_home_reports_from_there():
    fixes, truth = ann(weeks=4, gaps=[{"kind": "left_at_home", "week": 2}], logger={"spike_share": 0})
    week = within(fixes, datetime(2024, 1, 8, tzinfo=UTC), datetime(2024, 1, 14, 22, tzinfo=UTC))
    assert metres(week, *truth["places"].select("latitude", "longitude").row(0)).max() < 200
    assert week["tracked_at"].diff().dt.total_seconds().max() < 300


def test_a_battery_dies_every_evening():
    gaps = gapped("dead_battery", dies_at="20:00").truth["gaps"]
    assert gaps.select(LOCAL.dt.day()).to_series().to_list() == list(range(8, 15))
    assert gaps.select(
        LOCAL.dt.hour().is_between(19, 20).all() & SECONDS.is_between(9.5 * 3600, 12.5 * 3600).all()
    ).item()


def test_dropout_loses_its_share():
    gaps = gapped("dropout", share=0.3, minutes=10).truth["gaps"]
    assert gaps.select(SECONDS.sum()).item() / (7 * 86_400) == pytest.approx(0.3, abs=0.05)


def test_tunnels_lie_within_rides_and_missed_trips_cover_whole_ones():
    truth = gapped("tunnel", share=1).truth
    rides = truth["triplegs"].filter(WEEK == 2, pl.col("mode").is_in(["car", "bus", "train"]))
    assert all(a < start and end < b for (a, b), (start, end) in zip(spans(rides), spans(truth["gaps"]), strict=True))
    truth = gapped("missed_trips", share=1).truth
    trips = truth["trips"].filter(WEEK == 2)
    assert all(a == start and b < end for (a, b), (start, end) in zip(spans(trips), spans(truth["gaps"]), strict=True))
    assert (truth["gaps"]["kind"] == "spatio_temporal").mean() > 0.9


def test_a_population_draws_its_gaps():
    gap = {"kind": "phone_off", "weekly_chance": 0.2, "days": [0.5, 4]}
    gaps = truth_of(parse_scenario({"weeks": 10, "populations": [{"count": 40}], "gaps": [gap]}))["gaps"]
    days = gaps.select(SECONDS / 86_400).to_series()
    assert len(gaps) == pytest.approx(80, abs=20)
    assert 0.5 <= days.min() < 1 < 3.5 < days.max() <= 4


def test_a_gap_that_is_written_twice_happens_twice():
    gap = {"kind": "phone_off", "week": [1, 8], "days": 1}
    once, twice = (set(ann(gaps=[gap] * count).truth["gaps"]["started_at"]) for count in (1, 2))
    assert once < twice
