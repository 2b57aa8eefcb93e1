"""The two features of Grüner and others (2020).

Arguments have the weekday as their first axis. `tries` counts the observed days on which a timeslot's period and
phase fall, `hits` those with a visit, and `chosen` marks the timeslot's weekdays. Shares stand in for the paper's
counts: they are the same if every day was observed, and an unobserved day then counts as neither visit nor absence.
"""

import numpy as np

from mobsim.support.compiled import Flags, Floats, Ints


def share(part: Floats | Ints, whole: Floats | Ints) -> Floats:
    """`part / whole`, and 0 where there is no whole."""
    return part / np.where(whole > 0, whole, 1)


def cv_vpd(hits: Ints, tries: Ints, chosen: Flags) -> Floats:
    """Visits per day: the population deviation between the weekdays over their mean, at most 1."""
    mean = c_dpw(hits, tries, chosen)
    variance = share((chosen * (share(hits, tries) - mean) ** 2).sum(axis=0), chosen.sum(axis=0))
    return np.where(mean > 0, np.minimum(share(np.sqrt(variance), mean), 1), 1)


def c_dpw(hits: Ints, tries: Ints, chosen: Flags) -> Floats:
    """Days per week: the mean number of the weekdays that are visited in a due week, over their number."""
    return share((chosen * share(hits, tries)).sum(axis=0), chosen.sum(axis=0))
