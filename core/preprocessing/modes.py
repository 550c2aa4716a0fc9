"""Readings: the preprocessing modes that extract a figure from a glyph before it is encoded.

The built-in libraries store undecorated glyphs, so a dotted, striped or outlined glyph is filtered
first. Module responses alone cannot select the filter, because a filled 0 is a valid bold 1. Each
candidate therefore has an evidence score from the image, in units of module response. The weights
were chosen on display fonts.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import StrEnum
from functools import partial

import numpy as np

from contourmap.core.arrays import Ink, Mask
from contourmap.core.image.morphology import (
    compute_area,
    compute_bounding_size,
    compute_perimeter,
    dilate_image,
    find_components,
    find_edge_pixels,
    label_components,
)
from contourmap.core.preprocessing import figure_masks as filters
from contourmap.core.preprocessing.figure_masks import NORMALIZED_INK_SIZE_PX, NormalizedMask

MIN_COMPLEXITY, MAX_COMPLEXITY = 45, 130
"""The range of perimeter² / area for characters. A square has 16, and a 9 × 1 bar 44."""

LOW_COMPLEXITY_WEIGHT, HIGH_COMPLEXITY_WEIGHT, COMPONENT_COUNT_WEIGHT = 0.2, 0.25, 0.3
"""Costs per unit of the natural logarithm of the complexity ratio or the component count."""

UNMATCHED_EDGE_WEIGHT, ASPECT_RATIO_WEIGHT = 0.45, 0.4

EDGE_TOLERANCE_PX = 4
"""An edge pixel of the ink is matched by an edge of the figure within this distance."""

MIN_CHARACTER_SIZE_RATIO = 0.5
"""Discarded ink of this size, relative to the remaining figure, may be a character."""

STRAY_REMOVAL_PRIOR = -0.05

MIN_CHANGE_RATIO = 0.04
"""A figure that differs in a smaller fraction of the ink is the glyph as drawn."""


class PreprocessingMode(StrEnum):
    AS_DRAWN = "as-drawn"
    CLOSED = "closed"
    JOINED = "joined"
    FILLED = "filled"
    INSIDE = "inside"
    TRIMMED = "trimmed"

    @property
    def caption(self) -> str:
        return _CAPTIONS[self]


_CAPTIONS = {
    PreprocessingMode.AS_DRAWN: "as drawn",
    PreprocessingMode.CLOSED: "gaps closed",
    PreprocessingMode.JOINED: "dots joined",
    PreprocessingMode.FILLED: "outline filled",
    PreprocessingMode.INSIDE: "space inside",
    PreprocessingMode.TRIMMED: "trimmings dropped",
}


@dataclass(frozen=True)
class FigureFilter:
    mode: PreprocessingMode
    extract_figure: Callable[[Mask], Mask | None]
    prior: float
    """The evidence before costs. A gap is often meaningful; a glyph-shaped hole is rarely noise."""
    needs_hole: bool = False
    """Whether it can be skipped for a mask without holes."""
    removes_border: bool = False
    """Whether the ink that it discards encloses the figure, and so is not a character beside it."""


FIGURE_FILTERS = (
    FigureFilter(PreprocessingMode.CLOSED, filters.close_gaps, -0.4),
    FigureFilter(PreprocessingMode.JOINED, filters.join_dots, -0.55),
    FigureFilter(PreprocessingMode.FILLED, filters.fill_outline, -0.2, needs_hole=True),
    FigureFilter(PreprocessingMode.INSIDE, filters.extract_interior, 0.1, needs_hole=True),
    FigureFilter(
        PreprocessingMode.INSIDE,
        partial(filters.extract_interior, break_radius=filters.MAX_OUTLINE_BREAK_RADIUS_PX),
        -0.35,
    ),
    FigureFilter(
        PreprocessingMode.INSIDE, filters.extract_cutout, 0.8, needs_hole=True, removes_border=True
    ),
    FigureFilter(PreprocessingMode.TRIMMED, filters.remove_hairlines, -0.3),
    FigureFilter(PreprocessingMode.TRIMMED, filters.remove_speckles, -0.35),
    FigureFilter(
        PreprocessingMode.TRIMMED,
        filters.remove_enclosing_border,
        -0.15,
        needs_hole=True,
        removes_border=True,
    ),
)


@dataclass(frozen=True, eq=False)
class CandidateMask:
    """The figure that one filter extracted, and the evidence for it over the glyph as drawn."""

    mode: PreprocessingMode
    normalized: NormalizedMask
    mask: Mask
    evidence: float

    @property
    def ink(self) -> Ink:
        """The image that is encoded."""
        return self.mask * np.uint8(255)


def compute_shape_cost(mask: Mask) -> float:
    """Return the cost of a complexity or a component count that is atypical of characters."""
    complexity = compute_perimeter(mask) ** 2 / compute_area(mask)
    _, count = label_components(mask)
    return (
        LOW_COMPLEXITY_WEIGHT * max(0, math.log(MIN_COMPLEXITY / complexity))
        + HIGH_COMPLEXITY_WEIGHT * max(0, math.log(complexity / MAX_COMPLEXITY))
        + COMPONENT_COUNT_WEIGHT * math.log(count) * (count > 2)  # an i has two components
    )


def compute_fit_cost(figure: Mask, ink: Mask) -> float:
    """Return the cost of the edges of `ink` that `figure` lacks, and of another aspect ratio."""
    edges = find_edge_pixels(ink)
    unmatched = edges & ~dilate_image(find_edge_pixels(figure), EDGE_TOLERANCE_PX)
    height, width = compute_bounding_size(figure)
    ink_height, ink_width = compute_bounding_size(ink)
    edge_cost = UNMATCHED_EDGE_WEIGHT * compute_area(unmatched) / compute_area(edges)
    return edge_cost + ASPECT_RATIO_WEIGHT * abs(math.log(height / width * ink_width / ink_height))


def discards_character(figure: Mask, ink: Mask) -> bool:
    """Return whether `ink` has a character-sized part outside the padded box of `figure`."""
    discarded = ink & ~filters.create_box_mask(figure, filters.MARGIN_PX)
    min_size = MIN_CHARACTER_SIZE_RATIO * max(compute_bounding_size(figure))
    return bool(discarded.any() and find_components(discarded).sizes.max() >= min_size)


def iter_candidate_masks(
    ink: Ink, mode: PreprocessingMode | None = None, min_evidence: float = -math.inf
) -> Iterator[CandidateMask]:
    """Yield the figures of `mode`, or of every mode, whose evidence exceeds `min_evidence`."""
    if mode is PreprocessingMode.AS_DRAWN or not ink.any():
        return
    normalized = NormalizedMask.from_ink(ink)
    original = normalized.mask
    if mode in (None, PreprocessingMode.TRIMMED) and min_evidence < STRAY_REMOVAL_PRIOR:
        yield from _iter_stray_free_masks(ink, normalized)
    original_cost = compute_shape_cost(original)
    has_hole = label_components(~original, connectivity=4)[1] > 1
    for figure_filter in FIGURE_FILTERS:
        evidence = figure_filter.prior + original_cost
        if mode not in (None, figure_filter.mode) or evidence <= min_evidence:
            continue
        if figure_filter.needs_hole and not has_hole:
            continue
        if (figure := figure_filter.extract_figure(original)) is None:
            continue
        # Normalisation itself removes fine dust, which leaves the glyph smaller than the mask.
        has_lost_dust = (
            figure_filter.mode is PreprocessingMode.TRIMMED
            and max(compute_bounding_size(original)) < 0.9 * NORMALIZED_INK_SIZE_PX
        )
        change_ratio = compute_area(figure ^ original) / compute_area(original)
        if not has_lost_dust and change_ratio <= MIN_CHANGE_RATIO:
            continue
        evidence -= compute_shape_cost(figure) + compute_fit_cost(figure, original)
        if evidence > min_evidence and (
            figure_filter.removes_border or not discards_character(figure, original)
        ):
            yield CandidateMask(figure_filter.mode, normalized, figure, evidence)


def _iter_stray_free_masks(ink: Ink, normalized: NormalizedMask) -> Iterator[CandidateMask]:
    """Yield the glyph without its stray marks, if any. They shrank it, so it is renormalised."""
    region = filters.find_stray_free_region(normalized.mask)
    if region is None or discards_character(normalized.mask & region, normalized.mask):
        return
    remaining_ink = ink * (normalized.map_to_image(region, ink.shape) > 0)
    if remaining_ink.any():
        body = NormalizedMask.from_ink(remaining_ink)
        yield CandidateMask(PreprocessingMode.TRIMMED, body, body.mask, STRAY_REMOVAL_PRIOR)


def apply_preprocessing(ink: Ink, mode: PreprocessingMode) -> Ink:
    """Return the best figure of `mode`, aligned with `ink`, or `ink` itself if there is none."""
    candidate = max(iter_candidate_masks(ink, mode), key=lambda c: c.evidence, default=None)
    return candidate.normalized.map_to_image(candidate.mask, ink.shape) if candidate else ink
