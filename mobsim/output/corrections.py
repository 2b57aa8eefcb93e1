"""Changing a corrections file entry by entry. Its other entries, their order and its comments stay as they are."""

import os
import re
import tomllib
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from mobsim.output.staging import staged
from mobsim.settings.corrections import Correction, Corrections, read_corrections
from mobsim.settings.section import validate
from mobsim.support.errors import InputError

_HEADER = re.compile(r"""\s*\[\[\s*["']?(\w+)["']?\s*]]""")
_COMMENT = re.compile(r"""(?:[^"'#]|"(?:\\.|[^"\\])*"|'[^']*')*(#.*)""")


class CorrectionEdit(NamedTuple):
    added: Corrections
    removed: Corrections

    @property
    def inverse(self) -> "CorrectionEdit":
        return CorrectionEdit(self.removed, self.added)

    def applied_to(self, corrections: Corrections) -> Corrections:
        """New entries come last, where they win. One to remove that is already gone is passed over."""
        kinds = {}
        for kind, entries in corrections:
            gone = _rows_of(getattr(self.removed, kind), entries)
            kept = (entry for row, entry in enumerate(entries) if row not in gone)
            kinds[kind] = (*kept, *getattr(self.added, kind))
        return validate(Corrections, kinds, "Corrections")


def edit_corrections(path: Path, edit: CorrectionEdit) -> Corrections:
    """Make the edit in the file as it is now, creating it if need be, and return all that the file then holds."""
    before, text, mode = Corrections(), "", 0o600
    if os.path.lexists(path):
        before = read_corrections(path)
        text, mode = path.read_bytes().decode("utf-8-sig"), path.stat().st_mode
        if not os.access(path, os.W_OK):
            raise InputError(f"{path}: the file is read-only.")
    after = edit.applied_to(before)
    gone = {kind: _rows_of(getattr(edit.removed, kind), entries) for kind, entries in before}
    lines = text.replace("\r\n", "\n").split("\n")
    new_text = _joined("\n".join(_without(lines, gone)), edit.added)
    if not _reads_as(new_text, after):  # its entries are inline tables, which cannot be added to
        new_text = _joined("\n".join(_comments(lines)), after)
    target = path.resolve()
    with staged(target.parent, [target.name]) as drafts:
        drafts[target.name].write_text(new_text, encoding="utf-8", newline="\r\n" if "\r\n" in text else "\n")
    target.chmod(mode)
    return after


def _rows_of(wanted: tuple[Correction, ...], entries: tuple[Correction, ...]) -> set[int]:
    """For each wanted entry, the last row with an equal one."""
    rows: set[int] = set()
    for entry in wanted:
        rows.update([row for row, other in enumerate(entries) if row not in rows and other == entry][-1:])
    return rows


def _without(lines: list[str], gone: dict[str, set[int]]) -> list[str]:
    """The lines of a file, less those of some tables. Comments in those tables are kept."""
    kept, counts, is_gone = [], dict.fromkeys(gone, -1), False
    for line in lines:
        if (header := _HEADER.match(line)) and (kind := header[1]) in counts:
            counts[kind] += 1
            is_gone = counts[kind] in gone[kind]
        kept += _comments([line]) if is_gone else [line]
    return kept


def _comments(lines: list[str]) -> list[str]:
    return [found[1] for line in lines if (found := _COMMENT.match(line))]


def _joined(text: str, added: Corrections) -> str:
    return "\n".join(f"{part}\n" for part in (text.rstrip(), added.to_toml().rstrip()) if part)


def _reads_as(text: str, corrections: Corrections) -> bool:
    with suppress(ValueError):
        return dict(Corrections.model_validate(tomllib.loads(text))) == dict(corrections)
    return False
