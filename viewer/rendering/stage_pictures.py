"""The pictures of the stages, at any size from a thumbnail to a slide."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from PyQt6.QtCore import QRectF, Qt
from PyQt6.QtGui import QColor, QPainter, QTransform

from contourmap.core.arrays import Array, FloatArray
from contourmap.core.chorus.receptive_fields import FIELD_GRID_SIZE
from contourmap.core.contour.encoder import EncodedGlyph
from contourmap.core.contour.field import Field
from contourmap.core.contour.inspection import compute_cropped_ink
from contourmap.core.settings import FeatureStage
from contourmap.viewer.model.label_text import quote_label
from contourmap.viewer.model.sample_grid import arrange_in_tiles, get_tile_grid_shape
from contourmap.viewer.model.snapshot import Snapshot
from contourmap.viewer.model.stage_descriptions import (
    LISTED_TERM_COUNT,
    format_degrees,
    format_sample_name,
    format_stored_name,
)
from contourmap.viewer.model.stages import Stage
from contourmap.viewer.model.theme import Theme
from contourmap.viewer.rendering.canvas import compute_frame_corners
from contourmap.viewer.rendering.code_tiles import (
    compute_tile_centers,
    opacity_to_rgba,
    paint_code_tiles,
)
from contourmap.viewer.rendering.images import (
    array_to_qimage,
    composite_over_color,
    draw_image,
    draw_pixel_blocks,
    draw_thumbnail,
    ink_to_qimage,
)
from contourmap.viewer.rendering.orientation import draw_needles, orientation_to_rgba
from contourmap.viewer.rendering.primitives import (
    UNIT_SQUARE_CORNERS,
    draw_polygon_edges,
    get_pen,
    map_to_rect,
    preserve_painter_state,
)
from contourmap.viewer.rendering.text import ALIGN_CENTER, ALIGN_RIGHT, ELIDE_MIDDLE, draw_text
from contourmap.viewer.rendering.themed_painter import format_decimal
from contourmap.viewer.rendering.trits import paint_codeword_cells, paint_sensor_bars

MAX_RESPONSE_BARS = 12

FRAME_MARGIN = 0.14
"""The space around the frame after normalisation, relative to the frame's size."""


class StagePicture(NamedTuple):
    caption: str
    paint: Callable[[QRectF], None]


@dataclass(frozen=True)
class StagePainter:
    """Paints the stages of one snapshot. Each `paint_` method fills a square `box`."""

    painter: QPainter
    snapshot: Snapshot
    glyph: EncodedGlyph
    theme: Theme
    sample_index: int
    normalization_progress: float = 1
    """From 0, which shows the ink as drawn, to 1, which shows it in the upright frame."""

    def paint_thumbnail(self, stage: Stage, box: QRectF) -> None:
        {
            Stage.NORMALIZED: self.paint_pixels,
            Stage.FIELD: self.paint_field,
            Stage.SAMPLES: self.paint_samples,
            Stage.TRITS: self.paint_trits,
            Stage.DISTANCE: self.paint_difference,
            Stage.FEATURES: self.paint_features,
            Stage.RESPONSES: self.paint_responses,
        }[stage](box)

    def list_pictures(self, stage: Stage) -> tuple[StagePicture, StagePicture]:
        """Return the two pictures of the enlarged `stage`, usually its input and its output."""
        comparison = self.snapshot.comparison
        pixels = StagePicture("Normalised glyph", self.paint_pixels)
        field = StagePicture("Contour field", self.paint_field)
        trits = StagePicture("Your codewords", self.paint_trits)
        match stage:
            case Stage.NORMALIZED:
                ink = StagePicture("Ink and frame", self.paint_normalization)
                return ink, pixels
            case Stage.FIELD:
                return pixels, field
            case Stage.SAMPLES:
                return field, StagePicture("Samples (○ weak)", self.paint_samples)
            case Stage.TRITS:
                name = format_sample_name(self.glyph, self.sample_index)
                return trits, StagePicture(f"{name}: its sensors", self.paint_sensors)
            case Stage.DISTANCE:
                caption = f"{format_stored_name(self.snapshot)}; orange differs"
                return (
                    StagePicture("Your glyph", self.paint_query_tiles),
                    StagePicture(caption, self.paint_stored_tiles),
                )
            case Stage.FEATURES:
                analysis = self.snapshot.analysis
                caption = analysis.recognizer.feature_stage.caption if analysis else ""
                return trits, StagePicture(caption, self.paint_features)
            case Stage.RESPONSES:
                name = quote_label(comparison.label) if comparison else "a module"
                return (
                    StagePicture(f"The largest terms of {name}", self.paint_module_terms),
                    StagePicture("The strongest responses", self.paint_responses),
                )

    def paint_normalization(self, box: QRectF) -> None:
        """Paint the ink and its frame, moving from the canvas's coordinates to the frame's."""
        painter, theme, glyph = self.painter, self.theme, self.glyph
        scale = 1 / (1 + 2 * FRAME_MARGIN)
        offset = FRAME_MARGIN * scale
        final = np.array([[scale, 0, offset], [0, scale, offset], [0, 0, 1]])
        final = final @ np.linalg.inv(glyph.matrix)
        matrix = np.eye(3) + self.normalization_progress * (final - np.eye(3))
        (a, b, x), (c, d, y), _ = matrix.tolist()
        to_box = QTransform(box.width(), 0, 0, box.height(), box.left(), box.top())
        painter.fillRect(box, QColor(theme.background))
        with preserve_painter_state(painter):
            painter.setClipRect(box, Qt.ClipOperation.IntersectClip)
            with preserve_painter_state(painter):
                painter.setTransform(QTransform(a, c, b, d, x, y) * to_box, True)
                cropped = compute_cropped_ink(glyph)
                for ink, color in ((glyph.ink - cropped, theme.ink), (cropped, theme.warning)):
                    painter.drawImage(QRectF(0, 0, 1, 1), ink_to_qimage(ink, color))
            corners = compute_frame_corners(glyph) @ matrix[:2, :2].T + matrix[:2, 2]
            painter.setPen(get_pen(theme.accent, 1.5 * theme.scale, dashed=True))
            draw_polygon_edges(painter, map_to_rect(box, corners))
        self._paint_border(box)

    def paint_pixels(self, box: QRectF) -> None:
        draw_pixel_blocks(self.painter, box, self._render_pixels(0.88), self.theme.background)
        self._paint_border(box)

    def paint_field(self, box: QRectF) -> None:
        if not (field := self.snapshot.lattice_field):
            return
        colors = array_to_qimage(self._convert_to_colors(field))
        draw_image(self.painter, box, composite_over_color(self.theme.background, colors))
        draw_pixel_blocks(self.painter, box, self._render_pixels(0.2))
        shape = field.strength.shape
        spacing = box.width() / max(shape)
        if spacing >= 10 and self.glyph.sensors.encoding.model.is_oriented:
            is_visible = field.strength > 0.05
            centers = map_to_rect(box, ((np.argwhere(is_visible) + 0.5) / shape)[:, ::-1])
            angles = field.angle[is_visible]
            draw_needles(self.painter, centers, angles, 0.9 * spacing, self.theme.needle, 1)
        self._paint_border(box)

    def paint_samples(self, box: QRectF) -> None:
        glyph, theme = self.glyph, self.theme
        colors = arrange_in_tiles(self._convert_to_colors(glyph.field), glyph.sensors)
        colors[..., 3] //= 2
        draw_pixel_blocks(self.painter, box, colors, theme.background)
        if glyph.sensors.encoding.model.is_oriented:
            spacing = box.width() / max(get_tile_grid_shape(glyph.sensors))
            is_defined = glyph.codewords.any(axis=1)
            is_visible = is_defined | (spacing > 9)
            draw_needles(
                self.painter,
                compute_tile_centers(box, glyph.sensors)[is_visible],
                np.where(is_defined, glyph.field.angle, np.nan)[is_visible],
                0.75 * spacing,
                theme.ink,
                max(1, round(spacing / 14)),
            )
        self._paint_border(box)

    def paint_trits(self, box: QRectF) -> None:
        paint_codeword_cells(self.painter, box, self.glyph, self.theme)
        self._paint_border(box)

    def paint_sensors(self, box: QRectF) -> None:
        paint_sensor_bars(self.painter, box, self.glyph, self.sample_index, self.theme)

    def paint_difference(self, box: QRectF) -> None:
        if comparison := self.snapshot.comparison:
            colors = opacity_to_rgba(self.theme.warning, comparison.relative_sample_distances)
            tiles = arrange_in_tiles(colors, self.glyph.sensors)
            draw_pixel_blocks(self.painter, box, tiles, self.theme.background)
            draw_pixel_blocks(self.painter, box, self._render_pixels(0.15))
        self._paint_border(box)

    def paint_query_tiles(self, box: QRectF) -> None:
        colors = self._convert_to_colors(self.glyph.field)
        colors[..., 3] //= 2
        draft = self.snapshot.is_pen_down
        paint_code_tiles(self.painter, box, self.glyph, colors, self.theme, draft=draft)

    def paint_stored_tiles(self, box: QRectF) -> None:
        if comparison := self.snapshot.comparison:
            theme, draft = self.theme, self.snapshot.is_pen_down
            colors = opacity_to_rgba(theme.warning, 0.75 * comparison.relative_sample_distances)
            paint_code_tiles(self.painter, box, comparison.get_glyph(), colors, theme, draft=draft)

    def paint_features(self, box: QRectF) -> None:
        features, analysis = self.snapshot.features, self.snapshot.analysis
        if features is not None and analysis:
            match analysis.recognizer.feature_stage:
                case FeatureStage.TRITS:
                    paint_codeword_cells(self.painter, box, self.glyph, self.theme)
                case FeatureStage.RECEPTIVE_FIELDS:
                    self._paint_orientation_maps(box, features)
                case _:
                    self._paint_heat_map(box, features)
        self._paint_border(box)

    def paint_responses(self, box: QRectF) -> None:
        """Paint a bar for each of the strongest responses, in the order of the labels."""
        painter, theme = self.painter, self.theme
        painter.fillRect(box, QColor(theme.background))
        self._paint_border(box)
        if not ((analysis := self.snapshot.analysis) and (comparison := self.snapshot.comparison)):
            return
        responses, font_px = analysis.responses, theme.scale_px(12)
        indices = np.sort(np.argsort(-responses, kind="stable")[:MAX_RESPONSE_BARS])
        has_text = box.width() > theme.scale_px(150)
        margin = 1.7 * font_px if has_text else 4
        plot = box.adjusted(4, margin, -4, -margin)
        width, scale = plot.width() / len(indices), plot.height() / max(1, float(responses.max()))
        for position, index in enumerate(indices.tolist()):
            left, height = plot.left() + position * width, max(1, scale * responses[index])
            bar = QRectF(left + 0.15 * width, plot.bottom() - height, 0.7 * width, height)
            is_compared = index == comparison.class_index
            painter.fillRect(bar.toRect(), QColor(theme.accent if is_compared else theme.bar))
            if has_text:
                label, text = QRectF(left, plot.bottom(), width, margin), f"{responses[index]:.2f}"
                name = analysis.recognizer.labels[index]
                draw_text(painter, label, name, theme.text, font_px, ALIGN_CENTER)
                if is_compared:
                    label = QRectF(left - width, bar.top() - margin, 3 * width, margin)
                    draw_text(painter, label, text, theme.accent, font_px, ALIGN_CENTER, bold=True)

    def paint_module_terms(self, box: QRectF) -> None:
        """Paint a table of the stored views that add most to the compared label's response."""
        terms, cached = self.snapshot.module_terms, self.snapshot.cached_recognizer
        if not (terms and cached):
            return
        painter, theme = self.painter, self.theme
        font_px = min(theme.scale_px(13), box.width() / 23)
        height = (box.height() - 2 * font_px) / LISTED_TERM_COUNT
        left = box.left() + 0.8 * height
        for title, values, relative_width in (
            ("d²", terms.squared_distances, 0.17),
            ("similarity", terms.similarities, 0.29),
            ("× weight", terms.weights, 0.29),
            ("= term", terms.values, 0.25),
        ):
            cell = QRectF(left, box.top(), relative_width * (box.width() - 0.8 * height), 0)
            cell.setHeight(2 * font_px)
            left = cell.right()
            draw_text(painter, cell, title, theme.muted, font_px, ALIGN_RIGHT)
            for value in values[:LISTED_TERM_COUNT].tolist():
                cell = QRectF(cell.left(), cell.bottom(), cell.width(), height)
                text = format_decimal(value, 2 if abs(value) < 10 else 0)
                draw_text(
                    painter, cell, text, theme.text, font_px, ALIGN_RIGHT, elide_mode=ELIDE_MIDDLE
                )
        for row, code_index in enumerate(terms.code_indices[:LISTED_TERM_COUNT].tolist()):
            top = box.top() + 2 * font_px + (row + 0.15) * height
            thumbnail = QRectF(box.left(), top, 0.7 * height, 0.7 * height)
            draw_thumbnail(painter, thumbnail, cached.get_view_image(code_index), theme.ink)

    def _paint_orientation_maps(self, box: QRectF, features: FloatArray) -> None:
        """Paint the receptive fields of each orientation as a map in that orientation's hue."""
        painter, theme, side = self.painter, self.theme, FIELD_GRID_SIZE
        maps = features.reshape(-1, side, side) / (features.max() or 1)
        angles = np.arange(len(maps)) * np.pi / len(maps)
        pitch = box.width() / (len(maps) // 2)
        has_text = pitch > theme.scale_px(70)
        hues = np.broadcast_to(angles[:, None, None], maps.shape)
        colors = orientation_to_rgba(hues, maps, _get_saturated_theme(theme, 72, 52))
        painter.fillRect(box, QColor(theme.background))
        size = int(0.9 * min(pitch, box.height() / 2 - has_text * theme.scale_px(18)))
        for index, angle in enumerate(angles.tolist()):
            row, column = divmod(index, len(maps) // 2)
            left = round(box.left() + (column + 0.5) * pitch - size / 2)
            center_y = box.top() + (row + 0.5) * box.height() / 2 + has_text * theme.scale_px(9)
            cell = QRectF(left, round(center_y - size / 2), size, size)
            draw_pixel_blocks(painter, cell, colors[index])
            if has_text:
                self._paint_border(cell)
                label = QRectF(left, cell.top() - theme.scale_px(18), size, theme.scale_px(18))
                text = format_degrees(angle)
                draw_text(painter, label, text, theme.text, theme.scale_px(12), ALIGN_CENTER)

    def _paint_heat_map(self, box: QRectF, values: FloatArray) -> None:
        """Paint `values` (d,) in reading order, positive in the accent colour, negative in ink."""
        side = math.isqrt(len(values) - 1) + 1
        cells = np.zeros((side, side))
        cells.flat[: len(values)] = values / (np.abs(values).max() or 1)
        positive, negative = (
            opacity_to_rgba(color, np.sqrt(np.abs(cells)))
            for color in (self.theme.accent, self.theme.ink)
        )
        colors = np.where(cells[..., None] > 0, positive, negative)
        draw_pixel_blocks(self.painter, box, colors, self.theme.background)

    def _convert_to_colors(self, field: Field) -> Array:
        """Return RGBA bytes with orientation as hue, or for a baseline intensity as opacity."""
        opacity = np.minimum(1.25 * field.strength, 1)
        if not self.glyph.sensors.encoding.model.is_oriented:
            return opacity_to_rgba(self.theme.accent, opacity)
        return orientation_to_rgba(field.angle, opacity, _get_saturated_theme(self.theme, 52, 76))

    def _render_pixels(self, opacity: float) -> Array:
        pixels = self.glyph.pixels
        return opacity_to_rgba(self.theme.ink, opacity * pixels / (float(pixels.max()) or 1))

    def _paint_border(self, box: QRectF) -> None:
        self.painter.setPen(get_pen(self.theme.border))
        corners = map_to_rect(box.adjusted(-0.5, -0.5, 0.5, 0.5), UNIT_SQUARE_CORNERS)
        draw_polygon_edges(self.painter, corners)


@lru_cache(maxsize=4)
def _get_saturated_theme(theme: Theme, dark_lightness: float, light_lightness: float) -> Theme:
    """The canvas's hues are too pale to tell apart in a thumbnail."""
    return replace(theme, lightness=dark_lightness if theme.is_dark else light_lightness, chroma=36)
