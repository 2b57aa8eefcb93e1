"""Alarms on GeoLife's recordings, which have no truth: how many there are, and a map of each to judge it by.

python -m tests.benchmarks.geolife_changes FOLDER [PICTURE.png]
"""

import math
import sys
from collections import Counter
from pathlib import Path

from mobsim.readers import open_recording
from mobsim.settings import Settings
from tests.benchmarks.change_cases import Case, cached, frames_of

_SHOWN_WEEKS = 10
_COLUMNS = 6


def read_people(folder):
    def make():
        batches = open_recording([folder], Settings()).batches
        return [Case(name, [], own) for one in batches for name, own in frames_of(one.load().fixes, Settings()).items()]

    return cached(f"geolife {folder}", make)


def draw(axes, case, week, change):
    """Time by place: blue before the onset, red up to the alarm, and rings after it, which the detector never saw."""
    weeks = [frame.week for frame in case.frames if frame.week.visited]
    periods = (
        ([one for one in weeks if one.label < change.onset_week][-_SHOWN_WEEKS:], {"c": "tab:blue", "alpha": 0.5}),
        ([one for one in weeks if change.onset_week <= one.label <= change.week], {"c": "tab:red", "alpha": 0.5}),
        ([one for one in weeks if one.number > week][:_SHOWN_WEEKS], {"facecolors": "none", "edgecolors": "black"}),
    )
    places = {visit.place.id: visit.place for one in weeks for visit in one.visited}
    named = [places[row.place_id] for row in change.evidence if row.place_id is not None]
    centre = named[0] if named else max(periods[0][0][-1].visited, key=lambda visit: visit.duration_s).place

    def km(place):
        east = (place.longitude - centre.longitude) * math.cos(math.radians(centre.latitude))
        return 111.2 * east, 111.2 * (place.latitude - centre.latitude)

    for period, style in periods:
        hours = Counter()
        for visit in (visit for one in period for visit in one.visited):
            hours[visit.place.id] += visit.duration_s / 3600 / len(period)
        if hours:
            axes.scatter(
                *zip(*(km(places[one]) for one in hours), strict=True), [6 * h for h in hours.values()], **style
            )
    reach = max(2, *(1.5 * math.hypot(*km(place)) for place in named)) if named else 12
    axes.set(xlim=(-reach, reach), ylim=(-reach, reach), title=f"{case.name} {change.onset_week} {change.kind}")


if __name__ == "__main__":
    people = read_people(Path(sys.argv[1]))
    weeks = sum(bool(frame.week.visited) for case in people for frame in case.frames)
    alarms = [(case, *alarm) for case in people for alarm in case.alarms("adaptive")]
    lasting = [alarm for alarm in alarms if alarm[2].kind != "holiday"]
    for case, _, change in lasting:
        print(case.name, change.onset_week, change.week, change.explanation)
    print(dict(Counter(change.kind for *_, change in alarms)))
    print(f"{len(lasting)} alarms other than holidays in {weeks} recorded weeks: {len(lasting) / weeks:.1%}")
    if sys.argv[2:]:
        import matplotlib.pyplot as plt

        rows = math.ceil(len(lasting) / _COLUMNS)
        figure, grid = plt.subplots(rows, _COLUMNS, figsize=(3.2 * _COLUMNS, 3 * rows), layout="constrained")
        for axes, alarm in zip(grid.flat, lasting, strict=False):
            draw(axes, *alarm)
        figure.savefig(sys.argv[2], dpi=80)
