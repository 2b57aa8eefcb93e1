"""How a scenario describes a phone: named presets, and the keys that they set."""

from typing import Annotated, Any

from pydantic import BeforeValidator, Field, WithJsonSchema, model_validator

from mobsim.model.weeks import DAY_S
from mobsim.settings.section import Section
from mobsim.simulate.fields import Mode, Name, Purpose, Share, Weekday, WeekOrRange, chosen

PRESETS: dict[str, dict[str, Any]] = {
    "standard": {},
    "dense": {"moving_interval_s": 3, "still_interval_s": 30},
    "sleeping": {"sleep_after_s": 180, "still_interval_s": 60},
    "sparse": {"moving_interval_s": 900, "still_interval_s": 900, "noise_m": 12, "indoor_noise_m": 20},
    "noisy": {"noise_m": 15, "indoor_noise_m": 35, "spike_share": 0.01},
    "reports_on_movement": {"sleep_after_s": 0, "movement_m": 500, "noise_m": 20, "indoor_noise_m": 20},
    "travel_only": {"moving_interval_s": 2, "still_interval_s": 2, "sleep_after_s": 30, "wake_delay_s": 90},
    "dozes": {"moving_interval_s": 30, "sleep_after_s": 600, "doze_interval_s": 10_800, "wake_delay_s": 180},
    "silent_indoors": {"silent_at": ("work", "errand")},
    "scatters_indoors": {"scatter_share": 0.4, "reports_accuracy": False},
    "masts": {"masts_per_day": 4},
    "underground": {"silent_modes": ("bus", "tram", "train", "subway")},
    "freezes": {"freeze_share": 0.5},
    "duty_cycle": {"moving_interval_s": 5, "still_interval_s": 10, "off_s": 600},
}
_MOVING_SHARE = 0.055  # of a usual day
_STAYS_PER_DAY = 4

_PRESET_NAME = {"enum": list(PRESETS)}
_PRESET_NAMES = {
    "anyOf": [_PRESET_NAME, {"type": "string", "pattern": r"\+"}, {"type": "array", "items": _PRESET_NAME}]
}
_Presets = Annotated[str, WithJsonSchema(_PRESET_NAMES)]


def preset_name(given: object) -> str:
    """One preset or several, as text or a list, in the form `dozes+masts`."""
    words = given if isinstance(given, list | tuple) else str(given).split("+")
    return "+".join(chosen(word, PRESETS) for word in words or ["standard"])


class Logger(Section):
    """When a phone takes a fix, and how wrong the fix is."""

    preset: _Presets = "standard"
    """Gives the keys that are left out. Combine several as `"dozes+masts"` or a list; later ones win."""
    moving_interval_s: float = Field(10, ge=0.2, le=DAY_S)
    """Time between fixes during a trip."""
    still_interval_s: float = Field(120, ge=0.2, le=DAY_S)
    """Time between fixes at a place."""
    sleep_after_s: float | None = Field(None, ge=0)
    """After this long at a place, the logger is silent until the next trip."""
    wake_delay_s: float = Field(30, ge=0, le=3600)
    """How far into a trip a sleeping logger wakes, on average."""
    noise_m: float = Field(4, ge=0, le=1000)
    """Standard deviation of the error outdoors, along each axis."""
    indoor_noise_m: float = Field(12, ge=0, le=1000)
    """The same in a usual building. Some are better, and some worse."""
    noise_memory_s: float = Field(60, gt=0)
    """How long an error takes to drift away."""
    spike_share: Share = 0.001
    """Share of fixes that are far off. Half of them admit it in their accuracy."""
    spike_m: float = Field(500, ge=0, le=100_000)
    """Median length of a spike."""
    doze_interval_s: float | None = Field(None, ge=60, le=DAY_S)
    """A sleeping logger still reports, at intervals that double up to about this one."""
    movement_m: float | None = Field(None, gt=0, le=100_000)
    """It reports once on arrival, and otherwise only this far from its last report."""
    movement_s: float = Field(300, ge=0, le=DAY_S)
    """With `movement_m`: the shortest time between reports on a trip."""
    off_s: float = Field(0, ge=0, le=DAY_S)
    """It is switched off for this long after each `on_s`."""
    on_s: float = Field(60, ge=1, le=DAY_S)
    """With `off_s`: how long it is on at a time."""
    silent_at: tuple[Purpose, ...] = ()
    """It has no signal at places with these purposes."""
    silent_modes: tuple[Mode, ...] = ()
    """It has no signal from boarding these modes to alighting."""
    scatter_share: Share = 0
    """Share of buildings in which the error is `scatter_m`."""
    scatter_m: float = Field(50, ge=0, le=1000)
    """Standard deviation of the error in those buildings, along each axis."""
    reports_accuracy: bool = True
    """If false, `accuracy_m` is null."""
    masts_per_day: float = Field(0, ge=0, le=100)
    """How often, in a day at rest, the position jumps to one of two masts. The accuracy does not show it."""
    mast_s: float = Field(360, ge=1, le=DAY_S)
    """Median time on a mast."""
    mast_m: float = Field(1500, gt=0, le=100_000)
    """Median distance from a place to its masts."""
    freeze_share: Share = 0
    """Share of rides during which it repeats its last position."""
    freeze_part: Share = 0.6
    """How much of such a ride is frozen, on average."""

    @model_validator(mode="before")
    @classmethod
    def _from_presets(cls, given: Any) -> Any:
        if not (isinstance(given, dict) and "preset" in given):
            return given
        name = preset_name(given["preset"])
        keys = {key: value for part in name.split("+") for key, value in PRESETS[part].items()}
        return {**keys, **given, "preset": name}

    @model_validator(mode="after")
    def _sleeps_to_doze(self) -> "Logger":
        if self.doze_interval_s and self.sleep_after_s is None:
            raise ValueError("doze_interval_s needs sleep_after_s, the time at a place after which it dozes")
        return self

    @property
    def fixes_per_week(self) -> float:
        """Roughly how many fixes are made, before any are lost to silences."""
        still_share = 1 - _MOVING_SHARE
        if self.sleep_after_s is not None:
            still_share = min(1.0, _STAYS_PER_DAY * self.sleep_after_s / DAY_S)
        if self.doze_interval_s:
            awake_share = self.masts_per_day * self.mast_s / DAY_S + self.still_interval_s / self.doze_interval_s
            still_share = min(1.0, still_share + awake_share)
        return 7 * DAY_S * (_MOVING_SHARE / self.moving_interval_s + still_share / self.still_interval_s)


def _as_table(given: object) -> object:
    return {"preset": given} if isinstance(given, str | list | tuple) else given


LoggerOrPreset = Annotated[Logger, BeforeValidator(_as_table, json_schema_input_type=Logger | _Presets)]


class PhoneChange(Section):
    """Another phone, or other habits of the same one. The life goes on as before, so an alarm about it is false."""

    person: Name | None = None
    """A person or a population; everyone who is simulated if left out."""
    week: WeekOrRange
    """When the new logger takes over, or `[first, last]` to draw it for each person."""
    day: Weekday = "Mon"
    """It takes over at the start of this day."""
    logger: LoggerOrPreset
    """Presets, or a table."""
