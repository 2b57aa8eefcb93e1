"""A study: people from a source, the settings they are replayed under, and the engine run over them."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from mobsim.errors import InputError
from mobsim.settings import Settings
from mobsim.sources import Source


@dataclass(frozen=True)
class Study:
    source: Source
    settings: Settings

    @property
    def user_ids(self) -> list[str]:
        return [user_id for batch in self.source.batches for user_id in batch.user_ids]


def open_study(paths: Sequence[Path], settings: Settings, seed: int | None = None) -> Study:
    """Open recordings or a scenario. What `settings` sets explicitly wins over a scenario's own."""
    from mobsim.readers import open_recording

    if seed is not None:
        raise InputError("--seed applies to a scenario, and the source is a recording. Leave it out.")
    return Study(open_recording(paths, settings), settings)
