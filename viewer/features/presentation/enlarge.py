"""Enlarging one panel to fill its tab, by hiding the widgets beside it."""

from functools import partial
from weakref import WeakKeyDictionary

from PyQt6 import sip
from PyQt6.QtCore import QEvent, QObject, QPointF, QSize, Qt, pyqtSignal
from PyQt6.QtGui import QCursor, QMouseEvent, QPainter, QPaintEvent
from PyQt6.QtWidgets import QApplication, QSplitterHandle, QStackedWidget, QToolButton, QWidget

from contourmap.viewer.rendering.primitives import SMOOTH_RENDER_HINTS, get_pen
from contourmap.viewer.widgets.panel import Panel
from contourmap.viewer.widgets.window import HostWindow


class EnlargeButton(QToolButton):
    """Shows four corners that point outwards, or inwards while the panel is enlarged."""

    def __init__(self, panel: Panel) -> None:
        super().__init__()
        self.setCheckable(True)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setAccessibleName(f"Enlarge {panel.accessibleName()}")
        self.setToolTip("Enlarge this panel, or restore it (F, or double-click its title)")

    def sizeHint(self) -> QSize:
        side = round(1.4 * self.fontMetrics().height())
        return QSize(side, side)

    def paintEvent(self, event: QPaintEvent | None) -> None:
        side, is_highlighted = (
            min(self.width(), self.height()),
            self.underMouse() or self.hasFocus(),
        )
        palette = self.palette()
        with QPainter(self) as painter:
            painter.setRenderHints(SMOOTH_RENDER_HINTS)
            painter.translate(self.width() / 2, self.height() / 2)
            color = palette.accent() if is_highlighted else palette.placeholderText()
            painter.setPen(get_pen(color.color(), side / (9 if is_highlighted else 14)))
            near, far = 0.1 * side, 0.3 * side
            tip = near if self.isChecked() else far
            for _ in range(4):
                painter.drawPolyline([QPointF(near, far), QPointF(tip, tip), QPointF(far, near)])
                painter.rotate(90)


class PanelEnlarger(QObject):
    changed = pyqtSignal()

    def __init__(self, window: HostWindow) -> None:
        super().__init__(window)
        self.enlarged_panel: Panel | None = None
        self._pages = window.tab_stack
        self._hidden: list[QWidget] = []
        self._remaining_panels: list[Panel] = []
        self._buttons: WeakKeyDictionary[Panel, EnlargeButton] = WeakKeyDictionary()
        self._pages.installEventFilter(self)
        self._pages.currentChanged.connect(self.restore_layout)
        window.draw.about_to_rearrange.connect(self.restore_layout)
        window.session.step_requested.connect(self.restore_layout)
        self._add_buttons()

    def enlarge_panel(self, panel: Panel) -> None:
        self.restore_layout()
        panels = self._list_visible_panels()
        self._remaining_panels = panels[panels.index(panel) + 1 :] if panel in panels else []
        inner: QWidget = panel
        while (outer := inner.parentWidget()) and outer is not self._pages:
            if not isinstance(outer, QStackedWidget):
                self._hidden += [
                    item for item in _list_visible_children(outer) if item is not inner
                ]
            inner = outer
        if not panel.isAncestorOf(QApplication.focusWidget()):
            panel.setFocus()  # or the focus would pass to some button, which Space would press
        for widget in self._hidden:
            widget.hide()
        panel.destroyed.connect(self.restore_layout)
        self._set_enlarged_panel(panel)

    def restore_layout(self) -> None:
        hidden, self._hidden = self._hidden, []
        for widget in hidden:
            if not sip.isdeleted(widget):
                widget.show()
        if self.enlarged_panel is not None:
            self._set_enlarged_panel(None)

    def toggle_panel(self, panel: Panel | None = None) -> None:
        """Enlarge or restore.

        The default is the hovered panel, or else the focused one, or the first.
        """
        if self.enlarged_panel is not None:
            self.restore_layout()
        elif panels := self._list_visible_panels():
            targets = QApplication.widgetAt(QCursor.pos()), QApplication.focusWidget()
            candidates = (
                candidate
                for target in targets
                for candidate in panels
                if candidate.isAncestorOf(target)
            )
            self.enlarge_panel(panel or next(candidates, panels[0]))

    def enlarge_next(self) -> None:
        """Enlarge each panel in turn, and then restore the layout."""
        remaining = (
            self._remaining_panels
            if self.enlarged_panel is not None
            else self._list_visible_panels()
        )
        self.restore_layout()
        if remaining:
            self.enlarge_panel(remaining[0])
            self._remaining_panels = remaining[1:]

    def eventFilter(self, watched: QObject | None, event: QEvent | None) -> bool:
        if event and event.type() == QEvent.Type.LayoutRequest:  # perhaps for a new card
            self._add_buttons()
        if isinstance(event, QMouseEvent) and event.type() == QEvent.Type.MouseButtonDblClick:
            under = self._pages.childAt(event.position().toPoint())
            for panel in self._list_visible_panels():
                if under in (panel, panel.title_label, panel.caption_label):
                    self.toggle_panel(panel)
                    return True
        return False

    def _list_visible_panels(self) -> list[Panel]:
        return [panel for panel in Panel.find_panels(self._pages) if panel.isVisible()]

    def _add_buttons(self) -> None:
        for panel in Panel.find_panels(self._pages):
            if panel not in self._buttons:
                button = self._buttons[panel] = EnlargeButton(panel)
                button.clicked.connect(partial(self.toggle_panel, panel))
                panel.corner_layout.addWidget(button)

    def _set_enlarged_panel(self, panel: Panel | None) -> None:
        self.enlarged_panel = panel
        if not sip.isdeleted(self._pages):
            for owner, button in self._buttons.items():
                if not sip.isdeleted(button):
                    button.setChecked(owner is panel)
            self.changed.emit()


def _list_visible_children(parent: QWidget) -> list[QWidget]:
    children = [child for child in parent.children() if isinstance(child, QWidget)]
    return [
        child
        for child in children
        if not (child.isHidden() or child.isWindow() or isinstance(child, QSplitterHandle))
    ]
