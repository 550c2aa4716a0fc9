"""Contour lines of an orientation field, as evenly spaced streamlines."""

import cmath

import numpy as np
from PIL import Image, ImageDraw

from contourmap.core.arrays import FloatArray
from contourmap.core.contour.field import Field
from contourmap.core.errors import InputError
from contourmap.core.image.thumbnails import encode_png

STEP_PX = 0.5
PREVIEW_SIZE_PX = 360
PREVIEW_LINES_PER_SIDE = 36


def trace_contour_lines(
    field: Field, spacing: float = 2.0, min_strength: float = 0.05
) -> list[FloatArray]:
    """Return curves that follow the orientation of `field` (h, w), each (k, 2) points (x, y).

    Points are in pixels with y down, and the centre of pixel (row, column) is (column, row), as
    Matplotlib's `imshow` places it. A line ends at the edge, where the field is weaker than
    `min_strength`, or in a cell of `spacing` pixels that a line has already crossed.

    >>> lines = trace_contour_lines(Field.of(np.zeros((4, 9))))
    >>> [line[[0, -1]].tolist() for line in lines]
    [[[0.0, 0.5], [8.0, 0.5]], [[0.0, 2.5], [8.0, 2.5]]]
    """
    vectors = np.asarray(field.doubled_vectors)
    if vectors.ndim != 2 or not np.isfinite(vectors).all():
        raise InputError(f"field must be finite and (h, w), but its shape is {vectors.shape}")
    if not STEP_PX <= spacing < np.inf:
        raise InputError(f"spacing is {spacing}; expected at least {STEP_PX} pixels")
    height, width = vectors.shape
    rows: list[list[complex]] = np.pad(vectors, (0, 1), "edge").tolist() if vectors.size else []
    visited_cells: set[tuple[int, int]] = set()

    def get_cell(point: complex) -> tuple[int, int]:
        return int((point.real + 0.5) / spacing), int((point.imag + 0.5) / spacing)

    def get_direction(point: complex, heading: complex) -> complex:
        """Interpolate the unit tangent nearest to `heading`, or return 0 if there is none."""
        if not (
            -1e-9 <= point.real <= width - 1 + 1e-9 and -1e-9 <= point.imag <= height - 1 + 1e-9
        ):
            return 0
        column, row = int(point.real), int(point.imag)
        dx, dy = point.real - column, point.imag - row
        upper = rows[row][column] * (1 - dx) + rows[row][column + 1] * dx
        lower = rows[row + 1][column] * (1 - dx) + rows[row + 1][column + 1] * dx
        vector = upper * (1 - dy) + lower * dy
        if abs(vector) <= min_strength:
            return 0
        tangent = cmath.exp(-0.5j * cmath.phase(vector))  # angles have y up
        return tangent if (tangent * heading.conjugate()).real >= 0 else -tangent

    def follow_line(point: complex, heading: complex) -> list[complex]:
        points, cell, steps_in_cell = [], get_cell(point), 0
        while steps_in_cell <= 4 * spacing / STEP_PX:  # a line can circle a singularity
            heading = get_direction(point + heading * STEP_PX / 2, heading)  # midpoint method
            point += heading * STEP_PX
            if not heading or not (heading := get_direction(point, heading)):
                break
            if (next_cell := get_cell(point)) != cell:
                if next_cell in visited_cells:
                    break
                visited_cells.add(cell := next_cell)
                steps_in_cell = 0
            points.append(point)
            steps_in_cell += 1
        return points

    lines = []
    for y in np.arange(min(spacing, height) / 2 - 0.5, height, spacing).tolist():
        for x in np.arange(min(spacing, width) / 2 - 0.5, width, spacing).tolist():
            seed = complex(x, y)
            if get_cell(seed) in visited_cells or not (heading := get_direction(seed, 1)):
                continue
            visited_cells.add(get_cell(seed))
            points = np.array(
                [*follow_line(seed, -heading)[::-1], seed, *follow_line(seed, heading)]
            )
            if len(points) > 1:
                lines.append(np.column_stack([points.real, points.imag]))
    return lines


def render_field_png(field: Field) -> bytes:
    """Return a PNG of the contour lines of `field` (h, w), over its orientation as hue."""
    step = max(1, max(field.doubled_vectors.shape) // PREVIEW_SIZE_PX)
    field = Field(field.doubled_vectors[::step, ::step])
    height, width = field.doubled_vectors.shape
    saturation = 0.45 * field.strength / (field.strength.max() or 1)
    hsv = np.dstack([field.angle / np.pi, saturation, np.ones((height, width))])
    scale = 2 * PREVIEW_SIZE_PX / max(height, width)  # drawn at twice the size, for antialiasing
    image = Image.frombytes("HSV", (width, height), (hsv * 255).astype(np.uint8).tobytes())
    image = image.convert("RGB").resize(
        (max(2, round(width * scale)), max(2, round(height * scale)))
    )
    draw = ImageDraw.Draw(image)
    spacing = max(STEP_PX, max(height, width) / PREVIEW_LINES_PER_SIDE)
    for line in trace_contour_lines(field, spacing):
        draw.line(((line + 0.5) * scale).ravel().tolist(), (40, 40, 40), 2)
    return encode_png(image.reduce(2))
