"""Painting of a typeset formula."""

from PyQt6.QtCore import QRectF, QSizeF
from PyQt6.QtSvg import QSvgRenderer

from contourmap.viewer.model.lesson_evaluation import FORMULA_COLOR
from contourmap.viewer.rendering.primitives import preserve_painter_state
from contourmap.viewer.rendering.themed_painter import ThemedPainter
from contourmap.viewer.session.session import Session
from contourmap.viewer.widgets.controls import PaintedWidget

VIEW_HEIGHT_PX = 56


def measure_formula(svg: str, max_size: QSizeF, max_scale: float) -> QSizeF:
    """Return the largest size of `svg` within `max_size` and `max_scale` times its own size."""
    size = QSvgRenderer(svg.encode()).viewBoxF().size() if svg else QSizeF(0, 0)
    if size.isEmpty():
        return QSizeF(0, 0)
    return size * min(max_scale, max_size.width() / size.width(), max_size.height() / size.height())


def paint_formula(themed: ThemedPainter, box: QRectF, svg: str) -> None:
    """Paint `svg` centred in `box`, in the theme's text colour."""
    target = QRectF(box.topLeft(), measure_formula(svg, box.size(), themed.theme.scale))
    if not target.isEmpty():
        target.moveCenter(box.center())
        # Without a zero width, Qt's PDF engine also strokes the outlines, which makes them bold.
        svg = svg.replace("<svg ", '<svg stroke-width="0" ', 1)
        renderer = QSvgRenderer(svg.replace(FORMULA_COLOR, themed.theme.text).encode())
        with preserve_painter_state(themed.painter):
            renderer.render(themed.painter, target)


class FormulaView(PaintedWidget):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._svg = ""
        self.setFixedHeight(VIEW_HEIGHT_PX)

    def set_formula(self, svg: str, latex: str) -> None:
        """Show `svg`. The widget is hidden if its source `latex` is empty."""
        self._svg = svg
        self.setAccessibleName(latex)
        self.setVisible(bool(latex))
        self.update()

    def paint_content(self, themed: ThemedPainter, box: QRectF) -> None:
        paint_formula(themed, box, self._svg)
