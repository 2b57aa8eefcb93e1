import numpy as np
import polars as pl
from pyproj import Geod

from mobsim.simulate import parse_scenario, simulate_person

GEOD = Geod(ellps="WGS84")
LOCAL = pl.col("started_at").dt.convert_time_zone("Europe/Zurich")
WEEK = LOCAL.dt.week()  # scenarios start on 2024-01-01, so the ISO number is the scenario's
SECONDS = (pl.col("finished_at") - pl.col("started_at")).dt.total_microseconds() / 1e6
EXACT = {"noise_m": 0, "indoor_noise_m": 0, "spike_share": 0}


def scenario(profile="car_commuter", **values):
    return parse_scenario({"weeks": 8, "seed": 3, "people": [{"name": "ann", "profile": profile}], **values})


def ann(profile="car_commuter", **values):
    return simulate_person(scenario(profile, **values), "ann")


def metres(table, latitude, longitude):
    """From each row to one position, or to one for each row."""
    ends = np.broadcast_arrays(table["longitude"].to_numpy(), table["latitude"].to_numpy(), longitude, latitude)
    return GEOD.inv(*ends)[2]


def steps_m(fixes):
    return np.array(GEOD.line_lengths(fixes["longitude"].to_numpy(), fixes["latitude"].to_numpy()))


def within(fixes, start, end):
    return fixes.filter(pl.col("tracked_at").is_between(start, end, closed="none"))


def visits(truth):
    """Activities with their place's name and week."""
    places = truth["places"].select("user_id", "name", place_id="id")
    return truth["staypoints"].join(places, on=["user_id", "place_id"]).with_columns(week=WEEK)
