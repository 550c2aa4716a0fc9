"""The graphics items, axes and legend of which a `PlotLayout` consists."""

import html
import math
from collections.abc import Callable, Sequence
from functools import cache

import numpy as np
import pyqtgraph as pg
from PyQt6.QtCore import QPointF, QRectF, Qt
from PyQt6.QtGui import QPainter, QPainterPath
from PyQt6.QtWidgets import QGraphicsItem, QStyleOptionGraphicsItem, QWidget
from pyqtgraph.graphicsItems.ScatterPlotItem import drawSymbol

from contourmap.core.analysis.charts import (
    DotMark,
    ImageMark,
    LineMark,
    Mark,
    Marker,
    PlotChart,
    PolygonMark,
    ProbeMark,
    ScatterMark,
    SegmentMark,
    ThumbnailMark,
)
from contourmap.core.arrays import FloatArray
from contourmap.viewer.model.theme import Theme
from contourmap.viewer.rendering.map_marks import paint_dots, paint_probe, paint_thumbnails
from contourmap.viewer.rendering.primitives import (
    SMOOTH_RENDER_HINTS,
    create_polygon,
    draw_segments,
    preserve_painter_state,
)
from contourmap.viewer.rendering.text import ALIGN_LEFT, get_font, measure_text_width
from contourmap.viewer.rendering.themed_painter import SMALL_FONT_PX, ThemedPainter

LEGEND_ROW_HEIGHT_PX = 20
MARKER_SIZE_PX = 8
MAX_LINE_MARKERS = 16

type LegendRow = list[tuple[ScatterMark | LineMark, float]]
"""The marks in one row of a legend, each with its width in pixels."""


class PaintedItem(QGraphicsItem):
    """An item that a function paints in its parent's pixel coordinates."""

    def __init__(self, parent: QGraphicsItem) -> None:
        super().__init__(parent)

        self._bounds = QRectF()
        self._paint_content: Callable[[QPainter], None] = lambda _: None
        self.setAcceptedMouseButtons(Qt.MouseButton.NoButton)

    def set_painter(self, bounds: QRectF, paint: Callable[[QPainter], None]) -> None:
        if bounds != self._bounds:
            self.prepareGeometryChange()
        self._bounds, self._paint_content = bounds, paint

        self.update()

    def boundingRect(self) -> QRectF:
        return self._bounds

    def paint(
        self,
        painter: QPainter | None,
        option: QStyleOptionGraphicsItem | None,
        widget: QWidget | None = None,
    ) -> None:
        assert painter
        painter.setRenderHints(SMOOTH_RENDER_HINTS)
        self._paint_content(painter)


def create_axis(side: str, label: str, theme: Theme, pixel_ratio: float) -> pg.AxisItem:
    """Return a themed axis for the `side` "left", which has grid lines, or "bottom"."""
    is_left, font_px = side == "left", theme.scale_px(SMALL_FONT_PX)
    axis = pg.AxisItem(
        side,
        pen=pg.mkPen(None) if is_left else pg.mkPen(theme.muted, width=pixel_ratio),
        textPen=theme.muted,
        tickPen=pg.mkPen(theme.border if is_left else theme.muted, width=pixel_ratio),
        maxTickLength=theme.scale_px(4),
    )
    axis.enableAutoSIPrefix(False)
    axis.setTickDensity(0.9)
    axis.setStyle(
        tickFont=get_font(font_px), maxTickLevel=0, hideOverlappingLabels=False, tickAlpha=255
    )
    axis.setLabel(html.escape(label), color=theme.muted, **{"font-size": f"{font_px}px"})
    if is_left:
        axis.setGrid(255)
        axis.setZValue(-1000)
        axis.setWidth(4.8 * font_px)
    else:
        axis.setHeight(3.4 * font_px)
    return axis


def create_data_items(
    mark: LineMark | ScatterMark, theme: Theme, pixel_ratio: float
) -> list[QGraphicsItem]:
    """Return the curve, error bars and markers of `mark`. Markers show their values on hover."""
    color, scale = theme.get_series_color(mark.color_index), theme.scale * pixel_ratio
    points, size, items = mark.points, MARKER_SIZE_PX * theme.scale, []
    if isinstance(mark, ScatterMark):
        size *= mark.size
    else:
        x, y = points.T
        width = scale * (1.2 if mark.color_index is None else 2)
        pen = pg.mkPen(color, width=width, dash=[2.5, 3] if mark.dashed else None)
        items.append(pg.PlotCurveItem(x, y, pen=pen, antialias=True))
        if mark.errors is not None:
            pen = pg.mkPen(color, width=1.1 * scale)
            items.append(
                pg.ErrorBarItem(x=x, y=y, height=2 * mark.errors, beam=0.015 * np.ptp(x), pen=pen)
            )
        points = points[:: math.ceil(len(points) / MAX_LINE_MARKERS) or 1]
    if mark.marker:
        items.append(
            pg.ScatterPlotItem(
                pos=points,
                symbol=_get_symbol(mark.marker),
                size=size,
                pen=None,
                brush=color,
                antialias=True,
                hoverable=True,
                tip=_format_point,
            )
        )
    return items


def _format_point(x: float, y: float, data: object) -> str:
    return f"{x:.3g}, {y:.3g}"


@cache
def _get_symbol(marker: Marker) -> str | QPainterPath:
    if marker is not Marker.RING:
        return {
            Marker.DOT: "o",
            Marker.CROSS: "x",
            Marker.SQUARE: "s",
            Marker.TRIANGLE: "t1",
            Marker.DIAMOND: "d",
        }[marker]
    ring = QPainterPath()
    for radius in (0.58, 0.38):
        ring.addEllipse(QPointF(), radius, radius)
    return ring


def paint_mark(
    themed: ThemedPainter, box: QRectF, to_pixels: Callable[[FloatArray], FloatArray], mark: Mark
) -> None:
    """Paint the part of `mark` that `create_data_items` does not cover."""
    painter, theme = themed.painter, themed.theme
    match mark:
        case PolygonMark():
            themed.set_stroke(theme.panel, 2)
            painter.setBrush(
                themed.blend_with_panel(themed.get_series_color(mark.color_index), 0.14)
            )
            painter.drawPolygon(create_polygon(to_pixels(mark.vertices)))
        case SegmentMark():
            themed.set_stroke(themed.get_series_color(mark.color_index), 1.1)
            draw_segments(painter, to_pixels(mark.starts), to_pixels(mark.ends))
        case ImageMark():
            size = mark.size * float(np.ptp(to_pixels(np.eye(2))[:, 0]))
            for (x, y), image in zip(to_pixels(mark.points) - size / 2, mark.images, strict=True):
                themed.draw_image(QRectF(x, y, size, size), image)
        case ScatterMark():
            _paint_point_labels(themed, box, to_pixels(mark.points), mark)
        case DotMark():
            paint_dots(themed, box, to_pixels(mark.points), mark)
        case ThumbnailMark():
            paint_thumbnails(themed, box, to_pixels(mark.points), mark)
        case ProbeMark():
            paint_probe(themed, to_pixels(mark.points), to_pixels(mark.spoke_ends), mark)


def _paint_point_labels(
    themed: ThemedPainter, box: QRectF, positions: FloatArray, mark: ScatterMark
) -> None:
    """Paint each label above or below its point, on the side away from the centre."""
    for (x, y), label in zip(positions, mark.point_labels, strict=False):
        width, height = themed.measure_width(label), themed.scale_length(SMALL_FONT_PX + 4)
        offset = np.copysign(themed.scale_length(4 * mark.size + 10), y - box.center().y())
        left = min(max(x - width / 2, box.left()), box.right() - width)
        top = min(max(y + offset - height / 2, box.top()), box.bottom() - height)
        themed.draw_text(QRectF(left, top, width, height), label, color=themed.theme.text)


def arrange_legend(chart: PlotChart, max_width: float, theme: Theme) -> list[LegendRow]:
    """Wrap the chart's labelled marks into rows of at most `max_width` pixels."""
    rows: list[LegendRow] = []
    for mark in chart.marks:
        if isinstance(mark, ScatterMark | LineMark) and mark.label:
            width = theme.scale_px(40) + measure_text_width(
                mark.label, theme.scale_px(SMALL_FONT_PX)
            )
            if not rows or sum(used for _, used in rows[-1]) + width > max_width + theme.scale_px(
                12
            ):
                rows.append([])
            rows[-1].append((mark, width))
    return rows


def paint_legend(themed: ThemedPainter, box: QRectF, rows: Sequence[LegendRow]) -> None:
    painter, scale = themed.painter, themed.scale_length
    for row_index, row in enumerate(rows):
        x = box.center().x() - (sum(width for _, width in row) - scale(14)) / 2
        y = box.top() + (row_index + 0.55) * scale(LEGEND_ROW_HEIGHT_PX)
        for mark, width in row:
            color = themed.get_series_color(mark.color_index)
            if isinstance(mark, LineMark):
                themed.set_stroke(color, 2, mark.dashed)
                themed.draw_line(x, y, x + scale(20), y)
            if mark.marker:
                with preserve_painter_state(painter):
                    painter.translate(x + scale(10), y)
                    drawSymbol(
                        painter,
                        _get_symbol(mark.marker),
                        scale(MARKER_SIZE_PX + 1),
                        pg.mkPen(None),
                        pg.mkBrush(color),
                    )
            themed.draw_text(
                QRectF(x + scale(26), y - scale(10), width, scale(20)),
                mark.label,
                ALIGN_LEFT,
                themed.theme.text,
            )
            x += width
