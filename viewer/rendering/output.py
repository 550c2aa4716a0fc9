"""Saving a figure as PNG, SVG or PDF, with or without a display."""

import html
import re
import sys
from functools import cache
from os import PathLike
from typing import Self

from PyQt6.QtCore import QBuffer, QCoreApplication, QMarginsF, QRectF, QSize, QSizeF, Qt
from PyQt6.QtGui import QFont, QFontInfo, QImage, QPageSize, QPaintDevice, QPainter, QPdfWriter
from PyQt6.QtSvg import QSvgGenerator
from PyQt6.QtWidgets import QApplication

from contourmap.core.io.atomic import write_atomically
from contourmap.core.io.outputs import CREATOR, FIGURE_SUFFIXES, SVG_TITLE, check_output_path
from contourmap.viewer.rendering.figure import Figure, PaintFunction

PNG_PIXEL_RATIO = 3.125
"""PNG pixels per figure unit, which gives 300 dpi."""
VECTOR_DPI = 96
"""Figure units per inch, as in CSS."""
METERS_PER_INCH = 0.0254

_NOT_IN_XML = re.compile(rb"[\x00-\x08\x0b\x0c\x0e-\x1f]|\xef\xbf[\xbe\xbf]")


def save_figure(path: str | PathLike[str], figure: Figure, *, force: bool = False) -> None:
    """Atomically write `figure` in the format of the suffix of `path`.

    Only `force` replaces a file that is not an exported figure.
    """
    suffix = check_output_path(path, FIGURE_SUFFIXES, force=force)
    write_rendered_figure(path, render_figure(figure, suffix))


def render_figure(figure: Figure, suffix: str) -> QImage | bytes:
    """Return the image for a PNG, or the bytes of an SVG or PDF. Call this on the GUI thread."""
    if suffix == ".png":
        return render_figure_image(figure)
    if suffix == ".pdf":
        with PdfDocument(QSize(*figure.size)) as document:
            figure.paint(document.start_page(), QRectF(0, 0, *figure.size))
        return document.data
    buffer = QBuffer()
    buffer.open(QBuffer.OpenModeFlag.WriteOnly)
    _write_svg(buffer, QSize(*figure.size), figure.paint)
    return _make_svg_portable(buffer.data().data())


def write_rendered_figure(path: str | PathLike[str], rendered: QImage | bytes) -> None:
    """Atomically write a result of `render_figure`. Any thread may call this."""
    if isinstance(rendered, QImage):
        rendered.setText("Software", CREATOR)
        rendered.save(buffer := QBuffer(), "PNG")
        rendered = buffer.data().data()
    with write_atomically(path) as file:
        file.write(rendered)


def _make_svg_portable(svg: bytes) -> bytes:
    """Add fallback font families, and replace the characters that XML forbids."""
    requested, resolved = html.escape(QFont().family()), html.escape(QFontInfo(QFont()).family())
    families = f"font-family=\"'{resolved}', Verdana, sans-serif\""
    for family in (requested, resolved):
        svg = svg.replace(f'font-family="{family}"'.encode(), families.encode())
    return _NOT_IN_XML.sub("\ufffd".encode(), svg)


def render_figure_image(figure: Figure) -> QImage:
    size, paint = figure.size, figure.paint
    width, height = (int(side * PNG_PIXEL_RATIO) for side in size)
    image = QImage(width, height, QImage.Format.Format_ARGB32_Premultiplied)
    image.setDevicePixelRatio(PNG_PIXEL_RATIO)
    image.fill(Qt.GlobalColor.transparent)
    _paint_on(image, QSize(*size), paint)
    image.setDevicePixelRatio(1)
    image.setDotsPerMeterX(round(PNG_PIXEL_RATIO * VECTOR_DPI / METERS_PER_INCH))
    image.setDotsPerMeterY(image.dotsPerMeterX())
    return image


def ensure_application() -> None:
    """Create the `QApplication` that text measurement needs, unless one exists."""
    if QCoreApplication.instance() is None:
        _create_application()


@cache
def _create_application() -> QApplication:
    """Windows and macOS find fonts only through their own platform plugins."""
    headless = [] if sys.platform in ("win32", "darwin") else ["-platform", "offscreen"]
    return QApplication(["contourmap", *headless])


def _paint_on(device: QPaintDevice, size: QSize, paint: PaintFunction) -> None:
    with QPainter(device) as painter:
        painter.setRenderHint(QPainter.RenderHint.LosslessImageRendering)
        paint(painter, QRectF(0, 0, size.width(), size.height()))


def _write_svg(buffer: QBuffer, size: QSize, paint: PaintFunction) -> None:
    svg = QSvgGenerator(QSvgGenerator.SvgVersion.Svg11)  # the default version can't clip
    svg.setOutputDevice(buffer)
    svg.setResolution(VECTOR_DPI)
    svg.setSize(size)
    svg.setViewBox(QRectF(0, 0, size.width(), size.height()))
    svg.setTitle(SVG_TITLE)
    _paint_on(svg, size, paint)


class PdfDocument:
    """A PDF with pages of one `size` in pixels. `data` is complete once the context exits."""

    def __init__(self, size: QSize, title: str = "") -> None:
        self.page_count = 0
        self._buffer = QBuffer()
        self._buffer.open(QBuffer.OpenModeFlag.WriteOnly)
        self._writer = writer = QPdfWriter(self._buffer)
        writer.setCreator(CREATOR)
        writer.setTitle(title)
        writer.setResolution(VECTOR_DPI)
        policy = QPageSize.SizeMatchPolicy.ExactMatch
        writer.setPageSize(QPageSize(QSizeF(size) / VECTOR_DPI, QPageSize.Unit.Inch, "", policy))
        writer.setPageMargins(QMarginsF())

    def __enter__(self) -> Self:
        self._painter = QPainter(self._writer)
        self._painter.setRenderHint(QPainter.RenderHint.LosslessImageRendering)
        return self

    def __exit__(self, *_: object) -> None:
        self._painter.end()

    @property
    def data(self) -> bytes:
        return self._buffer.data().data()

    def start_page(self) -> QPainter:
        if self.page_count:
            self._writer.newPage()
        self.page_count += 1
        return self._painter
