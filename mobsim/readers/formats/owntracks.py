"""OwnTracks: the Recorder's `.rec` files, and the JSON of its API, of `ocat` and of the apps."""

import re
from collections.abc import Iterator
from pathlib import PurePath
from typing import Any

import polars as pl

from mobsim.readers.base import File, Reader, Row, in_chunks
from mobsim.readers.json_stream import is_one_per_line, item_lines, records, starts_as
from mobsim.readers.names import DEVICE_WORD, absolute, file_person
from mobsim.settings.reading import Reading

_REC_LINE = re.compile(rb"(?m)^(\xef\xbb\xbf)?\d{4}-\d\d-\d\dT[\d:]+Z\s+\S+\s+\{\s*\"")


class OwnTracks(Reader):
    title = "OwnTracks"
    rank = 20  # the Recorder's GeoJSON has the same keys
    position_unit = "record"

    def recognises(self, name: PurePath, head: bytes) -> bool:
        return _is_rec(head) or all(starts_as(head, b"{", key) or starts_as(head, b"[", key) for key in ("tst", "lat"))

    def person(self, name: PurePath) -> PurePath:
        return absolute(name).parents[1] if _device_folder(name) else file_person(name)

    def recorder(self, name: PurePath) -> PurePath:
        return self.person(name) if _device_folder(name) else name

    def read(self, file: File, settings: Reading) -> Iterator[pl.DataFrame]:
        return in_chunks(_rows(file))


def _is_rec(head: bytes) -> bool:
    return b'"_type"' in head and bool(_REC_LINE.search(head))


def _device_folder(name: PurePath) -> str | None:
    """The Recorder keeps `rec/USER/DEVICE/2024-03.rec`, and many users have a device of the same name."""
    path = absolute(name)
    is_device = path.parts[-4:-3] == ("rec",) or DEVICE_WORD.fullmatch(path.parent.name)
    return path.parent.name if is_device else None


def _records(file: File) -> Iterator[tuple[int, dict[str, Any]]]:
    if _is_rec(file.head) or is_one_per_line(file.head):
        return item_lines(file)
    lists = (f"{key}.item" for key in ("data", "locations") if starts_as(file.head, b"{", key))
    return records(file, "item" if starts_as(file.head, b"[", "tst") else next(lists, ""), "tst")


def _rows(file: File) -> Iterator[Row]:
    folder, is_rec, user = _device_folder(file.name), _is_rec(file.head), None
    for number, record in _records(file):
        get = record.get
        if str(get("_type") or "location").strip().lower() == "location":
            if not is_rec:  # an export may hold several users, and topics are `owntracks/USER/DEVICE`
                user = get("username") or "".join(str(get("topic")).split("/")[1:2]) or user
            device = folder or get("device") or get("topic") or get("tid")
            yield Row(number, get("tst"), get("lat"), get("lon"), get("acc"), device, user_id=user)
