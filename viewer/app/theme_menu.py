"""The theme choice, which is saved for the user and not with any document."""

from functools import partial

from PyQt6.QtCore import QSettings
from PyQt6.QtGui import QActionGroup, QGuiApplication

from contourmap.viewer.model.state_directory import get_state_directory
from contourmap.viewer.model.theme import DARK_THEME, LIGHT_THEME
from contourmap.viewer.widgets.style import get_system_theme
from contourmap.viewer.widgets.window import HostWindow

THEMES = {"Follow the system": None, "Light": LIGHT_THEME, "Dark": DARK_THEME}
"""By the name that the menu shows and that window.ini stores."""


class ThemeMenu(QActionGroup):
    def __init__(self, window: HostWindow) -> None:
        super().__init__(window)
        self._session = window.session
        self._settings = QSettings(
            str(get_state_directory() / "window.ini"), QSettings.Format.IniFormat, self
        )
        saved_name = str(self._settings.value("theme"))
        self._name = saved_name if saved_name in THEMES else next(iter(THEMES))
        for name in THEMES:
            action = window.commands.add_toggle(
                "View/Theme", name, partial(self._select_theme, name)
            )
            action.setChecked(name == self._name)
            self.addAction(action)
        if hints := QGuiApplication.styleHints():
            hints.colorSchemeChanged.connect(self._apply_theme)
        if THEMES[self._name]:
            self._apply_theme()

    def _select_theme(self, name: str, _is_checked: bool) -> None:
        self._name = name
        self._settings.setValue("theme", name)
        self._settings.sync()
        self._apply_theme()

    def _apply_theme(self) -> None:
        theme, scale = THEMES[self._name] or get_system_theme(), self._session.theme.scale
        self._session.set_theme(theme if scale == 1 else theme.with_presentation_scale(scale))
