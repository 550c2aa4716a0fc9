"""Drawing and measuring plain text."""

from functools import cache, lru_cache

from PyQt6.QtCore import QPointF, QRectF, Qt
from PyQt6.QtGui import QColor, QFont, QFontInfo, QFontMetricsF, QPainter

from contourmap.viewer.rendering.primitives import get_pen

ALIGN_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
ALIGN_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
ALIGN_CENTER = Qt.AlignmentFlag.AlignCenter
MIN_FONT_PX = 8
ELIDE_MIDDLE = Qt.TextElideMode.ElideMiddle
"""The elision for labels, which often share a prefix."""


@lru_cache(maxsize=128)
def get_font(size: int, bold: bool = False) -> QFont:
    font = QFont(QFontInfo(QFont()).family())  # an SVG needs the resolved family name
    font.setPixelSize(max(size, 1))
    font.setWeight(QFont.Weight.DemiBold if bold else QFont.Weight.Normal)
    return font


def draw_text(
    painter: QPainter,
    box: QRectF,
    text: str,
    color: str,
    size: float,
    align: Qt.AlignmentFlag = ALIGN_LEFT,
    *,
    bold: bool = False,
    elide_mode: Qt.TextElideMode = Qt.TextElideMode.ElideRight,
) -> None:
    """Draw one line of plain `text` at `size` pixels, elided to the width of `box`."""
    size, width = round(size), measure_text_width(text, size, bold=bold)
    if width > box.width() + 1:
        text = _get_font_metrics(size, bold).elidedText(text, elide_mode, box.width() + 1)
        width = measure_text_width(text, size, bold=bold)
    x_fraction, y_fraction = _get_alignment_fractions(align)
    metrics = _get_font_metrics(size, bold)
    painter.setFont(get_font(size, bold))
    painter.setPen(get_pen(color))
    # Passing the rectangle would make Qt lay out the text twice.
    left = box.left() + x_fraction * (box.width() - width)
    top = box.top() + y_fraction * (box.height() - metrics.height())
    painter.drawText(QPointF(left, top + metrics.ascent()), text)


@cache
def _get_alignment_fractions(align: Qt.AlignmentFlag) -> tuple[float, float]:
    """Return the fractions of the free space that lie left of the text and above it."""
    flag = Qt.AlignmentFlag
    return (
        0.5 if flag.AlignHCenter in align else float(flag.AlignRight in align),
        0.5 if flag.AlignVCenter in align else float(flag.AlignBottom in align),
    )


def draw_paragraph(
    painter: QPainter,
    box: QRectF,
    text: str,
    color: str,
    size: float,
    align: Qt.AlignmentFlag = ALIGN_CENTER,
    *,
    bold: bool = False,
) -> QRectF:
    """Draw word-wrapped plain `text`, and return its bounding rectangle."""
    painter.setFont(get_font(round(size), bold))
    painter.setPen(QColor(color))
    return painter.drawText(box, align | Qt.TextFlag.TextWordWrap, text)


def draw_fitted_paragraph(
    painter: QPainter, box: QRectF, text: str, color: str, max_size: int
) -> None:
    """Draw word-wrapped `text` at the top of `box`, at the largest size that fits."""
    size = max_size
    while size > MIN_FONT_PX and measure_paragraph_height(text, box.width(), size) > box.height():
        size -= 1
    draw_paragraph(painter, box, text, color, size, Qt.AlignmentFlag.AlignTop)


def measure_paragraph_height(text: str, width: float, size_px: float) -> float:
    """Return the height in pixels of `text` when it is word-wrapped to `width` pixels."""
    bounds = QRectF(0, 0, width, 0)
    metrics = _get_font_metrics(round(size_px), False)
    return metrics.boundingRect(bounds, Qt.TextFlag.TextWordWrap, text).height()


@lru_cache(maxsize=2048)
def measure_text_width(text: str, size: float, *, bold: bool = False) -> float:
    return _get_font_metrics(round(size), bold).horizontalAdvance(text)


@lru_cache(maxsize=128)
def _get_font_metrics(size: int, bold: bool) -> QFontMetricsF:
    return QFontMetricsF(get_font(size, bold))
