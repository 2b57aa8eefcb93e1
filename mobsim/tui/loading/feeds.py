"""Where frames come from: recordings, a scenario or a store."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from datetime import timedelta
from functools import partial
from typing import Any, NamedTuple, TypeAlias

from mobsim.engine import advance
from mobsim.model.frames import WeekFrame
from mobsim.model.sources import Batch
from mobsim.model.weeks import week_at
from mobsim.settings import Settings
from mobsim.simulate import Scenario, parse_scenario, scenario_values, truth_of
from mobsim.simulate.participants import Participant, participants_of
from mobsim.study import Study, study_of
from mobsim.study.run import jobs_for
from mobsim.support.errors import InputError
from mobsim.tui.inspection import WeekLoader
from mobsim.tui.loading.fixes import week_of_store, week_of_study
from mobsim.tui.request import Injection, Origin, Request

JUDGING: dict[str, Any] = {"detector": True, "completeness": {"max_gdur", "max_gdist"}}  # what `rejudge` covers
_LONG_LIFE, _FIRST_LOOK = timedelta(weeks=104), timedelta(weeks=13)


class PersonWeeks(NamedTuple):
    frames: Sequence[WeekFrame]
    true_gaps: Mapping[str, str]  # the cause, by week label


FirstWeeks = Callable[[PersonWeeks], None]  # is given the first weeks of a long life, while the rest is computed


class SourceVersion(NamedTuple):
    origin: Origin
    number: int


FixesVersion: TypeAlias = Participant | SourceVersion  # it differs whenever a person's fixes do


class LoadTask(NamedTuple):
    user_ids: Sequence[str]
    run: Callable[[FirstWeeks | None], dict[str, PersonWeeks]]  # picklable unless the feed has one job


class Feed(NamedTuple):
    title: str
    settings: Settings
    versions: Mapping[str, FixesVersion]  # by person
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
        versions = dict.fromkeys(study.user_ids, SourceVersion(request.origin, request.revision))
        about = "\n".join(study.source.notes)
        tasks, load_week = partial(_tasks, study), partial(week_of_study, study)
        return Feed(title, study.settings, versions, tasks, load_week, _jobs(study, request), about=about)
    scenario = _with_injections(opened.scenario or parse_scenario(request.recorded or {}), request.injections)
    study = study_of(scenario, request.settings)
    return Feed(
        scenario.title or request.sources[0].name,
        study.settings,
        {who.name: who for who in participants_of(scenario)},
        partial(_tasks, study),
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

    def read(user_id: str, first_weeks: FirstWeeks | None) -> dict[str, PersonWeeks]:
        return {user_id: PersonWeeks(store.frames(user_id, settings=stored), {})}

    return Feed(
        store.name,
        settings,
        {user_id: SourceVersion(request.origin, revision) for user_id, revision in revisions.items()},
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


def _tasks(study: Study, names: Sequence[str]) -> list[LoadTask]:
    wanted, batches = set(names), list[Batch]()
    for batch in study.source.batches:
        if own := [user_id for user_id in batch.user_ids if user_id in wanted]:
            batches.append(batch if len(own) == len(batch.user_ids) else batch.of(own))
    return [LoadTask(batch.user_ids, partial(_run_engine, batch, study.settings, study.scenario)) for batch in batches]


def _run_engine(
    batch: Batch, settings: Settings, scenario: Scenario | None, first_weeks: FirstWeeks | None
) -> dict[str, PersonWeeks]:
    fixes, frames, causes = batch.load().fixes, defaultdict(list), defaultdict[str, dict[str, str]](dict)
    if first_weeks and len(fixes) and (times := fixes["tracked_at"])[-1] - times[0] > _LONG_LIFE:
        early = advance(None, fixes.filter(times < times[0] + _FIRST_LOOK), settings).frames
        first_weeks(PersonWeeks(early[:-1], {}))  # the last is cut short
    for frame in advance(None, fixes, settings).frames:
        frames[frame.user_id].append(frame)
    if scenario and (names := [who.name for who in participants_of(scenario, batch.user_ids) if who.gaps]):
        gaps = truth_of(scenario, names)["gaps"].select("user_id", "started_at", "finished_at", "cause")
        for user_id, started_at, finished_at, cause in gaps.iter_rows():
            week = week_at(started_at.timestamp(), settings.time.zone or scenario.timezone)
            while week.start < finished_at.timestamp():
                causes[user_id][week.label], week = cause, week.following()
    return {user_id: PersonWeeks(frames[user_id], causes[user_id]) for user_id in batch.user_ids}
