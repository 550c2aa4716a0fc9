import numpy as np
import pytest

from contourmap.core import InputError, contour_field
from tests.support.reference_field import compute_reference_field, make_blob_mask

SETTINGS = [(7, 3), (4, 0), (4, 10), (12, 0), (12, 10), (8.5, 1.5)]


def assert_exact(tones, points, power, offset):
    field = contour_field(tones, power, offset)
    found = field.strength * np.exp(2j * field.angle)
    for point in points:
        assert abs(found[point] - compute_reference_field(tones, *point, power, offset)) < 1e-3, (
            point
        )


@pytest.mark.parametrize(("power", "offset"), SETTINGS)
def test_binary_field_matches_double_loop(power, offset):
    picture = make_blob_mask(1).astype(float)
    on_ink = tuple(np.argwhere(picture)[20])
    assert_exact(picture, [(0, 0), (12, 9), on_ink], power, offset)


@pytest.mark.parametrize(("power", "offset"), [(7, 3), (12, 0), (12, 10)])
def test_field_is_exact_far_from_edges(power, offset):
    picture = np.zeros((200, 180))
    picture[5:110, 4:90] = 1
    picture[30, 30] = 0  # a pinhole and a speck have nothing like them near
    picture[150, 10] = 1
    points = [(199, 179), (0, 179), (70, 50), (30, 30), (150, 10), (120, 140)]
    assert_exact(picture, points, power, offset)


@pytest.mark.parametrize(("power", "offset"), [(7, 3), (4, 10), (12, 0)])
@pytest.mark.parametrize("levels", [4, 256, 10**9])
def test_grey_field_matches_double_loop(levels, power, offset):
    picture = np.zeros((70, 60))
    picture[3:23, 4:24] = np.random.default_rng(2).integers(0, levels, (20, 20))
    assert_exact(picture / picture.max(), [(69, 59), (10, 10), (22, 23)], power, offset)


@pytest.mark.parametrize("seed", range(4))
def test_field_commutes_with_inversion_rotation_and_reflection(seed):
    picture = make_blob_mask(seed) * np.random.default_rng(seed).integers(1, 5, (24, 20))
    field = contour_field(picture).doubled_vectors
    close = {"atol": 1e-3}
    np.testing.assert_allclose(contour_field(255 - picture).doubled_vectors, field, **close)
    np.testing.assert_allclose(
        contour_field(np.rot90(picture)).doubled_vectors, -np.rot90(field), **close
    )
    mirrored = contour_field(picture[:, ::-1]).doubled_vectors
    np.testing.assert_allclose(mirrored, field[:, ::-1].conj(), **close)


def test_ramp_has_straight_contours():
    rows, columns = np.indices((90, 90))
    field = contour_field(columns + rows)  # rises to the lower right
    np.testing.assert_allclose(np.degrees(field.angle[35:55, 35:55]), 45, atol=1)
    assert field.strength[35:55, 35:55].min() > 0.5


def test_isoluminant_colors_match_binary_field():
    shape = make_blob_mask(3)
    colours = np.where(shape[..., None], [200, 60, 0], [0, 162, 0])
    np.testing.assert_allclose(
        contour_field(colours).doubled_vectors, contour_field(shape).doubled_vectors, atol=1e-6
    )


def test_background_noise_gives_no_contours():
    clean = np.full((40, 40), 240)
    clean[10:30, 19] = 0
    noisy = clean + (clean > 0) * np.random.default_rng(0).integers(-1, 2, clean.shape)
    difference = contour_field(noisy).doubled_vectors - contour_field(clean).doubled_vectors
    assert np.abs(difference)[:, :15].max() < 0.01


@pytest.mark.parametrize("shape", [(1, 1), (1, 9), (8, 8), (8, 8, 3)])
def test_blank_image_gives_undefined_field(shape):
    field = contour_field(np.full(shape, 7))
    assert not field.strength.any()
    assert np.isfinite(field.angle).all()


@pytest.mark.parametrize(
    ("picture", "cause"),
    [([[np.nan, 1]], "NaN"), ([1, 2], "rows"), ([["a"]], "numbers"), (np.eye(2100), "limit")],
)
def test_contour_field_rejects_invalid_images(picture, cause):
    with pytest.raises(InputError, match=cause):
        contour_field(picture)


@pytest.mark.parametrize(("power", "offset"), [(7, 3), (6, 0), (12, 0), (12, 10)])
def test_photograph_matches_double_loop_at_edges_and_flat_regions(power, offset):
    random = np.random.default_rng(0)
    picture = np.zeros((150, 130))
    picture[1:-1, 1:-1] = 200
    picture[1:70, 1:-1] += random.random((69, 128)) < 0.002
    picture[100:-1, 1:-1] = random.integers(0, 16, (49, 128)) * 17
    points = [(0, 0), (149, 129), *map(tuple, random.integers(0, 130, (6, 2))), (50, 65), (120, 9)]
    assert_exact(picture / 255, points, power, offset)


@pytest.mark.parametrize(("seed", "level_count"), [(0, 256), (1, 256), (2, 65536)])
@pytest.mark.parametrize(("power", "offset"), [(7, 3), (6, 10), (12, 0)])
def test_interpolated_levels_match_double_loop(seed, level_count, power, offset):
    rng = np.random.default_rng(seed)
    ramp = np.linspace(0.6, 0.8, 70)[:, None] + 0.004 * rng.standard_normal((70, 80))
    tones = np.where(make_blob_mask(seed, ramp.shape, 0.05), rng.random(ramp.shape), ramp)
    tones = np.pad(np.rint(tones / tones.max() * (level_count - 1)) / (level_count - 1), 1)
    assert_exact(tones, map(tuple, rng.integers(0, 72, (12, 2))), power, offset)
