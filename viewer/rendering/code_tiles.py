"""Painting of one code as a grid of tiles, one per sample."""

from functools import lru_cache

import numpy as np
from PyQt6.QtCore import QPointF, QRectF, Qt
from PyQt6.QtGui import QColor, QImage, QPainter, QTransform

from contourmap.core.arrays import Array, FloatArray
from contourmap.core.contour.encoder import EncodedGlyph
from contourmap.core.contour.sensors import SensorArray, format_code_unicode
from contourmap.viewer.model.sample_grid import (
    arrange_in_tiles,
    get_regular_grid_shape,
    get_tile_grid_shape,
)
from contourmap.viewer.model.theme import Theme
from contourmap.viewer.rendering.images import (
    create_transparent_image,
    draw_image,
    draw_pixel_blocks,
    ink_to_qimage,
    open_draft_painter,
)
from contourmap.viewer.rendering.orientation import draw_needles
from contourmap.viewer.rendering.primitives import draw_grid_lines, get_pen, map_to_rect
from contourmap.viewer.rendering.text import ALIGN_CENTER, draw_text, measure_text_width

MIN_CODEWORD_FONT_PX = 9
"""A tile that is too small for this font shows a needle instead of its codeword."""

GLYPH_OPACITY = 0.2

MIN_GLYPH_SIZE_PX, MAX_GLYPH_SIZE_PX = 96, 512


def compute_tile_centers(box: QRectF, sensors: SensorArray) -> FloatArray:
    """Return the centre (s, 2) of each sample's tile in `box`."""
    return map_to_rect(box, _compute_unit_centers(sensors))


@lru_cache(maxsize=4)
def _compute_unit_centers(sensors: SensorArray) -> FloatArray:
    grid = get_regular_grid_shape(sensors)
    cells = np.indices(grid).reshape(2, -1).T if grid else sensors.sample_positions
    centers: FloatArray = ((cells + 0.5) / get_tile_grid_shape(sensors))[:, ::-1]
    return centers


def opacity_to_rgba(color: str, opacity: FloatArray) -> Array:
    """Convert `opacity` (...) from 0 to 1 to RGBA bytes (..., 4) of one `color`."""
    colors = np.full((*opacity.shape, 4), QColor(color).getRgb(), np.uint8)
    colors[..., 3] = 255 * opacity
    return colors


def paint_code_tiles(
    painter: QPainter,
    box: QRectF,
    glyph: EncodedGlyph,
    colors: Array,
    theme: Theme,
    *,
    draft: bool,
) -> None:
    """Paint a tile per sample in its RGBA colour (s, 4), with its codeword over the faint glyph."""
    sensors, grid = glyph.sensors, get_regular_grid_shape(glyph.sensors)
    rows, columns = get_tile_grid_shape(sensors)
    width, height = box.width() / columns, box.height() / rows
    tiles = arrange_in_tiles(colors, sensors)
    with open_draft_painter(painter, box, draft, (rows, columns)) as draft_painter:
        draw_pixel_blocks(draft_painter, box, tiles, theme.window)
        _paint_normalized_glyph(draft_painter, box, glyph, theme)
    if grid and min(width, height) > 9:
        painter.setPen(get_pen(theme.panel, 1))
        draw_grid_lines(painter, box, grid)
    _paint_codewords(painter, box, glyph, (width, height), theme)


def _paint_normalized_glyph(
    painter: QPainter, box: QRectF, glyph: EncodedGlyph, theme: Theme
) -> None:
    if glyph.ink.shape == glyph.pixels.shape or max(glyph.pixels.shape) < 24:
        pixels = GLYPH_OPACITY * glyph.pixels / (float(glyph.pixels.max()) or 1)
        draw_pixel_blocks(painter, box, opacity_to_rgba(theme.ink, pixels))
    else:
        draw_image(painter, box, _render_normalized_glyph(glyph, theme.ink))


@lru_cache(maxsize=16)
def _render_normalized_glyph(glyph: EncodedGlyph, color: str) -> QImage:
    """Render at the ink's resolution, since an affine transform is slow per output pixel."""
    size_px = max(np.diag(glyph.matrix)[1::-1] * glyph.ink.shape)
    image = create_transparent_image(round(min(max(size_px, MIN_GLYPH_SIZE_PX), MAX_GLYPH_SIZE_PX)))
    (a, b, x), (c, d, y), _ = (glyph.matrix / (image.width(), image.width(), 1)).tolist()
    with QPainter(image) as painter:
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        painter.setOpacity(GLYPH_OPACITY)
        painter.setTransform(QTransform(a, c, b, d, x, y).inverted()[0])
        painter.drawImage(QRectF(0, 0, 1, 1), ink_to_qimage(glyph.ink, color))
    return image


def _paint_codewords(
    painter: QPainter, box: QRectF, glyph: EncodedGlyph, tile: tuple[float, float], theme: Theme
) -> None:
    centers = compute_tile_centers(box, glyph.sensors)
    codewords = glyph.codewords
    width, height = tile
    size = min(
        0.6 * height,
        0.68 * width * 20 / measure_text_width("+" * codewords.shape[1], 20, bold=True),
    )
    if size >= MIN_CODEWORD_FONT_PX and codewords.shape[1] > 1:
        for (x, y), codeword in zip(centers.tolist(), codewords, strict=True):
            cell = QRectF(x - width, y - height / 2, 2 * width, height)
            draw_text(
                painter,
                cell,
                format_code_unicode(codeword),
                theme.ink,
                int(size),
                ALIGN_CENTER,
                bold=True,
            )
    elif glyph.sensors.encoding.model.is_oriented:
        tile_size = min(tile)
        angle = glyph.decoded_angles
        is_visible = ~np.isnan(angle) | (tile_size > 9)
        draw_needles(
            painter,
            centers[is_visible],
            angle[is_visible],
            0.62 * tile_size,
            theme.ink,
            max(1, tile_size / 12),
        )


def paint_tile_highlight(
    painter: QPainter, box: QRectF, sensors: SensorArray, sample: int, color: str, theme: Theme
) -> None:
    rows, columns = get_tile_grid_shape(sensors)
    ring = QRectF(0, 0, box.width() / columns, box.height() / rows)
    ring.moveCenter(QPointF(*compute_tile_centers(box, sensors)[sample]))
    painter.setPen(get_pen(color, 2 * theme.scale))
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.drawRoundedRect(ring, 2, 2)
