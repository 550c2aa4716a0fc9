"""The ranked list of matches, with a filter, a comparison and copy buttons."""

from collections.abc import Callable
from functools import partial

from PyQt6.QtCore import QRectF
from PyQt6.QtGui import QHideEvent, QShowEvent
from PyQt6.QtWidgets import QLineEdit

from contourmap.viewer.features.search.model import SearchModel
from contourmap.viewer.features.search.tiles import ListRows
from contourmap.viewer.rendering.pairs import paint_side_by_side
from contourmap.viewer.rendering.themed_painter import ThemedPainter
from contourmap.viewer.widgets.controls import (
    PaintedWidget,
    create_button,
    create_column_widget,
    create_label,
    create_row_layout,
    format_tooltip,
)
from contourmap.viewer.widgets.glyph_grid import GlyphGrid
from contourmap.viewer.widgets.panel import Panel

COPY_FORMATS = {
    "Character": "character",
    "Code point": "code_point",
    "HTML": "html",
    "LaTeX": "latex",
}
"""The text of each copy button, and the attribute of `CharacterMatch` that it copies."""

ROW_SIZE = (4000, 42)
"""Wider than any panel, so that the grid has one column."""

TOOLTIP = """The characters of the installed fonts, ranked by the distance between the features of
their trits and the drawing's. Common characters are preferred slightly. The comparison shows the
orientations that each code represents, and the L1 distance between the codes."""


class _ComparisonView(PaintedWidget):
    def __init__(self, model: SearchModel) -> None:
        super().__init__(model.session)
        self._model = model

    def paint_content(self, themed: ThemedPainter, box: QRectF) -> None:
        result = self._model.result
        if result.difference and (match := result.selected_match):
            names = ["Yours", match.code_point]
            paint_side_by_side(themed.painter, box, names, result.difference, themed.theme)


class SearchPanel(Panel):
    def __init__(
        self, model: SearchModel, copy_text: Callable[[str], None], on_closed: Callable[[], None]
    ) -> None:
        self._model, self._copy_text = model, copy_text
        self.filter_edit = QLineEdit()
        self.filter_edit.setPlaceholderText("Filter by script, block or name: greek, arrows, …")
        self.filter_edit.setAccessibleName("Filter the matches")
        self.filter_edit.setClearButtonEnabled(True)
        self.grid = GlyphGrid(model.session, "Matches", ROW_SIZE, ListRows(model))
        self.comparison_view = _ComparisonView(model)
        self.comparison_view.setFixedHeight(150)
        self.copy_buttons = {
            attribute: create_button(text, partial(self._copy_selected, attribute))
            for text, attribute in COPY_FORMATS.items()
        }
        body = create_column_widget(
            self.comparison_view,
            create_row_layout(
                None, create_label("Copy", "caption"), *self.copy_buttons.values(), None
            ),
            self.filter_edit,
            self.grid,
            stretched=[self.grid],
        )
        super().__init__("Looks like", "", body, create_button("Close", on_closed), tooltip=TOOLTIP)
        self.filter_edit.textChanged.connect(model.set_filter)
        self.grid.selection_requested.connect(self._select_match)
        self.grid.item_activated.connect(
            lambda item: copy_text(model.result.matches[item].character)
        )
        model.result_changed.connect(self._show_result)
        self._characters: list[str] = []

    def showEvent(self, event: QShowEvent | None) -> None:
        self._model.set_list_open(True)
        self._show_result()

    def hideEvent(self, event: QHideEvent | None) -> None:
        self._model.set_list_open(False)

    def _select_match(self, items: list[int]) -> None:
        for item in items[-1:]:
            self._model.select_character(self._model.result.matches[item].character)

    def _copy_selected(self, attribute: str) -> None:
        if match := self._model.result.selected_match:
            self._copy_text(getattr(match, attribute))

    def _show_result(self) -> None:
        model, result = self._model, self._model.result
        characters, match = [item.character for item in result.matches], result.selected_match
        is_reordered, self._characters = characters != self._characters, characters
        self.grid.set_items(range(len(characters)), model.placeholder, scroll_to_top=is_reordered)
        if not self.isVisible():
            return
        self.grid.set_selection([result.selected_index])
        self.comparison_view.update()
        for attribute, button in self.copy_buttons.items():
            button.setEnabled(match is not None)
            if match and not model.session.is_pen_down:
                button.setToolTip(format_tooltip(getattr(match, attribute)))
        caption = f"among {len(model.index.character_table[0]):,} characters" if model.index else ""
        if model.index and model.index.problems:
            caption += f"; {len(model.index.problems):,} unreadable fonts were skipped"
        self.set_caption(caption + " so far" * (bool(caption) and not model.is_index_complete))
