"""The binary FIT files of sports watches and bike computers."""

from collections.abc import Iterator
from pathlib import PurePath
from typing import Any

import polars as pl

from mobsim.readers.base import File, NotARecording, Reader, Row, in_chunks
from mobsim.readers.labels import known_mode
from mobsim.settings.reading import Reading

_EPOCH_S = 631_065_600  # FIT counts from 1989-12-31 UTC
_DEGREES_PER_SEMICIRCLE = 180 / 2**31


class Fit(Reader):
    title = "FIT"

    def recognises(self, name: PurePath, head: bytes) -> bool:
        return head[8:12] == b".FIT" and head[0] in (12, 14)

    def read(self, file: File, settings: Reading) -> Iterator[pl.DataFrame]:
        return in_chunks(_rows(file))


def _rows(file: File) -> Iterator[Row]:
    import fitdecode

    number = 0
    checks = {"check_crc": fitdecode.CrcCheck.RAISE, "error_handling": fitdecode.ErrorHandling.IGNORE}
    try:
        with fitdecode.FitReader(file.path, processor=None, **checks) as frames:
            for number, frame in enumerate(frames, 1):
                if frame.frame_type == fitdecode.FIT_FRAME_DATA:
                    yield from _message(file, number, frame.name, {each.name: each.value for each in frame.fields})
    except fitdecode.FitEOFError:
        file.cut_short(number + 1, "record")
    except (fitdecode.FitError, ValueError, TypeError, LookupError, AssertionError) as error:
        # Nothing marks where a record begins, so one wrong byte may have changed any that follow.
        raise file.error(f"record {number + 1}", f"damaged ({error}). Copy it from the device again.") from None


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
