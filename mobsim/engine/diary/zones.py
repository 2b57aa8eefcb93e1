"""A person's weeks, each in the time zone where they spent most of it."""

from collections import Counter
from collections.abc import Iterator
from datetime import timedelta

import numpy as np

from mobsim.model.geodesy import zone_at
from mobsim.model.weeks import LocalWeek, week_at, week_from
from mobsim.support.compiled import Floats

# A week's start, and the instants that vote. They lie in its first 141 hours, as no change of zone makes it shorter.
_VOTES_S = np.array([0, *np.linspace(9, 141, 7)]) * 3600
_WITNESSES = 5


def local_weeks(
    time_s: Floats, latitude: Floats, longitude: Floats, fixed_zone: str | None, last: LocalWeek | None
) -> Iterator[LocalWeek]:
    """One person's weeks, without end. Each starts where the one before finished, and depends on no later fix.

    Args:
        time_s: The times of their fixes, rising.
        latitude: Of each fix.
        longitude: Of each fix.
        fixed_zone: The zone of all weeks, if the settings give one.
        last: The week before the first to give. Without it, the first is that of the first fix.
    """

    def zone_around(row: int, start: int, stop: int) -> str:
        """The commonest zone of the few fixes up to a row, so that no stray one decides."""
        first = max(start, row + 1 - _WITNESSES)
        rows = range(first, min(first + _WITNESSES, stop))
        return Counter(zone_at(latitude[i], longitude[i]) for i in rows).most_common(1)[0][0]

    def zone_from(week_start: float, zone: str) -> str:
        if fixed_zone:
            return fixed_zone
        start, *ends = time_s.searchsorted(week_start + _VOTES_S).tolist()
        if ends[-1] - start < 3:
            return zone
        rows, abroad = [end - 1 for end in ends if end > start], []
        for seen, row in enumerate(rows, 1):
            if zone_at(latitude[row], longitude[row]) != zone:
                abroad.append(row)
            elif 2 * (seen - len(abroad)) >= len(rows):
                return zone  # no other can get more votes
        votes = Counter({zone: len(rows) - len(abroad)})
        votes.update(zone_around(row, start, ends[-1]) for row in abroad)
        return votes.most_common(1)[0][0]

    if last is None:
        last = week_at(time_s[0], fixed_zone or zone_at(latitude[0], longitude[0]))
        last = week_at(time_s[0], fixed_zone or zone_around(0, 0, int(time_s.searchsorted(last.end))))
        voted = week_from(last.dates[0], zone_from(last.start, last.zone))
        last = voted if voted.start <= time_s[0] else week_from(last.dates[0], voted.zone, last.start)
        yield last
    while True:
        last = week_from(last.dates[0] + timedelta(weeks=1), zone_from(last.end, last.zone), last.end)
        yield last
