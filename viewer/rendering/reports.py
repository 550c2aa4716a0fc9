"""Contact sheets that the commands export: misclassified glyphs, and confusable pairs."""

from collections.abc import Sequence
from functools import partial

from PyQt6.QtCore import QRectF
from PyQt6.QtGui import QPainter

from contourmap.core.analysis.code_index import CodeIndex, compute_code_difference
from contourmap.core.analysis.confusable_pairs import ConfusablePair
from contourmap.core.analysis.evaluation import Evaluation
from contourmap.core.glyphs.sets import GlyphSet
from contourmap.viewer.model.theme import LIGHT_THEME
from contourmap.viewer.rendering.figure import (
    Figure,
    PaintFunction,
    arrange_in_grid,
    create_page_figure,
)
from contourmap.viewer.rendering.images import draw_thumbnail
from contourmap.viewer.rendering.output import ensure_application
from contourmap.viewer.rendering.pairs import PAIR_TILE_SIZE, paint_pair
from contourmap.viewer.rendering.text import ALIGN_CENTER, draw_text

MAX_MISCLASSIFIED_GLYPHS, MAX_LOOK_ALIKE_PAIRS = 280, 120


def create_misclassified_figure(glyphs: GlyphSet, evaluation: Evaluation) -> Figure:
    """Return a sheet of the misclassified glyphs, with the most frequent confusions first."""
    ranks = {
        (truth, label): rank for rank, (truth, label, _) in enumerate(evaluation.list_confusions())
    }
    pairs = {
        int(index): (evaluation.true_labels[index], evaluation.predictions.labels[index])
        for index in evaluation.error_indices
    }

    def paint_cell(index: int, painter: QPainter, cell: QRectF) -> None:
        truth, label = pairs[index]
        draw_thumbnail(painter, cell.adjusted(13, 4, -13, -24), glyphs.inks[index], LIGHT_THEME.ink)
        text = f"{truth} → {'blank' if label is None else label}"
        draw_text(
            painter, cell.adjusted(2, 50, -2, -6), text, LIGHT_THEME.warning, 12, ALIGN_CENTER
        )

    indices = sorted(pairs, key=lambda index: ranks[pairs[index]])[:MAX_MISCLASSIFIED_GLYPHS]
    title = (
        f"{glyphs.name}: {len(pairs):,} of {len(glyphs):,} misread ({evaluation.error_rate:.2%})"
    )
    subtitle = "true label → read as" + f"; the first {len(indices)}" * (len(indices) < len(pairs))
    return _create_sheet(
        [partial(paint_cell, index) for index in indices], (72, 72), 14, title, subtitle
    )


def create_look_alike_figure(code_index: CodeIndex, pairs: Sequence[ConfusablePair]) -> Figure:
    """Return a sheet of the first `MAX_LOOK_ALIKE_PAIRS` of `pairs`, with their difference maps."""
    collection, inks = code_index.collection, code_index.collection.glyphs.inks
    cells = [
        partial(
            paint_pair,
            collection=collection,
            rank=rank,
            pair=pair,
            difference=compute_code_difference(
                inks[pair.first_index], inks[pair.second_index], code_index.encoding
            ),
            theme=LIGHT_THEME,
        )
        for rank, pair in enumerate(pairs[:MAX_LOOK_ALIKE_PAIRS], 1)
    ]
    subtitle = "The closest pairs first, with their distances. Orange marks where two codes differ."
    return _create_sheet(
        cells, PAIR_TILE_SIZE, 6, f"Look-alikes in {collection.glyphs.name}", subtitle
    )


def _create_sheet(
    cells: Sequence[PaintFunction],
    cell_size: tuple[int, int],
    column_count: int,
    title: str,
    subtitle: str,
) -> Figure:
    ensure_application()
    figures = [Figure(cell_size, paint) for paint in cells or [lambda *_: None]]
    return create_page_figure(arrange_in_grid(figures, column_count), title, subtitle, LIGHT_THEME)
