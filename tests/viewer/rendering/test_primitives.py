"""The optimised painting functions, compared with direct QPainter calls."""

import sys

import numpy as np
import pytest
from PyQt6.QtCore import QLineF, QPointF, QRectF, QSize, Qt
from PyQt6.QtGui import QColor, QImage, QPainter

from contourmap.viewer.model.theme import DARK_THEME
from contourmap.viewer.rendering.images import (
    draw_pixel_blocks,
    intensity_to_qimage,
    open_draft_painter,
)
from contourmap.viewer.rendering.orientation import draw_needles
from contourmap.viewer.rendering.primitives import (
    SMOOTH_RENDER_HINTS,
    UNIT_SQUARE_CORNERS,
    draw_polygon_edges,
    get_pen,
)
from contourmap.viewer.rendering.text import (
    ALIGN_CENTER,
    ALIGN_LEFT,
    ALIGN_RIGHT,
    draw_text,
    get_font,
)
from contourmap.viewer.widgets.cached_layer import CachedLayer

pytestmark = pytest.mark.usefixtures("qapp")


def render_darkness(paint, scale=1):
    image = QImage(QSize(200, 200) * scale, QImage.Format.Format_RGB32)
    image.setDevicePixelRatio(scale)
    image.fill(QColor("white"))
    with QPainter(image) as painter:
        painter.setRenderHints(SMOOTH_RENDER_HINTS)
        paint(painter)
    pixels = np.frombuffer(image.constBits().asstring(image.sizeInBytes()), np.uint8)
    return 1 - pixels.reshape(image.height(), -1, 4)[..., 1] / 255


@pytest.mark.parametrize(("scale", "length"), [(1, 12), (2, 20), (4, 30)])
def test_draw_needles_matches_individual_strokes(scale, length):
    positions = 20 + 0.5 / scale + 40 * np.indices((5, 5)).reshape(2, -1).T
    angle = np.append(np.arange(-4, 18) * np.pi / 12, [np.nan] * 3)

    def paint_individually(painter):
        for (x, y), orientation in zip(positions, angle, strict=True):
            painter.setPen(get_pen("black", 1.2 if np.isnan(orientation) else 2))
            if np.isnan(orientation):
                painter.drawEllipse(QPointF(x, y), length / 5, length / 5)
            else:
                half = QLineF.fromPolar(length / 2, np.degrees(orientation)).p2()
                painter.drawLine(QPointF(x, y) - half, QPointF(x, y) + half)

    actual = render_darkness(
        lambda painter: draw_needles(painter, positions, angle, length, "black", 2), scale
    )
    expected = render_darkness(paint_individually, scale)
    assert np.abs(actual - expected).sum() < 0.03 * expected.sum()


@pytest.mark.parametrize(
    "align",
    [
        ALIGN_LEFT,
        ALIGN_RIGHT,
        ALIGN_CENTER,
        Qt.AlignmentFlag.AlignTop,
        Qt.AlignmentFlag.AlignBottom,
    ],
)
def test_draw_text_matches_qt_alignment(align):
    box, text = QRectF(20, 30, 150, 61), "Stored 7"

    def paint_in_box(painter):
        painter.setFont(get_font(15))
        painter.drawText(box, align, text)

    actual = render_darkness(lambda painter: draw_text(painter, box, text, "black", 15, align))
    centers = [
        np.argwhere(item > 0.5).mean(axis=0) for item in (actual, render_darkness(paint_in_box))
    ]
    np.testing.assert_allclose(*centers, atol=1.01)


@pytest.mark.parametrize("scale", [1, 1.25, 1.5])
def test_a_layer_covers_every_pixel_that_its_widget_touches(scale):
    layer, covered_size = CachedLayer(lambda _: None), int(np.ceil(101 * scale))
    displayed = render_darkness(
        lambda painter: layer.paint_layer(painter, QSize(101, 101), DARK_THEME), scale
    )
    np.testing.assert_allclose(
        displayed[:covered_size, :covered_size], 1 - QColor(DARK_THEME.panel).green() / 255
    )


def render_with_draft_painter(paint, is_draft, cells=(1, 1)):
    box = QRectF(10, 25, 175, 140)

    def paint_draft(painter):
        with open_draft_painter(painter, box, is_draft, cells) as brush:
            paint(brush, box)

    return render_darkness(paint_draft, 4)


@pytest.mark.parametrize("seed", range(3))
def test_draft_painter_approximates_full_resolution(seed):
    image = intensity_to_qimage(np.random.default_rng(seed).integers(150, 250, (40, 40)))
    actual, expected = (
        render_with_draft_painter(lambda p, box: p.drawImage(box, image), item)
        for item in (True, False)
    )
    assert 0 < np.abs(actual - expected).max() < 0.05


@pytest.mark.parametrize("cells", [(7, 5), (14, 25), (35, 7)])
def test_draft_painter_preserves_cell_edges(cells):
    colors = np.random.default_rng(0).integers(256, size=(*cells, 4))
    actual, expected = (
        render_with_draft_painter(
            lambda p, box: draw_pixel_blocks(p, box, colors, "white"), item, cells
        )
        for item in (True, False)
    )
    np.testing.assert_array_equal(actual, expected)


def test_draw_polygon_edges_leaks_no_memory():
    def paint(painter):
        for step in range(3000):
            draw_polygon_edges(painter, UNIT_SQUARE_CORNERS * (step % 100))

    render_darkness(paint)
    before = sys.getallocatedblocks()
    render_darkness(paint)
    assert sys.getallocatedblocks() - before < 1000
