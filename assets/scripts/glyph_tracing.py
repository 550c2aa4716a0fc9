"""Conversion of a font glyph to pen strokes, by thinning it and tracing the centre lines."""

from collections import defaultdict
from itertools import combinations

import numpy as np
from PIL import Image
from scipy import ndimage
from skimage.morphology import skeletonize

from contourmap.core.arrays import ComplexArray, Ink, Mask
from contourmap.core.glyphs.skeletons import Endpoint, EndpointKind, SampledCurve, Serif

TRACE_SIZE_PX = 100
"""The longer side of the traced ink, so that one pixel is one skeleton grid unit."""
MAX_STROKE_RADIUS_PX = 15
"""Ink with a larger inscribed circle is a filled shape, which has no centre line."""
SPUR_LENGTH_RATIO = 1.5
"""A branch shorter than this multiple of the stroke radius is an artefact of thinning."""
SERIF_LENGTH_PX = 15
SAMPLE_SPACING_PX = 6
MAX_JOIN_COSINE = -0.5
"""Two branches form one stroke if the cosine of their angle at a junction is below this."""

NEIGHBOR_OFFSETS = 1, 1j, -1, -1j
DIAGONAL_OFFSETS = 1 + 1j, -1 + 1j, -1 - 1j, 1 - 1j

PixelPath = list[complex]


def trace_glyph(ink: Ink, remove_serifs: bool = False) -> SampledCurve | None:
    """Return the centre lines of `ink` (h, w), or None if it is blank or a filled shape."""
    image = Image.fromarray(ink)
    image = image.crop(image.getbbox())
    width, height = (max(1, round(side * TRACE_SIZE_PX / max(image.size))) for side in image.size)
    mask = np.pad(np.asarray(image.resize((width, height), Image.Resampling.BILINEAR)) > 100, 1)
    radii = ndimage.distance_transform_edt(mask)
    if not 0 < radii.max() <= MAX_STROKE_RADIUS_PX:
        return None
    branches = _trace_branches(skeletonize(mask))
    degrees = _count_path_ends(branches)

    def is_spur(path: PixelPath) -> bool:
        tip, base = sorted((path[0], path[-1]), key=degrees.__getitem__)
        min_length = SPUR_LENGTH_RATIO * radii[int(base.imag), int(base.real)]
        is_short = len(path) < max(min_length, SERIF_LENGTH_PX * remove_serifs)
        return degrees[tip] == 1 and degrees[base] > 2 and is_short

    strokes = _join_branches([path for path in branches if not is_spur(path)] or branches)
    centering = complex(TRACE_SIZE_PX - width, TRACE_SIZE_PX - height) / 2
    return _build_curve([_resample_path(path) + centering for path in strokes])


def _trace_branches(center_lines: Mask) -> list[PixelPath]:
    """Split `center_lines` at endpoints and junctions into paths of pixels x + iy."""
    ordered_pixels = [complex(x, y) for y, x in np.argwhere(center_lines).tolist()]
    pixels = set(ordered_pixels)
    neighbors = {
        pixel: [pixel + step for step in NEIGHBOR_OFFSETS if pixel + step in pixels]
        + [
            pixel + step
            for step in DIAGONAL_OFFSETS
            if pixel + step in pixels
            and pixels.isdisjoint((pixel + step.real, pixel + 1j * step.imag))
        ]
        for pixel in ordered_pixels
    }
    nodes = {pixel for pixel in pixels if len(neighbors[pixel]) != 2}
    paths = [[pixel, pixel + 1j] for pixel in ordered_pixels if not neighbors[pixel]]
    for start in sorted(ordered_pixels, key=lambda pixel: pixel not in nodes):  # loops come last
        while neighbors[start]:
            path = [start]
            while neighbors[path[-1]] and (len(path) == 1 or path[-1] not in nodes):
                path.append(neighbors[path[-1]].pop())
                neighbors[path[-1]].remove(path[-2])
            paths.append(path)
    return paths


def _count_path_ends(paths: list[PixelPath]) -> dict[complex, int]:
    counts: dict[complex, int] = defaultdict(int)
    for path in paths:
        counts[path[0]] += 1
        counts[path[-1]] += 1
    return counts


def _join_branches(paths: list[PixelPath]) -> list[PixelPath]:
    """Join paths that meet, straightest pair first, as a pen continues through a junction."""
    while True:
        outgoing = defaultdict(list)
        for index, path in enumerate(paths):
            for oriented in path, path[::-1]:
                outgoing[oriented[0]].append((index, oriented))
        best_cosine, best_pair = MAX_JOIN_COSINE, None
        for branches in outgoing.values():
            for pair in combinations(branches, 2):
                first, second = (np.sign(path[:12][-1] - path[0]) for _, path in pair)
                cosine = -1 if len(branches) == 2 else (first * second.conjugate()).real
                if pair[0][0] != pair[1][0] and cosine < best_cosine:
                    best_cosine, best_pair = cosine, pair
        if best_pair is None:
            return paths
        (first_index, first_path), (second_index, second_path) = best_pair
        paths = [path for i, path in enumerate(paths) if i not in (first_index, second_index)]
        paths.append(first_path[::-1] + second_path[1:])


def _resample_path(path: PixelPath) -> ComplexArray:
    point_count = len(path) // SAMPLE_SPACING_PX + 2
    return np.interp(np.linspace(0, len(path) - 1, point_count), np.arange(len(path)), path)


def _build_curve(strokes: list[ComplexArray]) -> SampledCurve:
    points, lengths = np.concatenate(strokes), [len(stroke) for stroke in strokes]
    last_indices = np.cumsum(lengths) - 1
    first_indices = last_indices - lengths + 1
    previous_indices, next_indices = np.arange(len(points)) - 1, np.arange(len(points)) + 1
    previous_indices[first_indices], next_indices[last_indices] = first_indices, last_indices
    endpoints = tuple(
        Endpoint(index, index + step, EndpointKind.FREE, Serif.NONE)
        for indices, step in ((first_indices, 1), (last_indices, -1))
        for index in indices.tolist()
    )
    arc_lengths = [np.abs(np.diff(stroke, prepend=stroke[0])).cumsum() for stroke in strokes]
    return SampledCurve(
        points,
        previous_indices,
        next_indices,
        np.repeat(np.arange(len(strokes)), lengths),
        np.concatenate(arc_lengths),
        np.zeros(len(points), bool),
        endpoints,
    )
