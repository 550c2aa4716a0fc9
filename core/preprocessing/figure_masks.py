"""Morphological filters that extract the figure from a decorated glyph.

Each filter maps a normalised mask to another mask, or to None if it does not apply. All lengths are
in pixels of the normalised mask, so the results do not depend on the size of the glyph.
"""

from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageDraw

from contourmap.core.arrays import ComplexArray, FloatArray, Ink, IntArray, Mask
from contourmap.core.image.morphology import (
    MIN_BLOB_ELLIPSE_FILL,
    close_mask,
    compute_area,
    compute_bounding_size,
    compute_ellipse_fill_ratio,
    compute_perimeter,
    dilate_image,
    erode_mask,
    estimate_stroke_width,
    find_bounding_slices,
    label_components,
    remove_small_components,
    thin_strokes,
)

NORMALIZED_INK_SIZE_PX = 72
"""The longer side of the ink's bounding box in a normalised mask."""
MARGIN_PX = 8
MASK_SIZE_PX = NORMALIZED_INK_SIZE_PX + 2 * MARGIN_PX

DOWNSCALE_THRESHOLD_RATIO = 0.38
"""The threshold after downscaling, relative to typical coverage. At 0.5, thin outlines break."""

MAX_GAP_RADIUS_PX = 4
"""Half the widest gap between stripes or grains. Counters are rarely this narrow."""
MAX_OUTLINE_BREAK_RADIUS_PX = 2
MAX_HAIRLINE_RADIUS_PX = 2
MAX_PINHOLE_AREA_PX = 15

MIN_MAJOR_AREA_RATIO, MIN_MINOR_AREA_RATIO = 0.15, 0.03
"""Area limits relative to the largest component: for a main part, and for a small part."""

MAX_STRAY_AREA_RATIO, MIN_STRAY_DISTANCE_RATIO = 0.25, 0.2
"""A stray mark's area relative to the glyph's area, and its distance relative to its size."""

MIN_BLOCK_FILL_RATIO = 0.45
"""The fraction of its bounding box that a block with a cutout covers."""
MAX_BLOCK_ASYMMETRY = 0.03
"""The fraction of its bounding box in which a block may differ from its mirror image."""
MIN_DISC_ASPECT_RATIO, MIN_RECTANGLE_FILL_RATIO = 0.8, 0.93

MIN_CONVEX_ELLIPSE_FILL = 0.9
"""A limit of `compute_ellipse_fill_ratio` between that of a triangle and of a rectangle."""
MAX_COUNTER_PERIMETER_RATIO = 1.15
"""A hole with a longer perimeter, relative to its bounding box, contains slits or islands."""
MAX_COUNTER_COUNT = 2
MAX_STEM_ASPECT_RATIO = 0.4
"""A ring with a lower ratio of width to height may be an outlined I."""

MIN_DOT_COUNT, MAX_DOT_COUNT = 4, 60
MAX_DASH_LENGTH_PX = 0.4 * NORMALIZED_INK_SIZE_PX
MAX_LINK_LENGTH_RATIO = 1.6
"""The longest link between dots, relative to their median spacing."""


@dataclass(frozen=True, eq=False)
class NormalizedMask:
    """A glyph thresholded at a fixed size, and the transform back to its image."""

    mask: Mask  # (MASK_SIZE_PX, MASK_SIZE_PX)
    matrix: FloatArray
    """The 3 × 3 affine transform from the mask's unit square to the image's."""

    @classmethod
    def from_ink(cls, ink: Ink) -> NormalizedMask:
        """Normalise `ink`, which must not be blank."""
        rows, columns = find_bounding_slices(ink > ink.max() // 3)
        cropped = Image.fromarray(ink[rows, columns].astype(np.float32))
        scale = NORMALIZED_INK_SIZE_PX / max(cropped.size)
        width, height = (max(1, round(side * scale)) for side in cropped.size)
        method = Image.Resampling.BOX if scale < 1 else Image.Resampling.BILINEAR
        coverage = np.asarray(cropped.resize((width, height), method))
        typical_coverage = np.vdot(coverage, coverage) / coverage.sum()
        top, left = (MASK_SIZE_PX - height) // 2, (MASK_SIZE_PX - width) // 2
        mask = np.zeros((MASK_SIZE_PX, MASK_SIZE_PX), bool)
        threshold = typical_coverage * (DOWNSCALE_THRESHOLD_RATIO if scale < 1 else 0.5)
        mask[top : top + height, left : left + width] = coverage > threshold
        x_scale, y_scale = cropped.width / width, cropped.height / height
        to_pixels = [
            [x_scale * MASK_SIZE_PX, 0, columns.start - x_scale * left],
            [0, y_scale * MASK_SIZE_PX, rows.start - y_scale * top],
            [0, 0, 1],
        ]
        return cls(mask, np.array(to_pixels) / [[ink.shape[1]], [ink.shape[0]], [1]])

    def map_to_image(self, figure: Mask, image_shape: tuple[int, ...]) -> Ink:
        """Resample `figure`, which is aligned with `mask`, into an image of `image_shape`."""
        to_pixels = self.matrix[:2] * [[image_shape[1]], [image_shape[0]]]
        corner, extent = to_pixels[:, 2], to_pixels.diagonal()
        start = np.ceil(corner).clip(0).astype(int)
        stop = np.minimum(corner + extent, image_shape[::-1]).round(6).astype(int)
        box = ((np.stack([start, stop]) - corner) / extent * MASK_SIZE_PX).clip(0, MASK_SIZE_PX)
        region = Image.fromarray(figure * np.uint8(255)).resize(
            tuple(stop - start), Image.Resampling.BILINEAR, tuple(box.ravel())
        )
        ink = np.zeros(image_shape, np.uint8)
        ink[start[1] : stop[1], start[0] : stop[0]] = np.asarray(region)
        return ink


def close_gaps(mask: Mask) -> Mask:
    """Merge stripes, grains, sketched lines and the parts of a stencil."""
    return _fill_pinholes(close_mask(mask, MAX_GAP_RADIUS_PX))


def join_dots(mask: Mask) -> Mask | None:
    """Link each dot or dash to its neighbours with a line."""
    labels, count = label_components(mask)
    if not MIN_DOT_COUNT <= count <= MAX_DOT_COUNT:
        return None
    ends = _estimate_endpoints(labels[mask] - 1, np.argwhere(mask) @ np.array([1j, 1]))
    if np.median(np.abs(ends[:, 0] - ends[:, 1])) > MAX_DASH_LENGTH_PX:
        return None
    end_distances = np.abs(ends[:, None, :, None] - ends[None, :, None, :]).reshape(count, count, 4)
    distances = end_distances.min(axis=2)
    # The relative neighbourhood graph (Toussaint 1980): no third dot is nearer to both.
    is_linked = distances <= np.maximum(distances[:, None], distances[None, :]).min(axis=2)
    spacing = np.median(np.sort(distances, axis=1)[:, 2])  # to the second nearest neighbour
    is_linked &= distances < MAX_LINK_LENGTH_RATIO * spacing
    image = Image.fromarray(mask.astype(np.uint8))
    draw = ImageDraw.Draw(image)
    for first, second in np.argwhere(np.triu(is_linked, 1)):
        first_end, second_end = divmod(int(end_distances[first, second].argmin()), 2)
        start, stop = ends[first, first_end], ends[second, second_end]
        draw.line([start.real, start.imag, stop.real, stop.imag], fill=1, width=3)
    return close_mask(dilate_image(np.asarray(image) > 0, 1), 2)


def _estimate_endpoints(component_indices: IntArray, positions: ComplexArray) -> ComplexArray:
    """Return the endpoints (n, 2) of the line segment with each component's second moments."""
    areas = np.bincount(component_indices)

    def average_per_component(values: ComplexArray) -> ComplexArray:
        real, imaginary = (np.bincount(component_indices, v) for v in (values.real, values.imag))
        return np.asarray((real + 1j * imaginary) / areas)

    centroids = average_per_component(positions)
    offsets = np.sqrt(3 * average_per_component((positions - centroids[component_indices]) ** 2))
    return np.stack([centroids - offsets, centroids + offsets], axis=1)


def extract_interior(mask: Mask, break_radius: int = 0) -> Mask | None:
    """Return the background inside an outline, sealing breaks of up to twice `break_radius`."""
    holes = _find_outer_holes(mask, break_radius)
    if holes is None:
        return None
    interior = remove_small_components(dilate_image(holes, break_radius), MIN_MAJOR_AREA_RATIO)
    height, width = compute_bounding_size(mask)
    is_stem = width < MAX_STEM_ASPECT_RATIO * height
    if not _is_glyph_sized(interior) or (not is_stem and _are_counters(interior)):
        return None
    return None if _is_line_drawing(mask) else interior


def _are_counters(holes: Mask) -> bool:
    """Return whether `holes` are the convex counters of an undecorated glyph such as 0, 9 or 8."""
    labels, count = label_components(holes)
    return count <= MAX_COUNTER_COUNT and all(_is_counter(labels == n + 1) for n in range(count))


def _is_counter(hole: Mask) -> bool:
    """A very bold letter also fills its ellipse, but its slits lengthen its perimeter."""
    box_perimeter = 2 * sum(compute_bounding_size(hole))
    return (
        compute_perimeter(hole) < MAX_COUNTER_PERIMETER_RATIO * box_perimeter
        and compute_ellipse_fill_ratio(hole) > MIN_BLOB_ELLIPSE_FILL
    )


def _is_line_drawing(mask: Mask) -> bool:
    """Return whether `mask` is a convex outline around separate marks, such as a face or ®.

    The marks inside an outlined character are its counters: at most two, and convex.
    """
    labels, count = label_components(mask)
    if count < 2:
        return False
    outline = labels == np.bincount(labels[mask]).argmax()
    silhouette = _fill_holes(outline)
    marks = mask & silhouette & ~outline
    if not marks.any() or compute_ellipse_fill_ratio(silhouette) < MIN_CONVEX_ELLIPSE_FILL:
        return False
    return not _are_counters(remove_small_components(_fill_holes(marks), MIN_MINOR_AREA_RATIO))


def extract_cutout(mask: Mask) -> Mask | None:
    """Return the shape cut out of a disc or rectangle, which is more regular than a written 0."""
    box = find_bounding_slices(mask)
    if compute_area(mask) < MIN_BLOCK_FILL_RATIO * mask[box].size:
        return None
    block = _fill_holes(mask)
    if compute_area(block ^ mask) <= MAX_PINHOLE_AREA_PX:
        return None
    height, width = block[box].shape
    if width < MIN_DISC_ASPECT_RATIO * height and block[box].mean() < MIN_RECTANGLE_FILL_RATIO:
        return None  # a printed 0, possibly with a dot
    asymmetry = max((block[box] ^ np.flip(block[box], axis)).mean() for axis in (0, 1))
    if (
        asymmetry > MAX_BLOCK_ASYMMETRY
        or compute_ellipse_fill_ratio(block) < MIN_CONVEX_ELLIPSE_FILL
    ):
        return None
    cutout = remove_small_components(block ^ mask, MIN_MAJOR_AREA_RATIO)
    is_convex = compute_ellipse_fill_ratio(cutout) >= MIN_CONVEX_ELLIPSE_FILL
    return cutout if label_components(cutout)[1] == 1 and not is_convex else None


def fill_outline(mask: Mask) -> Mask | None:
    """Fill an outline, then thin it to half its width so that the counters reopen."""
    interior = _find_outer_holes(mask, 0)
    if interior is None or compute_area(interior) <= MAX_PINHOLE_AREA_PX or _is_line_drawing(mask):
        return None
    filled = _fill_pinholes(mask | interior)
    radius = max(MAX_GAP_RADIUS_PX, round(estimate_stroke_width(filled) / 2))
    thinned = close_mask(thin_strokes(filled, 0.5, radius), 1)
    return remove_small_components(thinned, MIN_MINOR_AREA_RATIO)


def _find_outer_holes(mask: Mask, break_radius: int) -> Mask | None:
    """Return the holes that are one stroke away from the exterior. Deeper holes are counters."""
    labels, count = label_components(~dilate_image(mask, break_radius), connectivity=4)
    if count < 2:
        return None
    holes = labels > 1
    radius = 2 * break_radius + int(1.5 * estimate_stroke_width(mask)) + 2
    outer_labels = labels[dilate_image(labels == 1, radius) & holes]
    if not len(outer_labels):
        return holes
    return (np.bincount(outer_labels, minlength=count + 1) > 0)[labels]


def remove_hairlines(mask: Mask) -> Mask | None:
    """Remove drips, speckles and shadow outlines by a morphological opening."""
    eroded = erode_mask(_fill_pinholes(close_mask(mask, 1)), MAX_HAIRLINE_RADIUS_PX)
    opened = remove_speckles(dilate_image(eroded, MAX_HAIRLINE_RADIUS_PX))
    return opened if opened.any() and _is_glyph_sized(opened) else None


def remove_speckles(mask: Mask) -> Mask:
    """Remove components below `MIN_MINOR_AREA_RATIO`, whatever the stroke width."""
    return remove_small_components(mask, MIN_MINOR_AREA_RATIO)


def find_stray_free_region(mask: Mask) -> Mask | None:
    """Return the padded bounding box of the large components, if small ones lie outside it."""
    body = remove_small_components(mask, MAX_STRAY_AREA_RATIO)
    if body is mask:
        return None
    region = create_box_mask(
        body, round(MIN_STRAY_DISTANCE_RATIO * max(compute_bounding_size(body)))
    )
    stray_area = compute_area(mask & ~region)
    return region if 0 < stray_area < MAX_STRAY_AREA_RATIO * compute_area(body) else None


def create_box_mask(mask: Mask, padding: int) -> Mask:
    """Return a mask of the bounding box of `mask`, extended by `padding` pixels on each side."""
    box = np.zeros_like(mask)
    rows, columns = (
        slice(max(side.start - padding, 0), side.stop + padding)
        for side in find_bounding_slices(mask)
    )
    box[rows, columns] = True
    return box


def remove_enclosing_border(mask: Mask) -> Mask | None:
    """Return the components inside a ring or a box that do not touch it."""
    labels, count = label_components(mask)
    if count < 2:
        return None
    enclosed = mask & (label_components(labels != 1, connectivity=4)[0] > 1)
    if compute_area(enclosed) < MIN_MAJOR_AREA_RATIO * compute_area(mask):
        return None
    if not _is_glyph_sized(enclosed):
        return None
    return remove_small_components(enclosed, MIN_MAJOR_AREA_RATIO)


def _is_glyph_sized(mask: Mask) -> bool:
    return max(compute_bounding_size(mask)) >= NORMALIZED_INK_SIZE_PX / 2


def _fill_holes(mask: Mask) -> Mask:
    """Fill every hole. The top left pixel of `mask` must be background."""
    return np.asarray(label_components(~mask, connectivity=4)[0] != 1)


def _fill_pinholes(mask: Mask) -> Mask:
    labels, count = label_components(~mask, connectivity=4)
    if count < 2:
        return mask
    return np.asarray(mask | (np.bincount(labels.ravel()) <= MAX_PINHOLE_AREA_PX)[labels])
