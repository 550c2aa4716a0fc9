"""Tests of whether a proposed segmentation has the layout of text, rather than of one glyph."""

from dataclasses import dataclass
from itertools import pairwise, starmap

import numpy as np

from contourmap.core.arrays import IntArray, Mask
from contourmap.core.image.morphology import (
    Components,
    compute_bounding_size,
    compute_perimeter,
    estimate_stroke_width,
    find_bounding_slices,
    find_components,
    is_solid_blob,
)

MIN_PAIR_ASPECT_RATIO, MIN_LINE_ASPECT_RATIO = 1.15, 1.6
"""Width over height of two printed characters, and of three or more."""
MAX_CHARACTER_ASPECT_RATIO = 1.85
"""Width over height of an m or a W."""
MIN_CHARACTER_TORTUOSITY = 1.35
"""Most characters exceed this. The arcs and stems of a stencil have about 1."""
MAX_STENCIL_GAP_RATIO = 0.075
"""The widest cut through a stencilled character, relative to its height."""
MAX_PEN_WIDTH_RATIO = 0.11
"""The stroke width of handwriting, relative to its height. Stencils are bolder."""
MIN_CHARACTER_HEIGHT_PX = 7

Character = IntArray
"""The indices of its components."""
Line = list[Character]


@dataclass(frozen=True, eq=False)
class _Layout:
    """Measurements of the n characters of a proposed segmentation."""

    boxes: IntArray  # (n, 4)
    areas: IntArray
    component_counts: IntArray
    non_blob_ratio: float
    """The fraction of the characters that are more than a dot or a bar."""

    @classmethod
    def from_lines(cls, components: Components, lines: list[Line]) -> _Layout:
        characters = [character for line in lines for character in line]
        return cls(
            compute_character_boxes(components, characters),
            np.array([components.areas[character].sum() for character in characters]),
            np.array([len(character) for character in characters]),
            float(np.mean([not is_solid_blob(components, c) for c in characters[:100]])),
        )

    @property
    def sides(self) -> IntArray:
        """(2, n): the widths and the heights."""
        return (self.boxes[:, 2:] - self.boxes[:, :2]).T

    @property
    def extent(self) -> IntArray:
        """The total width and height."""
        return np.asarray(self.boxes[:, 2:].max(axis=0) - self.boxes[:, :2].min(axis=0))

    @property
    def is_repeated_motif(self) -> bool:
        """Whether all parts are identical, as in a glyph made of rings or stars."""
        tolerance = 0.05 if len(self.areas) >= 8 else 0.015
        return all(np.std(x) < tolerance * np.mean(x) for x in (self.areas, *self.sides))


def compute_character_boxes(components: Components, characters: Line) -> IntArray:
    """Return (n, 4): the left, top, right and bottom of each character."""
    return np.array([components.compute_bounding_box(character) for character in characters])


def is_text(components: Components, lines: list[Line]) -> bool:
    """Return whether `lines` are a pair, a line or a sheet of characters with few components."""
    if sum(map(len, lines)) < 2:
        return False
    layout = _Layout.from_lines(components, lines)
    widths, heights = layout.sides
    if np.median(heights) < MIN_CHARACTER_HEIGHT_PX:
        return False
    if np.median(widths / heights) > MIN_LINE_ASPECT_RATIO:
        return False
    if len(lines) > 1:
        return _is_sheet(layout) and not _is_stencil(components, lines, layout)
    if len(heights) > 3:
        return _is_line(layout)
    masks = _create_masks(components, lines)
    is_printed = _is_line(layout) if len(masks) == 3 else _is_pair(layout, *masks)
    return is_printed or _is_handwritten(layout, masks)


def is_grid(components: Components, lines: list[Line]) -> bool:
    """Return whether `lines` are equally sized cells, of which many have several components."""
    if min(map(len, lines)) < 2:
        return False
    layout = _Layout.from_lines(components, lines)
    widths, heights = layout.sides
    height = np.median(heights)
    return bool(
        np.mean(layout.component_counts > 1) > 0.3
        and 0.6 * height < heights.min() <= heights.max() < 1.4 * height
        and np.median(widths) > 0.4 * height
        and widths.max() < 1.4 * height
        and len(heights) >= 3 * len(lines)
        and layout.extent[0] > 2 * height >= 4 * MIN_CHARACTER_HEIGHT_PX
        and not layout.is_repeated_motif
    )


def _create_masks(components: Components, lines: list[Line]) -> list[Mask]:
    """Return a mask of each character within their common bounding box."""
    characters = [character for line in lines for character in line]
    left, top, right, bottom = components.compute_bounding_box(np.concatenate(characters))
    labels = components.label_image[top:bottom, left:right]
    return [np.isin(labels, character + 1) for character in characters]


def _compute_tortuosity(mask: Mask) -> float:
    """Return the perimeter over that of the bounding box: 1 unless the shape has concavities."""
    return compute_perimeter(np.pad(mask, 1)) / (2 * sum(compute_bounding_size(mask)))


def _compute_clearance(first: Mask, second: Mask) -> float:
    """Return the least horizontal gap in any row, relative to the height. Boxes may overlap."""
    height, width = first.shape
    gaps = second.argmax(axis=1) + first[:, ::-1].argmax(axis=1) - width
    return float(gaps[first.any(axis=1) & second.any(axis=1)].min(initial=width) / height)


def _is_stencil(components: Components, lines: list[Line], layout: _Layout) -> bool:
    """Return whether `lines` are a few simple strokes, as closely spaced as those of one glyph."""
    if len(layout.areas) > 12:
        return False
    _, top, _, bottom = compute_character_boxes(components, list(map(np.concatenate, lines))).T
    if (top[1:] - bottom[:-1]).max() > 0.12 * layout.extent[1]:
        return False
    return bool(np.median(list(map(_compute_tortuosity, _create_masks(components, lines)))) < 1.2)


def _is_sheet(layout: _Layout) -> bool:
    heights = layout.sides[1]
    return bool(
        len(heights) >= 3
        and layout.non_blob_ratio > 0.55
        and np.quantile(heights, 0.25) > 0.4 * np.quantile(heights, 0.9)
        and max(layout.extent) > 2.2 * np.quantile(heights, 0.75)
        and np.median(layout.component_counts) <= 2
        and not layout.is_repeated_motif
    )


def _is_line(layout: _Layout) -> bool:
    """Return whether three or more parts are a wide row of shapes, or a few bars as in 111."""
    widths, heights = layout.sides
    width = layout.extent[0]
    if width <= MIN_LINE_ASPECT_RATIO * heights.max():
        return False
    max_gap = (layout.boxes[1:, 0] - layout.boxes[:-1, 2]).max()
    is_narrow = len(heights) == 3 and width < MAX_CHARACTER_ASPECT_RATIO * heights.min()
    if is_narrow and max_gap < 0.1 * heights.min():
        return False  # a stencilled m
    if np.quantile(heights / widths, 0.25) > 3:
        return bool(
            (len(heights) <= 6 or layout.non_blob_ratio > 0.2)
            and (layout.component_counts == 1).all()
        )
    return bool(layout.non_blob_ratio > 0 and np.median(heights) > 0.45 * heights.max())


def _is_handwritten(layout: _Layout, masks: list[Mask]) -> bool:
    """Return whether two or three parts are tall pen strokes that are clearly apart."""
    height, heights = layout.extent[1], layout.sides[1]
    stroke_width = max(estimate_stroke_width(np.pad(mask, 1)) for mask in masks) / height
    box_gap = (layout.boxes[1:, 0] - layout.boxes[:-1, 2]).min() / height
    min_gap = 0.1 if layout.non_blob_ratio else 0.2
    return bool(
        stroke_width < MAX_PEN_WIDTH_RATIO
        and heights.min() > 0.55 * height
        and layout.component_counts.max() <= 2
        and box_gap > min_gap
        and not (layout.non_blob_ratio and any(starmap(_is_stencil_cut, pairwise(masks))))
    )


def _is_pair(layout: _Layout, first: Mask, second: Mask) -> bool:
    """Return whether two parts of similar height are too wide or too far apart to be one glyph."""
    width, height = layout.extent
    aspect_ratio = width / height
    gap = (layout.boxes[1, 0] - layout.boxes[0, 2]) / height
    counts, min_height_ratio = layout.component_counts, layout.sides[1].min() / height
    may_be_halves = layout.areas.min() > 0.9 * layout.areas.max()  # of a stencilled W
    if min_height_ratio < (0.45 if gap > 0.15 else 0.6) or not layout.non_blob_ratio:
        return False
    if counts.max() > 2 or (may_be_halves and counts.min() > 1):
        is_wide = aspect_ratio > (MIN_PAIR_ASPECT_RATIO if gap > 0.11 else MIN_LINE_ASPECT_RATIO)
        return bool(gap > 0.05 and is_wide and layout.sides[0].max() < 1.1 * height)
    if aspect_ratio > MAX_CHARACTER_ASPECT_RATIO:
        return True
    is_wide, has_no_blob = aspect_ratio > MIN_PAIR_ASPECT_RATIO, layout.non_blob_ratio == 1
    if _is_stencil_cut(first, second):
        if 0 < gap < 0.1:
            return False
    else:  # the boxes of slanted and kerned characters overlap
        clearance = _compute_clearance(first, second)
        is_complex = max(map(_compute_tortuosity, (first, second))) > MIN_CHARACTER_TORTUOSITY
        if (is_wide and clearance > 0.05 and has_no_blob) or (
            aspect_ratio > 0.9 and clearance > 0.1 and counts.max() == 1 and is_complex
        ):
            return True
    if is_wide and gap > (MAX_STENCIL_GAP_RATIO if may_be_halves else 0.02):
        return True
    are_complete = has_no_blob and gap > 0.1 and min_height_ratio > 0.85 and not may_be_halves
    return bool(aspect_ratio > 0.9 and (gap > 0.3 or are_complete))


def _is_stencil_cut(first: Mask, second: Mask) -> bool:
    """Return whether the strokes of `second` start in the rows where those of `first` end.

    A cut leaves blunt ends, whereas a character tapers. A stencil has no closed loops.
    """
    ends = first[:, find_bounding_slices(first)[1]][:, :-4:-1]
    starts = second[:, find_bounding_slices(second)[1]][:, :3]
    overlap = np.sum(ends[:, 0] & starts[:, 0]) / np.sum(ends[:, 0] | starts[:, 0])
    are_blunt = all(side[:, 0].sum() > 0.7 * side[:, -1].sum() for side in (ends, starts))
    return bool(overlap > (0.3 if are_blunt else 0.75)) and not all(
        len(find_components(~np.pad(mask, 1))) > 1 for mask in (first, second)
    )
