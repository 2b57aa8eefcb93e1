import pytest


@pytest.fixture(autouse=True)
def cache_folder(tmp_path, monkeypatch):
    """Networks are cached in the test's own folder, on any platform."""
    monkeypatch.setattr("mobsim.engine.diary.roads.cache.user_cache_path", lambda name: tmp_path / "cache" / name)
    return tmp_path / "cache" / "mobsim" / "roads"
