"""The user's choices in the gallery: its filter, order and selection."""

import numpy as np
from PyQt6.QtCore import QObject, pyqtSignal

from contourmap.core.analysis.evaluation import (
    ConfusionCell,
    GlyphFilter,
    GlyphOrder,
    filter_and_sort_glyphs,
)
from contourmap.core.arrays import Array, Ink, IntArray
from contourmap.viewer.features.explore.model import ExploreModel


class GalleryState(QObject):
    filtered = pyqtSignal()
    """Emitted when `matching_indices` changes."""
    rearranged = pyqtSignal(bool)
    """The argument is true after a user action, and false after new results."""
    selection_changed = pyqtSignal()

    def __init__(self, model: ExploreModel) -> None:
        super().__init__(model)
        self._model = model
        self.text = ""
        self.glyph_filter: GlyphFilter | ConfusionCell = GlyphFilter.ALL
        self.order = GlyphOrder.ORIGINAL
        self.matching_indices: IntArray = np.empty(0, int)
        """The glyphs that the filter's text names."""
        self.displayed_indices: IntArray = self.matching_indices
        self.distances: IntArray | None = None
        """Distances (n,) from the glyph or the drawing that the gallery is sorted by."""
        self.selected_indices: list[int] = []
        """The first is the current glyph, and a second is compared with it."""
        self._selects_first = True
        """Whether the selection follows the first tile, as it does until the user selects one."""
        self._query_index = 0
        self._drawing: Ink | None = None
        model.collection_opened.connect(self._reset_state)
        model.codes_changed.connect(self._on_codes_changed)
        model.session.snapshot_ready.connect(self.update_drawing_distances)

    @property
    def current_index(self) -> int | None:
        return self.selected_indices[0] if self.selected_indices else None

    @property
    def title(self) -> str:
        """The collection's name, with the filter's text if there is any."""
        name, text = self._model.collection.glyphs.name, self.text.strip()
        return f"{name} ({text})" if text else name

    @property
    def drawing(self) -> Ink | None:
        snapshot = self._model.session.snapshot
        return snapshot.ink if snapshot and snapshot.glyph else None

    def select_glyphs(self, indices: list[int]) -> None:
        self.selected_indices, self._selects_first = indices, False
        self.selection_changed.emit()

    def set_text(self, text: str) -> None:
        self.text, self.matching_indices = text, self._model.collection.find_matches(text)
        self.filtered.emit()
        self.arrange_glyphs(is_user_action=True)

    def set_filter(self, glyph_filter: GlyphFilter | ConfusionCell) -> None:
        self.glyph_filter = glyph_filter
        self.arrange_glyphs(is_user_action=True)

    def set_order(self, order: GlyphOrder) -> None:
        self.order, self._query_index = order, self.current_index or 0
        self._model.session.tasks.throttle_background()
        self._selects_first = order is not GlyphOrder.DISTANCE_TO_GLYPH
        self._compute_distances()
        self.arrange_glyphs(is_user_action=True)

    def arrange_glyphs(self, *, is_user_action: bool = False) -> None:
        predictions = self._model.predictions
        if (
            isinstance(self.glyph_filter, ConfusionCell) and not predictions
        ):  # the cell referred to another library's classes
            self.glyph_filter = GlyphFilter.ALL
        self.displayed_indices = filter_and_sort_glyphs(
            self.matching_indices, self.glyph_filter, predictions, self._get_sort_keys()
        )
        self.rearranged.emit(is_user_action)
        self._selects_first |= is_user_action and self.current_index not in self.displayed_indices
        if self._selects_first and self.selected_indices != (
            first := self.displayed_indices[:1].tolist()
        ):
            self.selected_indices = first
            self.selection_changed.emit()

    def update_drawing_distances(self) -> None:
        is_needed = self.order is GlyphOrder.DISTANCE_TO_DRAWING and self._model.is_active
        if is_needed and self.drawing is not self._drawing:
            self._on_codes_changed()

    def _reset_state(self) -> None:
        self.glyph_filter, self.order, self.distances, self.selected_indices = (
            GlyphFilter.ALL,
            GlyphOrder.ORIGINAL,
            None,
            [],
        )
        self.set_text("")

    def _on_codes_changed(self) -> None:
        self._compute_distances()
        self.arrange_glyphs()

    def _compute_distances(self) -> None:
        model, self.distances, self._drawing = self._model, None, self.drawing
        if self.order is GlyphOrder.DISTANCE_TO_GLYPH and model.code_index:
            self.distances = model.code_index.compute_distances_from_glyph(self._query_index)
        elif (
            self.order is GlyphOrder.DISTANCE_TO_DRAWING
            and model.normalized_index
            and self._drawing is not None
        ):
            self.distances = model.normalized_index.compute_distances_from_image(self._drawing)

    def _get_sort_keys(self) -> Array | None:
        predictions, code_index = self._model.predictions, self._model.code_index
        if self.order is GlyphOrder.FAMILIARITY and predictions:
            return predictions.familiarity
        if self.order is GlyphOrder.OUTLIER_SCORE and code_index:
            return -code_index.outlier_scores
        return self.distances
