"""The grid of glyph tiles that every gallery, strip and list of thumbnails uses.

It is a `QTableView`, which costs the same for any number of items. `QListView` lays out each item,
which takes a second for a million.
"""

import math
from collections.abc import Callable, Sequence
from typing import Protocol, cast

import numpy as np
from PyQt6.QtCore import (
    QAbstractTableModel,
    QEvent,
    QModelIndex,
    QPointF,
    QRectF,
    QSize,
    Qt,
    pyqtSignal,
)
from PyQt6.QtGui import QKeyEvent, QKeySequence, QMouseEvent, QPainter, QPaintEvent, QResizeEvent
from PyQt6.QtWidgets import QHeaderView, QScrollBar, QTableView, QWidget

from contourmap.core.arrays import Ink, IntArray
from contourmap.viewer.model.theme import Theme
from contourmap.viewer.rendering.figure import PaintFunction
from contourmap.viewer.rendering.primitives import SMOOTH_RENDER_HINTS, get_pen, make_translucent
from contourmap.viewer.rendering.text import ALIGN_CENTER, ELIDE_MIDDLE, draw_text
from contourmap.viewer.rendering.themed_painter import ThemedPainter
from contourmap.viewer.session.session import Session
from contourmap.viewer.widgets.controls import format_tooltip

_ROOT_INDEX = QModelIndex()


class TileSource(Protocol):
    def create_tile_painters(self, items: Sequence[int]) -> Sequence[PaintFunction]:
        """Return a paint function for each of the visible `items`."""

    def describe_item(self, item: int) -> str:
        """Return the plain text of the item's tooltip and accessible name."""


class _GridModel(QAbstractTableModel):
    """Wraps a sequence of items into rows."""

    def __init__(self, grid: GlyphGrid) -> None:
        super().__init__(grid)
        self._grid, self.row_count, self.column_count = grid, 0, 1

    def set_shape(self, row_count: int, column_count: int) -> None:
        self.beginResetModel()
        self.row_count, self.column_count = row_count, column_count
        self.endResetModel()

    def rowCount(self, parent: QModelIndex = _ROOT_INDEX) -> int:
        return self.row_count

    def columnCount(self, parent: QModelIndex = _ROOT_INDEX) -> int:
        return self.column_count

    def data(self, index: QModelIndex, role: int = Qt.ItemDataRole.DisplayRole) -> object:
        position, roles = index.row() * self.column_count + index.column(), Qt.ItemDataRole
        if role not in (roles.ToolTipRole, roles.AccessibleTextRole) or position >= len(
            self._grid.items
        ):
            return None
        text = self._grid.source.describe_item(int(self._grid.items[position]))
        return format_tooltip(text) if role == roles.ToolTipRole else text


class GlyphGrid(QTableView):
    """Shows integer `items` in reading order, with a list-like selection.

    The owner holds the selection: it receives `selection_requested` and calls `set_selection`.
    `tile_size` is the minimum at a theme scale of 1; tiles stretch to fill whole rows.
    """

    selection_requested = pyqtSignal(list)
    item_activated = pyqtSignal(int)

    def __init__(
        self,
        session: Session,
        name: str,
        tile_size: tuple[int, int],
        source: TileSource,
        *,
        is_single_row: bool = False,
    ) -> None:
        super().__init__()
        self.source = source
        self.items: Sequence[int] | IntArray = ()
        self.selected_items: list[int] = []
        self.hovered_position: int | None = None
        self.get_open_button_rect: Callable[[QRectF], QRectF] | None = None
        """Returns the part of a hovered tile that activates it with a single click."""
        self.is_activated_by_click = False
        self.area = cast(QWidget, self.viewport())
        self._session, self._min_tile_size, self._is_single_row = session, tile_size, is_single_row
        self._placeholder, self._current_position, self._anchor_position = "", 0, 0
        self._tile_size, self._model = QSize(*tile_size), _GridModel(self)
        self._row_header = cast(QHeaderView, self.verticalHeader())
        self._column_header = cast(QHeaderView, self.horizontalHeader())
        self.scroll_bar = cast(
            QScrollBar, self.horizontalScrollBar() if is_single_row else self.verticalScrollBar()
        )
        for header in (self._row_header, self._column_header):
            header.hide()
            header.setMinimumSectionSize(1)
        self.setModel(self._model)
        self.setAccessibleName(name)
        self.setProperty("plain", True)
        self.setMouseTracking(True)
        self.setTabKeyNavigation(False)
        self.setAutoScroll(False)
        self.setSelectionMode(self.SelectionMode.NoSelection)
        self.setVerticalScrollMode(self.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollMode(self.ScrollMode.ScrollPerPixel)
        hide_bar = (
            self.setVerticalScrollBarPolicy if is_single_row else self.setHorizontalScrollBarPolicy
        )
        hide_bar(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        session.theme_changed.connect(self._update_shape)

    def set_items(
        self, items: Sequence[int] | IntArray, placeholder: str = "", *, scroll_to_top: bool = True
    ) -> None:
        """Show `items`, or the `placeholder` text if there are none."""
        self.items, self._placeholder = items, placeholder
        self._update_shape()
        if scroll_to_top:
            self._current_position = 0
            self.scroll_bar.setValue(0)

    def set_selection(self, items: list[int]) -> None:
        """Highlight `items`. Keyboard navigation continues from a single one."""
        self.selected_items = items
        if len(items) == 1:
            for position in np.flatnonzero(np.equal(self.items, items[0])):
                self._anchor_position = self._current_position = int(position)
        self.area.update()

    @property
    def visible_positions(self) -> range:
        """The positions in `items` of the tiles in view."""
        size, offset = self._tile_size, self.scroll_bar.value()
        if self._is_single_row:
            start, stop = offset // size.width(), (offset + self.area.width()) // size.width() + 1
        else:
            first_row, last_row = (
                offset // size.height(),
                (offset + self.area.height() - 5) // size.height(),
            )
            start, stop = (
                first_row * self._model.column_count,
                (last_row + 1) * self._model.column_count,
            )
        return range(start, min(stop, len(self.items)))

    def get_tile_rect(self, position: int) -> QRectF:
        return QRectF(self.visualRect(self._get_model_index(position)))

    def scroll_to_position(self, position: int) -> None:
        self.scrollTo(self._get_model_index(position))

    def paint_figure(self, painter: QPainter, box: QRectF) -> None:
        """Paint the visible tiles without the selection."""
        painter.translate(box.topLeft())
        self._paint_tiles(painter, QRectF(self.area.rect()), is_interactive=False)

    def _get_model_index(self, position: int) -> QModelIndex:
        return self._model.index(*divmod(position, self._model.column_count))

    def _find_position_at(self, point: QPointF) -> int | None:
        index = self.indexAt(point.toPoint())
        position = index.row() * self._model.column_count + index.column()
        return position if index.isValid() and position < len(self.items) else None

    def _update_shape(self) -> None:
        width, height = map(self._session.theme.scale_px, self._min_tile_size)
        column_count = max(1, len(self.items))
        if not self._is_single_row:
            column_count = max(1, self.area.width() // width)
            width = max(1, self.area.width() // column_count)
            height = max(height, self.area.height() // (self.area.height() // height or 1))
        shape = math.ceil(len(self.items) / column_count), column_count
        self._tile_size = QSize(width, height)
        self._column_header.setDefaultSectionSize(width)
        self._row_header.setDefaultSectionSize(height)
        if shape != (self._model.row_count, self._model.column_count):
            offset = self.scroll_bar.value()
            self._model.set_shape(*shape)
            self.updateGeometries()
            self.scroll_bar.setValue(offset)
        self.setShowGrid(False)
        self.area.update()

    def _select_position(self, position: int, modifiers: Qt.KeyboardModifier) -> None:
        item, self._current_position = int(self.items[position]), position
        self.setCurrentIndex(self._get_model_index(position))
        if modifiers & Qt.KeyboardModifier.ShiftModifier:
            first, last = sorted((self._anchor_position, position))
            items = [int(item) for item in self.items[first : last + 1]]
        elif modifiers & Qt.KeyboardModifier.ControlModifier:
            others = [other for other in self.selected_items if other != item]
            items = others if item in self.selected_items else [*others, item]
        else:
            items, self._anchor_position = [item], position
        self.selection_requested.emit(items)

    def _set_hovered_position(self, position: int | None) -> None:
        for changed in {position} ^ {self.hovered_position}:
            if changed is not None:
                self.area.update(self.get_tile_rect(changed).toAlignedRect())
        self.hovered_position = position

    def _paint_tiles(self, painter: QPainter, dirty_rect: QRectF, *, is_interactive: bool) -> None:
        positions, theme = self.visible_positions, self._session.theme
        painter.setRenderHints(SMOOTH_RENDER_HINTS)
        if not len(self.items):
            ThemedPainter(painter, theme).draw_placeholder(
                QRectF(self.area.rect()), self._placeholder
            )
        items = [int(self.items[position]) for position in positions]
        selected = set(self.selected_items) if is_interactive else set()
        for position, item, paint_tile in zip(
            positions, items, self.source.create_tile_painters(items), strict=True
        ):
            if not dirty_rect.intersects(box := self.get_tile_rect(position)):
                continue
            if item in selected:
                painter.setPen(get_pen(theme.accent, 1.5 * theme.scale))
                painter.setBrush(make_translucent(theme.accent, 0.1))
                painter.drawRoundedRect(
                    box.adjusted(1, 1, -1, -1), theme.scale_px(6), theme.scale_px(6)
                )
            paint_tile(painter, box)
            if is_interactive and self.get_open_button_rect and position == self.hovered_position:
                _paint_open_button(painter, self.get_open_button_rect(box), theme)

    def paintEvent(self, event: QPaintEvent | None) -> None:
        """Paint all tiles in one pass, so that the source can request their images together."""
        with QPainter(self.area) as painter:
            self._paint_tiles(
                painter, QRectF(event.rect() if event else self.area.rect()), is_interactive=True
            )

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        super().resizeEvent(event)
        self._update_shape()

    def scrollContentsBy(self, dx: int, dy: int) -> None:
        self.hovered_position = None
        self._session.tasks.throttle_background()
        super().scrollContentsBy(dx, dy)
        self.area.update()

    def leaveEvent(self, event: QEvent | None) -> None:
        self._set_hovered_position(None)

    def mouseMoveEvent(self, event: QMouseEvent | None) -> None:
        if event:
            self._set_hovered_position(self._find_position_at(event.position()))

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        is_left = event and event.button() is Qt.MouseButton.LeftButton
        if event and is_left and (position := self._find_position_at(event.position())) is not None:
            item, box = int(self.items[position]), self.get_tile_rect(position)
            self._select_position(position, event.modifiers())
            button = self.get_open_button_rect(box) if self.get_open_button_rect else QRectF()
            if self.is_activated_by_click or button.contains(event.position()):
                self.item_activated.emit(item)

    def mouseDoubleClickEvent(self, event: QMouseEvent | None) -> None:
        if event and (position := self._find_position_at(event.position())) is not None:
            self.item_activated.emit(int(self.items[position]))

    def keyPressEvent(self, event: QKeyEvent | None) -> None:
        key, count, column_count = Qt.Key, len(self.items), self._model.column_count
        page = column_count * max(1, self.area.height() // self._tile_size.height())
        steps: dict[int, int] = {
            key.Key_Left: -1,
            key.Key_Right: 1,
            key.Key_Up: -column_count,
            key.Key_Down: column_count,
            key.Key_PageUp: -page,
            key.Key_PageDown: page,
            key.Key_Home: -count,
            key.Key_End: count,
        }
        if event and count and event.key() in steps:
            position = min(max(self._current_position + steps[event.key()], 0), count - 1)
            self.scroll_to_position(position)
            self._select_position(position, event.modifiers())
        elif (
            event
            and self._current_position < count
            and event.key() in (key.Key_Return, key.Key_Enter)
        ):
            self.item_activated.emit(int(self.items[self._current_position]))
        elif event and event.matches(QKeySequence.StandardKey.SelectAll):
            self.selection_requested.emit([int(item) for item in self.items])
        elif event:
            event.ignore()


def _paint_open_button(painter: QPainter, box: QRectF, theme: Theme) -> None:
    ThemedPainter(painter, theme).set_fill(theme.accent)
    painter.drawRoundedRect(box, theme.scale_px(5), theme.scale_px(5))
    draw_text(painter, box, "↗", theme.panel, theme.scale_px(15), ALIGN_CENTER, bold=True)


def paint_ink_tile(
    painter: QPainter,
    box: QRectF,
    *,
    ink: Ink | None,
    theme: Theme,
    caption: str = "",
    color: str = "",
) -> None:
    """Paint `ink`, unless it is None, above an optional `caption` in `color`."""
    caption_height = theme.scale_px(17) * bool(caption)
    if ink is not None:
        ThemedPainter(painter, theme).draw_image(box.adjusted(0, 0, 0, -caption_height), ink)
    line = box.adjusted(2, box.height() - caption_height - 2, -2, -2)
    draw_text(
        painter,
        line,
        caption,
        color or theme.text,
        theme.scale_px(12),
        ALIGN_CENTER,
        bold=True,
        elide_mode=ELIDE_MIDDLE,
    )
