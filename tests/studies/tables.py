"""Result tables made by hand, with no engine behind them."""

from datetime import date, timedelta

import polars as pl

from mobsim.model.studies import PEOPLE

MONDAY = date(2020, 12, 14)  # week 2 counted from here is 2020-W53


def monday(week):
    return MONDAY + timedelta(weeks=week)


def label(week):
    return monday(week).strftime("%G-W%V")


def features_of(series, feature="co2_kg"):
    """`series` maps each person to their weekly values, with None for a rejected week."""
    rows = [
        (name, label(week), feature, float(value))
        for name, values in series.items()
        for week, value in enumerate(values)
        if value is not None
    ]
    return pl.DataFrame(rows, ["user_id", "week", "feature", "value"], orient="row")


def people_of(starts):
    """`starts` maps each person to the week of their start, or to None."""
    rows = [
        (name, "control", None) if week is None else (name, "nudged", monday(week)) for name, week in starts.items()
    ]
    return pl.DataFrame(rows, PEOPLE, orient="row")
