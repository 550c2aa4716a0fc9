"""Painting of any chart, and of an experiment's report."""

from collections.abc import Sequence

from PyQt6.QtCore import QRectF
from PyQt6.QtGui import QPainter

from contourmap.core.analysis.charts import (
    BarChart,
    Chart,
    GalleryChart,
    MatrixChart,
    PlotChart,
    TableChart,
    TileChart,
)
from contourmap.viewer.model.theme import Theme
from contourmap.viewer.rendering.figure import Figure, create_page_figure, stack_vertically
from contourmap.viewer.rendering.primitives import SMOOTH_RENDER_HINTS, preserve_painter_state
from contourmap.viewer.rendering.themed_painter import (
    SMALL_FONT_PX,
    TITLE_FONT_PX,
    ThemedPainter,
)
lazy from contourmap.core.experiments.definitions import Report
lazy from contourmap.viewer.rendering.grid_charts import (
    paint_bars,
    paint_gallery,
    paint_matrix,
    paint_table,
    paint_tile_chart,
)
lazy from contourmap.viewer.rendering.plots import paint_plot  # pyqtgraph is slow to import

REPORT_WIDTH_PX, REPORT_ROW_HEIGHT_PX = 1240, 420
CHART_SPACING_PX = 28


def paint_chart_heading(themed: ThemedPainter, box: QRectF, chart: Chart) -> QRectF:
    """Paint the chart's title and caption at the top of `box`, and return the rest of `box`."""
    body = QRectF(box)
    themed.draw_paragraph(body, chart.title, themed.theme.text, TITLE_FONT_PX, bold=True)
    themed.draw_paragraph(body, chart.caption, themed.theme.muted, SMALL_FONT_PX)
    return body.adjusted(0, themed.scale_length(8), 0, 0)


def paint_chart(painter: QPainter, box: QRectF, chart: Chart, theme: Theme) -> None:
    """Paint `chart` with its heading. The background must be `theme.panel`."""
    themed = ThemedPainter(painter, theme)
    with preserve_painter_state(painter):
        painter.setRenderHints(SMOOTH_RENDER_HINTS | QPainter.RenderHint.TextAntialiasing)
        paint_chart_body(themed, paint_chart_heading(themed, box, chart), chart)


def create_report_figure(report: Report, theme: Theme) -> Figure:
    """Return the report's rows of charts under its title and finding."""
    spacing = theme.scale_px(CHART_SPACING_PX)

    def create_row(charts: Sequence[Chart]) -> Figure:
        def paint_row(painter: QPainter, box: QRectF) -> None:
            step = (box.width() + spacing) / len(charts)
            for column, chart in enumerate(charts):
                cell = QRectF(box.left() + column * step, box.top(), step - spacing, box.height())
                paint_chart(painter, cell.adjusted(0, 0.75 * spacing, 0, 0), chart, theme)

        return Figure(
            (theme.scale_px(REPORT_WIDTH_PX), theme.scale_px(_get_row_height(charts))), paint_row
        )

    body = stack_vertically([create_row(row) for row in report.charts])
    return create_page_figure(body, report.title, report.finding, theme)


def paint_chart_body(themed: ThemedPainter, body: QRectF, chart: Chart) -> None:
    """Paint `chart` without its title and caption."""
    if min(body.width(), body.height()) < themed.scale_length(24):
        return
    match chart:
        case PlotChart():
            paint_plot(themed, body, chart)
        case BarChart():
            paint_bars(themed, body, chart)
        case MatrixChart():
            paint_matrix(themed, body, chart)
        case GalleryChart():
            paint_gallery(themed, body, chart)
        case TableChart():
            paint_table(themed, body, chart)
        case TileChart():
            paint_tile_chart(themed, body, chart)


def _get_row_height(row: Sequence[Chart]) -> float:
    """Return half the default height if the row has only image strips or up to three bars."""

    def is_low(chart: Chart) -> bool:
        is_strip = isinstance(chart, GalleryChart) and len(chart.images) == 1
        return is_strip or (isinstance(chart, BarChart) and len(chart.bars) <= 3)

    return REPORT_ROW_HEIGHT_PX / 2 if all(map(is_low, row)) else REPORT_ROW_HEIGHT_PX
