"""Labels in a text or CSV file next to the images of a set, with one row per image."""

import io
from collections import Counter
from pathlib import Path, PurePosixPath

from contourmap.core.errors import FileError
from contourmap.core.io import limits
from contourmap.core.io.containers import Member
from contourmap.core.io.csv_layout import INDEX_HEADERS, choose_label_column, find_column
from contourmap.core.io.csv_records import DELIMITERS, NOT_UTF_8_MESSAGE, iter_records, split_cells

MAX_COLUMN_COUNT = 8
"""A wider table holds pixels or exported results, and is not searched for labels."""


def read_label_list(path: Path, image_count: int, label_column: str | None) -> list[str]:
    """Return the labels of an array of images, in order. One extra first row is a header."""
    with limits.translate_read_errors(path), path.open(encoding="utf-8-sig", errors="replace") as f:
        texts = [text for _, text in iter_records(f, path)]
    if any("\N{REPLACEMENT CHARACTER}" in text for text in texts):
        raise FileError(path, NOT_UTF_8_MESSAGE)
    delimiter = max(DELIMITERS[:-1], key=lambda d: len(split_cells("".join(texts[-1:]), d)))
    rows = [split_cells(text, delimiter) for text in texts]
    column_count = max(map(len, rows), default=1)
    rows = [row + [""] * (column_count - len(row)) for row in rows]
    has_header = len(rows) == image_count + 1
    header = rows.pop(0) if has_header else [str(column + 1) for column in range(column_count)]
    column = _select_label_column(header, list(range(column_count)), label_column, path) or 0
    return [row[column] for row in rows]


def _select_label_column(
    header: list[str], candidates: list[int], label_column: str | None, path: Path
) -> int | None:
    if label_column is not None:
        return find_column(label_column, header, len(header), path)
    candidates = [column for column in candidates if header[column].lower() not in INDEX_HEADERS]
    return choose_label_column(header, candidates, path)


def read_label_table(
    table: Member, image_names: list[str], container_path: Path, label_column: str | None
) -> dict[str, str]:
    """Return the labels that `table` gives to `image_names`, or {} if it names none of them.

    A row refers to an image by its path, the end of its path, or its name without the suffix.
    """
    path, content = container_path / table.name, table.load()
    with (
        limits.translate_read_errors(path),
        io.BytesIO(content) if isinstance(content, bytes) else content.open("rb") as file,
    ):
        try:
            records = iter_records(io.TextIOWrapper(file, "utf-8-sig", "replace"), path)
            texts = [text for _, text in records]
        except FileError:
            if "label" in table.name.lower():
                raise
            return {}
    if not texts:
        return {}
    delimiter = max(DELIMITERS[:-1], key=lambda d: len(split_cells(texts[-1], d)))
    delimiter = delimiter if delimiter in texts[-1] else " "
    column_count = len(split_cells(texts[-1], delimiter))
    if not 2 <= column_count <= MAX_COLUMN_COUNT:
        return {}
    rows = [(split_cells(text, delimiter) + [""] * column_count)[:column_count] for text in texts]
    names_by_key = _index_image_names(image_names)

    def find_image(cell: str) -> str | None:
        return names_by_key.get(cell.replace("\\", "/").removeprefix("./"))

    match_counts = [len({find_image(row[c]) for row in rows} - {None}) for c in range(column_count)]
    if max(match_counts) < min(len(rows) - 1, len(image_names)) / 2 or not any(match_counts):
        return {}
    name_column = match_counts.index(max(match_counts))
    start = next(index for index, row in enumerate(rows) if find_image(row[name_column]))
    header = rows[start - 1] if start else [str(column + 1) for column in range(column_count)]
    candidates = [column for column in range(column_count) if column != name_column]
    if (column := _select_label_column(header, candidates, label_column, path)) is None:
        return {}
    labels = {name: row[column] for row in rows if (name := find_image(row[name_column]))}
    if any("\N{REPLACEMENT CHARACTER}" in label for label in labels.values()):
        raise FileError(path, NOT_UTF_8_MESSAGE)
    return labels


def _index_image_names(names: list[str]) -> dict[str, str]:
    """Map each unambiguous way to refer to an image to the image's full name."""
    pairs = []
    for name in names:
        parts = name.split("/")
        keys = {"/".join(parts[start:]) for start in range(len(parts))}
        pairs += [(key, name) for key in keys | {PurePosixPath(name).stem}]
    counts = Counter(key for key, _ in pairs)
    return {key: name for key, name in pairs if counts[key] == 1 or key == name}
