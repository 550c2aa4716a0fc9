"""The Lesson panel: a step's text, formula and questions, and the navigation buttons."""

import math
from collections.abc import Callable

from PyQt6.QtCore import QEvent, QObject, QSize
from PyQt6.QtGui import QResizeEvent
from PyQt6.QtWidgets import QWIDGETSIZE_MAX, QFrame, QSizePolicy, QVBoxLayout

from contourmap.viewer.features.lessons.formula import FormulaView
from contourmap.viewer.features.lessons.question_form import QuestionForm
from contourmap.viewer.features.lessons.step_text import MIN_FONT_PX, LessonTextView
from contourmap.viewer.model.lesson import LessonStep
from contourmap.viewer.model.lesson_evaluation import StepEvaluation
from contourmap.viewer.session.commands import CommandId, create_command_button
from contourmap.viewer.widgets.controls import ValueComboBox, create_label, create_row_layout
from contourmap.viewer.widgets.window import HostWindow

WIDTH_FRACTION, QUESTION_WIDTH_FRACTION = 0.25, 0.3  # of the window's width
MIN_WIDTH_PX = 270
MARGIN_PX = 14


class LessonPanel(QFrame):
    def __init__(self, window: HostWindow, on_lesson_selected: Callable[[str], object]) -> None:
        super().__init__()
        self.setObjectName("card")
        self.setAccessibleName("Lesson")
        self._window, commands, session = window, window.commands, window.session
        self._has_questions = False
        self.lesson_combo: ValueComboBox[str] = ValueComboBox("Lesson", [], on_lesson_selected)
        self.lesson_combo.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.text_view, self.formula_view = LessonTextView(session.theme), FormulaView(session)
        self.question_form = QuestionForm(session, commands[CommandId.SAVE_WORKSPACE].trigger)
        self.step_label = create_label(style="caption")
        header = create_row_layout(
            self.lesson_combo, create_command_button(commands[CommandId.LEAVE_LESSON], "Leave")
        )
        header.setStretch(0, 1)
        column = QVBoxLayout(self)
        column.setContentsMargins(MARGIN_PX, 8, MARGIN_PX, 10)
        column.setSpacing(10)
        column.addLayout(header)
        column.addWidget(self.text_view, 1)
        column.addWidget(self.formula_view)
        column.addWidget(self.question_form, 1)
        back_button = create_command_button(commands[CommandId.PREVIOUS_STEP], "Back")
        next_button = create_command_button(commands[CommandId.NEXT_STEP], "Next", prominent=True)
        column.addLayout(create_row_layout(back_button, None, self.step_label, None, next_button))
        window.installEventFilter(self)
        session.theme_changed.connect(self.text_view.set_theme)

    def show_step(
        self, step: LessonStep, evaluation: StepEvaluation | None, *, shows_answers: bool
    ) -> None:
        self._has_questions = bool(step.questions)
        self.text_view.show_step(step.title, evaluation, shows_answers=shows_answers)
        self.formula_view.set_formula(
            evaluation.formula_svg if evaluation else "", step.formula.text
        )
        self.question_form.setVisible(self._has_questions)
        self._update_size()

    def _update_size(self) -> None:
        """Above questions, the text takes only the height that it needs in a small font."""
        width = self.sizeHint().width() - 2 * (MARGIN_PX + self.frameWidth())
        self.text_view.setMaximumHeight(
            math.ceil(self.text_view.measure_height(MIN_FONT_PX + 1, width))
            if self._has_questions
            else QWIDGETSIZE_MAX
        )
        self.updateGeometry()

    def sizeHint(self) -> QSize:
        """The panel can shrink, so that the window never has to grow."""
        fraction = QUESTION_WIDTH_FRACTION if self._has_questions else WIDTH_FRACTION
        return QSize(max(MIN_WIDTH_PX, round(fraction * self._window.width())), 0)

    def eventFilter(self, watched: QObject | None, event: QEvent | None) -> bool:
        if isinstance(event, QResizeEvent):
            self._update_size()
        return False
