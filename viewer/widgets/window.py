"""The window frame, and the services that it offers to features."""

from collections.abc import Callable
from functools import cached_property, partial

from PyQt6.QtCore import Qt, QTimer, pyqtSignal
from PyQt6.QtGui import QCloseEvent, QPaintEvent
from PyQt6.QtWidgets import QMainWindow, QStackedWidget, QStatusBar, QTabBar, QWidget

from contourmap.viewer.model.scene import Scene
from contourmap.viewer.model.tabs import Tab
from contourmap.viewer.session.commands import CommandId, CommandRegistry
from contourmap.viewer.session.replay import Replay
from contourmap.viewer.session.session import Session
from contourmap.viewer.widgets.controls import PANEL_SPACING, CaptionLabel, create_row_layout
from contourmap.viewer.widgets.draw_area import DrawArea
from contourmap.viewer.widgets.style import apply_theme, get_system_theme
lazy from contourmap.viewer.widgets.exporter import Exporter


class HostWindow(QMainWindow):
    """Holds the session, the commands and the tabs. `app.main_window` adds the features."""

    first_painted = pyqtSignal()
    presenting_changed = pyqtSignal()

    draw: DrawArea

    def __init__(self, scene: Scene) -> None:
        super().__init__()
        self.session = session = Session(scene, get_system_theme(), self)
        apply_theme(self, session.theme)
        session.theme_changed.connect(partial(apply_theme, self))
        self.commands = CommandRegistry(self)
        self.replay = Replay(session)
        self.is_presenting = False
        self.status_label, self.status_bar = CaptionLabel(), QStatusBar()
        self.status_bar.setSizeGripEnabled(False)
        self.status_bar.setContentsMargins(PANEL_SPACING, 0, PANEL_SPACING, 0)
        self.status_bar.setMinimumHeight(26)
        self.status_bar.addWidget(self.status_label, 1)
        self.setStatusBar(self.status_bar)
        self.tab_bar, self.tab_stack = QTabBar(), QStackedWidget()
        self.header, self.header_layout = QWidget(), create_row_layout(self.tab_bar, None)
        self.header.setLayout(self.header_layout)
        self.body = create_row_layout(self.tab_stack, spacing=PANEL_SPACING)
        """The layout of the tabs, into which a feature may insert a side panel."""
        self.body.setStretchFactor(self.tab_stack, 1)
        self._tab_factories: dict[Tab, Callable[[], QWidget]] = {}
        self._tabs: dict[Tab, QWidget] = {}
        self._was_painted = False
        self.tab_bar.setDrawBase(False)
        self.tab_bar.setUsesScrollButtons(False)
        self.tab_bar.currentChanged.connect(lambda: self.show_tab(self.current_tab))

    @cached_property
    def exporter(self) -> Exporter:
        return Exporter(self, self.session, self.show_status)

    @property
    def current_tab(self) -> Tab:
        return list(self._tab_factories)[self.tab_bar.currentIndex()]

    def add_tab(self, tab: Tab, create_widget: Callable[[], QWidget]) -> None:
        """Add a tab whose widget is created when it is first needed."""
        self._tab_factories[tab] = create_widget
        self.commands.add_command(
            "View/Go to", tab.value, partial(self.show_tab, tab), f"Ctrl+{len(self._tab_factories)}"
        )
        self.tab_bar.addTab(tab.value)

    def get_tab(self, tab: Tab) -> QWidget:
        if tab not in self._tabs:
            self._tabs[tab] = self._tab_factories[tab]()
            self.tab_stack.addWidget(self._tabs[tab])
        return self._tabs[tab]

    def show_tab(self, tab: Tab) -> None:
        self.tab_stack.setCurrentWidget(self.get_tab(tab))
        self.tab_bar.setCurrentIndex(list(self._tab_factories).index(tab))

    def close_settings(self) -> None:
        """Close the Settings drawer, since a small screen fits only one side panel."""
        if self.commands[CommandId.SETTINGS].isChecked():
            self.commands[CommandId.SETTINGS].trigger()

    def show_status(self, text: str) -> None:
        """Show `text` in the status bar until the scene next changes."""

        def clear_status() -> None:
            if self.status_label.text() == text:
                self.status_label.clear()

        self.status_label.setText(text)
        self.session.scene_changed.connect(clear_status, Qt.ConnectionType.SingleShotConnection)

    def paintEvent(self, event: QPaintEvent | None) -> None:
        if not self._was_painted:
            self._was_painted = True
            QTimer.singleShot(0, self.first_painted)

    def closeEvent(self, event: QCloseEvent | None) -> None:
        self.session.tasks.shut_down()
        super().closeEvent(event)
