"""Saving and exporting. Nothing that exists is ever replaced."""

import io
import os
import re
import time
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import count
from pathlib import Path

from textual.worker import get_current_worker

from mobsim.support.errors import InputError
from mobsim.tui.dialogs.prompt import Prompt
from mobsim.tui.host import Host
from mobsim.tui.loading.priority import give_way
from mobsim.tui.replay import Replay

_EXPORT = "export"  # the group of its workers


def once_computed(host: Host, write: Callable[[Host], object], everyone: bool = False) -> None:
    """Wait for the latest injection or setting, so that what is written is what was asked for."""
    if not host.session.when_computed(host.guarded(partial(write, host)), everyone):
        host.tell("Waiting for the computation…")


def _whole_replay(host: Host) -> Replay:
    if host.player.scene.quiz:
        raise InputError(f"That would give the quiz away. {host.key_for('quiz')} ends it.")
    return host.player.scene.replay


def save_scenario(host: Host) -> None:
    replay = _whole_replay(host)
    if not (scenario := replay.scenario):
        raise InputError("Only a scenario can be saved.")
    from mobsim.simulate import parse_scenario, scenario_to_toml, scenario_values

    values = scenario_values(scenario)
    if replay.request.injections:
        values.pop("expect", None)  # they were written for another life
    for section in ("completeness", "detector"):
        chosen, own = getattr(replay.settings, section), getattr(scenario.engine_settings(), section)
        if chosen != own and not getattr(chosen, "file", None):
            values.setdefault("settings", {})[section] = chosen.model_dump(exclude_none=True)
            values.pop(section, None)
    text = scenario_to_toml(parse_scenario(values))

    def save(path: Path) -> None:
        write_scenario(host, path, text)
        host.session.open(replace(replay.request, sources=(path,), seed=None, injections=()))

    if host.app.is_web:
        host.session.saved_injections = replay.request.injections
    offer_text(host, "Save the scenario", f"{replay.request.sources[0].stem}-edited.toml", text, save)


def export_screen(host: Host) -> None:
    def export() -> None:
        svg = screenshot(host)
        offer_text(host, "Export the screen", "mobsim.svg", svg, lambda path: _write_new(host, path, svg))

    once_computed(host, lambda host: host.call_after_refresh(export))


def screenshot(host: Host) -> str:
    """Without Rich's web fonts, so that opening the picture calls no other host."""
    return re.sub(r"@font-face\s*{[^}]*}", "", host.app.export_screenshot(simplify=True))


def export_tables(host: Host, format: str) -> None:
    replay = _whole_replay(host)
    if not replay.outlines:
        raise InputError("There are no tables yet.")

    def export(folder: Path | None) -> None:
        try:
            if folder:
                _write_tables(host, replay, folder, format)
                host.tell(f"Wrote the tables to {folder}")
            else:
                archive = _zipped_tables(host, replay, format)
                host.app.call_from_thread(host.app.deliver_binary, archive, save_filename="mobsim-tables.zip")
        except InputError as error:
            host.tell(str(error), is_error=True)

    def start(folder: Path | None) -> None:
        host.tell("Writing the tables…" if replay.has_all_frames else "Computing everyone again, for the tables…")
        host.run_worker(partial(export, folder), group=_EXPORT, thread=True)

    if host.app.is_web:
        start(None)
    else:
        _ask_for_path(host, f"Export the tables as {format}", "mobsim-tables", start)


def is_exporting(host: Host) -> bool:
    return any(worker.group == _EXPORT and not worker.is_finished for worker in host.app.workers)


def _write_tables(host: Host, replay: Replay, folder: Path, format: str) -> None:
    from mobsim.model.frames.tabulate import tabulate
    from mobsim.output import write_tables
    from mobsim.study.spool import PackedResults, packed, spooled

    def batches() -> Iterator[PackedResults]:
        done, told_at = 0, time.monotonic()
        for frames in replay.frames_in_batches():
            give_way()
            if get_current_worker().is_cancelled:
                raise InputError("The app was closed before the tables were written.")
            yield packed(tabulate(frames), Counter())
            done += len({frame.user_id for frame in frames})
            if time.monotonic() > told_at + host.app.NOTIFICATION_TIMEOUT:
                told_at = time.monotonic()
                host.tell(f"Writing the tables: {done:,} of {len(replay.user_ids):,} people")

    with spooled(batches()) as results:
        write_tables(results.tables, folder, format)


def _zipped_tables(host: Host, replay: Replay, format: str) -> io.BytesIO:
    import shutil
    import tempfile

    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "tables")
        _write_tables(host, replay, folder, format)
        return io.BytesIO(Path(shutil.make_archive(str(folder), "zip", folder)).read_bytes())


def offer_text(host: Host, title: str, name: str, text: str, save: Callable[[Path], None]) -> None:
    """A browser gets a download, and never writes on the machine that serves it."""
    if host.app.is_web:
        host.app.deliver_text(io.StringIO(text), save_filename=name, encoding="utf-8")
    else:
        _ask_for_path(host, title, name, save)


def _ask_for_path(host: Host, title: str, name: str, use: Callable[[Path], None]) -> None:
    def accept(text: str) -> None:
        if os.path.lexists(path := typed_path(text)):
            raise InputError(f"{path} exists. Choose another name.")
        use(path)

    usual = Path(name)
    numbered = (usual.with_stem(f"{usual.stem}-{number}") if number > 1 else usual for number in count(1))
    free = next(path for path in numbered if not os.path.lexists(path))
    host.app.push_screen(Prompt(title, "A new name, relative to where mobsim was started.", accept, str(free)))


def write_scenario(host: Host, path: Path, text: str) -> None:
    if path.suffix.lower() != ".toml":
        raise InputError(f"{path}: end the name in .toml, so that it opens as a scenario.")
    _write_new(host, path, text)


def _write_new(host: Host, path: Path, text: str) -> None:
    from mobsim.output import staged

    with staged(path.parent, [path.name]) as drafts:
        drafts[path.name].write_text(text, encoding="utf-8")
    host.tell(f"Wrote {path}")


def typed_path(text: str) -> Path:
    """Terminals put quotes around a file that is dropped on them."""
    return Path(os.path.expanduser(text.strip().strip("'\"")))  # noqa: PTH111
