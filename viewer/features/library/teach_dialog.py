"""The Teach dialog, which stores the drawing in the library under a label."""

import numpy as np
from PyQt6.QtCore import QRectF
from PyQt6.QtGui import QColor
from PyQt6.QtWidgets import QDialog, QDialogButtonBox, QLineEdit, QPushButton, QVBoxLayout

from contourmap.core.arrays import Ink
from contourmap.core.errors import InputError
from contourmap.core.glyphs.sets import GlyphSet
from contourmap.core.io.records import MAX_LABEL_LENGTH
from contourmap.viewer.model.label_text import quote_label
from contourmap.viewer.model.snapshot import SnapshotBuilder
from contourmap.viewer.rendering.themed_painter import ThemedPainter
from contourmap.viewer.widgets.controls import (
    PaintedWidget,
    create_label,
    create_row_layout,
)
from contourmap.viewer.widgets.window import HostWindow

PREVIEW_SIZE_PX = 72


class _InkPreview(PaintedWidget):
    ink: Ink = np.zeros((1, 1), np.uint8)
    """The drawing at the time when the dialog was opened."""

    def paint_content(self, themed: ThemedPainter, box: QRectF) -> None:
        themed.painter.fillRect(box, QColor(themed.theme.background))
        themed.draw_image(box, self.ink)


class TeachDialog(QDialog):
    def __init__(self, window: HostWindow) -> None:
        super().__init__(window)
        self.setWindowTitle("Teach")
        self._window, self._session = window, window.session

        self._preview, self._destination_label = (
            _InkPreview(window.session),
            create_label(style="caption", wrap=True),
        )
        self.label_edit = QLineEdit()
        self.label_edit.setMaxLength(MAX_LABEL_LENGTH)
        self.label_edit.setAccessibleName("Label")
        self.label_edit.setPlaceholderText("a letter, a sign or a word")
        teach_button = QPushButton("Teach")
        teach_button.setProperty("prominent", True)
        teach_button.setEnabled(False)
        self.label_edit.textChanged.connect(
            lambda text: teach_button.setEnabled(bool(text.strip()))
        )
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel, self)
        buttons.addButton(teach_button, QDialogButtonBox.ButtonRole.AcceptRole)
        buttons.accepted.connect(self.store_glyph)
        buttons.rejected.connect(self.reject)
        fields = QVBoxLayout()
        for widget in (
            create_label("What is this glyph?", "title"),
            self.label_edit,
            self._destination_label,
        ):
            fields.addWidget(widget)
        column = QVBoxLayout(self)
        column.addLayout(create_row_layout(self._preview, fields, spacing=14))
        column.addWidget(buttons)
        self.setMinimumWidth(400)

    def open_for_drawing(self) -> None:
        session = self._session
        scene, snapshot, theme = session.scene, session.snapshot, session.theme
        snapshot_key = snapshot and (snapshot.scene.drawing, snapshot.scene.pixel_grid_shape)
        is_current = snapshot and snapshot_key == (scene.drawing, scene.pixel_grid_shape)
        ink = snapshot.ink if snapshot and is_current else SnapshotBuilder().rasterize_scene(scene)
        if not ink.any() or (scene.drawing.is_dot and not scene.pixel_grid_shape):
            session.report_error(InputError("There is no shape to teach; draw a glyph first."))
            return
        self._preview.ink = ink
        self._preview.setFixedSize(theme.scale_px(PREVIEW_SIZE_PX), theme.scale_px(PREVIEW_SIZE_PX))
        self._destination_label.setText(
            f"It will be stored in your own copy of the {scene.shelf.name}."
            if scene.shelf.is_builtin
            else f"It will be stored in {quote_label(scene.shelf.name)}."
        )
        self.label_edit.selectAll()  # the last label stays, for teaching several of a kind
        self.label_edit.setFocus()
        self.open()

    def store_glyph(self) -> None:
        self.accept()
        text, session = self.label_edit.text().strip(), self._session
        glyph = GlyphSet("taught", [self._preview.ink], [text])
        try:
            session.edit_library(lambda shelf: shelf.add(glyph))
        except InputError as error:
            session.report_error(error)
            return
        name = quote_label(session.scene.shelf.name)
        self._window.show_status(f"Taught {quote_label(text)} to {name}; Undo takes it back")
