"""The drawing operations of charts, in a theme's colours and sizes."""

from dataclasses import dataclass

from PyQt6.QtCore import QLineF, QRectF, Qt
from PyQt6.QtGui import QColor, QPainter, QPen

from contourmap.core.arrays import Array
from contourmap.viewer.model.theme import Theme
from contourmap.viewer.rendering import text as text_rendering
from contourmap.viewer.rendering.images import array_to_qimage, draw_thumbnail
from contourmap.viewer.rendering.primitives import (
    ROUND_CAP,
    blend_colors,
    fit_rect,
    get_pen,
    get_pixel_ratio,
    is_raster,
    preserve_painter_state,
)
from contourmap.viewer.rendering.text import ALIGN_CENTER

Align = Qt.AlignmentFlag

HEADLINE_FONT_PX, TITLE_FONT_PX, BODY_FONT_PX, SMALL_FONT_PX = 22, 15, 13, 12
INK_MARGIN = 0.12  # of a picture's box, on each side


@dataclass(frozen=True)
class ThemedPainter:
    """A painter with a theme.

    Widths and font sizes are scaled by the theme; coordinates are not.
    """

    painter: QPainter
    theme: Theme

    def scale_length(self, length: float) -> float:
        return length * self.theme.scale

    def get_series_color(self, index: int | None) -> str:
        return self.theme.get_series_color(index)

    def blend_with_panel(self, color: str, fraction: float) -> QColor:
        """Return `fraction` of `color` over the panel, as an opaque colour that every format shows
        alike.
        """
        return blend_colors(self.theme.panel, color, fraction)

    def measure_width(self, *texts: str, size: float = SMALL_FONT_PX) -> float:
        """Return the width in pixels of the widest of `texts`."""
        return (
            max(
                (
                    text_rendering.measure_text_width(text, self.scale_length(size))
                    for text in texts
                ),
                default=0,
            )
            + 1
        )

    def draw_text(
        self,
        box: QRectF,
        text: str,
        align: Align = ALIGN_CENTER,
        color: str = "",
        size: float = SMALL_FONT_PX,
    ) -> None:
        """One line of plain text, shortened if it is wider than its box."""
        text_rendering.draw_text(
            self.painter, box, text, color or self.theme.muted, self.scale_length(size), align
        )

    def draw_vertical_text(self, box: QRectF, text: str, align: Align = ALIGN_CENTER) -> None:
        """One line that reads from the bottom of the box upwards."""
        with preserve_painter_state(self.painter):
            self.painter.translate(box.bottomLeft())
            self.painter.rotate(-90)
            self.draw_text(QRectF(0, 0, box.height(), box.width()), text, align)

    def draw_paragraph(
        self, box: QRectF, text: str, color: str, size: float, bold: bool = False
    ) -> None:
        """Draw wrapped `text` at the top of `box`, and move the top of `box` below it."""
        if text:
            text_rect = text_rendering.draw_paragraph(
                self.painter, box, text, color, self.scale_length(size), Align.AlignTop, bold=bold
            )
            box.setTop(text_rect.bottom() + self.scale_length(3))

    def draw_placeholder(self, box: QRectF, text: str) -> None:
        """Draw centred, muted `text` in place of missing content."""
        text_rendering.draw_paragraph(
            self.painter, box, text, self.theme.muted, self.scale_length(BODY_FONT_PX)
        )

    def set_stroke(self, color: str, width: float, dashed: bool = False) -> None:
        """Set the pen, and clear the brush."""
        pen = QPen(get_pen(color, self.scale_length(width), cap=ROUND_CAP))
        if dashed:
            pen.setDashPattern([2.5, 3])
        self.painter.setPen(pen)
        self.painter.setBrush(Qt.BrushStyle.NoBrush)

    def set_fill(self, color: str | QColor) -> None:
        """Set the brush, and clear the pen."""
        self.painter.setPen(Qt.PenStyle.NoPen)
        self.painter.setBrush(QColor(color))

    def draw_line(self, x0: float, y0: float, x1: float, y1: float) -> None:
        self.painter.drawLine(QLineF(x0, y0, x1, y1))

    def draw_image(self, box: QRectF, image: Array) -> None:
        """Draw an RGBA `image`, or ink in the theme's colour, centred and fitted in `box`."""
        if image.ndim == 2:
            margin = INK_MARGIN * min(box.width(), box.height())
            inner = box.adjusted(margin, margin, -margin, -margin)
            draw_thumbnail(self.painter, inner, image, self.theme.ink)
            return
        qimage = array_to_qimage(image)
        target = fit_rect(box, qimage.width(), qimage.height())
        if is_raster(self.painter):
            # QPainter samples when it downscales, which loses thin lines; this averages.
            pixels = max(1, round(target.width() * get_pixel_ratio(self.painter)))
            qimage = qimage.scaledToWidth(pixels, Qt.TransformationMode.SmoothTransformation)
        self.painter.drawImage(target, qimage)


def format_decimal(value: float, decimal_count: int) -> str:
    """Format `value` with a Unicode minus sign, and without a negative zero."""
    return f"{value:z.{decimal_count}f}".replace("-", "−")
