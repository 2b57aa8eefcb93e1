"""The command that shows a result again in the app."""

import shlex
from collections.abc import Sequence
from pathlib import Path


def replay_command(path: Path, seed: int, person: str | None, week: str | None, options: Sequence[str] = ()) -> str:
    """The command that opens a scenario at a person and a week's label. `options` are the engine's, as typed."""
    where = [*(("--person", person) if person else ()), *(("--week", week) if week else ())]
    source = f"./{path}" if str(path).startswith("-") else str(path)
    return shlex.join(["mobsim", "replay", source, "--seed", str(seed), *where, *options])
