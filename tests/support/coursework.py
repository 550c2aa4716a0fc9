"""Generated submissions to the built-in worksheet."""

from contourmap.core.glyphs.drawing import Drawing, Stroke
from contourmap.viewer.model.coursework import Coursework
from contourmap.viewer.model.strokes import DEFAULT_PEN_WIDTH

OUTLINE_A_STROKES = [
    [
        *((0.15, 0.9), (0.42, 0.1), (0.58, 0.1), (0.85, 0.9), (0.7, 0.9)),
        *((0.64, 0.72), (0.36, 0.72), (0.3, 0.9), (0.15, 0.9)),
    ],
    [(0.41, 0.57), (0.5, 0.28), (0.59, 0.57), (0.41, 0.57)],
]
"""An A that the contour map reads, and the bitmap does not."""
BAR_STROKES = [[(0.5, 0.2), (0.5, 0.8)]]

ANSWERS = {
    "1.1": ("--+", "+-+"),
    "1.2": ("6", "3"),
    "1.3": (" 3.0 ", "three"),
    "2.1": ("L", "F"),
    "2.2": ("+ − +", "+-"),
    "4.2": ("Changes of view", "=1+1"),
}
"""A correct and an incorrect answer, for the questions that can be solved from Table 1 alone."""


def create_drawing(strokes):
    return Drawing(tuple(Stroke(tuple(points), DEFAULT_PEN_WIDTH) for points in strokes))


def generate_submission(name, rng):
    """Return random coursework, and the score that it must get."""
    answers, score = {"worksheet#student": name}, 0
    for number, options in ANSWERS.items():
        if (index := int(rng.integers(3))) < len(options):
            answers[f"worksheet#{number}"] = options[index]
            score += index == 0
    is_outline = bool(rng.integers(2))
    drawing = create_drawing(OUTLINE_A_STROKES if is_outline else BAR_STROKES)
    return Coursework({"worksheet#5": drawing}, answers), score + 2 * is_outline
