"""Contours over a whole image, for display: orientations, and lines like those of Figure 2."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import cast

import numpy as np
from contourpy import FillType, LineType, SerialContourGenerator, ZInterp
from PIL import Image
lazy from scipy.ndimage import gaussian_filter, gaussian_gradient_magnitude

from contourmap.core.arrays import Array, ComplexArray, FloatArray, ImageArray, Ink, Mask
from contourmap.core.contour.convolution import IncrementalConvolver
from contourmap.core.contour.dense_field import compute_dense_field
from contourmap.core.contour.field import Field
from contourmap.core.contour.filters import compute_filter_field
from contourmap.core.contour.gravity import WEIGHT, Gravity, convert_to_complex
from contourmap.core.image.color import project_to_grayscale
from contourmap.core.image.normalization import binarize_coverage
from contourmap.core.image.resampling import compute_gaussian_weights
from contourmap.core.settings import Encoding, Framing, Model

OVERLAY_SIZE_PX = 64
"""Pixels along the picture's longer side."""

DRAFT_STRIDE, FINE_STRIDE = 1, 1 / 3
"""The grid spacing in pixels on which the lines near the ink are traced."""

SELF_WEIGHT = 2.0
"""A pixel's weight at its own position. Without it, lines would be dented at stroke ends."""

LINE_SPACING = 1 / 17
"""Relative to the image's longer side."""

FIRST_LINE_LEVEL, MAX_LINE_LEVEL = 0.6, 30
"""Distances from the ink, in line spacings."""

COLOR_RADIUS = 0.42
"""The distance from the ink at which colour has faded, relative to the longer side."""

PIXEL_MODE_OPACITY = 0.75

BORDER_PX = 2
"""Extrapolated on each side, so that lines reach the image's edge."""

SMOOTHING_SIGMA = 1.1
"""The σ, in pixels, of the blur that the directions get."""

INK_GREY_LEVELS = 15
"""Gravity takes one convolution per grey level."""


@dataclass(frozen=True, eq=False)
class ContourOverlay:
    field: Field
    opacity: FloatArray
    """Per pixel: 1 on the ink, falling to 0 at `COLOR_RADIUS`."""
    outer_lines: list[list[FloatArray]]
    """The lines at each step away from the ink, as (k, 2) points in the picture's unit square."""
    inner_lines: list[list[FloatArray]]


def compute_ink_overlay(
    ink: Ink,
    encoding: Encoding,
    get_convolver: Callable[..., IncrementalConvolver] = IncrementalConvolver,
    *,
    draft: bool = False,
) -> ContourOverlay:
    """Return the contours of the unnormalised `ink`, under the model of `encoding`.

    A caching `get_convolver` makes a growing drawing faster. `draft` traces coarser lines.
    """
    exact = encoding.framing is Framing.NONE and ink.shape == encoding.shape
    zoom = max(1, OVERLAY_SIZE_PX // max(ink.shape)) if exact else OVERLAY_SIZE_PX / max(ink.shape)
    size = max(2, round(ink.shape[1] * zoom)), max(2, round(ink.shape[0] * zoom))
    filter_ = Image.Resampling.BILINEAR if zoom > 1 else Image.Resampling.BOX
    coverage = np.asarray(Image.fromarray(ink).resize(size, filter_), float)
    coverage /= coverage.max() or 1
    line_gravity = Gravity(encoding.power - 1, encoding.offset)
    outer_distance, inner_distance = _estimate_distances(
        line_gravity,
        SELF_WEIGHT * coverage
        + get_convolver(line_gravity, coverage.shape, 1).compute_sums(coverage)[WEIGHT],
    )
    if exact:
        opacity = np.full(ink.shape, PIXEL_MODE_OPACITY)
        field = _compute_ink_field(ink / 255, encoding, opacity > 0, get_convolver)
    else:
        opacity = (1 - outer_distance / (COLOR_RADIUS * max(size))).clip(0, 1)
        field = _smooth_field(_compute_ink_field(coverage, encoding, opacity > 0, get_convolver))
    step = LINE_SPACING * max(size)
    lines = (
        _compute_level_lines(outer_distance, step, draft),
        _compute_level_lines(inner_distance, 0.8 * step, draft),
    )
    return ContourOverlay(Field(convert_to_complex(field)), opacity, *lines)


def _estimate_distances(gravity: Gravity, weight: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return approximate distances in pixels from the ink and from the background.

    Each is a power of the other colour's summed `weight`. With an exponent one less than the
    field's, the gradient of that sum is the pull, so its level sets are the contours.
    """
    plane_weight = SELF_WEIGHT + gravity.compute_tail_weight(1, max(weight.shape))
    # At a straight edge the sum is half the plane's. It falls with one or two powers fewer than
    # a pixel's weight: two for a half plane, one for a thin stroke.
    fractions = np.stack(
        [weight + plane_weight * 1e-30, _compute_background_weight(plane_weight, weight)],
        dtype=np.float32,
    )
    fractions *= 2 / plane_weight
    outer_distance, inner_distance = (fractions ** (-1 / (gravity.power - 1.5)) - 1) * (
        gravity.offset + 2
    )
    return outer_distance, inner_distance


def _compute_background_weight(plane_weight: float, ink: FloatArray) -> FloatArray:
    weight: FloatArray = np.maximum(plane_weight - ink, plane_weight * 1e-12)
    return weight


def _compute_ink_field(
    coverage: FloatArray,
    encoding: Encoding,
    mask: Mask,
    get_convolver: Callable[..., IncrementalConvolver],
) -> FloatArray:
    intensities = (
        np.rint(coverage * INK_GREY_LEVELS) / INK_GREY_LEVELS
        if encoding.greys
        else binarize_coverage(coverage[None])[0] * 1.0
    )
    if encoding.model is not Model.GRAVITY:
        field: FloatArray = (
            compute_filter_field(encoding.model, intensities[None])[:, 0]
            * encoding.model.is_oriented
        )
        return field
    gravity = Gravity(encoding.power, encoding.offset)
    if encoding.greys:
        return compute_dense_field(gravity, intensities, mask)
    sums, on_ink = (
        get_convolver(gravity, intensities.shape).compute_sums(intensities),
        intensities > 0,
    )
    background_weight = _compute_background_weight(
        gravity.compute_tail_weight(1, max(intensities.shape)), sums[WEIGHT]
    ).astype(np.float32)
    return gravity.compute_binary_field(sums.astype(np.float32), background_weight, on_ink)


def _smooth_field(field: FloatArray) -> FloatArray:
    """Remove the noise that the staircase of a binary edge causes."""
    smooth: FloatArray = _get_blur_matrix(field.shape[1]) @ field @ _get_blur_matrix(field.shape[2])
    return smooth


@lru_cache(maxsize=4)
def _get_blur_matrix(side: int) -> FloatArray:
    weights = compute_gaussian_weights(np.arange(side), np.arange(side), SMOOTHING_SIGMA)
    weights[weights < 1e-3] = 0  # denormal numbers would slow the product
    blur: FloatArray = (weights / weights.sum(axis=1).max()).astype(np.float32)
    return blur


def _compute_level_lines(depth: FloatArray, step: float, draft: bool) -> list[list[FloatArray]]:
    if depth.max() < FIRST_LINE_LEVEL * step or depth.min() > max(depth.shape):
        return []
    levels = np.arange(
        FIRST_LINE_LEVEL * step, min(float(depth.max()), MAX_LINE_LEVEL * step), step
    )
    stride = DRAFT_STRIDE if draft else FINE_STRIDE
    return [
        *_trace_levels(depth, stride, levels[:2]),
        *_trace_levels(depth, 1.6 * stride, levels[2:]),
    ]


def _trace_levels(depth: FloatArray, stride: float, levels: FloatArray) -> list[list[FloatArray]]:
    """The generator is made directly: `contour_generator` takes longer to check than to trace."""
    x, y = _get_unit_grid(depth.shape, stride)
    rows, columns = (_get_cubic_matrix(side, stride) for side in depth.shape)
    tracer = SerialContourGenerator(
        x,
        y,
        rows @ depth @ columns.T,
        np.zeros(x.shape, bool),
        corner_mask=False,
        line_type=LineType.Separate,
        fill_type=FillType.OuterOffset,
        quad_as_tri=False,
        z_interp=ZInterp.Linear,
    )
    return cast(list[list[FloatArray]], tracer.multi_lines(levels))


def _get_grid_coordinates(side: int, stride: float) -> FloatArray:
    """In pixels from the middle of the first, and on into the rim."""
    return np.arange(-BORDER_PX, side + BORDER_PX - 0.5, stride, dtype=float)


@lru_cache(maxsize=8)
def _get_cubic_matrix(side: int, stride: float) -> FloatArray:
    """Return the matrix (points, side) of cubic interpolation, with linear extrapolation."""
    wider = np.pad(
        np.eye(side), ((BORDER_PX + 2, BORDER_PX + 2), (0, 0)), "reflect", reflect_type="odd"
    )
    distances = np.abs(
        _get_grid_coordinates(side, stride)[:, None] + BORDER_PX + 2 - np.arange(len(wider))
    ).clip(0, 2)
    keys = np.where(
        distances < 1,
        np.polyval([1.5, -2.5, 0, 1], distances),
        (1 - distances) * (2 - distances) ** 2 / 2,
    )
    matrix: FloatArray = (keys @ wider).astype(np.float32)
    return matrix


@lru_cache(maxsize=8)
def _get_unit_grid(shape: tuple[int, int], stride: float) -> tuple[Array, ...]:
    """The x and y of the points, in the picture's unit square."""
    y, x = ((_get_grid_coordinates(side, stride) + 0.5) / side for side in shape)
    return np.meshgrid(x, y)


IMAGE_OVERLAY_SIZE_PX = 160
"""Pixels across the square that the picture is fitted into."""

IMAGE_GREY_LEVELS = 24

IMAGE_PADDING_PX = 8
"""The picture's edge is repeated this far, or it would be the strongest contour of all."""

SEEDS_PER_SIDE, STREAMLINE_STEPS = 44, 5

MIN_STREAMLINE_STRENGTH = 0.2
"""Weaker contours are mostly noise."""


def compute_image_overlay(image: ImageArray, encoding: Encoding) -> ContourOverlay:
    """Return the field of the intensities of `image`, centred in a square, with short
    streamlines.
    """

    zoom = IMAGE_OVERLAY_SIZE_PX / max(image.shape[:2])
    height, width = (max(1, round(side * zoom)) for side in image.shape[:2])
    small = np.asarray(Image.fromarray(image).resize((width, height)), float)
    intensities = project_to_grayscale(small) if small.ndim == 3 else small
    intensities = (intensities - intensities.min()) / (np.ptp(intensities) or 1)
    field = _compute_image_field(np.pad(intensities, IMAGE_PADDING_PX, "edge"), encoding)[
        :, IMAGE_PADDING_PX:-IMAGE_PADDING_PX, IMAGE_PADDING_PX:-IMAGE_PADDING_PX
    ]
    # Gravity's strength is independent of contrast, so opacity is scaled by the gradient.
    slope = gaussian_filter(gaussian_gradient_magnitude(intensities, 1.0), 1.5)
    contrast = np.sqrt(slope / (np.quantile(slope, 0.9) + 1e-3)).clip(0, 1)
    padding = [
        ((IMAGE_OVERLAY_SIZE_PX - side) // 2, (IMAGE_OVERLAY_SIZE_PX - side + 1) // 2)
        for side in (height, width)
    ]
    doubled = np.pad(convert_to_complex(gaussian_filter(field, (0, 1, 1))), padding)
    opacity = np.pad(contrast, padding)
    return ContourOverlay(Field(doubled), opacity, [_trace_streamlines(doubled * opacity)], [])


def _compute_image_field(intensities: FloatArray, encoding: Encoding) -> FloatArray:
    if encoding.model is not Model.GRAVITY:
        field: FloatArray = (
            compute_filter_field(encoding.model, intensities[None])[:, 0]
            * encoding.model.is_oriented
        )
        return field
    greys = np.rint(intensities * (IMAGE_GREY_LEVELS - 1)) / (IMAGE_GREY_LEVELS - 1)
    return compute_dense_field(
        Gravity(encoding.power, encoding.offset), greys, np.ones(intensities.shape, bool)
    )


def _trace_streamlines(doubled: ComplexArray) -> list[FloatArray]:
    """Follow the field both ways from each seed. Positions are x + iy, with y down."""

    def sample_field(positions: ComplexArray) -> ComplexArray:
        rows, columns = (
            part.astype(int).clip(0, IMAGE_OVERLAY_SIZE_PX - 1)
            for part in (positions.imag, positions.real)
        )
        result: ComplexArray = doubled[rows, columns]
        return result

    # Seeds in straight rows would line up into stripes that the picture doesn't have.
    cells = np.indices((SEEDS_PER_SIDE, SEEDS_PER_SIDE)).reshape(2, -1) + np.random.default_rng(
        0
    ).random((2, SEEDS_PER_SIDE**2))
    seeds = (cells[0] + 1j * cells[1]) * IMAGE_OVERLAY_SIZE_PX / SEEDS_PER_SIDE
    seeds = seeds[np.abs(sample_field(seeds)) > MIN_STREAMLINE_STRENGTH]
    path = [np.stack([seeds, seeds])]
    heading = np.exp(-0.5j * np.angle(sample_field(seeds))) * np.array([[1], [-1]])
    for _ in range(STREAMLINE_STEPS):
        here = sample_field(path[-1])
        step = np.exp(-0.5j * np.angle(here))
        heading = step * np.copysign(1, (step * heading.conj()).real)
        path.append(path[-1] + heading * (np.abs(here) > MIN_STREAMLINE_STRENGTH / 2))
    forwards, backwards = np.stack(path, axis=-1) / IMAGE_OVERLAY_SIZE_PX
    lines = np.hstack([backwards[:, :0:-1], forwards])
    return list(np.stack([lines.real, lines.imag], axis=-1))
