"""The user's libraries, which persist while another library is selected."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import count

from contourmap.core.recognition.builtin import BUILTIN_LIBRARY_NAMES
from contourmap.core.recognition.shelf import Shelf
from contourmap.core.settings import Framing, Settings
from contourmap.viewer.model.scene import Scene


class UserLibraries:
    """The latest version of each library, with the settings that it was last used with."""

    def __init__(self, shelves: Iterable[Shelf] = ()) -> None:
        self._shelves = {shelf.lineage: shelf for shelf in shelves}
        self._builtin_settings = Settings()
        """The settings that a built-in library was last used with."""

    def __iter__(self) -> Iterator[Shelf]:
        return iter(self._shelves.values())

    def __contains__(self, shelf: Shelf) -> bool:
        """Return whether any version of `shelf` is stored."""
        return shelf.lineage in self._shelves

    def get_latest_version(self, shelf: Shelf) -> Shelf:
        return self._shelves.get(shelf.lineage, shelf)

    def register_scene_library(self, scene: Scene) -> Scene:
        """Store the scene's library, and return the scene.

        A new library replaces an unedited one of the same name, and is renamed if an edited one has
        that name.
        """
        shelf = scene.shelf
        if shelf.is_builtin:
            self._builtin_settings = (
                self._builtin_settings if scene.pixel_grid_shape else scene.settings
            )
            return scene
        if shelf not in self:
            for other in list(self):
                if other.name == shelf.name and not other.is_edited:
                    self.remove_library(other)
            if (name := self.find_unused_name(shelf.name)) != shelf.name:
                scene = replace(scene, shelf=replace(shelf, name=name))
        settings = (
            self.get_latest_version(shelf).settings if scene.pixel_grid_shape else scene.settings
        )
        self._shelves[shelf.lineage] = replace(scene.shelf, settings=settings)
        return scene

    def replace_library(self, lineage: object, shelf: Shelf | None) -> Shelf | None:
        """Store `shelf` under an unused name and return it, or with None delete `lineage`."""
        if shelf is None:
            self._shelves.pop(lineage, None)
            return None
        others = UserLibraries(other for other in self if other.lineage != lineage)
        self._shelves[lineage] = replace(shelf, name=others.find_unused_name(shelf.name))
        return self._shelves[lineage]

    def remove_library(self, shelf: Shelf) -> None:
        self._shelves.pop(shelf.lineage, None)

    def find_unused_name(self, name: str) -> str:
        used_names = {*BUILTIN_LIBRARY_NAMES, *(shelf.name for shelf in self)}
        names = (f"{name} {index}" if index > 1 else name for index in count(1))
        return next(item for item in names if item not in used_names)

    def switch_library(self, scene: Scene, shelf: Shelf) -> Scene:
        """Return `scene` with the library `shelf` and that library's framing."""
        shelf = self.get_latest_version(shelf)
        framing = (shelf.settings or self._builtin_settings).encoding.framing
        if not scene.pixel_grid_shape and framing is not Framing.NONE:
            scene = scene.with_encoding(replace(scene.settings.encoding, framing=framing))
        return replace(scene, shelf=shelf, selected_label=None)
