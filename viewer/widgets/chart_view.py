"""The widgets that show charts: a zoomable plot, an embedding, and a view for any chart."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyqtgraph as pg
from PyQt6.QtCore import QEvent, QPointF, QRectF, QSize, Qt, pyqtSignal
from PyQt6.QtGui import QMouseEvent, QPainter, QPicture, QResizeEvent
from PyQt6.QtWidgets import QGraphicsScene

from contourmap.core.analysis.charts import Chart, Mark, PlotChart, ThumbnailMark
from contourmap.viewer.model.theme import Theme
from contourmap.viewer.rendering.charts import paint_chart_body, paint_chart_heading
from contourmap.viewer.rendering.map_marks import arrange_thumbnails
from contourmap.viewer.rendering.plots import PlotLayout, paint_plot
from contourmap.viewer.rendering.themed_painter import ThemedPainter
from contourmap.viewer.session.session import Session
from contourmap.viewer.widgets.controls import PaintedWidget, make_opaque


class PlotView(pg.GraphicsView):  # type: ignore[misc]
    """Shows a `PlotChart`.

    The wheel zooms, dragging pans, and a right click is left to the panel.
    """

    def __init__(self, session: Session, name: str) -> None:
        super().__init__(background=None)
        self.session, self.plot = session, PlotLayout()
        self.setAccessibleName(name)
        self.setCacheMode(self.CacheModeFlag.CacheNone)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        self.setAntialiasing(True)
        make_opaque(self.viewport())
        # Qt's BSP index keeps dangling pointers to items whose bounds change.
        self.scene().setItemIndexMethod(QGraphicsScene.ItemIndexMethod.NoIndex)
        self.setCentralItem(self.plot)
        session.theme_changed.connect(self._apply_theme)

    def set_chart(self, chart: PlotChart, theme: Theme | None = None) -> None:
        """Show `chart` in `theme`, by default the session's. The user's zoom is preserved."""
        self.plot.set_chart(chart, theme or self.session.theme, self.devicePixelRatioF())

    def reset_zoom(self) -> None:
        self.plot.reset_zoom()

    def paint_figure(self, painter: QPainter, box: QRectF) -> None:
        view_range = self.plot.view_box.viewRect() if self.plot.is_zoomed else None
        paint_plot(ThemedPainter(painter, self.plot.theme), box, self.plot.chart, view_range)

    def minimumSizeHint(self) -> QSize:
        return QSize(60, 40)

    def _apply_theme(self) -> None:
        self.set_chart(self.plot.chart)


class EmbeddingView(PlotView):
    """A map whose `ThumbnailMark` can be clicked."""

    point_clicked = pyqtSignal(object, bool)
    """The index of the point, or None for empty space, and whether it was a double click."""

    point_hovered = pyqtSignal(object)
    """The index of the point under the pointer, or None."""

    PICK_RADIUS_PX = 12

    def __init__(self, session: Session, name: str) -> None:
        super().__init__(session, name)
        self.scene().sigMouseClicked.connect(self._on_clicked)

    def set_marks(self, marks: Sequence[Mark]) -> None:
        self.set_chart(PlotChart("", marks, is_y_down=True))

    def find_point_at(self, position: QPointF) -> int | None:
        """Return the index of the thumbnail at the pixel `position`, or else of a point near it."""
        mark = next(
            (mark for mark in self.plot.chart.marks if isinstance(mark, ThumbnailMark)), None
        )
        if mark is None:
            return None
        positions = self.plot.map_to_pixels(mark.points)
        distances = np.hypot(*(positions - (position.x(), position.y())).T)
        rects = arrange_thumbnails(self.plot.view_box.rect(), positions, mark, self.plot.theme)
        nearest = int(distances.argmin()) if distances.min() < self.PICK_RADIUS_PX else None
        hits = [index for index, rect in rects.items() if rect.contains(position)]
        return min(hits, key=distances.__getitem__, default=nearest)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        super().mouseMoveEvent(event)
        if self.receivers(self.point_hovered):
            self.point_hovered.emit(self.find_point_at(event.position()))

    def leaveEvent(self, event: QEvent) -> None:
        super().leaveEvent(event)
        self.point_hovered.emit(None)

    def _on_clicked(self, event: Any) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self.point_clicked.emit(self.find_point_at(event.scenePos()), event.double())


class ChartView(PaintedWidget):
    """Shows any chart, optionally under its title and caption. Plots are interactive."""

    def __init__(
        self, session: Session, placeholder: str = "", *, has_heading: bool = False
    ) -> None:
        super().__init__(session)
        self.chart: Chart | None = None
        self.body_rect = QRectF()
        """The area below the heading."""
        self._placeholder, self._has_heading = placeholder, has_heading
        self._theme: Theme | None = None
        self._plot_view: PlotView | None = None
        session.theme_changed.connect(self._update_layout)

    def set_chart(self, chart: Chart | None, theme: Theme | None = None) -> None:
        """Show `chart`, or the placeholder for None. `theme` overrides the session's."""
        if self._plot_view and (not chart or not self.chart or chart.title != self.chart.title):
            self._plot_view.reset_zoom()
        self.chart, self._theme = chart, theme
        self._update_layout()

    def _update_layout(self) -> None:
        chart, theme = self.chart, self._theme or self.session.theme
        self.body_rect = QRectF(self.rect()).adjusted(0, theme.scale_px(4), 0, 0)
        if chart and self._has_heading:
            scratch = QPicture()  # the heading is only measured
            with QPainter(scratch) as painter:
                self.body_rect = paint_chart_heading(
                    ThemedPainter(painter, theme), QRectF(self.rect()), chart
                )
        if isinstance(chart, PlotChart):
            self._plot_view = self._plot_view or PlotView(self.session, "Plot")
            self._plot_view.setParent(self)
            self._plot_view.setGeometry(self.body_rect.toRect())
            self._plot_view.set_chart(chart, theme)
        if self._plot_view:
            self._plot_view.setVisible(isinstance(chart, PlotChart))
        self.update()

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        self._update_layout()

    def paint_content(self, themed: ThemedPainter, box: QRectF) -> None:
        themed = replace(themed, theme=self._theme or themed.theme)
        if not self.chart:
            themed.draw_placeholder(box, self._placeholder)
            return
        if self._has_heading:
            paint_chart_heading(themed, box, self.chart)
        if not isinstance(self.chart, PlotChart):
            paint_chart_body(themed, self.body_rect, self.chart)
