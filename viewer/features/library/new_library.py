"""Creation of a library: empty, or from a built-in library, a font or a labelled set."""

import string
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from PyQt6.QtWidgets import (
    QCheckBox,
    QDialog,
    QDialogButtonBox,
    QFileDialog,
    QFormLayout,
    QLineEdit,
    QPushButton,
)

from contourmap.core.io.font_faces import Font
from contourmap.core.io.fonts import (
    LEGACY_SUFFIXES,
    OPENTYPE_SUFFIXES,
    list_faces,
    list_installed_fonts,
    render_fonts,
)
from contourmap.core.progress import ProgressCallback
from contourmap.core.recognition.shelf import Shelf, open_shelf
from contourmap.core.settings import Encoding, Framing, Settings
from contourmap.viewer.widgets.controls import ValueComboBox, create_row_layout
from contourmap.viewer.widgets.window import HostWindow


class FontDialog(QDialog):
    def __init__(
        self,
        window: HostWindow,
        fonts: list[Font],
        on_accepted: Callable[[Font | Path, str | None, bool], None],
    ) -> None:
        super().__init__(window)
        self.setWindowTitle("New library from a font")
        self._options: list[tuple[str, Font | Path]] = [(font.name, font) for font in fonts]
        self.font_combo = ValueComboBox("Font", self._options, lambda _: None)
        self.font_combo.setMaximumWidth(320)
        self.font_combo.setStyleSheet("combobox-popup: 0")  # a list that scrolls
        file_button = QPushButton("Font file…")
        file_button.setAutoDefault(False)
        file_button.clicked.connect(self._show_file_dialog)
        self.characters_edit = QLineEdit(string.digits + string.ascii_uppercase)
        self.characters_edit.setPlaceholderText("such as abc, U+0370-03FF or Greek")
        self.characters_edit.setToolTip(
            "<p>Characters, ranges such as U+0370-03FF, or Unicode scripts and blocks separated by "
            "commas. If it is empty, the font's basic characters are used.</p>"
        )
        self.shared_box_checkbox = QCheckBox(
            "Tell characters apart by size and position, as o and O"
        )
        standard = QDialogButtonBox.StandardButton
        buttons = QDialogButtonBox(standard.Ok | standard.Cancel, self)
        buttons.accepted.connect(
            lambda: self.accept() if self._options else self._show_file_dialog()
        )
        buttons.rejected.connect(self.reject)
        form = QFormLayout(self)
        form.addRow("Font", create_row_layout(self.font_combo, file_button, None))
        form.addRow("Characters", self.characters_edit)
        form.addRow("", self.shared_box_checkbox)
        form.addRow(buttons)
        self.accepted.connect(
            lambda: on_accepted(
                self.font_combo.value,
                self.characters_edit.text().strip() or None,
                self.shared_box_checkbox.isChecked(),
            )
        )
        self.finished.connect(self.deleteLater)

    def _show_file_dialog(self) -> None:
        name_filter = f"Fonts (*{' *'.join(OPENTYPE_SUFFIXES + LEGACY_SUFFIXES)});;All files (*)"
        if path := QFileDialog.getOpenFileName(self, "Choose a font", "", name_filter)[0]:
            self._options.insert(0, (Path(path).name, Path(path)))
            self.font_combo.set_options(self._options)
            self.font_combo.setCurrentIndex(0)


class LibraryCreator:
    def __init__(self, window: HostWindow) -> None:
        self._window, self._session = window, window.session
        self._queue = window.session.tasks.create_queue()

    def create_empty(self) -> None:
        self._select_library(Shelf.empty())

    def create_from_builtin(self, name: str) -> None:
        self._select_library(Shelf(name).to_editable())

    def show_file_dialog(self) -> None:
        if path := QFileDialog.getOpenFileName(self._window, "Choose a labelled set")[0]:
            self.create_from_set(path)

    def show_directory_dialog(self) -> None:
        title = "Choose a folder with a subfolder for each label"
        if path := QFileDialog.getExistingDirectory(self._window, title):
            self.create_from_set(path)

    def create_from_set(self, path: str) -> None:
        title = f"Opening {Path(path).name}"
        self._queue.submit_task(
            lambda progress: open_shelf(Path(path), progress), self._select_library, title
        )

    def show_font_dialog(self) -> None:
        def open_dialog(fonts: list[Font]) -> None:
            FontDialog(self._window, fonts, self.create_from_font).open()

        self._queue.submit_task(lambda _: list_installed_fonts(), open_dialog, "Looking for fonts")

    def create_from_font(self, font: Font | Path, characters: str | None, shared_box: bool) -> None:
        def render_library(progress: ProgressCallback) -> Shelf:
            faces = list_faces(font) if isinstance(font, Path) else [font]
            glyphs = render_fonts(faces, characters, shared_box=shared_box, progress=progress)
            settings = Settings(Encoding(framing=Framing.SHARED)) if shared_box else None
            return replace(Shelf.empty(glyphs.name).add(glyphs), settings=settings)

        self._queue.submit_task(render_library, self._select_library, f"Drawing {font.name}")

    def _select_library(self, shelf: Shelf) -> None:
        self._session.select_library(replace(shelf, is_edited=True))
        if shelf.glyphs and (problems := shelf.glyphs.problems):
            self._session.error_reported.emit("; ".join(problems))
