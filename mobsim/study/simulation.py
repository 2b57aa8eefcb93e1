"""Writing a scenario's fixes and truth, a batch at a time."""

import signal
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from queue import SimpleQueue

import polars as pl
from polars.io.plugins import register_io_source

from mobsim.output.ownership import marked, replacing, with_columns
from mobsim.output.tabular import write_table
from mobsim.simulate import TRUTH, Scenario, people_table, true_effects
from mobsim.simulate.source import ScenarioBatch, batches_of, fixes_schema
from mobsim.study.parallel import spread
from mobsim.support.errors import InputError

_MARK = "simulate"
_FEWEST_BATCHES_FOR_WORKERS = 5  # fewer are done before new processes have paid for their start


def write_simulation(
    scenario: Scenario,
    folder: Path,
    with_truth: bool,
    jobs: int | None,
    on_people: Callable[[int], None],
    force: bool = False,
) -> int:
    """Write `fixes.parquet` and `truth/<table>.parquet`, all or nothing. Returns the number of fixes.

    A study also gets `people.csv`, and its true effects as `truth/effects.parquet`.
    """
    if not with_truth and any((folder / "truth").glob("*")):
        raise InputError(
            f"{folder / 'truth'}: this would be left beside the new fixes. Move it, or choose another --out."
        )
    batches = batches_of(scenario)
    is_study = scenario.is_study
    files = {"fixes.parquet": marked(_MARK), "people.csv": marked(_MARK)}
    truth_files = {f"{name}.parquet": with_columns(schema) for name, schema in TRUTH.items()}
    truth_files["effects.parquet"] = marked(_MARK)
    unwanted = () if is_study else ("people.csv", "effects.parquet")
    with ExitStack() as stack:
        drafts = dict(stack.enter_context(replacing(folder, files, unwanted, force)))
        if is_study:
            write_table(people_table(scenario).lazy(), "csv", drafts.pop("people.csv"), mark=_MARK)
        if with_truth:
            drafts = drafts | stack.enter_context(replacing(folder / "truth", truth_files, unwanted, force))
            if is_study:
                write_table(true_effects(scenario).groups.lazy(), "parquet", drafts.pop("effects.parquet"), mark=_MARK)
        scratch = drafts["fixes.parquet"].parent
        jobs = jobs or (1 if len(batches) < _FEWEST_BATCHES_FOR_WORKERS else None)
        counts = spread(partial(_write_parts, scratch, with_truth), list(enumerate(batches)), jobs)
        total = 0
        with _appending(drafts.pop("fixes.parquet"), fixes_schema(scenario)) as append:
            for number, (batch, count) in enumerate(zip(batches, counts, strict=True)):
                append(_part(scratch, "fixes", number))
                total += count
                on_people(len(batch.user_ids))
        for name, draft in drafts.items():
            parts = [_part(scratch, Path(name).stem, number) for number in range(len(batches))]
            write_table(pl.scan_ipc(parts, glob=False), "parquet", draft)
    return total


@contextmanager
def _appending(path: Path, schema: pl.Schema) -> Iterator[Callable[[Path], None]]:
    """Moves parts into one file as they come, while they are still in the page cache."""
    waiting: SimpleQueue[Path | None] = SimpleQueue()

    def chunks(*_: object) -> Iterator[pl.DataFrame]:
        for part in iter(waiting.get, None):
            chunk = pl.scan_ipc(part, glob=False).collect()
            part.unlink()
            yield pl.concat([schema.to_frame(), chunk], how="diagonal")

    def append(part: Path) -> None:
        if writing.done():
            writing.result()  # it failed
        waiting.put(part)

    # Takes Ctrl-C back from polars, whose own handler makes a running writer panic.
    signal.signal(signal.SIGINT, signal.getsignal(signal.SIGINT))
    with ThreadPoolExecutor(1) as thread:  # the main thread stays free to hear signals
        # Noise barely compresses: zstd would save a quarter of the file, and take as long as simulating it.
        writing = thread.submit(
            write_table, register_io_source(chunks, schema=schema), "parquet", path, "snappy", _MARK
        )
        try:
            yield append
        finally:
            waiting.put(None)
        writing.result()


def _part(scratch: Path, table: str, number: int) -> Path:
    return scratch / f"{table}-{number}.arrow"


def _write_parts(scratch: Path, with_truth: bool, numbered: tuple[int, ScenarioBatch]) -> int:
    number, batch = numbered
    fixes, truth = batch.simulate() if with_truth else (batch.load().fixes, {})
    for name, table in {"fixes": fixes, **truth}.items():
        table.write_ipc(_part(scratch, name, number))
    return fixes.height
