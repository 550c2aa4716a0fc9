"""Data augmentation: seeded affine and elastic deformations (views) of a glyph."""

from dataclasses import dataclass, field
from functools import cache

import numpy as np
lazy from PIL import Image

from contourmap.core.arrays import FloatArray, Ink, IntArray
from contourmap.core.glyphs.sets import InkSequence

VIEW_SIZE_PX, INK_SIZE_PX = 64, 42
"""The side of a view, and the longer side of its ink before deformation."""

UPSAMPLING_FACTOR = 3
"""A glyph is interpolated once at this scale, so that each view needs only a pixel lookup."""

WARP_FREQUENCY_COUNT = 4
"""Cosine terms of the elastic warp along each axis."""

ROTATION_STD, SLANT_STD, STRETCH_STD = 0.14, 0.12, 0.1
"""In radians, horizontal shear per unit of height, and relative size."""

MAX_WARP_SIGMA, MIN_WARP_SIGMA = 0.065, 0.04
"""The standard deviation of the smooth warp, as a fraction of `VIEW_SIZE_PX`."""
LOW_EXAMPLE_COUNT, HIGH_EXAMPLE_COUNT = 10, 300
"""The examples per label at which the warp is at its maximum and its minimum."""


def choose_warp_sigma(examples_per_label: float) -> float:
    """Return the warp strength, which decreases as `examples_per_label` grows."""
    return float(
        np.interp(
            np.log(examples_per_label),
            np.log([LOW_EXAMPLE_COUNT, HIGH_EXAMPLE_COUNT]),
            (MAX_WARP_SIGMA, MIN_WARP_SIGMA),
        )
    )


@dataclass(frozen=True, eq=False)
class AugmentedImages:
    """Views of `inks`, rendered on access. Variant 0 is the unchanged glyph.

    A view depends only on its glyph, its source and variant indices, and `warp_sigma`.
    """

    inks: InkSequence
    source_indices: IntArray  # (n,): each view's index in `inks`
    variant_indices: IntArray  # (n,): each view's index among those of its glyph
    warp_sigma: float = MAX_WARP_SIGMA
    _resized_cache: dict[int, Ink] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.source_indices)

    def __getitem__(self, index: int, /) -> Ink:
        source, variant = int(self.source_indices[index]), int(self.variant_indices[index])
        if not variant:
            return self.inks[source]
        resized = self._resized_cache.get(source)  # the views of a glyph are consecutive
        if resized is None:
            self._resized_cache.clear()
            resized = self._resized_cache[source] = _resize_and_center(self.inks[source])
        return _deform_image(resized, self.warp_sigma, np.random.default_rng([source, variant]))


def _resize_and_center(ink: Ink) -> Ink:
    """Return `ink` scaled to `INK_SIZE_PX` and centred in a square view, then upsampled."""
    image = Image.fromarray(ink)
    image = image.crop(image.getbbox())
    width, height = (max(1, round(side / max(image.size) * INK_SIZE_PX)) for side in image.size)
    # Downsampling fades a hairline, so resize in floating point and restore the contrast.
    resized = np.asarray(image.convert("F").resize((width, height))).clip(0)
    top, left = (VIEW_SIZE_PX - height) // 2, (VIEW_SIZE_PX - width) // 2
    square = np.zeros((VIEW_SIZE_PX, VIEW_SIZE_PX), np.uint8)
    square[top : top + height, left : left + width] = resized * (255 / (resized.max() or 1))
    side = UPSAMPLING_FACTOR * VIEW_SIZE_PX
    return np.asarray(Image.fromarray(square).resize((side, side), Image.Resampling.BILINEAR))


def _deform_image(upsampled: Ink, warp_sigma: float, rng: np.random.Generator) -> Ink:
    """Return a random affine and elastic deformation of `upsampled`, at `VIEW_SIZE_PX`."""
    rotation, slant, stretch = rng.standard_normal(3) * (ROTATION_STD, SLANT_STD, STRETCH_STD)
    center = VIEW_SIZE_PX / 2
    coefficients = np.empty((2, 3 + WARP_FREQUENCY_COUNT**2), np.float32)
    coefficients[:, :3] = [1 + stretch, rotation, center], [slant - rotation, 1 - stretch, center]
    coefficients[:, 3:] = rng.normal(0, warp_sigma * VIEW_SIZE_PX / 4, coefficients[:, 3:].shape)
    side = len(upsampled)  # its border is blank, so clipped coordinates sample the background
    rows, columns = (coefficients @ _get_warp_basis()).clip(0, side - 1).astype(np.int32)
    view: Ink = upsampled.take(rows * side + columns)
    return view.reshape(VIEW_SIZE_PX, VIEW_SIZE_PX)


@cache
def _get_warp_basis() -> FloatArray:
    """Return each view pixel's y, x, 1 and cosine terms (19, pixels), in upsampled pixels."""
    offsets = np.indices((VIEW_SIZE_PX, VIEW_SIZE_PX)).reshape(2, -1) - (VIEW_SIZE_PX - 1) / 2
    angles = np.outer(np.arange(WARP_FREQUENCY_COUNT), np.linspace(0, np.pi, VIEW_SIZE_PX))
    basis = np.vstack([offsets, np.ones(VIEW_SIZE_PX**2), np.kron(np.cos(angles), np.cos(angles))])
    return np.asarray(UPSAMPLING_FACTOR * basis, np.float32)
