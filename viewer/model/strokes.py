"""Smoothing of pointer input into strokes, and the example drawing."""

import cmath
import math

from contourmap.core.experiments.printed import build_figure_3_drawing
from contourmap.core.glyphs.drawing import Drawing, Point, Stroke
from contourmap.core.settings import FIGURE_3_SHAPE

MIN_MOVE_DISTANCE = 0.004
"""In canvas widths. Shorter moves are pixel quantisation noise."""

MAX_SEGMENT_LENGTH = 0.012
"""The longest line segment that approximates a curve, in canvas widths."""

MIN_CORNER_ANGLE = math.radians(62)
"""A sharper change of direction is kept as a corner."""


class StrokeSmoother:
    """Joins each pointer position to the previous one by a cubic Bézier with a
    continuous tangent.
    """

    def __init__(self, start: Point) -> None:
        self._position = complex(*start)
        self._chord = self._heading = 0j

    def add_point(self, point: Point) -> list[Point]:
        """Return the points to append to the stroke; the last is `point`."""
        start, end = self._position, complex(*point)
        chord = end - start
        if abs(chord) < MIN_MOVE_DISTANCE:
            return []
        turn_angle = cmath.phase(chord / self._chord) if self._chord else math.pi
        start_angle = end_angle = 0.0  # angles from the chord
        if abs(turn_angle) < MIN_CORNER_ANGLE:
            # The tangent is that of the circle through the last three positions.
            end_angle = turn_angle * abs(chord) / (abs(chord) + abs(self._chord))
            start_angle = cmath.phase(self._heading / chord)
            # A short chord constrains the curvature of a long one only weakly.
            damping = min(1.0, 2 * abs(self._chord) / abs(chord))
            start_angle, end_angle = start_angle * damping, end_angle * damping
        self._position, self._chord, self._heading = end, chord, chord * cmath.rect(1, end_angle)
        control_1, control_2 = (
            start + chord * cmath.rect(1 / 3, start_angle),
            end - self._heading / 3,
        )
        step_count = math.ceil(abs(chord) / MAX_SEGMENT_LENGTH) if start_angle or end_angle else 1
        parameters = [(k / step_count, 1 - k / step_count) for k in range(1, step_count + 1)]
        curve = [
            u**3 * start + 3 * u * t * (u * control_1 + t * control_2) + t**3 * end
            for t, u in parameters
        ]
        return [(position.real, position.imag) for position in curve]


DEFAULT_PEN_WIDTH = 0.034
"""In canvas widths."""


def create_example_drawing(pixel_grid_shape: tuple[int, int] | None = None) -> Drawing:
    """A handwritten 4 or, in pixel mode, our reconstruction of Figure 3's."""
    if pixel_grid_shape == FIGURE_3_SHAPE:
        strokes = list(build_figure_3_drawing(DEFAULT_PEN_WIDTH).strokes)
    else:
        arm = [(0.54, 0.22), (0.46, 0.35), (0.37, 0.48), (0.26, 0.61), (0.42, 0.612), (0.58, 0.6)]
        stem = [(0.67, 0.29), (0.625, 0.45), (0.575, 0.62), (0.53, 0.79)]
        strokes = [_create_smooth_stroke([*arm, (0.73, 0.58)]), _create_smooth_stroke(stem)]
    return Drawing(tuple(strokes), is_example=True)


def _create_smooth_stroke(points: list[Point]) -> Stroke:
    smoother = StrokeSmoother(points[0])
    return Stroke(
        (points[0], *(item for point in points[1:] for item in smoother.add_point(point))),
        DEFAULT_PEN_WIDTH,
    )
