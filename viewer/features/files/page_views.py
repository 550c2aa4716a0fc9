"""The views of the adjustment panel: the original page with its crop, and the extracted ink."""

from dataclasses import replace

from PyQt6.QtCore import QObject, QPointF, QRectF, QSize, Qt, pyqtSignal
from PyQt6.QtGui import QColor, QImage, QMouseEvent, QPainter, QPainterPath, QPaintEvent
from PyQt6.QtWidgets import QWidget

from contourmap.core.io.images import iter_pages
from contourmap.core.preprocessing.page import FULL_CROP, CropBox
from contourmap.viewer.features.files.opener import FileOpener
from contourmap.viewer.model.imported_images import ImportedGlyph
from contourmap.viewer.rendering.images import draw_image, ink_to_qimage, intensity_to_qimage
from contourmap.viewer.rendering.primitives import (
    SMOOTH_RENDER_HINTS,
    fit_rect,
    get_pen,
    get_pixel_ratio,
    make_translucent,
)
from contourmap.viewer.rendering.text import draw_paragraph
from contourmap.viewer.session.session import Session


class PageImageLoader(QObject):
    """Decodes the page of the current glyph in the background."""

    loaded = pyqtSignal()

    def __init__(self, session: Session, opener: FileOpener) -> None:
        super().__init__(opener)
        self.image = QImage()
        self._opener, self._queue = opener, session.tasks.create_queue()
        self._page: tuple[str | bytes, int] | None = None
        opener.selection_changed.connect(self._load_page)
        opener.batch_opened.connect(self._reload_page)
        self._load_page()

    def _reload_page(self) -> None:
        """The file may have been saved again under the same name."""
        self._page = None
        self._load_page()

    def _load_page(self) -> None:
        glyph = self._opener.glyph
        if glyph and (glyph.source.file, glyph.page_index) != self._page:
            self._page = glyph.source.file, glyph.page_index
            self._set_image(QImage())
            self._queue.submit_task(lambda _: _decode_page(glyph), self._set_image)

    def _set_image(self, image: QImage) -> None:
        self.image = image
        self.loaded.emit()


def _decode_page(glyph: ImportedGlyph) -> QImage:
    [(intensities, _)] = iter_pages(
        glyph.source.file, glyph.source.name, page_index=glyph.page_index
    )
    return intensity_to_qimage(intensities)


def paint_downscaled_image(painter: QPainter, box: QRectF, image: QImage) -> None:
    """Draw `image` with area averaging, since the painter's interpolation breaks thin strokes."""
    size = (box.size() * get_pixel_ratio(painter)).toSize().expandedTo(QSize(1, 1))
    if size.width() < image.width():
        image = image.scaled(size, transformMode=Qt.TransformationMode.SmoothTransformation)
    draw_image(painter, box, image)


MIN_DRAG_PX = 5
"""A shorter drag is a click."""


class _PageView(QWidget):
    def __init__(self, name: str, session: Session, opener: FileOpener) -> None:
        super().__init__()
        self._session, self._opener = session, opener
        self.setAccessibleName(name)
        self.setMinimumSize(80, 80)
        opener.selection_changed.connect(self.update)

    def fit_page_rect(self, width: int, height: int) -> QRectF:
        box = fit_rect(QRectF(self.rect()).adjusted(1, 1, -1, -1), max(width, 1), max(height, 1))
        box.moveTop(1)
        return box


class InkView(_PageView):
    """Shows the ink of the whole page, and outlines the current glyph."""

    def __init__(self, session: Session, opener: FileOpener) -> None:
        super().__init__("What was taken as ink", session, opener)

    def paintEvent(self, event: QPaintEvent | None) -> None:
        if not (glyph := self._opener.glyph):
            return
        theme, box = self._session.theme, self.fit_page_rect(*glyph.page_ink.shape[::-1])
        with QPainter(self) as painter:
            painter.setRenderHints(SMOOTH_RENDER_HINTS)
            painter.fillRect(box, QColor(theme.background))
            paint_downscaled_image(painter, box, ink_to_qimage(glyph.page_ink, theme.ink))
            painter.setPen(get_pen(theme.border))
            painter.drawRect(box)
            if glyph.segment:
                left, top, right, bottom = (
                    glyph.segment.box * box.width() / glyph.page_ink.shape[1]
                ).tolist()
                ring = QRectF(left, top, right - left, bottom - top).translated(box.topLeft())
                painter.setPen(get_pen(theme.accent, 1.5))
                painter.drawRoundedRect(ring.adjusted(-2, -2, 2, 2), 2, 2)
            if not glyph.page_ink.any():
                text = "No ink was found.\nCrop, invert, or ask for more ink."
                draw_paragraph(
                    painter,
                    QRectF(0, 0, self.width(), max(box.height(), 60)),
                    text,
                    theme.warning,
                    theme.scale_px(12),
                )


class CropView(_PageView):
    def __init__(self, session: Session, opener: FileOpener, page_loader: PageImageLoader) -> None:
        super().__init__("The original picture", session, opener)
        self._page_loader = page_loader
        self._anchor: QPointF | None = None
        self.setCursor(Qt.CursorShape.CrossCursor)
        page_loader.loaded.connect(self.update)

    @property
    def box(self) -> QRectF:
        return self.fit_page_rect(self._page_loader.image.width(), self._page_loader.image.height())

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        if event and event.button() == Qt.MouseButton.LeftButton:
            self._anchor = event.position()

    def mouseMoveEvent(self, event: QMouseEvent | None) -> None:
        source, box = self._opener.source, self.box
        if not event or self._anchor is None or not source or self._page_loader.image.isNull():
            return
        crop_rect = QRectF(self._anchor, event.position()).normalized() & box
        if min(crop_rect.width(), crop_rect.height()) >= MIN_DRAG_PX:
            adjustment = replace(source.adjustment, crop=_to_crop_box(crop_rect, box))
            self._opener.apply_adjustment(replace(source, adjustment=adjustment), self._anchor)
            self.update()

    def mouseReleaseEvent(self, event: QMouseEvent | None) -> None:
        self._anchor = None

    def paintEvent(self, event: QPaintEvent | None) -> None:
        source, theme, box = self._opener.source, self._session.theme, self.box
        if not source or self._page_loader.image.isNull():
            return
        with QPainter(self) as painter:
            painter.setRenderHints(SMOOTH_RENDER_HINTS)
            paint_downscaled_image(painter, box, self._page_loader.image)
            painter.setPen(get_pen(theme.border))
            painter.drawRect(box)
            if source.adjustment.crop != FULL_CROP:
                left, top, right, bottom = source.adjustment.crop
                width, height = box.width(), box.height()
                crop_rect = box.adjusted(
                    left * width, top * height, (right - 1) * width, (bottom - 1) * height
                )
                outside = QPainterPath()
                outside.addRect(box)
                outside.addRect(crop_rect)
                painter.fillPath(outside, make_translucent("#000000", 0.45))
                painter.setPen(get_pen(theme.accent, 2))
                painter.drawRect(crop_rect)


def _to_crop_box(crop_rect: QRectF, box: QRectF) -> CropBox:
    left, right = (
        min(max((x - box.x()) / box.width(), 0), 1) for x in (crop_rect.x(), crop_rect.right())
    )
    top, bottom = (
        min(max((y - box.y()) / box.height(), 0), 1) for y in (crop_rect.y(), crop_rect.bottom())
    )
    return left, top, right, bottom
