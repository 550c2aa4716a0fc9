import itertools
from dataclasses import replace
from pathlib import Path

import pytest

from contourmap.core.glyphs.drawing import Drawing
from contourmap.viewer.model.autosave_format import AutosaveDirectory
from contourmap.viewer.model.coursework import Coursework
from contourmap.viewer.model.lesson import create_named_drawing
from contourmap.viewer.model.lesson_format import load_builtin_lesson
from contourmap.viewer.model.lesson_marking import LessonMarker
from contourmap.viewer.model.scene_codec import read_coursework
from tests.support.coursework import BAR_STROKES, OUTLINE_A_STROKES, create_drawing

SAMPLE_DIRECTORY = Path(__file__).parents[2] / "data" / "saved"


@pytest.fixture(scope="module")
def marker():
    return LessonMarker(load_builtin_lesson("worksheet"), "worksheet")


def mark_answer(marker, number, answer):
    return marker.mark_question(number, Coursework({}, {f"worksheet#{number}": answer}))


def test_one_codeword_is_correct_and_feedback_never_reveals_it(marker):
    words = map("".join, itertools.product("+0−", repeat=3))
    results = {word: mark_answer(marker, "1.1", word) for word in words}
    assert [word for word, result in results.items() if result.score] == ["−−+"]
    assert not any("−−+" in result.feedback for result in results.values())
    assert "120°" in results["++−"].feedback


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        *(("6", "Correct"), ("6.0", "Correct"), ("7", "Too high"), ("−6", "Too low")),
        *(("nan", "Not a number"), ("6,0", "Not a number"), (" ", "Not answered")),
    ],
)
def test_mark_question_compares_number(marker, answer, expected):
    assert mark_answer(marker, "1.2", answer).feedback.startswith(expected)


def test_mark_question_accepts_only_own_drawing(marker):
    hollow = replace(create_named_drawing("kinds-of-a/A hollow", ""), is_example=False)
    dot = create_drawing([[(0.5, 0.5)]])
    for drawing, expected_score, expected_text in (
        (create_drawing(OUTLINE_A_STROKES), 2, "The contour map says A"),
        (create_drawing(BAR_STROKES), 0, "Incorrect"),
        (Drawing(), 0, "Not answered"),
        (dot, 0, "Not answered"),
        (hollow, 0, "Not answered"),
        (replace(hollow, strokes=dot.strokes), 0, "An opened image is not accepted"),
    ):
        result = marker.mark_question("5.1", Coursework({"worksheet#5": drawing}))
        assert result.score == expected_score
        assert expected_text in result.feedback


def test_samples_of_each_version_read_as_coursework():
    assert read_coursework(SAMPLE_DIRECTORY / "version-1.cmwork") == Coursework()
    assert (
        not AutosaveDirectory(SAMPLE_DIRECTORY / "version-2-autosave")
        .read_state()
        .state.lesson_answers
    )
    work = read_coursework(SAMPLE_DIRECTORY / "version-2.cmwork")
    state = AutosaveDirectory(SAMPLE_DIRECTORY / "version-3-autosave").read_state().state
    assert Coursework(state.lesson_drawings, state.lesson_answers) == work
    assert work.drawings == {"worksheet#5": create_drawing(OUTLINE_A_STROKES)}
    assert work.answers["worksheet#1.1"] == "--+"
