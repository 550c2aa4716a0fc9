"""The Draw tab's panels as figures, for one glyph or several."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from PyQt6.QtCore import QRectF, Qt
from PyQt6.QtGui import QPainter

from contourmap.core.analysis.charts import DotMark, Mark, PlotChart, ProbeMark, ThumbnailMark
from contourmap.core.arrays import FloatArray
from contourmap.core.preprocessing.modes import PreprocessingMode
from contourmap.core.recognition.pipeline import GlyphAnalysis
from contourmap.viewer.model.figure_kinds import FigureKind
from contourmap.viewer.model.snapshot import CachedRecognizer, Snapshot
from contourmap.viewer.model.stages import Stage
from contourmap.viewer.model.theme import Theme
from contourmap.viewer.rendering.canvas import fit_canvas_rect, paint_canvas
from contourmap.viewer.rendering.charts import paint_chart_body
from contourmap.viewer.rendering.code import paint_code
from contourmap.viewer.rendering.figure import (
    Figure,
    Heading,
    add_heading,
    arrange_in_grid,
    stack_horizontally,
    stack_vertically,
)
from contourmap.viewer.rendering.ink import get_ink_rect
from contourmap.viewer.rendering.primitives import get_pen
from contourmap.viewer.rendering.ranking import (
    GAUGE_HEIGHT_PX,
    HEADER_HEIGHT_PX,
    format_prediction,
    paint_familiarity_gauge,
    paint_ranking,
)
from contourmap.viewer.rendering.text import draw_fitted_paragraph
from contourmap.viewer.rendering.themed_painter import ThemedPainter

CANVAS_SIZE_PX, SMALL_CANVAS_SIZE_PX = 560, 260
TABLE_ROW_HEIGHT_PX, MAX_TABLE_ROWS = 20, 10
MAX_SPOKE_COUNT, MIN_SPOKE_RESPONSE = 10, 0.015
EXPLANATION_HEIGHT_PX = 52


def create_snapshot_figure(
    panel: FigureKind, snapshot: Snapshot, theme: Theme, title: str = "", stage: Stage | None = None
) -> Figure:
    """Return one panel of `snapshot` as a figure.

    A `title` replaces the panel's name, and `stage` is the stage to enlarge in the Code panel.
    """
    if panel is FigureKind.ALL:
        return _create_overview_figure(snapshot, theme, title)
    body, heading = _create_body_and_heading(panel, snapshot, theme, stage)
    heading = replace(heading, title=title or heading.title)
    if panel is FigureKind.CANVAS and snapshot.scene.drawing.displayed_pixels is not None:
        # The prediction is for the ink, which this figure does not show.
        return add_heading(body, replace(heading, caption="of the picture's own tones"), theme)
    return add_heading(body, _add_prediction(heading, snapshot), theme)


def create_multi_snapshot_figure(
    panel: FigureKind, snapshots: Sequence[Snapshot], titles: Sequence[str], theme: Theme
) -> Figure:
    """Return one Chorus map of all `snapshots`, or a grid of their panels."""
    if panel is FigureKind.CHORUS:
        return _create_map_figure(snapshots, theme, (720, 560))
    figures = [
        add_heading(
            _create_canvas_figure(snapshot, theme, SMALL_CANVAS_SIZE_PX),
            _add_prediction(Heading(title), snapshot),
            theme,
        )
        if panel is FigureKind.CANVAS
        else create_snapshot_figure(panel, snapshot, theme, title)
        for snapshot, title in zip(snapshots, titles, strict=True)
    ]
    width, height = figures[0].size
    rows = max(1, round(math.sqrt(len(figures) * width / height * 9 / 16)))  # a slide's shape
    return arrange_in_grid(figures, math.ceil(len(figures) / rows))


def _add_prediction(heading: Heading, snapshot: Snapshot) -> Heading:
    is_unfamiliar = bool(snapshot.analysis and not snapshot.analysis.familiar)
    return replace(
        _add_reading(heading, snapshot),
        result=format_prediction(snapshot),
        is_uncertain=is_unfamiliar,
    )


def _add_reading(heading: Heading, snapshot: Snapshot) -> Heading:
    """Prepend the reading to the caption, whose end is dropped if it is too long."""
    if not snapshot.analysis or snapshot.analysis.mode is PreprocessingMode.AS_DRAWN:
        return heading
    parts = f"reading: {snapshot.analysis.mode.caption}", heading.caption
    return replace(heading, caption="; ".join(filter(None, parts)))


def _create_overview_figure(snapshot: Snapshot, theme: Theme, title: str) -> Figure:
    tiles, heading = _create_body_and_heading(FigureKind.CODE, snapshot, theme)
    code = add_heading(tiles, _add_reading(heading, snapshot), theme)
    table, chorus = (
        add_heading(*_create_body_and_heading(panel, snapshot, theme), theme)
        for panel in (FigureKind.TABLE, FigureKind.CHORUS)
    )
    canvas = create_snapshot_figure(FigureKind.CANVAS, snapshot, theme, title)
    overlay = stack_horizontally(
        [canvas, stack_vertically([code, stack_horizontally([table, chorus])])]
    )
    return overlay.scale_to_page(overlay.size, theme)  # one background, to avoid seams


def _create_body_and_heading(
    panel: FigureKind, snapshot: Snapshot, theme: Theme, stage: Stage | None = None
) -> tuple[Figure, Heading]:
    if panel is FigureKind.CANVAS:
        return _create_canvas_figure(snapshot, theme, CANVAS_SIZE_PX), Heading("Contour map")
    if panel is FigureKind.CODE:
        code = Figure(
            (theme.scale_px(680), theme.scale_px(520 if stage else 250)),
            lambda painter, box: paint_code(painter, box, snapshot, theme, stage),
        )
        return code, Heading(
            "Code", f"{len(snapshot.glyph.code):,} trits" if snapshot.glyph else ""
        )
    if panel is FigureKind.TABLE:
        return _create_table_figure(snapshot, theme), Heading("Distances")
    stress = (
        f"stress {snapshot.cached_recognizer.recognizer.chorus_map.mds.stress:.2f}"
        if snapshot.cached_recognizer
        else ""
    )
    return _create_map_figure([snapshot], theme, (330, 260)), Heading("Chorus", stress)


def _create_table_figure(snapshot: Snapshot, theme: Theme) -> Figure:
    """Return the familiarity gauge, the best rows of the table, and the explanation."""
    analysis = snapshot.analysis
    order = analysis.ranking[:MAX_TABLE_ROWS].tolist() if analysis else []
    gauge_height, gap = theme.scale_px(GAUGE_HEIGHT_PX), theme.scale_px(6)
    table_height = theme.scale_px(HEADER_HEIGHT_PX + TABLE_ROW_HEIGHT_PX * len(order))

    def paint(painter: QPainter, box: QRectF) -> None:
        if not analysis:
            return
        gauge = QRectF(box.left(), box.top(), box.width(), gauge_height)
        color = theme.accent if analysis.familiar else theme.warning
        paint_familiarity_gauge(painter, gauge, analysis, color, theme)
        table = QRectF(box.left(), gauge.bottom() + gap, box.width(), table_height)
        paint_ranking(painter, table, snapshot, order, theme)
        if snapshot.explanation:
            text_box = QRectF(table.bottomLeft(), box.bottomRight()).adjusted(0, gap, 0, 0)
            sentence = snapshot.explanation.sentence
            draw_fitted_paragraph(painter, text_box, sentence, theme.text, theme.scale_px(13))

    height = gauge_height + table_height + 2 * gap + theme.scale_px(EXPLANATION_HEIGHT_PX)
    return Figure((theme.scale_px(340), height), paint)


def _create_canvas_figure(snapshot: Snapshot, theme: Theme, side: int) -> Figure:
    def paint(painter: QPainter, box: QRectF) -> None:
        square = fit_canvas_rect(box, snapshot)
        paint_canvas(painter, square, snapshot, theme)
        painter.setPen(get_pen(theme.border))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawRect(get_ink_rect(square, snapshot.scene))

    return Figure((theme.scale_px(side), theme.scale_px(side)), paint)


def _create_map_figure(
    snapshots: Sequence[Snapshot], theme: Theme, size: tuple[int, int]
) -> Figure:
    """Return the Chorus map, with a ring for one glyph or a dot for each of several."""
    marks: list[Mark] = []
    if cached_recognizer := snapshots[0].cached_recognizer:
        marks.append(create_prototype_mark(cached_recognizer, snapshots[0]))
    analyses = [snapshot.analysis for snapshot in snapshots if snapshot.analysis]
    points = np.array([analysis.map_point for analysis in analyses])
    if len(points):
        marks = (
            [*marks, create_probe_mark(points, analyses[0])]
            if len(snapshots) == 1
            else [DotMark(points, np.zeros(len(points), int)), *marks]
        )
    chart = PlotChart("", marks, is_y_down=True)
    return Figure(
        (theme.scale_px(size[0]), theme.scale_px(size[1])),
        lambda painter, box: paint_chart_body(ThemedPainter(painter, theme), box, chart),
    )


def create_probe_mark(trail: FloatArray, analysis: GlyphAnalysis) -> ProbeMark:
    """Return a ring at the end of `trail` (n, 2), with spokes to the prototypes that respond."""
    responses = analysis.responses
    indices = np.argsort(-responses, kind="stable")[:MAX_SPOKE_COUNT]
    indices = indices[responses[indices] >= MIN_SPOKE_RESPONSE]
    points = analysis.recognizer.chorus_map.mds.points
    return ProbeMark(trail, spoke_ends=points[indices], spoke_weights=responses[indices])


def create_prototype_mark(
    cached_recognizer: CachedRecognizer, snapshot: Snapshot, hovered_label: str | None = None
) -> ThumbnailMark:
    """Return each label's first glyph at its map position, with the selected label outlined."""
    recognizer = cached_recognizer.recognizer
    predicted = snapshot.analysis.label if snapshot.analysis and not snapshot.is_pen_down else None
    predicted_indices, selected_indices, hovered_indices = (
        [recognizer.labels.index(label)] if label in recognizer.labels else []
        for label in (predicted, snapshot.scene.selected_label, hovered_label)
    )
    return ThumbnailMark(
        recognizer.chorus_map.mds.points,
        lambda index: cached_recognizer.get_view_image(
            int(recognizer.codebook.class_starts[index])
        ),
        predicted_indices + selected_indices + hovered_indices,
        selected_index=next(iter(hovered_indices), None),
        outlined_indices=selected_indices,
    )
