"""Each person's predictions lean from the model towards plain rates, as far as that would have paid so far.

The model knows simulated lives only, and real routines are less durable. The share is the least-squares one on the
person's own past predictions, so it vanishes for someone who runs like clockwork.
"""

import numpy as np

from mobsim.engine.routines.calendars import Sheet
from mobsim.support.compiled import Floats, Ints

_PRIOR_SHARE, _PRIOR_WEIGHT, _MAX_SHARE = 0.5, 2.5, 0.7
_FADE = 0.95  # per week
_MILLE = 1000  # whole numbers add up alike in any order


def blend(firsts: Floats, sheet: Sheet, cells: Ints, modelled: Floats, plain: Floats) -> tuple[Floats, Floats]:
    """Blend two forecasts, which like the result are by weekday and row.

    Args:
        firsts: By week, the `Blend` that the person's first wanted week has.
        sheet: The windows.
        cells: Each row's cell.
        modelled: The model's probabilities.
        plain: Those that assume no routine.

    Returns:
        Each week's `Blend`, and the probabilities.
    """
    said, lean, week = np.rint(_MILLE * modelled), np.rint(_MILLE * (plain - modelled)), sheet.week[cells]
    is_settled, came, is_observed = sheet.next_week(cells)
    seen_lean = lean[:, is_settled] * is_observed
    gains, spreads = (
        (np.bincount(week[is_settled] + 1, (seen_lean * term).sum(axis=0), len(firsts)) / _MILLE**2).tolist()
        for term in (_MILLE * came - said[:, is_settled], seen_lean)
    )
    so_far = firsts.tolist()
    for row in np.flatnonzero(np.roll(sheet.is_wanted, 1) & (sheet.log.weeks.earlier > 0)).tolist():
        gain, spread = so_far[row - 1]
        so_far[row] = _FADE * gain + gains[row], _FADE * spread + spreads[row]
    learnt = np.array(so_far)
    shares = (learnt[:, 0] + _PRIOR_SHARE * _PRIOR_WEIGHT) / (learnt[:, 1] + _PRIOR_WEIGHT)
    return learnt, (said + np.clip(shares, 0, _MAX_SHARE)[week] * lean).round() / _MILLE
