"""The commands for presenting, enlarging, stepping and replaying."""

from functools import cached_property, partial

from PyQt6.QtCore import QEvent, QObject, Qt
from PyQt6.QtGui import QKeyEvent, QKeySequence, QShortcut

from contourmap.viewer.features.presentation.enlarge import PanelEnlarger
from contourmap.viewer.features.presentation.presenter_mode import PresenterMode
from contourmap.viewer.model.tabs import Tab
from contourmap.viewer.widgets.window import HostWindow
lazy from contourmap.viewer.features.presentation.recording import ReplayRecorder

PAGE_KEY_STEPS: dict[int, int] = {Qt.Key.Key_PageUp: -1, Qt.Key.Key_PageDown: 1}
KEY_STEPS: dict[int, int] = {Qt.Key.Key_Left: -1, Qt.Key.Key_Right: 1, **PAGE_KEY_STEPS}


class PresentationFeature(QObject):
    def __init__(self, window: HostWindow) -> None:
        super().__init__(window)
        self._window, session = window, window.session
        self.presenter_mode, self.enlarger = PresenterMode(window), PanelEnlarger(window)
        self._add_commands()
        self._escape = self._create_shortcut(Qt.Key.Key_Escape)
        self._escape.activated.connect(self._handle_escape)
        self._step_shortcuts = {key: self._create_shortcut(key) for key in KEY_STEPS}
        for key, shortcut in self._step_shortcuts.items():
            shortcut.activated.connect(partial(session.step_requested.emit, KEY_STEPS[key]))
        window.installEventFilter(self)
        for signal in (window.presenting_changed, self.enlarger.changed, session.scene_changed):
            signal.connect(self._update_actions)
        self._update_actions()

    @cached_property
    def recorder(self) -> ReplayRecorder:

        return ReplayRecorder(self._window)

    def _add_commands(self) -> None:
        commands, mode = self._window.commands, self.presenter_mode
        commands.get_menu("View").addSeparator()
        self._present_action = commands.add_toggle(
            "View",
            "Present",
            lambda is_checked: mode.start_presenting() if is_checked else mode.stop_presenting(),
            "F5",
            "F11",
        )
        self._enlarge_action = commands.add_toggle(
            "View", "Enlarge a panel", lambda _: self._toggle_enlargement(), "F"
        )
        commands.add_command(
            "View", "Enlarge the next panel", self.enlarger.enlarge_next, "Shift+F"
        )
        self._replay_actions = (
            commands.add_command("View", "Replay the drawing", self._start_replay, "R"),
            commands.add_command(
                "File", "Save replay as GIF…", lambda: self.recorder.show_save_dialog()
            ),
        )

    def _create_shortcut(self, key: int) -> QShortcut:
        return QShortcut(QKeySequence(key), self._window)

    def _update_actions(self) -> None:
        session, is_presenting = self._window.session, self._window.is_presenting
        self._present_action.setChecked(is_presenting)
        self._enlarge_action.setChecked(self.enlarger.enlarged_panel is not None)
        self._escape.setEnabled(is_presenting or self.enlarger.enlarged_panel is not None)
        # A presentation remote must work whichever control has the focus.
        for key, shortcut in self._step_shortcuts.items():
            shortcut.setEnabled(
                is_presenting or (session.has_temporary_scene and key in PAGE_KEY_STEPS)
            )
        for action in self._replay_actions:
            action.setEnabled(bool(session.scene.drawing.strokes))

    def eventFilter(self, watched: QObject | None, event: QEvent | None) -> bool:
        """Outside presenter mode, step only on keys that no panel has accepted."""
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress:
            step = KEY_STEPS.get(event.key())
            if step and not event.modifiers() & ~Qt.KeyboardModifier.KeypadModifier:
                self._window.session.step_requested.emit(step)
                return True
        return False

    def _toggle_enlargement(self) -> None:
        self.enlarger.toggle_panel()
        self._update_actions()

    def _handle_escape(self) -> None:
        if self.enlarger.enlarged_panel is not None:
            self.enlarger.restore_layout()
        else:
            self.presenter_mode.stop_presenting()

    def _start_replay(self) -> None:
        self._window.show_tab(Tab.DRAW)
        self._window.replay.start_replay()
