"""Settings of the readers."""

from typing import Literal

from pydantic import ConfigDict, Field, field_validator

from mobsim.settings.section import Section


class Reading(Section):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    person: str | None = Field(None, min_length=1)
    """Everything read is this one person, whatever the files, folders and columns say."""
    person_from: Literal["file", "folder"] | None = None
    """Name each person after their `file` or its `folder`, whatever the format. A user column's values follow it."""
    namesakes_are_devices: bool = False
    """Files of one name that are in different places at the same times are one person's devices, and not people."""
    strict: bool = False
    """Refuse a file with any damaged row, and do not skip it. `--strict` sets this."""
    user_column: str | None = None
    """The column that names the person. Unset, this and the other columns are found by their usual names."""
    time_column: str | None = None
    """The column with the time of a fix."""
    date_column: str | None = None
    """The column with the date, where the time column has only the time of day."""
    latitude_column: str | None = None
    """The column with the latitude."""
    longitude_column: str | None = None
    """The column with the longitude."""
    accuracy_column: str | None = None
    """The column with the accuracy in metres. For this and every optional column, `""` ignores it."""
    device_column: str | None = None
    """The column that tells one person's devices apart."""
    mode_column: str | None = None
    """The column with travel mode labels."""
    purpose_column: str | None = None
    """The column with purpose labels."""
    place_name_column: str | None = None
    """The column with names of places."""
    day_first: bool | None = None
    """Whether 01/02/2024 is 1 February. Unset, the file's other dates must tell."""
    time_format: str | None = None
    """A strftime pattern, such as `%y%m%d %H%M%S`, for times that are not understood without one."""
    encoding: str = "utf-8"
    """The text encoding of CSV files, such as `cp1252` or `utf-16`."""
    device: str | None = None
    """Keep only this device. Unset, where devices overlap the one that travels is kept."""
    max_devices_at_once: int = Field(6, ge=1)
    """More devices than this in one person's week are likely several people, and are refused."""
    max_silence_years: float = Field(10, ge=1)
    """Fixes this far from the rest of a person's recording have a wrong date, and are dropped."""
    keep_lone_fixes: bool = False
    """Keep a few fixes half a year from all others, and days with a wrong year. `convert` does by default."""
    max_weeks: int = Field(2600, ge=1)
    """A person whose fixes span more weeks is refused."""
    max_expanded_gb: float = Field(50, gt=0)
    """An archive whose location files expand to more is refused."""
    max_expansion_ratio: float = Field(400, ge=1)
    """An archive that expands to more than 64 MB and this many times its size is refused."""

    @field_validator("encoding")
    @classmethod
    def _known(cls, encoding: str) -> str:
        try:
            "a".encode(encoding)
        except (LookupError, ValueError):
            raise ValueError("no such text encoding; try utf-8, utf-16 or cp1252") from None
        return encoding
