"""Each person's predictions lean from the model towards plain rates, as far as that would have paid so far.

The model knows simulated lives only, and real routines are less durable. The share is the least-squares one on the
person's own past predictions, so it vanishes for someone who runs like clockwork.
"""

import numpy as np

from mobsim.engine.routines.calendars import Calendars, Sheet
from mobsim.engine.routines.state import WINDOW_WEEKS, Hedge
from mobsim.support.compiled import Floats

_PRIOR_SHARE, _PRIOR_WEIGHT, _MAX_SHARE = 0.5, 2.5, 0.7
_FADE = 0.95  # per week
_MILLE = 1000  # whole numbers add up alike in any order


def hedged(state: Hedge, sheet: Sheet, calendars: Calendars, sharp: Floats, plain: Floats) -> tuple[Hedge, Floats]:
    """Both forecasts and the result are by weekday and row."""
    weeks = sheet.observed.shape[1] - WINDOW_WEEKS + 1
    new = np.vstack([sheet.place_ids[calendars.place], np.rint(_MILLE * np.vstack([sharp, plain - sharp]))])
    rows = np.hstack([np.array(state.pending).reshape(-1, len(new)).T, new]).astype(np.int64)
    target = np.concatenate([np.zeros(len(state.pending), np.int64), calendars.week + 1])  # the week predicted
    is_past = target < weeks

    place_ids, said, lean = rows[0, is_past], rows[1:8, is_past], rows[8:, is_past]
    column = target[is_past] + WINDOW_WEEKS - 1
    error = _MILLE * sheet.visited[:, np.searchsorted(sheet.place_ids, place_ids), column] - said
    lean = lean * sheet.observed[:, column]
    sums = (np.bincount(target[is_past], (lean * term).sum(axis=0), weeks) / _MILLE**2 for term in (error, lean))
    gain, spread, shares = state.gain, state.spread, []
    for its_gain, its_spread in zip(*(values.tolist() for values in sums), strict=True):
        gain, spread = _FADE * gain + its_gain, _FADE * spread + its_spread
        shares.append((gain + _PRIOR_SHARE * _PRIOR_WEIGHT) / (spread + _PRIOR_WEIGHT))
    chance = (new[1:8] + np.clip(shares, 0, _MAX_SHARE)[calendars.week] * new[8:]).round() / _MILLE
    return Hedge(gain, spread, tuple(map(tuple, rows[:, ~is_past].T.tolist()))), chance
