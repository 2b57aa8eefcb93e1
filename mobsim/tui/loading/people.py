"""What is kept of a study: everyone's outline, and the frames of a bounded number of people."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from mobsim.charts.features import HEADLINE_FEATURES
from mobsim.model.frames import WeekFrame
from mobsim.support.compiled import Floats
from mobsim.tui.loading.feeds import JUDGING, Feed, LoadTask
from mobsim.tui.loading.judging import CachedPerson, Judge
from mobsim.tui.person import PersonOutline
from mobsim.tui.replay import Replay

MOST_KEPT_WEEKS = 2000  # of all people together; a week's frame takes about 70 kB


class PersonRecord(NamedTuple):
    """The little that is kept of everyone."""

    version: object  # of the fixes, the settings and the truth that it comes from
    outline: PersonOutline
    features: Floats  # weeks by `HEADLINE_FEATURES`; NaN where unknown, and in rejected weeks


Arrival = dict[str, tuple[PersonRecord, CachedPerson | None]]


@dataclass
class PeopleCache:
    """It outlasts a request, so that the next one computes only what has changed."""

    records: dict[str, PersonRecord] = field(default_factory=dict)
    whole: dict[str, CachedPerson] = field(default_factory=dict)  # the one who was seen last is last

    @property
    def weeks(self) -> int:
        return sum(len(person.weeks.frames) for person in self.whole.values())


class Computation:
    """The people of one request. `replay` is as far as it has come."""

    def __init__(self, replay: Replay, feed: Feed, cache: PeopleCache) -> None:
        self._feed, self._cache, self._judge = feed, cache, Judge(feed, replay.request.rival)
        engine = feed.settings.model_dump(exclude=JUDGING | {"corrections": True})
        corrections = feed.settings.corrections
        corrected = {user_id: corrections.of(user_id) for user_id in corrections.people}
        self._bases = {user_id: (version, engine, corrected.get(user_id)) for user_id, version in feed.versions.items()}
        cache.whole = {name: known for name, known in cache.whole.items() if known.basis == self._bases.get(name)}
        cache.records = {name: record for name, record in cache.records.items() if name in self._bases}
        self.records = {name: each for name, each in cache.records.items() if each.version == self._version(name)}
        self.replay = replace(replay, load_everyone=partial(_frames_of_everyone, feed, self._judge))
        self._publish(has_new_outlines=True)

    def bring(self, user_id: str, is_seen: bool = True) -> None:
        """Have this person's frames in the replay, in place of those who were seen longest ago.

        Someone who is not seen is only judged again, if their frames are still at hand.
        """
        whole = self._cache.whole
        if user_id not in (self._bases if is_seen else whole):
            return
        if user_id not in whole:
            (task,) = self._feed.tasks([user_id])
            whole[user_id] = CachedPerson(self._bases[user_id], task.run()[user_id], self._judge.as_fed)
        if is_seen:
            whole[user_id] = whole.pop(user_id)
        if user_id in self.replay.people:
            return
        whole[user_id], person = self._judge.person(user_id, whole[user_id])
        if is_seen:
            person.prepare()
        while len(whole) > 1 and self._cache.weeks > MOST_KEPT_WEEKS:
            del whole[next(iter(whole))]
        if is_new := user_id not in self.records:
            self.records[user_id] = self._cache.records[user_id] = _record(self._version(user_id), whole[user_id])
        self._publish(is_new)

    def to_judge_again(self) -> list[str]:
        """Those whose frames are at hand, but with the verdicts of another request."""
        return [name for name in self._cache.whole if name not in self.replay.people]

    def tasks(self) -> list[LoadTask]:
        """Those that yield everyone who has no outline yet."""
        return self._feed.tasks([name for name in self._bases if name not in self.records])

    def work_for(self, task: LoadTask) -> Callable[[], Arrival]:
        """The task for any process. It hands back frames only while there is room for them."""
        return partial(_outline, task, self._judge.about(task.user_ids), self._cache.weeks < MOST_KEPT_WEEKS)

    def take(self, arrival: Arrival) -> None:
        room = MOST_KEPT_WEEKS - self._cache.weeks
        for user_id, (record, known) in arrival.items():
            if user_id not in self.records:
                self.records[user_id] = self._cache.records[user_id] = record._replace(version=self._version(user_id))
                if known and (room := room - len(known.weeks.frames)) >= 0:
                    known = known._replace(basis=self._bases[user_id])
                    self._cache.whole = {user_id: known, **self._cache.whole}
        if arrival:
            self._publish(has_new_outlines=True)

    def _version(self, user_id: str) -> object:
        return self._bases[user_id], self._judge.marking(user_id)

    def _publish(self, has_new_outlines: bool) -> None:
        valid = ((name, self._judge.still_valid(name, known)) for name, known in self._cache.whole.items())
        self.replay = replace(self.replay, people={name: person for name, person in valid if person})
        if has_new_outlines:
            self.replay = replace(self.replay, outlines={name: each.outline for name, each in self.records.items()})


def _judged(task: LoadTask, judge: Judge) -> Iterator[tuple[str, CachedPerson]]:
    for user_id, weeks in task.run().items():
        yield user_id, judge.person(user_id, CachedPerson(None, weeks, judge.as_fed))[0]


def _outline(task: LoadTask, judge: Judge, with_frames: bool) -> Arrival:
    return {name: (_record(None, known), known if with_frames else None) for name, known in _judged(task, judge)}


def _record(version: object, known: CachedPerson) -> PersonRecord:
    assert known.person
    weeks = [frame.week.features if frame.week.accepted else {} for frame in known.person.frames]
    values = np.array([[week.get(name, np.nan) for name in HEADLINE_FEATURES] for week in weeks], float)
    return PersonRecord(version, known.person.outline, values.reshape(-1, len(HEADLINE_FEATURES)))


def _frames_of_everyone(feed: Feed, judge: Judge) -> Iterator[Sequence[WeekFrame]]:
    for task in feed.tasks(list(feed.versions)):
        yield [frame for _, known in _judged(task, judge) for frame in known.weeks.frames]
