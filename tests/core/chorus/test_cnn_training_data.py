import numpy as np
import pytest

from contourmap.assets.scripts.glyph_tracing import trace_glyph
from contourmap.assets.scripts.training_data import is_training_character, redraw_glyph
from contourmap.core.glyphs.pens import draw_strokes

CIRCLE = 50 + 50j + 40 * np.exp(2j * np.pi * np.linspace(0, 1, 40))


@pytest.mark.parametrize(
    ("strokes", "expected_length"),
    [
        ([[(10, 50), (90, 50)], [(50, 10), (50, 90)]], 160),
        ([[(10, 10), (10, 90), (60, 90)]], 130),
        ([CIRCLE.view(float).reshape(-1, 2)], 251),
    ],
)
def test_trace_glyph_recovers_stroke_count_and_length(strokes, expected_length):
    curve = trace_glyph(draw_strokes(strokes, (100, 100), 6))
    assert curve.stroke_indices.max() + 1 == len(strokes)
    length = np.abs(curve.points[curve.next_indices] - curve.points).sum()
    assert length == pytest.approx(expected_length * 100 / 86, rel=0.1)


def test_redraw_glyph_warps_filled_shape_instead_of_tracing():
    square = np.pad(np.full((40, 40), 255, np.uint8), 10)
    assert trace_glyph(square) is None
    copies = redraw_glyph(square, 3, False, np.random.default_rng(0))
    assert [copy[32, 32] for copy in copies] == [255] * 3


def test_is_training_character_excludes_style_variants():
    bold_a, superscript_two, double_struck_r = "\U0001d400", "\u00b2", "\u211d"
    characters = "A", double_struck_r, bold_a, superscript_two, " "
    assert [is_training_character(c) for c in characters] == [True, True, False, False, False]
