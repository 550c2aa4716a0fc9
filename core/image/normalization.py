"""Normalisation of a glyph's size, position and slant before it is encoded.

The paper compares maps of equal size only, but people draw small, off centre and slanted.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from contourmap.core.arrays import Array, FloatArray, Ink, Mask
from contourmap.core.image.resampling import compute_gaussian_weights
from contourmap.core.settings import Framing

FRAME_RADIUS_SIGMAS = 2.0
"""The frame reaches this many standard deviations of the ink to each side of its centre."""

MAX_SLANT = 1.0
"""Slants up to 45° are removed. A flatter stroke is part of the shape."""

INK_FLOOR_DIVISOR = 5
"""Intensities under one fifth of a glyph's peak are set to background."""

STROKE_BLUR_SIGMA = 0.6
"""The σ, in pixels of the frame, of the blur before the threshold that sets stroke width."""

TARGET_INK_FRACTION = 0.27
"""The fraction of the frame that a pen of ordinary width covers."""

EQUALIZATION_EXPONENT = 0.7
"""The exponent of the correction towards that width; 0 leaves strokes unchanged."""


@dataclass(frozen=True)
class Frames:
    """A parallelogram around each of n glyphs, in the pixels of their images."""

    center: FloatArray  # (n, 2): x, y
    size: FloatArray  # (n, 2): width, height
    slant: FloatArray  # (n,): pixels to the right for each pixel down

    def compute_matrix(self, index: int = 0) -> FloatArray:
        """The 3 × 3 map from the unit square (x, y, 1) to one glyph's image."""
        (x, y), (width, height) = self.center[index], self.size[index]
        shear = self.slant[index] * height
        rows = [width, shear, x - (width + shear) / 2], [0, height, y - height / 2], [0, 0, 1]
        return np.array(rows)


def normalize_glyphs(
    inks: Ink, framing: Framing, shape: tuple[int, int]
) -> tuple[Frames, FloatArray]:
    """Return each glyph's frame, and the ink coverage (n, *shape) in it, from 0 to 1."""
    peak = np.maximum(inks.max(axis=(1, 2), keepdims=True), 1)
    coverage = (inks * (inks > peak // INK_FLOOR_DIVISOR)).astype(np.float32)
    if framing is Framing.NONE and inks.shape[1:] == shape:
        return create_full_image_frames(coverage), coverage / peak
    if framing is Framing.NONE:
        frames = _fit_frames_to_bounds(coverage, shape)
    elif framing is Framing.SHARED:
        frames = create_full_image_frames(coverage)
    else:
        frames = _fit_frames_by_moments(coverage, remove_slant=framing is Framing.FULL)
    return frames, resample_frames(coverage, frames, shape) / peak


def binarize_coverage(coverage: FloatArray) -> Mask:
    """Threshold each image of `coverage` (n, h, w) at half its typical stroke coverage.

    A fixed threshold would lose every stroke that is thinner than a pixel of the frame.
    """
    is_ink: Mask = coverage > _compute_typical_coverage(coverage) * np.float32(0.501)
    return is_ink


def equalize_stroke_width(coverage: FloatArray) -> Mask:
    """Binarise `coverage`, widening thin strokes and narrowing thick ones by up to a pixel."""
    blurred = _get_blur_matrix(coverage.shape[1]) @ coverage @ _get_blur_matrix(coverage.shape[2])
    threshold = _compute_typical_coverage(blurred) * np.float32(0.55)
    ink_fraction = (blurred > threshold).sum(axis=(1, 2), keepdims=True, dtype=np.int32) / blurred[
        0
    ].size
    is_ink: Mask = blurred > threshold * (
        (ink_fraction / TARGET_INK_FRACTION) ** EQUALIZATION_EXPONENT
    ).clip(0.3, 1.6).astype(np.float32)
    return is_ink


def _compute_typical_coverage(coverage: FloatArray) -> FloatArray:
    """Return the ink-weighted mean (n, 1, 1) of each image of `coverage`."""
    flat = coverage.reshape(len(coverage), 1, -1)
    typical: FloatArray = np.vecdot(flat, flat) / np.maximum(flat.sum(axis=2), 1e-9)
    return typical[..., None]


@cache
def _get_blur_matrix(side: int) -> FloatArray:
    weights = compute_gaussian_weights(np.arange(side), np.arange(side), STROKE_BLUR_SIGMA)
    return np.where(weights > 1e-3, weights, 0).astype(np.float32)  # denormals would be slow


def create_full_image_frames(images: Array) -> Frames:
    """Return frames that coincide with the edges of `images`."""
    size = np.full((len(images), 2), images.shape[:0:-1], float)
    return Frames(size / 2, size, np.zeros(len(images)))


def _fit_frames_to_bounds(coverage: FloatArray, shape: tuple[int, int]) -> Frames:
    """Return frames with a 1 px margin around the ink, as the paper's Figure 3 does."""
    is_ink = coverage.max(axis=1) > 0, coverage.max(axis=2) > 0
    first = np.stack([line.argmax(axis=1) for line in is_ink], axis=1)
    last = np.stack([line.shape[1] - line[:, ::-1].argmax(axis=1) for line in is_ink], axis=1)
    pixels = np.array(shape[::-1])
    step = (last - first) / np.maximum(pixels - 2, 1)
    return Frames((first + last) / 2, _widen_narrow_sizes(step) * pixels, np.zeros(len(coverage)))


def _fit_frames_by_moments(coverage: FloatArray, remove_slant: bool) -> Frames:
    y, x = (np.arange(side, dtype=float) for side in coverage.shape[1:])
    # These sums of whole numbers are exact, so moving a glyph changes nothing but its centre.
    columns = (np.ones(len(y), np.float32) @ coverage).astype(float)
    rows, moments = np.moveaxis(coverage @ np.vander(x, 2, True).astype(np.float32), 2, 0)
    mass = np.maximum(columns.sum(axis=1), 1)
    mean_x, mean_y = columns @ x / mass, rows @ y / mass
    pixel = 1 / 12  # the variance of one pixel's square
    var_x = columns @ x**2 / mass - mean_x**2 + pixel
    var_y = rows @ y**2 / mass - mean_y**2 + pixel
    covariance = moments @ y / mass - mean_x * mean_y
    slant = np.clip(covariance / var_y, -MAX_SLANT, MAX_SLANT) * remove_slant
    var_x += slant**2 * var_y - 2 * slant * covariance
    spread = np.sqrt(np.stack([var_x, var_y], axis=1))
    # A nearly square glyph fills the frame, and a narrow one stays narrow.
    longer = spread.max(axis=1, keepdims=True)
    filled = np.sin(np.pi / 2 * spread / longer) ** 0.6
    return Frames(
        np.stack([mean_x, mean_y], axis=1) + 0.5, 2 * FRAME_RADIUS_SIGMAS * spread / filled, slant
    )


def _widen_narrow_sizes(size: FloatArray) -> FloatArray:
    """Stretch a narrow glyph only half way to a square, or a 1 would become a block."""
    wider: FloatArray = np.sqrt(size * size.max(axis=1, keepdims=True))
    return wider


def resample_frames(coverage: FloatArray, frames: Frames, shape: tuple[int, int]) -> FloatArray:
    """Resample the inside of each frame to `shape`, with background outside the image.

    Scaling is two matrix products, and the slant is then a shift of each row.
    """
    height, width = shape
    step = frames.size / (width, height)
    row_offsets = np.arange(height) - (height - 1) / 2
    shifts = np.outer(frames.slant * step[:, 1] / step[:, 0], row_offsets)
    margin = int(np.abs(shifts).max()) + 1
    column_offsets = np.arange(-margin, width + margin) - (width - 1) / 2
    rows = _compute_tent_weights(row_offsets, frames.center[:, 1], step[:, 1], coverage.shape[1])
    columns = _compute_tent_weights(
        column_offsets, frames.center[:, 0], step[:, 0], coverage.shape[2]
    )
    scaled = rows @ coverage @ columns.transpose(0, 2, 1)
    steps = np.floor(shifts).astype(int)
    windows = sliding_window_view(scaled, width + 1, axis=2)
    shifted = windows[np.arange(len(coverage))[:, None], np.arange(height), steps + margin]
    fraction = (shifts - steps).astype(np.float32)[..., None]
    framed: FloatArray = shifted[..., :-1] + fraction * (shifted[..., 1:] - shifted[..., :-1])
    return framed


def _compute_tent_weights(
    positions: FloatArray, centre: FloatArray, step: FloatArray, pixel_count: int
) -> FloatArray:
    """Return weights (n, positions, pixels) that interpolate to enlarge and average to reduce."""
    width = np.maximum(step, 1)[:, None]
    targets = ((centre[:, None] + step[:, None] * positions) / width).astype(np.float32)
    sources = ((np.arange(pixel_count) + 0.5) / width).astype(np.float32)
    weights: FloatArray = targets[:, :, None] - sources[:, None, :]
    np.abs(weights, out=weights)
    np.subtract(1, weights, out=weights)
    np.maximum(weights, 0, out=weights)
    weights /= width[..., None].astype(np.float32)
    return weights
