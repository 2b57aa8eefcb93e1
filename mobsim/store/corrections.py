"""The corrections that a store remembers, as TOML for each person, and which weeks a change to them touches."""

import math
import tomllib
from collections.abc import Mapping

import polars as pl
from sqlalchemy import Connection, select

from mobsim.model.weeks import DAY_S
from mobsim.settings.corrections import Corrections, instant_s
from mobsim.settings.section import validate
from mobsim.store import schema
from mobsim.store.packing import undamaged

_MARGIN_S = 2 * DAY_S  # for a local time in any zone, and a leg that began earlier


def as_texts(corrections: Corrections) -> dict[str, str]:
    """Each person's corrections as TOML."""
    return {user_id: corrections.of(user_id).to_toml() for user_id in sorted(corrections.people)}


def parsed(*texts: str | None) -> Corrections:
    """The corrections in some texts of `as_texts`, as one set."""
    with undamaged():
        return validate(Corrections, tomllib.loads("\n".join(filter(None, texts))), "The store's corrections")


def read(connection: Connection) -> dict[str, str]:
    """The stored TOML of each person, who may not have joined yet."""
    return dict(sorted(connection.execute(select(schema.corrections)).all()))


def write(connection: Connection, texts: Mapping[str, str]) -> None:
    """Replace all stored corrections with these."""
    connection.execute(schema.corrections.delete())
    if texts:
        connection.execute(schema.corrections.insert(), [{"user_id": name, "toml": texts[name]} for name in texts])


def unaffected_weeks(weeks: pl.DataFrame, before: str | None, after: str | None) -> int:
    """How many of a person's first diary weeks are the same under both. Reviews of alarms change no week."""
    old, new = parsed(before), parsed(after)
    if old.places != new.places:
        return 0
    moments = [each.start for each in {*old.ignored} ^ {*new.ignored}]
    if old.modes != new.modes:  # their order counts
        moments += [each.at for each in {*old.modes} ^ {*new.modes} or new.modes]
    first_s = min((instant_s(moment, "UTC") for moment in moments), default=math.inf)
    return int((weeks["finished_at"].dt.epoch("s") <= first_s - _MARGIN_S).sum())
