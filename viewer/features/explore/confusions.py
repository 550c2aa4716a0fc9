"""The confusion matrix. Selecting a cell filters the gallery to its glyphs."""

import math
from typing import cast

import numpy as np
from PyQt6.QtCore import (
    QAbstractTableModel,
    QItemSelectionModel,
    QModelIndex,
    QObject,
    QRectF,
    QSignalBlocker,
    Qt,
)
from PyQt6.QtGui import QPainter, QResizeEvent
from PyQt6.QtWidgets import (
    QHeaderView,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableView,
)

from contourmap.core.analysis.evaluation import ConfusionCell, ConfusionMatrix
from contourmap.viewer.features.explore.gallery_state import GalleryState
from contourmap.viewer.features.explore.model import ExploreModel
from contourmap.viewer.rendering.pairs import shorten_label
from contourmap.viewer.rendering.primitives import SMOOTH_RENDER_HINTS, blend_colors, get_pen
from contourmap.viewer.rendering.text import ALIGN_CENTER, draw_text, measure_text_width
from contourmap.viewer.session.session import Session
from contourmap.viewer.widgets.controls import create_column_widget, create_label
from contourmap.viewer.widgets.panel import Panel

MIN_ROW_HEIGHT_PX, MAX_ROW_HEIGHT_PX, HEADER_HEIGHT_PX = 17, 56, 20
TOOLTIP = """How often each true label (a row) was read as each label (a column). Click a cell to
see its glyphs. If the labels do not all fit, the most confused ones are shown."""
_ROOT_INDEX = QModelIndex()


class ConfusionModel(QAbstractTableModel):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.matrix: ConfusionMatrix | None = None

    def set_matrix(self, matrix: ConfusionMatrix | None) -> None:
        self.beginResetModel()
        self.matrix = matrix
        self.endResetModel()

    def rowCount(self, parent: QModelIndex = _ROOT_INDEX) -> int:
        return len(self.matrix.row_classes) if self.matrix else 0

    def columnCount(self, parent: QModelIndex = _ROOT_INDEX) -> int:
        return len(self.matrix.column_classes) if self.matrix else 0

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole
    ) -> object:
        if not (matrix := self.matrix) or role != Qt.ItemDataRole.DisplayRole:
            return None
        classes = (
            matrix.row_classes if orientation is Qt.Orientation.Vertical else matrix.column_classes
        )
        return shorten_label(matrix.labels[classes[section]])

    def data(self, index: QModelIndex, role: int = Qt.ItemDataRole.DisplayRole) -> object:
        """Errors are shaded on their own scale, since the diagonal would dominate a common one."""
        if not (matrix := self.matrix):
            return None
        cell, theme = (index.row(), index.column()), self._session.theme
        count = int(matrix.counts[cell])
        if role == Qt.ItemDataRole.DisplayRole:
            return str(count or "")
        if role != Qt.ItemDataRole.BackgroundRole:
            return None
        is_correct = np.equal.outer(matrix.row_classes, matrix.column_classes)
        if not count:
            return blend_colors(theme.panel, theme.window, 0.7)
        if is_correct[cell]:
            return blend_colors(theme.panel, theme.accent, 0.18)
        return blend_colors(
            theme.panel,
            theme.warning,
            0.08 + 0.52 * math.sqrt(count / matrix.counts[~is_correct].max()),
        )


class _CellDelegate(QStyledItemDelegate):
    def __init__(self, session: Session, parent: QObject) -> None:
        super().__init__(parent)
        self._session = session

    def paint(
        self, painter: QPainter | None, option: QStyleOptionViewItem, index: QModelIndex
    ) -> None:
        assert painter
        theme, box = self._session.theme, QRectF(option.rect)
        color, text = index.data(Qt.ItemDataRole.BackgroundRole), index.data()
        is_selected = bool(option.state & QStyle.StateFlag.State_Selected)
        painter.setRenderHints(SMOOTH_RENDER_HINTS)
        painter.setPen(get_pen(theme.text, 2) if is_selected else get_pen(color))
        painter.setBrush(color)
        painter.drawRoundedRect(box.adjusted(1.5, 1.5, -1.5, -1.5), 2, 2)
        size = theme.scale_px(12)
        size = min(size, int(0.9 * size * box.width() / (measure_text_width(text, size) or 1)))
        draw_text(painter, box, text, theme.text, size, ALIGN_CENTER)


class ConfusionsPanel(Panel):
    def __init__(self, model: ExploreModel, state: GalleryState) -> None:
        self.view, self.table_model = QTableView(), ConfusionModel(model.session)
        self._note = create_label(style="caption", wrap=True)
        super().__init__(
            "Confusions",
            "",
            create_column_widget(self.view, self._note, stretched=[self.view]),
            tooltip=TOOLTIP,
        )
        self._model, self._state = model, state
        self._note.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.view.setModel(self.table_model)
        self.view.setItemDelegate(_CellDelegate(model.session, self))
        self.view.setAccessibleName("Confusion matrix")
        self.view.setProperty("plain", True)
        self.view.setShowGrid(False)
        self.view.setTabKeyNavigation(False)
        self.view.setCornerButtonEnabled(False)
        self.view.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self._selection = cast(QItemSelectionModel, self.view.selectionModel())
        self._selection.selectionChanged.connect(self._filter_gallery)
        self._headers = [
            cast(QHeaderView, header)
            for header in (self.view.verticalHeader(), self.view.horizontalHeader())
        ]
        for header in self._headers:
            header.setMinimumSectionSize(1)
            header.setSectionsClickable(False)
            header.setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
            header.setDefaultAlignment(Qt.AlignmentFlag.AlignCenter)
        model.predictions_changed.connect(self._update_matrix)
        state.rearranged.connect(self._update_matrix)

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        self._update_matrix()

    def _update_matrix(self) -> None:
        predictions, theme = self._model.predictions, self._model.session.theme
        max_row_count = max(2, self.body.height() // theme.scale_px(MIN_ROW_HEIGHT_PX) - 2)
        matrix = predictions.compute_confusion_matrix(max_row_count) if predictions else None
        matrix = matrix if matrix and matrix.row_classes else None
        self._headers[0].setMaximumSectionSize(theme.scale_px(MAX_ROW_HEIGHT_PX))
        self._headers[0].setMaximumWidth(max(1, self.body.width() // 4))
        with QSignalBlocker(self._selection):
            self.table_model.set_matrix(matrix)
            cell = self._state.glyph_filter
            if (
                matrix
                and isinstance(cell, ConfusionCell)
                and cell.true_class in matrix.row_classes
                and cell.predicted_class in matrix.column_classes
            ):
                self.view.setCurrentIndex(
                    self.table_model.index(
                        matrix.row_classes.index(cell.true_class),
                        matrix.column_classes.index(cell.predicted_class),
                    )
                )
        name = self._model.collection.glyphs.name + " so far" * bool(
            predictions and not predictions.is_classified.all()
        )
        self.set_caption(f"{name}: rows are true labels, columns are predicted", "click a cell")
        if matrix:
            note = "" if matrix.is_complete else "Only the most confused labels fit here"
        elif predictions and not (predictions.true_classes >= 0).any():
            note = "The library has none of this set's labels, so there is nothing to score."
        else:
            note = "No predictions yet."
        self._note.setText(note)
        self._note.setVisible(bool(note))

    def _filter_gallery(self) -> None:
        if (matrix := self.table_model.matrix) and (indexes := self._selection.selectedIndexes()):
            self._state.set_filter(
                ConfusionCell(
                    matrix.row_classes[indexes[0].row()], matrix.column_classes[indexes[0].column()]
                )
            )
