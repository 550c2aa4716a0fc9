"""The titled panel of which every tab consists, and its export as a figure."""

from typing import ClassVar
from weakref import WeakSet

from PyQt6 import sip
from PyQt6.QtCore import QPoint
from PyQt6.QtWidgets import QFrame, QVBoxLayout, QWidget

from contourmap.viewer.model.theme import Theme
from contourmap.viewer.rendering.figure import Figure, Heading, add_heading
from contourmap.viewer.widgets.controls import (
    PANEL_SPACING,
    CaptionLabel,
    create_label,
    create_row_layout,
)
lazy from contourmap.viewer.widgets.panel_capture import capture_widget


class Panel(QFrame):
    """A title, a caption, optional controls, and a body.

    The `hint` is an instruction that follows the caption on screen, and is omitted from exports.
    """

    is_exportable = True
    _instances: ClassVar[WeakSet[Panel]] = WeakSet()

    def __init__(
        self,
        title: str,
        caption: str,
        body: QWidget,
        *controls: QWidget,
        tooltip: str = "",
        hint: str = "",
    ) -> None:
        super().__init__()
        self.setObjectName("card")
        self.setAccessibleName(title)
        self.body = body
        self.panel_id = title
        """The initial title, by which a lesson's `hide` key refers to the panel."""
        self.title_label, self.caption_label = create_label(title, "title"), CaptionLabel()
        self.set_caption(caption, hint)
        for label in (self.title_label, self.caption_label):
            label.setToolTip(f"<p>{tooltip}</p>" if tooltip else "")
        self.header_layout = create_row_layout(
            self.title_label, self.caption_label, *controls, spacing=PANEL_SPACING
        )
        self.header_layout.setStretchFactor(self.caption_label, 1)
        self.corner_layout = self.header_layout
        """The row at whose end a feature may add a small button."""
        self.column_layout = QVBoxLayout(self)
        self.column_layout.setContentsMargins(12, PANEL_SPACING, 12, 10)
        self.column_layout.setSpacing(6)
        self.column_layout.addLayout(self.header_layout)
        self.column_layout.addWidget(body, 1)
        self._instances.add(self)

    def set_caption(self, caption: str, hint: str = "") -> None:
        self.figure_caption = caption
        self.caption_label.setText("; ".join(filter(None, (caption, hint))))

    def create_figure(self, theme: Theme) -> Figure:
        """Return the body under its heading. Paint it before the event loop next runs."""
        return add_heading(
            capture_widget(self.body), Heading(self.title_label.text(), self.figure_caption), theme
        )

    @classmethod
    def find_panels(cls, parent: QWidget) -> list[Panel]:
        """Return the panels inside `parent`, from left to right and then down.

        `findChildren` would acquire the GIL for every object, which is slow while a task runs.
        """
        panels = [
            panel
            for panel in cls._instances
            if not sip.isdeleted(panel) and parent.isAncestorOf(panel)
        ]
        corners = {panel: panel.mapTo(parent, QPoint()) for panel in panels}
        return sorted(panels, key=lambda panel: (corners[panel].x(), corners[panel].y()))
