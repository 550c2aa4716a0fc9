"""Tracing of ink as a filled path, for resolution-independent export."""

import numpy as np
from PyQt6.QtCore import QRectF
from PyQt6.QtGui import QColor, QPainter, QPainterPath, QTransform
lazy from skimage.measure import approximate_polygon, find_contours

from contourmap.core.arrays import Ink
from contourmap.viewer.rendering.primitives import create_polygon, fit_rect

TRACING_TOLERANCE_PX = 0.1


def draw_traced_ink(painter: QPainter, box: QRectF, ink: Ink, color: str) -> None:
    """Fill the half-intensity outline of `ink`, as large as fits in `box`."""
    path = QPainterPath()  # its odd-even fill rule leaves the holes empty
    for contour in find_contours(np.pad(ink, 1), (int(ink.max()) + 0.5) / 2):
        path.addPolygon(create_polygon(approximate_polygon(contour, TRACING_TOLERANCE_PX)[:, ::-1]))
    bounds = path.boundingRect()
    if bounds.isEmpty():
        return
    target = fit_rect(box, bounds.width(), bounds.height())
    scale = target.width() / bounds.width()
    transform = QTransform().translate(target.left(), target.top()).scale(scale, scale)
    painter.fillPath(transform.map(path.translated(-bounds.topLeft())), QColor(color))
