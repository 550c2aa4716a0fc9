"""The canvas with its tools above it and its overlay switches below it."""

from dataclasses import replace
from functools import partial

from PyQt6.QtCore import Qt
from PyQt6.QtGui import QKeySequence
from PyQt6.QtWidgets import QSlider, QWidget

from contourmap.core.glyphs.drawing import Drawing
from contourmap.core.settings import Settings
from contourmap.viewer.model.figure_kinds import FigureKind
from contourmap.viewer.model.scene import Overlay, Scene
from contourmap.viewer.model.strokes import DEFAULT_PEN_WIDTH, create_example_drawing
from contourmap.viewer.model.theme import Theme
from contourmap.viewer.rendering.figure import Figure
from contourmap.viewer.rendering.snapshot_figures import create_snapshot_figure
from contourmap.viewer.session.commands import (
    CommandId,
    CommandRegistry,
    create_command_button,
    create_command_checkbox,
)
from contourmap.viewer.session.session import Session
from contourmap.viewer.widgets.canvas import Canvas
from contourmap.viewer.widgets.controls import create_row_layout
from contourmap.viewer.widgets.panel import Panel

OVERLAYS = {
    Overlay.LINES: ("Contour lines", "Lines", "L", "Lines that follow the contours"),
    Overlay.COLOR: ("Orientation as colour", "Colour", "C", "The contour's orientation as a hue"),
    Overlay.GRID: ("Sampling grid", "Grid", "G", "The coded orientations; a ring is undefined"),
}
"""The menu text, checkbox text, shortcut and tooltip of each overlay."""

PEN_WIDTH_STEP = 0.002


class CanvasPanel(Panel):
    def __init__(self, session: Session, commands: CommandRegistry) -> None:
        self.canvas = Canvas(session)
        super().__init__("Canvas", "ink and its contours", self.canvas)
        self._session = session
        self._compact_requests: dict[str, bool] = {}
        self._normalized_encoding = Settings().encoding
        """The encoding to return to from pixel mode."""
        self._width_slider = QSlider(Qt.Orientation.Horizontal)
        self._width_slider.setRange(4, 60)
        self._width_slider.setValue(round(DEFAULT_PEN_WIDTH / PEN_WIDTH_STEP))
        self._width_slider.setAccessibleName("Pen width")
        self._width_slider.setToolTip("Pen width ([ and ])")
        self._width_slider.setMinimumWidth(40)
        self._width_slider.setMaximumWidth(110)
        self._width_slider.valueChanged.connect(self._set_width)
        self._add_commands(commands)
        self.toolbar = QWidget()
        tools = [
            create_command_button(self._pen),
            create_command_button(self._eraser),
            self._width_slider,
            None,
        ]
        self._optional_tools = [
            create_command_button(action)
            for action in (self._undo, self._redo, commands[CommandId.OPEN])
        ]
        self._tool_layout = create_row_layout(
            *tools,
            *self._optional_tools,
            create_command_button(self._clear, prominent=True),
            spacing=5,
        )
        self.toolbar.setLayout(self._tool_layout)
        self.column_layout.insertWidget(0, self.toolbar)
        self.column_layout.removeItem(self.header_layout)
        self.title_label.hide()
        checkboxes = [
            create_command_checkbox(self._overlays[overlay], OVERLAYS[overlay][1])
            for overlay in Overlay
        ]
        self.footer_layout = create_row_layout(
            *checkboxes, create_command_checkbox(self._pixel_mode, "Pixels"), spacing=10
        )
        self.footer_layout.addWidget(self.caption_label, 1)
        self.column_layout.addLayout(self.footer_layout)
        self.corner_layout = self.footer_layout
        session.scene_changed.connect(self._update_controls)
        self._update_controls(session.scene)

    def add_tool(self, button: QWidget) -> None:
        """Add `button` after the pen and the eraser."""
        self._tool_layout.insertWidget(2, button)

    def add_footer_button(self, button: QWidget) -> None:
        button.setStyleSheet("padding: 1px 0")  # no taller than the checkboxes
        self.footer_layout.insertWidget(self.footer_layout.indexOf(self.caption_label) + 1, button)

    def set_compact(self, requester: str, is_compact: bool) -> None:
        """Hide the Undo, Redo and Open buttons while any `requester` needs a narrow panel."""
        self._compact_requests[requester] = is_compact
        for button in self._optional_tools:
            button.setVisible(not any(self._compact_requests.values()))

    def create_figure(self, theme: Theme) -> Figure:
        snapshot = self._session.snapshot
        return (
            create_snapshot_figure(FigureKind.CANVAS, snapshot, theme)
            if snapshot
            else super().create_figure(theme)
        )

    def _add_commands(self, commands: CommandRegistry) -> None:
        session, keys = self._session, QKeySequence.StandardKey
        self._undo = commands.add_command("Edit", "Undo", session.undo_step, keys.Undo)
        self._redo = commands.add_command("Edit", "Redo", session.redo_step, keys.Redo)
        self._clear = commands.add_command(
            "Edit", "Clear", lambda: session.replace_drawing(Drawing()), "Del", "Backspace"
        )
        commands.get_menu("Edit").addSeparator()
        self._pen = commands.add_toggle(
            "Edit", "Pen", lambda _: self._set_erasing(False), "P", id=CommandId.PEN
        )
        tip = "Erase; so do the right button and a stylus's back end"
        self._eraser = commands.add_toggle(
            "Edit", "Eraser", self._set_erasing, "E", tip=tip, id=CommandId.ERASER
        )
        self._set_erasing(False)
        for text, key, step in (("Thinner pen", "[", -3), ("Thicker pen", "]", 3)):
            commands.add_command("Edit", text, partial(self._change_pen_width, step), key)
        commands.get_menu("Edit").addSeparator()
        self._overlays = {
            overlay: commands.add_toggle(
                "View", text, partial(self._set_overlay_visible, overlay), key, tip=tip
            )
            for overlay, (text, _, key, tip) in OVERLAYS.items()
        }
        tip = "Draw on the 21 × 15 pixels of the paper's Figure 3, which are encoded exactly"
        self._pixel_mode = commands.add_toggle(
            "View", "Pixel mode", self._set_pixel_mode, "X", tip=tip
        )
        commands.get_menu("View").addSeparator()

    def _set_erasing(self, is_erasing: bool) -> None:
        self.canvas.is_erasing = is_erasing
        self._pen.setChecked(not is_erasing)
        self._eraser.setChecked(is_erasing)

    def _change_pen_width(self, step: int) -> None:
        self._width_slider.setValue(self._width_slider.value() + step)

    def _set_width(self, steps: int) -> None:
        self.canvas.pen_width = steps * PEN_WIDTH_STEP

    def _set_overlay_visible(self, overlay: Overlay, is_visible: bool) -> None:
        scene = self._session.scene
        overlays = scene.overlays | {overlay} if is_visible else scene.overlays - {overlay}
        self._session.set_scene(replace(scene, overlays=overlays))

    def _set_pixel_mode(self, is_enabled: bool) -> None:
        scene = self._session.scene
        scene = (
            scene.with_pixel_mode()
            if is_enabled
            else scene.with_encoding(self._normalized_encoding)
        )
        if scene.drawing.is_example and not scene.drawing.image:
            scene = replace(scene, drawing=create_example_drawing(scene.pixel_grid_shape))
        self._session.set_scene(scene)

    def _update_controls(self, scene: Scene) -> None:
        if not scene.pixel_grid_shape:
            self._normalized_encoding = scene.settings.encoding
        self._undo.setEnabled(self._session.history.can_undo)
        self._redo.setEnabled(self._session.history.can_redo)
        self._pixel_mode.setChecked(scene.pixel_grid_shape is not None)
        self._width_slider.setEnabled(not scene.pixel_grid_shape)
        for overlay, action in self._overlays.items():
            action.setChecked(overlay in scene.overlays)
