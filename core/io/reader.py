"""The reader of every supported file: an image, a font or a set gives a `GlyphSet`."""

import pickle
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path

import numpy as np

from contourmap.core.arrays import Ink
from contourmap.core.errors import FileError
from contourmap.core.glyphs.sets import GlyphSet, InkSequence
from contourmap.core.image.orientation import orient_image
from contourmap.core.io import fonts, limits, npy
from contourmap.core.io.archive import is_archive, read_library_file
from contourmap.core.io.arrays import read_array_file, read_npz
from contourmap.core.io.bundles import FileReader, find_set_files, read_bundle
from contourmap.core.io.containers import ZIP_SIGNATURES, is_tar, open_container
from contourmap.core.io.csv_sets import read_csv
from contourmap.core.io.directories import read_image_set
from contourmap.core.io.idx import is_idx
from contourmap.core.io.images import has_image_suffix, iter_pages
from contourmap.core.io.options import ReadOptions
from contourmap.core.io.pages import read_image_glyphs
from contourmap.core.io.streams import COMPRESSION_SUFFIXES, read_header
from contourmap.core.io.strokes import read_stroke_lines
from contourmap.core.preprocessing.page import DEFAULT_ADJUSTMENT, Adjustment
from contourmap.core.progress import ProgressCallback, ignore_progress

CSV_SUFFIXES = (".csv", ".tsv", ".txt")
JSON_LINES_SUFFIXES = (".jsonl", ".ndjson")

MIN_VISIBLE_CONTRAST = 32
"""In levels of 255. A blank result from an image with less contrast needs no explanation."""


def read_glyphs(
    path: str | PathLike[str],
    *,
    split: bool | None = None,
    adjust: Adjustment = DEFAULT_ADJUSTMENT,
    characters: str | None = None,
    shared_box: bool = False,
    label_column: str | int | None = None,
    layout: str | None = None,
    progress: ProgressCallback = ignore_progress,
) -> GlyphSet:
    """Read an image, a set, a font file, or the installed font named `path`.

    Parameters
    ----------
    split
        Whether to segment an image into characters. By default its layout decides.
    adjust
        Overrides of ink extraction, and a rotation or transposition of every glyph.
    characters, shared_box
        For a font: the characters to render, and whether they share one scale and baseline.
    label_column
        A CSV header or 1-based column number, an .npz array name, or a JSON Lines key.
    layout
        The axes of an array whose shape is ambiguous, such as "hwcn".

    Raises
    ------
    FileError
        If nothing can be read. Partial failures are listed in the result's `problems`.
    """
    column = None if label_column is None else str(label_column)
    with limits.translate_read_errors(path):
        if faces := fonts.resolve_fonts(path):
            glyphs = fonts.render_fonts(faces, characters, shared_box=shared_box, progress=progress)
            return _orient_glyphs(glyphs, adjust)
        if read_set := _select_set_reader(path):
            return read_set(Path(path), ReadOptions(adjust, column, layout, progress))
    glyphs = read_image_glyphs(path, str(path), split=split, adjust=adjust, progress=progress)
    problems = [] if any(ink.any() for ink in glyphs) else _explain_blank_image(path, adjust)
    return replace(glyphs, name=Path(path).stem, problems=[*glyphs.problems, *problems])


def _explain_blank_image(path: str | PathLike[str], adjustment: Adjustment) -> list[str]:
    """Return a problem if the image `path`, which gave no ink, has visible content."""
    [(page, _)] = iter_pages(path, crop=adjustment.crop, page_index=0)
    if np.ptp(page, axis=(0, 1)).max() < MIN_VISIBLE_CONTRAST:
        return []
    cause = "no ink was found: its content was taken for noise, shading, ruling or clutter"
    return [f"{path}: {cause}; try --crop, --ink 0.2 or --invert"]


def is_image_file(path: str | PathLike[str]) -> bool:
    """Return whether `read_glyphs` reads `path` as an image, and not as a set or a font."""
    with limits.translate_read_errors(path):
        return not fonts.resolve_fonts(path) and not _select_set_reader(path)


def _select_set_reader(path: str | PathLike[str]) -> FileReader | None:
    """Return the reader for the set `path`, from its first bytes, or None if it is not a set."""
    file = Path(path)
    if file.is_dir():
        return _read_container
    if file.exists() and not file.is_file():
        raise FileError(path, "it is not a regular file; save its content to one")
    header = read_header(path)
    if is_tar(header) or (header.startswith(ZIP_SIGNATURES) and _is_plain_zip(file)):
        return _read_container
    return _read_set_file if _select_file_reader(file, header) else None


def _is_plain_zip(path: Path) -> bool:
    return not is_archive(path) and not npy.is_npz(path)


def _select_file_reader(path: Path, header: bytes) -> FileReader | None:
    """Return the reader for a set that is stored in one file, or None for any other file."""
    if is_archive(path):
        return lambda path, options: read_library_file(path, options.progress).glyphs
    if header.startswith(ZIP_SIGNATURES):
        return read_npz
    if header.startswith(npy.NPY_SIGNATURE) or is_idx(header):
        return read_array_file
    is_compressed = path.suffix.lower() in COMPRESSION_SUFFIXES
    suffix = (Path(path.stem) if is_compressed else path).suffix.lower()
    if header and suffix in CSV_SUFFIXES:
        return read_csv
    if header.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"{") or suffix in JSON_LINES_SUFFIXES:
        return read_stroke_lines
    if header.startswith(b"%PDF"):
        raise FileError(path, "it is a PDF document; export its page as PNG or SVG")
    if header.startswith(pickle.PROTO):
        raise FileError(path, npy.PICKLE_MESSAGE)
    return None


def _read_set_file(path: Path, options: ReadOptions) -> GlyphSet:
    with limits.translate_read_errors(path):
        if not (path.is_file() and (read_set := _select_file_reader(path, read_header(path)))):
            raise FileError(path, "its content is not that of a glyph set")
        return _orient_glyphs(read_set(path, options), options.adjustment)


def _read_container(path: Path, options: ReadOptions) -> GlyphSet:
    name = path.resolve().name if path.is_dir() else path.stem.removesuffix(".tar")
    with open_container(path, b"" if path.is_dir() else read_header(path)) as container:
        has_images = any(has_image_suffix(member.name) for member in container.members)
        if not has_images and (set_files := find_set_files(container)):
            return replace(read_bundle(container, set_files, options, _read_set_file), name=name)
        return read_image_set(container, name, options)


@dataclass(frozen=True, eq=False)
class _OrientedInks:
    """Glyphs that are transposed and rotated on access."""

    inks: InkSequence
    adjustment: Adjustment

    def __len__(self) -> int:
        return len(self.inks)

    def __getitem__(self, index: int, /) -> Ink:
        return orient_image(self.inks[index], self.adjustment.rotation, self.adjustment.transpose)


def _orient_glyphs(glyphs: GlyphSet, adjustment: Adjustment) -> GlyphSet:
    if not (adjustment.rotation or adjustment.transpose):
        return glyphs
    return replace(glyphs, inks=_OrientedInks(glyphs.inks, adjustment))
