"""The columns of finished legs that concern their mode: its name, its probability, and the reason in words."""

from collections.abc import Sequence
from functools import lru_cache, reduce

import numpy as np
import polars as pl

from mobsim.engine.diary.modes.splitting import (
    BY_JOURNEY,
    BY_MAP,
    BY_MEMORY,
    BY_MOVEMENT,
    LIMITS_MPS,
    PLANE,
    Guesses,
    coarse_modes,
)
from mobsim.engine.diary.paths import LegSpans
from mobsim.model.vocabulary import MAX_SPEED_MPS, MODES
from mobsim.support.compiled import Floats, Ints

_UNKNOWN = MODES.index("unknown")
_MAX_SPEEDS_MPS = np.array([MAX_SPEED_MPS[mode] for mode in MODES])
_TEMPERATURE = 1.15  # real travel is less tidy than generated trips, so the classifier is too sure of itself
_KMH_PER_MPS = 3.6

_BY_SPEED_LIMIT = -1
_LIKE = {"walk": "a walk", "bike": "cycling", "plane": "a flight"}
_ENDINGS = {
    BY_MOVEMENT: ", which is most like {}.",
    BY_MAP: ". The lines and stops on the map make it {}.",
    BY_MEMORY: ". A close call: this person's earlier rides make it {}.",
    BY_JOURNEY: ". A close call: the rest of the journey makes it {}.",
    _BY_SPEED_LIMIT: ". That is too fast for the mode that it looks like, which leaves {}.",
}
_FASTEST_UNAIDED_KMH = 30


def mode_columns(
    guesses: Guesses,
    legs: LegSpans,
    point_labels: Ints | None,
    words: Sequence[str],
    distance_m: Floats,
    duration_s: Floats,
) -> pl.DataFrame:
    """`mode`, `mode_probability`, `mode_probabilities` and `mode_reason` of each leg.

    A mode that cannot reach the leg's mean speed is ruled out, unless the source labels the leg.

    Args:
        guesses: From `split_by_mode`.
        legs: Its spans, or those that the source's labels made of them.
        point_labels: The label of each point of the paths, negative for none; None if the source has no labels.
        words: What `legs.mode` indexes. They begin with `MODES`.
        distance_m: The final length of each leg.
        duration_s: Its final duration.
    """
    guess = np.searchsorted(guesses.spans.first, legs.first, "right") - 1
    is_labelled = np.zeros(len(guess), bool)
    if point_labels is not None:
        is_labelled = np.maximum.reduceat(point_labels, legs.first) >= 0
    speed_mps, is_sparse = distance_m / np.maximum(duration_s, 1e-3), guesses.is_sparse[guess]

    odds = guesses.probabilities[guess] ** (1 / _TEMPERATURE) * (speed_mps[:, None] <= LIMITS_MPS)
    is_impossible = reduce(np.maximum, odds.T) < 1e-25  # such as a short leg at the speed of a plane
    probabilities = odds / np.maximum(odds.sum(axis=1, keepdims=True), 1e-25)
    modes, (coarse, coarse_probability) = guesses.spans.mode[guess], coarse_modes(probabilities)
    is_too_fast = speed_mps > _MAX_SPEEDS_MPS[modes]
    modes = np.where(is_sparse, coarse, np.where(is_too_fast, probabilities.argmax(axis=1), modes))
    modes[is_impossible] = _UNKNOWN
    probability = np.where(is_sparse, coarse_probability, probabilities[np.arange(len(modes)), modes.clip(max=PLANE)])
    probability[modes == _UNKNOWN] = np.nan

    settled_by = np.where(is_too_fast, _BY_SPEED_LIMIT, guesses.settled_by[guess])
    mean_kmh = np.rint(_KMH_PER_MPS * speed_mps)
    top_kmh = np.maximum(np.rint(_KMH_PER_MPS * guesses.top_speed_mps[guess]), mean_kmh)
    facts = modes, is_sparse, settled_by, mean_kmh, top_kmh, guesses.halts[guess], guesses.unseen_share[guess] > 0.5
    return pl.select(
        mode=pl.Series(words, dtype=pl.String).gather(np.where(is_labelled, legs.mode, modes)),
        mode_probability=pl.Series(np.where(is_labelled, 1, probability.round(4)), nan_to_null=True),
        mode_probabilities=pl.when(pl.Series(~is_labelled & (modes != _UNKNOWN))).then(
            pl.Series(probabilities.round(4).astype(np.float32)).arr.to_list()
        ),
        mode_reason=pl.when(pl.Series(is_labelled))
        .then(pl.lit("The source says so."))
        .otherwise(_reasons(np.array(facts, np.int64))),
    )


def _reasons(facts: Ints) -> pl.Series:
    """The sentence for each column of `_reason`'s arguments. Many legs have the same."""
    distinct, which = np.unique(pl.DataFrame(facts, orient="col").hash_rows().to_numpy(), return_inverse=True)
    examples = np.empty(len(distinct), np.int64)
    examples[which] = np.arange(len(which))
    return pl.Series(map(_reason, *facts[:, examples].tolist()), dtype=pl.String).gather(which)


@lru_cache(maxsize=4096)
def _reason(
    code: int, is_sparse: bool, settled_by: int, mean_kmh: int, top_kmh: int, halts: int, is_mostly_unseen: bool
) -> str:
    mode, seen = MODES[code], f"{mean_kmh} km/h on average"
    if is_sparse:
        seen = "About " + seen
    elif is_mostly_unseen:
        seen += ", with few fixes on the way"
    else:
        seen += f", up to {top_kmh}, with {halts or 'no'} halt{'s' * (halts > 1)}"
    if mode == "unknown":
        return seen + ". The fixes cannot tell the mode."
    if mode != "motorised":
        return seen + _ENDINGS[settled_by].format(_LIKE.get(mode, f"a {mode}"))
    if mean_kmh > _FASTEST_UNAIDED_KMH:
        return seen + ". That takes a motor, but too few fixes show which vehicle."
    return seen + ", with any waits. Such a trip is mostly motorised, but too few fixes show whether this one was."
