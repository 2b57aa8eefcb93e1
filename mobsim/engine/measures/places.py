"""The registry of a person's places: lasting ids, and the purpose of each."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mobsim.engine.diary.segment import FoundStay
from mobsim.engine.measures import purposes
from mobsim.engine.measures.clusters import cluster, distances_m
from mobsim.engine.state import DiaryState, KnownPlace
from mobsim.model.frames.spans import Place
from mobsim.model.frames.week import PlaceWeek
from mobsim.model.geodesy import to_degrees
from mobsim.model.weeks import LocalWeek
from mobsim.settings import Settings
from mobsim.support.compiled import Floats


class Registry:
    """A working copy of a person's places, for as long as one call of the engine lasts."""

    def __init__(self, state: DiaryState, settings: Settings) -> None:
        self.known = list(state.places)
        self.home_id, self.work_id = state.home_id, state.work_id
        self.places = [known.place for known in self.known]
        self._settings = settings
        self._xyz = np.array([known.xyz for known in self.known]).reshape(-1, 3)
        self._radius_m = np.array([place.radius_m for place in self.places])

    def visit(
        self, activities: Sequence[FoundStay], open_place_id: int | None, week: LocalWeek, number: int
    ) -> tuple[list[int], tuple[PlaceWeek, ...]]:
        """Record a week's activities. Returns the place of each, and the week's visits by place."""
        if not activities:
            return [], ()
        ids = self._identify(activities, open_place_id, week, number)
        by_place: dict[int, list[FoundStay]] = defaultdict(list)
        for place_id, stay in zip(ids, activities, strict=True):
            by_place[place_id].append(stay)
        rules = self._settings.purposes
        for place_id, stays in by_place.items():
            self.known[place_id] = purposes.weigh(self._moved(self.known[place_id], stays), stays, week, number, rules)

        changed = sorted({*by_place, self.home_id, self.work_id} - {None})  # type: ignore[type-var]
        rivals = [self.known[place_id] for place_id in changed if place_id is not None]
        self.home_id, self.work_id = purposes.home_and_work(rivals, number, rules)
        for known, (latitude, longitude) in zip(
            rivals, to_degrees(np.array([known.xyz for known in rivals])).tolist(), strict=True
        ):
            old = known.place
            purpose = purposes.purpose_of(known, self.home_id, self.work_id, rules)
            name = next((stay.place_name for stay in by_place.get(old.id, ()) if stay.place_name), old.name)
            self.places[old.id] = Place(old.id, latitude, longitude, old.radius_m, purpose, old.first_week, name)
            self.known[old.id] = replace(known, place=self.places[old.id])
            self._xyz[old.id] = known.xyz

        frequent = self._settings.places.frequent_visits
        return ids, tuple(
            PlaceWeek(
                self.places[i], len(stays), sum(s.finished_at - s.started_at for s in stays), len(stays) >= frequent
            )
            for i, stays in sorted(by_place.items())
        )

    def _identify(
        self, activities: Sequence[FoundStay], open_place_id: int | None, week: LocalWeek, number: int
    ) -> list[int]:
        """A cluster whose buffered bounding circle overlaps a known place reuses its id."""
        xyz = np.array([stay.xyz for stay in activities])
        _, first, label = np.unique(cluster(xyz, self._settings.places), return_index=True, return_inverse=True)
        member = label == np.arange(len(first))[:, None]
        centres = member @ xyz / member.sum(axis=1, keepdims=True)
        radii_m = (distances_m(centres, xyz) * member).max(axis=1) + self._settings.places.buffer_m
        overlaps = distances_m(centres, self._xyz) <= radii_m[:, None] + self._radius_m

        ids = np.zeros(len(xyz), np.int64)
        if len(candidates := np.flatnonzero(overlaps.any(axis=0))):
            # A cluster may overlap several places, as on a campus: each activity takes the nearest.
            apart_m = np.where(overlaps[label][:, candidates], distances_m(xyz, self._xyz[candidates]), math.inf)
            ids = candidates[apart_m.argmin(axis=1)]
        is_new = ~overlaps.any(axis=1)
        if activities[0].continues and open_place_id is not None:
            ids[member[0] if is_new[0] else 0], is_new[0] = open_place_id, False
        if is_new.any():
            ids = np.where(is_new[label], len(self.known) + np.cumsum(is_new)[label] - 1, ids)
            self._add(centres[is_new], radii_m[is_new], week, number)
        return ids.tolist()

    def _add(self, centres: Floats, radii_m: Floats, week: LocalWeek, number: int) -> None:
        self._xyz, self._radius_m = np.concatenate([self._xyz, centres]), np.concatenate([self._radius_m, radii_m])
        for (x, y, z), radius_m in zip(centres.tolist(), radii_m.tolist(), strict=True):
            self.places.append(Place(len(self.places), 0.0, 0.0, radius_m, "other", week.label, None))
            self.known.append(KnownPlace(self.places[-1], (x, y, z), number))

    @staticmethod
    def _moved(known: KnownPlace, stays: Sequence[FoundStay]) -> KnownPlace:
        """The place with its centre at the mean of all time spent there."""
        (x, y, z), total_s = known.xyz, known.total_s
        for stay in stays:
            duration_s = stay.finished_at - stay.started_at
            total_s += duration_s
            share = duration_s / total_s if total_s else 0.0
            x, y, z = x + (stay.xyz[0] - x) * share, y + (stay.xyz[1] - y) * share, z + (stay.xyz[2] - z) * share
        return replace(known, xyz=(x, y, z), total_s=total_s, visits=known.visits + len(stays))
