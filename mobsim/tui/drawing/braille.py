"""Lines in braille dots, two across and four down in each cell."""

import numpy as np

from mobsim.support.compiled import Floats
from mobsim.tui.drawing.canvas import Canvas

_BITS = np.array([[0x01, 0x08], [0x02, 0x10], [0x04, 0x20], [0x40, 0x80]], np.uint8)
_BLANK = 0x2800


def draw_lines(canvas: Canvas, layers: list[tuple[Floats, str, int]]) -> None:
    """Each layer has rows of x0, y0, x1, y1 in dots, an ink, and how far apart its dots are.

    A cell has one ink, so a later layer takes the cells that it touches.
    """
    for segments, ink, spacing in layers:
        x, y = _dots(_clipped(segments, 2 * canvas.width - 1, 4 * canvas.height - 1), spacing)
        cells = np.zeros((canvas.height, canvas.width), np.uint8)
        np.bitwise_or.at(cells, (y // 4, x // 2), _BITS[y % 4, x % 2])
        edges = np.diff(cells > 0, axis=1, prepend=False, append=False)
        for (row, start), (_, stop) in np.argwhere(edges).reshape(-1, 2, 2).tolist():
            canvas.put(start, row, "".join([chr(_BLANK + bits) for bits in cells[row, start:stop].tolist()]), ink)


def joined(points: Floats) -> Floats:
    """The segments between consecutive points."""
    return np.hstack((points[:-1], points[1:]))


def _clipped(segments: Floats, right: int, bottom: int) -> Floats:
    """Only what is on the canvas, so that a deep zoom costs no more than a shallow one."""
    if right < 0 or bottom < 0:
        return np.empty((0, 4))
    start, step = segments[:, :2], segments[:, 2:] - segments[:, :2]
    step = np.where(step == 0, 1e-9, step)
    near, far = (-0.49 - start) / step, (np.array([right, bottom]) + 0.49 - start) / step
    enter = np.minimum(near, far).max(axis=1, initial=0.0)[:, None]
    leave = np.maximum(near, far).min(axis=1, initial=1.0)[:, None]
    inside: Floats = np.hstack((start + enter * step, start + leave * step))[(enter <= leave)[:, 0]]
    return inside


def _dots(segments: Floats, spacing: int) -> tuple[np.ndarray, np.ndarray]:
    start, step = segments[:, :2], segments[:, 2:] - segments[:, :2]
    counts = np.ceil(np.abs(step).max(axis=1, initial=0.0) / spacing).astype(np.int64) + 1
    owner = np.repeat(np.arange(len(segments)), counts)
    along = (np.arange(len(owner)) - (np.cumsum(counts) - counts)[owner]) / np.maximum(1, counts - 1)[owner]
    x, y = np.rint(start[owner] + along[:, None] * step[owner]).astype(np.int64).T
    return x, y
