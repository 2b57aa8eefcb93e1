"""The default detector: one sequential change-point rule over the streams of a person's days."""

import math
from collections.abc import Iterator, Mapping
from functools import cached_property

from pydantic import Field

from mobsim.detectors import History, Score, Section, Trace, Verdict
from mobsim.detectors.adaptive import constants as c
from mobsim.detectors.adaptive.alarms import Scoring, lasting_change, suspects, suspicion_of
from mobsim.detectors.adaptive.away import AWAY, Spell, holiday, trace_of_spell
from mobsim.detectors.adaptive.bands import compare_features
from mobsim.detectors.adaptive.streams import survey_of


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
        self.scoring = Scoring(math.log(c.WEEKS_A_YEAR / settings.false_alarms_per_year), c.CALIBRATION)

    def judge(self, history: History) -> Verdict:
        week, settings, threshold = history.current, self.settings, self.scoring.threshold
        change, spell, scores, away = None, None, dict[str, Score](), set[str]()
        if survey := survey_of(history, settings.away_km):
            record, home, spells, indications = survey
            scored = suspects(record, indications, history.alarms, self.scoring)
            scores = dict.fromkeys(c.STREAMS, Score(0.0, threshold))
            scores |= {one.stream: Score(one.score, threshold) for one in scored if one.score > 0}
            spell = survey.spell_now
            if holidays := [one for one in spells if one.days >= settings.holiday_days]:
                away = {record.labels[day // 7] for one in holidays for day in range(one.first, one.last + 1)}
                limits = settings.holiday_days, settings.max_holiday_weeks
                change = holiday(record, home, holidays[-1], history.alarms, *limits)
                spell = holidays[-1] if change else spell  # it may have ended in a week that was rejected
            scores[AWAY] = Score(spell.days if spell else 0.0, settings.holiday_days)
            change = change or lasting_change(record, scored, threshold)
        start = max((alarm.onset_week for alarm in history.alarms if alarm.kind != "holiday"), default="")
        end = change.onset_week if change else week.label
        baseline = [one for one in history.weeks if start <= one.label < end and one.label not in away]
        baseline = [one for one in baseline if one.accepted][-max(c.BAND_WEEKS) :]
        anomalies, bands = compare_features(week, baseline)
        traces = _Traces(self, history, spell) if survey else dict[str, Trace]()
        return Verdict(change, anomalies, scores, bands, traces, baseline=tuple([one.label for one in baseline]))


class _Traces(Mapping[str, Trace]):
    """A week's traces, worked out when they are first read: those of most weeks never are."""

    def __init__(self, detector: Adaptive, history: History, spell: Spell | None) -> None:
        self._detector, self._history, self._spell = detector, History(history.weeks, history.alarms), spell

    @cached_property
    def _traces(self) -> dict[str, Trace]:
        settings, scoring = self._detector.settings, self._detector.scoring
        survey = survey_of(self._history, settings.away_km)
        assert survey
        best = {one.stream: one for one in suspects(survey.record, survey.indications, self._history.alarms, scoring)}
        traces = {
            name: suspicion_of(survey.record, best[name], scoring.threshold).trace for name in c.STREAMS if name in best
        }
        if self._spell:
            traces[AWAY] = trace_of_spell(survey.record, survey.home, self._spell, settings.holiday_days)
        return traces

    def __getitem__(self, name: str) -> Trace:
        return self._traces[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._traces)

    def __len__(self) -> int:
        return len(self._traces)
