"""Writing a new detector's file."""

import keyword
import re
from importlib.resources import files
from pathlib import Path

from mobsim.support.errors import InputError


def write_detector(path: Path) -> str:
    """Copy the template to a new file, with its class named after the file. Returns what `--detector` takes."""
    path = path if path.suffix.lower() == ".py" else Path(f"{path}.py")
    source = files("mobsim.detectors").joinpath("template.py").read_text(encoding="utf-8")
    name = "".join(word[:1].upper() + word[1:] for word in re.findall(r"[A-Za-z0-9]+", path.stem))
    if not name.isidentifier() or keyword.iskeyword(name) or re.search(rf"import .*\b{name}\b", source):
        name = "MyDetector"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("x", encoding="utf-8") as file:
            file.write(source.replace("MyDetector", name))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Choose another name.") from None
    return f"{path}:{name}"
