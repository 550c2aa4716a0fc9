"""The Disguises panel: which methods still recognise a glyph as each perturbation grows."""

from dataclasses import dataclass

from PyQt6.QtCore import QPointF, QRectF, Qt, pyqtSignal
from PyQt6.QtGui import QColor, QMouseEvent, QPainter, QShowEvent
from PyQt6.QtWidgets import QPushButton

from contourmap.core.analysis.robustness import (
    STRENGTH_STEP_COUNT,
    RobustnessResult,
    RobustnessTrial,
    measure_robustness,
)
from contourmap.core.glyphs.drawing import LoadedImage
from contourmap.core.glyphs.perturbations import Perturbation
from contourmap.core.settings import Framing
from contourmap.viewer.features.explore.gallery_state import GalleryState
from contourmap.viewer.features.explore.model import ExploreModel
from contourmap.viewer.model.theme import Theme
from contourmap.viewer.rendering.figure import PaintFunction
from contourmap.viewer.rendering.images import ink_to_qimage
from contourmap.viewer.rendering.pairs import shorten_label
from contourmap.viewer.rendering.primitives import fit_rect, get_pen
from contourmap.viewer.rendering.text import (
    ALIGN_CENTER,
    ALIGN_RIGHT,
    draw_paragraph,
    draw_text,
    measure_text_width,
)
from contourmap.viewer.rendering.themed_painter import ThemedPainter
from contourmap.viewer.session.session import Session
from contourmap.viewer.widgets.controls import (
    LabeledSlider,
    PaintedWidget,
    ValueComboBox,
    create_row_layout,
)
from contourmap.viewer.widgets.panel import Panel

PERTURBATIONS = list(Perturbation)

TOOLTIP = """Each strip runs from no disguise to the strongest, and is filled while the glyph is
still recognised. The contour map, the bitmap and the skeleton's strokes each choose between the
bare glyph and one normal glyph of every other label. The library uses all its glyphs and readings.
"""


class _RobustnessView(PaintedWidget):
    clicked = pyqtSignal(QPointF)
    """Also emitted during a drag."""

    def __init__(self, session: Session, paint: PaintFunction) -> None:
        super().__init__(session)
        self._paint_function = paint

    def paint_content(self, themed: ThemedPainter, box: QRectF) -> None:
        self._paint_function(themed.painter, box)

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        if event:
            self.clicked.emit(event.position())

    def mouseMoveEvent(self, event: QMouseEvent | None) -> None:
        self.mousePressEvent(event)


class RobustnessPanel(Panel):
    open_requested = pyqtSignal(LoadedImage)

    def __init__(self, model: ExploreModel, state: GalleryState) -> None:
        self.view = _RobustnessView(model.session, self._paint_result)
        subjects = [("This glyph", False), ("My drawing", True)]
        self.subject_combo = ValueComboBox(
            "Glyph to disguise", subjects, lambda _: self._request_result()
        )
        caption = "filled while still recognised"
        super().__init__("Disguises", caption, self.view, self.subject_combo, tooltip=TOOLTIP)
        self._model, self._state, self._queue = (
            model,
            state,
            model.session.tasks.create_queue(),
        )
        self.result: RobustnessResult | None = None
        self._subject: tuple[object, ...] = ()
        self._message = ""
        names = [(item.value.capitalize(), item) for item in PERTURBATIONS]
        self.perturbation_combo = ValueComboBox("Disguise", names, lambda _: self.view.update())
        self.strength_slider = LabeledSlider(
            "Strength", (0, 1), 1 / STRENGTH_STEP_COUNT, lambda _: self.view.update()
        )
        self.strength_slider.set_value(0.5)
        to_draw = QPushButton("Open in Draw")
        to_draw.clicked.connect(self._open_trial)
        controls = create_row_layout(
            self.perturbation_combo, self.strength_slider, to_draw, spacing=12
        )
        controls.setStretchFactor(self.strength_slider, 1)
        self.column_layout.addLayout(controls)
        self.view.clicked.connect(self._select_trial_at)
        session = model.session
        for signal in (
            state.selection_changed,
            session.scene_changed,
            session.snapshot_ready,
            session.recognizer_ready,
        ):
            signal.connect(self._request_result)

    @property
    def trial(self) -> RobustnessTrial | None:
        step = round(self.strength_slider.value * STRENGTH_STEP_COUNT)
        return self.result.trials[self.perturbation_combo.value][step] if self.result else None

    def showEvent(self, event: QShowEvent | None) -> None:
        self._request_result()

    def _request_result(self) -> None:
        if not self.isVisible():
            return
        collection, index = self._model.collection, self._state.current_index
        session, ink, label = self._model.session, None, None
        if self.subject_combo.value:
            ink = self._state.drawing
        elif index is not None:
            ink, label = collection.glyphs.inks[index], collection.get_label(index)
        subject = session.cached_recognizer, label, ink is not None and ink.tobytes()
        if subject == self._subject:
            return
        self._subject = subject
        self._queue.discard_tasks()
        if ink is None or not ink.any():
            self._show_result(None, "Choose or draw a glyph to disguise.")
            return
        self._show_result(None, "Trying on the disguises…")
        if session.cached_recognizer:
            recognizer, image = session.cached_recognizer.recognizer, LoadedImage("", ink)
            is_shared = recognizer.settings.encoding.framing is Framing.SHARED
            square_ink = image.stretched_ink if is_shared else image.centered_ink
            self._queue.submit_task(
                lambda progress: measure_robustness(
                    square_ink, label, recognizer, progress=progress
                ),
                self._show_result,
                "Trying on disguises",
                lambda: self._show_result(None, "Stopped. Choose another glyph to try again."),
            )

    def _show_result(self, result: RobustnessResult | None, message: str = "") -> None:
        self.result, self._message = result, message
        self.view.update()

    def _open_trial(self) -> None:
        if self.result and (trial := self.trial) and trial.ink.any():
            self.open_requested.emit(
                LoadedImage(f"{self.result.label}, {self.perturbation_combo.value}", trial.ink)
            )

    def _select_trial_at(self, point: QPointF) -> None:
        if not self.result:
            return
        layout = RobustnessLayout.from_rect(
            QRectF(self.view.rect()), self.result, self._model.session.theme
        )
        for row, perturbation in enumerate(PERTURBATIONS):
            for classifier_index in range(layout.classifier_count):
                if (strip := layout.get_strip_rect(row, classifier_index)).contains(point):
                    step = int(
                        (point.x() - strip.left()) / strip.width() * (STRENGTH_STEP_COUNT + 1)
                    )
                    self.perturbation_combo.set_value(perturbation)
                    self.strength_slider.set_value(
                        min(step, STRENGTH_STEP_COUNT) / STRENGTH_STEP_COUNT
                    )
                    self.view.update()

    def _paint_result(self, painter: QPainter, box: QRectF) -> None:
        theme = self._model.session.theme
        if self.result:
            step = round(self.strength_slider.value * STRENGTH_STEP_COUNT)
            paint_robustness(painter, box, self.result, self.perturbation_combo.value, step, theme)
        else:
            draw_paragraph(painter, box, self._message, theme.muted, theme.scale_px(13))


@dataclass(frozen=True)
class RobustnessLayout:
    image: QRectF
    plot: QRectF
    gap: int
    classifier_count: int

    @classmethod
    def from_rect(cls, box: QRectF, result: RobustnessResult, theme: Theme) -> RobustnessLayout:
        side = min(box.width() / 4, box.height())
        image = QRectF(box.left(), box.center().y() - side / 2, side, side)
        plot = box.adjusted(side + theme.scale_px(68), theme.scale_px(36), 0, -theme.scale_px(14))
        return cls(image, plot, theme.scale_px(9), len(result.classifier_names))

    def get_strip_rect(self, row: int, classifier_index: int) -> QRectF:
        plot = self.plot
        width, height = (
            (plot.width() + self.gap) / self.classifier_count,
            plot.height() / len(PERTURBATIONS),
        )
        left, top = plot.left() + classifier_index * width, plot.top() + row * height
        return QRectF(left, top, width - self.gap, height)


def paint_robustness(
    painter: QPainter,
    box: QRectF,
    result: RobustnessResult,
    selected: Perturbation,
    step: int,
    theme: Theme,
) -> None:
    layout, trial, size = (
        RobustnessLayout.from_rect(box, result, theme),
        result.trials[selected][step],
        theme.scale_px(11),
    )
    painter.setPen(get_pen(theme.border))
    painter.setBrush(QColor(theme.background))
    painter.drawRoundedRect(layout.image.adjusted(0.5, 0.5, -0.5, -0.5), 6, 6)
    painter.drawImage(
        fit_rect(layout.image, *trial.ink.shape[::-1]), ink_to_qimage(trial.ink, theme.ink)
    )
    for classifier_index, (name, answer) in enumerate(
        zip(result.classifier_names, trial.predicted_labels, strict=True)
    ):
        strip, is_correct = layout.get_strip_rect(0, classifier_index), answer == result.label
        line = QRectF(
            strip.left() - layout.gap / 2, box.top(), strip.width() + layout.gap, size + 4
        )
        font_px = min(size, int(size * line.width() / measure_text_width("Contour map ", size)))
        draw_text(painter, line, name.capitalize(), theme.text, font_px, ALIGN_CENTER)
        text = (
            f"{'✓' if is_correct else '✗'} {'blank' if answer is None else shorten_label(answer)}"
        )
        color = theme.accent if is_correct else theme.warning
        draw_text(
            painter,
            line.translated(0, size + 6),
            text,
            color,
            theme.scale_px(13),
            ALIGN_CENTER,
            bold=True,
        )
        scale = QRectF(
            strip.left() + 1, layout.plot.bottom(), strip.width() - 2, theme.scale_px(14)
        )
        draw_text(painter, scale, "0", theme.muted, theme.scale_px(10))
        draw_text(painter, scale, "1", theme.muted, theme.scale_px(10), ALIGN_RIGHT)
    below = QRectF(box.left(), layout.plot.bottom(), 0, theme.scale_px(14))
    below.setRight(layout.plot.left() - theme.scale_px(6))
    draw_text(painter, below, "strength:", theme.muted, theme.scale_px(10), ALIGN_RIGHT)
    for row, perturbation in enumerate(PERTURBATIONS):
        strip, is_selected = layout.get_strip_rect(row, 0), perturbation is selected
        title = QRectF(
            strip.left() - theme.scale_px(68), strip.top(), theme.scale_px(62), strip.height()
        )
        color = theme.text if is_selected else theme.muted
        draw_text(painter, title, perturbation.value, color, size, ALIGN_RIGHT, bold=is_selected)
        for classifier_index in range(layout.classifier_count):
            marked_step = step if is_selected else None
            steps = result.get_correct_flags(perturbation, classifier_index)
            _paint_strip(
                painter, layout.get_strip_rect(row, classifier_index), steps, marked_step, theme
            )


def _paint_strip(
    painter: QPainter,
    strip: QRectF,
    correct_flags: list[bool],
    marked_step: int | None,
    theme: Theme,
) -> None:
    """An error is a thin dash, so that colour is not the only cue."""
    width, height = strip.width() / len(correct_flags), strip.height()
    for step, is_correct in enumerate(correct_flags):
        cell = QRectF(strip.left() + step * width, strip.top(), width, height)
        inset = 0.2 * height if is_correct else height / 2 - theme.scale
        color = QColor(theme.accent if is_correct else theme.warning)
        painter.fillRect(cell.adjusted(0.6, inset, -0.6, -inset), color)
    if marked_step is not None:
        painter.setPen(get_pen(theme.text, 1.5 * theme.scale))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        cell = QRectF(strip.left() + marked_step * width, strip.top(), width, height)
        painter.drawRoundedRect(cell.adjusted(-1, 1, 1, -1), 2, 2)
