"""The commands that teach, create, edit and discard libraries."""

from functools import cached_property, partial

from PyQt6.QtCore import QObject

from contourmap.core.recognition.builtin import BUILTIN_LIBRARY_NAMES
from contourmap.core.recognition.shelf import Shelf
from contourmap.viewer.model.scene import Scene
from contourmap.viewer.session.commands import CommandId, create_command_button
from contourmap.viewer.widgets.window import HostWindow
lazy from contourmap.viewer.features.library.library_dialog import LibraryDialog
lazy from contourmap.viewer.features.library.new_library import LibraryCreator
lazy from contourmap.viewer.features.library.teach_dialog import TeachDialog


class LibraryFeature(QObject):
    """Each dialog is imported and created on first use."""

    def __init__(self, window: HostWindow) -> None:
        super().__init__(window)
        self._window, self._session = window, window.session

        self._add_library_commands()

    @cached_property
    def creator(self) -> LibraryCreator:

        return LibraryCreator(self._window)

    @cached_property
    def teach_dialog(self) -> TeachDialog:

        return TeachDialog(self._window)

    @cached_property
    def library_dialog(self) -> LibraryDialog:

        return LibraryDialog(self._window)

    def _add_library_commands(self) -> None:
        window, add = self._window, self._window.commands.add_command
        tip = "Store the drawing in the library, under a label of your choice"
        teach = add(
            "Library",
            "Teach…",
            lambda: self.teach_dialog.open_for_drawing(),
            "T",
            tip=tip,
            id=CommandId.TEACH,
        )
        tip = "See, rename and remove the stored glyphs"
        edit = add(
            "Library",
            "Edit the library…",
            lambda: self.library_dialog.show_dialog(),
            "Ctrl+L",
            tip=tip,
        )
        new = partial(add, "Library/New library")
        new("Empty", lambda: self.creator.create_empty())
        for name in BUILTIN_LIBRARY_NAMES:
            new(f"From the {name}", partial(self._copy_builtin, name))
        new("From a font…", lambda: self.creator.show_font_dialog())
        new("From a set in a file…", lambda: self.creator.show_file_dialog())
        new("From a set in a folder…", lambda: self.creator.show_directory_dialog())
        tip = "Take this library off the list. Its file, if it has one, stays."
        self._discard_action = add("Library", "Discard the library", self._discard_library, tip=tip)
        self._session.scene_changed.connect(self._update_actions)
        self._update_actions(self._session.scene)
        window.draw.canvas_panel.add_footer_button(create_command_button(teach))
        window.header_layout.addWidget(create_command_button(edit, "Library…"))

    def _update_actions(self, scene: Scene) -> None:
        self._discard_action.setEnabled(not scene.shelf.is_builtin)

    def _copy_builtin(self, name: str) -> None:
        self.creator.create_from_builtin(name)

    def _discard_library(self) -> None:
        session, shelf = self._session, self._session.scene.shelf
        session.libraries.remove_library(shelf)
        session.set_scene(session.libraries.switch_library(session.scene, Shelf()), undoable=True)
        self._window.show_status(f"Discarded {shelf.name}; Undo brings it back")
