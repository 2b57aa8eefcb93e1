"""Loads mobsim's exports with trackintel and GeoPandas (pip install trackintel).

mobsim run SOURCE --out DIR --format trackintel
mobsim run SOURCE --out DIR --format geojson
mobsim convert SOURCE --out DIR/fixes.csv
python -m tests.benchmarks.trackintel_loads DIR
"""

import sys
from pathlib import Path

import geopandas
import pandas
import trackintel


def main(folder):
    fixes = trackintel.read_positionfixes_csv(folder / "fixes.csv", index_col=None, crs=4326)
    print(f"trackintel {trackintel.__version__}: {len(fixes):,} positionfixes")
    for theirs, ours in {
        "staypoints": "staypoints",
        "triplegs": "triplegs",
        "trips": "trips",
        "locations": "places",
    }.items():
        read = getattr(trackintel, f"read_{theirs}_csv")
        table = read(folder / f"trackintel_{theirs}.csv", index_col="id", crs=None if theirs == "trips" else 4326)
        assert table.index.is_unique and len(table) == len(pandas.read_csv(folder / f"{ours}.csv"))
        if ours != "trips":
            shapes = geopandas.read_file(folder / f"{ours}.geojson")
            assert shapes.is_valid.all() and shapes.geom_equals_exact(table.geometry, 2e-7, align=False).all()
        print(f"{len(table):,} {theirs}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
