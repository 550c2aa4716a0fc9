import numpy as np
import pytest

from contourmap.core.experiments.definitions import ExhibitInput
from contourmap.core.experiments.descriptors import (
    Descriptor,
    compute_error_rates,
    compute_orientation_field,
)
from contourmap.core.experiments.registry import EXHIBITS
from contourmap.core.experiments.unusual_glyphs import get_normal_glyphs
from contourmap.core.settings import Encoding

BLANK_INK = np.zeros((16, 16), np.uint8)


@pytest.mark.parametrize("descriptor", Descriptor)
@pytest.mark.parametrize("degrees", [0, 30, 90, 135])
def test_orientation_field_follows_straight_bar(descriptor, degrees):
    angle, (rows, columns) = np.radians(degrees), np.indices((32, 32)) - 18
    image = np.clip(2.5 - np.abs(columns * np.sin(angle) + rows * np.cos(angle)), 0, 1)
    measured = compute_orientation_field(descriptor, image).doubled_vectors[3:5, 3:5].sum()
    assert abs(np.angle(measured * np.exp(-2j * angle), deg=True)) / 2 < 12


def test_error_rates_are_zero_on_references():
    digits = get_normal_glyphs("digits")
    assert compute_error_rates(digits, digits) == dict.fromkeys(Descriptor, 0)


def test_orientations_exhibit_accepts_blank_canvas():
    assert len(EXHIBITS["orientations"](ExhibitInput(BLANK_INK, Encoding(), {})).charts) == 4


def test_network_terms_sum_to_module_response():
    for view, shape in np.random.default_rng(0).uniform((-90, 0), (90, 100), (6, 2)):
        inputs = ExhibitInput(BLANK_INK, Encoding(), {"view": view, "shape": shape})
        values = EXHIBITS["network"](inputs).values
        assert max(values["sum"], 0) == pytest.approx(values["response"], abs=1e-4)
