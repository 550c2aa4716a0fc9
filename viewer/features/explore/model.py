"""The codes and predictions of the open collection, which are discarded when the
settings change.
"""

import time
from collections.abc import Sequence
from functools import partial

import numpy as np
from PyQt6.QtCore import QObject, Qt, QTimer, pyqtSignal

from contourmap.core.analysis.code_index import CodeIndex, build_code_index
from contourmap.core.analysis.collection import GlyphCollection
from contourmap.core.analysis.evaluation import PredictionTable
from contourmap.core.arrays import IntArray
from contourmap.core.glyphs.sets import GlyphSet, select_glyphs
from contourmap.core.progress import ProgressCallback, scale_progress
from contourmap.core.recognition.pipeline import classify_glyphs
from contourmap.viewer.session.session import Session
from contourmap.viewer.session.tasks import Priority

BATCH_SIZE = 128
"""The number of glyphs that are classified between checks of which are visible."""

REPORT_INTERVAL_S = 0.5


class ExploreModel(QObject):
    """Starts tasks only while `is_active`, so that a hidden tab costs nothing."""

    collection_opened = pyqtSignal()
    codes_changed = pyqtSignal()
    predictions_changed = pyqtSignal()
    _predictions_updated = pyqtSignal(GlyphCollection, PredictionTable)

    def __init__(self, session: Session, parent: QObject) -> None:
        super().__init__(parent)
        self.session = session
        self.collection = GlyphCollection(GlyphSet("", []))
        self.code_index: CodeIndex | None = None
        """For comparing the glyphs with each other."""
        self.normalized_index: CodeIndex | None = None
        """For comparing them with a drawing, which has no position in a font's box."""
        self.predictions: PredictionTable | None = None
        self.visible_indices: IntArray = np.empty(0, int)
        self.is_cancelled = False
        """Whether the user has cancelled some of the work."""
        self.is_active = False
        self._encoding = session.scene.settings.encoding
        self._has_started_encoding = False
        self._encode_queue = session.tasks.create_queue(priority=Priority.BACKGROUND)
        self._classify_queue = session.tasks.create_queue(priority=Priority.BACKGROUND)
        self.search_queue = session.tasks.create_queue(priority=Priority.BACKGROUND)
        """For the look-alike search. Glyphs out of view are classified after it and the encoding.
        """
        self._predictions_updated.connect(self._store_predictions)
        for queue in (self._encode_queue, self._classify_queue, self.search_queue):
            queue.became_idle.connect(self._update_tasks, Qt.ConnectionType.QueuedConnection)
        session.scene_changed.connect(self._update_tasks)
        session.recognizer_ready.connect(self._update_tasks)

    def open_collection(self, collection: GlyphCollection) -> None:
        self.collection, self.visible_indices = collection, np.empty(0, int)
        self._discard_codes()
        self._discard_predictions()
        self.collection_opened.emit()
        self.resume_tasks()

    def set_active(self, is_active: bool) -> None:
        self.is_active = is_active
        if not is_active:
            self._classify_queue.discard_tasks()
        self._update_tasks()

    def resume_tasks(self) -> None:
        self.is_cancelled = False
        self._update_tasks()
        self.predictions_changed.emit()

    def set_visible_indices(self, indices: Sequence[int]) -> None:
        """Give the glyphs at `indices` precedence in classification."""
        self.visible_indices = np.array(indices, int)
        if self.predictions and not self.predictions.is_classified[self.visible_indices].all():
            QTimer.singleShot(0, self._update_tasks)  # not during the paint that calls this

    def _discard_codes(self) -> None:
        self._encode_queue.discard_tasks()
        self.code_index = self.normalized_index = None
        self._has_started_encoding = False

    def _discard_predictions(self) -> None:
        self.predictions = None
        self._classify_queue.discard_tasks()

    def _update_tasks(self) -> None:
        encoding, cached = self.session.scene.settings.encoding, self.session.cached_recognizer
        if encoding != self._encoding:
            self._encoding = encoding
            self._discard_codes()
            self.codes_changed.emit()
        if self.predictions and (
            not cached or cached.recognizer is not self.predictions.recognizer
        ):
            self._discard_predictions()
            self.predictions_changed.emit()
        if not self.is_active or self.is_cancelled or not len(self.collection):
            return
        if not self._has_started_encoding:
            self._start_encoding()
        if cached and not self._classify_queue.is_busy:
            self.predictions = self.predictions or PredictionTable.create_empty(
                self.collection, cached.recognizer
            )
            self._start_classifying(self.predictions)

    def _start_encoding(self) -> None:
        collection, encoding = self.collection, self._encoding
        collection_encoding = collection.adapt_encoding(encoding)

        def build_indexes(progress: ProgressCallback) -> tuple[CodeIndex, CodeIndex]:
            if collection_encoding == encoding:
                return (
                    code_index := build_code_index(collection, collection_encoding, progress)
                ), code_index
            code_index = build_code_index(
                collection, collection_encoding, scale_progress(progress, 0, 0.6)
            )
            return code_index, build_code_index(
                collection, encoding, scale_progress(progress, 0.6, 1)
            )

        def store_indexes(indexes: tuple[CodeIndex, CodeIndex]) -> None:
            self.code_index, self.normalized_index = indexes
            self.codes_changed.emit()

        def abort_encoding() -> None:
            self._has_started_encoding = False
            self._mark_cancelled()

        self._has_started_encoding = True
        self._encode_queue.submit_task(
            build_indexes, store_indexes, f"Encoding {collection.glyphs.name}", abort_encoding
        )

    def _start_classifying(self, initial: PredictionTable) -> None:
        collection = self.collection

        def classify_pending(progress: ProgressCallback) -> PredictionTable:
            table, report_time = initial, 0.0
            while len(indices := self._select_next_batch(table)):
                progress(float(table.is_classified.mean()))
                inks = select_glyphs(collection.glyphs, indices.tolist()).inks
                table = table.add_predictions(indices, classify_glyphs(inks, table.recognizer))
                if indices[0] in self.visible_indices or time.monotonic() > report_time:
                    report_time = time.monotonic() + REPORT_INTERVAL_S
                    self._predictions_updated.emit(collection, table)
            return table

        if len(self._select_next_batch(initial)):
            on_result = partial(self._store_predictions, collection)
            self._classify_queue.submit_task(
                classify_pending,
                on_result,
                f"Reading {collection.glyphs.name}",
                self._mark_cancelled,
            )

    def _select_next_batch(self, table: PredictionTable) -> IntArray:
        """Return unclassified visible glyphs or, once the shorter tasks are done, any others."""
        visible = self.visible_indices
        visible = visible[visible < len(table.is_classified)]
        indices = visible[~table.is_classified[visible]]
        if not (len(indices) or self._encode_queue.is_busy or self.search_queue.is_busy):
            indices = np.flatnonzero(~table.is_classified)
        return indices[:BATCH_SIZE]

    def _store_predictions(self, collection: GlyphCollection, predictions: PredictionTable) -> None:
        if (
            collection is self.collection
            and self.predictions
            and predictions.recognizer is self.predictions.recognizer
        ):
            self.predictions = predictions
            self.predictions_changed.emit()

    def _mark_cancelled(self) -> None:
        self.is_cancelled = True
        self.predictions_changed.emit()
