import numpy as np
import polars as pl
import pytest

from mobsim.simulate import Logger, sample_travel
from tests.simulate.helpers import EXACT, ann, metres, steps_m, within

EVERY_SECOND = Logger(moving_interval_s=1, **EXACT)


def speeds_kmh(fixes):
    return 3.6 * steps_m(fixes) / (fixes["tracked_at"].diff().dt.total_microseconds()[1:].to_numpy() / 1e6)


@pytest.mark.parametrize(
    ("mode", "length_m", "mean_kmh", "top_kmh"),
    [
        ("walk", 1000, (3, 6), 9),
        ("bike", 4000, (8, 24), 45),
        ("car", 5000, (9, 55), 140),
        ("bus", 5000, (8, 45), 115),
        ("tram", 5000, (12, 35), 70),
        ("train", 20_000, (35, 115), 170),
        ("plane", 800_000, (550, 950), 1050),
    ],
)
def test_each_mode_has_its_own_speeds_which_vary_by_town(mode, length_m, mean_kmh, top_kmh):
    rides = [speeds_kmh(sample_travel(mode, length_m, seed, EVERY_SECOND)) for seed in range(15)]
    means = [ride.mean() for ride in rides]
    assert mean_kmh[0] < min(means) < max(means) / 1.15 < max(means) < mean_kmh[1]
    assert max(ride.max() for ride in rides) < top_kmh
    assert max(np.percentile(np.abs(np.diff(ride)), 99) for ride in rides) / 3.6 < 3


def test_streets_wind_more_than_rails_and_buses_halt_more_than_cars():
    def detour_and_halts(mode):
        rides = [sample_travel(mode, 6000, seed, EVERY_SECOND) for seed in range(15)]
        halts = [np.sum(np.diff((speeds_kmh(ride) < 0.1).astype(int)) == 1) for ride in rides]
        return np.median([steps_m(ride).sum() / 6000 for ride in rides]), np.median(halts)

    car, bus, train = map(detour_and_halts, ("car", "bus", "train"))
    assert 1 < train[0] < 1.12 < car[0] < 1.5
    assert train[1] < car[1] < bus[1]


def test_public_transport_has_walks_and_a_wait():
    modes = sample_travel("tram", 3000, 1, door_to_door=True)["mode"]
    assert modes.rle().struct["value"].to_list() == ["walk", None, "tram", "walk"]


def intervals_s(fixes):
    return fixes["tracked_at"].diff().dt.total_milliseconds().drop_nulls() / 1000


@pytest.mark.parametrize(("preset", "moving_s", "still_s"), [("standard", 10, 120), ("dense", 3, 30)])
def test_loggers_report_at_their_rates(preset, moving_s, still_s):
    fixes, truth = ann(weeks=1, logger=preset)
    for table, expected in (("trips", moving_s), ("staypoints", still_s)):
        span = truth[table].select("started_at", "finished_at").row(0)
        assert intervals_s(within(fixes, *span)).mean() == pytest.approx(expected, rel=0.02)


def test_a_sparse_logger_takes_no_notice_of_trips():
    intervals = intervals_s(ann(weeks=1, logger="sparse").fixes)
    assert 700 < intervals.min() < intervals.max() < 1100


def test_a_sleeping_logger_is_silent_at_places_and_wakes_for_trips():
    fixes, truth = ann(weeks=1, logger="sleeping")
    for start, end in truth["staypoints"].filter("is_activity").select("started_at", "finished_at").rows():
        assert all((moment - start).total_seconds() <= 180 for moment in within(fixes, start, end)["tracked_at"])
    for start, end in truth["trips"].select("started_at", "finished_at").rows():
        assert (within(fixes, start, end)["tracked_at"][0] - start).total_seconds() < 75


def test_noise_drifts_is_worse_indoors_and_has_spikes():
    logger = {"moving_interval_s": 5, "still_interval_s": 5}
    exact = ann(weeks=1, logger={**logger, **EXACT}).fixes
    noisy = ann(weeks=1, logger={**logger, "spike_share": 0.01}).fixes
    error_m = metres(noisy, exact["latitude"].to_numpy(), exact["longitude"].to_numpy())
    is_moving = np.append(steps_m(exact) > 1, False)
    assert np.median(error_m[is_moving]) == pytest.approx(4.5, rel=0.25)
    assert np.median(error_m[~is_moving]) > 1.5 * np.median(error_m[is_moving])
    assert np.mean(error_m > 150) == pytest.approx(0.01, rel=0.2)
    assert np.mean(error_m < noisy["accuracy_m"].to_numpy()) == pytest.approx(0.68, abs=0.07)
    north = (noisy["latitude"] - exact["latitude"]).filter(pl.Series(error_m < 100)).to_numpy()
    assert np.corrcoef(north[1:], north[:-1])[0, 1] > 0.7
