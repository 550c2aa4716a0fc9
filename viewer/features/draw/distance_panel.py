"""The Distances panel: the prediction, its familiarity, the table, and the explanation."""

from PyQt6.QtCore import QRectF
from PyQt6.QtWidgets import QSizePolicy

from contourmap.viewer.features.draw.distance_table import DistanceTable
from contourmap.viewer.features.draw.suggestion_bar import SuggestionBar
from contourmap.viewer.model.figure_kinds import FigureKind
from contourmap.viewer.model.snapshot import Snapshot
from contourmap.viewer.model.theme import Theme
from contourmap.viewer.rendering.figure import Figure
from contourmap.viewer.rendering.ranking import (
    GAUGE_HEIGHT_PX,
    format_prediction,
    paint_familiarity_gauge,
)
from contourmap.viewer.rendering.snapshot_figures import create_snapshot_figure
from contourmap.viewer.rendering.text import (
    ALIGN_RIGHT,
    ELIDE_MIDDLE,
    draw_fitted_paragraph,
    draw_text,
    measure_text_width,
)
from contourmap.viewer.rendering.themed_painter import ThemedPainter
from contourmap.viewer.session.commands import CommandRegistry
from contourmap.viewer.session.session import Session
from contourmap.viewer.widgets.controls import PaintedWidget, make_opaque
from contourmap.viewer.widgets.panel import Panel

TOOLTIP = (
    "<b>Distance</b> is how much the trits differ from the nearest stored glyph of each label. "
    "A <b>module</b> is a small network tuned to one label; its <b>response</b> is near 1 for a "
    "glyph that it knows. Click a row to compare with that label, or a heading to sort."
)
FAMILIARITY_TOOLTIP = (
    "<p><b>Familiarity</b> is how much the glyph resembles anything stored, from 0 to 1. Below "
    "the threshold it is unfamiliar, and its label is only a guess.</p>"
)


class SnapshotLabel(PaintedWidget):
    """A strip of fixed height that shows part of the latest analysis."""

    def __init__(self, session: Session, height_px: int) -> None:
        super().__init__(session)
        self._height_px = height_px
        make_opaque(self)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        for signal in (session.snapshot_ready, session.pen_lifted, session.theme_changed):
            signal.connect(self._update_content)
        self._update_content()

    def format_text(self, snapshot: Snapshot) -> str:
        raise NotImplementedError

    def get_color(self) -> str:
        """Return the prediction's colour, which is grey while the pen is down."""
        snapshot, theme = self.session.snapshot, self.session.theme
        if self.session.is_pen_down or not (snapshot and snapshot.analysis):
            return theme.bar
        return theme.accent if snapshot.analysis.familiar else theme.warning

    def _update_content(self) -> None:
        snapshot = self.session.snapshot
        self.setAccessibleName(self.format_text(snapshot) if snapshot else "")
        self.setFixedHeight(self.session.theme.scale_px(self._height_px))
        self.update()


class PredictionLabel(SnapshotLabel):
    def format_text(self, snapshot: Snapshot) -> str:
        return format_prediction(snapshot)

    def paint_content(self, themed: ThemedPainter, box: QRectF) -> None:
        text, theme = self.accessibleName(), themed.theme
        size = min(theme.scale_px(21), max(box.width() / 8.6, theme.scale_px(13)))
        if measure_text_width(text, size, bold=True) > box.width():
            text = format_prediction(self.session.snapshot, brief=True)
        color = self.get_color()
        draw_text(
            themed.painter, box, text, color, size, ALIGN_RIGHT, bold=True, elide_mode=ELIDE_MIDDLE
        )


class FamiliarityGauge(SnapshotLabel):
    def format_text(self, snapshot: Snapshot) -> str:
        return f"Familiarity {snapshot.analysis.familiarity:.2f}" if snapshot.analysis else ""

    def paint_content(self, themed: ThemedPainter, box: QRectF) -> None:
        if self.session.snapshot and (analysis := self.session.snapshot.analysis):
            paint_familiarity_gauge(themed.painter, box, analysis, self.get_color(), themed.theme)


class ExplanationLabel(SnapshotLabel):
    def format_text(self, snapshot: Snapshot) -> str:
        return snapshot.explanation.sentence if snapshot.explanation else ""

    def paint_content(self, themed: ThemedPainter, box: QRectF) -> None:
        text, theme = self.accessibleName(), themed.theme
        draw_fitted_paragraph(themed.painter, box, text, theme.text, theme.scale_px(13))


class DistancePanel(Panel):
    def __init__(self, session: Session, commands: CommandRegistry) -> None:
        self.table = DistanceTable(session)
        super().__init__("Distances", "", self.table, tooltip=TOOLTIP)
        self._session = session
        self.prediction_label = PredictionLabel(session, 22)
        self.familiarity_gauge = FamiliarityGauge(session, GAUGE_HEIGHT_PX)
        self.familiarity_gauge.setToolTip(FAMILIARITY_TOOLTIP)
        self.explanation_label = ExplanationLabel(session, 51)
        self.suggestion_bar = SuggestionBar(session, commands)
        self.caption_label.hide()
        self.header_layout.addWidget(self.prediction_label, 1)
        self.column_layout.setSpacing(4)
        self.column_layout.insertWidget(1, self.familiarity_gauge)
        self.column_layout.addWidget(self.suggestion_bar)
        self.column_layout.addWidget(self.explanation_label)

    def create_figure(self, theme: Theme) -> Figure:
        snapshot = self._session.snapshot
        return (
            create_snapshot_figure(FigureKind.TABLE, snapshot, theme)
            if snapshot
            else super().create_figure(theme)
        )
