"""A study: people from a source, the settings they are replayed under, and the engine run over them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from mobsim.model.sources import Source
from mobsim.settings import Settings
from mobsim.support.bundled import scenario_or_path
from mobsim.support.errors import InputError

if TYPE_CHECKING:
    from mobsim.readers.recording import ReadProgress
    from mobsim.simulate import Scenario


@dataclass(frozen=True)
class Study:
    source: Source
    settings: Settings
    scenario: "Scenario | None" = None  # for scoring and teaching; the engine is given only the source

    @property
    def user_ids(self) -> list[str]:
        return [user_id for batch in self.source.batches for user_id in batch.user_ids]


def open_study(
    paths: Sequence[Path],
    settings: Settings,
    seed: int | None = None,
    watch: "Callable[[ReadProgress], None] | None" = None,
) -> Study:
    """Open recordings, or one scenario: a `.toml` file or the name of a bundled one.

    `watch` is told how far recordings are read, a few times a second.
    """
    paths = [scenario_or_path(path) for path in paths]
    if scenario := next((path for path in paths if path.suffix.lower() == ".toml"), None):
        if len(paths) > 1:
            raise InputError(f"{scenario}: a scenario is replayed on its own. Name recordings inside it.")
        from mobsim.simulate import load_scenario

        return study_of(load_scenario(scenario, seed), settings)
    if seed is not None:
        raise InputError("--seed applies to a scenario, and the source is a recording. Leave it out.")
    from mobsim.readers import open_recording

    return Study(open_recording(paths, settings, watch), settings)


def study_of(scenario: "Scenario", settings: Settings) -> Study:
    """The study of a loaded scenario. What `settings` sets explicitly wins over the scenario's own."""
    from mobsim.simulate import open_scenario

    return Study(open_scenario(scenario), scenario.engine_settings().under(settings), scenario)
