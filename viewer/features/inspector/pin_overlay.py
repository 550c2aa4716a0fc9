"""A transparent overlay on the canvas that paints the pin and intercepts the clicks
that move it.
"""

import numpy as np
from PyQt6.QtCore import QEvent, QLineF, QObject, QPointF, Qt
from PyQt6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPaintEvent
from PyQt6.QtWidgets import QWidget

from contourmap.core.contour.encoder import EncodedGlyph
from contourmap.core.contour.inspection import Inspection
from contourmap.viewer.features.inspector.probe import Probe
from contourmap.viewer.rendering.primitives import (
    SMOOTH_RENDER_HINTS,
    create_polygon,
    get_pen,
    make_translucent,
    map_to_rect,
)
from contourmap.viewer.widgets.canvas import Canvas

ARROW_KEY_OFFSETS = {"Up": (-1, 0), "Down": (1, 0), "Left": (0, -1), "Right": (0, 1)}

PIN_RADIUS_PX = 8
"""The pin can be grabbed within twice this radius."""


def handle_arrow_key(probe: Probe, event: QKeyEvent | None) -> bool:
    """Move the pin if this is an arrow key."""
    for name, step in ARROW_KEY_OFFSETS.items():
        if event and event.key() == Qt.Key[f"Key_{name}"]:
            probe.move_pin(*step)
            return True
    return False


class PinOverlay(QWidget):
    def __init__(self, canvas: Canvas, probe: Probe) -> None:
        super().__init__(canvas)
        self.is_tool = False
        """Whether a plain click places the pin, instead of drawing."""
        self._canvas, self._probe = canvas, probe
        self._is_dragging = False
        self.setAccessibleName("Pin")
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.resize(canvas.size())
        canvas.installEventFilter(self)
        probe.changed.connect(self._update_visibility)
        self._update_visibility()

    def _update_visibility(self) -> None:
        pinned = self._probe.session.scene.pin is not None
        if not pinned and self.hasFocus() and (window := self.window()):
            window.setFocus()  # or the focus would pass to whatever comes next
        self.setVisible(pinned)
        self.update()

    def _get_pin_position(self) -> QPointF | None:
        pin, square = self._probe.session.scene.pin, self._canvas.drawing_rect
        return square.topLeft() + QPointF(*pin) * square.width() if pin else None

    def _is_pin_event(self, event: QMouseEvent) -> bool:
        if event.button() != Qt.MouseButton.LeftButton:
            return event.button() == Qt.MouseButton.MiddleButton
        head, grab_radius = (
            self._get_pin_position(),
            self._probe.session.theme.scale_px(2 * PIN_RADIUS_PX),
        )
        is_on_pin = head is not None and QLineF(head, event.position()).length() < grab_radius
        return self.is_tool or is_on_pin or Qt.KeyboardModifier.ControlModifier in event.modifiers()

    def eventFilter(self, watched: QObject | None, event: QEvent | None) -> bool:
        if event and event.type() == QEvent.Type.Resize:
            self.resize(self._canvas.size())
        if not isinstance(event, QMouseEvent) or self._probe.session.is_pen_down:
            return False
        if event.type() in (QEvent.Type.MouseButtonPress, QEvent.Type.MouseButtonDblClick):
            self._is_dragging = self._is_pin_event(event)
        elif event.buttons() == Qt.MouseButton.NoButton:
            self._is_dragging = False
        if self._is_dragging:
            self._probe.session.set_hovered_sample(None)
            self._probe.set_pin(self._canvas.map_to_drawing(event.position()))
            self.setFocus()
        return self._is_dragging

    def keyPressEvent(self, event: QKeyEvent | None) -> None:
        if not handle_arrow_key(self._probe, event):
            super().keyPressEvent(event)

    def paintEvent(self, event: QPaintEvent | None) -> None:
        head, theme = self._get_pin_position(), self._probe.session.theme
        if head is None:
            return
        with QPainter(self) as painter:
            painter.setRenderHints(SMOOTH_RENDER_HINTS)
            painter.setClipRect(self._canvas.drawing_rect)
            if (inspection := self._probe.inspection) and (glyph := self._probe.glyph):
                self._paint_inspection(painter, head, inspection, glyph)
            painter.setBrush(QColor(theme.accent))
            painter.setPen(get_pen(theme.background, 2.5 * theme.scale))
            painter.drawEllipse(head, theme.scale_px(PIN_RADIUS_PX), theme.scale_px(PIN_RADIUS_PX))

    def _paint_inspection(
        self, painter: QPainter, head: QPointF, inspection: Inspection, glyph: EncodedGlyph
    ) -> None:
        """Paint the pull's effective radius and the contour, mapped from the frame to
        the canvas.
        """
        theme, square, matrix = (
            self._probe.session.theme,
            self._canvas.drawing_rect,
            self._probe.get_frame_matrix(glyph),
        )
        angles = np.linspace(0, 2 * np.pi, 73)
        circle = inspection.pull.effective_radius * np.column_stack(
            [np.cos(angles), np.sin(angles)]
        )
        ring = (circle + inspection.pixel[::-1] + 0.5) @ matrix[:2, :2].T + matrix[:2, 2]
        painter.setBrush(make_translucent(theme.series[1], 0.1))
        painter.setPen(get_pen(theme.series[1], 1.8 * theme.scale, dashed=True))
        painter.drawPolygon(create_polygon(map_to_rect(square, ring)))
        if inspection.is_defined:
            step = matrix[:2, :2] @ (np.cos(inspection.angle), -np.sin(inspection.angle))
            half = QPointF(*(step / np.hypot(*step))) * theme.scale_px(34)
            for color, width in ((theme.background, 7), (theme.accent, 4)):
                painter.setPen(get_pen(color, width * theme.scale))
                painter.drawLine(head - half, head + half)
