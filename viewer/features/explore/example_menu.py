"""A grid of example glyphs inside a menu. Clicking one puts it on the canvas."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from PyQt6.QtWidgets import QFrame, QMenu, QWidgetAction

from contourmap.core.analysis.collection import GlyphCollection
from contourmap.core.arrays import Ink
from contourmap.core.glyphs.drawing import Drawing, LoadedImage
from contourmap.core.glyphs.sets import GlyphSet
from contourmap.viewer.features.explore.loader import select_matching_library
from contourmap.viewer.model.tabs import Tab
from contourmap.viewer.rendering.figure import PaintFunction
from contourmap.viewer.session.async_cache import AsyncCache
from contourmap.viewer.widgets.glyph_grid import GlyphGrid, paint_ink_tile
from contourmap.viewer.widgets.window import HostWindow

COLUMN_COUNT, TILE_SIZE_PX = 6, 64


class ExampleMenu:
    def __init__(self, window: HostWindow, menu: QMenu, glyphs: GlyphSet) -> None:
        self._window, self._menu, self._collection = window, menu, GlyphCollection(glyphs)
        self._inks = AsyncCache[int, Ink](window.session, menu)
        self._inks.reset_values(lambda index, _: glyphs.inks[index])
        self.grid = GlyphGrid(window.session, glyphs.name, (TILE_SIZE_PX, TILE_SIZE_PX), self)
        size = window.session.theme.scale_px(TILE_SIZE_PX)
        self.grid.setFrameShape(QFrame.Shape.NoFrame)
        self.grid.setFixedSize(COLUMN_COUNT * size, math.ceil(len(glyphs) / COLUMN_COUNT) * size)
        self.grid.set_items(range(len(glyphs)))
        self.grid.selection_requested.connect(self.grid.set_selection)
        self.grid.item_activated.connect(self._open_glyph)
        self.grid.is_activated_by_click = True
        self._inks.ready.connect(self.grid.area.update)
        action = QWidgetAction(menu)
        action.setDefaultWidget(self.grid)
        menu.addAction(action)

    def describe_item(self, item: int) -> str:
        return f"{self._collection.get_label(item)}, {self._collection.get_origin(item)}"

    def create_tile_painters(self, items: Sequence[int]) -> list[PaintFunction]:
        return [
            partial(paint_ink_tile, ink=ink, theme=self._window.session.theme)
            for ink in self._inks.request_values(items)
        ]

    def _open_glyph(self, index: int) -> None:
        self._menu.close()
        if isinstance(parent := self._menu.parent(), QMenu):
            parent.close()
        session, image = (
            self._window.session,
            LoadedImage(self.describe_item(index), self._collection.glyphs.inks[index]),
        )
        scene = replace(
            session.scene, drawing=Drawing(image=image), reading=None, selected_label=None
        )
        session.set_scene(select_matching_library(scene, self._collection), undoable=True)
        self._window.show_tab(Tab.DRAW)
