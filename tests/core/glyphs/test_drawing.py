from itertools import pairwise

import numpy as np
import pytest
from scipy.spatial import KDTree

from contourmap.core.glyphs.drawing import Drawing, LoadedImage, Rasterizer, Stroke


@pytest.mark.parametrize("seed", range(4))
def test_incremental_rasterization_matches_single_pass(seed):
    rng = np.random.default_rng(seed)
    picture = LoadedImage("noise", rng.integers(0, 256, (30, 20), np.uint8))
    raster, drawings = Rasterizer(), [Drawing(image=picture if seed % 2 else None)]
    for step in range(40):
        points = [tuple(point) for point in rng.random((3, 2))]
        if step % 5 == 0:
            stroke = Stroke((points[0],), rng.uniform(0.01, 0.1), rng.random() < 0.3)
            drawings.append(drawings[-1].add_stroke(stroke))
        else:
            drawings.append(drawings[-1].extend_last_stroke(points))
        shown = drawings[-1] if step % 7 else drawings[rng.integers(len(drawings))]
        np.testing.assert_array_equal(
            raster.rasterize_drawing(shown), Rasterizer().rasterize_drawing(shown)
        )


def test_stroke_area_is_length_times_width():
    ink = Rasterizer().rasterize_drawing(Drawing((Stroke(((0.2, 0.3), (0.8, 0.3)), 0.05),)))
    assert ink.mean() / 255 == pytest.approx(0.6 * 0.05 + np.pi * 0.025**2, rel=0.05)


@pytest.mark.parametrize("width", [0.002, 0.05, 0.3])
def test_rasterizer_matches_distance_reference(width):
    path = np.random.default_rng(0).uniform(-0.3, 1.3, (6, 2))
    strokes = tuple(Stroke((tuple(a), tuple(b)), width) for a, b in pairwise(path))
    ink = Rasterizer().rasterize_drawing(Drawing(strokes))
    along = np.vstack([np.linspace(a, b, 1000) for a, b in pairwise(path)]) * len(ink)
    away, _ = KDTree(along).query(np.indices(ink.shape).reshape(2, -1).T[:, ::-1] + 0.5)
    beyond = away.reshape(ink.shape) - width * len(ink) / 2
    assert ink.any()
    assert not ink[beyond > 2].any()
    assert (ink[beyond < -2] == 255).all()
