"""The form in which a student answers a step's questions and gets feedback."""

from collections.abc import Callable, Sequence
from functools import partial

from PyQt6.QtWidgets import (
    QFrame,
    QLabel,
    QLineEdit,
    QPlainTextEdit,
    QRadioButton,
    QScrollArea,
    QVBoxLayout,
    QWidget,
)

from contourmap.viewer.features.lessons.step_text import prevent_line_breaks
from contourmap.viewer.model.coursework import MAX_ANSWER_LENGTH, STUDENT_NAME_KEY, format_work_key
from contourmap.viewer.model.lesson import Lesson
from contourmap.viewer.model.lesson_marking import (
    LessonMarker,
    MarkedAnswer,
    format_question_number,
)
from contourmap.viewer.model.lesson_questions import Question, QuestionKind
from contourmap.viewer.session.session import Session
from contourmap.viewer.widgets.controls import (
    create_button,
    create_column_widget,
    create_label,
    create_row_layout,
)

MAX_LINE_LENGTH = 200
TEXT_EDITOR_HEIGHT_PX = 64
PLACEHOLDER_TEXTS = {
    QuestionKind.NUMBER: "A number",
    QuestionKind.CODEWORD: "Type +, - or 0 for each trit",
}


class QuestionForm(QWidget):
    """Each edit is stored in the session at once."""

    def __init__(self, session: Session, save_workspace: Callable[[], object]) -> None:
        super().__init__()
        self._session, self._queue = session, session.tasks.create_queue()
        self._lesson: Lesson | None = None
        self._lesson_id, self._step_index = "", 0
        self._prompts: Sequence[str] = ()
        self._marked_drawing = session.scene.drawing
        self.editors: dict[str, QWidget] = {}
        """By question number, such as ``2.1``."""
        self.feedback_labels: dict[str, QLabel] = {}
        self.name_edit = QLineEdit()
        self.name_edit.setPlaceholderText("Your name")
        self.name_edit.setAccessibleName("Your name")
        self.name_edit.setMaxLength(MAX_LINE_LENGTH)
        self.name_edit.textEdited.connect(partial(self._store_answer, STUDENT_NAME_KEY))
        self._scroll_area = QScrollArea()
        self._scroll_area.setObjectName("plain")
        self._scroll_area.setFrameShape(QFrame.Shape.NoFrame)
        self._scroll_area.setWidgetResizable(True)
        self.check_button = create_button("Check", self.check_answers, "Mark this step's answers")
        tip = "Save a workspace with all your answers and drawings, to hand in"
        save_button = create_button("Save…", save_workspace, tip)
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.addWidget(self._scroll_area, 1)
        column.addLayout(create_row_layout(self.name_edit, self.check_button, save_button))
        session.coursework_loaded.connect(self._rebuild_form)
        session.scene_changed.connect(self._discard_drawing_feedback)
        session.theme_changed.connect(self._discard_feedback)

    def show_questions(
        self, lesson: Lesson, lesson_id: str, step_index: int, prompts: Sequence[str]
    ) -> None:
        """Show the questions of a step. `prompts` is empty until the step has been evaluated."""
        self._lesson, self._lesson_id, self._step_index = lesson, lesson_id, step_index
        self._prompts = prompts
        self._rebuild_form()

    def check_answers(self) -> None:
        """Mark the step's answers on a worker thread, and show the feedback."""
        assert self._lesson
        marker, work = LessonMarker(self._lesson, self._lesson_id), self._session.coursework
        numbers = list(self.editors)
        self._marked_drawing = self._session.scene.drawing
        self._queue.submit_task(
            lambda _: {number: marker.mark_question(number, work) for number in numbers},
            self._show_feedback,
        )

    def _rebuild_form(self) -> None:
        self._queue.discard_tasks()
        self.editors, self.feedback_labels = {}, {}
        questions = self._lesson.steps[self._step_index].questions if self._lesson else ()
        content = QWidget()
        content.setObjectName("plain")
        column = QVBoxLayout(content)
        column.setContentsMargins(0, 0, 4, 0)
        column.setSpacing(4)
        for index, (question, prompt) in enumerate(zip(questions, self._prompts, strict=False)):
            number = format_question_number(self._step_index, index)
            editor = self.editors[number] = self._create_editor(question, number)
            editor.setAccessibleName(prompt)
            label = self.feedback_labels[number] = create_label(wrap=True)
            column.addWidget(create_label(f"{number}  {prevent_line_breaks(prompt)}", wrap=True))
            column.addWidget(editor)
            column.addWidget(label)
            column.addSpacing(6)
            label.hide()
        column.addStretch()
        if self._scroll_area.isAncestorOf(self.focusWidget()):
            self.setFocus()  # otherwise the name field would get the focus, and the next keys
        self._scroll_area.setWidget(content)
        self.name_edit.setText(self._get_answer(STUDENT_NAME_KEY))
        self.check_button.setEnabled(bool(self.editors))

    def _create_editor(self, question: Question, number: str) -> QWidget:
        answer, store_answer = self._get_answer(number), partial(self._store_answer, number)
        match question.kind:
            case QuestionKind.DRAWING:
                return create_label(
                    "Your drawing on the canvas is the answer.", "caption", wrap=True
                )
            case QuestionKind.CHOICE:
                buttons = [QRadioButton(option.replace("&", "&&")) for option in question.options]
                for button, option in zip(buttons, question.options, strict=True):
                    button.setChecked(option == answer)
                    button.clicked.connect(lambda _, option=option: store_answer(option))
                return create_column_widget(*buttons)
            case QuestionKind.TEXT:
                text_edit = QPlainTextEdit(answer)
                text_edit.setTabChangesFocus(True)
                text_edit.setFixedHeight(TEXT_EDITOR_HEIGHT_PX)
                text_edit.textChanged.connect(lambda: self._store_text(number, text_edit))
                return text_edit
        line_edit = QLineEdit(answer)
        line_edit.setMaxLength(MAX_LINE_LENGTH)
        line_edit.setPlaceholderText(PLACEHOLDER_TEXTS[question.kind])
        line_edit.textEdited.connect(store_answer)
        line_edit.returnPressed.connect(self.check_answers)
        return line_edit

    def _get_answer(self, number: str) -> str:
        return self._session.lesson_answers.get(format_work_key(self._lesson_id, number), "")

    def _store_answer(self, number: str, answer: str) -> None:
        self._session.set_answer(format_work_key(self._lesson_id, number), answer)
        if label := self.feedback_labels.get(number):
            self._queue.discard_tasks()
            label.hide()

    def _store_text(self, number: str, editor: QPlainTextEdit) -> None:
        text = editor.toPlainText()
        self._store_answer(number, text[:MAX_ANSWER_LENGTH])
        if len(text) > MAX_ANSWER_LENGTH:
            warning = f"Only the first {MAX_ANSWER_LENGTH:,} characters are saved."
            self._show_feedback({number: MarkedAnswer(0, warning)})

    def _show_feedback(self, marked_answers: dict[str, MarkedAnswer]) -> None:
        theme = self._session.theme
        for number, marked in marked_answers.items():
            color = {None: theme.muted, 0: theme.warning}.get(marked.score, theme.series[2])
            label = self.feedback_labels[number]
            label.setText(prevent_line_breaks(marked.feedback))
            label.setStyleSheet(f"color: {color}")
            label.show()

    def _discard_drawing_feedback(self) -> None:
        if self.editors and self._session.scene.drawing != self._marked_drawing:
            self._discard_feedback()

    def _discard_feedback(self) -> None:
        self._queue.discard_tasks()
        for label in self.feedback_labels.values():
            label.hide()
