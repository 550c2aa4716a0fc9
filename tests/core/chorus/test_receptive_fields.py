import numpy as np
import pytest

from contourmap.core import Encoding, Field, distances, encode, encode_field
from contourmap.core.chorus.kernel_ridge import compute_squared_distances
from contourmap.core.chorus.receptive_fields import (
    FIELD_GRID_SIZE,
    ORIENTATION_COUNT,
    compute_code_features,
)
from contourmap.core.settings import PRESETS


def create_stroke_code(column):
    """The code of an upright band, three pixels either side of a column."""
    near = abs(np.arange(32) - column) <= 3
    return encode_field(Field.of(np.full((32, 32), np.pi / 2), near))


@pytest.mark.parametrize("sector", range(ORIENTATION_COUNT))
def test_uniform_orientation_excites_matching_fields(sector):
    code = encode_field(Field.of(np.full((32, 32), sector * np.pi / ORIENTATION_COUNT)))
    features = compute_code_features(code[None], Encoding()).reshape(
        ORIENTATION_COUNT, FIELD_GRID_SIZE**2
    )
    assert (features.argmax(axis=0) == sector).all()
    assert not features[(sector + ORIENTATION_COUNT // 2) % ORIENTATION_COUNT].any()
    np.testing.assert_allclose(features[sector], features[sector, 0], rtol=1e-5)


def test_stroke_excites_fields_at_its_position():
    features = compute_code_features(create_stroke_code(10)[None], Encoding())
    upright = features.reshape(ORIENTATION_COUNT, FIELD_GRID_SIZE, FIELD_GRID_SIZE)[
        ORIENTATION_COUNT // 2
    ]
    assert upright[3:5].argmax(axis=1).tolist() == [2, 2]
    assert upright[:, 6:].max() < 0.01 * upright.max()


def test_fields_are_more_shift_tolerant_than_l1():
    codes = np.stack([create_stroke_code(6), create_stroke_code(8), create_stroke_code(24)])
    features = compute_code_features(codes, Encoding())
    (_, near, far), (_, l1_near, l1_far) = (
        compute_squared_distances(features, features)[0],
        distances(codes, codes)[0],
    )
    assert near / far < 0.6 * l1_near / l1_far


@pytest.mark.parametrize("encoding", [*PRESETS.values(), Encoding(irregular=True)])
def test_features_do_not_depend_on_batch(encoding):
    codes = encode(np.random.default_rng(1).random((5, 20, 20)) < 0.2, encoding)
    together = compute_code_features(codes, encoding)
    for code, expected in zip(codes, together, strict=True):
        np.testing.assert_allclose(
            compute_code_features(code[None], encoding)[0], expected, atol=2e-3
        )
    assert compute_code_features(codes[:0], encoding).shape == (0, together.shape[1])
