"""Finding a detector by entry point or in a file, and reading off its settings."""

import linecache
import sys
from functools import lru_cache
from hashlib import sha256
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from pydantic import BaseModel

from mobsim.detectors.guard import DetectorError, blaming
from mobsim.detectors.protocol import Detector
from mobsim.settings.descriptions import description_of
from mobsim.settings.engine import DetectorChoice
from mobsim.settings.section import Section, validate
from mobsim.support import plugins
from mobsim.support.errors import InputError, suggest

_SWEEP_FACTORS = (0.25, 0.5, 1, 2, 4)


class DetectorSetting(NamedTuple):
    name: str
    value: Any  # as chosen, or else the default
    default: Any
    description: str
    low: float | None  # a bound may itself be excluded
    high: float | None
    steps: tuple[float, ...]  # valid values to sweep or step through, rising; empty unless it is a number


class _Built:
    """Carries a detector through the settings. No file or option can hold one."""

    def __init__(self, detector: Detector) -> None:
        self.detector = detector


def choice_of(detector: Any) -> dict[str, Any]:
    """The `[detector]` section that stands for an object with a method `judge`, or for its class."""
    if _is_detector(detector):
        detector = _build(detector, DetectorChoice(name=detector.__name__))
    if not _is_detector(type(detector)):
        raise InputError(f"detector={detector!r:.60}: give a name, or an object with a method judge(self, history).")
    return {"name": type(detector).__name__, "built": _Built(detector)}


def load_detector(choice: DetectorChoice) -> Detector:
    """Build the chosen detector. A file is read again whenever its text has changed."""
    if isinstance(built := (choice.model_extra or {}).get("built"), _Built):
        return built.detector
    return _build(_class_of(choice), choice)


def _build(kind: Any, choice: DetectorChoice) -> Detector:
    settings = _settings(kind, choice)
    with blaming(f"Detector {choice.name} could not be built"):
        detector: Detector = kind(settings) if hasattr(kind, "Settings") else kind()
    return detector


def list_settings(choice: DetectorChoice) -> list[DetectorSetting]:
    settings = _settings(_class_of(choice), choice)
    return [_describe(settings, name) for name in type(settings).model_fields]


def sensitivity_of(choice: DetectorChoice) -> DetectorSetting | None:
    """The first number among a detector's settings."""
    return next((setting for setting in list_settings(choice) if setting.steps), None)


def _describe(settings: BaseModel, name: str) -> DetectorSetting:
    field, value = type(settings).model_fields[name], getattr(settings, name)
    bounds = {
        key: getattr(rule, key) for rule in field.metadata for key in ("gt", "ge", "lt", "le") if hasattr(rule, key)
    }
    low, high = bounds.get("gt", bounds.get("ge")), bounds.get("lt", bounds.get("le"))
    default = value if field.is_required() else field.get_default(call_default_factory=True)
    steps = set()
    if field.annotation in (int, float):
        for example in field.examples or [default * factor for factor in _SWEEP_FACTORS]:
            step = int(example) if field.annotation is int else float(example)
            too_low = low is not None and (step < low or step == bounds.get("gt"))
            too_high = high is not None and (step > high or step == bounds.get("lt"))
            if not (too_low or too_high):
                steps.add(step)
        steps.add(value)
    return DetectorSetting(name, value, default, description_of(type(settings), name), low, high, tuple(sorted(steps)))


def _settings(kind: Any, choice: DetectorChoice) -> BaseModel:
    model, values = getattr(kind, "Settings", Section), choice.model_extra or {}
    if not (isinstance(model, type) and issubclass(model, BaseModel)):
        raise DetectorError(f"Detector {choice.name}: Settings must derive from mobsim.detectors.Section.")
    if unknown := [key for key in values if key not in model.model_fields]:
        hint = suggest(unknown[0], model.model_fields) if model.model_fields else "It has no settings."
        raise InputError(f"detector {choice.name}: unknown setting {unknown[0]!r}. {hint}")
    with blaming(f"Detector {choice.name} has faulty Settings"):
        return validate(model, values, f"detector {choice.name}")


def _class_of(choice: DetectorChoice) -> Any:
    if choice.file is None:
        with blaming(f"Detector {choice.name} could not be imported"):
            kind = plugins.load("detector", choice.name)
    else:
        try:
            names = vars(_run_file(choice.file, choice.file.read_bytes()))
        except OSError as error:
            raise InputError(f"{choice.file}: {error.strerror}. Check the path.") from None
        if choice.name not in names:
            found = [name for name, value in names.items() if _is_detector(value) and value is not Detector]
            hint = suggest(choice.name, found) if found else "It defines no class with a method judge()."
            raise InputError(f"{choice.file}: nothing is named {choice.name!r}. {hint}")
        kind = names[choice.name]
    if not _is_detector(kind):
        raise DetectorError(f"Detector {choice.name} must be a class with a method judge(self, history).")
    return kind


def _is_detector(kind: object) -> bool:
    return isinstance(kind, type) and callable(getattr(kind, "judge", None))


@lru_cache(maxsize=16)
def _run_file(path: Path, source: bytes) -> ModuleType:
    """Keyed by its text, since a bytecode cache misses an edit made within the same second."""
    # The name is the same in every process, so that a fitted detector can be pickled.
    module = ModuleType(f"mobsim_detector_{sha256(bytes(path) + source).hexdigest()[:16]}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module  # where dataclasses and pydantic look a class up
    linecache.cache.pop(str(path), None)
    with blaming(f"{path} could not be imported"):
        exec(compile(source, path, "exec"), vars(module))
    return module
