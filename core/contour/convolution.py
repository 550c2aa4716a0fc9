"""The gravity model's five sums at every pixel, by FFT or incrementally.

The weights span many orders of magnitude, so far from the ink the FFT's rounding error exceeds the
sums. There the kernel's centre can be removed, which reduces the error in proportion.
"""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
lazy from scipy import fft
lazy from scipy.ndimage import distance_transform_cdt

from contourmap.core.arrays import ComplexArray, FloatArray, Mask
from contourmap.core.contour.gravity import WEIGHT, Gravity

MIN_RELIABLE_FRACTION = 2e-12
"""Rounding error is under 1e-4 of a sum that is at least this fraction of the kernel's weight."""

MAX_TRUNCATION_ERROR = 3e-4
"""The largest relative contribution of the pixels outside a window."""

MIN_RELIABLE_FRACTION_FLOAT32 = 2e-4

MAX_CACHED_PIXELS = 300 * 300


@dataclass(frozen=True, eq=False)
class FftKernel:
    """The spectra of the five terms for one image shape, with a square hole at the centre."""

    spectra: ComplexArray
    padded: tuple[int, int]
    weight: float
    """Of the whole plane outside the hole."""
    min_reliable_weight: float
    """The smallest sum of weights that can be trusted."""

    def compute_sums(self, mass: FloatArray, terms: list[int]) -> FloatArray:
        """Return the sums (len(terms), h, w) with indices `terms`, for a `mass` (h, w)
        padded by 0.
        """

        height, width = mass.shape
        mass = mass.astype(self.spectra.real.dtype, copy=False)
        # One axis at a time, so that the padding is neither transformed nor transformed back.
        spectrum = fft.fft(fft.rfft(mass, self.padded[1]), self.padded[0], axis=0)
        rows = [fft.ifft(spectrum * self.spectra[term], axis=0)[:height] for term in terms]
        return np.stack([fft.irfft(part, self.padded[1])[:, :width] for part in rows])


def iter_exact_kernels(
    gravity: Gravity, intensities: FloatArray, pending: Mask
) -> Iterator[tuple[FftKernel, Mask]]:
    """Yield kernels with growing holes, each with the pending pixels that are uniform in its hole.

    The caller clears from `pending` the pixels whose sums were reliable.
    """
    create_kernel = (
        _create_kernel if intensities.size <= MAX_CACHED_PIXELS else _create_kernel.__wrapped__
    )
    yield create_kernel(gravity, intensities.shape, 1), pending.copy()
    if not pending.any():
        return
    clearance = _compute_clearance(intensities)
    hole = 1
    while (farther := pending & (clearance >= 2 * hole)).any():
        hole = 1 << (int(clearance[farther].min()).bit_length() - 1)
        yield create_kernel(gravity, intensities.shape, hole), farther


def create_truncated_kernel(gravity: Gravity, shape: tuple[int, int], hole: int) -> FftKernel:
    """Return a truncated float32 kernel, which is faster but reliable only near contrast."""
    side = max(shape)
    radius = compute_truncation_radius(gravity, MIN_RELIABLE_FRACTION_FLOAT32, side)
    spectra, padded = _compute_spectra(gravity, shape, hole, radius)
    return FftKernel(
        spectra.astype(np.complex64),
        padded,
        gravity.compute_tail_weight(hole, side),
        MIN_RELIABLE_FRACTION_FLOAT32 * gravity.compute_tail_weight(1, side),
    )


def compute_truncation_radius(gravity: Gravity, fraction: float, side: int) -> int:
    """Return the window radius, up to `side`, for a sum that is `fraction` of the
    plane's weight.
    """
    max_tail_weight = MAX_TRUNCATION_ERROR * fraction * gravity.compute_tail_weight(1, side)
    return bisect_left(
        range(side), True, key=lambda r: gravity.compute_tail_weight(r + 1, side) <= max_tail_weight
    )


def _compute_clearance(intensities: FloatArray) -> FloatArray:
    """Return each pixel's chessboard distance to the nearest change of intensity."""

    padded = np.pad(intensities, 1)
    sides = padded[:-2, 1:-1], padded[2:, 1:-1], padded[1:-1, :-2], padded[1:-1, 2:]
    flat = np.logical_and.reduce([side == intensities for side in sides])
    return np.asarray(distance_transform_cdt(flat, "chessboard"), float)


@lru_cache(maxsize=12)
def _create_kernel(gravity: Gravity, shape: tuple[int, int], hole: int) -> FftKernel:
    weight = gravity.compute_tail_weight(hole, max(shape))
    return FftKernel(
        *_compute_spectra(gravity, shape, hole, max(shape)), weight, MIN_RELIABLE_FRACTION * weight
    )


def _compute_spectra(
    gravity: Gravity, shape: tuple[int, int], hole: int, radius: int
) -> tuple[ComplexArray, tuple[int, int]]:
    """Return the spectra of the terms at chessboard distances `hole` to `radius`, and
    their shape.
    """

    height, width = (fft.next_fast_len(n + min(radius, n - 1), real=True) or 1 for n in shape)
    down, right = np.ogrid[: height // 2 + 1, : width // 2 + 1]
    distances = np.maximum(down, right)
    quarter = gravity.compute_terms(down, right) * ((hole <= distances) & (distances <= radius))
    # The other quarters are its mirror images. A convolution reads its kernel backwards, so the
    # terms that change sign in a mirror are negated in this one.
    rows, columns = (np.rint(fft.fftfreq(side, 1 / side)).astype(int) for side in (height, width))
    terms = quarter[:, np.abs(rows)][:, :, np.abs(columns)]
    for term in (2, 4):
        terms[term] *= -np.sign(rows)[:, None]
    for term in (1, 4):
        terms[term] *= -np.sign(columns)
    return fft.rfft2(terms), (height, width)


MAX_INCREMENTAL_PIXELS = 40
"""Adding this many pixels one by one takes about as long as a convolution."""


class IncrementalConvolver:
    """The first `count` sums for images of one `shape`, updated by linearity as pixels change."""

    def __init__(self, gravity: Gravity, shape: tuple[int, ...], count: int = 5) -> None:
        self._gravity = gravity
        self._mass: FloatArray = np.zeros(shape)
        self._sums = np.zeros((count, *shape))
        self._peak = np.zeros(shape)
        """The greatest weight that each pixel has had since the last convolution."""

    def compute_sums(self, mass: FloatArray) -> FloatArray:
        """Return the sums (count, h, w) for `mass` (h, w) from 0 to 1.

        The next call overwrites them.
        """
        change, self._mass = mass - self._mass, mass
        rows, columns = np.nonzero(change != 0)
        if len(rows) <= MAX_INCREMENTAL_PIXELS:
            for row, column in zip(rows.tolist(), columns.tolist(), strict=True):
                self._add_pixel(row, column, change[row, column])
            np.maximum(self._peak, self._sums[WEIGHT], out=self._peak)
        # After large subtractions, the remaining rounding error could dominate.
        if len(rows) > MAX_INCREMENTAL_PIXELS or (self._sums[WEIGHT] < self._peak / 2).any():
            self._recompute_sums()
        return self._sums

    def _add_pixel(self, row: int, column: int, mass: float) -> None:
        height, width = self._mass.shape
        top, left = max(height, width) - row, max(height, width) - column
        terms = self._impulse_response[:, top : top + height, left : left + width]
        self._sums += terms if mass == 1 else mass * terms

    @cached_property
    def _impulse_response(self) -> FloatArray:
        square = self._gravity.compute_kernel(max(self._mass.shape))
        return square[: len(self._sums), ::-1, ::-1].copy()

    def _recompute_sums(self) -> None:
        self._sums[:] = 0
        pending = np.full(self._mass.shape, self._mass.any())
        for kernel, ready in iter_exact_kernels(self._gravity, self._mass, pending):
            sums = kernel.compute_sums(self._mass, list(range(len(self._sums))))
            is_reliable = ready & (sums[WEIGHT] > kernel.min_reliable_weight / 100)
            np.copyto(self._sums, sums, where=is_reliable)
            pending &= ~is_reliable
        self._peak = self._sums[WEIGHT].copy()
