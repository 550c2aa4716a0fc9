"""Painting of the canvas: background, orientation colours, contour lines, ink, frame
and samples.
"""

import numpy as np
from PyQt6.QtCore import QPointF, QRectF, Qt
from PyQt6.QtGui import QColor, QImage, QPainter

from contourmap.core.arrays import Array, FloatArray, IntArray
from contourmap.core.contour.encoder import EncodedGlyph
from contourmap.core.contour.overlay import ContourOverlay
from contourmap.core.preprocessing.modes import PreprocessingMode
from contourmap.viewer.model.explanation import MAX_LABEL_LENGTH, REGIONS_PER_SIDE
from contourmap.viewer.model.label_text import quote_label
from contourmap.viewer.model.scene import Overlay, Scene
from contourmap.viewer.model.snapshot import Snapshot
from contourmap.viewer.model.theme import Theme
from contourmap.viewer.rendering.drawn_text import paint_drawn_text
from contourmap.viewer.rendering.images import (
    array_to_qimage,
    composite_over_color,
    draw_image,
    draw_pixel_blocks,
    ink_to_qimage,
    intensity_to_qimage,
    open_draft_painter,
)
from contourmap.viewer.rendering.ink import get_ink_rect, paint_ink
from contourmap.viewer.rendering.orientation import (
    compute_orientation_overlay,
    draw_needles,
    orientation_to_rgba,
    paint_color_wheel,
    paint_contour_lines,
)
from contourmap.viewer.rendering.primitives import (
    UNIT_SQUARE_CORNERS,
    create_polygon,
    draw_grid_lines,
    draw_polygon_edges,
    fit_rect,
    get_pen,
    make_translucent,
    map_to_rect,
    preserve_painter_state,
)
from contourmap.viewer.rendering.text import ALIGN_CENTER, draw_text, measure_text_width

MIN_SAMPLE_SPACING_PX = 14
"""Denser samples are subsampled for display."""


def compute_sample_positions(
    box: QRectF, glyph: EncodedGlyph
) -> tuple[FloatArray, IntArray, float]:
    """Return the pixel positions (s, 2) of all samples, the indices to draw, and their spacing."""
    sensors, encoding = glyph.sensors, glyph.sensors.encoding
    unit_positions = (sensors.sample_positions[:, ::-1] + 0.5) / encoding.shape[::-1]
    positions = map_to_rect(box, _map_frame_to_image(unit_positions, glyph))
    size = np.diag(glyph.matrix)[1::-1] * (box.height(), box.width())
    if len(positions) != encoding.rows * encoding.columns:  # an irregular array
        spacing = max(MIN_SAMPLE_SPACING_PX, float(np.sqrt(size.prod() / len(positions))))
        _, visible_indices = np.unique(positions // spacing, axis=0, return_index=True)
        return positions, visible_indices, spacing
    counts = np.array([encoding.rows, encoding.columns])
    strides = np.ceil(MIN_SAMPLE_SPACING_PX * counts / size).astype(int).clip(1, counts)
    rows, columns = (
        np.arange((n - 1) % k // 2, n, k) for n, k in zip(counts, strides, strict=True)
    )
    visible_indices = (rows[:, None] * encoding.columns + columns).ravel()
    return positions, visible_indices, float((size / counts * strides).min())


def paint_samples(
    painter: QPainter, box: QRectF, snapshot: Snapshot, glyph: EncodedGlyph, theme: Theme
) -> None:
    """Paint the dashed frame and a needle per sample. `box` is the area of the snapshot's ink."""
    if not snapshot.scene.pixel_grid_shape:
        painter.setPen(get_pen(make_translucent(theme.needle, 0.7), theme.scale, dashed=True))
        draw_polygon_edges(painter, map_to_rect(box, compute_frame_corners(glyph)))
    positions, visible_indices, spacing = compute_sample_positions(box, glyph)
    positions, spacing = positions[visible_indices], min(spacing, theme.scale_px(44))
    if snapshot.comparison and snapshot.scene.selected_label is not None:
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(make_translucent(theme.warning, 0.5))
        radii = (
            np.sqrt(snapshot.comparison.relative_sample_distances[visible_indices]) * spacing / 2
        )
        for (x, y), radius in zip(positions.tolist(), radii.tolist(), strict=True):
            painter.drawEllipse(QPointF(x, y), radius, radius)
    if not glyph.sensors.encoding.model.is_oriented:
        draw_needles(
            painter, positions, np.full(len(visible_indices), np.nan), spacing / 3, theme.needle, 1
        )
        return
    # Map each orientation from the frame to the canvas, through the scale and the shear.
    decoded_angles, size = glyph.decoded_angles[visible_indices], (box.width(), box.height())
    directions = (
        np.column_stack([np.cos(decoded_angles), -np.sin(decoded_angles)])
        / glyph.sensors.encoding.shape[::-1]
    )
    x, y = (directions @ glyph.matrix[:2, :2].T * size).T
    angle = np.arctan2(-y, x)
    unit_positions = ((positions - (box.left(), box.top())) / size).clip(0, 0.9999)
    columns, rows = (unit_positions * snapshot.ink.shape[::-1]).astype(int).T
    on_ink = snapshot.ink[rows, columns] > 127
    length = 2 * round(0.29 * spacing)  # quantised, since each length needs its own sprite sheet
    for subset, color in ((~on_ink, theme.needle), (on_ink, theme.background)):
        draw_needles(painter, positions[subset], angle[subset], length, color, 1.6 * theme.scale)


def compute_frame_corners(glyph: EncodedGlyph) -> FloatArray:
    """Return the frame's corners (4, 2), relative to the unit square of the glyph's image."""
    return _map_frame_to_image(UNIT_SQUARE_CORNERS, glyph)


def _map_frame_to_image(points: FloatArray, glyph: EncodedGlyph) -> FloatArray:
    """Map `points` (k, 2) from the frame's unit square to the image's."""
    mapped: FloatArray = points @ glyph.matrix[:2, :2].T + glyph.matrix[:2, 2]
    return mapped


def paint_canvas(painter: QPainter, canvas: QRectF, snapshot: Snapshot, theme: Theme) -> None:
    """Paint all layers of the square `canvas`. The frame may overhang; see `fit_canvas_rect`."""
    with preserve_painter_state(painter):
        painter.setClipRect(canvas, Qt.ClipOperation.IntersectClip)
        paint_under_ink(painter, canvas, snapshot.scene, snapshot, theme)
        paint_ink(painter, canvas, snapshot.scene, theme)
    paint_over_ink(painter, canvas, snapshot, theme)


def fit_canvas_rect(box: QRectF, snapshot: Snapshot) -> QRectF:
    """Return the largest canvas that fits in `box` together with the glyph's frame."""
    points = UNIT_SQUARE_CORNERS
    if (glyph := _get_glyph_with_grid(snapshot)) and not snapshot.scene.pixel_grid_shape:
        points = np.vstack([UNIT_SQUARE_CORNERS, compute_frame_corners(glyph)])
    (left, top), (width, height) = points.min(axis=0), np.ptp(points, axis=0)
    bounds = fit_rect(box, width, height)
    side = bounds.width() / width
    return QRectF(bounds.left() - left * side, bounds.top() - top * side, side, side)


def _get_glyph_with_grid(snapshot: Snapshot) -> EncodedGlyph | None:
    """Return the glyph if its frame and samples are visible, or else None."""
    return _get_encoded_glyph(snapshot) if Overlay.GRID in snapshot.scene.overlays else None


def _get_encoded_glyph(snapshot: Snapshot) -> EncodedGlyph | None:
    """Return the glyph, or None if the canvas shows an image's intensities instead of its ink."""
    scene = snapshot.scene
    shows_intensities = scene.drawing.displayed_pixels is not None and not scene.pixel_grid_shape
    return None if shows_intensities else snapshot.glyph


def paint_under_ink(
    painter: QPainter, canvas: QRectF, scene: Scene, snapshot: Snapshot | None, theme: Theme
) -> None:
    box = get_ink_rect(canvas, scene)
    overlay = snapshot.contour_overlay if snapshot else None
    if (intensities := scene.drawing.displayed_pixels) is not None and not scene.pixel_grid_shape:
        is_overlay_current = snapshot and snapshot.scene.drawing.displayed_pixels is intensities
        _paint_intensities(
            painter, box, intensities, overlay if is_overlay_current else None, scene, theme
        )
        return
    color_overlay = overlay if Overlay.COLOR in scene.overlays else None
    draft = bool(snapshot and snapshot.is_pen_down)
    if color_overlay and not scene.pixel_grid_shape:
        colors = composite_over_color(
            theme.background, array_to_qimage(compute_orientation_overlay(color_overlay, theme))
        )
        with open_draft_painter(painter, box, draft) as draft_painter:
            draw_image(draft_painter, box, colors)
    else:
        _paint_background(painter, box, color_overlay, scene, theme)
    if overlay and Overlay.LINES in scene.overlays:
        with preserve_painter_state(painter):
            painter.setClipRect(box, Qt.ClipOperation.IntersectClip)
            paint_contour_lines(painter, box, overlay.outer_lines, theme.needle, theme, draft=draft)
    if snapshot and snapshot.analysis and snapshot.analysis.mode is not PreprocessingMode.AS_DRAWN:
        with preserve_painter_state(painter):  # the mask that was encoded, behind the ink
            painter.setOpacity(0.25)
            draw_image(painter, box, ink_to_qimage(snapshot.analysis.glyph.ink, theme.accent))


def _paint_background(
    painter: QPainter, box: QRectF, overlay: ContourOverlay | None, scene: Scene, theme: Theme
) -> None:
    """Paint a plain background or, in pixel mode, a grid of pixels coloured by orientation."""
    painter.fillRect(box, QColor(theme.background))
    if overlay:
        draw_pixel_blocks(painter, box, compute_orientation_overlay(overlay, theme))
    if scene.pixel_grid_shape:
        painter.setPen(get_pen(make_translucent(theme.needle, 0.18)))
        draw_grid_lines(painter, box, scene.pixel_grid_shape)
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawRect(box)


def _paint_intensities(
    painter: QPainter,
    box: QRectF,
    intensities: Array,
    overlay: ContourOverlay | None,
    scene: Scene,
    theme: Theme,
) -> None:
    """Paint the original image, faded under its contours, and grey under orientation colours."""
    painter.fillRect(box, QColor(theme.background))
    is_colored = overlay and Overlay.COLOR in scene.overlays
    image = intensity_to_qimage(intensities)
    if is_colored:
        image.convertTo(QImage.Format.Format_Grayscale8)
    with preserve_painter_state(painter):
        painter.setOpacity(0.55 if overlay else 1)
        draw_image(painter, fit_rect(box, image.width(), image.height()), image)
    if overlay and is_colored:
        opacity = 0.7 * np.minimum(2 * overlay.field.strength, 1) * overlay.opacity
        draw_image(
            painter, box, array_to_qimage(orientation_to_rgba(overlay.field.angle, opacity, theme))
        )
    if overlay and Overlay.LINES in scene.overlays:
        paint_contour_lines(painter, box, overlay.outer_lines, theme.ink, theme)


def paint_over_ink(painter: QPainter, canvas: QRectF, snapshot: Snapshot, theme: Theme) -> None:
    scene = snapshot.scene
    box = get_ink_rect(canvas, scene)
    if snapshot.contour_overlay and Overlay.LINES in scene.overlays:
        paint_contour_lines(
            painter, box, snapshot.contour_overlay.inner_lines, theme.background, theme
        )
    if glyph := _get_glyph_with_grid(snapshot):
        paint_samples(painter, box, snapshot, glyph, theme)
    if glyph := _get_encoded_glyph(snapshot):
        _paint_deciding_regions(painter, box, snapshot, glyph, theme)
    oriented = scene.settings.encoding.model.is_oriented
    if snapshot.contour_overlay and Overlay.COLOR in scene.overlays and oriented:
        _paint_color_legend(painter, canvas, scene, theme)
    if snapshot.drawn_text:
        paint_drawn_text(painter, box, snapshot.drawn_text, theme)


def _paint_deciding_regions(
    painter: QPainter, box: QRectF, snapshot: Snapshot, glyph: EncodedGlyph, theme: Theme
) -> None:
    """Outline the regions that decided, if the classifiers disagree or a label is selected."""
    explanation, analysis = snapshot.explanation, snapshot.analysis
    if not (explanation and analysis and explanation.region_indices):
        return
    if not explanation.has_disagreement and snapshot.scene.selected_label is None:
        return
    bounds = QRectF()
    painter.setPen(get_pen(theme.accent, 2.5 * theme.scale))
    painter.setBrush(make_translucent(theme.accent, 0.1))
    for index in explanation.region_indices:
        corners = (UNIT_SQUARE_CORNERS + divmod(index, REGIONS_PER_SIDE)[::-1]) / REGIONS_PER_SIDE
        polygon = create_polygon(map_to_rect(box, _map_frame_to_image(corners, glyph)))
        painter.drawPolygon(polygon)
        bounds = bounds or polygon.boundingRect()
    names = (
        quote_label(label or "", MAX_LABEL_LENGTH)
        for label in (analysis.label, explanation.rival_label)
    )
    text, size = "decided {} over {}".format(*names), theme.scale_px(12)
    label = QRectF(0, 0, measure_text_width(text, size, bold=True) + size, 1.7 * size)
    is_low = explanation.region_indices[0] >= REGIONS_PER_SIDE * (REGIONS_PER_SIDE - 1)
    frame = create_polygon(map_to_rect(box, compute_frame_corners(glyph))).boundingRect()
    y = frame.bottom() + size / 2 if is_low else frame.top() - label.height() - size / 2
    x = bounds.center().x() - label.width() / 2
    label.moveTo(
        max(min(x, box.right() - label.width()), box.left()),
        max(min(y, box.bottom() - label.height()), box.top()),
    )
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(theme.accent))
    painter.drawRoundedRect(label, size / 3, size / 3)
    draw_text(painter, label, text, theme.panel, size, ALIGN_CENTER, bold=True)


def _paint_color_legend(painter: QPainter, canvas: QRectF, scene: Scene, theme: Theme) -> None:
    is_large = canvas.width() > theme.scale_px(300)
    side, margin = (
        (theme.scale_px(36), theme.scale_px(10))
        if is_large
        else (theme.scale_px(22), theme.scale_px(5))
    )
    wheel = QRectF(canvas.left() + margin, canvas.bottom() - margin - side, side, side)
    paint_color_wheel(painter, wheel, theme)
    if is_large and not scene.pixel_grid_shape and scene.drawing.displayed_pixels is None:
        text, size = "colour = orientation", theme.scale_px(11)
        label = QRectF(wheel.right() + 2, 0, measure_text_width(text, size) + size, 1.6 * size)
        label.moveTop(wheel.center().y() - label.height() / 2)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(make_translucent(theme.background, 0.9))  # covers any needles
        painter.drawRoundedRect(label, size / 2, size / 2)
        draw_text(painter, label, text, theme.muted, size, ALIGN_CENTER)
