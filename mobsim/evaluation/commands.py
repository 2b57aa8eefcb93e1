"""The command that shows a result again in the app."""

import shlex
from collections.abc import Sequence
from pathlib import Path


def replay_command(path: Path, seed: int, person: str | None, week: str | None, options: Sequence[str] = ()) -> str:
    """`week` is a label, and `options` are the engine options as they were typed."""
    where = [*(("--person", person) if person else ()), *(("--week", week) if week else ())]
    source = f"./{path}" if str(path).startswith("-") else str(path)
    return shlex.join(["mobsim", "replay", source, "--seed", str(seed), *where, *options])
