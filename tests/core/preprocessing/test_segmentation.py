import string

import numpy as np
import pytest
from scipy import ndimage

from contourmap.core.glyphs import perturbations
from tests.support.photo_scenes import crop_to_ink
from tests.support.text_images import (
    render_decorated_text,
    render_square_glyph,
    render_text,
    split_ink,
)


@pytest.mark.parametrize("text", ["NIPS 1989", "20", "hi 3.14", "012\n345\n678", "2\n3\n5"])
def test_segment_glyphs_returns_reading_order(text):
    actual = split_ink(render_text(text))
    expected = [line.replace(" ", "") for line in text.split("\n")]
    assert [len(line) for line in actual] == [len(line) for line in expected]
    for inks, line in zip(actual, expected, strict=True):
        for ink, character in zip(inks, line, strict=True):
            reference = render_text(character)
            assert np.allclose(crop_to_ink(ink).shape, crop_to_ink(reference).shape, atol=1)
            assert ink.sum() == pytest.approx(reference.sum(), rel=0.03)


@pytest.mark.parametrize("character", string.digits + string.ascii_uppercase + 'i%="÷')
def test_segment_glyphs_keeps_fragmented_glyph_whole(character):
    for name, ink in render_decorated_text(character).items():
        assert sum(map(len, split_ink(ink))) == 1, name


@pytest.mark.parametrize("perturbation", ["dotted", "striped", "outlined"])
def test_segment_glyphs_splits_line_of_decorated_glyphs(perturbation):
    assert [len(line) for line in split_ink(render_decorated_text("2 0 8 9")[perturbation])] == [4]


def test_segment_glyphs_with_force_splits_at_every_gap():
    assert len(split_ink(render_decorated_text("O")["stencilled"], force=True)[0]) == 2


def test_segment_glyphs_keeps_blank_image():
    [[ink]] = split_ink(np.zeros((5, 5), np.uint8), force=True)
    assert not ink.any()


@pytest.mark.parametrize("perturbation", ["dotted", "striped", "hatched", "speckled"])
def test_segment_glyphs_splits_sheet_of_decorated_glyphs(perturbation):
    assert [
        len(line) for line in split_ink(render_decorated_text("2 0 8\n9 5 3")[perturbation])
    ] == [
        3,
        3,
    ]


@pytest.mark.parametrize("text", ["it is in", "10 11 12 13", "01234\n56789", "13", "79"])
def test_segment_glyphs_splits_short_words_and_columns(text):
    expected = [len(line.replace(" ", "")) for line in text.split("\n")]
    assert [len(line) for line in split_ink(render_text(text))] == expected


def test_segment_glyphs_keeps_stencilled_m_whole():
    ink = np.zeros((100, 160), np.uint8)
    ink[10:90, 10:28] = ink[10:90, 68:86] = ink[10:90, 126:144] = 255
    ink[10:26, 33:86] = ink[10:26, 91:144] = 255
    assert len(split_ink(ink)[0]) == 1


@pytest.mark.parametrize("slant", [0, 0.25])
@pytest.mark.parametrize("text", ["42", "AB", "58", "90", "WM", "75"])
def test_segment_glyphs_splits_bold_or_slanted_pair(text, slant):
    ink = ndimage.grey_dilation(np.pad(render_text(text), 30), 3)
    ink = ndimage.affine_transform(ink, [[1, 0], [slant, 1]], (0, -slant * len(ink) / 2), order=1)
    assert [len(line) for line in split_ink(ink)] == [2]


@pytest.mark.parametrize("character", "0358BGSWMmw")
def test_segment_glyphs_keeps_stencil_whole(character):
    for strength in (0.2, 0.5, 0.8):
        ink = perturbations.perturb_glyph(render_square_glyph(character), "stencil", strength, None)
        assert sum(map(len, split_ink(ink))) == 1
    assert sum(map(len, split_ink(render_decorated_text(character)["stencilled"]))) == 1


def test_segment_glyphs_keeps_pale_parts_of_character():
    ink = render_text("2 7 3")
    columns = np.flatnonzero(np.diff(ink.any(axis=0)))
    seven = ink[:, columns[2] + 1 : columns[3] + 1]
    seven[-50:] //= 3
    [actual] = split_ink(ink)
    expected = render_text("2"), seven, render_text("3")
    assert [glyph.sum() for glyph in actual] == pytest.approx([e.sum() for e in expected], rel=0.01)


@pytest.mark.parametrize("angle", [-12, -6, 7, 13])
def test_segment_glyphs_follows_skewed_lines(angle):
    ink = ndimage.rotate(render_text("2 0 8 9 5 3 4 6\n9 5 3 7 2 8 0 4", 50), angle, order=1)
    assert [len(line) for line in split_ink(ink)] == [8, 8]


def test_segment_glyphs_ignores_distant_small_components():
    ink = np.pad(render_text("2 0 8 9", 50), 150)
    ink[10:60:8, 10:90:8] = 255
    assert [len(line) for line in split_ink(ink)] == [4]
