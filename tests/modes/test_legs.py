"""Modes through the engine, on tracks that are made without any of the training generators."""

import re

import numpy as np
import polars as pl
import pytest

from mobsim.engine import advance
from mobsim.engine.diary import record_diary
from mobsim.engine.diary.modes import Guesses, mode_columns
from mobsim.engine.diary.modes.memory import RideMemory, with_memory
from mobsim.engine.diary.paths import LegSpans
from mobsim.model.frames.tabulate import tabulate
from mobsim.model.vocabulary import MODES, TOLD_MODES
from mobsim.settings.travel import Modes
from tests.engine.tracks import DAY, HOUR, WEEK, Life, seconds, settings_of, tables_of


class Traveller(Life):
    def move(self, metres, speed_mps, halt_every_m=None, halt_s=25, zigzag=False):
        """Eastwards, in blocks."""
        blocks = round(abs(metres) / (halt_every_m or 500)) or 1
        started = self.now
        for block in range(blocks):
            now, x, y = self.knots[-1]
            step = metres / blocks
            x, y = (x, y + step) if zigzag and block % 3 == 2 else (x + step, y)
            self.knots.append((now + abs(step) / speed_mps * (1 + 0.08 * np.sin(5 * block)), x, y))
            if halt_every_m and block < blocks - 1:
                self.knots.append((self.now + halt_s * (1 + 0.5 * np.sin(3 * block)), x, y))
        self.legs.append((started, self.now, None, metres))
        return self

    def stop_and_go(self, hops, hop_m, top_mps):
        """Speeding up and braking smoothly between stops, at an uneven pace."""
        started = self.now
        for hop in range(hops):
            now, x, y = self.knots[-1]
            metres = hop_m * (1 + 0.3 * np.sin(2 * hop))
            duration_s = metres / (top_mps * (1 + 0.2 * np.sin(5 * hop))) * np.pi / 2
            for share in np.linspace(0.05, 1, 20):
                self.knots.append((now + share * duration_s, x + metres * (1 - np.cos(np.pi * share)) / 2, y))
            self.knots.append((self.now + 25 + 8 * np.sin(3 * hop), x + metres, y))
        self.legs.append((started, self.now, None, None))
        return self

    def walk(self, metres=450):
        return self.move(metres, 1.35)


def outing():
    return Traveller().stay(8 * HOUR)


def legs_of(life, moving_s=5, still_s=60, noise_m=4, **settings):
    return tables_of(life.stay(2 * HOUR).record(moving_s, still_s, noise_m), **settings)["triplegs"]


def diary_legs(fixes):
    return record_diary(fixes, settings_of()).diary.legs


TRIPS = {
    "walk": lambda life: life.move(1500, 1.3, zigzag=True),
    "bike": lambda life: life.move(4000, 3.4, zigzag=True),
    "car": lambda life: life.move(9000, 13, zigzag=True),
    "walk bus walk": lambda life: life.walk().stay(150).move(6000, 9, 600, zigzag=True).walk(),
    "walk train walk": lambda life: life.walk().stay(200).move(28_000, 28, 4000, 50).walk(),
    "bike walk train walk": lambda life: life.move(2500, 4.5).walk(250).move(28_000, 28, 4000, 50).walk(),
}


@pytest.mark.parametrize(("interval_s", "noise_m"), [(1, 3), (5, 8), (10, 12), (30, 5)])
@pytest.mark.parametrize("modes", TRIPS)
def test_a_trip_is_cut_into_its_modes_at_any_rate(modes, interval_s, noise_m):
    assert legs_of(TRIPS[modes](outing()), interval_s, noise_m=noise_m)["mode"].to_list() == modes.split()


def test_legs_meet_where_the_mode_changes():
    life = outing().walk(600).move(28_000, 28, 4000, 50).walk(600)
    changes = [finished for _, finished, *_ in life.legs[:2]]
    legs = legs_of(life)
    assert seconds(legs, "finished_at")[:2] == seconds(legs, "started_at")[1:] == pytest.approx(changes, abs=20)


def test_a_jam_is_part_of_the_drive():
    life = outing().move(6000, 14, zigzag=True).move(300, 3, 60, 25).move(6000, 14, zigzag=True)
    assert legs_of(life)["mode"].to_list() == ["car"]


def test_nobody_changes_from_car_to_train_without_a_stop():
    life = outing().move(8000, 13, zigzag=True).move(25_000, 33)
    assert legs_of(life).height == 1


def test_a_position_that_freezes_and_then_jumps_is_still_a_train():
    fixes = TRIPS["walk train walk"](outing()).stay(HOUR).record(5, 60, 4)
    heard = (pl.int_range(pl.len()) % 8 == 0) | ~pl.col("longitude").is_between(8.52, 8.86)
    fixes = fixes.with_columns(pl.when(heard).then(pl.col("latitude", "longitude")).forward_fill())
    assert tables_of(fixes)["triplegs"]["mode"].to_list() == ["walk", "train", "walk"]


@pytest.mark.parametrize("interval_s", [300, 600, 1200])
@pytest.mark.parametrize(
    ("metres", "speed_mps", "mode"), [(5000, 1.3, "walk"), (9000, 13, "motorised"), (150_000, 30, "motorised")]
)
def test_sparse_fixes_give_a_coarse_mode(interval_s, metres, speed_mps, mode):
    legs = legs_of(outing().move(metres, speed_mps, zigzag=True), interval_s, interval_s)
    assert legs.select("mode", "co2_kg").rows() == [(mode, 0 if mode == "walk" else None)]


@pytest.mark.parametrize("interval_s", [5, 60, 600, 1200])
def test_a_flight_is_a_plane_however_sparse(interval_s):
    legs = legs_of(outing().move(900_000, 220), interval_s, max(60, interval_s))
    assert legs["mode"].to_list() == ["plane"]


def test_a_high_speed_train_is_no_plane():
    assert legs_of(outing().walk().move(300_000, 80).walk())["mode"].to_list() == ["walk", "train", "walk"]


def underground(life, legs, moving_s=5):
    """Without signal during those legs, counted from 0."""
    return life.stay(2 * HOUR).record(moving_s, 60, 4, off=[life.legs[leg][:2] for leg in legs])


@pytest.mark.parametrize(("metres", "speed_mps"), [(3000, 9), (7000, 10), (15_000, 13)])
def test_a_ride_without_signal_between_two_walks_is_rail(metres, speed_mps):
    legs = diary_legs(underground(outing().walk(400).move(metres, speed_mps).walk(400), [1]))
    assert legs["mode"].to_list() == ["walk", "train", "walk"]
    assert "few fixes" in legs["mode_reason"][1]


def test_a_flight_with_patchy_signal_is_one_leg():
    life = outing().move(3000, 12).move(1_500_000, 230).move(3000, 12)
    off = [(life.legs[1][0] + start, life.legs[1][0] + start + 1300) for start in range(100, 5000, 1500)]
    legs = diary_legs(life.stay(2 * HOUR).record(10, 60, 4, off=off))
    assert legs.filter(pl.col("distance_m") > 5000)["mode"].to_list() == ["plane"]


def test_part_of_a_flight_is_a_plane():
    life = Traveller().move(60_000, 212)
    assert diary_legs(life.record(5, 5, 4))["mode"].to_list() == ["plane"]


def test_a_tram_is_likely_only_in_a_town_that_has_them():
    def tram_probability(town):
        life = Traveller(town).stay(8 * HOUR).walk(300).stay(150).stop_and_go(9, 380, 9.5).walk(300)
        legs = diary_legs(life.stay(HOUR).record(5, 60, 4))
        return legs["mode_probabilities"][1][TOLD_MODES.index("tram")]

    assert tram_probability((52.36, 4.88)) > 0.3  # Amsterdam
    assert tram_probability((51.75, -1.26)) < 0.05  # Oxford


def test_probabilities_and_a_reason_come_with_each_leg():
    legs = diary_legs(TRIPS["walk bus walk"](outing()).stay(HOUR).record(5, 60, 4))
    for leg in legs.iter_rows(named=True):
        assert sum(leg["mode_probabilities"]) == pytest.approx(1, abs=1e-3)
        assert leg["mode_probability"] == pytest.approx(leg["mode_probabilities"][TOLD_MODES.index(leg["mode"])])
    # Ten blocks of 600 m at 9 m/s, with nine halts of about 25 s.
    assert re.fullmatch(r"2[345] km/h on average, up to 3\d, with 9 halts, .* a bus\.", legs["mode_reason"][1])


@pytest.mark.parametrize(("kmh", "is_claimed"), [(6, False), (25, False), (70, True)])
def test_only_a_speed_that_takes_a_motor_is_said_to(kmh, is_claimed):
    by_bus, zero = np.array([[float(mode == "bus") for mode in TOLD_MODES]]), np.zeros(1)
    spans = LegSpans(np.array([0]), np.array([2]), np.array([MODES.index("motorised")]))
    guesses = Guesses(spans, by_bus, np.array([True]), np.array([0]), zero, zero, zero)
    leg = mode_columns(guesses, spans, None, MODES, np.array([1000.0 * kmh]), np.array([3600.0])).row(0, named=True)
    assert leg["mode"] == "motorised" and leg["mode_reason"].startswith(f"About {kmh} km/h")
    assert ("takes a motor" in leg["mode_reason"]) == is_claimed


def test_a_label_is_certain_and_may_be_too_fast():
    legs = diary_legs(TRIPS["car"](outing()).stay(HOUR).record(5, 60, 4).with_columns(mode=pl.lit("walk")))
    assert legs["mode", "mode_probability", "mode_probabilities"].rows() == [("walk", 1, None)]


@pytest.mark.parametrize(("speed_mps", "mode"), [(4, "walk"), (6, "bike"), (15, "bus"), (40, "car"), (60, "train")])
def test_a_mode_that_cannot_reach_the_final_speed_is_ruled_out(speed_mps, mode):
    likelihoods = {"walk": 0.6, "bike": 0.2, "bus": 0.1, "car": 0.06, "train": 0.04}
    probabilities = np.array([[likelihoods.get(each, 0.0) for each in TOLD_MODES]])
    spans, zero = LegSpans(np.array([0]), np.array([9]), np.array([MODES.index("walk")])), np.zeros(1)
    guesses = Guesses(spans, probabilities, np.array([False]), np.array([0]), zero, zero, zero)
    assert (
        mode_columns(guesses, spans, None, MODES, np.array([100.0 * speed_mps]), np.array([100.0]))[0, "mode"] == mode
    )


def commuting(weeks, speed_on):
    life = Traveller()
    for day in range(7 * weeks):
        life.until(day * DAY + 8 * HOUR).move(5000, speed_on(day))
        life.until(day * DAY + 17 * HOUR).move(-5000, speed_on(day))
    return life.until(weeks * WEEK).record(10, 120, 6)


def test_a_commute_keeps_its_mode_on_more_of_its_slow_days():
    fixes = commuting(6, lambda day: 6.2 + day / 40 if day % 4 == 3 else 9.5)  # as slow as a fast bike
    alone, remembered = (
        (tables_of(fixes, modes=modes)["triplegs"]["mode"] != "car").sum() for modes in ({"memory_strength": 0}, {})
    )
    assert remembered < alone


def test_a_car_is_found_where_it_was_left():
    car, bus = (TOLD_MODES.index(mode) for mode in ("car", "bus"))
    rides = np.zeros((2, len(TOLD_MODES)))
    rides[0, car], rides[1, [car, bus]] = 1, (0.35, 0.65)

    def second_ride_from(east_m):
        start, end = np.array([[0, 0, 0], [east_m, 0, 0.0]]), np.array([[5000, 0, 0], [9000, 9000, 0.0]])
        return with_memory(rides, start, end, [RideMemory()] * 2, Modes().memory_strength)[1].argmax()

    assert (second_ride_from(5100), second_ride_from(8000)) == (car, bus)


def test_a_true_change_shows_from_its_first_ride():
    fixes = commuting(3, lambda day: 12 if day < 14 else 4.5)
    assert tables_of(fixes)["triplegs"]["mode"].to_list() == ["car"] * 28 + ["bike"] * 14


def test_memory_is_carried_from_call_to_call_and_never_between_people():
    fixes = commuting(2, lambda day: 6.8 if day > 6 else 9.5)
    cyclist = commuting(2, lambda day: 5).with_columns(user_id=pl.lit("0"))
    first, second = fixes.with_columns(week=pl.col("tracked_at").dt.week()).partition_by("week", include_key=False)
    before = advance(None, first, settings_of())
    remembered = before.states.recorded.habits.clone()
    after = advance(before.states, second, settings_of())
    together = advance(None, pl.concat([cyclist, fixes]), settings_of())
    assert before.states.recorded.habits.equals(remembered)
    learnt = together.states.recorded.habits.filter(user_id="a")
    assert after.states.recorded.habits.equals(learnt) and not learnt.equals(remembered)
    legs = tabulate(together.frames)["triplegs"].filter(user_id="a")
    assert tabulate(before.frames + after.frames)["triplegs"].equals(legs)


def line_of(folder, life, tags):
    latitudes, longitudes = life.degrees(np.arange(-1000, 9000, 200), np.zeros(50))
    nodes = [
        f'<node id="{n}" lat="{y}" lon="{x}"/>' for n, (y, x) in enumerate(zip(latitudes, longitudes, strict=True), 1)
    ]
    refs = "".join(f'<nd ref="{n}"/>' for n in range(1, 51))
    path = folder / "line.osm"
    path.write_text(f'<osm version="0.6">{"".join(nodes)}<way id="1">{refs}{tags}</way></osm>')
    return path


def test_rails_make_a_tram_of_what_moves_like_a_bus_and_leave_the_walk_beside_them(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))

    def life():
        return outing().walk().stay(150).move(6000, 9, 600).walk()

    network = line_of(tmp_path, life(), '<tag k="railway" v="tram"/>')
    assert legs_of(life())["mode"].to_list() == ["walk", "bus", "walk"]
    assert legs_of(life(), roads={"network": network})["mode"].to_list() == ["walk", "tram", "walk"]


@pytest.mark.parametrize("speed_mps", [2.5, 5, 11])
def test_a_ferry_route_makes_a_ferry(tmp_path, monkeypatch, speed_mps):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    life = outing().move(6000, speed_mps)
    network = line_of(tmp_path, life, '<tag k="route" v="ferry"/>')
    assert legs_of(life, roads={"network": network})["mode"].to_list() == ["ferry"]
