"""A rarely changing layer of a widget, cached as an image."""

from collections.abc import Callable

from PyQt6.QtCore import QSize
from PyQt6.QtGui import QColor, QImage, QPainter

from contourmap.viewer.model.theme import Theme
from contourmap.viewer.rendering.primitives import (
    SMOOTH_RENDER_HINTS,
    get_pixel_ratio,
    is_raster,
    preserve_painter_state,
)


class CachedLayer:
    def __init__(self, paint: Callable[[QPainter], None]) -> None:
        self._paint = paint
        self._key: object = None
        self._image = QImage()

    def paint_layer(self, painter: QPainter, size: QSize, theme: Theme, *cache_key: object) -> None:
        """Draw the layer, repainting it only if `size`, `theme` or `cache_key` has changed."""
        if not is_raster(painter):
            with preserve_painter_state(painter):
                self._paint(painter)
            return
        scale = get_pixel_ratio(painter)
        if self._key != (size, theme, cache_key) or scale != self._image.devicePixelRatio():
            image_size = size * scale + QSize(1, 1)  # a widget can end in the middle of a pixel
            self._key = size, theme, cache_key
            self._image = QImage(image_size, QImage.Format.Format_RGB32)
            self._image.setDevicePixelRatio(scale)
            self._image.fill(QColor(theme.panel))
            with QPainter(self._image) as layer_painter:
                layer_painter.setRenderHints(SMOOTH_RENDER_HINTS)
                self._paint(layer_painter)
        painter.drawImage(0, 0, self._image)
