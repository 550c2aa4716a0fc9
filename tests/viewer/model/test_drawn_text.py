import numpy as np
import pytest
from PyQt6.QtGui import QGuiApplication

from contourmap.core.preprocessing.modes import PreprocessingMode
from contourmap.viewer.model.drawn_text import join_labels


def trace_ellipse(x, y, x_radius, y_radius, start=0, stop=2 * np.pi):
    angles = np.linspace(start, stop, 24)
    return list(zip(x + x_radius * np.cos(angles), y + y_radius * np.sin(angles), strict=True))


ONE = [(0.25, 0.3), (0.25, 0.7)]
TEN = [ONE, trace_ellipse(0.55, 0.5, 0.12, 0.2)]
SEVEN = [(0.45, 0.3), (0.72, 0.3), (0.55, 0.7)]


@pytest.mark.parametrize(
    ("strokes", "expected"),
    [(TEN, "10"), (TEN[::-1], "10"), ([ONE, SEVEN], "17"), ([ONE, [(0.5, 0.3), (0.5, 0.7)]], "11")],
)
def test_drawn_characters_are_read_from_left_to_right(user, strokes, expected):
    user.draw_strokes(strokes)
    user.trigger_menu_item("Copy the text")
    assert QGuiApplication.clipboard().text() == expected


def test_narrow_pair_is_split_if_only_its_parts_are_familiar(user):
    user.draw_strokes([[(0.365, 0.25), (0.365, 0.75)], trace_ellipse(0.55, 0.5, 0.13, 0.25)])
    assert user.session.snapshot.drawn_text.text == "10"


def test_panels_explain_the_selected_character(user):
    user.draw_strokes(TEN)
    assert (user.analysis.label, user.analysis.familiar) == ("0", True)
    user.press_keys(",")
    assert (user.analysis.label, user.analysis.familiar) == ("1", True)
    user.press_keys(",")
    assert user.analysis.label == "1"


def test_unsplit_drawing_is_analyzed_whole_and_as_drawn(user):
    user.draw_strokes(TEN)
    user.trigger_menu_item("Split into characters")
    assert user.session.snapshot.drawn_text is None
    assert user.analysis.mode is PreprocessingMode.AS_DRAWN
    user.trigger_menu_item("Undo")
    assert user.session.snapshot.drawn_text.text == "10"


def test_face_is_one_glyph_as_drawn(user):
    eyes = [[(x, 0.38), (x, 0.43)] for x in (0.4, 0.6)]
    mouth = trace_ellipse(0.5, 0.52, 0.17, 0.15, 0.4, np.pi - 0.4)
    user.draw_strokes([trace_ellipse(0.5, 0.5, 0.32, 0.32), *eyes, mouth])
    assert user.session.snapshot.drawn_text is None
    assert user.analysis.mode is PreprocessingMode.AS_DRAWN


def test_join_labels_inserts_spaces_and_line_breaks():
    glyphs = [(0, False, "1"), (0, False, "2"), (0, True, "3"), (1, True, "4")]
    assert join_labels(glyphs) == "12 3\n4"
    assert join_labels([(0, False, "cat"), (0, False, "x")]) == "cat x"
