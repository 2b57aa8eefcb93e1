"""Step 1: cut one person's week of fixes into stays, moves and gaps."""

from typing import NamedTuple

from mobsim.engine.diary.gaps import find_gaps
from mobsim.engine.diary.habit import Limits, learn, limits_of
from mobsim.engine.diary.labels import Labels
from mobsim.engine.diary.moves import Moves, find_moves
from mobsim.engine.diary.noise import RawFixes, clean
from mobsim.engine.diary.poi import find_visits
from mobsim.engine.diary.state import LastSeen, Position, TrackState
from mobsim.engine.diary.stays import find_stays
from mobsim.model.frames.spans import Gap
from mobsim.model.geodesy import to_degrees
from mobsim.model.weeks import LocalWeek
from mobsim.settings import Settings


class BatchFixes(NamedTuple):
    raw: RawFixes
    purposes: Labels | None
    place_names: Labels | None


class FoundStay(NamedTuple):
    started_at: float
    finished_at: float
    xyz: Position
    latitude: float
    longitude: float
    continues: bool  # from the week before
    purpose: str | None  # as the source gave them
    place_name: str | None


class Segments(NamedTuple):
    week: LocalWeek
    fixes: int
    dropped: dict[str, int]
    limits: Limits
    stays: list[FoundStay]
    gaps: tuple[Gap, ...]


def segment(
    state: TrackState, fixes: BatchFixes, rows: slice, week: LocalWeek, settings: Settings
) -> tuple[TrackState, Segments, Moves]:
    before = state.last_seen
    track, dropped = clean(fixes.raw, rows, before, settings.filter)
    habit = learn(state.habit, track, settings.gaps)
    limits = limits_of(habit, settings.gaps)
    silences = find_gaps(track, week, limits, bool(before and before.in_gap), settings)
    open_weight = before.stay_weight if before else 0.0
    if settings.places.method == "poi":
        found = find_visits(track, silences, week, settings)
    else:
        found = find_stays(track, silences, open_weight, limits.sleeps, settings.stays)
    moves = find_moves(track, silences.broken_after, found, settings.stays.radius_m)

    stays = []
    columns = (found.first, found.last, found.started_at, found.finished_at, found.xyz, to_degrees(found.xyz))
    for first, last, started_at, finished_at, xyz, (latitude, longitude) in zip(
        *(column.tolist() for column in columns), strict=True
    ):
        if finished_at > week.start or track.row[last] >= 0:
            purpose = fixes.purposes and fixes.purposes.commonest(track.row[first : last + 1])
            name = fixes.place_names and fixes.place_names.commonest(track.row[first : last + 1])
            continues = first == 0 and open_weight > 0
            started_at, finished_at = max(started_at, week.start), max(finished_at, week.start)
            stays.append(FoundStay(started_at, finished_at, tuple(xyz), latitude, longitude, continues, purpose, name))

    size, last_seen = len(track.time_s), None
    if size:
        in_gap = bool(silences.broken_after[-1])
        in_stay = bool(stays) and found.last[-1] == size - 1 and not in_gap
        x, y, z = (found.xyz if in_stay else track.xyz)[-1].tolist()
        last_seen = LastSeen(float(track.time_s[-1]), (x, y, z), float(found.weight[-1]) if in_stay else 0.0, in_gap)
    segments = Segments(week, size - (before is not None), dropped, limits, stays, silences.gaps)
    return TrackState(habit, last_seen), segments, moves
