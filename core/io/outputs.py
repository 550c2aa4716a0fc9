"""The check that precedes every export: a known format, a writable path, and no user file lost."""

import csv
import io
import json
import zipfile
from collections.abc import Iterable, Sequence
from itertools import groupby
from os import PathLike
from pathlib import Path

from contourmap.core.errors import FileError
from contourmap.core.io import limits
from contourmap.core.io.atomic import check_writable

TABLE_SUFFIXES = (".csv", ".json", ".npz")
FIGURE_SUFFIXES = (".png", ".svg", ".pdf")

CREATOR = "Contourmap"
"""Marks an export: a PNG's Software text, a PDF's Creator, and a GIF's or an .npz's comment."""
SVG_TITLE = "Contourmap figure"
"""Marks an exported SVG."""
FORCE_ADVICE = "choose another name, or replace it with --force (force=True in Python)"

_METADATA_BYTES = 4096
"""Length of the file prefix that holds the mark of an image or a document."""
_METADATA_MARKS = {
    ".png": f"tEXtSoftware\0{CREATOR}".encode(),
    ".svg": f"<title>{SVG_TITLE}</title>".encode(),
    ".pdf": b"/Creator (" + f"\ufeff{CREATOR}".encode("utf-16-be") + b")",
    ".gif": b"!\xfe" + bytes([len(CREATOR)]) + CREATOR.encode(),
}

_TABLE_SCHEMAS = (
    "file index origin truth code",
    "file index origin truth label familiar reading x y distance response code",
    "index label x y distance code",
    "label x y pattern",
    "index origin label x y response",
    "a b distance index_a index_b origin_a origin_b",
    "file student score out_of to_review score answer",
)
"""The column names of each exported table. CSV and JSON have no metadata, so these identify it."""
_PER_LABEL_COLUMNS = ("distance", "response", "pattern", "score", "answer")
"""Columns that CSV expands to one for each label: ``distance A``, ``distance B``."""


def check_output_path(
    path: str | PathLike[str],
    suffixes: Sequence[str],
    inputs: Iterable[str | PathLike[str]] = (),
    *,
    force: bool = False,
) -> str:
    """Check that an export may be written to `path`, and return its lower-case suffix.

    Parameters
    ----------
    path : path-like
        The output file.
    suffixes : sequence of str
        The permitted suffixes, such as `TABLES`.
    inputs : iterable of path-like
        Files and directories that the same run reads. They are never replaced.
    force : bool
        Also replace a file that is not a Contourmap export. A write-protected file is never
        replaced.

    Raises
    ------
    FileError
        If `path` must not or cannot be written.
    """
    output_path = Path(path)
    suffix = output_path.suffix.lower()
    if suffix not in suffixes:
        choices = " or ".join(filter(None, [", ".join(suffixes[:-1]), suffixes[-1]]))
        raise FileError(path, f"the suffix names no supported format; end it in {choices}")
    check_writable(path)
    if output_path.exists():
        if _is_input(output_path, inputs):
            raise FileError(path, "the output is an input of this run; choose another name")
        if not force and not _is_own_export(output_path):
            raise FileError(path, f"the file exists and is not a Contourmap export; {FORCE_ADVICE}")
    return suffix


def _is_input(output_path: Path, inputs: Iterable[str | PathLike[str]]) -> bool:
    """Return whether `output_path` is one of `inputs`, or an image in an input directory."""
    is_image = output_path.suffix.lower() not in TABLE_SUFFIXES
    candidates = [output_path, *(output_path.resolve().parents if is_image else ())]
    existing_inputs = [source for source in inputs if Path(source).exists()]
    return any(path.samefile(source) for path in candidates for source in existing_inputs)


def _is_own_export(path: Path) -> bool:
    """Return whether the file is a Contourmap export in the format that its suffix names."""
    suffix = path.suffix.lower()
    try:
        if suffix == ".npz":
            with limits.translate_decoder_errors(path), zipfile.ZipFile(path) as archive:
                return archive.comment == CREATOR.encode()
        with limits.translate_read_errors(path), path.open("rb") as file:
            prefix = file.read(
                limits.MAX_LINE_LENGTH if suffix in TABLE_SUFFIXES else _METADATA_BYTES
            )
        if suffix in _METADATA_MARKS:
            return _METADATA_MARKS[suffix] in prefix
        parse_columns = _parse_csv_columns if suffix == ".csv" else _parse_json_columns
        return " ".join(parse_columns(prefix.decode(errors="replace"), path)) in _TABLE_SCHEMAS
    except FileError:
        return False


def _parse_csv_columns(text: str, path: Path) -> list[str]:
    """Return the column names of a CSV export, with per-label columns collapsed to one."""
    if not text.startswith("\ufeff"):
        return []
    with limits.translate_decoder_errors(path):
        header = next(csv.reader(io.StringIO(text[1:], newline="")))
    first_words = (cell.partition(" ")[0] for cell in header)
    names = (
        word if word in _PER_LABEL_COLUMNS else cell
        for word, cell in zip(first_words, header, strict=True)
    )
    return [name for name, _ in groupby(names)]


def _parse_json_columns(text: str, path: Path) -> list[str]:
    """Return the keys of the first row of a JSON export, which has one row on each line."""
    if not text.startswith("[\n{"):
        return []
    first_row = text.split("\n", 2)[1].removesuffix(",")
    with limits.translate_decoder_errors(path):
        return list(json.loads(first_row))
