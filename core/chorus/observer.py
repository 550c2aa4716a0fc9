"""A Chorus of Prototypes for images: a front end, and a module for each reference shape."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from contourmap.core.arrays import FloatArray, Ink
from contourmap.core.chorus.features import FrontEnd
from contourmap.core.chorus.kernel_ridge import compute_squared_distances
from contourmap.core.chorus.modules import Chorus
from contourmap.core.errors import InputError
from contourmap.core.shapes.family import ShapeFamily

# Tuned on the cross with seeds from 1000, which the benchmark does not use.
REGULARIZATION = 0.06
POSITIVE_WIDTH, CONTRASTING_WIDTH = 0.5, 2.0
TRAINING_VIEW_COUNT = 80


@dataclass(frozen=True)
class Training:
    """Training options. The paper's modules are not `contrasting`, but positive-only."""

    front_end: FrontEnd = FrontEnd.RECEPTIVE_FIELDS
    contrasting: bool = True
    width: float | None = None
    """σ, over the RMS distance between views of one shape. None selects the default."""

    @property
    def effective_width(self) -> float:
        return self.width or (CONTRASTING_WIDTH if self.contrasting else POSITIVE_WIDTH)


@dataclass(frozen=True, eq=False)
class Observer:
    """Maps an image to its response vector."""

    front_end: FrontEnd
    chorus: Chorus

    @staticmethod
    def trained(references: Sequence[Ink], training: Training) -> Observer:
        """Train on `references`: a stack of views (n, h, w) per shape, all of one size."""
        features = training.front_end.extract_features(np.concatenate(references))
        shapes = np.repeat(np.arange(len(references)), [len(stack) for stack in references])
        distances = compute_squared_distances(features, features)
        within_class = distances[(shapes[:, None] == shapes) & ~np.eye(len(shapes), dtype=bool)]
        if not (within_class > 1e-9).any():
            raise InputError("the references have one view each; give each shape two or more")
        chorus = Chorus.fit(
            features,
            shapes,
            kernel_width=2 * training.effective_width**2 * float(within_class.mean()),
            regularization=REGULARIZATION,
            positive_only=not training.contrasting,
        )
        return Observer(training.front_end, chorus)

    @staticmethod
    def of(
        family: ShapeFamily, shapes: FloatArray, training: Training, rng: np.random.Generator
    ) -> Observer:
        """Train on random views of each of the `family`'s `shapes` (k, parameters)."""
        return Observer.trained(
            list(family.render_random_views(shapes, TRAINING_VIEW_COUNT, rng)), training
        )

    def respond(self, pictures: Ink) -> FloatArray:
        """Return the responses (..., k) to `pictures` (..., h, w)."""
        features = self.front_end.extract_features(pictures.reshape(-1, *pictures.shape[-2:]))
        patterns = self.chorus.compute_responses(features)
        return patterns.reshape(*pictures.shape[:-2], -1)
