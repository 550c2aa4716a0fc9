"""The inspector's parts, and the mapping from its pin on the canvas to a pixel of the frame."""

from enum import StrEnum

import numpy as np

from contourmap.core.arrays import FloatArray
from contourmap.core.contour.encoder import EncodedGlyph
from contourmap.core.contour.inspection import Pixel
from contourmap.core.glyphs.drawing import Point, compute_grid_box


class InspectorPart(StrEnum):
    """The steps of the computation, in order. The values are those of a lesson's `working` key."""

    PULL = "pull"
    LINE = "line"
    ADD = "add"
    SENSE = "sense"


def compute_frame_to_canvas_matrix(grid: tuple[int, int] | None, glyph: EncodedGlyph) -> FloatArray:
    """Return the 3 × 3 affine map from frame pixels (x, y) to the canvas's unit square."""
    rows, columns = glyph.pixels.shape
    left, top, width, height = compute_grid_box(grid) if grid else (0, 0, 1, 1)
    ink_to_canvas = np.array([[width, 0, left], [0, height, top], [0, 0, 1]])
    matrix: FloatArray = ink_to_canvas @ glyph.matrix / (columns, rows, 1)
    return matrix


def find_pinned_pixel(pin: Point, grid: tuple[int, int] | None, glyph: EncodedGlyph) -> Pixel:
    """Return the frame pixel (row, column) under the canvas point `pin`."""
    x, y, _ = np.floor(
        np.linalg.solve(compute_frame_to_canvas_matrix(grid, glyph), (*pin, 1))
    ).astype(int)
    return int(y), int(x)
