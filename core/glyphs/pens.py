"""Rasterisation of strokes, with a round pen or an elliptical nib with caps and serifs."""

import cmath
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageDraw

from contourmap.core.arrays import ComplexArray, FloatArray, Ink
from contourmap.core.glyphs.skeletons import Endpoint, EndpointKind, SampledCurve, Serif

SUPERSAMPLING = 3
"""Polygons are rasterised at this multiple of the resolution, for antialiasing."""

_ROUNDING_OFFSET = 1e-6 + 1e-6j
"""Keeps vertices off pixel boundaries, where rounding differs between platforms."""
_CIRCLE = np.exp(2j * np.pi * np.arange(16) / 16)
_SQUARE = np.array([1 + 1j, -1 + 1j, -1 - 1j, 1 - 1j])


@dataclass(frozen=True)
class Pen:
    """An elliptical nib. Widths are in pixels, and the major axis's `angle` in radians (y up)."""

    major_width: float
    minor_width: float
    angle: float = 0.0
    square_caps: bool = False
    """Whether caps and joins are square instead of round."""
    serif_length: float = 0.0
    """The extension of serifs beyond their stems, in pixels; 0 disables them."""


def draw_strokes(strokes: Sequence[FloatArray], shape: tuple[int, int], width: float) -> Ink:
    """Draw strokes, each (k, 2) points (x, y), with a round pen `width` pixels wide.

    `shape` is (height, width). A stroke of one point is a dot.
    """
    lines = [np.asarray(stroke, float).reshape(-1, 2) @ np.array([1, 1j]) for stroke in strokes]
    polygons = []
    for line in lines:
        lateral_offset = np.exp(1j * np.angle(np.diff(line))) * 0.5j * width
        start, stop = line[:-1], line[1:]
        polygons.append(
            np.stack(
                [
                    start + lateral_offset,
                    stop + lateral_offset,
                    stop - lateral_offset,
                    start - lateral_offset,
                ],
                axis=1,
            )
        )
        polygons.append(line[:, None] + _CIRCLE * width / 2)
    return _rasterize_polygons(polygons, shape)


def draw_curve(curve: SampledCurve, points: ComplexArray, pen: Pen, shape: tuple[int, int]) -> Ink:
    """Draw `curve` at the pixel positions `points` (n,) into an image of `shape`."""
    normal = np.exp(1j * np.angle(points[curve.next_indices] - points[curve.previous_indices])) * 1j
    rotation = cmath.rect(1, -pen.angle)
    nib_normal = normal / rotation
    half_width = np.hypot(nib_normal.real * pen.major_width, nib_normal.imag * pen.minor_width) / 2
    half_width[curve.is_thin] = pen.minor_width / 2
    left, right = points + normal * half_width, points - normal * half_width
    quads = np.stack([left, left[curve.next_indices], right[curve.next_indices], right], axis=1)
    nib = (_CIRCLE.real * pen.major_width + 1j * _CIRCLE.imag * pen.minor_width) * rotation / 2
    polygons: list[ComplexArray] = [quads]
    for endpoint in curve.endpoints:
        position, is_thin = points[endpoint.point_index], curve.is_thin[endpoint.point_index]
        if pen.square_caps and endpoint.kind is EndpointKind.FREE:
            lateral_offset = normal[endpoint.point_index] * half_width[endpoint.point_index]
            extension = (
                normal[endpoint.point_index]
                * (1j if endpoint.neighbor_index > endpoint.point_index else -1j)
                * pen.minor_width
                / 2
            )
            polygons.append(
                position + lateral_offset * _SQUARE.real + extension * (_SQUARE.imag > 0)
            )
        elif pen.square_caps and endpoint.kind is EndpointKind.CORNER:
            polygons.append(
                position
                + _create_rectangle(
                    pen.minor_width if is_thin else pen.major_width, pen.minor_width
                )
            )
        else:
            polygons.append(position + (_CIRCLE * pen.minor_width / 2 if is_thin else nib))
    if pen.serif_length:
        for endpoint in curve.endpoints:
            polygons.extend(
                _generate_serif(endpoint, points, half_width[endpoint.point_index], pen)
            )
    return _rasterize_polygons(polygons, shape)


def _generate_serif(
    endpoint: Endpoint, points: ComplexArray, half_width: float, pen: Pen
) -> Iterator[ComplexArray]:
    """Yield the serif polygon of `endpoint`, if any, for a stem of 2 · `half_width`."""
    if endpoint.serif is Serif.NONE:
        return
    position = points[endpoint.point_index]
    to_center = points.mean() - position
    if endpoint.serif is Serif.FOOT:
        yield position + _create_rectangle(2 * (half_width + pen.serif_length), pen.minor_width)
    elif endpoint.serif is Serif.BEAK:
        length = pen.minor_width / 2 + 1.5 * pen.serif_length
        shift = math.copysign((length - pen.minor_width / 2) / 2, to_center.imag)
        yield (
            position + 1j * shift + _create_rectangle(pen.minor_width, length + pen.minor_width / 2)
        )
    else:
        radius = 0.55 * pen.major_width
        yield position + cmath.rect(radius - half_width, cmath.phase(to_center)) + _CIRCLE * radius


def _create_rectangle(width: float, height: float) -> ComplexArray:
    box: ComplexArray = (_SQUARE.real * width + 1j * _SQUARE.imag * height) / 2
    return box


def _rasterize_polygons(polygons: Sequence[ComplexArray], shape: tuple[int, int]) -> Ink:
    """Return the union of `polygons`. Each item is vertices (k,) or a stack (m, k)."""
    image = Image.new("L", (shape[1] * SUPERSAMPLING, shape[0] * SUPERSAMPLING))
    draw_polygon = ImageDraw.Draw(image).polygon
    for corners in polygons:
        for outline in (
            (np.atleast_2d(corners) * SUPERSAMPLING + _ROUNDING_OFFSET).view(float).tolist()
        ):
            draw_polygon(outline, 255)
    return np.array(image.reduce(SUPERSAMPLING))
