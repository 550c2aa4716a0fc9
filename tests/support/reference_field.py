"""The gravity model written the slow and obvious way, to compare the fast paths with."""

import numpy as np


def compute_reference_field(tones, row, column, power=7, offset=3, margin=None):
    """strength·e^(2i·angle) at one pixel of tones from 0 to 1, on a wide margin of tone 0."""
    margin = margin or (900 if power < 6 else 3 * max(*tones.shape, 40))
    plane = np.pad(np.asarray(tones, float), margin)
    down, right = np.indices(plane.shape) - np.array([row, column])[:, None, None] - margin
    distance = np.hypot(down, right)
    weight = np.where(distance > 0, (np.maximum(distance, 1) + offset) ** -float(power), 0)
    phase = np.exp(1j * np.arctan2(-down, right))
    difference = plane - tones[row, column]
    contrast_weight, similar_weight = (
        (np.abs(difference) * weight).sum(),
        ((1 - np.abs(difference)) * weight).sum(),
    )
    pull = (difference * weight * phase).sum() / contrast_weight if contrast_weight else 0
    line = (
        ((1 - np.abs(difference)) * weight * phase**2).sum() / similar_weight
        if similar_weight
        else 0
    )
    return abs(pull) * np.exp(2j * (np.angle(pull) + np.pi / 2)) + line


def make_blob_mask(seed, shape=(24, 20), ink_fraction=0.3):
    """A random two-tone picture of rounded patches, with a clear border."""
    from scipy.ndimage import gaussian_filter

    smooth = gaussian_filter(np.random.default_rng(seed).random((shape[0] - 2, shape[1] - 2)), 1.5)
    return np.pad(smooth > np.quantile(smooth, 1 - ink_fraction), 1)
