"""From labelled fixes to the classifier's examples, and to its score."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from mobsim.engine import find_paths
from mobsim.engine.diary.modes.features import FEATURES, describe
from mobsim.engine.diary.modes.knots import Knots, thin
from mobsim.engine.diary.modes.pieces import Spans, cut_pieces
from mobsim.engine.diary.modes.sequence import CLASSES
from mobsim.engine.diary.paths import Paths
from mobsim.settings import Settings
from mobsim.support.compiled import Floats, Ints

# Other labels, such as a boat, are neither learnt nor scored.
_KINDRED = {"ebike": "bike", "ecar": "car", "subway": "train"}
CLASS_OF = (
    pl.col("mode")
    .cast(pl.String)
    .replace(_KINDRED)
    .replace_strict(CLASSES, range(len(CLASSES)), default=-1, return_dtype=pl.Int64)
)
_LONGEST_WEIGHT_S = 1800.0


class Travel(NamedTuple):
    """Paths as the engine finds them."""

    paths: Paths
    week: Ints
    label: Ints  # of each point, in `CLASSES`; -1 for none


class Examples(NamedTuple):
    rows: Floats
    label: Ints
    weight: Floats


def travel_in(fixes: pl.DataFrame, settings: Settings) -> Travel:
    paths, row, week = find_paths(fixes, settings)
    return Travel(paths, week, np.append(fixes.select(CLASS_OF).to_series().to_numpy(), -1)[row])


def examples_in(travel: Travel) -> Examples:
    """The spans that the classifier is shown: the pieces of each path, and then the legs that they make."""
    if not len(travel.label):
        return Examples(np.empty((0, len(FEATURES))), travel.label, np.empty(0))
    knots = thin(travel.paths)
    pieces = cut_pieces(knots, travel.week)
    of_pieces = _examples(knots, pieces, travel.label)
    legs, heads = pieces.merged(of_pieces.label)
    was_joined = legs.changed_from(pieces, heads)
    of_legs = _examples(knots, legs, travel.label)
    both = joined([of_pieces, Examples(*(column[was_joined] for column in of_legs))])  # type: ignore[arg-type]
    return Examples(*(column[both.label >= 0] for column in both))  # type: ignore[arg-type]


def _examples(knots: Knots, spans: Spans, label: Ints) -> Examples:
    """A span takes the label that holds for most of its time, and weighs more the longer it is."""
    step_s = np.diff(knots.time_s, append=0)
    step_s[knots.offsets[1:] - 1] = 0
    has_label = label[knots.row, None] == np.arange(len(CLASSES))
    seconds = np.add.reduceat(has_label * step_s[:, None], spans.first)
    most_s, duration_s = seconds.max(axis=1), knots.time_s[spans.last] - knots.time_s[spans.first]
    weight = (np.minimum(most_s, _LONGEST_WEIGHT_S) / _LONGEST_WEIGHT_S) ** 0.7
    return Examples(describe(knots, spans), np.where(most_s > duration_s / 2, seconds.argmax(axis=1), -1), weight)


def joined(parts: Sequence[Examples]) -> Examples:
    return Examples(*map(np.concatenate, zip(*parts, strict=True)))
