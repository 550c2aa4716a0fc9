import numpy as np
import pytest
from scipy.spatial.distance import cdist

from contourmap.core import Field, InputError, distances, map_distance
from contourmap.core.contour.distance import PackedCodes, compute_sample_distances


@pytest.mark.parametrize(
    ("count", "stored", "length"),
    [(1, 1, 1), (3, 20000, 105), (70, 900, 864), (41, 1300, 32), (33, 200, 3000), (0, 4, 9)],
)
def test_distances_match_l1_norm(count, stored, length):
    random = np.random.default_rng(length)
    a, b = (random.integers(-1, 2, (n, length), np.int8) for n in (count, stored))
    np.testing.assert_array_equal(distances(a, b), cdist(a, b, "cityblock"))
    np.testing.assert_array_equal(PackedCodes.from_codes(b).unpack_codes(), b)


def test_sample_distances_sum_to_total():
    a, b = np.random.default_rng(0).integers(-1, 2, (2, 105), np.int8)
    assert compute_sample_distances(a, b, 35).sum() == distances(a, b).item()


def test_distances_rejects_incompatible_codes():
    with pytest.raises(InputError, match="same preset"):
        distances(np.zeros((1, 105)), np.zeros((1, 192)))
    with pytest.raises(InputError, match="trits"):
        distances([[2, 0]], [[0, 0]])


def test_map_distance_uses_acute_angle():
    a = Field.of(np.radians([10, 0, 30, 30]), np.array([1, 1, 0, 0]))
    b = Field.of(np.radians([170, 90, 30, 80]), np.array([1, 1, 1, 0]))
    assert np.degrees(map_distance(a, b)) == pytest.approx(20 + 90 + 45 + 0)
