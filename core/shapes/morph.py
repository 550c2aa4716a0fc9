"""Morphing of glyphs by optimal transport.

Sinkhorn scaling finds each glyph's displacement field to the Wasserstein barycentre. The fields are
smoothed so that strokes do not tear, the glyphs are warped, and their signed distance maps are
averaged.
"""

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageOps
lazy from scipy.ndimage import distance_transform_edt, gaussian_filter, map_coordinates

from contourmap.core.arrays import FloatArray, Ink
from contourmap.core.errors import InputError
from contourmap.core.image.resampling import compute_gaussian_weights
from contourmap.core.progress import ProgressCallback, ignore_progress
from contourmap.core.shapes.family import VIEW_SIZE_PX

ENTROPIC_SIGMA = 1.8
"""In pixels. A smaller value needs more iterations."""
ITERATION_COUNT = 80
SMOOTHING_SIGMA = 4.0
"""In pixels, for the displacement fields."""
MIN_KERNEL_VALUE = 1e-110
"""Prevents overflow of the scalings over long distances."""
BORDER_PX = 5


def morph_glyphs(a: Ink, b: Ink, steps: int, progress: ProgressCallback = ignore_progress) -> Ink:
    """Return `steps` square images from `a` to `b`, which may have any sizes."""
    frames = []
    for weight in np.linspace(0, 1, steps):
        progress(weight)
        frames.append(blend_glyphs([a, b], np.array([1 - weight, weight])))
    return np.stack(frames)


def blend_glyphs(inks: Sequence[Ink], weights: FloatArray) -> Ink:
    """Return the barycentre of `inks` as a square image. `weights` sum to 1."""

    coverages = np.stack(
        [_fit_to_frame(ink) for ink, weight in zip(inks, weights, strict=True) if weight > 0]
    )
    weights = weights[weights > 0]
    if len(coverages) == 1:
        return np.asarray(np.rint(255 * coverages[0]), np.uint8)
    areas = coverages.sum(axis=(1, 2))
    origins = _compute_source_coordinates(coverages / areas[:, None, None] + 1e-12, weights)
    depth = np.zeros((VIEW_SIZE_PX, VIEW_SIZE_PX))  # pixels inside the outline; negative outside it
    for coverage, origin, weight in zip(coverages, origins, weights, strict=True):
        warped = map_coordinates(coverage, origin, order=1)
        inked = warped >= warped.max() / 2
        depth += weight * (distance_transform_edt(inked) - distance_transform_edt(~inked))
    depth = gaussian_filter(depth, 1)
    # The deepest pixels get the ink, as much of it as the glyphs have on average.
    edge = np.quantile(depth, 1 - weights @ areas / VIEW_SIZE_PX**2)
    return np.asarray(255 * (0.5 + depth - edge).clip(0, 1), np.uint8)


def _compute_source_coordinates(masses: FloatArray, weights: FloatArray) -> FloatArray:
    """Return the source (row, column) of each blended pixel in each mass: (n, 2, size, size)."""
    line = np.arange(VIEW_SIZE_PX)
    near, stiff = (
        compute_gaussian_weights(line, line, sigma).clip(MIN_KERNEL_VALUE)
        for sigma in (ENTROPIC_SIGMA, SMOOTHING_SIGMA)
    )
    scalings = np.ones_like(masses)
    for _ in range(ITERATION_COUNT):
        leaving = masses / (near @ scalings @ near)
        arriving = near @ leaving @ near
        density = np.exp(np.tensordot(weights, np.log(arriving), 1))
        scalings = density / arriving
    pixels = np.indices((VIEW_SIZE_PX, VIEW_SIZE_PX))
    displacements = near @ (leaving[:, None] * pixels) @ near / arriving[:, None] - pixels
    return np.asarray(
        pixels + stiff @ (displacements * density) @ stiff / (stiff @ density @ stiff)
    )


def _fit_to_frame(ink: Ink) -> FloatArray:
    """The ink, from 0 to 1, centred and as large as fits inside the border."""
    if not ink.any():
        raise InputError("a blank picture has no shape to morph; draw something first")
    box = Image.fromarray(ink > ink.max() // 2).getbbox()
    cropped = Image.fromarray(ink).crop(box)
    scale = (VIEW_SIZE_PX - 2 * BORDER_PX) / max(cropped.size)
    sized = cropped.resize(
        (max(1, round(cropped.width * scale)), max(1, round(cropped.height * scale)))
    )
    coverage = np.asarray(
        ImageOps.pad(ImageOps.expand(sized, BORDER_PX), (VIEW_SIZE_PX, VIEW_SIZE_PX)), float
    )
    return np.asarray(coverage / (coverage.max() or 1))
