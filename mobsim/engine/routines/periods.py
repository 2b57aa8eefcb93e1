"""Bayesian comparison of the ways in which a place may be visited.

Irregular: any day is as likely as another, at one rate or at one for the weekend and one for the rest.
Regular: each weekday is off or follows a rhythm, which is a period and a phase. Weekdays mostly share theirs. A due
day is usually kept, and other days have stray visits at a low rate.
Either may have begun only recently, and the weeks before then had a pattern of their own.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mobsim.engine.routines.calendars import AGE, Calendars
from mobsim.engine.routines.paper_features import share
from mobsim.engine.routines.records import WINDOW_WEEKS
from mobsim.support.compiled import Floats, Ints

_PERIOD_PRIOR = {1: 0.62, 2: 0.22, 3: 0.11, 4: 0.05}
# Rhythms. WAIT is the number of weeks between the coming week and the next due one.
PERIOD, WAIT = np.array([(period, wait) for period in _PERIOD_PRIOR for wait in range(period)]).T
DUE = (AGE + 1 + WAIT[:, None]) % PERIOD[:, None] == 0  # by rhythm and week of the window
_RHYTHM_PRIOR = np.array([_PERIOD_PRIOR[period] / period for period in PERIOD])

_SHARES_RHYTHM, _OWN_RHYTHM = 0.22, 0.03  # a weekday's prior chances
_OFF = 1 - _SHARES_RHYTHM - _OWN_RHYTHM
_STRAY_RATE, _STRAY_PRIOR = np.array([[0.005, 0.05, 0.22], [0.65, 0.25, 0.1]])
_REGULAR_PRIOR = 0.3
_ONE_RATE_PRIOR = 0.7

_RECENT_WEEKS = (2, 4, 8, 15)  # how long ago a change may have been
_START_PRIOR = np.array([1, 0.012, 0.012, 0.02, 0.03])
SPANS = np.array([weeks > AGE for weeks in (WINDOW_WEEKS, *_RECENT_WEEKS)])  # since each start
_SEGMENTS = np.concatenate([SPANS, ~SPANS[1:]])

# Visits and absences are packed into one number, so that one product counts both and indexes a table.
_BASE = 7 * WINDOW_WEEKS + 1
_COUNTER = (_SEGMENTS[:, None] & DUE).reshape(-1, WINDOW_WEEKS).astype(np.float32)
_BLOCK_ROWS = 48  # keeps the arrays in the processor's cache


class Posterior(NamedTuple):
    regular: Floats  # by row
    rhythm: Floats  # by rhythm, weekday and row, given that the place is regular
    start: Floats  # by span and row


class _Likelihoods(NamedTuple):
    """By packed count."""

    stray: Floats  # by stray rate as well
    kept_over_stray: Floats
    irregular: Floats


@cache
def _likelihoods() -> _Likelihoods:
    counts = np.arange(_BASE)

    def averaged(rates: Floats, prior: Floats) -> Floats:
        weighted = rates ** counts[:, None] * prior / prior.sum()
        return (weighted @ (1 - rates[:, None]) ** counts).ravel()  # type: ignore[no-any-return]

    keep, rate = np.linspace(0.56, 0.99, 44), np.geomspace(0.004, 0.7, 48)
    one_weekday = slice((WINDOW_WEEKS + 1) * _BASE)
    stray = np.array([averaged(np.array([rate]), np.ones(1))[one_weekday] for rate in _STRAY_RATE])
    kept = averaged(keep, keep**7 * (1 - keep) ** 0.2)[one_weekday]
    return _Likelihoods(stray, kept / stray, averaged(rate, rate**0.6 * (1 - rate) ** 1.5))


def posterior_of(calendars: Calendars) -> Posterior:
    """For each row: how likely it is to be regular, with which rhythms, and since when."""
    packed = (calendars.counted + calendars.visited * np.float32(_BASE - 1)).astype(np.float32, copy=False)
    blocks = [
        _posterior_of_block(packed[:, row : row + _BLOCK_ROWS]) for row in range(0, packed.shape[1] or 1, _BLOCK_ROWS)
    ]
    return Posterior(*(np.concatenate(part, axis=-1) for part in zip(*blocks, strict=True)))


def _posterior_of_block(packed: NDArray[np.float32]) -> Posterior:
    """Axes, where present, are in the order stray rate, segment, rhythm, weekday, row."""
    tables, rows, spans = _likelihoods(), packed.shape[1], len(SPANS)
    counts = (_COUNTER @ packed.reshape(-1, WINDOW_WEEKS).T).astype(np.intp)
    counts = counts.reshape(len(_SEGMENTS), len(PERIOD), 7, rows)
    every_week = counts[:, 0]

    if_off = tables.stray.take(every_week, axis=1)
    if_due = tables.kept_over_stray.take(counts, axis=1)
    if_due *= _SHARES_RHYTHM * if_off[:, :, None]
    own_prior = _RHYTHM_PRIOR * _OWN_RHYTHM / _SHARES_RHYTHM
    weekday = if_due + (_OFF * if_off + np.einsum("esrdn,r->esdn", if_due, own_prior))[:, :, None]
    prior = _REGULAR_PRIOR * _STRAY_PRIOR[:, None, None, None] * _RHYTHM_PRIOR[:, None] / (1 - _OFF**7)
    joint = weekday.prod(axis=3) * prior  # by the rhythm that weekdays share
    all_off = (if_off.prod(axis=2)[:, :, None] * _OFF**7 * prior).sum(axis=(0, 2))
    regular = np.maximum(joint.sum(axis=(0, 2)) - all_off, 0)
    evidence = regular + (1 - _REGULAR_PRIOR) * _irregular(every_week, tables.irregular)

    before = _START_PRIOR[:, None] * np.concatenate([np.ones((1, rows)), evidence[spans:]])
    before[1:] *= every_week[spans:].any(axis=1)  # nothing changed if nothing came before
    before /= (before * evidence[:spans]).sum(axis=0)
    others = (joint[:, :spans] * before[:, None])[:, :, :, None] / weekday[:, :spans]
    rhythm = np.einsum("esrdn,esrdn->rdn", if_due[:, :spans], others)
    rhythm += np.einsum("esrdn,esdn->rdn", if_due[:, :spans], others.sum(axis=2)) * own_prior[:, None, None]
    is_regular = (before * regular[:spans]).sum(axis=0)
    return Posterior(is_regular, share(rhythm, is_regular), before * evidence[:spans])


def _irregular(counts: Ints, table: Floats) -> Floats:
    workdays, weekend = counts[:, :5].sum(axis=1), counts[:, 5:].sum(axis=1)
    one_rate: Floats = table[workdays + weekend]
    two_rates: Floats = table[workdays] * table[weekend]
    return _ONE_RATE_PRIOR * one_rate + (1 - _ONE_RATE_PRIOR) * two_rates
