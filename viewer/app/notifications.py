"""Non-modal feedback: the error banner, and the progress indicator."""

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QFrame, QProgressBar, QPushButton, QWidget

from contourmap.viewer.session.session import Session
from contourmap.viewer.session.tasks import TaskQueue, create_single_shot_timer
from contourmap.viewer.widgets.controls import create_label, create_row_layout

MAX_MESSAGE_LENGTH = 600

PROGRESS_DELAY_MS = 250
"""A task that ends sooner shows no progress, which would only flicker."""


class ErrorBanner(QFrame):
    """A message that stays until it is dismissed."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.setObjectName("banner")
        self.message_label = create_label(wrap=True)
        self.message_label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        dismiss = QPushButton("Dismiss")
        dismiss.clicked.connect(self.hide)
        layout = create_row_layout(self.message_label, dismiss)
        layout.setStretch(0, 1)
        layout.setContentsMargins(12, 5, 6, 5)
        self.setLayout(layout)
        self.hide()
        session.error_reported.connect(self._show_message)

    def dismiss_message(self, message: str) -> None:
        """Hide the banner if it shows `message`. Any other message may be unread."""
        if message[:MAX_MESSAGE_LENGTH] == self.message_label.text()[:MAX_MESSAGE_LENGTH]:
            self.hide()

    def _show_message(self, message: str) -> None:
        self.message_label.setText(
            message if len(message) <= MAX_MESSAGE_LENGTH else f"{message[:MAX_MESSAGE_LENGTH]}…"
        )
        self.show()


class ProgressIndicator(QWidget):
    """The progress of the newest background work, and a button that cancels it."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._title, self._bar = create_label(style="caption"), QProgressBar()
        self._bar.setTextVisible(False)
        self._bar.setFixedWidth(140)
        self.cancel_button = QPushButton("Cancel")
        self.cancel_button.setStyleSheet("padding: 0 8px")
        self.cancel_button.clicked.connect(self.cancel_tasks)
        self.setLayout(create_row_layout(self._title, self._bar, self.cancel_button))
        self._progress_by_queue: dict[TaskQueue, tuple[str, float]] = {}
        self._timer = create_single_shot_timer(
            self, lambda: self.setVisible(bool(self._progress_by_queue))
        )
        self._update_timer = create_single_shot_timer(self, self._update_display)
        """Updates are deferred, since the bar repaints synchronously while the caller may be
        mid-change.
        """
        self.hide()
        session.tasks.progress_changed.connect(self._record_progress)
        session.tasks.queue_finished.connect(self._remove_queue)

    def cancel_tasks(self) -> None:
        for queue in list(self._progress_by_queue):
            queue.cancel_tasks()

    def _record_progress(self, queue: TaskQueue, title: str, fraction: float) -> None:
        if not self._progress_by_queue:
            self._timer.start(PROGRESS_DELAY_MS)
        self._progress_by_queue[queue] = title, fraction
        self._update_timer.start(0)

    def _remove_queue(self, queue: TaskQueue) -> None:
        if self._progress_by_queue.pop(queue, None):
            self._update_timer.start(0)

    def _update_display(self) -> None:
        if not self._progress_by_queue:
            self._timer.stop()
            self.hide()
            return
        title, fraction = list(self._progress_by_queue.values())[-1]
        self._title.setText(f"{title}…")
        self._bar.setValue(round(100 * fraction))
