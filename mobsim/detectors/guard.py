"""Calling a user's code: a crash says where it happened, and a malformed verdict goes no further."""

import math
import re
import traceback
from bdb import BdbQuit
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import date
from typing import Any

from mobsim.detectors.protocol import Detector, History
from mobsim.model.frames.verdict import Anomaly, Band, Change, Evidence, Score, Trace, Verdict
from mobsim.model.vocabulary import CHANGE_KINDS
from mobsim.support.errors import InputError, suggest

_WEEK_LABEL = re.compile(r"\d{4}-W(0[1-9]|[1-4]\d|5[0-3])")


class DetectorError(InputError):
    """A detector crashed or broke the protocol. The message holds its traceback, so it survives a worker process."""


class _MalformedError(Exception):
    pass


@contextmanager
def blaming(what: str) -> Iterator[None]:
    """Report a crash in the block as `what`, with the frames below the block only."""
    try:
        yield
    except InputError:
        raise
    except BdbQuit:
        raise KeyboardInterrupt from None
    except (Exception, SystemExit) as error:
        frames = error.__traceback__
        while frames and frames.tb_frame.f_globals.get("__name__") in (__name__, "mobsim.detectors.loading"):
            frames = frames.tb_next
        lines = traceback.format_exception(type(error), error, frames)
        raise DetectorError(f"{what}:\n{''.join(lines).rstrip()}") from error


def ask(detector: Detector, history: History, user_id: str) -> Verdict:
    """The detector's verdict on the current week, checked and with plain floats."""
    name, week = type(detector).__name__, history.current.label
    with blaming(f"Detector {name} failed on person {user_id!r} in week {week}"):
        verdict = detector.judge(history)
    if _is_built_in(detector):  # checking one would add a fifth to its time
        return verdict
    try:
        return _checked(verdict, week)
    except _MalformedError as error:
        raise DetectorError(
            f"Detector {name} gave a malformed verdict on person {user_id!r} in week {week}: {error}"
        ) from None


def ask_until_alarm(detector: Detector, runs: Sequence[Sequence[History]]) -> list[list[Verdict]]:
    """The verdicts on each run of one person's histories, up to its first alarm: later ones lack that alarm."""
    if _is_built_in(detector) and (together := getattr(detector, "judge_until_alarm", None)):
        return list(together(runs))
    answers: list[list[Verdict]] = [[] for _ in runs]
    for run, verdicts in zip(runs, answers, strict=True):
        for history in run:
            verdicts.append(ask(detector, history, history.user_id))
            if verdicts[-1].change:
                break
    return answers


def _is_built_in(detector: Detector) -> bool:
    """A user's subclass of one is not."""
    return type(detector).__module__.startswith(f"{__package__}.")


def _checked(verdict: object, week: str) -> Verdict:
    _expect(verdict, Verdict, "the result of judge()", "Return Verdict() for a quiet week, or Verdict(change=...).")
    assert isinstance(verdict, Verdict)
    change = None if verdict.change is None else _checked_change(verdict.change, week)
    _expect(verdict.anomalies, Sequence, "anomalies", "Give a tuple of Anomaly.")
    anomalies = []
    for anomaly in verdict.anomalies:
        _expect(anomaly, Anomaly, "an anomaly", "Write Anomaly(feature, value, expected, score).")
        _expect(anomaly.feature, str, "an anomaly's feature", "Give the feature's name.")
        anomalies.append(Anomaly(anomaly.feature, *_floats(anomaly[1:], anomaly)))
    _expect(verdict.traces, Mapping, "traces", "Give a dict from a score's name to its Trace.")
    traces = {str(name): _checked_trace(trace) for name, trace in verdict.traces.items()}
    scores, bands = _named(verdict.scores, Score, "scores"), _named(verdict.bands, Band, "bands")
    return Verdict(change, tuple(anomalies), scores, bands, traces, baseline=verdict.baseline)


def _checked_change(change: Change, week: str) -> Change:
    _expect(change, Change, "change", "Write Change(week, onset_week, kind, explanation), or None.")
    for field in ("week", "onset_week", "kind", "explanation"):
        _expect(
            getattr(change, field),
            str,
            f"change.{field}",
            "Give text; a week is a label such as history.current.label.",
        )
    if change.week != week:
        raise _MalformedError(f"change.week is {change.week!r}. An alarm is raised in history.current.label.")
    if not _WEEK_LABEL.fullmatch(change.onset_week) or change.onset_week > week:
        raise _MalformedError(f"change.onset_week is {change.onset_week!r}. Give the label of this or an earlier week.")
    if change.kind not in CHANGE_KINDS:
        raise _MalformedError(f"change.kind is {change.kind!r}. {suggest(change.kind, CHANGE_KINDS)}")
    _expect(change.evidence, Sequence, "change.evidence", "Give a tuple of Evidence.")
    return change._replace(evidence=tuple(map(_checked_evidence, change.evidence)))


def _checked_evidence(row: Evidence) -> Evidence:
    _expect(row, Evidence, "a row of evidence", "Write Evidence(test, subject, before, after, unit, score, threshold).")
    for field in ("test", "subject", "unit"):
        _expect(getattr(row, field), str, f"evidence.{field}", "Give text.")
    before, after, score, threshold = _floats((row.before, row.after, row.score, row.threshold), row)
    place_id = None if row.place_id is None else int(*_floats([row.place_id], row))
    return Evidence(row.test, row.subject, before, after, row.unit, score, threshold, place_id)


def _checked_trace(trace: Trace) -> Trace:
    _expect(trace, Trace, "a trace", f"Write Trace({', '.join(Trace._fields)}).")
    start, *contributions = _floats([trace.start, *trace.contributions], trace)
    if len(contributions) != len(trace.dates) or not all(isinstance(day, date) for day in trace.dates):
        raise _MalformedError(f"a trace has the dates {trace.dates!r:.60}. Give one date for each contribution.")
    return trace._replace(evidence=_checked_evidence(trace.evidence), start=start, contributions=tuple(contributions))


def _named(values: Mapping[str, Any], kind: type[Score] | type[Band], field: str) -> dict[str, Any]:
    advice = f"Give a dict from name to {kind.__name__}({', '.join(kind._fields)})."
    _expect(values, Mapping, field, advice)
    for name, value in values.items():
        if not (isinstance(name, str) and isinstance(value, kind)):
            raise _MalformedError(f"{field} holds {name!r:.60}: {value!r:.60}. {advice}")
    return {name: kind._make(_floats(value, value)) for name, value in values.items()}


def _floats(values: Sequence[Any], whole: object) -> list[float]:
    try:
        if not any(map(math.isnan, values)):
            return list(map(float, values))
    except (TypeError, OverflowError):
        pass
    raise _MalformedError(f"{whole!r:.200} holds something that is not a number. Leave out what has no value.")


def _expect(value: object, kind: type, what: str, advice: str) -> None:
    if not isinstance(value, kind):
        raise _MalformedError(f"{what} is {value!r:.60}. {advice}")
