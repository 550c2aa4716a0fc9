"""The commands for an opened image. Its strip and its side panel are created on first use."""

import math
from dataclasses import replace
from functools import cached_property

from PyQt6.QtCore import QObject
from PyQt6.QtGui import QGuiApplication

from contourmap.core.glyphs.drawing import Drawing
from contourmap.viewer.features.files.opener import FileOpener
from contourmap.viewer.model.drawn_text import DrawnText
from contourmap.viewer.model.imported_images import ImageSource
from contourmap.viewer.model.tabs import Tab
from contourmap.viewer.session.commands import CommandId
from contourmap.viewer.widgets.window import HostWindow
lazy from contourmap.viewer.features.files.adjustment_panel import AdjustmentPanel
lazy from contourmap.viewer.features.files.glyph_strip import GlyphStrip
lazy from contourmap.viewer.features.files.page_views import PageImageLoader

MENU = "Edit/Picture"


class ImageCommands(QObject):
    def __init__(self, window: HostWindow, opener: FileOpener) -> None:
        super().__init__(window)
        self._window, self._opener = window, opener
        add, add_toggle = window.commands.add_command, window.commands.add_toggle
        tip = "See what was taken as ink, and crop, invert or adjust it"
        self._adjust_action = add_toggle(
            MENU,
            "Adjust the picture",
            self._set_panel_visible,
            "A",
            tip=tip,
            id=CommandId.ADJUST_IMAGE,
        )
        tip = "Swap ink and background"
        self._invert_action = add_toggle(
            MENU, "Invert the picture", self._set_invert, tip=tip, id=CommandId.INVERT_IMAGE
        )
        tip = "Segment the picture or drawing into characters, or keep it as one glyph"
        self._split_action = add_toggle(
            MENU, "Split into characters", self._set_split, tip=tip, id=CommandId.SPLIT_IMAGE
        )
        tip = "Show the picture and the contours of its intensities. The code is still of its ink."
        self._intensities_action = add_toggle(
            MENU,
            "Map the picture as it is",
            self._set_shows_intensities,
            tip=tip,
            id=CommandId.SHOW_INTENSITIES,
        )
        self._transpose_action = add_toggle(
            MENU,
            "Transpose the picture",
            self._set_transpose,
            tip="Swap rows and columns",
            id=CommandId.TRANSPOSE_IMAGE,
        )
        self._image_actions = [
            self._adjust_action,
            self._invert_action,
            self._intensities_action,
            self._transpose_action,
            add(
                MENU,
                "Rotate the picture left",
                lambda: self._rotate_image(90),
                tip="Rotate 90° counter-clockwise",
                id=CommandId.ROTATE_IMAGE,
            ),
            add(MENU, "Rotate the picture right", lambda: self._rotate_image(-90)),
            add(
                MENU,
                "Reset the picture",
                self._reset_adjustment,
                tip="Restore the automatic settings",
                id=CommandId.RESET_IMAGE,
            ),
            add(
                MENU,
                "Close the picture",
                opener.close_batch,
                tip="The canvas keeps its glyph",
                id=CommandId.CLOSE_IMAGE,
            ),
        ]
        self._text_actions = [
            add(MENU, "Previous glyph", lambda: self._step_selection(-1), ","),
            add(MENU, "Next glyph", lambda: self._step_selection(1), "."),
            add(
                MENU,
                "Copy the text",
                self._copy_text,
                tip="Copy the predicted labels in reading order",
                id=CommandId.COPY_TEXT,
            ),
        ]
        window.session.snapshot_ready.connect(self._update_actions)
        window.commands[CommandId.SETTINGS].triggered.connect(self._hide_panel)
        window.session.step_requested.connect(self._step_selection)
        opener.batch_opened.connect(self._on_batch_opened)
        opener.selection_changed.connect(self._update_actions)
        self._update_actions()

    @cached_property
    def page_loader(self) -> PageImageLoader:

        return PageImageLoader(self._window.session, self._opener)

    @cached_property
    def strip(self) -> GlyphStrip:

        window = self._window
        strip = GlyphStrip(window.session, window.commands, self._opener, self.page_loader)
        window.draw.canvas_panel.column_layout.addWidget(strip)
        return strip

    @cached_property
    def adjustment_panel(self) -> AdjustmentPanel:

        window = self._window
        panel = AdjustmentPanel(window.session, window.commands, self._opener, self.page_loader)
        window.body.insertWidget(0, panel)
        window.tab_stack.currentChanged.connect(self._hide_panel)
        return panel

    def _on_batch_opened(self) -> None:
        self._window.show_tab(Tab.DRAW)
        self.strip.update_content()
        if (glyph := self._opener.glyph) and not glyph.page_ink.any():
            self._set_panel_visible(True)

    @property
    def _drawn_text(self) -> DrawnText | None:
        snapshot = self._window.session.snapshot
        return snapshot.drawn_text if snapshot else None

    def _step_selection(self, step: int) -> None:
        session = self._window.session
        if not self._window.draw.isVisible() or session.has_temporary_scene:
            return
        if drawn := self._drawn_text:
            drawing = session.scene.drawing
            index = drawing.character_index  # the snapshot lags behind repeated steps
            index = (drawn.selected_index if index is None else index) + step
            self._set_drawing(
                replace(drawing, character_index=max(0, min(index, len(drawn.characters) - 1)))
            )
        else:
            self._opener.select_glyph(self._opener.glyph_index + step)

    def _set_drawing(self, drawing: Drawing, *, undoable: bool = False) -> None:
        session = self._window.session
        scene = replace(session.scene, drawing=drawing, selected_label=None)
        session.set_scene(scene, undoable=undoable)

    def _update_actions(self) -> None:
        glyph, source = self._opener.glyph, self._opener.source
        drawing, has_drawn_text = self._window.session.scene.drawing, self._drawn_text is not None
        for action in self._image_actions:
            action.setEnabled(glyph is not None)
        for action in self._text_actions:
            action.setEnabled(glyph is not None or has_drawn_text)
        has_strokes = not drawing.image and len(drawing.strokes) > 1
        self._split_action.setEnabled(glyph is not None or has_strokes)
        self._split_action.setChecked(glyph.segment is not None if glyph else has_drawn_text)
        if source:
            self._invert_action.setChecked(source.adjustment.invert)
            self._transpose_action.setChecked(source.adjustment.transpose)
            self._intensities_action.setChecked(source.shows_intensities)
        else:
            self._hide_panel()

    def _set_panel_visible(self, is_checked: bool) -> None:
        if is_checked:
            self._window.show_tab(Tab.DRAW)
            self._window.close_settings()
        self._adjust_action.setChecked(is_checked)
        self.adjustment_panel.setVisible(is_checked)

    def _hide_panel(self) -> None:
        if self._adjust_action.isChecked():
            self._set_panel_visible(False)

    def _set_invert(self, is_checked: bool) -> None:
        if source := self._opener.source:
            self._opener.apply_adjustment(
                replace(source, adjustment=replace(source.adjustment, invert=is_checked))
            )

    def _set_split(self, is_checked: bool) -> None:
        if source := self._opener.source:
            self._opener.apply_adjustment(
                replace(source, split=is_checked, shows_intensities=False)
            )
        else:
            drawing = self._window.session.scene.drawing
            self._set_drawing(replace(drawing, split=is_checked), undoable=True)

    def _set_transpose(self, is_checked: bool) -> None:
        if source := self._opener.source:
            adjustment = replace(source.adjustment, transpose=is_checked)
            self._opener.apply_adjustment(replace(source, adjustment=adjustment))

    def _rotate_image(self, degrees: float) -> None:
        if source := self._opener.source:
            rotation = math.remainder(source.adjustment.rotation + degrees, 360)
            adjustment = replace(source.adjustment, rotation=rotation)
            self._opener.apply_adjustment(replace(source, adjustment=adjustment))

    def _set_shows_intensities(self, is_checked: bool) -> None:
        if source := self._opener.source:
            self._opener.apply_adjustment(replace(source, shows_intensities=is_checked))

    def _reset_adjustment(self) -> None:
        if source := self._opener.source:
            self._opener.apply_adjustment(ImageSource(source.name, source.file))

    def _copy_text(self) -> None:
        if clipboard := QGuiApplication.clipboard():
            clipboard.setText(self._drawn_text.text if self._drawn_text else self.strip.text)
