"""Glyph sets stored as CSV: one row per glyph, with its label and the pixels of a square."""

import io
import re
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np

from contourmap.core.arrays import Array
from contourmap.core.errors import FileError
from contourmap.core.glyphs.sets import GlyphSet
from contourmap.core.image.polarity import convert_to_ink
from contourmap.core.io import limits
from contourmap.core.io.csv_layout import CsvLayout, detect_layout
from contourmap.core.io.csv_records import (
    NOT_UTF_8_MESSAGE,
    Record,
    iter_records,
    parse_number,
    split_cells,
)
from contourmap.core.io.options import LABEL_COLUMN_HINT, ReadOptions
from contourmap.core.io.published_sets import apply_published_conventions
from contourmap.core.io.streams import open_decompressed

BATCH_RECORD_COUNT = 500
"""Records parsed at a time. The layout is detected from the first batch."""

MIN_LABEL_MISMATCH_RATE = 0.25
"""A numeric label differs from the adjacent pixel in at least this fraction of the rows."""

_SAVETXT_NUMBER = re.compile(r"-?\d\.\d{6,}e[+-]\d\d")
"""How `numpy.savetxt` formats every value by default, integer labels included."""


def read_csv(path: Path, options: ReadOptions) -> GlyphSet:
    limits.check_limit(path, path.stat().st_size, limits.MAX_BYTES, "bytes")
    batches: list[Array] = []
    with io.TextIOWrapper(open_decompressed(path), encoding="utf-8-sig", errors="replace") as file:
        records = iter_records(file, path, options.progress)
        first_records = list(islice(records, BATCH_RECORD_COUNT))
        layout, batch = detect_layout(first_records, path, options.label_column)
        texts: dict[int, list[str]] = {column: [] for column in layout.label_columns}
        glyph_count = 0
        while batch:
            glyph_count += len(batch)
            limits.check_limit(path, glyph_count, limits.MAX_GLYPHS, "glyphs")
            batches.append(_parse_batch(batch, layout, texts, path))
            batch = list(islice(records, BATCH_RECORD_COUNT))
    pixels, labels = np.concatenate(batches), next(iter(texts.values()), [])
    if len(texts) == 2:
        pixels, labels = _resolve_label_side(pixels, *texts.values(), path=path)
    if any("\N{REPLACEMENT CHARACTER}" in label for label in set(labels)):
        raise FileError(path, NOT_UTF_8_MESSAGE)
    if labels and labels[-1].lower() in ("total", "sum") and _has_total_row(pixels):
        pixels, labels = pixels[:-1], labels[:-1]
    if not np.isfinite(pixels).all():
        raise FileError(path, "pixels are infinite; replace them with the background value")
    side = round(pixels.shape[1] ** 0.5)
    inks = convert_to_ink(pixels.reshape(-1, side, side), options.adjustment.invert)
    glyphs = GlyphSet(path.stem, inks, _validate_labels(labels, path))
    return apply_published_conventions(glyphs, path)


def _resolve_label_side(
    pixels: Array, first_texts: list[str], last_texts: list[str], *, path: Path
) -> tuple[Array, list[str]]:
    """Return the pixels and labels of a file whose label is its first or its last column.

    The label column is the one with text, or else the one that clearly doesn't match the pixel
    next to it. The other column is a corner pixel, and is added to `pixels`.
    """
    first, last = (
        np.array([parse_number(text) for text in texts], np.float32)
        for texts in (first_texts, last_texts)
    )
    first_rate, last_rate = (
        np.inf if np.isnan(values).any() else np.mean(abs(values - neighbors) > 1e-6)
        for values, neighbors in ((first, pixels[:, 0]), (last, pixels[:, -1]))
    )
    if first_rate >= MIN_LABEL_MISMATCH_RATE and first_rate > 2 * last_rate:
        return np.column_stack([pixels, _narrow_dtype(last)]), first_texts
    if last_rate >= MIN_LABEL_MISMATCH_RATE and last_rate > 2 * first_rate:
        return np.column_stack([_narrow_dtype(first), pixels]), last_texts
    raise FileError(path, f"the label column may be 'first' or 'last'; {LABEL_COLUMN_HINT}")


def _has_total_row(pixels: Array) -> bool:
    sums = pixels[:-1].sum(axis=0, dtype=float)
    return len(pixels) > 1 and bool(np.allclose(sums, pixels[-1], rtol=0.01))


def _validate_labels(labels: list[str], path: Path) -> list[str] | None:
    if not any(labels):
        return None
    if not all(labels):
        raise FileError(path, f"glyph {labels.index('') + 1} has no label, but others do")
    if all(_SAVETXT_NUMBER.fullmatch(label) and float(label).is_integer() for label in set(labels)):
        return [str(int(float(label))) for label in labels]
    return labels


def _parse_batch(
    records: list[Record], layout: CsvLayout, texts: dict[int, list[str]], path: Path
) -> Array:
    """Return the pixels of `records`, and append their label columns' cells to `texts`."""
    batch_texts: dict[int, list[str]] = {column: [] for column in texts}

    def collect_text(column: int, cell: str) -> int:
        batch_texts[column].append(cell.strip())
        return 0

    try:
        table = np.loadtxt(
            [text for _, text in records],
            np.float32,
            comments=None,
            delimiter=layout.delimiter,
            converters={column: partial(collect_text, column) for column in texts},
            quotechar='"',
            ndmin=2,
        )
    except ValueError:
        table = np.empty((0, 0), np.float32)
    if table.shape == (len(records), layout.column_count) and np.isfinite(table).all():
        pixels = table[:, layout.pixel_columns]
    else:  # `loadtxt` is fast, but accepts no decimal commas and doesn't give line numbers
        batch_texts = {column: [] for column in texts}
        pixels = np.array([_parse_record(record, layout, batch_texts, path) for record in records])
    for column, cells in batch_texts.items():
        texts[column] += cells
    return _narrow_dtype(pixels)


def _narrow_dtype(values: Array) -> Array:
    """Return `values` as uint8 if that is lossless."""
    narrowed = values.clip(0, 255).astype(np.uint8)
    return narrowed if np.array_equal(narrowed, values) else values


def _parse_record(
    record: Record, layout: CsvLayout, texts: dict[int, list[str]], path: Path
) -> list[float]:
    line_number, cells = record[0], split_cells(record[1], layout.delimiter)
    if len(cells) != layout.column_count:
        cause = f"has {len(cells)} values where the others have {layout.column_count}"
        raise FileError(path, f"line {line_number} {cause}; correct or remove that line")
    pixels = []
    for column in layout.pixel_columns:
        if (pixel := parse_number(cells[column])) is None:
            location = f"line {line_number}, column {column + 1}"
            raise FileError(path, f"{location} has {cells[column][:20]!r}; expected a pixel value")
        pixels.append(pixel)
    for column, column_texts in texts.items():
        column_texts.append(cells[column])
    return pixels
