"""The CO2 of each leg."""

from collections import Counter

import numpy as np
import polars as pl

from mobsim.engine.measures.columns import summable
from mobsim.model.countries import country_at
from mobsim.model.diary import from_wkb
from mobsim.model.geodesy import to_xyz
from mobsim.settings.emissions import Co2

_SAMPLE_M, _MOST_SAMPLES = 20_000, 50  # how finely a ride across borders is divided among countries


def with_emissions(legs: pl.DataFrame, factors: Co2) -> pl.DataFrame:
    """The legs with `co2_kg`, and `co2_factor` to say which factor it rests on. Both are null if a mode has none."""
    by_mode = {mode: factors.g_per_km(mode) for mode in legs["mode"].unique()}
    g_per_km = legs["mode"].replace_strict(by_mode, default=None, return_dtype=pl.Float64)
    names = legs["mode"].set(g_per_km.is_null(), None)
    if factors.train_g_per_km is None and len(rows := (legs["mode"] == "train").arg_true()):
        rides = [_train_factor(line, factors) for line in legs["geometry"][rows]]
        g_per_km.scatter(rows, [value for value, _ in rides])
        names = names.scatter(rows, [name for _, name in rides])
    return legs.with_columns(co2_kg=summable(pl.col("distance_m") * g_per_km * 1e-6), co2_factor=names)


def _train_factor(geometry: bytes | None, factors: Co2) -> tuple[float, str]:
    """The mean factor of the countries along a ride, and its name, such as `train CH IT` or `train general`."""
    countries: list[str | None] = [None]
    if geometry:
        degrees = from_wkb(geometry)
        along_m = np.append(0, np.linalg.norm(np.diff(to_xyz(*degrees.T), axis=0), axis=1).cumsum())
        count = min(1 + int(along_m[-1] // _SAMPLE_M), _MOST_SAMPLES)
        at_m = (np.arange(count) + 0.5) / count * along_m[-1]
        countries = list(map(country_at, *(np.interp(at_m, along_m, axis).tolist() for axis in degrees.T)))
    known = factors.train_g_per_km_in
    used = Counter(country if country in known else "general" for country in countries)
    mean = sum((factors.g_per_km("train", country) or 0) * times for country, times in used.items()) / used.total()
    return mean, " ".join(["train", *map(str, used)])
