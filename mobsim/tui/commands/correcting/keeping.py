"""Making a correction take effect, writing it to the corrections file at once, and undoing it."""

import io
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from mobsim.settings.corrections import (
    AlarmReview,
    Correction,
    Corrections,
    IgnoredPeriod,
    ModeCorrection,
    PlaceCorrection,
    read_corrections,
)
from mobsim.support.errors import InputError
from mobsim.tui.commands.saving import typed_path
from mobsim.tui.dialogs.prompt import Prompt
from mobsim.tui.host import Host

if TYPE_CHECKING:  # it loads polars, and the app draws its frame before that
    from mobsim.output.corrections import CorrectionEdit

FILE_NAME = "corrections.toml"
_KINDS = {"modes": ModeCorrection, "ignored": IgnoredPeriod, "places": PlaceCorrection, "alarms": AlarmReview}


def in_force(host: Host) -> Corrections:
    """Those last asked for, or else the source's own, such as those that a store remembers."""
    asked = host.session.request.settings
    return (asked if "corrections" in asked.model_fields_set else host.player.scene.replay.settings).corrections


def correct(host: Host, done: str, added: Iterable[Correction] = (), removed: Iterable[Correction] = ()) -> None:
    """Add and remove entries as one step that can be undone. `done` says in a few words what that does.

    If no file was named, a terminal asks for one first, so that no correction is ever unsaved.
    """
    from mobsim.output.corrections import CorrectionEdit

    edit, session = CorrectionEdit(_by_kind(added), _by_kind(removed)), host.session

    def make(path: Path | None) -> None:
        _apply(host, edit, path)
        session.made_corrections.append((edit, len(session.request.injections)))
        kept = f"Saved in {path}" if path else f"Kept in this tab; {host.key_for('correct')} offers a download"
        kept += ", for `mobsim ingest --corrections` to bring into the store" * bool(session.request.store)
        host.tell(f"{done}. {kept}. {host.key_for('undo')} undoes it.")

    def accept(text: str) -> None:
        if (path := typed_path(text)).suffix.lower() != ".toml":
            raise InputError("End the name in .toml.")
        make(path)

    if session.request.corrections_file or host.app.is_web:
        make(session.request.corrections_file)
    else:
        hint = "A new file, or a corrections file to add to. Name it with --corrections next time."
        host.app.push_screen(Prompt("Keep corrections in", hint, accept, FILE_NAME))


def undo_correction(host: Host) -> bool:
    """Undo the latest correction, unless there is none or an injection came after it."""
    session = host.session
    if not session.made_corrections or session.made_corrections[-1][1] < len(session.request.injections):
        return False
    _apply(host, session.made_corrections[-1][0].inverse, session.request.corrections_file)
    session.made_corrections.pop()
    host.tell("The last correction is undone.")
    return True


def download(host: Host) -> None:
    host.session.downloaded_corrections = corrections = in_force(host)
    host.app.deliver_text(io.StringIO(corrections.to_toml()), save_filename=FILE_NAME, encoding="utf-8")


def entries_of(corrections: Corrections) -> list[Correction]:
    return [entry for _, entries in corrections for entry in entries]


def _apply(host: Host, edit: "CorrectionEdit", path: Path | None) -> None:
    """A file that is new to the session also takes the corrections that are in force, so that none is lost."""
    from mobsim.output.corrections import edit_corrections

    request, corrections = host.session.request, edit.applied_to(in_force(host))
    if path and not (path == request.corrections_file and path.exists()):
        known = entries_of(read_corrections(path)) if path.exists() else []
        edit = edit._replace(added=_by_kind(entry for entry in entries_of(corrections) if entry not in known))
    corrections = edit_corrections(path, edit) if path else corrections
    host.session.ask(settings=request.settings.corrected(corrections), corrections_file=path)


def _by_kind(entries: Iterable[Correction]) -> Corrections:
    listed = list(entries)
    return Corrections.model_validate(
        {kind: [entry for entry in listed if isinstance(entry, model)] for kind, model in _KINDS.items()}
    )
