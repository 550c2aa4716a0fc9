"""The Explore tab's commands, and the Examples menu."""

from functools import partial
from typing import cast

from PyQt6.QtGui import QKeySequence
from PyQt6.QtWidgets import QMenu

from contourmap.core.analysis.evaluation import GlyphFilter, GlyphOrder
from contourmap.core.glyphs.examples import EXAMPLE_SET_TITLES, load_example_sets
from contourmap.viewer.model.tabs import EXPLORE_PANEL_IDS, Tab
from contourmap.viewer.session.commands import CommandId
from contourmap.viewer.widgets.window import HostWindow
lazy from contourmap.viewer.features.explore.example_menu import ExampleMenu
lazy from contourmap.viewer.features.explore.tab import ExploreTab


class ExploreFeature:
    def __init__(self, window: HostWindow) -> None:
        self._window = window
        self._example_menus: dict[str, ExampleMenu] = {}
        window.add_tab(Tab.EXPLORE, lambda: ExploreTab(window))
        window.session.explore_requested.connect(
            lambda path: self._show_tab().loader.open_path(path)
        )
        self._add_open_commands()
        self._add_view_commands()
        for name, title in EXAMPLE_SET_TITLES.items():
            menu = window.commands.get_menu(f"Examples/{title}")
            menu.aboutToShow.connect(partial(self._fill_example_menu, menu, name))

    @property
    def tab(self) -> ExploreTab:
        return cast("ExploreTab", self._window.get_tab(Tab.EXPLORE))

    def _show_tab(self) -> ExploreTab:
        self._window.show_tab(Tab.EXPLORE)
        return self.tab

    def _add_open_commands(self) -> None:
        add, show_tab = partial(self._window.commands.add_command, "Explore/Open"), self._show_tab
        add("A set or a font file…", lambda: show_tab().loader.show_file_dialog())
        add("A folder of pictures…", lambda: show_tab().loader.show_directory_dialog())
        add("An installed font…", lambda: show_tab().loader.show_font_dialog())
        add("One character in every font…", lambda: show_tab().loader.show_character_dialog())
        add("The library's own glyphs", lambda: show_tab().loader.open_library_glyphs())
        self._window.commands.get_menu("Explore/Open").addSeparator()
        add(
            "Compare with an installed font…",
            lambda: show_tab().loader.show_font_dialog(is_addition=True),
        )
        add("Compare with a font file…", lambda: show_tab().loader.show_add_font_file_dialog())
        self._window.commands.get_menu("Explore/Open").addSeparator()
        for name, title in EXAMPLE_SET_TITLES.items():
            add(title, partial(self._explore_examples, name))

    def _add_view_commands(self) -> None:
        commands, show_tab = self._window.commands, self._show_tab
        for glyph_filter in GlyphFilter:
            commands.add_command(
                "Explore/Show",
                f"{glyph_filter} glyphs",
                partial(lambda value: show_tab().gallery_state.set_filter(value), glyph_filter),
            )
        for order in GlyphOrder:
            command_id = (
                CommandId.SORT_BY_SIMILARITY if order is GlyphOrder.DISTANCE_TO_GLYPH else None
            )
            commands.add_command(
                "Explore/Order",
                order.value,
                partial(lambda value: show_tab().gallery_state.set_order(value), order),
                id=command_id,
            )
        add = partial(commands.add_command, "Explore")
        add(
            "Filter the gallery",
            lambda: show_tab().gallery.filter_edit.setFocus(),
            QKeySequence.StandardKey.Find,
        )
        commands.get_menu("Explore").addSeparator()
        for index, panel_id in enumerate(EXPLORE_PANEL_IDS):
            add(
                panel_id.capitalize(),
                partial(lambda value: show_tab().panel_bar.setCurrentIndex(value), index),
            )
        commands.get_menu("Explore").addSeparator()
        add(
            "Open in Draw",
            lambda: show_tab().open_in_draw(),
            tip="Put this glyph on the canvas",
            id=CommandId.OPEN_IN_DRAW,
        )
        tip = "Lay out the selected glyphs, or all that are shown, by their similarity"
        add(
            "Map in Shape space",
            lambda: show_tab().map_selection(),
            tip=tip,
            id=CommandId.MAP_SELECTION,
        )
        add = partial(commands.add_command, "File/Export numbers")
        add("The gallery's glyphs…", lambda: show_tab().export_gallery())
        add("The look-alikes…", lambda: show_tab().export_look_alikes())

    def _explore_examples(self, name: str) -> None:
        self._show_tab().loader.open_glyphs(load_example_sets()[name])

    def _fill_example_menu(self, menu: QMenu, name: str) -> None:
        """Fill `menu` when it first opens, so that start-up renders no examples."""
        if name not in self._example_menus:
            menu.addAction("Explore them all", partial(self._explore_examples, name))
            self._example_menus[name] = ExampleMenu(self._window, menu, load_example_sets()[name])
