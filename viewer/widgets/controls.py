"""Small widgets and layout helpers."""

import html
from collections.abc import Callable, Collection, Iterable

from PyQt6.QtCore import QRect, QRectF, QSignalBlocker, QSize, Qt
from PyQt6.QtGui import QPainter, QPaintEvent, QPalette
from PyQt6.QtWidgets import (
    QComboBox,
    QFileDialog,
    QHBoxLayout,
    QLabel,
    QLayout,
    QPushButton,
    QSizePolicy,
    QSlider,
    QSplitter,
    QStyle,
    QStyleOptionComboBox,
    QStylePainter,
    QVBoxLayout,
    QWidget,
    QWidgetItem,
)

from contourmap.viewer.rendering.primitives import SMOOTH_RENDER_HINTS
from contourmap.viewer.rendering.themed_painter import ThemedPainter
from contourmap.viewer.session.session import Session

PANEL_SPACING = 8
ELIDE_RIGHT = Qt.TextElideMode.ElideRight


def create_label(text: str = "", style: str = "", *, wrap: bool = False) -> QLabel:
    """Return a plain-text label, so that ``<`` is not markup. `style` is "title" or "caption"."""
    label = QLabel(text)
    label.setTextFormat(Qt.TextFormat.PlainText)
    label.setObjectName(style)
    label.setWordWrap(wrap)
    return label


def format_tooltip(text: str) -> str:
    """Return rich text that shows the plain `text` literally."""
    return f"<p style='white-space:pre'>{html.escape(text)}</p>"


def create_button(text: str, on_clicked: Callable[[], object], tooltip: str = "") -> QPushButton:
    button = QPushButton(text)
    button.setToolTip(tooltip)
    button.setAutoDefault(False)
    button.clicked.connect(lambda: on_clicked())
    return button


def create_column_widget(*items: QWidget | QLayout, stretched: Collection[QWidget] = ()) -> QWidget:
    """Return `items` in a column, in which the `stretched` ones share the free height."""
    widget = QWidget()
    layout = QVBoxLayout(widget)
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(6)
    for item in items:
        if isinstance(item, QLayout):
            layout.addLayout(item)
        else:
            layout.addWidget(item, int(item in stretched))
    return widget


def create_row_layout(*items: QWidget | QLayout | None, spacing: int = 6) -> QHBoxLayout:
    """Return a horizontal layout of `items`, in which None is a stretch."""
    layout = QHBoxLayout()
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(spacing)
    for item in items:
        if item is None:
            layout.addStretch()
        elif isinstance(item, QLayout):
            layout.addLayout(item)
        else:
            layout.addWidget(item)
    return layout


def make_opaque(widget: QWidget) -> None:
    """Stop Qt from also repainting the parent of `widget`, which matters at the pen's rate."""
    widget.setBackgroundRole(QPalette.ColorRole.Base)
    widget.setAutoFillBackground(True)


def create_splitter(
    orientation: Qt.Orientation, *weighted_widgets: tuple[QWidget, int]
) -> QSplitter:
    """Return a splitter whose initial sizes are in proportion to the weights."""
    splitter = QSplitter(orientation)
    splitter.setHandleWidth(PANEL_SPACING)
    splitter.setChildrenCollapsible(False)
    for widget, _ in weighted_widgets:
        splitter.addWidget(widget)
    splitter.setSizes([1000 * weight for _, weight in weighted_widgets])
    return splitter


class ElidedLabel(QLabel):
    """One line of plain text, elided to the label's width."""

    def __init__(self, text: str = "") -> None:
        super().__init__(text)
        self.setTextFormat(Qt.TextFormat.PlainText)

    def _get_visible_text(self) -> str:
        return self.fontMetrics().elidedText(self.text(), ELIDE_RIGHT, self.width() + 1)

    def paintEvent(self, event: QPaintEvent | None) -> None:
        with QPainter(self) as painter:
            painter.drawText(self.rect(), Qt.AlignmentFlag.AlignVCenter, self._get_visible_text())


class CaptionLabel(ElidedLabel):
    """A line of text that drops whole trailing clauses to fit its width."""

    def __init__(self, text: str = "") -> None:
        super().__init__(text)
        self.setObjectName("caption")
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)

    def _get_visible_text(self) -> str:
        text = self.text()
        while self.fontMetrics().horizontalAdvance(text) > self.width():
            text = text[: max(0, *(text.rfind(mark) for mark in ("; ", ": ", ", ")))]
        return text


class PaintedWidget(QWidget):
    """A widget that `paint_content` paints in the session's theme."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.setMinimumSize(60, 40)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        session.theme_changed.connect(self.update)

    def paintEvent(self, event: QPaintEvent | None) -> None:
        with QPainter(self) as painter:
            painter.setRenderHints(SMOOTH_RENDER_HINTS)
            self.paint_content(ThemedPainter(painter, self.session.theme), QRectF(self.rect()))

    def paint_content(self, themed: ThemedPainter, box: QRectF) -> None:
        raise NotImplementedError


class DrawerLayoutItem(QWidgetItem):
    """A layout item for a side panel, which overlaps its neighbour if the window is too narrow."""

    def __init__(self, panel: QWidget) -> None:
        super().__init__(panel)
        self._panel = panel

    def sizeHint(self) -> QSize:
        return QSize(0, 0) if self.isEmpty() else QSize(self._panel.width() + PANEL_SPACING, 0)

    def maximumSize(self) -> QSize:
        return QSize(self.sizeHint().width(), self._panel.maximumHeight())

    def minimumSize(self) -> QSize:
        return QSize(0, super().minimumSize().height())

    def setGeometry(self, rect: QRect) -> None:
        super().setGeometry(rect.adjusted(rect.width() - self._panel.width(), 0, 0, 0))


class ValueComboBox[T](QComboBox):
    """A combo box of (text, value) options. Only user input calls `on_selected`."""

    def __init__(
        self, name: str, options: Iterable[tuple[str, T]], on_selected: Callable[[T], object]
    ) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self._values: list[T] = []
        self.set_options(options)
        self.activated.connect(lambda index: on_selected(self._values[index]))

    @property
    def value(self) -> T:
        return self._values[self.currentIndex()]

    def set_options(self, options: Iterable[tuple[str, T]]) -> None:
        pairs = list(options)
        self._values = [value for _, value in pairs]
        if len(pairs) != self.count():
            self.clear()
            self.addItems([text for text, _ in pairs])
        for index, (text, _) in enumerate(pairs):
            if text != self.itemText(index):
                self.setItemText(index, text)

    def set_value(self, value: T) -> None:
        self.setCurrentIndex(self._values.index(value) if value in self._values else -1)

    def paintEvent(self, event: QPaintEvent | None) -> None:
        """Elide a long option, which Qt would clip in the middle of a letter."""
        option = self.create_elided_style_option()
        if option.currentText == self.currentText():
            super().paintEvent(event)
            return
        with QStylePainter(self) as painter:
            painter.drawComplexControl(QStyle.ComplexControl.CC_ComboBox, option)
            painter.drawControl(QStyle.ControlElement.CE_ComboBoxLabel, option)

    def create_elided_style_option(self) -> QStyleOptionComboBox:
        self.initStyleOption(option := QStyleOptionComboBox())
        if style := self.style():
            part = QStyle.ComplexControl.CC_ComboBox, option, QStyle.SubControl.SC_ComboBoxEditField
            available_width = style.subControlRect(*part, self).width()
            option.currentText = self.fontMetrics().elidedText(
                option.currentText, ELIDE_RIGHT, available_width
            )
        return option


class LabeledSlider(QWidget):
    """A slider with a name and its value. Only user input calls `on_moved`."""

    def __init__(
        self,
        name: str,
        limits: tuple[float, float],
        step: float,
        on_moved: Callable[[float], object],
    ) -> None:
        super().__init__()
        self._step = step
        self._value_label = create_label(style="caption")
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setAccessibleName(name)
        self.slider.setRange(round(limits[0] / step), round(limits[1] / step))
        self.slider.setPageStep(max(1, (self.slider.maximum() - self.slider.minimum()) // 8))
        self.slider.valueChanged.connect(lambda: self.set_value(self.value))
        self.slider.valueChanged.connect(lambda: on_moved(self.value))
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(0)
        column.addLayout(create_row_layout(ElidedLabel(name), None, self._value_label))
        column.addWidget(self.slider)
        self.set_value(self.value)

    @property
    def value(self) -> float:
        return round(self.slider.value() * self._step, 6)

    def set_value(self, value: float) -> None:
        with QSignalBlocker(self.slider):
            self.slider.setValue(round(value / self._step))
        self._value_label.setText(f"{value:g}")

    def minimumSizeHint(self) -> QSize:
        return QSize(0, super().minimumSizeHint().height())


def create_save_dialog(
    parent: QWidget,
    title: str,
    filter_name: str,
    suffix: str,
    initial_path: str,
    on_accepted: Callable[[str], object],
) -> QFileDialog:
    """Return an unopened save dialog. It appends `suffix` before it asks about replacing a file."""
    dialog = QFileDialog(parent, title, "", f"{filter_name} (*{suffix})")
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(suffix)
    dialog.selectFile(initial_path)
    dialog.fileSelected.connect(on_accepted)
    dialog.finished.connect(dialog.deleteLater)
    return dialog
