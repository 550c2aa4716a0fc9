"""Charts without axes: labelled bars, matrices, tables, galleries and tiles."""

import math
from dataclasses import replace

import numpy as np
from PyQt6.QtCore import QRectF

from contourmap.core.analysis.charts import (
    BarChart,
    GalleryChart,
    MatrixChart,
    TableChart,
    Tile,
    TileChart,
)
from contourmap.viewer.rendering.primitives import get_pen
from contourmap.viewer.rendering.text import ALIGN_LEFT, ALIGN_RIGHT
from contourmap.viewer.rendering.themed_painter import (
    BODY_FONT_PX,
    SMALL_FONT_PX,
    ThemedPainter,
    format_decimal,
)

MIN_FONT_PX = 9
MAX_CELL_OPACITY = 0.62
"""The strongest tint on which the theme's text stays legible."""


def paint_bars(themed: ThemedPainter, box: QRectF, chart: BarChart) -> None:
    """Paint horizontal bars, with labels above them if there is enough height, or else
    beside them.
    """
    if not chart.bars:
        return
    max_row_count = max(1, int(box.height() / themed.scale_length(SMALL_FONT_PX + 2)))
    if len(chart.bars) > max_row_count:
        _paint_columns_of_bars(themed, box, chart, max_row_count)
        return
    step = min(box.height() / len(chart.bars), themed.scale_length(64))
    line, gap = themed.scale_length(SMALL_FONT_PX + 7), themed.scale_length(8)
    label_width = themed.measure_width(*(bar.label for bar in chart.bars))
    are_labels_above = step >= 2.2 * line and label_width > 0.25 * box.width()
    uses_images = label_width > 0.45 * box.width() and all(
        bar.image is not None for bar in chart.bars
    )
    indent = (
        0
        if are_labels_above
        else (min(step, line) if uses_images else min(label_width, 0.45 * box.width())) + gap
    )
    values = [format_decimal(bar.value, chart.decimal_count) for bar in chart.bars]
    value_width = themed.measure_width(*values, size=BODY_FONT_PX)
    max_value = max(chart.min_scale, *(bar.value for bar in chart.bars))
    scale = (box.width() - indent - value_width - gap) / (max_value if max_value > 0 else 1)
    thickness = min(0.7 * (step - are_labels_above * line), themed.scale_length(30))
    for row, (bar, value) in enumerate(zip(chart.bars, values, strict=True)):
        top, left = box.top() + row * step, box.left() + indent
        if are_labels_above:
            themed.draw_text(
                QRectF(left, top, box.width(), line), bar.label, ALIGN_LEFT, themed.theme.text
            )
            top += line
        elif uses_images and bar.image is not None:
            side = indent - gap
            themed.draw_image(
                QRectF(box.left(), top + (thickness - side) / 2, side, side), bar.image
            )
        else:
            label_rect = QRectF(box.left(), top, indent - gap, thickness)
            themed.draw_text(label_rect, bar.label, ALIGN_RIGHT, themed.theme.text)
        length = max(bar.value, 0) * scale
        themed.set_fill(
            themed.theme.bar
            if bar.color_index is None
            else themed.get_series_color(bar.color_index)
        )
        themed.painter.drawRoundedRect(
            QRectF(left, top, length, thickness), themed.scale_length(3), themed.scale_length(3)
        )

        value_rect = QRectF(left + length + gap, top, value_width, thickness)
        themed.draw_text(value_rect, value, ALIGN_LEFT, themed.theme.text, BODY_FONT_PX)


def _paint_columns_of_bars(
    themed: ThemedPainter, box: QRectF, chart: BarChart, max_row_count: int
) -> None:
    """Paint the bars in several columns with a common scale."""
    columns = -(-len(chart.bars) // max_row_count)
    rows, width = -(-len(chart.bars) // columns), box.width() / columns
    max_value = max(chart.min_scale, *(bar.value for bar in chart.bars))
    for column in range(columns):
        bars = chart.bars[column * rows : (column + 1) * rows]
        height = box.height() * len(bars) / rows + 0.01
        part = QRectF(
            box.left() + column * width, box.top(), width - themed.scale_length(8), height
        )
        paint_bars(themed, part, replace(chart, bars=bars, min_scale=max_value))


def paint_table(themed: ThemedPainter, box: QRectF, chart: TableChart) -> None:
    """Paint a table with columns as wide as their text, reducing the font size to fit."""
    rows = [chart.header, *chart.rows] if chart.header else chart.rows
    if not rows:
        return
    column_widths = np.array(
        [themed.measure_width(*column, size=BODY_FONT_PX) for column in zip(*rows, strict=True)]
    )
    column_widths += themed.scale_length(14)
    step = min(box.height() / len(rows), themed.scale_length(34))
    min_scale = 0 if chart.header else 0.93  # text may be elided, but numbers may not
    font_scale = min(
        1,
        max(box.width() / column_widths.sum(), min_scale),
        step / themed.scale_length(BODY_FONT_PX + 3),
    )
    size = (
        max(MIN_FONT_PX, int(themed.scale_length(BODY_FONT_PX) * font_scale)) / themed.theme.scale
    )
    column_widths *= size / BODY_FONT_PX
    edges = box.left() + np.r_[0, column_widths.cumsum()] * max(
        1, box.width() / column_widths.sum()
    )
    edges = edges.clip(max=box.right())
    for row_index, row in enumerate(rows):
        top, is_header = box.top() + row_index * step, bool(chart.header) and not row_index
        if row_index:
            themed.set_stroke(themed.theme.border, 1)
            themed.draw_line(box.left(), top, box.right(), top)
        for column, text in enumerate(row):
            is_muted = is_header if chart.header else not column
            cell = QRectF(edges[column], top, edges[column + 1] - edges[column], step)
            align = ALIGN_RIGHT if chart.header and column else ALIGN_LEFT
            themed.draw_text(cell, text, align, "" if is_muted else themed.theme.text, size)


def paint_matrix(themed: ThemedPainter, box: QRectF, chart: MatrixChart) -> None:
    """Paint a heat map, with the values in the cells if they fit."""
    if chart.values.size == 0:
        return
    rows, columns = chart.values.shape
    gap, line = themed.scale_length(6), themed.scale_length(SMALL_FONT_PX + 4)
    indent = min(themed.measure_width(*chart.row_labels), box.width() / 3) + gap
    width = min((box.width() - indent) / columns, themed.scale_length(72))
    widest = themed.measure_width(*chart.column_labels)
    are_labels_vertical = widest > width
    header_height = (min(widest, box.height() / 3) if are_labels_vertical else line) + gap
    height = min((box.height() - header_height) / rows, width)
    left, top = box.left() + indent, box.top() + header_height

    for row in range(0, rows, int(np.ceil(0.8 * line / max(height, 0.01)))):
        label_rect = QRectF(box.left(), top + row * height, indent - gap, height)
        themed.draw_text(label_rect, chart.row_labels[row], ALIGN_RIGHT)
    for column in range(0, columns, int(np.ceil(0.8 * line / max(width, 0.01)))):
        label_rect = QRectF(left + column * width, box.top(), width, header_height - gap)
        if are_labels_vertical:
            themed.draw_vertical_text(label_rect, chart.column_labels[column], ALIGN_LEFT)
        else:
            themed.draw_text(label_rect, chart.column_labels[column])

    largest = max(float(np.abs(chart.values).max()), chart.min_scale) or 1
    extremes = (
        format_decimal(float(value), chart.decimal_count)
        for value in (chart.values.min(), chart.values.max())
    )
    font_scale = min(1, 0.86 * width / themed.measure_width(*extremes))
    size, has_negative_values = (
        int(themed.scale_length(SMALL_FONT_PX) * font_scale) / themed.theme.scale,
        chart.values.min() < 0,
    )
    cell_margin = min(themed.scale_length(1), width / 16)
    for row, column in np.ndindex(rows, columns):
        value = float(chart.values[row, column])
        cell = QRectF(left + column * width, top + row * height, width, height)
        themed.set_fill(
            themed.blend_with_panel(
                themed.get_series_color(int(value < 0)),
                0.04 + MAX_CELL_OPACITY * abs(value) / largest,
            )
        )
        if chart.highlight_row_minimum and value == chart.values[row].min():
            themed.painter.setPen(get_pen(themed.theme.text, 2 * themed.theme.scale))
        themed.painter.drawRoundedRect(
            cell.adjusted(cell_margin, cell_margin, -cell_margin, -cell_margin),
            2 * cell_margin,
            2 * cell_margin,
        )
        if themed.scale_length(size) >= MIN_FONT_PX and height >= themed.scale_length(size):
            themed.draw_text(
                cell, format_decimal(value, chart.decimal_count), color=themed.theme.text, size=size
            )
        elif (
            has_negative_values
            and abs(value) > largest / 10
            and min(width, height) >= themed.scale_length(SMALL_FONT_PX)
        ):
            themed.draw_text(cell, "+" if value > 0 else "−", color=themed.theme.text)


def paint_gallery(themed: ThemedPainter, box: QRectF, chart: GalleryChart) -> None:
    if not any(len(row) for row in chart.images):
        return
    line = themed.scale_length(SMALL_FONT_PX + 6) if chart.labels else 0
    width = box.width() / max(len(row) for row in chart.images)
    height = box.height() / len(chart.images)
    side = min(width, height - line)
    for row, images in enumerate(chart.images):
        top = box.top() + row * height + (height - side - line) / 2
        for column, image in enumerate(images):
            cell = QRectF(box.left() + column * width, top, width, side)
            themed.draw_image(cell, image)
            if chart.labels:
                themed.draw_text(
                    QRectF(cell.left(), cell.bottom(), width, line), chart.labels[row][column]
                )


MAX_TILE_SIZE_PX = 190  # the side of a tile, before the theme's scale
TILE_ASPECT_RATIO = 1.2  # a tile with a picture, against its width


def compute_tile_rects(box: QRectF, chart: TileChart, max_size: float) -> list[QRectF]:
    """Return the rectangle of each tile, up to `max_size` pixels wide."""
    count = len(chart.tiles)

    def compute_tile_size(columns: int) -> float:
        return min(
            box.width() / columns, box.height() / math.ceil(count / columns) / TILE_ASPECT_RATIO
        )

    candidates = range(1, count + 1)
    columns = chart.column_count or max(
        candidates, key=lambda n: compute_tile_size(n) * (1 + 0.15 * (not count % n))
    )
    width = min(box.width() / columns, max_size)
    height = min(box.height() / math.ceil(count / columns), TILE_ASPECT_RATIO * width)
    left = box.center().x() - columns * width / 2
    return [
        QRectF(left + n % columns * width, box.top() + n // columns * height, width, height)
        for n in range(count)
    ]


def paint_tile_chart(themed: ThemedPainter, box: QRectF, chart: TileChart) -> None:
    if not chart.tiles:
        return
    theme, margin = themed.theme, themed.scale_length(2)
    for cell, tile in zip(
        compute_tile_rects(box, chart, themed.scale_length(MAX_TILE_SIZE_PX)),
        chart.tiles,
        strict=True,
    ):
        inner = cell.adjusted(margin, margin, -margin, -margin)
        themed.set_fill(
            themed.blend_with_panel(theme.warning, 0.1)
            if tile.highlighted
            else themed.blend_with_panel(theme.text, 0.04)
        )
        if tile.highlighted:
            themed.set_stroke(theme.warning, 2)
            themed.painter.setBrush(themed.blend_with_panel(theme.warning, 0.1))
        themed.painter.drawRoundedRect(inner, 2 * margin, 2 * margin)
        _paint_tile(themed, inner.adjusted(0, margin, 0, -margin), tile)


def _paint_tile(themed: ThemedPainter, box: QRectF, tile: Tile) -> None:
    theme, remainder = themed.theme, QRectF(box)
    has_graphic = tile.image is not None or tile.angle is not None
    height_fraction = 0.2 if has_graphic else 0.4
    font_size = min(max(height_fraction * box.height() / theme.scale, SMALL_FONT_PX), 22)
    for text, size in ((tile.note, max(0.68 * font_size, SMALL_FONT_PX)), (tile.text, font_size)):
        if text:
            size *= min(1, 0.88 * box.width() / themed.measure_width(text, size=size))
            line = QRectF(remainder)
            if has_graphic or text is tile.note:
                line.setTop(remainder.bottom() - themed.scale_length(1.25 * size))
                remainder.setBottom(line.top())
            themed.draw_text(line, text, color=theme.text, size=size)
    if tile.image is not None:
        themed.draw_image(remainder, tile.image)
    elif tile.angle is not None:
        half_length, (x, y) = (
            0.36 * min(remainder.width(), remainder.height()),
            (remainder.center().x(), remainder.center().y()),
        )
        dx, dy = half_length * math.cos(tile.angle), half_length * math.sin(tile.angle)
        themed.set_stroke(theme.accent, 4)
        themed.draw_line(x - dx, y + dy, x + dx, y - dy)
