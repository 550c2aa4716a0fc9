"""The side panel that shows an image beside its extracted ink, with controls to adjust it."""

from dataclasses import replace

from PyQt6.QtCore import QSignalBlocker, QSize, Qt
from PyQt6.QtWidgets import QPushButton, QSlider, QSpinBox, QVBoxLayout, QWidget

from contourmap.viewer.features.files.opener import FileOpener
from contourmap.viewer.features.files.page_views import CropView, InkView, PageImageLoader
from contourmap.viewer.session.commands import (
    CommandId,
    CommandRegistry,
    create_command_button,
    create_command_checkbox,
)
from contourmap.viewer.session.session import Session
from contourmap.viewer.widgets.controls import create_label, create_row_layout
from contourmap.viewer.widgets.panel import Panel

PANEL_WIDTH_PX = 250

THRESHOLD_STEP_COUNT = 50
"""The automatic threshold is the middle step."""


class AdjustmentPanel(Panel):
    def __init__(
        self,
        session: Session,
        commands: CommandRegistry,
        opener: FileOpener,
        page_loader: PageImageLoader,
    ) -> None:
        self.crop_view, self.ink_view = (
            CropView(session, opener, page_loader),
            InkView(session, opener),
        )
        views = QWidget()
        column = QVBoxLayout(views)
        column.setContentsMargins(0, 0, 0, 0)
        column.addWidget(self.crop_view, 1)
        column.addWidget(create_label("What was taken as ink", "caption"))
        column.addWidget(self.ink_view, 1)
        super().__init__("Picture", "", views, hint="drag to crop")
        self._opener = opener
        self._gesture = object()
        self.threshold = QSlider(Qt.Orientation.Horizontal)
        self.threshold.setAccessibleName("Faintest mark that counts as ink")
        self.threshold.setToolTip("How strong a mark must be to count as ink")
        self.threshold.setRange(1, THRESHOLD_STEP_COUNT - 1)
        self.threshold.setPageStep(THRESHOLD_STEP_COUNT // 10)
        self.threshold.sliderPressed.connect(self._begin_gesture)
        self.threshold.valueChanged.connect(self._set_threshold)
        more, less = create_label("more ink", "caption"), create_label("less", "caption")
        self.column_layout.addLayout(create_row_layout(more, self.threshold, less))
        self.rotation = QSpinBox()
        self.rotation.setAccessibleName("Rotation")
        self.rotation.setToolTip("Rotation in degrees, counter-clockwise")
        self.rotation.setRange(-180, 180)
        self.rotation.setWrapping(True)
        self.rotation.setSuffix("°")
        self.rotation.setKeyboardTracking(False)
        self.rotation.valueChanged.connect(self._set_rotation)
        rotate_button = create_command_button(commands[CommandId.ROTATE_IMAGE], "Rotate")
        self.column_layout.addLayout(
            create_row_layout(create_label("Rotation"), self.rotation, None, rotate_button)
        )
        for command_id, text in (
            (CommandId.TRANSPOSE_IMAGE, "Transpose"),
            (CommandId.INVERT_IMAGE, "Invert"),
            (CommandId.SPLIT_IMAGE, "Split into characters"),
            (CommandId.SHOW_INTENSITIES, "Map it as it is"),
        ):
            self.column_layout.addWidget(create_command_checkbox(commands[command_id], text))
        done_button = QPushButton("Done")
        done_button.clicked.connect(commands[CommandId.ADJUST_IMAGE].trigger)
        self.column_layout.addLayout(
            create_row_layout(
                create_command_button(commands[CommandId.RESET_IMAGE], "Reset"),
                None,
                done_button,
            )
        )
        opener.selection_changed.connect(self._update_controls)
        self._update_controls()

    def sizeHint(self) -> QSize:
        """The panel can shrink, so that the window fits a small screen."""
        return QSize(PANEL_WIDTH_PX, 0)

    def _begin_gesture(self) -> None:
        self._gesture = object()

    def _set_threshold(self, steps: int) -> None:
        if source := self._opener.source:
            adjust = replace(source.adjustment, threshold=steps / THRESHOLD_STEP_COUNT)
            self._opener.apply_adjustment(replace(source, adjustment=adjust), self._gesture)

    def _set_rotation(self, degrees: int) -> None:
        if source := self._opener.source:
            adjustment = replace(source.adjustment, rotation=degrees)
            self._opener.apply_adjustment(replace(source, adjustment=adjustment), self.rotation)

    def _update_controls(self) -> None:
        if source := self._opener.source:
            with QSignalBlocker(self.threshold), QSignalBlocker(self.rotation):
                self.rotation.setValue(round(source.adjustment.rotation))
                self.threshold.setValue(
                    round((source.adjustment.threshold or 0.5) * THRESHOLD_STEP_COUNT)
                )
