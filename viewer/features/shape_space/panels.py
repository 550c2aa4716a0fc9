"""The panels and controls of which the Shape space pages consist."""

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial
from html import escape

from PyQt6.QtCore import QEvent, QRectF, QSignalBlocker, QSize, Qt
from PyQt6.QtGui import QIcon, QPainter, QPixmap
from PyQt6.QtWidgets import (
    QGridLayout,
    QListWidget,
    QListWidgetItem,
    QScrollArea,
    QSizePolicy,
    QWidget,
)

from contourmap.core.arrays import Array
from contourmap.core.experiments.shape_space.results import PageResult
from contourmap.viewer.features.shape_space.controller import ShapeSpaceController
from contourmap.viewer.rendering.primitives import SMOOTH_RENDER_HINTS
from contourmap.viewer.rendering.themed_painter import ThemedPainter
from contourmap.viewer.session.session import Session
from contourmap.viewer.widgets.chart_view import ChartView
from contourmap.viewer.widgets.controls import LabeledSlider, create_splitter
from contourmap.viewer.widgets.panel import Panel

ICON_SIZE_PX = 24

split_horizontally = partial(create_splitter, Qt.Orientation.Horizontal)
split_vertically = partial(create_splitter, Qt.Orientation.Vertical)


class ShapeCheckList(QListWidget):
    """A list of checkable shapes with their images. Only user input calls `on_checked`."""

    def __init__(
        self, name: str, session: Session, on_checked: Callable[[tuple[str, ...]], object]
    ) -> None:
        super().__init__()
        self._session = session
        self._previews: Mapping[str, Array] = {}
        self.setAccessibleName(name)
        self.setFrameShape(QListWidget.Shape.NoFrame)
        self.setFlow(QListWidget.Flow.LeftToRight)
        self.setWrapping(True)
        self.setResizeMode(QListWidget.ResizeMode.Adjust)
        self.setTextElideMode(Qt.TextElideMode.ElideLeft)
        self.setSelectionMode(QListWidget.SelectionMode.NoSelection)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.itemChanged.connect(lambda: on_checked(self.checked_names))
        session.theme_changed.connect(self._update_icons)

    @property
    def items_by_name(self) -> dict[str, QListWidgetItem]:
        items = (self.item(row) for row in range(self.count()))
        return {name: item for name, item in zip(self._previews, items, strict=True) if item}

    @property
    def checked_names(self) -> tuple[str, ...]:
        checked = Qt.CheckState.Checked
        return tuple(
            name for name, item in self.items_by_name.items() if item.checkState() is checked
        )

    def set_shapes(self, previews: Mapping[str, Array], checked_names: Collection[str]) -> None:
        with QSignalBlocker(self):
            if previews is not self._previews:
                self._previews = previews
                self.clear()
                self.addItems(list(previews))
                self._update_icons()
            for name, item in self.items_by_name.items():
                item.setCheckState(Qt.CheckState(2 * (name in checked_names)))

    def viewportEvent(self, event: QEvent | None) -> bool:
        if event and event.type() == QEvent.Type.Resize:
            self._update_item_sizes()
        return super().viewportEvent(event)

    def _update_item_sizes(self) -> None:
        """Use as many equal columns as the longest name allows."""
        theme, available_width = (
            self._session.theme,
            self.width() - 14,
        )  # leaving room for a scroll bar
        max_text_width = max(map(self.fontMetrics().horizontalAdvance, self._previews), default=0)
        columns = max(1, available_width // (max_text_width + theme.scale_px(ICON_SIZE_PX) + 36))
        size = QSize(max(1, available_width // columns), theme.scale_px(ICON_SIZE_PX + 3))
        with QSignalBlocker(self):
            for item in self.items_by_name.values():
                item.setSizeHint(size)

    def _update_icons(self) -> None:
        theme = self._session.theme
        side = theme.scale_px(ICON_SIZE_PX)
        box = f"width: 12px; height: 12px; border: 1px solid {theme.muted}; border-radius: 2px"
        self.setStyleSheet(f"QListWidget::indicator:unchecked {{ {box} }}")
        self.setIconSize(QSize(side, side))
        with QSignalBlocker(self):
            for name, item in self.items_by_name.items():
                pixmap = QPixmap(2 * side, 2 * side)
                pixmap.fill(Qt.GlobalColor.transparent)
                with QPainter(pixmap) as painter:
                    painter.setRenderHints(SMOOTH_RENDER_HINTS)
                    ThemedPainter(painter, theme).draw_image(
                        QRectF(pixmap.rect()), self._previews[name]
                    )
                item.setIcon(QIcon(pixmap))
                item.setToolTip(f"<p>{escape(name)}</p>")
        self._update_item_sizes()


class SliderGrid(QScrollArea):
    """One slider per name. `on_moved` receives the name and the new value."""

    def __init__(
        self, limits: tuple[float, float], columns: int, on_moved: Callable[[str, float], object]
    ) -> None:
        super().__init__()
        self._limits, self._columns, self._on_moved = limits, columns, on_moved
        self.sliders: dict[str, LabeledSlider] = {}
        self.setProperty("plain", True)
        self.setWidgetResizable(True)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)

    def set_values(self, names: Sequence[str], values: Array) -> None:
        if list(names) != list(self.sliders):
            self.sliders = {
                n: LabeledSlider(n, self._limits, 0.01, partial(self._on_moved, n)) for n in names
            }
            content = QWidget()
            content.setObjectName("plain")
            grid = QGridLayout(content)
            grid.setContentsMargins(0, 0, 6, 0)
            grid.setHorizontalSpacing(14)
            grid.setVerticalSpacing(3)
            for index, slider in enumerate(self.sliders.values()):
                grid.addWidget(slider, *divmod(index, self._columns))
                grid.setColumnStretch(index % self._columns, 1)
            grid.setRowStretch(grid.rowCount(), 1)
            self.setWidget(content)
        for slider, value in zip(self.sliders.values(), values.round(2).tolist(), strict=True):
            if not slider.slider.isSliderDown():
                slider.set_value(value + 0.0)  # converts −0.0 to 0.0


class ShapeSpacePanel(Panel):
    """A narrow panel, whose caption has its own line."""

    def __init__(
        self,
        title: str,
        caption: str,
        body: QWidget,
        *controls: QWidget,
        tip: str = "",
        hint: str = "",
    ):
        super().__init__(title, caption, body, *controls, tooltip=tip, hint=hint)
        self.title_label.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.header_layout.removeWidget(self.caption_label)
        self.header_layout.setStretchFactor(self.title_label, 1)
        self.column_layout.insertWidget(1, self.caption_label)
        self.column_layout.setSpacing(3)


class ChartPanel(ShapeSpacePanel):
    """Shows the result's chart `name`, with the chart's own title and caption."""

    def __init__(
        self,
        controller: ShapeSpaceController,
        name: str,
        title: str,
        tip: str,
        placeholder: str = "",
    ) -> None:
        self.view = ChartView(controller.session, placeholder)
        super().__init__(title, "", self.view, tip=tip)
        self._name, self._title = name, title
        controller.result_ready.connect(self._show_result)

    def _show_result(self, result: PageResult) -> None:
        chart = result.charts.get(self._name)
        if chart is not self.view.chart:
            self.view.set_chart(chart)
        self.title_label.setText(chart.title if chart else self._title)
        self.set_caption(chart.caption if chart else "")
