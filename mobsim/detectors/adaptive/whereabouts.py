"""Has time moved between places, by more than it does from one of this person's weeks to the next?"""

import numpy as np

from mobsim.detectors.adaptive.record import Record
from mobsim.detectors.adaptive.shift import Shift, splits

P = dict(cap=8, pw=1.0, nu=3, floor=0.15, fd=0.0, k1=0.3, k2=0.85, lo=0.05, gain=3.5, fill=1, wp=1)
_WINDOWS = (1, 2, 3, 4)


def test_whereabouts(record: Record) -> Shift | None:
    onsets, sides = splits(len(record.labels), _WINDOWS)
    if not onsets:
        return None
    hours = np.minimum(record.hours, P["cap"])
    weight = (record.observed_h / 24) ** P["wp"] * record.hours.any(axis=2)
    roots = np.sqrt(hours / np.maximum(hours.sum(axis=2, keepdims=True), 1e-9)) if P["pw"] == 0 else None
    days = weight.sum(axis=1)
    if roots is None:
        wk = hours.sum(axis=1)
        weekly = np.sqrt(wk / np.maximum(wk.sum(axis=1, keepdims=True), 1e-9))
    else:
        weekly = np.einsum("wd,wdp->wp", weight, roots) / np.maximum(days, 1e-9)[:, None]
    side_days = sides @ days
    means = (sides * days) @ weekly / np.maximum(side_days, 1e-9)[..., None]
    squares = np.square(weekly).sum(axis=1)
    within = np.maximum(days @ squares - (np.square(means).sum(axis=2) * side_days).sum(axis=0), 0)
    seen = np.minimum(days / 2, 1)
    freedom = np.maximum(sides @ seen - 1, 0).sum(axis=0)
    variance = (within + P["nu"] * P["floor"] * 7) / (freedom + P["nu"])
    apart = np.square(means[1] - means[0]).sum(axis=1)
    ratio = np.maximum(apart - P["lo"], 0) / variance / (1 / np.maximum(side_days, 1e-9)).sum(axis=0)
    evidence = P["gain"] * np.log1p(ratio * np.array([P["k1"], P["k2"], 1, 1])[: len(onsets)])
    best = int(evidence.argmax())
    return Shift(float(evidence[best]), onsets[best], "whereabouts")
