"""Expressions over tables whose rows are in order of person and time."""

import polars as pl


def is_new(*columns: str) -> pl.Expr:
    """Whether a row differs from the one before in any of these columns."""
    return pl.any_horizontal(pl.col(name).ne_missing(pl.col(name).shift()) for name in columns)


def counted_per_person(begins: pl.Expr) -> pl.Expr:
    """An id that counts from 0 for each person, and rises in each row where something begins."""
    return begins.cast(pl.Int64).cum_sum().over("person") - 1


def summable(amount: pl.Expr) -> pl.Expr:
    """Rounded to a binary fraction, so that its sums have the same digits in any order, up to 500,000 km."""
    return (amount * 2**24).round() / 2**24


def in_seconds(microseconds: pl.Expr) -> pl.Expr:
    """Exact for whole seconds. polars divides by a constant through its reciprocal, which is not."""
    return microseconds // 1_000_000 + microseconds % 1_000_000 * 1e-6
