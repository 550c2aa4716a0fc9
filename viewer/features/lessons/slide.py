"""The heading of a slide: a step's title, its points and its formula."""

from collections.abc import Sequence

from PyQt6.QtCore import QRectF, QSizeF

from contourmap.viewer.features.lessons.formula import measure_formula, paint_formula
from contourmap.viewer.model.lesson import LessonStep
from contourmap.viewer.model.lesson_evaluation import StepEvaluation
from contourmap.viewer.model.lesson_script import PAPER_VALUE_MARK
from contourmap.viewer.rendering.text import draw_text, measure_text_width
from contourmap.viewer.rendering.themed_painter import ThemedPainter
from contourmap.viewer.session.session import Session
from contourmap.viewer.widgets.controls import PaintedWidget

TITLE_FONT_PX, POINT_FONT_PX, MIN_FONT_PX = 26, 18, 8
TITLE_HEIGHT_PX, POINT_HEIGHT_PX, MARGIN_PX = 38, 25, 12
MAX_FORMULA_WIDTH_FRACTION = 0.4


def fit_font_size(lines: Sequence[str], width: float, max_px: int, *, bold: bool = False) -> int:
    """Return the largest font size up to `max_px` at which each of `lines` fits in `width`."""
    for size in range(max_px, MIN_FONT_PX, -1):
        if all(measure_text_width(line, size, bold=bold) <= width for line in lines):
            return size
    return MIN_FONT_PX


def format_slide_footer(position: str, evaluation: StepEvaluation | None) -> str:
    """Return `position`, such as "3 of 28", with the footnote that the slide's points need."""
    has_mark = evaluation and PAPER_VALUE_MARK in "".join(evaluation.points)
    return f"{position}   {PAPER_VALUE_MARK} The paper's own number" if has_mark else position


class SlideHeading(PaintedWidget):
    """No line wraps: the font shrinks instead, so that nothing is clipped in any font."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._step: LessonStep | None = None
        self._evaluation: StepEvaluation | None = None
        session.theme_changed.connect(self._update_height)

    @property
    def points(self) -> tuple[str, ...]:
        return self._evaluation.points if self._evaluation else ()

    def show_step(self, step: LessonStep, evaluation: StepEvaluation | None) -> None:
        self._step, self._evaluation = step, evaluation
        self.setAccessibleName(". ".join((step.title, *self.points)))
        self._update_height()
        self.update()

    def _update_height(self) -> None:
        """The height does not depend on the evaluation, so the figure is laid out only once."""
        line_count = max(len(self._step.points), 1) if self._step else 1
        height = TITLE_HEIGHT_PX + POINT_HEIGHT_PX * line_count + 2
        self.setFixedHeight(self.session.theme.scale_px(height))

    def compute_layout(self, box: QRectF) -> tuple[QRectF, QRectF, int]:
        """Return the rectangles of the text and of the formula, and the points' font size."""
        theme = self.session.theme
        margin = theme.scale_px(MARGIN_PX)
        box = box.adjusted(margin, 0, -margin, 0)
        max_size = QSizeF(MAX_FORMULA_WIDTH_FRACTION * box.width(), box.height())
        svg = self._evaluation.formula_svg if self._evaluation else ""
        width = measure_formula(svg, max_size, theme.scale).width()
        text_rect = box.adjusted(0, 0, -(width + margin) if width else 0, 0)
        font_px = fit_font_size(self.points, text_rect.width(), theme.scale_px(POINT_FONT_PX))
        return text_rect, box.adjusted(box.width() - width, 0, 0, 0), font_px

    def paint_content(self, themed: ThemedPainter, box: QRectF) -> None:
        if not self._step:
            return
        theme, title = themed.theme, self._step.title
        line, formula_rect, point_px = self.compute_layout(box)
        line.setHeight(theme.scale_px(TITLE_HEIGHT_PX))
        title_px = fit_font_size([title], line.width(), theme.scale_px(TITLE_FONT_PX), bold=True)
        draw_text(themed.painter, line, title, theme.accent, title_px, bold=True)
        for point in self.points:
            line = QRectF(line.left(), line.bottom(), line.width(), theme.scale_px(POINT_HEIGHT_PX))
            draw_text(themed.painter, line, point, theme.text, point_px)
        if self._evaluation:
            paint_formula(themed, formula_rect, self._evaluation.formula_svg)
