"""The whole code, aligned with a stored code and with their difference."""

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from PyQt6.QtCore import QLineF, QPointF, QRectF, Qt
from PyQt6.QtGui import QPainter

from contourmap.core.arrays import Array
from contourmap.core.contour.encoder import EncodedGlyph
from contourmap.viewer.model.sample_grid import get_tile_grid_shape
from contourmap.viewer.model.snapshot import Snapshot
from contourmap.viewer.model.stage_descriptions import describe_sample, format_stored_name
from contourmap.viewer.model.theme import Theme
from contourmap.viewer.rendering.code_tiles import opacity_to_rgba
from contourmap.viewer.rendering.images import draw_pixel_blocks
from contourmap.viewer.rendering.primitives import get_pen
from contourmap.viewer.rendering.text import (
    ALIGN_CENTER,
    ALIGN_RIGHT,
    ELIDE_MIDDLE,
    draw_text,
    measure_text_width,
)
from contourmap.viewer.rendering.trits import paint_trit_cells

LABEL_WIDTH_PX, TEXT_HEIGHT_PX, BAND_GAP_PX = 100, 18, 4
MIN_SUBTOTAL_WIDTH_PX = 32


@dataclass(frozen=True)
class AlignedCodeLayout:
    """Three bands with a column of trits per sample, or per several if there are too many."""

    box: QRectF
    bands: tuple[QRectF, ...]
    """The drawing's code, the stored code, and their difference."""
    sample_count: int
    samples_per_column: int
    subtotal_edges: tuple[int, ...]
    """The sample indices between which the difference is summed."""

    @classmethod
    def from_rect(cls, box: QRectF, glyph: EncodedGlyph, theme: Theme) -> AlignedCodeLayout:
        gap, sample_count = theme.scale_px(BAND_GAP_PX), len(glyph.codewords)
        label_width = theme.scale_px(LABEL_WIDTH_PX)
        width = max(1, int(box.width() - label_width))
        samples_per_column = 1 << max(0, math.ceil(math.log2(sample_count / width)))
        row_count = glyph.codewords.shape[1] * samples_per_column
        height = max(1, int(box.height() - 2 * theme.scale_px(TEXT_HEIGHT_PX) - 2 * gap) // 3)
        height = height - height % row_count or height  # so that all cells are equally high
        first = QRectF(box.left() + label_width, box.top(), width, height)
        row_length = math.lcm(get_tile_grid_shape(glyph.sensors)[1], samples_per_column)
        max_count = max(1, width // theme.scale_px(MIN_SUBTOTAL_WIDTH_PX))
        step = row_length * math.ceil(sample_count / row_length / max_count)
        return cls(
            box,
            tuple(first.translated(0, index * (height + gap)) for index in range(3)),
            sample_count,
            samples_per_column,
            (*range(0, sample_count, step), sample_count),
        )

    @property
    def column_count(self) -> int:
        return math.ceil(self.sample_count / self.samples_per_column)

    def get_column_left(self, sample_index: int) -> float:
        band, column = self.bands[0], sample_index // self.samples_per_column
        return band.left() + band.width() * column / self.column_count

    def arrange_in_columns(self, codewords: Array) -> Array:
        """Arrange `codewords` (s, k) as the cells (rows, columns) of a band."""
        cells = np.zeros((self.column_count * self.samples_per_column, codewords.shape[1]), int)
        cells[: len(codewords)] = codewords
        return cells.reshape(self.column_count, -1).T

    def find_sample_at(self, point: QPointF) -> int | None:
        for band in self.bands:
            if band.contains(point):
                column = int((point.x() - band.left()) / band.width() * self.column_count)
                offset = int((point.y() - band.top()) / band.height() * self.samples_per_column)
                return min(column * self.samples_per_column + offset, self.sample_count - 1)
        return None


def compute_subtotals(layout: AlignedCodeLayout, sample_distances: Array) -> list[int]:
    """Return the distance in each group of samples. They add up to the whole distance."""
    return list(np.add.reduceat(sample_distances, layout.subtotal_edges[:-1]).tolist())


def paint_aligned_code(
    painter: QPainter,
    box: QRectF,
    snapshot: Snapshot,
    glyph: EncodedGlyph,
    sample_index: int,
    theme: Theme,
) -> None:
    """Paint the three bands, the sum of the difference, and the sample at `sample_index`."""
    layout, comparison = AlignedCodeLayout.from_rect(box, glyph, theme), snapshot.comparison
    query_band, stored_band, difference_band = layout.bands
    font_px, text_height = theme.scale_px(12), theme.scale_px(TEXT_HEIGHT_PX)
    cells = layout.arrange_in_columns(glyph.codewords)
    paint_trit_cells(painter, query_band, cells, theme)
    names = ["Yours"]
    if comparison:
        names += [format_stored_name(snapshot), "Difference"]
        stored_cells = layout.arrange_in_columns(comparison.codewords)
        paint_trit_cells(painter, stored_band, stored_cells, theme)
        colors = opacity_to_rgba(theme.warning, np.array([0.05, 0.45, 1]))
        draw_pixel_blocks(painter, difference_band, colors[np.abs(cells - stored_cells)])
        _paint_sum(painter, layout, comparison.sample_distances, theme)
    else:
        draw_text(painter, stored_band, describe_missing_library(snapshot), theme.muted, font_px)
    for name, band in zip(names, layout.bands, strict=False):
        label = QRectF(box.left(), band.top(), band.left() - box.left() - 4, band.height())
        draw_text(painter, label, name, theme.text, font_px, elide_mode=ELIDE_MIDDLE)
    top, bottom = query_band.top(), layout.bands[len(names) - 1].bottom()
    painter.setPen(get_pen(theme.panel))
    painter.drawLines(
        [
            QLineF(x, top, x, bottom)
            for x in (int(layout.get_column_left(edge)) + 0.5 for edge in layout.subtotal_edges)
        ]
    )
    painter.setPen(get_pen(theme.text, theme.scale))
    painter.setBrush(Qt.BrushStyle.NoBrush)
    left, width = layout.get_column_left(sample_index), query_band.width() / layout.column_count
    painter.drawRect(QRectF(int(left) - 1.5, top - 1.5, int(width) + 3, bottom - top + 3))
    footer = QRectF(box.left(), difference_band.bottom() + text_height, box.width(), text_height)
    text = describe_sample(snapshot, glyph, sample_index)
    draw_text(painter, footer, text, theme.muted, font_px)
    if measure_text_width(text, font_px) < footer.width() - 8 * font_px:
        legend = QRectF(footer.right() - 3 * text_height, footer.top() + 2, 3 * text_height, 0)
        legend.setHeight(text_height - 3)
        paint_trit_cells(painter, legend, np.array([[1, 0, -1]]), theme)
        label = footer.adjusted(0, 0, -legend.width() - 5, 0)
        draw_text(painter, label, "trits", theme.muted, font_px, ALIGN_RIGHT)


def describe_missing_library(snapshot: Snapshot) -> str:
    return "Nothing is stored yet" if snapshot.scene.shelf.is_empty else "Encoding the library…"


def _paint_sum(
    painter: QPainter, layout: AlignedCodeLayout, sample_distances: Array, theme: Theme
) -> None:
    band, font_px = layout.bands[2], theme.scale_px(11)
    line = QRectF(
        layout.box.left(),
        band.bottom() + 1,
        band.left() - layout.box.left(),
        theme.scale_px(TEXT_HEIGHT_PX),
    )
    total = f"Sum {sample_distances.sum()} ="
    draw_text(painter, line, total, theme.warning, theme.scale_px(12), bold=True)
    edges = [*map(layout.get_column_left, layout.subtotal_edges[:-1]), band.right()]
    subtotals = compute_subtotals(layout, sample_distances)
    for index, (subtotal, (left, right)) in enumerate(zip(subtotals, pairwise(edges), strict=True)):
        cell = QRectF(left - font_px, line.top(), right - left + 2 * font_px, line.height())
        text = f"{'+' * bool(index)}{subtotal}"
        draw_text(painter, cell, text, theme.warning, font_px, ALIGN_CENTER)
