from dataclasses import replace

import numpy as np
import pytest

from contourmap.core.glyphs.drawing import Drawing, Stroke, rasterize_on_grid
from contourmap.viewer.model.history import UndoHistory
from contourmap.viewer.model.scene import Scene
from contourmap.viewer.model.strokes import StrokeSmoother, create_example_drawing
from tests.core.contour.test_encoder import draw_four


def interpolate_points(points):
    nib = StrokeSmoother(points[0])
    return np.array([points[0], *(each for point in points[1:] for each in nib.add_point(point))])


def test_sparse_circle_is_interpolated_round():
    turns = np.linspace(0, 2 * np.pi, 13)
    line = interpolate_points(list(zip(0.4 * np.cos(turns), 0.4 * np.sin(turns), strict=True)))
    chords_sag = 0.4 * (1 - np.cos(np.pi / 12))
    assert np.abs(np.hypot(*line[len(line) // 4 :].T) - 0.4).max() < chords_sag / 8


def test_interpolation_preserves_corner():
    corners = [(0.2, 0.2), (0.8, 0.2), (0.4, 0.9)]
    np.testing.assert_allclose(interpolate_points(corners), corners)


@pytest.mark.parametrize("seed", range(5))
def test_interpolation_passes_through_every_point(seed):
    points = np.random.default_rng(seed).random((20, 2))
    line = interpolate_points([tuple(point) for point in points])
    assert np.linalg.norm(points[:, None] - line, axis=2).min(axis=1).max() < 1e-9


def test_pixel_mode_example_is_reconstructed_four():
    np.testing.assert_array_equal(
        rasterize_on_grid(create_example_drawing((21, 15)), (21, 15)), draw_four()
    )


def test_undo_leaves_later_settings_alone():
    history, start = UndoHistory(), Scene()
    drawn = replace(start, drawing=Drawing((Stroke(((0.5, 0.5),), 0.1),)))
    history.record_change(start, drawn)
    undone = history.undo_step(drawn.with_preset("paper-8x8"))
    assert (undone.drawing, undone.preset_name) == (Drawing(), "paper-8x8")
    assert history.redo_step(undone).drawing == drawn.drawing
