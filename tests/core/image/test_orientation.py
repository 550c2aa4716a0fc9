import numpy as np
import pytest

from contourmap.core.image.orientation import orient_image


def test_orient_image_transposes_then_rotates_counter_clockwise():
    image = np.array([[1, 2, 3], [4, 5, 6]], np.uint8)
    assert orient_image(image, 90).tolist() == [[3, 6], [2, 5], [1, 4]]
    assert orient_image(image, -90).tolist() == [[4, 1], [5, 2], [6, 3]]
    assert orient_image(image, transpose=True).tolist() == [[1, 4], [2, 5], [3, 6]]
    assert orient_image(image, 90, transpose=True).tolist() == [[4, 5, 6], [1, 2, 3]]


@pytest.mark.parametrize("seed", range(5))
def test_orient_image_preserves_ink_and_background_at_any_angle(seed):
    rotation = np.random.default_rng(seed).uniform(-360, 360)
    ink = np.pad(np.full((60, 20), 255, np.uint8), 3)
    assert (orient_image(ink, rotation) > 127).sum() == pytest.approx(1200, rel=0.02)
    rotated_rgb = orient_image(np.dstack([~ink] * 3), rotation)
    assert (rotated_rgb[..., 1] < 128).sum() == pytest.approx(1200, rel=0.02)
