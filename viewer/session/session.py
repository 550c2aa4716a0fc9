"""The session: input changes its scene, tasks compute snapshots, and panels draw those."""

import traceback
from collections.abc import Callable, Iterable
from dataclasses import replace

from PyQt6.QtCore import QObject, pyqtSignal

from contourmap.core.errors import InputError
from contourmap.core.glyphs.drawing import Drawing
from contourmap.core.glyphs.sets import GlyphSet
from contourmap.core.progress import ProgressCallback
from contourmap.core.recognition.builder import RecognizerBuilder
from contourmap.core.recognition.recognizer import Recognizer
from contourmap.core.recognition.shelf import Shelf
from contourmap.viewer.model.coursework import Coursework
from contourmap.viewer.model.history import UndoHistory
from contourmap.viewer.model.pin import InspectorPart
from contourmap.viewer.model.scene import Scene
from contourmap.viewer.model.snapshot import CachedRecognizer, Snapshot, SnapshotBuilder
from contourmap.viewer.model.stages import Stage
from contourmap.viewer.model.theme import Theme
from contourmap.viewer.model.user_libraries import UserLibraries
from contourmap.viewer.session.tasks import Policy, Priority, TaskRunner


class Session(QObject):
    started = pyqtSignal()
    scene_changed = pyqtSignal(Scene)
    """Emitted synchronously on every change, so that ink never waits for a snapshot."""
    snapshot_ready = pyqtSignal(Snapshot)
    recognizer_ready = pyqtSignal(Recognizer)
    hovered_sample_changed = pyqtSignal()
    hovered_label_changed = pyqtSignal()
    theme_changed = pyqtSignal(Theme)
    pen_lifted = pyqtSignal()
    error_reported = pyqtSignal(str)
    explore_requested = pyqtSignal(str)
    """The path of a set or a font to show in the Explore tab."""
    map_requested = pyqtSignal(GlyphSet)
    """Glyphs to lay out in the Shape space tab."""
    coursework_loaded = pyqtSignal()
    answer_changed = pyqtSignal()
    inspector_parts_changed = pyqtSignal()
    expanded_stage_changed = pyqtSignal()
    step_requested = pyqtSignal(int)
    """An arrow key or a clicker asks for the next step (1) or the one before (-1)."""

    def __init__(self, scene: Scene, theme: Theme, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.libraries = UserLibraries()
        self.scene = self.libraries.register_scene_library(scene)
        self.theme = theme
        self.history = UndoHistory(self.libraries.get_latest_version)
        self.snapshot: Snapshot | None = None
        self.hovered_sample_index: int | None = None
        """The index of the sample under the pointer, in any panel."""
        self.hovered_label: str | None = None
        """The label under the pointer, in the table or on the map."""
        self.file_handlers: list[Callable[[str], bool]] = []
        """Each is called with the path of a file to open, and returns whether it handled it."""
        self.lesson_drawings: dict[str, Drawing] = {}
        """What the user has drawn in each lesson step, by step id."""
        self.lesson_answers: dict[str, str] = {}
        """What the user has answered in each lesson, by question id."""
        self._suspended_work: tuple[Scene, UndoHistory] | None = None
        self.opened_paths: set[str] = set()
        """Every file that has been opened. No export may replace one."""
        self.inspector_parts = tuple(InspectorPart)
        self.expanded_stage: Stage | None = None
        """The stage whose arithmetic the Code panel shows."""
        self.tasks = TaskRunner(self)
        self.tasks.failed.connect(self.report_error)
        self._snapshot_builder = SnapshotBuilder()
        self._recognizer_builder = RecognizerBuilder()
        self._built: tuple[Scene, CachedRecognizer] | None = None
        self._snapshot_queue = self.tasks.create_queue(Policy.LATEST, Priority.LIVE)
        self._build_queue = self.tasks.create_queue()

    def start_computing(self) -> None:
        """Start the first tasks. Call this after the first paint, which they would delay."""
        self.started.emit()
        self._request_recognizer()
        self._request_snapshot()

    @property
    def is_busy(self) -> bool:
        return self.tasks.is_busy

    @property
    def is_pen_down(self) -> bool:
        return self.tasks.is_paused

    @property
    def cached_recognizer(self) -> CachedRecognizer | None:
        """The recognizer, or None unless it was built for this scene's library and settings."""
        return (
            self._built[1] if self._built and _has_same_model(self._built[0], self.scene) else None
        )

    def set_scene(self, scene: Scene, *, undoable: bool = False) -> None:
        if not self.has_temporary_scene or scene.shelf in self.libraries:
            scene = self.libraries.register_scene_library(scene)
        before, self.scene = self.scene, scene
        if scene == before:
            return
        if undoable:
            self.history.record_change(before, scene)
        if scene.settings.model_settings != before.settings.model_settings:
            self.set_hovered_sample(None)
        if scene.pin and not before.pin:
            self.set_expanded_stage(None)  # the inspector takes its space
        if not _has_same_model(before, scene):
            self._request_recognizer()
        self._request_snapshot()
        self.scene_changed.emit(scene)

    def select_library(self, shelf: Shelf) -> None:
        """Switch to the library `shelf`. The previous one remains in `libraries`."""
        self.set_scene(
            self.libraries.register_scene_library(self.libraries.switch_library(self.scene, shelf))
        )

    def edit_library(self, edit: Callable[[Shelf], Shelf]) -> None:
        """Apply `edit` as an undoable step. A built-in library is copied first."""
        editable = self.scene.shelf.to_editable()
        if editable not in self.libraries:
            editable = replace(editable, name=self.libraries.find_unused_name(editable.name))
        after = replace(self.scene, shelf=edit(editable), selected_label=None)
        self.history.record_change(replace(after, shelf=editable), after)
        self.set_scene(self.libraries.register_scene_library(after))

    def replace_library(self, lineage: object, shelf: Shelf | None) -> Shelf | None:
        """Apply another window's edit of the library of `lineage`, or with None its deletion.

        Undo cannot revert the edit. Returns `shelf` as stored, under an unused name.
        """
        shelf = self.libraries.replace_library(lineage, shelf)

        def update_scene(scene: Scene, history: UndoHistory) -> tuple[Scene, UndoHistory]:
            history.discard_library_steps(lineage)
            if scene.shelf.lineage != lineage:
                return scene, history
            if shelf is None:
                return self.libraries.switch_library(scene, Shelf()), history
            return replace(scene, shelf=shelf), history

        self._suspended_work = self._suspended_work and update_scene(*self._suspended_work)
        self._replace_scene_and_history(*update_scene(self.scene, self.history))
        return shelf

    @property
    def coursework(self) -> Coursework:
        """A copy of `lesson_drawings` and `lesson_answers`."""
        return Coursework(dict(self.lesson_drawings), dict(self.lesson_answers))

    def load_coursework(self, work: Coursework) -> None:
        """Replace all lesson drawings and answers, and update the lesson step that is open."""
        self.lesson_drawings, self.lesson_answers = dict(work.drawings), dict(work.answers)
        self.coursework_loaded.emit()

    def set_answer(self, question_id: str, answer: str) -> None:
        """Store `answer`, or remove the stored one if `answer` is empty."""
        self.lesson_answers[question_id] = answer
        if not answer:
            del self.lesson_answers[question_id]
        self.answer_changed.emit()

    def restore_work(self, scene: Scene, shelves: Iterable[Shelf]) -> None:
        """Replace the user's scene, libraries and history."""
        self.libraries = UserLibraries(shelves)
        history = UndoHistory(self.libraries.get_latest_version)
        if self.has_temporary_scene:
            self._suspended_work = scene, history
            scene, history = self.scene, UndoHistory(self.libraries.get_latest_version)
        self._replace_scene_and_history(scene, history)

    @property
    def has_temporary_scene(self) -> bool:
        return self._suspended_work is not None

    @property
    def user_scene(self) -> Scene:
        """The user's scene, even while a temporary scene is shown."""
        scene = self._suspended_work[0] if self._suspended_work else self.scene
        shelf = self.libraries.get_latest_version(scene.shelf)  # a lesson may have edited it
        return scene if shelf == scene.shelf else replace(scene, shelf=shelf)

    def set_temporary_scene(self, scene: Scene) -> None:
        """Show `scene` with an empty history, until `restore_user_scene` is called."""
        self._suspended_work = self._suspended_work or (self.scene, self.history)
        shelf = replace(scene.shelf, lineage=object())  # never a version of one of the user's
        self._replace_scene_and_history(
            replace(scene, shelf=shelf), UndoHistory(self.libraries.get_latest_version)
        )

    def restore_user_scene(self) -> None:
        """Return to the scene and the history from before the first temporary scene."""
        if self._suspended_work:
            scene, history, self._suspended_work = self.user_scene, self._suspended_work[1], None
            self._replace_scene_and_history(scene, history)

    def _replace_scene_and_history(self, scene: Scene, history: UndoHistory) -> None:
        self.history = history
        is_unchanged = scene == self.scene
        self.set_scene(scene)
        if is_unchanged:
            self.scene_changed.emit(scene)  # what can be undone has changed

    def replace_drawing(self, drawing: Drawing) -> None:
        """Replace the drawing as an undoable step, and reset the forced reading and
        the selection.
        """
        self.set_scene(
            replace(self.scene, drawing=drawing, reading=None, selected_label=None), undoable=True
        )

    def undo_step(self) -> None:
        self.set_scene(self.history.undo_step(self.scene))

    def redo_step(self) -> None:
        self.set_scene(self.history.redo_step(self.scene))

    def select_label(self, label: str | None) -> None:
        self.set_scene(replace(self.scene, selected_label=label))

    def toggle_label(self, label: str | None) -> None:
        """Select `label`, or clear the selection if it is already selected."""
        self.select_label(None if label == self.scene.selected_label else label)

    def set_hovered_label(self, label: str | None) -> None:
        if label != self.hovered_label:
            self.hovered_label = label
            self.hovered_label_changed.emit()

    def set_hovered_sample(self, sample: int | None) -> None:
        if sample != self.hovered_sample_index:
            self.hovered_sample_index = sample
            self.hovered_sample_changed.emit()

    def set_inspector_parts(self, parts: tuple[InspectorPart, ...]) -> None:
        self.inspector_parts = parts
        self.inspector_parts_changed.emit()

    def set_expanded_stage(self, stage: Stage | None) -> None:
        if stage != self.expanded_stage:
            self.expanded_stage = stage
            self.expanded_stage_changed.emit()

    def press_pen(self) -> None:
        self.tasks.set_paused(True)
        self.set_hovered_sample(None)

    def lift_pen(self) -> None:
        if self.is_pen_down:
            self.tasks.set_paused(False)
            self._request_snapshot()
            self.pen_lifted.emit()

    def set_theme(self, theme: Theme) -> None:
        self.theme = theme
        self.theme_changed.emit(theme)

    def report_error(self, error: BaseException) -> None:
        if isinstance(error, InputError):
            self.error_reported.emit(str(error))
            return
        traceback.print_exception(error)
        cause = f"{type(error).__name__}: {error}"
        self.error_reported.emit(f"Something went wrong ({cause}). Your drawing is unchanged.")

    def _request_snapshot(self) -> None:
        scene, cached_recognizer, is_pen_down = self.scene, self.cached_recognizer, self.is_pen_down
        self._snapshot_queue.submit_task(
            lambda _: self._snapshot_builder.build_snapshot(scene, cached_recognizer, is_pen_down),
            self._publish_snapshot,
        )

    def _publish_snapshot(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self.snapshot_ready.emit(snapshot)

    def _request_recognizer(self) -> None:
        scene = self.scene
        if self.cached_recognizer or scene.shelf.is_empty:
            self._build_queue.discard_tasks()
            return

        def build_recognizer(progress: ProgressCallback) -> Recognizer:
            return scene.shelf.library(scene.settings, progress, self._recognizer_builder)

        def publish_recognizer(recognizer: Recognizer) -> None:
            self._built = scene, CachedRecognizer(recognizer)
            self._request_snapshot()
            self.recognizer_ready.emit(recognizer)

        # Cancelling reverts to the default library, so loading that one is not cancellable.
        title = "" if _has_same_model(scene, Scene()) else f"Encoding {scene.shelf.name}"
        self._build_queue.submit_task(
            build_recognizer, publish_recognizer, title, self._revert_to_last_model
        )

    def _revert_to_last_model(self) -> None:
        """Return to the last library and settings for which a recognizer was built."""
        last_scene = self._built[0] if self._built else Scene()
        if self.libraries.get_latest_version(last_scene.shelf) != last_scene.shelf:
            last_scene = Scene()  # an older version would overwrite the user's edits
        self.set_scene(replace(self.scene, shelf=last_scene.shelf, settings=last_scene.settings))


def _has_same_model(a: Scene, b: Scene) -> bool:
    return (a.shelf, a.settings) == (b.shelf, b.settings)
