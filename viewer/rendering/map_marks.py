"""Painting of the marks of an embedding, whose size is in pixels and so does not change with zoom.

pyqtgraph has no item that keeps images from overlapping, and `paint_dots` stays fast for any number
of points because it draws one point per pixel.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from PyQt6.QtCore import QLineF, QPointF, QRectF
from PyQt6.QtGui import QPainter

from contourmap.core.analysis.charts import DotMark, ProbeMark, ThumbnailMark
from contourmap.core.arrays import FloatArray, IntArray
from contourmap.viewer.model.theme import Theme
from contourmap.viewer.rendering.images import draw_thumbnail
from contourmap.viewer.rendering.outlines import draw_traced_ink
from contourmap.viewer.rendering.primitives import (
    ROUND_CAP,
    SQUARE_CAP,
    create_polygon,
    draw_segments,
    get_pen,
    is_raster,
    make_translucent,
    preserve_painter_state,
)
from contourmap.viewer.rendering.sprites import Sprite
from contourmap.viewer.rendering.themed_painter import INK_MARGIN, ThemedPainter

PROBE_RING_DIAMETER_PX = 34
MAX_SPOKE_WIDTH_PX = 14
TRAIL_SEGMENT_COUNT = 6
MAX_ANTIALIASED_DOTS = 3000
MAX_DISPLACED_THUMBNAILS = 100
"""With more points in view, thumbnails stay in position and overlapping ones are omitted."""
MAX_SEPARATION_ITERATIONS = 20
_GOLDEN_RATIO_FRACTION = (5**0.5 - 1) / 2


def assign_color_indices(points: FloatArray, color_count: int) -> IntArray:
    """Greedily give each of `points` (n, 2) the colour whose nearest use so far is furthest."""
    distances, indices = np.full((len(points), color_count), np.inf), np.zeros(len(points), int)
    for index, point in enumerate(points):
        color_index = indices[index] = distances[index].argmax()
        distances[:, color_index] = np.minimum(
            distances[:, color_index], np.hypot(*(points - point).T)
        )
    return indices


def compute_thumbnail_size(box: QRectF, mark: ThumbnailMark, theme: Theme) -> float:
    """Return the size of the mark's thumbnails in pixels. Rendered solids need more than ink."""
    count = len(mark.points)
    if mark.get_image(0).ndim == 3:
        return theme.scale_px(52 if mark.is_framed or count <= 26 else 39)
    if mark.is_framed:
        return theme.scale_px(30)
    size = 0.36 * min(1, (10 / count) ** 0.1) * np.sqrt(box.width() * box.height() / count)
    return float(np.clip(size, theme.scale_px(15), theme.scale_px(44)))


def select_non_overlapping(
    positions: FloatArray, min_distance: float, order: Iterable[int]
) -> list[int]:
    """Return the indices in `order` that are at least `min_distance` from each earlier result."""
    is_free, selected = np.ones(len(positions), bool), []
    for index in order:
        if is_free[index]:
            selected.append(index)
            is_free &= np.hypot(*(positions - positions[index]).T) >= min_distance
    return selected


def separate_overlapping(positions: FloatArray, min_distance: float) -> FloatArray:
    """Return `positions` (n, 2), pushed apart until they are about `min_distance` apart."""
    points = positions @ np.array([1, 1j]) + 1e-3 * np.exp(1j * np.arange(len(positions)))
    for _ in range(MAX_SEPARATION_ITERATIONS):
        offsets = points[:, None] - points
        overlaps = np.maximum(min_distance - np.abs(offsets), 0) * (offsets != 0)
        if overlaps.max(initial=0) < 0.5:
            break
        points += (0.4 * overlaps * np.exp(1j * np.angle(offsets))).sum(axis=1)
    return np.column_stack([points.real, points.imag])


def arrange_thumbnails(
    box: QRectF, positions: FloatArray, mark: ThumbnailMark, theme: Theme
) -> dict[int, QRectF]:
    """Return the rectangle of each thumbnail that fits in `box`, by point index.

    `positions` (n, 2) are the mark's points in pixels.
    """
    size, indices = compute_thumbnail_size(box, mark, theme), _find_visible(box, positions)
    min_distance = size * (1.12 if mark.is_framed else 0.7)
    if mark.is_framed:  # shuffled, since a set sorted by label would show only its first labels
        indices = indices[np.argsort(indices * _GOLDEN_RATIO_FRACTION % 1)]
    if len(indices) <= MAX_DISPLACED_THUMBNAILS:
        positions, (low, high) = positions.copy(), np.reshape(box.getCoords(), (2, 2))
        # In stages, or a dense cluster would scatter widely. Repeats undo overlaps from clipping.
        for factor in (0.5, 1, 1.6, 1.6, 1.6, 1.6):
            separated = separate_overlapping(positions[indices], factor * min_distance)
            positions[indices] = separated.clip(low + size / 2, high - size / 2)
    else:
        indices = _select_one_per_cell(positions, indices, size / 2)
    indices = np.r_[mark.priority_indices, indices].astype(int)
    selected = indices[
        select_non_overlapping(positions[indices], min_distance, range(len(indices)))
    ]
    return {index: _create_square(positions[index], size) for index in selected.tolist()}


def paint_thumbnails(
    themed: ThemedPainter, box: QRectF, positions: FloatArray, mark: ThumbnailMark
) -> None:
    """Paint the thumbnails. A displaced or omitted one leaves a dot at its true position."""
    painter, theme = themed.painter, themed.theme
    rects = arrange_thumbnails(box, positions, mark, theme)
    is_dotted = np.full(len(positions), not mark.is_framed)
    themed.set_stroke(theme.border, 1)
    for index, rect in rects.items():
        offset = QLineF(QPointF(*positions[index]), rect.center())
        is_dotted[index] &= offset.length() > rect.width() / 3
        if mark.is_framed:
            painter.drawLine(offset)
    themed.set_stroke(theme.bar, 4)
    painter.drawPoints(create_polygon(positions[is_dotted]))
    for index, rect in rects.items():
        image, inset = mark.get_image(index), 0.04 * rect.width()
        if index == mark.selected_index:
            themed.set_stroke(theme.accent, 2.2)
        elif index in mark.outlined_indices:
            themed.set_stroke(theme.warning, 1.2)
        else:
            themed.set_stroke(theme.border, 0.8)
        if (mark.is_framed and image.ndim == 2) or index in (
            mark.selected_index,
            *mark.outlined_indices,
        ):
            painter.setBrush(make_translucent(theme.panel, 0.88))
            radius = themed.scale_length(5)
            painter.drawRoundedRect(rect.adjusted(inset, inset, -inset, -inset), radius, radius)
        with preserve_painter_state(painter):
            painter.setOpacity(0.4 if index in mark.faint_indices else 1)
            if mark.color_indices is None:
                themed.draw_image(rect, image)
            else:
                color_index = int(mark.color_indices[index])
                color = theme.get_series_color(color_index if color_index >= 0 else None)
                margin = INK_MARGIN * rect.width()
                draw_ink = draw_thumbnail if is_raster(painter) else draw_traced_ink
                draw_ink(painter, rect.adjusted(margin, margin, -margin, -margin), image, color)


def paint_dots(themed: ThemedPainter, box: QRectF, positions: FloatArray, mark: DotMark) -> None:
    """Paint one dot per occupied cell of 2 pixels: round if there are few, and else square."""
    indices = _select_one_per_cell(positions, _find_visible(box, positions), themed.scale_length(2))
    positions, color_indices = positions[indices], mark.color_indices[indices]
    is_sparse = len(indices) <= MAX_ANTIALIASED_DOTS
    with preserve_painter_state(themed.painter):
        themed.painter.setRenderHint(QPainter.RenderHint.Antialiasing, is_sparse)
        for color_index in np.unique(color_indices).tolist():
            color = themed.blend_with_panel(
                themed.get_series_color(color_index if color_index >= 0 else None), 0.5
            )
            themed.painter.setPen(
                get_pen(
                    color,
                    themed.scale_length(4 if is_sparse else 2),
                    cap=ROUND_CAP if is_sparse else SQUARE_CAP,
                )
            )
            themed.painter.drawPoints(create_polygon(positions[color_indices == color_index]))


def paint_probe(
    themed: ThemedPainter, positions: FloatArray, spoke_ends: FloatArray, mark: ProbeMark
) -> None:
    """Paint the fading trail through `positions` (n, 2), and the ring and spokes at the last."""
    painter, theme = themed.painter, themed.theme
    _paint_spokes(themed, positions[-1], spoke_ends, mark.spoke_weights)
    ends = np.linspace(0, len(positions) - 1, TRAIL_SEGMENT_COUNT + 1).astype(int).tolist()
    for segment, (first, last) in enumerate(pairwise(ends)):
        opacity = 0.15 + 0.6 * segment / TRAIL_SEGMENT_COUNT
        painter.setPen(get_pen(make_translucent(theme.accent, opacity), theme.scale))
        draw_segments(painter, positions[first:last], positions[first + 1 : last + 1])
    if mark.image is None:
        _RingSprite(PROBE_RING_DIAMETER_PX * theme.scale, theme).draw_at(painter, positions[-1:])
        return
    diameter = themed.scale_length(38 if mark.image.ndim == 2 else 64)
    themed.set_stroke(theme.accent, 2)
    painter.setBrush(make_translucent(theme.panel, 0.92))
    painter.drawEllipse(_create_square(positions[-1], diameter))
    themed.draw_image(_create_square(positions[-1], 0.8 * diameter), mark.image)


def _paint_spokes(
    themed: ThemedPainter, center: FloatArray, ends: FloatArray, weights: FloatArray
) -> None:
    """Paint a line from the ring's edge to each thumbnail's, as wide as its weight."""
    painter, theme = themed.painter, themed.theme
    inset = themed.scale_length(PROBE_RING_DIAMETER_PX / 2)
    for end, weight in zip(ends, weights.tolist(), strict=True):
        length = float(np.hypot(*(end - center)))
        if length <= 1.8 * inset:
            continue
        step = (end - center) * inset / length
        width = round(themed.scale_length(1 + (MAX_SPOKE_WIDTH_PX - 1) * min(weight, 1)), 1)
        painter.setPen(get_pen(make_translucent(theme.accent, 0.5), width))
        painter.drawLine(QPointF(*(center + step)), QPointF(*(end - 0.8 * step)))


def _find_visible(box: QRectF, positions: FloatArray) -> IntArray:
    low, high = np.reshape(box.getCoords(), (2, 2))
    return np.flatnonzero(((positions > low) & (positions < high)).all(axis=1))


def _select_one_per_cell(positions: FloatArray, indices: IntArray, cell_size: float) -> IntArray:
    """Return the first of `indices` in each cell of a grid that pans with the points."""
    cells = ((positions[indices] - positions[0]) // cell_size).astype(np.int64)
    first_indices: IntArray = np.unique(cells @ (1 << 32, 1), return_index=True)[1]
    return indices[np.sort(first_indices)]


def _create_square(center: FloatArray, size: float) -> QRectF:
    return QRectF(center[0] - size / 2, center[1] - size / 2, size, size)


@dataclass(frozen=True)
class _RingSprite(Sprite):
    """A translucent ring, which leaves the thumbnail under it visible."""

    theme: Theme

    def paint_variant(self, painter: QPainter, variant: int) -> None:
        theme, radius = self.theme, self.size_px / 2 - self.theme.scale
        painter.setPen(get_pen(theme.accent, 2 * theme.scale))
        painter.setBrush(make_translucent(theme.accent, 0.16))
        painter.drawEllipse(QPointF(), radius, radius)
