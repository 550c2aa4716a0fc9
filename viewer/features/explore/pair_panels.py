"""The panels for pairs: two glyphs side by side, and the ranking of look-alikes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import cast

from PyQt6.QtCore import QRectF
from PyQt6.QtGui import QShowEvent
from PyQt6.QtWidgets import QCheckBox, QLineEdit

from contourmap.core.analysis.code_index import CodeDifference, CodeIndex, compute_code_difference
from contourmap.core.analysis.collection import GlyphCollection
from contourmap.core.analysis.confusable_pairs import ConfusablePair
from contourmap.core.analysis.look_alikes import (
    DEFAULT_PAIRS_PER_CHARACTER,
    PairRanking,
    rank_pairs,
)
from contourmap.core.progress import ProgressCallback
from contourmap.viewer.features.explore.gallery_state import GalleryState
from contourmap.viewer.features.explore.model import ExploreModel
from contourmap.viewer.rendering.figure import PaintFunction
from contourmap.viewer.rendering.pairs import (
    PAIR_TILE_SIZE,
    format_glyph_caption,
    paint_pair,
    paint_side_by_side,
    shorten_label,
)
from contourmap.viewer.rendering.themed_painter import ThemedPainter
from contourmap.viewer.session.async_cache import AsyncCache
from contourmap.viewer.session.tasks import create_single_shot_timer
from contourmap.viewer.widgets.controls import PaintedWidget, ValueComboBox, create_row_layout
from contourmap.viewer.widgets.glyph_grid import GlyphGrid
from contourmap.viewer.widgets.panel import Panel

AGAINST_DELAY_MS = 400
MAX_PAIRS = 120
MAX_IDENTICAL_PAIRS_SHOWN = 6
"""With more identical pairs than this, they are hidden by default."""


@dataclass(frozen=True, eq=False)
class Comparison:
    indices: list[int]
    names: list[str]
    difference: CodeDifference


class _ComparisonView(PaintedWidget):
    comparison: Comparison | None = None

    def paint_content(self, themed: ThemedPainter, box: QRectF) -> None:
        if comparison := self.comparison:
            paint_side_by_side(
                themed.painter, box, comparison.names, comparison.difference, themed.theme
            )
        else:
            themed.draw_placeholder(box, "Choose a glyph, and Ctrl+click another.")


class SideBySidePanel(Panel):
    def __init__(self, model: ExploreModel, state: GalleryState) -> None:
        tip = """Each glyph is shown in its frame, with the directions that its code spells. The
        distance counts the steps between their trits. Ctrl+click a second glyph to compare it."""
        super().__init__("Side by side", "", _ComparisonView(model.session), tooltip=tip)
        self._model, self._state, self._queue = (
            model,
            state,
            model.session.tasks.create_queue(),
        )
        self.view = cast(_ComparisonView, self.body)
        for signal in (model.collection_opened, model.codes_changed):
            signal.connect(self._reset_comparison)
        for signal in (state.filtered, state.selection_changed):
            signal.connect(self._request_comparison)

    def _reset_comparison(self) -> None:
        self._show_comparison(None)
        self._request_comparison()

    def _request_comparison(self) -> None:
        """The previous pair stays until the next is ready, which avoids flicker."""
        selected, candidates = self._state.selected_indices[:2], self._state.matching_indices
        collection, code_index = self._model.collection, self._model.code_index
        encoding = collection.adapt_encoding(self._model.session.scene.settings.encoding)

        def compare_glyphs(_: ProgressCallback) -> Comparison | None:
            nearest = (
                code_index.find_nearest_confusable(selected[0], candidates)
                if code_index and len(selected) == 1
                else None
            )
            pair = selected if nearest is None else [*selected, nearest]
            if len(pair) < 2:
                return None
            get_detail = collection.get_source if collection.fonts[1:] else collection.get_origin
            names = [
                f"{format_glyph_caption(collection, index)}  {shorten_label(get_detail(index))}"
                for index in pair
            ]
            a, b = (collection.glyphs.inks[index] for index in pair)
            return Comparison(
                pair, [name.strip() for name in names], compute_code_difference(a, b, encoding)
            )

        self._queue.submit_task(compare_glyphs, self._show_comparison)

    def _show_comparison(self, comparison: Comparison | None) -> None:
        self.view.comparison = comparison
        if not comparison:
            self.set_caption("")
        elif len(self._state.selected_indices) > 1:
            self.set_caption("the two that you chose")
        else:
            self.set_caption("this glyph and its look-alike", "Ctrl+click another")
        self.view.update()


class LookAlikesPanel(Panel):
    def __init__(self, model: ExploreModel, state: GalleryState) -> None:
        self.grid = GlyphGrid(model.session, "Look-alikes", PAIR_TILE_SIZE, self)
        self.identical_checkbox = QCheckBox()
        tip = """The closest pairs with different labels, among the glyphs that the filter names.
        A font's glyphs share one box and baseline, so size, place and slant all count."""
        super().__init__("Look-alikes", "", self.grid, self.identical_checkbox, tooltip=tip)
        self._model, self._state, self._queue = model, state, model.search_queue
        self._all_pairs: list[ConfusablePair] | None = None
        self.pairs: list[ConfusablePair] = []
        self._differences = AsyncCache[ConfusablePair, CodeDifference](model.session, self)
        self._differences.ready.connect(self.grid.area.update)
        self.identical_checkbox.setToolTip("Also show the pairs whose codes are identical")
        self.identical_checkbox.clicked.connect(lambda: self._list_pairs(""))
        self.ranking_combo = ValueComboBox[PairRanking](
            "Ranking", [], lambda _: self._reset_pairs()
        )
        self.against_edit = QLineEdit()
        self.against_edit.setPlaceholderText("Against characters, such as O1l")
        self.against_edit.setAccessibleName("Against characters")
        self.against_edit.setClearButtonEnabled(True)
        against_timer = create_single_shot_timer(self, self._reset_pairs)
        self.against_edit.textEdited.connect(lambda: against_timer.start(AGAINST_DELAY_MS))
        self.column_layout.insertLayout(1, create_row_layout(self.ranking_combo, self.against_edit))
        self._options_collection: GlyphCollection | None = None
        self.grid.selection_requested.connect(self._select_pair)
        state.selection_changed.connect(self._highlight_selected_pair)
        for signal in (model.codes_changed, state.filtered):
            signal.connect(self._reset_pairs)
        self._reset_pairs()

    def showEvent(self, event: QShowEvent | None) -> None:
        if self._all_pairs is None and not self._queue.is_busy:
            self._request_pairs()

    def create_pair_finder(self) -> Callable[[CodeIndex, ProgressCallback], list[ConfusablePair]]:
        """Return the search for the current choices, which may run on a worker thread."""
        ranking, against = self.ranking_combo.value, self.against_edit.text().strip()
        candidates = self._state.matching_indices
        is_per_character = against and ranking is not PairRanking.FONT_DIFFERENCES
        count = DEFAULT_PAIRS_PER_CHARACTER if is_per_character else MAX_PAIRS
        return lambda code_index, progress: rank_pairs(
            code_index, count, ranking, against, candidates, progress
        )

    def _reset_options(self, collection: GlyphCollection) -> None:
        rankings = [PairRanking.FONT_DIFFERENCES] * (len(collection.fonts) > 1)
        rankings += [PairRanking.CLOSEST] + [PairRanking.DIFFERENT_SCRIPTS] * bool(collection.fonts)
        self.ranking_combo.set_options((ranking.value, ranking) for ranking in rankings)
        self.ranking_combo.setCurrentIndex(0)
        self.against_edit.clear()
        for control in (self.ranking_combo, self.against_edit):
            control.setVisible(bool(collection.fonts))
        self._options_collection = collection

    def _reset_pairs(self) -> None:
        if self._options_collection is not self._model.collection:
            self._reset_options(self._model.collection)
        self._queue.discard_tasks()
        self._all_pairs = None
        self.identical_checkbox.hide()
        is_comparison = self.ranking_combo.value is PairRanking.FONT_DIFFERENCES
        subject = "the characters that differ most" if is_comparison else "the closest pairs"
        self.set_caption(f"{self._state.title}: {subject}; orange is where they differ")
        self._list_pairs("The pairs will follow when every glyph is encoded and compared.")
        if self.isVisible():
            self._request_pairs()

    def _request_pairs(self) -> None:
        if not (code_index := self._model.code_index):
            return
        find_pairs = partial(self.create_pair_finder(), code_index)

        def compare_pair(pair: ConfusablePair, _: ProgressCallback) -> CodeDifference:
            inks = code_index.collection.glyphs.inks
            return compute_code_difference(
                inks[pair.first_index], inks[pair.second_index], code_index.encoding
            )

        def show_pairs(pairs: list[ConfusablePair]) -> None:
            self._differences.reset_values(compare_pair)
            self._all_pairs, identical_count = pairs, sum(not pair.distance for pair in pairs)
            self.identical_checkbox.setText(f"{identical_count:,} identical")
            self.identical_checkbox.setVisible(identical_count > 0)
            self.identical_checkbox.setChecked(
                identical_count <= MAX_IDENTICAL_PAIRS_SHOWN or identical_count == len(pairs)
            )
            self._list_pairs("No two glyphs form such a pair.")

        cancelled_text = "The search was stopped. It starts again when you come back to this panel."
        self._queue.submit_task(
            find_pairs, show_pairs, "Finding look-alikes", lambda: self._list_pairs(cancelled_text)
        )

    def _list_pairs(self, placeholder: str) -> None:
        includes_identical = self.identical_checkbox.isChecked()
        self.pairs = [pair for pair in self._all_pairs or () if includes_identical or pair.distance]
        self.grid.set_items(range(len(self.pairs)), placeholder)
        self._highlight_selected_pair()

    def _select_pair(self, items: list[int]) -> None:
        for item in items[-1:]:
            self._state.select_glyphs([self.pairs[item].first_index, self.pairs[item].second_index])

    def describe_item(self, item: int) -> str:
        pair, collection = self.pairs[item], self._model.collection
        lines = [
            f"{collection.get_label(n)} {collection.get_origin(n)}"
            for n in (pair.first_index, pair.second_index)
        ]
        return "\n".join([*lines, f"Distance {pair.distance}"])

    def create_tile_painters(self, items: Sequence[int]) -> list[PaintFunction]:
        pairs = [self.pairs[item] for item in items]
        paint = partial(
            paint_pair, collection=self._model.collection, theme=self._model.session.theme
        )
        return [
            partial(paint, rank=item + 1, pair=pair, difference=difference)
            for item, pair, difference in zip(
                items, pairs, self._differences.request_values(pairs), strict=True
            )
        ]

    def _highlight_selected_pair(self) -> None:
        selected = self._state.selected_indices
        self.grid.set_selection(
            [
                item
                for item, pair in enumerate(self.pairs)
                if [pair.first_index, pair.second_index] == selected
            ]
        )
