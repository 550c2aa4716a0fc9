import io

import numpy as np
import pytest
from PIL import Image

from contourmap.core import Field, InputError, contour_field, trace_contour_lines


def test_trace_contour_lines_follows_circles():
    y, x = np.indices((41, 41)) - 20
    lines = trace_contour_lines(Field.of(np.arctan2(-y, x) + np.pi / 2), spacing=3)
    radii = [np.hypot(*(line - 20).T) for line in lines]
    assert max(np.ptp(radius) for radius in radii if radius.min() > 3) < 0.1
    assert max(map(len, lines)) > 100


@pytest.mark.parametrize("seed", range(5))
def test_trace_contour_lines_has_field_orientation_and_stays_inside(seed):
    rng = np.random.default_rng(seed)
    angle, shape = rng.uniform(0, np.pi), rng.integers(5, 30, 2)
    lines = trace_contour_lines(Field.of(np.full(shape, angle)))
    steps = np.vstack([np.diff(line, axis=0) for line in lines]) @ [1, -1j]
    np.testing.assert_allclose(np.sin(np.angle(steps) - angle), 0, atol=1e-6)
    points = np.vstack(lines)
    assert ((points > -1e-6) & (points < shape[::-1] - 1 + 1e-6)).all()


def test_trace_contour_lines_skips_blank_field_and_validates_spacing():
    assert trace_contour_lines(contour_field(np.zeros((9, 9)))) == []
    with pytest.raises(InputError, match="spacing is 0"):
        trace_contour_lines(Field.of(np.zeros((9, 9))), spacing=0)


def test_field_displays_as_png():
    assert Image.open(io.BytesIO(contour_field(np.eye(20, 10))._repr_png_())).size == (180, 360)
