"""The inspector's commands and its pin."""

from functools import partial

from PyQt6.QtCore import Qt

from contourmap.core.glyphs.drawing import Drawing
from contourmap.viewer.features.inspector.pin_overlay import ARROW_KEY_OFFSETS, PinOverlay
from contourmap.viewer.features.inspector.probe import Probe
from contourmap.viewer.model.tabs import Tab
from contourmap.viewer.session.commands import CommandId, create_command_button
from contourmap.viewer.widgets.window import HostWindow
lazy from contourmap.viewer.features.inspector.panel import InspectorPanel

TOOLTIP = "Pin a point to see how its orientation is found; so does a middle click or Ctrl+click"


class InspectorController:
    """While there is a pin, it is the canvas's tool until the pen or the eraser is selected."""

    def __init__(self, window: HostWindow) -> None:
        self._window, commands = window, window.commands
        self._canvas = window.draw.canvas_panel.canvas
        self._probe = probe = Probe(window.session)
        self._pin = PinOverlay(self._canvas, probe)
        self._is_pinned = False
        self._inspect_action = commands.add_toggle(
            "View", "Inspect a point", self._set_inspecting, "I", tip=TOOLTIP
        )
        self._move_actions = [
            commands.add_command(
                "View/Move the pin",
                f"Pin {key.lower()}",
                partial(probe.move_pin, *step),
                f"Shift+{key}",
            )
            for key, step in ARROW_KEY_OFFSETS.items()
        ]
        for tool in (CommandId.PEN, CommandId.ERASER):
            commands[tool].triggered.connect(lambda: self._set_pin_tool(False))
        window.draw.canvas_panel.add_tool(create_command_button(self._inspect_action, "Inspect"))
        window.draw.add_panel_factory("inspector", lambda: InspectorPanel(probe))
        window.session.scene_changed.connect(lambda: self._update_actions())
        self._update_actions()

    def _set_inspecting(self, is_inspecting: bool) -> None:
        if is_inspecting:
            self._window.show_tab(Tab.DRAW)
            self._probe.pin_default_pixel()
            self._pin.setFocus()
        else:
            self._probe.set_pin(None)

    def _update_actions(self) -> None:
        scene = self._window.session.scene
        was_pinned, self._is_pinned = self._is_pinned, scene.pin is not None
        self._inspect_action.setChecked(self._is_pinned)
        for action in self._move_actions:
            action.setEnabled(self._is_pinned)
        is_tool = (
            self._is_pinned and (self._pin.is_tool or not was_pinned) and scene.drawing != Drawing()
        )
        if is_tool != self._pin.is_tool:
            self._set_pin_tool(is_tool)

    def _set_pin_tool(self, is_tool: bool) -> None:
        commands, erasing = self._window.commands, self._canvas.is_erasing
        self._pin.is_tool = is_tool
        commands[CommandId.PEN].setChecked(not is_tool and not erasing)
        commands[CommandId.ERASER].setChecked(not is_tool and erasing)
        shapes = Qt.CursorShape
        self._canvas.setCursor(shapes.PointingHandCursor if is_tool else shapes.CrossCursor)
