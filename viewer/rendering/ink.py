"""Painting of a drawing's ink: its image and strokes, or its pixels in pixel mode."""

from collections.abc import Iterable

import numpy as np
from PyQt6.QtCore import QPointF, QRect, QRectF, Qt
from PyQt6.QtGui import QColor, QImage, QPainter, QPainterPath, QPainterPathStroker, QRegion

from contourmap.core.glyphs.drawing import Drawing, Stroke, compute_grid_box, rasterize_on_grid
from contourmap.viewer.model.scene import Scene
from contourmap.viewer.model.theme import Theme
from contourmap.viewer.rendering.images import (
    create_transparent_image,
    draw_image,
    draw_pixel_blocks,
    ink_to_qimage,
)
from contourmap.viewer.rendering.primitives import (
    ROUND_CAP,
    create_polygon,
    get_pen,
    map_to_rect,
    preserve_painter_state,
)


def get_ink_rect(canvas: QRectF, scene: Scene) -> QRectF:
    """Return the part of `canvas` that is encoded, which is all of it except in pixel mode."""
    if not scene.pixel_grid_shape:
        return canvas
    left, top, width, height = (
        canvas.width() * fraction for fraction in compute_grid_box(scene.pixel_grid_shape)
    )
    return QRectF(canvas.left() + left, canvas.top() + top, width, height)


def paint_ink(painter: QPainter, canvas: QRectF, scene: Scene, theme: Theme) -> None:
    drawing = scene.drawing
    if scene.pixel_grid_shape:
        colors = np.full((*scene.pixel_grid_shape, 4), QColor(theme.ink).getRgb(), np.uint8)
        colors[..., 3] = rasterize_on_grid(drawing, scene.pixel_grid_shape)
        draw_pixel_blocks(painter, get_ink_rect(canvas, scene), colors)
    elif any(stroke.is_eraser for stroke in drawing.strokes):  # SVG and PDF have no eraser
        draw_image(painter, canvas, render_ink_layer(drawing, round(3 * canvas.width()), theme))
    else:
        _paint_drawing(painter, canvas, drawing, theme)


def compute_stroke_bounds(canvas: QRectF, strokes: Iterable[Stroke]) -> QRect:
    """Return the bounding rectangle of `strokes`, in whole pixels."""
    box = QRectF()
    for stroke in strokes:
        padding = stroke.width * canvas.width() / 2 + 2
        path = create_polygon(map_to_rect(canvas, np.array(stroke.points))).boundingRect()
        box |= path.adjusted(-padding, -padding, padding, padding)
    return box.toAlignedRect()


def compute_stroke_region(canvas: QRectF, strokes: Iterable[Stroke]) -> QRegion:
    """Return the pixels that `strokes` cover fully."""
    region = QRegion()
    for stroke in strokes:
        path, width = QPainterPath(), max(stroke.width * canvas.width() - 1, 1)
        path.addPolygon(create_polygon(map_to_rect(canvas, np.array(stroke.points))))
        outline = QPainterPathStroker(get_pen("black", width, cap=ROUND_CAP)).createStroke(path)
        region |= QRegion(outline.toFillPolygon().toPolygon(), Qt.FillRule.WindingFill)
    return region & canvas.toRect()


def render_ink_layer(drawing: Drawing, side: int, theme: Theme) -> QImage:
    """Render `drawing` on a transparent square image, `side` pixels wide."""
    layer = create_transparent_image(side)
    with QPainter(layer) as painter:
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        _paint_drawing(painter, QRectF(layer.rect()), drawing, theme)
    return layer


def _paint_drawing(painter: QPainter, canvas: QRectF, drawing: Drawing, theme: Theme) -> None:
    if drawing.underlay is not None and drawing.displayed_pixels is None:
        draw_image(painter, canvas, ink_to_qimage(drawing.underlay, theme.ink))
    paint_strokes(painter, canvas, drawing.strokes, theme)


def paint_strokes(
    painter: QPainter, canvas: QRectF, strokes: Iterable[Stroke], theme: Theme
) -> None:
    for stroke in strokes:
        with preserve_painter_state(painter):
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if stroke.is_eraser:
                painter.setCompositionMode(QPainter.CompositionMode.CompositionMode_DestinationOut)
            painter.setPen(get_pen(theme.ink, stroke.width * canvas.width(), cap=ROUND_CAP))
            points = map_to_rect(canvas, np.array(stroke.points))
            if len(points) > 1:
                painter.drawPolyline(create_polygon(points))
            else:
                painter.drawPoint(QPointF(*points[0]))
