"""The autosave directory of one window.

Each save is a small numbered manifest. Glyph sets and images are separate files, written once
however often the drawing changes. The previous manifest is retained as a fallback.
"""

import re
import secrets
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Any

from msgspec import Meta

from contourmap.core.arrays import Ink
from contourmap.core.errors import FileError, InputError
from contourmap.core.glyphs.drawing import Drawing
from contourmap.core.glyphs.sets import GlyphSet
from contourmap.core.io import limits
from contourmap.core.io.archive import (
    ArchiveKind,
    ArchiveReader,
    ArchiveWriter,
    LibraryFile,
    NewerVersionError,
    open_archive,
    read_library_file,
    write_library_file,
)
from contourmap.core.io.schema import PlainData, Record, decode_data
from contourmap.core.settings import Settings
from contourmap.viewer.model.library_sync import (
    LibraryVersion,
    VersionVector,
    derive_library_id,
    includes_version,
)
from contourmap.viewer.model.scene import Scene
from contourmap.viewer.model.scene_codec import (
    decode_scene,
    decode_shelf,
    encode_drawing,
    encode_scene,
    encode_shelf,
)

MAX_LIBRARIES = 10_000
MAX_LESSON_DRAWINGS = 100_000

OWN_FILE_NAME = re.compile(r"[0-9]+\.autosave|[0-9a-f]{16}\.cmlib|\.[0-9a-f]{12}\.part")
"""Matches the names that the autosave generates. It deletes no file of any other name."""

type _Libraries = Annotated[list[Any], Meta(max_length=MAX_LIBRARIES)]


class _ManifestVersion1(Record, frozen=True):
    scene: Any
    libraries: _Libraries


class _Manifest(Record, frozen=True, rename="kebab"):
    """List items are decoded one at a time, so that a corrupt item can be skipped."""

    scene: Any
    libraries: _Libraries
    lesson_drawings: Annotated[list[Any], Meta(max_length=MAX_LESSON_DRAWINGS)]
    scene_library: str | None = None
    lesson_answers: dict[str, str] | None = None
    """Absent before version 3."""


class _LessonDrawingRecord(Record, frozen=True):
    step: str
    drawing: Any


class _LibraryVersionRecord(Record, frozen=True):
    id: str
    edits: dict[str, Annotated[int, Meta(ge=1, le=1 << 62)]]
    library: Any = None


@dataclass(frozen=True)
class AutosaveState:
    scene: Scene
    libraries: tuple[LibraryVersion, ...] = ()
    """All the user's libraries, and the tombstones of deleted ones."""
    scene_library_id: str | None = None
    """The id of the scene's library, if that is one of `libraries`."""
    lesson_drawings: Mapping[str, Drawing] = field(default_factory=dict)
    """What was drawn in each lesson step, by step id."""
    lesson_answers: Mapping[str, str] = field(default_factory=dict)
    """What was answered in each lesson, by question id."""


@dataclass(frozen=True)
class RestoredState:
    state: AutosaveState
    warning: str = ""
    """The message for the user, if `state` is not the complete latest save."""
    is_complete: bool = True


class AutosaveDirectory:
    def __init__(self, directory: Path) -> None:
        self.path = directory
        self._files = _AttachmentFiles(directory)
        self._last_good: set[str] = set()
        """The names of the last save and of the files that it refers to."""

    @property
    def manifest_paths(self) -> list[Path]:
        """The manifests, newest first."""
        numbered = [path for path in self.path.glob("*.autosave") if path.stem.isdecimal()]
        return sorted(numbered, key=lambda path: -int(path.stem))

    @property
    def saved_at(self) -> float:
        """The Unix time of the latest save, or 0 if there is none."""
        with suppress(OSError, IndexError):
            return self.manifest_paths[0].stat().st_mtime
        return 0

    def write_state(self, state: AutosaveState) -> None:
        self._files.used_names = set()
        content: PlainData = {
            "scene": encode_scene(state.scene, self._files),
            "scene-library": state.scene_library_id,
            "libraries": [self._encode_record(record) for record in state.libraries],
            "lesson-drawings": [
                {"step": step_id, "drawing": encode_drawing(drawing, self._files)}
                for step_id, drawing in state.lesson_drawings.items()
            ],
            "lesson-answers": dict(state.lesson_answers),
        }
        index = max((int(path.stem) for path in self.manifest_paths), default=0) + 1
        path = self.path / f"{index}.autosave"
        ArchiveWriter().save_archive(path, ArchiveKind.AUTOSAVE, content)
        before, self._last_good = self._last_good, {path.name, *self._files.used_names}
        self._files.retain_only(before | self._last_good)
        retained_names = before | self._last_good
        for file in self.path.iterdir():
            if OWN_FILE_NAME.fullmatch(file.name) and file.name not in retained_names:
                file.unlink()

    def read_libraries(self, known_versions: Mapping[str, VersionVector]) -> list[LibraryVersion]:
        """Return the readable library records that `known_versions` does not already include."""
        for path in self.manifest_paths:
            self._files.used_names = set()
            with suppress(FileError), open_archive(path) as archive:
                manifest = self._read_manifest(archive)
                records = self._decode_records(manifest.libraries, True, known_versions)
                if self._files.used_names:
                    self._files.retain_only(self._files.used_names)
                return records
        return []

    def read_state(self) -> RestoredState:
        """Return the latest complete save, or else the readable part of one."""
        errors: list[FileError] = []
        for salvage in (False, True):
            for path in self.manifest_paths:
                try:
                    state = self._read_save(path, salvage)
                except NewerVersionError:
                    raise
                except FileError as error:
                    errors.append(error)
                    continue
                self._last_good = {path.name, *self._files.used_names}
                if salvage:
                    problem = f"Part of your autosaved work can't be restored. {errors[0]}"
                    return RestoredState(state, problem, is_complete=False)
                warning = "The last autosave was damaged, so the one before it is restored."
                return RestoredState(state, warning if errors else "")
        raise FileError(self.path, "the work autosaved here is damaged, and is left as it is")

    def _read_save(self, path: Path, salvage: bool) -> AutosaveState:
        """Read the manifest at `path`. With `salvage`, corrupt parts are skipped."""
        self._files.used_names = set()
        with open_archive(path) as archive:
            manifest = self._read_manifest(archive)
            records = self._decode_records(manifest.libraries, salvage, {})
            drawings = {}
            for index, data in enumerate(manifest.lesson_drawings):
                with suppress(*((InputError,) if salvage else ())):
                    key_path = f"autosave.lesson-drawings[{index}]"
                    record = decode_data(data, _LessonDrawingRecord, key_path)
                    drawings[record.step] = decode_scene(
                        record.drawing, self._files, key_path
                    ).drawing
            data = manifest.scene
            if salvage and isinstance(data, dict):
                data = {key: value for key, value in data.items() if self._is_decodable(key, value)}
            scene = decode_scene(data, self._files)
            return AutosaveState(
                scene,
                tuple(records),
                manifest.scene_library,
                drawings,
                manifest.lesson_answers or {},
            )

    def _read_manifest(self, archive: ArchiveReader) -> _Manifest:
        archive.check_kind(ArchiveKind.AUTOSAVE)
        if archive.version == 1:
            return _migrate_version_1(
                decode_data(archive.manifest, _ManifestVersion1, "autosave"), self.path.name
            )
        return decode_data(archive.manifest, _Manifest, "autosave")

    def _encode_record(self, record: LibraryVersion) -> PlainData:
        return {
            "id": record.library_id,
            "edits": dict(record.version),
            "library": record.shelf and encode_shelf(record.shelf, self._files),
        }

    def _decode_records(
        self, items: list[Any], salvage: bool, known_versions: Mapping[str, VersionVector]
    ) -> list[LibraryVersion]:
        versions = []
        for index, data in enumerate(items):
            with suppress(*((InputError,) if salvage else ())):
                key_path = f"autosave.libraries[{index}]"
                record = decode_data(data, _LibraryVersionRecord, key_path)
                known_version = known_versions.get(record.id)
                if known_version is None or not includes_version(known_version, record.edits):
                    shelf = None
                    if record.library is not None:
                        shelf = decode_shelf(record.library, self._files, f"{key_path}.library")
                    versions.append(LibraryVersion(record.id, record.edits, shelf))
        return versions

    def _is_decodable(self, key: str, value: object) -> bool:
        with suppress(InputError):
            return bool(decode_scene({key: value}, self._files))
        return False


def _migrate_version_1(manifest: _ManifestVersion1, directory_name: str) -> _Manifest:
    """Convert a version 1 manifest, whose libraries have no ids, to version 2."""

    def create_record(library: object) -> PlainData:
        name = library.get("name") if isinstance(library, dict) else library
        return {"id": derive_library_id(directory_name, name), "edits": {}, "library": library}

    scene, records = manifest.scene, [create_record(library) for library in manifest.libraries]
    scene_library = scene.get("library") if isinstance(scene, dict) else None
    if isinstance(scene_library, dict) and scene_library.get("edited"):
        records.append(create_record(scene_library))
        return _Manifest(scene, records, [], records[-1]["id"])
    return _Manifest(scene, records, [])


class _AttachmentFiles:
    """Attachments as library files in a directory. No attachment is written twice."""

    def __init__(self, directory: Path) -> None:
        self._directory = directory
        self._names: dict[int, tuple[str, object]] = {}
        """File names by object id. The reference to each object prevents the reuse of its id."""
        self._loaded: dict[str, GlyphSet] = {}
        self._loaded_inks: dict[str, Ink] = {}
        self.used_names: set[str] = set()

    def retain_only(self, names: set[str]) -> None:
        self._names = {key: entry for key, entry in self._names.items() if entry[0] in names}
        self._loaded = {name: self._loaded[name] for name in names & self._loaded.keys()}
        self._loaded_inks = {
            name: self._loaded_inks[name] for name in names & self._loaded_inks.keys()
        }

    def add_ink(self, ink: Ink) -> str:
        return self._write_attachment(ink, GlyphSet("", [ink], ["?"]))

    def add_glyph_set(self, glyphs: GlyphSet) -> str:
        return self._write_attachment(glyphs, glyphs)

    def read_ink(self, data: object, key_path: str) -> Ink:
        file_name = decode_data(data, str, key_path)
        ink = self._loaded_inks.setdefault(
            file_name, self.read_glyph_set(data, key_path, "").inks[0]
        )
        self._register_attachment(ink, file_name)
        return ink

    def read_glyph_set(self, data: object, key_path: str, name: str) -> GlyphSet:
        file_name = decode_data(data, str, key_path)
        if Path(file_name).name != file_name:
            raise FileError(self._directory, limits.CORRUPT_FILE_MESSAGE)
        if file_name not in self._loaded:
            stored = read_library_file(self._directory / file_name).stored_glyphs
            self._loaded[file_name] = replace(stored, name=name)
        self._register_attachment(self._loaded[file_name], file_name)
        return self._loaded[file_name]

    def _write_attachment(self, attachment: object, glyphs: GlyphSet) -> str:
        name, _ = self._names.get(id(attachment), (f"{secrets.token_hex(8)}.cmlib", None))
        if not (self._directory / name).exists():
            empty_set = GlyphSet("", [], [])
            write_library_file(LibraryFile(glyphs, empty_set, Settings()), self._directory / name)
        self._register_attachment(attachment, name)
        return name

    def _register_attachment(self, attachment: object, name: str) -> None:
        self._names[id(attachment)] = name, attachment
        self.used_names.add(name)
