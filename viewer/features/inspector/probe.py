"""The pin's position in the normalised glyph, and the inspection there."""

from dataclasses import replace

from PyQt6.QtCore import QObject, pyqtSignal

from contourmap.core.arrays import FloatArray
from contourmap.core.contour.encoder import EncodedGlyph
from contourmap.core.contour.inspection import Inspection, Pixel, find_default_probe_pixel
from contourmap.core.glyphs.drawing import Point
from contourmap.viewer.model.pin import (
    compute_frame_to_canvas_matrix,
    find_pinned_pixel,
)
from contourmap.viewer.session.session import Session

CANVAS_CENTER = (0.5, 0.5)


class Probe(QObject):
    """Moves the scene's pin, and signals when the inspector must be repainted."""

    changed = pyqtSignal()

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.session = session
        session.inspector_parts_changed.connect(self.changed)
        self._is_pinned = False
        session.scene_changed.connect(self._emit_if_pinned)
        session.snapshot_ready.connect(self._emit_if_pinned)

    @property
    def glyph(self) -> EncodedGlyph | None:
        snapshot = self.session.snapshot
        return (
            snapshot.glyph
            if snapshot and snapshot.scene.pixel_grid_shape == self.session.scene.pixel_grid_shape
            else None
        )

    @property
    def inspection(self) -> Inspection | None:
        snapshot = self.session.snapshot
        return snapshot.inspection if snapshot and self.glyph and self.session.scene.pin else None

    def get_frame_matrix(self, glyph: EncodedGlyph) -> FloatArray:
        return compute_frame_to_canvas_matrix(self.session.scene.pixel_grid_shape, glyph)

    def set_pin(self, point: Point | None) -> None:
        if point:
            point = min(max(point[0], 0.0), 1.0), min(max(point[1], 0.0), 1.0)
        self.session.set_scene(replace(self.session.scene, pin=point))

    def pin_pixel(self, pixel: Pixel) -> None:
        if glyph := self.glyph:
            x, y, _ = (self.get_frame_matrix(glyph) @ (pixel[1] + 0.5, pixel[0] + 0.5, 1)).tolist()
            self.set_pin((x, y))

    def pin_default_pixel(self) -> None:
        if glyph := self.glyph:
            self.pin_pixel(find_default_probe_pixel(glyph.pixels, glyph.sensors))
        else:
            self.set_pin(CANVAS_CENTER)

    def move_pin(self, row_offset: int, column_offset: int) -> None:
        """Move the pin by whole pixels of the frame."""
        scene = self.session.scene
        if scene.pin and (glyph := self.glyph):
            row, column = find_pinned_pixel(scene.pin, scene.pixel_grid_shape, glyph)
            self.pin_pixel((row + row_offset, column + column_offset))

    def _emit_if_pinned(self) -> None:
        was_pinned, self._is_pinned = self._is_pinned, self.session.scene.pin is not None
        if was_pinned or self._is_pinned:
            self.changed.emit()
