"""Replay of the drawing in the window, at a constant pen speed since strokes have no timestamps."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from PyQt6.QtCore import QEvent, QObject, pyqtSignal
from PyQt6.QtGui import QKeyEvent
from PyQt6.QtWidgets import QApplication, QMainWindow

from contourmap.core.glyphs.drawing import Drawing, Stroke
from contourmap.viewer.model.snapshot import Snapshot
from contourmap.viewer.session.session import Session
from contourmap.viewer.session.tasks import create_single_shot_timer

PEN_SPEED = 0.5
"""In canvas widths per second."""

MAX_DRAWING_SECONDS = 6.0
"""A drawing that would take longer is replayed faster."""

PEN_UP_SECONDS = 0.45
"""The longest pause between strokes."""


@dataclass(frozen=True)
class ReplayFrame:
    drawing: Drawing
    pen_down: bool
    seconds: float
    """The time until the next frame."""


def compute_replay_frames(drawing: Drawing, rate: float) -> list[ReplayFrame]:
    """Return the frames from a blank canvas to `drawing`, at about `rate` frames per second."""
    strokes = drawing.strokes
    arc_lengths = [_compute_arc_lengths(stroke) for stroke in strokes]
    # A dot lasts at least one frame.
    lengths = np.array(
        [max(lengths_so_far[-1], PEN_SPEED / rate) for lengths_so_far in arc_lengths]
    )
    ends = np.cumsum(lengths)
    step = max(PEN_SPEED, ends[-1] / MAX_DRAWING_SECONDS) / rate
    end_frames = np.rint(ends / step).astype(int)
    pause_seconds = max(1 / rate, min(PEN_UP_SECONDS, MAX_DRAWING_SECONDS / 2 / len(strokes)))
    frames = [ReplayFrame(Drawing((), drawing.image), False, PEN_UP_SECONDS)]
    for index, frame_count in enumerate(np.diff(end_frames, prepend=0).tolist()):
        for frame_index in range(1, frame_count):
            part = _truncate_stroke(
                strokes[index], arc_lengths[index], lengths[index] * frame_index / frame_count
            )
            frames.append(
                ReplayFrame(Drawing((*strokes[:index], part), drawing.image), True, 1 / rate)
            )
        if frame_count or index == len(strokes) - 1:
            frames.append(
                ReplayFrame(Drawing(strokes[: index + 1], drawing.image), False, pause_seconds)
            )
    return frames


def _compute_arc_lengths(stroke: Stroke) -> list[float]:
    steps = np.hypot(*np.diff(stroke.points, axis=0).T)
    return [0.0, *np.cumsum(steps).tolist()]


def _truncate_stroke(stroke: Stroke, arc_lengths: list[float], length: float) -> Stroke:
    x, y = (float(np.interp(length, arc_lengths, axis)) for axis in np.transpose(stroke.points))
    return replace(stroke, points=(*stroke.points[: np.searchsorted(arc_lengths, length)], (x, y)))


FRAMES_PER_SECOND = 40

_Type = QEvent.Type
CONSUMED_EVENTS = {_Type.KeyPress, _Type.MouseButtonPress, _Type.MouseButtonDblClick}
"""These only stop the replay, so that a click on the canvas does not draw."""
PROPAGATED_EVENTS = {_Type.Wheel, _Type.DragEnter}


class Replay(QObject):
    """Runs in a temporary scene, so that undo and autosave never see a partial drawing."""

    ended = pyqtSignal(bool)
    """The argument is whether the replay reached its last frame."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.frames: list[ReplayFrame] = []
        """Empty unless it is running."""
        self.frame_index = 0
        self._session = session
        self._full_drawing = Drawing()
        self._owns_temporary_scene = False
        self._on_frame: Callable[[ReplayFrame], object] | None = None
        self._timer = create_single_shot_timer(self, self._advance_frame)
        session.snapshot_ready.connect(self._on_snapshot_ready)
        session.scene_changed.connect(lambda: self._stop_if_drawing_replaced())

    def start_replay(
        self,
        on_frame: Callable[[ReplayFrame], object] | None = None,
        rate: float = FRAMES_PER_SECOND,
    ) -> None:
        """Start the replay.

        With `on_frame`, each frame waits for its snapshot and is then passed on.
        """
        self.stop_replay()
        session = self._session
        if not session.scene.drawing.strokes or not (app := QApplication.instance()):
            return
        self._full_drawing, self._on_frame = session.scene.drawing, on_frame
        self._owns_temporary_scene = (
            not session.has_temporary_scene
        )  # a lesson may already have one
        if self._owns_temporary_scene:
            session.set_temporary_scene(session.scene)
        app.installEventFilter(self)
        self.frames, self.frame_index = compute_replay_frames(self._full_drawing, rate), 0
        self._show_frame()

    def stop_replay(self, *, finished: bool = False) -> None:
        if not self.frames:
            return
        session, partial_drawing, self.frames = (
            self._session,
            self.frames[self.frame_index].drawing,
            [],
        )
        self._timer.stop()
        if app := QApplication.instance():
            app.removeEventFilter(self)
        session.lift_pen()
        scene = session.scene
        was_replaced = (
            scene.drawing != partial_drawing
        )  # for example by a file that finished loading
        if self._owns_temporary_scene:
            session.restore_user_scene()
        session.set_scene(
            scene if was_replaced else replace(scene, drawing=self._full_drawing),
            undoable=was_replaced,
        )
        self.ended.emit(finished)

    def eventFilter(self, watched: QObject | None, event: QEvent | None) -> bool:
        kind = event.type() if event else None
        if event and kind == _Type.ShortcutOverride:
            event.accept()  # so that it comes back as a plain key
            return True
        is_repeat = isinstance(event, QKeyEvent) and event.isAutoRepeat()
        is_closing = kind == _Type.Close and isinstance(watched, QMainWindow)
        if (kind in CONSUMED_EVENTS or kind in PROPAGATED_EVENTS or is_closing) and not is_repeat:
            self.stop_replay()
        return kind in CONSUMED_EVENTS

    def _show_frame(self) -> None:
        session, frame = self._session, self.frames[self.frame_index]
        if frame.pen_down:
            session.press_pen()
        session.set_scene(replace(session.scene, drawing=frame.drawing))
        if not frame.pen_down:
            session.lift_pen()
        if not self._on_frame:
            self._timer.start(round(1000 * frame.seconds))
        elif session.snapshot:
            self._on_snapshot_ready(session.snapshot)

    def _on_snapshot_ready(self, snapshot: Snapshot) -> None:
        scene = self._session.scene
        complete = snapshot.cached_recognizer or scene.shelf.is_empty
        if self.frames and self._on_frame and snapshot.scene == scene and complete:
            self._timer.start(0)  # after every panel has received the snapshot

    def _stop_if_drawing_replaced(self) -> None:
        if self.frames and self._session.scene.drawing != self.frames[self.frame_index].drawing:
            self.stop_replay()

    def _advance_frame(self) -> None:
        if self._on_frame:
            self._on_frame(self.frames[self.frame_index])
        if self.frame_index + 1 == len(self.frames):
            self.stop_replay(finished=True)
        else:
            self.frame_index += 1
            self._show_frame()
