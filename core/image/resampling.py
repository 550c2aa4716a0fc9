"""Gaussian weights. As a matrix, they blur or sample many images at once."""

import numpy as np

from contourmap.core.arrays import Array, FloatArray


def compute_gaussian_weights(centers: Array, positions: Array, sigma: float) -> FloatArray:
    """Return (centres, positions): a Gaussian of height 1 at each centre, per position."""
    return np.asarray(np.exp(-(((positions - centers[:, None]) / sigma) ** 2) / 2))


def compute_pooling_weights(positions: Array, centers: Array, sigma: float) -> FloatArray:
    """Return the Gaussian averaging weights (p, c) of `positions` (p, 2) for `centers` (c, 2)."""
    squared_distances = ((positions[:, None] - centers) ** 2).sum(axis=2)
    weights = np.exp((squared_distances.min(axis=0) - squared_distances) / (2 * sigma**2))
    weights[weights < 1e-6] = 0  # denormal numbers would slow the product
    normalized: FloatArray = (weights / weights.sum(axis=0)).astype(np.float32)
    return normalized
