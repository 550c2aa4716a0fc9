"""Recomputation of a step's figure as the learner draws or moves its controls."""

from typing import cast

from PyQt6.QtCore import QObject, QTimer
from PyQt6.QtWidgets import QFileDialog, QSlider

from contourmap.core.analysis.charts import Chart
from contourmap.core.experiments.definitions import ControlValue
from contourmap.core.experiments.registry import CONTROLS, GLYPH_SET_EXHIBITS
from contourmap.core.experiments.zip_digits import get_trial
from contourmap.core.glyphs.sets import GlyphSet
from contourmap.core.io.reader import read_glyphs
from contourmap.core.io.schema import PlainData
from contourmap.core.progress import ProgressCallback
from contourmap.viewer.features.lessons.figure_panel import FigurePanel
from contourmap.viewer.model.attachments import EmbeddedAttachments
from contourmap.viewer.model.lesson import LessonStep
from contourmap.viewer.model.lesson_evaluation import compute_step_charts
from contourmap.viewer.model.tabs import FIGURE_PANEL
from contourmap.viewer.session.commands import CommandId
from contourmap.viewer.session.tasks import Policy
from contourmap.viewer.widgets.controls import LabeledSlider
from contourmap.viewer.widgets.window import HostWindow

PLAY_DURATION_MS = 4000


class FigureController(QObject):
    def __init__(self, window: HostWindow) -> None:
        super().__init__(window)
        self._session = session = window.session
        self._play_action = window.commands[CommandId.PLAY_FIGURE]
        self.panel = FigurePanel(session, self._play_action)
        self.is_unplayed = False
        """Whether the step has an animation that has not been started."""
        self.play_timer = QTimer(self)
        self.play_timer.timeout.connect(self._advance_slider)
        window.draw.add_panel(FIGURE_PANEL, self.panel)
        self._chart_queue, self._open_queue = (
            session.tasks.create_queue(Policy.LATEST),
            session.tasks.create_queue(),
        )
        self._step: LessonStep | None = None
        self._settings: dict[str, ControlValue] = {}
        self._glyphs: GlyphSet | None = None
        self._last_inputs: object = None
        self.panel.control_changed.connect(self._set_control_value)
        self.panel.open_button.clicked.connect(self._show_open_dialog)
        for signal in (session.scene_changed, session.pen_lifted):
            signal.connect(lambda *_: self._request_charts())

    def set_step(self, step: LessonStep | None) -> None:
        """Prepare the controls for `step`.

        Its first charts arrive through `show_initial_charts`.
        """
        self._step, self.is_unplayed = None, False
        self.play_timer.stop()
        self._play_action.setEnabled(False)
        self._chart_queue.discard_tasks()
        self._open_queue.discard_tasks()
        if step and step.has_figure_panel:
            self._settings, self._glyphs = dict(step.settings), None
            beside_canvas = "canvas" in (step.panels or ())
            self.panel.set_controls(step.controls, step.settings, beside_canvas=beside_canvas)
            self.panel.step_title = step.title
            self.panel.open_button.setVisible(step.figure in GLYPH_SET_EXHIBITS)
            self.panel.play_button.setVisible(bool(step.play))

    def show_initial_charts(self, step: LessonStep, charts: tuple[Chart, ...]) -> None:
        if step.has_figure_panel:
            scene = step.scene
            self._step = step
            self._last_inputs = scene.drawing, scene.settings, scene.pin, step.settings, None
            self.panel.show_charts(charts)
            self.is_unplayed = bool(step.play)
            self._play_action.setEnabled(self.is_unplayed)
            self._request_charts()

    def toggle_playback(self) -> None:
        """Run the step's slider from end to end, or stop it."""
        self.is_unplayed, slider = False, self._played_slider
        if self.play_timer.isActive():
            self.play_timer.stop()
        else:
            slider.setValue(slider.minimum())
            self.play_timer.start(PLAY_DURATION_MS // (slider.maximum() - slider.minimum()))

    @property
    def _played_slider(self) -> QSlider:
        assert self._step
        return cast(LabeledSlider, self.panel.controls[str(self._step.play)]).slider

    def _advance_slider(self) -> None:
        """Advance once the previous charts are shown, and stop if the user grabs the slider."""
        slider = self._played_slider
        if not (self._chart_queue.is_busy or slider.isSliderDown()):
            slider.setValue(slider.value() + 1)
        if slider.value() == slider.maximum() or slider.isSliderDown():
            self.play_timer.stop()

    def encode_step_keys(self) -> PlainData:
        """Return the current figure and control values as the keys of a step."""
        if not (step := self._step):
            return {}
        lists = {"charts": list(step.charts), "controls": list(step.controls)}
        changed = {name: x for name, x in self._settings.items() if x != CONTROLS[name].default}
        play = {"play": step.play} if step.play else {}
        keys: PlainData = (
            {"figure": step.figure, **lists, **play, "set": changed} if step.figure else {}
        )
        if step.image is not None:
            keys["image"] = {
                "caption": step.image_caption,
                "data": EmbeddedAttachments().add_ink(step.image),
            }
        return keys

    def open_glyph_set(self, path: str) -> None:
        def read_set(progress: ProgressCallback) -> GlyphSet:
            get_trial(
                glyphs := read_glyphs(path, progress=progress), 0
            )  # raises for an unsuitable set
            return glyphs

        def use_set(glyphs: GlyphSet) -> None:
            self._glyphs = glyphs
            self._request_charts()

        self._open_queue.submit_task(read_set, use_set, "Opening the set")

    def _show_open_dialog(self) -> None:
        if path := QFileDialog.getOpenFileName(self.panel, "Open a labelled set")[0]:
            self.open_glyph_set(path)

    def _set_control_value(self, control: str, value: ControlValue) -> None:
        self._settings[control] = value
        self._request_charts()

    def _request_charts(self) -> None:
        step, scene, glyphs = self._step, self._session.scene, self._glyphs
        settings = dict(self._settings)
        inputs = scene.drawing, scene.settings, scene.pin, settings, glyphs
        if step and inputs != self._last_inputs and not self._session.is_pen_down:
            self._last_inputs = inputs
            self._chart_queue.submit_task(
                lambda _: compute_step_charts(step, scene, settings, glyphs), self.panel.show_charts
            )
