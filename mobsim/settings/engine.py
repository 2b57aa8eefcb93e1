"""Settings of the stages from fixes to an accepted week."""

import json
from difflib import get_close_matches
from functools import cache
from pathlib import Path
from typing import Literal
from zoneinfo import available_timezones

from pydantic import ConfigDict, Field, field_validator

from mobsim.settings.section import Section

_RUNS_CODE = "a detector in a file is code to run, so only the option --detector FILE.py:Class may name it"


@cache
def _zones() -> dict[str, str]:
    """By their names in lower case. Listing them opens hundreds of files."""
    return {name.lower(): name for name in sorted(available_timezones())}


def known_zone(zone: str) -> str:
    """The zone's proper spelling, or a ValueError with the nearest."""
    zones, typed = _zones(), zone.strip().lower().replace(" ", "_")
    if typed in zones:
        return zones[typed]
    by_city = [name for name in zones if name.endswith(f"/{typed}")]
    nearest = by_city or get_close_matches(typed, zones, n=1)
    hint = f"Did you mean {zones[nearest[0]]!r}?" if nearest else "Give an IANA name, such as Europe/Zurich"
    raise ValueError(f"no such time zone. {hint}")


class Time(Section):
    zone: str | None = None
    """IANA zone of everyone's weeks (`--tz`). Unset, each week has the zone where the person spent most of it."""

    @field_validator("zone")
    @classmethod
    def _known(cls, zone: str | None) -> str | None:
        return zone if zone is None else known_zone(zone)


class Filter(Section):
    method: Literal["rules", "isolation_forest"] = "rules"
    """How spikes are found. The limits of accuracy, speed and area hold for both."""
    max_accuracy_m: float = Field(200, gt=0)
    """Fixes that report a worse accuracy are dropped."""
    max_speed_kmh: float = Field(1300, gt=0)
    """Faster than this is no travel: a brief jump is dropped, and a lasting one is a gap."""
    spike_min_m: float = Field(80, gt=0)
    """An out-and-back jump of at least this length can be a spike."""
    spike_max_s: float = Field(600, gt=0)
    """An out-and-back jump that takes longer can be a real outing."""
    forest_trees: int = Field(50, ge=1, le=1000)
    """Size of the Isolation Forest that is fitted on each week."""
    forest_score: float = Field(0.7, gt=0.5, lt=1)
    """A fix with a higher anomaly score in that forest is an outlier."""
    study_area_deg: tuple[float, float, float, float] | None = None
    """`[west, south, east, north]`. Fixes outside are dropped."""

    @field_validator("study_area_deg")
    @classmethod
    def _on_earth(cls, area: tuple[float, ...] | None) -> tuple[float, ...] | None:
        if area:
            west, south, east, north = area
            if not (-90 <= south < north <= 90 and max(abs(west), abs(east)) <= 180):
                raise ValueError("give [west, south, east, north] in degrees, with south below north")
        return area


class Stays(Section):
    radius_m: float = Field(100, gt=0)
    """A stay's fixes lie within this distance of their centre."""
    min_duration_s: float = Field(300, gt=0)
    """A shorter halt is part of a leg."""
    drift_radius_m: float = Field(250, gt=0)
    """A brief excursion that gets no farther than this is drift, and does not split a stay."""
    drift_max_s: float = Field(300, ge=0)
    """How long such an excursion may last."""
    settle_m: float = Field(25, gt=0)
    """A stay runs from the first to the last fix this close to its centre, or within its own scatter."""
    min_activity_s: float = Field(900, gt=0)
    """A stay this long is an activity, unless it is a wait."""
    max_wait_s: float = Field(1800, ge=0)
    """A shorter stay that ends by boarding public transport to travel onward is a wait."""


class Gaps(Section):
    limit_s: float | None = Field(None, gt=0)
    """A longer silence is a gap, unless `logger` is `sleeps`. Unset, what silence is usual is learnt from the phone."""
    limit_intervals: float = Field(12, gt=1)
    """A silence of up to this many of the logger's usual intervals is never a gap."""
    min_limit_s: float = Field(600, gt=0)
    """That limit for the densest loggers."""
    max_limit_s: float = Field(7200, gt=0)
    """That limit for sparse loggers, or three intervals if that is longer."""
    same_spot_m: float = Field(250, gt=0)
    """A gap whose ends are this close is temporal; any other is spatio-temporal."""
    logger: Literal["auto", "sleeps", "reports"] = "auto"
    """Whether the logger sleeps or reports when the person is still. `auto` learns it, place by place."""
    max_sleep_s: float = Field(259_200, gt=0)
    """How long a sleeping logger's silence counts as a stay."""
    wake_radius_m: float | None = Field(None, gt=0)
    """A sleeping logger that wakes farther from the stay has missed travel. 500 if only the next setting is given."""
    wake_delay_s: float | None = Field(None, ge=0)
    """On the move, that radius grows by the distance covered in this time; 120 if unset. With neither, it is learnt."""


class Completeness(Section):
    max_gdur: float = Field(0.25, ge=0, le=1)
    """Largest accepted ratio of gap time to the week's time."""
    max_gdist: float = Field(0.25, ge=0)
    """Largest accepted ratio of distance across gaps to distance in legs."""
    max_untold_share: float = Field(0.1, ge=0, le=1)
    """CO2 and the sums by mode are null where more of the distance on the ground could be of that mode."""


class Legs(Section):
    min_tolerance_m: float = Field(15, gt=0)
    """Bends smaller than this are noise and add no distance."""
    tolerance_jitter_ratio: float = Field(6, ge=0)
    """For a noisy leg, the tolerance is this multiple of its median sideways jitter."""
    max_tolerance_m: float = Field(50, gt=0)
    """Bends larger than this always count."""


class Places(Section):
    method: Literal["dbscan", "hdbscan", "poi"] = "dbscan"
    """How a week's activities are clustered. `poi` also finds the stays, by DBSCAN on each day's points."""
    eps_m: float = Field(100, gt=0)
    """Activities this close are in one cluster."""
    buffer_m: float = Field(50, gt=0)
    """GPS error, added around a cluster's bounding circle before it is tested for overlap."""
    poi_interval_s: float = Field(120, ge=20)
    """Time between the points that `poi` clusters."""
    poi_interpolate: bool = True
    """Whether those points are interpolated, or are the first fix of each interval."""
    poi_eps_m: float = Field(200, gt=0)
    """DBSCAN's radius for `poi`."""
    poi_min_points: int = Field(40, ge=2)
    """Points of one day within that radius that make a POI."""
    poi_split_s: float = Field(600, gt=0)
    """A longer absence from a POI starts another visit."""
    frequent_visits: int = Field(2, ge=1)
    """Activities in a week that make a place frequent."""
    anomaly_window_weeks: int = Field(5, ge=1, le=25)
    """Accepted weeks that the frequent places are compared with, for `place_anomalies`."""
    anomaly_threshold_sd: float = Field(3, gt=0)
    """Standard deviations at which a place's presence or absence is an anomaly."""


class Purposes(Section):
    half_life_weeks: float = Field(2, gt=0)
    """How fast the evidence for home and work fades, in weeks of seven recorded days."""
    min_work_visit_s: float = Field(5400, gt=0)
    """Shorter visits are no evidence of work."""
    max_work_visit_s: float = Field(50_400, gt=0)
    """Longer visits are no evidence of work."""
    min_work_s: float = Field(21_600, gt=0)
    """Faded time in such visits that a workplace needs."""
    max_errand_s: float = Field(3600, gt=0)
    """A place whose visits are shorter on average is for errands."""


class DetectorChoice(Section):
    """Every other key is a setting of the chosen detector, which checks it."""

    model_config = ConfigDict(extra="allow")

    name: str = "adaptive"
    """The change detector (`--detector`)."""
    file: Path | None = None
    """The Python file that holds the class `name`. Only `--detector FILE.py:Class` sets it, never a settings file."""

    @field_validator("name")
    @classmethod
    def _no_file(cls, name: str) -> str:
        if ".py:" in name.lower():
            raise ValueError(_RUNS_CODE)
        return name

    @field_validator("file", mode="before")
    @classmethod
    def _not_from_data(cls, file: object) -> object:
        # No TOML or JSON document can hold a Path, so opening someone's scenario never runs their code.
        if file is not None and not isinstance(file, Path):
            raise ValueError(_RUNS_CODE)
        return file

    @property
    def spelling(self) -> str:
        """The text that `--detector` takes for this choice."""
        name = f"{self.file}:{self.name}" if self.file else self.name
        values = (f"{key}={json.dumps(value, default=str)}" for key, value in (self.model_extra or {}).items())
        return ",".join([name, *values])
