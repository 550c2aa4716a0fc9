"""The "Looks like" strip under the canvas, and the command that opens the ranked list."""

from PyQt6.QtCore import Qt, pyqtSignal
from PyQt6.QtGui import QColor, QGuiApplication, QPainter, QPaintEvent, QResizeEvent
from PyQt6.QtWidgets import QWidget

from contourmap.viewer.features.search.model import STRIP_MATCH_COUNT, SearchModel
from contourmap.viewer.features.search.tiles import StripTiles
from contourmap.viewer.model.label_text import quote_label
from contourmap.viewer.model.tabs import Tab
from contourmap.viewer.session.commands import create_command_button
from contourmap.viewer.widgets.controls import create_label, create_row_layout
from contourmap.viewer.widgets.glyph_grid import GlyphGrid
from contourmap.viewer.widgets.window import HostWindow
lazy from contourmap.viewer.features.search.panel import SearchPanel

PANEL_ID = "search"
TILE_SIZE = (30, 28)


class _StripGrid(GlyphGrid):
    resized = pyqtSignal()

    def paintEvent(self, event: QPaintEvent | None) -> None:
        with QPainter(self.area) as painter:
            painter.fillRect(self.area.rect(), QColor(self._session.theme.panel))
        super().paintEvent(event)

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        super().resizeEvent(event)
        self.resized.emit()


class SearchFeature:
    """It indexes no fonts until `model.start_indexing` is called or the list is opened."""

    def __init__(self, window: HostWindow) -> None:
        self._window, session = window, window.session
        self._was_pinned = False
        self.model = model = SearchModel(session)
        tip = "Rank the Unicode characters that the drawing resembles"
        action = window.commands.add_command(
            "View", "Search Unicode for the drawing", self._toggle_list, "U", tip=tip
        )
        self.grid = _StripGrid(
            session, "Looks like", TILE_SIZE, StripTiles(model), is_single_row=True
        )
        self.grid.is_activated_by_click = True
        self.grid.area.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.grid.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.grid.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.grid.item_activated.connect(self._copy_match)
        self.grid.selection_requested.connect(self.grid.set_selection)
        label = create_label("Looks like", "caption")
        label.setToolTip("The nearest characters in the installed fonts. Click one to copy it.")
        layout = create_row_layout(label, self.grid, create_command_button(action, "More"))
        layout.setStretch(1, 1)
        self.strip = QWidget()
        self.strip.setLayout(layout)
        window.draw.canvas_panel.column_layout.insertWidget(2, self.strip)
        window.draw.add_panel_factory(
            PANEL_ID, lambda: SearchPanel(model, self.copy_text, self._toggle_list)
        )
        model.result_changed.connect(self._update_strip)
        self.grid.resized.connect(self._update_strip)
        session.theme_changed.connect(self._update_strip)
        session.scene_changed.connect(self._update_visibility)
        self._update_strip()

    @property
    def is_list_open(self) -> bool:
        return PANEL_ID in self._window.draw.visible_panel_ids

    def copy_text(self, text: str) -> None:
        if clipboard := QGuiApplication.clipboard():
            clipboard.setText(text)
            self._window.show_status(f"Copied {quote_label(text)}")

    def _copy_match(self, item: int) -> None:
        match = self.model.result.matches[item]
        self.copy_text(match.character)
        self._window.show_status(f"Copied {match.character}  {match.code_point} {match.name}")
        self.model.select_character(match.character)

    def _toggle_list(self) -> None:
        window = self._window
        if window.session.has_temporary_scene:
            window.show_status("Search is not available during a lesson")
        elif self.is_list_open and window.current_tab is Tab.DRAW:
            window.draw.show_panels(None)
        else:
            self.model.start_indexing()
            window.show_tab(Tab.DRAW)
            window.session.set_expanded_stage(None)
            window.draw.show_panels(["canvas", PANEL_ID])

    def _update_strip(self) -> None:
        tile_width, tile_height = map(self._window.session.theme.scale_px, TILE_SIZE)
        count = min(STRIP_MATCH_COUNT, self.grid.area.width() // tile_width)
        self.grid.setFixedHeight(tile_height)
        self.grid.set_items(range(len(self.model.result.matches))[:count], self.model.placeholder)
        self.grid.set_selection([])

    def _update_visibility(self) -> None:
        """Hide the strip during a lesson, whose answers it could reveal."""
        session = self._window.session
        self.strip.setHidden(session.has_temporary_scene)
        is_pinned, was_pinned = bool(session.scene.pin), self._was_pinned
        self._was_pinned = is_pinned
        if self.is_list_open and is_pinned and not was_pinned:  # the inspector takes its space
            self._window.draw.show_panels(None)
