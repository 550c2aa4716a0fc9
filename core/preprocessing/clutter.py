"""Detection of connected components that are not writing: page edges, frames, scratches, dust."""

import numpy as np

from contourmap.core.arrays import Mask
from contourmap.core.image.morphology import (
    Components,
    compute_box_gaps,
    estimate_stroke_width,
    is_solid_blob,
)
from contourmap.core.image.polarity import get_border_pixels
from contourmap.core.preprocessing.background import MIN_PHOTO_SIZE_PX

MAX_SPECK_AREA_RATIO = 0.08
"""A component below this fraction of the largest area may be dust."""
MAX_DUST_SIZE_PX = 6
MAX_ACCENT_DISTANCE_RATIO = 0.6
"""The distance of a dot or an accent from its character, relative to the character's size."""
MIN_ISOLATION_RATIO = 6
"""A component with no neighbour within this multiple of its size is not part of a dot pattern."""
MAX_SLIVER_DEPTH_RATIO = 0.35
"""The extent of a cropped neighbour into the image, relative to the height of the writing."""
BORDER_WIDTH_PX = 3
MAX_PAIRWISE_COUNT = 1000
"""The limit on the components that are compared in pairs, which takes quadratic time."""


def find_clutter(components: Components, is_rendered: bool) -> Mask:
    """Return which `components` are not writing. Less is removed if the image `is_rendered`."""
    if len(components) < 2:
        return np.zeros(len(components), bool)
    clutter = _find_border_objects(components, is_rendered) | _find_enclosing_box(components)
    clutter |= _find_punched_holes(components, ~clutter)
    clutter |= _find_scratches(components, ~clutter)
    return clutter | _find_dust(components, ~clutter, is_rendered)


def _select_major(components: Components, selected: Mask) -> Mask:
    max_area = components.areas[selected].max()
    return np.asarray(selected & (components.areas >= MAX_SPECK_AREA_RATIO * max_area))


def _find_border_objects(components: Components, is_rendered: bool) -> Mask:
    """Find what enters from outside the image: a table, a scanner's lid, or a cropped neighbour."""
    height, width = components.label_image.shape
    touches = abs(components.boxes - (0, 0, width, height)) <= BORDER_WIDTH_PX
    is_inner, nothing = ~touches.any(axis=1), np.zeros(len(components), bool)
    if is_inner.all() or not is_inner.any() or min(height, width) < MIN_PHOTO_SIZE_PX:
        return nothing
    if components.sizes[is_inner].max() <= max(MAX_DUST_SIZE_PX, 0.015 * min(height, width)):
        return nothing
    is_writing = _select_major(components, is_inner)
    widths, heights = (components.boxes[:, 2:] - components.boxes[:, :2]).T
    text_height = heights[is_writing].max()
    gaps = compute_box_gaps(components.boxes, components.compute_bounding_box(is_writing)[None])
    depths = np.where(touches[:, 1::2].any(axis=1), heights, np.maximum(widths, heights / 2))
    is_sliver = (depths < MAX_SLIVER_DEPTH_RATIO * text_height) & (gaps[:, 0] > 0.07 * text_height)
    if is_inner[components.areas.argmax()] and (is_sliver | is_inner).all():
        return np.asarray(~is_inner)
    if min(height, width) < 2 * MIN_PHOTO_SIZE_PX:
        return nothing
    is_outer = ~is_inner & ~components.is_central
    if is_rendered:  # it must run along a whole side, and the writing must be far smaller
        labels = components.label_image
        coverage = [
            np.bincount(side, minlength=len(components) + 1)[1:] / len(side)
            for side in (labels[0], labels[-1], labels[:, 0], labels[:, -1])
        ]
        left, top, right, bottom = components.compute_bounding_box(is_writing)
        is_outer &= np.max(coverage, axis=0) > 0.9
        is_cropped = ~is_inner & ~is_outer & _select_major(components, ~is_outer)
        if is_cropped.any() or (right - left) * (bottom - top) > 0.35 * width * height:
            return nothing
        return is_outer
    # A character at the edge of a photograph has the size and the shape of the others.
    for index in np.flatnonzero(is_outer & (heights > 0.4 * text_height)):
        is_outer[index] = components.sizes[index] > 2 * text_height or is_solid_blob(
            components, np.array([index])
        )
    is_tight_crop = (~is_inner & components.is_central & (components.sizes > text_height)).any()
    return is_outer & (not is_tight_crop or text_height < 0.25 * max(height, width))


def _find_enclosing_box(components: Components) -> Mask:
    """Find a thin, axis-aligned rectangle around all other components, as on a form."""

    def is_rectangle(index: int) -> bool:
        return bool(get_border_pixels(components.crop_mask(np.array([index]))).mean() > 0.97)

    is_box = np.zeros(len(components), bool)
    inner, outer = np.argsort(components.sizes, kind="stable")[-2:]
    size = components.sizes[outer]
    is_thin = components.areas[outer] < 0.12 * size**2
    encloses_all = np.array_equal(components.compute_bounding_box(~is_box), components.boxes[outer])
    if is_thin and encloses_all and components.sizes[inner] > 0.25 * size:
        is_box[outer] = is_rectangle(outer) and not is_rectangle(inner)  # else an outlined O
    return is_box


def _find_punched_holes(components: Components, selected: Mask) -> Mask:
    """Find two to four isolated discs in one margin of a page that has larger writing."""
    height, width = components.label_image.shape
    sizes, boxes = components.sizes, components.boxes
    is_disc = selected & (abs(components.areas / sizes**2 - np.pi / 4) < 0.13)
    is_disc &= (sizes > MAX_DUST_SIZE_PX) & (sizes < 0.06 * max(height, width))
    left, top, right, _ = (boxes / (width, height, width, height)).T
    for is_in_margin in (right < 0.15, left > 0.85, top < 0.1):
        holes = is_disc & is_in_margin
        if 2 <= holes.sum() <= 4 and (selected & ~is_disc & (sizes > sizes[holes].max())).any():
            gaps = compute_box_gaps(boxes[holes], boxes[is_disc])
            if ((gaps < MIN_ISOLATION_RATIO * sizes[holes, None]).sum(axis=1) == 1).all():
                return np.asarray(holes)
    return np.zeros(len(components), bool)


def _find_scratches(components: Components, selected: Mask) -> Mask:
    """Find marks that are under half as wide as the writing's strokes, and apart from it."""
    is_small = selected & (components.areas < 0.25 * components.areas[selected].max(initial=0))
    if is_small.sum() < 3 or len(components) > MAX_PAIRWISE_COUNT:
        return np.zeros(len(components), bool)
    largest = (components.areas * selected).argmax()
    if is_solid_blob(components, np.array([largest])):  # it gives no stroke width
        return np.zeros(len(components), bool)
    widths = np.zeros(len(components))
    for index in (largest, *np.flatnonzero(is_small)):
        widths[index] = estimate_stroke_width(np.pad(components.crop_mask(np.array([index])), 1))
    is_thin = is_small & (widths < 0.5 * widths[largest])
    gaps = compute_box_gaps(components.boxes, components.boxes[selected & ~is_thin]).min(axis=1)
    scratches = is_thin & (gaps > 0.15 * components.sizes[largest])
    straight_count = sum(is_solid_blob(components, index) for index in np.argwhere(scratches))
    is_scratched = straight_count >= max(3, 0.6 * scratches.sum())  # otherwise it is smaller text
    return np.asarray(is_thin & is_scratched)


def _find_dust(components: Components, selected: Mask, is_rendered: bool) -> Mask:
    """Find the `selected` specks that are neither the dots of a glyph nor a pattern of dots."""
    areas, sizes, boxes = components.areas * selected, components.sizes, components.boxes
    is_isolated = is_sparse = np.zeros(len(components), bool)
    if selected.sum() < 2:
        return is_isolated
    gaps = None
    image_size = max(components.label_image.shape)
    if len(components) <= MAX_PAIRWISE_COUNT:
        gaps = compute_box_gaps(boxes, boxes)
        np.fill_diagonal(gaps, image_size)
        is_tiny = sizes <= max(3, 0.02 * image_size)
        is_isolated = (gaps.min(axis=1) > MIN_ISOLATION_RATIO * sizes) & is_tiny
        is_sparse = (gaps <= 3 * sizes[:, None]).sum(axis=1) < 2
    max_size = sizes[selected].max()
    if max_size <= MAX_DUST_SIZE_PX and is_isolated[selected].mean() > 0.5 and selected.sum() > 3:
        return selected

    # Beside a thin stroke, dust is large in area but small in size.
    is_body = _select_major(components, selected)
    max_grain_size = min(MAX_DUST_SIZE_PX, 0.25 * sizes[is_body].max(), 0.015 * image_size)
    is_body &= ~(is_sparse & (sizes <= max_grain_size))
    if (is_body & ~is_isolated).any():
        is_body &= ~is_isolated | (sizes > max(0.5 * max_size, MAX_DUST_SIZE_PX))
    is_speck = selected & ~is_body
    box = components.compute_bounding_box(is_body)
    body_size = int((box[2:] - box[:2]).max())
    distances = compute_box_gaps(boxes, box[None])[:, 0]
    if gaps is not None and not is_rendered and max_size > 4 * MAX_DUST_SIZE_PX:
        body_size, distances = int(max_size), gaps[:, is_body].min(axis=1)  # per character
    max_distance = MAX_ACCENT_DISTANCE_RATIO * body_size

    # Dust that surrounds the glyph also lies on it, where only its area identifies it.
    is_outside = is_speck & (distances > 0.1 * body_size)
    if is_outside.sum() >= 8:
        outer_box = components.compute_bounding_box(is_outside)
        if (outer_box[:2] < box[:2]).sum() + (outer_box[2:] > box[2:]).sum() >= 3:
            is_small = areas <= 2 * areas[is_outside].max()
            return np.asarray(is_speck & (is_small | (distances > max_distance)))

    # The dot of a handwritten i or j may be twice as far away, but it is above the stem.
    is_above = (boxes[:, 2] > box[0] - body_size / 4) & (boxes[:, 0] < box[2] + body_size / 4)
    is_dot = is_above & (is_speck.sum() <= 2) & (areas > 0.02 * areas.max())
    is_far = is_speck & (distances > np.where(is_dot, 2, 1) * max_distance)
    if gaps is not None and is_far.any():  # keep chains of dots that lead to the glyph
        is_linked = gaps <= 2 * np.minimum.outer(sizes, sizes)
        while (is_chained := is_far & is_linked[:, selected & ~is_far].any(axis=1)).any():
            is_far &= ~is_chained
    if is_far.any():
        return np.asarray(is_far | (is_speck & is_isolated & (areas <= 2 * areas[is_far].max())))
    is_stray = is_speck & is_isolated & (areas < 0.03 * areas.max())
    if is_stray.sum() >= 3:  # more than the dots of any letter
        return np.asarray(is_stray)
    return np.asarray(is_stray & (distances > 0.25 * body_size) & (areas < 0.01 * areas.max()))
