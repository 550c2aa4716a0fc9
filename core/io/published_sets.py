"""File-name conventions of published sets: label files, class maps and EMNIST's axis order."""

import csv
import re
import sys
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np

from contourmap.core.errors import FileError
from contourmap.core.glyphs.sets import GlyphSet
from contourmap.core.io import limits

_LABEL_WORDS = {"images": "labels", "imgs": "labels", "data": "labels", "x": "y"}
"""The word in a label file's name that replaces each word in an image file's name."""

_FORMAT_SUFFIX = re.compile(r"([-_.]idx\d.*|\.np[yz]|\.csv|\.txt)(\.(gz|bz2|xz))?$|\.(gz|bz2|xz)$")
_EMNIST_PREFIX = re.compile(r"emnist[-_]([a-z]+)?", re.IGNORECASE)
_KUZUSHIJI_PREFIX = re.compile(r"(kmnist|k49)(?=[-_])", re.IGNORECASE)


def _split_file_name(name: str) -> list[str]:
    return re.split(r"[-_. ]", _FORMAT_SUFFIX.sub("", name.lower()))


def find_label_file_name(name: str, candidates: Iterable[str]) -> str | None:
    """Return the one of `candidates` that labels the array file `name`, if there is one."""
    words = _split_file_name(name)
    expected = [_LABEL_WORDS.get(word, word) for word in words]
    if ".csv" in name.lower():
        return None
    if expected == words:
        expected = [*words, "labels"]
    ranked = sorted(candidates, key=lambda other: (other.endswith((".csv", ".txt")), other))
    return next((other for other in ranked if _split_file_name(other) == expected), None)


def find_label_file(path: Path) -> Path | None:
    """Return the label file in the directory of the array file `path`, if there is one."""
    name = find_label_file_name(path.name, (sibling.name for sibling in path.parent.glob("*")))
    return path.with_name(name) if name and path.with_name(name).is_file() else None


def get_class_map_name(name: str) -> str | None:
    """Return the name of the file that maps the class numbers of the set `name` to characters."""
    if match := _EMNIST_PREFIX.match(name):
        return f"emnist-{match[1]}-mapping.txt".lower()
    if match := _KUZUSHIJI_PREFIX.match(name):
        return f"{match[1]}_classmap.csv".lower()
    return None


def apply_published_conventions(glyphs: GlyphSet, path: Path) -> GlyphSet:
    """Transpose EMNIST's images, and replace class numbers by the characters of a class map."""
    if _EMNIST_PREFIX.match(path.name) and path.suffix not in (".npy", ".npz"):
        glyphs = replace(glyphs, inks=np.ascontiguousarray(np.asarray(glyphs.inks).swapaxes(1, 2)))
    map_name = get_class_map_name(path.name)
    if glyphs.labels is None or not map_name or not path.with_name(map_name).is_file():
        return glyphs
    characters = _read_class_map(path.with_name(map_name))
    if missing := set(glyphs.labels) - characters.keys():
        raise FileError(path, f"label {min(missing)!r} is missing from {map_name}; add it there")
    return replace(glyphs, labels=[characters[label] for label in glyphs.labels])


def _read_class_map(path: Path) -> dict[str, str]:
    """Parse rows of "class code-point …" (EMNIST) or "class,U+code-point,…" (KMNIST)."""
    with limits.translate_decoder_errors(path):
        limits.check_limit(path, path.stat().st_size, limits.MAX_LINE_LENGTH, "bytes")
        lines = path.read_text("utf-8-sig", "replace").splitlines()
        rows = list(csv.reader(lines)) if path.suffix == ".csv" else [*map(str.split, lines)]
    characters = {}
    for line_number, row in enumerate(rows, 1):
        if not row or not row[0].isdecimal():
            continue
        if not (match := re.fullmatch(r"U\+([0-9A-Fa-f]{1,6})|(\d{1,7})", "".join(row[1:2]))):
            raise FileError(path, f"line {line_number}: expected a class number and a code point")
        code_point = int(match[1], 16) if match[1] else int(match[2])
        limits.check_limit(path, code_point, sys.maxunicode, "for a code point")
        characters[row[0]] = chr(code_point)
    return characters
