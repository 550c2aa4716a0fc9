"""CSV text as records and cells, with any of the usual delimiters."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from contourmap.core.errors import FileError
from contourmap.core.io import limits
from contourmap.core.io.streams import iter_text_lines
from contourmap.core.progress import ProgressCallback, ignore_progress

DELIMITERS = ",;\t| "
NOT_UTF_8_MESSAGE = "it is not UTF-8 text; save it as CSV UTF-8"

_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")
_CONTENT = re.compile(r'[^\s,;|"]')
_QUOTED_CELL = re.compile(r'(?<![^,;\t|]) *+"(?:[^"]|"")*+("?)')
"""A cell that starts with a quote. Group 1 is its closing quote, if it has one."""

Record = tuple[int, str]
"""The number of a record's first line, and the record's text."""


def iter_records(
    file: io.TextIOWrapper, path: Path, progress: ProgressCallback = ignore_progress
) -> Iterator[Record]:
    """Yield the non-empty records of `file`. A quoted cell may span several lines."""
    lines = iter_text_lines(file, path, progress)
    for line_number, text in lines:
        if "\0" in text:
            raise FileError(path, NOT_UTF_8_MESSAGE)
        is_open = '"' in text and not all(_QUOTED_CELL.findall(text))
        while is_open:
            _, continuation = next(lines, (0, ""))
            if not continuation or len(text) > limits.MAX_LINE_LENGTH:
                cause = f"the quote that opens on line {line_number} is never closed"
                raise FileError(path, f'{cause}; write a literal quote as """"')
            text += continuation
            is_open = not all(_QUOTED_CELL.findall(f'"{continuation}'))
        if _CONTENT.search(text):
            yield line_number, text


def split_cells(text: str, delimiter: str) -> list[str]:
    """Return the stripped cells of one record, without trailing empty cells."""
    try:
        row = next(csv.reader([text.strip(" \n")], delimiter=delimiter, skipinitialspace=True))
    except csv.Error:  # with the wrong delimiter, a cell can be too long or hold a line break
        row = [text]
    cells = [cell.strip() for cell in row]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def parse_number(cell: str) -> float | None:
    """Return the value of a number with a decimal point or comma, or None for any other text."""
    return float(cell.replace(",", ".")) if _NUMBER.fullmatch(cell) else None


def count_numbers(cells: Iterable[str]) -> int:
    return sum(_NUMBER.fullmatch(cell) is not None for cell in cells)
