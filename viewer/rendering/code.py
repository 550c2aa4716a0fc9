"""The Code panel: the strip of stages, above the whole code or one enlarged stage."""

from dataclasses import dataclass

import numpy as np
from PyQt6.QtCore import QPointF, QRectF
from PyQt6.QtGui import QPainter

from contourmap.core.contour.encoder import EncodedGlyph
from contourmap.viewer.model.snapshot import Snapshot
from contourmap.viewer.model.stage_descriptions import (
    STAGE_LABELS,
    describe_stage,
    format_stage_value,
)
from contourmap.viewer.model.stages import Stage
from contourmap.viewer.model.theme import Theme
from contourmap.viewer.rendering.aligned_code import (
    AlignedCodeLayout,
    describe_missing_library,
    paint_aligned_code,
)
from contourmap.viewer.rendering.code_tiles import compute_tile_centers, paint_tile_highlight
from contourmap.viewer.rendering.primitives import get_pen, make_translucent
from contourmap.viewer.rendering.stage_pictures import StagePainter
from contourmap.viewer.rendering.text import (
    ALIGN_CENTER,
    ELIDE_MIDDLE,
    draw_fitted_paragraph,
    draw_paragraph,
    draw_text,
    measure_text_width,
)

LINE_HEIGHT_PX, GAP_PX = 17, 8
ALIGNED_CODE_HEIGHT_PX = 128
MIN_DETAIL_HEIGHT_PX = 330
"""With this much space under the strip, the distance stage is shown even if none is selected."""

ARITHMETIC_LINE_COUNT = 7
"""The lines reserved for text, so that the pictures keep their size as the numbers change."""

LIBRARY_STAGES = Stage.DISTANCE, Stage.FEATURES, Stage.RESPONSES
GRID_STAGES = Stage.NORMALIZED, Stage.FIELD, Stage.SAMPLES, Stage.TRITS, Stage.DISTANCE
"""The stages whose thumbnails have the geometry of the frame."""

GRID_PICTURE_COUNTS = {
    Stage.FIELD: 2,
    Stage.SAMPLES: 2,
    Stage.TRITS: 1,
    Stage.DISTANCE: 2,
    Stage.FEATURES: 1,
}
"""How many of an enlarged stage's pictures, from the left, show samples that can be pointed at."""


@dataclass(frozen=True)
class CodeLayout:
    stage: Stage | None
    """The stage that is shown under the strip."""
    thumbnails: dict[Stage, QRectF]
    buttons: dict[Stage, QRectF]
    """Each thumbnail together with its title and its value."""
    aligned_code: QRectF | None = None
    definition: QRectF | None = None
    pictures: tuple[QRectF, ...] = ()
    arithmetic: QRectF | None = None

    @classmethod
    def from_rect(cls, box: QRectF, stage: Stage | None, theme: Theme) -> CodeLayout:
        line, gap = theme.scale_px(LINE_HEIGHT_PX), theme.scale_px(GAP_PX)
        pitch, code_height = box.width() / len(Stage), theme.scale_px(ALIGNED_CODE_HEIGHT_PX)
        max_side = min(pitch - 1.8 * gap, max(0.3 * box.height(), 1))
        if box.height() - max_side - 2 * line >= theme.scale_px(MIN_DETAIL_HEIGHT_PX):
            stage = stage or Stage.DISTANCE
        side = max(1, int(min(max_side, 0.11 * box.height()) if stage else max_side))
        buttons = {
            item: QRectF(box.left() + index * pitch, box.top(), pitch, side + 2 * line + 2)
            for index, item in enumerate(Stage)
        }
        thumbnails = {
            item: QRectF(round(button.center().x() - side / 2), int(box.top()) + line, side, side)
            for item, button in buttons.items()
        }
        body = box.adjusted(0, side + 2 * line + gap, 0, 0)
        if not stage:
            return cls(None, thumbnails, buttons, body)
        definition = QRectF(body.left(), body.top(), body.width(), 1.4 * line)
        is_distance = stage is Stage.DISTANCE
        text_height = (1.4 if is_distance else ARITHMETIC_LINE_COUNT) * line
        body.setTop(definition.bottom() + 1.2 * line)
        is_wide = not is_distance and body.width() > 2.6 * body.height()
        if is_wide:
            side = int(min(body.height(), 0.32 * body.width() - gap))
            left, text_left = body.left(), body.left() + 2 * side + 4 * gap
            arithmetic = QRectF(QPointF(text_left, body.top()), body.bottomRight())
        else:
            free_height = body.height() - text_height - gap - is_distance * (code_height + gap)
            side = max(1, int(min(free_height, body.width() / 2 - gap)))
            left = body.center().x() - side - gap
            arithmetic = body.adjusted(0, side + gap, 0, 0)
        first = QRectF(int(left), int(body.top()), side, side)
        aligned_code = None
        if is_distance:
            aligned_code = QRectF(body.left(), int(arithmetic.top()) + 2, body.width(), code_height)
            arithmetic.setTop(aligned_code.bottom())
        pictures = first, first.translated(side + 2 * gap, 0)
        return cls(stage, thumbnails, buttons, aligned_code, definition, pictures, arithmetic)

    def find_stage_at(self, point: QPointF) -> Stage | None:
        return next((stage for stage, box in self.buttons.items() if box.contains(point)), None)

    def find_sample_at(self, point: QPointF, glyph: EncodedGlyph, theme: Theme) -> int | None:
        picture_count = GRID_PICTURE_COUNTS.get(self.stage, 0) if self.stage else 0
        for box in (*self.pictures[:picture_count], *map(self.thumbnails.get, GRID_STAGES)):
            if box and box.contains(point):
                offsets = compute_tile_centers(box, glyph.sensors) - (point.x(), point.y())
                return int(np.hypot(*offsets.T).argmin())
        if not self.aligned_code:
            return None
        return AlignedCodeLayout.from_rect(self.aligned_code, glyph, theme).find_sample_at(point)


def choose_sample_index(snapshot: Snapshot, hovered_index: int | None) -> int:
    """Return `hovered_index` if it is valid, and else the sample that differs most."""
    glyph, comparison = snapshot.glyph, snapshot.comparison
    if glyph and hovered_index is not None and hovered_index < len(glyph.codewords):
        return hovered_index
    if comparison:
        return int(comparison.sample_distances.argmax())
    return int(glyph.field.strength.argmax()) if glyph else 0


def paint_code(
    painter: QPainter,
    box: QRectF,
    snapshot: Snapshot,
    theme: Theme,
    stage: Stage | None = None,
    hovered_index: int | None = None,
    normalization_progress: float = 1,
) -> None:
    """Paint the strip, and under it the enlarged `stage` or else the whole code.

    The sample at `hovered_index` is highlighted throughout, and is the one whose numbers are shown.
    """
    if not (glyph := snapshot.glyph):
        hint = "A dot has no shape yet." if snapshot.ink.any() else "Draw to see its code."
        draw_paragraph(painter, box, hint, theme.muted, theme.scale_px(13))
        return
    layout = CodeLayout.from_rect(box, stage, theme)
    sample_index = choose_sample_index(snapshot, hovered_index)
    stages = StagePainter(painter, snapshot, glyph, theme, sample_index, normalization_progress)
    _paint_strip(stages, layout, is_sample_hovered=sample_index == hovered_index)
    if layout.stage:
        _paint_stage(stages, layout, layout.stage)
    if layout.aligned_code:
        paint_aligned_code(painter, layout.aligned_code, snapshot, glyph, sample_index, theme)


def _paint_strip(stages: StagePainter, layout: CodeLayout, *, is_sample_hovered: bool) -> None:
    painter, theme = stages.painter, stages.theme
    line, pitch = theme.scale_px(LINE_HEIGHT_PX), layout.buttons[Stage.FIELD].width()
    longest_title = STAGE_LABELS[Stage.NORMALIZED].title
    font_px = min(theme.scale_px(12), 20 * (pitch - 10) // measure_text_width(longest_title, 20))
    for stage, thumbnail in layout.thumbnails.items():
        button = layout.buttons[stage]
        if stage is layout.stage:
            painter.setPen(get_pen(theme.accent))
            painter.setBrush(make_translucent(theme.accent, 0.12))
            painter.drawRoundedRect(button.adjusted(4.5, 0.5, -4.5, -0.5), 5, 5)
        title = QRectF(button.left(), button.top(), pitch, line)
        draw_text(painter, title, STAGE_LABELS[stage].title, theme.text, font_px, ALIGN_CENTER)
        stages.paint_thumbnail(stage, thumbnail)
        draw_text(
            painter,
            QRectF(button.left(), thumbnail.bottom() + 1, pitch, line),
            format_stage_value(stage, stages.snapshot, stages.glyph),
            theme.muted,
            font_px - 1,
            ALIGN_CENTER,
            elide_mode=ELIDE_MIDDLE,
        )
        if is_sample_hovered and stage in GRID_STAGES:
            paint_tile_highlight(
                painter, thumbnail, stages.glyph.sensors, stages.sample_index, theme.text, theme
            )
        # The features branch from the trits, and do not follow from the distance.
        if stage not in (Stage.NORMALIZED, Stage.FEATURES):
            _paint_arrow(painter, QPointF(button.left(), thumbnail.center().y()), theme)


def _paint_arrow(painter: QPainter, center: QPointF, theme: Theme) -> None:
    size = 2.5 * theme.scale
    painter.setPen(get_pen(theme.muted, 1.5 * theme.scale))
    offsets = QPointF(-size, -2 * size), QPointF(size, 0), QPointF(-size, 2 * size)
    painter.drawPolyline([center + offset for offset in offsets])


def _paint_stage(stages: StagePainter, layout: CodeLayout, stage: Stage) -> None:
    painter, theme, snapshot = stages.painter, stages.theme, stages.snapshot
    assert layout.definition is not None
    assert layout.arithmetic is not None
    line, definition = theme.scale_px(LINE_HEIGHT_PX), STAGE_LABELS[stage].definition
    fitting_px = 20 * layout.definition.width() // measure_text_width(definition, 20, bold=True)
    font_px = min(theme.scale_px(13), fitting_px - 1)
    draw_text(painter, layout.definition, definition, theme.text, font_px, bold=True)
    if stage in LIBRARY_STAGES and not snapshot.analysis:
        area = layout.pictures[0] | layout.pictures[1]
        draw_paragraph(painter, area, describe_missing_library(snapshot), theme.muted, font_px)
        return
    pictures = zip(stages.list_pictures(stage), layout.pictures, strict=True)
    for index, (picture, box) in enumerate(pictures):
        caption = QRectF(box.left(), box.top() - line - 2, box.width() + line / 2, line)
        draw_text(painter, caption, picture.caption, theme.muted, theme.scale_px(12))
        picture.paint(box)
        if index < GRID_PICTURE_COUNTS.get(stage, 0):
            paint_tile_highlight(
                painter, box, stages.glyph.sensors, stages.sample_index, theme.warning, theme
            )
    text = "\n".join(describe_stage(stage, snapshot, stages.glyph, stages.sample_index))
    draw_fitted_paragraph(painter, layout.arithmetic, text, theme.text, theme.scale_px(14))
