"""Engine objects as bytes: compressed JSON for states and frames, Arrow for fixes. Nothing is pickled."""

import io
import zlib
from base64 import b64decode, b64encode
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple, TypeVar

import numpy as np
import polars as pl
from pydantic import ConfigDict, TypeAdapter
from pydantic_core import SchemaSerializer, SchemaValidator, core_schema

from mobsim.engine import PersonState
from mobsim.model.frames import WeekFrame
from mobsim.model.frames.week import Week
from mobsim.readers.devices import Use
from mobsim.support.compiled import Ints
from mobsim.support.errors import InputError

Value = TypeVar("Value")

_NO_WEEK = Week("", 0, 0.0, None, {}, (), ())


class SavedState(NamedTuple):
    """The detector's history is most of a state, and is in the frames already. So only its numbers are kept."""

    without_history: PersonState
    history: tuple[int, ...]


class SavedDevices(NamedTuple):
    uses: dict[str, Use]


def dump_devices(uses: Mapping[str, Use]) -> bytes:
    return _dump(SavedDevices(dict(uses)))


def load_devices(blob: bytes) -> dict[str, Use]:
    return _load(SavedDevices, blob).uses


def dump_state(state: PersonState) -> bytes:
    history = tuple(week.number for week in state.judge.weeks)
    return _dump(SavedState(replace(state, judge=replace(state.judge, weeks=())), history))


def load_state(blob: bytes) -> SavedState:
    return _load(SavedState, blob)


def dump_frame(frame: WeekFrame) -> dict[str, bytes]:
    return {"week": _dump(frame.week), "rest": _dump(replace(frame, week=_NO_WEEK))}


def load_week(blob: bytes) -> Week:
    return _load(Week, blob)


def load_frame(week: bytes, rest: bytes) -> WeekFrame:
    return replace(_load(WeekFrame, rest), week=load_week(week))


def dump_fixes(fixes: pl.DataFrame) -> bytes:
    fixes.write_ipc(buffer := io.BytesIO(), compression="lz4")
    return buffer.getvalue()


def load_fixes(blob: bytes) -> pl.DataFrame:
    with _undamaged():
        return pl.read_ipc(io.BytesIO(blob))


def dump_times(micros: Ints) -> bytes:
    """A unit, then the steps between rising times in that unit. Like bytes go together, as most are zero."""
    steps = np.diff(micros, prepend=0)
    unit = max(1, int(np.gcd.reduce(steps)))
    numbers = np.concatenate([[unit], steps // unit]).astype("<i8")
    return zlib.compress(numbers.view(np.uint8).reshape(-1, 8).T.tobytes(), 1)


def load_times(blob: bytes) -> Ints:
    with _undamaged():
        numbers = np.frombuffer(zlib.decompress(blob), np.uint8).reshape(8, -1).T.copy().view("<i8").ravel()
    return np.cumsum(numbers[1:] * numbers[0])


def _dump(value: object) -> bytes:
    return zlib.compress(_codec(type(value))[0].to_json((value,)), 1)


def _load(kind: type[Value], blob: bytes) -> Value:
    with _undamaged():
        value: Value = _codec(kind)[1].validate_json(zlib.decompress(blob))[0]
    return value


@contextmanager
def _undamaged() -> Iterator[None]:
    try:
        yield
    except (zlib.error, ValueError, TypeError, OSError, pl.exceptions.PolarsError):
        raise InputError("The store is damaged: a saved record cannot be read. Restore it from a backup.") from None


def _make_codec(kind: Any) -> tuple[SchemaSerializer, SchemaValidator]:
    config = ConfigDict(arbitrary_types_allowed=True, ser_json_inf_nan="constants")
    # A dataclass takes no config of its own, so it is wrapped.
    schema = _completed(TypeAdapter(tuple[kind], config=config).core_schema)
    return SchemaSerializer(schema, {"ser_json_inf_nan": "constants"}), SchemaValidator(schema)


_codec: Callable[[Any], tuple[SchemaSerializer, SchemaValidator]] = cache(_make_codec)


def _completed(node: Any) -> Any:
    """The schema with what pydantic lacks: a JSON form for numpy arrays, and reading back None as a key."""
    if type(node) is list:
        return [_completed(item) for item in node]
    if type(node) is not dict:
        return node
    if node.get("cls") is np.ndarray:
        serialization = core_schema.plain_serializer_function_ser_schema(_dump_array)
        return core_schema.no_info_plain_validator_function(
            _load_array, ref=node.get("ref"), serialization=serialization
        )
    node = {key: _completed(value) for key, value in node.items()}
    if node.get("keys_schema", {}).get("type") == "nullable":
        node["keys_schema"] = core_schema.no_info_before_validator_function(_load_key, node["keys_schema"])
    return node


def _load_key(key: str) -> str | None:
    return None if key == "None" else key


def _dump_array(array: np.ndarray) -> tuple[str, tuple[int, ...], str]:
    return array.dtype.str, array.shape, b64encode(array.tobytes()).decode()


def _load_array(saved: tuple[str, list[int], str]) -> np.ndarray:
    dtype, shape, content = saved
    return np.frombuffer(b64decode(content), dtype).reshape(shape)
