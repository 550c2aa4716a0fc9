"""The gravity field at every pixel of one binary, grey or colour image.

For grey images, a pixel's mass is its intensity difference from the point: signed for the pull, and
one minus its magnitude for the line. For binary images this is the paper's model. The background
extends without limit past the border.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike

from contourmap.core.arrays import FloatArray, Mask
from contourmap.core.contour.convolution import (
    MAX_TRUNCATION_ERROR,
    compute_truncation_radius,
    iter_exact_kernels,
)
from contourmap.core.contour.field import Field
from contourmap.core.contour.gravity import (
    CONTRAST_TERMS,
    LINE,
    PULL,
    WEIGHT,
    Gravity,
    convert_to_complex,
)
from contourmap.core.contour.tone_interpolation import fill_by_interpolation
from contourmap.core.errors import InputError
from contourmap.core.image.color import project_to_grayscale
from contourmap.core.image.layout import convert_to_gray_image
from contourmap.core.image.polarity import subtract_background
from contourmap.core.settings import Encoding

MAX_FIELD_PIXELS = 2048 * 2048
"""The transforms of a picture this large take about 2 GB."""

CONVOLUTION_COST = 25, 0.001
"""The cost of one level's convolution in windows: a constant, and a fraction of the pixel count."""

TYPICAL_CONTRAST, TYPICAL_RADIUS = 0.02, 50
"""A photograph's typical contrast fraction, and its window radius under the default gravity."""

MAX_EXACT_LEVELS = 8
"""If the exact sums cost more than this many levels' convolutions, interpolation runs first."""

FLAT_REGION_COST = 10
"""The relative cost of a window in flat regions, against the convolutions of interpolation."""

WINDOW_BATCH_PIXELS = 1 << 16


def contour_field(image: ArrayLike, power: float = 7.0, offset: float = 3.0) -> Field:
    """Return Kanerva's contour field of `image`, (h, w) or (h, w, 3), without normalisation.

    A pixel at distance d attracts with the weight (d + `offset`) ** -`power`.

    >>> upright = np.zeros((9, 9))
    >>> upright[:, 4] = 1
    >>> round(float(np.degrees(contour_field(upright).angle[4, 2])))
    90
    """
    Encoding(power=power, offset=offset)  # refuses values out of range
    intensities = subtract_background(convert_to_gray_image(image, project_to_grayscale))
    return Field(
        convert_to_complex(
            compute_dense_field(
                Gravity(power, offset), intensities, np.ones(intensities.shape, bool)
            )
        )
    )


def compute_dense_field(gravity: Gravity, intensities: FloatArray, mask: Mask) -> FloatArray:
    """Return the field (2, h, w) at the pixels of `mask`, for `intensities` with a
    background of 0.
    """
    if intensities.size > MAX_FIELD_PIXELS:
        raise InputError(
            f"a field of {intensities.shape[0]} × {intensities.shape[1]} pixels is past the limit "
            f"of {MAX_FIELD_PIXELS:,}; downscale the image, or encode it with frame=True"
        )
    field = np.zeros((2, *intensities.shape))
    if intensities.any():
        radius = compute_truncation_radius(gravity, TYPICAL_CONTRAST, max(intensities.shape))
        cost = max(1, radius / TYPICAL_RADIUS) ** 2
        # The number of windows that cost as much as one level's convolution.
        min_pixel_count = float(np.dot(CONVOLUTION_COST, (1, intensities.size))) / cost
        common = _find_frequent_levels(intensities, mask, min_pixel_count)
        rare_count = np.count_nonzero(mask & ~np.isin(intensities, common, kind="sort"))
        if len(common) + rare_count / min_pixel_count > MAX_EXACT_LEVELS:
            mask = fill_by_interpolation(
                gravity, intensities, mask, min_pixel_count / FLAT_REGION_COST, field
            )
            levels, counts = np.unique(intensities[mask], return_counts=True)
            common = levels[counts > min_pixel_count]
        if len(common):
            mask = _fill_by_convolution(gravity, intensities, mask, common, field)
        _fill_by_windows(gravity, intensities, mask, field)
    return field


def _get_level_range(intensities: FloatArray) -> tuple[float, float]:
    return min(float(intensities.min()), 0), max(float(intensities.max()), 0)


def _find_frequent_levels(
    intensities: FloatArray, mask: Mask, min_pixel_count: float
) -> FloatArray:
    """Return the levels that are extreme, or that over `min_pixel_count` pixels of `mask` have."""
    levels, counts = np.unique(intensities[mask], return_counts=True)
    is_common = counts > min_pixel_count
    common: FloatArray = levels[np.isin(levels, _get_level_range(intensities)) | is_common]
    return common


def _fill_by_convolution(
    gravity: Gravity,
    intensities: FloatArray,
    mask: Mask,
    common: FloatArray,
    field: FloatArray,
) -> Mask:
    """Fill `field` at the pixels of the `common` levels.

    Returns the mask of the remaining pixels.
    """
    lowest, highest = _get_level_range(intensities)
    pending = mask & np.isin(intensities, common, kind="sort")
    remaining: Mask = mask & ~pending
    plane_weight = gravity.compute_tail_weight(1, max(intensities.shape))
    for kernel, ready in iter_exact_kernels(gravity, intensities, pending):
        linear = kernel.compute_sums(intensities, [0, 1, 2, 3, 4])
        for level in common:
            selected = ready & (intensities == level)
            if not selected.any():
                continue
            # The difference from an extreme level is linear in the image.
            if level in (lowest, highest):
                sums = linear[CONTRAST_TERMS] * (1 if level == lowest else -1)
            else:
                sums = kernel.compute_sums(np.abs(intensities - level) - abs(level), CONTRAST_TERMS)
            contrast_weight = sums[0] + abs(level) * kernel.weight
            selected &= contrast_weight > kernel.min_reliable_weight
            pending &= ~selected
            is_isolated = selected & (
                plane_weight - contrast_weight < kernel.min_reliable_weight
            )  # no similar pixel is near
            remaining |= is_isolated
            selected &= ~is_isolated
            pull, line = (
                np.stack([s[selected] for s in pair]) for pair in (linear[PULL], -sums[1:])
            )
            field[:, selected] = gravity.compute_field(
                pull, contrast_weight[selected], line, plane_weight - contrast_weight[selected]
            )
    return remaining | pending


def _fill_by_windows(
    gravity: Gravity, intensities: FloatArray, mask: Mask, field: FloatArray
) -> None:
    """Fill `field` by direct sums over windows that grow until the truncation error is
    negligible.
    """
    points = np.argwhere(mask)
    side, radius = max(intensities.shape), 8
    while len(points):
        radius = min(int(radius * 1.6), side)
        terms = gravity.compute_kernel(radius).reshape(5, -1)
        tail_weight = gravity.compute_tail_weight(radius + 1, side)
        windows = sliding_window_view(np.pad(intensities, radius), (2 * radius + 1, 2 * radius + 1))
        batches = np.array_split(
            points, min(len(points), 1 + len(points) * terms.size // 5 // WINDOW_BATCH_PIXELS)
        )
        sums = np.hstack(
            [_compute_window_sums(windows[tuple(batch.T)], terms) for batch in batches]
        )
        outside = np.abs(intensities[tuple(points.T)])
        contrast_weight, similar_weight = (
            sums[2] + outside * tail_weight,
            sums[5] + (1 - outside) * tail_weight,
        )
        field[:, points[:, 0], points[:, 1]] = gravity.compute_field(
            sums[:2], contrast_weight, sums[3:5], similar_weight
        )
        points = points[
            (tail_weight > MAX_TRUNCATION_ERROR * np.minimum(contrast_weight, similar_weight))
            & (radius < side)
        ]


def _compute_window_sums(windows: FloatArray, terms: FloatArray) -> FloatArray:
    """Return pull (2), contrast weight, line (2) and similar weight. Overwrites `windows`."""
    mass = windows.reshape(len(windows), -1)
    mass -= mass[:, [mass.shape[1] // 2]]
    pull = terms[PULL] @ mass.T
    contrast_weight = np.abs(mass, out=mass) @ terms[WEIGHT]
    np.subtract(1, mass, out=mass)
    return np.vstack([pull, contrast_weight, terms[LINE] @ mass.T, mass @ terms[WEIGHT]])
