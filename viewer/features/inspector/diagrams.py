"""The inspector's diagrams: the attracting pixels, the vector sum, and Table 1 as a dial.

Throughout, `unit` is the scale factor for fonts and line widths.
"""

import cmath
import math
from dataclasses import dataclass

import numpy as np
from PyQt6.QtCore import QLineF, QPointF, QRectF, Qt
from PyQt6.QtGui import QColor, QPainter, QPainterPath, QPolygonF

from contourmap.core.arrays import FloatArray
from contourmap.core.contour.inspection import Force, Inspection, Pixel, compute_table_1
from contourmap.core.contour.sensors import TABLE_1_ORIENTATIONS, format_code_unicode
from contourmap.viewer.model.stage_descriptions import format_degrees
from contourmap.viewer.model.theme import Theme
from contourmap.viewer.rendering.images import draw_pixel_blocks
from contourmap.viewer.rendering.orientation import orientation_to_rgba
from contourmap.viewer.rendering.primitives import (
    ROUND_CAP,
    blend_colors,
    get_pen,
    make_translucent,
    preserve_painter_state,
)
from contourmap.viewer.rendering.text import ALIGN_CENTER, ALIGN_LEFT, draw_text


def to_screen_vector(vector: complex) -> QPointF:
    """Convert from y up to the screen's y down."""
    return QPointF(vector.real, -vector.imag)


def draw_centered_label(
    painter: QPainter,
    position: QPointF,
    text: str,
    color: str,
    size: float,
    *,
    bold: bool = False,
) -> None:
    box = QRectF(position.x() - 5 * size, position.y() - size, 10 * size, 2 * size)
    draw_text(painter, box, text, color, size, ALIGN_CENTER, bold=bold)


def draw_arrow(
    painter: QPainter, tail: QPointF, step: QPointF, color: str, halo: str, width: float
) -> None:
    length = math.hypot(step.x(), step.y())
    if length < 1:
        return
    back = step * (min(3.6 * width, length) / length)
    tip, wing = tail + step, QPointF(back.y(), -back.x()) * 0.5
    neck, shaft = tip - back, QPointF(step.y(), -step.x()) * (width / 2 / length)
    outline = [
        tail + shaft,
        neck + shaft,
        neck + wing,
        tip,
        neck - wing,
        neck - shaft,
        tail - shaft,
    ]
    painter.setBrush(QColor(color))
    for edge in (get_pen(halo, 0.8 * width), get_pen(color, 0.5)):
        painter.setPen(edge)
        painter.drawPolygon(QPolygonF(outline))


MIN_MAGNIFIER_RADIUS = 8
"""In frame pixels."""


@dataclass(frozen=True)
class Magnifier:
    """The mapping of frame pixels around `pixel` to `box`, at `cell` screen pixels each."""

    box: QRectF
    pixel: Pixel
    cell: float

    @classmethod
    def from_force(cls, box: QRectF, inspection: Inspection, force: Force) -> Magnifier:
        """The zoom depends only on the ink, so that the effect of changing the power is visible."""
        distance = math.dist(force.max_weight_pixel, inspection.pixel)
        radius = MIN_MAGNIFIER_RADIUS * 1.5 ** max(
            0, math.ceil(math.log((distance + 2) / MIN_MAGNIFIER_RADIUS, 1.5))
        )
        cell = min(box.width(), box.height()) / (2 * radius + 1)
        return cls(box, inspection.pixel, round(cell) if cell > 4 else cell)

    def get_pixel_rect(self, corner: Pixel, shape: tuple[int, ...] = (1, 1)) -> QRectF:
        top, left = ((np.subtract(corner, self.pixel) - 0.5) * self.cell).tolist()
        position = self.box.center() + QPointF(left, top)
        return QRectF(position.x(), position.y(), shape[1] * self.cell, shape[0] * self.cell)

    def find_pixel_at(self, point: QPointF) -> Pixel:
        step = (point - self.box.center()) / self.cell
        return self.pixel[0] + round(step.y()), self.pixel[1] + round(step.x())


def _paint_opacity_map(
    painter: QPainter, box: QRectF, opacity: FloatArray, color: str | QColor
) -> None:
    pixels = np.full((*opacity.shape, 4), QColor(color).getRgb(), np.uint8)
    pixels[..., 3] = 255 * opacity
    draw_pixel_blocks(painter, box, pixels)


def paint_force(
    painter: QPainter,
    box: QRectF,
    inspection: Inspection,
    force: Force,
    hovered_pixel: Pixel | None,
    theme: Theme,
    unit: float,
) -> None:
    """Paint the pixels around the pin, shaded by their weight, and the force's vector."""
    magnifier, center, is_pull = (
        Magnifier.from_force(box, inspection, force),
        box.center(),
        force is inspection.pull,
    )
    color, frame = (
        theme.series[1 if is_pull else 2],
        magnifier.get_pixel_rect((0, 0), inspection.intensities.shape),
    )
    with preserve_painter_state(painter):
        painter.setClipRect(box, Qt.ClipOperation.IntersectClip)
        painter.fillRect(box, QColor(theme.background))
        _paint_opacity_map(
            painter, frame, inspection.intensities, blend_colors(theme.background, theme.ink, 0.24)
        )
        # The square root keeps the many small weights visible.
        opacity = np.sqrt(force.weight_fractions.clip(0) / (force.weight_fractions.max() or 1))
        _paint_opacity_map(
            painter,
            magnifier.get_pixel_rect(force.patch_origin, force.weight_fractions.shape),
            opacity,
            color,
        )
        _paint_cells(painter, magnifier, theme)
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.setPen(get_pen(make_translucent(theme.needle, 0.7), 1, dashed=True))
        painter.drawRect(frame)
        painter.setPen(get_pen(color, 1.6 * unit, dashed=True))
        painter.drawEllipse(
            center, force.effective_radius * magnifier.cell, force.effective_radius * magnifier.cell
        )
        step = force.vector * 0.44 * min(box.width(), box.height())
        if is_pull:
            draw_arrow(
                painter, center, to_screen_vector(step), theme.text, theme.background, 2.6 * unit
            )
        else:
            halved = to_screen_vector(cmath.rect(abs(step), cmath.phase(step) / 2))
            for direction in (halved, -halved):
                gap = direction * (
                    1.5 * magnifier.cell / max(abs(step), 3 * magnifier.cell)
                )  # leaves the heaviest pixel visible
                draw_arrow(
                    painter, center + gap, direction - gap, theme.text, theme.background, 2.2 * unit
                )
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.setPen(get_pen(theme.text, 1.4 * unit))
        painter.drawRect(magnifier.get_pixel_rect(hovered_pixel or force.max_weight_pixel))
        painter.setPen(get_pen(theme.background, 1.2 * unit))
        painter.setBrush(QColor(theme.accent))
        painter.drawEllipse(center, 4 * unit, 4 * unit)
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.setPen(get_pen(theme.border))
    painter.drawRect(box)


def _paint_cells(painter: QPainter, magnifier: Magnifier, theme: Theme) -> None:
    if magnifier.cell < 6:
        return
    box, pin_rect = magnifier.box, magnifier.get_pixel_rect(magnifier.pixel)
    xs, ys = (
        np.arange(low + (edge - low) % magnifier.cell, high, magnifier.cell).round().tolist()
        for edge, low, high in (
            (pin_rect.left(), box.left(), box.right()),
            (pin_rect.top(), box.top(), box.bottom()),
        )
    )
    with preserve_painter_state(painter):
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        painter.setPen(get_pen(make_translucent(theme.background, 0.6)))
        painter.drawLines([QLineF(x, box.top(), x, box.bottom()) for x in xs])
        painter.drawLines([QLineF(box.left(), y, box.right(), y) for y in ys])


MAX_STRENGTH = 2
"""Each of the two vectors is at most 1 long."""


def paint_vector_sum(
    painter: QPainter, box: QRectF, inspection: Inspection, theme: Theme, unit: float
) -> None:
    """Paint the two doubled-angle vectors head to tail, beside a gauge of their sum's length."""
    size, gauge = 12 * unit, 100 * unit
    plot = box.adjusted(size / 2, 0, size / 2 - gauge, 0)
    radius = max(1, min(plot.width() / 2 - 2.2 * size, plot.height() / 2 - 1.3 * size))
    center, scale = plot.center(), radius / max(1, inspection.strength)
    painter.setPen(get_pen(theme.border, unit))
    painter.setBrush(QColor(theme.background))
    painter.drawEllipse(center, radius, radius)
    for quarter in range(4):
        direction = to_screen_vector(1j**quarter)
        painter.setPen(get_pen(theme.border, unit))
        painter.drawLine(center, center + direction * radius)
        beyond = radius + size * (0.7 if quarter % 2 else 1.3)
        draw_centered_label(
            painter, center + direction * beyond, f"{90 * quarter}°", theme.muted, 0.92 * size
        )
    painter.setPen(get_pen(theme.muted, unit, dashed=True))
    painter.setBrush(make_translucent(theme.bar, 0.4))
    painter.drawEllipse(center, inspection.threshold * scale, inspection.threshold * scale)
    pull, line = (
        to_screen_vector(inspection.doubled_pull) * scale,
        to_screen_vector(inspection.line.vector) * scale,
    )
    painter.setPen(get_pen(make_translucent(theme.accent, 0.45), 9 * unit, cap=ROUND_CAP))
    painter.drawLine(center, center + pull + line)
    if inspection.is_defined:
        label_offset = (pull + line) * (1 + 0.9 * size / (inspection.strength * scale))
        if inspection.strength < 0.85:  # or it would run into the angles round the circle
            draw_centered_label(painter, center + label_offset, "z", theme.accent, size, bold=True)
    for tail, step, name, color in (
        (center, pull, "F′", theme.series[1]),
        (center + pull, line, "L", theme.series[2]),
    ):
        draw_arrow(painter, tail, step, color, theme.background, 2.4 * unit)
        if (length := math.hypot(step.x(), step.y())) > size / 2:
            # Each name goes on the side away from the sum.
            side = (
                1 if (inspection.line.vector * inspection.doubled_pull.conjugate()).imag > 0 else -1
            )
            label_offset_side = QPointF(-step.y(), step.x()) * (side * 1.15 * size / length)
            draw_centered_label(
                painter, tail + step / 2 + label_offset_side, name, color, size, bold=True
            )
    top = center.y() - radius
    _paint_gauge(painter, QRectF(plot.right(), top, gauge, 2 * radius), inspection, theme, unit)


def _paint_gauge(
    painter: QPainter, box: QRectF, inspection: Inspection, theme: Theme, unit: float
) -> None:
    size = 12 * unit
    bar = QRectF(box.left() + size, box.top(), size, box.height())
    strength_y, threshold_y = (
        bar.bottom() - bar.height() * item / MAX_STRENGTH
        for item in (inspection.strength, inspection.threshold)
    )
    painter.fillRect(bar, blend_colors(theme.panel, theme.bar, 0.4))
    filled = QRectF(QPointF(bar.left(), strength_y), bar.bottomRight())
    painter.fillRect(filled, QColor(theme.accent))
    painter.setPen(get_pen(theme.text, 1.6 * unit))
    painter.drawLine(
        QLineF(bar.left() - 3 * unit, threshold_y, bar.right() + 3 * unit, threshold_y)
    )
    label_y = (
        min(strength_y, threshold_y - 1.2 * size)
        if inspection.is_defined
        else max(strength_y, threshold_y + 1.2 * size)
    )
    for y, text, color in (
        (threshold_y, "threshold", theme.muted),
        (label_y, "strength", theme.accent),
    ):
        label_rect = QRectF(bar.right() + size / 2, y - size, box.width(), 2 * size)
        draw_text(painter, label_rect, text, color, size, ALIGN_LEFT)


def _create_sector_path(
    center: QPointF, inner: float, outer: float, middle: float, span: float
) -> QPainterPath:
    """Return a sector of an annulus. `middle` and `span` are in degrees."""
    inner_rect, outer_rect = (
        QRectF(center.x() - r, center.y() - r, 2 * r, 2 * r) for r in (inner, outer)
    )
    path = QPainterPath()
    path.arcMoveTo(outer_rect, middle - span / 2)
    path.arcTo(outer_rect, middle - span / 2, span)
    path.arcTo(inner_rect, middle + span / 2, -span)
    path.closeSubpath()
    return path


def paint_codeword_dial(
    painter: QPainter, box: QRectF, inspection: Inspection, theme: Theme, unit: float
) -> None:
    """Paint Table 1 as a half dial, with codewords outside and one ring per sensor inside."""
    size, codeword = 12 * unit, inspection.word
    dip = math.sin(math.pi / 12)  # the first sector begins 15° below the horizontal
    radius = max(1, min(box.width() / 2 - 2.4 * size, (box.height() - 1.4 * size) / (1 + dip)))
    center = box.center() + QPointF(-0.4 * size, (radius * (1 - dip) + 1.4 * size) / 2)
    middles, codewords = compute_table_1()
    colors = orientation_to_rgba(middles, 1, theme).tolist()
    for middle, sector_codeword, hue in zip(middles.tolist(), codewords, colors, strict=True):
        direction, degrees = to_screen_vector(cmath.rect(1, middle)), math.degrees(middle)
        is_selected = bool((sector_codeword == codeword).all())
        painter.setPen(get_pen(theme.panel, 1))
        painter.setBrush(QColor(theme.accent) if is_selected else QColor(*hue))
        painter.drawPath(_create_sector_path(center, 0.66 * radius, radius, degrees, 30))
        color, font_px = theme.panel if is_selected else theme.text, min(1.1 * size, radius / 8.6)
        draw_centered_label(
            painter,
            center + direction * (0.83 * radius),
            format_code_unicode(sector_codeword),
            color,
            font_px,
            bold=True,
        )
        beyond = radius + size * (0.75 + 0.7 * abs(direction.x()))
        draw_centered_label(
            painter, center + direction * beyond, format_degrees(middle), theme.muted, 0.92 * size
        )
        for sensor, trit in enumerate(sector_codeword.tolist()):
            ring = radius * (0.58 - 0.135 * sensor)
            tint = theme.accent if is_selected else theme.bar
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(blend_colors(theme.panel, tint, 1 if trit > 0 else 0.22))
            painter.drawPath(
                _create_sector_path(
                    center, ring - 0.058 * radius, ring + 0.058 * radius, degrees, 29
                )
            )
    key = QRectF(center.x() - radius - 2 * size, center.y(), radius + 1.5 * size, 2.6 * size)
    rings = ", ".join(format_degrees(item) for item in TABLE_1_ORIENTATIONS.tolist())
    for line_index, text in enumerate(("rings: + for φ =", rings)):
        line = QRectF(key.left(), key.top() + (line_index - 0.3) * 1.15 * size, key.width(), size)
        draw_text(painter, line, text, theme.muted, 0.92 * size, ALIGN_CENTER)
    if inspection.is_defined:
        angle = (inspection.angle + math.pi / 12) % math.pi - math.pi / 12
        step = to_screen_vector(cmath.rect(0.64 * radius, angle))  # ends before the codeword
        draw_arrow(painter, center, step, theme.text, theme.panel, 2.6 * unit)
    painter.setPen(get_pen(theme.text, 1.6 * unit))
    painter.setBrush(QColor(theme.text if inspection.is_defined else theme.panel))
    painter.drawEllipse(center, 4 * unit, 4 * unit)
