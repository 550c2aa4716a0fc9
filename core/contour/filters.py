"""The paper's alternatives to gravity: two banks of oriented filters, and a blur.

A bank's energies are added as doubled angles, which gives a field of the same type as gravity's.
Frequencies are in cycles per pixel.
"""

from functools import lru_cache

import numpy as np
lazy from scipy import fft

from contourmap.core.arrays import Array, FloatArray
from contourmap.core.settings import Model

ORIENTATIONS = np.arange(4) * np.pi / 4

CENTER_SIGMA, FLANK_SIGMA, LENGTH_SIGMA = 1.0, 1.6, 2.0
"""The σ in pixels of an oriented filter's middle, of its flanks, and of its length."""

CORTEX_BAND = 0.06, 0.24
"""The two octaves of the cortex transform that hold a framed glyph's strokes."""

POOLING_SIGMA = 1.2
"""The σ over which energies are averaged, so that a stroke's middle and its edges agree."""

ENERGY_FLOOR = 0.02
"""Relative to the image's mean energy. It keeps the field near 0 far from the ink."""

BLUR_SIGMA = 1.2

PADDING_PX = 8
"""Background that separates the image from its periodic copies."""


def compute_filter_field(model: Model, images: Array) -> FloatArray:
    """Return strength × (cos, sin) of the doubled orientation, (2, n, h, w), for `images` (n, h,
    w).

    For the unoriented baselines, the first plane is the intensity from 0 to 1.
    """

    intensities = images.astype(np.float32)
    intensities /= np.maximum(intensities.max(axis=(1, 2), keepdims=True), 1e-6)
    if model is Model.BITMAP:
        return np.stack([intensities, np.zeros_like(intensities)])
    height, width = intensities.shape[1:]
    padded = height + 2 * PADDING_PX, width + 2 * PADDING_PX

    def blur_planes(planes: FloatArray, sigma: float) -> FloatArray:
        gains = _compute_gaussian_gain(np.hypot(*_compute_frequencies(padded)), sigma).astype(
            np.float32
        )
        smooth: FloatArray = fft.irfft2(fft.rfft2(planes, padded) * gains, padded)
        return smooth[..., :height, :width]

    if model is Model.BLURRED:
        return np.stack([blur_planes(intensities, BLUR_SIGMA), np.zeros_like(intensities)])
    spectra = fft.rfft2(intensities, padded)
    energies = np.stack(
        [fft.irfft2(spectra * gains, padded) ** 2 for gains in _create_filter_bank(model, padded)]
    )
    mix = np.stack([np.cos(2 * ORIENTATIONS), np.sin(2 * ORIENTATIONS), np.ones(4)])
    x, y, total = blur_planes(np.tensordot(mix.astype(np.float32), energies, 1), POOLING_SIGMA)
    field: FloatArray = np.stack([x, y]) / (
        total + ENERGY_FLOOR * total.mean((1, 2), keepdims=True) + 1e-12
    )
    return field


def _compute_frequencies(shape: tuple[int, int]) -> tuple[FloatArray, FloatArray]:
    """Rightward and upward frequencies, laid out as `rfft2` does."""
    return np.fft.rfftfreq(shape[1])[None, :], -np.fft.fftfreq(shape[0])[:, None]


def _compute_gaussian_gain(frequency: FloatArray, sigma: float) -> FloatArray:
    gain: FloatArray = np.exp(-2 * (np.pi * sigma * frequency) ** 2)
    return gain


@lru_cache(maxsize=4)
def _create_filter_bank(model: Model, shape: tuple[int, int]) -> FloatArray:
    """The gains (orientations, ...) of the filter for lines in each direction."""
    right, up = _compute_frequencies(shape)
    cos, sin = (wave(ORIENTATIONS)[:, None, None] for wave in (np.cos, np.sin))
    along, across = right * cos + up * sin, up * cos - right * sin
    if model is Model.FILTERS:
        gains = (
            _compute_gaussian_gain(across, CENTER_SIGMA)
            - _compute_gaussian_gain(across, FLANK_SIGMA)
        ) * _compute_gaussian_gain(along, LENGTH_SIGMA)
    else:
        # A difference of two flat-topped "mesa" filters, cut into fans that share the energy.
        radius = np.hypot(right, up)
        low, high = (_compute_raised_cosine(1.5 * radius / edge - 1) for edge in CORTEX_BAND)
        fans = _compute_raised_cosine(np.arctan2(np.abs(along), np.abs(across)) / ORIENTATIONS[1])
        gains = (high - low) * np.sqrt(fans)
    return gains.astype(np.float32)


def _compute_raised_cosine(x: FloatArray) -> FloatArray:
    """A raised cosine: 1 up to 0, and 0 from 1 on."""
    gain: FloatArray = (1 + np.cos(np.pi * x.clip(0, 1))) / 2
    return gain
