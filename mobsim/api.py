"""The Python API."""

from collections.abc import Iterable, Iterator, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import polars as pl

from mobsim.detectors import Detector
from mobsim.detectors.loading import choice_of
from mobsim.evaluation.effects import effect_tables, required_people
from mobsim.model.frames import WeekFrame
from mobsim.model.frames.tabulate import tabulate
from mobsim.model.sources import as_recorded
from mobsim.model.tables import Tables
from mobsim.output.saved import load_tables
from mobsim.readers import open_table
from mobsim.settings import Settings
from mobsim.settings.corrections import read_corrections
from mobsim.settings.engine import DetectorChoice
from mobsim.study import Study, open_study
from mobsim.study.run import frames_of, run_study

Location = str | PathLike[str]
AnySource = Location | Iterable[Location] | pl.DataFrame
AnyDetector = str | Detector | type[Detector] | None
AnySettings = Settings | Mapping[str, Mapping[str, Any]] | None


def read_fixes(source: AnySource, *, settings: AnySettings = None, seed: int | None = None) -> pl.DataFrame:
    """The `fixes` table of files, folders, archives or a scenario, before noise filtering."""
    batches = _open(source, settings, None, seed).source.batches
    return pl.concat([as_recorded(batch.load().fixes) for batch in batches], how="diagonal")


def replay(
    source: AnySource,
    *,
    settings: AnySettings = None,
    detector: AnyDetector = None,
    seed: int | None = None,
    corrections: Location | None = None,
) -> Iterator[WeekFrame]:
    """A frame for each person and week, computed as they are asked for. Parameters are as for `run`."""
    return frames_of(_open(source, settings, detector, seed, corrections))


def run(
    source: AnySource,
    *,
    settings: AnySettings = None,
    detector: AnyDetector = None,
    seed: int | None = None,
    jobs: int | None = None,
    corrections: Location | None = None,
) -> Tables:
    """Every result table by name, as `mobsim run` writes them.

    Args:
        source: A path, several paths, the name of a bundled scenario, or a polars frame of fixes.
        settings: `Settings`, or `{section: {key: value}}` to lay over the defaults.
        detector: What `--detector` takes, or an object with a method `judge`.
        seed: Replaces a scenario's seed.
        jobs: The number of processes. By default, one for a small study and every core for a large one.
        corrections: A corrections file.
    """
    return run_study(_open(source, settings, detector, seed, corrections), jobs).tables


def effect(
    source: AnySource | Tables,
    people: Location | pl.DataFrame | None = None,
    *,
    settings: AnySettings = None,
    detector: AnyDetector = None,
    seed: int | None = None,
    jobs: int | None = None,
    corrections: Location | None = None,
) -> Tables:
    """What an intervention did: `effects`, `effects_by_week`, `groups` and `participants`, as `mobsim effect` writes.

    Args:
        source: What `run` takes, with its options; or the tables that `run` or `load` gave.
        people: A file or table of `user_id, group, starts_on`. People with no start are the controls.
            A scenario with an intervention has its own.
    """
    given = Path(people) if isinstance(people, str | PathLike) else people
    if isinstance(source, dict):
        return effect_tables(source, required_people(given, source["weeks"]["user_id"].unique().to_list(), None))
    study = _open(source, settings, detector, seed, corrections)
    everyone = required_people(given, study.user_ids, study.scenario)
    return effect_tables(run_study(study, jobs).tables, everyone)


def load(folder: Location) -> Tables:
    """The tables that `mobsim run`, `export` or `effect` wrote to a folder, as Parquet or CSV, by name."""
    return load_tables(Path(folder))


def to_tables(frames: Iterable[WeekFrame]) -> Tables:
    """The result tables of some frames, in any order."""
    by_person: dict[str, list[WeekFrame]] = {}
    for frame in frames:
        by_person.setdefault(frame.user_id, []).append(frame)
    return tabulate(frame for own in by_person.values() for frame in sorted(own, key=lambda frame: frame.week.number))


def _open(
    source: AnySource, given: AnySettings, detector: AnyDetector, seed: int | None, corrections: Location | None = None
) -> Study:
    settings = given if isinstance(given, Settings) else Settings().updated(given or {})
    if isinstance(detector, str):
        settings = settings.with_detector(detector) if detector else settings
    elif detector is not None:
        settings = settings.model_copy(update={"detector": DetectorChoice(**choice_of(detector))})
    if corrections:
        settings = settings.corrected(read_corrections(Path(corrections)))
    if isinstance(source, pl.DataFrame):
        return Study(open_table(source, settings), settings)
    paths = [source] if isinstance(source, str | PathLike) else source
    return open_study([Path(path) for path in paths], settings, seed)
