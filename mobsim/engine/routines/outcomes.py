"""How each week's predictions fared in the next."""

import polars as pl

from mobsim.model.frames.routines import LIKELY, RunningScore

_KEYS = ["week_row", "place_id"]
_MILLE = 1000  # whole numbers add up alike in any order


def check_predictions(
    weeks: pl.DataFrame, predictions: pl.DataFrame, revisited: pl.DataFrame, visited: pl.DataFrame
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The `outcomes` of `RoutineTables`, and for each week the columns of `RunningScore`.

    Args:
        weeks: `week_row`, `person` and `observed`.
        predictions: A visit that was seen is `kept` even on a poorly observed day.
        revisited: The places of each `week_row` that count in the next week's score, on its observed days.
        visited: The `days` with a visit, by week and place.
    """
    followed = weeks.filter(pl.col("person") == pl.col("person").shift()).select("week_row", "observed")

    def a_week_later(table: pl.DataFrame) -> pl.DataFrame:
        table = table.with_columns(pl.col("week_row") + 1).join(followed, "week_row", maintain_order="left")
        return table.join(visited, _KEYS, "left", nulls_equal=True, maintain_order="left").with_columns(
            pl.col("days").fill_null(0)
        )

    day = pl.lit(2).pow(pl.col("date").dt.weekday() - 1)
    came, is_observed = pl.col("came"), pl.col("is_observed")
    outcomes = a_week_later(predictions).with_columns(
        came=pl.col("days") & day > 0, is_observed=pl.col("observed") & day > 0
    )
    scored, said = a_week_later(revisited), (_MILLE * pl.col("probability")).round().cast(pl.Int64)
    is_likely, visits = pl.col("probability") >= LIKELY, (pl.col("days") & pl.col("observed")).bitwise_count_ones()
    # The error starts as that of predicting nothing, and each prediction changes it.
    terms = pl.concat(
        [
            scored.select("week_row", visits=visits, pairs=pl.col("observed").bitwise_count_ones()),
            outcomes.filter(is_observed)
            .join(scored, _KEYS, "semi")
            .select(
                "week_row", kept=is_likely & came, missed=is_likely & ~came, error=said * (said - 2 * _MILLE * came)
            ),
        ],
        how="diagonal",
    )
    scores = (
        weeks.join(terms.group_by("week_row").sum(), "week_row", "left", maintain_order="left")
        .select(pl.col(terms.columns[1:]).fill_null(0).cast(pl.Int64).cum_sum().over("person"))
        .with_columns(
            unforeseen=pl.col("visits") - pl.col("kept"), squared_error=pl.col("visits") + pl.col("error") / _MILLE**2
        )
    )
    result = pl.when(came).then(pl.lit("kept")).when(is_observed).then(pl.lit("missed")).otherwise(pl.lit("unobserved"))
    return outcomes.select(*predictions.columns, result=result), scores[RunningScore._fields]
