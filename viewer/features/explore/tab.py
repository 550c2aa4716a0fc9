"""The Explore tab: the gallery, and the panels that analyse its glyphs."""

from dataclasses import replace

from PyQt6.QtCore import Qt, QTimer
from PyQt6.QtGui import QHideEvent, QShowEvent
from PyQt6.QtWidgets import QPushButton, QStackedWidget, QTabBar, QVBoxLayout, QWidget

from contourmap.core.analysis.code_index import build_code_index
from contourmap.core.analysis.collection import Repertoire
from contourmap.core.analysis.confusable_pairs import build_pair_table
from contourmap.core.analysis.tables import tabulate
from contourmap.core.errors import InputError
from contourmap.core.glyphs.drawing import Drawing, LoadedImage
from contourmap.core.io.tables import Table
from contourmap.core.progress import ProgressCallback
from contourmap.core.recognition.recognizer import Recognizer
from contourmap.viewer.features.explore.confusions import ConfusionsPanel
from contourmap.viewer.features.explore.gallery import GalleryPanel
from contourmap.viewer.features.explore.gallery_state import GalleryState
from contourmap.viewer.features.explore.loader import CollectionLoader
from contourmap.viewer.features.explore.model import ExploreModel
from contourmap.viewer.features.explore.pair_panels import (
    LookAlikesPanel,
    SideBySidePanel,
)
from contourmap.viewer.features.explore.robustness import RobustnessPanel
from contourmap.viewer.model.tabs import ExploreTabState, Tab
from contourmap.viewer.session.commands import CommandId, create_command_button
from contourmap.viewer.widgets.controls import ValueComboBox, create_row_layout, create_splitter
from contourmap.viewer.widgets.window import HostWindow

REPERTOIRES = {
    "Basic": Repertoire.BASIC,
    "Letters": Repertoire.LETTERS,
    "Letters, digits": Repertoire.ALPHANUMERIC,
    "Whole font": Repertoire.ALL,
}


class ExploreTab(QWidget):
    def __init__(self, window: HostWindow) -> None:
        super().__init__()
        self._window, commands = window, window.commands
        self.model = model = ExploreModel(window.session, self)
        self.gallery_state = state = GalleryState(model)
        self._exporter = window.exporter
        self.loader = CollectionLoader(model, self)
        self.repertoire_combo = ValueComboBox(
            "Characters", REPERTOIRES.items(), self._load_repertoire
        )
        self.repertoire_combo.setToolTip("Which of the font's characters to show")
        self.repertoire_combo.hide()
        open_button = QPushButton("Open")
        open_button.setMenu(commands.get_menu("Explore/Open"))
        self.gallery = GalleryPanel(model, state, self.repertoire_combo, open_button)
        self.side_by_side = SideBySidePanel(model, state)
        self.look_alikes = LookAlikesPanel(model, state)
        self.confusions = ConfusionsPanel(model, state)
        self.robustness = RobustnessPanel(model, state)
        self._map_button = create_command_button(commands[CommandId.MAP_SELECTION])
        sort_button = create_command_button(
            commands[CommandId.SORT_BY_SIMILARITY], "More like this"
        )
        self.gallery.column_layout.addLayout(
            create_row_layout(
                create_command_button(commands[CommandId.OPEN_IN_DRAW]),
                sort_button,
                None,
                self._map_button,
            )
        )
        self.panel_bar = QTabBar()
        self._create_layout()
        self.gallery.open_requested.connect(self._open_glyph)
        self.robustness.open_requested.connect(self._open_image)
        model.collection_opened.connect(self._show_repertoire)
        state.selection_changed.connect(self._update_map_button)
        state.rearranged.connect(self._update_map_button)

    def _create_layout(self) -> None:
        pages, lower = QStackedWidget(), QWidget()
        for panel in (self.look_alikes, self.confusions, self.robustness):
            pages.addWidget(panel)
            self.panel_bar.addTab(panel.title_label.text())
            panel.title_label.hide()
        self.panel_bar.setDrawBase(False)
        self.panel_bar.setExpanding(False)
        self.panel_bar.currentChanged.connect(pages.setCurrentIndex)
        column = QVBoxLayout(lower)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(0)
        column.addWidget(self.panel_bar)
        column.addWidget(pages, 1)
        right = create_splitter(Qt.Orientation.Vertical, (self.side_by_side, 35), (lower, 65))
        self.setLayout(
            create_row_layout(
                create_splitter(Qt.Orientation.Horizontal, (self.gallery, 555), (right, 445))
            )
        )

    def get_state(self) -> ExploreTabState:
        return ExploreTabState(self.model.collection, self.panel_bar.currentIndex())

    def set_state(self, state: ExploreTabState) -> None:
        self.model.open_collection(state.collection)
        self.panel_bar.setCurrentIndex(state.panel_index)

    def open_in_draw(self) -> None:
        if (index := self.gallery_state.current_index) is not None:
            self._open_glyph(index)

    def map_selection(self) -> None:
        """Send the selection to Shape space, or all displayed glyphs if only one is selected."""
        state = self.gallery_state
        if (
            indices := state.selected_indices
            if state.selected_indices[1:]
            else state.displayed_indices.tolist()
        ):
            self._window.session.tasks.throttle_background()
            glyphs = replace(self.model.collection.select_glyphs(indices), name=state.title)
            # Deferred, since selecting and mapping a large set together would block the window.
            QTimer.singleShot(0, lambda: self._window.session.map_requested.emit(glyphs))

    def export_gallery(self) -> None:
        collection, indices = self.model.collection, self.gallery_state.displayed_indices.tolist()
        if not indices:
            self._window.session.report_error(
                InputError("The gallery shows no glyphs to export; change its filter.")
            )
            return

        def build_table(recognizer: Recognizer, progress: ProgressCallback) -> Table:
            return tabulate(collection.select_glyphs(indices), recognizer, progress=progress)

        self._exporter.export_recognizer_table(self.gallery_state.title, build_table)

    def export_look_alikes(self) -> None:
        """Export the listed pairs, searching for them first if they are not yet listed."""
        self.panel_bar.setCurrentIndex(0)
        collection, pairs = self.model.collection, self.look_alikes.pairs
        find_pairs = self.look_alikes.create_pair_finder()
        encoding = collection.adapt_encoding(self._window.session.scene.settings.encoding)

        def build_table(progress: ProgressCallback) -> Table:
            listed = pairs or find_pairs(build_code_index(collection, encoding, progress), progress)
            return build_pair_table(collection, listed)

        self._exporter.export_table(f"{self.gallery_state.title} look-alikes", build_table)

    def _update_map_button(self) -> None:
        selected_count, displayed_count = (
            len(self.gallery_state.selected_indices),
            len(self.gallery_state.displayed_indices),
        )
        count_text = (
            f"these {selected_count:,}" if selected_count > 1 else f"all {displayed_count:,}"
        )
        self._window.commands[CommandId.MAP_SELECTION].setIconText(
            f"Map {count_text} in Shape space"
        )
        self._map_button.setVisible(max(selected_count, displayed_count) > 1)

    def _open_glyph(self, index: int) -> None:
        glyphs = self.model.collection.glyphs
        name = f"{glyphs.name}: {self.model.collection.get_name(index)}"
        self._open_image(LoadedImage(name, glyphs.inks[index]))

    def _open_image(self, image: LoadedImage) -> None:
        self._window.session.replace_drawing(Drawing(image=image))
        self._window.show_tab(Tab.DRAW)

    def _load_repertoire(self, repertoire: Repertoire) -> None:
        self._show_repertoire()  # reverts the choice until the load succeeds
        if fonts := self.model.collection.fonts:
            self.loader.open_fonts(fonts, repertoire)

    def _show_repertoire(self) -> None:
        self.repertoire_combo.setVisible(bool(self.model.collection.fonts))
        self.repertoire_combo.set_value(self.model.collection.repertoire)

    def showEvent(self, event: QShowEvent | None) -> None:
        self.model.set_active(True)
        self.gallery_state.update_drawing_distances()
        QTimer.singleShot(
            0, self.loader.open_default_if_idle
        )  # after the command that may have led here

    def hideEvent(self, event: QHideEvent | None) -> None:
        if event and not event.spontaneous():  # a minimised window keeps computing
            self.model.set_active(False)
