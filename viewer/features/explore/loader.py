"""Loading of a collection from a file, a directory, a font or the built-in examples."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from PyQt6.QtWidgets import QFileDialog, QInputDialog, QWidget

from contourmap.core.analysis.collection import (
    GlyphCollection,
    Repertoire,
    open_collection,
    read_font_collection,
)
from contourmap.core.analysis.evaluation import choose_builtin_library
from contourmap.core.errors import FileError, InputError
from contourmap.core.glyphs.examples import load_example_sets
from contourmap.core.glyphs.sets import GlyphSet
from contourmap.core.io.font_faces import Font
from contourmap.core.io.fonts import list_installed_fonts, render_across_fonts, require_fonts
from contourmap.core.progress import ProgressCallback
from contourmap.core.recognition.shelf import Shelf
from contourmap.viewer.features.explore.model import ExploreModel
from contourmap.viewer.model.scene import Scene


def select_matching_library(scene: Scene, collection: GlyphCollection) -> Scene:
    """Switch a built-in library to the one that has the collection's labels. Others are kept."""
    if not scene.shelf.is_builtin or scene.shelf.taught:
        return scene
    name = choose_builtin_library(collection, scene.shelf.name)
    return scene if name == scene.shelf.name else replace(scene, shelf=Shelf(name))


class CollectionLoader:
    def __init__(self, model: ExploreModel, parent: QWidget) -> None:
        self._model, self._session, self._parent = model, model.session, parent
        self._queue = model.session.tasks.create_queue()

    def open_path(self, path: str) -> None:
        self._load_collection(Path(path).name, lambda progress: open_collection(path, progress))

    def open_glyphs(self, glyphs: GlyphSet) -> None:
        self._queue.discard_tasks()
        self._show_collection(GlyphCollection(glyphs))

    def open_default_if_idle(self) -> None:
        """Open the examples that suit the library, unless a collection is open or loading."""
        if not self._queue.is_busy:
            self._open_default()

    def _open_default(self) -> None:
        if not len(self._model.collection):
            is_digits = self._session.scene.shelf.name == "digits"
            name = "disguised-digits" if is_digits else "kinds-of-a"
            self._model.open_collection(GlyphCollection(load_example_sets()[name]))

    def open_library_glyphs(self) -> None:
        if stored := self._session.cached_recognizer:
            self.open_glyphs(stored.recognizer.glyphs)

    def open_fonts(self, fonts: Sequence[Font], repertoire: Repertoire = Repertoire.BASIC) -> None:
        self._load_collection(
            fonts[-1].name, lambda progress: read_font_collection(fonts, repertoire, progress)
        )

    def add_fonts(self, fonts: Sequence[Font]) -> None:
        """Open `fonts` after those that are already open, for comparison."""
        collection = self._model.collection
        self.open_fonts([*collection.fonts, *fonts], collection.repertoire)

    def show_add_font_file_dialog(self) -> None:
        if path := QFileDialog.getOpenFileName(self._parent, "Compare with a font file")[0]:
            self._queue.submit_task(lambda _: require_fonts(path), self.add_fonts)

    def open_character(self, text: str) -> None:
        if text := text.strip():
            self._load_collection(
                text, lambda progress: GlyphCollection(render_across_fonts(text, progress))
            )

    def show_file_dialog(self) -> None:
        if path := QFileDialog.getOpenFileName(self._parent, "Explore a set or a font")[0]:
            self.open_path(path)

    def show_directory_dialog(self) -> None:
        if path := QFileDialog.getExistingDirectory(self._parent, "Explore a folder of pictures"):
            self.open_path(path)

    def show_font_dialog(self, *, is_addition: bool = False) -> None:
        show_list = partial(
            self._show_font_list, self.add_fonts if is_addition else self.open_fonts
        )
        self._queue.submit_task(lambda _: list_installed_fonts(), show_list, "Finding fonts")

    def show_character_dialog(self) -> None:
        dialog = self._create_input_dialog("One character in every font", "Character:")
        dialog.setTextValue("A")
        dialog.textValueSelected.connect(self.open_character)
        dialog.open()

    def _show_font_list(self, on_selected: Callable[[list[Font]], None], fonts: list[Font]) -> None:
        if not fonts:
            self._session.report_error(InputError("No installed font was found; open a font file."))
            return
        fonts_by_name = {font.name: font for font in fonts}
        dialog = self._create_input_dialog("Explore an installed font", "Font (type to find one):")
        dialog.setOption(QInputDialog.InputDialogOption.UseListViewForComboBoxItems)
        dialog.setComboBoxItems(list(fonts_by_name))
        dialog.resize(360, 440)
        dialog.textValueSelected.connect(lambda name: on_selected([fonts_by_name[name]]))
        dialog.open()

    def _create_input_dialog(self, title: str, prompt: str) -> QInputDialog:
        dialog = QInputDialog(self._parent)
        dialog.setWindowTitle(title)
        dialog.setLabelText(prompt)
        dialog.finished.connect(dialog.deleteLater)
        return dialog

    def _load_collection(
        self, name: str, read: Callable[[ProgressCallback], GlyphCollection]
    ) -> None:
        def read_collection(progress: ProgressCallback) -> GlyphCollection:
            collection = read(progress)
            if not collection.labels:  # also computes the cached labels off the GUI thread
                raise FileError(name, "it holds no glyphs; choose another")
            return collection

        self._queue.submit_task(
            read_collection, self._show_collection, f"Opening {name}", self._open_default
        )

    def _show_collection(self, collection: GlyphCollection) -> None:
        session, problems = self._session, collection.glyphs.problems
        self._model.open_collection(collection)
        session.set_scene(select_matching_library(session.scene, collection), undoable=True)
        if problems:
            more = f" ({len(problems) - 1:,} more were left out)" if problems[1:] else ""
            session.report_error(InputError(problems[0] + more))
