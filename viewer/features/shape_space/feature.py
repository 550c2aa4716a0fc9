"""The Shape space tab's commands."""

from functools import partial
from importlib import import_module
from typing import cast

from contourmap.core.errors import InputError
from contourmap.core.glyphs.sets import GlyphSet
from contourmap.viewer.model.tabs import Tab
from contourmap.viewer.session.tasks import Priority, create_single_shot_timer
from contourmap.viewer.widgets.window import HostWindow
lazy from contourmap.core.analysis.tables import build_shape_space_table
lazy from contourmap.viewer.features.shape_space.tab import ShapeSpaceTab

MENU = "View/Shape space"
PAGE_NAMES = (
    "responses",
    "instances",
    "map",
    "similarity",
    "morph",
    "inverse",
    "recover",
    "tuning",
)
"""The values of `ShapeSpacePage`, whose module is too slow to import at start-up."""
PREFETCH_DELAY_MS = 1000
"""The time after the first paint at which the tab's slow imports start in the background."""


class ShapeSpaceFeature:
    def __init__(self, window: HostWindow) -> None:
        self._window, show_tab = window, self._show_tab
        window.add_tab(Tab.SHAPE_SPACE, self._create_tab)
        timer = create_single_shot_timer(window, self._prefetch_imports)
        window.first_painted.connect(partial(timer.start, PREFETCH_DELAY_MS))
        window.session.map_requested.connect(self._map_glyphs)
        add = partial(window.commands.add_command, MENU)
        for index, name in enumerate(PAGE_NAMES):
            add(
                f"{name.capitalize()} page",
                partial(lambda page: show_tab().page_bar.setCurrentIndex(page), index),
            )
        window.commands.get_menu(MENU).addSeparator()
        add("Add the probe as a reference", lambda: show_tab().controller.add_probe())
        add("Remove the added references", lambda: show_tab().controller.remove_custom_shapes())
        add("Use the default chorus", lambda: show_tab().model_panel.reset_model())
        add("Run again with a new seed", lambda: show_tab().controller.increment_seed(), "F6")
        add("Show the whole map", lambda: show_tab().reset_zoom())
        add("Open the selected shape", lambda: show_tab().controller.open_selected())
        window.commands.add_command("File/Export numbers", "The shape space…", self._export_map)

    @property
    def tab(self) -> ShapeSpaceTab:
        return cast("ShapeSpaceTab", self._window.get_tab(Tab.SHAPE_SPACE))

    def _create_tab(self) -> ShapeSpaceTab:
        tab = ShapeSpaceTab(self._window.session)
        tab.controller.drawing_opened.connect(partial(self._window.show_tab, Tab.DRAW))
        return tab

    def _show_tab(self) -> ShapeSpaceTab:
        self._window.show_tab(Tab.SHAPE_SPACE)
        return self.tab

    def _prefetch_imports(self) -> None:
        queue = self._window.session.tasks.create_queue(priority=Priority.BACKGROUND)
        queue.submit_task(
            lambda _: import_module("contourmap.core.experiments.shape_space.results")
        )

    def _map_glyphs(self, glyphs: GlyphSet) -> None:
        self.tab.controller.map_glyphs(glyphs)
        self._show_tab()

    def _export_map(self) -> None:
        tab = self._show_tab()
        result = tab.controller.result
        if not result or result.state != tab.state or not (space_map := result.fitted.map):
            self._window.session.report_error(
                InputError("There is no map to export; show the Map page first.")
            )
            return
        name = f"{space_map.space.domain.instances.name} shape space"
        self._window.exporter.export_table(name, lambda _: build_shape_space_table(space_map))
