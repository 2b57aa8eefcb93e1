"""Bayesian comparison of the ways in which a place may be visited.

Irregular: any day is as likely as another, at one rate or at one for the weekend and one for the rest.
Regular: each weekday is off or follows a rhythm, which is a period and a phase. Weekdays mostly share theirs. A due
day is usually kept, and other days have stray visits at a low rate.
Either may have begun only recently, and the weeks before then had a pattern of their own.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
import polars as pl

from mobsim.engine.routines.calendars import Calendars
from mobsim.engine.routines.masks import AGES, WINDOW_WEEKS, Masks, count, latest, on_any_weekday
from mobsim.engine.routines.paper_features import share
from mobsim.model.vocabulary import WEEKDAYS
from mobsim.support.compiled import Floats, Ints

_PERIOD_PRIOR = {1: 0.62, 2: 0.22, 3: 0.11, 4: 0.05}
# Rhythms. WAIT is the number of weeks between the coming week and the next due one.
PERIOD, WAIT = np.array([(period, wait) for period in _PERIOD_PRIOR for wait in range(period)]).T
DUE = (((AGES + 1 + WAIT[:, None]) % PERIOD[:, None] == 0) @ (1 << AGES)).astype(np.uint32)  # by rhythm
_RHYTHM_PRIOR = np.array([_PERIOD_PRIOR[period] / period for period in PERIOD])

_SHARES_RHYTHM, _OWN_RHYTHM = 0.22, 0.03  # a weekday's prior chances
_OFF = 1 - _SHARES_RHYTHM - _OWN_RHYTHM
_STRAY_RATE, _STRAY_PRIOR = np.array([[0.005, 0.05, 0.22], [0.65, 0.25, 0.1]])
_REGULAR_PRIOR = 0.3
_ONE_RATE_PRIOR = 0.7

_RECENT_WEEKS = np.array([2, 4, 8, 15], np.uint32)  # how long ago a change may have been
_START_PRIOR = np.array([1, 0.012, 0.012, 0.02, 0.03])
SPANS = latest([WINDOW_WEEKS, *_RECENT_WEEKS])  # since each start

_BASE = 7 * WINDOW_WEEKS + 1  # visits and absences are packed into one number, which indexes a table
_BLOCK_ROWS = 512  # keeps the arrays in the processor's cache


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
    days, spans, rows = np.array([calendars.visited, calendars.counted]), len(SPANS), len(calendars.week)
    # The weeks since each start, and those before it. Phases are equally likely, so the latter can be moved up.
    pieces = np.concatenate([days[:, :, None] & SPANS[:, None], days[:, :, None] >> _RECENT_WEEKS[:, None]], axis=2)
    distinct, which = _distinct(pieces.reshape(2, 7, -1))
    since, until = np.split(which.reshape(2 * spans - 1, rows), [spans])
    blocks = [
        _weigh(distinct[..., start : start + _BLOCK_ROWS], with_rhythms=start <= since.max(initial=0))
        for start in range(0, distinct.shape[-1] or 1, _BLOCK_ROWS)
    ]
    evidence, regular, rhythms = (np.concatenate(parts) for parts in zip(*blocks, strict=True))

    before = _START_PRIOR[:, None] * np.concatenate([np.ones((1, rows)), evidence[until]])
    before[1:] *= on_any_weekday(pieces[1, :, spans:]) > 0  # nothing changed if nothing came before
    before /= (before * evidence[since]).sum(axis=0)
    is_regular = (before * regular[since]).sum(axis=0)
    rhythm = np.einsum("sn,snrd->nrd", before, rhythms[since]).transpose(1, 2, 0)
    return Posterior(is_regular, share(np.ascontiguousarray(rhythm), is_regular), before * evidence[since])


def _distinct(pieces: Masks) -> tuple[Masks, Ints]:
    """The different calendars along the last axis in the order in which they appear, and which of them each one is."""
    keys = dict(zip(WEEKDAYS, pieces[0].astype(np.uint64) << 32 | pieces[1], strict=True))
    first = pl.DataFrame(keys).with_row_index().select(pl.min("index").over(*keys))["index"].to_numpy()
    is_new = first == np.arange(len(first))
    return pieces[..., is_new], (is_new.cumsum() - 1)[first]


def _weigh(days: Masks, with_rhythms: bool) -> tuple[Floats, Floats, Floats]:
    """The likelihood of each calendar, the part of it that is regular, and that part by rhythm and weekday.

    Until then, axes are in the order stray rate, rhythm, weekday, calendar.
    """
    tables, (visited, counted), due = _likelihoods(), days, DUE[:, None, None]
    counts = count(visited & due) * (_BASE - 1) + np.bitwise_count(counted & due)
    if_off = tables.stray.take(counts[0], axis=1)
    if_due = tables.kept_over_stray.take(counts, axis=1)
    if_due *= _SHARES_RHYTHM * if_off[:, None]
    own_prior = _RHYTHM_PRIOR * _OWN_RHYTHM / _SHARES_RHYTHM
    weekday = if_due + (_OFF * if_off + np.einsum("erdn,r->edn", if_due, own_prior))[:, None]
    prior = _REGULAR_PRIOR * _STRAY_PRIOR[:, None, None] * _RHYTHM_PRIOR[:, None] / (1 - _OFF**7)
    joint = weekday.prod(axis=2) * prior  # by the rhythm that weekdays share
    all_off = (if_off.prod(axis=1)[:, None] * _OFF**7 * prior).sum(axis=(0, 1))
    regular = np.maximum(joint.sum(axis=(0, 1)) - all_off, 0)
    evidence = regular + (1 - _REGULAR_PRIOR) * _irregular(counts[0], tables.irregular)
    if not with_rhythms:
        return evidence, regular, np.empty((0, len(PERIOD), 7))
    others = np.divide(joint[:, :, None], weekday, out=weekday)
    rhythm = np.einsum("erdn,erdn->rdn", if_due, others)
    rhythm += np.einsum("erdn,edn->rdn", if_due, others.sum(axis=1)) * own_prior[:, None, None]
    return evidence, regular, np.ascontiguousarray(rhythm.transpose(2, 0, 1))


def _irregular(counts: Ints, table: Floats) -> Floats:
    workdays, weekend = counts[:5].sum(axis=0), counts[5:].sum(axis=0)
    one_rate: Floats = table[workdays + weekend]
    two_rates: Floats = table[workdays] * table[weekend]
    return _ONE_RATE_PRIOR * one_rate + (1 - _ONE_RATE_PRIOR) * two_rates
