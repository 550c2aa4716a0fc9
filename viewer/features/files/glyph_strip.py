"""The strip under the canvas: the opened image, its glyphs with their predictions, and
their text.
"""

from collections.abc import Sequence
from functools import partial

from PyQt6.QtCore import QRectF, Qt
from PyQt6.QtGui import QColor, QPainter, QPaintEvent, QResizeEvent
from PyQt6.QtWidgets import (
    QAbstractButton,
    QSizePolicy,
    QVBoxLayout,
    QWidget,
)

from contourmap.core.progress import ProgressCallback
from contourmap.core.recognition.pipeline import Predictions, classify_glyphs
from contourmap.viewer.features.files.opener import FileOpener
from contourmap.viewer.features.files.page_views import PageImageLoader, paint_downscaled_image
from contourmap.viewer.model.imported_images import ImportedBatch
from contourmap.viewer.model.snapshot import CachedRecognizer
from contourmap.viewer.rendering.figure import PaintFunction
from contourmap.viewer.rendering.primitives import (
    fit_rect,
)
from contourmap.viewer.session.commands import CommandId, CommandRegistry, create_command_button
from contourmap.viewer.session.session import Session
from contourmap.viewer.widgets.controls import ElidedLabel, create_row_layout
from contourmap.viewer.widgets.glyph_grid import GlyphGrid, paint_ink_tile

TILE_SIZE = (36, 48)
SCROLL_BAR_HEIGHT_PX = 10
MAX_DISPLAYED_LENGTH = 200
"""In characters. Copying is not limited."""


class GlyphStrip(QWidget):
    def __init__(
        self,
        session: Session,
        commands: CommandRegistry,
        opener: FileOpener,
        page_loader: PageImageLoader,
    ) -> None:
        super().__init__()
        self._session, self._opener, self._queue = session, opener, session.tasks.create_queue()
        self._batch: ImportedBatch | None = None
        self._cached_recognizer: CachedRecognizer | None = None
        self.predictions: Predictions | None = None
        self.grid = GlyphGrid(session, "Opened glyphs", TILE_SIZE, self, is_single_row=True)
        self.grid.setFixedHeight(TILE_SIZE[1] + SCROLL_BAR_HEIGHT_PX)
        self.grid.selection_requested.connect(
            lambda items: opener.select_glyph(items[-1] if items else -1)
        )
        self.text_label = ElidedLabel()
        self.text_label.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self._copy_button = create_command_button(commands[CommandId.COPY_TEXT], "Copy")
        adjust = commands[CommandId.ADJUST_IMAGE]
        preview = _PagePreviewButton(session, page_loader)
        preview.setToolTip("The original picture. Click to crop, rotate, invert or adjust it.")
        preview.clicked.connect(adjust.trigger)
        split, close = commands[CommandId.SPLIT_IMAGE], commands[CommandId.CLOSE_IMAGE]
        buttons = (
            self._copy_button,
            create_command_button(split, "Split"),
            create_command_button(adjust, "Adjust"),
            create_command_button(close, "×"),
        )
        line = create_row_layout(preview, self.text_label, *buttons, spacing=5)
        line.setStretchFactor(self.text_label, 1)
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(4)
        column.addLayout(line)
        column.addWidget(self.grid)
        opener.selection_changed.connect(self.update_content)
        session.snapshot_ready.connect(self._on_snapshot_ready)

    @property
    def text(self) -> str:
        return (
            self._batch.format_text(self.predictions.labels)
            if self._batch and self.predictions
            else ""
        )

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        self.grid.scroll_to_position(self._opener.glyph_index)

    def describe_item(self, item: int) -> str:
        return self._batch.glyphs[item].source.name if self._batch else ""

    def create_tile_painters(self, items: Sequence[int]) -> list[PaintFunction]:
        return [partial(self._paint_tile, item) for item in items]

    def _paint_tile(self, index: int, painter: QPainter, box: QRectF) -> None:
        """Paint a glyph above its prediction, which has a question mark if it is unfamiliar."""
        assert self._batch
        theme, caption, color = self._session.theme, " ", ""
        if self.predictions and (label := self.predictions.labels[index]) is not None:
            caption, color = (
                (label, theme.accent)
                if self.predictions.familiar[index]
                else (f"{label}?", theme.warning)
            )
        paint_ink_tile(
            painter,
            box,
            ink=self._batch.glyphs[index].image.ink,
            theme=theme,
            caption=caption,
            color=color,
        )

    def update_content(self) -> None:
        batch = self._opener.batch
        self.setVisible(batch is not None)
        if batch is not self._batch:
            self._batch = batch
            self.grid.set_items(range(len(batch.glyphs)) if batch else ())
            self._request_predictions()
        self.grid.set_selection([self._opener.glyph_index])
        self.grid.scroll_to_position(self._opener.glyph_index)
        has_several = len(self.grid.items) > 1
        self.grid.setVisible(has_several)
        self._copy_button.setVisible(has_several)
        self._update_text()

    def _on_snapshot_ready(self) -> None:
        if self._session.cached_recognizer is not self._cached_recognizer:
            self._request_predictions()

    def _request_predictions(self) -> None:
        batch, cached, scene = self._batch, self._session.cached_recognizer, self._session.scene
        self._cached_recognizer = cached
        self._queue.discard_tasks()
        self._show_predictions(None)
        if batch and cached:

            def classify_batch(progress: ProgressCallback) -> Predictions:
                inks = [glyph.render_ink(scene) for glyph in batch.glyphs]
                return classify_glyphs(inks, cached.recognizer, progress=progress)

            self._queue.submit_task(classify_batch, self._show_predictions, "Reading the glyphs")

    def _show_predictions(self, predictions: Predictions | None) -> None:
        self.predictions = predictions
        self.grid.area.update()
        self._copy_button.setEnabled(bool(self.text.strip()))
        self._update_text()

    def _update_text(self) -> None:
        if not self._batch or not (glyph := self._opener.glyph):
            return
        name, count = glyph.source.name, len(self._batch.glyphs)
        if glyph.source.shows_intensities:
            text = "The code is still of its ink" if glyph.page_ink.any() else "No ink, so no code"
        elif not glyph.page_ink.any():
            text = f"No ink in {name}"
        elif count > 1 and len(self._batch.find_source_range(self._opener.glyph_index)) == count:
            text = f"Reads {' / '.join(self.text.splitlines())}" if self.text else name
        else:
            text = f"{self._opener.glyph_index + 1} of {count}: {name}" if count > 1 else name
        self.text_label.setText(text[:MAX_DISPLAYED_LENGTH])


class _PagePreviewButton(QAbstractButton):
    def __init__(self, session: Session, page_loader: PageImageLoader) -> None:
        super().__init__()
        self._session, self._page_loader = session, page_loader
        self.setAccessibleName("The original picture")
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setFixedSize(44, 32)
        page_loader.loaded.connect(self.update)

    def paintEvent(self, event: QPaintEvent | None) -> None:
        if not (image := self._page_loader.image).isNull():
            box = fit_rect(
                QRectF(self.rect()).adjusted(1, 1, -1, -1), image.width(), image.height()
            )
            with QPainter(self) as painter:
                paint_downscaled_image(painter, box, image)
                painter.setPen(QColor(self._session.theme.bar))
                painter.drawRect(box)
