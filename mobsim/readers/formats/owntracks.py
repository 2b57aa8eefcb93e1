"""The OwnTracks Recorder's `.rec` files."""

import json
import re
from collections.abc import Iterator
from pathlib import PurePath

import polars as pl

from mobsim.readers.base import File, Reader, Row, in_chunks, lines
from mobsim.readers.names import file_person
from mobsim.settings.reading import Reading


class OwnTracks(Reader):
    title = "OwnTracks"
    position_unit = "line"

    def recognises(self, name: PurePath, head: bytes) -> bool:
        return bool(re.match(rb"(\xef\xbb\xbf)?\s*\d{4}-\d\d-\d\dT[\d:]+Z\s+\S+\s+\{", head))

    def person(self, name: PurePath) -> PurePath:
        # The Recorder keeps `rec/USER/DEVICE/2024-03.rec`, and many users have a device of the same name.
        return name.parents[1] if name.parts[-4:-3] == ("rec",) else file_person(name)

    def read(self, file: File, settings: Reading) -> Iterator[pl.DataFrame]:
        return in_chunks(_rows(file))


def _rows(file: File) -> Iterator[Row]:
    for number, line in lines(file):
        _, brace, rest = line.partition("{")
        if not brace and line.endswith("\n"):
            continue  # the Recorder also logs messages that are not JSON
        try:
            get = json.loads(brace + rest).get
        except (ValueError, RecursionError):
            raise file.error(f"line {number}", "cut short or not valid JSON. Correct or delete the line.") from None
        if get("_type") == "location":
            yield Row(number, get("tst"), get("lat"), get("lon"), get("acc"), get("topic"))
