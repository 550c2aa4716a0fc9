import string

import numpy as np
import pytest
from skimage.measure import euler_number, label

from contourmap.core.errors import InputError
from contourmap.core.glyphs.builtin_sets import (
    FIRST_POSTER_STYLE,
    draw_skeleton,
    load_builtin_glyphs,
    load_builtin_skeletons,
)
from contourmap.core.glyphs.skeletons import parse_skeletons

HOLE_COUNTS = dict.fromkeys("0469ADOPQRabdegopq", 1) | dict.fromkeys("8B", 2)


def test_alphanumeric_concatenates_digits_and_capitals():
    digits, capitals, combined = map(load_builtin_glyphs, ("digits", "capitals", "alphanumeric"))
    assert "".join(dict.fromkeys(combined.labels)) == string.digits + string.ascii_uppercase
    assert combined.labels == digits.labels + capitals.labels
    assert len(combined) == len(combined.labels) == len(combined.sources)
    assert (combined.inks[77] == digits.inks[77]).all()
    assert (combined.inks[len(digits) + 77] == capitals.inks[77]).all()


def test_normal_forms_have_expected_topology():
    glyphs = load_builtin_glyphs("mixed-case")
    for character in set(glyphs.labels):
        ink = glyphs.inks[glyphs.labels.index(character)] > 127
        component_count = 2 if character in "ij" else 1
        assert label(ink).max() == component_count, character
        assert component_count - euler_number(ink) == HOLE_COUNTS.get(character, 0), character


@pytest.mark.parametrize("source", ["digits", "capitals", "lowercase"])
def test_draw_skeleton_centers_and_scales_ink(source):
    for index, skeleton in enumerate(load_builtin_skeletons(source)):
        for style_index in (0, 1 + index % 21):
            coordinates = np.argwhere(draw_skeleton(skeleton, style_index) > 64)
            low, high = coordinates.min(axis=0), coordinates.max(axis=0) + 1
            assert (high - low).max() >= 46, skeleton.location
            assert np.abs((low + high) / 2 - 32).max() <= 6, skeleton.location


def test_poster_styles_have_wide_separate_stems():
    (u,) = parse_skeletons("U | printed | square | 0,0 - 0,100 - 66,100 - 66,0", "a.txt")
    for style_index in range(FIRST_POSTER_STYLE, FIRST_POSTER_STYLE + 20):
        ink = draw_skeleton(u, style_index) > 127
        row = ink[np.flatnonzero(ink.any(axis=1))[0] + 8]
        assert label(row).max() == 2
        assert np.trim_zeros(row).mean() > 0.55


def test_draw_skeleton_depends_only_on_skeleton_and_style():
    seven = "7 | written | plain | 0,0 - 60,0 - 20,100"
    (alone,) = parse_skeletons(seven, "a.txt")
    _, second = parse_skeletons(f"1 | written | bar | 0,0 - 0,100\n{seven}", "b.txt")
    drawings = [draw_skeleton(alone, style_index).tobytes() for style_index in range(10)]
    assert len(set(drawings)) == 10
    assert [
        draw_skeleton(second, style_index).tobytes() for style_index in range(9, -1, -1)
    ] == drawings[::-1]


def test_load_builtin_glyphs_lists_choices_for_unknown_name():
    with pytest.raises(InputError, match="digits, capitals, lowercase"):
        load_builtin_glyphs("runes")


def test_draw_skeleton_never_fills_counter_of_zero():
    (zero,) = parse_skeletons("0 | printed | oval | 31,0 0,50 31,100 62,50 31,0", "a.txt")
    for style_index in range(FIRST_POSTER_STYLE):
        assert euler_number(draw_skeleton(zero, style_index) > 127) == 0, style_index
