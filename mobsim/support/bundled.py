"""The scenarios that come with mobsim."""

from pathlib import Path

from mobsim.support.errors import InputError, suggest

_PACKAGE = Path(__file__).parents[1]


def bundled_scenarios() -> dict[str, Path]:
    """By name, such as `demo`. A wheel has them inside the package, and a checkout beside it."""
    folder = _PACKAGE / "scenarios" if (_PACKAGE / "scenarios").is_dir() else _PACKAGE.parent / "scenarios"
    return {path.stem: path for path in sorted(folder.glob("*.toml"))}


def scenario_or_path(path: Path) -> Path:
    """A bundled scenario's name stands for its file, unless something of that name exists."""
    return path if path.exists() else bundled_scenarios().get(str(path), path)


def copy_scenario(name: str, destination: Path | None = None) -> Path:
    """Copy a bundled scenario to a file or into a folder. An existing file is never replaced."""
    known = bundled_scenarios()
    if (source := known.get(name.lower().removesuffix(".toml"))) is None:
        raise InputError(f"No bundled scenario is named {name!r}. {suggest(name, known)}")
    destination = destination or Path()
    if destination.is_dir():
        destination /= source.name
    try:
        with destination.open("xb") as copy:
            copy.write(source.read_bytes())
    except OSError as error:
        raise InputError(f"{destination}: {error.strerror}. Choose another file with --out.") from None
    return destination
