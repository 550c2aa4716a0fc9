"""Pens, colours, rectangles and line batches, which all painting code uses."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from threading import get_ident
from typing import Any

import numpy as np
from PyQt6 import sip
from PyQt6.QtCore import QLineF, QPointF, QRect, QRectF, Qt
from PyQt6.QtGui import QColor, QPaintEngine, QPainter, QPen, QPolygonF, QRegion

from contourmap.core.arrays import FloatArray

SMOOTH_RENDER_HINTS = QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform
FLAT_CAP, SQUARE_CAP, ROUND_CAP = (
    Qt.PenCapStyle.FlatCap,
    Qt.PenCapStyle.SquareCap,
    Qt.PenCapStyle.RoundCap,
)

MAX_CACHED_ARRAY_LENGTH = 256
"""sip arrays up to this length are reused."""


@contextmanager
def preserve_painter_state(painter: QPainter) -> Iterator[None]:
    painter.save()
    try:
        yield
    finally:
        painter.restore()


def is_raster(painter: QPainter) -> bool:
    """Return whether `painter` paints pixels, and not an SVG or a PDF."""
    engine = painter.paintEngine()
    return engine is not None and engine.type() is QPaintEngine.Type.Raster


def get_pixel_ratio(painter: QPainter) -> float:
    """Return the number of device pixels per logical unit of `painter`."""
    return abs(painter.deviceTransform().m11())


def blend_colors(background: str, foreground: str, fraction: float) -> QColor:
    a, b = (np.array(QColor(item).getRgb()[:3], float) for item in (background, foreground))
    return QColor(*np.rint(a + fraction * (b - a)).astype(int).tolist())


def make_translucent(color: str, opacity: float) -> QColor:
    result = QColor(color)
    result.setAlphaF(opacity)
    return result


def get_pen(
    color: str | QColor, width: float = 1, *, dashed: bool = False, cap: Qt.PenCapStyle = FLAT_CAP
) -> QPen:
    """Return a cached pen, which must not be modified.

    Creating one is slower than drawing a line.
    """
    return _create_pen(color if isinstance(color, str) else color.rgba(), width, dashed, cap)


@lru_cache(maxsize=256)
def _create_pen(color: str | int, width: float, dashed: bool, cap: Qt.PenCapStyle) -> QPen:
    style = Qt.PenStyle.DashLine if dashed else Qt.PenStyle.SolidLine
    qcolor = QColor(color) if isinstance(color, str) else QColor.fromRgba(color)
    join = Qt.PenJoinStyle.RoundJoin if cap is ROUND_CAP else Qt.PenJoinStyle.BevelJoin
    return QPen(qcolor, width, style, cap, join)


def fill_uncovered_area(
    painter: QPainter, widget_rect: QRect, color: str, *covered: QRectF
) -> None:
    """Fill `widget_rect` except for the `covered` rectangles, with an overlap of one pixel."""
    region = QRegion(widget_rect.adjusted(-1, -1, 1, 1))
    for box in covered:
        region -= QRegion(box.toRect().adjusted(1, 1, -1, -1))
    with preserve_painter_state(painter):
        painter.setClipRegion(region)
        painter.fillRect(region.boundingRect(), QColor(color))


def fit_rect(box: QRectF, width: float, height: float) -> QRectF:
    """Return the largest centred rectangle in `box` with the aspect ratio `width` : `height`."""
    scale = min(box.width() / width, box.height() / height)
    inner = QRectF(0, 0, width * scale, height * scale)
    inner.moveCenter(box.center())
    return inner


def create_polygon(points: FloatArray) -> QPolygonF:
    """Copy `points` (k, 2) into a polygon. pyqtgraph's equivalent would delay the first paint."""
    result = QPolygonF()
    result.fill(QPointF(), len(points))
    if (memory := result.data()) is not None and len(points):
        memory.setsize(16 * len(points))
        np.frombuffer(memory, float).reshape(-1, 2)[:] = points  # type: ignore[call-overload]
    return result


def create_sip_array(item_type: type, table: FloatArray) -> Any:
    """Return an array of `item_type` with one item per row of `table`, valid until
    the next call.
    """
    allocate = (
        _allocate_sip_array
        if len(table) <= MAX_CACHED_ARRAY_LENGTH
        else _allocate_sip_array.__wrapped__
    )
    result = allocate(item_type, len(table), get_ident())
    np.frombuffer(result)[:] = table.ravel()
    return result


@lru_cache(maxsize=512)
def _allocate_sip_array(item_type: type, count: int, _thread: int) -> Any:
    """Cached, because sip leaks a few bytes per array and each frame needs dozens."""
    return sip.array(item_type, count)  # type: ignore[call-arg]


def map_to_rect(box: QRectF, points: FloatArray) -> FloatArray:
    """Map `points` (k, 2) from the unit square to `box`."""
    mapped: FloatArray = points * (box.width(), box.height()) + (box.left(), box.top())
    return mapped


UNIT_SQUARE_CORNERS = np.array([[0, 0], [1, 0], [1, 1], [0, 1]], float)


def draw_segments(painter: QPainter, starts: FloatArray, ends: FloatArray) -> None:
    """Draw unjoined segments from `starts` to `ends` (k, 2), which is Qt's fast path."""
    if len(starts):
        painter.drawLines(create_sip_array(QLineF, np.concatenate([starts, ends], axis=1)))


def draw_polygon_edges(painter: QPainter, corners: FloatArray) -> None:
    """Draw a polygon's edges without joins, for a thin pen."""
    draw_segments(painter, corners, corners[np.arange(len(corners)) - 1])


def draw_grid_lines(painter: QPainter, box: QRectF, shape: tuple[int, int]) -> None:
    """Draw the inner lines of a grid of `shape` (rows, columns) in `box`."""
    draw_segments(painter, *map_to_rect(box, _compute_grid_lines(*shape)))


@lru_cache(maxsize=8)
def _compute_grid_lines(rows: int, columns: int) -> FloatArray:
    vertical = [[(x / columns, 0), (x / columns, 1)] for x in range(1, columns)]
    horizontal = [[(0, y / rows), (1, y / rows)] for y in range(1, rows)]
    return np.reshape(vertical + horizontal, (-1, 2, 2)).swapaxes(0, 1)
