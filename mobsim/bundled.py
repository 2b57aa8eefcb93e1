"""The scenarios that come with mobsim."""

from pathlib import Path

_PACKAGE = Path(__file__).parent


def bundled_scenarios() -> dict[str, Path]:
    """By name, such as `demo`. A wheel has them inside the package, and a checkout beside it."""
    folder = _PACKAGE / "scenarios" if (_PACKAGE / "scenarios").is_dir() else _PACKAGE.parent / "scenarios"
    return {path.stem: path for path in sorted(folder.glob("*.toml"))}


def scenario_or_path(path: Path) -> Path:
    """A bundled scenario's name stands for its file, unless something of that name exists."""
    return path if path.exists() else bundled_scenarios().get(str(path), path)
