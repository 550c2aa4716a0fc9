"""The Lessons menu. The lesson code is imported on first use."""

from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path

from PyQt6.QtCore import QObject, pyqtSignal
from PyQt6.QtWidgets import QFileDialog

from contourmap.viewer.model.lesson_catalog import (
    COURSE_LESSONS,
    LECTURE,
    LESSON_SUFFIX,
    WORKSHEET,
    get_lesson_titles,
)
from contourmap.viewer.model.tabs import ExploreTabState, ShapeSpaceTabState, StatefulTab
from contourmap.viewer.session.commands import CommandId
from contourmap.viewer.widgets.controls import create_save_dialog
from contourmap.viewer.widgets.window import HostWindow
lazy from contourmap.viewer.features.lessons.controller import LessonController
lazy from contourmap.viewer.features.lessons.window_state import WindowStateManager

MENU = "Lessons"


class LessonsFeature(QObject):
    message_outdated = pyqtSignal(str)
    """An error message about a lesson file that has since been reloaded."""

    def __init__(
        self,
        window: HostWindow,
        get_explore_tab: Callable[[], StatefulTab[ExploreTabState]],
        get_shape_space_tab: Callable[[], StatefulTab[ShapeSpaceTabState]],
    ) -> None:
        super().__init__(window)
        self._tab_getters = get_explore_tab, get_shape_space_tab
        self._window, commands = window, window.commands
        self._last_path = f"my lesson{LESSON_SUFFIX}"
        self._last_error_message = ""
        window.session.error_reported.connect(self._record_error)
        add, menu = partial(commands.add_command, MENU), commands.get_menu(MENU)
        for group in (COURSE_LESSONS, (LECTURE, WORKSHEET)):
            for name in group:
                keys = ["F4"] if name == COURSE_LESSONS[0] else []
                add(get_lesson_titles()[name], partial(self.start_lesson, name), *keys)
            menu.addSeparator()
        # Page Up and Page Down arrive through `session.step_requested`.
        for action in (
            add(
                "Next step",
                lambda: self.controller.move_by(1),
                "N",
                tip="Next step, or Page Down",
                id=CommandId.NEXT_STEP,
            ),
            add(
                "Previous step",
                lambda: self.controller.move_by(-1),
                "B",
                tip="Previous step, or Page Up",
                id=CommandId.PREVIOUS_STEP,
            ),
            add(
                "Start the step again",
                lambda: self.controller.move_by(0),
                id=CommandId.RESTART_STEP,
            ),
            add(
                "Play the figure",
                lambda: self.controller.figure.toggle_playback(),
                "Y",
                tip="Run its slider",
                id=CommandId.PLAY_FIGURE,
            ),
            commands.add_toggle(
                MENU,
                "Show answers",
                lambda _: self.controller.update_text(),
                id=CommandId.SHOW_ANSWERS,
            ),
            add(
                "Speaker notes",
                lambda: self.controller.toggle_notes(),
                "O",
                tip="Show or hide the notes, in a window of their own",
                id=CommandId.SPEAKER_NOTES,
            ),
            add(
                "Export slides…",
                lambda: self.controller.export_lesson(is_handout=False),
                id=CommandId.EXPORT_SLIDES,
            ),
            add(
                "Export a handout…",
                lambda: self.controller.export_lesson(is_handout=True),
                id=CommandId.EXPORT_HANDOUT,
            ),
            add(
                "Leave the lesson",
                lambda: self.controller.leave_lesson(),
                "Shift+F4",
                id=CommandId.LEAVE_LESSON,
            ),
        ):
            action.setEnabled(False)
        menu.addSeparator()
        add("Open a lesson…", self._show_open_dialog)
        add("Add this scene to a lesson…", partial(self._show_append_dialog, self.add_scene))
        add("Add an image to a lesson…", self._show_image_dialog)
        window.session.file_handlers.append(self._handle_file)

    @cached_property
    def controller(self) -> LessonController:
        controller = LessonController(
            self._window, WindowStateManager(self._window, *self._tab_getters)
        )
        controller.reloaded.connect(self._expire_errors)
        return controller

    def _expire_errors(self, file_name: str) -> None:
        if file_name in self._last_error_message:
            self.message_outdated.emit(self._last_error_message)

    def _record_error(self, message: str) -> None:
        self._last_error_message = message

    def start_lesson(self, name: str) -> None:
        self.controller.show_step(name)

    def add_scene(self, path: str) -> None:
        self._last_path = path
        self.controller.add_scene(Path(path))

    def _handle_file(self, path: str) -> bool:
        if is_lesson := Path(path).suffix.lower() == LESSON_SUFFIX:
            self.controller.open_lesson(Path(path))
        return is_lesson

    def _show_open_dialog(self) -> None:
        name_filter = f"{MENU} (*{LESSON_SUFFIX})"
        if path := QFileDialog.getOpenFileName(self._window, "Open a lesson", "", name_filter)[0]:
            self.controller.open_lesson(Path(path))

    def add_image(self, image_path: str, path: str) -> None:
        self._last_path = path
        self.controller.add_image(Path(image_path), Path(path))

    def _show_image_dialog(self) -> None:
        name_filter = "Images (*.png *.jpg *.jpeg)"
        if path := QFileDialog.getOpenFileName(self._window, "Choose an image", "", name_filter)[0]:
            self._show_append_dialog(partial(self.add_image, path))

    def _show_append_dialog(self, on_accepted: Callable[[str], None]) -> None:
        title = "Add a step to a new or existing lesson"
        dialog = create_save_dialog(
            self._window, title, MENU, LESSON_SUFFIX, self._last_path, on_accepted
        )
        dialog.setOption(QFileDialog.Option.DontConfirmOverwrite)  # the step is only appended
        dialog.setLabelText(QFileDialog.DialogLabel.Accept, "Add")
        dialog.open()
