"""The gravity field of an image with many grey levels, without a convolution for each level.

The sums over the pixels within `NEAR_RADIUS` are exact. The sums over the rest are convolutions at
a few levels, interpolated linearly between them. An interval of levels is split until the bound on
that error is small at each of its pixels.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from contourmap.core.arrays import FloatArray, Mask
from contourmap.core.contour.convolution import FftKernel, create_truncated_kernel
from contourmap.core.contour.gravity import CONTRAST_TERMS, PULL, Gravity

NEAR_RADIUS = 16
"""Chessboard distance, in pixels."""
MAX_INTERPOLATION_ERROR = 5e-4
"""The largest contribution of interpolation to the error of the field."""
MAX_LINE_ERROR = 1e-4
"""The part of that error, relative to the plane's weight, that is allowed for the line."""
BATCH_PIXELS = 4096
"""Pixels whose near differences fit in the processor's cache together."""


def fill_by_interpolation(
    gravity: Gravity, intensities: FloatArray, mask: Mask, min_pixel_count: float, field: FloatArray
) -> Mask:
    """Fill `field` (2, h, w) at the pixels of `mask`, and return the mask of those left unfilled.

    A pixel is left if there is too little contrast near it for float32 sums, or if it is one of
    fewer than `min_pixel_count` pixels that would need another convolution.
    """
    plane_weight = gravity.compute_tail_weight(1, max(intensities.shape))
    kernel = create_truncated_kernel(gravity, intensities.shape, NEAR_RADIUS + 1)
    image = intensities.astype(np.float32)
    linear = kernel.compute_sums(image, [0, 1, 2, 3, 4]).reshape(5, -1)
    pull, near = _compute_near_sums(gravity, image)
    pull += linear[PULL]
    pull_norm, levels, remaining = np.hypot(*pull), image.ravel(), mask.ravel().copy()

    # The difference from an extreme level is linear in the image.
    low, high = min(float(levels.min()), 0), max(float(levels.max()), 0)
    indices = np.flatnonzero(mask)
    at_low, at_high = linear[CONTRAST_TERMS][:, indices], -linear[CONTRAST_TERMS][:, indices]
    at_low[0] -= low * kernel.weight
    at_high[0] += high * kernel.weight
    intervals = [(low, high, indices, at_low, at_high)]
    while intervals:
        low, high, indices, at_low, at_high = intervals.pop()
        fraction = (levels[indices] - low) / (high - low)
        sums = near[:, indices] + at_low + fraction * (at_high - at_low)
        # Interpolating an absolute difference overestimates it by at most this much.
        bound = 2 * fraction * (1 - fraction) * (high - low) * kernel.weight
        contrast_weight, similar_weight = sums[0], plane_weight - sums[0]
        smaller_weight = np.minimum(contrast_weight, similar_weight)
        is_reliable = smaller_weight > kernel.min_reliable_weight
        sensitivity = pull_norm[indices] / np.maximum(contrast_weight, 1e-12) ** 2
        sensitivity += 2 / np.maximum(similar_weight, 1e-12)
        is_accurate = bound * sensitivity <= MAX_INTERPOLATION_ERROR
        is_accurate &= bound <= contrast_weight / 10  # the sensitivity is a first-order estimate
        done = is_reliable & is_accurate
        field.reshape(2, -1)[:, indices[done]] = gravity.compute_field(
            pull[:, indices[done]], contrast_weight[done], -sums[1:, done], similar_weight[done]
        )
        remaining[indices[done]] = False

        pending = is_reliable & ~is_accurate
        if np.count_nonzero(pending) < min_pixel_count:
            continue
        indices, at_low, at_high = indices[pending], at_low[:, pending], at_high[:, pending]
        middle = float(np.quantile(levels[indices], 0.5, method="lower"))
        at_middle = at_low + (middle - low) / (high - low) * (at_high - at_low)
        needs_line = (high - low) / 2 * kernel.weight > MAX_LINE_ERROR * plane_weight
        terms = CONTRAST_TERMS if needs_line else CONTRAST_TERMS[:1]
        at_middle[: len(terms)] = _compute_far_sums(kernel, image, middle, terms)[:, indices]
        below = levels[indices] <= middle
        intervals.append((low, middle, indices[below], at_low[:, below], at_middle[:, below]))
        intervals.append((middle, high, indices[~below], at_middle[:, ~below], at_high[:, ~below]))
    return remaining.reshape(mask.shape)


def _compute_far_sums(
    kernel: FftKernel, image: FloatArray, level: float, terms: list[int]
) -> FloatArray:
    """Return the sums (len(terms), h·w) of the absolute differences from `level`."""
    sums = kernel.compute_sums(np.abs(image - level) - abs(level), terms)
    sums[0] += abs(level) * kernel.weight
    return sums.reshape(len(terms), -1)


def _compute_near_sums(gravity: Gravity, image: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return the pull (2, h·w) and the `CONTRAST_TERMS` (3, h·w) within `NEAR_RADIUS`."""
    terms = gravity.compute_kernel(NEAR_RADIUS).astype(np.float32).swapaxes(0, 1)
    pull_terms, contrast_terms = terms[:, PULL].copy(), terms[:, CONTRAST_TERMS].copy()
    # In the flattened image, every offset is a shift, and a row of offsets is a sliding window.
    height, width = image.shape
    padded = np.pad(image, ((NEAR_RADIUS, NEAR_RADIUS + 1), (NEAR_RADIUS, NEAR_RADIUS)))
    stride = padded.shape[1]
    shifted = sliding_window_view(padded.ravel(), height * stride)
    sums = np.zeros((5, height * stride), np.float32)
    for start in range(0, height * stride, BATCH_PIXELS):
        batch = slice(start, start + BATCH_PIXELS)
        centers = shifted[NEAR_RADIUS * (stride + 1), batch]
        for row in range(len(terms)):
            neighbors = shifted[row * stride : row * stride + len(terms), batch]
            differences = np.subtract(neighbors, centers, order="C")
            sums[:2, batch] += pull_terms[row] @ differences
            sums[2:, batch] += contrast_terms[row] @ np.abs(differences, out=differences)
    sums = sums.reshape(5, height, stride)[..., :width].reshape(5, -1)
    return sums[:2], sums[2:]
