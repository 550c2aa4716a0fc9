"""The terms whose sum is one module's output."""

from dataclasses import dataclass

import numpy as np

from contourmap.core.arrays import FloatArray, IntArray
from contourmap.core.recognition.recognizer import Recognizer


@dataclass(frozen=True, eq=False)
class ModuleTerms:
    """One term per RBF centre, by decreasing value."""

    code_indices: IntArray
    """Each centre's index in the codebook."""
    squared_distances: FloatArray
    """From the glyph's features to each centre."""
    similarities: FloatArray
    """exp(−squared distance / `kernel_width`)."""
    weights: FloatArray
    kernel_width: float

    @property
    def values(self) -> FloatArray:
        return self.weights * self.similarities


def compute_module_terms(
    recognizer: Recognizer, features: FloatArray, class_index: int
) -> ModuleTerms:
    """Return the terms of the module of `class_index`, for a glyph with `features` (d,)."""
    chorus = recognizer.chorus
    squared_distances = np.square(chorus.centers - features).sum(axis=1)
    similarities = np.exp(-squared_distances / chorus.kernel_width)
    weights = chorus.weights[:, class_index]
    order = np.argsort(-weights * similarities, kind="stable")
    return ModuleTerms(
        recognizer.center_indices[order],
        squared_distances[order],
        similarities[order],
        weights[order],
        chorus.kernel_width,
    )
