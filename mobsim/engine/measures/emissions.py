"""The CO2 of each leg."""

import polars as pl

from mobsim.engine.measures.columns import summable
from mobsim.settings.engine import Co2


def with_emissions(legs: pl.DataFrame, factors: Co2) -> pl.DataFrame:
    """The legs with `co2_kg`, which is null for a mode that has no factor."""
    by_mode = {name.removesuffix("_g_per_km"): float(value) for name, value in factors}
    g_per_km = pl.col("mode").replace_strict(by_mode, default=None, return_dtype=pl.Float64)
    return legs.with_columns(co2_kg=summable(g_per_km * pl.col("distance_m") * 1e-6))
