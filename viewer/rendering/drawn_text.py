"""Painting of the predictions for characters that are drawn side by side on the canvas."""

from PyQt6.QtCore import QPointF, QRectF
from PyQt6.QtGui import QColor, QPainter

from contourmap.viewer.model.drawn_text import DrawnText
from contourmap.viewer.model.theme import Theme
from contourmap.viewer.rendering.primitives import get_pen, map_to_rect
from contourmap.viewer.rendering.text import ALIGN_CENTER, draw_text, measure_text_width
lazy from contourmap.viewer.rendering.pairs import shorten_label

MAX_TITLE_LENGTH = 20
"""In characters. Copying is not limited."""


def paint_drawn_text(painter: QPainter, canvas: QRectF, drawn: DrawnText, theme: Theme) -> None:
    """Paint the text at the top of `canvas`, and each character's label below its ink."""

    def paint_tag(text: str, center: QPointF, size: float, color: str, is_filled: bool) -> None:
        tag = QRectF(0, 0, measure_text_width(text, size, bold=True) + size, 1.6 * size)
        tag.moveCenter(center)
        tag.moveLeft(max(min(tag.left(), canvas.right() - tag.width()), canvas.left()))
        tag.moveTop(max(min(tag.top(), canvas.bottom() - tag.height()), canvas.top()))
        painter.setPen(get_pen(color))
        painter.setBrush(QColor(color if is_filled else theme.panel))
        painter.drawRoundedRect(tag, size / 3, size / 3)
        draw_text(
            painter, tag, text, theme.panel if is_filled else color, size, ALIGN_CENTER, bold=True
        )

    size = theme.scale_px(14)
    for index, character in enumerate(drawn.characters):
        (left, _), (right, bottom) = map_to_rect(canvas, character.box).tolist()
        paint_tag(
            shorten_label(character.label or "") + ("" if character.is_familiar else "?"),
            QPointF((left + right) / 2, bottom + 1.4 * size),
            size,
            theme.accent if character.is_familiar else theme.warning,
            index == drawn.selected_index,
        )
    text = " / ".join(drawn.text.splitlines())
    text = text if len(text) <= MAX_TITLE_LENGTH else f"{text[:MAX_TITLE_LENGTH]}…"
    title = f"Reads {text}  ·  ← → to select"
    paint_tag(
        title, QPointF(canvas.center().x(), canvas.top() + 1.3 * size), size, theme.ink, False
    )
