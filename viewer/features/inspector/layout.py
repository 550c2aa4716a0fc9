"""The layout of the inspector's parts, chosen to maximise the font size."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from PyQt6.QtCore import QPointF, QRectF, Qt
from PyQt6.QtGui import QColor, QPainter

from contourmap.core.contour.encoder import EncodedGlyph
from contourmap.core.contour.inspection import Force, Inspection, Pixel, find_nearest_sample
from contourmap.viewer.features.inspector.descriptions import (
    PartDescription,
    TextStyle,
    describe_parts,
    uses_table_1,
)
from contourmap.viewer.features.inspector.diagrams import (
    paint_codeword_dial,
    paint_force,
    paint_vector_sum,
)
from contourmap.viewer.model.pin import InspectorPart
from contourmap.viewer.model.theme import Theme
from contourmap.viewer.rendering.text import ALIGN_CENTER, draw_text, measure_text_width
from contourmap.viewer.rendering.trits import paint_sensor_bars

FONT_SIZE, LEADING, TITLE, COLUMN, GAP = 13, 17, 24, 138, 12
"""In layout units: font size, line height, title height, text column width, and spacing."""

STACKED_MIN_SIZE, SIDE_BY_SIDE_MIN_SIZE = (
    (2 * COLUMN + GAP, 220),
    (COLUMN + 240 + GAP, TITLE + 6 * LEADING + GAP),
)
"""The minimum size of a part, with its text below its diagram or beside it."""


@dataclass(frozen=True)
class PartLayout:
    title: QRectF
    diagram: QRectF
    groups: tuple[QPointF, QPointF]
    """The top left of each group of lines."""


def compute_part_layouts(
    box: QRectF, count: int = len(InspectorPart)
) -> tuple[float, list[PartLayout]]:
    """Return the size of a layout unit in pixels, and the layout of each of `count` parts."""
    unit, columns, min_size = max(
        (min(box.width() / n / min_size[0], box.height() * n / count / min_size[1]), n, min_size)
        for n in range(1, count + 1)
        if count % n == 0
        for min_size in (STACKED_MIN_SIZE, SIDE_BY_SIDE_MIN_SIZE)
    )
    gap, title, group = GAP * unit, TITLE * unit, 3 * LEADING * unit
    width = (box.width() + gap) / columns - gap
    height = (box.height() + gap) * columns / count - gap
    cells = []
    for index in range(count):
        row, column = divmod(index, columns)
        x, y = box.left() + column * (width + gap), box.top() + row * (height + gap)
        if min_size == STACKED_MIN_SIZE:
            diagram = QRectF(x, y + title, width, min(width, height - title - group - gap / 3))
            first = diagram.bottomLeft() + QPointF(0, gap / 3)
            groups = first, first + QPointF(width / 2 + gap / 3, 0)
            cells.append(PartLayout(QRectF(x, y, width, title), diagram, groups))
        elif height > 1.2 * SIDE_BY_SIDE_MIN_SIZE[1] * unit:  # room for the title above both
            diagram = QRectF(x, y + title, width - COLUMN * unit - gap, height - title)
            first = QPointF(diagram.right() + gap, diagram.center().y() - group - gap / 2)
            groups = first, first + QPointF(0, group + gap)
            cells.append(PartLayout(QRectF(x, y, width, title), diagram, groups))
        else:
            text_width = min(1.5 * COLUMN * unit, width - 228 * unit)
            diagram = QRectF(x, y, width - text_width - gap, height)
            first = QPointF(x + width - text_width, y + title)
            groups = first, first + QPointF(0, group)
            cells.append(PartLayout(QRectF(first.x(), y, text_width, title), diagram, groups))
    return unit, cells


def paint_inspection(
    painter: QPainter,
    box: QRectF,
    inspection: Inspection,
    glyph: EncodedGlyph,
    parts: Sequence[InspectorPart],
    hovered_pixel: Pixel | None,
    theme: Theme,
) -> None:
    (unit, cells), descriptions = (
        compute_part_layouts(box, len(parts)),
        describe_parts(inspection, glyph, hovered_pixel),
    )
    for part, cell in zip(parts, cells, strict=True):
        diagram = QRectF(cell.diagram.toRect())
        if force := get_force(part, inspection):
            paint_force(painter, diagram, inspection, force, hovered_pixel, theme, unit)
        elif part is InspectorPart.SENSE and not uses_table_1(glyph):
            sample_index, _ = find_nearest_sample(glyph.sensors, inspection.pixel)
            paint_sensor_bars(painter, diagram, glyph, sample_index, replace(theme, scale=unit))
        else:
            (paint_vector_sum if part is InspectorPart.ADD else paint_codeword_dial)(
                painter, diagram, inspection, theme, unit
            )
        _paint_title(
            painter,
            cell.title,
            list(InspectorPart).index(part) + 1,
            descriptions[part],
            theme,
            unit,
        )
        _paint_lines(painter, cell, descriptions[part], theme, unit)


def get_force(part: InspectorPart, inspection: Inspection) -> Force | None:
    return {InspectorPart.PULL: inspection.pull, InspectorPart.LINE: inspection.line}.get(part)


def _paint_title(
    painter: QPainter,
    box: QRectF,
    part_number: int,
    description: PartDescription,
    theme: Theme,
    unit: float,
) -> None:
    size = round((FONT_SIZE + 1) * unit)
    badge = QRectF(box.left(), box.top() + unit, 18 * unit, 18 * unit)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(
        QColor((theme.series[1], theme.series[2], theme.accent)[min(part_number - 1, 2)])
    )
    painter.drawEllipse(badge)
    draw_text(painter, badge, str(part_number), theme.panel, 12 * unit, ALIGN_CENTER, bold=True)
    remainder = QRectF(
        badge.topRight() + QPointF(6 * unit, 0), QPointF(box.right(), badge.bottom())
    )
    draw_text(painter, remainder, description.title, theme.text, size, bold=True)
    remainder.setLeft(
        remainder.left() + measure_text_width(description.title, size, bold=True) + 8 * unit
    )
    if measure_text_width(description.caption, FONT_SIZE * unit) <= remainder.width():
        draw_text(painter, remainder, description.caption, theme.muted, FONT_SIZE * unit)


def _paint_lines(
    painter: QPainter, cell: PartLayout, description: PartDescription, theme: Theme, unit: float
) -> None:
    colors = {
        TextStyle.PLAIN: theme.text,
        TextStyle.MUTED: theme.muted,
        TextStyle.PULL: theme.warning,
        TextStyle.LINE: theme.series[2],
        TextStyle.RESULT: theme.accent,
    }
    for index, (text, style) in enumerate(description.lines):
        position = cell.groups[index // 3] + QPointF(0, index % 3 * LEADING * unit)
        box = QRectF(position.x(), position.y(), (COLUMN + GAP) * unit, LEADING * unit)
        bold = style not in (TextStyle.PLAIN, TextStyle.MUTED)
        draw_text(painter, box, text, colors[style], FONT_SIZE * unit, bold=bold)
