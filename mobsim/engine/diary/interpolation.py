"""A week's track at even intervals."""

import numpy as np

from mobsim.engine.diary.track import GAP, Records, positions
from mobsim.model.weeks import LocalWeek
from mobsim.settings import Settings
from mobsim.support.compiled import Floats


def resample(track: Records, week: LocalWeek, settings: Settings) -> tuple[Floats, Floats]:
    """Times and positions, linear between fixes but never across a spatio-temporal gap.

    Without interpolation, they are the first fix of each interval.
    """
    interval_s = settings.places.poi_interval_s
    if not settings.places.poi_interpolate or not len(track["time_s"]):
        slot, first = np.unique((track["time_s"] - week.start) // interval_s, return_index=True)
        return track["time_s"][first[slot >= 0]], positions(track)[first[slot >= 0]]

    time_s = np.arange(week.start, week.end, interval_s)
    time_s = time_s[time_s >= track["time_s"][0]]
    before = np.searchsorted(track["time_s"], time_s, "right") - 1
    is_lost = np.append((track["after"][:-1] == GAP) & (track["step_m"][1:] > settings.gaps.same_spot_m), True)[before]
    is_known = ~is_lost | (time_s <= (track["time_s"] + track["asleep_s"])[before])
    xyz = np.column_stack([np.interp(time_s, track["time_s"], axis) for axis in positions(track).T])
    return time_s[is_known], np.where(is_lost[:, None], positions(track)[before], xyz)[is_known]
