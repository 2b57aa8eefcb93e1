"""The binary FIT files of sports watches and bike computers."""

import io
from collections.abc import Iterator
from itertools import pairwise
from pathlib import PurePath
from typing import Any, NamedTuple

import polars as pl

from mobsim.model.weeks import DAY_S
from mobsim.readers.base import File, NotARecording, Reader, Row, in_chunks
from mobsim.readers.damage import Fault
from mobsim.readers.labels import known_mode
from mobsim.settings.reading import Reading

_EPOCH_S = 631_065_600  # FIT counts from 1989-12-31 UTC
_DEGREES_PER_SEMICIRCLE = 180 / 2**31
_BODY_SIZE, _CRC_BYTES = slice(4, 8), 2
_MOST_CUTS = 10  # the file is decoded again after each
_REMEDY = "Copy it from the device again."


class Fit(Reader):
    title = "FIT"

    def recognises(self, name: PurePath, head: bytes) -> bool:
        return head[8:12] == b".FIT" and head[0] in (12, 14)

    def read(self, file: File, settings: Reading) -> Iterator[pl.DataFrame]:
        return in_chunks(_rows(file))


class _Record(NamedTuple):
    """A message with a position, as it lies in the file."""

    number: int
    offset: int
    content: bytes
    time_s: int


class _Decoded(NamedTuple):
    rows: list[Row]
    records: list[_Record]
    frames: int
    error: Exception | None


def _rows(file: File) -> list[Row]:
    """Nothing marks where a message begins, so a wrong byte garbles all that follows until it is cut out."""
    import fitdecode

    content = file.path.read_bytes()
    for cuts in range(_MOST_CUTS):
        rows, records, frames, error = _decoded(file, content)
        if not error:
            return rows
        last_sound = next((one for one, after in pairwise(records) if abs(after.time_s - one.time_s) > DAY_S), None)
        if not last_sound and isinstance(error, fitdecode.FitEOFError) and len(content) < _stated_bytes(content):
            file.cut_short(frames + 1, "record")
            return rows
        if not last_sound and isinstance(error, fitdecode.FitCRCError) and records:
            if not cuts:
                file.skip(frames + 1, "the checksum is wrong, so one value may be", _REMEDY, "record")
            return rows
        if not records or not (shorter := _without_damage(file, content, last_sound or records[-1])):
            break
        content = shorter
    raise file.error(f"record {frames + 1}", f"damaged ({error}). {_REMEDY}")


def _decoded(file: File, content: bytes) -> _Decoded:
    import fitdecode

    rows, records, number = list[Row](), [], 0
    checks = {"check_crc": fitdecode.CrcCheck.RAISE, "error_handling": fitdecode.ErrorHandling.IGNORE}
    try:
        with fitdecode.FitReader(io.BytesIO(content), processor=None, keep_raw_chunks=True, **checks) as frames:
            for number, frame in enumerate(frames, 1):
                if frame.frame_type == fitdecode.FIT_FRAME_DATA:
                    values = {each.name: each.value for each in frame.fields}
                    rows += _message(file, number, frame.name, values)
                    if frame.name == "record" and isinstance(values.get("timestamp"), int):
                        records.append(_Record(number, frame.chunk.offset, frame.chunk.bytes, values["timestamp"]))
    except (fitdecode.FitError, ValueError, TypeError, LookupError, AssertionError) as error:
        return _Decoded(rows, records, number, error)
    return _Decoded(rows, records, number, None)


def _stated_bytes(content: bytes) -> int:
    return content[0] + int.from_bytes(content[_BODY_SIZE], "little") + _CRC_BYTES


def _without_damage(file: File, content: bytes, last: _Record) -> bytes | None:
    """Cuts from the `last` record before the damage, which may reach into it, to the next that looks like it.

    None if the record does not spell out its time, as then no other can be recognised.
    """
    time_at = last.content.find(last.time_s.to_bytes(4, "little"))
    if time_at < 0:
        return None
    resume = last.offset
    while (resume := content.find(last.content[:1], resume + 1)) >= 0:
        if 0 <= int.from_bytes(content[resume + time_at : resume + time_at + 4], "little") - last.time_s <= DAY_S:
            break
    else:
        resume = len(content) - _CRC_BYTES
    lost = max(1, round((resume - last.offset) / len(last.content)))
    file.damage.add(Fault(last.number, f"record {last.number}", "the records here are garbled", _REMEDY), lost)
    shorter = bytearray(content[: last.offset] + content[resume:])
    shorter[_BODY_SIZE] = (len(shorter) - content[0] - _CRC_BYTES).to_bytes(4, "little")
    shorter[12 : content[0]] = bytes(content[0] - 12)  # the header's own checksum is optional
    return bytes(shorter)


def _message(file: File, number: int, name: str, values: dict[str, Any]) -> Iterator[Row]:
    def scaled(field: str, scale: float = 1, offset: int = 0) -> float | None:
        value = values.get(field)
        return value * scale + offset if isinstance(value, int | float) else None

    if name == "file_id" and values.get("type") == "course":
        raise NotARecording(file, "a planned course", "Give the activity that was recorded instead.")
    if name == "record":
        latitude, longitude = (scaled(field, _DEGREES_PER_SEMICIRCLE) for field in ("position_lat", "position_long"))
        yield Row(number, scaled("timestamp", offset=_EPOCH_S), latitude, longitude, scaled("gps_accuracy"))
    elif name == "session" and (mode := known_mode(str(values.get("sport")))):
        start, duration_s = scaled("start_time", offset=_EPOCH_S), scaled("total_elapsed_time")
        if start and duration_s:
            yield Row(number, start, None, None, mode=mode, until=start + duration_s)
