"""One simulated life, recorded in each awkward way. A way takes the life and a folder, and saves files there."""

import json
import zipfile
from datetime import UTC, date, datetime, timedelta

import polars as pl

from mobsim.settings import Settings
from mobsim.simulate import parse_scenario, simulate_person
from mobsim.study import open_study
from mobsim.study.run import run_study
from tests.readers import writers

TIME, LATITUDE, LONGITUDE = pl.col("tracked_at"), pl.col("latitude"), pl.col("longitude")
ZONE = "Europe/Zurich"


class Life:
    """Two weeks; the clocks go back at the end of the first."""

    def __init__(self, seed=1, profile="car_commuter"):
        self._scenario = {"seed": seed, "start": date(2024, 10, 21), "weeks": 2, "timezone": ZONE}
        self._scenario["people"] = [{"name": "ann", "profile": profile}]
        self.fixes, self.truth = self.logged("standard")

    def logged(self, logger):
        fixes, truth = simulate_person(parse_scenario({**self._scenario, "logger": logger}), "ann")
        return fixes.with_columns(TIME.dt.truncate("1s"), LATITUDE.round(7), LONGITUDE.round(7)), truth


def weekly(way, life, folder):
    """Rows of week, accepted and metres."""
    folder.mkdir(parents=True)
    changes = way(life, folder) or {}
    tables = run_study(open_study([folder], Settings().updated(changes)), jobs=1).tables
    distances = tables["features"].filter(feature="distance_m").select("week", "value")
    return tables["weeks"].select("week", "accepted").join(distances, on="week", how="left").sort("week").rows()


def as_csv(change, settings=None, **options):
    def way(life, folder):
        change(life).write_csv(folder / "ann.csv", **options)
        return settings

    return way


def with_copies(*changes):
    """Every 50th fix again, altered."""
    return as_csv(lambda life: pl.concat([*(life.fixes[::50].with_columns(each) for each in changes), life.fixes]))


def with_tablet(life):
    home = life.truth["places"].filter(purpose="home").row(0, named=True)
    times = pl.datetime_range(life.fixes["tracked_at"][0], life.fixes["tracked_at"][-1], "47s", eager=True)
    tablet = pl.DataFrame({"tracked_at": times}).with_columns(
        user_id=pl.lit("ann"), latitude=home["latitude"], longitude=home["longitude"], device_id=pl.lit("tablet")
    )
    return pl.concat([tablet, life.fixes.with_columns(device_id=pl.lit("phone"))], how="diagonal")


def wrapped_e7(life):
    """In the western hemisphere, where longitudes wrap."""
    e7 = {"latitudeE7": LATITUDE * 1e7, "longitudeE7": 2**32 - LONGITUDE * 1e7}
    return life.fixes.with_columns(**{name: value.round().cast(pl.Int64) for name, value in e7.items()}).drop(
        "latitude", "longitude"
    )


def on_the_antimeridian(life):
    return life.fixes.with_columns(-LATITUDE, (LONGITUDE - LONGITUDE.mean()) % 360 - 180)


def local(pattern):
    return lambda life: life.fixes.with_columns(TIME.dt.convert_time_zone(ZONE).dt.strftime(pattern))


def spreadsheet(life, folder):
    text = local("%d.%m.%Y %H:%M:%S")(life).write_csv(separator=";", decimal_comma=True)
    (folder / "ann.csv").write_text("Mein Export\n\n" + text.upper().replace("\n", "\n;;;;\n", 50), "utf-8-sig")


def in_format(format):
    def way(life, folder):
        writers.write(format, life.fixes.select(TIME, LATITUDE, LONGITUDE).rows(), folder / "ann")

    return way


def zipped_gpx_days(life, folder):
    with zipfile.ZipFile(folder / "ann.zip", "w") as archive:
        for (day,), fixes in life.fixes.select(TIME, LATITUDE, LONGITUDE).group_by(day=TIME.dt.date()):
            archive.writestr(f"{day}.gpx", "".join(writers.gpx(fixes.rows())))


def timeline_visits(life, folder):
    """As Google keeps it: visits as a place with a start and an end, and fixes only between them."""
    visits, moving = [], life.fixes
    for stay in life.truth["staypoints"].filter("is_activity").iter_rows(named=True):
        start, end = stay["started_at"], min(stay["finished_at"], life.fixes["tracked_at"][-1])
        place = {"placeLocation": {"latLng": f"{stay['latitude']}°, {stay['longitude']}°"}}
        visits.append({"startTime": writers.iso(start), "endTime": writers.iso(end), "visit": {"topCandidate": place}})
        moving = moving.filter(~TIME.is_between(start, end))
    path = [{"point": f"{lat}°, {lon}°", "time": writers.iso(time)} for _, time, lat, lon, _ in moving.rows()]
    (folder / "Timeline.json").write_text(json.dumps({"semanticSegments": [*visits, {"timelinePath": path}]}))


def _at(*date):
    return pl.lit(datetime(*date, tzinfo=UTC)).alias("tracked_at")


clean = as_csv(lambda life: life.fixes)
_SAME_ZONE = {"time": {"zone": ZONE}}
WAYS = {
    "shuffled": as_csv(lambda life: life.fixes.sample(fraction=1, shuffle=True, seed=0)),
    "newest first": as_csv(lambda life: life.fixes.reverse()),
    "repeated": as_csv(lambda life: pl.concat([life.fixes, life.fixes])),
    "equal times": with_copies(LATITUDE - 0.002),
    "(0, 0)": with_copies([TIME + timedelta(milliseconds=1), LATITUDE * 0, LONGITUDE * 0]),
    "impossible dates": with_copies(_at(1901, 12, 13), _at(1970, 1, 1), TIME - timedelta(weeks=1024)),
    "wrapped E7": as_csv(wrapped_e7, _SAME_ZONE),
    "a tablet at home": as_csv(with_tablet),
    "southern antimeridian": as_csv(on_the_antimeridian, _SAME_ZONE),
    "offsets": as_csv(local("%FT%T%z")),
    "no zone, month first": as_csv(local("%m/%d/%Y %I:%M:%S %p")),
    "spreadsheet": spreadsheet,
    "zipped GPX days": zipped_gpx_days,
    "Timeline visits": timeline_visits,
    "sleeping logger": as_csv(lambda life: life.logged("sleeping")[0]),
}
FORMATS = {format: in_format(format) for format in writers.FORMATS}
SPARSE = {
    f"a fix every {minutes} minutes": as_csv(
        lambda life, s=minutes * 60: life.logged({"moving_interval_s": s, "still_interval_s": s})[0]
    )
    for minutes in (10, 20)
}
