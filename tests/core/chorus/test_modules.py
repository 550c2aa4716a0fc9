import numpy as np
import pytest
from sklearn.kernel_ridge import KernelRidge

from contourmap.core.chorus.modules import Chorus


def create_clusters(seed):
    rng = np.random.default_rng(seed)
    classes = rng.permutation(np.arange(60) % 3)
    return 3 * np.eye(5)[classes] + rng.normal(0, 0.5, (60, 5)), classes


@pytest.mark.parametrize("positive_only", [False, True])
def test_fit_matches_scikit_learn(positive_only):
    (features, classes), (queries, _) = create_clusters(0), create_clusters(1)
    chorus = Chorus.fit(
        features, classes, kernel_width=4, regularization=0.1, positive_only=positive_only
    )
    for module, outputs in enumerate(chorus.compute_outputs(queries).T):
        rows = (classes == module) | (not positive_only)
        peer = KernelRidge(0.1, kernel="rbf", gamma=1 / 4).fit(
            features[rows], 1.0 * (classes[rows] == module)
        )
        np.testing.assert_allclose(outputs, peer.predict(queries), atol=1e-8)


@pytest.mark.parametrize("seed", range(3))
def test_compute_novelty_ranks_training_then_held_out_then_foreign_vectors(seed):
    (features, classes), (held_out, _) = create_clusters(seed), create_clusters(seed + 10)
    chorus = Chorus.fit(features, classes, kernel_width=8, regularization=0.1)
    training, similar, foreign = (
        chorus.compute_novelty(queries, chorus.compute_outputs(queries))
        for queries in (features, held_out, held_out + 4 * np.eye(5)[4])
    )
    assert training.mean() < similar.mean()
    assert similar.max() < foreign.min()
