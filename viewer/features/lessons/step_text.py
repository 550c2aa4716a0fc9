"""A step's text as rich text, and the view that shows it in the largest font that fits."""

import re
from html import escape

from PyQt6.QtCore import Qt
from PyQt6.QtGui import QResizeEvent, QTextDocument
from PyQt6.QtWidgets import QFrame, QTextEdit

from contourmap.viewer.model.lesson_evaluation import StepEvaluation
from contourmap.viewer.model.lesson_script import PAPER_VALUE_MARK
from contourmap.viewer.model.theme import Theme
from contourmap.viewer.rendering.primitives import blend_colors

MIN_FONT_PX = 13
"""Longer text scrolls."""
MAX_FONT_PX = 26
MIN_LINE_LENGTH_EM = 18


def prevent_line_breaks(text: str) -> str:
    """Prevent line breaks inside a codeword, and between "Figure" and its number."""
    text = re.sub("(?<=[+−0])(?=[+−])|(?<=[+−])(?=0)", "\N{WORD JOINER}", text)
    return re.sub(r"(Figure|Table|quation) (?=\d)", "\\1\N{NO-BREAK SPACE}", text)


def format_step_html(
    title: str,
    evaluation: StepEvaluation | None,
    theme: Theme,
    font_px: int,
    *,
    shows_answers: bool = False,
    is_for_speaker: bool = False,
) -> str:
    """Return the step as HTML. Its text is escaped, so it can hold no markup, link or image."""
    gap = font_px * 2 // 3

    def format_paragraphs(text: str, style: str = "", lead: str = "") -> str:
        first, *remainder = map(escape, prevent_line_breaks(text).split("\n\n"))
        return "".join(
            f'<p style="font-size:{font_px}px; margin:{gap * bool(index or not lead)}px 0 0 0; '
            f'line-height:108%; {style}">{paragraph}</p>'
            for index, paragraph in enumerate([lead + first, *remainder])
        )

    def format_box(lead: str, text: str, color: str) -> str:
        inner = format_paragraphs(text, lead=f'<b style="color:{color}">{lead}</b> ')
        tint = blend_colors(theme.panel, color, 0.1).name()
        return (
            f'<table width="100%" cellspacing="0" cellpadding="{font_px // 2}" bgcolor="{tint}" '
            f'style="margin-top:{gap}px"><tr><td>{inner}</td></tr></table>'
        ) * bool(text)

    heading = f"font-size:{round(1.2 * font_px)}px; font-weight:600; margin:0"
    html = f'<p style="{heading}">{escape(title)}</p>'
    if not evaluation:
        return html
    html += format_paragraphs(evaluation.text)
    if is_for_speaker:
        html += format_box("Ask the room", evaluation.audience_question, theme.series[3])
    html += format_box("Try", evaluation.task, theme.accent)
    html += format_box("Answer", evaluation.answer * shows_answers, theme.series[2])
    html += format_box(
        "This doesn't hold here:", "; ".join(evaluation.failed_claims), theme.warning
    )
    if PAPER_VALUE_MARK in html:
        style = f"color:{theme.muted}; font-size:{round(0.85 * font_px)}px"
        html += format_paragraphs(f"{PAPER_VALUE_MARK} The paper's own number.", style)
    return html


class LessonTextView(QTextEdit):
    def __init__(self, theme: Theme, *, is_for_speaker: bool = False) -> None:
        super().__init__()
        self.setReadOnly(True)
        self.setObjectName("plain")
        self.setAccessibleName("Lesson text")
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._theme, self._is_for_speaker = theme, is_for_speaker
        self._title, self._html, self._shows_answers = "", "", False
        self._evaluation: StepEvaluation | None = None

    def show_step(
        self, title: str, evaluation: StepEvaluation | None, *, shows_answers: bool
    ) -> None:
        self._title, self._evaluation, self._shows_answers = title, evaluation, shows_answers
        self._fit_text()

    def set_theme(self, theme: Theme) -> None:
        self._theme = theme
        self._fit_text()

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        super().resizeEvent(event)
        self._fit_text()

    def measure_height(self, font_px: int, width: int) -> float:
        """Return the height in pixels of the text at `font_px`, wrapped to `width`."""
        document = QTextDocument()
        document.setDefaultFont(self.font())
        document.setDocumentMargin(0)
        document.setTextWidth(width)
        document.setHtml(self._format_html(font_px))
        return document.size().height()

    def _format_html(self, font_px: int) -> str:
        return format_step_html(
            self._title,
            self._evaluation,
            self._theme,
            font_px,
            shows_answers=self._shows_answers,
            is_for_speaker=self._is_for_speaker,
        )

    def _fit_text(self) -> None:
        max_px = min(max(self.width() // MIN_LINE_LENGTH_EM, MIN_FONT_PX + 2), MAX_FONT_PX)
        for font_px in range(max_px, MIN_FONT_PX - 1, -1):
            if is_fitting := self.measure_height(font_px, self.width()) <= self.height():
                break
        # A scroll bar that is only shown as needed would narrow the text, and so stay needed.
        policies = Qt.ScrollBarPolicy
        self.setVerticalScrollBarPolicy(
            policies.ScrollBarAlwaysOff if is_fitting else policies.ScrollBarAlwaysOn
        )
        if (html := self._format_html(font_px)) != self._html and (document := self.document()):
            self._html = html
            document.setDocumentMargin(0)
            self.setHtml(html)
