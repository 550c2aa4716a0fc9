from dataclasses import replace

import numpy as np
import pytest
from scipy.ndimage import map_coordinates

from contourmap.core import contour_field
from contourmap.core.contour.overlay import (
    OVERLAY_SIZE_PX,
    compute_image_overlay,
    compute_ink_overlay,
)
from contourmap.core.settings import FIGURE_3_ENCODING, Encoding
from tests.support.reference_field import make_blob_mask


@pytest.mark.parametrize(("power", "offset"), [(7, 3), (12, 0), (4, 10)])
def test_disc_contour_lines_are_circles(power, offset):
    down, right = np.indices((OVERLAY_SIZE_PX, OVERLAY_SIZE_PX)) + 0.5 - OVERLAY_SIZE_PX / 2
    disc = (np.clip(20 - np.hypot(down, right), 0, 1) * 255).astype(np.uint8)
    found = compute_ink_overlay(disc, Encoding(power=power, offset=offset))
    radii = [np.hypot(*(np.vstack(level) - 0.5).T) for level in found.outer_lines if level]
    assert max(np.ptp(each) for each in radii) < 0.01
    assert radii[-1].mean() > 0.55
    assert np.all(np.diff([each.mean() for each in radii]) > 0)


def test_contour_line_is_smooth_at_hairline_ends():
    ink = np.zeros((OVERLAY_SIZE_PX, OVERLAY_SIZE_PX), np.uint8)
    ink[30, 20:44] = 255
    fine, quick = (
        compute_ink_overlay(ink, Encoding(), draft=each).outer_lines for each in (False, True)
    )
    for (line,), (rough,) in zip(fine[:4], quick, strict=False):
        points = line @ [OVERLAY_SIZE_PX, 1j * OVERLAY_SIZE_PX]
        steps = np.diff(points)[np.abs(np.diff(points)) > 0.05]
        assert np.abs(np.angle(steps[1:] / steps[:-1], deg=True)).max() < 25
        assert points.real.min() < 19.7
        assert np.abs(rough[:, None] - line).sum(axis=2).min(axis=1).max() < 0.7 / OVERLAY_SIZE_PX


def test_contour_lines_follow_field():
    ink = np.pad(
        make_blob_mask(0, (OVERLAY_SIZE_PX // 2, OVERLAY_SIZE_PX // 2), 0.15), OVERLAY_SIZE_PX // 4
    ) * np.uint8(255)
    field = contour_field(ink)
    line = np.concatenate(compute_ink_overlay(ink, Encoding()).outer_lines[1]) * OVERLAY_SIZE_PX
    steps, middles = np.diff(line, axis=0), (line[1:] + line[:-1]) / 2
    along = np.arctan2(-steps[:, 1], steps[:, 0])
    there = map_coordinates(field.doubled_vectors, middles.T[::-1] - 0.5, order=1, mode="nearest")
    between = np.angle(np.exp(2j * along) / there, deg=True) / 2
    assert np.median(np.abs(between)) < 2


@pytest.mark.parametrize("offset", [0, 3])
def test_pixel_orientations_match_dense_field(offset):
    encoding = replace(FIGURE_3_ENCODING, offset=offset)
    ink = make_blob_mask(1, encoding.shape, 0.3) * np.uint8(255)
    true = contour_field(ink, offset=offset).doubled_vectors
    np.testing.assert_allclose(
        compute_ink_overlay(ink, encoding).field.doubled_vectors, true, atol=1e-3
    )


@pytest.mark.parametrize("degrees", [0, 30, 90, 125])
@pytest.mark.parametrize("colour", [False, True])
def test_contours_and_lines_run_along_soft_stripes(degrees, colour):
    y, x = np.indices((300, 400))
    angle = np.radians(degrees)
    wave = np.sin((x * np.sin(angle) + y * np.cos(angle)) / 6)
    picture = np.dstack([wave, -wave / 2, 0 * wave]) if colour else wave
    found = compute_image_overlay((128 + 100 * picture).astype(np.uint8), Encoding())
    mean = (found.field.doubled_vectors * found.opacity).sum()
    assert abs(np.angle(mean * np.exp(-2j * angle))) / 2 < np.radians(3)
    chords = np.array([line[-1] - line[0] for line in found.outer_lines[0]]) @ [1, -1j]
    assert abs(np.angle((chords**2).sum() * np.exp(-2j * angle))) / 2 < np.radians(3)
    assert not found.opacity[:15].any(), "above the picture"


@pytest.mark.parametrize("shape", [(1, 1), (40, 40, 3), (1, 900)])
def test_constant_image_has_no_contour_lines(shape):
    found = compute_image_overlay(np.full(shape, 90, np.uint8), Encoding())
    assert found.outer_lines == [[]]
    assert not found.opacity.any()
