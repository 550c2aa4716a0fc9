import numpy as np
import pytest
from scipy.spatial import procrustes
from scipy.spatial.distance import cdist, pdist
from sklearn.isotonic import IsotonicRegression

from contourmap.core.chorus import mds as atlas
from contourmap.core.chorus.mds import fit_mds, transform_mds
from contourmap.core.progress import Cancelled


def create_point_cloud(count, dimensions=2, seed=0):
    return np.random.default_rng(seed).normal(size=(count, dimensions))


@pytest.mark.parametrize("count", [20, 60, 300])
def test_fit_mds_recovers_plane_from_monotone_distortion(count):
    true = create_point_cloud(count)
    layout = fit_mds(np.log1p(cdist(true, true)) ** 3)
    assert procrustes(true, layout.points)[2] < 0.02
    assert layout.stress < 0.05


def test_fit_mds_reports_kruskal_stress():
    true = create_point_cloud(30, 5)
    layout = fit_mds(cdist(true, true))
    distances = pdist(layout.points)
    fitted = IsotonicRegression().fit_transform(pdist(true), distances)
    assert layout.stress == pytest.approx(
        np.linalg.norm(distances - fitted) / np.linalg.norm(distances)
    )
    assert layout.predict_distances(pdist(true)) == pytest.approx(fitted)


@pytest.mark.parametrize("count", [1, 2, 3, 6])
@pytest.mark.parametrize("apart", [0, 1])
def test_fit_mds_accepts_tiny_and_tied_matrices(count, apart):
    table = apart * (1 - np.eye(count))
    layout = fit_mds(table)
    assert layout.points.shape == (count, 2)
    assert transform_mds(layout, table) == pytest.approx(layout.points, abs=1e-3)
    assert ((pdist(layout.points) > 0.5) == bool(apart)).all()


@pytest.mark.parametrize("seed", range(5))
def test_fit_mds_is_stable_under_perturbation(seed):
    true = create_point_cloud(21, 3, seed) * (3, 2, 1)
    table = cdist(true, true)
    before = fit_mds(table[:20, :20]).points
    assert fit_mds(table[:20, :20] * 1.01).points == pytest.approx(before, abs=0.02)
    start = before * (-2, 2) + 5
    assert np.abs(fit_mds(table, initial_points=start).points[:20] - start).mean() < 0.1


def test_transform_mds_is_accurate_and_continuous():
    true = create_point_cloud(30)
    layout = fit_mds(cdist(true, true))
    path = np.linspace(true[0], true[1], 400)
    placed = transform_mds(layout, cdist(path, true))
    assert procrustes(np.vstack([true, path]), np.vstack([layout.points, placed]))[2] < 0.01
    steps = np.linalg.norm(np.diff(placed, axis=0), axis=1)
    assert steps.max() < 8 * steps.mean()


def test_pattern_map_with_landmarks_has_similar_stress(monkeypatch):
    patterns = np.exp(create_point_cloud(400, 4))
    whole = atlas.PatternMap.fit(patterns)
    exact = atlas.compute_shepard_diagram(patterns, whole.points, max_pairs=10**6)
    assert exact.stress == pytest.approx(whole.mds.stress, abs=1e-3)
    monkeypatch.setattr(atlas, "MAX_JOINT_POINTS", 100)
    monkeypatch.setattr(atlas, "LANDMARK_COUNT", 100)
    sparse = atlas.PatternMap.fit(patterns, initial_points=whole.points[:-1])
    assert len(sparse.landmark_indices) == 100
    assert atlas.compute_shepard_diagram(patterns, sparse.points).stress < 1.2 * exact.stress
    assert np.abs(sparse.points - whole.points).mean() < 0.15


def test_fit_mds_can_be_cancelled():
    def raise_cancelled(share):
        raise Cancelled

    with pytest.raises(Cancelled):
        atlas.PatternMap.fit(np.exp(create_point_cloud(50, 4)), progress=raise_cancelled)
