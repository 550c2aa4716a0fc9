"""A `PlotChart` as pyqtgraph items, for the window and for exports. Use it on the GUI thread."""

import itertools

import numpy as np
import pyqtgraph as pg
from PyQt6.QtCore import QPointF, QRectF
from PyQt6.QtWidgets import QGraphicsItem, QGraphicsScene

from contourmap.core.analysis.charts import (
    DotMark,
    ImageMark,
    LineMark,
    Mark,
    PlotChart,
    PolygonMark,
    ProbeMark,
    ScatterMark,
    SegmentMark,
    ThumbnailMark,
)
from contourmap.core.arrays import FloatArray
from contourmap.viewer.model.theme import LIGHT_THEME, Theme
from contourmap.viewer.rendering.map_marks import PROBE_RING_DIAMETER_PX
from contourmap.viewer.rendering.plot_items import (
    LEGEND_ROW_HEIGHT_PX,
    PaintedItem,
    arrange_legend,
    create_axis,
    create_data_items,
    paint_legend,
    paint_mark,
)
from contourmap.viewer.rendering.primitives import create_polygon, get_pixel_ratio
from contourmap.viewer.rendering.themed_painter import ThemedPainter

MAP_MARGIN_PX = 30
"""The space around the points of a map, for thumbnails and labels."""


class PlotLayout(pg.GraphicsLayout):  # type: ignore[misc]
    """A view box with axes and a legend. It fits the marks until the user zooms or pans."""

    def __init__(self, *, is_interactive: bool = True) -> None:
        super().__init__()
        self._is_interactive = is_interactive
        self.chart, self.theme = PlotChart("", ()), LIGHT_THEME
        self.is_zoomed = False
        self.view_box = pg.ViewBox(enableMenu=False, defaultPadding=0)
        self.view_box.disableAutoRange()
        self._axes: list[pg.AxisItem] = []
        self._mark_items: list[list[QGraphicsItem]] = []
        self._legend = PaintedItem(self)
        self._pixel_ratio = 1.0
        self._data_bounds: FloatArray | None = None
        self.layout.setSpacing(0)
        self.layout.setContentsMargins(0, 0, 0, 0)
        self.addItem(self.view_box, 0, 1)
        self.view_box.sigRangeChangedManually.connect(self._mark_zoomed)
        self.view_box.sigResized.connect(self._update_range)
        self.view_box.sigTransformChanged.connect(self._update_painted_items)
        self.geometryChanged.connect(self._update_legend)

    def set_chart(self, chart: PlotChart, theme: Theme, pixel_ratio: float) -> None:
        """Show `chart`, updating only the marks that are not the same objects as before.

        `pixel_ratio` is the number of device pixels per unit, since pyqtgraph's pens are cosmetic.
        """
        is_restyled = (theme, pixel_ratio) != (self.theme, self._pixel_ratio)
        previous, self.chart, self.theme, self._pixel_ratio = self.chart, chart, theme, pixel_ratio
        if is_restyled or not previous.marks or _get_axis_style(chart) != _get_axis_style(previous):
            self._update_axes()
        old_items, self._mark_items = self._mark_items, []
        has_new_extent = not previous.marks
        for index, (mark, old_mark, items) in enumerate(
            itertools.zip_longest(chart.marks, previous.marks, old_items)
        ):
            if mark is not old_mark or is_restyled:
                items = self._replace_items(items or [], mark, index)
                has_new_extent |= not isinstance(mark or old_mark, ProbeMark)
            if mark:
                self._mark_items.append(items)
        if has_new_extent:
            self._data_bounds = _compute_data_bounds(chart)
            self._update_legend()
            self._update_range()

    def reset_zoom(self) -> None:
        self.is_zoomed = False
        self._update_range()

    def map_to_pixels(self, points: FloatArray) -> FloatArray:
        """Map data `points` (n, 2) to the pixels of the view box."""
        transform = self.view_box.childTransform()
        return np.asarray(
            points * (transform.m11(), transform.m22()) + (transform.dx(), transform.dy())
        )

    def _replace_items(
        self, items: list[QGraphicsItem], mark: Mark | None, z_value: int
    ) -> list[QGraphicsItem]:
        is_painted = mark is not None and not isinstance(mark, LineMark | ScatterMark)
        if not (is_painted and len(items) == 1 and isinstance(items[0], PaintedItem)):
            for item in items:
                self.view_box.removeItem(item)
            items = self._create_items(mark) if mark else []
        for item in items:
            item.setZValue(z_value)
            if mark and isinstance(item, PaintedItem):
                self._update_painted_item(item, mark)
        return items

    def _create_items(self, mark: Mark) -> list[QGraphicsItem]:
        if not isinstance(mark, LineMark | ScatterMark):
            return [PaintedItem(self.view_box)]
        items = create_data_items(mark, self.theme, self._pixel_ratio)
        for item in items:
            self.view_box.addItem(item, ignoreBounds=True)
        if isinstance(mark, ScatterMark) and mark.point_labels:
            items.append(PaintedItem(self.view_box))
        return items

    def _update_painted_items(self) -> None:
        for mark, items in zip(self.chart.marks, self._mark_items, strict=False):
            for item in items:
                if isinstance(item, PaintedItem):
                    self._update_painted_item(item, mark)

    def _update_painted_item(self, item: PaintedItem, mark: Mark) -> None:
        box, theme = self.view_box.rect(), self.theme
        bounds = box
        if isinstance(mark, ProbeMark):  # it moves with the pen, so only its own area is repainted
            padding = theme.scale_px(PROBE_RING_DIAMETER_PX)
            bounds = (
                create_polygon(self.map_to_pixels(np.vstack([mark.points, mark.spoke_ends])))
                .boundingRect()
                .adjusted(-padding, -padding, padding, padding)
            )
        if isinstance(mark, PolygonMark | DotMark):
            item.setZValue(
                min(item.zValue(), item.zValue() - len(self.chart.marks))
            )  # behind lines
        is_cached = self._is_interactive and isinstance(mark, ThumbnailMark | DotMark)
        item.setCacheMode(
            item.CacheMode.DeviceCoordinateCache if is_cached else item.CacheMode.NoCache
        )
        item.set_painter(
            bounds,
            lambda painter: paint_mark(
                ThemedPainter(painter, theme), box, self.map_to_pixels, mark
            ),
        )

    def _update_axes(self) -> None:
        chart, theme = self.chart, self.theme
        self.view_box.setAspectLocked(chart.is_map)
        self.view_box.invertY(chart.is_y_down)
        for axis in self._axes:
            axis.unlinkFromView()
            self.removeItem(axis)
        self._axes = []
        if chart.is_map:
            return
        for side, label, cell in (
            ("left", chart.y_label, (0, 0)),
            ("bottom", chart.x_label, (1, 1)),
        ):
            self._axes.append(axis := create_axis(side, label, theme, self._pixel_ratio))
            self.addItem(axis, *cell)
            axis.linkToView(self.view_box)

    def _update_legend(self) -> None:
        theme, box = self.theme, self.rect()
        rows = arrange_legend(self.chart, box.width(), theme)
        height = len(rows) * theme.scale_px(LEGEND_ROW_HEIGHT_PX)
        padding = 0 if self.chart.is_map else theme.scale_px(8)
        self.layout.setContentsMargins(0, padding, padding, height)
        bounds = box.adjusted(0, box.height() - height, 0, 0)
        self._legend.set_painter(
            bounds, lambda painter: paint_legend(ThemedPainter(painter, theme), bounds, rows)
        )

    def _mark_zoomed(self) -> None:
        self.is_zoomed = True

    def _update_range(self) -> None:
        if self._data_bounds is not None and not self.is_zoomed:
            low, high = self._data_bounds
            margin = (high - low) * (0.03, 0.05)
            if self.chart.is_map:
                size = np.array([self.view_box.width(), self.view_box.height()]).clip(1)
                margin_px = min(self.theme.scale_px(MAP_MARGIN_PX), 0.14 * size.min())
                margin = margin_px * ((high - low) / (size - 2 * margin_px)).max()
            extent = float((high - low).max())
            self.view_box.setLimits(minXRange=1e-4 * (high - low)[0], maxXRange=1e3 * extent)
            self.view_box.setRange(QRectF(QPointF(*(low - margin)), QPointF(*(high + margin))))
        self._update_painted_items()


def paint_plot(
    themed: ThemedPainter, box: QRectF, chart: PlotChart, view_range: QRectF | None = None
) -> None:
    """Render `chart` into `box` on any paint device. `view_range` overrides the data range."""
    painter, layout = themed.painter, PlotLayout(is_interactive=False)
    view = pg.GraphicsView(background=None)  # never shown; an axis draws only in a view
    scene = view.scene()
    scene.setItemIndexMethod(QGraphicsScene.ItemIndexMethod.NoIndex)
    scene.addItem(layout)
    layout.set_chart(chart, themed.theme, get_pixel_ratio(painter))
    layout.setGeometry(source := QRectF(QPointF(), box.size()))
    layout.layout.activate()
    if view_range:
        layout.view_box.setRange(view_range)
    scene.prepareForPaint()
    for item in scene.items():
        if isinstance(item, pg.GraphicsItem):
            item.setExportMode(
                True, {"antialias": True, "resolutionScale": painter.transform().m11()}
            )
    scene.render(painter, box, source)
    view.close()


def _get_axis_style(chart: PlotChart) -> tuple[str, str, bool]:
    return chart.x_label, chart.y_label, chart.is_y_down


def _compute_data_bounds(chart: PlotChart) -> FloatArray | None:
    """Return the minimum and maximum (2, 2) of the marks, or None if there are no points."""
    points = np.vstack([np.empty((0, 2)), *map(_get_extreme_points, chart.marks)])
    if not len(points):
        return None
    low, high = points.min(axis=0), points.max(axis=0)
    padding = 0.5 * (low == high) * (1e-6 if chart.is_map and (low < high).any() else 1)
    bounds = np.array([low - padding, high + padding], float)
    if chart.y_range:
        bounds[:, 1] = chart.y_range
    return bounds


def _get_extreme_points(mark: Mark) -> FloatArray:
    match mark:
        case SegmentMark():
            return np.vstack([mark.starts, mark.ends])
        case PolygonMark() if not mark.is_unbounded:
            return mark.vertices
        case PolygonMark() | ProbeMark():
            return np.empty((0, 2))
        case ImageMark():
            return np.vstack([mark.points - mark.size / 2, mark.points + mark.size / 2])
        case LineMark() if mark.errors is not None:
            offsets = np.outer(mark.errors, (0, 1))
            return np.vstack([mark.points - offsets, mark.points + offsets])
    return mark.points
