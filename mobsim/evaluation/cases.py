"""Finding the scenario files that a command names."""

from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from mobsim.simulate import Scenario, load_scenario
from mobsim.support.bundled import scenario_or_path
from mobsim.support.errors import InputError


class ScenarioCase(NamedTuple):
    name: str  # its path below the folder that was named, without `.toml`
    path: Path
    scenario: Scenario

    def seeded(self, count: int) -> list[Scenario]:
        """The scenario at its own seed and the next ones."""
        return [self.scenario.model_copy(update={"seed": self.scenario.seed + i}) for i in range(count)]


def find_cases(
    paths: Sequence[Path], seed: int | None = None, tags: Sequence[str] = (), pattern: str | None = None
) -> list[ScenarioCase]:
    """Load and check the scenarios that a command names.

    Args:
        paths: Files, folders of them, or names of bundled scenarios.
        seed: Replaces each scenario's seed.
        tags: If there are any, a scenario needs one of them.
        pattern: A scenario needs this in its name or title.
    """
    files = {file.resolve(): (name, file) for path in paths for name, file in _files(scenario_or_path(path))}
    names = [name for name, _ in files.values()]
    cases = [
        ScenarioCase(
            name if names.count(name) == 1 else file.with_suffix("").as_posix(), file, load_scenario(file, seed)
        )
        for name, file in files.values()
    ]
    wanted = {tag.lower() for tag in tags}
    chosen = [
        case
        for case in cases
        if (not wanted or wanted & {tag.lower() for tag in case.scenario.tags})
        and any(fnmatchcase(text.lower(), f"*{(pattern or '').lower()}*") for text in (case.name, case.scenario.title))
    ]
    if not chosen:
        known = ", ".join(sorted({tag for case in cases for tag in case.scenario.tags})) or "none"
        raise InputError(f"None of the {len(cases)} scenarios matches --tag and --name. Their tags: {known}.")
    return chosen


def _files(path: Path) -> Iterator[tuple[str, Path]]:
    if not path.is_dir():
        yield path.stem, path
        return
    files = [file for file in sorted(path.rglob("*")) if file.suffix.lower() == ".toml" and file.is_file()]
    files = [file for file in files if not any(part.startswith(".") for part in file.relative_to(path).parts)]
    if not files:
        raise InputError(f"{path}: holds no scenario (*.toml). `mobsim scenarios` lists some to start from.")
    for file in files:
        yield file.relative_to(path).with_suffix("").as_posix(), file
