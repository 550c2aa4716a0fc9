"""The settings controls: the method and library in the header, and the drawer with the rest."""

from dataclasses import replace
from functools import partial
from typing import Any

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QCheckBox, QScrollArea, QSizePolicy, QVBoxLayout, QWidget

from contourmap.core.recognition.builtin import BUILTIN_LIBRARY_NAMES
from contourmap.core.recognition.shelf import Shelf
from contourmap.core.settings import (
    ENCODING_LIMITS,
    PAPER_SETTINGS,
    PRESETS,
    FeatureStage,
    Framing,
    Model,
    Settings,
)
from contourmap.viewer.model.scene import Scene
from contourmap.viewer.model.setting_labels import (
    FRAMING_LABELS,
    MODEL_LABELS,
    NUMERIC_SETTINGS,
    PRESET_LABELS,
    RECOGNITION_LABELS,
)
from contourmap.viewer.model.theme import Theme
from contourmap.viewer.session.commands import CommandRegistry, create_command_button
from contourmap.viewer.session.session import Session
from contourmap.viewer.widgets.controls import (
    LabeledSlider,
    ValueComboBox,
    create_label,
    create_row_layout,
)
from contourmap.viewer.widgets.panel import Panel

DRAWER_WIDTH_PX = 250

METHODS = {
    PAPER_SETTINGS: (
        "Paper",
        "Shift+P",
        "Kanerva's method: 7 × 5 samples of 3 trits, and the label of the nearest stored code",
    ),
    Settings(): (
        "Tuned",
        "Shift+T",
        "The default method: 16 × 16 samples of 4 trits, and the label of the strongest module",
    ),
}
"""The name, shortcut and tooltip of each method."""


class QuickSettings(QWidget):
    """The switch between the paper's method and the tuned one, and the library."""

    def __init__(self, session: Session, commands: CommandRegistry) -> None:
        super().__init__()
        self._session = session
        self.method_actions = {
            settings: commands.add_toggle(
                "Code", f"{name} method", partial(self._select_method, settings), key, tip=tip
            )
            for settings, (name, key, tip) in METHODS.items()
        }
        buttons = [
            create_command_button(action, METHODS[settings][0])
            for settings, action in self.method_actions.items()
        ]
        for button in buttons:
            button.setObjectName("segment")
        self.method_label = create_label("Method")
        self.library_combo: ValueComboBox[Shelf] = ValueComboBox(
            "Library", [], session.select_library
        )
        self.library_combo.setMaximumWidth(200)
        self.setLayout(
            create_row_layout(
                self.method_label,
                create_row_layout(*buttons, spacing=1),
                create_label("  Compare with"),
                self.library_combo,
            )
        )
        commands.get_menu("Code").addSeparator()
        for name in BUILTIN_LIBRARY_NAMES:
            commands.add_command(
                "Library", name.capitalize(), partial(session.select_library, Shelf(name))
            )
        commands.get_menu("Library").addSeparator()
        self._displayed_state: object = None
        session.scene_changed.connect(self._update_controls)
        self._update_controls(session.scene)

    def _select_method(self, settings: Settings, _is_checked: bool) -> None:
        self._session.set_scene(replace(self._session.scene, settings=settings))
        self.method_actions[settings].setChecked(True)

    def _update_controls(self, scene: Scene) -> None:
        user_shelves = list(self._session.libraries)
        if self._displayed_state == (scene.settings, scene.shelf, user_shelves):
            return
        self._displayed_state = scene.settings, scene.shelf, user_shelves
        for settings, action in self.method_actions.items():
            action.setChecked(settings == scene.settings)
        self.method_label.setText("Method" if scene.settings in METHODS else "Custom method")
        builtin_shelves = [Shelf(name) for name in BUILTIN_LIBRARY_NAMES]
        if scene.shelf not in builtin_shelves + user_shelves:
            user_shelves = [*user_shelves, scene.shelf]  # a lesson's
        names = [shelf.name.capitalize() for shelf in builtin_shelves] + [
            shelf.name for shelf in user_shelves
        ]
        self.library_combo.set_options(zip(names, builtin_shelves + user_shelves, strict=True))
        self.library_combo.set_value(scene.shelf)


class SettingsPanel(Panel):
    is_exportable = False

    def __init__(self, session: Session, commands: CommandRegistry) -> None:
        scroll, body = QScrollArea(), QWidget()
        super().__init__("Settings", "", scroll)
        self._session = session
        self.sliders: dict[str, LabeledSlider] = {}
        for name, (title, step, tip) in NUMERIC_SETTINGS.items():
            self.sliders[name] = LabeledSlider(
                title, ENCODING_LIMITS[name], step, partial(self._set_numeric_field, name)
            )
            self.sliders[name].setToolTip(tip)
        self.preset_combo: ValueComboBox[str | None] = ValueComboBox(
            "Preset", [], self._select_preset
        )
        self.model = ValueComboBox(
            "Encoder", _to_options(MODEL_LABELS), partial(self._set_encoding_field, "model")
        )
        self.framing = ValueComboBox(
            "Framing", _to_options(FRAMING_LABELS), partial(self._set_encoding_field, "framing")
        )
        self.recognition = ValueComboBox(
            "Classifier",
            _to_options(RECOGNITION_LABELS),
            partial(self._set_settings_field, "recognition"),
        )
        self.features = ValueComboBox(
            "Features",
            [(stage.caption, stage) for stage in FeatureStage],
            partial(self._set_settings_field, "features"),
        )
        self.features.setToolTip(
            "<p>What the modules compare. “By library” is receptive fields for a built-in "
            "library, and the learnt network for your own.</p>"
        )
        self.positive_only = QCheckBox("Positive examples only")
        self.positive_only.setToolTip(
            "<p>Train each module on its own label alone, as in the Chorus paper. Otherwise it "
            "also learns to give 0 for the other labels.</p>"
        )
        self.positive_only.clicked.connect(partial(self._set_settings_field, "positive_only"))
        self.irregular = QCheckBox("Random sensor placement")
        self.greys = QCheckBox("Keep greys")
        self.readings = QCheckBox("Try other readings")
        self.readings.setToolTip("Look for the figure in dotted, striped and hollow glyphs")
        self.irregular.clicked.connect(partial(self._set_encoding_field, "irregular"))
        self.greys.clicked.connect(partial(self._set_encoding_field, "greys"))
        self.readings.clicked.connect(partial(self._set_settings_field, "readings"))
        for combo in (self.preset_combo, self.model, self.framing, self.features, self.recognition):
            combo.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self._create_layout(body)
        body.setObjectName("plain")
        scroll.setProperty("plain", True)
        scroll.setWidget(body)
        scroll.setWidgetResizable(True)
        scroll.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        for index, name in enumerate(PRESETS, 1):
            commands.add_command(
                "Code", PRESET_LABELS[name], partial(self._select_preset, name), str(index)
            )
        commands.get_menu("Code").addSeparator()
        session.scene_changed.connect(self._update_controls)
        session.theme_changed.connect(self._update_width)
        self._displayed_settings: Settings | None = None
        self._update_controls(session.scene)
        self._update_width(session.theme)

    def _update_width(self, theme: Theme) -> None:
        self.setFixedWidth(theme.scale_px(DRAWER_WIDTH_PX))

    def _create_layout(self, body: QWidget) -> None:
        column, sliders = QVBoxLayout(body), self.sliders
        column.setContentsMargins(0, 0, 2, 0)
        column.setSpacing(4)
        for title, items in (
            ("Normalise", [create_row_layout(self.framing), create_row_layout(self.greys)]),
            (
                "Field",
                [
                    create_row_layout(self.model),
                    create_row_layout(sliders["power"], sliders["offset"], spacing=12),
                    create_row_layout(sliders["fading"]),
                ],
            ),
            (
                "Samples",
                [
                    create_row_layout(self.preset_combo),
                    create_row_layout(sliders["rows"], sliders["columns"], spacing=12),
                    create_row_layout(sliders["sensors"], sliders["threshold"], spacing=12),
                    create_row_layout(self.irregular),
                ],
            ),
            ("Features", [create_row_layout(self.features)]),
            (
                "Classifier",
                [
                    create_row_layout(self.recognition),
                    create_row_layout(self.positive_only),
                    create_row_layout(self.readings),
                ],
            ),
        ):
            column.addSpacing(3)
            column.addWidget(create_label(title, "caption"))
            for item in items:
                column.addLayout(item)
        column.addStretch()

    def _select_preset(self, name: str | None) -> None:
        if name:
            self._session.set_scene(self._session.scene.with_preset(name))

    def _set_numeric_field(self, name: str, value: float) -> None:
        self._set_encoding_field(
            name, round(value) if NUMERIC_SETTINGS[name].step == 1 else float(value)
        )

    def _set_encoding_field(self, name: str, value: Any) -> None:
        self._set_settings_field(
            "encoding", replace(self._session.scene.settings.encoding, **{name: value})
        )

    def _set_settings_field(self, name: str, value: Any) -> None:
        self._apply_settings(replace(self._session.scene.settings, **{name: value}))

    def _apply_settings(self, settings: Settings) -> None:
        self._session.set_scene(replace(self._session.scene, settings=settings))

    def _update_controls(self, scene: Scene) -> None:
        if scene.settings == self._displayed_settings:
            return
        self._displayed_settings, encoding = scene.settings, scene.settings.encoding
        for name, slider in self.sliders.items():
            slider.set_value(getattr(encoding, name))
            slider.setEnabled(encoding.model is not Model.BITMAP)
        for name in ("power", "offset"):
            self.sliders[name].setEnabled(encoding.model is Model.GRAVITY)
        # Tested at the maximum, or the slider would disable itself at 0.
        fully_faded = replace(encoding, fading=ENCODING_LIMITS["fading"][1])
        self.sliders["fading"].setEnabled(fully_faded.effective_fading > 0)
        self.sliders["threshold"].setEnabled(encoding.model.is_oriented)
        presets: list[tuple[str, str | None]] = [(PRESET_LABELS[name], name) for name in PRESETS]
        self.preset_combo.set_options(
            presets if scene.preset_name else [*presets, ("Custom", None)]
        )
        self.preset_combo.set_value(scene.preset_name)
        self.model.set_value(encoding.model)
        self.framing.set_value(Framing.SHARED if scene.pixel_grid_shape else encoding.framing)
        self.framing.setEnabled(not scene.pixel_grid_shape)
        self.recognition.set_value(scene.settings.recognition)
        self.features.set_value(
            scene.settings.features if encoding.model.is_oriented else FeatureStage.TRITS
        )
        self.features.setEnabled(encoding.model.is_oriented)
        self.positive_only.setChecked(scene.settings.positive_only)
        self.irregular.setChecked(encoding.irregular)
        self.greys.setChecked(encoding.greys)
        self.readings.setChecked(scene.settings.readings)


def _to_options(names: dict[Any, str]) -> list[tuple[str, Any]]:
    return [(text, value) for value, text in names.items()]
