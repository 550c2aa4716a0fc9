"""Sprites: small shapes that are rasterised once, since Qt copies pixels faster than it strokes."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from PyQt6.QtCore import Qt
from PyQt6.QtGui import QPainter, QPixmap

from contourmap.core.arrays import FloatArray, IntArray
from contourmap.viewer.rendering.primitives import (
    SMOOTH_RENDER_HINTS,
    create_sip_array,
    get_pixel_ratio,
    is_raster,
    preserve_painter_state,
)

MAX_SPRITE_SIZE_PX = 96
"""In device pixels. A larger shape is painted directly, to bound the memory of the cache."""


@dataclass(frozen=True)
class Sprite(ABC):
    """A shape with `variant_count` variants. Equal sprites share one sprite sheet."""

    size_px: float
    """The side of a square that contains every variant."""
    variant_count = 1

    @abstractmethod
    def paint_variant(self, painter: QPainter, variant: int) -> None:
        """Paint `variant`, centred on the origin."""

    def is_cacheable(self, painter: QPainter) -> bool:
        return is_raster(painter) and self.size_px * get_pixel_ratio(painter) <= MAX_SPRITE_SIZE_PX

    def draw_at(
        self, painter: QPainter, positions: FloatArray, variants: IntArray | int = 0
    ) -> None:
        """Draw `variants` at `positions` (n, 2), rounded to the nearest pixel."""
        if not self.is_cacheable(painter):
            for position, variant in zip(
                positions, np.broadcast_to(variants, len(positions)), strict=True
            ):
                with preserve_painter_state(painter):
                    painter.translate(*position)
                    self.paint_variant(painter, variant)
        elif len(positions):
            scale = get_pixel_ratio(painter)
            sprite_sheet = _render_sprite_sheet(self, scale)
            side = sprite_sheet.width()
            # Columns: centre x, y; source x, y, width, height; scale x, y; rotation; opacity.
            table = np.empty((len(positions), 10))
            table[:] = 0, 0, 0, 0, side, side, 1 / scale, 1 / scale, 0, 1
            table[:, :2], table[:, 3] = (np.floor(positions * scale) + 0.5) / scale, variants * side
            with preserve_painter_state(painter):
                painter.setRenderHints(SMOOTH_RENDER_HINTS, False)
                painter.drawPixmapFragments(
                    create_sip_array(QPainter.PixmapFragment, table), sprite_sheet
                )


@lru_cache(maxsize=48)
def _render_sprite_sheet(sprite: Sprite, scale: float) -> QPixmap:
    """Render all variants in a column, each centred on a pixel so that thin lines are sharp."""
    side = 2 * math.ceil(sprite.size_px * scale / 2) + 3
    sprite_sheet = QPixmap(side, side * sprite.variant_count)
    sprite_sheet.fill(Qt.GlobalColor.transparent)
    with QPainter(sprite_sheet) as painter:
        painter.setRenderHints(SMOOTH_RENDER_HINTS)
        painter.translate(side / 2, side / 2)
        painter.scale(scale, scale)
        for variant in range(sprite.variant_count):
            sprite.paint_variant(painter, variant)
            painter.translate(0, side / scale)
    return sprite_sheet
