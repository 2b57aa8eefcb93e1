"""The `[expect]` table of a scenario."""

from typing import Self

from pydantic import Field, model_validator

from mobsim.settings.section import Section
from mobsim.simulate.fields import Name, Share, Week

MAX_SEEDS = 1_000


class Checks(Section):
    person: Name | None = None
    """The person or population that these checks are about; everyone if left out."""
    min_recall: Share | None = None
    """Smallest share of the true changes that must be found."""
    max_delay_weeks: int | None = Field(None, ge=0)
    """Longest delay of a change that is found."""
    min_right_kind: Share | None = None
    """Smallest share of the changes found whose alarm names the true kind."""
    max_false_alarms: float | None = Field(None, ge=0)
    """Most alarms that find no change."""
    max_false_alarm_rate: Share | None = None
    """Largest share of weeks with an alarm, over the sixth and later weeks of people who never change."""
    min_alarms: float | None = Field(None, gt=0)
    """Fewest alarms, true or false."""
    max_alarms: float | None = Field(None, ge=0)
    """Most alarms, true or false."""
    rejected_weeks: tuple[Week, ...] | None = None
    """Exactly these weeks are rejected, for each person."""
    min_accepted_share: Share | None = None
    """Smallest share of the weeks without an injected gap that must be accepted."""
    min_stay_f1: Share | None = None
    """Lowest F1 of activities, where two match if they overlap for half of each one's time."""
    max_distance_bias: float | None = Field(None, ge=0)
    """Largest size of the median signed relative error of `distance_m`, over accepted person-weeks."""
    min_place_recall: Share | None = None
    """Smallest share of the true routine places that must be found."""
    min_timeslot_recall: Share | None = None
    """Smallest share of the true RT-RL timeslots found with exactly the right place, weekdays and period."""
    min_prediction_f1: Share | None = None
    """Lowest F1 of the predicted visits, at probability 0.5."""
    max_brier: Share | None = None
    """Highest Brier score of the predicted visits."""

    @property
    def limits(self) -> dict[str, object]:
        """The checks that are set, by key."""
        values = {key: getattr(self, key) for key in Checks.model_fields if key != "person"}
        return {key: value for key, value in values.items() if value is not None}


class EffectRange(Section):
    """Where the estimate of `mobsim effect` must lie: the change per person and week, in the feature's unit."""

    feature: Name
    """A weekly feature, such as `co2_kg`."""
    group: Name | None = None
    """Each group with an intervention if left out."""
    min: float | None = None
    """The lowest estimate."""
    max: float | None = None
    """The highest estimate."""

    @model_validator(mode="after")
    def _is_a_range(self) -> Self:
        if self.min is None and self.max is None:
            raise ValueError("give min, max or both")
        if self.min is not None and self.max is not None and self.min > self.max:
            raise ValueError("min is above max; swap them")
        return self


class Expectations(Checks):
    effects: tuple[EffectRange, ...] = Field((), max_length=100)
    """Ranges for the effects of an intervention."""
    people: tuple[Checks, ...] = Field((), max_length=1_000)
    """More checks, each about one person or population."""
    window_weeks: int = Field(2, ge=0)
    """An alarm finds a change in its onset week or up to this many weeks later."""
    seeds: int = Field(1, ge=1, le=MAX_SEEDS)
    """How many seeds to run, counting up from the scenario's. `--seeds` replaces it."""
    pooled: bool = False
    """Judge all seeds together, not one by one. Numbers of alarms are then means per seed."""
    min_seed_share: float = Field(1, gt=0, le=1)
    """Smallest share of seeds that must meet each check that is judged seed by seed."""
    expected_failure: Name | None = None
    """Why the checks are known to fail. The scenario then fails if they all pass."""

    @property
    def groups(self) -> list[Checks]:
        return [checks for checks in (self, *self.people) if checks.limits]
