"""The figure composer: paint functions with sizes, under headings, in rows, columns and grids."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from PyQt6.QtCore import QRectF, Qt
from PyQt6.QtGui import QColor, QPainter

from contourmap.viewer.model.theme import Theme
from contourmap.viewer.rendering.primitives import SMOOTH_RENDER_HINTS, preserve_painter_state
from contourmap.viewer.rendering.text import (
    ALIGN_RIGHT,
    draw_paragraph,
    draw_text,
    measure_paragraph_height,
    measure_text_width,
)
from contourmap.viewer.rendering.themed_painter import BODY_FONT_PX, HEADLINE_FONT_PX

MARGIN_PX, HEADING_HEIGHT_PX, PAGE_MARGIN_PX = 14, 32, 24

type PaintFunction = Callable[[QPainter, QRectF], None]


@dataclass(frozen=True)
class Figure:
    """A paint function and its preferred (width, height)."""

    size: tuple[int, int]
    paint: PaintFunction

    def scale_to_page(self, size: tuple[int, int], theme: Theme) -> Figure:
        """Return the figure scaled uniformly to fit a page of `size`, and centred on it."""

        def paint(painter: QPainter, page: QRectF) -> None:
            scale = min(page.width() / self.size[0], page.height() / self.size[1])
            painter.fillRect(page, QColor(theme.panel))
            with preserve_painter_state(painter):
                painter.translate(page.center())
                painter.scale(scale, scale)
                painter.translate(-self.size[0] / 2, -self.size[1] / 2)
                self.paint(painter, QRectF(0, 0, *self.size))

        return Figure(size, paint)


@dataclass(frozen=True)
class Heading:
    title: str
    caption: str = ""
    result: str = ""
    is_uncertain: bool = False


def add_heading(body: Figure, heading: Heading, theme: Theme) -> Figure:
    """Return `body` with a margin, under `heading`. A long heading widens it by up to a quarter."""
    margin, heading_height = theme.scale_px(MARGIN_PX), theme.scale_px(HEADING_HEIGHT_PX)
    title_px, caption_px, gap = theme.scale_px(15), theme.scale_px(12), theme.scale_px(9)
    title_width = measure_text_width(heading.title, title_px, bold=True) + gap * bool(heading.title)
    result_width = measure_text_width(heading.result, title_px, bold=True) + gap * bool(
        heading.result
    )
    heading_width = math.ceil(
        title_width + result_width + measure_text_width(heading.caption, caption_px)
    )
    width = max(body.size[0], min(heading_width, round(1.25 * body.size[0])))
    caption = heading.caption
    while (
        "; " in caption
        and title_width + result_width + measure_text_width(caption, caption_px) > width
    ):
        caption = caption.rpartition("; ")[0]

    def paint(painter: QPainter, page: QRectF) -> None:
        painter.setRenderHints(SMOOTH_RENDER_HINTS)
        painter.fillRect(page, QColor(theme.panel))
        box = page.adjusted(margin, margin, -margin, -margin)
        line = QRectF(box.left(), box.top(), box.width(), theme.scale_px(22))
        color = theme.warning if heading.is_uncertain else theme.accent
        draw_text(painter, line, heading.result, color, title_px, ALIGN_RIGHT, bold=True)
        line.adjust(0, 0, -result_width, 0)
        draw_text(painter, line, heading.title, theme.text, title_px, bold=True)
        draw_text(painter, line.adjusted(title_width, 1, 0, 1), caption, theme.muted, caption_px)
        with preserve_painter_state(painter):
            body.paint(painter, box.adjusted(0, heading_height, 0, 0))

    return Figure((width + 2 * margin, body.size[1] + heading_height + 2 * margin), paint)


def create_page_figure(body: Figure, title: str, subtitle: str, theme: Theme) -> Figure:
    """Return `body` with a page margin, under a large `title` and a wrapped `subtitle`."""
    margin, width = theme.scale_px(PAGE_MARGIN_PX), body.size[0]
    title_px, subtitle_px = theme.scale_px(HEADLINE_FONT_PX), theme.scale_px(BODY_FONT_PX + 1)
    title_height = 1.5 * title_px
    heading_height = math.ceil(
        title_height + measure_paragraph_height(subtitle, width, subtitle_px) + 6
    )

    def paint_page(painter: QPainter, page: QRectF) -> None:
        painter.setRenderHints(SMOOTH_RENDER_HINTS)
        painter.fillRect(page, QColor(theme.panel))
        box = page.adjusted(margin, margin, -margin, -margin)
        draw_text(
            painter,
            QRectF(box.left(), box.top(), box.width(), title_height),
            title,
            theme.text,
            title_px,
            bold=True,
        )
        draw_paragraph(
            painter,
            box.adjusted(0, title_height, 0, 0),
            subtitle,
            theme.muted,
            subtitle_px,
            Qt.AlignmentFlag.AlignTop,
        )
        body.paint(painter, box.adjusted(0, heading_height, 0, 0))

    return Figure((width + 2 * margin, body.size[1] + heading_height + 2 * margin), paint_page)


def stack_horizontally(figures: Sequence[Figure]) -> Figure:
    """Return `figures` in a row.

    Each gets the full height, and a width in proportion to its own.
    """
    width = sum(figure.size[0] for figure in figures)
    size = width, max(figure.size[1] for figure in figures)
    return _stack_figures(figures, size, 0, lambda start, end: QRectF(start, 0, end - start, 1))


def stack_vertically(figures: Sequence[Figure]) -> Figure:
    height = sum(figure.size[1] for figure in figures)
    size = max(figure.size[0] for figure in figures), height
    return _stack_figures(figures, size, 1, lambda start, end: QRectF(0, start, 1, end - start))


def arrange_in_grid(figures: Sequence[Figure], columns: int) -> Figure:
    """Return `figures` in rows of `columns` equal cells."""
    cell_size = max(figure.size[0] for figure in figures), max(figure.size[1] for figure in figures)
    paints = [figure.paint for figure in figures] + [lambda *_: None] * (-len(figures) % columns)
    cells = [Figure(cell_size, paint) for paint in paints]
    return stack_vertically(
        [
            stack_horizontally(cells[start : start + columns])
            for start in range(0, len(cells), columns)
        ]
    )


def _stack_figures(
    figures: Sequence[Figure],
    size: tuple[int, int],
    axis: int,
    get_unit_rect: Callable[[float, float], QRectF],
) -> Figure:
    def paint(painter: QPainter, page: QRectF) -> None:
        start, width, height = 0.0, page.width(), page.height()
        for figure in figures:
            unit_rect = get_unit_rect(start, start := start + figure.size[axis] / size[axis])
            box = QRectF(
                unit_rect.x() * width,
                unit_rect.y() * height,
                unit_rect.width() * width,
                unit_rect.height() * height,
            )
            figure.paint(painter, box.translated(page.topLeft()))

    return Figure(size, paint)
