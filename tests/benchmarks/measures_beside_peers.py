"""The mobility measures beside those that trackintel and fastmob compute from the same diary.

mobsim run SOURCE --out DIR --format trackintel
python -m tests.benchmarks.measures_beside_peers DIR      # needs the peers, and not mobsim
"""

import datetime
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import trackintel as ti
from fastmob import measures


def read(folder, name):
    table = getattr(ti, f"read_{name}_csv")(folder / f"trackintel_{name}.csv", index_col="id", dtype={"user_id": str})
    return table if name == "trips" else table.set_crs(4326)


def bounds(week, zone):
    monday = datetime.date.fromisocalendar(int(week[:4]), int(week[6:]), 1)
    return [pd.Timestamp(monday + datetime.timedelta(days), tz=zone).tz_convert("UTC") for days in (0, 7)]


def theirs(stays, tours, start, end):
    stays = stays[(stays.finished_at > start) & (stays.started_at < end)].copy()
    stays["started_at"], stays["finished_at"] = stays.started_at.clip(lower=start), stays.finished_at.clip(upper=end)
    # fastmob counts points, and takes equal coordinates for one location: so a point for each minute at each place.
    minutes = ((stays.finished_at - stays.started_at).dt.total_seconds() / 60).round().astype(int)
    points = pd.DataFrame({"lat": np.repeat(stays.location_id.to_numpy(float), minutes) / 1000, "lng": 0.0, "uid": 1})
    points["datetime"] = pd.date_range("2000", periods=len(points), freq="min")
    by_purpose = stays.assign(mode=stays.purpose, user_id=0)[["user_id", "started_at", "finished_at", "mode"]]
    time_s = ti.analysis.calculate_modal_split(by_purpose, metric="duration")
    return {
        "radius_of_gyration_m": ti.analysis.radius_gyration(stays, method="duration").iloc[0],
        "places": measures.number_of_locations(points).iloc[0, -1],
        "place_entropy": measures.uncorrelated_entropy(points).iloc[0, -1] * np.log(2),
        "time_at_home_s": time_s["home"].iloc[0] if "home" in time_s else 0,
        "tours": ((tours.finished_at >= start) & (tours.finished_at < end)).sum(),
    }


def main(folder):
    stays, trips = read(folder, "staypoints"), read(folder, "trips")
    stays = stays[stays.is_activity]
    _, tours = trips.generate_tours(staypoints=stays, max_time="365d")
    tours = tours[tours.origin_staypoint_id.map(stays.purpose) == "home"]
    weeks, features, flows = (
        pd.read_csv(folder / f"{name}.csv", dtype={"user_id": str})
        for name in ("weeks", "features", "origin_destination")
    )
    ours, rows = features.set_index(["user_id", "week", "feature"]).value, []
    for user_id, week, zone in weeks[weeks.accepted][["user_id", "week", "zone"]].itertuples(index=False):
        values = theirs(stays[stays.user_id == user_id], tours[tours.user_id == user_id], *bounds(week, zone))
        rows += [(name, ours[user_id, week, name], value) for name, value in values.items()]
    for name, pairs in pd.DataFrame(rows, columns=["feature", "ours", "theirs"]).groupby("feature"):
        off = (pairs.ours - pairs.theirs).abs() / pairs.theirs.clip(lower=1)
        print(f"{name:22}{len(pairs)} weeks, {(off <= 0.005).mean():.1%} within 0.5%, the worst {off.max():.2%} off")

    ends = pd.DataFrame({end: trips[f"{end}_staypoint_id"].map(stays.location_id) for end in ("origin", "destination")})
    matrix = measures.od_matrix(ends.dropna(), "origin", "destination")
    pairs = flows.groupby(["user_id", "origin_id", "destination_id"]).trips.sum()
    print(f"origin_destination    {len(pairs)} pairs, equal: {sorted(pairs) == sorted(matrix.iloc[:, -1])}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
