"""Tables of results as CSV, JSON or .npz."""

import csv
import io
import json
import re
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from typing import IO, Any

import numpy as np

from contourmap.core.arrays import Array
from contourmap.core.contour.sensors import format_code
from contourmap.core.errors import InputError
from contourmap.core.io.atomic import write_atomically
from contourmap.core.io.outputs import CREATOR, TABLE_SUFFIXES, check_output_path
from contourmap.core.progress import ProgressCallback, ignore_progress

DECIMALS = 6
"""In CSV and JSON. An .npz keeps every digit."""

_BATCH_SIZE = 256

# Spreadsheets take for a formula, a number, a date or a truth value nearly anything else.
_SAFE_CELL = re.compile(
    r"""(?!(true|false)\s*$)
    (?!(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\W*\d)
    [^\W\d] | (0|[1-9][0-9]{0,8})\Z | \Z""",
    re.IGNORECASE | re.VERBOSE,
)

TableColumn = Sequence[str | None] | Array


@dataclass(frozen=True, eq=False)
class Table:
    """Named columns of n rows. Each is a list of texts, an array (n,), or an array (n, k).

    An array (n, k) has a number for each of `labels`, except the one named ``code``: trits.
    """

    columns: Mapping[str, TableColumn]
    labels: Sequence[str] = ()

    def __len__(self) -> int:
        return len(next(iter(self.columns.values()), ()))

    def save(
        self,
        path: str | PathLike[str],
        progress: ProgressCallback = ignore_progress,
        *,
        force: bool = False,
    ) -> None:
        """Write .csv, .json or .npz. Only `force` replaces a file that is not an exported table."""
        suffix = check_output_path(path, TABLE_SUFFIXES, force=force)
        write = {".csv": _write_csv, ".json": _write_json, ".npz": _write_npz}[suffix]
        with write_atomically(path) as file:
            write(file, self, progress)

    def iter_rows(self, progress: ProgressCallback = ignore_progress) -> Iterator[dict[str, Any]]:
        """Yield each row as built-in types: the code as text, and (k,) values keyed by label."""
        for start in range(0, len(self), _BATCH_SIZE):
            progress(start / len(self))
            block = (
                self._convert_to_builtins(name, column[start : start + _BATCH_SIZE])
                for name, column in self.columns.items()
            )
            for row in zip(*block, strict=True):
                yield dict(zip(self.columns, row, strict=True))

    def _convert_to_builtins(self, name: str, column: TableColumn) -> Sequence[object]:
        if not isinstance(column, np.ndarray):
            return column
        if name == "code":
            return [format_code(code) for code in column]
        if column.dtype.kind == "f":
            column = np.where(
                np.isnan(column), np.array(None), column.astype(float).round(DECIMALS)
            )
        values: list[Any] = column.tolist()
        if column.ndim == 1:
            return values
        return [dict(zip(self.labels, row, strict=True)) for row in values]


def concatenate_tables(tables: Sequence[Table]) -> Table:
    """Return the rows of `tables`, which must have the same columns."""
    columns: dict[str, TableColumn] = {}
    for name, first in tables[0].columns.items():
        parts: list[Any] = [table.columns[name] for table in tables]
        is_array = isinstance(first, np.ndarray)
        if is_array and len({part.shape[1:] for part in parts}) > 1:
            raise InputError(f"the {name}s differ in length; save each file's in its own table")
        columns[name] = np.concatenate(parts) if is_array else [t for part in parts for t in part]
    return Table(columns, tables[0].labels)


def escape_spreadsheet_cell(cell: str) -> str:
    """A CSV cell that stays text in a spreadsheet. A program drops one leading apostrophe.

    >>> [escape_spreadsheet_cell(each) for each in ("A", "7", "007", "-++", "=")]
    ['A', '7', "'007", "'-++", "'="]
    """
    return cell if _SAFE_CELL.match(cell) else f"'{cell}"


def _write_csv(file: IO[bytes], table: Table, progress: ProgressCallback) -> None:
    # Excel reads a file as UTF-8 only if it has a byte-order mark.
    text = io.TextIOWrapper(file, "utf-8-sig", "backslashreplace", newline="")
    header = []
    for name, column in table.columns.items():
        is_wide = name != "code" and isinstance(column, np.ndarray) and column.ndim == 2
        header += [f"{name} {label}" for label in table.labels] if is_wide else [name]
    writer = csv.writer(text)
    writer.writerow(map(escape_spreadsheet_cell, header))
    for row in table.iter_rows(progress):
        cells: list[object] = []
        for value in row.values():
            if isinstance(value, dict):
                cells += value.values()
            else:
                cells.append(escape_spreadsheet_cell(value) if isinstance(value, str) else value)
        writer.writerow(cells)
    text.detach()


def _write_json(file: IO[bytes], table: Table, progress: ProgressCallback) -> None:
    file.write(b"[")
    for index, row in enumerate(table.iter_rows(progress)):
        file.write(f"{',' * bool(index)}\n{json.dumps(row)}".encode())
    file.write(b"\n]\n")


def _write_npz(file: IO[bytes], table: Table, progress: ProgressCallback) -> None:
    columns = {**table.columns, **({"labels": table.labels} if table.labels else {})}
    # `np.savez` takes names as keywords, and so can't have an array named "file".
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.comment = CREATOR.encode()
        for index, (name, column) in enumerate(columns.items()):
            progress(index / len(columns))
            if not isinstance(column, np.ndarray):
                column = np.array([text or "" for text in column], str)
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.save(member, column, allow_pickle=False)
