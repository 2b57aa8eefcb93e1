"""Which column of a table is which."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache

import polars as pl

from mobsim.readers import geometry
from mobsim.readers.base import File, NotARecording, UnreadPositions
from mobsim.readers.times import SPREADSHEET_EPOCH_DAYS
from mobsim.settings.reading import Reading
from mobsim.support.errors import suggest

# For each setting `reading.<role>_column`: the usual names, best first, as `plain` spells them.
_USUAL = {
    "user": "userid user participantid participant personid person subjectid subject individuallocalidentifier"
    " individualid individual animalid respondentid username uid taglocalidentifier",
    "time": "trackedat timestamp timestampms datetime time tst recordedat unixtime unixtimestamp epoch epochtime"
    " locationtime locationtimestamp fixtime gpstime devicetime localtime timelocal localdatetime datetimelocal"
    " timestamplocal dateandtime starttime loggedat createdat ts t zeit zeitstempel uhrzeit heure date datum",
    "date": "date localdate gpsdate datum day",
    "latitude": "latitude lat locationlat latitudee7 late7 latitudens gpslatitude gpslat doublelatitude"
    " locationlatitude positionlat breitengrad breite latitud y",
    "longitude": "longitude lon lng long locationlong longitudee7 lnge7 lone7 longitudeew gpslongitude gpslon gpslng"
    " doublelongitude locationlongitude locationlon locationlng positionlong längengrad länge longitud x",
    "accuracy": "accuracym accuracy horizontalaccuracy acc hacc accuracymeters locationaccuracy gpsaccuracy"
    " locationhorizontalaccuracy eobshorizontalaccuracyestimate genauigkeit",
    "device": "deviceid device devicetag devicename",
    "mode": "mode transportmode travelmode transportationmode",
    "purpose": "purpose",
    "place_name": "placename",
}
# Columns that have no setting.
_OTHERS = {
    "north_south": "ns latns lathemisphere latitudehemisphere latdir latitudedir latituderef gpslatituderef",
    "east_west": "ew lonew lonhemisphere longitudehemisphere londir longitudedir longituderef gpslongituderef",
    "validity": "valid isvalid gpsvalid fixvalid fixtype fixmode fixstatus fixquality",
    "given_mps": "givenmps",
}
_VOID = ("no fix", "nofix", "no_fix", "false", "0", "no", "v", "void", "invalid")
# The headers of data loggers, whose times are in UTC: Columbus and BasicAirData.
_COLUMBUS = {"tag", "date", "time", "latitudens", "longitudeew"}
_BASIC_AIR_DATA = {"type", "datetime", "latitude", "longitude", "accuracy"}
_MOVEBANK = {"locationlat", "locationlong"}
_NAMES = {role: names.split() for role, names in _USUAL.items()}
_FIELDS = {"user": "user_id", "time": "tracked_at", "accuracy": "accuracy_m"}
UNCLEAR_ID = "unclear id: "  # followed by the name that the file has for the column
_UNCLEAR = ("id", "name", "trackid")  # of the row, of a trip, or of a person
_OFFSET = re.compile(r"(?:utc|gmt)\s*([+-]\d\d?(?::?\d\d)?)", re.I)
_COORDINATE = re.compile(r"\s*-?\d{1,3}[.,]\d{4,}\s*")
_GEOMETRY = ("geom", "geometry", "wkt")
_UTC = re.compile(r"(?<![a-z])(?:utc|gmt)(?![a-z]|\s*[+-]\d)|^(?:utc|gmt)(?=[dt])|(?<=[ep])(?:utc|gmt)$", re.I)
_NOISE = re.compile(r"\(.*?\)|\[.*?\]|[ _.-](?:deg|degrees?|dd|wgs84|s|ms|iso)$|[\W_]")


@lru_cache(maxsize=4096)
def plain(name: str) -> str:
    """`Location-Lat (deg)` as `locationlat`."""
    return _NOISE.sub("", _UTC.sub("", name[:200]).lower().strip())


@lru_cache(maxsize=256)
def find(header: tuple[str, ...], settings: Reading) -> Mapping[str, int]:
    """The position of each role's column."""
    spelled = [name.strip().lower() for name in header]
    positions: dict[str, int] = {}
    for index, name in enumerate(header):
        if _UTC.search(name) or plain(name) not in positions:  # a time in UTC beats its local twin
            positions[plain(name)] = index
    if "z" in positions:  # the axes of a motion sensor, whose files lie beside those of the GPS
        positions = {name: index for name, index in positions.items() if name not in ("x", "y")}
    found = {}
    for role, usual in _NAMES.items():
        chosen = getattr(settings, f"{role}_column")
        if chosen is None:
            usual_here = [positions[name] for name in usual if name in positions]
            if usual_here:
                found[role] = usual_here[0]
        elif chosen and chosen.strip().lower() in spelled:
            found[role] = spelled.index(chosen.strip().lower())
    for role, names in _OTHERS.items():
        if here := [positions[name] for name in names.split() if name in positions]:
            found[role] = here[0]
    if positions.keys() >= _MOVEBANK and "visible" in positions:  # false for what the study has flagged as an outlier
        found["validity"] = positions["visible"]
    if "latitude" not in found and (shapes := [positions[name] for name in _GEOMETRY if name in positions]):
        found["geometry"] = shapes[0]
    is_anonymous = "user" not in found and settings.user_column is None and not settings.person
    if is_anonymous and (unclear := [positions[name] for name in _UNCLEAR if name in positions]):
        found["unclear_id"] = unclear[0]
    if found.get("date") == found.get("time"):
        found.pop("date", None)
    if found.get("device") == found.get("user"):
        found.pop("device", None)
    return found


def _shows_positions(header: Sequence[str], found: Mapping[str, int]) -> bool:
    """Whether the first row names a position, or half of one and a time, or is no header but holds a position."""
    named = [role for role in ("latitude", "longitude", "time") if role in found and len(header[found[role]]) > 1]
    return len(named) > 1 or "geometry" in found or len(list(filter(_COORDINATE.fullmatch, header))) > 1


class TableLayout:
    """How the columns of one table become those of `Row`."""

    def __init__(self, file: File, header: Sequence[str], settings: Reading) -> None:
        self.positions = find(tuple(header), settings)
        plain_names = set(map(plain, header))
        refusal = UnreadPositions if _shows_positions(header, self.positions) else NotARecording
        for role in ("time",) if "geometry" in self.positions else ("latitude", "longitude", "time"):
            if role not in self.positions and not getattr(settings, f"{role}_column"):
                listed = ", ".join(name[:40] for name in header[:20]) + (", ..." if len(header) > 20 else "")
                remedy = f"Its columns are: {listed}. Name the right one with --set reading.{role}_column=NAME."
                raise refusal(file, f"no {role} column", remedy)
        for role in _NAMES:
            if (chosen := getattr(settings, f"{role}_column")) and role not in self.positions and role != "device":
                remedy = f"Correct reading.{role}_column. {suggest(chosen, header)}"
                raise refusal(file, f"no column is named {chosen!r}", remedy)
        time_title = header[self.positions["time"]]
        self._is_columbus = plain_names >= _COLUMBUS
        is_logger = self._is_columbus or plain_names >= _BASIC_AIR_DATA or {"ns", "ew"} <= plain_names
        self._is_utc = bool(_UTC.search(time_title)) or (
            (is_logger or plain_names >= _MOVEBANK) and "local" not in time_title.lower()
        )
        self._has_pattern = settings.time_format is not None
        self._offset = "".join(_OFFSET.findall(time_title)[:1])
        self._unclear = header[self.positions["unclear_id"]] if "unclear_id" in self.positions else None
        self._e7 = {role for role, index in self.positions.items() if plain(header[index]).endswith("e7")}

    def rows(self, table: pl.DataFrame, first_position: int) -> pl.DataFrame:
        """From a table whose columns are named for their roles."""
        rows = pl.DataFrame([column.alias(_FIELDS.get(column.name, column.name)) for column in table])
        if "geometry" in rows.columns:
            rows = rows.drop("geometry", "longitude", strict=False).hstack(geometry.coordinates(rows["geometry"]))
        if self._is_columbus and not self._has_pattern:  # 250724,173418, less zeros that a spreadsheet dropped
            date, time = (
                pl.col(name).cast(pl.String).str.strip_chars().str.strip_suffix(".0") for name in ("date", "tracked_at")
            )
            rows = rows.with_columns(date.str.replace(r"^(\d{6})$", "20$1"), time.str.zfill(6))
        if "date" in rows.columns:
            rows = _with_dates(rows).drop("date")
        for axis, hemisphere in (("latitude", "north_south"), ("longitude", "east_west")):
            if hemisphere in rows.columns:
                rows = rows.with_columns(_signed(axis, hemisphere))
        if "validity" in rows.columns:
            word = pl.col("validity").cast(pl.String).str.strip_chars().str.to_lowercase()
            rows = rows.with_columns(is_void=word.is_in(_VOID).fill_null(False))
        for role in self._e7:
            rows = rows.with_columns(from_e7(rows[role]))
        if self._offset and rows.schema["tracked_at"] == pl.String:
            clock = r"(?i)([T ]\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[AP]M)?)\s*$"
            rows = rows.with_columns(pl.col("tracked_at").str.replace(clock, f"$1 {self._offset}"))
        if self._unclear:
            rows = rows.rename({"unclear_id": f"{UNCLEAR_ID}{self._unclear}"})
        if self._is_utc:
            rows = rows.with_columns(implies_utc=True)
        return rows.with_row_index("position", first_position)


def from_e7(values: pl.Series) -> pl.Series:
    """Degrees from ten-millionths. Google wrote some negative ones as unsigned 32-bit integers."""
    if values.dtype == pl.String:
        values = values.str.strip_chars()
    e7 = values.cast(pl.Float64, strict=False)
    # Numpy divides exactly, where polars multiplies by the inverse and lands a hair off the decimal.
    return pl.Series(values.name, (e7 - (e7 > 1.8e9) * 2.0**32).to_numpy() / 1e7, nan_to_null=True)


def _signed(axis: str, hemisphere: str) -> pl.Expr:
    """A coordinate as text, with a minus if its hemisphere is south or west and it has none yet."""
    text = pl.col(axis).cast(pl.String).str.strip_chars()
    is_negative = pl.col(hemisphere).cast(pl.String).str.contains(r"(?i)^\s*(s|w|south|west)\s*$")
    return pl.when(is_negative).then(text.str.replace(r"^\+?([\d.])", "-$1")).otherwise(text)


def _with_dates(rows: pl.DataFrame) -> pl.DataFrame:
    """Puts the date in front of times that have none."""
    kind = rows.schema["tracked_at"]
    if kind not in (pl.String, pl.Time):
        return rows
    time = pl.col("tracked_at").cast(pl.String)
    date = pl.col("date").cast(pl.String).str.strip_chars().str.replace(r"[T ]00:00.*$", "")
    serial = date.str.extract(r"^(\d{5})(?:\.0+)?$").cast(pl.Int32, strict=False)  # a spreadsheet's days since 1900
    date = (serial - SPREADSHEET_EPOCH_DAYS).cast(pl.Date).cast(pl.String).fill_null(date)
    is_time_of_day = time.str.contains(r"^\s*(\d{1,2}[:h]|\d{1,2}\.\d\d(\.\d\d)?\s*$|\d{6}(\.\d+)?\s*$)")
    return rows.with_columns(tracked_at=pl.when(is_time_of_day).then(date + " " + time).otherwise(time))
