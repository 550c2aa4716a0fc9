"""The Chorus panel: the drawing's position among the library's labels."""

from collections import deque
from functools import cached_property

import numpy as np
from PyQt6.QtWidgets import QWidget

from contourmap.core.analysis.charts import Mark, ThumbnailMark
from contourmap.core.arrays import FloatArray
from contourmap.viewer.model.snapshot import Snapshot
from contourmap.viewer.rendering.snapshot_figures import create_probe_mark, create_prototype_mark
from contourmap.viewer.session.commands import CommandRegistry
from contourmap.viewer.session.session import Session
from contourmap.viewer.widgets.controls import create_label, create_row_layout
from contourmap.viewer.widgets.panel import Panel
lazy from contourmap.viewer.widgets.chart_view import EmbeddingView

TOOLTIP = (
    "Each <b>prototype</b> is a label's module, and similar ones lie close. The ring is your "
    "glyph, with its trail, and spokes as thick as the responses in the table. <b>Stress</b> "
    "is how much the "
    "flat map distorts the similarities: under 0.1 is faithful."
)

MAX_TRAIL_POINTS = 240


class ChorusPanel(Panel):
    def __init__(self, session: Session, commands: CommandRegistry) -> None:
        self._session, self._stress_label = session, create_label(style="caption")
        super().__init__(
            "Chorus", "the ring is yours; spokes are responses", QWidget(), tooltip=TOOLTIP
        )
        self.body.setMinimumSize(120, 90)
        self.header_layout.replaceWidget(self.caption_label, self._stress_label)
        self.header_layout.insertStretch(1)
        self.column_layout.addWidget(self.caption_label)
        self._stress_label.setMinimumHeight(22)
        self._stress_label.setToolTip(self.title_label.toolTip())
        self.trail: deque[FloatArray] = deque(maxlen=MAX_TRAIL_POINTS)
        self._snapshot: Snapshot | None = None
        self._prototype_mark: ThumbnailMark | None = None
        commands.add_command("View", "Fit the map", lambda: self.view.reset_zoom(), "Ctrl+0")
        session.snapshot_ready.connect(self._show_snapshot)
        session.hovered_label_changed.connect(self._update_marks)

    @cached_property
    def view(self) -> EmbeddingView:
        """Created on first use, since importing pyqtgraph would delay the first paint."""
        view = EmbeddingView(self._session, "Chorus map")
        view.point_clicked.connect(lambda index: self._session.toggle_label(self._get_label(index)))
        view.point_hovered.connect(
            lambda index: self._session.set_hovered_label(self._get_label(index))
        )
        self.body.setLayout(create_row_layout(view))
        return view

    def _show_snapshot(self, snapshot: Snapshot) -> None:
        previous, self._snapshot = self._snapshot, snapshot
        cached = snapshot.cached_recognizer
        is_same_model = previous and previous.cached_recognizer is cached
        is_same_glyph = previous and (
            previous.is_pen_down
            or snapshot.scene.drawing.find_added_strokes(previous.scene.drawing) is not None
        )
        if not (snapshot.analysis and is_same_model and is_same_glyph):
            self.trail.clear()
        if snapshot.analysis:
            self.trail.append(snapshot.analysis.map_point)
        if not is_same_model:
            stress = f"stress {cached.recognizer.chorus_map.mds.stress:.2f}" if cached else ""
            self._stress_label.setText(stress)
            self.figure_caption = stress
            self._prototype_mark = None
        self._update_marks()

    def _update_marks(self) -> None:
        if not (snapshot := self._snapshot):
            return
        marks: list[Mark] = []
        if cached := snapshot.cached_recognizer:
            mark = create_prototype_mark(cached, snapshot, self._session.hovered_label)
            # The view repaints the thumbnails only for a new mark object.
            if not self._prototype_mark or any(
                getattr(mark, name) != getattr(self._prototype_mark, name)
                for name in ("priority_indices", "outlined_indices", "selected_index")
            ):
                self._prototype_mark = mark
            marks.append(self._prototype_mark)
        if snapshot.analysis:
            marks.append(create_probe_mark(np.array(self.trail), snapshot.analysis))
        self.view.set_marks(marks)

    def _get_label(self, index: int | None) -> str | None:
        cached = self._snapshot.cached_recognizer if self._snapshot else None
        return cached.recognizer.labels[index] if cached and index is not None else None
