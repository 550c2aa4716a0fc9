"""The combo box that names the reading in use, and can force another."""

from dataclasses import replace
from functools import partial

from contourmap.core.preprocessing.modes import PreprocessingMode
from contourmap.viewer.session.commands import CommandRegistry
from contourmap.viewer.session.session import Session
from contourmap.viewer.widgets.controls import ValueComboBox

TOOLTIP = (
    "<p>The <b>figure</b> is the shape that is encoded. It is the ink as drawn, unless another "
    "reading of a dotted, striped or hollow glyph fits better. Choose a reading to force it.</p>"
)


class ReadingComboBox(ValueComboBox[PreprocessingMode | None]):
    def __init__(self, session: Session, commands: CommandRegistry) -> None:
        super().__init__("Reading", [], self._force_reading)
        self._session = session
        self._displayed_state: object = None
        self.setToolTip(TOOLTIP)
        self.setMinimumWidth(60)
        for reading in (None, *PreprocessingMode):
            text = reading.caption.capitalize() if reading else "Automatic"
            commands.add_command("Code/Reading", text, partial(self._force_reading, reading))
        session.snapshot_ready.connect(self._update_options)
        self._update_options()

    def _force_reading(self, reading: PreprocessingMode | None) -> None:
        self._session.set_scene(replace(self._session.scene, reading=reading))

    def _update_options(self) -> None:
        snapshot, scene = self._session.snapshot, self._session.scene
        analysis = snapshot.analysis if snapshot and not scene.reading else None
        text = f"Figure: {analysis.mode.caption}" if analysis else "Figure: automatic"
        state = text, scene.reading, scene.pixel_grid_shape
        if state != self._displayed_state:
            self._displayed_state = state
            forced = [(mode.caption.capitalize(), mode) for mode in PreprocessingMode]
            self.set_options([(text, None), *forced])
            self.set_value(scene.reading)
            self.setEnabled(not scene.pixel_grid_shape)
