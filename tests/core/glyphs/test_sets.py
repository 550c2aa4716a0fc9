import io

import numpy as np
import pytest
from PIL import Image

from contourmap.core import GlyphSet, recognise

INKS = np.random.default_rng(0).integers(0, 256, (5, 6, 7), np.uint8)
GLYPHS = GlyphSet("set", INKS, ["a", "<b>", "λ", "d", "e"], list("01234"))


@pytest.mark.parametrize(
    "key", [np.s_[1:], np.s_[::-2], np.s_[:0], [4, -5], np.arange(5) % 2 == 0], ids=str
)
def test_glyph_set_selects_like_numpy(key):
    selected = GLYPHS[key]
    assert np.array_equal(np.reshape(list(selected), (-1, 6, 7)), INKS[key])
    assert selected.labels == np.array(GLYPHS.labels)[key].tolist()
    assert selected.sources == np.array(GLYPHS.sources)[key].tolist()


def test_glyph_set_integer_index_gives_ink():
    assert np.array_equal(GLYPHS[1:][-1], INKS[4])
    with pytest.raises(IndexError, match="index 5"):
        GLYPHS[5]


def test_glyph_set_and_predictions_display_as_images():
    for displayed in (GLYPHS, GLYPHS[:0], recognise(GLYPHS)):
        assert Image.open(io.BytesIO(displayed._repr_png_())).format == "PNG"
    assert "&lt;b&gt;" in GLYPHS._repr_html_()
    assert recognise(GLYPHS)._repr_html_().count("<img") == 5
