"""The gallery: every glyph with its contour map, prediction and familiarity."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from PyQt6.QtCore import QEvent, pyqtSignal
from PyQt6.QtGui import QGuiApplication, QKeyEvent, QKeySequence
from PyQt6.QtWidgets import QLineEdit, QPushButton, QWidget

from contourmap.core.analysis.evaluation import ConfusionCell, GlyphFilter, GlyphOrder
from contourmap.viewer.features.explore.gallery_state import GalleryState
from contourmap.viewer.features.explore.gallery_tiles import (
    GALLERY_TILE_SIZE,
    GalleryImages,
    GalleryTile,
    get_open_button_rect,
    paint_gallery_tile,
)
from contourmap.viewer.features.explore.model import ExploreModel
from contourmap.viewer.rendering.figure import PaintFunction
from contourmap.viewer.rendering.pairs import shorten_label
from contourmap.viewer.session.tasks import create_single_shot_timer
from contourmap.viewer.widgets.controls import ValueComboBox, create_row_layout
from contourmap.viewer.widgets.glyph_grid import GlyphGrid
from contourmap.viewer.widgets.panel import Panel

FILTER_DELAY_MS = 200

TOOLTIP = """Under each glyph: its label, what the library reads it as, and its familiarity,
which is about 1 for a stored glyph. ✓ is right, ✗ is wrong, and ? is unfamiliar."""


class GalleryPanel(Panel):
    open_requested = pyqtSignal(int)
    """The index of a glyph to open in the Draw tab."""

    def __init__(self, model: ExploreModel, state: GalleryState, *controls: QWidget) -> None:
        self.grid = GlyphGrid(model.session, "Gallery", GALLERY_TILE_SIZE, self)
        super().__init__("Gallery", "", self.grid, *controls, tooltip=TOOLTIP)
        self._model, self._state, self._images = (
            model,
            state,
            GalleryImages(model),
        )

        self.filter_edit = QLineEdit()
        self.filter_edit.setPlaceholderText("Filter by label or name")
        self.filter_edit.setAccessibleName("Filter")
        self.filter_edit.setClearButtonEnabled(True)
        self._filter_timer = create_single_shot_timer(
            self, lambda: state.set_text(self.filter_edit.text())
        )
        self.filter_edit.textEdited.connect(lambda: self._filter_timer.start(FILTER_DELAY_MS))
        self.filter_combo = ValueComboBox[GlyphFilter | ConfusionCell]("Show", [], state.set_filter)
        self.order_combo = ValueComboBox(
            "Order", [(item.value, item) for item in GlyphOrder], state.set_order
        )
        self._resume_button = QPushButton("Resume")
        self._resume_button.clicked.connect(model.resume_tasks)
        self._resume_button.hide()
        self.column_layout.insertLayout(
            1,
            create_row_layout(
                self.filter_edit, self.filter_combo, self.order_combo, self._resume_button
            ),
        )
        self.grid.get_open_button_rect = lambda box: get_open_button_rect(box, model.session.theme)
        self.grid.selection_requested.connect(state.select_glyphs)
        self.grid.item_activated.connect(self.open_requested)
        self._images.ready.connect(self.grid.area.update)
        model.collection_opened.connect(self.filter_edit.clear)
        model.predictions_changed.connect(self._on_predictions_changed)
        state.rearranged.connect(self._update_display)
        state.selection_changed.connect(lambda: self.grid.set_selection(state.selected_indices))

    def event(self, event: QEvent | None) -> bool:
        """Take the Copy shortcut from the window, where it copies the Draw tab's code."""
        if isinstance(event, QKeyEvent) and event.matches(QKeySequence.StandardKey.Copy):
            if event.type() is QEvent.Type.KeyPress and (clipboard := QGuiApplication.clipboard()):
                labels = map(self._model.collection.get_label, self._state.selected_indices)
                if text := "".join(labels):
                    clipboard.setText(text)
            event.accept()
            return True
        return super().event(event)

    def _on_predictions_changed(self) -> None:
        """Reorder the tiles, unless the pointer is over them and more predictions will follow."""
        predictions = self._model.predictions
        is_hovered = self.grid.hovered_position is not None
        if (
            predictions
            and is_hovered
            and not predictions.is_classified.all()
            and not self._model.is_cancelled
        ):
            self._update_display(False)
        else:
            self._state.arrange_glyphs()

    def _update_display(self, is_user_action: bool) -> None:
        state, predictions = self._state, self._model.predictions
        filter_options: list[tuple[str, GlyphFilter | ConfusionCell]] = [
            (item.value, item) for item in GlyphFilter
        ]
        if isinstance(cell := state.glyph_filter, ConfusionCell) and predictions:
            truth, prediction = (
                shorten_label(predictions.recognizer.labels[n])
                for n in (cell.true_class, cell.predicted_class)
            )
            filter_options.append((f"{truth} read as {prediction}", cell))
        if is_user_action or len(filter_options) != self.filter_combo.count():
            self.filter_combo.set_options(filter_options)
            self.filter_combo.set_value(state.glyph_filter)
        if is_user_action:
            self.order_combo.set_value(state.order)
        self._resume_button.setVisible(self._model.is_cancelled)
        is_incomplete = not predictions or not predictions.is_classified.all()
        message = (
            "None so far."
            if is_incomplete and len(state.matching_indices)
            else "No glyph is like that."
        )
        self.grid.set_items(state.displayed_indices, message, scroll_to_top=is_user_action)
        self.set_caption(self._format_summary())

    def _format_summary(self) -> str:
        model, state = self._model, self._state
        predictions, count, displayed_count = (
            model.predictions,
            len(model.collection),
            len(state.displayed_indices),
        )
        count_text = (
            f"{displayed_count:,} of {count:,}" if displayed_count < count else f"{count:,}"
        )
        clauses = [f"{state.title}: {count_text} glyph{'s' * (count != 1)}"]
        if isinstance(state.glyph_filter, ConfusionCell):
            clauses.append(self.filter_combo.currentText())
        elif state.glyph_filter is not GlyphFilter.ALL:
            clauses.append(f"those {state.glyph_filter.lower()}")
        if state.order is GlyphOrder.DISTANCE_TO_DRAWING and state.drawing is None:
            clauses.append("draw something first")
        elif (
            state.order not in (GlyphOrder.ORIGINAL, GlyphOrder.FAMILIARITY)
            and not model.code_index
        ):
            clauses.append("not yet in order")
        elif predictions and not predictions.is_classified.all():
            clauses.append(f"{np.count_nonzero(predictions.is_classified):,} read so far")
        elif (
            predictions
            and displayed_count == count
            and (scored_count := np.count_nonzero(predictions.is_scored))
        ):
            total_text = f" of {scored_count:,}" if scored_count < count else ""
            clauses.append(
                f"{np.count_nonzero(predictions.is_misclassified):,}{total_text} misread"
            )
        if state.order is not GlyphOrder.ORIGINAL:
            clauses.append(f"{state.order.lower()} first")
        return ", ".join(clauses)

    def describe_item(self, item: int) -> str:
        model = self._model
        lines = [f"{model.collection.get_label(item)} {model.collection.get_origin(item)}"]
        if (predictions := model.predictions) and (
            prediction := predictions.get_predicted_label(item)
        ) is not None:
            lines.append(f"Reads as {prediction}; familiarity {predictions.familiarity[item]:.2f}")
        return "\n".join([*lines, "Click ↗ to open it in Draw"])

    def create_tile_painters(self, items: Sequence[int]) -> list[PaintFunction]:
        model, distances = self._model, self._state.distances
        model.set_visible_indices(items)
        tiles = (
            GalleryTile(
                model.collection,
                index,
                ink,
                contours,
                model.predictions,
                None if distances is None else int(distances[index]),
            )
            for index, ink, contours in zip(
                items,
                self._images.request_inks(items),
                self._images.request_maps(items),
                strict=True,
            )
        )
        return [partial(paint_gallery_tile, tile=tile, theme=model.session.theme) for tile in tiles]
