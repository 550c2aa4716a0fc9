"""Calibration of the novelty at which a shape stops being familiar.

A shape is familiar if its novelty (see `Chorus.compute_novelty`) is below that of nearly all random
shapes. Every Chorus is calibrated in this way, so the definition holds for any number of classes
and for any feature stage.
"""

from functools import cache

import numpy as np

from contourmap.core.arrays import FloatArray, Ink
from contourmap.core.chorus.modules import Chorus
from contourmap.core.glyphs.pens import draw_strokes

RANDOM_SHAPE_QUANTILE = 0.07
"""The fraction of random shapes that count as familiar."""

SCRIBBLE_COUNT, SCRIBBLE_SIZE_PX, SCRIBBLE_SEED = 256, 48, 1996


def calibrate_novelty(chorus: Chorus, random_features: FloatArray) -> float:
    """Return the novelty threshold of `chorus`, from the features (n, d) of random shapes."""
    novelty = chorus.compute_novelty(random_features, chorus.compute_outputs(random_features))
    return max(float(np.quantile(novelty, RANDOM_SHAPE_QUANTILE)), 1e-6)


@cache
def get_scribbles() -> Ink:
    """Return the random shapes for glyphs (n, h, w): curves given by random cosine series."""
    rng = np.random.default_rng(SCRIBBLE_SEED)
    scribbles = np.empty((SCRIBBLE_COUNT, SCRIBBLE_SIZE_PX, SCRIBBLE_SIZE_PX), np.uint8)
    for index in range(SCRIBBLE_COUNT):
        harmonics = np.arange(1, 2 * rng.integers(3, 7) + 1)
        basis = np.cos(np.outer(np.linspace(0, np.pi, 48), harmonics)) / np.sqrt(harmonics)
        points = basis @ rng.normal(size=(len(harmonics), 2))
        points -= (points.min(axis=0) + points.max(axis=0)) / 2
        points = SCRIBBLE_SIZE_PX * (0.5 + 0.42 * points / np.abs(points).max())
        scribbles[index] = draw_strokes([points], scribbles.shape[1:], rng.uniform(1.5, 3.5))
    return scribbles
