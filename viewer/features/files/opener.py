"""Opening files from the dialog, a drop or the clipboard, and tracking the opened images."""

from collections import deque
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from PyQt6.QtCore import QBuffer, QMimeData, QObject, pyqtSignal
from PyQt6.QtGui import QGuiApplication, QImage, QKeySequence
from PyQt6.QtWidgets import QFileDialog, QWidget

from contourmap.core.errors import InputError
from contourmap.core.glyphs.drawing import Drawing, LoadedImage
from contourmap.core.progress import ProgressCallback
from contourmap.viewer.model.imported_images import (
    ImageSource,
    ImportedBatch,
    ImportedGlyph,
    ImportResult,
    extract_source_glyphs,
    import_files,
)
from contourmap.viewer.model.scene import Scene
from contourmap.viewer.session.commands import CommandId, CommandRegistry
from contourmap.viewer.session.session import Session

SVG_MIME_TYPE = "image/svg+xml"


def get_local_paths(data: QMimeData) -> list[str]:
    return [url.toLocalFile() for url in data.urls() if url.isLocalFile()]


def get_svg_data(data: QMimeData) -> bytes:
    """Return the SVG in `data`. Drawing programs use its MIME type, and editors use plain text."""
    text = data.text().strip()
    is_svg = text.startswith("<") and "<svg" in text
    return data.data(SVG_MIME_TYPE).data() or (text.encode(errors="replace") if is_svg else b"")


def encode_pasted_image(pasted: bytes | QImage) -> bytes:
    """Return the pasted image as file bytes. It is slow, so call it on a worker thread."""
    if isinstance(pasted, bytes):
        return pasted
    png = QBuffer()
    pasted.save(png, "PNG", 100)
    return png.data().data()


PASTED_IMAGE_NAME = "the pasted picture"

MAX_RECENT_BATCHES = 30
"""A recent batch is reopened when Undo restores one of its glyphs."""


class FileOpener(QObject):
    message_outdated = pyqtSignal(str)
    """The error message about the previous files, which newly opened ones supersede."""
    batch_opened = pyqtSignal()
    selection_changed = pyqtSignal()
    """Emitted when `batch` or `glyph_index` changes."""

    def __init__(self, window: QWidget, session: Session, commands: CommandRegistry) -> None:
        super().__init__(window)
        self.batch: ImportedBatch | None = None
        self.glyph_index = 0
        self._window, self._session = window, session
        self._open_queue, self._adjust_queue = (
            session.tasks.create_queue(),
            session.tasks.create_queue(),
        )
        self._recent: deque[ImportedBatch] = deque(maxlen=MAX_RECENT_BATCHES)
        self._canvas_image: LoadedImage | None = None
        self._pending_source: ImageSource | None = None
        self._gesture: object = None
        self._error_message = ""
        commands.add_command(
            "File", "Open…", self.show_open_dialog, QKeySequence.StandardKey.Open, id=CommandId.OPEN
        )
        commands.add_command(
            "File", "Paste a picture", self.paste_clipboard, QKeySequence.StandardKey.Paste
        )
        session.scene_changed.connect(self._on_scene_changed)

    @property
    def glyph(self) -> ImportedGlyph | None:
        return self.batch.glyphs[self.glyph_index] if self.batch else None

    @property
    def source(self) -> ImageSource | None:
        """The current glyph's source, including any pending adjustment."""
        return self._pending_source or (self.glyph.source if self.glyph else None)

    def show_open_dialog(self) -> None:
        paths, _ = QFileDialog.getOpenFileNames(self._window, "Open pictures, a font or a set")
        self.open_paths(*paths)

    def paste_clipboard(self) -> None:
        clipboard = QGuiApplication.clipboard()
        if not self.open_mime_data(clipboard.mimeData() if clipboard else None):
            self._session.report_error(
                InputError("The clipboard holds no picture; copy one first.")
            )

    @staticmethod
    def can_open_mime_data(data: QMimeData) -> bool:
        return bool(get_local_paths(data) or get_svg_data(data) or data.hasImage())

    def open_mime_data(self, data: QMimeData | None) -> bool:
        """Open what was dropped or pasted, if it is files, an SVG drawing or a picture."""
        if not data or not self.can_open_mime_data(data):
            return False
        if paths := get_local_paths(data):
            self.open_paths(*paths)
            return True
        pasted = get_svg_data(data) or QImage(data.imageData())
        self._submit_import(
            PASTED_IMAGE_NAME,
            lambda _: ImportResult(
                list(
                    extract_source_glyphs(
                        ImageSource(PASTED_IMAGE_NAME, encode_pasted_image(pasted))
                    )
                )
            ),
        )
        return True

    def open_paths(self, *paths: str) -> None:
        if not paths:
            return
        self._session.opened_paths.update(paths)
        if unhandled := [
            p for p in paths if not any(handler(p) for handler in self._session.file_handlers)
        ]:
            name = Path(unhandled[0]).name if len(unhandled) == 1 else f"{len(unhandled):,} files"
            self._submit_import(name, partial(import_files, unhandled))

    def close_batch(self) -> None:
        """Close the images. The canvas keeps its glyph."""
        self._set_selection(None, 0)

    def select_glyph(self, index: int) -> None:
        """Show glyph `index` on the canvas, without adding an undo step."""
        if self.batch and 0 <= index < len(self.batch.glyphs) and index != self.glyph_index:
            self._discard_adjustments()
            self._show_glyph(self.batch, index, undoable=False)

    def apply_adjustment(self, source: ImageSource, gesture: object = None) -> None:
        """Read the current file again as `source`. Calls with one `gesture` form one undo step.

        A read that has started is finished and shown, so that a moving slider gives feedback.
        """
        pending, self._pending_source = self._pending_source, source
        if not pending:
            self._reread_source(source, gesture)

    def _reread_source(self, source: ImageSource, gesture: object) -> None:
        def show_glyphs(glyphs: tuple[ImportedGlyph, ...]) -> None:
            if not self.batch:
                return
            if self._pending_source and self._pending_source is not source:
                self._reread_source(self._pending_source, gesture)
            else:
                self._pending_source = None
            is_same_gesture = gesture is not None and gesture is self._gesture
            if is_same_gesture and self.batch in self._recent:
                self._recent.remove(self.batch)
            self._gesture = gesture
            self._show_glyph(
                *self.batch.replace_source_glyphs(self.glyph_index, glyphs),
                undoable=not is_same_gesture,
            )

        def revert_adjustment() -> None:
            self._discard_adjustments()
            self.selection_changed.emit()

        self._adjust_queue.submit_task(
            partial(extract_source_glyphs, source),
            show_glyphs,
            "Finding the ink",
            revert_adjustment,
        )

    def _discard_adjustments(self) -> None:
        self._adjust_queue.discard_tasks()
        self._pending_source = self._gesture = None

    def _submit_import(self, name: str, read: Callable[[ProgressCallback], ImportResult]) -> None:
        self._open_queue.submit_task(read, self._show_import_result, f"Opening {name}")

    def _show_import_result(self, result: ImportResult) -> None:
        if result.glyphs:
            self._discard_adjustments()
            self.batch = None
            non_blank_indices = (
                n for n, glyph in enumerate(result.glyphs) if glyph.image.ink.any()
            )
            self._show_glyph(
                ImportedBatch(tuple(result.glyphs)), next(non_blank_indices, 0), undoable=True
            )
            self.batch_opened.emit()
        self.message_outdated.emit(self._error_message)
        self._error_message = result.error_message
        if self._error_message:
            self._session.report_error(InputError(self._error_message))
        for path in result.set_paths:
            self._session.explore_requested.emit(path)

    def _show_glyph(self, batch: ImportedBatch, index: int, *, undoable: bool) -> None:
        session, image = self._session, batch.glyphs[index].image
        before = session.scene.drawing
        is_from_batch = self.batch is not None and before.image in self.batch.indices_by_image
        if batch not in self._recent:
            self._recent.appendleft(batch)
        # A blank page is offered for adjustment, but does not replace a drawing.
        if is_from_batch or image.ink.any() or image.original_pixels is not None:
            self._canvas_image = image
            scene = replace(
                session.scene, drawing=Drawing(image=image), reading=None, selected_label=None
            )
            session.set_scene(scene, undoable=undoable or not is_from_batch or bool(before.strokes))
        self._set_selection(batch, index)

    def _on_scene_changed(self, scene: Scene) -> None:
        """Follow a change of the canvas's image by Undo, Clear or a lesson."""
        image = scene.drawing.image
        if image is not self._canvas_image:
            self._canvas_image = image
            self._discard_adjustments()
            batch = next(
                (recent for recent in self._recent if image in recent.indices_by_image), None
            )
            self._set_selection(batch, batch.indices_by_image[image] if batch and image else 0)

    def _set_selection(self, batch: ImportedBatch | None, index: int) -> None:
        if not batch:
            self._discard_adjustments()
        self.batch, self.glyph_index = batch, index
        self.selection_changed.emit()
