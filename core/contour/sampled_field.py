"""The gravity field at a few fixed pixels of many glyphs, as one matrix product.

`SymmetricKernel` splits an image into four parts that are even or odd about each axis, which takes
a third of the work. The parts cancel far from the ink and leave rounding error, so it suits only a
field with fading.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from contourmap.core.arrays import Array, FloatArray, IntArray, Mask
from contourmap.core.contour.dense_field import compute_dense_field
from contourmap.core.contour.gravity import LINE, PULL, WEIGHT, Gravity

_EVEN_AND_ODD = np.kron([[1, 1], [1, -1]], [[1, 1], [1, -1]])
"""Each part's sign (across) in each image (down): as it is, flipped sideways, upturned, both."""

_SIGNS = np.array([[1, 1, 1, 1], [1, -1, 1, -1], [1, 1, -1, -1], [1, 1, 1, 1], [1, -1, -1, 1]])
"""The sign that each of the five sums takes in those four images."""


@dataclass(frozen=True, eq=False)
class SymmetricKernel:
    """The sums at some pixels of pictures of one shape."""

    matrix: FloatArray  # (5, 4, q, r): from a quarter of each part to its sums at r points
    images: IntArray  # (p,): which of the 4·r images of those points each pixel is

    @classmethod
    def from_kernel(
        cls, square: FloatArray, shape: tuple[int, int], pixels: IntArray
    ) -> SymmetricKernel:
        """`square` is `Gravity.compute_kernel` for the longer side of `shape`, and `pixels` are (p,
        2).
        """
        middle, radius = np.array(shape) // 2, square.shape[1] // 2
        points, point_indices = np.unique(abs(pixels - middle), axis=0, return_inverse=True)
        height, width = 2 * middle + 1
        terms = [square[:, y : y + height, x : x + width] for y, x in radius - middle - points]
        parts = _split_by_parity(np.stack(terms, axis=1)) / 4
        parts[..., 0, :] /= 2  # the middle row and column are in both halves
        parts[..., 0] /= 2
        matrix = parts.reshape(4, 5, len(points), -1).transpose(1, 0, 3, 2)
        images = ((pixels < middle) @ [2, 1]) * len(points) + point_indices.ravel()
        return cls(np.ascontiguousarray(matrix, np.float32), images)

    def compute_sums(self, inked: Mask) -> FloatArray:
        """Return the five sums (5, n, p) over the masks `inked` (n, h, w)."""
        count, height, width = inked.shape
        odd = np.zeros((count, height | 1, width | 1), np.int8)
        odd[:, :height, :width] = inked
        of_parts = _split_by_parity(odd).reshape(4, count, -1).astype(np.float32) @ self.matrix
        signs = (_SIGNS[..., None] * _EVEN_AND_ODD).astype(np.float32)
        at_images = (signs @ of_parts.reshape(5, 4, -1)).reshape(of_parts.shape)
        sums: FloatArray = at_images.swapaxes(1, 2).reshape(5, count, -1).take(self.images, axis=2)
        return sums


def _split_by_parity(planes: Array) -> Array:
    """(..., 2a + 1, 2b + 1) → (4, ..., a + 1, b + 1): the lower right quarter of each part."""
    row, column = np.array(planes.shape[-2:]) // 2
    lower, upper = planes[..., row:, :], planes[..., row::-1, :]
    parts = []
    for half in lower + upper, lower - upper:
        right, left = half[..., column:], half[..., column::-1]
        parts += [right + left, right - left]
    return np.stack(parts)


MAX_MATRIX_SIZE = 30_000_000
"""Above this many elements, convolving each image is faster."""

MIN_RELIABLE_BACKGROUND = 2e-3
"""The background's weight is found by subtraction, unless it is a smaller fraction than this."""

SYMMETRIC_ROUNDING_ERROR, MIN_SYMMETRIC_FADING = 1e-6, 0.01
"""The error of `SymmetricKernel` relative to the plane's weight, and the fading that hides it."""


@dataclass(frozen=True, eq=False)
class SampledGravity:
    """Computes the field of pictures of one `shape` at `pixels`, (p, 2) rows and columns."""

    gravity: Gravity
    shape: tuple[int, int]
    pixels: IntArray

    def __call__(self, images: Array) -> FloatArray:
        """Return the field (2, n, p) of `images` (n, h, w), which are boolean or grey
        from 0 to 1.
        """
        size = 5 * len(self.pixels) * self.shape[0] * self.shape[1]
        if images.dtype == np.bool_ and size <= MAX_MATRIX_SIZE:
            return self._compute_binary_field(images)
        rows, columns = self.pixels.T
        mask = np.zeros(self.shape, bool)
        mask[rows, columns] = True
        intensities = (image / (float(image.max()) or 1) for image in images.astype(float))
        fields = [
            compute_dense_field(self.gravity, item, mask)[:, rows, columns] for item in intensities
        ]
        return np.stack(fields, axis=1)

    def _compute_binary_field(self, images: Mask) -> FloatArray:
        inked = images.reshape(len(images), -1)
        plane_weight = np.float32(self.gravity.compute_tail_weight(1, max(self.shape)))
        if self.gravity.fading >= MIN_SYMMETRIC_FADING:
            ink = self._symmetric_kernel.compute_sums(images)
            np.maximum(ink[WEIGHT], SYMMETRIC_ROUNDING_ERROR * plane_weight, out=ink[WEIGHT])
        else:
            ink = inked.astype(np.float32) @ self._matrix
        on_ink = inked[:, np.ravel_multi_index(tuple(self.pixels.T), self.shape)]
        background_weight = np.maximum(
            plane_weight - ink[WEIGHT], MIN_RELIABLE_BACKGROUND / 2 * plane_weight
        )  # never a divisor of 0
        field = self.gravity.compute_binary_field(ink, background_weight, on_ink)
        # Inside thick ink the subtraction leaves only rounding error, so the background is summed.
        thick = background_weight.min(axis=1) < MIN_RELIABLE_BACKGROUND * plane_weight
        if thick.any():
            background = (~inked[thick]).astype(np.float32) @ self._matrix + self._outside_sums
            own = np.where(on_ink[thick], ink[:, thick], background)
            other = np.where(on_ink[thick], background, ink[:, thick])
            field[:, thick] = self.gravity.compute_field(
                other[PULL], other[WEIGHT], own[LINE], own[WEIGHT]
            )
        return field

    @cached_property
    def _kernel(self) -> FloatArray:
        return self.gravity.compute_kernel(max(self.shape))

    @cached_property
    def _symmetric_kernel(self) -> SymmetricKernel:
        return SymmetricKernel.from_kernel(self._kernel, self.shape, self.pixels)

    @cached_property
    def _matrix(self) -> FloatArray:
        """(5, h·w, p): what each pixel adds to each sum at each sampled pixel."""
        top, left = (max(self.shape) - self.pixels).T
        windows = sliding_window_view(self._kernel.astype(np.float32), self.shape, axis=(1, 2))
        return windows[:, top, left].reshape(5, len(self.pixels), -1).transpose(0, 2, 1)

    @cached_property
    def _outside_sums(self) -> FloatArray:
        """The sums (5, 1, p) over the background outside the image."""
        side, (height, width) = max(self.shape), self.shape
        steps = np.arange(-side, side + 1)
        row, column = (self.pixels.T[:, :, None] + steps).astype(float)
        rows_in, columns_in = (row >= 0) & (row < height), (column >= 0) & (column < width)
        above_and_below = self._kernel.sum(axis=2) @ ~rows_in.T
        beside = ((self._kernel @ ~columns_in.T) * rows_in.T).sum(axis=1)
        sums: FloatArray = above_and_below + beside
        sums[WEIGHT] += self.gravity.compute_tail_weight(side + 1, side)
        return sums[:, None].astype(np.float32)
