"""Evaluation of a lesson step: its placeholders, claims, formula and charts."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

lazy from ziamath.config import config as ziamath_config
lazy from ziamath.zmath import Latex

from contourmap.core.analysis.charts import Chart, GalleryChart
from contourmap.core.errors import InputError
from contourmap.core.experiments.definitions import ControlValue, ExhibitResult
from contourmap.core.experiments.registry import EXHIBITS
from contourmap.core.glyphs.sets import GlyphSet
from contourmap.core.io.schema import build_value_error
from contourmap.viewer.model.lesson import LessonStep
from contourmap.viewer.model.lesson_marking import compute_expected_answer
from contourmap.viewer.model.lesson_values import StepValues, build_exhibit_input
from contourmap.viewer.model.scene import Scene

FORMULA_FONT_PX, FORMULA_COLOR = 24, "#010203"
"""The font size and the fill colour in a formula's SVG. A painter substitutes the colour."""


@dataclass(frozen=True, eq=False)
class StepEvaluation:
    """The text describes the step's own scene, so it stays true whatever the learner draws."""

    text: str
    task: str
    answer: str
    failed_claims: tuple[str, ...]
    """The source text of each claim that is false."""
    charts: tuple[Chart, ...]
    points: tuple[str, ...]
    """The lines of the slide."""
    audience_question: str
    formula_svg: str
    prompts: tuple[str, ...]
    """The prompt of each question."""


def evaluate_step(step: LessonStep) -> StepEvaluation:
    values = StepValues(step)
    get_value = values.get_value
    text = step.text.format_text(get_value)
    for question in step.questions:  # so that the author sees an error, and not a student
        compute_expected_answer(question, values)
    return StepEvaluation(
        text=text,
        task=step.task.format_text(get_value),
        answer=step.answer.format_text(get_value),
        failed_claims=tuple(claim.text for claim in step.claims if not claim.is_true(get_value)),
        charts=_select_charts(step, values.run_exhibit(step.figure) if step.figure else None),
        points=tuple(point.format_text(get_value) for point in step.points)
        or _select_first_sentence(text),
        audience_question=step.audience_question.format_text(get_value),
        formula_svg=_typeset_formula(step.formula.format_text(get_value), step.formula.key_path),
        prompts=tuple(question.prompt.format_text(get_value) for question in step.questions),
    )


def compute_step_charts(
    step: LessonStep, scene: Scene, settings: Mapping[str, ControlValue], glyphs: GlyphSet | None
) -> tuple[Chart, ...]:
    """Return the step's charts for the learner's current `scene`, control values and glyph set."""
    if not step.figure:
        return _select_charts(step, None)
    return _select_charts(step, EXHIBITS[step.figure](build_exhibit_input(scene, settings, glyphs)))


def _select_charts(step: LessonStep, result: ExhibitResult | None) -> tuple[Chart, ...]:
    """Return the step's image, if any, and then the charts of `result` that the step lists."""
    images = () if step.image is None else (GalleryChart(step.image_caption, [[step.image]]),)
    if result is None:
        return images
    for name in step.charts:
        if name not in result.charts:
            raise InputError(
                f"{step.key_path}.charts names {name!r}; choose from {', '.join(result.charts)}"
            )
    return *images, *(result.charts[name] for name in step.charts or result.charts)


def _select_first_sentence(text: str) -> tuple[str, ...]:
    return tuple(filter(None, re.split(r"(?<=[.?!])\s", text)[:1]))


def _typeset_formula(latex: str, key_path: str) -> str:
    """Return `latex` as an SVG of paths, or "" if `latex` is empty."""
    if not latex:
        return ""
    ziamath_config.svg2 = False  # Qt renders no <symbol>
    try:
        return str(Latex(latex, size=FORMULA_FONT_PX, color=FORMULA_COLOR).svg())
    except Exception as error:  # the parser's exceptions have no common base class
        raise build_value_error(key_path, latex, "a LaTeX formula, without $ signs") from error
