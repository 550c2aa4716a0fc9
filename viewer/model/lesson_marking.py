"""Marking of answers. The window's feedback and `contourmap grade` share it."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from contourmap.core.arrays import Trits
from contourmap.core.contour.distance import distances
from contourmap.core.contour.inspection import compute_table_1
from contourmap.core.contour.sensors import format_code_unicode
from contourmap.core.glyphs.drawing import Drawing
from contourmap.core.io.schema import build_value_error
from contourmap.viewer.model.coursework import Coursework, format_work_key
from contourmap.viewer.model.lesson import Lesson, LessonStep
from contourmap.viewer.model.lesson_questions import Question, QuestionKind
from contourmap.viewer.model.lesson_values import StepValues

_TRITS_BY_SYMBOL = {"+": 1, "0": 0, "-": -1, "−": -1, "–": -1}
_ROUNDING_TOLERANCE = 1e-9


@dataclass(frozen=True)
class MarkedAnswer:
    score: int | None
    """None for free text, which a person marks."""
    feedback: str
    """It never contains the expected answer."""


def iter_questions(lesson: Lesson) -> Iterator[tuple[str, int, Question]]:
    """Yield each question with its number, such as ``2.1``, and the index of its step."""
    for step_index, step in enumerate(lesson.steps):
        for index, question in enumerate(step.questions):
            yield format_question_number(step_index, index), step_index, question


def format_question_number(step_index: int, question_index: int) -> str:
    return f"{step_index + 1}.{question_index + 1}"


def compute_expected_answer(question: Question, values: StepValues) -> str | float:
    """Return the correct option, codeword or unrounded number, or "" for the other kinds."""
    expected = question.expected.evaluate_value(values.get_value)
    key_path = question.expected.key_path
    match question.kind:
        case QuestionKind.NUMBER:
            if (number := _parse_number(str(expected))) is None:
                raise build_value_error(key_path, expected, "a number")
            return number
        case QuestionKind.CODEWORD:
            if (trits := _parse_codeword(str(expected))) is None:
                raise build_value_error(key_path, expected, "a codeword of +, - and 0")
            return format_code_unicode(trits)
        case QuestionKind.CHOICE:
            option = question.expected.format_text(values.get_value)
            if option not in question.options:
                raise build_value_error(key_path, option, f"one of {', '.join(question.options)}")
            return option
    for claim in question.requirements:
        claim.is_true(values.get_value)  # raises for an unknown name
    return ""


class LessonMarker:
    """Marks any number of submissions to `lesson`. Each step's values are computed once."""

    def __init__(self, lesson: Lesson, lesson_id: str) -> None:
        self._lesson, self._lesson_id = lesson, lesson_id
        self._values = [StepValues(step) for step in lesson.steps]

    def mark_question(self, number: str, work: Coursework) -> MarkedAnswer:
        """Mark the answer in `work` to the question with `number`, such as ``2.1``."""
        step_index, question = next(
            item[1:] for item in iter_questions(self._lesson) if item[0] == number
        )
        if question.kind is QuestionKind.DRAWING:
            drawing = work.drawings.get(format_work_key(self._lesson_id, step_index + 1))
            return _mark_drawing(question, self._lesson.steps[step_index], drawing)
        answer = work.answers.get(format_work_key(self._lesson_id, number), "").strip()
        if not answer:
            return MarkedAnswer(0, "Not answered.")
        if question.kind is QuestionKind.TEXT:
            return MarkedAnswer(None, "Saved for your lecturer to read.")
        values = self._values[step_index]
        expected = compute_expected_answer(question, values)
        if isinstance(expected, float):
            problem = _compare_number(answer, expected, question.tolerance)
        elif question.kind is QuestionKind.CODEWORD:
            problem = _compare_codeword(answer, expected)
        else:
            problem = "" if answer == expected else "Incorrect."
        if not problem:
            return MarkedAnswer(question.max_score, "Correct.")
        hint = question.feedback.format_text(values.get_value)
        return MarkedAnswer(0, f"{problem} {hint}".strip())


def _mark_drawing(question: Question, step: LessonStep, drawing: Drawing | None) -> MarkedAnswer:
    """Evaluate the requirements on `drawing`, with the step's own settings and library."""
    initial = step.scene.drawing
    if drawing is None or drawing.is_example or drawing.strokes in ((), initial.strokes):
        return MarkedAnswer(0, "Not answered: draw on the canvas.")
    if drawing.image and not (
        initial.image and np.array_equal(drawing.image.ink, initial.image.ink)
    ):
        return MarkedAnswer(0, "An opened image is not accepted: clear the canvas and draw.")
    values = StepValues(step, replace(step.scene, drawing=drawing))
    if not values.has_glyph:
        return MarkedAnswer(0, "Not answered: the canvas is blank.")
    is_correct = all(claim.is_true(values.get_value) for claim in question.requirements)
    verdict = "Correct." if is_correct else "Incorrect."
    feedback = question.feedback.format_text(values.get_value)
    return MarkedAnswer(question.max_score * is_correct, f"{verdict} {feedback}".strip())


def _compare_number(answer: str, expected: float, tolerance: float) -> str:
    """Return the feedback for an incorrect `answer`, or "" for a correct one."""
    if (number := _parse_number(answer)) is None:
        return "Not a number: write it like 12 or 0.75."
    if abs(number - expected) <= tolerance + _ROUNDING_TOLERANCE:
        return ""
    return "Too high." if number > expected else "Too low."


def _compare_codeword(answer: str, expected: str) -> str:
    """Return the feedback for an incorrect `answer`, or "" for a correct one."""
    trits, expected_trits = _parse_codeword(answer), _parse_codeword(expected)
    assert expected_trits is not None
    if trits is None or len(trits) != len(expected_trits):
        return f"Expected {len(expected_trits)} trits, each +, − or 0."
    if np.array_equal(trits, expected_trits):
        return ""
    word = format_code_unicode(trits)
    angles, codewords = compute_table_1()
    if len(trits) != codewords.shape[1]:
        return f"Incorrect: the L1 distance is {distances(trits, expected_trits)[0, 0]}."
    matches = angles[(codewords == trits).all(axis=1)]
    meaning = f"is the codeword for {np.degrees(matches[0]):.0f}°" if len(matches) else ""
    return f"Incorrect: {word} {meaning or 'encodes no orientation'}."


def _parse_number(text: str) -> float | None:
    try:
        number = float(text.replace("−", "-"))
    except ValueError:
        return None
    return number if math.isfinite(number) else None


def _parse_codeword(text: str) -> Trits | None:
    symbols = "".join(text.split())
    if not symbols or not set(symbols) <= _TRITS_BY_SYMBOL.keys():
        return None
    return np.array([_TRITS_BY_SYMBOL[symbol] for symbol in symbols], np.int8)
