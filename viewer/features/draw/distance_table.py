"""The sortable table of labels, with each one's distance and response."""

from typing import override

import numpy as np
from PyQt6.QtCore import QAbstractTableModel, QEvent, QModelIndex, QRectF, QSize, Qt
from PyQt6.QtGui import QColor, QKeyEvent, QPainter, QPaintEvent, QResizeEvent
from PyQt6.QtWidgets import (
    QAbstractItemDelegate,
    QFrame,
    QHeaderView,
    QStyleOptionViewItem,
    QTableView,
)

from contourmap.core.settings import Recognition
from contourmap.viewer.model.snapshot import Snapshot
from contourmap.viewer.rendering.primitives import SMOOTH_RENDER_HINTS, get_pen, make_translucent
from contourmap.viewer.rendering.ranking import (
    DECIDING_COLUMNS,
    HEADER_HEIGHT_PX,
    Column,
    ColumnValues,
    compute_label_width,
    compute_row_height,
    create_columns,
    format_column_title,
    paint_label_cell,
    paint_value_cell,
)
from contourmap.viewer.rendering.text import ALIGN_LEFT, draw_paragraph
from contourmap.viewer.session.session import Session

COLUMN_TOOLTIPS = {
    Column.LABEL: "Each label of the library, with one of its stored glyphs",
    Column.DISTANCE: "The L1 distance from your code to the label's nearest stored code",
    Column.RESPONSE: "The output of the label's module: near 1 for a glyph like its stored views",
    Column.VOTES: "The label's fraction of the sparse distributed memory's votes",
}
FULL_TITLE_WIDTH_PX = 138
ROOT_INDEX = QModelIndex()


class DistanceModel(QAbstractTableModel):
    """One row per label, sorted with the best value of `sort_column` first."""

    def __init__(self) -> None:
        super().__init__()
        self.snapshot: Snapshot | None = None
        self.labels: tuple[str, ...] = ()
        self.class_order: list[int] = []
        """The class index of each row."""
        self.columns: dict[Column, ColumnValues] = {}
        self.recognition = Recognition.CHORUS
        self.has_short_titles = False
        self.sort_column = DECIDING_COLUMNS[self.recognition]

    def set_snapshot(self, snapshot: Snapshot | None, *, keeps_order: bool) -> None:
        analysis = snapshot.analysis if snapshot else None
        labels = analysis.recognizer.labels if analysis else ()
        recognition = analysis.recognizer.settings.recognition if analysis else self.recognition
        is_reset = (labels, recognition) != (self.labels, self.recognition)
        # The label column is constant during a stroke, so it is not repainted.
        is_mid_stroke = all(item and item.is_pen_down for item in (snapshot, self.snapshot))
        if is_reset:
            self.beginResetModel()
        if recognition is not self.recognition:
            self.sort_column = DECIDING_COLUMNS[recognition]
        self.snapshot, self.labels, self.recognition = snapshot, labels, recognition
        self.columns = create_columns(analysis) if analysis else {}
        if is_reset or not keeps_order:
            self.class_order = self._compute_order()
        if is_reset:
            self.endResetModel()
        self._emit_data_changed(Column.DISTANCE if is_mid_stroke and keeps_order else Column.LABEL)

    def get_label(self, row: int) -> str:
        return self.labels[self.class_order[row]]

    @override
    def sort(self, column: int, order: Qt.SortOrder = Qt.SortOrder.AscendingOrder) -> None:
        self.sort_column = Column(column)
        self.class_order = self._compute_order()
        self.headerDataChanged.emit(Qt.Orientation.Horizontal, 0, self.columnCount() - 1)
        self._emit_data_changed()

    @override
    def rowCount(self, parent: QModelIndex = ROOT_INDEX) -> int:
        return 0 if parent.isValid() else len(self.labels)

    @override
    def columnCount(self, parent: QModelIndex = ROOT_INDEX) -> int:
        return 0 if parent.isValid() or not self.columns else 1 + len(self.columns)

    @override
    def data(self, index: QModelIndex, role: int = Qt.ItemDataRole.DisplayRole) -> str | None:
        if role != Qt.ItemDataRole.DisplayRole or not index.isValid():
            return None
        if index.column() == Column.LABEL:
            return self.get_label(index.row())
        return self.columns[Column(index.column())].format_value(self.class_order[index.row()])

    @override
    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole
    ) -> str | None:
        if orientation is Qt.Orientation.Vertical:
            return None
        if role == Qt.ItemDataRole.DisplayRole:
            column = Column(section)
            arrow = "▲ " if column <= Column.DISTANCE else "▼ "
            is_deciding = column is DECIDING_COLUMNS[self.recognition]
            title = format_column_title(
                column, is_deciding=is_deciding and not self.has_short_titles
            )
            return arrow * (column is self.sort_column) + title
        if role == Qt.ItemDataRole.ToolTipRole:
            return f"{COLUMN_TOOLTIPS[Column(section)]}. Click to sort."
        return None

    def _compute_order(self) -> list[int]:
        if not (self.snapshot and self.snapshot.analysis) or self.sort_column is Column.LABEL:
            return list(range(len(self.labels)))
        ranking = self.snapshot.analysis.ranking  # it breaks ties
        sign = 1 if self.sort_column is Column.DISTANCE else -1
        keys = sign * self.columns[self.sort_column].values[ranking]
        return list(ranking[np.argsort(keys, kind="stable")].tolist())

    def _emit_data_changed(self, first_column: Column = Column.LABEL) -> None:
        if self.labels:
            last = self.index(self.rowCount() - 1, self.columnCount() - 1)
            self.dataChanged.emit(self.index(0, first_column), last)


class CellDelegate(QAbstractItemDelegate):
    def __init__(self, model: DistanceModel, session: Session) -> None:
        super().__init__(model)
        self._model, self._session = model, session

    @override
    def paint(
        self, painter: QPainter | None, option: QStyleOptionViewItem, index: QModelIndex
    ) -> None:
        model, theme = self._model, self._session.theme
        if not (painter and model.snapshot):
            return
        cell, class_index = QRectF(option.rect), model.class_order[index.row()]
        painter.setRenderHints(SMOOTH_RENDER_HINTS)
        if column := Column(index.column()):
            is_deciding = column is DECIDING_COLUMNS[model.recognition]
            values = model.columns[column]
            paint_value_cell(painter, cell, values, class_index, theme, is_deciding=is_deciding)
        else:
            paint_label_cell(painter, cell, model.snapshot, class_index, theme)

    @override
    def sizeHint(self, option: QStyleOptionViewItem, index: QModelIndex) -> QSize:
        return QSize()


class DistanceTable(QTableView):
    """The selection is the scene's `selected_label`, so the view keeps none of its own."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self.table_model = session, DistanceModel()
        self._selected_label: str | None = None
        self.setModel(self.table_model)
        self.setItemDelegate(CellDelegate(self.table_model, session))
        header, rows, viewport = self.horizontalHeader(), self.verticalHeader(), self.viewport()
        assert header is not None
        assert rows is not None
        assert viewport is not None
        self._header, self._rows, self._viewport = header, rows, viewport
        # The style sheet would override `make_opaque` on a viewport.
        viewport.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        header.setDefaultAlignment(ALIGN_LEFT)
        header.setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        header.setTextElideMode(Qt.TextElideMode.ElideRight)
        header.setMinimumSectionSize(1)
        header.setHighlightSections(False)
        header.setCursor(Qt.CursorShape.PointingHandCursor)
        header.sectionClicked.connect(self.table_model.sort)
        rows.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        rows.setMinimumSectionSize(1)
        rows.hide()
        self.setObjectName("ranking")
        self.setAccessibleName("Distance table")
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setShowGrid(False)
        self.setMouseTracking(True)
        self.setTabKeyNavigation(False)
        self.setSelectionMode(QTableView.SelectionMode.NoSelection)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.pressed.connect(self._toggle_row)
        self.entered.connect(self._hover_row)
        self.viewportEntered.connect(lambda: session.set_hovered_label(None))
        self.table_model.modelReset.connect(self._update_section_sizes)
        session.theme_changed.connect(self._update_section_sizes)
        session.hovered_label_changed.connect(viewport.update)
        session.scene_changed.connect(self._update_selection)
        for signal in (session.snapshot_ready, session.pen_lifted):
            signal.connect(self._update_model)

    @override
    def minimumSizeHint(self) -> QSize:
        return QSize(230, 60)

    def _update_model(self) -> None:
        # Rows that move during a stroke are unreadable.
        session = self._session
        self.table_model.set_snapshot(session.snapshot, keeps_order=session.is_pen_down)
        if not self.table_model.labels:
            self._viewport.update()  # for the placeholder

    def _update_selection(self) -> None:
        if self._session.scene.selected_label != self._selected_label:
            self._selected_label = self._session.scene.selected_label
            self._viewport.update()

    def _update_section_sizes(self) -> None:
        theme, labels = self._session.theme, self.table_model.labels
        self._header.setFixedHeight(theme.scale_px(HEADER_HEIGHT_PX))
        row_height = compute_row_height(self.height() - self._header.height(), len(labels), theme)
        self._rows.setDefaultSectionSize(row_height)
        if labels:
            self._header.setSectionResizeMode(Column.LABEL, QHeaderView.ResizeMode.Fixed)
            width = compute_label_width(labels, row_height, self.width(), theme)
            self._header.resizeSection(Column.LABEL, width)
            column_width = (self.width() - width) / len(self.table_model.columns)
            self.table_model.has_short_titles = column_width < theme.scale_px(FULL_TITLE_WIDTH_PX)

    def _toggle_row(self, index: QModelIndex) -> None:
        self._session.toggle_label(self.table_model.get_label(index.row()))

    def _hover_row(self, index: QModelIndex) -> None:
        self._session.set_hovered_label(self.table_model.get_label(index.row()))

    @override
    def leaveEvent(self, event: QEvent | None) -> None:
        self._session.set_hovered_label(None)

    @override
    def resizeEvent(self, event: QResizeEvent | None) -> None:
        super().resizeEvent(event)
        self._update_section_sizes()

    @override
    def paintEvent(self, event: QPaintEvent | None) -> None:
        session, model, theme = self._session, self.table_model, self._session.theme
        with QPainter(self._viewport) as painter:
            painter.fillRect(self._viewport.rect(), QColor(theme.panel))
            painter.setRenderHints(SMOOTH_RENDER_HINTS)
            if not model.labels:
                box, text = QRectF(self._viewport.rect()), self._get_placeholder()
                draw_paragraph(painter, box, text, theme.muted, theme.scale_px(13))
            for label, color in (
                (session.hovered_label, theme.bar),
                (session.scene.selected_label, theme.warning),
            ):
                if (row := self._find_row(label)) is not None:
                    band = QRectF(0, self.rowViewportPosition(row), 0, self.rowHeight(row))
                    band.setWidth(self._viewport.width())
                    painter.setPen(get_pen(color, theme.scale))
                    painter.setBrush(make_translucent(color, 0.1))
                    painter.drawRoundedRect(band.adjusted(0.5, 0.5, -0.5, -0.5), 4, 4)
        super().paintEvent(event)

    def _find_row(self, label: str | None) -> int | None:
        model = self.table_model
        if label is None or label not in model.labels:
            return None
        return model.class_order.index(model.labels.index(label))

    def _get_placeholder(self) -> str:
        if self._session.scene.shelf.is_empty:
            return "This library is empty. Draw a glyph, and press Teach to store it."
        if self._session.snapshot and self._session.snapshot.glyph:
            return "Encoding the library…"
        return "Draw to rank the stored glyphs."

    @override
    def keyPressEvent(self, event: QKeyEvent | None) -> None:
        """Up and Down move the selection, and Left and Right change the sort column."""
        model, key = self.table_model, Qt.Key
        if not event:
            return
        if model.labels and event.key() in (key.Key_Up, key.Key_Down):
            row = self._find_row(self._session.scene.selected_label)
            row = (-1 if row is None else row) + (1 if event.key() == key.Key_Down else -1)
            row = min(row, len(model.labels) - 1)
            self._session.select_label(model.get_label(row) if row >= 0 else None)
            self.scrollTo(model.index(max(row, 0), 0))
        elif model.labels and event.key() in (key.Key_Left, key.Key_Right):
            step = 1 if event.key() == key.Key_Right else -1
            model.sort((model.sort_column + step) % model.columnCount())
        else:
            event.ignore()
