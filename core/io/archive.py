"""The container of our own files: a zip of one JSON manifest and glyph sets as raw bytes.

docs/formats.md specifies it. Nothing in it is executed or unpickled.
"""

import json
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from enum import StrEnum
from os import PathLike
from pathlib import Path
from typing import IO, Annotated

import numpy as np
from msgspec import Meta

from contourmap.core.arrays import Ink
from contourmap.core.errors import FileError, InputError
from contourmap.core.glyphs.sets import GlyphSet, InkSequence, concatenate_glyph_sets
from contourmap.core.io import limits
from contourmap.core.io.atomic import check_writable, write_atomically
from contourmap.core.io.outputs import FORCE_ADVICE
from contourmap.core.io.records import (
    GlyphSetRecord,
    LabelText,
    LibraryRecord,
    decode_settings,
    encode_settings,
)
from contourmap.core.io.schema import PlainData, build_value_error, decode_data, encode_data
from contourmap.core.io.streams import CHUNK_BYTES, open_zip, read_exact_bytes
from contourmap.core.progress import ProgressCallback, ignore_progress
from contourmap.core.settings import Settings

MANIFEST_NAME = "contourmap.json"

MAX_MANIFEST_BYTES = 32 << 20

_INDEX_DTYPE = np.dtype("<u4")
"""An index has three values per glyph: its label index, height and width."""
_FIRST_MEMBER_NAME_OFFSET = 30
"""The byte offset of the first member's name in a zip file."""
type _Version = Annotated[int, Meta(ge=1, le=1 << 62)]


class ArchiveKind(StrEnum):
    LIBRARY = "library"
    WORKSPACE = "workspace"
    AUTOSAVE = "autosave"


ARCHIVE_SUFFIXES = {ArchiveKind.LIBRARY: ".cmlib", ArchiveKind.WORKSPACE: ".cmwork"}
FORMAT_VERSIONS = {ArchiveKind.LIBRARY: 1, ArchiveKind.WORKSPACE: 2, ArchiveKind.AUTOSAVE: 3}
"""The format version that is written, and the newest that is read, for each kind."""


class NewerVersionError(FileError):
    """A file from a later release. It is neither read nor replaced."""


def is_archive(path: str | PathLike[str]) -> bool:
    """Return whether `path` has the suffix or the first bytes of a Contourmap archive."""
    file = Path(path)
    try:
        if not file.is_file():
            return False
        with file.open("rb") as stream:
            head = stream.read(_FIRST_MEMBER_NAME_OFFSET + len(MANIFEST_NAME))
    except OSError:
        return False
    return (
        head[_FIRST_MEMBER_NAME_OFFSET:] == MANIFEST_NAME.encode()
        or file.suffix.lower() in ARCHIVE_SUFFIXES.values()
    )


class ArchiveReader:
    """An open archive. `manifest` excludes the `format` and `version` keys."""

    def __init__(
        self, path: str | PathLike[str], file: zipfile.ZipFile, progress: ProgressCallback
    ):
        self._path, self._zip, self._progress = path, file, progress
        self._glyph_count = self._pixel_count = 0
        size = self._get_member(MANIFEST_NAME).file_size
        limits.check_limit(path, size, MAX_MANIFEST_BYTES, "bytes of text")
        manifest_bytes = self._read_member(MANIFEST_NAME, size).tobytes()
        with limits.translate_decoder_errors(path):
            try:
                manifest = json.loads(manifest_bytes)
            except RecursionError as error:
                raise FileError(path, "its lists are nested too deeply; save it again") from error
        if not isinstance(manifest, dict):
            raise FileError(path, limits.CORRUPT_FILE_MESSAGE)
        version = decode_data(manifest.pop("version", None), _Version, "its version")
        self.version = version
        max_version = next(
            (n for kind, n in FORMAT_VERSIONS.items() if kind == manifest.get("format")), 1
        )
        if version > max_version:
            raise NewerVersionError(
                path,
                f"it is from a newer Contourmap (format {version}; this one reads up to "
                f"{max_version}), and is left as it is; update Contourmap to use it",
            )
        self.kind = decode_data(manifest.pop("format", None), ArchiveKind, "its format")
        self.manifest: PlainData = manifest

    def check_kind(self, kind: ArchiveKind) -> None:
        if self.kind is not kind:
            raise FileError(self._path, f"it is a {self.kind} file; choose a {kind} file")

    def read_ink(self, data: object, key_path: str) -> Ink:
        """Read the single image that the manifest entry `data` refers to."""
        glyphs = self.read_glyph_set(data, key_path, "")
        if len(glyphs) != 1:
            raise build_value_error(key_path, data, "a set of one glyph")
        return glyphs.inks[0]

    def read_glyph_set(self, data: object, key_path: str, name: str) -> GlyphSet:
        """Read the set that the manifest entry `data` refers to, checking the limits first."""
        record = decode_data(data, GlyphSetRecord, key_path)
        member, count, labels = record.member, record.count, record.labels
        self._glyph_count += count
        limits.check_limit(self._path, self._glyph_count, limits.MAX_GLYPHS, "glyphs")
        index = self._read_member(f"{member}.index", 3 * count * _INDEX_DTYPE.itemsize).view(
            _INDEX_DTYPE
        )
        index = index.reshape(count, 3)
        areas = index[:, 1].astype(np.uint64) * index[:, 2]
        limits.check_limit(
            self._path, int(areas.max(initial=0)), limits.MAX_PIXELS, "pixels in a glyph"
        )
        if not areas.all() or (index[:, 0] >= len(labels)).any():
            raise FileError(self._path, limits.CORRUPT_FILE_MESSAGE)
        self._pixel_count += int(areas.sum())
        limits.check_limit(self._path, self._pixel_count, limits.MAX_BYTES, "pixels")
        pixels, sizes = self._read_member(f"{member}.pixels", int(areas.sum())), index[:, 1:]
        inks: InkSequence
        if count and (sizes == sizes[0]).all():
            inks = pixels.reshape(count, *sizes[0])
        else:
            ends = zip(np.cumsum(areas).tolist(), sizes.tolist(), strict=True)
            inks = [pixels[end - h * w : end].reshape(h, w) for end, (h, w) in ends]
        return GlyphSet(
            name, inks, [labels[n] for n in index[:, 0].tolist()], is_builtin=record.plain
        )

    def _get_member(self, name: str) -> zipfile.ZipInfo:
        with limits.translate_decoder_errors(self._path):
            return self._zip.getinfo(name)

    def _read_member(self, name: str, size: int) -> Ink:
        member = self._get_member(name)
        # zipfile does not bound the decompressed size of a block for other methods.
        is_supported = member.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
        if member.file_size != size or not is_supported:
            raise FileError(self._path, limits.CORRUPT_FILE_MESSAGE)
        with limits.translate_decoder_errors(self._path):
            file = self._zip.open(member)
        with file:
            return read_exact_bytes(file, size, self._path, self._progress)


@contextmanager
def open_archive(
    path: str | PathLike[str], progress: ProgressCallback = ignore_progress
) -> Iterator[ArchiveReader]:
    """Open `path` for reading. An `InputError` in the block becomes a `FileError` for `path`."""
    with limits.translate_read_errors(path), open_zip(path) as file:
        try:
            yield ArchiveReader(path, file, progress)
        except FileError:
            raise
        except InputError as error:
            raise FileError(path, str(error)) from error


class ArchiveWriter:
    """Collects the glyphs that a manifest refers to, then saves both."""

    def __init__(self) -> None:
        self._sets: dict[str, tuple[InkSequence, list[int]]] = {}

    def add_ink(self, ink: Ink) -> PlainData:
        return self.add_glyph_set(GlyphSet("", [ink], [""]))

    def add_glyph_set(self, glyphs: GlyphSet) -> PlainData:
        if glyphs.labels is None:
            raise InputError(f"{glyphs.name}: its glyphs have no labels; give each a label")
        numbers = {label: number for number, label in enumerate(dict.fromkeys(glyphs.labels))}
        labels = [decode_data(label, LabelText, "a label") for label in numbers]
        member = f"glyphs/{len(self._sets)}"
        self._sets[member] = glyphs.inks, [numbers[label] for label in glyphs.labels]
        return encode_data(GlyphSetRecord(member, len(glyphs), labels, glyphs.is_builtin))

    def save_archive(
        self,
        path: str | PathLike[str],
        kind: ArchiveKind,
        content: PlainData,
        progress: ProgressCallback = ignore_progress,
    ) -> None:
        """Write the archive atomically, or raise `FileError` if it would exceed a read limit."""
        detect_archive_kind(path)  # refuses to replace a newer file
        manifest = json.dumps(
            {"format": kind.value, "version": FORMAT_VERSIONS[kind]} | content
        ).encode()
        total = sum(len(inks) for inks, _ in self._sets.values())
        limits.check_limit(path, len(manifest), MAX_MANIFEST_BYTES, "bytes of text")
        limits.check_limit(path, total, limits.MAX_GLYPHS, "glyphs")
        written_count = pixel_count = 0
        with (
            write_atomically(path) as file,
            zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        ):
            archive.writestr(MANIFEST_NAME, manifest)
            for member, (inks, numbers) in self._sets.items():
                sizes: list[tuple[int, ...]] = []
                with archive.open(f"{member}.pixels", "w", force_zip64=True) as packed:
                    for block_sizes in _write_pixels(inks, packed):
                        sizes += block_sizes
                        written_count, pixel_count = (
                            written_count + len(block_sizes),
                            pixel_count + sum(h * w for h, w in block_sizes),
                        )
                        limits.check_limit(path, pixel_count, limits.MAX_BYTES, "pixels")
                        progress(written_count / total)
                index = np.column_stack([numbers, np.reshape(sizes, (-1, 2))])
                archive.writestr(f"{member}.index", index.astype(_INDEX_DTYPE).tobytes())


def detect_archive_kind(path: str | PathLike[str]) -> ArchiveKind | None:
    """Return the kind of a valid archive at `path`, or None. Raises `NewerVersionError`."""
    try:
        if is_archive(path):
            with open_archive(path) as archive:
                return archive.kind
    except NewerVersionError:
        raise
    except FileError:
        pass
    return None


def check_archive_output(
    path: str | PathLike[str], kind: ArchiveKind, *, force: bool = False
) -> None:
    """Raise `FileError` unless `path` is free, holds an archive of `kind`, or `force` is true.

    A write-protected file, or an archive of a newer version, is refused even with `force`.
    """
    check_writable(path)
    if Path(path).exists() and detect_archive_kind(path) is not kind and not force:
        raise FileError(path, f"the file exists and is not a {kind}; {FORCE_ADVICE}")


def _write_pixels(inks: InkSequence, file: IO[bytes]) -> Iterator[list[tuple[int, ...]]]:
    """Write glyphs a block at a time, yielding the sizes of those in each block."""
    block, sizes = bytearray(), []
    for number in range(len(inks)):
        ink = inks[number]
        if ink.dtype != np.uint8 or ink.ndim != 2 or not 0 < ink.size <= limits.MAX_PIXELS:
            raise InputError(f"glyph {number} is {ink.dtype} {ink.shape}; give uint8 (h, w)")
        block += ink.tobytes()
        sizes.append(ink.shape)
        if len(block) >= CHUNK_BYTES or number == len(inks) - 1:
            file.write(block)
            yield sizes
            block, sizes = bytearray(), []


@dataclass(frozen=True)
class LibraryFile:
    """The content of a library file: source glyphs and settings, and nothing derived from them."""

    stored_glyphs: GlyphSet
    """The glyphs that the model is fitted to."""
    taught_glyphs: GlyphSet
    """The glyphs that are then added incrementally, in order."""
    settings: Settings

    @property
    def glyphs(self) -> GlyphSet:
        return concatenate_glyph_sets(self.stored_glyphs, self.taught_glyphs)


def read_library_file(
    path: str | PathLike[str], progress: ProgressCallback = ignore_progress
) -> LibraryFile:
    with open_archive(path, progress) as archive:
        archive.check_kind(ArchiveKind.LIBRARY)
        record, name = decode_data(archive.manifest, LibraryRecord, "library"), Path(path).stem
        return LibraryFile(
            archive.read_glyph_set(record.glyphs, "library.glyphs", name),
            archive.read_glyph_set(record.taught, "library.taught", name),
            decode_settings(record.settings, "library.settings"),
        )


def write_library_file(
    library: LibraryFile, path: str | PathLike[str], progress: ProgressCallback = ignore_progress
) -> None:
    writer = ArchiveWriter()
    content: PlainData = {
        "settings": encode_settings(library.settings),
        "glyphs": writer.add_glyph_set(library.stored_glyphs),
        "taught": writer.add_glyph_set(library.taught_glyphs),
    }
    decode_settings(content["settings"])  # fail now, not when the file is opened
    writer.save_archive(path, ArchiveKind.LIBRARY, content, progress)
