"""Labels that a source brings with its fixes."""

from typing import NamedTuple

import numpy as np
import polars as pl

from mobsim.engine.diary.paths import LegSpans
from mobsim.model.vocabulary import MODES
from mobsim.support.compiled import Ints
from mobsim.support.scans import ranges


class Labels(NamedTuple):
    """One column of a batch. Code -1 is no label, and so is the code of row -1."""

    codes: Ints
    words: tuple[str, ...]

    def commonest(self, rows: Ints) -> str | None:
        codes = self.codes[rows]
        codes = codes[codes >= 0]
        # Words are in alphabetical order, so a tie falls the same way in any batch.
        return self.words[np.bincount(codes).argmax()] if len(codes) else None


def labels_in(fixes: pl.DataFrame, column: str) -> Labels | None:
    if column not in fixes.columns or fixes[column].null_count() == fixes.height:
        return None
    texts = fixes[column].cast(pl.String)
    known = MODES if column == "mode" else ()
    words = (*known, *sorted(set(texts.drop_nulls().unique()) - set(known)))
    codes = texts.cast(pl.Enum(words)).to_physical().cast(pl.Int64).fill_null(-1).to_numpy()
    return Labels(np.append(codes, -1), words)


def relabel(legs: LegSpans, point_modes: Ints) -> LegSpans:
    """Cut and name legs by the labelled points. A step takes its start's label, else its end's, else its leg's."""
    start, mode = ranges(legs.first, legs.last), np.repeat(legs.mode, legs.last - legs.first)
    for point in (start + 1, start):
        mode = np.where(point_modes[point] >= 0, point_modes[point], mode)
    cuts = np.flatnonzero((np.diff(mode, prepend=-1) != 0) | (np.diff(start, prepend=-2) != 1))
    return LegSpans(start[cuts], start[np.append(cuts[1:], len(start)) - 1] + 1, mode[cuts])
