import pytest

from contourmap.core import Encoding, Framing, GlyphSet, Settings
from contourmap.core.glyphs.sets import select_glyphs
from contourmap.core.recognition.pipeline import classify_glyphs
from contourmap.core.recognition.recognizer import build_recognizer
from tests.support.non_glyphs import SCRIBBLE_GENERATORS, generate_non_glyphs


def test_stored_glyph_is_familiar_among_many_labels_and_duplicates(digits, blob):
    duplicate = digits.glyphs.inks[0]
    inks = [duplicate] * 8 + [blob(seed) for seed in range(300)]
    glyphs = GlyphSet("font", inks, [str(index) for index in range(len(inks))])
    recognizer = build_recognizer(glyphs, Settings(Encoding(framing=Framing.SHARED)))
    predictions = classify_glyphs(inks, recognizer)
    assert predictions.responses[0].max() < 0.2
    assert predictions.familiar.all()


@pytest.mark.parametrize("features", ["trits", "receptive-fields", "network"])
@pytest.mark.parametrize("positive_only", [False, True])
def test_familiarity_separates_digits_from_scribbles_for_each_model(
    digits, features, positive_only
):
    step = len(digits.glyphs) // 100
    stored, held_out = (
        select_glyphs(digits.glyphs, range(start, len(digits.glyphs), step)) for start in (0, 1)
    )
    recognizer = build_recognizer(stored, Settings(features=features, positive_only=positive_only))
    scribbles = [ink for kind in SCRIBBLE_GENERATORS for ink in generate_non_glyphs(kind, 10)]
    assert classify_glyphs(held_out.inks, recognizer).familiar.mean() > 0.7
    assert classify_glyphs(scribbles, recognizer).familiar.mean() < 0.15
