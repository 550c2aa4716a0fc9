import numpy as np
from scipy.spatial.distance import cdist
from sklearn.kernel_ridge import KernelRidge

from contourmap.core.chorus.kernel_ridge import (
    BLOCK_SIZE,
    KernelRidgeSolver,
    compute_squared_distances,
)


def test_extend_fit_matches_scikit_learn_after_each_call():
    rng, count = np.random.default_rng(0), 2 * BLOCK_SIZE + 50
    features, targets = rng.normal(size=(count, 5)), rng.normal(size=(count, 3))
    solver = KernelRidgeSolver(kernel_width=4, regularization=0.01)
    for start, stop in (0, 1), (1, 40), (40, 47), (47, count):
        weights = solver.extend_fit(features[:stop], targets[start:stop])
        expected = KernelRidge(0.01, kernel="rbf", gamma=1 / 4).fit(features[:stop], targets[:stop])
        np.testing.assert_allclose(weights, expected.dual_coef_, atol=1e-7)


def test_compute_squared_distances_matches_scipy():
    first, second = np.random.default_rng(0).normal(size=(2, 7, 5))
    expected = cdist(first, second, "sqeuclidean")
    np.testing.assert_allclose(compute_squared_distances(first, second), expected)
