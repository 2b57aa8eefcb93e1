import pytest

from mobsim.tui.loading.loader import Loader
from tests.tui.lives import fixed_replay

SCENARIO = """
title = "A secret title"
seed = 3
weeks = 10
detector = "zscore"
logger = "sparse"

[[people]]
name = "ann"
profile = "car_commuter"

[[people]]
name = "bob"
profile = "car_commuter"

[[notes]]
week = 3
view = "week"
text = "Look at [b]this[/x] map."
"""


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    monkeypatch.delenv("NO_COLOR", raising=False)


@pytest.fixture
def fixed(monkeypatch):
    """Every request is answered with the fixed replay."""
    monkeypatch.setattr(Loader, "submit", lambda loader, request: loader._report(request, fixed_replay(request)))


@pytest.fixture
def scenario(tmp_path):
    (path := tmp_path / "story.toml").write_text(SCENARIO)
    return path


@pytest.fixture
def awkward(tmp_path):
    """One fix; no accepted week; nothing but (0, 0); and names that look like markup or a terminal command."""
    rows = ["user_id,time,lat,lon", "[/x],2024-01-03T10:00:00Z,47.0,8.0", "zero,2024-01-03T10:00:00Z,0,0"]
    rows += [f"\x1b[31m東京 <b>,2024-01-{day:02}T10:00:00Z,{day - 20},179.9{day}" for day in range(1, 30, 3)]
    (path := tmp_path / "awkward.csv").write_text("\n".join(rows), encoding="utf-8")
    return path
