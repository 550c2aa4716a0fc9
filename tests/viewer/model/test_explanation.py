from dataclasses import replace

import numpy as np
import pytest

from contourmap.core import Encoding, Settings, Shelf
from contourmap.core.contour.encoder import encode_with_stages
from contourmap.core.contour.inspection import compute_cropped_ink, compute_sensor_responses
from contourmap.core.glyphs.sets import GlyphSet
from contourmap.core.recognition.pipeline import analyze_glyph
from contourmap.core.settings import Framing, Recognition
from contourmap.viewer.model.explanation import REGION_NAMES, explain_prediction
from tests.support.reference_field import make_blob_mask

UNNORMALIZED_ENCODING = Encoding(framing=Framing.SHARED)


def make_marked_grid(region_index, is_vertical):
    """Return a 3 × 3 grid of horizontal bars, in which one region's bar may be vertical."""
    cells = np.zeros((9, 22, 22), np.uint8)
    cells[:, 9:13, 2:20] = 255
    if is_vertical:
        cells[region_index] = cells[region_index].T.copy()
    return cells.reshape(3, 3, 22, 22).swapaxes(1, 2).reshape(66, 66)


def analyze_marked_grid(region_index, recognition):
    inks = [make_marked_grid(region_index, is_vertical) for is_vertical in (True, False)]
    shelf = Shelf("grids", GlyphSet("grids", inks, ["a", "b"]))
    return analyze_glyph(inks[0], shelf.library(Settings(UNNORMALIZED_ENCODING, recognition)))


@pytest.mark.parametrize("recognition", [Recognition.CHORUS, Recognition.NEAREST])
@pytest.mark.parametrize("region_index", [0, 2, 4, 5, 7])
def test_explain_prediction_finds_the_only_differing_region(region_index, recognition):
    explanation = explain_prediction(analyze_marked_grid(region_index, recognition), None)
    assert (explanation.rival_label, explanation.region_indices) == ("b", (region_index,))
    assert explanation.sentence.startswith("“a” beats “b”")
    assert f"the {REGION_NAMES[region_index]} counts most" in explanation.sentence
    assert not explanation.has_disagreement


@pytest.mark.parametrize(
    ("recognition", "changes", "expected"),
    [
        (Recognition.CHORUS, {"distances": [90, 70]}, "the nearer code (70 against 90)"),
        (Recognition.NEAREST, {"responses": [0.2, 0.6]}, "the stronger module (0.60 against 0.20)"),
    ],
)
def test_explain_prediction_reports_a_disagreement(recognition, changes, expected):
    arrays = {name: np.array(values) for name, values in changes.items()}
    explanation = explain_prediction(replace(analyze_marked_grid(4, recognition), **arrays), None)
    assert explanation.has_disagreement
    assert explanation.sentence.startswith(f"“b” has {expected}, but “a” wins")


def test_explain_prediction_handles_a_library_of_one_label():
    ink = make_marked_grid(0, True)
    recognizer = Shelf("one", GlyphSet("one", [ink], ["a"])).library(Settings())
    assert "only label" in explain_prediction(analyze_glyph(ink, recognizer), "a").sentence


@pytest.mark.parametrize("seed", range(4))
def test_sensor_responses_quantise_to_the_codewords(seed):
    encoding = Encoding(sensors=2 + seed)
    glyph = encode_with_stages(make_blob_mask(seed) * np.uint8(255), encoding)
    responses = np.array([compute_sensor_responses(glyph, index) for index in range(256)])
    expected = np.sign(responses) * (np.abs(responses) > encoding.threshold)
    is_clear = np.abs(np.abs(responses) - encoding.threshold) > 1e-3  # of the tie break
    np.testing.assert_array_equal(glyph.codewords[is_clear], expected[is_clear])


def test_compute_cropped_ink_keeps_only_the_outlying_ink():
    ink = np.zeros((100, 100), np.uint8)
    ink[30:60, 30:60] = ink[95, 45] = 255
    assert np.argwhere(compute_cropped_ink(encode_with_stages(ink, Encoding()))).tolist() == [
        [95, 45]
    ]
