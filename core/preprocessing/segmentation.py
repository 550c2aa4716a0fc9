"""Segmentation of a line or a sheet of characters into glyphs, in reading order.

Splitting one dotted or stencilled glyph is a worse error than leaving a word whole, so by default
an image is split only if its parts have the layout of text.
"""

from dataclasses import dataclass

import numpy as np
lazy from scipy.ndimage import distance_transform_edt

from contourmap.core.arrays import Array, Ink, IntArray, Mask
from contourmap.core.image.morphology import (
    Components,
    compute_box_gaps,
    dilate_mask_square,
    find_bounding_slices,
    find_components,
    is_solid_blob,
)
from contourmap.core.image.normalization import INK_FLOOR_DIVISOR
from contourmap.core.preprocessing.faint_marks import remove_faint_marks
from contourmap.core.preprocessing.text_layout import (
    MAX_STENCIL_GAP_RATIO,
    Character,
    Line,
    compute_character_boxes,
    is_grid,
    is_text,
)

MAX_COMPONENT_COUNT = 20_000
"""An image with more components is a texture or a halftone, and is not segmented."""
MAX_PAIR_COUNT = 1_000_000
"""The limit on distances between components that are computed at once."""
MAX_OUTLIER_SIZE_RATIO = 0.25
MIN_SPACE_RATIO = 0.3
"""A space exceeds the line's median gap by this fraction of the character height."""
SKEW_SLOPES = np.tan(np.radians(sorted(range(-15, 16), key=abs)))
"""The slopes of text lines that are tried, in order of preference."""
MIN_SKEWED_ASPECT_RATIO = 4
"""Skew is estimated only for text this many times wider than its characters are tall."""


@dataclass(frozen=True, eq=False)
class GlyphSegment:
    """One glyph of a line."""

    ink: Ink
    box: IntArray
    """Its left, top, right and bottom in the image, in pixels."""
    follows_space: bool


def segment_glyphs(ink: Ink, force: bool = False) -> list[list[GlyphSegment]]:
    """Return the glyphs of each line with a margin, or no lines if `ink` is a single glyph.

    `force` splits at every gap, whatever the layout.
    """
    components = find_components(ink > 127)
    if not 2 <= len(components) <= MAX_COMPONENT_COUNT:
        return []
    if (is_outlier := _find_outliers(components)).any():
        ink = ink * ~components.create_mask(is_outlier)
        components = find_components(ink > 127)
    lines = _find_text_lines(components)
    grid = [] if len(lines) > 1 and _is_skewed(components, lines[0]) else _find_grid(components)
    if grid and (len(grid) != len(lines) or _is_oversegmented(components, lines, grid)):
        lines = grid
    if force and not lines:
        lines = [_group_characters(components, row) for row in _group_rows(components)]
    if sum(map(len, lines)) < 2:
        return []
    return [_extract_segments(ink, components, line) for line in lines]


def _find_outliers(components: Components) -> Mask:
    """Find specks that are far from the characters of a text, and would distort its layout."""
    sizes = components.sizes
    text_size = np.quantile(sizes, 0.75, weights=components.areas, method="inverted_cdf")
    is_small = sizes < MAX_OUTLIER_SIZE_RATIO * text_size
    text_boxes = components.boxes[~is_small]
    if len(text_boxes) < 3 or len(text_boxes) * is_small.sum() > MAX_PAIR_COUNT:
        return np.zeros(len(components), bool)
    gaps = compute_box_gaps(components.boxes[is_small], text_boxes).min(axis=1)
    is_small[is_small] = gaps > text_size
    return np.asarray(is_small)


def _find_text_lines(components: Components) -> list[Line]:
    """Return the first grouping that has the layout of text, or no lines."""
    rows, all_indices = _group_rows(components), np.arange(len(components))
    groupings = [[_group_characters(components, row) for row in rows]]
    if len(rows) > 1:  # the rows may be those of one dotted or striped line
        groupings.append([_group_characters(components, all_indices)])
    if gap := _estimate_dot_gap(components):
        groupings.insert(0, [_group_characters(components, all_indices, gap)])
    return next((lines for lines in groupings if is_text(components, lines)), [])


def _is_skewed(components: Components, line: Line) -> bool:
    """Return whether `line` is long and climbs enough to overlap the rows of the next line."""
    _, top, _, bottom = compute_character_boxes(components, line).T
    return bool(len(line) > 3 and bottom.max() - top.min() > 1.5 * (bottom - top).max())


def _find_grid(components: Components) -> list[Line]:
    """Group characters with many components, as in a display font, by their widest gaps."""
    left, top, right, bottom = components.boxes.T
    max_row_gap = _measure_gaps(top, bottom).max(initial=0)
    for rows in ([np.arange(len(components))], _merge_intervals(top, bottom, 0.6 * max_row_gap)):
        height = np.median([bottom[row].max() - top[row].min() for row in rows])
        lines = []
        for row in rows:
            # Characters are roughly square, which gives the number of gaps between them.
            gap_count = max(1, round((right[row].max() - left[row].min()) / height) - 1)
            widest_gaps = np.sort(_measure_gaps(left[row], right[row]))[-gap_count:]
            gap = 0.6 * np.median(widest_gaps) if len(widest_gaps) else 0
            lines.append([row[group] for group in _merge_intervals(left[row], right[row], gap)])
        leading = max_row_gap / height / MAX_STENCIL_GAP_RATIO
        if (leading < 1 if len(rows) == 1 else leading > 2) and is_grid(components, lines):
            return lines
    return []


def _is_oversegmented(components: Components, lines: list[Line], grid: list[Line]) -> bool:
    """Return whether `lines` splits at stencil cuts, rather than `grid` merging short words."""
    for line, cells in zip(lines, grid, strict=True):
        left, top, right, bottom = compute_character_boxes(components, line).T
        extra_gaps = np.sort(left[1:] - right[:-1])[: max(0, len(line) - len(cells))]
        if extra_gaps.max(initial=0) > MAX_STENCIL_GAP_RATIO * (bottom.max() - top.min()):
            return False
    return sum(map(len, lines)) <= 1.3 * sum(map(len, grid))


def _measure_gaps(starts: Array, ends: Array) -> Array:
    """Return the widths of the gaps in a union of intervals."""
    order = np.argsort(starts)
    gaps = starts[order][1:] - np.maximum.accumulate(ends[order])[:-1]
    return np.asarray(gaps[gaps > 0])


def _merge_intervals(starts: Array, ends: Array, max_gap: float = 0) -> list[IntArray]:
    """Return the indices of each group of intervals within `max_gap` of each other, in order."""
    order = np.argsort(starts, kind="stable")
    gaps = starts[order][1:] - np.maximum.accumulate(ends[order])[:-1]
    return np.split(order, np.flatnonzero(gaps > max_gap) + 1)


def _group_rows(components: Components) -> list[IntArray]:
    """Return the component indices of each line. Dots and accents join the nearest line."""
    left, top, right, bottom = components.boxes.T
    heights = bottom - top
    is_body = heights >= 0.45 * np.quantile(heights, 0.9, method="higher")
    bodies = np.flatnonzero(is_body)
    # Only the central half of each box counts, since ascenders and descenders overlap.
    half_heights = heights[bodies] / 4
    is_long = right.max() - left.min() > MIN_SKEWED_ASPECT_RATIO * heights.max()
    slopes = SKEW_SLOPES if is_long and not _is_dotted(components) else SKEW_SLOPES[:1]
    projections = ((top + bottom) - slopes[:, None] * (left + right)) / 2

    def measure_projection(centers: Array) -> float:
        """Return the length that the lines cover, which is least at the true skew."""
        starts, ends = centers[bodies] - half_heights, centers[bodies] + half_heights
        return float(ends.max() - starts.min() - _measure_gaps(starts, ends).sum())

    centers = min(projections, key=measure_projection)
    groups = _merge_intervals(centers[bodies] - half_heights, centers[bodies] + half_heights)
    rows = [bodies[group] for group in groups]
    small = np.flatnonzero(~is_body)
    nearest = np.abs(centers[small, None] - [centers[row].mean() for row in rows]).argmin(axis=1)
    return [np.concatenate([row, small[nearest == index]]) for index, row in enumerate(rows)]


def _group_characters(components: Components, row: IntArray, max_gap: float = 0) -> Line:
    """Group the components of `row` that overlap horizontally by more than kerning does."""
    left, _, right, _ = components.boxes[row].T
    inset = 0 if max_gap else (right - left) // 5
    line = [row[group] for group in _merge_intervals(left + inset, right - inset, max_gap)]
    if len(line) < 3:
        return line
    # A short fragment joins its nearer neighbour, if that is much nearer than characters are.
    boxes = compute_character_boxes(components, line)
    heights, gaps = boxes[:, 3] - boxes[:, 1], boxes[1:, 0] - boxes[:-1, 2]
    is_fragment = heights < 0.5 * np.quantile(heights, 0.75)
    padded_gaps = np.concatenate([[np.inf], gaps, [np.inf]])
    is_joined = is_fragment[:-1] & (gaps < padded_gaps[:-2])
    is_joined |= is_fragment[1:] & (gaps <= padded_gaps[2:])
    is_joined &= gaps < 0.4 * np.median(gaps)
    groups = np.split(np.arange(len(line)), np.flatnonzero(~is_joined) + 1)
    return [np.concatenate([line[index] for index in group]) for group in groups]


def _estimate_dot_gap(components: Components) -> float:
    """For a line of dotted characters, return a gap wider than those inside them. Otherwise 0."""
    left, top, right, bottom = components.boxes.T
    if np.median(bottom - top) > 0.5 * (bottom.max() - top.min()):
        return 0
    gaps = _measure_gaps(left, right)
    if len(gaps) < 4 or gaps.max() < 2 * np.median(gaps):
        return 0
    return 1.5 * float(np.median(gaps)) if _is_dotted(components) else 0


def _is_dotted(components: Components) -> bool:
    sample = np.argsort(components.boxes[:, 0])[:40, None]
    return bool(np.mean([is_solid_blob(components, indices) for indices in sample]) > 0.8)


def _extract_segments(ink: Ink, components: Components, line: Line) -> list[GlyphSegment]:
    boxes = compute_character_boxes(components, line)
    left, top, right, bottom = boxes.T
    gaps = left[1:] - right[:-1]
    median_gap = np.quantile(gaps, 0.5, method="lower") if len(gaps) else 0
    is_space = gaps > median_gap + MIN_SPACE_RATIO * np.median(bottom - top)
    return [
        GlyphSegment(_extract_character(ink, components, character), box, follows_space)
        for character, box, follows_space in zip(
            line, boxes, [False, *is_space.tolist()], strict=True
        )
    ]


def _extract_character(ink: Ink, components: Components, character: Character) -> Ink:
    """Crop `character` with its anti-aliasing and pale parts, but none of its neighbours' ink."""
    left, top, right, bottom = components.compute_bounding_box(character)
    margin = max(2, (bottom - top) // 2)
    window = np.s_[max(0, top - margin) : bottom + margin, max(0, left - margin) : right + margin]
    ink, labels = ink[window], components.label_image[window]
    is_own, floor = np.isin(labels, character + 1), 255 // INK_FLOOR_DIVISOR
    if (ink[~dilate_mask_square(labels > 0, 2)] > floor).any():
        nearest = distance_transform_edt(labels == 0, return_distances=False, return_indices=True)
        glyph = remove_faint_marks(ink * is_own[tuple(np.asarray(nearest))])
    else:
        glyph = ink * (dilate_mask_square(is_own, 2) & (is_own | (labels == 0)))
    glyph = glyph[find_bounding_slices(dilate_mask_square(glyph > floor, 2))]
    return np.pad(glyph, max(glyph.shape) // 8 + 1)
