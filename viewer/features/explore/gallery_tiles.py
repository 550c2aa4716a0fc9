"""The gallery's tiles, and the background rendering of their images."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from PIL import Image
from PyQt6.QtCore import QObject, QRectF, pyqtSignal
from PyQt6.QtGui import QColor, QImage, QPainter

from contourmap.core.analysis.collection import GlyphCollection
from contourmap.core.analysis.evaluation import PredictionTable
from contourmap.core.arrays import Ink
from contourmap.core.contour.overlay import compute_ink_overlay
from contourmap.core.glyphs.drawing import LoadedImage
from contourmap.core.progress import ProgressCallback
from contourmap.core.settings import Encoding
from contourmap.viewer.features.explore.model import ExploreModel
from contourmap.viewer.model.theme import Theme
from contourmap.viewer.rendering.images import array_to_qimage, draw_image, ink_to_qimage
from contourmap.viewer.rendering.orientation import compute_orientation_overlay, paint_contour_lines
from contourmap.viewer.rendering.pairs import elide_middle, format_glyph_caption, shorten_label
from contourmap.viewer.rendering.primitives import SMOOTH_RENDER_HINTS
from contourmap.viewer.rendering.text import ALIGN_RIGHT, draw_text, measure_text_width
from contourmap.viewer.session.async_cache import AsyncCache
from contourmap.viewer.session.tasks import Priority

GALLERY_TILE_SIZE = (94, 122)


@dataclass(frozen=True, eq=False)
class GalleryTile:
    """The content of one tile. Fields that are None are not painted."""

    collection: GlyphCollection
    index: int
    ink: QImage | None
    contours: QImage | None
    predictions: PredictionTable | None
    distance: int | None  # from what the gallery is ordered by


def paint_gallery_tile(painter: QPainter, box: QRectF, tile: GalleryTile, theme: Theme) -> None:
    collection, index, square = tile.collection, tile.index, _get_image_rect(box, theme)
    if tile.contours:
        draw_image(painter, square, tile.contours)
    else:
        painter.fillRect(square, QColor(theme.window))
    if tile.ink:
        draw_image(painter, square, tile.ink)
    line = QRectF(
        square.left(), square.bottom() + theme.scale_px(2), square.width(), theme.scale_px(16)
    )
    label, origin = format_glyph_caption(collection, index), collection.get_origin(index)
    label = elide_middle(label, theme.scale_px(13), line.width())  # bold is about a size wider
    draw_text(painter, line, label, theme.text, theme.scale_px(12), bold=True)
    remainder = line.adjusted(
        measure_text_width(label and f"{label} ", theme.scale_px(12), bold=True), 0, 0, 0
    )
    if tile.distance is not None:
        draw_text(
            painter,
            remainder,
            f"{tile.distance} away",
            theme.accent,
            theme.scale_px(11),
            ALIGN_RIGHT,
        )
    elif remainder.width() > theme.scale_px(40):
        if collection.fonts:
            origin = collection.get_source(index) if collection.fonts[1:] else origin.split()[0]
        _paint_origin(painter, remainder, shorten_label(origin), theme)
    if tile.predictions and tile.predictions.is_classified[index]:
        _paint_prediction(
            painter, line.translated(0, theme.scale_px(16)), tile.predictions, index, theme
        )


def _get_image_rect(box: QRectF, theme: Theme) -> QRectF:
    side = int(min(box.width() - theme.scale_px(10), box.height() - theme.scale_px(42)))
    return QRectF(int(box.center().x() - side / 2), box.top() + theme.scale_px(5), side, side)


def get_open_button_rect(box: QRectF, theme: Theme) -> QRectF:
    square, side = _get_image_rect(box, theme), theme.scale_px(24)
    return QRectF(square.right() - side, square.top(), side, side)


def _paint_origin(painter: QPainter, line: QRectF, origin: str, theme: Theme) -> None:
    """Paint `origin`. If it is too long, its first half goes on the line above."""
    size, parts = theme.scale_px(10), origin.split()
    if measure_text_width(origin, size) > line.width() and parts[1:]:
        half = (len(parts) + 1) // 2
        start, origin = (
            elide_middle(" ".join(parts[:half]), size, line.width()),
            " ".join(parts[half:]),
        )
        above = QRectF(line.left(), line.top() - size, line.width(), 1.2 * size)
        background = above.adjusted(above.width() - measure_text_width(start, size) - 3, 0, 0, 0)
        painter.fillRect(background, QColor(theme.panel))
        draw_text(painter, above, start, theme.muted, size, ALIGN_RIGHT)
    draw_text(
        painter, line, elide_middle(origin, size, line.width()), theme.muted, size, ALIGN_RIGHT
    )


def _paint_prediction(
    painter: QPainter, line: QRectF, predictions: PredictionTable, index: int, theme: Theme
) -> None:
    prediction, size = predictions.get_predicted_label(index), theme.scale_px(11)
    if prediction is None:
        draw_text(painter, line, "blank", theme.muted, size)
        return
    is_correct = predictions.true_classes[index] == predictions.predicted_classes[index]
    is_error = predictions.true_classes[index] >= 0 and not is_correct
    mark = "✓" if is_correct else "✗" if is_error else "as"
    text = f"{mark} {shorten_label(prediction)}{'' if predictions.familiar[index] else '?'}"
    color = theme.warning if is_error else theme.muted
    draw_text(
        painter,
        line.adjusted(0, 0, -theme.scale_px(27), 0),
        text,
        color,
        size,
        bold=bool(is_error),
    )
    familiarity = float(predictions.familiarity[index])
    draw_text(painter, line, f"{familiarity:.2f}", theme.muted, size, ALIGN_RIGHT)
    if measure_text_width(text, size, bold=True) < theme.scale_px(36):
        bar = QRectF(
            line.left() + theme.scale_px(37),
            line.center().y() - 2,
            theme.scale_px(20),
            theme.scale_px(4),
        )
        painter.fillRect(bar, QColor(theme.border))
        bar.setWidth(bar.width() * min(familiarity, 1))
        painter.fillRect(bar, QColor(theme.accent if predictions.familiar[index] else theme.muted))


IMAGE_SIZE_PX = 168
"""Twice the usual display size."""

MAX_SYNCHRONOUS_PIXELS = 128 * 128
"""Inks up to this size are converted synchronously, so that scrolling shows no gaps."""


class GalleryImages(QObject):
    ready = pyqtSignal()

    def __init__(self, model: ExploreModel) -> None:
        super().__init__(model)
        self._model, session = model, model.session
        self._inks = AsyncCache[int, QImage](session, self)
        self._maps = AsyncCache[int, QImage](session, self, Priority.BACKGROUND)
        self._cache_key: object = None
        self._inks.ready.connect(self.ready)
        self._maps.ready.connect(self.ready)
        for signal in (model.collection_opened, model.codes_changed, session.theme_changed):
            signal.connect(self._reset_caches)

    def request_inks(self, indices: Sequence[int]) -> list[QImage | None]:
        inks = self._model.collection.glyphs.inks
        is_small = isinstance(inks, np.ndarray) and inks[:1].size <= MAX_SYNCHRONOUS_PIXELS
        return self._inks.request_values(indices, synchronous=is_small)

    def request_maps(self, indices: Sequence[int]) -> list[QImage | None]:
        return self._maps.request_values(indices)

    def _reset_caches(self) -> None:
        model, session = self._model, self._model.session
        cache_key = model.collection, session.scene.settings.encoding, session.theme
        if cache_key == self._cache_key:
            return
        self._cache_key = collection, encoding, theme = cache_key

        def make_map(index: int, progress: ProgressCallback) -> QImage:
            progress(0)
            return _render_contour_map(_get_square_ink(collection, index), encoding, theme)

        self._inks.reset_values(
            lambda index, _: ink_to_qimage(_get_square_ink(collection, index), theme.ink)
        )
        self._maps.reset_values(make_map)


def _get_square_ink(collection: GlyphCollection, index: int) -> Ink:
    """Return the glyph at `IMAGE_SIZE_PX`: in position if it is from a font, and else centred."""
    ink = collection.glyphs.inks[index]
    square = ink if collection.fonts else LoadedImage("", ink).centered_ink
    return np.asarray(
        Image.fromarray(square).resize((IMAGE_SIZE_PX, IMAGE_SIZE_PX), Image.Resampling.BICUBIC)
    )


def _render_contour_map(ink: Ink, encoding: Encoding, theme: Theme) -> QImage:
    image = QImage(IMAGE_SIZE_PX, IMAGE_SIZE_PX, QImage.Format.Format_RGB32)
    image.fill(QColor(theme.background))
    if ink.any():
        overlay, box = compute_ink_overlay(ink, encoding, draft=True), QRectF(image.rect())
        with QPainter(image) as painter:
            painter.setRenderHints(SMOOTH_RENDER_HINTS)
            painter.drawImage(box, array_to_qimage(compute_orientation_overlay(overlay, theme)))
            paint_contour_lines(painter, box, overlay.outer_lines, theme.needle, theme)
    return image
