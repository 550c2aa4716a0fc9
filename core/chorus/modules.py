"""The Chorus of Prototypes: one radial basis function (RBF) module per class.

A module outputs p(x) = Σ wⱼ·exp(−‖x − cⱼ‖² / 2σ²) for the feature vector x. Libraries, Shape space
and the paper's experiments all use this class, and differ only in their feature vectors.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from contourmap.core.arrays import FloatArray, IntArray
from contourmap.core.chorus.kernel_ridge import KernelRidgeSolver, compute_rbf_kernel
from contourmap.core.progress import ProgressCallback, ignore_progress, scale_progress

OUTPUT_BATCH_SIZE = 256
"""Feature vectors per kernel matrix, which bounds the memory and the time between cancellations."""

NOVELTY_NEIGHBOR_COUNT = 16
"""Centres that are combined to reconstruct a feature vector."""

NOVELTY_RIDGE = 0.02
"""The penalty, in kernel widths, on the squared coefficients of that combination."""

RESPONSE_DEFICIT_WEIGHT = 0.15
"""Weight in the novelty of 1 − the strongest response. Tuned on handwritten digits."""


@dataclass(frozen=True, eq=False)
class Chorus:
    """The modules of k classes, which share n centres."""

    centers: FloatArray  # (n, d)
    center_classes: IntArray  # (n,)
    weights: FloatArray  # (n, k)
    kernel_width: float  # 2σ²

    @staticmethod
    def fit(
        features: FloatArray,
        class_indices: IntArray,
        *,
        kernel_width: float,
        regularization: float,
        positive_only: bool = False,
        progress: ProgressCallback = ignore_progress,
    ) -> Chorus:
        """Fit each module to output 1 for its class, by kernel ridge regression.

        Parameters
        ----------
        features : (n, d) array
            The training vectors, which become the centres.
        class_indices : (n,) array
            The class of each, from 0 to k − 1. Every class must occur.
        kernel_width : float
            2σ², in squared feature units.
        regularization : float
            Added to the diagonal of the kernel matrix.
        positive_only : bool
            Train each module on its own class alone, as in the paper. Otherwise a module is also
            trained to output 0 for the other classes.
        """
        weights = encode_one_hot(class_indices, int(class_indices.max()) + 1, features.dtype.type)
        if not positive_only:
            solver = KernelRidgeSolver(kernel_width, regularization)
            weights = solver.extend_fit(features, weights, progress)
            return Chorus(features, class_indices, weights, kernel_width)
        for class_index in range(class_count := weights.shape[1]):
            rows = np.flatnonzero(class_indices == class_index)
            weights[rows, class_index] = KernelRidgeSolver(kernel_width, regularization).extend_fit(
                features[rows],
                weights[rows, class_index, None],
                scale_progress(
                    progress, class_index / class_count, (class_index + 1) / class_count
                ),
            )[:, 0]
        return Chorus(features, class_indices, weights, kernel_width)

    def compute_outputs(
        self, features: FloatArray, progress: ProgressCallback = ignore_progress
    ) -> FloatArray:
        """Return the modules' outputs (m, k) for `features` (m, d). They can be negative."""
        outputs = np.empty((len(features), self.weights.shape[1]), self.weights.dtype)
        for start in range(0, len(features), OUTPUT_BATCH_SIZE):
            progress(start / len(features))
            batch = slice(start, start + OUTPUT_BATCH_SIZE)
            kernel = compute_rbf_kernel(
                features[batch], self.centers, self.kernel_width, self._center_squared_norms
            )
            outputs[batch] = kernel @ self.weights
        return outputs

    def compute_responses(
        self, features: FloatArray, progress: ProgressCallback = ignore_progress
    ) -> FloatArray:
        """Return the outputs (m, k), clipped at 0."""
        return np.maximum(self.compute_outputs(features, progress), 0)

    def compute_novelty(self, features: FloatArray, outputs: FloatArray) -> FloatArray:
        """Measure how far each of `features` (m, d) lies from the class of its strongest module.

        The strongest of `outputs` (m, k) alone is not enough: contrastive modules sum to about 1
        for any input, and identical glyphs with different labels divide that sum among them.

        The result (m,) is the squared distance, in kernel widths, to that class's nearest centre or
        to the affine hull of its nearest few, plus a term for a response below 1. It is about 0 for
        a training vector.
        """
        winners = outputs.argmax(axis=1)
        residuals = np.empty(len(features))
        order, starts, sorted_centers = self._centers_by_class
        for class_index in np.unique(winners):
            rows = np.flatnonzero(winners == class_index)
            own = slice(starts[class_index], starts[class_index + 1])
            queries, centers = features[rows], sorted_centers[own]
            offsets = self._center_squared_norms[order[own]] - 2 * queries @ centers.T
            count = min(NOVELTY_NEIGHBOR_COUNT, len(centers))
            neighbors = np.argpartition(offsets, count - 1, axis=1)[:, :count]
            errors = queries - centers[offsets.argmin(axis=1)]
            hull_distances = _compute_hull_distances(
                queries, centers[neighbors], NOVELTY_RIDGE * self.kernel_width
            )
            residuals[rows] = np.minimum(np.vecdot(errors, errors), hull_distances)
        deficits = 1 - outputs.max(axis=1).clip(0, 1)
        return np.asarray(residuals / self.kernel_width + RESPONSE_DEFICIT_WEIGHT * deficits)

    @cached_property
    def _centers_by_class(self) -> tuple[IntArray, IntArray, FloatArray]:
        order = np.argsort(self.center_classes, kind="stable")
        starts = np.searchsorted(self.center_classes[order], np.arange(self.weights.shape[1] + 1))
        return order, starts, self.centers[order]

    @cached_property
    def _center_squared_norms(self) -> FloatArray:
        return np.asarray(np.vecdot(self.centers, self.centers))


def encode_one_hot(
    class_indices: IntArray, class_count: int, dtype: type[np.floating] = np.float32
) -> FloatArray:
    """Return the training targets (n, class_count): 1 for each sample's class, and 0 elsewhere."""
    targets = np.zeros((len(class_indices), class_count), dtype)
    targets[np.arange(len(class_indices)), class_indices] = 1
    return targets


def _compute_hull_distances(queries: FloatArray, neighbors: FloatArray, ridge: float) -> FloatArray:
    """Return the squared distance (m,) from `queries` (m, d) to the affine hulls of `neighbors`
    (m, k, d), with a `ridge` penalty on moving from their mean."""
    means = neighbors.mean(axis=1)
    errors, directions = queries - means, neighbors - means[:, None]
    projections = np.matvec(directions, errors)
    gram = directions @ directions.mT + ridge * np.eye(neighbors.shape[1])
    coefficients = np.linalg.solve(gram, projections[..., None])[..., 0]
    distances: FloatArray = np.vecdot(errors, errors) - np.vecdot(coefficients, projections)
    return distances.clip(0)
