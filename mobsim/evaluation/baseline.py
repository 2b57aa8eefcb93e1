"""What moved since an earlier report, and whether the data or the detector did."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from mobsim.evaluation.suite_report import CaseReport, SeedReport, SuiteReport
from mobsim.support.errors import InputError

_MOST_LISTED = 5


def read_baseline(path: Path) -> SuiteReport:
    try:
        return SuiteReport.model_validate_json(path.read_bytes())
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Write a baseline with `mobsim test --json`.") from None
    except ValidationError:
        raise InputError(f"{path}: not a report of `mobsim test --json`. Write the baseline again.") from None


def what_moved(old: SuiteReport, new: SuiteReport) -> list[str]:
    """A line for each way in which a scenario's result differs between two reports."""
    before = {case.name: case for case in old.cases}
    lines = []
    for case in new.cases:
        if (earlier := before.pop(case.name, None)) is None:
            lines.append(f"{case.name}: new")
        else:
            lines += [f"{case.name}: {line}" for line in _case_moves(earlier, case)]
    return lines + ([f"not run this time: {', '.join(before)}"] if before else [])


def _case_moves(old: CaseReport, new: CaseReport) -> Iterator[str]:
    if old.status != new.status:
        yield f"{old.status} -> {new.status}"
    if old.detector != new.detector:
        yield f"detector {_as_option(old.detector)} -> {_as_option(new.detector)}"
    limits = [{(check.key, check.person): check.expected for check in case.checks} for case in (old, new)]
    if all(limits) and limits[0] != limits[1]:
        yield "the expectations moved"
    before = {seed.seed: seed for seed in old.seeds}
    if old.seeds and new.seeds and list(before) != [seed.seed for seed in new.seeds]:
        yield "the data moved: other seeds were run"
    for seed in new.seeds:
        if seed.seed in before and (earlier := before[seed.seed]) != seed:
            yield f"seed {seed.seed}: {_cause(earlier, seed)}: {_differences(earlier, seed)}"


def _as_option(detector: dict[str, Any]) -> str:
    """A detector's settings as `--detector` takes them."""
    name = ":".join(str(detector[key]) for key in ("file", "name") if detector.get(key))
    return name + "".join(f",{key}={value}" for key, value in detector.items() if key not in ("file", "name"))


def _cause(old: SeedReport, new: SeedReport) -> str:
    if old.fixes_hash != new.fixes_hash:
        return "the data moved"
    if old.engine_hash != new.engine_hash:
        return "same fixes, but the engine or its settings moved"
    return "same fixes and features, so the detector moved"


def _differences(old: SeedReport, new: SeedReport) -> str:
    before, now = _events(old), _events(new)
    moves = [f"lost {event}" for event in before if event not in now]
    moves += [f"gained {event}" for event in now if event not in before]
    more = f"; {len(moves) - _MOST_LISTED} more" if len(moves) > _MOST_LISTED else ""
    return "; ".join(moves[:_MOST_LISTED]) + more or "alarms and rejected weeks are as before"


def _events(seed: SeedReport) -> dict[str, None]:
    alarms = [f"an alarm ({kind}) for {person} in week {week}" for person, week, kind in seed.alarms]
    return dict.fromkeys(alarms + [f"a rejection for {person} in week {week}" for person, week in seed.rejected_weeks])
