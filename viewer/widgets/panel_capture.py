"""Any widget as a figure: its content, without its controls."""

from collections.abc import Iterator

from PyQt6.QtCore import QPoint, QRect, QRectF
from PyQt6.QtGui import QPainter, QPicture
from PyQt6.QtWidgets import (
    QAbstractButton,
    QAbstractSlider,
    QAbstractSpinBox,
    QComboBox,
    QLineEdit,
    QSplitterHandle,
    QWidget,
)

from contourmap.viewer.rendering.figure import Figure
from contourmap.viewer.rendering.output import VECTOR_DPI
from contourmap.viewer.rendering.primitives import is_raster, preserve_painter_state
from contourmap.viewer.widgets.controls import LabeledSlider

_CONTROL_TYPES = (
    QAbstractButton,
    QAbstractSlider,
    QAbstractSpinBox,
    QComboBox,
    QLineEdit,
    QSplitterHandle,
    LabeledSlider,
)
_WITHOUT_BACKGROUND_OR_CHILDREN = QWidget.RenderFlag(0)


def capture_widget(root: QWidget) -> Figure:
    """Return a figure that paints `root` as it is at the time of painting, centred horizontally.

    A widget that has a method `paint_figure(painter, box)` paints itself and its children.
    """

    def paint_widgets(painter: QPainter, box: QRectF) -> None:
        painter.translate(box.center().x() - root.width() // 2, box.top())
        for widget, corner, clip in _iter_content_widgets(root, QPoint(), root.rect()):
            with preserve_painter_state(painter):
                painter.setClipRect(clip)
                painter.translate(corner)
                _paint_widget(painter, widget)

    return Figure((max(root.width(), 1), max(root.height(), 1)), paint_widgets)


def _iter_content_widgets(
    widget: QWidget, corner: QPoint, clip: QRect
) -> Iterator[tuple[QWidget, QPoint, QRect]]:
    """Yield `widget` and its visible descendants, each with its position and clip rectangle."""
    clip = clip & QRect(corner, widget.size())
    yield widget, corner, clip
    if not hasattr(widget, "paint_figure"):
        for child in widget.children():
            if (
                isinstance(child, QWidget)
                and child.isVisible()
                and not child.isWindow()
                and not isinstance(child, _CONTROL_TYPES)
            ):
                yield from _iter_content_widgets(child, corner + child.pos(), clip)


def _paint_widget(painter: QPainter, widget: QWidget) -> None:
    if hasattr(widget, "paint_figure"):
        widget.paint_figure(painter, QRectF(widget.rect()))
    elif is_raster(painter):
        QWidget.render(widget, painter, flags=_WITHOUT_BACKGROUND_OR_CHILDREN)
    else:  # through a recording, lines and text stay vectors
        QWidget.render(widget, recording := QPicture(), flags=_WITHOUT_BACKGROUND_OR_CHILDREN)
        scale = recording.logicalDpiX() / VECTOR_DPI
        painter.scale(scale, scale)  # cancels the scaling that `play` applies
        recording.play(painter)
