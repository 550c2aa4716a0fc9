"""Detection of a panel behind the writing: a window in a screenshot, a letterbox or a badge."""

import numpy as np

from contourmap.core.arrays import ImageArray, Mask
from contourmap.core.image.morphology import (
    dilate_mask_square,
    find_bounding_slices,
    find_components,
    is_solid_blob,
)
from contourmap.core.image.polarity import get_border_pixels

COLOR_TOLERANCE = 16
"""In levels of 255. A pale title bar differs from a white window by more."""
MIN_IMAGE_SIZE_PX = 96
SAMPLE_SIZE_PX = 100
MIN_MARGIN_RATIO = 0.04
"""The margin around the writing, relative to the panel's side."""


def isolate_panel(image: ImageArray) -> ImageArray:
    """Fill the surroundings of the panel in `image` with its colour, if there is a panel.

    A panel is a central rectangle or disc of one colour, with a margin around its writing.
    """
    height, width = image.shape[:2]
    if min(height, width) < MIN_IMAGE_SIZE_PX:
        return image
    step = max(1, min(height, width) // SAMPLE_SIZE_PX)
    sample = np.moveaxis(np.atleast_3d(image[::step, ::step]), 2, 0).astype(np.int16, order="C")
    rows, columns = sample.shape[1:]
    center = sample[:, rows // 5 : -rows // 5, columns // 3 : -columns // 3]
    color = np.quantile(center, 0.5, axis=(1, 2), method="lower")
    matches: Mask = abs(sample - color[:, None, None]).max(axis=0) <= COLOR_TOLERANCE
    if not 0.15 < matches.mean() < 0.96:
        return image
    components = find_components(matches)
    largest = components.label_image == components.areas.argmax() + 1
    panel = _fill_rows(largest) | _fill_rows(largest.T).T
    # If its colour also occurs outside, the region is the inside of a glyph such as ©.
    if panel.all() or matches[~panel].mean() > 0.15 or not _is_panel(panel, panel & ~matches):
        return image
    # Writing in the colour of the surroundings is a cutout, which the `inside` reading handles.
    marks, surroundings = sample[:, panel & ~matches], sample[:, ~panel & ~matches]
    ink_color = marks[:, abs(marks - color[:, None]).sum(axis=0).argmax(), None]
    is_ink_color = abs(surroundings - ink_color).max(axis=0) <= COLOR_TOLERANCE
    if not get_border_pixels(panel).any() and is_ink_color.mean() > 0.9:
        return image
    outside = dilate_mask_square(~panel, 2).repeat(step, axis=0).repeat(step, axis=1)
    filled = image.copy()
    filled[outside[:height, :width]] = color
    return filled


def _fill_rows(mask: Mask) -> Mask:
    """Fill each row from its first to its last set pixel."""
    forward, backward = (np.logical_or.accumulate(m, axis=1) for m in (mask, mask[:, ::-1]))
    return np.asarray(forward & backward[:, ::-1])


def _is_panel(panel: Mask, marks: Mask) -> bool:
    """Test the shape, and that `marks` are more than the counter of a very bold O or D."""
    box = find_bounding_slices(panel)
    panel, marks = panel[box], (marks & ~dilate_mask_square(~panel, 2))[box]
    height, width = panel.shape
    y, x = np.ogrid[-1 : 1 : height * 1j, -1 : 1 : width * 1j]
    is_disc = 0.9 < width / height < 1.1 and np.mean(panel == (np.hypot(x, y) <= 1)) > 0.96
    if not (is_disc or panel.mean() > 0.94) or not 0 < marks.sum() < 0.3 * panel.sum():
        return False
    components = find_components(marks)
    marks_box = components.compute_bounding_box(np.arange(len(components)))
    left, top, right, bottom = marks_box / (width, height, width, height)
    if min(left, top, 1 - right, 1 - bottom) < MIN_MARGIN_RATIO:
        return False
    is_bar = bottom - top > 3 * (right - left) and width > 0.97 * height
    return bool(is_bar or not is_solid_blob(components, components.areas.argmax(keepdims=True)))
