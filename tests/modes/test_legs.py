"""Modes through the engine, on tracks that are made without any of the training generators."""

import numpy as np
import polars as pl
import pytest

from mobsim.engine import advance
from mobsim.model.frames.tabulate import tabulate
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

    def walk(self, metres=450):
        return self.move(metres, 1.35)


def outing():
    return Traveller().stay(8 * HOUR)


def legs_of(life, moving_s=5, still_s=60, noise_m=4, **settings):
    return tables_of(life.stay(2 * HOUR).record(moving_s, still_s, noise_m), **settings)["triplegs"]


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


@pytest.mark.parametrize("interval_s", [300, 600])
@pytest.mark.parametrize(
    ("metres", "speed_mps", "mode"), [(5000, 1.3, "walk"), (9000, 13, "motorised"), (150_000, 30, "motorised")]
)
def test_sparse_fixes_give_distance_and_a_coarse_mode(interval_s, metres, speed_mps, mode):
    legs = legs_of(outing().move(metres, speed_mps), interval_s, interval_s)
    assert legs.select("mode", "co2_kg").rows() == [(mode, 0 if mode == "walk" else None)]
    assert legs["distance_m"][0] == pytest.approx(metres, rel=0.03)


@pytest.mark.parametrize("interval_s", [5, 60, 600, 1200])
def test_a_flight_is_a_plane_however_sparse(interval_s):
    legs = legs_of(outing().move(900_000, 220), interval_s, max(60, interval_s))
    assert legs["mode"].to_list() == ["plane"]


def test_a_high_speed_train_is_no_plane():
    assert legs_of(outing().walk().move(300_000, 80).walk())["mode"].to_list() == ["walk", "train", "walk"]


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


def test_a_true_change_shows_from_its_first_ride():
    fixes = commuting(3, lambda day: 12 if day < 14 else 4.5)
    assert tables_of(fixes)["triplegs"]["mode"].to_list() == ["car"] * 28 + ["bike"] * 14


def test_memory_is_carried_from_call_to_call_and_never_between_people():
    fixes = commuting(2, lambda day: 6.8 if day > 6 else 9.5)
    cyclist = commuting(2, lambda day: 5).with_columns(user_id=pl.lit("0"))
    first, second = fixes.with_columns(week=pl.col("tracked_at").dt.week()).partition_by("week", include_key=False)
    before = advance({}, first, settings_of())
    remembered = before.states.recorded.habits.clone()
    after = advance(before.states, second, settings_of())
    together = advance({}, pl.concat([cyclist, fixes]), settings_of())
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
