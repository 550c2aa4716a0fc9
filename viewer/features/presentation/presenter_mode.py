"""Presenter mode: the window in full screen, scaled for a projector."""

from PyQt6.QtCore import QObject, QSize, Qt
from PyQt6.QtWidgets import QPushButton, QWidget

from contourmap.viewer.model.theme import DARK_THEME, LIGHT_THEME, Theme
from contourmap.viewer.session.commands import CommandId
from contourmap.viewer.session.tasks import create_single_shot_timer
from contourmap.viewer.widgets.controls import create_label, create_row_layout
from contourmap.viewer.widgets.window import HostWindow

BASE_SCREEN_SIZE = QSize(1024, 576)
"""The size that the window needs at a scale of 1, without its menus and tabs."""

MIN_SCALE = 1.05


def compute_presentation_scale(screen: QSize) -> float:
    """Return the theme scale for `screen`: 1.25 at 1280 × 720, and 1.875 at 1920 × 1080."""
    ratios = screen.width() / BASE_SCREEN_SIZE.width(), screen.height() / BASE_SCREEN_SIZE.height()
    return max(min(ratios), MIN_SCALE)


class PresenterMode(QObject):
    def __init__(self, window: HostWindow) -> None:
        super().__init__(window)
        self._window = window
        self._hidden: list[QWidget] = []
        self._repaint_timer = create_single_shot_timer(self, lambda: window.setUpdatesEnabled(True))
        self._was_settings_open = False
        self._previous_window_state = Qt.WindowState.WindowNoState
        self.stop_button = QPushButton("Stop presenting (Esc)")
        self.stop_button.setStyleSheet("padding: 0 8px")
        self.stop_button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.stop_button.clicked.connect(self.stop_presenting)
        self._hints = QWidget()
        keys = create_label("O notes  ·  F enlarge  ·  I inspect  ·  R replay  ", "caption")
        self._hints.setLayout(create_row_layout(keys, self.stop_button))
        bar = window.status_bar
        bar.addPermanentWidget(self._hints)
        self._bar_height = bar.minimumHeight()
        self._hints.hide()

    def start_presenting(self) -> None:
        window = self._window
        if self._window.is_presenting or not (screen := window.screen()):
            return
        self._window.is_presenting = True
        self._previous_window_state = window.windowState()
        window.draw.canvas_panel.set_compact("presenter", window.is_presenting)
        self._was_settings_open = window.commands[CommandId.SETTINGS].isChecked()
        window.close_settings()
        chrome = [window.menuBar(), window.header]
        self._hidden = [item for item in chrome if item and not item.isHidden()]
        for widget in self._hidden:
            widget.hide()
        self._hints.show()
        window.showFullScreen()
        self.fit_to_screen(screen.size())
        window.setFocus()
        window.presenting_changed.emit()

    def fit_to_screen(self, screen: QSize) -> None:
        self._apply_theme(
            self._get_base_theme().with_presentation_scale(compute_presentation_scale(screen)),
            top_margin=6,
        )

    def _get_base_theme(self) -> Theme:
        return DARK_THEME if self._window.session.theme.is_dark else LIGHT_THEME

    def _apply_theme(self, theme: Theme, top_margin: int) -> None:
        window = self._window
        # Restyling and repainting run in separate event-loop iterations, to stay responsive.
        window.setUpdatesEnabled(False)
        window.session.set_theme(theme)
        self._repaint_timer.start(1)
        if (center := window.centralWidget()) and (bar := window.statusBar()):
            center.setContentsMargins(0, round(top_margin * theme.scale), 0, 0)
            bar.setMinimumHeight(round(self._bar_height * theme.scale))

    def stop_presenting(self) -> None:
        if not self._window.is_presenting:
            return
        window = self._window
        window.is_presenting = False
        self._apply_theme(self._get_base_theme(), top_margin=0)
        self._hints.hide()
        window.draw.canvas_panel.set_compact("presenter", window.is_presenting)
        for widget in self._hidden:
            widget.show()
        if self._was_settings_open and not window.commands[CommandId.SETTINGS].isChecked():
            window.commands[CommandId.SETTINGS].trigger()
        window.setWindowState(self._previous_window_state)
        window.presenting_changed.emit()
