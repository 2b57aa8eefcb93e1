"""Detectors on simulated people, from GPS fixes through the whole engine.

python -m tests.benchmarks.change_targets PART SEED [DETECTOR...]

PART is small, large, lookalikes, unfamiliar, other, phones, phone_changes or calibration. A detector written as
`NAME@best` takes the most sensitive step of its sweep that keeps the false-alarm rate of these same people within 0.5%.
"""

import sys
import tomllib
from collections import defaultdict
from itertools import pairwise
from pathlib import Path

from mobsim.detectors import sensitivity_of
from mobsim.evaluation.scores import total
from mobsim.settings import Settings
from mobsim.simulate import parse_scenario
from tests.benchmarks.change_cases import Case, cached, cases_of, frames_of
from tests.benchmarks.other_lives import GAPS, KINDS, other_life
from tests.benchmarks.unfamiliar_lives import unfamiliar_lives

LOGGER = {"moving_interval_s": 20, "still_interval_s": 300}
COMMUTERS = ["car_commuter", "transit_commuter", "bike_commuter"]
PHONES = ("reports_on_movement", "travel_only", "dozes", "silent_indoors", "scatters_indoors", "masts", "underground",
          "freezes", "duty_cycle", "sparse")  # fmt: skip
CYCLING = {"kind": "mode_shift", "from": "car", "to": "bike"}
SMALL = {  # the profiles, and their changes
    "cycling on a third of outings": (["car_commuter"], [CYCLING | {"share": 0.33}]),
    "one day a week at home": (COMMUTERS, [{"kind": "remote_work", "home_days": 1}]),
    "a weekly routine dropped": (None, [{"kind": "dropped_routine", "days_per_week": 1}]),
    "a weekly routine begun": (None, [{"kind": "new_routine", "days_per_week": 1}]),
    "more outings": (None, [{"kind": "travel_volume"}]),
    "cycling three weeks after a move": (
        ["car_commuter"],
        [{"kind": "relocation", "week": 11}, CYCLING | {"week": 14}],
    ),
    "working 75 minutes later": (COMMUTERS, [{"kind": "other", "shift_h": 1.25}]),
}


def population(name, count, profiles=None, **more):
    return {"name": name, "count": count, **({"profiles": profiles} if profiles else {}), **more}


def small(seed):
    populations = [population(name, 20, profiles) for name, (profiles, _) in SMALL.items()]
    changes = [{"person": name, "week": [10, 16], **one} for name, (_, own) in SMALL.items() for one in own]
    scenario = {"seed": seed, "weeks": 21, "logger": LOGGER, "changes": changes}
    return cases_of(parse_scenario(scenario | {"populations": [*populations, population("unchanged", 105)]}))


def large(seed):
    scenario = tomllib.loads((Path(__file__).parent / "changes" / "major.toml").read_text())
    return cases_of(parse_scenario(scenario | {"seed": seed}))


def lookalikes(seed):
    """Holidays and moves at the same short distances; and leave at home or a phone left there, which are no change."""
    near = {f"{kind} of {km} km": (kind, km) for kind in ("holiday", "relocation") for km in (3, 8, 25)}
    changes = [{"person": name, "kind": kind, "week": [8, 10], "distance_km": km} for name, (kind, km) in near.items()]
    changes.append({"person": "leave", "kind": "remote_work", "week": [8, 10], "office_days": 0, "duration_weeks": 2})
    populations = [population(name, 14) for name in (*near, "phone left")] + [population("leave", 14, COMMUTERS)]
    gaps = [{"person": "phone left", "kind": "left_at_home", "week": 8, "day": "Wed", "days": 24}]
    scenario = {"seed": seed, "weeks": 14, "logger": LOGGER, "populations": populations}
    cases = cases_of(parse_scenario(scenario | {"changes": changes, "gaps": gaps}))
    return [case._replace(changes=[]) if case.name.startswith("leave") else case for case in cases]


def unfamiliar(seed):
    return cases_of(unfamiliar_lives(seed))


def other(seed):
    def make():
        settings = Settings().updated({"time": {"zone": "UTC"}})
        groups = [(None, None, 60), *((None, gap, 15) for gap in GAPS), *((kind, None, 16) for kind in KINDS)]
        for number, (kind, gap, count) in enumerate(groups):
            for person in range(1000 * seed + 100 * number, 1000 * seed + 100 * number + count):
                onset = 6 + person % 17
                (frames,) = frames_of(other_life(person, 26, kind, onset, gap), settings).values()
                yield Case(f"{kind or gap or 'unchanged'}-{person}", [(onset, kind)] if kind else [], frames)

    return cached(f"other {seed}", lambda: list(make()))


def phones(seed):
    kinds = {"relocation": None, "job_change": None, "remote_work": COMMUTERS, "holiday": None}
    groups = {f"{phone}.{kind}": (phone, kind) for phone in PHONES for kind in kinds}
    populations = [population(name, 5, kinds[kind], logger=phone) for name, (phone, kind) in groups.items()]
    changes = [{"person": name, "kind": kind, "week": [8, 11]} for name, (_, kind) in groups.items()]
    return cases_of(parse_scenario({"seed": seed, "weeks": 13, "populations": populations, "changes": changes}))


def phone_changes(seed):
    """From an ordinary phone to each other, and back, and from each to the next. Four weeks follow."""
    pairs = [*(("standard", one) for one in PHONES), *((one, "standard") for one in PHONES), *pairwise(PHONES)]
    populations = [population(f"{old} to {new}", 7, logger=old) for old, new in pairs]
    swaps = [{"person": f"{old} to {new}", "week": 10, "day": "Wed", "logger": new} for old, new in pairs]
    return cases_of(parse_scenario({"seed": seed, "weeks": 14, "populations": populations, "phone_changes": swaps}))


def calibration(seed):
    """People more erratic than any that the calibration was fitted on, for 52 weeks after the first five."""
    scenario = {"seed": seed, "weeks": 57, "erratic": [2, 3], "logger": LOGGER}
    return cases_of(parse_scenario(scenario | {"populations": [population("erratic", 125)]}))


def at_its_best(name, cases):
    knob = sensitivity_of(Settings().with_detector(name).detector)
    steps = [*knob.steps, *(knob.steps[-1] * factor for factor in (1.25, 1.5, 2, 3))]
    for detector in (f"{name},{knob.name}={step}" for step in steps[steps.index(knob.value) :]):
        if total(case.score(detector) for case in cases if not case.changes).false_alarm_rate <= 0.005:
            return detector
    raise SystemExit(f"No setting of {name} is quiet enough.")


def report_found(cases, detector, window_weeks):
    """Of a person's changes, the last is the one that counts."""
    groups = defaultdict(list)
    for case in cases:
        score = case.score(detector, window_weeks)
        for group in (case.name.rstrip("-0123456789").split(".")[0], "all"):
            groups[group].append(score._replace(findings=score.findings[-1:]))
    for group, scores in sorted(groups.items(), key=lambda item: item[0] == "all"):
        sums, parts = total(scores), []
        if sums.changes:
            parts.append(f"found {sums.found} of {sums.changes}, right kind {sums.right_kind}")
            parts.append(f"delay {sums.mean_delay_weeks or 0:.1f} weeks")
        if sums.quiet_weeks:
            parts.append(f"false-alarm rate {sums.false_alarm_rate:.2%} of {sums.quiet_weeks} weeks")
        print(f"  {group}: {', '.join(parts)}, {sums.false_alarms} false alarms", flush=True)


def report_phone_changes(cases, detector):
    alarmed = [case.name for case in cases if any(week >= 10 for week, _ in case.alarms(detector))]
    print(
        f"  an alarm in the week of the new phone or the next four: {len(alarmed)} of {len(cases)}", *alarmed, sep="; "
    )


def report_calibration(cases, detector):
    for setting in (0.1, 0.2, 0.5, 1, 2):
        alarms = sum(len(case.alarms(f"{detector},false_alarms_per_year={setting}")) for case in cases)
        print(f"  set to {setting}: {alarms} alarms in {len(cases)} years, {alarms / len(cases) / setting:.0%} of it")


if __name__ == "__main__":
    part, seed, *detectors = sys.argv[1:]
    parts = small, large, lookalikes, unfamiliar, other, phones, phone_changes, calibration
    cases = {one.__name__: one for one in parts}[part](int(seed))
    for detector in detectors or ["adaptive"]:
        detector = at_its_best(detector.removesuffix("@best"), cases) if detector.endswith("@best") else detector
        print(detector, flush=True)
        if part == "calibration":
            report_calibration(cases, detector)
        elif part == "phone_changes":
            report_phone_changes(cases, detector)
        else:
            report_found(cases, detector, window_weeks=5 if part == "small" else 2)
