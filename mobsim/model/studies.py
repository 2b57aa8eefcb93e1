"""The schemas of the people table, and of the tables that `mobsim effect` writes."""

import polars as pl

_TEXT, _INT, _REAL, _FLAG = pl.String(), pl.Int64(), pl.Float64(), pl.Boolean()

PEOPLE = pl.Schema({"user_id": _TEXT, "group": _TEXT, "starts_on": pl.Date()})

_ESTIMATE = {"estimate": _REAL, "low": _REAL, "high": _REAL, "people": _INT, "person_weeks": _INT}

EFFECTS = {
    "effects": pl.Schema(
        {"group": _TEXT, "feature": _TEXT}
        | _ESTIMATE
        | dict.fromkeys(("counterfactual", "placebo", "placebo_low", "placebo_high"), _REAL)
    ),
    "effects_by_week": pl.Schema({"group": _TEXT, "feature": _TEXT, "weeks_since_start": _INT} | _ESTIMATE),
    "groups": pl.Schema(
        {"group": _TEXT, "is_control": _FLAG}
        | dict.fromkeys(("people", "compared", "dropped_out"), _INT)
        | dict.fromkeys(("alarm_share", "alarm_share_since_start"), _REAL)
    ),
    "participants": pl.Schema(
        {**PEOPLE, "last_week": _TEXT, "dropped_out": _FLAG}
        | dict.fromkeys(("weeks_before", "weeks_after", "weeks_rejected", "alarms", "alarms_since_start"), _INT)
    ),
}

NOT_DISMISSED = pl.col("review").ne_missing("dismissed")
"""The rows of `changes` that a study counts."""
