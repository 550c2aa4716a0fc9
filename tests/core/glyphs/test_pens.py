from itertools import pairwise

import numpy as np
import pytest

from contourmap.core.glyphs.pens import Pen, draw_curve, draw_strokes
from contourmap.core.glyphs.skeletons import parse_skeletons, sample_skeleton


def compute_stroke_distances(stroke, shape):
    """From each pixel's centre to the nearest of many points along the stroke."""
    dense = np.vstack([stroke, *(np.linspace(a, b, 300) for a, b in pairwise(stroke))])
    y, x = np.indices(shape) + 0.5
    return np.hypot(x[..., None] - dense[:, 0], y[..., None] - dense[:, 1]).min(axis=2)


@pytest.mark.parametrize("seed", range(12))
def test_draw_strokes_matches_distance_reference(seed):
    rng = np.random.default_rng(seed)
    stroke, width = rng.uniform(-5, 45, (1 + seed % 4, 2)), rng.uniform(3, 12)
    ink = draw_strokes([stroke], (40, 50), width)
    distance = compute_stroke_distances(stroke, (40, 50))
    assert ink.dtype == np.uint8
    assert (ink[distance < width / 2 - 1] == 255).all()
    assert (ink[distance > width / 2 + 1] == 0).all()


def test_draw_strokes_without_points_is_blank():
    assert not draw_strokes([], (8, 8), 3).any()
    assert not draw_strokes([np.empty((0, 2))], (8, 8), 3).any()


def draw_path(path, pen):
    curve = sample_skeleton(parse_skeletons(f"x | printed | test | {path}", "test.txt")[0])
    return draw_curve(curve, curve.points, pen, (64, 64)) > 127


def test_draw_curve_applies_elliptical_nib():
    pen = Pen(10, 4)
    assert draw_path("32,10 - 32,54", pen)[32].sum() == 10
    assert draw_path("10,32 - 54,32", pen)[:, 32].sum() == 4
    assert draw_path("thin 32,10 - 32,54", pen)[32].sum() == 4
    assert draw_path("10,32 - 54,32", Pen(10, 4, np.pi / 2))[:, 32].sum() == 10


def test_draw_curve_applies_square_caps():
    expected = np.zeros((64, 64), bool)
    expected[8:52, 16:24] = expected[48:52, 16:52] = True
    assert (draw_path("20,10 - 20,50 - 50,50", Pen(8, 4, square_caps=True)) == expected).all()


def test_draw_curve_draws_only_marked_serifs():
    without_serifs, with_serifs = (
        draw_path("32,10 - 32,50=", Pen(8, 4, square_caps=True, serif_length=s)) for s in (0, 5)
    )
    assert (without_serifs[10].sum(), without_serifs[50].sum()) == (8, 8)
    assert (with_serifs[10].sum(), with_serifs[50].sum()) == (8, 18)
