"""The closest pairs of differently labelled glyphs.

The search is exact. On the bit planes, L1 distance is squared Euclidean distance, so the distance
between low-dimensional projections is a lower bound that rules out most pairs.
"""

from dataclasses import dataclass

import numpy as np

from contourmap.core.analysis.code_index import CodeIndex
from contourmap.core.analysis.collection import GlyphCollection
from contourmap.core.arrays import FloatArray, IntArray
from contourmap.core.contour.distance import PackedCodes
from contourmap.core.io.tables import Table
from contourmap.core.progress import ProgressCallback, ignore_progress, scale_progress

PROJECTION_SIZE, SAMPLE_SIZE = 94, 1000
"""The directions of the projection, and the codes that they are found from."""

EXTRA_CANDIDATES, MAX_CANDIDATES = 2000, 100_000
"""More pairs are collected than requested, since only mutual nearest pairs are kept."""

BLOCK_HEIGHT, BLOCK_WIDTH = 256, 1024
"""A block of bounds fits in the processor's cache."""


@dataclass(frozen=True)
class ConfusablePair:
    """Two glyph indices and the distance between their codes."""

    first_index: int
    second_index: int
    distance: int


def find_confusable_pairs(
    code_index: CodeIndex,
    max_pairs: int,
    candidate_indices: IntArray | None = None,
    progress: ProgressCallback = ignore_progress,
    group_indices: IntArray | None = None,
) -> list[ConfusablePair]:
    """Return the pairs with identical codes, and then the `max_pairs` closest other pairs.

    A duplicate forms no further pairs. Each glyph of a pair is the other's nearest with that label,
    so that one mislabelled glyph cannot fill the list. Blank glyphs are skipped. With fewer than
    two labels, any two glyphs can pair. `group_indices` (n,) replaces the labels.
    """
    indices = np.arange(len(code_index.codes)) if candidate_indices is None else candidate_indices
    indices = indices[code_index.has_ink[indices]]
    class_indices = code_index.collection.class_indices if group_indices is None else group_indices
    if len(np.unique(class_indices[indices])) < 2:
        class_indices = np.arange(len(class_indices))
    first_with: dict[bytes, int] = {}
    duplicates: dict[tuple[int, int], ConfusablePair] = {}
    for b, code in zip(indices.tolist(), code_index.codes.packed_bits.T[indices], strict=True):
        a = first_with.setdefault(code.tobytes(), b)
        if class_indices[a] != class_indices[b]:
            duplicates.setdefault((a, class_indices[b]), ConfusablePair(a, b, 0))
    indices = np.array(list(first_with.values()), int)
    indices = indices[np.argsort(class_indices[indices], kind="stable")]
    pairs = _find_mutual_pairs(
        code_index.codes[indices], class_indices[indices], max_pairs, progress
    )
    rows = sorted(
        (distance, *sorted(indices[[a, b]].tolist())) for a, b, distance in pairs.tolist()
    )
    closest = [ConfusablePair(a, b, distance) for distance, a, b in rows]
    return sorted(duplicates.values(), key=lambda pair: pair.first_index) + closest


def build_pair_table(collection: GlyphCollection, pairs: list[ConfusablePair]) -> Table:
    first_indices, second_indices = (
        [pair.first_index for pair in pairs],
        [pair.second_index for pair in pairs],
    )
    return Table(
        {
            "a": [collection.get_name(index) for index in first_indices],
            "b": [collection.get_name(index) for index in second_indices],
            "distance": np.array([pair.distance for pair in pairs], int),
            "index_a": np.array(first_indices, int),
            "index_b": np.array(second_indices, int),
            "origin_a": [collection.get_origin(index) for index in first_indices],
            "origin_b": [collection.get_origin(index) for index in second_indices],
        }
    )


def _find_mutual_pairs(
    codes: PackedCodes, class_indices: IntArray, max_pairs: int, progress: ProgressCallback
) -> IntArray:
    """Return the closest pairs in which each glyph is the other's nearest with that label."""
    pool = (
        max_pairs
        if len(np.unique(class_indices)) == len(class_indices)
        else max_pairs + EXTRA_CANDIDATES
    )
    while True:
        candidates = find_closest_pairs(codes, class_indices, pool, progress)
        keys = (
            candidates[:, :2] * (class_indices.max(initial=0) + 1)
            + class_indices[candidates[:, 1::-1]]
        )
        first = np.zeros(keys.shape, bool)
        first.flat[np.unique(keys, return_index=True)[1]] = True
        mutual: IntArray = candidates[first.all(axis=1)]
        if len(mutual) >= max_pairs or len(candidates) < pool or pool >= MAX_CANDIDATES:
            return mutual[:max_pairs]
        pool *= 8


def find_closest_pairs(
    codes: PackedCodes, class_indices: IntArray, max_pairs: int, progress: ProgressCallback
) -> IntArray:
    """Return up to `max_pairs` rows (a, b, distance), closest first.

    `class_indices` (n,) is sorted.
    """
    best, limit = np.empty((0, 3), int), np.inf
    if len(codes) < 2:
        return best
    points = _project_codes(codes, scale_progress(progress, 0, 0.1))
    # |a − b|² as one product: (a, |a|², 1) · (−2b, 1, |b|²).
    squares, ones = (points**2).sum(axis=1), np.ones(len(points), np.float32)
    left_factors, right_factors = np.c_[points, squares, ones], np.c_[-2 * points, ones, squares]
    next_class_starts = np.searchsorted(
        class_indices, class_indices, "right"
    )  # where the next label's codes begin
    blocks = [
        (top, left)
        for top in range(0, len(codes), BLOCK_HEIGHT)
        for left in range(next_class_starts[top], len(codes), BLOCK_WIDTH)
    ]
    packed = np.ascontiguousarray(codes.packed_bits.T)
    # In a scattered order, close pairs turn up early and tighten the limit for all the rest.
    for block_number, block in enumerate(np.random.default_rng(0).permutation(len(blocks))):
        progress(0.1 + 0.9 * block_number / len(blocks))
        top, left = blocks[block]
        bounds = left_factors[top : top + BLOCK_HEIGHT] @ right_factors[left : left + BLOCK_WIDTH].T
        a, b = np.divmod(np.flatnonzero(bounds < limit - 0.5), bounds.shape[1])
        a, b = (a + top, b + left)
        a, b = a[b >= next_class_starts[a]], b[b >= next_class_starts[a]]
        distance = np.bitwise_count(packed[a] ^ packed[b]).sum(axis=1, dtype=int)
        if (closer := distance < limit).any():
            best = np.vstack([best, np.c_[a[closer], b[closer], distance[closer]]])
            best = best[np.argsort(best[:, 2], kind="stable")[:max_pairs]]
            limit = float(best[-1, 2]) if len(best) == max_pairs else np.inf
    return best


def _project_codes(codes: PackedCodes, progress: ProgressCallback) -> FloatArray:
    """Project the codes' bits onto approximate principal axes: (n, `PROJECTION_SIZE`)."""

    def unpack_bits(subset: PackedCodes) -> FloatArray:
        octets = np.ascontiguousarray(subset.packed_bits.T).view(np.uint8)
        return np.unpackbits(octets, axis=1).astype(np.float32)

    sample = unpack_bits(codes[:: -(-len(codes) // SAMPLE_SIZE)])
    mean = sample.mean(axis=0)
    sample -= mean
    axes = sample[:: -(-len(sample) // PROJECTION_SIZE)].T
    for _ in range(3):  # subspace iteration
        axes = np.linalg.qr(sample.T @ (sample @ axes))[0]
    points = []
    for start in range(0, len(codes), SAMPLE_SIZE):
        progress(start / len(codes))
        points.append((unpack_bits(codes[start : start + SAMPLE_SIZE]) - mean) @ axes)
    return np.vstack(points)
