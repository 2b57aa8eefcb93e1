"""A peer's preprocessing as a whole process. Usage: fastmob|trackintel FIXES.parquet STAYS.parquet

Each filters where it can, then finds stays, legs, modes, trips and places with mobsim's thresholds.
"""

import sys

import polars as pl


def with_fastmob(path):
    import fastmob

    fixes = pl.read_parquet(path, columns=["user_id", "tracked_at", "latitude", "longitude"])
    fixes.columns = ["uid", "datetime", "lat", "lng"]
    fixes = fastmob.Positionfixes(fastmob.preprocessing.filter(fixes, is_sorted=True))
    stays = fixes.generate_staypoints(minutes_for_a_stop=5, spatial_radius_km=0.1, no_data_for_minutes=15)
    legs = fixes.generate_triplegs(stays).predict_transport_mode()
    stays = stays.create_activity_flag(time_threshold_min=15)
    legs.generate_trips(stays)
    stays.generate_user_locations(epsilon_km=0.1)
    return stays.df.select("started_at", "finished_at", user_id="uid")


def with_trackintel(path):
    import geopandas
    import pandas
    import trackintel

    table = pandas.read_parquet(path)
    codes, names = pandas.factorize(table["user_id"])
    points = geopandas.points_from_xy(table["longitude"], table["latitude"], crs=4326)
    fixes = trackintel.Positionfixes(table[["tracked_at"]].assign(user_id=codes), geometry=points)
    fixes, stays = fixes.generate_staypoints(dist_threshold=100, time_threshold=5, include_last=True, n_jobs=-1)
    _, legs = fixes.generate_triplegs(stays)
    legs = legs.predict_transport_mode()
    stays = stays.create_activity_flag(time_threshold=15)
    trackintel.preprocessing.generate_trips(stays, legs)
    stays.generate_locations(epsilon=100)
    found = pandas.DataFrame(stays[["started_at", "finished_at"]]).assign(user_id=names[stays["user_id"]])
    return pl.from_pandas(found)


if __name__ == "__main__":
    peer, fixes_path, stays_path = sys.argv[1:]
    {"fastmob": with_fastmob, "trackintel": with_trackintel}[peer](fixes_path).write_parquet(stays_path)
