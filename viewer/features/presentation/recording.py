"""Recording of a widget during a replay, as a GIF."""

from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from PyQt6.QtCore import QObject, QSize, Qt, QTimer
from PyQt6.QtGui import QImage
from PyQt6.QtWidgets import QWidget
lazy from pyqtgraph.functions import ndarray_from_qimage

from contourmap.core.arrays import Array
from contourmap.core.errors import InputError
from contourmap.core.io.gif import write_gif
from contourmap.core.io.outputs import check_output_path
from contourmap.core.progress import ProgressCallback, ignore_progress
from contourmap.viewer.model.tabs import Tab
from contourmap.viewer.session.replay import ReplayFrame
from contourmap.viewer.session.tasks import Policy
from contourmap.viewer.widgets.controls import create_save_dialog
from contourmap.viewer.widgets.window import HostWindow

GIF_FRAMES_PER_SECOND = 10

MAX_GIF_WIDTH_PX = 1280

FINAL_FRAME_SECONDS = 2.5
"""The finished drawing is stored as the first frame, so that it is the GIF's preview."""


@dataclass
class Recording:
    widget: QWidget
    max_width: int = MAX_GIF_WIDTH_PX
    frames: list[Array] = field(default_factory=list)
    """Each (h, w, 3), at the size of the first."""
    seconds: list[float] = field(default_factory=list)

    def capture_frame(self, replay_frame: ReplayFrame) -> None:

        size = QSize(*self.frames[0].shape[1::-1]) if self.frames else self.widget.size()
        size *= min(1, self.max_width / size.width())
        frame = self.widget.grab().toImage()
        frame = frame.scaled(size, transformMode=Qt.TransformationMode.SmoothTransformation)
        frame.convertTo(QImage.Format.Format_RGB888)
        self.frames.append(ndarray_from_qimage(frame).copy())
        self.seconds.append(replay_frame.seconds)

    def save_gif(self, path: str | Path, progress: ProgressCallback = ignore_progress) -> None:
        """Write the GIF. Any thread may call this."""
        frames, seconds = (
            [self.frames[-1], *self.frames[:-1]],
            [FINAL_FRAME_SECONDS, *self.seconds[:-1]],
        )
        write_gif(path, frames, seconds, progress, force=True)  # the dialog has already asked


class ReplayRecorder(QObject):
    def __init__(self, window: HostWindow) -> None:
        super().__init__(window)
        self._window, self._replay, self._queue = (
            window,
            window.replay,
            window.session.tasks.create_queue(Policy.QUEUE),
        )
        self._active_recording: tuple[Recording, str] | None = None
        window.replay.ended.connect(self._save_recording)

    def show_save_dialog(self) -> None:
        def schedule_recording(path: str) -> None:
            QTimer.singleShot(0, partial(self.start_recording, path))  # once the dialog has gone

        create_save_dialog(
            self._window, "Save replay as GIF", "GIF", ".gif", "replay.gif", schedule_recording
        ).open()

    def start_recording(self, path: str) -> None:
        """Record the Draw tab in its current layout, and then write `path` in the background."""

        try:
            check_output_path(path, [".gif"], self._window.session.opened_paths, force=True)
        except InputError as error:
            self._window.session.report_error(error)
            return
        self._window.show_tab(Tab.DRAW)
        recording = Recording(self._window.draw)
        self._replay.start_replay(partial(self._capture_frame, recording), GIF_FRAMES_PER_SECOND)
        self._active_recording = (recording, path) if self._replay.frames else None

    def _capture_frame(self, recording: Recording, replay_frame: ReplayFrame) -> None:
        recording.capture_frame(replay_frame)
        progress_text = f"{len(recording.frames)} of {len(self._replay.frames)}"
        self._window.status_label.setText(f"Recording frame {progress_text}; any key cancels")

    def _save_recording(self, finished: bool) -> None:
        active, self._active_recording, status = (
            self._active_recording,
            None,
            self._window.status_label,
        )
        if not active:
            return
        recording, path = active
        status.setText("" if finished else "The replay was stopped, so no GIF was saved")
        if finished:
            self._queue.submit_task(
                partial(recording.save_gif, path),
                lambda _: self._window.show_status(f"Saved {path}"),
                "Saving the GIF",
            )
