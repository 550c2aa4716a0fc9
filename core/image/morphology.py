"""Binary morphology, shape measurements and connected components.

The readings of one glyph take about a hundred operations between two mouse events. The shifted
maxima used here are ten times faster than scipy's general dilation.
"""

from dataclasses import dataclass

import numpy as np
lazy from scipy.ndimage import find_objects, label

from contourmap.core.arrays import Array, IntArray, Mask

MIN_BLOB_ELLIPSE_FILL = 0.8
"""The least `compute_ellipse_fill_ratio` of a dot, a dash, a stripe or a triangle."""

_STRUCTURES = {4: np.array([[0, 1, 0], [1, 1, 1], [0, 1, 0]], bool), 8: np.ones((3, 3), bool)}


def dilate_image(image: Array, radius: int) -> Array:
    """Dilate `image` (h, w) by an octagon. Rows wrap around, so it needs a margin of `radius`."""
    width, flat = image.shape[1], image.ravel()
    for step in range(radius):
        dilated = flat.copy()
        np.maximum(dilated[1:], flat[:-1], out=dilated[1:])
        np.maximum(dilated[:-1], flat[1:], out=dilated[:-1])
        if step % 2:  # alternate between a cross and a square
            flat = dilated.copy()
        np.maximum(dilated[width:], flat[:-width], out=dilated[width:])
        np.maximum(dilated[:-width], flat[width:], out=dilated[:-width])
        flat = dilated
    return flat.reshape(image.shape)


def dilate_mask_square(mask: Mask, radius: int = 1) -> Mask:
    """Dilate `mask` by a square. Unlike `dilate_image`, this needs no margin."""
    mask = mask.copy()
    if not mask.any():
        return mask
    rows, columns = (
        slice(max(0, s.start - radius), s.stop + radius) for s in find_bounding_slices(mask)
    )
    for _ in range(radius):
        for view in (mask[rows, columns], mask[rows, columns].T):
            view[1:] |= view[:-1]
            view[:-1] |= view[1:]
    return mask


def erode_mask(mask: Mask, radius: int) -> Mask:
    return ~dilate_image(~mask, radius)


def close_mask(mask: Mask, radius: int) -> Mask:
    """Fill every gap that is no wider than twice `radius`."""
    return erode_mask(dilate_image(mask, radius), radius)


def find_edge_pixels(mask: Mask) -> Mask:
    """Return the foreground pixels that are adjacent to background."""
    return mask & ~erode_mask(mask, 1)


def compute_area(mask: Mask) -> int:
    return int(np.count_nonzero(mask))


def compute_perimeter(mask: Mask) -> int:
    """Count the pixel sides between foreground and background. `mask` needs a margin."""
    width, flat = mask.shape[1], mask.ravel()
    return compute_area(flat[1:] != flat[:-1]) + compute_area(flat[width:] != flat[:-width])


def estimate_stroke_width(mask: Mask) -> float:
    """Return the mean stroke width in pixels: twice the area over the perimeter."""
    return 2 * compute_area(mask) / max(compute_perimeter(mask), 1)


def compute_ellipse_fill_ratio(mask: Mask) -> float:
    """Return the area relative to that of the ellipse with equal moments: 1 for an ellipse."""
    points = np.array(np.divmod(np.flatnonzero(mask), mask.shape[1]), float)
    points -= points.mean(axis=1, keepdims=True)
    (a, b), (_, d) = points @ points.T / points.shape[1] + np.eye(2) / 12
    return float(points.shape[1] / (4 * np.pi * np.sqrt(a * d - b * b)))


def label_components(mask: Mask, connectivity: int = 8) -> tuple[IntArray, int]:
    """Return the component labels, numbered from 1 at the top left, and their count.

    Ink is 8-connected, so its background must be labelled with a `connectivity` of 4.
    """
    labels = np.empty(mask.shape, np.intp)
    return labels, label(mask, _STRUCTURES[connectivity], output=labels)


def remove_small_components(mask: Mask, min_area_ratio: float) -> Mask:
    """Remove 8-connected components smaller than `min_area_ratio` times the largest."""
    labels, count = label_components(mask)
    if count < 2:
        return mask
    areas = np.bincount(labels[mask], minlength=count + 1)
    return np.asarray((areas >= min_area_ratio * areas.max())[labels])


def thin_strokes(mask: Mask, width_ratio: float, radius: int) -> Mask:
    """Keep the central `width_ratio` of each stroke. Hairlines within `radius` of one vanish."""
    depth, previous, current = np.zeros(mask.shape, np.uint8), mask, mask
    for step in range(min(mask.shape) // 2):
        if not current.any():
            break
        depth += current
        previous, current = current, erode_mask(previous, 2) if step % 2 else erode_mask(current, 1)
    return np.asarray(depth > np.float32(1 - width_ratio) * dilate_image(depth, radius))


def find_bounding_slices(mask: Mask) -> tuple[slice, slice]:
    """Return the rows and the columns of the bounding box of `mask`, which must not be empty."""
    rows, columns = np.flatnonzero(mask.any(axis=1)), np.flatnonzero(mask.any(axis=0))
    return slice(rows[0], rows[-1] + 1), slice(columns[0], columns[-1] + 1)


def compute_bounding_size(mask: Mask) -> tuple[int, int]:
    """Return the height and the width of the bounding box of `mask`."""
    rows, columns = find_bounding_slices(mask)
    return int(rows.stop - rows.start), int(columns.stop - columns.start)


@dataclass(frozen=True, eq=False)
class Components:
    """The n connected components of a mask."""

    label_image: IntArray
    """(h, w): 0 on the background, and i + 1 on component i."""
    boxes: IntArray
    """(n, 4): left, top, right and bottom. The last two are exclusive."""
    areas: IntArray
    """(n,), in pixels."""

    def __len__(self) -> int:
        return len(self.areas)

    @property
    def sizes(self) -> IntArray:
        """The longer side of each bounding box."""
        return np.asarray((self.boxes[:, 2:] - self.boxes[:, :2]).max(axis=1))

    @property
    def is_central(self) -> Mask:
        """Which components intersect the central half of the image."""
        height, width = self.label_image.shape
        center = self.label_image[height // 4 : -height // 4, width // 4 : -width // 4]
        return np.bincount(center.ravel(), minlength=len(self) + 1)[1:] > 0

    @property
    def is_interior(self) -> Mask:
        """Which components touch no side of the image."""
        height, width = self.label_image.shape
        return np.asarray((self.boxes != (0, 0, width, height)).all(axis=1))

    def compute_bounding_box(self, selected: Mask | IntArray) -> IntArray:
        """Return the common bounding box of the `selected` components."""
        boxes = self.boxes[selected]
        return np.concatenate([boxes[:, :2].min(axis=0), boxes[:, 2:].max(axis=0)])

    def create_mask(self, selected: Mask) -> Mask:
        """Return a mask (h, w) of the `selected` components."""
        mask = np.zeros(self.label_image.shape, bool)
        if selected.any():
            left, top, right, bottom = self.compute_bounding_box(selected)
            window = slice(top, bottom), slice(left, right)
            mask[window] = np.concatenate([[False], selected]).take(self.label_image[window])
        return mask

    def crop_mask(self, indices: IntArray) -> Mask:
        """Return a mask of the components at `indices`, cropped to their bounding box."""
        left, top, right, bottom = self.compute_bounding_box(indices)
        return np.isin(self.label_image[top:bottom, left:right], indices + 1)


def find_components(mask: Mask) -> Components:
    """Return the 8-connected components of `mask`."""
    labels = np.zeros(mask.shape, np.int32)
    if not mask.any():
        return Components(labels, np.zeros((0, 4), int), np.zeros(0, int))
    window = find_bounding_slices(mask)  # most of a page is usually blank
    labels[window] = label(mask[window], _STRUCTURES[8])[0]
    slices = filter(None, find_objects(labels[window]))
    boxes = np.array([(x.start, y.start, x.stop, y.stop) for y, x in slices])
    boxes += (window[1].start, window[0].start) * 2
    return Components(labels, boxes, np.bincount(labels[window][mask[window]])[1:])


def compute_box_gaps(boxes: IntArray, others: IntArray) -> IntArray:
    """Return (n, m): the Chebyshev distance between each pair of boxes, 0 where they overlap."""
    before, after = others[:, :2] - boxes[:, None, 2:], boxes[:, None, :2] - others[:, 2:]
    return np.asarray(np.maximum(before, after).max(axis=2).clip(0))


def is_solid_blob(components: Components, indices: IntArray) -> bool:
    """Return whether the components at `indices` are only a dot, a dash or a stripe."""
    if len(indices) <= 4:  # a few stripes are judged by the largest
        indices = indices[[components.areas[indices].argmax()]]
    return compute_ellipse_fill_ratio(components.crop_mask(indices)) > MIN_BLOB_ELLIPSE_FILL
