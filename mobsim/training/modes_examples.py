"""From labelled recordings to the classifier's examples."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from mobsim.engine.diary import find_paths
from mobsim.engine.diary.modes.features import FEATURES, as_matrix, features_of
from mobsim.engine.diary.modes.knots import Knots, knots_of
from mobsim.engine.diary.modes.pieces import KnotSpans, cut_pieces, sparse_paths
from mobsim.engine.diary.modes.sequence import WALK
from mobsim.model.tables import LABEL_COLUMNS
from mobsim.model.vocabulary import TOLD_MODES, TRAVELS_LIKE
from mobsim.settings import Settings
from mobsim.support.compiled import Flags, Floats, Ints

# Other labels, such as a skateboard, are neither learnt nor scored.
_CLASSES = {mode: TOLD_MODES.index(TRAVELS_LIKE.get(mode, mode)) for mode in (*TOLD_MODES, *TRAVELS_LIKE)}
CLASS_OF = pl.col("mode").cast(pl.String).replace_strict(_CLASSES, default=-1, return_dtype=pl.Int64)
_LONGEST_WEIGHT_S = 3000.0
_UNSEEN_WALK_WEIGHT = 0.2  # in a silence, a ride covers the distance even if walking and waiting take more time


class ModeTimeline(NamedTuple):
    """From each instant until the next, the person travelled by that one of `TOLD_MODES`; -1 for none."""

    time_s: Floats
    label: Ints


class LabelledFixes(NamedTuple):
    """Fixes, and the modes that were truly used. If they are several people's, no two overlap in time."""

    fixes: pl.DataFrame
    timeline: ModeTimeline


class Examples(NamedTuple):
    """Rows of `FEATURES`, each with its index in `TOLD_MODES` and its weight."""

    rows: NDArray[np.float32]
    label: Ints
    weight: Floats
    is_sparse: Flags


def class_of(mode: str | None) -> int:
    """The index in `TOLD_MODES` that a label is learnt as, or -1."""
    return _CLASSES.get(mode or "", -1)


def timeline_of_fixes(fixes: pl.DataFrame) -> ModeTimeline:
    """From one person's `mode` column."""
    changes = fixes.select("tracked_at", label=CLASS_OF).filter(
        (pl.col("label").diff() != 0).fill_null(True) | (pl.int_range(pl.len()) == pl.len() - 1)
    )
    return ModeTimeline(changes["tracked_at"].dt.epoch("ms").to_numpy() / 1000, changes["label"].to_numpy())


def timeline_of_legs(legs: pl.DataFrame) -> ModeTimeline:
    """From one person's legs, in order."""
    time_s = legs.select(pl.col("started_at", "finished_at").dt.epoch("ms") / 1000).to_numpy().ravel()
    return ModeTimeline(time_s, legs.select(CLASS_OF, none=-1).to_numpy().ravel())


def examples_in(recording: LabelledFixes, settings: Settings) -> Examples:
    """The spans that the classifier is shown: the pieces of each path, and then the legs that they make."""
    paths, _, week = find_paths(recording.fixes.drop(LABEL_COLUMNS, strict=False), settings)
    if not len(week):
        return Examples(np.empty((0, len(FEATURES)), np.float32), np.empty(0, np.int64), np.empty(0), np.empty(0, bool))
    knots = knots_of(paths)
    pieces = cut_pieces(knots, week, sparse_paths(paths, settings.modes.max_interval_s))
    of_pieces = _examples(knots, pieces, recording.timeline)
    legs, heads = pieces.merged(of_pieces.label)
    was_joined = legs.changed_from(pieces, heads)
    of_legs = _examples(knots, legs, recording.timeline)
    both = joined([of_pieces, Examples._make(column[was_joined] for column in of_legs)])
    return Examples._make(column[both.label >= 0] for column in both)


def _examples(knots: Knots, spans: KnotSpans, timeline: ModeTimeline) -> Examples:
    """A span takes the label that holds for most of its time, and weighs more the longer it is."""
    features = features_of(knots, spans)
    by_mode = (timeline.label[:-1] == np.arange(len(TOLD_MODES))[:, None]) * np.diff(timeline.time_s)
    ends_s = knots.time_s[[spans.first, spans.last]]
    seconds = np.vstack([np.diff(np.interp(ends_s, timeline.time_s, [0, *row]), axis=0) for row in by_mode.cumsum(1)])
    labelled_s, unseen = seconds.sum(axis=0), features["silent_time"]
    seconds[WALK] *= 1 - (1 - _UNSEEN_WALK_WEIGHT) * unseen
    # A span with few fixes may well reach into the stays at its ends.
    is_clear = (seconds.max(axis=0) > seconds.sum(axis=0) / 2) & (
        labelled_s > features["duration_s"] * (0.5 - 0.4 * unseen)
    )
    weight = (np.minimum(labelled_s.clip(0), _LONGEST_WEIGHT_S) / _LONGEST_WEIGHT_S) ** 0.7
    return Examples(as_matrix(features), np.where(is_clear, seconds.argmax(axis=0), -1), weight, spans.is_sparse)


def joined(parts: Sequence[Examples]) -> Examples:
    """Several sets of examples as one."""
    return Examples(*map(np.concatenate, zip(*parts, strict=True)))
