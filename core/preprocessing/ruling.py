"""Removal of the printed lines of ruled and squared paper, by a sampled Hough transform."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from contourmap.core.arrays import Ink, IntArray, Mask
from contourmap.core.image.morphology import (
    dilate_mask_square,
    find_bounding_slices,
    find_components,
)
from contourmap.core.image.polarity import get_border_pixels

MAX_SLOPE = 0.27
"""A skew of 15°."""
MAX_THICKNESS_RATIO = 0.025
"""Relative to the page's longer side."""
MIN_COVERAGE = 0.85
"""The fraction of its path across the page on which a line must be visible."""
PROBE_COUNT = 48
"""The number of columns that vote."""
LIKELY_LINE_COUNT, CERTAIN_LINE_COUNT = 4, 7
"""More parallel lines than an E has, and than an outlined E has."""
MAX_RESIDUE_SIZE_PX = 10
"""The size of what remains where two lines crossed."""
MIN_PAGE_SIZE_PX = 50
"""A smaller image is one glyph, whose strokes are all thin lines that cross it."""


def remove_ruled_lines(strength: Ink, mask: Mask, is_rendered: bool) -> Ink:
    """Remove thin straight lines across the page from `strength`, keeping strokes that cross them.

    `mask` covers every mark. The bar of a tightly cropped T also crosses the image, so lines are
    removed only if the remaining ink is central.
    """
    if min(mask.shape) < MIN_PAGE_SIZE_PX * (2 if is_rendered else 1) or not mask.any():
        return strength
    page = find_bounding_slices(mask)
    extent = (np.array(mask[page].shape) / mask.shape).max()
    if extent < (0.97 if is_rendered else 0.5):
        return strength
    cleaned, line_count = strength.copy(), 0
    for view, mask_view in ((cleaned[page], mask[page]), (cleaned[page].T, mask[page].T)):
        lines = _detect_horizontal_lines(mask_view)
        line_count = max(line_count, len(lines))
        for line in lines:
            _erase_line(view, line)
    is_likely, is_certain = line_count >= LIKELY_LINE_COUNT, line_count >= CERTAIN_LINE_COUNT
    if not line_count or (not is_likely and extent < 0.97):
        return strength
    if not is_likely and is_rendered:  # a stroke may span the image, but ruling is paler than ink
        erased = strength[cleaned < strength]
        if not erased.size or np.quantile(erased, 0.75) > 0.9 * strength.max():
            return strength
    if not is_certain and get_border_pixels(mask).mean() > 0.45:  # strokes along a tight crop
        return strength

    components = find_components(cleaned > strength.max() // 3)
    inner_sizes = components.sizes[components.is_interior | components.is_central]
    if is_certain and len(inner_sizes) < 12 and (inner_sizes <= MAX_RESIDUE_SIZE_PX).all():
        return cleaned * ~dilate_mask_square(components.label_image > 0, 3)  # a blank page
    is_writing = components.sizes > (0.05 if is_likely else 0.12) * max(mask.shape)
    if is_certain and not (is_rendered and is_writing.any()):
        return cleaned
    if not is_writing.any() and is_likely and components.is_interior.sum() >= 12:
        is_writing = components.is_interior  # a dotted glyph
    if not is_writing.any():
        return strength
    offsets = np.abs(np.argwhere(components.create_mask(is_writing)) / mask.shape - 0.5).max(axis=1)
    max_peripheral_ratio = 0.6 if is_certain else 0.05 if is_rendered else 0.3
    return strength if np.mean(offsets > 0.42) > max_peripheral_ratio else cleaned


def _detect_horizontal_lines(mask: Mask) -> list[IntArray]:
    """Return each nearly horizontal line as (2, w): the rows just above and below it."""
    height, width = mask.shape
    if width < MIN_PAGE_SIZE_PX:
        return []
    max_thickness = max(5, round(MAX_THICKNESS_RATIO * max(height, width)))
    probes = np.linspace(0, width - 1, PROBE_COUNT).astype(int)
    max_rise = round(MAX_SLOPE * width / 2) + 1
    slopes = np.arange(-max_rise, max_rise + 1) / (width / 2)
    shifts = np.rint(slopes[:, None] * (probes - width / 2)).astype(int) + max_rise

    def count_votes(columns: Mask) -> IntArray:
        """Return the number of set probes on each line, indexed by (slope, central row)."""
        padded = np.pad(columns.T.astype(np.uint8), ((0, 0), (2 * max_rise, 2 * max_rise)))
        windows = sliding_window_view(padded, height + 2 * max_rise, axis=1)
        return np.asarray(windows[np.arange(PROBE_COUNT), shifts].sum(axis=1, dtype=np.uint8))

    dilated = mask[:, probes].copy()
    dilated[1:] |= mask[:-1, probes]
    dilated[:-1] |= mask[1:, probes]
    votes = count_votes(dilated)
    if votes.max() < MIN_COVERAGE * PROBE_COUNT / 2:
        return []
    max_votes = count_votes(np.ones_like(dilated))
    is_line = (votes >= MIN_COVERAGE * max_votes) & (max_votes >= PROBE_COUNT // 5)
    scores = np.where(is_line, count_votes(mask[:, probes]) + votes, 0)
    full_width_scores = np.where(max_votes >= MIN_COVERAGE * PROBE_COUNT, scores, 0)
    if not full_width_scores.any():
        return []
    # A short line across a corner must be parallel to the long ones.
    page_slope = slopes[full_width_scores.max(axis=1).argmax()]
    scores = np.where(np.abs(slopes - page_slope)[:, None] < 0.02, scores, full_width_scores)

    lines, columns = [], np.arange(width)
    offsets = np.arange(-max_thickness, max_thickness + 1)[:, None]
    row_scores = scores.max(axis=0)
    while row_scores.any():
        row = int(row_scores.argmax())
        path = np.rint(row - max_rise + slopes[scores[:, row].argmax()] * (columns - width / 2))
        rows = path.astype(int) + offsets
        is_inside = (rows >= 0) & (rows < height)
        band = mask[rows.clip(0, height - 1), columns] & is_inside
        coverage = band[:, is_inside[max_thickness]].mean(axis=1)
        clear_offsets = np.flatnonzero(coverage < 0.7) - max_thickness
        above = clear_offsets[clear_offsets < -1].max(initial=-max_thickness)
        below = clear_offsets[clear_offsets > 1].min(initial=max_thickness)
        if below - above < max_thickness + 2:
            lines.append(np.stack([path + above, path + below]).astype(int))
        row_scores[max(0, row + above - 2) : row + below + 3] = 0
    return lines


def _erase_line(strength: Ink, line: IntArray) -> None:
    """Erase `line` in place, except where a darker mark covers it or a stroke crosses it."""
    height, width = strength.shape
    columns = np.arange(width)
    rows = (line[0] + np.arange(-1, line[1, 0] - line[0, 0] + 2)[:, None]).clip(0, height - 1)
    band = strength[rows, columns]
    line_strength = np.quantile(band.max(axis=0), 0.6)
    adjacent = np.maximum(band[0], band[-1]) * (line[0] > 0) * (line[1] < height - 1)
    is_darker = band > 1.3 * line_strength + 8
    strength[rows, columns] = np.where(is_darker, band, np.minimum(band, adjacent))
