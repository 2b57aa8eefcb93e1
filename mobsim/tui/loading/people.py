"""What is kept of a study: everyone's outline, and the frames of a bounded number of people."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from mobsim.charts.features import HEADLINE_FEATURES
from mobsim.model.frames import WeekFrame
from mobsim.settings.corrections import Corrections
from mobsim.support.compiled import Floats
from mobsim.tui.loading.feeds import JUDGING, Feed, FixesVersion, LoadTask, PersonWeeks
from mobsim.tui.loading.judging import Judge, JudgedPerson, JudgementInputs
from mobsim.tui.person import PersonOutline
from mobsim.tui.replay import Replay

MOST_KEPT_WEEKS = 2000  # of all people together; a week's frame takes about 70 kB
_MOST_SENT_WEEKS = 500  # from another process at once. A batch with more has sparse people, who are quickly computed


class DiaryInputs(NamedTuple):
    """What a person's diary and measures depend on."""

    fixes: FixesVersion
    settings: Mapping[str, Any]  # without those of judging, and without corrections
    corrections: Corrections | None  # the person's own


class PersonRecord(NamedTuple):
    """The little that is kept of everyone."""

    inputs: JudgementInputs
    outline: PersonOutline
    features: Floats  # weeks by `HEADLINE_FEATURES`; NaN where unknown, and in rejected weeks


Arrival = dict[str, tuple[PersonRecord, JudgedPerson | None]]


@dataclass
class PeopleCache:
    """It outlasts a request, so that the next one computes only what has changed."""

    inputs: Mapping[str, DiaryInputs] = field(default_factory=dict)
    records: dict[str, PersonRecord] = field(default_factory=dict)
    whole: dict[str, JudgedPerson] = field(default_factory=dict)  # the one who was seen last is last

    @property
    def room(self) -> int:
        """For more weeks."""
        return MOST_KEPT_WEEKS - sum(len(person.weeks.frames) for person in self.whole.values())

    def follow(self, inputs: Mapping[str, DiaryInputs]) -> None:
        """Forget those whose diary would be another with these inputs."""
        same = {name for name, own in inputs.items() if self.inputs.get(name) == own}
        self.inputs = inputs
        self.records = {name: record for name, record in self.records.items() if name in same}
        self.whole = {name: person for name, person in self.whole.items() if name in same}


class Computation:
    """The people of one request. `replay` is as far as it has come."""

    def __init__(self, replay: Replay, feed: Feed, cache: PeopleCache) -> None:
        self._feed, self._cache, self._judge = feed, cache, Judge(feed, replay.request.rival)
        engine = feed.settings.model_dump(exclude=JUDGING | {"corrections": True})
        corrections = feed.settings.corrections
        corrected = {user_id: corrections.of(user_id) for user_id in corrections.people}
        cache.follow({name: DiaryInputs(fixes, engine, corrected.get(name)) for name, fixes in feed.versions.items()})
        self.records = {name: each for name, each in cache.records.items() if each.inputs == self._judge.inputs(name)}
        self.replay = replace(replay, load_everyone=partial(_frames_of_everyone, feed, self._judge))
        self._publish(has_new_outlines=True)

    def bring(self, user_id: str, on_preview: Callable[[Replay], object] | None = None) -> None:
        """Have this person's frames in the replay, in place of those who were seen longest ago.

        `on_preview` is given a replay of their first weeks, if they have many.
        """
        whole = self._cache.whole
        if user_id in whole:
            whole[user_id] = whole.pop(user_id)
        if user_id in self.replay.people or user_id not in self._feed.versions:
            return
        if user_id in whole:
            self._keep(user_id, self._judged_again(user_id), is_seen=True)
        else:
            (task,) = self._feed.tasks([user_id])
            weeks = task.run(partial(self._preview, user_id, on_preview) if on_preview else None)[user_id]
            self._keep(user_id, self._judge.person(user_id, weeks), is_seen=True)

    def bring_neighbour(self, user_id: str) -> bool:
        """Bring the next person or the one before, so that stepping to them takes no time. Returns whether it did."""
        user_ids = self.replay.user_ids
        if user_id not in self.replay.people or len(self.replay.people) == len(user_ids):
            return False
        at = user_ids.index(user_id)
        trio = dict.fromkeys((user_ids[(at + 1) % len(user_ids)], user_ids[at - 1], user_id))
        missing = [name for name in trio if name not in self.replay.people]
        if not missing or sum(len(self.records[name].outline.accepted) for name in trio) > MOST_KEPT_WEEKS:
            return False
        for name in (*(name for name in trio if name not in missing), missing[0]):  # none of them makes room
            self.bring(name)
        return True

    def judge_again(self) -> Iterator[None]:
        """One by one, those whose frames are at hand, but with the verdicts of another request."""
        for user_id in list(self._cache.whole):
            if user_id in self._cache.whole and user_id not in self.replay.people:
                self._keep(user_id, self._judged_again(user_id), is_seen=False)
                yield

    def tasks(self) -> list[LoadTask]:
        """Those that yield everyone who has no outline yet."""
        return self._feed.tasks([name for name in self._feed.versions if name not in self.records])

    def work_for(self, task: LoadTask) -> Callable[[], Arrival]:
        """The task, for any process."""
        room = self._cache.room if self._feed.jobs == 1 else min(self._cache.room, _MOST_SENT_WEEKS)
        return partial(_arrival, task, self._judge.about(task.user_ids), room)

    def take(self, arrival: Arrival) -> None:
        room = self._cache.room
        for user_id, (record, person) in arrival.items():
            if user_id not in self.records:
                self.records[user_id] = self._cache.records[user_id] = record
                if person and (room := room - len(person.weeks.frames)) >= 0:
                    self._cache.whole = {user_id: person, **self._cache.whole}
        if arrival:
            self._publish(has_new_outlines=True)

    def _judged_again(self, user_id: str) -> JudgedPerson:
        known = self._cache.whole[user_id]
        return self._judge.person(user_id, known.weeks, known.inputs.verdicts)

    def _preview(self, user_id: str, show: Callable[[Replay], object], weeks: PersonWeeks) -> None:
        if weeks.frames:
            person = self._judge.person(user_id, weeks).shown.blind(len(weeks.frames))  # later truth would be missed
            show(replace(self.replay, is_preview=True, people={user_id: person}, outlines={user_id: person.outline}))

    def _keep(self, user_id: str, person: JudgedPerson, is_seen: bool) -> None:
        whole = self._cache.whole
        whole[user_id] = person
        if is_seen:
            person.shown.prepare()
        while len(whole) > 1 and self._cache.room < 0:
            del whole[next(iter(whole))]
        if is_new := user_id not in self.records:
            self.records[user_id] = self._cache.records[user_id] = _record(person)
        self._publish(is_new)

    def _publish(self, has_new_outlines: bool) -> None:
        whole, inputs = self._cache.whole, self._judge.inputs
        people = {name: person.shown for name, person in whole.items() if person.inputs == inputs(name)}
        self.replay = replace(self.replay, people=people)
        if has_new_outlines:
            self.replay = replace(self.replay, outlines={name: each.outline for name, each in self.records.items()})


def _judged(task: LoadTask, judge: Judge) -> dict[str, JudgedPerson]:
    return {user_id: judge.person(user_id, weeks) for user_id, weeks in task.run(None).items()}


def _arrival(task: LoadTask, judge: Judge, room: int) -> Arrival:
    """With frames only if there is room for all of them: a person's frames hold on to the tables of the batch."""
    people = _judged(task, judge)
    fits = sum(len(person.weeks.frames) for person in people.values()) <= room
    return {user_id: (_record(person), person if fits else None) for user_id, person in people.items()}


def _record(person: JudgedPerson) -> PersonRecord:
    weeks = [frame.week.features if frame.week.accepted else {} for frame in person.weeks.frames]
    values = np.array([[week.get(name, np.nan) for name in HEADLINE_FEATURES] for week in weeks], float)
    return PersonRecord(person.inputs, person.shown.outline, values.reshape(-1, len(HEADLINE_FEATURES)))


def _frames_of_everyone(feed: Feed, judge: Judge) -> Iterator[Sequence[WeekFrame]]:
    for task in feed.tasks(list(feed.versions)):
        yield [frame for person in _judged(task, judge).values() for frame in person.weeks.frames]
