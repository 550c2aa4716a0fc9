"""Painting of orientation as needles, as hues and as contour lines."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from PyQt6.QtCore import QPointF, QRectF, Qt
from PyQt6.QtGui import QColor, QPainter, QTransform
lazy from pyqtgraph.functions import CIELabColor

from contourmap.core.arrays import Array, FloatArray
from contourmap.core.contour.overlay import ContourOverlay
from contourmap.viewer.model.theme import Theme
from contourmap.viewer.rendering.primitives import (
    create_polygon,
    draw_segments,
    get_pen,
    get_pixel_ratio,
    is_raster,
    make_translucent,
)
from contourmap.viewer.rendering.sprites import Sprite

HUE_COUNT, SPOKE_COUNT = 180, 24

NEEDLE_ANGLE_COUNT = 72
"""The orientations of the needle sprite, which include those of 3, 4, 6 and 12 sensors."""

HORIZONTAL_HUE = np.radians(40)
"""The CIELAB hue of a horizontal contour. A vertical one is then blue."""


@lru_cache(maxsize=4)
def _create_hue_table(lightness: float, chroma: float) -> Array:

    hues = HORIZONTAL_HUE + 2 * np.pi * (np.arange(HUE_COUNT) + 0.5) / HUE_COUNT
    colors = [CIELabColor(lightness, chroma * np.cos(t), chroma * np.sin(t)) for t in hues]
    return np.array([color.getRgb() for color in colors], np.uint8)


def orientation_to_rgba(angle: FloatArray, opacity: Array | float, theme: Theme) -> Array:
    """Convert orientations (...) in radians to RGBA bytes (..., 4) of equal lightness."""
    hue_indices = (angle * (HUE_COUNT / np.pi)).astype(int)
    colors: Array = _create_hue_table(theme.lightness, theme.chroma).take(
        hue_indices, axis=0, mode="wrap"
    )
    colors[..., 3] = 255 * np.minimum(opacity, 1)
    return colors


def draw_needles(
    painter: QPainter,
    positions: FloatArray,
    angle: FloatArray,
    length: float,
    color: str,
    width: float,
) -> None:
    """Draw a segment through each of `positions` (n, 2), or a ring where `angle` is NaN."""
    needle = _NeedleSprite(round(length) + width, color, width)
    if needle.is_cacheable(painter):
        variants = np.where(
            np.isnan(angle),
            NEEDLE_ANGLE_COUNT,
            np.rint(angle * (NEEDLE_ANGLE_COUNT / np.pi)) % NEEDLE_ANGLE_COUNT,
        )
        needle.draw_at(painter, positions, variants.astype(int))
        return
    defined = ~np.isnan(angle)
    half_vectors = np.column_stack([np.cos(angle), -np.sin(angle)]) * length / 2
    painter.setPen(get_pen(color, width))
    draw_segments(painter, (positions - half_vectors)[defined], (positions + half_vectors)[defined])
    _draw_rings(painter, positions[~defined].tolist(), length, color, width)


def _draw_rings(
    painter: QPainter, positions: list[list[float]], length: float, color: str, width: float
) -> None:
    painter.setPen(get_pen(color, max(1, width * 0.6)))
    painter.setBrush(Qt.BrushStyle.NoBrush)
    for x, y in positions:
        painter.drawEllipse(QPointF(x, y), length / 5, length / 5)


@dataclass(frozen=True)
class _NeedleSprite(Sprite):
    color: str
    width: float
    variant_count = NEEDLE_ANGLE_COUNT + 1  # the last is the ring

    def paint_variant(self, painter: QPainter, variant: int) -> None:
        length = self.size_px - self.width
        if variant < NEEDLE_ANGLE_COUNT:
            tip = _to_unit_vector(variant * math.pi / NEEDLE_ANGLE_COUNT) * (length / 2)
            painter.setPen(get_pen(self.color, self.width))
            painter.drawLine(-tip, tip)
        else:
            _draw_rings(painter, [[0, 0]], length, self.color, self.width)


def paint_color_wheel(painter: QPainter, box: QRectF, theme: Theme) -> None:
    """Paint the legend: spokes in the hue of their own orientation."""
    _ColorWheelSprite(box.width(), theme).draw_at(
        painter, np.array([[box.center().x(), box.center().y()]])
    )


@dataclass(frozen=True)
class _ColorWheelSprite(Sprite):
    theme: Theme

    def paint_variant(self, painter: QPainter, variant: int) -> None:
        angle = np.arange(SPOKE_COUNT) * 2 * np.pi / SPOKE_COUNT
        for spoke_angle, hue in zip(
            angle, orientation_to_rgba(angle, 1, self.theme).tolist(), strict=True
        ):
            # Thin spokes need more contrast than a filled area.
            color = QColor(*hue).lighter(135 if self.theme.is_dark else 93)
            tip = _to_unit_vector(spoke_angle) * (self.size_px / 2)
            painter.setPen(get_pen(color, self.size_px / 11))
            painter.drawLine(tip * 0.4, tip)


def _to_unit_vector(angle: float) -> QPointF:
    return QPointF(math.cos(angle), -math.sin(angle))


FIRST_FAINT_LEVEL = 3
"""From this level on, draft lines on a high-density screen are not antialiased."""


def compute_orientation_overlay(overlay: ContourOverlay, theme: Theme) -> Array:
    """Return RGBA hues whose opacity falls with field strength and with distance from the ink."""
    opacity = np.minimum(1.25 * overlay.field.strength, 1) * overlay.opacity**1.5
    return orientation_to_rgba(overlay.field.angle, opacity, theme)


def paint_contour_lines(
    painter: QPainter,
    box: QRectF,
    levels: list[list[FloatArray]],
    color: str,
    theme: Theme,
    *,
    draft: bool = False,
) -> None:
    """Paint the polylines of `levels`, given in the unit square of `box`, each level fainter."""
    # Qt draws lines of one device pixel twenty times faster than any wider. So on a dense screen
    # they are darker instead, and for presenting they are three side by side.
    raster = is_raster(painter)
    pixel_size = 1 / get_pixel_ratio(painter) if raster else 0.8 * theme.scale
    shifts = ((pixel_size, 0), (0, pixel_size)) if raster and theme.scale > 1 else ()
    to_box = QTransform(box.width(), 0, 0, box.height(), box.left(), box.top())
    for level, lines in enumerate(levels):
        if level == FIRST_FAINT_LEVEL and draft and pixel_size <= 0.5:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        opacity = (0.1 + 0.45 * 0.72**level) / min(pixel_size, 1) ** 0.7
        painter.setPen(
            get_pen(make_translucent(color, min(opacity, 1)), 0 if raster else pixel_size)
        )
        for line in lines:
            painter.drawPolyline(points := to_box.map(create_polygon(line)))
            for shift in shifts:
                painter.drawPolyline(points.translated(*shift))
