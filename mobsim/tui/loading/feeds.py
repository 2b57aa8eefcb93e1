"""Where frames come from: recordings, a scenario or a store."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import polars as pl

from mobsim.model.frames import WeekFrame
from mobsim.model.sources import Batch, Loaded
from mobsim.model.weeks import week_at
from mobsim.settings import Settings
from mobsim.simulate import Scenario, parse_scenario, scenario_values, truth_of
from mobsim.simulate.participants import participants_of
from mobsim.simulate.source import batches_of
from mobsim.study import Study, study_of
from mobsim.study.run import jobs_for, replay_batch
from mobsim.support.errors import InputError
from mobsim.tui.loading.fixes import WeekLoader, week_of_store, week_of_study
from mobsim.tui.request import Injection, Request

JUDGING: dict[str, Any] = {"detector": True, "completeness": {"max_gdur", "max_gdist"}}  # what `rejudge` covers


class PersonWeeks(NamedTuple):
    frames: Sequence[WeekFrame]
    true_gaps: Mapping[str, str]  # the cause, by week label


class LoadTask(NamedTuple):
    user_ids: Sequence[str]
    run: Callable[[], dict[str, PersonWeeks]]  # picklable unless the feed has one job


class Feed(NamedTuple):
    title: str
    settings: Settings
    versions: Mapping[str, object]  # for each person, something that differs whenever their fixes do
    tasks: Callable[[Sequence[str]], list[LoadTask]]  # those that yield these people
    load_week: WeekLoader
    jobs: int | None = 1
    scenario: Scenario | None = None
    about: str = ""
    judged_with: Settings | None = None  # if the frames do not come judged with `settings`
    has_news: Callable[[], bool] = lambda: False


def from_study(opened: Study, request: Request) -> Feed:
    """`opened` may date from an earlier request for the same sources."""
    if opened.scenario is None and not request.injections:
        study = Study(opened.source, request.settings)
        title = ", ".join(path.absolute().name for path in request.sources)
        versions = dict.fromkeys(study.user_ids, (request.origin, request.revision))
        about = "\n".join(study.source.notes)
        tasks, load_week = partial(_tasks, study), partial(week_of_study, study)
        return Feed(title, study.settings, versions, tasks, load_week, _jobs(study, request), about=about)
    scenario = _with_injections(opened.scenario or parse_scenario(request.recorded or {}), request.injections)
    study = study_of(scenario, request.settings)
    return Feed(
        scenario.title or request.sources[0].name,
        study.settings,
        {character.name: character for character in participants_of(scenario)},
        partial(_scenario_tasks, scenario, study.settings),
        partial(week_of_study, study),
        _jobs(study, request),
        scenario,
        f"{scenario.description} Seed {scenario.seed}.".strip(),
    )


def from_store(address: str, request: Request) -> Feed:
    from mobsim.store import open_store

    store = open_store(address)
    stored, revisions = store.settings(), store.revisions()
    settings = stored.under(request.settings)
    stored = stored.corrected(settings.corrections)
    asked, recorded = (each.model_dump(exclude=JUDGING) for each in (settings, stored))
    if fixed := [name for name in asked if asked[name] != recorded[name]]:
        raise InputError(
            f"{store.name}: its weeks are already processed, so the settings of '{fixed[0]}' cannot change. "
            "Only the detector, the completeness limits and corrections can."
        )

    def read(user_id: str) -> dict[str, PersonWeeks]:
        return {user_id: PersonWeeks(store.frames(user_id, settings=stored), {})}

    return Feed(
        store.name,
        settings,
        {user_id: (address, revision) for user_id, revision in revisions.items()},
        lambda names: [LoadTask([user_id], partial(read, user_id)) for user_id in names],
        partial(week_of_store, store),
        judged_with=stored,
        has_news=lambda: store.revisions() != revisions,
    )


def _jobs(study: Study, request: Request) -> int | None:
    return 1 if jobs_for(study, request.jobs) == 1 else request.jobs


def _with_injections(scenario: Scenario, injections: Sequence[Injection]) -> Scenario:
    if not injections:
        return scenario
    values = scenario_values(scenario)
    for section, entry in injections:
        values[section] = [*values.get(section, ()), dict(entry)]
    return parse_scenario(values, "With the injection")


@dataclass(frozen=True)
class _PartOfBatch:
    batch: Batch
    user_ids: Sequence[str]

    def load(self) -> Loaded:
        loaded = self.batch.load()
        return replace(loaded, fixes=loaded.fixes.filter(pl.col("user_id").is_in(self.user_ids)))


def _tasks(study: Study, names: Sequence[str]) -> list[LoadTask]:
    wanted, batches = set(names), list[Batch]()
    for batch in study.source.batches:
        if own := [user_id for user_id in batch.user_ids if user_id in wanted]:
            batches.append(batch if len(own) == len(batch.user_ids) else _PartOfBatch(batch, own))
    return [LoadTask(batch.user_ids, partial(_run_engine, batch, study.settings, study.scenario)) for batch in batches]


def _scenario_tasks(scenario: Scenario, settings: Settings, names: Sequence[str]) -> list[LoadTask]:
    batches = batches_of(scenario, names)
    return [LoadTask(batch.user_ids, partial(_run_engine, batch, settings, scenario)) for batch in batches]


def _run_engine(batch: Batch, settings: Settings, scenario: Scenario | None) -> dict[str, PersonWeeks]:
    frames, causes = defaultdict(list), defaultdict[str, dict[str, str]](dict)
    for frame in replay_batch(batch, settings).frames:
        frames[frame.user_id].append(frame)
    if scenario and (names := [who.name for who in participants_of(scenario, batch.user_ids) if who.gaps]):
        gaps = truth_of(scenario, names)["gaps"].select("user_id", "started_at", "finished_at", "cause")
        for user_id, started_at, finished_at, cause in gaps.iter_rows():
            week = week_at(started_at.timestamp(), settings.time.zone or scenario.timezone)
            while week.start < finished_at.timestamp():
                causes[user_id][week.label], week = cause, week.following()
    return {user_id: PersonWeeks(frames[user_id], causes[user_id]) for user_id in batch.user_ids}
