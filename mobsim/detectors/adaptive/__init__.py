"""The default detector: it compares the latest days with this person's life since their last change."""

import math
from bisect import bisect_left
from collections.abc import Sequence

from pydantic import Field

from mobsim.detectors import Change, History, Score, Section, Verdict, Week
from mobsim.detectors.adaptive.anchors import find_anchors
from mobsim.detectors.adaptive.away import Spell, at_home, find_spells
from mobsim.detectors.adaptive.bands import compare_features
from mobsim.detectors.adaptive.habits import read_habits
from mobsim.detectors.adaptive.meaning import Meaning, interpret, interpret_spell
from mobsim.detectors.adaptive.rates import shifts_of_habits
from mobsim.detectors.adaptive.record import Record, read_weeks
from mobsim.detectors.adaptive.shift import Shift, Topic
from mobsim.detectors.adaptive.volume import shift_of_volume
from mobsim.detectors.adaptive.whereabouts import shift_of_whereabouts

_FIRST_WEEK = 6
_MEMORY_WEEKS = 20
_WEEKS_A_YEAR = 52
_SURE_AT_HOME_WEEKS = 3
_SETTLING_WEEKS = 14  # a further step in the same direction this soon after an alarm is the same change
_SCORES: dict[Topic, str] = {
    "whereabouts": "whereabouts",
    "work": "days at work",
    "place": "routines",
    "commute": "modes",
    "mode": "modes",
    "ride": "modes",
    "pace": "modes",
    "hours": "working hours",
    "volume": "volume",
}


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
        known = [earlier for earlier in history.weeks if earlier.visited][-_MEMORY_WEEKS:]
        last = next((alarm for alarm in reversed(history.alarms) if alarm.kind != "holiday"), None)
        weeks = [earlier for earlier in known if not last or earlier.label >= last.onset_week]
        change, scores, away = None, dict[str, Score](), set[str]()
        if week.number >= _FIRST_WEEK and week.visited and len(weeks) > 1:
            record = read_weeks(weeks)
            spells, settled = self._spells(record, history.alarms)
            holidays = [spell for spell in spells if spell.credited_days >= self.settings.holiday_days]
            away = {record.labels[day // 7] for spell in holidays for day in range(spell.first, spell.last + 1)}
            everyday = at_home(record, spells)
            shifts = _find_shifts(everyday, bisect_left(record.labels, last.week) if last else 0)
            scores = self._scores(shifts, [spell for spell in spells if spell.last // 7 == len(weeks) - 1])
            change = self._holiday(record, holidays[-1], settled, history.alarms) if holidays else None
            change = change or self._lasting_change(everyday, shifts, known, last)
        end = change.onset_week if change else week.label
        anomalies, bands = compare_features(week, [one for one in weeks if one.label < end and one.label not in away])
        return Verdict(change, anomalies, scores, bands)

    def _spells(self, record: Record, alarms: Sequence[Change]) -> tuple[list[Spell], int]:
        """Spells away, and how many weeks tell where home is. A long holiday must not become the home."""
        settled = len(record.labels) - 1
        if alarms and alarms[-1].kind == "holiday":
            settled = bisect_left(record.labels, alarms[-1].onset_week)
            settled = settled if settled > 1 else len(record.labels) - 1
        return find_spells(record, settled, self.settings.away_km), settled

    def _scores(self, shifts: Sequence[Shift], spells: Sequence[Spell]) -> dict[str, Score]:
        scores = dict.fromkeys(_SCORES.values(), Score(0, self.threshold))
        scores |= {_SCORES[shift.topic]: Score(max(0, shift.evidence), self.threshold) for shift in reversed(shifts)}
        days_away = max((spell.credited_days for spell in spells), default=0)
        return scores | {"days away": Score(days_away, self.settings.holiday_days)}

    def _holiday(self, record: Record, spell: Spell, settled: int, alarms: Sequence[Change]) -> Change | None:
        now, onset = len(record.labels) - 1, record.labels[spell.onset]
        is_known = any(alarm.kind in ("holiday", "relocation") and alarm.week >= onset for alarm in alarms)
        stays_on = not spell.is_over and spell.last - spell.first > 7 * self.settings.max_holiday_weeks
        if spell.last // 7 < now - 1 or (is_known and not stays_on):
            return None
        meaning = interpret_spell(record, spell, settled, stays_on)
        return Change(record.labels[now], onset, meaning.kind, meaning.explanation) if meaning else None

    def _lasting_change(
        self, record: Record, shifts: Sequence[Shift], known: Sequence[Week], last: Change | None
    ) -> Change | None:
        sure = [shift for shift in shifts if shift.evidence > self.threshold]
        # The baseline restarts after an alarm, so news of work would be lost behind one about volume.
        if any(shift.topic in ("work", "commute") for shift in sure):
            sure.sort(key=lambda shift: shift.topic == "volume")
        for shift in sure:
            meaning, onset = interpret(record, shift), record.labels[shift.onset]
            could_be_flu = meaning.kind == "remote_work" and len(record.labels) - shift.onset < _SURE_AT_HOME_WEEKS
            if not (shift.topic == "whereabouts" and could_be_flu) and not _goes_on(meaning, shift, known, last):
                return Change(record.labels[-1], onset, meaning.kind, meaning.explanation)
        return None


def _find_shifts(record: Record, announced: int) -> list[Shift]:
    """The strongest first. An onset is an estimate, so the finer tests start from the week of its alarm."""
    sure = record.since(announced)
    if not record.hours[-1].any() or not record.hours[:-1].any():
        return []
    anchors = find_anchors(record, max(announced + 2, len(record.labels) - 3))
    finer = [*shifts_of_habits(read_habits(sure, anchors)), *shift_of_volume(sure, anchors)]
    finer = [one._replace(onset=announced + one.onset) for one in finer]
    return sorted([*shift_of_whereabouts(record, least_before=max(2, announced + 1)), *finer], reverse=True)


def _goes_on(meaning: Meaning, shift: Shift, known: Sequence[Week], last: Change | None) -> bool:
    """Whether life has moved the same way since the onset of the last alarm."""
    if not (meaning.trend and last and last.kind == meaning.kind and last.onset_week > known[0].label):
        return False
    if sum(week.label > last.week for week in known) > _SETTLING_WEEKS:
        return False
    record = read_weeks([week for week in known if week.label <= last.week])
    onset = bisect_left(record.labels, last.onset_week)
    topic = "whereabouts" if shift.topic == "place" else shift.topic  # this record numbers its places anew
    return interpret(record, Shift(shift.evidence, onset, topic)).trend == meaning.trend
