"""The Figure panel: a step's charts, under the controls that change them."""

import itertools
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial

from PyQt6.QtCore import QRectF, QSize, Qt, pyqtSignal
from PyQt6.QtGui import QAction, QMouseEvent, QPainter, QPaintEvent, QResizeEvent
from PyQt6.QtWidgets import QGridLayout, QPushButton, QWidget

from contourmap.core.analysis.charts import (
    BarChart,
    Chart,
    GalleryChart,
    MatrixChart,
    Tile,
    TileChart,
)
from contourmap.core.experiments.definitions import ControlValue, SliderControl
from contourmap.core.experiments.registry import CONTROLS
from contourmap.core.glyphs.drawing import Drawing, LoadedImage
from contourmap.viewer.model.theme import Theme
from contourmap.viewer.rendering.figure import Figure, Heading, add_heading
from contourmap.viewer.rendering.grid_charts import MAX_TILE_SIZE_PX, compute_tile_rects
from contourmap.viewer.rendering.themed_painter import ThemedPainter
from contourmap.viewer.session.commands import create_command_button
from contourmap.viewer.session.session import Session
from contourmap.viewer.widgets.chart_view import ChartView
from contourmap.viewer.widgets.controls import (
    LabeledSlider,
    ValueComboBox,
    create_column_widget,
    create_label,
    create_row_layout,
)
from contourmap.viewer.widgets.panel import Panel
from contourmap.viewer.widgets.panel_capture import capture_widget

REFERENCE_AREA_PX = 330_000
"""In a panel of more square pixels than this, fonts and lines scale up."""
MIN_WIDE_ASPECT_RATIO = 1.2
"""From this ratio of width to height, charts are side by side."""
CHART_GAP_PX = 18
MIN_GRID_CHART_COUNT = 4
"""From this many charts of one type, they form a grid."""


def _get_relative_height(chart: Chart) -> float:
    """Return the chart's preferred height, relative to that of a plot."""
    match chart:
        case BarChart():
            return 0.16 + 0.085 * len(chart.bars)
        case MatrixChart():
            return 0.7
        case GalleryChart():
            return 0.85
    return 1


def arrange_charts(box: QRectF, charts: Sequence[Chart], gutter: float) -> list[QRectF]:
    """Return a rectangle per chart.

    In a wide `box`, a small bar chart goes under the previous one.
    """
    if len(charts) >= MIN_GRID_CHART_COUNT and len(set(map(type, charts))) == 1:
        return _arrange_in_two_rows(box, len(charts), gutter)
    columns: list[list[Chart]] = []
    is_wide = box.width() > MIN_WIDE_ASPECT_RATIO * box.height() and not any(
        isinstance(c, MatrixChart) for c in charts
    )
    for index, chart in enumerate(charts):
        if columns and (
            not is_wide or (isinstance(chart, BarChart) and (index > 1 or len(chart.bars) <= 2))
        ):
            columns[-1].append(chart)
        else:
            columns.append([chart])
    boxes = []
    weights = [0.8 if all(isinstance(c, BarChart) for c in column) else 1 for column in columns]
    left = box.left()
    for column, weight in zip(columns, weights, strict=True):
        width, top = (box.width() + gutter) * weight / sum(weights), box.top()
        for chart in column:
            height = (
                (box.height() + gutter / 2)
                * _get_relative_height(chart)
                / sum(map(_get_relative_height, column))
            )
            boxes.append(QRectF(left, top, width - gutter, height - gutter / 2))
            top += height
        left += width
    return boxes


def _arrange_in_two_rows(box: QRectF, count: int, gutter: float) -> list[QRectF]:
    column_count = math.ceil(count / 2)
    width, height = (box.width() + gutter) / column_count, (box.height() + gutter / 2) / 2
    cell = QRectF(box.left(), box.top(), width - gutter, height - gutter / 2)
    return [
        cell.translated(index % column_count * width, index // column_count * height)
        for index in range(count)
    ]


class ExhibitView(QWidget):
    tile_clicked = pyqtSignal(Tile)

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.charts: Sequence[Chart] = ()
        self.tiles: list[tuple[QRectF, Tile]] = []
        """The clickable tiles, with their rectangles."""
        self.are_tiles_clickable = False
        self.placeholder = ""
        """The text that is shown while there are no charts."""
        self._session, self._views = session, list[ChartView]()
        self.setMouseTracking(True)
        session.theme_changed.connect(self._update_layout)

    def show_charts(self, charts: Sequence[Chart]) -> None:
        self.charts = charts
        self.setAccessibleName(". ".join(chart.title for chart in charts))
        self._update_layout()
        self.update()

    def minimumSizeHint(self) -> QSize:
        return QSize(280, 200)

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        self._update_layout()

    def _update_layout(self) -> None:
        theme, box = self._session.theme, QRectF(self.rect())
        scale = round((box.width() * box.height() / REFERENCE_AREA_PX) ** 0.5, 1)
        theme = replace(theme, scale=max(1.1, theme.scale, scale))
        while len(self._views) < len(self.charts):
            self._views.append(view := ChartView(self._session, has_heading=True))
            view.setParent(self)
            view.setMouseTracking(True)
        self.tiles = []
        cells = arrange_charts(box, self.charts, theme.scale_px(CHART_GAP_PX))
        for view, cell, chart in itertools.zip_longest(self._views, cells, self.charts):
            view.setVisible(chart is not None)
            view.setGeometry(cell.toRect() if cell else view.geometry())
            view.set_chart(chart, theme)
            if isinstance(chart, TileChart) and chart.tiles and self.are_tiles_clickable:
                rects = compute_tile_rects(
                    view.body_rect.translated(view.pos().toPointF()),
                    chart,
                    MAX_TILE_SIZE_PX * theme.scale,
                )
                self.tiles += [
                    (rect, tile) for rect, tile in zip(rects, chart.tiles, strict=True) if tile.name
                ]

    def paintEvent(self, event: QPaintEvent | None) -> None:
        if not self.charts:
            with QPainter(self) as painter:
                ThemedPainter(painter, self._session.theme).draw_placeholder(
                    QRectF(self.rect()), self.placeholder
                )

    def _find_tile_at(self, event: QMouseEvent | None) -> Tile | None:
        return next(
            (tile for rect, tile in self.tiles if event and rect.contains(event.position())), None
        )

    def mouseMoveEvent(self, event: QMouseEvent | None) -> None:
        shapes = Qt.CursorShape
        self.setCursor(
            shapes.PointingHandCursor if self._find_tile_at(event) else shapes.ArrowCursor
        )

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        if tile := self._find_tile_at(event):
            self.tile_clicked.emit(tile)


class FigurePanel(Panel):
    control_changed = pyqtSignal(str, object)
    """The name of a control, and its new value."""

    def __init__(self, session: Session, play: QAction) -> None:
        self.charts, self.play_button = ExhibitView(session), create_command_button(play, "▶ Play")
        self.open_button = QPushButton("Open a set…")
        self.glyph_combo: ValueComboBox[Tile] = ValueComboBox(
            "Glyph for the canvas", [], self._open_tile
        )
        super().__init__(
            "Figure", "", self.charts, self.glyph_combo, self.open_button, self.play_button
        )
        self._session, self._is_presenting = session, False
        self.step_title = ""
        self.controls: dict[str, LabeledSlider | ValueComboBox[str]] = {}
        self._controls_widget = QWidget()
        self._controls_host = create_column_widget(self._controls_widget)
        self.column_layout.insertWidget(1, self._controls_host)
        self.step_widgets = (
            self._controls_host,
            self.play_button,
            self.open_button,
            self.glyph_combo,
        )
        """The widgets whose visibility depends on the step."""
        self.glyph_combo.setPlaceholderText("To the canvas")
        self.glyph_combo.setSizeAdjustPolicy(
            ValueComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        self.glyph_combo.setMinimumContentsLength(12)
        self.charts.tile_clicked.connect(self._open_tile)

    def set_controls(
        self, controls: Iterable[str], settings: Mapping[str, ControlValue], *, beside_canvas: bool
    ) -> None:
        """Replace the controls with those named in `controls`, set to `settings`, and clear the
        charts.
        """
        controls_widget, self.controls = QWidget(), {}
        grid = QGridLayout(controls_widget)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setHorizontalSpacing(CHART_GAP_PX)
        column_count = 2 if beside_canvas else 3
        for index, name in enumerate(controls):
            grid.addWidget(self._create_control(name, settings[name]), *divmod(index, column_count))
            grid.setColumnStretch(index % column_count, 1)
        if self._controls_widget.isAncestorOf(self.focusWidget()):
            self.setFocus()
        if layout := self._controls_host.layout():
            layout.replaceWidget(self._controls_widget, controls_widget)
        self._controls_widget.hide()
        self._controls_widget.deleteLater()
        self._controls_widget = controls_widget
        controls_widget.show()
        self._controls_host.setVisible(bool(self.controls))
        self.charts.are_tiles_clickable = beside_canvas
        self.charts.placeholder = "Computing…"
        self.show_charts(())

    def set_presenting(self, is_presenting: bool) -> None:
        """On a slide, the controls take the row of the title, which the heading replaces."""
        if is_presenting == self._is_presenting:
            return
        self._is_presenting = is_presenting
        for label in (self.title_label, self.caption_label):
            label.setVisible(not is_presenting)
        if is_presenting:
            self.column_layout.removeWidget(self._controls_host)
            self.header_layout.insertWidget(0, self._controls_host, 1)
        else:
            self.header_layout.removeWidget(self._controls_host)
            self.column_layout.insertWidget(1, self._controls_host)
        self._update_glyph_combo()

    def show_failure(self) -> None:
        self.charts.placeholder = "The step has an error."
        self.show_charts(())

    def hide_controls(self) -> None:
        """Hide the controls until the next step, so that the charts fill an exported page."""
        for widget in self.step_widgets:
            widget.hide()

    def create_figure(self, theme: Theme) -> Figure:
        return add_heading(capture_widget(self.body), Heading(self.step_title), theme)

    def _update_glyph_combo(self) -> None:
        has_options = self.charts.are_tiles_clickable and self.glyph_combo.count() > 0
        self.glyph_combo.setVisible(has_options and not self._is_presenting)

    def focus_first_control(self) -> None:
        if first := next(iter(self.controls.values()), None):
            (first.slider if isinstance(first, LabeledSlider) else first).setFocus()

    def show_charts(self, charts: Sequence[Chart]) -> None:
        self.charts.show_charts(charts)
        named = [
            t for chart in charts if isinstance(chart, TileChart) for t in chart.tiles if t.name
        ]
        self.glyph_combo.set_options((tile.name, tile) for tile in named)
        self._update_glyph_combo()

    def _create_control(self, name: str, value: ControlValue) -> QWidget:
        control, on_changed = CONTROLS[name], partial(self.control_changed.emit, name)
        if isinstance(control, SliderControl):
            slider = LabeledSlider(
                control.title, (control.minimum, control.maximum), control.step, on_changed
            )
            slider.set_value(float(value))
            self.controls[name] = slider
            return slider
        combo = ValueComboBox(control.title, [(item, item) for item in control.options], on_changed)
        combo.set_value(str(value))
        self.controls[name] = combo
        row = QWidget()
        row.setLayout(create_row_layout(create_label(control.title), combo, None))
        return row

    def _open_tile(self, tile: Tile) -> None:
        assert tile.image is not None
        self.glyph_combo.set_value(tile)
        self._session.replace_drawing(
            Drawing(image=LoadedImage(tile.name, tile.image), is_example=True)
        )
