"""The Shape space state, and the two task queues that compute a `PageResult` from it."""

from dataclasses import replace
from typing import Any

from PyQt6.QtCore import QObject, pyqtSignal

from contourmap.core.arrays import Ink
from contourmap.core.errors import InputError
from contourmap.core.experiments.shape_space import defaults
from contourmap.core.experiments.shape_space.defaults import FitKey
from contourmap.core.experiments.shape_space.pipeline import FittedSpace, ShapeSpacePipeline
from contourmap.core.experiments.shape_space.results import PageResult, compute_page_result
from contourmap.core.experiments.shape_space.state import (
    FAMILIES,
    MAX_SEED,
    MAX_SHAPES,
    DomainKind,
    ShapeSpacePage,
    ShapeSpaceState,
)
from contourmap.core.glyphs.drawing import Drawing, LoadedImage
from contourmap.core.glyphs.sets import GlyphSet, get_labels
from contourmap.viewer.session.session import Session
from contourmap.viewer.session.tasks import Policy, Priority

_TASK_TITLES = {
    ShapeSpacePage.MAP: "Mapping",
    ShapeSpacePage.INSTANCES: "Telling shapes apart",
    ShapeSpacePage.MORPH: "Morphing",
}


class ShapeSpaceController(QObject):
    state_changed = pyqtSignal(ShapeSpaceState)
    """Emitted synchronously on every change of state."""
    result_ready = pyqtSignal(PageResult)
    stopped = pyqtSignal()
    """Emitted when a task is aborted and no earlier result is still valid."""
    drawing_opened = pyqtSignal()

    def __init__(self, session: Session, parent: QObject) -> None:
        super().__init__(parent)
        self.session = session
        self.state = ShapeSpaceState()
        self.result: PageResult | None = None
        self.glyphs: GlyphSet | None = None
        """The set that was last sent to be mapped."""
        self._drawing: LoadedImage | None = None
        self._requested_key: FitKey | None = None
        self._fitted: FittedSpace | None = None
        self._pipeline = ShapeSpacePipeline()
        self._fit_queue, self._result_queue = (
            session.tasks.create_queue(),
            session.tasks.create_queue(Policy.LATEST, Priority.LIVE),
        )

    @property
    def ink(self) -> Ink | None:
        """The drawing's ink, or None if the canvas has no glyph."""
        snapshot = self.session.snapshot
        return snapshot.ink if snapshot and snapshot.glyph else None

    @property
    def uses_library_model(self) -> bool:
        """Whether the state selects the session's fitted model, which the Draw tab shows."""
        has_sent_set = self.state.world is DomainKind.SET and self.glyphs is not None
        return not has_sent_set and defaults.uses_library_model(
            self.state, self.session.scene.settings
        )

    def set_training(self, contrasting: bool) -> None:
        """Set the library's training if its model is in use, or else the custom model's."""
        if not self.uses_library_model:
            self.update_state(contrasting=contrasting, width=None)
            return
        self.state = replace(self.state, contrasting=None)
        scene = self.session.scene
        settings = replace(scene.settings, positive_only=not contrasting)
        self.session.set_scene(replace(scene, settings=settings))
        self.set_state(self.state)

    def set_state(self, state: ShapeSpaceState) -> None:
        self.state = state
        self.state_changed.emit(state)
        self.refresh_result()

    def update_state(self, **fields: Any) -> None:
        self.set_state(replace(self.state, **fields))

    def refresh_result(self) -> None:
        """Bring the result up to date with the state, the drawing and the library."""
        ink = self.ink
        if ink is not (self._drawing.ink if self._drawing else None):
            self._drawing = None if ink is None else LoadedImage("drawing", ink)
        sent = self.glyphs if self.state.world is DomainKind.SET else None
        source = self.session.scene.shelf if sent is None else sent
        cached = self.session.cached_recognizer if sent is None else None
        if self.uses_library_model and not cached and not self.session.scene.shelf.is_empty:
            self._fit_queue.discard_tasks()
            self._requested_key = None
            return  # the session is fitting the model, and its next snapshot calls this again
        recognizer = cached.recognizer if cached else None
        fit_key = FitKey.from_state(self.state, source, self._drawing, recognizer)
        if fit_key != self._requested_key:
            self._requested_key = fit_key
            title = _TASK_TITLES.get(fit_key.state.page, "Training the chorus")
            self._fit_queue.submit_task(
                lambda progress: self._pipeline.fit_space(fit_key, progress),
                self._store_fitted_space,
                title,
                self._revert_state,
            )
        elif (fitted := self._fitted) and fitted.key == fit_key:
            state, snapshot = self.state, self.session.snapshot
            analysis = snapshot.analysis if snapshot else None
            self._result_queue.submit_task(
                lambda _: compute_page_result(state, fitted, ink, analysis), self._publish_result
            )

    def map_glyphs(self, glyphs: GlyphSet) -> None:
        self.glyphs = glyphs
        others = tuple(item for item in self.state.added if item.world is not DomainKind.SET)
        self.set_state(
            replace(self.state.switch_domain(DomainKind.SET), page=ShapeSpacePage.MAP, added=others)
        )

    def add_probe(self) -> None:
        """Give the probe a module of its own."""
        if not (self.result and (space := self.result.fitted.space)):
            return
        try:
            if max(len(self.state.added), len(space.references)) >= MAX_SHAPES:
                raise InputError(f"There can be {MAX_SHAPES} references; remove some first.")
            self.set_state(defaults.add_probe_as_reference(self.state, space, self.ink))
        except InputError as error:
            self.session.report_error(error)

    def remove_custom_shapes(self) -> None:
        """Remove the shapes that were added to the current domain."""
        state = self.state
        removed_names = {item.name for item in state.added if item.world is state.world}
        self.update_state(
            added=tuple(item for item in state.added if item.world is not state.world),
            references=tuple(name for name in state.references if name not in removed_names),
            probe=None if state.probe in removed_names else state.probe,
            selected=None,
        )

    def open_selected(self) -> None:
        """Open the selected glyph in the Draw tab, or make the selected family member the probe."""
        space, index = self.result.fitted.space if self.result else None, self.state.selected
        if not space or index is None or index >= len(instances := space.domain.instances):
            self.session.report_error(
                InputError("No shape is selected; click one on the Map page.")
            )
            return
        shape, name = instances.inks[index], get_labels(instances)[index]
        if family := FAMILIES.get(self.state.world):
            sliders = zip((item.name for item in family.parameters), shape.tolist(), strict=True)
            self.update_state(page=ShapeSpacePage.RESPONSES, probe=name, sliders=tuple(sliders))
        else:
            self.session.replace_drawing(Drawing(image=LoadedImage(name, shape)))
            self.drawing_opened.emit()

    def increment_seed(self) -> None:
        self.update_state(seed=(self.state.seed + 1) % (MAX_SEED + 1))

    def _store_fitted_space(self, fitted: FittedSpace) -> None:
        self._fitted = fitted
        self.refresh_result()
        if fitted.needs_claims and fitted.key == self._requested_key:
            self._fit_queue.submit_task(
                lambda progress: self._pipeline.add_claims(fitted, progress),
                self._store_fitted_space,
                "Testing the three claims",
            )

    def _publish_result(self, result: PageResult) -> None:
        self.result = result
        self.result_ready.emit(result)

    def _revert_state(self) -> None:
        """After an aborted task, return to the state of the displayed result."""
        displayed_state = (
            self.result.state if self.result else ShapeSpaceState(page=self.state.page)
        )
        source, sent = self.result.fitted.key.source if self.result else None, self.glyphs
        if isinstance(source, GlyphSet):
            self.glyphs = source
        self._requested_key = None  # so that the next change tries again
        if displayed_state != self.state or sent is not self.glyphs:
            self.set_state(displayed_state)
        elif not self.result or source not in (None, self.glyphs, self.session.scene.shelf):
            self.result = None  # it belongs to another library
            self.stopped.emit()
