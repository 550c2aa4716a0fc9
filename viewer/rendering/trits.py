"""Painting of trits as cells, and of the sensor responses that they quantise."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from PyQt6.QtCore import QLineF, QRectF
from PyQt6.QtGui import QColor, QPainter

from contourmap.core.arrays import Array
from contourmap.core.contour.encoder import EncodedGlyph
from contourmap.core.contour.inspection import compute_sensor_responses
from contourmap.viewer.model.sample_grid import arrange_in_tiles, get_tile_grid_shape
from contourmap.viewer.model.stage_descriptions import format_degrees, format_signed
from contourmap.viewer.model.theme import Theme
from contourmap.viewer.rendering.images import draw_pixel_blocks
from contourmap.viewer.rendering.orientation import draw_needles
from contourmap.viewer.rendering.primitives import (
    blend_colors,
    draw_grid_lines,
    get_pen,
    map_to_rect,
)
from contourmap.viewer.rendering.sprites import Sprite
from contourmap.viewer.rendering.text import ALIGN_CENTER, draw_text

MIN_SIGN_SIZE_PX, MAX_SIGN_SIZE_PX = 7, 18
"""A smaller cell has only its colour, and no sign."""

MAX_TRITS_WITH_ZERO_SIGNS = 256
"""In a longer code, the signs of the many zeros would obscure the others."""


@lru_cache(maxsize=4)
def get_trit_colors(theme: Theme) -> Array:
    """Return the RGBA bytes (3, 4) of the trits −1, 0 and +1, which differ in lightness."""
    colors = (
        blend_colors(theme.panel, theme.accent, 0.45),
        blend_colors(theme.panel, theme.bar, 0.2),
        blend_colors(theme.panel, theme.ink, 0.88),
    )
    return np.array([color.getRgb() for color in colors], np.uint8)


@dataclass(frozen=True)
class _SignSprite(Sprite):
    """The sign of a trit, as strokes. The variant is the trit plus one."""

    theme: Theme
    variant_count = 3

    def paint_variant(self, painter: QPainter, variant: int) -> None:
        theme, radius = self.theme, round(0.28 * self.size_px) + 0.5
        color = (theme.ink, theme.muted, theme.panel)[variant]
        painter.setPen(get_pen(color, max(1, self.size_px / 10)))
        if variant == 1:
            painter.drawEllipse(QRectF(-0.55 * radius, -0.8 * radius, 1.1 * radius, 1.6 * radius))
            return
        painter.drawLine(QLineF(-radius, 0, radius, 0))
        if variant == 2:
            painter.drawLine(QLineF(0, -radius, 0, radius))


def paint_trit_cells(painter: QPainter, box: QRectF, trits: Array, theme: Theme) -> None:
    """Fill `box` with a cell per item of `trits` (rows, columns), with its sign if that fits."""
    draw_pixel_blocks(painter, box, get_trit_colors(theme)[trits + 1])
    size = int(min(box.height() / trits.shape[0], box.width() / trits.shape[1]))
    if size >= MIN_SIGN_SIZE_PX:
        has_sign = (trits != 0) | (trits.size <= MAX_TRITS_WITH_ZERO_SIGNS)
        centers = (np.argwhere(has_sign) + 0.5) / trits.shape
        _SignSprite(min(size, theme.scale_px(MAX_SIGN_SIZE_PX)), theme).draw_at(
            painter, map_to_rect(box, centers[:, ::-1]), trits[has_sign].astype(int) + 1
        )


def paint_codeword_cells(painter: QPainter, box: QRectF, glyph: EncodedGlyph, theme: Theme) -> None:
    """Paint every trit, with each codeword in its sample's tile, in reading order."""
    tiles = arrange_in_tiles(glyph.codewords, glyph.sensors)
    rows, columns, sensor_count = tiles.shape
    line_count = max(n for n in range(1, math.isqrt(sensor_count) + 1) if sensor_count % n == 0)
    cells = tiles.reshape(rows, columns, line_count, -1).swapaxes(1, 2)
    paint_trit_cells(painter, box, cells.reshape(rows * line_count, -1), theme)
    tile_size = min(box.width() / columns, box.height() / rows)
    if tile_size >= 9:
        painter.setPen(get_pen(theme.panel, max(1, round(tile_size / 10))))
        draw_grid_lines(painter, box, get_tile_grid_shape(glyph.sensors))


def paint_sensor_bars(
    painter: QPainter, box: QRectF, glyph: EncodedGlyph, sample_index: int, theme: Theme
) -> None:
    """Paint a column per sensor of one sample: its orientation, its response and its trit."""
    encoding, codeword = glyph.sensors.encoding, glyph.codewords[sample_index]
    font_px = min(theme.scale_px(13), box.height() / 9)
    line_height, column_width = 1.2 * font_px, box.width() / len(codeword)
    cells = QRectF(box.left(), box.bottom() - 1.3 * line_height, box.width(), 1.3 * line_height)
    paint_trit_cells(painter, cells, codeword[None], theme)
    painter.setPen(get_pen(theme.panel, 3))
    draw_grid_lines(painter, cells, (1, len(codeword)))
    if not encoding.model.is_oriented:
        return
    preferred = glyph.sensors.preferred_orientations[sample_index]
    responses = compute_sensor_responses(glyph, sample_index)
    plot = box.adjusted(0, 2.1 * line_height, 0, -2.4 * line_height)
    zero_y, scale = plot.center().y(), plot.height() / 2 / max(0.6, np.abs(responses).max())
    if encoding.graded:
        half_height = min(encoding.threshold * scale, plot.height() / 2)
        band = QRectF(plot.left(), zero_y - half_height, plot.width(), 2 * half_height)
        painter.fillRect(band, QColor(*get_trit_colors(theme)[1].tolist()))
    centers = box.left() + column_width * (np.arange(len(codeword)) + 0.5)
    needles = np.column_stack([centers, np.full(len(centers), box.top() + 0.55 * line_height)])
    draw_needles(painter, needles, preferred, min(line_height, column_width), theme.needle, 2)
    for x, angle, response, trit in zip(centers, preferred, responses, codeword, strict=True):
        color = QColor(*get_trit_colors(theme)[trit + 1].tolist()) if trit else QColor(theme.bar)
        bar = QRectF(x - 0.2 * column_width, zero_y, 0.4 * column_width, -response * scale)
        painter.fillRect(bar.normalized(), color)
        if column_width >= 3.2 * font_px:
            label = QRectF(x - column_width / 2, 0, column_width, line_height)
            for top, text, text_color in (
                (box.top() + 1.1 * line_height, format_degrees(angle), theme.muted),
                (plot.bottom(), format_signed(response), theme.text),
            ):
                draw_text(
                    painter, label.translated(0, top), text, text_color, font_px, ALIGN_CENTER
                )
    painter.setPen(get_pen(theme.muted))
    painter.drawLine(QLineF(plot.left(), zero_y, plot.right(), zero_y))
