"""The editors of Shape space: a configuration of points, and the probe."""

from functools import partial

import numpy as np
from PyQt6.QtCore import QPointF, QRectF, Qt
from PyQt6.QtGui import QMouseEvent
from PyQt6.QtWidgets import QStackedWidget

from contourmap.core.analysis.charts import GalleryChart
from contourmap.core.arrays import FloatArray
from contourmap.core.experiments.shape_space import defaults
from contourmap.core.experiments.shape_space.state import (
    FAMILIES,
    MAX_CONFIGURATION_POINTS,
    MAX_POINT_COORDINATE,
    SLIDER_RANGES,
    ShapeSpacePage,
    ShapeSpaceState,
)
from contourmap.core.glyphs.drawing import Drawing
from contourmap.viewer.features.shape_space.controller import ShapeSpaceController
from contourmap.viewer.features.shape_space.panels import ShapeSpacePanel, SliderGrid
from contourmap.viewer.rendering.themed_painter import ThemedPainter
from contourmap.viewer.widgets.canvas import Canvas
from contourmap.viewer.widgets.controls import (
    LabeledSlider,
    PaintedWidget,
    ValueComboBox,
    create_button,
    create_column_widget,
    create_row_layout,
)

AXIS_LIMIT = MAX_POINT_COORDINATE + 0.05
MAX_DRAG_COORDINATE = 1.05
"""Keeps a dragged shape's image inside the widget."""
IMAGE_SIZE = 0.5
"""In units of parameter space."""


class ConfigurationEditor(PaintedWidget):
    """Shows shapes at draggable points. Releasing a point reruns the experiment."""

    def __init__(self, controller: ShapeSpaceController) -> None:
        super().__init__(controller.session)
        self._controller = controller
        self._dragged_index: int | None = None
        self._points: FloatArray = np.empty((0, 2))
        self.setAccessibleName("Configuration")
        self.setCursor(Qt.CursorShape.OpenHandCursor)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.PreventContextMenu)
        controller.state_changed.connect(self._load_points)
        controller.result_ready.connect(lambda: self.update())
        self._load_points()

    @property
    def _pixels_per_unit(self) -> float:
        return min(self.width(), self.height()) / (2 * AXIS_LIMIT)

    def map_to_pixels(self, points: FloatArray) -> FloatArray:
        """Map `points` (n, 2) of parameter space, with y up, to widget pixels."""
        return np.asarray(
            points * (1, -1) * self._pixels_per_unit + (self.width() / 2, self.height() / 2)
        )

    def paint_content(self, themed: ThemedPainter, box: QRectF) -> None:
        result = self._controller.result
        shapes = result.charts.get("shapes") if result else None
        previews = shapes.images[0] if isinstance(shapes, GalleryChart) else []
        references = defaults.resolve_configuration(self._controller.state).reference_count
        themed.set_stroke(themed.theme.border, 1)
        themed.painter.drawRoundedRect(
            box.adjusted(0.5, 0.5, -0.5, -0.5), themed.scale_length(6), themed.scale_length(6)
        )
        side = IMAGE_SIZE * self._pixels_per_unit
        for index, (x, y) in enumerate(self.map_to_pixels(self._points).tolist()):
            ringed = index < references
            themed.set_stroke(
                themed.theme.accent if ringed else themed.theme.border, 1.5 if ringed else 1
            )
            themed.painter.drawEllipse(QPointF(x, y), 0.47 * side, 0.47 * side)
            if len(previews) == len(self._points):
                themed.draw_image(QRectF(x - side / 2, y - side / 2, side, side), previews[index])

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        if not event or (index := self._find_point_at(event)) is None:
            return
        if event.button() == Qt.MouseButton.LeftButton:
            self._dragged_index = index
        elif event.button() == Qt.MouseButton.RightButton:
            self._commit_points(np.delete(self._points, index, axis=0))

    def mouseDoubleClickEvent(self, event: QMouseEvent | None) -> None:
        if (
            event
            and self._find_point_at(event) is None
            and len(self._points) < MAX_CONFIGURATION_POINTS
        ):
            self._commit_points(np.vstack([self._points, self._map_from_event(event)]))

    def mouseMoveEvent(self, event: QMouseEvent | None) -> None:
        if event and self._dragged_index is not None:
            self._points[self._dragged_index] = self._map_from_event(event)
            self.update()

    def mouseReleaseEvent(self, event: QMouseEvent | None) -> None:
        self._dragged_index = None
        if not np.array_equal(
            self._points, defaults.resolve_configuration(self._controller.state).points
        ):
            self._commit_points(self._points)

    def _map_from_event(self, event: QMouseEvent) -> FloatArray:
        offset = event.position() - QRectF(self.rect()).center()
        point = np.array([offset.x(), -offset.y()]) / self._pixels_per_unit
        return np.asarray(point.clip(-MAX_DRAG_COORDINATE, MAX_DRAG_COORDINATE).round(3))

    def _find_point_at(self, event: QMouseEvent) -> int | None:
        distances = np.hypot(
            *(self.map_to_pixels(self._points) - (event.position().x(), event.position().y())).T
        )
        return (
            int(distances.argmin())
            if distances.min() < IMAGE_SIZE * self._pixels_per_unit / 2
            else None
        )

    def _commit_points(self, points: FloatArray) -> None:
        if len(np.unique(points, axis=0)) >= 3:
            self._controller.update_state(points=tuple(map(tuple, points.tolist())))
        self._load_points()

    def _load_points(self) -> None:
        self._dragged_index = None
        self._points = defaults.resolve_configuration(self._controller.state).points.copy()
        self.update()


DEGREES_PER_PIXEL = 0.5
PROBE_TOOLTIP = (
    "The shape that the modules are looking at. It needs no module of its own. Modules were "
    "trained on views within 33° of turn and 20° of tilt, and under one lamp."
)


class ProbeView(PaintedWidget):
    def __init__(self, controller: ShapeSpaceController) -> None:
        super().__init__(controller.session)
        self._controller = controller
        self._last_position = QPointF()
        self.setAccessibleName("Probe")
        self.setCursor(Qt.CursorShape.OpenHandCursor)
        controller.result_ready.connect(lambda: self.update())

    def paint_content(self, themed: ThemedPainter, box: QRectF) -> None:
        result = self._controller.result
        if result and result.state.page is ShapeSpacePage.RESPONSES and result.preview is not None:
            themed.draw_image(box, result.preview)

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        if event:
            self._last_position = event.position()

    def mouseMoveEvent(self, event: QMouseEvent | None) -> None:
        if event:
            step, self._last_position = (
                (event.position() - self._last_position) * DEGREES_PER_PIXEL,
                event.position(),
            )
            state = self._controller.state
            turn = (state.turn - step.x() + 180) % 360 - 180
            tilt = float(np.clip(state.tilt + step.y(), *SLIDER_RANGES["tilt"]))
            self._controller.update_state(turn=turn, tilt=tilt)


class ProbePanel(ShapeSpacePanel):
    def __init__(self, controller: ShapeSpaceController) -> None:
        self._controller, session, change = controller, controller.session, controller.update_state
        self.canvas, self.turntable = Canvas(session), ProbeView(controller)
        self.canvas.setMinimumSize(60, 60)
        self.shape_combo = ValueComboBox[str](
            "Shape", [], lambda name: change(probe=name, sliders=())
        )
        self.sliders = SliderGrid((-1, 1), 2, self._set_parameter)
        self.view_sliders = {
            name: LabeledSlider(
                name.capitalize(), SLIDER_RANGES[name], 1, partial(self._set_view, name)
            )
            for name in ("turn", "tilt", "light")
        }
        self.clear_button = create_button("Clear", self._reset_probe)
        solid = (
            self.turntable,
            create_row_layout(*self.view_sliders.values(), spacing=12),
            self.sliders,
        )
        self._stack = QStackedWidget()
        self._stack.addWidget(self.canvas)
        self._stack.addWidget(
            create_column_widget(*solid, stretched=(self.turntable, self.sliders))
        )
        super().__init__(
            "Probe", "", self._stack, self.shape_combo, self.clear_button, tip=PROBE_TOOLTIP
        )
        controller.state_changed.connect(self._update_controls)
        self._update_controls(controller.state)

    def _reset_probe(self) -> None:
        if self._controller.state.world in FAMILIES:
            self._controller.update_state(
                sliders=(), turn=0.0, tilt=0.0, light=ShapeSpaceState.light
            )
        else:
            self._controller.session.replace_drawing(Drawing())

    def _set_view(self, name: str, degrees: float) -> None:
        self._controller.update_state(**{name: degrees})

    def _set_parameter(self, name: str, value: float) -> None:
        self._controller.update_state(
            sliders=tuple((dict(self._controller.state.sliders) | {name: value}).items())
        )

    def _update_controls(self, state: ShapeSpaceState) -> None:
        family = FAMILIES.get(state.world)
        self._stack.setCurrentIndex(int(family is not None))
        self.shape_combo.setVisible(family is not None)
        self.clear_button.setText("Reset" if family else "Clear")
        self.set_caption(
            "",
            "Drag to turn it; the sliders reshape it" if family else "The same canvas as in Draw",
        )
        if family:
            custom_names = [item.name for item in state.added if item.world is state.world]
            self.shape_combo.set_options((name, name) for name in [*family.examples, *custom_names])
            self.shape_combo.set_value(defaults.resolve_probe_name(state))
            self.sliders.set_values(
                [p.name for p in family.parameters], defaults.resolve_probe_parameters(state)
            )
            for name, slider in self.view_sliders.items():
                slider.set_value(round(getattr(state, name)))
            self.view_sliders["light"].setEnabled(family.is_shaded)
