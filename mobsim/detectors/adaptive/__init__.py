"""The default detector: it compares the latest days with this person's life since their last change."""

import math
from bisect import bisect_left

from pydantic import Field

from mobsim.detectors import Change, History, Score, Section, Verdict
from mobsim.detectors.adaptive.away import Spell, at_home, find_spells
from mobsim.detectors.adaptive.bands import compare_features
from mobsim.detectors.adaptive.habits import read_habits, test_habits
from mobsim.detectors.adaptive.meaning import interpret, interpret_spell
from mobsim.detectors.adaptive.record import Record, home_and_work, read_weeks
from mobsim.detectors.adaptive.shift import Shift
from mobsim.detectors.adaptive.volume import test_volume
from mobsim.detectors.adaptive.whereabouts import test_whereabouts

_FIRST_WEEK = 6
_MEMORY_WEEKS = 20
_WEEKS_A_YEAR = 52
_SCORES = {"whereabouts": "whereabouts", "place": "place habit", "commute": "mode", "mode": "mode", "volume": "volume"}


class Adaptive:
    """Raises one alarm per lasting change, with its onset, kind and evidence."""

    class Settings(Section):
        false_alarms_per_year: float = Field(0.2, gt=0, le=26, examples=[0.01, 0.03, 0.1, 0.2, 0.5, 1, 3, 10])
        """False alarms to put up with per person and year. More finds smaller changes, and sooner."""
        away_km: float = Field(40, gt=0)
        """Places farther than this from home are away, unless they are visited in most weeks."""
        holiday_days: float = Field(4.5, gt=1)
        """A spell away of this length is a holiday."""
        max_holiday_weeks: int = Field(6, ge=1, le=12)
        """Someone who stays away for longer has moved."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        # A Bayes factor of B arises by chance in at most one of B weeks.
        self.threshold = math.log(_WEEKS_A_YEAR / settings.false_alarms_per_year)

    def judge(self, history: History) -> Verdict:
        week = history.current
        since = max((alarm.onset_week for alarm in history.alarms if alarm.kind != "holiday"), default="")
        weeks = [earlier for earlier in history.weeks if earlier.label >= since and earlier.visited][-_MEMORY_WEEKS:]
        change, scores, baseline = None, {}, [earlier for earlier in weeks if earlier is not week]
        if week.number >= _FIRST_WEEK and week.visited and baseline:
            change, scores, away = self._look(read_weeks(weeks), history.alarms)
            end = change.onset_week if change else week.label
            baseline = [earlier for earlier in baseline if earlier.label < end and earlier.label not in away]
        anomalies, bands = compare_features(week, baseline)
        return Verdict(change, anomalies, scores, bands)

    def _look(self, record: Record, alarms: tuple[Change, ...]) -> tuple[Change | None, dict[str, Score], set[str]]:
        """The alarm if any, the scores, and the weeks that holidays touched."""
        labels, now = record.labels, len(record.labels) - 1
        on_holiday = alarms and alarms[-1].kind == "holiday" and alarms[-1].onset_week > labels[0]
        settled = bisect_left(labels, alarms[-1].onset_week) if on_holiday else now
        spells = find_spells(record, settled, self.settings.away_km)
        holidays = [spell for spell in spells if spell.credited_days >= self.settings.holiday_days]
        away = {labels[week] for spell in holidays for week in range(spell.first // 7, spell.last // 7 + 1)}
        days_away = max((spell.credited_days for spell in spells if spell.last // 7 == now), default=0)

        everyday = at_home(record, spells)
        shifts = _find_shifts(everyday)
        scores = dict.fromkeys(_SCORES.values(), Score(0, self.threshold))
        scores |= {_SCORES[shift.topic]: Score(max(shift.evidence, 0), self.threshold) for shift in shifts}
        scores["days away"] = Score(days_away, self.settings.holiday_days)

        change = self._holiday(record, holidays[-1], settled, alarms) if holidays else None
        strongest = max(shifts, default=None)
        if not change and strongest and strongest.evidence > self.threshold:
            change = Change(labels[now], labels[strongest.onset], *interpret(everyday, strongest))
        return change, scores, away

    def _holiday(self, record: Record, spell: Spell, settled: int, alarms: tuple[Change, ...]) -> Change | None:
        now, onset = len(record.labels) - 1, record.labels[spell.onset]
        is_known = bool(alarms) and alarms[-1].week >= onset
        stays_on = not spell.is_over and spell.last - spell.first > 7 * self.settings.max_holiday_weeks
        if spell.last // 7 < now - 1 or (is_known and not stays_on):
            return None
        return Change(record.labels[now], onset, *interpret_spell(record, spell, settled, stays_on))


def _find_shifts(record: Record) -> list[Shift]:
    if not record.hours[-1].any():
        return []
    habits = read_habits(record, *home_and_work(record.hours[: max(2, len(record.labels) - 3)]))
    return [shift for shift in (test_whereabouts(record), *test_habits(habits), test_volume(record)) if shift]
