"""The default detector: one sequential change-point rule over the streams of a person's days."""

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import chain, islice
from typing import NamedTuple

from pydantic import Field

from mobsim.detectors import Change, History, Score, Section, Trace, Verdict, Week
from mobsim.detectors.adaptive import constants as c
from mobsim.detectors.adaptive.alarms import Suspect, lasting_change, news_among, suspects_in, suspicion_of
from mobsim.detectors.adaptive.away import AWAY, holiday, standstill, trace_of_spell
from mobsim.detectors.adaptive.bands import compare_features
from mobsim.detectors.adaptive.streams import Survey, can_survey, survey_of
from mobsim.detectors.sentences import AT_REST, explain

_WEEKS_AT_ONCE = 2000  # summed over histories. More would save few numpy calls, and outgrow the processor's cache


class _Finding(NamedTuple):
    """The part of a verdict that the streams give."""

    history: History
    change: Change | None
    scores: Mapping[str, Score]
    traces: Mapping[str, Trace]
    weeks_away: frozenset[str] = frozenset()


class Adaptive:
    """Raises one alarm per lasting change, with its onset, kind and evidence."""

    class Settings(Section):
        false_alarms_per_year: float = Field(0.2, gt=0, le=26, examples=[0.01, 0.03, 0.1, 0.2, 0.5, 1, 3, 10])
        """False alarms to put up with per person and year. More finds smaller changes, and sooner."""
        away_km: float = Field(40, gt=0)
        """Unfamiliar places farther than this from home are away. Nearer ones are if everyday life stops there."""
        holiday_days: float = Field(4.5, gt=1)
        """A spell away of this length is a holiday."""
        max_holiday_weeks: int = Field(6, ge=1, le=12)
        """Someone who stays away for longer has moved."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.threshold = math.log(c.WEEKS_A_YEAR / settings.false_alarms_per_year)
        self._quiet = dict.fromkeys(c.STREAMS, Score(0.0, self.threshold))

    def judge(self, history: History) -> Verdict:
        return self.judge_until_alarm([[history]])[0][0]

    def judge_until_alarm(self, runs: Sequence[Sequence[History]]) -> list[list[Verdict]]:
        """The verdict on each history of each run, up to the run's first alarm."""
        step = max(1, _WEEKS_AT_ONCE // max(sum([len(history.weeks) for history in run]) for run in runs))
        return [one for start in range(0, len(runs), step) for one in self._judge_together(runs[start : start + step])]

    def _judge_together(self, runs: Sequence[Sequence[History]]) -> list[list[Verdict]]:
        found = self._findings(runs)
        findings = list(chain.from_iterable(found))
        baselines = list(map(_baseline, findings))
        compared = compare_features(
            [[*weeks, one.history.current] for weeks, one in zip(baselines, findings, strict=True)]
        )
        verdicts = (
            Verdict(
                one.change, anomalies, one.scores, bands, one.traces, baseline=tuple([week.label for week in weeks])
            )
            for one, weeks, (anomalies, bands) in zip(findings, baselines, compared, strict=True)
        )
        return [list(islice(verdicts, len(run))) for run in found]

    def _findings(self, runs: Sequence[Sequence[History]]) -> list[list[_Finding]]:
        surveyed = [history for run in runs for history in run if can_survey(history)]
        survey = survey_of(surveyed, self.settings.away_km, self.settings.holiday_days) if surveyed else None
        suspects, indices = suspects_in(survey, 0) if survey else [], {id(one): at for at, one in enumerate(surveyed)}
        found: list[list[_Finding]] = [[] for _ in runs]
        for run, findings in zip(runs, found, strict=True):
            for history in run:
                if survey and (index := indices.get(id(history))) is not None:
                    findings.append(self._finding(history, survey, index, suspects[index]))
                else:
                    findings.append(_Finding(history, None, {}, {}))
                if findings[-1].change:
                    break
        return found

    def _finding(self, history: History, survey: Survey, index: int, suspects: Sequence[Suspect]) -> _Finding:
        settings, record, spells = self.settings, survey.record, survey.away[index]
        change, away, scores = None, frozenset[str](), self._quiet.copy()
        if suspects:
            suspects = news_among(record, suspects, history.alarms, self.threshold)
            scores |= {one.stream: Score(one.score, self.threshold) for one in suspects}
        shown = len(spells) - 1 if spells and spells[-1].last // 7 == record.length - 1 else None
        if holidays := [at for at, spell in enumerate(spells) if spell.days >= settings.holiday_days]:
            weeks = (week for at in holidays for week in range(spells[at].first // 7, spells[at].last // 7 + 1))
            away = frozenset(record.label(index, week) for week in weeks)
            limits = settings.holiday_days, settings.max_holiday_weeks
            change = holiday(record, index, survey.home, spells[holidays[-1]], history.alarms, limits)
            shown = holidays[-1] if change else shown  # it may have ended in a week that was rejected
        scores[AWAY] = Score(0.0 if shown is None else spells[shown].days, settings.holiday_days)
        if not change and (rest := standstill(record, index, survey.at_rest[index], settings.max_holiday_weeks)):
            rows, scores[AT_REST] = (rest.evidence,), Score(rest.evidence.score, rest.evidence.threshold)
            change = Change(history.current.label, rest.onset_week, "other", explain("other", rows), rows)
        change = change or lasting_change(record, suspects, self.threshold)
        return _Finding(history, change, scores, _Traces(self, history, shown), away)


def _baseline(finding: _Finding) -> list[Week]:
    """The latest accepted weeks since the last change, other than holidays."""
    history = finding.history
    start = max([""] + [alarm.onset_week for alarm in history.alarms if alarm.kind != "holiday"])
    end, away = finding.change.onset_week if finding.change else history.current.label, finding.weeks_away
    weeks = [week for week in history.weeks if week.accepted and start <= week.label < end and week.label not in away]
    return weeks[-max(c.BAND_WEEKS) :]


class _Traces(Mapping[str, Trace]):
    """A week's traces, worked out when they are first read: those of most weeks never are."""

    def __init__(self, detector: Adaptive, history: History, spell_index: int | None) -> None:
        self._detector, self._spell_index = detector, spell_index
        self._history = History(history.weeks, history.alarms)  # without the diaries, which are large

    @cached_property
    def _traces(self) -> dict[str, Trace]:
        settings, threshold = self._detector.settings, self._detector.threshold
        survey = survey_of([self._history], settings.away_km, settings.holiday_days)
        record, (suspects,) = survey.record, suspects_in(survey, -math.inf)
        best = {one.stream: one for one in news_among(record, suspects, self._history.alarms, threshold)}
        traces = {name: suspicion_of(record, best[name], threshold).trace for name in c.STREAMS if name in best}
        if self._spell_index is not None:
            spell = survey.away[0][self._spell_index]
            traces[AWAY] = trace_of_spell(record, 0, int(survey.home[0]), spell, settings.holiday_days)
        if rest := standstill(record, 0, survey.at_rest[0], settings.max_holiday_weeks):
            traces[AT_REST] = rest
        return traces

    def __getitem__(self, name: str) -> Trace:
        return self._traces[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._traces)

    def __len__(self) -> int:
        return len(self._traces)

    def __repr__(self) -> str:
        return repr(dict(self))
