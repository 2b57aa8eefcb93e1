"""Kinds of value that several parts of a scenario share."""

import re
from collections.abc import Iterable
from datetime import time
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, WithJsonSchema

from mobsim.model.vocabulary import PURPOSES, WEEKDAYS
from mobsim.support.errors import suggest

TRANSIT_MODES = ("bus", "tram", "train", "subway", "ferry")
# These take the routes of another mode, and are parked like it.
_USED_LIKE = {"ebike": "bike", "ecar": "car", "motorcycle": "car"}
DAILY_MODES = ("walk", "bike", "car", *TRANSIT_MODES, *_USED_LIKE)
# Positions cannot tell these from other modes, so their fixes carry a label, as from a travel survey's app.
LABELLED_MODES = frozenset({*_USED_LIKE, "subway"})
_DAY_NAMES = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")


def used_like(mode: str) -> str:
    """`car` for an electric car, and so on; otherwise the mode itself."""
    return _USED_LIKE.get(mode, mode)


def chosen(given: object, choices: Iterable[str]) -> str:
    """The choice that was meant, whatever its letter case and whether or not it has underscores."""
    valid = {choice.lower(): choice for choice in choices}
    word = str(given).strip().lower().replace(" ", "_").replace("-", "_")
    if word not in valid:
        raise ValueError(f"no such choice. {suggest(word, valid.values())}")
    return valid[word]


def one_of(choices: Iterable[str]) -> BeforeValidator:
    """Validates a field with `chosen`."""
    return BeforeValidator(lambda given: chosen(given, choices))


def _evenly(given: object) -> object:
    names = [given] if isinstance(given, str) else given
    return dict.fromkeys(map(str, names), 1) if isinstance(names, list | tuple) else given


def or_evenly(schema: object) -> BeforeValidator:
    """Lets a table of weights be written as a list of its names. `schema` is the type of both forms."""
    return BeforeValidator(_evenly, json_schema_input_type=schema)


def enum_schema(choices: Iterable[str]) -> WithJsonSchema:
    """Lists a field's choices in the JSON Schema."""
    return WithJsonSchema({"enum": list(choices)})


def _weekday(given: object) -> str:
    word = str(given).strip().lower()
    return chosen(word[:3] if any(name.startswith(word) for name in _DAY_NAMES) else word, WEEKDAYS)


def _each_day(given: object) -> object:
    """`"Mon-Wed, Sat"` as a list."""
    if not isinstance(given, str):
        return given
    days = []
    for word in re.sub(r"\s*[-\u2013]\s*", "-", given).replace(",", " ").split():
        first, _, last = word.partition("-")
        start, end = (WEEKDAYS.index(_weekday(day)) for day in (first, last or first))
        days += [WEEKDAYS[(start + step) % 7] for step in range((end - start) % 7 + 1)]
    return days


def _clock(given: object) -> object:
    """Reads `18` as 18:00, which pydantic would take for 18 seconds past midnight."""
    if type(given) is int and 0 <= given < 24:
        return time(given)
    if isinstance(given, int | float):  # 8.30 could be half past or 18 minutes past
        raise ValueError("write the time as 18:30:00")
    return re.sub(r"^(?=\d:)", "0", given.strip()) if isinstance(given, str) else given


def _rising(value: Any) -> Any:
    if isinstance(value, tuple) and value[0] > value[1]:
        raise ValueError("write a range as [lowest, highest]")
    return value


# A number, or [lowest, highest] to draw it for each person.
RANGE = AfterValidator(_rising)

Share = Annotated[float, Field(ge=0, le=1)]
Week = Annotated[int, Field(ge=1)]
WeekOrRange = Annotated[Week | tuple[Week, Week], RANGE]
Weight = Annotated[float, Field(gt=0, le=1e9)]
_Erratic = Annotated[float, Field(ge=0, le=10)]
Erratic = Annotated[_Erratic | tuple[_Erratic, _Erratic], RANGE]
Name = Annotated[str, Field(min_length=1, max_length=200)]
Mode = Annotated[str, one_of(DAILY_MODES), enum_schema(DAILY_MODES)]
Purpose = Annotated[str, one_of(PURPOSES), enum_schema(PURPOSES)]
Weekday = Annotated[str, BeforeValidator(_weekday), enum_schema(WEEKDAYS)]
_Days = Annotated[tuple[Weekday, ...], Field(min_length=1)]
Weekdays = Annotated[_Days, BeforeValidator(_each_day, json_schema_input_type=_Days | str)]
Clock = Annotated[time, BeforeValidator(_clock), WithJsonSchema({"type": ["string", "integer"]})]
Position = tuple[Annotated[float, Field(ge=-85, le=85)], Annotated[float, Field(ge=-180, le=180)]]


def day_numbers(weekdays: Iterable[str]) -> tuple[int, ...]:
    return tuple(sorted({WEEKDAYS.index(day) for day in weekdays}))
