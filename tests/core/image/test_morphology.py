import numpy as np
import pytest
from scipy import ndimage
from skimage.draw import ellipse

from contourmap.core.image import morphology

CROSS, SQUARE = ndimage.generate_binary_structure(2, 1), np.ones((3, 3), bool)


@pytest.mark.parametrize("radius", range(6))
def test_dilate_and_close_match_scipy(radius):
    mask = np.pad(np.random.default_rng(radius).random((30, 41)) < 0.03, 8)
    octagon = np.pad([[True]], radius)
    for step in range(radius):
        octagon = ndimage.binary_dilation(octagon, SQUARE if step % 2 else CROSS)
    assert (morphology.dilate_image(mask, radius) == ndimage.binary_dilation(mask, octagon)).all()
    assert (morphology.close_mask(mask, radius) == ndimage.binary_closing(mask, octagon)).all()


def test_measurements_of_bar_match_geometry():
    bar = np.pad(np.ones((60, 6), bool), 5)
    assert morphology.compute_bounding_size(bar) == (60, 6)
    assert morphology.compute_perimeter(bar) == 132
    assert morphology.estimate_stroke_width(bar) == pytest.approx(6, rel=0.1)
    assert morphology.compute_ellipse_fill_ratio(bar) == pytest.approx(3 / np.pi)


def test_ellipse_fill_ratio_of_rotated_ellipse_is_one():
    mask = np.zeros((80, 90), bool)
    mask[ellipse(40, 45, 30, 10, rotation=0.6)] = True
    assert morphology.compute_ellipse_fill_ratio(mask) == pytest.approx(1, abs=0.02)


def test_thin_strokes_keeps_center_of_stroke():
    bar = np.pad(np.ones((60, 12), bool), 10)
    assert np.flatnonzero(morphology.thin_strokes(bar, 0.5, 6)[40]).tolist() == list(range(13, 19))
