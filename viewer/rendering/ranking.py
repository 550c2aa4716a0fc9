"""The prediction, the familiarity gauge, and the cells of the table of labels."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

from PyQt6.QtCore import QLineF, QRectF
from PyQt6.QtGui import QColor, QPainter

from contourmap.core.arrays import Array
from contourmap.core.recognition.familiarity import FAMILIARITY_THRESHOLD
from contourmap.core.recognition.pipeline import GlyphAnalysis
from contourmap.core.settings import Recognition
from contourmap.viewer.model.explanation import compute_vote_fractions
from contourmap.viewer.model.snapshot import Snapshot
from contourmap.viewer.model.theme import Theme
from contourmap.viewer.rendering.images import draw_thumbnail
from contourmap.viewer.rendering.primitives import get_pen
from contourmap.viewer.rendering.text import (
    ALIGN_CENTER,
    ALIGN_RIGHT,
    ELIDE_MIDDLE,
    draw_text,
    measure_text_width,
)

HEADER_HEIGHT_PX, GAUGE_HEIGHT_PX = 18, 18
MIN_ROW_HEIGHT_PX, MAX_ROW_HEIGHT_PX = 16, 46
TABLE_FONT_PX, CELL_PADDING_PX = 13, 6


class Column(IntEnum):
    LABEL = 0
    DISTANCE = 1
    RESPONSE = 2
    VOTES = 3


DECIDING_COLUMNS = {
    Recognition.CHORUS: Column.RESPONSE,
    Recognition.NEAREST: Column.DISTANCE,
    Recognition.MEMORY: Column.VOTES,
}


@dataclass(frozen=True, eq=False)
class ColumnValues:
    values: Array
    """One value per class."""
    format_spec: str
    max_value: float
    """The value of a bar of full length."""
    best_index: int

    def format_value(self, class_index: int) -> str:
        return format(self.values[class_index].item(), self.format_spec)


def create_columns(analysis: GlyphAnalysis) -> dict[Column, ColumnValues]:
    """Return the numeric columns. Only the sparse distributed memory has votes."""
    responses, distances = analysis.responses, analysis.distances
    columns = {
        Column.DISTANCE: ColumnValues(
            distances, "d", max(int(distances.max()), 1), int(distances.argmin())
        ),
        Column.RESPONSE: ColumnValues(
            responses, ".2f", max(float(responses.max()), 1), int(responses.argmax())
        ),
    }
    if analysis.recognizer.settings.recognition is Recognition.MEMORY:
        votes = compute_vote_fractions(analysis)
        columns[Column.VOTES] = ColumnValues(votes, ".0%", 1, int(votes.argmax()))
    return columns


def format_prediction(snapshot: Snapshot | None, *, brief: bool = False) -> str:
    """Return the prediction as text, or an empty string if there is none."""
    analysis = snapshot.analysis if snapshot else None
    if not (snapshot and analysis) or analysis.label is None:
        return ""
    if brief:
        return analysis.label + "?" * (not analysis.familiar)
    text = f"Reads as {analysis.label}" if analysis.familiar else f"Unfamiliar: {analysis.label}?"
    if drawn := snapshot.drawn_text:
        return f"{text} ({drawn.selected_index + 1} of {len(drawn.characters)})"
    return text


def compute_row_height(available_height: float, row_count: int, theme: Theme) -> int:
    """Return a height in pixels at which up to ten rows fill `available_height`."""
    height = int(available_height / min(max(row_count, 1), 10))
    return min(max(height, theme.scale_px(MIN_ROW_HEIGHT_PX)), theme.scale_px(MAX_ROW_HEIGHT_PX))


def compute_label_width(
    labels: Sequence[str], row_height: float, table_width: float, theme: Theme
) -> int:
    """Return the width of the label column, which is at most 40% of `table_width`."""
    longest = max(labels, key=len, default="")
    text_width = measure_text_width(longest, theme.scale_px(TABLE_FONT_PX), bold=True)
    width = max(text_width, theme.scale_px(16)) + row_height + 3 * theme.scale_px(CELL_PADDING_PX)
    return int(min(width, 0.4 * table_width))


def paint_label_cell(
    painter: QPainter, cell: QRectF, snapshot: Snapshot, class_index: int, theme: Theme
) -> None:
    """Paint a label and its first stored glyph, or for the compared label its nearest one.

    The nearest glyph of a wrong label is its least typical, so it would be a poor thumbnail.
    """
    analysis, cached, comparison = (
        snapshot.analysis,
        snapshot.cached_recognizer,
        snapshot.comparison,
    )
    if not (analysis and cached and comparison):
        return
    label, padding = analysis.recognizer.labels[class_index], theme.scale_px(CELL_PADDING_PX)
    thumbnail = QRectF(cell.right() - cell.height(), cell.top(), cell.height(), cell.height())
    draw_text(
        painter,
        cell.adjusted(padding, 0, -cell.height() - padding, 0),
        label,
        theme.text,
        theme.scale_px(TABLE_FONT_PX),
        ALIGN_CENTER,
        bold=label == analysis.label and not snapshot.is_pen_down,
        elide_mode=ELIDE_MIDDLE,
    )
    is_compared = class_index == comparison.class_index and not snapshot.is_pen_down
    indices = analysis.nearest_indices if is_compared else analysis.recognizer.codebook.class_starts
    image = cached.get_view_image(int(indices[class_index]))
    draw_thumbnail(painter, thumbnail.adjusted(2, 2, -2, -2), image, theme.ink)


def paint_value_cell(
    painter: QPainter,
    cell: QRectF,
    column: ColumnValues,
    class_index: int,
    theme: Theme,
    *,
    is_deciding: bool,
) -> None:
    """Paint a number and its bar. The column's best is bold, and coloured if it `is_deciding`."""
    is_best, font_px = class_index == column.best_index, theme.scale_px(TABLE_FONT_PX)
    padding, text_width = theme.scale_px(CELL_PADDING_PX), 3.1 * font_px
    draw_text(
        painter,
        QRectF(cell.left(), cell.top(), text_width, cell.height()),
        column.format_value(class_index),
        theme.text if is_deciding or is_best else theme.muted,
        font_px,
        ALIGN_RIGHT,
        bold=is_best,
    )
    full_width = cell.width() - text_width - 2 * padding
    if full_width > 0:
        width = max(1, full_width * column.values[class_index].item() / column.max_value)
        height = round(0.4 * cell.height())
        top = round(cell.center().y() - height / 2)
        colors = (theme.bar, theme.accent) if is_deciding else (theme.border, theme.bar)
        bar = QRectF(round(cell.left() + text_width + padding), top, width, height)
        painter.fillRect(bar, QColor(colors[is_best]))


def paint_ranking(
    painter: QPainter, box: QRectF, snapshot: Snapshot, class_order: Sequence[int], theme: Theme
) -> None:
    """Paint the table for an export, with one row for each class index in `class_order`."""
    if not (analysis := snapshot.analysis):
        return
    columns, header_height = create_columns(analysis), theme.scale_px(HEADER_HEIGHT_PX)
    row_height = (box.height() - header_height) / len(class_order)
    labels = [analysis.recognizer.labels[index] for index in class_order]
    label_width = compute_label_width(labels, row_height, box.width(), theme)
    for row, class_index in enumerate(class_order):
        top = box.top() + header_height + row * row_height
        cell = QRectF(box.left(), top, label_width, row_height)
        paint_label_cell(painter, cell, snapshot, class_index, theme)
    width = (box.width() - label_width) / len(columns)
    for position, (column, values) in enumerate(columns.items()):
        is_deciding = column is DECIDING_COLUMNS[analysis.recognizer.settings.recognition]
        cell = QRectF(box.left() + label_width + position * width, box.top(), width, header_height)
        title = format_column_title(column, is_deciding=is_deciding)
        draw_text(painter, cell.adjusted(8, 0, 0, 0), title, theme.muted, theme.scale_px(12))
        for class_index in class_order:
            cell = QRectF(cell.left(), cell.bottom(), width, row_height)
            paint_value_cell(painter, cell, values, class_index, theme, is_deciding=is_deciding)


def format_column_title(column: Column, *, is_deciding: bool) -> str:
    return column.name.lower() + " (decides)" * is_deciding


def paint_familiarity_gauge(
    painter: QPainter, box: QRectF, analysis: GlyphAnalysis, color: str, theme: Theme
) -> None:
    """Paint the familiarity as a bar from 0 to 1 in `color`, with a mark at the threshold."""
    font_px = theme.scale_px(12)
    title_width = measure_text_width("Familiarity 0.00", font_px) + font_px / 2
    draw_text(painter, box, f"Familiarity {analysis.familiarity:.2f}", theme.text, font_px)
    note = f"threshold {FAMILIARITY_THRESHOLD:g}"
    note_width = measure_text_width(note, font_px) + font_px / 2
    if box.width() < title_width + 1.5 * note_width:
        note_width = 0
    else:
        draw_text(painter, box, note, theme.muted, font_px, ALIGN_RIGHT)
    track = QRectF(box.adjusted(title_width, font_px / 2.4, -note_width, -font_px / 2.4).toRect())
    painter.fillRect(track, QColor(theme.border))
    filled = QRectF(track)
    filled.setWidth(track.width() * min(max(analysis.familiarity, 0), 1))
    painter.fillRect(filled, QColor(color))
    x = round(track.left() + FAMILIARITY_THRESHOLD * track.width())
    painter.setPen(get_pen(theme.text, theme.scale_px(2)))
    painter.drawLine(QLineF(x, box.top() + 1, x, box.bottom() - 1))
