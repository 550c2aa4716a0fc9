"""The Export menus, and each panel's context menu."""

from collections.abc import Callable
from functools import partial

from PyQt6.QtCore import QPoint, Qt
from PyQt6.QtGui import QGuiApplication
from PyQt6.QtWidgets import QMenu

from contourmap.core.errors import InputError
from contourmap.core.glyphs.sets import GlyphSet
from contourmap.core.progress import ProgressCallback, scale_progress
from contourmap.core.recognition.recognizer import Recognizer
from contourmap.viewer.features.files.opener import FileOpener
from contourmap.viewer.model.figure_kinds import FigureKind
from contourmap.viewer.model.snapshot import SnapshotBuilder
from contourmap.viewer.rendering.figure import Figure
from contourmap.viewer.rendering.snapshot_figures import create_snapshot_figure
from contourmap.viewer.widgets.panel import Panel
from contourmap.viewer.widgets.window import HostWindow
lazy from contourmap.core.analysis.tables import build_map_table, build_stored_glyph_table, tabulate
lazy from contourmap.core.io.tables import Table, concatenate_tables
lazy from contourmap.viewer.rendering.output import render_figure_image


class ExportCommands:
    def __init__(self, window: HostWindow, opener: FileOpener) -> None:
        self._window, self._session, self._opener = window, window.session, opener
        commands = window.commands
        commands.get_menu("File").addSeparator()
        for title, callback in (
            ("Export a panel", self.export_panel),
            ("Copy as picture", self.copy_panel),
        ):
            menu = commands.get_menu(f"File/{title}")
            menu.aboutToShow.connect(partial(self._fill_panel_menu, menu, callback))
        add = partial(commands.add_command, "File/Export numbers")
        add("The drawing…", self._export_drawing_table)
        add("The opened glyphs…", self._export_opened_glyphs_table)
        add(
            "The library's glyphs…",
            lambda: self._export_library_table("codes", build_stored_glyph_table),
        )
        add(
            "The library's map…",
            lambda: self._export_library_table(
                "map", lambda recognizer, _: build_map_table(recognizer)
            ),
        )
        tip = "Save the canvas, code, distances and Chorus map as one figure"
        commands.add_command(
            "File", "Export the Draw tab…", self._export_draw_tab, "Ctrl+E", tip=tip
        )
        window.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        window.customContextMenuRequested.connect(self._show_context_menu)

    def list_visible_panels(self) -> list[Panel]:
        return [
            panel
            for panel in Panel.find_panels(self._window)
            if panel.is_exportable and panel.body.isVisible()
        ]

    def export_panel(self, panel: Panel) -> None:
        self._window.exporter.export_figure(
            panel.title_label.text(), lambda: panel.create_figure(self._session.theme)
        )

    def copy_panel(self, panel: Panel) -> None:
        if clipboard := QGuiApplication.clipboard():
            clipboard.setImage(render_figure_image(panel.create_figure(self._session.theme)))
            self._window.show_status(f"Copied {panel.title_label.text()} as a picture")

    def _fill_panel_menu(self, menu: QMenu, callback: Callable[[Panel], None]) -> None:
        menu.clear()
        for panel in self.list_visible_panels():
            menu.addAction(panel.title_label.text().replace("&", "&&"), partial(callback, panel))

    def _show_context_menu(self, position: QPoint) -> None:
        widget = self._window.childAt(position)
        if panels := [panel for panel in self.list_visible_panels() if panel.isAncestorOf(widget)]:
            menu = QMenu(self._window)
            menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
            menu.addAction("Export this panel…", partial(self.export_panel, panels[-1]))
            menu.addAction("Copy as picture", partial(self.copy_panel, panels[-1]))
            menu.popup(self._window.mapToGlobal(position))

    def _export_draw_tab(self) -> None:
        session = self._session

        def create_figure() -> Figure:
            snapshot = session.snapshot or SnapshotBuilder().build_snapshot(session.scene, None)
            return create_snapshot_figure(FigureKind.ALL, snapshot, session.theme)

        self._window.exporter.export_figure("Contourmap", create_figure)

    def _export_drawing_table(self) -> None:
        snapshot = self._session.snapshot
        if not snapshot or not snapshot.glyph:
            self._session.report_error(InputError("There is no glyph to export; draw or open one."))
            return
        image, reading = snapshot.scene.drawing.image, snapshot.scene.reading
        glyphs = GlyphSet(image.name if image else "drawing", [snapshot.ink])
        self._window.exporter.export_recognizer_table(
            "drawing", lambda recognizer, progress: tabulate(glyphs, recognizer, reading, progress)
        )

    def _export_opened_glyphs_table(self) -> None:
        batch, scene = self._opener.batch, self._session.scene
        if not batch:
            self._session.report_error(InputError("No picture is open; open one or more first."))
            return

        def build_table(recognizer: Recognizer, progress: ProgressCallback) -> Table:
            sets = batch.build_glyph_sets(scene)
            return concatenate_tables(
                [
                    tabulate(
                        glyphs,
                        recognizer,
                        progress=scale_progress(
                            progress, index / len(sets), (index + 1) / len(sets)
                        ),
                    )
                    for index, glyphs in enumerate(sets)
                ]
            )

        self._window.exporter.export_recognizer_table("glyphs", build_table)

    def _export_library_table(
        self, suffix: str, build_table: Callable[[Recognizer, ProgressCallback], Table]
    ) -> None:
        self._window.exporter.export_recognizer_table(
            f"{self._session.scene.shelf.name} {suffix}", build_table
        )
