"""Painting of two glyphs and the map of the differences between their codes."""

import unicodedata
from collections.abc import Sequence

import numpy as np
from PyQt6.QtCore import QRectF, Qt
from PyQt6.QtGui import QColor, QFontMetricsF, QPainter

from contourmap.core.analysis.code_index import CodeDifference
from contourmap.core.analysis.collection import GlyphCollection
from contourmap.core.arrays import Ink
from contourmap.viewer.model.theme import Theme
from contourmap.viewer.rendering.images import (
    draw_image,
    draw_pixel_blocks,
    draw_thumbnail,
    ink_to_qimage,
)
from contourmap.viewer.rendering.orientation import draw_needles, orientation_to_rgba
from contourmap.viewer.rendering.primitives import (
    fit_rect,
    get_pen,
    map_to_rect,
)
from contourmap.viewer.rendering.text import (
    ALIGN_CENTER,
    ALIGN_RIGHT,
    draw_text,
    get_font,
    measure_text_width,
)
lazy from contourmap.core.analysis.confusable_pairs import ConfusablePair


def shorten_label(name: str) -> str:
    """Return the last part of a long path, or a combining mark on a dotted circle."""
    if len(name) == 1 and unicodedata.category(name).startswith("M"):
        return f"◌{name}"
    return name if len(name) < 12 else name.rsplit("/", 1)[-1] or name


def format_glyph_caption(collection: GlyphCollection, index: int) -> str:
    name = collection.get_caption(index)
    return name if len(name) > 1 else shorten_label(name)


def elide_middle(name: str, size: int, width: float) -> str:
    """Elide `name` to `width` pixels in the middle, since names in one set often share a prefix."""
    return QFontMetricsF(get_font(size)).elidedText(name, Qt.TextElideMode.ElideMiddle, width)


PAIR_TILE_SIZE = (164, 80)
SATURATING_DIFFERENCE = 0.7
"""The relative sample distance that is painted in full colour."""

GLYPH_OPACITY = 0.39


def paint_difference_map(
    painter: QPainter, box: QRectF, difference: CodeDifference, theme: Theme
) -> None:
    """Paint both glyphs over a background whose opacity is the local distance of their codes."""
    colors = np.full(
        (*difference.cell_differences.shape, 4), QColor(theme.warning).getRgb(), np.uint8
    )
    colors[..., 3] = 230 * np.minimum(difference.cell_differences / SATURATING_DIFFERENCE, 1)
    painter.fillRect(box, QColor(theme.window))
    draw_pixel_blocks(painter, box, colors)
    for ink in difference.normalized_images:
        _paint_translucent_ink(painter, box, ink, theme)


def _paint_translucent_ink(painter: QPainter, box: QRectF, ink: Ink, theme: Theme) -> None:
    """The opacity is in the pixels, because SVG would merge two glyphs before fading them."""
    draw_image(painter, box, ink_to_qimage((GLYPH_OPACITY * ink).astype(np.uint8), theme.ink))


def paint_pair(
    painter: QPainter,
    box: QRectF,
    collection: GlyphCollection,
    rank: int,
    pair: ConfusablePair,
    difference: CodeDifference | None,
    theme: Theme,
) -> None:
    """Paint a tile with both glyphs, their difference map, their names and their distance.

    While `difference` is None, only the text is painted.
    """
    painter.setPen(get_pen(theme.border))
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.drawRoundedRect(
        box.adjusted(2.5, 2.5, -2.5, -2.5), theme.scale_px(6), theme.scale_px(6)
    )
    inner = box.adjusted(
        theme.scale_px(8), theme.scale_px(8), -theme.scale_px(9), -theme.scale_px(2)
    )
    side = min(inner.width() / 3, inner.height() - theme.scale_px(20))
    square = QRectF(
        inner.center().x() - 1.5 * side,
        inner.center().y() - side / 2 - theme.scale_px(10),
        side,
        side,
    )
    line = QRectF(square.left(), square.bottom() + theme.scale_px(1), side, theme.scale_px(18))
    inset = side / 7
    is_same_character = collection.get_label(pair.first_index) == collection.get_label(
        pair.second_index
    )
    for column, index in enumerate((pair.first_index, pair.second_index)):
        cell = square.translated(column * side, 0)
        if difference and collection.fonts:
            draw_image(painter, cell, ink_to_qimage(difference.inks[column], theme.ink))
        elif difference:
            draw_thumbnail(
                painter,
                cell.adjusted(inset, inset, -inset, -inset),
                difference.inks[column],
                theme.ink,
            )
        has_labels = len(collection.labels) > 1
        name = (
            format_glyph_caption(collection, index)
            if has_labels
            else shorten_label(collection.get_origin(index))
        )
        if collection.fonts and not name.isascii():  # the character itself would look like its pair
            name = collection.get_origin(index).split()[0]
        if len(collection.fonts) > 1 and is_same_character:
            name = collection.get_source(index)
        size = theme.scale_px(12 if len(name) < 4 else 9)
        name = elide_middle(name, size, side - 3)
        draw_text(painter, line.translated(column * side, 0), name, theme.muted, size, ALIGN_CENTER)
    if difference:
        paint_difference_map(painter, square.translated(2 * side, 0), difference, theme)
    text = str(pair.distance) if pair.distance else "identical"
    line.translate(2 * side, 0)
    draw_text(painter, line, text, theme.text, theme.scale_px(11), ALIGN_RIGHT, bold=True)
    if pair.distance:
        draw_text(painter, line, f"{rank}.", theme.muted, theme.scale_px(10))


def paint_side_by_side(
    painter: QPainter, box: QRectF, names: Sequence[str], difference: CodeDifference, theme: Theme
) -> None:
    """Paint each normalised glyph with its decoded orientations, and then the difference map."""
    gap, heading = theme.scale_px(14), theme.scale_px(20)
    side = int(max(1, min((box.width() - 2 * gap) / 3, box.height() - heading)))
    top = box.center().y() - (side - heading) / 2
    first = QRectF(int(box.center().x() - 1.5 * side - gap), int(top), side, side)
    titles = [*names, "Difference"]
    for column, title in enumerate(titles):
        square = first.translated(column * (side + gap), 0)
        line = QRectF(square.left(), square.top() - heading, side, heading - theme.scale_px(3))
        square = fit_rect(square, *difference.normalized_images.shape[:0:-1])
        if column < len(names):
            _paint_decoded_glyph(painter, square, difference, column, theme)
        else:
            paint_difference_map(painter, square, difference, theme)
            total = str(difference.distance)
            draw_text(
                painter, line, total, theme.warning, theme.scale_px(12), ALIGN_RIGHT, bold=True
            )
            line.setRight(
                line.right() - measure_text_width(total, theme.scale_px(12), bold=True) - 2
            )
        draw_text(painter, line, title, theme.muted, theme.scale_px(12))


def _paint_decoded_glyph(
    painter: QPainter, box: QRectF, difference: CodeDifference, glyph_index: int, theme: Theme
) -> None:
    angle, shape = difference.angles[glyph_index], difference.cell_differences.shape
    defined = ~np.isnan(angle)
    colors = np.zeros((*shape, 4), np.uint8)
    cells = (difference.sample_positions[defined, ::-1] * shape).astype(int)
    colors[*cells.T] = orientation_to_rgba(angle[defined], 1, theme)
    painter.fillRect(box, QColor(theme.window))
    draw_pixel_blocks(painter, box, colors)
    _paint_translucent_ink(painter, box, difference.normalized_images[glyph_index], theme)
    length = 0.62 * box.width() / max(shape)
    positions = map_to_rect(box, difference.sample_positions[defined])
    draw_needles(painter, positions, angle[defined], length, theme.ink, max(1, length / 9))
