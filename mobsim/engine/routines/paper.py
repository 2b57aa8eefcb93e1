"""The method of Grüner and others (2020): `cv_vpd` and `c_dpw` of candidate timeslots, and a classifier.

The paper has a pair of features for every timeslot. Here each period contributes its best timeslot of one to
seven weekdays, so what is learnt about one set of weekdays holds for every other.
"""

import numpy as np

from mobsim.engine.routines.calendars import Calendars
from mobsim.engine.routines.candidates import TimeslotChoice, count_due_days
from mobsim.engine.routines.masks import count
from mobsim.engine.routines.paper_features import c_dpw, cv_vpd, share
from mobsim.engine.routines.periods import DUE, PERIOD, SPANS
from mobsim.settings.routines import RoutineSettings
from mobsim.support.compiled import Floats

_PERIODS = np.unique(PERIOD).tolist()
FEATURES = tuple(
    f"{name}_{size}_days_every_{period}" for period in _PERIODS for name in ("cv_vpd", "c_dpw") for size in range(1, 8)
)
_OWN_RHYTHM_MARGIN = 1.5  # days by which a weekday must fit another rhythm better than its place's


def propose(calendars: Calendars, rules: RoutineSettings) -> tuple[TimeslotChoice, Floats]:
    """The timeslots with the most visits over absences, and the rows of `FEATURES`."""
    hits, tries = (  # by weekday, row and rhythm
        count(masks[..., None] & DUE) for masks in (calendars.visited, calendars.counted)
    )
    gain = np.maximum(2 * hits - tries, 0)
    total = gain.sum(axis=0)
    is_shared = np.arange(len(PERIOD)) == total.argmax(axis=-1)[:, None]
    rhythm = (gain + _OWN_RHYTHM_MARGIN * is_shared).argmax(axis=-1)
    on = np.take_along_axis(gain, rhythm[..., None], -1)[..., 0] >= rules.min_occurrences - 1

    columns, rows = [], np.arange(len(total))
    for period in _PERIODS:
        best = np.where(period == PERIOD, total, -1).argmax(axis=-1)
        its_hits, its_tries = hits[:, rows, best, None], tries[:, rows, best, None]
        rank = np.argsort(np.argsort(-share(its_hits, its_tries), axis=0, kind="stable"), axis=0)
        occurred = its_hits.max(axis=0) >= rules.min_occurrences
        for measure in (cv_vpd, c_dpw):
            columns.append(np.where(occurred, measure(its_hits, its_tries, rank <= np.arange(7)), np.nan))
    return count_due_days(calendars, rhythm, on, SPANS[0], rules.min_occurrences), np.hstack(columns)
