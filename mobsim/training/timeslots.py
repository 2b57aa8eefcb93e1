"""Fitting the models of routines."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from mobsim.engine.routines import bayes, paper
from mobsim.engine.routines.calendars import Calendars, Sheet, revisited_calendars, sheet_of
from mobsim.engine.routines.candidates import Classification
from mobsim.engine.routines.forecast import features_of
from mobsim.engine.routines.memory import days_away
from mobsim.engine.routines.models import PAPER_REGULARITY, REGULARITY, VISITS, RoutineModel
from mobsim.engine.routines.periods import posterior_of
from mobsim.engine.routines.visits import sightings_of
from mobsim.settings.routines import RoutineSettings
from mobsim.support import boosting
from mobsim.support.compiled import Flags, Floats, Ints
from mobsim.training.timeslots_lives import LabelledLife, simulate_life

Examples = tuple[Floats, Flags]


class ModelSize(NamedTuple):
    trees: int
    parameters: Mapping[str, Any]


PAPER_SIZE = ModelSize(1000, {"max_depth": 100, "lambda": 5})
SIZES = {
    REGULARITY: ModelSize(30, {"max_depth": 4, "lambda": 5, "eta": 0.3}),
    PAPER_REGULARITY: ModelSize(40, {"max_depth": 4, "lambda": 5, "eta": 0.3}),
    VISITS: ModelSize(36, {"max_depth": 5, "lambda": 20, "eta": 0.22, "min_child_weight": 20}),
}
# More of these can only speak for a class, or only against it. That keeps a model sane on unfamiliar lives.
_DIRECTION = {
    **dict.fromkeys(("posterior", "c_dpw", "hits", "expected", "due", "weekday_rate", "part_of_week_rate"), 1),
    **dict.fromkeys(("slow_rate", "fast_rate"), 1),
    **dict.fromkeys(("days_since_visit", "days_away"), -1),
}


def _rows(person: LabelledLife) -> tuple[Sheet, Ints, Calendars]:
    """A life as the engine would see it: its sheet, the cells that have a row, and those rows."""
    log, sightings = person.log, sightings_of(person.log)
    sheet = sheet_of(log, sightings, days_away(log.weeks, sightings), np.ones(len(log.weeks.earlier), bool))
    return sheet, *revisited_calendars(sheet)


def regularity_examples(people: Sequence[LabelledLife], rules: RoutineSettings) -> dict[RoutineModel, Examples]:
    """Every labelled place in every week in which it has a candidate timeslot."""
    parts: dict[RoutineModel, list[Examples]] = {REGULARITY: [], PAPER_REGULARITY: []}
    for person in people:
        sheet, cells, calendars = _rows(person)
        labels = person.labels[sheet.place_id[cells], calendars.week]
        proposals = bayes.propose(calendars, posterior_of(calendars), rules), paper.propose(calendars, rules)
        for examples, (found, features) in zip(parts.values(), proposals, strict=True):
            usable = found.chosen.any(axis=0) & (labels >= 0)
            examples.append((features[usable], labels[usable] > 0))
    return {model: _joined(examples, model) for model, examples in parts.items()}


def visit_examples(people: Sequence[LabelledLife], regularity: boosting.Classifier, rules: RoutineSettings) -> Examples:
    """Every followed place on every observed day, as seen from the week before."""
    parts = []
    for person in people:
        sheet, cells, calendars = _rows(person)
        posterior = posterior_of(calendars)
        found, features = bayes.propose(calendars, posterior, rules)
        finding = Classification(found, regularity.probabilities(features)[:, 1], bayes.probability_kept(found))
        has_next, came, is_observed = sheet.next_week(cells)
        rows = features_of(sheet, calendars, posterior, finding)[:, has_next]
        parts.append((rows[is_observed].astype(np.float32), came[is_observed]))
    return _joined(parts, VISITS)


def _joined(parts: Sequence[tuple[Any, Flags]], model: RoutineModel) -> Examples:
    rows, labels = zip((np.empty((0, len(model.features)), np.float32), np.empty(0, bool)), *parts, strict=True)
    return np.concatenate(rows), np.concatenate(labels)


def fit(model: RoutineModel, examples: Examples, size: ModelSize | None = None) -> bytes:
    rows, labels = examples
    trees, parameters = size or SIZES[model]
    directions = tuple(_DIRECTION.get(feature, 0) for feature in model.features)
    parameters = {**parameters, "monotone_constraints": str(directions)}
    return boosting.fit(rows, labels.astype(np.int64), model.features, model.classes, trees, parameters)


def fit_simulated(
    seed: int, count: int, rules: RoutineSettings, classifier_size: ModelSize | None = None
) -> dict[str, bytes]:
    """Fit the three models on `count` simulated people. Returns the content of each one's file, by name."""
    people = [simulate_life(seed, number) for number in range(count)]
    files = {
        model.file_name: fit(model, examples, classifier_size)
        for model, examples in regularity_examples(people, rules).items()
    }
    regularity = boosting.parse(files[REGULARITY.file_name])
    return files | {VISITS.file_name: fit(VISITS, visit_examples(people, regularity, rules))}
