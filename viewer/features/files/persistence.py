"""The save commands, the autosave's start, and the checks before the window closes."""

from datetime import datetime
from functools import cached_property, partial

from PyQt6.QtCore import QEvent, QObject, Qt, QTimer
from PyQt6.QtWidgets import QMessageBox

from contourmap.viewer.model.scene import Scene
from contourmap.viewer.model.strokes import create_example_drawing
from contourmap.viewer.session.commands import CommandId
from contourmap.viewer.session.tasks import Policy
from contourmap.viewer.widgets.window import HostWindow
lazy from contourmap.viewer.features.files.autosave import AutosaveController
lazy from contourmap.viewer.features.files.documents import DocumentController


class PersistenceController(QObject):
    def __init__(self, window: HostWindow) -> None:
        super().__init__(window)
        self._window, session = window, window.session
        self.autosave: AutosaveController | None = None
        self._uses_autosave = session.scene == Scene(create_example_drawing())
        """False for a window that was created with a given scene."""
        self._is_closing = False
        self.save_queue = session.tasks.create_queue(Policy.QUEUE)
        """The window waits for this queue before it closes, and stays open if a save fails."""
        self.save_queue.failed.connect(self._cancel_closing)
        self.save_queue.became_idle.connect(self._close_if_requested)
        add = partial(window.commands.add_command, "File")
        add(
            "Save workspace…",
            lambda: self.documents.show_save_workspace_dialog(),
            "Ctrl+S",
            id=CommandId.SAVE_WORKSPACE,
        )
        add(
            "Save library…",
            lambda: self.documents.show_save_library_dialog(),
            "Ctrl+Shift+S",
            id=CommandId.SAVE_LIBRARY,
        )
        session.file_handlers.append(lambda path: self.documents.open_document(path))
        self.other_autosaves_menu = window.commands.get_menu("File/Other windows' work")
        self.other_autosaves_menu.aboutToShow.connect(self._list_other_work)
        session.started.connect(self._start_autosave)
        window.installEventFilter(self)

    @cached_property
    def documents(self) -> DocumentController:
        return DocumentController(self._window, self)

    def restore_now(self) -> None:
        """Restore the autosave synchronously, so that it cannot overwrite what is opened next."""
        self._start_autosave()
        if self.autosave:
            self.autosave.restore_now()

    def _start_autosave(self) -> None:

        if self._uses_autosave and not self.autosave:
            self.autosave = AutosaveController(self._window.session)
            self.autosave.restored.connect(self._report_restored)

    def _report_restored(self) -> None:
        others = self.autosave and self.autosave.store.list_other_autosaves()
        hint = "; there is more under File > Other windows' work" if others else ""
        self._window.show_status(f"Your work is as you left it{hint}")

    def _list_other_work(self) -> None:
        menu, autosave = self.other_autosaves_menu, self.autosave
        menu.clear()
        if autosave:
            for directory in autosave.store.list_other_autosaves():
                text = (
                    f"Last changed {datetime.fromtimestamp(directory.saved_at):%d %B %Y, %H:%M:%S}"
                )
                menu.addAction(text, partial(autosave.switch_directory, directory))
        if menu.isEmpty() and (none := menu.addAction("None")):
            none.setEnabled(False)

    def eventFilter(self, watched: QObject | None, event: QEvent | None) -> bool:
        if event and event.type() is QEvent.Type.Close and not self._may_close():
            event.ignore()
            return True
        return False

    def _may_close(self) -> bool:
        self._is_closing = self.save_queue.is_busy
        if self._is_closing:
            return False
        if self.autosave:
            if (error_message := self.autosave.save_now()) and not self._confirm_discard(
                error_message
            ):
                return False
            self.autosave.close()
            self.autosave = None
        return True

    def _confirm_discard(self, error_message: str) -> bool:
        buttons = QMessageBox.StandardButton
        box = QMessageBox(QMessageBox.Icon.Warning, "Close Contourmap?", "", parent=self._window)
        box.setTextFormat(Qt.TextFormat.PlainText)
        box.setText(
            f"Your latest work can't be autosaved: {error_message}.\n\n"
            "What you have not saved in a workspace or a library file will be lost."
        )
        box.setStandardButtons(buttons.Save | buttons.Discard | buttons.Cancel)
        box.setDefaultButton(buttons.Cancel)
        answer = box.exec()
        box.deleteLater()
        if answer == buttons.Save:
            QTimer.singleShot(0, self._window.commands[CommandId.SAVE_WORKSPACE].trigger)
        return answer == buttons.Discard

    def _cancel_closing(self) -> None:
        self._is_closing = False

    def _close_if_requested(self) -> None:
        if self._is_closing:
            self._window.close()
