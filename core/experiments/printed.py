"""What Kanerva's paper prints, to be shown beside our results and never as them."""

import numpy as np

from contourmap.core.glyphs.drawing import Drawing, Stroke, compute_grid_box
from contourmap.core.settings import FIGURE_3_SHAPE

FIGURE_3_CODE = (
    "-++ -++ -++ --+ ++-",
    "-++ -++ -++ -+- -+-",
    "--+ --+ --+ -+- -+-",
    "--+ -++ 000 -+- -+-",
    "000 +-+ +-+ +-+ --+",
    "+-- +-+ +-+ -+- -+-",
    "+-- +-- ++- ++- -++",
)
"""The code of a 4, row by row."""

FIGURE_3_POLYLINES = (((11, 1), (11, 19)), ((11, 1), (1, 13), (13, 13)))
"""Our reconstruction of the 4 in Kanerva's Figure 3: (column, row) polylines fitted to its code."""

TABLE_2_ROWS = ("8a", "8b", "9a")
TABLE_2 = np.array(
    [
        (62, 95, 80, 74, 91, 87, 83, 86, 67, 79),
        (38, 71, 88, 64, 77, 73, 65, 88, 51, 73),
        (70, 89, 66, 90, 109, 99, 103, 62, 83, 59),
    ]
)
"""Distances from three unusual digits to the normal 0 to 9."""

FIGURE_1_MISS_COUNT = 1
"""Of the As in Figure 1, this many were not recognised from a normal A."""


def build_figure_3_drawing(pen_width: float = 0) -> Drawing:
    """Return our reconstruction of Figure 3's 4, as strokes through the centres of its pixels."""
    left, top, *_ = compute_grid_box(FIGURE_3_SHAPE)
    side = max(FIGURE_3_SHAPE)
    lines = [
        [(left + (x + 0.5) / side, top + (y + 0.5) / side) for x, y in line]
        for line in FIGURE_3_POLYLINES
    ]
    return Drawing(tuple(Stroke(tuple(line), pen_width) for line in lines))
