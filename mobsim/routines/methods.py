"""The two methods, from calendars to regularity and the chance of each of next week's visits."""

import numpy as np

from mobsim.compiled import Floats
from mobsim.routines import bayes, paper
from mobsim.routines.calendars import Calendars, Sheet
from mobsim.routines.candidates import Candidates, Finding
from mobsim.routines.forecast import features_of
from mobsim.routines.measures import share
from mobsim.routines.models import PAPER_REGULARITY, REGULARITY, VISITS, Model
from mobsim.routines.periods import WAIT, Posterior, weigh
from mobsim.settings.routines import Routines


def classify(calendars: Calendars, rules: Routines) -> tuple[Finding, Posterior | None]:
    if rules.method == "paper":
        found, features = paper.propose(calendars, rules)
        regularity = _regularity(PAPER_REGULARITY, found, features, rules)
        return Finding(found, regularity, share(found.hits, found.tries)), None
    posterior = weigh(calendars)
    found, features = bayes.propose(calendars, posterior, rules)
    return Finding(found, _regularity(REGULARITY, found, features, rules), bayes.chance_kept(found)), posterior


def _regularity(model: Model, found: Candidates, features: Floats, rules: Routines) -> Floats:
    regularity, has_candidate = np.zeros(len(features)), found.chosen.any(axis=0)
    regularity[has_candidate] = model.chance(features[has_candidate], rules)
    return regularity


def predict(
    sheet: Sheet, calendars: Calendars, finding: Finding, posterior: Posterior | None, rules: Routines
) -> Floats:
    """By weekday and row, the chance of a visit in the coming week."""
    if posterior:
        return VISITS.chance(features_of(sheet, calendars, posterior, finding), rules)
    # The paper stops at timeslots. They are taken at their word, and an irregular place at its share of days.
    regular = finding.regular_days(rules.min_regularity)
    anytime = share(calendars.visited.sum(axis=(0, 2)), calendars.counted.sum(axis=(0, 2)))
    on_time = regular * (WAIT[finding.candidates.rhythm] == 0) * finding.kept
    return np.where(regular.any(axis=0), on_time, anytime).round(3)
