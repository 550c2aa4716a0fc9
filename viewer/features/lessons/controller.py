"""Navigation through a lesson. The user's own scene is restored when the lesson is left."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import cast

from PyQt6.QtCore import QObject, Qt, pyqtSignal
from PyQt6.QtWidgets import QBoxLayout, QWidget

from contourmap.core.errors import InputError
from contourmap.core.io.schema import PlainData
from contourmap.core.progress import ProgressCallback
from contourmap.viewer.features.lessons.export_process import run_lesson_export
from contourmap.viewer.features.lessons.figure_controller import FigureController
from contourmap.viewer.features.lessons.file_watcher import FileWatcher
from contourmap.viewer.features.lessons.panel import LessonPanel
from contourmap.viewer.features.lessons.slide import SlideHeading, format_slide_footer
from contourmap.viewer.features.lessons.speaker_notes import SpeakerNotesWindow
from contourmap.viewer.features.lessons.tool_filter import ToolFilter
from contourmap.viewer.features.lessons.window_state import WindowStateManager
from contourmap.viewer.model.coursework import format_work_key
from contourmap.viewer.model.lesson import Lesson, LessonStep
from contourmap.viewer.model.lesson_catalog import COURSE_LESSONS, get_lesson_titles
from contourmap.viewer.model.lesson_evaluation import StepEvaluation, evaluate_step
from contourmap.viewer.model.lesson_format import (
    append_step,
    derive_lesson_id,
    encode_image_file,
    load_builtin_lesson,
    load_nonempty_lesson,
)
from contourmap.viewer.model.tabs import Tab
from contourmap.viewer.session.commands import CommandId
from contourmap.viewer.session.tasks import Policy, Priority
from contourmap.viewer.widgets.controls import create_label
from contourmap.viewer.widgets.window import HostWindow

USER_LESSON = ""
"""The lesson name that stands for the user's opened file."""
OPEN_LESSON_COMMAND_IDS = (
    CommandId.LEAVE_LESSON,
    CommandId.SHOW_ANSWERS,
    CommandId.SPEAKER_NOTES,
    CommandId.EXPORT_SLIDES,
    CommandId.EXPORT_HANDOUT,
)


class LessonController(QObject):
    reloaded = pyqtSignal(str)
    """The name of a lesson file that was read again, so that its earlier errors are outdated."""

    def __init__(self, window: HostWindow, window_state: WindowStateManager) -> None:
        super().__init__(window)
        self._window, session = window, window.session
        self.lesson: Lesson | None = None
        self.name, self.step_index = USER_LESSON, 0
        self.evaluation: StepEvaluation | None = None
        self._user_lesson: Lesson | None = None
        self._user_lesson_path = Path()
        self._file_watcher = FileWatcher(self)
        self._file_watcher.changed.connect(self._reload_lesson)
        self._window_state, self.figure = window_state, FigureController(window)
        self._tool_filter = ToolFilter(self.figure.panel.step_widgets)
        self._evaluate_queues = [session.tasks.create_queue() for _ in range(2)]
        """An evaluation cannot be interrupted, so the second queue serves while a slow one ends."""
        self.prefetch_queue = session.tasks.create_queue(priority=Priority.BACKGROUND)
        self._open_queue, self._save_queue = (
            session.tasks.create_queue(),
            session.tasks.create_queue(Policy.QUEUE),
        )
        self._export_queue = session.tasks.create_queue(Policy.QUEUE)
        self.panel = LessonPanel(window, self.show_step)
        self.panel.hide()
        window.body.insertWidget(0, self.panel)
        self.slide_heading, self.notes = SlideHeading(session), SpeakerNotesWindow(window)
        self.slide_heading.hide()
        column = cast(QBoxLayout, cast(QWidget, window.centralWidget()).layout())
        column.insertWidget(column.indexOf(window.header) + 1, self.slide_heading)
        self._slide_label = create_label(style="caption")
        window.status_bar.insertWidget(0, self._slide_label)
        self._is_slide_shown = False
        session.step_requested.connect(self._on_step_requested)
        window.presenting_changed.connect(self._update_controls)

    @property
    def lesson_id(self) -> str:
        """The id under which the open lesson's drawings and answers are stored."""
        assert self.lesson
        is_file = self.name == USER_LESSON
        return derive_lesson_id(self.lesson, self._user_lesson_path) if is_file else self.name

    def show_step(self, name: str, index: int = 0) -> None:
        """Show step `index` of a built-in lesson or of `USER_LESSON`.

        An index of -1 is the last step.
        """
        self.lesson = lesson = (
            self._user_lesson if name == USER_LESSON else load_builtin_lesson(name)
        )
        assert lesson
        self.name, self.step_index, self.evaluation = name, index % len(lesson.steps), None
        step, window = lesson.steps[self.step_index], self._window
        window.close_settings()
        self._discard_step_tasks()
        self.figure.set_step(step)
        self._tool_filter.restore_tools()
        self._window_state.apply_step(step, format_work_key(self.lesson_id, self.step_index + 1))
        self.panel.question_form.show_questions(lesson, self.lesson_id, self.step_index, ())
        self._update_controls()
        if step.figure and self._window.is_presenting:
            self.figure.panel.focus_first_control()  # ← and → step, so ↑ and ↓ are free to move it
        min(self._evaluate_queues, key=lambda queue: queue.is_running).submit_task(
            lambda _: evaluate_step(step),
            partial(self._show_evaluation, step),
            on_abort=self.figure.panel.show_failure,
        )

    def _discard_step_tasks(self) -> None:
        for queue in (*self._evaluate_queues, self.prefetch_queue):
            queue.discard_tasks()

    def open_lesson(self, path: Path) -> None:
        """Open the lesson file at `path`, and reload it whenever it is saved."""

        def start_lesson(lesson: Lesson) -> None:
            self._file_watcher.watch_file(path.resolve())
            self.start_user_lesson(lesson, path)

        self._open_queue.submit_task(
            lambda _: load_nonempty_lesson(path), start_lesson, f"Opening {path.name}"
        )

    def start_user_lesson(self, lesson: Lesson, path: Path) -> None:
        self._user_lesson, self._user_lesson_path = lesson, path.resolve()
        self.show_step(USER_LESSON)

    def _reload_lesson(self) -> None:
        """Read the file again. If it is invalid, the previous version stays open."""
        path = self._user_lesson_path

        def replace_lesson(lesson: Lesson) -> None:
            self._user_lesson = lesson
            if self.lesson and self.name == USER_LESSON:
                self.reloaded.emit(path.name)
                self.show_step(USER_LESSON, min(self.step_index, len(lesson.steps) - 1))
                self._window.show_status(f"Reloaded {path.name}")

        self._open_queue.submit_task(lambda _: load_nonempty_lesson(path), replace_lesson)

    def export_lesson(self, *, is_handout: bool) -> None:
        """Ask for a path, and export the open lesson there as slides or as a handout."""
        assert self.lesson
        source = str(self._user_lesson_path) if self.name == USER_LESSON else self.name

        def submit_export(path: Path) -> None:
            self._export_queue.submit_task(
                partial(run_lesson_export, source, path, is_handout=is_handout),
                lambda _: self._window.show_status(f"Exported {path}"),
                f"Exporting {path.name}",
            )

        name = f"{self.lesson.title} {'handout' if is_handout else 'slides'}"
        self._window.exporter.ask_output_path(name, (".pdf",), submit_export)

    def toggle_notes(self) -> None:
        if self.notes.isVisible():
            self.notes.hide()
            return
        has_own_screen = self.notes.move_to_other_screen()
        self.notes.show()
        if not has_own_screen:  # an active full-screen window stays above all others
            self.notes.raise_()
            self.notes.activateWindow()

    def move_by(self, offset: int) -> None:
        if target := self._find_relative_step(offset):
            self.show_step(*target)
            if offset == 0:
                self._window_state.reset_drawing()

    def _on_step_requested(self, offset: int) -> None:
        """While presenting, the first request plays the step's figure, and the second advances."""
        if offset > 0 and self.figure.is_unplayed and self._window.is_presenting:
            self.figure.toggle_playback()
        else:
            self.move_by(offset)

    def leave_lesson(self) -> None:
        if self.lesson:
            self.lesson = self.evaluation = None
            self._discard_step_tasks()
            self.figure.set_step(None)
            self._window.setFocus()
            self.notes.hide()
            self._update_controls()
            self._window_state.restore_user_state()

    def add_scene(self, path: Path) -> None:
        encode_state, figure_keys = (
            self._window_state.capture_state(),
            self.figure.encode_step_keys(),
        )

        def encode_step() -> PlainData:
            keys = encode_state()
            return figure_keys | keys if keys["tab"] == Tab.DRAW else keys

        self._submit_append(path, encode_step)

    def add_image(self, image_path: Path, path: Path) -> None:
        """Append a step that embeds the image at `image_path` to the lesson file at `path`."""
        self._submit_append(path, lambda: encode_image_file(image_path))

    def _submit_append(self, path: Path, encode_step: Callable[[], PlainData]) -> None:
        def report_added(lesson: Lesson) -> None:
            self._window.show_status(
                f"Added step {len(lesson.steps)} to {path.name}; write its text there"
            )

        self._save_queue.submit_task(
            lambda _: append_step(path, encode_step()), report_added, f"Adding to {path.name}"
        )

    def update_text(self) -> None:
        if not self.lesson:
            return
        step, evaluation = self.lesson.steps[self.step_index], self.evaluation
        shows_answers = self._window.commands[CommandId.SHOW_ANSWERS].isChecked()
        position = f"Step {self.step_index + 1} of {len(self.lesson.steps)}"
        self.panel.show_step(step, evaluation, shows_answers=shows_answers)
        self.panel.step_label.setText(position)
        self.slide_heading.show_step(step, evaluation)
        self._slide_label.setText(format_slide_footer(position, evaluation))
        self.notes.text_view.show_step(step.title, evaluation, shows_answers=shows_answers)
        self.notes.step_label.setText(position)
        self.notes.next_label.setText(self._describe_next_step(self.lesson))

    def _describe_next_step(self, lesson: Lesson) -> str:
        if not (target := self._find_relative_step(1)):
            return "This is the last step."
        name, index = target
        return f"Next: {lesson.steps[index].title if index else get_lesson_titles()[name]}"

    def _find_relative_step(self, offset: int) -> tuple[str, int] | None:
        """Return the lesson name and step index `offset` steps from the current one, or None."""
        if self.lesson and 0 <= self.step_index + offset < len(self.lesson.steps):
            return self.name, self.step_index + offset
        if (
            self.lesson
            and self.name in COURSE_LESSONS
            and 0 <= COURSE_LESSONS.index(self.name) + offset < len(COURSE_LESSONS)
        ):
            return COURSE_LESSONS[COURSE_LESSONS.index(self.name) + offset], min(offset, 0)
        return None

    def _update_controls(self) -> None:
        lesson, commands, panel = self.lesson, self._window.commands, self.panel
        for command_id, offset in (
            (CommandId.NEXT_STEP, 1),
            (CommandId.PREVIOUS_STEP, -1),
            (CommandId.RESTART_STEP, 0),
        ):
            if (
                offset
                and not self._find_relative_step(offset)
                and panel.isAncestorOf(self._window.focusWidget())
            ):
                panel.setFocus()  # or it would pass to some button, which Space would press
            commands[command_id].setEnabled(self._find_relative_step(offset) is not None)
        for command_id in OPEN_LESSON_COMMAND_IDS:
            commands[command_id].setEnabled(lesson is not None)
        self._update_slide_mode()
        if lesson:
            user_options = [(self._user_lesson.title, USER_LESSON)] if self._user_lesson else []
            panel.lesson_combo.set_options(
                [*((title, name) for name, title in get_lesson_titles().items()), *user_options]
            )
            panel.lesson_combo.set_value(self.name)
            self.update_text()

    def _update_slide_mode(self) -> None:
        """While presenting, show the slide heading instead of the panel, and only used tools."""
        window = self._window
        step = self.lesson.steps[self.step_index] if self.lesson else None
        was_slide_shown = self._is_slide_shown
        self._is_slide_shown = is_slide = step is not None and window.is_presenting
        self.panel.setVisible(step is not None and not is_slide)
        self.slide_heading.setVisible(is_slide)
        self._slide_label.setVisible(is_slide)
        self.figure.panel.set_presenting(is_slide)
        self._tool_filter.restore_tools()
        if step and is_slide:
            self._tool_filter.hide_tools(window.draw.panels_by_id.values(), step.tools)
        if is_slide and not was_slide_shown:
            self.notes.restart_timer()
            is_on_screen = not window.testAttribute(Qt.WidgetAttribute.WA_DontShowOnScreen)
            if is_on_screen and self.notes.move_to_other_screen():
                self.notes.show()

    def _show_evaluation(self, step: LessonStep, evaluation: StepEvaluation) -> None:
        self.evaluation = evaluation
        self._update_slide_mode()  # a new panel gets its enlarge button only after it is shown
        self.update_text()
        if self.lesson and step.questions:
            self.panel.question_form.show_questions(
                self.lesson, self.lesson_id, self.step_index, evaluation.prompts
            )
        self.figure.show_initial_charts(step, evaluation.charts)
        if target := self._find_relative_step(1):
            self.prefetch_queue.submit_task(
                partial(self._prefetch_step, self._user_lesson, *target)
            )

    @staticmethod
    def _prefetch_step(
        user_lesson: Lesson | None, name: str, index: int, progress: ProgressCallback
    ) -> None:
        """Fill the caches that the next step needs."""
        step = (
            user_lesson if user_lesson and name == USER_LESSON else load_builtin_lesson(name)
        ).steps[index]
        with suppress(InputError):  # it is reported when that step is reached
            evaluate_step(step)
            if not step.scene.shelf.is_empty:
                step.scene.shelf.library(step.scene.settings, progress)
