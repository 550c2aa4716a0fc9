from dataclasses import replace

import numpy as np
import pytest

from contourmap.core import Encoding, Model, contour_field, distances, encode, encode_field
from contourmap.core.contour.filters import compute_filter_field
from contourmap.core.settings import PRESETS
from tests.support.reference_field import make_blob_mask


@pytest.mark.parametrize("model", [Model.FILTERS, Model.CORTEX])
@pytest.mark.parametrize("degrees", [0, 30, 45, 90, 120])
def test_filter_bank_recovers_line_orientation(model, degrees):
    down, right = np.indices((33, 33)) - 16
    angle = np.radians(degrees)
    line = np.exp(-((right * np.sin(angle) + down * np.cos(angle)) ** 2) / 2)
    x, y = compute_filter_field(model, line[None])[:, 0, 16, 16]
    assert abs(np.angle(complex(x, y) / np.exp(2j * angle), deg=True)) / 2 < 8
    assert np.hypot(x, y) > 0.4


def test_bitmap_distance_counts_differing_pixels():
    a, b = make_blob_mask(0), make_blob_mask(1)
    codes = encode([a, b], Encoding(model=Model.BITMAP), frame=False)
    assert distances(codes, codes)[0, 1] == 2 * (a != b).sum()


@pytest.mark.parametrize("irregular", [False, True])
@pytest.mark.parametrize("model", Model)
def test_shifted_glyph_is_nearer_than_other_glyph(model, irregular):
    glyph = np.pad(make_blob_mask(0, (28, 28)), 2)
    pictures = [glyph, np.roll(glyph, 1, axis=0), np.pad(make_blob_mask(1, (28, 28)), 2)]
    codes = encode(pictures, Encoding(model=model, irregular=irregular), frame=False)
    _, near, far = distances(codes[0], codes)[0]
    assert 0 < near < 0.7 * far


@pytest.mark.parametrize("sensors", [2, 3, 5, 12])
def test_circular_code_distance_is_proportional_to_angle(sensors):
    from contourmap.core import Field

    encoding = replace(PRESETS["paper-7x5"], rows=1, columns=1, sensors=sensors)
    steps = np.arange(2 * sensors)
    codes = [encode_field(Field.of([[0.01 + n * np.pi / 2 / sensors]]), encoding) for n in steps]
    expected = 2 * np.minimum(steps, 2 * sensors - steps)
    np.testing.assert_array_equal(distances(codes[0], codes)[0], expected)


@pytest.mark.parametrize("preset", PRESETS)
def test_encode_field_matches_encode(preset):
    picture = make_blob_mask(4, (32, 32))
    expected = encode(picture, preset, frame=False)
    np.testing.assert_array_equal(encode_field(contour_field(picture), preset), expected)
