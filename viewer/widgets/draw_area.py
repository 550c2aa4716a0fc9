"""The Draw tab's layout: the canvas on the left, and the panels that features add on the right."""

from collections.abc import Callable, Iterable

from PyQt6.QtCore import Qt, pyqtSignal
from PyQt6.QtWidgets import QApplication, QWidget

from contourmap.viewer.session.commands import CommandRegistry
from contourmap.viewer.session.session import Session
from contourmap.viewer.widgets.canvas_panel import CanvasPanel
from contourmap.viewer.widgets.controls import create_row_layout, create_splitter
from contourmap.viewer.widgets.panel import Panel

DEFAULT_PANEL_IDS = frozenset({"canvas", "code", "table", "chorus"})
PINNED_PANEL_IDS = frozenset({"canvas", "inspector"})


class DrawArea(QWidget):
    about_to_rearrange = pyqtSignal()

    def __init__(self, session: Session, commands: CommandRegistry) -> None:
        super().__init__()
        self.canvas_panel = CanvasPanel(session, commands)
        self.panels_by_id: dict[str, Panel] = {"canvas": self.canvas_panel}
        self.visible_panel_ids = DEFAULT_PANEL_IDS
        self._session = session
        self._requested_ids: frozenset[str] | None = None
        self._factories: dict[str, Callable[[], Panel]] = {}
        self._results = create_splitter(Qt.Orientation.Horizontal)
        self._right = create_splitter(Qt.Orientation.Vertical, (self._results, 54))
        self.setLayout(
            create_row_layout(
                create_splitter(
                    Qt.Orientation.Horizontal, (self.canvas_panel, 45), (self._right, 55)
                )
            )
        )
        session.scene_changed.connect(self._arrange_panels)
        session.expanded_stage_changed.connect(self._arrange_panels)

    def add_panel(self, panel_id: str, panel: Panel) -> None:
        """Add `panel` under one of `DRAW_PANEL_IDS`, which determines its position."""
        self.panels_by_id[panel_id] = panel
        if panel_id not in self.visible_panel_ids:
            panel.hide()
        if panel_id in ("table", "chorus"):
            self._results.addWidget(panel)
            self._results.setSizes([57_000, 43_000])
        else:
            self._right.insertWidget(0 if panel_id == "code" else -1, panel)
            self._right.setSizes([46_000, 54_000] + [90_000] * (self._right.count() - 2))

    def add_panel_factory(self, panel_id: str, create_panel: Callable[[], Panel]) -> None:
        """Add a panel that is created when it is first shown."""
        self._factories[panel_id] = create_panel
        self._arrange_panels()

    def show_panels(self, panel_ids: Iterable[str] | None) -> None:
        """Show only `panel_ids`. None selects the default panels, or the inspector for a pin."""
        self._requested_ids = None if panel_ids is None else frozenset(panel_ids)
        self._arrange_panels()

    def _arrange_panels(self) -> None:
        is_pinned = self._session.scene.pin and "inspector" in self._factories
        panel_ids = self._requested_ids or (PINNED_PANEL_IDS if is_pinned else DEFAULT_PANEL_IDS)
        if self._session.expanded_stage:
            panel_ids = panel_ids & {"canvas"} | {"code"}
        if panel_ids == self.visible_panel_ids:
            return
        self.about_to_rearrange.emit()
        for panel_id in panel_ids & self._factories.keys() - self.panels_by_id.keys():
            self.add_panel(panel_id, self._factories[panel_id]())
        self.visible_panel_ids = panel_ids
        hidden = [panel for key, panel in self.panels_by_id.items() if key not in panel_ids]
        if any(panel.isAncestorOf(QApplication.focusWidget()) for panel in hidden):
            self.setFocus()  # otherwise a button would get the focus, and Space would press it
        for panel in hidden:  # first, or the window would grow to hold both sets of panels
            panel.hide()
        for panel_id in panel_ids & self.panels_by_id.keys():
            self.panels_by_id[panel_id].show()
        self._results.setVisible(bool(panel_ids & {"table", "chorus"}))
        self._right.setVisible(bool(panel_ids - {"canvas"}))
        has_canvas = "canvas" in panel_ids
        self._right.setOrientation(
            Qt.Orientation.Vertical if has_canvas else Qt.Orientation.Horizontal
        )
        is_stacked = has_canvas != bool(panel_ids & {"code", "inspector"})
        self._results.setOrientation(
            Qt.Orientation.Vertical if is_stacked else Qt.Orientation.Horizontal
        )
