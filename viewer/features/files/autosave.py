"""Restoring the user's work at start-up, and saving it shortly after each change."""

from dataclasses import fields, replace
from functools import partial
from threading import Lock

from PyQt6.QtCore import QFileSystemWatcher, QObject, pyqtSignal

from contourmap.core.errors import InputError
from contourmap.core.recognition.shelf import Shelf
from contourmap.viewer.model.autosave_format import AutosaveDirectory, AutosaveState, RestoredState
from contourmap.viewer.model.autosave_store import AutosaveStore, get_autosave_root
from contourmap.viewer.model.coursework import Coursework
from contourmap.viewer.model.library_sync import LibraryReplica, LibraryVersion
from contourmap.viewer.model.scene import Scene
from contourmap.viewer.session.session import Session
from contourmap.viewer.session.tasks import Policy, create_single_shot_timer

AUTOSAVE_DELAY_MS = 400
"""Milliseconds from a change to its save."""

type SavedWork = tuple[AutosaveState | None, list[str], list[LibraryVersion]]


class AutosaveController(QObject):
    restored = pyqtSignal()

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.store = AutosaveStore(get_autosave_root())
        self._session, self._save_queue = session, session.tasks.create_queue(Policy.LATEST)
        self._open_queue = session.tasks.create_queue()
        self._store_lock = Lock()
        """Guards `store`, which closing the window uses from the GUI thread."""
        self._initial_scene: Scene | None = session.scene
        """The scene that the window opened on, until the saved work has been restored."""
        self._saved_work: SavedWork | None = None
        self._replica, self._sync_queue = LibraryReplica(), session.tasks.create_queue()
        self._sync_timer = create_single_shot_timer(self, self._sync_libraries)
        self._watcher = QFileSystemWatcher(self)
        self._watcher.directoryChanged.connect(self._schedule_sync)
        self._pending = self._saved = self._capture_state()
        self._is_failing = False
        self._timer = create_single_shot_timer(self, self._submit_save)
        session.scene_changed.connect(self._schedule_save)
        session.pen_lifted.connect(self._schedule_save)
        session.answer_changed.connect(self._schedule_save)
        self._save_queue.submit_task(lambda _: self._read_saved_work(), self._apply_saved_work)

    def restore_now(self) -> None:
        """Restore the saved work synchronously, unless that has already happened."""
        if self._initial_scene:
            self._apply_saved_work(self._read_saved_work())

    def save_now(self) -> str:
        """Save synchronously. Returns an error message, or "" on success."""
        self.restore_now()
        self._timer.stop()
        self._pending = self._capture_state()
        return self._write_pending()

    def close(self) -> None:
        self._open_queue.discard_tasks()
        self._watcher.directoryChanged.disconnect(self._schedule_sync)
        self._sync_timer.stop()
        self._sync_queue.discard_tasks()
        self._session.scene_changed.disconnect(self._schedule_save)
        self._session.pen_lifted.disconnect(self._schedule_save)
        self._session.answer_changed.disconnect(self._schedule_save)
        with self._store_lock:
            self._saved = self._pending  # so that a save that is still waiting writes nothing
            self.store.release_directory()

    def switch_directory(self, directory: AutosaveDirectory) -> None:
        """Read another window's work in the background, then save this window's and
        switch to it.
        """
        on_result = partial(self._adopt_directory, directory, directory.saved_at)
        self._open_queue.submit_task(
            lambda _: directory.read_state(), on_result, "Opening another window's work"
        )

    def _adopt_directory(
        self, directory: AutosaveDirectory, saved_at: float, restored: RestoredState
    ) -> None:
        if error_message := self.save_now():
            text = f"The work in this window would be lost, as it can't be saved: {error_message}"
            self._session.report_error(InputError(text))
            return
        with self._store_lock:
            self.store.switch_directory(directory, restored, saved_at)
        self._merge_libraries(list(restored.state.libraries))
        self._session.load_coursework(
            Coursework(restored.state.lesson_drawings, restored.state.lesson_answers)
        )
        self._resume_scene(restored.state)
        self._schedule_sync()
        if restored.warning:
            self._session.error_reported.emit(restored.warning)

    def _capture_state(self) -> AutosaveState:
        scene, replica = self._session.user_scene, self._replica
        replica.record_edits(self._session.libraries)
        return AutosaveState(
            scene,
            tuple(replica.records.values()),
            replica.find_library_id(scene.shelf),
            dict(self._session.lesson_drawings),
            dict(self._session.lesson_answers),
        )

    def _resume_scene(self, state: AutosaveState) -> None:
        """Show the scene of `work`, with the latest version of its library."""
        session, scene = self._session, state.scene
        if record := self._replica.records.get(state.scene_library_id or ""):
            if record.shelf:
                scene = replace(scene, shelf=record.shelf)
            else:
                scene = session.libraries.switch_library(scene, Shelf())
        session.restore_work(scene, [shelf for shelf in session.libraries if shelf.is_edited])
        self._pending = self._saved = self._capture_state()

    def _schedule_sync(self) -> None:
        if not self._sync_timer.isActive():
            self._sync_timer.start(AUTOSAVE_DELAY_MS)

    def _sync_libraries(self) -> None:
        """Watch the other windows' directories, and merge their libraries in the background."""
        paths = {str(path) for path in (self.store.root, *self.store.list_other_directories())}
        if new_paths := paths - set(self._watcher.directories()):
            self._watcher.addPaths(new_paths)
        if len(paths) > 1:
            versions = {key: record.version for key, record in self._replica.records.items()}
            self._sync_queue.submit_task(
                lambda _: self.store.read_other_libraries(versions), self._merge_libraries
            )

    def _merge_libraries(self, records: list[LibraryVersion]) -> None:
        # A merge alone is not saved, or this window's work would count as the last changed.
        was_saved = self._capture_state() == self._saved
        for name in self._replica.merge_records(records, self._session.replace_library):
            self._session.error_reported.emit(
                f"Two windows changed one library at the same time. Both versions are kept; "
                f"one is named “{name}”."
            )
        if was_saved:
            self._pending = self._saved = self._capture_state()

    def _read_saved_work(self) -> SavedWork:
        with self._store_lock:
            if not self._saved_work:
                state, warnings = self.store.restore_latest_state()
                records = list(state.libraries) if state else []
                versions = {record.library_id: record.version for record in records}
                self._saved_work = (
                    state,
                    warnings,
                    records + self.store.read_other_libraries(versions),
                )
            return self._saved_work

    def _apply_saved_work(self, saved_work: SavedWork) -> None:
        """Restore `saved_work`.

        Changes made since start-up are applied on top, as an undoable step.
        """
        session, (state, warnings, records) = self._session, saved_work
        initial_scene, self._initial_scene = self._initial_scene, None
        if initial_scene is None:
            return
        self._saved_work = None
        is_unchanged = self._capture_state() == self._saved
        self._merge_libraries(records)
        if state:
            current, saved = session.user_scene, self._saved
            changes = {
                scene_field.name: getattr(current, scene_field.name)
                for scene_field in fields(Scene)
                if getattr(current, scene_field.name) != getattr(initial_scene, scene_field.name)
            }
            session.load_coursework(
                Coursework(
                    {**state.lesson_drawings, **session.lesson_drawings},
                    {**state.lesson_answers, **session.lesson_answers},
                )
            )
            self._resume_scene(state)
            if not is_unchanged:
                self._saved = saved
            if "drawing" in changes:  # these belong to the drawing
                changes |= {
                    "reading": current.reading,
                    "selected_label": current.selected_label,
                    "pin": current.pin,
                }
            if "shelf" in changes:
                changes["shelf"] = session.libraries.get_latest_version(current.shelf)
            if not session.has_temporary_scene:
                session.set_scene(replace(session.scene, **changes), undoable=True)
            if not changes:
                self.restored.emit()
        if warnings:
            session.error_reported.emit(" ".join(warnings))
        self._schedule_save()
        self._sync_libraries()

    def _schedule_save(self) -> None:
        if not self._initial_scene and not self._session.is_pen_down and not self._timer.isActive():
            self._timer.start(AUTOSAVE_DELAY_MS)

    def _submit_save(self) -> None:
        if not self._session.is_pen_down:
            self._pending = self._capture_state()
            if self._pending != self._saved:
                self._save_queue.submit_task(
                    lambda _: self._write_pending(), self._report_save_result
                )

    def _write_pending(self) -> str:
        with self._store_lock:
            state = self._pending
            try:
                if state != self._saved:
                    self.store.write_state(state)
                    self._saved = state
            except InputError as error:
                return str(error)
        return ""

    def _report_save_result(self, error_message: str) -> None:
        if error_message and not self._is_failing:
            advice = "Use File > Save workspace to keep it somewhere else."
            self._session.error_reported.emit(
                f"Your work can't be autosaved: {error_message}. {advice}"
            )
        self._is_failing = bool(error_message)
