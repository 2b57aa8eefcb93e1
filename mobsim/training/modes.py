"""Fitting the mode classifier, and testing it on people or days that it has not seen."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from datetime import timedelta
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
import polars as pl
from numpy.random import Generator

from mobsim.engine.diary.modes import selected_model
from mobsim.engine.diary.modes.features import FEATURES, OUTLINE
from mobsim.engine.diary.modes.splitting import OUTLINE_ROUNDS
from mobsim.model.sources import Source
from mobsim.model.tables import HAS_POSITION
from mobsim.model.vocabulary import TOLD_MODES
from mobsim.settings import Settings
from mobsim.support import boosting
from mobsim.support.errors import InputError
from mobsim.training.modes_corrections import with_corrected_modes
from mobsim.training.modes_examples import (
    CLASS_OF,
    Examples,
    LabelledFixes,
    ModeTimeline,
    examples_in,
    joined,
    timeline_of_fixes,
)
from mobsim.training.modes_phones import degraded
from mobsim.training.modes_score import outcomes
from mobsim.training.modes_trips import (
    TRIPS_PER_MADE_UP_PERSON,
    TRIPS_PER_SIMULATED_PERSON,
    made_up_person,
    simulated_person,
)

Split = Literal["person", "day"]

_ROUNDS = 50
_PARAMETERS = {
    "eta": 0.22,
    "max_depth": 6,
    "max_leaves": 28,
    "grow_policy": "lossguide",
    "max_bin": 64,
    "colsample_bynode": 0.35,  # no one feature is relied on, as any may be off in a real recording
    "subsample": 0.8,
    "min_child_weight": 2,
}
_OUTLINE_PARAMETERS = {"eta": 0.5, "max_depth": 5, "colsample_bynode": 0.8, "subsample": 1}
_DENSE_OUTLINE_WEIGHT = 0.1
_DEGRADED_COPIES = 5
_SIMULATED_SHARE = 0.25
_CHUNK_TRIPS = 400


class Recipe(NamedTuple):
    """The options of `mobsim train modes`."""

    seed: int
    trips: int  # made-up and simulated
    recorded_share: float  # of the weight of all examples
    split: Split
    folds: int


class Trained(NamedTuple):
    """A model file's content, and how well such models did on recordings that they had not seen."""

    model: bytes
    split: Split
    groups: int  # people or days with labels
    held_out: pl.DataFrame | None  # `outcomes` with a `group`, each from a model that never saw that group
    before: pl.DataFrame | None  # the same from the model that the settings select


def train_modes(source: Source | None, recipe: Recipe, settings: Settings, step: Callable[[int], None]) -> Trained:
    """Fit on generated trips, the source's labelled fixes and the legs that `settings.corrections` name.

    Args:
        source: Labelled recordings, if any.
        recipe: How to fit and test.
        settings: The engine's settings.
        step: Is told of `recipe.folds + 3` steps.
    """
    generating, degrading, dealing = np.random.default_rng(recipe.seed).spawn(3)
    split = recipe.split
    recorded: dict[str, list[Examples]] = {}
    if source:
        if recipe.folds:
            selected_model(settings)  # it is compared with at the end; a bad file must not cost the fit
        if sum(len(batch.user_ids) for batch in source.batches) == 1:
            split = "day"
        for group, fixes in _groups(source, split, settings):
            copies = [fixes, *(degraded(degrading, fixes) for _ in range(_DEGRADED_COPIES))]
            timeline = timeline_of_fixes(fixes)
            parts = [examples_in(LabelledFixes(copy, timeline), settings) for copy in copies]
            recorded.setdefault(group, []).extend(parts)
        if not any(len(part.label) for parts in recorded.values() for part in parts):
            raise InputError(
                "The recordings hold no travel with a mode to learn from. Give GeoLife folders with labels.txt, "
                f"a `mode` column with any of {', '.join(TOLD_MODES)}, or --corrections with modes."
            )
    step(1)
    generated = joined(list(_generated(generating, recipe.trips)))
    step(1)

    def fit_without(groups: Sequence[str]) -> bytes:
        parts = [part for group, parts in recorded.items() if group not in groups for part in parts]
        content = _fit(generated, parts, recipe)
        step(1)
        return content

    model = fit_without(())
    if not source or not recipe.folds:
        return Trained(model, split, len(recorded), None, None)
    order = dealing.permutation(sorted(recorded)).tolist()
    with tempfile.TemporaryDirectory(prefix="mobsim-") as folder:
        unseen: dict[str, Settings] = {}
        for fold in range(min(recipe.folds, len(order))):
            path, groups = Path(folder, f"{fold}.json"), order[fold :: recipe.folds]
            path.write_bytes(fit_without(groups))
            unseen |= dict.fromkeys(groups, settings.updated({"modes": {"model": path}}))
        held_out, before = [], []
        for group, fixes in _groups(source, split, settings):
            held_out.append(outcomes(fixes, unseen[group]).with_columns(group=pl.lit(group)))
            before.append(outcomes(fixes, settings).with_columns(group=pl.lit(group)))
    return Trained(model, split, len(recorded), pl.concat(held_out), pl.concat(before))


def _groups(source: Source, split: Split, settings: Settings) -> Iterator[tuple[str, pl.DataFrame]]:
    """Each labelled person, or day of one, with the name of the group that is held out together."""
    # By the sun, so that phones that travel together agree on the day.
    date = (pl.col("tracked_at") + pl.duration(minutes=4 * pl.col("longitude").cast(pl.Int64))).dt.date()
    group = date.cast(pl.String) if split == "day" else pl.col("user_id")
    for batch in source.batches:
        for fixes in batch.load().fixes.filter(HAS_POSITION).partition_by("user_id"):
            for part in with_corrected_modes(fixes, settings).with_columns(group=group).partition_by("group"):
                if part.select((CLASS_OF >= 0).any()).item():
                    yield part["group"][0], part.drop("group")


def _generated(rng: Generator, trips: int) -> Iterator[Examples]:
    settings = Settings().updated({"time": {"zone": "UTC"}})
    for done in range(0, trips, _CHUNK_TRIPS):
        count = min(_CHUNK_TRIPS, trips - done)
        people = [simulated_person(rng) for _ in range(round(count * _SIMULATED_SHARE / TRIPS_PER_SIMULATED_PERSON))]
        for _ in range(round(count * (1 - _SIMULATED_SHARE) / TRIPS_PER_MADE_UP_PERSON)):
            people += made_up_person(rng)
        yield examples_in(_one_after_another(people), settings)


def _one_after_another(people: Sequence[LabelledFixes]) -> LabelledFixes:
    """People who each live the same week as one recording, so that the engine takes them in one batch."""
    fixes, times_s = [], []
    for number, person in enumerate(people):
        later = timedelta(weeks=2 * number)
        fixes.append(person.fixes.with_columns(pl.col("tracked_at") + later, user_id=pl.lit(f"{number:05}")))
        times_s.append(person.timeline.time_s + later.total_seconds())
    labels = [person.timeline.label for person in people]
    return LabelledFixes(pl.concat(fixes), ModeTimeline(np.concatenate(times_s), np.concatenate(labels)))


def _fit(generated: Examples, recorded: Sequence[Examples], recipe: Recipe) -> bytes:
    examples = generated
    if total := sum(part.weight.sum() for part in recorded):
        scale = generated.weight.sum() / total * recipe.recorded_share / (1 - recipe.recorded_share)
        examples = joined([generated, *(part._replace(weight=part.weight * scale) for part in recorded)])
    parameters = {**_PARAMETERS, "seed": recipe.seed % 2**31}
    rows, label, weight, is_sparse = examples
    outlines = np.where(np.isin(FEATURES, OUTLINE), rows, np.nan)
    outline_weight = weight * np.where(is_sparse, 1, _DENSE_OUTLINE_WEIGHT)
    start = boosting.fit(
        outlines, label, FEATURES, TOLD_MODES, OUTLINE_ROUNDS, parameters | _OUTLINE_PARAMETERS, outline_weight
    )
    dense = ~is_sparse
    return boosting.fit(rows[dense], label[dense], FEATURES, TOLD_MODES, _ROUNDS, parameters, weight[dense], start)
