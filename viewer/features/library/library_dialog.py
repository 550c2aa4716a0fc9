"""The Library dialog, for renaming and removing labels and stored glyphs."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache, partial

from PyQt6.QtCore import Qt
from PyQt6.QtGui import QKeySequence, QShortcut
from PyQt6.QtWidgets import QDialog, QInputDialog, QVBoxLayout

from contourmap.core.arrays import Ink
from contourmap.core.errors import InputError
from contourmap.core.glyphs.sets import GlyphSet, get_labels, sort_unique_labels
from contourmap.core.recognition.shelf import Shelf
from contourmap.viewer.model.label_text import quote_label
from contourmap.viewer.rendering.figure import PaintFunction
from contourmap.viewer.session.commands import CommandId
from contourmap.viewer.session.session import Session
from contourmap.viewer.widgets.controls import (
    PANEL_SPACING,
    create_button,
    create_row_layout,
)
from contourmap.viewer.widgets.glyph_grid import GlyphGrid, paint_ink_tile
from contourmap.viewer.widgets.panel import Panel
from contourmap.viewer.widgets.window import HostWindow

EMPTY_CAPTION = "empty: draw a glyph, and press Teach"


@dataclass
class _GlyphTiles:
    """A `TileSource` whose items are glyph indices."""

    session: Session
    glyphs: GlyphSet
    captions: Mapping[int, str] = field(default_factory=dict)

    def describe_item(self, item: int) -> str:
        return self.captions.get(item) or get_labels(self.glyphs)[item]

    def create_tile_painters(self, items: Sequence[int]) -> list[PaintFunction]:
        return [
            partial(
                paint_ink_tile,
                ink=self._get_ink(item),
                theme=self.session.theme,
                caption=self.captions.get(item, ""),
            )
            for item in items
        ]

    @cached_property
    def _get_ink(self) -> Callable[[int], Ink]:
        """Cached, since a built-in library renders each glyph on access."""
        return lru_cache(maxsize=1024)(self.glyphs.inks.__getitem__)


class LibraryDialog(QDialog):
    def __init__(self, window: HostWindow) -> None:
        super().__init__(window)
        self._window, self._session = window, window.session
        self._shelf: Shelf | None = None
        self._indices_by_label: dict[str, list[int]] = {}
        self.label: str | None = None
        """The selected label."""
        no_tiles = _GlyphTiles(self._session, GlyphSet("", []))
        self.label_grid = GlyphGrid(self._session, "Labels", (66, 62), no_tiles)
        self.glyph_grid = GlyphGrid(self._session, "Glyphs", (62, 62), no_tiles)
        self.rename_button = create_button("Rename…", self._rename_label)
        self.remove_label_button = create_button("Remove label", self._remove_label)
        self.remove_glyphs_button = create_button("Remove glyphs", self._remove_glyphs)
        self.undo_button = create_button("Undo", self._session.undo_step)
        self._create_layout()
        self.label_grid.selection_requested.connect(self._on_label_clicked)
        self.label_grid.item_activated.connect(self._rename_label)
        self.glyph_grid.selection_requested.connect(self._select_glyphs)
        for grid, remove in (
            (self.label_grid, self._remove_label),
            (self.glyph_grid, self._remove_glyphs),
        ):
            QShortcut(QKeySequence.StandardKey.Delete, grid, remove).setContext(
                Qt.ShortcutContext.WidgetShortcut
            )
        QShortcut(QKeySequence.StandardKey.Undo, self, self.undo_button.click)
        self._session.scene_changed.connect(self._update_labels)
        self.resize(780, 520)

    def show_dialog(self) -> None:
        self.show()
        self._update_labels()
        self.activateWindow()

    def select_label(self, label: str | None) -> None:
        """Select `label` and show its glyphs. An unknown label selects the first."""
        self.label = (
            label if label in self._indices_by_label else next(iter(self._indices_by_label), None)
        )
        indices = [] if self.label is None else self._indices_by_label[self.label]
        self.label_grid.set_selection(indices[:1])
        self.glyph_grid.set_items(indices)
        caption = f"{len(indices):,} of {quote_label(self.label or '')}; select some to remove them"
        self._glyph_panel.set_caption(caption if indices else EMPTY_CAPTION)
        self._select_glyphs([])

    def _create_layout(self) -> None:
        commands = self._window.commands
        self._label_panel = Panel("Labels", "", self.label_grid)
        self._glyph_panel = Panel("Glyphs", "", self.glyph_grid)
        self._label_panel.column_layout.addLayout(
            create_row_layout(self.rename_button, self.remove_label_button, None)
        )
        self._glyph_panel.column_layout.addLayout(
            create_row_layout(self.remove_glyphs_button, None)
        )
        panels = create_row_layout(self._label_panel, self._glyph_panel, spacing=PANEL_SPACING)
        panels.setStretch(0, 2)
        panels.setStretch(1, 3)
        new_button = create_button("New library", lambda: None)
        new_button.setMenu(commands.get_menu("Library/New library"))
        self.name_button = create_button("Name…", self._rename_library)
        save_button = create_button("Save…", commands[CommandId.SAVE_LIBRARY].trigger)
        column = QVBoxLayout(self)
        column.addLayout(panels, 1)
        column.addLayout(
            create_row_layout(
                new_button,
                self.name_button,
                save_button,
                None,
                self.undo_button,
                create_button("Close", self.close),
            )
        )

    def _update_labels(self) -> None:
        shelf = self._session.scene.shelf
        self.undo_button.setEnabled(self._session.history.can_undo_library)
        if not self.isVisible() or shelf == self._shelf:
            return
        self._shelf, glyphs, indices = shelf, shelf.all_glyphs, defaultdict[str, list[int]](list)
        for index, label in enumerate(get_labels(glyphs)):
            indices[label].append(index)
        new_labels = indices.keys() - self._indices_by_label.keys()
        self._indices_by_label = {
            label: indices[label] for label in sort_unique_labels(list(indices))
        }
        # The mark keeps the count on the right of a right-to-left label.
        captions = {
            items[0]: f"\N{LEFT-TO-RIGHT MARK}{label}\N{LEFT-TO-RIGHT MARK} ({len(items):,})"
            for label, items in self._indices_by_label.items()
        }
        self.label_grid.source = _GlyphTiles(self._session, glyphs, captions)
        self.glyph_grid.source = _GlyphTiles(self._session, glyphs)
        self.label_grid.set_items(list(captions), scroll_to_top=False)
        self.setWindowTitle(f"Library: {shelf.name}")
        self._label_panel.set_caption(f"{len(indices):,} in {quote_label(shelf.name)}")
        self.select_label(new_labels.pop() if len(new_labels) == 1 else self.label)

    def _on_label_clicked(self, items: list[int]) -> None:
        if items and self._shelf:
            self.select_label(get_labels(self._shelf.all_glyphs)[items[-1]])

    def _select_glyphs(self, indices: list[int]) -> None:
        self.glyph_grid.set_selection(indices)
        self.remove_glyphs_button.setEnabled(bool(indices))
        for button in (self.rename_button, self.remove_label_button):
            button.setEnabled(self.label is not None)

    def _rename_label(self) -> None:
        if (label := self.label) is not None:
            prompt = "New label. If it is in use, the two labels are merged."
            self._show_text_dialog(
                "Rename", prompt, label, lambda shelf, text: shelf.rename(label, text)
            )

    def _rename_library(self) -> None:
        def set_name(shelf: Shelf, name: str) -> Shelf:
            return replace(
                shelf, name=self._session.libraries.find_unused_name(name), is_edited=True
            )

        self._show_text_dialog(
            "Name", "The library's name", self._session.scene.shelf.name, set_name
        )

    def _show_text_dialog(
        self, title: str, prompt: str, initial_text: str, edit: Callable[[Shelf, str], Shelf]
    ) -> None:
        def apply_text(text: str) -> None:
            if (text := text.strip()) and text != initial_text:
                self._apply_edit(lambda shelf: edit(shelf, text))

        dialog = QInputDialog(self)
        dialog.setWindowTitle(title)
        dialog.setLabelText(prompt)
        dialog.setTextValue(initial_text)
        dialog.textValueSelected.connect(apply_text)
        dialog.finished.connect(dialog.deleteLater)
        dialog.open()

    def _remove_label(self) -> None:
        if (label := self.label) is not None:
            self._apply_edit(lambda shelf: shelf.remove(label))

    def _remove_glyphs(self) -> None:
        if indices := self.glyph_grid.selected_items:
            self._apply_edit(lambda shelf: shelf.remove_glyphs(indices))

    def _apply_edit(self, edit: Callable[[Shelf], Shelf]) -> None:
        try:
            self._session.edit_library(edit)
        except InputError as error:
            self._session.report_error(error)
