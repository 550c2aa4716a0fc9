"""Opening and saving library files and workspaces in the window."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QMessageBox

from contourmap.core.io.archive import (
    ARCHIVE_SUFFIXES,
    ArchiveKind,
    detect_archive_kind,
    is_archive,
)
from contourmap.core.io.atomic import FileRevisions
from contourmap.core.progress import ProgressCallback
from contourmap.core.recognition.shelf import Shelf, open_shelf
from contourmap.viewer.model.coursework import Coursework
from contourmap.viewer.model.scene import Scene
from contourmap.viewer.model.scene_codec import read_coursework, read_workspace, save_workspace
from contourmap.viewer.session.tasks import Policy
from contourmap.viewer.widgets.controls import create_save_dialog
from contourmap.viewer.widgets.window import HostWindow
lazy from contourmap.viewer.features.files.persistence import PersistenceController


class DocumentController:
    def __init__(self, window: HostWindow, persistence: PersistenceController) -> None:
        self._window, self._session, self._persistence = window, window.session, persistence
        self._open_queue = window.session.tasks.create_queue(Policy.QUEUE)
        self._paths: dict[object, Path] = {}
        """Where the workspace, and each library by its lineage, was last opened or saved."""
        self._workspace_revisions = FileRevisions()
        self._saved_coursework = Coursework()
        """The coursework as it was last opened or saved, which can be replaced without loss."""

    def open_document(self, path: str) -> bool:
        """Open a library file or a workspace. Returns False for any other file."""
        if not is_archive(path):
            return False
        file = Path(path)
        self._open_queue.submit_task(
            partial(self._read_file, file),
            partial(self._show_document, file),
            f"Opening {file.name}",
        )
        return True

    def show_save_workspace_dialog(self) -> None:
        self._show_save_dialog(
            ArchiveKind.WORKSPACE,
            self._paths.get(ArchiveKind.WORKSPACE, "workspace"),
            self.save_workspace,
        )

    def show_save_library_dialog(self) -> None:
        shelf = self._session.scene.shelf
        name = "".join(item if item.isalnum() or item in " -_" else "_" for item in shelf.name[:80])
        self._show_save_dialog(
            ArchiveKind.LIBRARY, self._paths.get(shelf.lineage, name), self.save_library
        )

    def save_workspace(self, path: str) -> None:
        scene, coursework = self._session.scene, self._session.coursework.select_submittable()

        def write_workspace(progress: ProgressCallback) -> None:
            with self._workspace_revisions.guard_save(path):
                save_workspace(scene, path, progress, coursework)
            self._saved_coursework = coursework

        self._submit_save(ArchiveKind.WORKSPACE, path, write_workspace)

    def save_library(self, path: str) -> None:
        shelf, settings = self._session.scene.shelf, self._session.scene.settings

        def write_library(progress: ProgressCallback) -> None:
            # The dialog has asked before replacing the file, but not about changes made to it.
            with shelf.revisions.guard_save(path):
                shelf.save(path, settings, force=True, progress=progress)

        self._submit_save(shelf.lineage, path, write_library)

    def _show_document(self, path: Path, content: tuple[Scene | Shelf, Coursework]) -> None:
        self._persistence.restore_now()
        document, coursework = content
        if isinstance(document, Shelf):
            self._paths[document.lineage] = path
            scene = self._session.scene
            document = replace(
                scene,
                shelf=document,
                settings=document.settings or scene.settings,
                selected_label=None,
            )
        else:
            self._paths[ArchiveKind.WORKSPACE] = path
        # The scene would overwrite the drawing of an open step, which the coursework supplies.
        if not (coursework.lesson_ids and self._session.has_temporary_scene):
            self._session.set_scene(document, undoable=True)
        if coursework.lesson_ids:
            self._load_coursework(path, coursework)
        self._window.show_status(f"Opened {path.name}")

    def _load_coursework(self, path: Path, coursework: Coursework) -> None:
        """Load `coursework`, after a confirmation if it would replace unsaved answers."""
        session, lesson_ids = self._session, coursework.lesson_ids

        def replace_answers() -> None:
            self._saved_coursework = self._saved_coursework.replace_lessons(coursework)
            session.load_coursework(session.coursework.replace_lessons(coursework))
            session.answer_changed.emit()

        saved = self._saved_coursework.select_lessons(lesson_ids)
        if session.coursework.select_lessons(lesson_ids) in (Coursework(), saved, coursework):
            replace_answers()
            return
        box = QMessageBox(
            QMessageBox.Icon.Warning, "Replace your answers?", "", parent=self._window
        )
        box.setTextFormat(Qt.TextFormat.PlainText)
        box.setText(f"{path.name} has different answers to a lesson that you have also answered.")
        box.setDefaultButton(box.addButton("Keep mine", QMessageBox.ButtonRole.RejectRole))
        if button := box.addButton("Replace mine", QMessageBox.ButtonRole.DestructiveRole):
            button.clicked.connect(replace_answers)
        box.finished.connect(box.deleteLater)
        box.open()

    def _show_save_dialog(
        self, kind: ArchiveKind, initial_path: Path | str, save: Callable[[str], None]
    ) -> None:
        suffix = ARCHIVE_SUFFIXES[kind]
        name = str(initial_path) if isinstance(initial_path, Path) else initial_path + suffix
        create_save_dialog(
            self._window, f"Save {kind}", f"Contourmap {kind}", suffix, name, save
        ).open()

    def _submit_save(
        self, document_key: object, path: str, write: Callable[[ProgressCallback], None]
    ) -> None:
        name = Path(path).name

        def record_path(_: None) -> None:
            self._paths[document_key] = Path(path)
            self._window.show_status(f"Saved {name}")

        self._persistence.save_queue.submit_task(write, record_path, f"Saving {name}")

    def _read_file(
        self, path: Path, progress: ProgressCallback
    ) -> tuple[Scene | Shelf, Coursework]:
        if detect_archive_kind(path) is not ArchiveKind.WORKSPACE:
            return open_shelf(path, progress), Coursework()
        with self._workspace_revisions.track_read(path):
            return read_workspace(path, progress), read_coursework(path)
