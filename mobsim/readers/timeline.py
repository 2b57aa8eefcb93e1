"""One person's rows as a timeline: rising time, believable dates, one device, one fix at a time."""

import time
from collections import Counter

import numpy as np
import polars as pl

from mobsim.model.tables import HAS_POSITION, LABEL_COLUMNS
from mobsim.model.weeks import DAY_US
from mobsim.readers import devices, spans, zones
from mobsim.readers.values import IMPOSSIBLE_DATE
from mobsim.settings import Settings
from mobsim.support.compiled import Flags, Ints
from mobsim.support.errors import InputError

_WEEK_US = 7 * DAY_US
_YEAR_US, _HALF_YEAR_US = 52 * _WEEK_US, 26 * _WEEK_US
_ROLLOVER_US = 1024 * _WEEK_US  # GPS counts weeks in ten bits
_LONE_FIXES = 3
_BURST_US = 600_000_000
_SLIGHT_SHARE = 0.05
_BRIEF_US, _BRIEF_SHARE = 3 * DAY_US, 0.2  # a clock that is wrong for longer is noticed
_LONE_AFTER = (_YEAR_US, 0.2), (_HALF_YEAR_US, _SLIGHT_SHARE)  # a silence, and the most that they are of the rest


def timeline(user_id: str, rows: pl.DataFrame, settings: Settings, dropped: Counter[str]) -> pl.DataFrame:
    """Sort, label and clean one person's parsed `rows`, given in the order of their files. Adds to `dropped`."""
    ordered = in_order(rows, settings, dropped=dropped)
    return ordered if "is_filled" in ordered else cleaned(user_id, ordered, settings, dropped)


def in_order(
    rows: pl.DataFrame, settings: Settings, zone: str | None = None, dropped: Counter[str] | None = None
) -> pl.DataFrame:
    """Labelled fixes in rising UTC, with the silences in the source's visits and journeys filled.

    Args:
        rows: One person's parsed rows, in the order of their files.
        settings: How to read them.
        zone: The person's zone, for local times if no row has a position.
        dropped: Counts what is left out. Only a source with visits and journeys is `cleaned` here.
    """
    rows, own_spans = zones.localised(rows, settings.time.zone, zone), None
    if "until" in rows:
        own_spans = rows.drop_nulls("until")
        rows = rows.drop_nulls(["latitude", "longitude"])
    if not rows["tracked_at"].is_sorted():
        rows = rows.sort("tracked_at")
    if own_spans is not None:
        rows = spans.labelled(rows, own_spans)
    if any(rows[name].count() for name in {"is_visit", "given_mps"}.intersection(rows.columns)):
        rows = cleaned("One person", rows, settings, Counter() if dropped is None else dropped)
        if own_spans is not None and "is_visit" in own_spans and len(rows):
            rows = spans.with_given_speeds(rows, own_spans)
        rows = spans.filled(rows)
    return rows


def cleaned(
    user_id: str,
    rows: pl.DataFrame,
    settings: Settings,
    dropped: Counter[str],
    past: devices.DeviceHistory = devices.NO_HISTORY,
) -> pl.DataFrame:
    """Drop fixes with an impossible date, from a device that is not with the person, or at a repeated time.

    Args:
        user_id: The person, for messages.
        rows: Their fixes, in rising time.
        settings: The section `reading` applies.
        dropped: Counts what is left out, by reason.
        past: What a store remembers of the devices in earlier weeks.
    """

    def keep(flags: Flags, reason: str) -> pl.DataFrame:
        if flags.all():
            return rows
        dropped[reason] += int((~flags).sum())
        return rows.filter(flags)

    rows = keep(has_believable_date(rows["tracked_at"].to_numpy(), settings), IMPOSSIBLE_DATE)
    if "device" in rows and (past.devices or settings.reading.device is not None or rows["device"].n_unique() > 1):
        rows = keep(devices.choose_devices(user_id, rows, settings, past).keep, "from another device")
    micros = rows["tracked_at"].to_numpy()
    if len(micros) and (weeks := (micros[-1] - micros[0]) // _WEEK_US) > settings.reading.max_weeks:
        raise InputError(f"The fixes of {user_id} span {weeks} weeks. Check their dates, or raise reading.max_weeks.")
    if (micros[1:] == micros[:-1]).any():
        rows = keep(_best_of_equal_times(rows), "repeated time")
    return rows


def has_believable_date(micros: Ints, settings: Settings) -> Flags:
    """Which of one person's rising times, in microseconds, do not come from a wrong clock."""
    is_believed = np.ones(len(micros), bool)
    if len(micros) and micros[-1] - micros[0] > _HALF_YEAR_US and np.diff(micros).max() > _HALF_YEAR_US:
        is_believed = _in_believed_era(micros, settings)
        for silence_us, share in () if settings.reading.keep_lone_fixes else _LONE_AFTER:
            is_believed[is_believed] = ~_is_lone(micros[is_believed], silence_us, share)
    return is_believed


def _is_lone(micros: Ints, silence_us: int, share: float) -> Flags:
    """Marks a few fixes, a burst or a few days with a wrong year that a silence parts from a far larger recording.

    A few fixes are at most this `share` of it.
    """
    steps = np.diff(micros, prepend=micros[0] - 2 * silence_us)
    firsts = np.flatnonzero(steps > silence_us)
    rows, sizes = np.diff(firsts, append=len(micros)), np.add.reduceat(steps > 0, firsts, dtype=int)  # less repeats
    spans_us = micros[firsts + rows - 1] - micros[firsts]
    is_burst = (spans_us <= _BURST_US) & (sizes < _SLIGHT_SHARE * sizes.max())
    is_brief = (spans_us <= _BRIEF_US) & (spans_us.max() > _WEEK_US) & (spans_us <= _BRIEF_SHARE * spans_us.max())
    longest = spans_us.argmax()
    for part in np.flatnonzero(is_brief):
        ends = micros[[firsts[part], firsts[part] + rows[part] - 1]]
        is_brief[part] = _fits_in_another_year(ends, micros[firsts[longest] :][: rows[longest]])
    is_small = is_burst | is_brief | ((sizes <= _LONE_FIXES) & (sizes <= share * sizes.max()))
    is_outside = np.logical_and.accumulate(is_small) | np.logical_and.accumulate(is_small[::-1])[::-1]
    return np.repeat(is_outside, rows)


def _fits_in_another_year(ends: Ints, recording: Ints) -> bool:
    """Whether a spell, moved by whole years, fills a hole in a recording or adjoins it. A true pilot seldom does."""
    instants = ends.astype("datetime64[us]")
    month = instants[0].astype("datetime64[M]")
    nearest = (recording[0] - ends[0]) // _YEAR_US
    years = nearest + np.arange(-1, (recording[-1] - recording[0]) // _YEAR_US + 3)
    first, last = (month + (12 * years).astype("timedelta64[M]") + (instants - month)[:, None]).astype(np.int64)
    is_beside = (last > recording[0] - _WEEK_US) & (first < recording[-1] + _WEEK_US)
    return bool((is_beside & (recording.searchsorted(first) == recording.searchsorted(last, "right"))).any())


def _in_believed_era(micros: Ints, settings: Settings) -> Flags:
    """Cuts times into eras at silences of over a year, and judges each era by the others."""
    firsts = np.flatnonzero(np.diff(micros, prepend=micros[0] - 2 * _YEAR_US) > _YEAR_US)
    sizes = np.diff(firsts, append=len(micros))
    starts, ends = micros[firsts], micros[firsts + sizes - 1]
    is_believed = starts <= max(time.time() * 1e6, starts[sizes.argmax()])
    for era in range(len(firsts)):
        meets = (starts[era] + _ROLLOVER_US <= ends + _YEAR_US) & (ends[era] + _ROLLOVER_US >= starts - _YEAR_US)
        if (meets & is_believed)[era + 1 :].any():
            is_believed[era] = False
    believed = np.flatnonzero(is_believed)
    silences = starts[believed[1:]] - ends[believed[:-1]]
    group = np.cumsum([0, *(silences > settings.reading.max_silence_years * _YEAR_US)])
    totals = np.bincount(group, sizes[believed])
    is_believed[believed[group != len(totals) - 1 - totals[::-1].argmax()]] = False  # of equals, the latest
    return np.repeat(is_believed, sizes)


def _best_of_equal_times(rows: pl.DataFrame) -> Flags:
    """Of fixes that share a time, the most accurate, then a span's start, then the least out of the way."""
    at = pl.col("tracked_at")
    is_shared = at.eq_missing(at.shift(1)) | at.eq_missing(at.shift(-1))
    moves = (pl.col("latitude").diff() != 0) | (pl.col("longitude").diff() != 0)
    is_disputed = at.is_in(at.filter((at == at.shift(1)) & moves).implode())  # a mere repeat is as good as one row
    detour = pl.lit(0.0)
    for axis in ("latitude", "longitude"):
        certain = pl.when(~is_disputed & HAS_POSITION).then(axis)
        for neighbour in (certain.forward_fill(), certain.backward_fill()):
            detour += (pl.col(axis) - neighbour).pow(2).fill_null(0)
    marked = rows.with_row_index().with_columns(is_shared=is_shared, detour=detour, nowhere=~HAS_POSITION)
    order = ["tracked_at", "nowhere", "accuracy_m", "until", "detour", "latitude", "longitude", *LABEL_COLUMNS]
    rivals = marked.filter("is_shared").sort([name for name in order if name in marked], nulls_last=True)
    keep = np.ones(len(rows), bool)
    keep[rivals.filter(at == at.shift(1))["index"].to_numpy()] = False
    return keep
