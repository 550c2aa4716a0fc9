"""The canvas widget, which turns pointer events into strokes and shows ink before it
is analysed.
"""

from dataclasses import replace

import numpy as np
from PyQt6.QtCore import QEvent, QPointF, QRect, QRectF, QSize, Qt
from PyQt6.QtGui import (
    QColor,
    QImage,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPointingDevice,
    QRegion,
    QTabletEvent,
)
from PyQt6.QtWidgets import QSizePolicy, QWidget

from contourmap.core.glyphs.drawing import (
    Drawing,
    Point,
    Stroke,
    find_grid_cell,
    is_near_cell_center,
)
from contourmap.viewer.model.scene import Overlay, Scene
from contourmap.viewer.model.snapshot import Snapshot
from contourmap.viewer.model.strokes import DEFAULT_PEN_WIDTH, StrokeSmoother
from contourmap.viewer.model.theme import Theme
from contourmap.viewer.rendering.canvas import (
    compute_sample_positions,
    paint_canvas,
    paint_over_ink,
    paint_under_ink,
)
from contourmap.viewer.rendering.ink import (
    compute_stroke_bounds,
    compute_stroke_region,
    get_ink_rect,
    paint_ink,
    paint_strokes,
    render_ink_layer,
)
from contourmap.viewer.rendering.primitives import (
    SMOOTH_RENDER_HINTS,
    UNIT_SQUARE_CORNERS,
    draw_polygon_edges,
    fill_uncovered_area,
    get_pen,
    get_pixel_ratio,
    is_raster,
    make_translucent,
    map_to_rect,
    preserve_painter_state,
)
from contourmap.viewer.rendering.text import ALIGN_CENTER, draw_text, measure_text_width
from contourmap.viewer.session.session import Session
from contourmap.viewer.widgets.cached_layer import CachedLayer


class ActiveStroke:
    """The stroke between pen down and pen up. Points are in the canvas's unit square."""

    def __init__(self, session: Session, point: Point, width: float, *, is_eraser: bool) -> None:
        self._session, self._smoother = session, StrokeSmoother(point)
        scene = session.scene
        drawing = replace(scene.drawing, is_example=False) if is_eraser else scene.drawing
        self._drawing = drawing.add_stroke(Stroke((point,), width, is_eraser))
        session.press_pen()
        session.set_scene(replace(scene, drawing=self._drawing), undoable=True)

    @property
    def is_interrupted(self) -> bool:
        """Whether the drawing was undone, cleared or replaced during the stroke."""
        return self._session.scene.drawing is not self._drawing

    def add_point(self, point: Point, *, last: bool = False) -> None:
        if not self.is_interrupted and (points := self._compute_new_points(point, last)):
            self._drawing = self._drawing.extend_last_stroke(points)
            self._session.set_scene(replace(self._session.scene, drawing=self._drawing))

    def _compute_new_points(self, point: Point, last: bool) -> list[Point]:
        if grid := self._session.scene.pixel_grid_shape:
            is_new_cell = find_grid_cell(point, grid) != find_grid_cell(
                self._drawing.strokes[-1].points[-1], grid
            )
            return [point] if is_new_cell and (last or is_near_cell_center(point, grid)) else []
        return self._smoother.add_point(point)


MAX_UNCACHED_POINTS = 24
"""The newest points are repainted in each frame, since caching them singly would alias the edges.
"""


class InkCache:
    """The ink as an image, so that painting time does not grow with the length of the drawing."""

    def __init__(self) -> None:
        self._image = QImage()
        self._cached_drawing = Drawing()
        self._color = ""
        self._ink_bounds = QRect()

    def paint(self, painter: QPainter, canvas: QRectF, drawing: Drawing, theme: Theme) -> None:
        side = round(canvas.width() * get_pixel_ratio(painter))
        image_rect, uncached = (
            QRectF(0, 0, side, side),
            drawing.find_added_strokes(self._cached_drawing),
        )
        if uncached is None or side != self._image.width() or theme.ink != self._color:
            self._image, self._color = render_ink_layer(drawing, side, theme), theme.ink
            self._ink_bounds = (
                image_rect.toRect()
                if drawing.image
                else compute_stroke_bounds(image_rect, drawing.strokes)
            )
            self._cached_drawing, uncached = drawing, []
        elif sum(len(stroke.points) for stroke in uncached) > MAX_UNCACHED_POINTS or any(
            stroke.is_eraser for stroke in uncached
        ):
            with QPainter(self._image) as layer:
                paint_strokes(layer, image_rect, uncached, theme)
            self._ink_bounds |= compute_stroke_bounds(image_rect, uncached)
            self._cached_drawing, uncached = drawing, []
        if source_rect := (self._ink_bounds & self._image.rect()).toRectF():
            scale = canvas.width() / side
            target_rect = QRectF(
                canvas.topLeft() + source_rect.topLeft() * scale, source_rect.size() * scale
            )
            painter.drawImage(target_rect, self._image, source_rect)
        paint_strokes(painter, canvas, uncached, theme)


ERASER_WIDTH_RATIO = 2.5
"""The eraser's width relative to the pen's."""


class Canvas(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.pen_width = DEFAULT_PEN_WIDTH
        self.is_erasing = False
        self._stroke: ActiveStroke | None = None
        self._button = Qt.MouseButton.NoButton
        self._is_stylus_inverted = False
        self._ink, self._under_ink = InkCache(), CachedLayer(self._paint_under_ink)
        self._drawing = Drawing()
        self._tip_region = QRegion()
        """The region that the pen has covered since the last paint."""
        self.setAccessibleName("Canvas")
        self.setMouseTracking(True)
        self.setCursor(Qt.CursorShape.CrossCursor)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.PreventContextMenu)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        session.scene_changed.connect(self._on_scene_changed)
        for signal in (
            session.snapshot_ready,
            session.hovered_sample_changed,
            session.theme_changed,
        ):
            signal.connect(self._request_repaint)

    def _on_scene_changed(self, scene: Scene) -> None:
        before, self._drawing = self._drawing, scene.drawing
        is_drawing = self._stroke and not self._stroke.is_interrupted and not scene.pixel_grid_shape
        if is_drawing and (added_strokes := scene.drawing.find_added_strokes(before)):
            self._tip_region |= compute_stroke_region(self.drawing_rect, added_strokes)
            self.update(self._tip_region)
        else:
            self.update()

    def _request_repaint(self) -> None:
        self.update()

    def minimumSizeHint(self) -> QSize:
        return QSize(200, 200)

    @property
    def drawing_rect(self) -> QRectF:
        """The square drawing area, in widget pixels."""
        side = max(1, min(self.width(), self.height()))
        return QRectF((self.width() - side) // 2, (self.height() - side) // 2, side, side)

    @property
    def snapshot(self) -> Snapshot | None:
        """The latest snapshot, or None if it was taken in the other pixel mode."""
        snapshot = self.session.snapshot
        return (
            snapshot
            if snapshot and snapshot.scene.pixel_grid_shape == self.session.scene.pixel_grid_shape
            else None
        )

    def map_to_drawing(self, position: QPointF) -> Point:
        inside = (position - self.drawing_rect.topLeft()) / self.drawing_rect.width()
        return inside.x(), inside.y()

    def tabletEvent(self, event: QTabletEvent | None) -> None:
        if event:  # an ignored tablet event is resent as a mouse event
            self._is_stylus_inverted = event.pointerType() == QPointingDevice.PointerType.Eraser
            self._is_stylus_inverted &= event.type() != QEvent.Type.TabletRelease
            event.ignore()

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        buttons = Qt.MouseButton.LeftButton, Qt.MouseButton.RightButton
        if not event or event.button() not in buttons or self._stroke:
            return
        erases = (
            self.is_erasing
            or self._is_stylus_inverted
            or event.button() == Qt.MouseButton.RightButton
        )
        width, self._button = self.pen_width * (ERASER_WIDTH_RATIO if erases else 1), event.button()
        self._stroke = ActiveStroke(
            self.session, self.map_to_drawing(event.position()), width, is_eraser=erases
        )

    def mouseMoveEvent(self, event: QMouseEvent | None) -> None:
        if not event:
            return
        if self._stroke and (self._stroke.is_interrupted or not event.buttons() & self._button):
            self._end_stroke()  # the release event may have gone to another window
        if self._stroke:
            self._stroke.add_point(self.map_to_drawing(event.position()))
        else:
            self._hover_sample_at(event.position())

    def mouseReleaseEvent(self, event: QMouseEvent | None) -> None:
        if event and self._stroke and event.button() == self._button:
            self._stroke.add_point(self.map_to_drawing(event.position()), last=True)
            self._end_stroke()

    def leaveEvent(self, event: QEvent | None) -> None:
        self.session.set_hovered_sample(None)

    def hideEvent(self, event: QEvent | None) -> None:
        self._end_stroke()

    def _end_stroke(self) -> None:
        self._stroke = None
        self.session.lift_pen()

    def _hover_sample_at(self, position: QPointF) -> None:
        snapshot, nearest = self.snapshot, None
        if snapshot and snapshot.glyph and Overlay.GRID in snapshot.scene.overlays:
            box = get_ink_rect(self.drawing_rect, snapshot.scene)
            positions, _, spacing = compute_sample_positions(box, snapshot.glyph)
            distances = np.hypot(*(positions - (position.x(), position.y())).T)
            nearest = int(distances.argmin()) if distances.min() < spacing else None
        self.session.set_hovered_sample(nearest)

    def paintEvent(self, event: QPaintEvent | None) -> None:
        scene, theme, square = self.session.scene, self.session.theme, self.drawing_rect
        tip, self._tip_region = self._tip_region, QRegion()
        with QPainter(self) as painter:
            if event and tip and not event.region() - tip:  # the next snapshot smooths its edges
                erased = scene.drawing.strokes[-1].is_eraser
                painter.fillRect(event.rect(), QColor(theme.background if erased else theme.ink))
                return
            if self.snapshot and not is_raster(painter):  # exported, so as lines, not pixels
                painter.setClipRect(square)
                paint_canvas(painter, square, self.snapshot, theme)
                return
            if self.session.is_pen_down:  # every frame differs, so caching would only cost time
                fill_uncovered_area(painter, self.rect(), theme.panel, get_ink_rect(square, scene))
                self._paint_under_ink(painter)
            else:
                cache_key = (
                    self.snapshot,
                    id(scene.drawing.displayed_pixels),
                    scene.pixel_grid_shape,
                    scene.overlays,
                )
                self._under_ink.paint_layer(painter, self.size(), theme, *cache_key)
            painter.setClipRect(square)
            if scene.pixel_grid_shape:
                paint_ink(painter, square, scene, theme)
            else:
                self._ink.paint(painter, square, scene.drawing, theme)
            painter.setRenderHints(SMOOTH_RENDER_HINTS)
            if snapshot := self.snapshot:
                paint_over_ink(painter, square, snapshot, theme)
                self._paint_hovered_sample(painter, snapshot)
            if (scene.drawing.is_example and not scene.pin) or scene.drawing == Drawing():
                self._paint_hint(painter)

    def _paint_under_ink(self, painter: QPainter) -> None:
        scene, theme = self.session.scene, self.session.theme
        ink_rect = get_ink_rect(self.drawing_rect, scene)
        with preserve_painter_state(painter):
            painter.setRenderHints(SMOOTH_RENDER_HINTS)
            paint_under_ink(painter, self.drawing_rect, scene, self.snapshot, theme)
            painter.setPen(get_pen(theme.border))
            draw_polygon_edges(
                painter, map_to_rect(ink_rect.adjusted(0.5, 0.5, -0.5, -0.5), UNIT_SQUARE_CORNERS)
            )

    def _paint_hovered_sample(self, painter: QPainter, snapshot: Snapshot) -> None:
        sample, theme = self.session.hovered_sample_index, self.session.theme
        if (
            snapshot.glyph
            and sample is not None
            and sample < len(snapshot.glyph.sensors.sample_positions)
        ):
            box = get_ink_rect(self.drawing_rect, snapshot.scene)
            positions, _, spacing = compute_sample_positions(box, snapshot.glyph)
            radius = min(0.6 * spacing, theme.scale_px(24))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            for color, width in ((theme.background, 4.5), (theme.text, 2)):
                painter.setPen(get_pen(color, width * theme.scale))
                painter.drawEllipse(QPointF(*positions[sample]), radius, radius)

    def _paint_hint(self, painter: QPainter) -> None:
        theme, square = self.session.theme, self.drawing_rect
        size, text = theme.scale_px(14), "Draw here"
        box = QRectF(0, 0, measure_text_width(text, size, bold=True) + 2 * size, 2.1 * size)
        box.moveCenter(square.center())
        if self.session.scene.drawing.is_example:
            box.moveTopRight(square.topRight() + QPointF(-size, size))
        painter.setPen(get_pen(theme.accent))
        painter.setBrush(make_translucent(theme.panel, 0.92))
        painter.drawRoundedRect(box, box.height() / 2, box.height() / 2)
        draw_text(painter, box, text, theme.accent, size, ALIGN_CENTER, bold=True)
