"""The settings as a table for the manual, made from their own descriptions."""

import json
from collections.abc import Iterator

from mobsim.settings import Settings
from mobsim.settings.descriptions import description_of
from mobsim.settings.store import Reaction

_INTRODUCTION = """\
# Settings

`mobsim settings` prints this page. Give settings as `--set stays.radius_m=150`, or in a TOML file named by `--config`:

```toml
[stays]
radius_m = 150
```

`--set` wins over options such as `--tz`, those over `--config`, and that over a scenario's own settings.
"""


def reference_lines() -> Iterator[str]:
    """Markdown: a heading and a table for each section."""
    yield _INTRODUCTION
    sections = dict(Settings())
    del sections["reactions"], sections["corrections"]
    sections["reactions.NAME"] = Reaction.model_construct()  # type: ignore[call-arg]
    for name, section in sections.items():
        yield from (f"## `[{name}]`", "")
        if summary := type(section).__dict__.get("__doc__"):
            yield from (" ".join(summary.split()), "")
        yield from ("| Key | Default | Meaning |", "|---|---|---|")
        values = section.model_dump(mode="json")
        for key in type(section).model_fields:
            default = "unset" if values.get(key) is None else f"`{json.dumps(values[key])}`"
            meaning = " ".join(description_of(type(section), key).split()).replace("|", "\\|")
            yield f"| `{key}` | {default} | {meaning} |"
        yield ""
