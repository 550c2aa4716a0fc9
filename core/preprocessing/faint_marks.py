"""Marks below the ink threshold: pale characters, pale parts of a glyph, and show-through.

Segmentation uses only ink above the threshold, but normalisation also frames fainter ink. So pale
characters are amplified, and faint marks that belong to no glyph are removed.
"""

import numpy as np

from contourmap.core.arrays import Ink, IntArray, Mask
from contourmap.core.image.morphology import (
    Components,
    compute_box_gaps,
    dilate_mask_square,
    find_components,
)
from contourmap.core.image.normalization import INK_FLOOR_DIVISOR
from contourmap.core.preprocessing.text_layout import MIN_CHARACTER_HEIGHT_PX, MIN_PAIR_ASPECT_RATIO

PALE_STRENGTH_RATIO = 0.75
"""A character whose peak is below this fraction of full strength is amplified."""
MIN_PALE_PAIR_RATIO = 0.4
"""A fainter mark beside a single glyph is an erased attempt. In a longer text it is a character."""
MIN_PALE_PHOTO_RATIO = 0.25
"""In a photograph, fainter text is show-through."""

MAX_BREAK_RATIO = 0.12
"""The widest break in a stroke, relative to the glyph's size."""
MAX_ACCENT_HEIGHT_RATIO, MAX_ACCENT_DISTANCE_RATIO = 0.35, 0.8
"""The height of a dot, bar or accent, and its distance, relative to the glyph's size."""
MIN_SHOW_THROUGH_COUNT = 5
MAX_BREAK_COUNT = 50


def amplify_pale_characters(
    strength: Ink, components: Components, full_strength: float, noise_level: float
) -> Ink:
    """Scale each pale character in `strength` to `full_strength`.

    `components` are those of every mark above the noise. A pale one is a character if it has the
    height of the strong ones and overlaps none of them.
    """
    is_marked = components.label_image > 0
    peaks = np.zeros(len(components) + 1, np.uint8)
    np.maximum.at(peaks, components.label_image[is_marked], strength[is_marked])
    ratios = (peaks[1:] - noise_level) / full_strength
    is_strong = ratios >= PALE_STRENGTH_RATIO
    if is_strong.all() or not is_strong.any():
        return strength
    boxes = components.boxes
    heights = boxes[:, 3] - boxes[:, 1]
    text_height = np.quantile(heights[is_strong], 0.75, method="higher")
    is_text = (heights > 0.55 * text_height) & (components.sizes < 1.8 * text_height)
    is_text &= heights >= MIN_CHARACTER_HEIGHT_PX
    is_pale = is_text & ~is_strong & (ratios > (MIN_PALE_PHOTO_RATIO if noise_level else 0))
    strong_boxes = boxes[is_text & is_strong]
    if len(strong_boxes) + is_pale.sum() < 3:
        is_pale &= ratios >= MIN_PALE_PAIR_RATIO
    if not len(strong_boxes) or not is_pale.any():
        return strength
    amplified = strength.copy()
    for index in np.flatnonzero(is_pale):
        left, top, right, bottom = boxes[index]
        center = np.array([[left + right, top + bottom] * 2]) // 2
        if compute_box_gaps(center, strong_boxes).min() > 0:
            window = np.s_[max(top - 1, 0) : bottom + 1, max(left - 1, 0) : right + 1]
            is_own = dilate_mask_square(components.label_image[window] == index + 1)
            amplified[window][is_own] = (strength[window][is_own] / ratios[index]).clip(0, 255)
    return amplified


def remove_faint_marks(ink: Ink) -> Ink:
    """Remove the components below half strength that are not part of a stronger glyph."""
    components = find_components(ink > 255 // INK_FLOOR_DIVISOR)
    if len(components) < 2:
        return ink
    is_kept = np.bincount(components.label_image[ink > 127], minlength=len(components) + 1)[1:] > 0
    if is_kept.all() or not is_kept.any():
        return ink
    if _has_show_through(components, components.compute_bounding_box(is_kept)):
        return ink * dilate_mask_square(ink > 127, 2)
    for _ in range(MAX_BREAK_COUNT):
        is_adjacent = _find_stroke_parts(components, components.compute_bounding_box(is_kept))
        if not (is_adjacent & ~is_kept).any():
            break
        is_kept |= is_adjacent
    is_kept |= _find_accents(components, components.compute_bounding_box(is_kept))
    if is_kept.all():
        return ink
    kept_mask = dilate_mask_square(components.create_mask(is_kept), 2)
    return ink * (kept_mask & ~components.create_mask(~is_kept))


def _has_show_through(components: Components, box: IntArray) -> bool:
    """Return whether many faint marks surround `box`, so that those near it are not its parts."""
    limit = MAX_BREAK_RATIO * (box[2:] - box[:2]).max()
    is_apart = compute_box_gaps(components.boxes, box[None])[:, 0] > limit
    return bool(np.sum(is_apart & (components.sizes > limit)) >= MIN_SHOW_THROUGH_COUNT)


def _find_stroke_parts(components: Components, box: IntArray) -> Mask:
    """Find the components within a stroke break of `box`, except adjacent characters."""
    left, top, right, bottom = components.boxes.T
    height = np.maximum(bottom, box[3]) - np.minimum(top, box[1])
    width = np.maximum(right, box[2]) - np.minimum(left, box[0])
    overlap = np.minimum(right, box[2]) - np.maximum(left, box[0])
    is_as_tall = np.minimum(bottom - top, box[3] - box[1]) > 0.7 * height
    is_character = is_as_tall & (overlap < 0.1 * height) & (width > MIN_PAIR_ASPECT_RATIO * height)
    max_gaps = MAX_BREAK_RATIO * np.maximum(components.sizes, (box[2:] - box[:2]).max()) + 1
    gaps = compute_box_gaps(components.boxes, box[None])[:, 0]
    return np.asarray((gaps <= max_gaps) & ~is_character)


def _find_accents(components: Components, box: IntArray) -> Mask:
    """Find flat components above or below `box`, such as the dot of an i or the bar of a 5."""
    left, top, right, bottom = components.boxes.T
    size = (box[2:] - box[:2]).max()
    is_aligned = (right > box[0] - size / 4) & (left < box[2] + size / 4)
    gaps = compute_box_gaps(components.boxes, box[None])[:, 0]
    is_flat = (bottom - top <= MAX_ACCENT_HEIGHT_RATIO * size) & (right - left < 2 * size)
    return np.asarray(is_aligned & is_flat & (gaps <= MAX_ACCENT_DISTANCE_RATIO * size))
