"""The imputation estimator of Borusyak, Jaravel and Spiess (2024), with an interval that takes the person as the unit.

Without the intervention, a person's week would have been their own level plus that calendar week's. The controls give
the weeks' levels, and the weeks before a person's start give theirs. The effect is the mean of what is left over.

The estimate is a weighted sum of values, and the weights depend only on which weeks were observed. So all features
that are known in the same weeks are estimated together: `values` is always people x weeks x features, 0 where unseen.
"""

from typing import NamedTuple

import numpy as np

from mobsim.support.compiled import Flags, Floats

_ROUNDING = 1e-9
# What skewness adds to a margin, as a share of it. This is twice the first-order term of Johnson (1978), since a
# sample that lacks its share of a long tail also understates its skewness.
_SKEW_STRETCH = 2 * (2 * 1.96**2 + 1) / (6 * 1.96)


class Contrast(NamedTuple):
    """One entry for each feature. The bounds are NaN where too few people give no interval."""

    estimate: Floats
    low: Floats
    high: Floats
    counterfactual: Floats  # the mean of the same weeks without the effect
    people: int
    person_weeks: int


class _Uncertainty(NamedTuple):
    """What one side, the treated or the controls, adds to the error of an estimate."""

    variance: Floats
    third_moment: Floats
    freedom: float


class Controls:
    """Each calendar week's level, by least squares with a level for each control. With no controls, all are zero."""

    def __init__(self, values: Floats, seen: Flags) -> None:
        self.exist = len(seen) > 0
        comparable = seen.sum(axis=1) > 1
        values, self._seen = values[comparable], seen[comparable].astype(float)
        self._counts = self._seen.sum(axis=1, keepdims=True)
        normal = np.diag(self._seen.sum(axis=0)) - (self._seen / self._counts).T @ self._seen
        self._inverse = np.linalg.pinv(normal, rcond=_ROUNDING, hermitian=True)
        centred = self._seen[..., None] * (values - (values.sum(axis=1) / self._counts)[:, None])
        self.week_levels: Floats = self._inverse @ centred.sum(axis=0)
        own_mean = self._seen @ self.week_levels / self._counts
        self._residuals = centred - self._seen[..., None] * (self.week_levels - own_mean[:, None])
        # Two weeks compare only if a chain of controls joins them, as two waves of a study may not be joined.
        # The null space holds one constant for each set of joined weeks, so its projection marks those sets.
        same_set = np.eye(len(normal)) - self._inverse @ normal > 0.5 / max(1, len(normal))
        self.joined: Floats = (same_set | (not self.exist)).astype(float)

    def uncertainty(self, week_weights: Floats) -> _Uncertainty:
        """Of `week_weights @ week_levels`, which the estimate subtracts."""
        weights = self._centred(self._inverse @ week_weights)
        sizes = np.square(weights).sum(axis=1)
        leverage = ((weights @ self._inverse) * weights).sum(axis=1) / np.maximum(sizes, _ROUNDING**2)
        return _uncertainty(-np.einsum("pw,pwf->pf", weights, self._residuals), leverage, sizes)

    def _centred(self, by_week: Floats) -> Floats:
        centred: Floats = self._seen * (by_week - (self._seen @ by_week)[:, None] / self._counts)
        return centred


def contrast(values: Floats, target: Flags, baseline: Flags, controls: Controls) -> Contrast | None:
    """How far the `target` weeks lie above each person's `baseline` weeks, less the controls' change between them.

    None if nobody has both kinds of week.
    """
    baseline_counts = baseline @ controls.joined
    target = target & (baseline_counts > 0)
    if not (counted := target.any(axis=1)).any():
        return None
    values, target, baseline = values[counted], target[counted], baseline[counted]
    person_weeks = int(target.sum())
    weights = target - baseline * ((target / np.maximum(baseline_counts[counted], 1)) @ controls.joined)
    weights /= person_weeks
    parts = np.einsum("pw,pwf->pf", weights, values) - weights @ controls.week_levels
    estimate = parts.sum(axis=0)
    shares = target.sum(axis=1) / person_weeks
    sides = [_uncertainty(parts - shares[:, None] * estimate, shares, np.square(weights).sum(axis=1))]
    if controls.exist:
        sides.append(controls.uncertainty(weights.sum(axis=0)))
    below, above = _margins(sides)
    observed = np.einsum("pw,pwf->f", target.astype(float), values) / person_weeks
    # Rounding errors in a feature that never moves must not pass for an effect.
    tiny = _ROUNDING * np.abs(observed)
    estimate, low, high = (np.where(np.abs(x) <= tiny, 0.0, x) for x in (estimate, estimate - below, estimate + above))
    return Contrast(estimate, low, high, observed - estimate, len(values), person_weeks)


def _uncertainty(errors: Floats, leverage: Floats, sizes: Floats) -> _Uncertainty:
    """`errors` are people x features. `sizes` are the people's shares of the variance if all weeks were equally noisy.

    A person pulls the fit towards themselves by their leverage, which hides that much of their error (Bell and
    McCaffrey, 2002). People who weigh unequally count as fewer.
    """
    errors = errors / np.sqrt(np.maximum(1 - leverage, _ROUNDING))[:, None]
    if (sizes > _ROUNDING * sizes.max(initial=0)).sum() < 2:
        return _Uncertainty(np.full(errors.shape[1], np.nan), np.zeros(errors.shape[1]), 1.0)
    freedom = max(1.0, sizes.sum() ** 2 / np.square(sizes).sum() - 1)
    return _Uncertainty(np.square(errors).sum(axis=0), (errors * errors * errors).sum(axis=0), freedom)


def _margins(sides: list[_Uncertainty]) -> tuple[Floats, Floats]:
    """How far the 95% interval reaches below and above: Welch's, lengthened on the side of a long tail."""
    from scipy.special import stdtrit

    variance = np.sum([side.variance for side in sides], axis=0)
    divisor = np.where(variance > 0, variance, 1.0)
    freedom = 1 / np.maximum(sum(np.square(side.variance / divisor) / side.freedom for side in sides), _ROUNDING)
    margin = np.sqrt(variance) * stdtrit(freedom, 0.975)
    stretch = _SKEW_STRETCH * sum(side.third_moment for side in sides) / divisor**1.5
    return margin * (1 + np.maximum(-stretch, 0)), margin * (1 + np.maximum(stretch, 0))
