"""One batch of a scenario through the engine, and then through each of some detectors."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import polars as pl

from mobsim.detectors.fitting import ReadyDetector
from mobsim.engine import advance
from mobsim.engine.judge import judge
from mobsim.model.frames import WeekFrame
from mobsim.settings import Settings
from mobsim.settings.engine import DetectorChoice
from mobsim.simulate import Scenario
from mobsim.simulate.source import ScenarioBatch, batches_of
from mobsim.study.parallel import Workers

_FEWEST_WEEKS_FOR_WORKERS = 300  # fewer person-weeks are done before new processes have paid for their start
# The engine always runs a detector. This cheap one runs where the chosen one cannot, for want of its fit.
STAND_IN = ReadyDetector(DetectorChoice(name="zscore"))


class ReplayJob(NamedTuple):
    """A batch to replay and the detectors to judge it with. It can be pickled, for a worker process."""

    scenario: Scenario
    batch: ScenarioBatch
    settings: Settings
    detectors: Sequence[ReadyDetector]


def replay_jobs(
    scenario: Scenario, settings: Settings, detectors: Sequence[ReadyDetector], names: Sequence[str] | None = None
) -> list[ReplayJob]:
    """A job for each batch of everyone, or of those named. What `settings` sets wins over the scenario's own."""
    own = settings_for(scenario, settings)
    return [ReplayJob(scenario, batch, own, detectors) for batch in batches_of(scenario, names)]


def settings_for(scenario: Scenario, settings: Settings) -> Settings:
    """The user's settings over the scenario's, with absolute paths, since a cluster's workers start elsewhere."""
    return scenario.engine_settings().under(settings).anchored()


def workers_for(jobs: Sequence[ReplayJob], asked: Workers) -> Workers:
    """What was asked for or, by default, all cores unless there is little work."""
    person_weeks = sum(len(job.batch.user_ids) * job.scenario.weeks for job in jobs)
    return asked or (1 if person_weeks < _FEWEST_WEEKS_FOR_WORKERS else None)


def replay(job: ReplayJob, fixes: pl.DataFrame) -> Iterator[tuple[str, list[list[WeekFrame]]]]:
    """Each person's `user_id`, and their frames under each of the job's detectors. The engine runs once."""
    first = job.detectors[0]
    in_engine = first if first.pickled is None else STAND_IN
    settings = job.settings.model_copy(update={"detector": in_engine.choice})
    frames: dict[str, list[WeekFrame]] = {user_id: [] for user_id in job.batch.user_ids}
    for frame in advance(None, fixes, settings).frames:
        frames[frame.user_id].append(frame)
    others = [None if one == in_engine else one.load() for one in job.detectors]
    for user_id, own in frames.items():
        yield user_id, [judge(own, other, settings) if own and other is not None else own for other in others]
