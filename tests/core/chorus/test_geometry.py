import numpy as np
import pytest
from scipy import spatial, stats
from skimage.measure import points_in_poly

from contourmap.core.chorus import geometry as fit
from contourmap.core.chorus.geometry import compute_convex_hull, compute_voronoi_cells, fit_blend


@pytest.mark.parametrize(
    "points",
    [np.random.default_rng(0).random((7, 2)), np.linspace((0, 0), (1, 1), 3), np.full((1, 2), 0.3)],
)
def test_compute_voronoi_cells_matches_nearest_site(points):
    positions = np.random.default_rng(1).uniform(-1, 2, (500, 2))
    nearest = spatial.distance.cdist(positions, points).argmin(axis=1)
    for number, cell in enumerate(compute_voronoi_cells(points, np.full(2, -1), np.full(2, 2))):
        assert (points_in_poly(positions, cell) == (nearest == number)).all()


def test_compute_convex_hull_excludes_interior_points():
    corners = compute_convex_hull(np.array([(0, 0), (0.2, 0.2), (1, 0), (0, 1)]))
    assert sorted(corners.tolist()) == [[0, 0], [0, 1], [1, 0]]


def test_fit_blend_recovers_weights_at_any_scale():
    references, shares = np.eye(3) + 0.3, np.array([0.2, 0.3, 0.5])
    faint = 0.4 * shares @ references
    assert fit_blend(faint, references).weights == pytest.approx(shares, abs=1e-5)
    assert fit_blend(shares @ references, references, free_scale=False).relative_residual < 1e-5
    assert fit_blend(faint, references, free_scale=False).relative_residual > 1
    assert fit_blend(np.array([1, 0, 0]), references).relative_residual > 0.2
    assert not fit_blend(np.zeros(3), references).weights.any()


def test_fit_measures_match_scipy():
    rng = np.random.default_rng(0)
    true = rng.random((9, 2))
    other = (true + rng.normal(0, 0.1, true.shape))[:, ::-1] * 7 + 3
    assert fit.compute_procrustes_distance(true, other) ** 2 == pytest.approx(
        spatial.procrustes(true, other)[2]
    )
    assert fit.align_procrustes(true, true[:, ::-1] * 7 + 3) == pytest.approx(true)
    a, b = spatial.distance.pdist(true).round(1), spatial.distance.pdist(other)
    assert fit.compute_rank_correlation(a, b) == pytest.approx(stats.spearmanr(a, b).statistic)
    a = spatial.distance.pdist(true)
    assert fit.compute_congruence(true, other) == pytest.approx(a @ b / np.sqrt((a @ a) * (b @ b)))
