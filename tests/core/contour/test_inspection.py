from dataclasses import replace

import numpy as np
import pytest

from contourmap.core.contour.encoder import encode, get_encoder
from contourmap.core.contour.gravity import convert_to_complex
from contourmap.core.contour.inspection import (
    compute_table_1,
    find_default_probe_pixel,
    find_nearest_sample,
    inspect,
)
from contourmap.core.contour.sensors import SensorArray, format_code
from contourmap.core.settings import PRESETS, Encoding, Framing
from tests.support.reference_field import compute_reference_field, make_blob_mask

PAPER = PRESETS["paper-7x5"]


@pytest.mark.parametrize(("power", "offset"), [(7, 3), (12, 0), (6, 10)])
@pytest.mark.parametrize("greys", [False, True])
def test_inspection_sum_matches_double_loop(power, offset, greys):
    random = np.random.default_rng(power)
    tones = make_blob_mask(power) * (random.uniform(0.2, 1, (24, 20)) if greys else 1.0)
    tones /= tones.max()
    encoding, margin = Encoding(power=power, offset=offset), 40
    inked = np.argwhere(tones)
    pixels = [*random.integers(20, size=(3, 2)), *random.choice(inked, 3), (-3, 5), (60, -35)]
    for row, column in pixels:
        truth = compute_reference_field(
            np.pad(tones, margin), row + margin, column + margin, power, offset, 150
        )
        found = inspect(tones, (row, column), encoding)
        assert found.doubled_vector == pytest.approx(truth, abs=2e-3)


@pytest.mark.parametrize("preset", ["paper-7x5", "paper-8x8"])
def test_inspection_codeword_matches_code(preset):
    picture, encoding = make_blob_mask(3, (32, 32)), PRESETS[preset]
    encoder = get_encoder(encoding)
    found = [inspect(picture, tuple(pixel), encoding) for pixel in encoder.sensors.sample_positions]
    words = np.concatenate([each.word for each in found])
    assert format_code(words) == format_code(encode(picture, preset, frame=False))
    field = convert_to_complex(encoder.compute_sampled_field(picture[None])[:, 0])
    assert [each.doubled_vector for each in found] == pytest.approx(field, abs=1e-3)
    for each in found:
        assert each.is_defined == (each.strength >= 0.2)
        assert not each.is_defined or (np.sign(each.sensor_responses) == each.word).all()


@pytest.mark.parametrize("on_ink", [False, True])
def test_weight_fractions_and_radii_match_reference(on_ink):
    picture = make_blob_mask(5)
    pixel = tuple(np.argwhere(picture == on_ink)[70].tolist())
    plane = np.pad(picture, 150)
    distance = np.hypot(*(np.indices(plane.shape) - 150 - np.reshape(pixel, (2, 1, 1))))
    weight = (distance + 3) ** -7.0 * (distance > 0)
    found = inspect(picture, pixel, PAPER)
    assert found.on_ink == on_ink
    for force, mass in ((found.pull, plane != on_ink), (found.line, plane == on_ink)):
        shares = weight * mass / (weight * mass).sum()
        assert force.get_weight_fraction(force.max_weight_pixel) == pytest.approx(
            shares.max(), rel=1e-4
        )
        for row, column in np.ndindex(12, 12):
            truth = shares[row + 148, column + 148]
            assert force.get_weight_fraction((row - 2, column - 2)) == pytest.approx(
                truth, abs=1e-4
            )
        assert shares[distance <= force.effective_radius].sum() >= 0.9
        assert shares[distance <= force.effective_radius - 0.1].sum() < 0.9


@pytest.mark.parametrize("pixel", [(10, 7), (10, 3)])
def test_pull_points_toward_contrast(pixel):
    half = np.zeros((21, 15), bool)
    half[:, :6] = True
    assert np.sign(inspect(half, pixel, PAPER).pull.vector.real) == np.sign(5.5 - pixel[1])


def test_higher_power_or_lower_offset_reduces_radius():
    def compute_radius(power, offset):
        return inspect(
            make_blob_mask(1), (12, 10), replace(PAPER, power=power, offset=offset)
        ).line.effective_radius

    assert (
        compute_radius(4, 10)
        > compute_radius(4, 3)
        > compute_radius(7, 3)
        > compute_radius(12, 3)
        >= compute_radius(12, 0)
        >= 1
    )


def test_blank_and_isolated_pixel_have_no_orientation():
    lone = np.zeros((9, 9), bool)
    assert format_code(inspect(lone, (4, 4), PAPER).word) == "000"
    lone[4, 4] = True
    assert inspect(lone, (4, 4), PAPER).strength == pytest.approx(0, abs=1e-6)


def test_sectors_match_table_1():
    middles, words = compute_table_1()
    assert np.degrees(middles) == pytest.approx([0, 30, 60, 90, 120, 150])
    assert [format_code(word) for word in words] == ["+-+", "--+", "-++", "-+-", "++-", "+--"]


def test_default_pin_is_sample_near_ink():
    picture, sensors = np.eye(32, dtype=bool), SensorArray.from_encoding(PAPER)
    row, column = pixel = find_default_probe_pixel(picture, sensors)
    assert 2 <= abs(row - column) <= 6
    assert find_nearest_sample(sensors, pixel)[1] == 0


@pytest.mark.parametrize("framing", [Framing.FULL, Framing.SHARED])
def test_faded_strength_matches_encoder(framing):
    picture, encoding = np.eye(32, dtype=bool), Encoding(smoothing=0, framing=framing)
    encoder = get_encoder(encoding)
    found = [
        inspect(picture, tuple(pixel), encoding) for pixel in encoder.sensors.sample_positions[::5]
    ]
    field = convert_to_complex(encoder.compute_sampled_field(picture[None])[:, 0])[::5]
    assert [each.faded_strength for each in found] == pytest.approx(abs(field), abs=1e-3)
    for each in found:
        left = min(each.contrast_fraction / 0.12, 1) if framing is Framing.FULL else 1
        assert each.faded_strength == pytest.approx(left * each.strength)
