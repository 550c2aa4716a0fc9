from dataclasses import replace

import numpy as np
import pytest
from scipy import ndimage
from skimage.draw import line

from contourmap.core import Encoding, Field, InputError, distances, encode
from contourmap.core.contour.dense_field import compute_dense_field
from contourmap.core.contour.gravity import Gravity, convert_to_complex
from contourmap.core.contour.sampled_field import SampledGravity
from contourmap.core.contour.sensors import SensorArray, create_sample_grid, format_code
from contourmap.core.settings import PRESETS, Framing
from tests.support.reference_field import make_blob_mask

FIGURE_3_CODE = """
    -++ -++ -++ --+ ++-
    -++ -++ -++ -+- -+-
    --+ --+ --+ -+- -+-
    --+ -++ 000 -+- -+-
    000 +-+ +-+ +-+ --+
    +-- +-+ +-+ -+- -+-
    +-- +-- ++- ++- -++
"""
TABLE_1_CODEWORDS = {0: "+-+", 30: "--+", 60: "-++", 90: "-+-", 120: "++-", 150: "+--"}


def draw_four():
    picture = np.zeros((21, 15), np.uint8)
    picture[1:20, 11] = picture[13, 1:14] = picture[line(1, 11, 13, 1)] = 255
    return picture


def format_codeword(degrees, strength=1.0):
    doubled = Field.of(np.radians([[degrees]]), strength).doubled_vectors
    sensors = SensorArray.from_encoding(replace(PRESETS["paper-7x5"], rows=1, columns=1))
    return format_code(sensors.compute_trits(np.stack([doubled.real, doubled.imag]))[0])


@pytest.mark.parametrize(("degrees", "codeword"), TABLE_1_CODEWORDS.items())
def test_table_1(degrees, codeword):
    assert {format_codeword(degrees + off) for off in (-14.9, 0, 14.9, 180)} == {codeword}
    assert format_codeword(degrees, strength=0.19) == "000"


def test_diagonal_tie_is_stable_under_rounding():
    assert {format_codeword(45 + off) for off in (-1e-4, 0, 1e-4)} == {TABLE_1_CODEWORDS[60]}
    assert {format_codeword(135 + off) for off in (-1e-4, 0, 1e-4)} == {TABLE_1_CODEWORDS[150]}


def test_reconstructed_four_matches_figure_3():
    words = [
        format_code(each) for each in encode(draw_four(), "paper-7x5", frame=False).reshape(35, 3)
    ]
    assert sum(a == b for a, b in zip(words, FIGURE_3_CODE.split(), strict=True)) >= 30
    assert words[17] == "000"


@pytest.mark.parametrize(("power", "offset"), [(7, 3), (4, 10), (12, 0)])
@pytest.mark.parametrize("share", [0.02, 0.3, 0.97])
@pytest.mark.parametrize("fading", [0, 0.01, 0.12])
def test_sampled_field_matches_dense_field(share, power, offset, fading):
    pictures = np.stack([make_blob_mask(seed, (40, 33), share) for seed in range(3)])
    pixels = create_sample_grid(9, 7, (40, 33))
    gravity = Gravity(power, offset, fading)
    sampled = convert_to_complex(SampledGravity(gravity, (40, 33), pixels)(pictures))
    everywhere = np.ones((40, 33), bool)
    fields = (compute_dense_field(gravity, each.astype(float), everywhere) for each in pictures)
    whole = [convert_to_complex(each)[tuple(pixels.T)] for each in fields]
    np.testing.assert_allclose(sampled, whole, atol=1e-3)


def test_fading_zeroes_samples_far_from_edges():
    stem = np.zeros((64, 64))
    stem[8:56, 30:34] = 1

    def find_nonzero_indices(encoding, frame=True):
        words = encode(stem, encoding, frame).reshape(16, 16, -1)
        return np.flatnonzero(words[8].any(axis=1)).tolist()

    near = find_nonzero_indices(Encoding())
    assert {6, 9} <= set(near) <= set(range(3, 13))
    assert find_nonzero_indices(Encoding(fading=0)) == list(range(16))
    assert find_nonzero_indices(Encoding(framing=Framing.SHARED)) == list(range(16))
    assert find_nonzero_indices(Encoding(), frame=False) == list(range(16))


@pytest.mark.parametrize("frame", [True, False])
@pytest.mark.parametrize("preset", PRESETS)
def test_type_polarity_and_company_make_no_difference(preset, frame):
    pictures = np.stack([make_blob_mask(seed) for seed in range(5)])
    codes = encode(pictures, preset, frame)
    assert codes.dtype == np.int8
    for same in (~pictures, pictures * 0.3 - 5, pictures * np.uint16(4000), list(pictures * 1)):
        np.testing.assert_array_equal(encode(same, preset, frame), codes)
    np.testing.assert_array_equal(encode(pictures[3], preset, frame), codes[3])


def test_presets_have_their_lengths():
    lengths = [len(encode(draw_four(), preset)) for preset in ("paper-7x5", "paper-8x8")]
    assert lengths == [105, 192]
    assert encode(np.zeros((0, 9, 9)), "paper-7x5").shape == (0, 105)


def test_encode_is_invariant_to_scale_position_and_slant():
    large = ndimage.zoom(np.pad(draw_four(), 12), 4, order=1)
    moved = np.pad(large, ((300, 0), (7, 200)))
    small = ndimage.zoom(large, 0.5, order=1)
    slanted = ndimage.affine_transform(large, [[1, 0], [0.3, 1]], (0, -27), order=1)
    codes = encode([large, moved, small, slanted, large[::-1, ::-1]])
    _, to_moved, to_small, to_slanted, to_other = distances(codes[0], codes)[0]
    assert to_moved == 0
    assert max(to_small, to_slanted) < to_other / 5


def test_normalization_preserves_hairline():
    thin = np.zeros((600, 600), np.uint8)
    thin[50:550, 100] = thin[50, 100:400] = 255
    thick = ndimage.grey_dilation(thin, 15)
    to_thick, to_blank = distances(encode(thin), encode([thick, 0 * thin]))[0]
    assert to_thick < to_blank / 4


def test_greys_setting_affects_only_grey_glyphs():
    greys = replace(PRESETS["paper-7x5"], greys=True)
    plain = encode(draw_four(), "paper-7x5", frame=False)
    np.testing.assert_array_equal(encode(draw_four(), greys, frame=False), plain)
    shaded = draw_four() * np.linspace(0.55, 1, 15)
    assert (encode(shaded, greys, frame=False) != plain).any()


@pytest.mark.parametrize("picture", [np.zeros((9, 9)), np.ones((9, 9)), np.ones((1, 1))])
def test_blank_image_encodes_to_zeros(picture):
    assert not encode(picture).any()


def test_encoding_error_names_invalid_field():
    with pytest.raises(InputError, match="paper-7x5"):
        encode(draw_four(), "coarse")
    with pytest.raises(InputError, match="power"):
        Encoding(power=2)
