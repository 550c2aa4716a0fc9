"""Glyph sets stored as pen strokes in JSON Lines, including Quick, Draw!'s .ndjson files."""

import io
import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from contourmap.core.arrays import FloatArray, Ink
from contourmap.core.errors import FileError, InputError
from contourmap.core.glyphs.pens import draw_strokes
from contourmap.core.glyphs.sets import GlyphSet
from contourmap.core.io import limits
from contourmap.core.io.options import ReadOptions
from contourmap.core.io.streams import iter_text_lines, open_decompressed

IMAGE_SIZE_PX = 64
INK_SIZE_PX = 52
PEN_WIDTH_PX = 4.5
MAX_REPORTED_LINES = 100
"""Reading stops after this many invalid lines if no line has been valid."""


@dataclass(frozen=True, eq=False)
class _StrokeInks:
    """Drawings that are rasterised on access, so that a large file opens quickly."""

    drawings: list[list[FloatArray]]
    invert: bool

    def __len__(self) -> int:
        return len(self.drawings)

    def __getitem__(self, index: int, /) -> Ink:
        ink = draw_strokes(self.drawings[index], (IMAGE_SIZE_PX, IMAGE_SIZE_PX), PEN_WIDTH_PX)
        return ~ink if self.invert else ink


def read_stroke_lines(path: Path, options: ReadOptions) -> GlyphSet:
    """Read one drawing per line. Invalid lines are reported in the set's `problems`."""
    drawings: list[list[FloatArray]] = []
    labels: list[str] = []
    line_numbers, problems = [], []
    with io.TextIOWrapper(open_decompressed(path), "utf-8-sig", "surrogateescape") as file:
        for line_number, line in iter_text_lines(file, path, options.progress):
            if not line.strip():
                continue
            if "\0" in line:
                raise FileError(path, "it is not UTF-8 text; save it as UTF-8")
            try:
                record = _parse_record(line)
                label = _get_label(record, options.label_column)
                drawings.append(_fit_strokes(_get_strokes(record)))
            except InputError as error:
                problems.append(f"line {line_number}: {error}")
                if not drawings and len(problems) >= MAX_REPORTED_LINES:
                    break
                continue
            labels.append(label)
            line_numbers.append(line_number)
            limits.check_limit(path, len(drawings), limits.MAX_GLYPHS, "glyphs")
    if not drawings:
        raise FileError(path, problems[0] if problems else "it contains no drawings")
    if any(labels) and not all(labels):
        raise FileError(path, f"line {line_numbers[labels.index('')]} has no label, but others do")
    return GlyphSet(
        path.stem,
        _StrokeInks(drawings, options.adjustment.invert),
        labels if any(labels) else None,
        problems=[f"{path}: {problem}" for problem in problems],
    )


def _parse_record(line: str) -> dict[str, object]:
    try:
        record = json.loads(line.encode())
    except UnicodeError:
        raise InputError("not UTF-8 text; save the file as UTF-8") from None
    except (ValueError, RecursionError) as error:
        cause = getattr(error, "msg", error)
        raise InputError(f"invalid JSON ({cause}); write one complete object per line") from None
    if not isinstance(record, dict):
        raise InputError("expected a JSON object; write one object per line")
    return record


def _get_label(record: dict[str, object], key: str | None) -> str:
    if key is not None and key not in record:
        raise InputError(f"no key {key!r} for --label-column among {list(record)[:10]}")
    label = record.get("label", record.get("word")) if key is None else record[key]
    if isinstance(label, list | dict):
        raise InputError("the label must be a string or a number")
    return label if isinstance(label, str) else "" if label is None else json.dumps(label)


def _get_strokes(record: dict[str, object]) -> list[FloatArray]:
    """Return (k, 2) points per stroke, from rows of `strokes` or columns of `drawing`."""
    key = "strokes" if "strokes" in record else "drawing"
    if not isinstance(value := record.get(key), list):
        raise InputError("expected a list named 'strokes' or 'drawing'")
    expected = "[[x, y], …]" if key == "strokes" else "[[x, …], [y, …]]"
    error = InputError(f"each stroke of {key!r} must be finite numbers, as {expected}")
    try:
        arrays = [np.array(stroke, float) for stroke in value]
    except TypeError, ValueError, OverflowError:
        raise error from None
    strokes = [array if key == "strokes" else array.T for array in arrays if array.size]
    if not strokes:
        raise InputError(f"{key!r} has no points")
    for stroke in strokes:
        if stroke.ndim != 2 or not 2 <= stroke.shape[1] <= 4 or not (abs(stroke) < 1e100).all():
            raise error
    return [stroke[:, :2] for stroke in strokes]


def _fit_strokes(strokes: list[FloatArray]) -> list[FloatArray]:
    """Scale and centre `strokes` in the image, preserving their aspect ratio."""
    points = np.concatenate(strokes)
    low, high = points.min(axis=0), points.max(axis=0)
    extent, center = (high - low).max() or 1, (low + high) / 2
    return [
        ((stroke - center) / extent * INK_SIZE_PX + IMAGE_SIZE_PX / 2).astype(np.float32)
        for stroke in strokes
    ]
