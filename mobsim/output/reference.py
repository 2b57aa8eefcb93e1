"""The manual's page of tables and features, made from their definitions."""

from collections.abc import Iterator

from mobsim.model.features import FEATURES
from mobsim.model.tables import FIXES, NOTES, RESULTS
from mobsim.model.vocabulary import CHANGE_KINDS, MODES, PURPOSES

_INTRODUCTION = """\
# Tables

`mobsim tables` prints this page. `mobsim run SOURCE... --out DIR` writes every table but `fixes`, even an empty one,
and `mobsim convert` writes `fixes`. [Studies](studies.md) has the tables of `effect`.

- Every table starts with `user_id`, as text and exactly as given. Ids count from 0 for each person.
- Instants are UTC. A `week` is the ISO week in the person's local time, such as `2024-W07`. Dates and times of
  day are local.
- Lengths are metres and durations seconds. A value that does not exist or cannot be told is null, never NaN.

| Table | Columns after `user_id` | Notes |
|---|---|---|"""

_FEATURES = """
## Features

A leg or trip counts on the day it began. A mode that was not used has distance and duration 0, and no speed. Those
marked \\* are null where modes cannot be told: where over a tenth of the distance on the ground could be of that mode.
`days` also has `observed_s`, the time outside gaps, and `inferred_s`, the part of it that was not seen.

| Feature | Meaning | Per | Tested by `zscore` |
|---|---|---|---|"""

_OUTPUTS = """
## What a command replaces

Files appear together or not at all, and only their owner can read them. A command replaces a file only if it is empty
or an earlier output of the same kind; any other needs `--force`, and a file that is being read is never replaced.
Results are known by their columns and reports by their opening. Fixes could be anyone's, so they are known by a mark
of the command that wrote them: in Parquet's metadata, or in a hidden `.NAME.csv.mobsim` beside a CSV file.

A command removes what it left in the folder before and does not write this time, such as another format or an export's
raw fixes, so that a forgotten person does not linger there."""


def reference_lines() -> Iterator[str]:
    """The page, as Markdown."""
    yield _INTRODUCTION
    for name, schema in {"fixes": FIXES, **RESULTS}.items():
        yield f"| `{name}` | `{', '.join(schema.names()[1:])}` | {NOTES[name]} |"
    yield "\n| Column | Values |\n|---|---|"
    yield f"| `mode` | `{', '.join(MODES)}`, and any that a source brings, such as `ebike` |"
    yield f"| `purpose` | `{', '.join(PURPOSES)}` |"
    yield f"| `kind` of a change | `{', '.join(CHANGE_KINDS)}` |"
    yield _FEATURES
    for feature in FEATURES:
        name = feature.named(feature.split_by and feature.split_by.upper())
        star, tested = " \\*" * feature.needs_modes, "yes" * feature.in_paper
        yield f"| `{name}`{star} | {feature.description} | {', '.join(feature.per)} | {tested} |"
    yield _OUTPUTS
