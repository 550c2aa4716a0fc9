"""A lesson as PDF slides or as a handout, from the panels of a window that is not on screen."""

import math
from collections.abc import Iterator
from html import escape

from PyQt6.QtCore import QEventLoop, QPoint, QRectF, QSize, QSizeF, QTimer
from PyQt6.QtGui import QAbstractTextDocumentLayout, QColor, QPainter, QPalette, QTextDocument
from PyQt6.QtWidgets import QWidget

from contourmap.core.errors import InputError
from contourmap.core.progress import ProgressCallback
from contourmap.viewer.features.lessons.controller import LessonController
from contourmap.viewer.features.lessons.formula import measure_formula, paint_formula
from contourmap.viewer.features.lessons.slide import format_slide_footer
from contourmap.viewer.features.lessons.step_text import format_step_html, prevent_line_breaks
from contourmap.viewer.model.lesson import LessonStep
from contourmap.viewer.model.lesson_evaluation import StepEvaluation
from contourmap.viewer.model.lesson_marking import format_question_number
from contourmap.viewer.model.lesson_questions import QuestionKind
from contourmap.viewer.model.theme import LIGHT_THEME
from contourmap.viewer.rendering.canvas import paint_canvas
from contourmap.viewer.rendering.figure import Figure
from contourmap.viewer.rendering.output import PdfDocument
from contourmap.viewer.rendering.primitives import SMOOTH_RENDER_HINTS, preserve_painter_state
from contourmap.viewer.rendering.text import ALIGN_RIGHT, draw_text, get_font
from contourmap.viewer.rendering.themed_painter import ThemedPainter
from contourmap.viewer.widgets.panel import Panel
from contourmap.viewer.widgets.panel_capture import capture_widget
from contourmap.viewer.widgets.window import HostWindow

SLIDE_SIZE = QSize(1280, 720)
HANDOUT_SIZE = QSize(794, 1123)
"""A4, at 96 pixels per inch."""
HANDOUT_MARGIN_PX, HANDOUT_GAP_PX, HANDOUT_FONT_PX = 48, 10, 12
MAX_FORMULA_HEIGHT_PX = 40
FOOTER_HEIGHT_PX = 28
POLL_INTERVAL_MS = 5
ANSWER_LINE_COUNTS = {QuestionKind.TEXT: 3, QuestionKind.DRAWING: 0, QuestionKind.CHOICE: 0}


class LessonRenderer:
    """Renders the lesson that is open in `controller`. `window` must be in presenter mode."""

    def __init__(self, window: HostWindow, controller: LessonController) -> None:
        assert controller.lesson
        self._window, self._controller, self._lesson = window, controller, controller.lesson
        self._error_messages: list[str] = []
        window.session.error_reported.connect(self._error_messages.append)

    def render_slides(self, progress: ProgressCallback) -> bytes:
        """Return a PDF with a page per step, laid out as in presenter mode."""
        window, heading = self._window, self._controller.slide_heading
        with PdfDocument(SLIDE_SIZE, self._lesson.title) as document:
            for index, _, evaluation in self._iter_steps(progress):
                painter, theme = document.start_page(), window.session.theme
                heading.paint_content(
                    ThemedPainter(painter, theme),
                    QRectF(heading.rect().translated(heading.mapTo(window, QPoint()))),
                )
                stack = window.tab_stack
                area = QRectF(stack.rect().translated(stack.mapTo(window, QPoint())))
                self._compose_panels().paint(painter, area)
                position = f"{index + 1} of {len(self._lesson.steps)}"
                self._paint_footer(
                    painter, SLIDE_SIZE, format_slide_footer(position, evaluation), 20
                )
        return document.data

    def render_handout(self, progress: ProgressCallback) -> bytes:
        """Return a PDF with each step's prose, figure and questions, and without answers."""
        margin = HANDOUT_MARGIN_PX
        width, max_height = HANDOUT_SIZE.width() - 2 * margin, HANDOUT_SIZE.height() - 2 * margin
        title_html = f'<p style="font-size:24px; font-weight:600">{escape(self._lesson.title)}</p>'
        with PdfDocument(HANDOUT_SIZE, self._lesson.title) as document:
            offset = math.inf
            for index, step, evaluation in self._iter_steps(progress):
                blocks = self._create_handout_blocks(index, step, evaluation, width)
                blocks = [_create_text_block(title_html, width)] * (index == 0) + blocks
                step_height = sum(block.size[1] + HANDOUT_GAP_PX for block in blocks)
                if offset + step_height > max_height >= step_height:
                    offset = math.inf  # a step that fits on one page is not split
                for block in blocks:
                    height = min(block.size[1], max_height)
                    if offset + height > max_height:
                        painter, offset = document.start_page(), 0
                        self._paint_footer(painter, HANDOUT_SIZE, str(document.page_count), margin)
                    block.scale_to_page((width, height), LIGHT_THEME).paint(
                        painter, QRectF(margin, margin + offset, width, height)
                    )
                    offset += height + HANDOUT_GAP_PX
        return document.data

    def _iter_steps(
        self, progress: ProgressCallback
    ) -> Iterator[tuple[int, LessonStep, StepEvaluation]]:
        """Show each step in turn, and yield it once the window has finished computing."""
        controller = self._controller
        for index, step in enumerate(self._lesson.steps):
            progress(index / len(self._lesson.steps))
            controller.show_step(controller.name, index)
            controller.figure.panel.hide_controls()
            self._wait_until_idle()
            if self._error_messages:
                raise InputError(self._error_messages[0])
            assert controller.evaluation
            yield index, step, controller.evaluation

    def _wait_until_idle(self) -> None:
        """Run the event loop until no task is left, and then once more for pending layouts."""
        idle_count = 0
        while idle_count < 2:
            loop = QEventLoop()
            QTimer.singleShot(POLL_INTERVAL_MS, loop.quit)
            loop.exec()
            idle_count = 0 if self._window.session.is_busy else idle_count + 1

    def _compose_panels(self) -> Figure:
        """Return the current tab's visible panels, at their positions in the window."""
        window, theme = self._window, self._window.session.theme
        stack, canvas = window.tab_stack, window.draw.canvas_panel.canvas
        placements = []
        for panel in Panel.find_panels(stack):
            if not (panel.isVisible() and panel.is_exportable):
                continue
            widget: QWidget
            if panel is window.draw.canvas_panel:
                widget, figure = canvas, self._create_canvas_figure()
            elif panel is self._controller.figure.panel:  # the page already has the step's title
                widget, figure = panel.body, capture_widget(panel.body)
            else:  # as on screen: a subclass's own figure has another aspect ratio
                widget, figure = panel, Panel.create_figure(panel, theme)
            rect = QRectF(widget.rect().translated(widget.mapTo(stack, QPoint())))
            placements.append((figure.scale_to_page(figure.size, theme), rect))

        def paint_panels(painter: QPainter, box: QRectF) -> None:
            for figure, rect in placements:
                figure.paint(painter, rect.translated(box.topLeft()))

        return Figure((stack.width(), stack.height()), paint_panels)

    def _create_canvas_figure(self) -> Figure:
        """Return the canvas at print resolution, under its child widgets, such as the pin."""
        session, canvas = self._window.session, self._window.draw.canvas_panel.canvas

        def paint_layers(painter: QPainter, box: QRectF) -> None:
            assert session.snapshot
            with preserve_painter_state(painter):
                painter.setRenderHints(SMOOTH_RENDER_HINTS)
                paint_canvas(painter, canvas.drawing_rect, session.snapshot, session.theme)
            for child in canvas.children():
                if isinstance(child, QWidget) and child.isVisible():
                    with preserve_painter_state(painter):
                        capture_widget(child).paint(painter, QRectF(child.geometry()))

        return Figure((canvas.width(), canvas.height()), paint_layers)

    def _create_handout_blocks(
        self, index: int, step: LessonStep, evaluation: StepEvaluation, width: int
    ) -> list[Figure]:
        title = f"{index + 1}. {step.title}"
        html = format_step_html(title, evaluation, LIGHT_THEME, HANDOUT_FONT_PX)
        blocks = [_create_text_block(html, width)]
        if svg := evaluation.formula_svg:
            size = measure_formula(svg, QSizeF(width, MAX_FORMULA_HEIGHT_PX), 0.8)
            blocks.append(
                Figure(
                    (width, math.ceil(size.height()) + 1),
                    lambda painter, box: paint_formula(
                        ThemedPainter(painter, LIGHT_THEME), box, svg
                    ),
                )
            )
        panels = self._compose_panels()
        height = round(panels.size[1] * width / panels.size[0])
        blocks.append(panels.scale_to_page((width, height), LIGHT_THEME))
        prompts = zip(step.questions, evaluation.prompts, strict=True)
        for question_index, (question, prompt) in enumerate(prompts):
            lines = [
                f"{format_question_number(index, question_index)}  {prevent_line_breaks(prompt)}",
                *(f"○ {option}" for option in question.options),
                *["_" * 60] * ANSWER_LINE_COUNTS.get(question.kind, 1),
            ]
            html = "".join(f'<p style="margin:5px 0">{escape(line)}</p>' for line in lines)
            blocks.append(_create_text_block(html, width))
        return blocks

    def _paint_footer(self, painter: QPainter, page: QSize, text: str, margin: int) -> None:
        top = page.height() - FOOTER_HEIGHT_PX - margin // 4
        line = QRectF(margin, top, page.width() - 2 * margin, FOOTER_HEIGHT_PX)
        draw_text(painter, line, text, LIGHT_THEME.muted, 12)
        line.setLeft(line.center().x())
        draw_text(painter, line, self._lesson.title, LIGHT_THEME.muted, 12, ALIGN_RIGHT)


def _create_text_block(html: str, width: int) -> Figure:
    document = QTextDocument()
    document.setDefaultFont(get_font(HANDOUT_FONT_PX))
    document.setUseDesignMetrics(True)
    document.setDocumentMargin(0)
    document.setTextWidth(width)
    document.setHtml(html)

    def paint_text(painter: QPainter, box: QRectF) -> None:
        context = QAbstractTextDocumentLayout.PaintContext()
        context.palette.setColor(QPalette.ColorRole.Text, QColor(LIGHT_THEME.text))
        with preserve_painter_state(painter):
            painter.translate(box.topLeft())
            if layout := document.documentLayout():
                layout.draw(painter, context)

    return Figure((width, math.ceil(document.size().height())), paint_text)
