import os
import sys
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import Phase, settings

from mobsim.cli import main

# Shrinking a recording takes minutes, and a seeded failure repeats as it is.
PHASES = Phase.explicit, Phase.generate
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None, phases=PHASES)
settings.load_profile("seeded")


class Outcome(NamedTuple):
    code: int
    out: str
    err: str


@pytest.fixture
def cli(capsys, monkeypatch):
    """Runs `mobsim ARGS...` in this process."""

    def run(*args):
        monkeypatch.setattr(sys, "argv", ["mobsim", *map(str, args)])
        with pytest.raises(SystemExit) as stop:
            main()
        return Outcome(stop.value.code or 0, *capsys.readouterr())

    return run


@pytest.fixture(scope="session")
def real_data():
    if not (folder := os.environ.get("MOBSIM_REAL_DATA")):
        pytest.skip("MOBSIM_REAL_DATA is not set")
    return Path(folder)
