"""The speaker notes: a second window with the prose, the next step and a timer."""

from functools import partial

from PyQt6.QtCore import QElapsedTimer, QSize, Qt, QTimer
from PyQt6.QtGui import QGuiApplication, QHideEvent, QKeySequence, QShortcut, QShowEvent
from PyQt6.QtWidgets import QFrame, QVBoxLayout

from contourmap.viewer.features.lessons.step_text import LessonTextView
from contourmap.viewer.session.commands import CommandId
from contourmap.viewer.widgets.controls import create_button, create_label, create_row_layout
from contourmap.viewer.widgets.window import HostWindow

DEFAULT_SIZE = QSize(720, 560)
TIMER_INTERVAL_MS = 500
STEP_KEYS = {"Right": 1, "PgDown": 1, "Left": -1, "PgUp": -1}


class SpeakerNotesWindow(QFrame):
    def __init__(self, window: HostWindow) -> None:
        super().__init__(window, Qt.WindowType.Window)
        self.setObjectName("card")
        self.setWindowTitle("Speaker notes")
        self.setAttribute(Qt.WidgetAttribute.WA_ShowWithoutActivating)
        self.resize(DEFAULT_SIZE)
        self._window, session = window, window.session
        self._clock, self._timer = QElapsedTimer(), QTimer(self)
        self._timer.timeout.connect(self._update_time)
        self.text_view = LessonTextView(session.theme, is_for_speaker=True)
        self.text_view.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.time_label, self.step_label = create_label(style="title"), create_label(style="title")
        self.next_label = create_label(wrap=True)
        reset_button = create_button("Reset", self.restart_timer, "Restart the timer")
        column = QVBoxLayout(self)
        column.setContentsMargins(18, 14, 18, 14)
        column.addLayout(create_row_layout(self.step_label, None, self.time_label, reset_button))
        column.addWidget(self.text_view, 1)
        footer = create_row_layout(
            self.next_label,
            create_button("Back", partial(session.step_requested.emit, -1)),
            create_button("Next", partial(session.step_requested.emit, 1)),
        )
        footer.setStretch(0, 1)
        column.addLayout(footer)
        # A presentation remote sends its keys to whichever window is active.
        for key, offset in STEP_KEYS.items():
            QShortcut(QKeySequence(key), self).activated.connect(
                partial(session.step_requested.emit, offset)
            )
        for command_id in (
            CommandId.NEXT_STEP,
            CommandId.PREVIOUS_STEP,
            CommandId.PLAY_FIGURE,
            CommandId.SPEAKER_NOTES,
        ):
            self.addAction(window.commands[command_id])
        session.theme_changed.connect(self.text_view.set_theme)
        self.restart_timer()

    def restart_timer(self) -> None:
        self._clock.start()
        self._update_time()

    def move_to_other_screen(self) -> bool:
        """Centre the window on a screen without the main window. Returns False if there is none."""
        for screen in QGuiApplication.screens():
            if screen is not self._window.screen():
                self.setScreen(screen)
                self.move(screen.availableGeometry().center() - self.rect().center())
                return True
        return False

    def _update_time(self) -> None:
        minutes, seconds = divmod(self._clock.elapsed() // 1000, 60)
        self.time_label.setText(f"{minutes}:{seconds:02}")

    def showEvent(self, event: QShowEvent | None) -> None:
        self._update_time()
        self._timer.start(TIMER_INTERVAL_MS)

    def hideEvent(self, event: QHideEvent | None) -> None:
        self._timer.stop()
