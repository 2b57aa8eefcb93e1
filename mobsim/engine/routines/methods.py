"""The two methods, from calendars to regularity and the chance of each of next week's visits."""

import numpy as np

from mobsim.engine.routines import bayes, paper
from mobsim.engine.routines.blending import blend
from mobsim.engine.routines.calendars import Calendars, Sheet
from mobsim.engine.routines.candidates import Classification, TimeslotChoice
from mobsim.engine.routines.forecast import features_of, plain_rate
from mobsim.engine.routines.masks import count
from mobsim.engine.routines.models import PAPER_REGULARITY, REGULARITY, VISITS, RoutineModel
from mobsim.engine.routines.paper_features import share
from mobsim.engine.routines.periods import PERIOD, WAIT, Posterior, posterior_of
from mobsim.settings.routines import RoutineSettings
from mobsim.support.compiled import Floats, Ints


def classify(calendars: Calendars, rules: RoutineSettings) -> tuple[Classification, Posterior | None]:
    """Find each row's timeslots and their regularity by the method of `rules`. Only `bayes` gives a posterior."""
    if rules.method == "paper":
        found, features = paper.propose(calendars, rules)
        regularity = _regularity(PAPER_REGULARITY, found, features, rules)
        return Classification(found, regularity, share(found.hits, found.tries)), None
    posterior = posterior_of(calendars)
    found, features = bayes.propose(calendars, posterior, rules)
    regularity = _regularity(REGULARITY, found, features, rules)
    return Classification(found, regularity, bayes.probability_kept(found)), posterior


def _regularity(model: RoutineModel, found: TimeslotChoice, features: Floats, rules: RoutineSettings) -> Floats:
    regularity, has_candidate = np.zeros(len(features)), found.chosen.any(axis=0)
    regularity[has_candidate] = model.probability(features[has_candidate], rules)
    return regularity


def predict(
    first_blends: Floats,
    sheet: Sheet,
    cells: Ints,
    calendars: Calendars,
    finding: Classification,
    posterior: Posterior | None,
    rules: RoutineSettings,
) -> tuple[Floats, Floats]:
    """Return each week's `Blend`, and by weekday and row the probability of a visit next week."""
    regular = finding.regular_days(rules.min_regularity)
    if posterior:
        features = features_of(sheet, calendars, posterior, finding)
        modelled = VISITS.probability(features, rules)
        skips_weeks = (regular & (PERIOD[finding.candidates.rhythm] > 1)).any(axis=0)  # which no rate can tell
        return blend(first_blends, sheet, cells, modelled, np.where(skips_weeks, modelled, plain_rate(features)))
    # The paper stops at timeslots. They are taken at their word, and an irregular place at its share of days.
    anytime = share(count(calendars.visited).sum(axis=0), count(calendars.counted).sum(axis=0))
    on_time = regular * (WAIT[finding.candidates.rhythm] == 0) * finding.kept
    return np.zeros_like(first_blends), np.where(regular.any(axis=0), on_time, anytime).round(3)
