"""A sweep drawn in characters: changes found against the false-alarm rate."""

import math
from collections.abc import Sequence
from itertools import pairwise
from string import ascii_lowercase

from mobsim.evaluation.compare_report import DetectorReport, DetectorScores

_ROWS, _COLUMNS_A_DECADE = 21, 16
_DECADES = 4  # from one week in 10,000 to every week


def draw_curves(detectors: Sequence[DetectorReport]) -> list[str]:
    """Lines of text; none if there is no sweep, or a score is missing."""
    grid = [[" "] * (_DECADES * _COLUMNS_A_DECADE + 1) for _ in range(_ROWS)]
    curves = [
        (letter, detector, cells)
        for letter, detector in zip(ascii_lowercase, detectors, strict=False)
        if (cells := [cell for point in detector.sweep if (cell := _cell(point.scores))])
    ]
    for _, _, cells in curves:
        for (row, column), (to_row, to_column) in pairwise(cells):
            steps = max(abs(to_row - row), abs(to_column - column))
            for part in (step / steps for step in range(steps)):
                grid[round(row + (to_row - row) * part)][round(column + (to_column - column) * part)] = "·"
    for letter, _, cells in curves:
        for row, column in cells:
            grid[row][column] = letter
    for letter, detector, _ in curves:
        row, column = _cell(detector.overall) or (0, 0)
        grid[row][column] = letter.upper()
    if not curves:
        return []
    labels = [f"{1 - row / (_ROWS - 1):4.0%} ┤" if row % 4 == 0 else "     │" for row in range(_ROWS)]
    ticks = ("≤0.01%", "0.1%", "1%", "10%", "100%")
    return [
        "Found",
        *((label + "".join(row)).rstrip() for label, row in zip(labels, grid, strict=True)),
        "     └" + ("─" * (_COLUMNS_A_DECADE - 1)).join("┬" * len(ticks)),
        "".join(tick.center(_COLUMNS_A_DECADE) for tick in ticks)[1:].rstrip(),
        "False-alarm rate".rjust(46),
        *(f"  {letter}: {detector.name} ({letter.upper()} at its own setting)" for letter, detector, _ in curves),
    ]


def _cell(scores: DetectorScores) -> tuple[int, int] | None:
    if not (scores.found and scores.false_alarm_rate):
        return None
    decades = math.log10(max(scores.false_alarm_rate.value, 10**-_DECADES)) + _DECADES
    return round((1 - scores.found.value) * (_ROWS - 1)), round(decades * _COLUMNS_A_DECADE)
