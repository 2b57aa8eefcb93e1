"""Each person's predictions lean from the model towards plain rates, as far as that would have paid so far.

The model knows simulated lives only, and real routines are less durable. The share is the least-squares one on the
person's own past predictions, so it vanishes for someone who runs like clockwork.
"""

from collections.abc import Sequence

import numpy as np

from mobsim.engine.routines.calendars import Calendars, Sheet
from mobsim.engine.routines.records import WINDOW_WEEKS
from mobsim.model.frames.routines import Blend
from mobsim.support.compiled import Floats

_PRIOR_SHARE, _PRIOR_WEIGHT, _MAX_SHARE = 0.5, 2.5, 0.7
_FADE = 0.95  # per week
_MILLE = 1000  # whole numbers add up alike in any order


def blend(
    firsts: Sequence[Blend], sheet: Sheet, calendars: Calendars, modelled: Floats, plain: Floats
) -> tuple[list[Blend], Floats]:
    """Blend two forecasts, which like the result are by weekday and row.

    Args:
        firsts: What each run's first week has learnt.
        sheet: The runs.
        calendars: The rows.
        modelled: The model's probabilities.
        plain: Those that assume no routine.

    Returns:
        What each week of the sheet has learnt, and the probabilities.
    """
    said, lean = np.rint(_MILLE * modelled), np.rint(_MILLE * (plain - modelled))
    is_settled = (calendars.week + 1) % sheet.run_weeks > 0  # the week that it predicts is in the run too
    following = calendars.week[is_settled] + 1
    came = sheet.visited[:, calendars.place[is_settled], following % sheet.run_weeks + WINDOW_WEEKS - 1]
    seen_lean = lean[:, is_settled] * sheet.observed[:, following, -1]
    gains, spreads = (
        (np.bincount(following, (seen_lean * term).sum(axis=0), len(sheet.week_indexes)) / _MILLE**2).tolist()
        for term in (_MILLE * came - said[:, is_settled], seen_lean)
    )
    learnt = []
    for run, so_far in enumerate(firsts):
        learnt.append(so_far)
        for week in range(run * sheet.run_weeks + 1, (run + 1) * sheet.run_weeks):
            so_far = Blend(_FADE * so_far.gain + gains[week], _FADE * so_far.spread + spreads[week])
            learnt.append(so_far)
    shares = [(gain + _PRIOR_SHARE * _PRIOR_WEIGHT) / (spread + _PRIOR_WEIGHT) for gain, spread in learnt]
    return learnt, (said + np.clip(shares, 0, _MAX_SHARE)[calendars.week] * lean).round() / _MILLE
