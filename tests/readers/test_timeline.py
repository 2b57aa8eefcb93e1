"""Order, repeats, wrong dates and devices."""

from datetime import timedelta

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mobsim.support.errors import InputError
from tests.readers import writers
from tests.readers.reading import read, utc

FIXES = list(writers.walk(6))


def table(rows, extra=""):
    return f"time,lat,lon{extra}\n" + "".join(",".join(map(str, row)) + "\n" for row in rows)


RIVALS = [
    (FIXES[1][0], 0, 0, 1),  # no position, however sure of itself
    (FIXES[2][0], *FIXES[1][1:], 50),  # less accurate
    (FIXES[4][0], -33.5, -70.6, 10),  # out of the way
    (*FIXES[4], 10),
]


@given(rows=st.permutations([(*fix, 10) for fix in FIXES] + RIVALS))
def test_order_repeats_and_equal_times_change_nothing(tmp_path_factory, rows):
    path = tmp_path_factory.getbasetemp() / "shuffled.csv"
    path.write_text(table(rows, ",accuracy"))
    result = read(path)
    assert (result.fixes, result.dropped) == (FIXES, {"repeated time": 4})


@pytest.mark.parametrize("copies", [1, 20])
def test_impossible_dates_are_dropped_even_if_they_are_most(put, copies):
    early = FIXES[0][0] - timedelta(weeks=1024)
    wrong = [utc("1901-12-13"), utc("1970-01-01"), utc("2000-01-01"), utc("2099-01-01"), utc("2106-02-07")]
    wrong += [early + timedelta(minutes=minute) for minute in range(copies)]
    result = read(put(table([*FIXES, *((time, -33.4, -70.6) for time in wrong)])))
    assert (result.fixes, result.dropped) == (FIXES, {"impossible date": 5 + copies})


@pytest.mark.parametrize("years", [[2004], [2016, 2024], [2060]])
def test_old_recordings_long_pauses_and_simulated_futures_are_kept(put, years):
    fixes = [(time.replace(year=year), lat, lon) for year in years for time, lat, lon in FIXES]
    assert read(put(table(fixes))).fixes == fixes


@pytest.mark.parametrize("weeks", [-130, -45, 60])
def test_a_lone_fix_far_from_the_rest_makes_no_weeks_and_sets_no_zone(cli, put, tmp_path, weeks):
    late_sunday = [(time - timedelta(hours=8), lat, lon) for time, lat, lon in writers.walk(30)]  # Monday in Shanghai
    path = put(table([*late_sunday, (FIXES[0][0] + timedelta(weeks=weeks), 22.54, 114.05)]))
    code, summary, _ = cli("run", path, "--out", tmp_path / "out")
    assert (code, pl.read_parquet(tmp_path / "out/weeks.parquet")["week"].to_list()) == (0, ["2024-W09"])
    assert "1 impossible date" in summary
    assert "Wrote 31 fixes" in cli("convert", path, "--out", tmp_path / "all.csv").out


def device(name, days, travels, every_min=30):
    """At home, and 5 km north from 9 to 17 if it travels."""
    for day in days:
        for minute in range(len(name), 1440, every_min):
            time = utc("2024-01-01") + timedelta(days=day, minutes=minute)
            yield time, 47.445 if travels and 9 <= time.hour < 17 else 47.4, 8.5, name


@pytest.mark.parametrize("back", [14, 45])
def test_the_phone_beats_a_busier_tablet_even_while_it_is_off(put, back):
    phone = list(device("phone", [*range(5), *range(back, back + 6)], travels=True))
    tablet = list(device("pad", range(back + 6), travels=False, every_min=10))
    path = put(table(tablet + phone, ",device_id"))
    result = read(path)
    assert (result.fixes, result.dropped) == ([fix[:3] for fix in phone], {"from another device": len(tablet)})
    assert read(path, device="pad").table.height == len(tablet)


def test_a_new_phone_takes_over_from_one_that_stays_in_a_drawer(put):
    old, new = list(device("old", range(45), travels=True)), list(device("newer", range(45, 70), travels=True))
    drawer = list(device("old", range(45, 69), travels=False))
    kept = set(read(put(table(old + drawer + new, ",device_id"))).fixes)
    assert {fix[:3] for fix in old + new} <= kept
    assert len(kept) <= len(old + new) + 1  # the old one reports once before the new one starts


def test_a_phone_that_is_replaced_midweek_loses_no_day(put):
    old, new = list(device("old", range(11), travels=True)), list(device("newer", range(10, 20), travels=True))
    kept = read(put(table(old + new, ",device_id"))).fixes
    assert [fix[:3] for fix in old + new[47:]] == kept


def test_the_phone_stays_the_person_through_a_still_week_away_from_the_tablet(put):
    away = [(time, 46.0, 7.0, name) for time, _, _, name in device("phone", range(6, 16), travels=False)]
    phone = [*device("phone", range(6), travels=True), *away]
    tablet = list(device("pad", range(16), travels=False, every_min=10))
    assert read(put(table(tablet + phone, ",device_id"))).fixes == [fix[:3] for fix in phone]


def test_a_tablet_that_was_left_behind_does_not_overrule_a_new_phone(put):
    phones = [*device("old", range(7), travels=True), *device("newer", range(28, 35), travels=False)]
    tablet = list(device("tablet", range(35), travels=False, every_min=10))
    assert read(put(table(tablet + phones, ",device_id"))).fixes == [fix[:3] for fix in phones]


def test_many_devices_at_once_are_people(put):
    path = put(table([fix for n in range(7) for fix in device(f"d{n}", [0], True)], ",device_id"))
    with pytest.raises(InputError, match=r"7 devices.*reading\.user_column"):
        read(path)
    assert len(read(path, user_column="device_id").people) == 7


@pytest.mark.parametrize("years", [-7, -1, 1])
@pytest.mark.parametrize(("days", "is_kept"), [(2, False), (5, True)])
def test_two_days_with_a_wrong_year_are_dropped_and_a_longer_pilot_is_not(put, years, days, is_kept):
    fixes = [(utc("2022-03-07") + timedelta(hours=hour), 47.4, 8.5) for hour in range(42 * 24)]
    moved = [(time.replace(year=2022 + years), *position) for time, *position in fixes[240 : 240 + 24 * days]]
    sound = fixes[:240] + fixes[240 + 24 * days :]
    path = put(table(sound + moved))
    result = read(path)
    assert result.fixes == (sorted(sound + moved) if is_kept else sound)
    assert result.dropped == ({} if is_kept else {"impossible date": 48})
    assert len(read(path, keep_lone_fixes=True).fixes) == len(fixes)


@pytest.mark.parametrize("start", ["2021-08-07", "2021-03-13", "2022-12-03", "2024-03-16"])
def test_a_weekend_that_was_truly_recorded_long_before_or_after_is_kept(put, start):
    fixes = [(utc("2022-03-07") + timedelta(hours=hour), 47.4, 8.5) for hour in range(42 * 24)]
    fixes += [(utc(start) + timedelta(hours=hour), 47.4, 8.5) for hour in range(48)]
    result = read(put(table(fixes)))
    assert (result.fixes, result.dropped) == (sorted(fixes), {})
