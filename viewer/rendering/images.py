"""Conversion of arrays to `QImage`, and image drawing that looks the same on screen, in SVG and in
PDF.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache

import numpy as np
from PyQt6.QtCore import QRectF, QSize, Qt
from PyQt6.QtGui import QColor, QImage, QPainter

from contourmap.core.arrays import Array, Ink
from contourmap.core.image.morphology import find_bounding_slices
from contourmap.viewer.rendering.primitives import (
    SMOOTH_RENDER_HINTS,
    fit_rect,
    get_pixel_ratio,
    is_raster,
    preserve_painter_state,
)

MAX_CACHED_THUMBNAIL_PIXELS = 200 * 200
"""Thumbnails of glyphs up to this size are cached, since every frame repaints the same ones."""


def array_to_qimage(
    pixels: Array, image_format: QImage.Format = QImage.Format.Format_RGBA8888
) -> QImage:
    """Return an image that owns a copy of `pixels`, by default RGBA bytes (h, w, 4)."""
    rows = np.ascontiguousarray(pixels, np.uint8)
    return QImage(
        rows.tobytes(), rows.shape[1], rows.shape[0], rows.strides[0], image_format
    ).copy()


def composite_over_color(color: str, image: QImage) -> QImage:
    """Return `image` over a solid `color`. An opaque image upscales in half the time."""
    result = QImage(image.size(), QImage.Format.Format_RGB32)
    result.fill(QColor(color))
    with QPainter(result) as painter:
        painter.drawImage(0, 0, image)
    return result


def create_transparent_image(size_px: int) -> QImage:
    image = QImage(size_px, size_px, QImage.Format.Format_ARGB32_Premultiplied)
    image.fill(0)
    return image


def intensity_to_qimage(intensities: Array) -> QImage:
    """Convert grey (h, w) or RGB (h, w, 3) bytes."""
    image_format = (
        QImage.Format.Format_Grayscale8 if intensities.ndim == 2 else QImage.Format.Format_RGB888
    )
    return array_to_qimage(intensities, image_format)


def draw_image(painter: QPainter, box: QRectF, image: QImage) -> None:
    """Draw `image` in `box`, working around Qt's differences in SVG and PDF output."""
    if is_raster(painter):
        painter.drawImage(box, image)
        return
    if image.width() < box.width():  # a PDF viewer would upscale it without smoothing
        smooth = Qt.TransformationMode.SmoothTransformation
        image = image.scaled(box.size().toSize(), transformMode=smooth)
    brush = painter.brush()
    painter.setBrush(Qt.BrushStyle.NoBrush)  # in a PDF, Qt makes a picture as faint as the brush
    painter.drawImage(box, image)
    painter.setBrush(brush)


def draw_pixel_blocks(
    painter: QPainter, box: QRectF, pixels: Array, background: str | None = None
) -> None:
    """Fill `box` with RGBA `pixels` (h, w, 4) as sharp rectangles, optionally over `background`."""
    if is_raster(painter):
        with preserve_painter_state(painter):
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, False)
            painter.drawImage(
                box,
                composite_over_color(background, array_to_qimage(pixels))
                if background
                else array_to_qimage(pixels),
            )
        return
    if background:
        painter.fillRect(box, QColor(background))
    # A viewer of SVG or PDF would blur an enlarged picture.
    height, width = box.height() / pixels.shape[0], box.width() / pixels.shape[1]
    for row, column in np.argwhere(pixels[..., 3]).tolist():
        block = QRectF(box.left() + column * width, box.top() + row * height, width, height)
        painter.fillRect(block, QColor(*pixels[row, column].tolist()))


def ink_to_qimage(ink: Ink, color: str) -> QImage:
    """Return an image of `color` whose opacity is `ink`."""
    image = array_to_qimage(ink, QImage.Format.Format_Indexed8)
    image.setColorTable(_create_opacity_color_table(color))
    return image.convertToFormat(QImage.Format.Format_ARGB32_Premultiplied)


@lru_cache(maxsize=16)
def _create_opacity_color_table(color: str) -> list[int]:
    return [opacity << 24 | QColor(color).rgb() & 0xFFFFFF for opacity in range(256)]


def draw_thumbnail(painter: QPainter, box: QRectF, ink: Ink, color: str) -> None:
    """Draw `ink` cropped to its bounding box, as large as fits in `box`."""
    side = round(
        max(box.width(), box.height()) * (2 * get_pixel_ratio(painter) if is_raster(painter) else 6)
    )
    create = (
        _create_thumbnail
        if ink.size <= MAX_CACHED_THUMBNAIL_PIXELS
        else _create_thumbnail.__wrapped__
    )
    if image := create(ink.tobytes(), ink.shape, color, max(side, 1)):
        draw_image(painter, fit_rect(box, image.width(), image.height()), image)


@lru_cache(maxsize=512)
def _create_thumbnail(
    pixels: bytes, shape: tuple[int, ...], color: str, side: int
) -> QImage | None:
    ink = np.frombuffer(pixels, np.uint8).reshape(shape)
    if not ink.any():
        return None
    image = ink_to_qimage(ink[find_bounding_slices(ink > ink.max() // 6)], color)
    # Painting only interpolates, which breaks thin strokes; scaling averages.
    scale = min(1, side / max(image.width(), image.height()))
    size = (image.size() * scale).expandedTo(QSize(1, 1))
    return image.scaled(size, transformMode=Qt.TransformationMode.SmoothTransformation)


DRAFT_BUFFER_SIZE_PX = 320
"""The longer side of the low-resolution buffer."""

MIN_DRAFT_UPSCALE_FACTOR = 1.6
"""Below this factor, the buffer costs more time than it saves."""


@contextmanager
def open_draft_painter(
    painter: QPainter, box: QRectF, draft: bool, grid_shape: tuple[int, int] = (1, 1)
) -> Iterator[QPainter]:
    """Yield a painter for covering `box`. With `draft`, it paints a low-resolution buffer.

    The buffer is upscaled by pixel repetition, which takes half the time of interpolation. The cell
    edges of `grid_shape` (rows, columns) stay in position.
    """
    longer = max(box.width(), box.height())
    if (
        not draft
        or not is_raster(painter)
        or longer * get_pixel_ratio(painter) < MIN_DRAFT_UPSCALE_FACTOR * DRAFT_BUFFER_SIZE_PX
    ):
        yield painter
        return
    height, width = (
        count * max(1, round(DRAFT_BUFFER_SIZE_PX * side / longer / count))
        for side, count in zip((box.height(), box.width()), grid_shape, strict=True)
    )
    buffer = QImage(QSize(width, height), QImage.Format.Format_RGB32)
    with QPainter(buffer) as buffer_painter:
        buffer_painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        buffer_painter.scale(width / box.width(), height / box.height())
        buffer_painter.translate(-box.topLeft())
        yield buffer_painter
    with preserve_painter_state(painter):
        painter.setRenderHints(SMOOTH_RENDER_HINTS, False)
        painter.drawImage(box, buffer)
