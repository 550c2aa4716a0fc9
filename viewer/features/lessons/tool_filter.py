"""Hiding of the Draw tab's controls that a presented step does not use."""

from collections.abc import Collection, Iterable

from PyQt6 import sip
from PyQt6.QtWidgets import (
    QAbstractButton,
    QAbstractSlider,
    QApplication,
    QComboBox,
    QScrollBar,
    QWidget,
)

from contourmap.viewer.widgets.controls import LabeledSlider


class ToolFilter:
    def __init__(self, exempt_widgets: Collection[QWidget]) -> None:
        self._exempt_widgets = exempt_widgets
        self._hidden: list[QWidget] = []

    def hide_tools(self, panels: Iterable[QWidget], kept_names: Collection[str]) -> None:
        """Hide each control in `panels` unless its lower-case caption is in `kept_names`."""
        for panel in panels:
            for child in panel.children():
                if (
                    not isinstance(child, QWidget)
                    or child.isHidden()
                    or child in self._exempt_widgets
                ):
                    continue
                if (caption := _get_caption(child)) is None:
                    self.hide_tools([child], kept_names)
                elif caption.lower() not in kept_names:
                    if child.isAncestorOf(QApplication.focusWidget()):
                        panel.setFocus()  # otherwise a button would get the focus
                    child.hide()
                    self._hidden.append(child)

    def restore_tools(self) -> None:
        while self._hidden:
            if not sip.isdeleted(widget := self._hidden.pop()):
                widget.show()


def _get_caption(widget: QWidget) -> str | None:
    """Return the caption of a control, or None for any other widget."""
    match widget:
        case LabeledSlider():
            return widget.slider.accessibleName()
        case QAbstractButton():
            return widget.text()
        case QAbstractSlider() | QComboBox() if not isinstance(widget, QScrollBar):
            return widget.accessibleName()
    return None
