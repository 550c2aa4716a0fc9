"""The options with which a glyph set is read."""

from dataclasses import dataclass

from contourmap.core.preprocessing.page import DEFAULT_ADJUSTMENT, Adjustment
from contourmap.core.progress import ProgressCallback, ignore_progress


@dataclass(frozen=True)
class ReadOptions:
    """The arguments of `read_glyphs` that apply to sets."""

    adjustment: Adjustment = DEFAULT_ADJUSTMENT
    label_column: str | None = None
    """A CSV header or 1-based column number, an .npz array name, or a JSON Lines key."""
    layout: str | None = None
    progress: ProgressCallback = ignore_progress


LABEL_COLUMN_HINT = "choose one with --label-column (label_column= in Python)"
