"""Applying a step to the window's tabs, restoring them, and capturing them as a step."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from contourmap.core.errors import InputError
from contourmap.core.glyphs.drawing import Drawing
from contourmap.core.io.schema import PlainData
from contourmap.viewer.model.lesson import LessonStep
from contourmap.viewer.model.lesson_format import encode_explore_state, encode_step_scene
from contourmap.viewer.model.pin import InspectorPart
from contourmap.viewer.model.shape_space_codec import encode_shape_space_state
from contourmap.viewer.model.tabs import (
    DRAW_PANEL_IDS,
    ExploreTabState,
    ShapeSpaceTabState,
    StatefulTab,
    Tab,
)
from contourmap.viewer.widgets.window import HostWindow


class WindowStateManager:
    def __init__(
        self,
        window: HostWindow,
        get_explore_tab: Callable[[], StatefulTab[ExploreTabState]],
        get_shape_space_tab: Callable[[], StatefulTab[ShapeSpaceTabState]],
    ) -> None:
        self._window, self._session = window, window.session
        self._get_explore_tab, self._get_shape_space_tab = get_explore_tab, get_shape_space_tab
        self._restorers: dict[Tab | None, Callable[[], object]] = {}
        """Each restores the user's state of a tab, or for None the choice of tab."""
        self._step_id: str | None = None
        self._initial_drawing = Drawing()
        window.session.scene_changed.connect(self._store_drawing)
        window.replay.ended.connect(self._store_drawing)
        window.session.coursework_loaded.connect(self._load_drawing)

    def _store_drawing(self) -> None:
        """Record the open step's drawing, unless it is a partial drawing of a replay."""
        session = self._session
        if self._step_id is None or self._window.replay.frames:
            return
        if session.scene.drawing == self._initial_drawing:
            session.lesson_drawings.pop(self._step_id, None)
        else:
            session.lesson_drawings[self._step_id] = session.scene.drawing

    def _load_drawing(self) -> None:
        if self._step_id is not None:
            drawing = self._session.lesson_drawings.get(self._step_id, self._initial_drawing)
            self._session.set_scene(replace(self._session.scene, drawing=drawing))

    def reset_drawing(self) -> None:
        """Replace the user's drawing by the step's own, as an undoable change."""
        self._session.set_scene(
            replace(self._session.scene, drawing=self._initial_drawing), undoable=True
        )

    def apply_step(self, step: LessonStep, step_id: str) -> None:
        """Show `step`, with whatever the user last drew under `step_id`."""
        window, session = self._window, self._session
        self._restorers.setdefault(None, partial(window.show_tab, window.current_tab))
        window.replay.stop_replay()  # it may own the temporary scene
        window.draw.canvas_panel.set_compact("lesson", True)
        self._step_id, self._initial_drawing = step_id, step.scene.drawing
        drawing = session.lesson_drawings.get(step_id, self._initial_drawing)
        session.set_temporary_scene(replace(step.scene, drawing=drawing))
        window.draw.show_panels(step.panels)
        session.set_inspector_parts(step.inspector_parts)
        session.set_expanded_stage(step.stage)
        if step.explore:
            self._set_tab_state(Tab.EXPLORE, self._get_explore_tab(), step.explore)
        try:
            if step.shape_space:
                self._set_tab_state(Tab.SHAPE_SPACE, self._get_shape_space_tab(), step.shape_space)
        except InputError as error:
            session.report_error(InputError(f"{step.key_path}.{error}"))
        window.show_tab(step.tab)

    def _set_tab_state[T](self, tab_id: Tab, tab: StatefulTab[T], state: T) -> None:
        self._restorers.setdefault(tab_id, partial(tab.set_state, tab.get_state()))
        tab.set_state(state)

    def restore_user_state(self) -> None:
        self._step_id = None
        self._session.restore_user_scene()
        self._window.draw.show_panels(None)
        self._window.draw.canvas_panel.set_compact("lesson", False)
        self._session.set_inspector_parts(tuple(InspectorPart))
        self._session.set_expanded_stage(None)
        while self._restorers:
            self._restorers.popitem()[1]()

    def capture_state(self) -> Callable[[], PlainData]:
        """Return a thread-safe function that encodes the window's current state as a step."""
        scene, tab = self._session.scene, self._window.current_tab
        keys: PlainData = {"tab": tab.value}
        if tab is Tab.SHAPE_SPACE:
            space = self._get_shape_space_tab().get_state()
            keys |= {"bare": space.is_page_only, "hide": list(space.hidden_panel_ids)}
            return lambda: (
                keys | encode_step_scene(scene) | {"space": encode_shape_space_state(space.state)}
            )
        if tab is Tab.EXPLORE:
            explore = self._get_explore_tab().get_state()
            return lambda: (
                keys | encode_step_scene(scene) | {"explore": encode_explore_state(explore)}
            )
        keys["panels"] = [
            key for key in DRAW_PANEL_IDS if key in self._window.draw.visible_panel_ids
        ]
        if (stage := self._session.expanded_stage) and "code" in keys["panels"]:
            keys["stage"] = stage.value
        if self._session.inspector_parts != tuple(InspectorPart):
            keys["working"] = [part.value for part in self._session.inspector_parts]
        return lambda: keys | encode_step_scene(scene)
