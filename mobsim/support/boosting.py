"""Boosted trees in XGBoost's JSON format: fitting, loading and evaluating them.

Importing xgboost takes over a second in every process, so only fitting does it. Saved trees are walked here.
"""

import json
from collections.abc import Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mobsim.support.compiled import Floats, Ints, kernel
from mobsim.support.errors import InputError

MAX_MODEL_BYTES = 200_000_000
_NODE_KEYS = ("left_children", "right_children", "split_indices", "default_left", "split_type", "split_conditions")
_BLOCK_ROWS = 1000  # walk each tree for this many rows in step, which the processor can overlap


class _Trees(NamedTuple):
    root: Ints
    depth: Ints
    output: Ints
    column: NDArray[np.uint32]  # each feature has two: one where missing is lowest, and one where it is highest
    threshold: NDArray[np.float32]  # a leaf's value
    children: NDArray[np.uint32]  # left and right of each node, in turn; a leaf is its own child


class Classifier(NamedTuple):
    features: tuple[str, ...]
    classes: tuple[str, ...]
    base_margin: Floats
    trees: _Trees

    def features_used(self, rounds: int | None = None) -> tuple[str, ...]:
        """The features up to the last one that all or the first `rounds` ask for."""
        root, column = self.trees.root, self.trees.column
        return self.features[: column[: np.append(root, len(column))[self._trees_in(rounds)]].max() // 2 + 1]

    def _trees_in(self, rounds: int | None) -> int:
        return len(self.trees.root[: rounds and rounds * len(set(self.trees.output.tolist()))])

    def probabilities(self, rows: NDArray[np.floating[Any]], rounds: int | None = None) -> Floats:
        """An (n, classes) array from an (n, features) one, in which NaN is missing, by all or the first `rounds`.

        With `rounds`, the columns of `features_used` are enough.
        """
        width = len(self.features_used(rounds))
        if rows.shape[1:] not in ((len(self.features),), rounds and (width,)):
            raise ValueError(f"expected rows of {len(self.features)} features, not the shape {rows.shape}")
        root, depth, output, column, threshold, children = self.trees
        root = root[: self._trees_in(rounds)]
        margins = np.repeat(self.base_margin[:, None], len(rows), axis=1)
        for start in range(0, len(rows), _BLOCK_ROWS):
            block = rows[start : start + _BLOCK_ROWS, :width].T.clip(-1e38, 1e38).astype(np.float32, copy=False)
            values, sums = np.empty((width, 2, block.shape[1]), np.float32), np.zeros((len(margins), block.shape[1]))
            np.fmax(block, -np.inf, out=values[:, 0])
            np.fmin(block, np.inf, out=values[:, 1])
            at = np.empty(block.shape[1], np.uint32)
            _add_leaves(root, depth, output, column, threshold, children, values.reshape(2 * width, -1), at, sums)
            margins[:, start : start + _BLOCK_ROWS] += sums
        odds = np.exp(margins - margins.max(axis=0))
        return np.ascontiguousarray((odds / sum(odds)).T)  # summed in one order, however many rows there are


def fit(
    rows: NDArray[np.floating[Any]],
    labels: Ints,
    features: Sequence[str],
    classes: Sequence[str],
    rounds: int,
    parameters: Mapping[str, Any],
    weights: Floats | None = None,
    start: bytes | None = None,
) -> bytes:
    """The content of a model file. `labels` index `classes`; `parameters` are XGBoost's.

    With `start`, an earlier result, the rounds are added to that model.
    """
    import xgboost

    objective: dict[str, Any] = {"objective": "binary:logistic"}
    if len(classes) > 2:
        objective = {"objective": "multi:softprob", "num_class": len(classes)}
    data = xgboost.DMatrix(rows, labels, weight=weights, feature_names=list(features))
    booster = xgboost.train(
        {"nthread": 1, **objective, **parameters}, data, rounds, xgb_model=bytearray(start) if start else None
    )
    booster.set_attr(classes=" ".join(classes))
    return bytes(booster.save_raw("json"))


@lru_cache(maxsize=8)
def load(path: Path, features: tuple[str, ...], classes: tuple[str, ...]) -> Classifier:
    """The model in a file, if it was fitted for just these features and classes. Read once per process."""
    advice = "Give a file that `mobsim train` wrote for this job, with this version of mobsim."
    try:
        if path.stat().st_size > MAX_MODEL_BYTES:
            raise InputError(f"{path}: larger than {MAX_MODEL_BYTES // 10**6} MB, the limit for a model. {advice}")
        model = parse(path.read_bytes())
    except OSError as error:
        raise InputError(f"{path}: cannot read the model: {error.strerror}. {advice}") from None
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError):
        raise InputError(f"{path}: not a mobsim model in XGBoost's JSON format. {advice}") from None
    if (model.features, model.classes) != (features, classes):
        raise InputError(f"{path}: the model was fitted for other features or classes. {advice}")
    return model


def parse(content: bytes) -> Classifier:
    """The model that `fit` returned."""
    learner = json.loads(content)["learner"]
    features, classes = tuple(learner["feature_names"]), tuple(learner["attributes"]["classes"].split())
    base = np.array(json.loads(learner["learner_model_param"]["base_score"]), float, ndmin=1)
    forest = learner["gradient_booster"]["model"]
    output = np.array(forest["tree_info"], np.int64)
    if learner["objective"]["name"] == "binary:logistic":  # one output, the second class against the first
        base, output = np.log([1 - base[0], base[0]]), output + 1
    elif learner["objective"]["name"] != "multi:softprob":
        raise ValueError("not a classifier")
    if output.shape != (len(forest["trees"]),) or not 0 <= output.min() <= output.max() < len(classes):
        raise ValueError("trees without a class")
    trees = _flatten(forest["trees"], output, len(features))
    return Classifier(features, classes, np.broadcast_to(base, len(classes)), trees)


def _flatten(trees: list[dict[str, Any]], output: Ints, features: int) -> _Trees:
    """All nodes in one array. Every index is checked here, as the kernel checks none."""
    sizes = [len(tree["left_children"]) for tree in trees]
    root = np.cumsum([0, *sizes[:-1]])
    left, right, feature, missing_goes_left, categorical, threshold = np.array(
        [[value for tree in trees for value in tree[key]] for key in _NODE_KEYS], float
    )
    node, start = np.arange(len(left)), np.repeat(root, sizes)
    is_leaf = left < 0
    children = np.where(is_leaf, node, start + np.array([left, right])).astype(np.int64)
    feature = np.where(is_leaf, 0, feature)
    descends = (children > node) & (children < start + np.repeat(sizes, sizes))
    plain = (feature >= 0) & (feature < features) & (categorical == 0) & np.isfinite(threshold)
    if min(sizes) == 0 or not ((descends | is_leaf) & plain).all():
        raise ValueError("broken trees")

    level, reached = np.zeros(len(node), np.int64), root
    while len(reached := np.unique(children[:, reached[~is_leaf[reached]]])):
        level[reached] = level.max() + 1
    return _Trees(
        root,
        np.maximum.reduceat(level, root),
        output,
        (2 * feature + (missing_goes_left == 0) * ~is_leaf).astype(np.uint32),
        threshold.astype(np.float32),
        children.T.ravel().astype(np.uint32),
    )


@kernel
def _add_leaves(
    root: Ints,
    depth: Ints,
    output: Ints,
    column: NDArray[np.uint32],
    threshold: NDArray[np.float32],
    children: NDArray[np.uint32],
    values: NDArray[np.float32],
    at: NDArray[np.uint32],
    margins: Floats,
) -> None:
    for tree in range(len(root)):
        top = root[tree]
        feature, limit, left, right = column[top], threshold[top], children[2 * top], children[2 * top + 1]
        for row in range(len(at)):  # all rows start at the same node, so this step takes several at once
            at[row] = right if values[feature, row] >= limit else left
        for _ in range(depth[tree] - 1):
            for row in range(len(at)):
                node = at[row]
                at[row] = children[np.uint32(node + node + (values[column[node], row] >= threshold[node]))]
        own = output[tree]
        for row in range(len(at)):
            margins[own, row] += threshold[at[row]]
