"""The command registry, from which the menus, shortcuts, buttons and shortcut list are built."""

from collections.abc import Callable
from enum import Enum, auto

from PyQt6.QtCore import Qt
from PyQt6.QtGui import QAction, QKeySequence
from PyQt6.QtWidgets import QCheckBox, QMainWindow, QMenu, QMenuBar, QToolButton

MENUS = (
    "&File",
    "&Edit",
    "&View",
    "&Code",
    "&Library",
    "E&xplore",
    "Ex&amples",
    "Le&ssons",
    "&Help",
)

Key = str | QKeySequence.StandardKey


class CommandId(Enum):
    """The ids of the commands that are used outside the code that registers them."""

    OPEN = auto()
    SAVE_WORKSPACE = auto()
    SAVE_LIBRARY = auto()
    PEN = auto()
    ERASER = auto()
    SETTINGS = auto()
    TEACH = auto()
    ADJUST_IMAGE = auto()
    INVERT_IMAGE = auto()
    ROTATE_IMAGE = auto()
    TRANSPOSE_IMAGE = auto()
    SPLIT_IMAGE = auto()
    SHOW_INTENSITIES = auto()
    RESET_IMAGE = auto()
    COPY_TEXT = auto()
    CLOSE_IMAGE = auto()
    SORT_BY_SIMILARITY = auto()
    OPEN_IN_DRAW = auto()
    MAP_SELECTION = auto()
    NEXT_STEP = auto()
    PREVIOUS_STEP = auto()
    RESTART_STEP = auto()
    PLAY_FIGURE = auto()
    SHOW_ANSWERS = auto()
    LEAVE_LESSON = auto()
    SPEAKER_NOTES = auto()
    EXPORT_SLIDES = auto()
    EXPORT_HANDOUT = auto()


class CommandRegistry:
    def __init__(self, window: QMainWindow) -> None:
        self._window = window
        bar = QMenuBar(window)
        window.setMenuBar(bar)
        self._menus = {title.replace("&", ""): QMenu(title, bar) for title in MENUS}
        for menu in self._menus.values():
            bar.addMenu(menu)
        self._actions: list[QAction] = []
        self._actions_by_id: dict[CommandId, QAction] = {}

    def __getitem__(self, command_id: CommandId) -> QAction:
        return self._actions_by_id[command_id]

    def get_menu(self, path: str) -> QMenu:
        """Return a menu by title, or a submenu by a path such as ``View/Theme``, creating it."""
        if path not in self._menus:
            parent, title = path.rsplit("/", 1)
            self._menus[path] = QMenu(title, self.get_menu(parent))
            self.get_menu(parent).addMenu(self._menus[path])
        return self._menus[path]

    def add_command(
        self,
        menu: str,
        text: str,
        callback: Callable[[], object],
        *keys: Key,
        tip: str = "",
        id: CommandId | None = None,
    ) -> QAction:
        """Add an action with the shortcuts `keys` to the menu at the path `menu`."""
        action = QAction(text, self._window)
        action.setShortcuts([sequence for key in keys for sequence in _get_key_sequences(key)])
        shortcut = action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
        action.setToolTip(f"{tip or text.rstrip('…')} ({shortcut})" if shortcut else tip)
        action.triggered.connect(lambda: callback())
        self.get_menu(menu).addAction(action)
        self._window.addAction(action)  # so that the shortcut works while the menu bar is hidden
        self._actions.append(action)
        if id:
            self._actions_by_id[id] = action
        return action

    def add_toggle(
        self,
        menu: str,
        text: str,
        on_toggled: Callable[[bool], object],
        *keys: Key,
        tip: str = "",
        id: CommandId | None = None,
    ) -> QAction:
        """Add a checkable action. User input calls `on_toggled`, and `setChecked` does not."""
        action = self.add_command(
            menu, text, lambda: on_toggled(action.isChecked()), *keys, tip=tip, id=id
        )
        action.setCheckable(True)
        return action

    def list_shortcuts(self) -> list[tuple[str, str]]:
        """Return the text and the shortcuts of each command that has any."""
        return [
            (action.text().rstrip("…"), ", ".join(keys[:2]))
            for action in self._actions
            if (keys := _format_shortcuts(action))
        ]


def _format_shortcuts(action: QAction) -> list[str]:
    """Return the shortcuts as native text, without rare keys such as F14 that Qt also binds."""
    return [
        keys.toString(QKeySequence.SequenceFormat.NativeText)
        for keys in action.shortcuts()
        if keys[0].key().value <= Qt.Key.Key_F12.value
    ]


def _get_key_sequences(key: Key) -> list[QKeySequence]:
    return [QKeySequence(key)] if isinstance(key, str) else QKeySequence.keyBindings(key)


def create_command_button(
    action: QAction, text: str | None = None, *, prominent: bool = False
) -> QToolButton:
    """Return a button for `action`, optionally with a shorter `text` than its menu entry."""
    if text:
        action.setIconText(text)
    button = QToolButton()
    button.setDefaultAction(action)
    button.setProperty("prominent", prominent)
    return button


def create_command_checkbox(action: QAction, text: str) -> QCheckBox:
    """Return a checkbox that mirrors the checkable `action`."""
    checkbox = QCheckBox(text)
    checkbox.setChecked(action.isChecked())
    checkbox.setToolTip(action.toolTip())
    checkbox.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    checkbox.clicked.connect(action.trigger)
    action.toggled.connect(checkbox.setChecked)
    return checkbox
