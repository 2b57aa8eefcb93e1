"""Noticing that a file was saved."""

from collections.abc import Iterable
from pathlib import Path


class FileWatch:
    def __init__(self) -> None:
        self._stamps: dict[Path, tuple[int, int] | None] = {}  # time and size

    def changed(self, paths: Iterable[Path]) -> set[Path]:
        """Since the last call. A missing file is left alone: editors remove one for a moment while they save it."""
        before, self._stamps = self._stamps, {}
        for path in paths:
            try:
                status = path.stat()
                self._stamps[path] = status.st_mtime_ns, status.st_size
            except OSError:
                self._stamps[path] = before.get(path)
        return {path for path, stamp in self._stamps.items() if before.get(path, stamp) != stamp}
