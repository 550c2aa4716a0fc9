"""The layout of a CSV glyph set: its header, and its label and pixel columns."""

import math
import re
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path

import numpy as np

from contourmap.core.errors import FileError
from contourmap.core.io.csv_records import DELIMITERS, Record, count_numbers, split_cells
from contourmap.core.io.options import LABEL_COLUMN_HINT

LABEL_HEADERS = ("label", "labels", "class", "target", "character", "char", "letter", "digit", "y")
INDEX_HEADERS = ("", "id", "index", "unnamed: 0")
MIN_PIXEL_COUNT = 9


@dataclass(frozen=True)
class CsvLayout:
    delimiter: str
    column_count: int
    label_columns: list[int]
    """No column, one column, or the first and last if only the values can decide."""
    pixel_columns: list[int]
    """In row-major order, without `label_columns`."""


def detect_layout(
    records: list[Record], path: Path, label_column: str | None
) -> tuple[CsvLayout, list[Record]]:
    """Return the layout of a file that starts with `records`, and those below the header."""
    sample = [text for _, text in records[len(records) // 2 :][:2] + records[-1:]]
    delimiter = max(DELIMITERS, key=lambda d: sum(count_numbers(split_cells(t, d)) for t in sample))
    all_rows = (split_cells(text, delimiter) for _, text in records)
    preamble = list(takewhile(lambda cells: not _is_pixel_row(cells), all_rows))
    if (start := len(preamble)) == len(records):
        raise FileError(path, "it has no rows of pixels; give each row a label and the pixels")
    # Column names are distinct, whereas a row of units or groups repeats its values.
    wide_rows = [cells for cells in preamble if len(cells) >= MIN_PIXEL_COUNT]
    header = max(reversed(wide_rows), key=lambda cells: len(set(cells)), default=[])

    lengths = [len(split_cells(text, delimiter)) for _, text in records[start : start + 100]]
    column_count = max(lengths, key=lambda length: (lengths.count(length), _is_square(length - 1)))
    if len(header) > column_count:
        cause = f"its header has {len(header)} columns and its rows have {column_count} values"
        raise FileError(path, f"{cause}; fill in or remove the empty columns")
    header = header if len(header) == column_count else []
    label_columns, pixel_columns = _assign_columns(header, column_count, path, label_column)
    if not _is_square(len(pixel_columns) + (len(label_columns) == 2)):
        cause = f"its rows have {column_count} values, which is not a label and a square of pixels"
        raise FileError(path, f"{cause}; check the columns, or pass --label-column")
    return CsvLayout(delimiter, column_count, label_columns, pixel_columns), records[start:]


def find_column(name: str, header: list[str], column_count: int, path: Path) -> int:
    """Return the index of the column `name`: a header, a 1-based number, "first" or "last"."""
    for names, key in (header, name), ([cell.lower() for cell in header], name.lower()):
        if key in names and not name.isdecimal():
            return names.index(key)
    number = {"first": "1", "last": str(column_count)}.get(name, name)
    if number.isdecimal() and len(number) < 9 and 1 <= int(number) <= column_count:
        return int(number) - 1
    names = [cell for cell in header if not re.search(r"\d", cell)][:10]
    options = ", ".join([*map(repr, names), "first", "last"])
    raise FileError(path, f"--label-column is {name!r}; choose {options} or 1 to {column_count}")


def choose_label_column(header: list[str], candidates: list[int], path: Path) -> int | None:
    """Return the column of `candidates` that is headed as a label, or else the only one."""
    for names in (LABEL_HEADERS[:1], LABEL_HEADERS):
        if named := [column for column in candidates if header[column].lower() in names]:
            candidates = named
            break
    if len(candidates) > 1:
        options = " or ".join(repr(header[column]) for column in candidates[:10])
        raise FileError(path, f"the label column may be {options}; {LABEL_COLUMN_HINT}")
    return candidates[0] if candidates else None


def _assign_columns(
    header: list[str], column_count: int, path: Path, requested: str | None
) -> tuple[list[int], list[int]]:
    """Return the label columns and the pixel columns."""
    label = None if requested is None else find_column(requested, header, column_count, path)
    columns = [column for column in range(column_count) if column != label]
    pixels = _find_numbered_columns(header, columns) if header else []
    if label is None and header:
        others = [
            c for c in sorted({*columns} - {*pixels}) if header[c].lower() not in INDEX_HEADERS
        ]
        if not pixels:
            others = [column for column in others if header[column].lower() in LABEL_HEADERS]
        label = choose_label_column(header, others, path)
        columns = [column for column in columns if column != label]
    label_columns = [] if label is None else [label]
    if pixels:
        return label_columns, pixels
    if header and header[columns[0]].lower() in INDEX_HEADERS and not _is_square(len(columns)):
        del columns[0]
    if label is None and _is_square(len(columns) - 1):
        return [columns[0], columns[-1]], columns[1:-1]
    if label is not None and not _is_square(len(columns)):  # metadata on the label's outer side
        columns = [c for c in columns if (c > label) == (label < column_count / 2)]
    return label_columns, columns


def _find_numbered_columns(header: list[str], columns: list[int]) -> list[int]:
    """Return, in order, the square run of `columns` named like pixel0, pixel1… or 1x1, 1x2…"""
    columns_by_pattern: dict[str, list[int]] = {}
    for column in columns:
        if "\0" in (pattern := re.sub(r"\d+", "\0", header[column].lower())):
            columns_by_pattern.setdefault(pattern, []).append(column)
    numbered = max(columns_by_pattern.values(), key=len, default=[])
    if not _is_square(len(numbered)):
        return []
    return sorted(numbered, key=lambda c: [int(n) for n in re.findall(r"\d{1,9}", header[c])])


def _is_pixel_row(cells: list[str]) -> bool:
    """Return whether `cells` are pixels, even if too few, and not a title or a header."""
    is_numeric = count_numbers(cells) >= min(MIN_PIXEL_COUNT, max(2, len(cells) - 1))
    return is_numeric and not (len(cells) >= MIN_PIXEL_COUNT and _is_numbered_header(cells))


def _is_numbered_header(cells: list[str]) -> bool:
    """Return whether `cells` are consecutive column numbers, as pandas writes them."""
    numbers = [int(cell) for cell in cells if cell.isdecimal() and len(cell) < 9]
    is_mostly_numbers = len(numbers) >= max(len(cells) - 2, 2) or len(numbers) > 0.9 * len(cells)
    return is_mostly_numbers and bool((np.diff(numbers) == 1).all())


def _is_square(count: int) -> bool:
    return count >= MIN_PIXEL_COUNT and math.isqrt(count) ** 2 == count
