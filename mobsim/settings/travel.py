"""Settings of mode detection and map matching."""

from pathlib import Path

from mobsim.settings.section import Section


class Modes(Section):
    pass


class Roads(Section):
    network: Path | None = None
    """OSM file that legs are matched to (`--network`)."""
