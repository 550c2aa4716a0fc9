"""The Inspector panel: the computation at the pin, and the sliders for its parameters."""

from dataclasses import replace
from functools import partial

from PyQt6.QtCore import QEvent, QPointF, QRectF, QSize, Qt
from PyQt6.QtGui import QKeyEvent, QMouseEvent, QPainter, QPaintEvent
from PyQt6.QtWidgets import QLabel, QToolButton, QWidget

from contourmap.core.contour.inspection import Pixel
from contourmap.core.settings import ENCODING_LIMITS
from contourmap.viewer.features.inspector import descriptions
from contourmap.viewer.features.inspector.diagrams import Magnifier
from contourmap.viewer.features.inspector.layout import (
    compute_part_layouts,
    get_force,
    paint_inspection,
)
from contourmap.viewer.features.inspector.pin_overlay import handle_arrow_key
from contourmap.viewer.features.inspector.probe import Probe
from contourmap.viewer.model.setting_labels import NUMERIC_SETTINGS
from contourmap.viewer.rendering.primitives import SMOOTH_RENDER_HINTS
from contourmap.viewer.rendering.text import (
    ALIGN_LEFT,
    draw_paragraph,
    measure_paragraph_height,
    measure_text_width,
)
from contourmap.viewer.widgets.controls import LabeledSlider, create_row_layout
from contourmap.viewer.widgets.panel import Panel

TOOLTIP = (
    "Every pixel attracts the pin with a weight <b>w</b> that falls with its distance <b>d</b>. "
    "<b>θ</b> is the direction to it, and <b>w∠θ</b> a vector of that length and angle. Point at a "
    "pixel for its fraction of the weight, or click it to move the pin there."
)

NOTE_LENGTH, FADING_NOTE_LENGTH = 150, 290
"""The number of characters that space is reserved for, so that the layout stays fixed."""


class InspectionView(QWidget):
    def __init__(self, probe: Probe) -> None:
        super().__init__()
        self.hovered_pixel: Pixel | None = None
        self._probe = probe
        self._displayed_state: object = None
        self.setAccessibleName("Computation at the pin")
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        probe.changed.connect(self._repaint_if_changed)
        probe.session.theme_changed.connect(self._repaint_if_changed)

    @property
    def note(self) -> str:
        inspection, glyph = self._probe.inspection, self._probe.glyph
        if inspection and glyph:
            return descriptions.describe_encoding(inspection, glyph)
        if self._probe.session.scene.pin:
            return "Draw something, and its pixels will attract the pin."
        return "Press I, or Ctrl+click the canvas, to pin a point."

    def _repaint_if_changed(self) -> None:
        state = (
            self._probe.inspection,
            self._probe.session.inspector_parts,
            self.note,
            self._probe.session.theme,
        )
        if state != self._displayed_state:
            self._displayed_state = state
            self.update()

    def minimumSizeHint(self) -> QSize:
        return QSize(320, 240)

    def compute_rects(self) -> tuple[QRectF, QRectF]:
        """Return the rectangles of the parts and of the note below them."""
        box, size = (
            QRectF(self.rect()).adjusted(1, 0, -1, 0),
            self._probe.session.theme.scale_px(12),
        )
        fading = self._probe.session.scene.settings.encoding.effective_fading
        reserved_width = 0.9 * measure_text_width(
            "e" * (FADING_NOTE_LENGTH if fading else NOTE_LENGTH), size
        )
        reserved_lines = "e\n" * int(reserved_width // box.width()) + "e"
        note_height = max(
            measure_paragraph_height(text, box.width(), size)
            for text in (reserved_lines, self.note)
        )
        note = box.adjusted(0, box.height() - note_height, 0, 0)
        return box.adjusted(0, 0, 0, -note.height() - size / 2), note

    def paintEvent(self, event: QPaintEvent | None) -> None:
        inspection, theme = self._probe.inspection, self._probe.session.theme
        parts, note = self.compute_rects()
        with QPainter(self) as painter:
            painter.setRenderHints(SMOOTH_RENDER_HINTS)
            if inspection and (glyph := self._probe.glyph):
                paint_inspection(
                    painter,
                    parts,
                    inspection,
                    glyph,
                    self._probe.session.inspector_parts,
                    self.hovered_pixel,
                    theme,
                )
                draw_paragraph(
                    painter, note, self.note, theme.muted, theme.scale_px(12), ALIGN_LEFT
                )
            else:
                draw_paragraph(painter, parts, self.note, theme.muted, theme.scale_px(14))

    def _find_pixel_at(self, point: QPointF) -> Pixel | None:
        if inspection := self._probe.inspection:
            _, cells = compute_part_layouts(
                self.compute_rects()[0], len(self._probe.session.inspector_parts)
            )
            for cell, part in zip(cells, self._probe.session.inspector_parts, strict=True):
                if cell.diagram.contains(point) and (force := get_force(part, inspection)):
                    return Magnifier.from_force(cell.diagram, inspection, force).find_pixel_at(
                        point
                    )
        return None

    def _set_hovered_pixel(self, pixel: Pixel | None) -> None:
        if pixel != self.hovered_pixel:
            self.hovered_pixel = pixel
            self.update()

    def mouseMoveEvent(self, event: QMouseEvent | None) -> None:
        if event:
            self._set_hovered_pixel(self._find_pixel_at(event.position()))

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        if event and (pixel := self._find_pixel_at(event.position())):
            self._set_hovered_pixel(None)
            self._probe.pin_pixel(pixel)

    def leaveEvent(self, event: QEvent | None) -> None:
        self._set_hovered_pixel(None)

    def resizeEvent(self, event: QEvent | None) -> None:
        self._set_hovered_pixel(None)

    def keyPressEvent(self, event: QKeyEvent | None) -> None:
        if not handle_arrow_key(self._probe, event):
            super().keyPressEvent(event)


class InspectorPanel(Panel):
    def __init__(self, probe: Probe) -> None:
        self.view, self.unpin = InspectionView(probe), QToolButton()
        self.unpin.setText("Unpin")
        self.unpin.clicked.connect(lambda: probe.set_pin(None))
        self.weight_label = QLabel()
        self.weight_label.setTextFormat(Qt.TextFormat.RichText)
        super().__init__("Inspector", "", self.view, self.weight_label, self.unpin, tooltip=TOOLTIP)
        self.probe = probe
        self.sliders: dict[str, LabeledSlider] = {}
        controls = create_row_layout(spacing=18)
        for name in ("power", "offset", "threshold"):
            title, step, tip = NUMERIC_SETTINGS[name]
            self.sliders[name] = LabeledSlider(
                title, ENCODING_LIMITS[name], step, partial(self._set_encoding_field, name)
            )
            self.sliders[name].setToolTip(tip)
            controls.addWidget(self.sliders[name], 1)
        self.column_layout.insertLayout(1, controls)
        probe.changed.connect(self._update_controls)
        self._update_controls()

    def _set_encoding_field(self, name: str, value: float) -> None:
        scene = self.probe.session.scene
        encoding = replace(scene.settings.encoding, **{name: float(value)})  # type: ignore[arg-type]
        self.probe.session.set_scene(scene.with_encoding(encoding))

    def _update_controls(self) -> None:
        inspection, scene = self.probe.inspection, self.probe.session.scene
        encoding = scene.settings.encoding
        self.set_caption(descriptions.describe_pixel(inspection) if inspection else "")
        self.unpin.setEnabled(scene.pin is not None)
        self.figure_caption += f"; w = (d + {encoding.offset:g})^−{encoding.power:g}"
        self.weight_label.setText(
            f"<big>w = (d + {encoding.offset:g})<sup>−{encoding.power:g}</sup></big>"
        )
        for name, slider in self.sliders.items():
            slider.set_value(getattr(encoding, name))
