"""The schemas of the people table, and of the tables that `mobsim effect` writes."""

import polars as pl

from mobsim.model.tables import FLAG, INT, REAL, TEXT

PEOPLE = pl.Schema({"user_id": TEXT, "group": TEXT, "starts_on": pl.Date()})

_ESTIMATE = {"estimate": REAL, "low": REAL, "high": REAL, "people": INT, "person_weeks": INT}

EFFECTS = {
    "effects": pl.Schema(
        {"group": TEXT, "feature": TEXT}
        | _ESTIMATE
        | dict.fromkeys(("counterfactual", "placebo", "placebo_low", "placebo_high"), REAL)
    ),
    "effects_by_week": pl.Schema({"group": TEXT, "feature": TEXT, "weeks_since_start": INT} | _ESTIMATE),
    "groups": pl.Schema(
        {"group": TEXT, "is_control": FLAG}
        | dict.fromkeys(("people", "compared", "dropped_out"), INT)
        | dict.fromkeys(("alarm_share", "alarm_share_since_start"), REAL)
    ),
    "participants": pl.Schema(
        {**PEOPLE, "last_week": TEXT, "dropped_out": FLAG}
        | dict.fromkeys(("weeks_before", "weeks_after", "weeks_rejected", "alarms", "alarms_since_start"), INT)
    ),
}

NOT_DISMISSED = pl.col("review").ne_missing("dismissed")
"""The rows of `changes` that a study counts."""
