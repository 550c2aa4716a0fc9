"""The main window: the frame with every feature wired into it."""

from PyQt6.QtCore import QSize
from PyQt6.QtGui import QDragEnterEvent, QDropEvent
from PyQt6.QtWidgets import QPushButton, QVBoxLayout, QWidget

from contourmap.viewer.app.help_menu import HelpMenu
from contourmap.viewer.app.notifications import ErrorBanner, ProgressIndicator
from contourmap.viewer.app.settings_panel import QuickSettings, SettingsPanel
from contourmap.viewer.app.theme_menu import ThemeMenu
from contourmap.viewer.features.draw.feature import DrawTab
from contourmap.viewer.features.explore.feature import ExploreFeature
from contourmap.viewer.features.files.export_commands import ExportCommands
from contourmap.viewer.features.files.image_commands import ImageCommands
from contourmap.viewer.features.files.opener import FileOpener
from contourmap.viewer.features.files.persistence import PersistenceController
from contourmap.viewer.features.inspector.feature import InspectorController
from contourmap.viewer.features.lessons.feature import LessonsFeature
from contourmap.viewer.features.library.feature import LibraryFeature
from contourmap.viewer.features.presentation.feature import PresentationFeature
from contourmap.viewer.features.search.feature import SearchFeature
from contourmap.viewer.features.shape_space.feature import ShapeSpaceFeature
from contourmap.viewer.model.scene import Scene
from contourmap.viewer.model.strokes import create_example_drawing
from contourmap.viewer.model.tabs import Tab
from contourmap.viewer.session.commands import CommandId, create_command_button
from contourmap.viewer.widgets.controls import PANEL_SPACING, DrawerLayoutItem, create_row_layout
from contourmap.viewer.widgets.window import HostWindow

DEFAULT_SIZE = QSize(1280, 720)
DECORATION_SIZE = QSize(16, 48)
"""An estimate of the borders and title bar, whose size is unknown until the window is shown."""


class MainWindow(HostWindow):
    """It computes nothing until `session.start_computing` is called."""

    draw: DrawTab

    def __init__(self, scene: Scene | None = None) -> None:
        super().__init__(scene or Scene(create_example_drawing()))
        session, commands = self.session, self.commands
        self.setWindowTitle("Contourmap")
        self.setAcceptDrops(True)
        self.resize(DEFAULT_SIZE)
        self.opener = FileOpener(self, session, commands)
        self.quick_settings = QuickSettings(session, commands)
        self.draw = DrawTab(session, commands)
        self.settings_panel = SettingsPanel(session, commands)
        self.error_banner, self.progress_indicator = (
            ErrorBanner(session),
            ProgressIndicator(session),
        )
        self.status_bar.addPermanentWidget(self.progress_indicator)
        self.opener.message_outdated.connect(self.error_banner.dismiss_message)
        commands.add_toggle(
            "Code", "Settings", self.settings_panel.setVisible, "Ctrl+,", id=CommandId.SETTINGS
        )
        self.theme_menu = ThemeMenu(self)
        self.help_menu = HelpMenu(self)
        self.add_tab(Tab.DRAW, lambda: self.draw)
        self.persistence = PersistenceController(self)
        self.header_layout.addWidget(self.quick_settings)
        self.library_feature = LibraryFeature(self)
        self.image_commands = ImageCommands(self, self.opener)
        self.export_commands = ExportCommands(self, self.opener)
        self.search_feature = SearchFeature(self)
        self.explore_feature = ExploreFeature(self)
        self.shape_space_feature = ShapeSpaceFeature(self)
        self.inspector = InspectorController(self)
        self.presentation = PresentationFeature(self)
        self.lessons = LessonsFeature(
            self, lambda: self.explore_feature.tab, lambda: self.shape_space_feature.tab
        )
        self.lessons.message_outdated.connect(self.error_banner.dismiss_message)
        commands.get_menu("File").addSeparator()
        commands.add_command("File", "Quit", self.close, "Ctrl+Q")
        self._create_layout()

    def show_on_screen(self, available_size: QSize) -> None:
        """Show the window, maximised if it would not fit in `available_size`."""
        size = self.size().boundedTo(available_size - DECORATION_SIZE)
        if size == self.size():
            self.show()
        else:
            self.resize(size)  # for when it is restored
            self.showMaximized()

    def _create_layout(self) -> None:
        self.header_layout.addWidget(create_command_button(self.commands[CommandId.SETTINGS]))
        lessons_button = QPushButton("Lessons")
        lessons_button.setObjectName("tab")
        lessons_button.setToolTip("Short guided lessons on how a shape is recognised")
        lessons_button.setMenu(self.commands.get_menu("Lessons"))
        self.header_layout.insertWidget(1, lessons_button)
        row = create_row_layout(self.body, spacing=0)
        row.setStretch(0, 1)
        center = QWidget()
        column = QVBoxLayout(center)
        column.setContentsMargins(PANEL_SPACING, 0, PANEL_SPACING, 0)
        column.setSpacing(6)
        column.addWidget(self.header)
        column.addWidget(self.error_banner)
        column.addLayout(row, 1)
        self.settings_panel.setParent(center)
        self.settings_panel.hide()
        row.addItem(DrawerLayoutItem(self.settings_panel))
        self.setCentralWidget(center)
        self.setFocus()

    def dragEnterEvent(self, event: QDragEnterEvent | None) -> None:
        if event and (data := event.mimeData()) and self.opener.can_open_mime_data(data):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent | None) -> None:
        if event and self.opener.open_mime_data(event.mimeData()):
            event.acceptProposedAction()
